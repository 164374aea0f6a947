//! Stage 0: what the recorded links and times settle, before any model.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use serde::{Deserialize, Serialize};

use crate::cascade::Cascade;
use crate::graph::{Csr, UNREACHED};
use crate::time::Time;

/// What an answer rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum Basis {
    /// It has no parent, and every other node leads back to it.
    Root,
    /// It is merely the first seen.
    Earliest,
    /// The record leaves several candidates.
    Inferred,
}

impl Basis {
    pub const ALL: [Self; 3] = [Self::Root, Self::Earliest, Self::Inferred];

    pub fn name(self) -> &'static str {
        match self {
            Self::Root => "root",
            Self::Earliest => "earliest",
            Self::Inferred => "inferred",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Record {
    /// The nodes that nothing rules out, ascending. There is one at least if any post was observed.
    pub candidates: Vec<u32>,
    pub basis: Basis,
    /// Parent links that contradict the rest.
    pub set_aside: Vec<(u32, u32)>,
    /// Observed posts that descend from a sole candidate.
    pub descendants: usize,
    /// Observed posts, besides a sole candidate, that name no parent.
    pub other_starts: usize,
    /// Every other node descends from a sole candidate.
    pub is_one_tree: bool,
}

impl Record {
    pub fn of(cascade: &Cascade) -> Self {
        let size = cascade.size();
        let (kept, set_aside) = consistent_links(cascade);
        let has_parent = marks(size, kept.iter().map(|&(_, child)| child));
        let firsts = first_times(cascade, &kept);
        let later = |node: usize| {
            cascade.time(node).is_some_and(|time| firsts.iter().flatten().any(|first| first.before(time)))
        };

        // An absent post with no time can be the first only if a post that may be the first descends from it.
        let is_blank = |node: usize| !cascade.observed(node) && cascade.time(node).is_none();
        let mut distance = vec![UNREACHED; size];
        let mut early: Vec<_> =
            (0..size as u32).filter(|&node| !is_blank(node as usize) && !later(node as usize)).collect();
        // A recorded link outranks a clock, so whatever the earliest posts descend from may be the first too.
        let mut timed: Vec<_> = early
            .iter()
            .copied()
            .filter(|&node| has_parent[node as usize] && cascade.time(node as usize).is_some())
            .collect();
        if !timed.is_empty() && !cascade.meta.links_inferred {
            Csr::directed(size, kept.iter().map(|&(parent, child)| (child, parent)))
                .spread(&mut timed, &mut vec![UNREACHED; size]);
            early.append(&mut timed);
        }
        let upward = kept
            .iter()
            .map(|&(parent, child)| (child, parent))
            .chain(cascade.links.iter().flat_map(|&(a, b)| [(a, b), (b, a)]));
        Csr::directed(size, upward.filter(|&(_, to)| is_blank(to as usize))).spread(&mut early, &mut distance);
        let may_be_first = |node: usize| !is_blank(node) && !later(node);
        let open = |node: usize| !has_parent[node] && distance[node] != UNREACHED;
        let select =
            |keep: &dyn Fn(usize) -> bool| (0..size as u32).filter(|&node| keep(node as usize)).collect::<Vec<_>>();

        let mut candidates = select(&open);
        let by_rules = !candidates.is_empty();
        if !by_rules {
            candidates = select(&|node| may_be_first(node) && (firsts == [None; 2] || cascade.time(node).is_some()));
        }
        let mut record =
            Self { candidates, basis: Basis::Inferred, set_aside, descendants: 0, other_starts: 0, is_one_tree: false };
        if let [source] = record.candidates[..] {
            let names_parent = marks(size, cascade.parents.iter().filter(|(a, b)| a != b).map(|&(_, child)| child));
            record.other_starts =
                select(&|node| cascade.observed(node) && !names_parent[node] && node != source as usize).len();
            let mut reached = vec![source];
            Csr::directed(size, kept.iter().copied()).spread(&mut reached, &mut vec![UNREACHED; size]);
            record.descendants = reached[1..].iter().filter(|&&node| cascade.observed(node as usize)).count();
            // An absent post may itself be a reply, and so may any that does not lead back to the source.
            let starts = cascade.observed(source as usize) || cascade.node(source as usize).first;
            record.is_one_tree = by_rules && record.descendants > 0 && reached.len() == size;
            record.basis = if starts && record.is_one_tree { Basis::Root } else { Basis::Earliest };
        }
        record
    }

    /// The parent links that stand.
    pub fn kept<'a>(&'a self, cascade: &'a Cascade) -> impl Iterator<Item = (u32, u32)> + Clone + 'a {
        cascade.parents.iter().copied().filter(|link| self.set_aside.binary_search(link).is_err())
    }
}

fn marks(size: usize, nodes: impl Iterator<Item = u32>) -> Vec<bool> {
    let mut marked = vec![false; size];
    nodes.for_each(|node| marked[node as usize] = true);
    marked
}

type Links = Vec<(u32, u32)>;

fn is_before(cascade: &Cascade, a: u32, b: u32) -> bool {
    cascade.time(a as usize).zip(cascade.time(b as usize)).is_some_and(|(a, b)| a.before(b))
}

/// The times that end first, of those with a zone and of those without.
/// If a post is dated before its parent, either clock may be the wrong one. Then no post that descends from a timed one counts.
fn first_times(cascade: &Cascade, kept: &[(u32, u32)]) -> [Option<Time>; 2] {
    let mut doubted = Vec::new();
    if kept.iter().any(|&(parent, child)| is_before(cascade, child, parent)) {
        let below_timed = marks(
            cascade.size(),
            kept.iter().filter(|link| cascade.time(link.0 as usize).is_some()).map(|link| link.1),
        );
        let mut below: Vec<_> = (0..cascade.size() as u32).filter(|&node| below_timed[node as usize]).collect();
        doubted = vec![UNREACHED; cascade.size()];
        Csr::directed(cascade.size(), kept.iter().copied()).spread(&mut below, &mut doubted);
    }
    let mut firsts: [Option<Time>; 2] = [None; 2];
    let trusted = (0..cascade.size()).filter(|&node| doubted.get(node).is_none_or(|&distance| distance == UNREACHED));
    for time in trusted.filter_map(|node| cascade.time(node)) {
        let first = &mut firsts[usize::from(time.bare)];
        *first = first.filter(|first| first.until() <= time.until()).or(Some(time));
    }
    firsts
}

/// Splits the parent links into those that stand and those set aside: self-loops, an inferred link
/// from a child that is earlier than its parent, and the links of a cycle that time does not confirm.
fn consistent_links(cascade: &Cascade) -> (Links, Links) {
    let before = |a: u32, b: u32| is_before(cascade, a, b);
    let stands =
        |&&(parent, child): &&(u32, u32)| parent != child && !(cascade.meta.links_inferred && before(child, parent));
    let (mut kept, mut set_aside): (Links, Links) = cascade.parents.iter().partition(stands);
    if !kept.iter().all(|&(parent, child)| before(parent, child)) && has_cycle(cascade.size(), &kept) {
        let mut ring = vec![0; cascade.size()];
        for (number, members) in kosaraju_scc(&DiGraph::<(), ()>::from_edges(&kept)).iter().enumerate() {
            members.iter().for_each(|node| ring[node.index()] = number);
        }
        let unordered = |&mut (a, b): &mut (u32, u32)| ring[a as usize] == ring[b as usize] && !before(a, b);
        set_aside.extend(kept.extract_if(.., unordered));
        set_aside.sort_unstable();
    }
    (kept, set_aside)
}

fn has_cycle(size: usize, links: &[(u32, u32)]) -> bool {
    let children = Csr::directed(size, links.iter().copied());
    let mut waiting = vec![0u32; size];
    links.iter().for_each(|&(_, child)| waiting[child as usize] += 1);
    let mut ready: Vec<_> = (0..size).filter(|&node| waiting[node] == 0).collect();
    let mut placed = 0;
    while let Some(node) = ready.pop() {
        placed += 1;
        for child in children.neighbours(node) {
            waiting[child] -= 1;
            if waiting[child] == 0 {
                ready.push(child);
            }
        }
    }
    placed < size
}
