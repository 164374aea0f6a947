//! The times that are known: a node's own, and those of its neighbours.

use super::{F, Rows, scaled, share};
use rumortrace_core::cascade::Node;
use rumortrace_core::graph::Csr;
use rumortrace_core::time::SECOND;

pub fn describe(nodes: &[Node], graph: &Csr, rows: &mut Rows) {
    let mut sorted: Vec<_> = nodes.iter().filter_map(|node| node.time).map(|time| time.at).collect();
    sorted.sort_unstable();
    let Some(&first) = sorted.first() else { return };
    let timed = share(sorted.len(), nodes.len());
    // A float cannot hold a time, but it can hold the time's place among the others.
    let earlier = |at: i64| sorted.partition_point(|&other| other < at) as f32;
    let earliness = nodes.iter().map(|node| node.time.map_or(f32::NAN, |time| -earlier(time.at)));
    rows.compare(earliness, Some(F::TimeStanding), Some(F::TimeOrder));
    for (index, node) in nodes.iter().enumerate() {
        rows[(index, F::Timed)] = timed;
        if let Some(time) = node.time {
            rows[(index, F::HasTime)] = 1.0;
            rows[(index, F::SinceFirst)] = scaled(((time.at - first) / SECOND) as f32) / 2.0;
        }
        let around = graph.neighbours(index);
        rows[(index, F::NeighbourTimeOrder)] =
            around.clone().map(|other| rows[(other, F::TimeOrder)]).fold(0.0, f32::max);
        rows[(index, F::NeighboursTimed)] =
            share(around.filter(|&other| nodes[other].time.is_some()).count(), graph.degree(index));
    }
}
