//! Nodes that no layer can tell apart are scored once.
//!
//! Two leaves of one hub with the same features and text stay equal through every layer, as do two such nodes with
//! no link. In a cascade of bare reposts, that is most of them.

use foldhash::{HashMap, HashMapExt};

use super::Evidence;
use crate::features::{F, WIDTH};
use crate::kernels::Aligned;
use rumortrace_core::graph::{Csr, UNREACHED};

/// In a smaller cascade, the search costs more than it saves.
const FEWEST_NODES: usize = 24;

/// A cascade with one node for each set of twins. A hub keeps an edge for each twin, so every degree is as it was.
pub struct Twins {
    /// For each node of the cascade, the one that stands for it here.
    pub places: Vec<u32>,
    counts: Vec<f32>,
    graph: Csr,
    text_of: Vec<u32>,
    candidates: Vec<u32>,
    extra: Vec<f32>,
}

/// Equal rows give equal numbers, and others seldom do.
fn sketch(row: &[f32]) -> [u32; 4] {
    let mut sums = [0u32; 4];
    let mut add = |part: &[f32]| {
        sums.iter_mut().zip(part).for_each(|(sum, value)| *sum = sum.wrapping_mul(3).wrapping_add(value.to_bits()));
    };
    let (parts, rest) = row[..WIDTH].as_chunks::<4>();
    parts.iter().for_each(|part| add(part));
    add(rest);
    sums
}

impl Twins {
    /// `None` unless an eighth of the nodes are saved. `features` gets the rows of those that are left.
    pub fn of(evidence: Evidence, features: &mut Aligned) -> Option<Self> {
        let size = evidence.size();
        if size < FEWEST_NODES {
            return None;
        }
        let may_have_twin = |node: usize| {
            let row = evidence.row(node);
            evidence.graph.degree(node) < 2 && (row[F::HasText as usize] == 0.0 || row[F::Copies as usize] > 0.0)
        };
        let most = (0..size).filter(|&node| may_have_twin(node)).count();
        if most < size / 8 {
            return None;
        }
        let width = evidence.extra.len() / size;
        let extra = |node: usize| &evidence.extra[node * width..][..width];
        let is_same = |a: usize, b: usize| {
            evidence.row(a).iter().zip(evidence.row(b)).fold(true, |so_far, (a, b)| so_far & (a == b))
                && extra(a) == extra(b)
        };
        let (mut known, mut kept, mut counts) =
            (HashMap::with_capacity(most), Vec::with_capacity(size), Vec::with_capacity(size));
        let place_of = |node: usize| {
            if may_have_twin(node) {
                let hub = evidence.graph.row(node).first().copied().unwrap_or(UNREACHED);
                let key = (hub, evidence.text_of[node], sketch(evidence.row(node)));
                let place = *known.entry(key).or_insert(kept.len());
                if kept.get(place).is_some_and(|&twin| is_same(node, twin)) {
                    counts[place] += 1.0;
                    return place as u32;
                }
            }
            kept.push(node);
            counts.push(1.0);
            kept.len() as u32 - 1
        };
        let places: Vec<_> = (0..size).map(place_of).collect();
        if size - kept.len() < size / 8 {
            return None;
        }

        let mut graph = Csr::with_room(kept.len(), evidence.graph.targets.len());
        for (&node, row) in kept.iter().zip(features.reuse(kept.len() * WIDTH).chunks_exact_mut(WIDTH)) {
            row.copy_from_slice(evidence.row(node));
            graph.targets.extend(evidence.graph.neighbours(node).map(|other| places[other]));
            graph.end_row();
        }
        let text_of = kept.iter().map(|&node| evidence.text_of[node]).collect();
        let candidates = evidence.candidates.iter().map(|&node| places[node as usize]).collect();
        let extra = kept.iter().flat_map(|&node| extra(node)).copied().collect();
        Some(Self { places, counts, graph, text_of, candidates, extra })
    }

    pub fn evidence<'a>(&'a self, features: &'a [f32], tokens: &'a Csr) -> Evidence<'a> {
        let Self { graph, text_of, candidates, extra, .. } = self;
        Evidence { features, graph, tokens, text_of, candidates, extra }
    }

    /// How many nodes each stands for.
    pub fn counts(&self) -> &[f32] {
        &self.counts
    }
}
