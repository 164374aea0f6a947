//! Weighted sums over a graph's rows: message passing, pooling and embedding bags.

use fearless_simd::{dispatch, f32x16, prelude::*};
use rumortrace_core::error::Error;
use rumortrace_core::graph::{Csr, UNREACHED};

use super::{LANES, Level, Matrix, load, rectified, store};

/// A graph whose row `i` gathers from `targets[offsets[i]..offsets[i + 1]]`.
#[derive(Clone, Copy)]
pub struct Graph<'a> {
    pub offsets: &'a [u32],
    pub targets: &'a [u32],
}

impl<'a> From<&'a Csr> for Graph<'a> {
    fn from(graph: &'a Csr) -> Self {
        Self { offsets: &graph.offsets, targets: &graph.targets }
    }
}

/// How an edge is weighted by the degrees of its ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Weighting {
    Sum,
    Mean,
    /// Over the root of its row's degree.
    Root,
    /// Over the roots of both degrees, as in a GCN.
    Symmetric,
}

impl Weighting {
    pub fn named(name: &str) -> Result<Self, Error> {
        match name {
            "sum" => Ok(Self::Sum),
            "mean" => Ok(Self::Mean),
            "root" => Ok(Self::Root),
            "symmetric" => Ok(Self::Symmetric),
            _ => Err(Error::Argument("weights must be one of sum, mean, root, symmetric".into())),
        }
    }

    /// The factor that one end of an edge gives.
    #[inline(always)]
    pub fn of(self, degree: usize) -> f32 {
        match self {
            _ if degree == 0 => 0.0,
            Self::Sum => 1.0,
            Self::Mean => 1.0 / degree as f32,
            Self::Root | Self::Symmetric => 1.0 / (degree as f32).sqrt(),
        }
    }
}

impl<'a> Graph<'a> {
    pub fn rows(self) -> usize {
        self.offsets.len() - 1
    }

    #[inline(always)]
    pub fn edges(self, row: usize) -> std::ops::Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    #[inline(always)]
    pub fn row(self, row: usize) -> &'a [u32] {
        &self.targets[self.edges(row)]
    }

    /// A row's targets with their `weights`, of which there is one for each edge of the graph.
    #[inline(always)]
    pub fn weighted(self, row: usize, weights: &'a [f32]) -> impl Iterator<Item = (u32, f32)> + Clone + 'a {
        self.row(row).iter().copied().zip(weights[self.edges(row)].iter().copied())
    }

    /// The row of each edge.
    pub fn owners(self) -> Vec<u32> {
        let mut owners = vec![0; self.targets.len() + 1];
        self.offsets[1..].iter().for_each(|&end| owners[end as usize] += 1);
        owners.pop();
        let mut row = 0;
        for owner in &mut owners {
            row += *owner;
            *owner = row;
        }
        owners
    }

    pub fn weights(self, weighting: Weighting) -> Vec<f32> {
        let factors: Vec<_> = self.offsets.windows(2).map(|row| weighting.of((row[1] - row[0]) as usize)).collect();
        let other = |target: u32| if weighting == Weighting::Symmetric { factors[target as usize] } else { 1.0 };
        self.owners().iter().zip(self.targets).map(|(&row, &target)| factors[row as usize] * other(target)).collect()
    }

    /// This graph with one more edge from each node to itself.
    pub fn with_loops(self) -> Csr {
        let offsets: Vec<_> = self.offsets.iter().zip(0..).map(|(start, row)| start + row).collect();
        let mut targets = vec![0; self.targets.len() + self.rows()];
        for (edge, (row, &target)) in self.owners().into_iter().zip(self.targets).enumerate() {
            targets[edge + row as usize] = target;
        }
        offsets[1..].iter().zip(0..).for_each(|(&end, row)| targets[end as usize - 1] = row);
        Csr { offsets, targets }
    }

    /// The reversed graph, and for each of its edges that edge's place in this one.
    pub fn transposed(self, columns: usize) -> (Csr, Vec<u32>) {
        let (places, owners) = (Csr::directed(columns, self.targets.iter().copied().zip(0..)), self.owners());
        let targets = places.targets.iter().map(|&place| owners[place as usize]).collect();
        (Csr { offsets: places.offsets, targets }, places.targets)
    }

    /// This graph with the leaves of each hub as one row, as are all rows with no edge, and each row's place in it.
    /// Most posts of a cascade are leaves, so work on the neighbours' sums shrinks severalfold.
    pub fn distinct(self, columns: usize) -> (Csr, Vec<u32>) {
        let mut kept = Csr::with_room(self.rows(), self.targets.len());
        let mut known = vec![UNREACHED; columns + 1];
        let places = (0..self.rows()).map(|row| {
            let mut unshared = UNREACHED;
            let place = match *self.row(row) {
                [] => &mut known[columns],
                [hub] => &mut known[hub as usize],
                _ => &mut unshared,
            };
            if *place == UNREACHED {
                *place = kept.size() as u32;
                kept.targets.extend_from_slice(self.row(row));
                kept.end_row();
            }
            *place
        });
        let places = places.collect();
        (kept, places)
    }

    /// GAT's attention before its softmax: `leaky_relu(source[j] + target[i])` for each edge of each row `i`.
    pub fn logits(self, source: &[f32], target: &[f32], slope: f32) -> Vec<f32> {
        let sums = self.owners().into_iter().zip(self.targets).map(|(i, &j)| source[j as usize] + target[i as usize]);
        sums.map(|sum| sum * if sum > 0.0 { 1.0 } else { slope }).collect()
    }
}

/// `out[i] = sum(weight * x[j] for (j, weight) in edges(i)) + bias`, then an optional ReLU.
#[derive(Clone, Copy)]
pub struct Aggregate<'a> {
    pub x: Matrix<'a>,
    pub bias: Option<&'a [f32]>,
    pub relu: bool,
}

impl<'a> Aggregate<'a> {
    pub fn of(x: Matrix<'a>) -> Self {
        Self { x, bias: None, relu: false }
    }

    pub fn run<E: Iterator<Item = (u32, f32)> + Clone>(
        self,
        level: Level,
        edges: impl Fn(usize) -> E,
        out: &mut [f32],
    ) {
        let width = self.x.width.max(1);
        dispatch!(level, simd => for (row, out) in out.chunks_exact_mut(width).enumerate() {
            self.row(simd, edges(row), out);
        });
    }

    #[inline(always)]
    fn row<S: Simd>(self, simd: S, edges: impl Iterator<Item = (u32, f32)> + Clone, out: &mut [f32]) {
        let (width, mut column) = (out.len(), 0);
        while S::f32s::LEN == LANES && column + 8 * LANES <= width {
            self.span::<S, 8>(simd, edges.clone(), column, out);
            column += 8 * LANES;
        }
        while column + 4 * LANES <= width {
            self.span::<S, 4>(simd, edges.clone(), column, out);
            column += 4 * LANES;
        }
        // The last span may overlap the one before, and then writes the same values again.
        while column < width && width >= LANES {
            self.span::<S, 1>(simd, edges.clone(), column.min(width - LANES), out);
            column += LANES;
        }
        for (column, out) in out.iter_mut().enumerate().skip(column) {
            let terms = edges.clone().map(|(source, weight)| weight * self.x.row(source as usize)[column]);
            *out = rectified(terms.fold(self.bias.map_or(0.0, |bias| bias[column]), |a, b| a + b), self.relu);
        }
    }

    #[inline(always)]
    fn span<S: Simd, const VECTORS: usize>(
        self,
        simd: S,
        edges: impl Iterator<Item = (u32, f32)>,
        column: usize,
        out: &mut [f32],
    ) {
        let mut sums = [f32x16::splat(simd, 0.0); VECTORS];
        if let Some(bias) = self.bias {
            sums = load(simd, &bias[column..]);
        }
        for (source, weight) in edges {
            let values = load::<S, VECTORS>(simd, &self.x.values[source as usize * self.x.width + column..]);
            for (sum, value) in sums.iter_mut().zip(values) {
                *sum = value.mul_add(f32x16::splat(simd, weight), *sum);
            }
        }
        store(simd, sums, self.relu, &mut out[column..]);
    }
}
