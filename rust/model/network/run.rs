//! Runs a network's steps on one cascade.

use std::cell::LazyCell;
use std::iter::once;

use super::plan::{Step, Value};
use super::twins::Twins;
use super::{Home, Network, Rows};
use crate::features::{WIDTH, count_tokens};
use crate::kernels::aggregation::{Aggregate, Graph, Weighting};
use crate::kernels::dense::{Base, Linear};
use crate::kernels::softmax::softmax;
use crate::kernels::{Aligned, Matrix, prefetch};
use rumortrace_core::graph::Csr;

/// All that a network may read of one cascade.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    /// `WIDTH` for each node.
    pub features: &'a [f32],
    pub graph: &'a Csr,
    /// The tokens of each distinct text, and for each node its row there.
    pub tokens: &'a Csr,
    pub text_of: &'a [u32],
    pub candidates: &'a [u32],
    /// `Network::extra_width` for each node.
    pub extra: &'a [f32],
}

impl Evidence<'_> {
    pub fn size(&self) -> usize {
        self.features.len() / WIDTH
    }

    pub fn row(&self, node: usize) -> &[f32] {
        &self.features[node * WIDTH..][..WIDTH]
    }

    /// `values` for the candidates, and minus infinity for the other nodes.
    pub fn masked(&self, values: impl Fn(usize) -> f32, out: &mut Vec<f32>) {
        out.clear();
        out.resize(self.size(), f32::NEG_INFINITY);
        self.candidates.iter().for_each(|&node| out[node as usize] = values(node as usize));
    }
}

/// The word vectors of the first rows of `Evidence::tokens`, kept for as long as those rows stay the same.
#[derive(Default)]
pub struct Embedded {
    network: u64,
    vectors: Vec<f32>,
}

impl Embedded {
    pub fn clear(&mut self) {
        self.vectors.clear();
    }
}

/// Room that one cascade after another uses.
#[derive(Default)]
pub struct Scratch {
    steps: StepRoom,
    twins: Aligned,
    scores: Vec<f32>,
}

#[derive(Default)]
struct StepRoom {
    buffers: Vec<Aligned>,
    live: Vec<u32>,
    logits: Vec<f32>,
    shares: Vec<f32>,
}

pub struct Output<'a> {
    pub scores: &'a [f32],
    pub absent: Option<f32>,
}

impl Network {
    fn value<'a>(&'a self, value: Value, features: &'a [f32], buffers: &'a [Aligned]) -> Matrix<'a> {
        let layout = &self.layouts[value];
        let values = match &layout.home {
            Home::Constant(values) => values,
            Home::Features => features,
            Home::Buffer(buffer) => &buffers[*buffer],
        };
        Matrix { values, width: layout.width }
    }

    pub fn run<'a>(&'a self, evidence: Evidence<'a>, embedded: &mut Embedded, scratch: &'a mut Scratch) -> Output<'a> {
        let Some(twins) = Twins::of(evidence, &mut scratch.twins) else {
            return self.run_steps(evidence, None, embedded, &mut scratch.steps);
        };
        let merged = twins.evidence(&scratch.twins, evidence.tokens);
        let output = self.run_steps(merged, Some(twins.counts()), embedded, &mut scratch.steps);
        scratch.scores.clear();
        scratch.scores.extend(twins.places.iter().map(|&place| output.scores[place as usize]));
        Output { scores: &scratch.scores, absent: output.absent }
    }

    /// With `counts`, each node stands for that many.
    fn run_steps<'a>(
        &'a self,
        evidence: Evidence<'a>,
        counts: Option<&[f32]>,
        embedded: &mut Embedded,
        room: &'a mut StepRoom,
    ) -> Output<'a> {
        let StepRoom { buffers, live, logits, shares } = room;
        let (level, size, graph) = (self.level, evidence.size(), Graph::from(evidence.graph));
        let whole = counts.map_or(size as f32, |counts| counts.iter().sum());
        let distinct = LazyCell::new(|| graph.distinct(size));
        let looped = LazyCell::new(|| graph.with_loops());
        let symmetric = LazyCell::new(|| Graph::from(&*looped).weights(Weighting::Symmetric));
        buffers.resize_with(buffers.len().max(self.buffers), Aligned::default);

        for (step, layout) in self.plan.steps.iter().zip(&self.layouts) {
            let Home::Buffer(buffer) = layout.home else { continue };
            let rows = match layout.rows {
                Rows::Nodes => size,
                Rows::Neighbourhoods => distinct.0.size(),
                Rows::Whole => 1,
            };
            let mut room = std::mem::take(&mut buffers[buffer]);
            let out = room.reuse(rows * layout.width);
            let get = |value: Value| self.value(value, evidence.features, buffers);
            let activated = |x, bias| Aggregate { x: get(x), bias: Some(get(bias).values), relu: true };
            match *step {
                Step::Weight { .. } => unreachable!("a weight is a constant"),
                Step::Inputs { ref columns, content, extra } => inputs(evidence, columns, content, extra, out),
                Step::Words { table } => self.words(evidence, get(table), embedded, out),
                Step::Linear { x, weight, base, relu } => {
                    let base = base.map_or(Base::Zero, |base| match self.layouts[base].rows {
                        Rows::Whole => Base::Bias(get(base).values),
                        Rows::Neighbourhoods if layout.rows == Rows::Nodes => Base::Picked(get(base), &distinct.1),
                        _ => Base::Rows(get(base)),
                    });
                    Linear { x: get(x), weight: get(weight), base, relu }.run(level, live, out);
                }
                Step::NeighbourMean { x } => {
                    let graph = &distinct.0;
                    Aggregate::of(get(x)).run(
                        level,
                        |row| equally(graph.row(row).iter().copied(), Weighting::Mean),
                        out,
                    );
                }
                Step::Convolve { x, bias } => {
                    let (graph, weights) = (Graph::from(&*looped), &symmetric[..]);
                    activated(x, bias).run(level, |row| graph.weighted(row, weights), out);
                }
                Step::Attend { x, source, target, slope, bias } => {
                    let graph = Graph::from(&*looped);
                    softmax(level, &graph.logits(get(source).values, get(target).values, slope), graph.offsets, shares);
                    activated(x, bias).run(level, |row| graph.weighted(row, shares), out);
                }
                Step::Shares { x, candidates } => {
                    let values = get(x).values;
                    if candidates {
                        evidence.masked(|node| values[node], logits);
                    } else {
                        values.clone_into(logits);
                    }
                    let merged = logits.iter_mut().zip(counts.unwrap_or_default()).filter(|(_, count)| **count > 1.0);
                    merged.for_each(|(logit, count)| *logit += count.ln());
                    softmax(level, logits, &[0, size as u32], shares);
                    out.copy_from_slice(shares);
                }
                Step::Pool { x, shares: given } => {
                    if given.is_none() {
                        shares.clear();
                        shares.extend((0..size).map(|node| counts.map_or(1.0, |counts| counts[node]) / whole));
                    }
                    let shares = given.map_or(&shares[..], |given| get(given).values);
                    Aggregate::of(get(x)).run(level, |_| (0..).zip(shares.iter().copied()), out);
                }
            }
            buffers[buffer] = room;
        }
        let get = |value: Value| self.value(value, evidence.features, buffers).values;
        Output { scores: get(self.plan.scores), absent: self.plan.absent.map(|absent| get(absent)[0]) }
    }

    fn words(&self, evidence: Evidence, table: Matrix, embedded: &mut Embedded, out: &mut [f32]) {
        if std::mem::replace(&mut embedded.network, self.id) != self.id {
            embedded.clear();
        }
        let (width, last) = (table.width, table.rows() as u32 - 1);
        let done = embedded.vectors.len() / width;
        embedded.vectors.resize(evidence.tokens.size() * width, 0.0);
        let bag = |text: usize| {
            // The table is far larger than a core's cache, so the next text's rows are fetched meanwhile.
            let next = (done + text + 1 < evidence.tokens.size()).then(|| evidence.tokens.row(done + text + 1));
            next.into_iter().flatten().for_each(|hash| prefetch(&table.row((hash & last) as usize)[..1]));
            equally(evidence.tokens.row(done + text).iter().map(move |hash| hash & last), Weighting::Root)
        };
        Aggregate::of(table).run(self.level, bag, &mut embedded.vectors[done * width..]);
        let vectors = Matrix { values: &embedded.vectors, width };
        Aggregate::of(vectors).run(self.level, |node| once((evidence.text_of[node], 1.0)), out);
    }
}

/// Gives each of `sources` the same weight.
#[inline(always)]
fn equally(
    sources: impl ExactSizeIterator<Item = u32> + Clone,
    weighting: Weighting,
) -> impl Iterator<Item = (u32, f32)> + Clone {
    let weight = weighting.of(sources.len());
    sources.map(move |source| (source, weight))
}

fn inputs(evidence: Evidence, columns: &[usize], content: usize, extra: usize, out: &mut [f32]) {
    let is_run = columns.windows(2).all(|pair| pair[0] + 1 == pair[1]);
    for (node, out) in out.chunks_exact_mut(columns.len() + content + extra).enumerate() {
        let (row, (chosen, rest)) = (evidence.row(node), out.split_at_mut(columns.len()));
        match columns.first() {
            Some(&first) if is_run => chosen.copy_from_slice(&row[first..][..columns.len()]),
            _ => chosen.iter_mut().zip(columns).for_each(|(value, &column)| *value = row[column]),
        }
        if content > 0 {
            rest[..content].fill(0.0);
            count_tokens(evidence.tokens.row(evidence.text_of[node] as usize), &mut rest[..content]);
        }
        if extra > 0 {
            rest[content..].copy_from_slice(&evidence.extra[node * extra..][..extra]);
        }
    }
}
