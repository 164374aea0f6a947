//! The feature rows of one cascade, and features that compare a node with the others.

use std::ops::{Index, IndexMut};

use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*};

use super::{F, WIDTH};

/// Up to this many nodes, comparing every pair in vectors is quicker than sorting.
const FEW: usize = 160;

pub struct Rows<'a> {
    rows: &'a mut [[f32; WIDTH]],
    values: Vec<f32>,
    counts: Vec<i32>,
    keys: Vec<u64>,
}

impl Index<(usize, F)> for Rows<'_> {
    type Output = f32;
    #[inline(always)]
    fn index(&self, (node, feature): (usize, F)) -> &f32 {
        &self.rows[node][feature as usize]
    }
}

impl IndexMut<(usize, F)> for Rows<'_> {
    #[inline(always)]
    fn index_mut(&mut self, (node, feature): (usize, F)) -> &mut f32 {
        &mut self.rows[node][feature as usize]
    }
}

impl<'a> Rows<'a> {
    pub fn new(rows: &'a mut [f32]) -> Self {
        let rows = rows.as_chunks_mut().0;
        let room = rows.len() + 16;
        Self { values: Vec::with_capacity(room), counts: Vec::with_capacity(room), keys: Vec::new(), rows }
    }

    /// Sets the features of a node from `first` on.
    pub fn set(&mut self, node: usize, first: F, values: &[f32]) {
        self.rows[node][first as usize..][..values.len()].copy_from_slice(values);
    }

    /// Gives each node the standing and the order of its value within the cascade. NaN is no value.
    pub fn compare(&mut self, values: impl Iterator<Item = f32>, standing: Option<F>, order: Option<F>) {
        self.values.clear();
        self.values.extend(values);
        self.compare_values(standing, order);
    }

    fn compare_values(&mut self, standing: Option<F>, order: Option<F>) {
        let (size, known) = (self.values.len(), self.values.iter().filter(|value| !value.is_nan()).count() as f32);
        self.counts.clear();
        if size <= FEW {
            self.values.resize(size.next_multiple_of(16), f32::NAN);
            dispatch!(Level::new(), simd => for own in self.values.as_chunks().0 {
                self.counts.extend(count_above_and_through(simd, own, &self.values[..size]));
            });
        } else {
            self.count_by_sorting();
        }
        // A node's rank is the mean of the places that it shares: from one past those above it to the last of its ties.
        for (row, &count) in self.rows.iter_mut().zip(&self.counts) {
            let (rank, has_value) = ((count + 1) as f32 / 2.0, count.min(1) as f32);
            if let Some(feature) = standing {
                row[feature as usize] = has_value / rank;
            }
            if let Some(feature) = order {
                row[feature as usize] = has_value * (known - rank + 0.5) / known.max(1.0);
            }
        }
    }

    /// What `count_above_and_through` gives, for many values. Most often the least of them is also the commonest,
    /// such as a degree of 1, so those are not sorted.
    fn count_by_sorting(&mut self) {
        let least = self.values.iter().fold(f32::INFINITY, |least, &value| if value < least { value } else { least });
        self.keys.resize(self.values.len(), 0);
        let (mut greater, mut equal) = (0, 0);
        for (&value, node) in self.values.iter().zip(0..) {
            self.keys[greater] = u64::from(descending(value)) << 32 | node;
            greater += usize::from(value > least);
            equal += usize::from(value == least);
        }
        self.counts.extend(self.values.iter().map(|&value| i32::from(value == least) * (2 * greater + equal) as i32));
        self.keys[..greater].sort_unstable_by_key(|key| (key >> 32) as u32);
        let mut above = 0;
        for tied in self.keys[..greater].chunk_by(|a, b| a >> 32 == b >> 32) {
            tied.iter().for_each(|&key| self.counts[key as u32 as usize] = 2 * above + tied.len() as i32);
            above += tied.len() as i32;
        }
    }
}

/// For each of `own`, the number of `all` that are greater, plus the number that are at least as great.
#[inline(always)]
fn count_above_and_through<S: Simd>(simd: S, own: &[f32; 16], all: &[f32]) -> [i32; 16] {
    let (own, zero) = (f32x16::load_array_ref(simd, own), i32x16::splat(simd, 0));
    let (mut above, mut through) = (zero, zero);
    for &other in all {
        above = own.simd_lt(other).select(above + 1, above);
        through = own.simd_le(other).select(through + 1, through);
    }
    (above + through).to_array()
}

/// An integer that falls as `value` rises. Both zeros give the same one.
fn descending(value: f32) -> u32 {
    let bits = (value + 0.0).to_bits();
    if value < 0.0 { bits } else { bits ^ (u32::MAX >> 1) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_and_many_nodes_are_ranked_alike() {
        let mut random = fastrand::Rng::with_seed(0);
        for size in [1, 16, 17, FEW, FEW + 1, 700] {
            let choices = [f32::NAN, -2.5, -1.0, -0.0, 0.0, 1.0, 7.0, f32::INFINITY];
            let values: Vec<_> = (0..size).map(|_| choices[random.usize(..choices.len())]).collect();
            let mut room = vec![0.0; size * WIDTH];
            let mut rows = Rows::new(&mut room);
            rows.compare(values.iter().copied(), Some(F::LengthStanding), None);
            for (node, &own) in values.iter().enumerate() {
                let count = |test: fn(&f32, &f32) -> bool| values.iter().filter(|other| test(other, &own)).count();
                let rank = count(f32::gt) as f32 + (count(f32::eq) + 1) as f32 / 2.0;
                assert_eq!(rows[(node, F::LengthStanding)], if own.is_nan() { 0.0 } else { 1.0 / rank });
            }
        }
    }
}
