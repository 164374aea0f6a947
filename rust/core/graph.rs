//! Adjacency lists in compressed sparse rows.

#[derive(Debug)]
pub struct Csr {
    pub offsets: Vec<u32>,
    pub targets: Vec<u32>,
}

impl Csr {
    /// A graph with no rows yet. Add a row's targets, and then call `end_row`.
    pub fn with_room(rows: usize, targets: usize) -> Self {
        let mut offsets = Vec::with_capacity(rows + 1);
        offsets.push(0);
        Self { offsets, targets: Vec::with_capacity(targets) }
    }

    pub fn end_row(&mut self) {
        self.offsets.push(self.targets.len().try_into().expect("a graph has fewer than 2^32 edges"));
    }

    /// Rows keep the order of `pairs`.
    pub fn directed(size: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut offsets = vec![0u32; size + 2];
        for (from, _) in pairs.clone() {
            offsets[from as usize + 2] += 1;
        }
        for index in 2..offsets.len() {
            offsets[index] += offsets[index - 1];
        }
        let mut targets = vec![0; offsets[size + 1] as usize];
        for (from, to) in pairs {
            let next = &mut offsets[from as usize + 1];
            targets[*next as usize] = to;
            *next += 1;
        }
        offsets.pop();
        Self { offsets, targets }
    }

    /// Each pair both ways, once; rows are sorted and hold no self-loop.
    pub fn undirected(size: usize, pairs: impl Iterator<Item = (u32, u32)>) -> Self {
        let mut pairs: Vec<_> = pairs.filter(|(a, b)| a != b).map(|(a, b)| (a.min(b), a.max(b))).collect();
        pairs.sort_unstable();
        pairs.dedup();
        Self::directed(size, pairs.iter().map(|&(a, b)| (b, a)).chain(pairs.iter().copied()))
    }

    /// Adds this graph to a disjoint union of others, and returns the number of its first node there.
    pub fn append_to(&self, indptr: &mut Vec<i32>, indices: &mut Vec<i32>) -> u32 {
        let (first, links) = (indptr.len() as u32 - 1, indices.len() as u32);
        indptr.extend(self.offsets[1..].iter().map(|end| (links + end) as i32));
        indices.extend(self.targets.iter().map(|target| (first + target) as i32));
        first
    }

    pub fn size(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn row(&self, node: usize) -> &[u32] {
        &self.targets[self.offsets[node] as usize..self.offsets[node + 1] as usize]
    }

    pub fn neighbours(&self, node: usize) -> impl Iterator<Item = usize> + Clone + '_ {
        self.row(node).iter().map(|&other| other as usize)
    }

    pub fn degree(&self, node: usize) -> usize {
        (self.offsets[node + 1] - self.offsets[node]) as usize
    }

    /// Breadth-first search from the nodes in `order`, which grows by every node reached.
    /// `distance` is `UNREACHED` for the nodes that may still be entered.
    pub fn spread(&self, order: &mut Vec<u32>, distance: &mut [u32]) {
        for &start in order.iter() {
            distance[start as usize] = 0;
        }
        let mut next = 0;
        while let Some(&node) = order.get(next) {
            next += 1;
            for other in self.neighbours(node as usize) {
                if distance[other] == UNREACHED {
                    distance[other] = distance[node as usize] + 1;
                    order.push(other as u32);
                }
            }
        }
    }

    /// The number of nodes in each node's connected part.
    pub fn part_sizes(&self) -> Vec<u32> {
        let (mut sizes, mut distance) = (vec![0; self.size()], vec![UNREACHED; self.size()]);
        let mut part = Vec::new();
        for start in 0..self.size() {
            if distance[start] == UNREACHED {
                part.clear();
                part.push(start as u32);
                self.spread(&mut part, &mut distance);
                part.iter().for_each(|&node| sizes[node as usize] = part.len() as u32);
            }
        }
        sizes
    }
}

pub const UNREACHED: u32 = u32::MAX;
