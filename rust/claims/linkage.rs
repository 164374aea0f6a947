//! Average-linkage clustering along the edges of a sparse graph.

use std::collections::BinaryHeap;

use foldhash::HashSet;
use petgraph::unionfind::UnionFind;

use super::closeness;
use super::terms::{Vector, dot};
use crate::text::mix;

/// Posts that stand for a larger cluster.
const SAMPLE: usize = 12;

pub struct Clusters<'a> {
    pub sets: UnionFind<u32>,
    vectors: &'a [Vector],
    times: &'a [Option<f64>],
    /// For each root, the size of its cluster and a fixed sample of it.
    sizes: Vec<u32>,
    samples: Vec<Vec<u32>>,
}

impl<'a> Clusters<'a> {
    pub fn new(vectors: &'a [Vector], times: &'a [Option<f64>]) -> Self {
        let count = vectors.len();
        Self {
            sets: UnionFind::new(count),
            vectors,
            times,
            sizes: vec![1; count],
            samples: (0..count as u32).map(|post| vec![post]).collect(),
        }
    }

    /// The mean, over pairs of their posts, of the cosine times the closeness in time.
    fn likeness(&self, a: u32, b: u32) -> f32 {
        let (ours, theirs) = (&self.samples[a as usize], &self.samples[b as usize]);
        let pairs = ours.iter().flat_map(|&a| theirs.iter().map(move |&b| (a as usize, b as usize)));
        let total: f32 =
            pairs.map(|(a, b)| dot(&self.vectors[a], &self.vectors[b]) * closeness(self.times[a], self.times[b])).sum();
        total / (ours.len() * theirs.len()) as f32
    }

    /// Whether the two were apart.
    pub fn join(&mut self, a: u32, b: u32) -> bool {
        let (a, b) = (self.sets.find_mut(a) as usize, self.sets.find_mut(b) as usize);
        let apart = self.sets.union(a as u32, b as u32);
        if apart {
            let mut sample = [a, b].map(|root| std::mem::take(&mut self.samples[root])).concat();
            sample.sort_unstable_by_key(|&post| mix(post.into(), 0));
            sample.truncate(SAMPLE);
            let root = self.sets.find_mut(a as u32) as usize;
            (self.sizes[root], self.samples[root]) = (self.sizes[a] + self.sizes[b], sample);
        }
        apart
    }

    /// The roots of an edge's two clusters and their total size, unless they are one.
    fn ends(&mut self, (a, b): (u32, u32)) -> Option<(u32, u32, u32)> {
        let (a, b) = (self.sets.find_mut(a), self.sets.find_mut(b));
        (a != b).then(|| (a.min(b), a.max(b), self.sizes[a as usize] + self.sizes[b as usize]))
    }

    /// Joins clusters, the most alike first, while they are at least `threshold` alike. Returns the edges used.
    ///
    /// After a join, an edge is measured again only when it comes up.
    pub fn agglomerate(&mut self, edges: impl Iterator<Item = (u32, u32)>, threshold: f32) -> Vec<(u32, u32)> {
        let mut measured = HashSet::default();
        let mut measure = |this: &mut Self, edge: (u32, u32)| {
            // Many edges run between two clusters, and one is enough.
            let (a, b, size) = this.ends(edge).filter(|&ends| ends.2 == 2 || measured.insert(ends))?;
            // Positive floats sort as their bits do.
            Some(this.likeness(a, b))
                .filter(|&likeness| likeness >= threshold)
                .map(|likeness| (likeness.to_bits(), edge, size))
        };
        let mut queue: BinaryHeap<_> = edges.filter_map(|edge| measure(self, edge)).collect();
        let mut used = Vec::new();
        while let Some((_, edge, size)) = queue.pop() {
            if self.ends(edge).is_some_and(|ends| ends.2 == size) {
                self.join(edge.0, edge.1);
                used.push(edge);
            } else {
                queue.extend(measure(self, edge));
            }
        }
        used
    }
}
