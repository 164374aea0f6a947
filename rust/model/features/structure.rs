//! A node's place in the graph, and what the record says of it.

use super::{F, Rows, scaled, scaled_whole, share};
use rumortrace_core::cascade::Cascade;
use rumortrace_core::graph::{Csr, UNREACHED};

pub fn describe(cascade: &Cascade, graph: &Csr, rows: &mut Rows) {
    let size = cascade.size();
    let record = cascade.record();
    let mut children = vec![0; size];
    for (parent, child) in record.kept(cascade) {
        children[parent as usize] += 1;
        rows[(child as usize, F::HasParent)] = 1.0;
    }
    record.candidates.iter().for_each(|&node| rows[(node as usize, F::Candidate)] = 1.0);
    let whole = [
        (F::Size, scaled_whole(size)),
        (F::Linked, share(graph.targets.len() / 2, size - 1).min(2.0)),
        (F::Candidates, share(record.candidates.len(), size)),
        (F::Directed, share(cascade.parents.len(), cascade.parents.len() + cascade.links.len())),
    ];
    for node in 0..size {
        whole.iter().for_each(|&(feature, value)| rows[(node, feature)] = value);
        rows[(node, F::Observed)] = cascade.observed(node).into();
        rows[(node, F::Children)] = scaled_whole(children[node]);
        rows[(node, F::Isolated)] = (graph.degree(node) == 0).into();
    }
    if !graph.targets.is_empty() {
        degrees(graph, rows);
        centrality(graph, rows);
    }
}

fn degrees(graph: &Csr, rows: &mut Rows) {
    let size = graph.size();
    let top = (0..size).map(|node| graph.degree(node)).max().unwrap_or(0);
    let mut hubs = (0..size as u32).filter(|&node| graph.degree(node as usize) == top).collect();
    let mut distance = vec![UNREACHED; size];
    graph.spread(&mut hubs, &mut distance);
    for node in (0..size).filter(|&node| graph.degree(node) > 0) {
        let degree = graph.degree(node);
        let around = graph.neighbours(node).map(|other| graph.degree(other));
        rows[(node, F::Degree)] = scaled_whole(degree);
        rows[(node, F::DegreeShare)] = share(degree, size - 1);
        rows[(node, F::DegreeOfTop)] = share(degree, top);
        rows[(node, F::Leaf)] = (degree == 1).into();
        rows[(node, F::NeighbourDegree)] = scaled(share(around.clone().sum(), degree));
        rows[(node, F::TopNeighbourDegree)] = share(around.clone().max().unwrap_or(0), top);
        rows[(node, F::Leaves)] = share(around.filter(|&other| other == 1).count(), degree);
        rows[(node, F::HubDistance)] = 1.0 / (1.0 + distance[node] as f32);
    }
    rows.compare((0..size).map(|node| graph.degree(node) as f32), Some(F::DegreeStanding), None);
}

/// Strips leaves round by round. Unlike a search tree, that gives the same values under any
/// numbering of the nodes. In a tree the last round holds the Jordan centre, and the node
/// whose largest branch is smallest is the rumor centre.
fn centrality(graph: &Csr, rows: &mut Rows) {
    const STANDING: u32 = u32::MAX;
    let size = graph.size();
    let mut left: Vec<_> = (0..size).map(|node| graph.degree(node)).collect();
    let (mut stripped, mut height) = (vec![STANDING; size], vec![0u32; size]);
    let (mut mass, mut branch) = (vec![1u32; size], vec![0u32; size]);
    let mut leaves: Vec<_> = (0..size).filter(|&node| left[node] <= 1).collect();
    let mut next = Vec::new();
    let mut round = 0;
    while !leaves.is_empty() {
        leaves.iter().for_each(|&leaf| stripped[leaf] = round);
        for leaf in leaves.drain(..) {
            for inner in graph.neighbours(leaf).filter(|&other| stripped[other] == STANDING) {
                mass[inner] += mass[leaf];
                branch[inner] = branch[inner].max(mass[leaf]);
                height[inner] = round + 1;
                left[inner] -= 1;
                if left[inner] == 1 {
                    next.push(inner);
                }
            }
        }
        std::mem::swap(&mut leaves, &mut next);
        round += 1;
    }
    let parts = graph.part_sizes();
    let (largest, tallest) = (parts.iter().max().copied().unwrap_or(0), height.iter().max().copied().unwrap_or(0));
    for node in (0..size).filter(|&node| graph.degree(node) > 0) {
        let part = parts[node];
        rows[(node, F::PartSize)] = scaled_whole(part as usize);
        rows[(node, F::PartOfTop)] = share(part as usize, largest as usize);
        rows[(node, F::Height)] = scaled_whole(height[node] as usize);
        rows[(node, F::Centred)] = share(height[node] as usize, tallest as usize);
        rows[(node, F::Branch)] = 1.0 - share(branch[node].max(part - mass[node]) as usize, part as usize);
        rows[(node, F::InCycle)] = (stripped[node] == STANDING).into();
    }
}
