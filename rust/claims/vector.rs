//! Sparse vectors over numbered terms.

/// Distinct terms and their weights.
pub type Vector = Vec<(u32, f32)>;

pub fn heaviest(mut vector: Vector, count: usize) -> Vector {
    if vector.len() > count {
        vector.select_nth_unstable_by(count, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        vector.truncate(count);
    }
    vector
}

/// The heaviest terms of the unit vector.
pub fn normalised(vector: Vector, count: usize) -> Vector {
    let length = vector.iter().map(|entry| entry.1 * entry.1).sum::<f32>().sqrt();
    heaviest(vector, count).iter().map(|&(term, weight)| (term, weight / length)).collect()
}

/// A place for every term. Against it, a product takes no comparisons.
pub struct Dense(Vec<f32>);

impl Dense {
    pub fn new(terms: usize) -> Self {
        Self(vec![0.0; terms])
    }

    /// Calls `work` while this holds `vector`.
    pub fn holding<T>(&mut self, vector: &Vector, work: impl FnOnce(&Self) -> T) -> T {
        vector.iter().for_each(|&(term, weight)| self.0[term as usize] = weight);
        let outcome = work(self);
        vector.iter().for_each(|&(term, _)| self.0[term as usize] = 0.0);
        outcome
    }

    pub fn dot(&self, other: &Vector) -> f32 {
        other.iter().map(|&(term, weight)| weight * self.0[term as usize]).sum()
    }

    /// The number of terms that both have.
    pub fn shared(&self, other: &Vector) -> usize {
        other.iter().filter(|&&(term, _)| self.0[term as usize] > 0.0).count()
    }

    /// The sum of many entries, with its terms in the order that they first came.
    pub fn sum(&mut self, entries: impl Iterator<Item = (u32, f32)>) -> Vector {
        let mut met = Vec::with_capacity(256);
        entries.for_each(|(term, weight)| {
            met.push((term, 0.0));
            met.truncate(met.len() - usize::from(self.0[term as usize] != 0.0));
            self.0[term as usize] += weight;
        });
        met.iter_mut().for_each(|(term, weight)| *weight = std::mem::take(&mut self.0[*term as usize]));
        met
    }
}
