//! A linear layer whose rows do not depend on each other.
//!
//! BLAS rounds a row differently depending on the rows beside it, so equal posts would stop tying. Its call also
//! costs more than a small cascade's whole product.

use fearless_simd::{dispatch, f32x16, prelude::*, u32x16};

use super::{LANES, Level, Matrix, load, prefetch, rectified, store};

/// What each row of a product is added to.
#[derive(Clone, Copy)]
pub enum Base<'a> {
    Zero,
    /// One row for all.
    Bias(&'a [f32]),
    Rows(Matrix<'a>),
    /// For each row, the place of its own among these.
    Picked(Matrix<'a>, &'a [u32]),
}

impl<'a> Base<'a> {
    #[inline(always)]
    fn row(self, row: usize) -> Option<&'a [f32]> {
        match self {
            Self::Zero => None,
            Self::Bias(bias) => Some(bias),
            Self::Rows(rows) => Some(rows.row(row)),
            Self::Picked(rows, places) => Some(rows.row(places[row] as usize)),
        }
    }
}

/// `x @ weight + base`, then an optional ReLU.
#[derive(Clone, Copy)]
pub struct Linear<'a> {
    pub x: Matrix<'a>,
    pub weight: Matrix<'a>,
    pub base: Base<'a>,
    pub relu: bool,
}

impl Linear<'_> {
    /// `live` is scratch space.
    pub fn run(self, level: Level, live: &mut Vec<u32>, out: &mut [f32]) {
        live.resize(live.len().max(self.x.width + LANES), 0);
        dispatch!(level, simd => match (self.weight.width, is_wide(simd)) {
            (..LANES, _) => self.narrow(simd, out),
            (128.., true) => self.tiles::<_, 2, 8>(simd, live, out),
            (_, true) => self.tiles::<_, 4, 4>(simd, live, out),
            (_, false) => self.tiles::<_, 2, 2>(simd, live, out),
        });
    }

    /// Works in tiles of `ROWS` rows by `VECTORS` vectors, which the registers hold. Fewer rows share more zeros.
    #[inline(always)]
    fn tiles<S: Simd, const ROWS: usize, const VECTORS: usize>(self, simd: S, live: &mut [u32], out: &mut [f32]) {
        let (count, mut row) = (out.len() / self.weight.width, 0);
        while row + ROWS <= count {
            self.band::<S, ROWS, VECTORS>(simd, row, live, out);
            row += ROWS;
        }
        if ROWS > 2 && row + 2 <= count {
            self.band::<S, 2, VECTORS>(simd, row, live, out);
            row += 2;
        }
        if row < count {
            self.band::<S, 1, VECTORS>(simd, row, live, out);
        }
    }

    #[inline(always)]
    fn band<S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        first: usize,
        live: &mut [u32],
        out: &mut [f32],
    ) {
        let (width, mut column) = (self.weight.width, 0);
        let mut rows = [self.x.row(first); ROWS];
        for (step, row) in rows.iter_mut().enumerate() {
            *row = self.x.row(first + step);
        }
        let ahead = self.x.values.get((first + 2 * ROWS) * self.x.width..).unwrap_or_default();
        prefetch(&ahead[..ahead.len().min(ROWS * self.x.width)]);
        let live = live_features(simd, rows, live);
        while column + VECTORS * LANES <= width {
            self.tile::<S, ROWS, VECTORS>(simd, rows, live, (first, column), out);
            column += VECTORS * LANES;
        }
        // The last tile may overlap the one before, and then writes the same values again.
        while column < width {
            self.tile::<S, ROWS, 1>(simd, rows, live, (first, column.min(width - LANES)), out);
            column += LANES;
        }
    }

    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        rows: [&[f32]; ROWS],
        live: &[u32],
        (first, column): (usize, usize),
        out: &mut [f32],
    ) {
        let (width, weight) = (self.weight.width, &self.weight.values[column..]);
        let mut sums = [[f32x16::splat(simd, 0.0); VECTORS]; ROWS];
        for (step, sum) in sums.iter_mut().enumerate() {
            if let Some(base) = self.base.row(first + step) {
                *sum = load(simd, &base[column..]);
            }
        }
        for &feature in live {
            let weights = load::<S, VECTORS>(simd, &weight[feature as usize * width..]);
            for (sum, row) in sums.iter_mut().zip(rows) {
                let value = f32x16::splat(simd, row[feature as usize]);
                for (total, weight) in sum.iter_mut().zip(weights) {
                    *total = value.mul_add(weight, *total);
                }
            }
        }
        for (step, sum) in sums.into_iter().enumerate() {
            store(simd, sum, self.relu, &mut out[(first + step) * width + column..]);
        }
    }

    /// A dot product for each result, such as a node's score.
    #[inline(always)]
    fn narrow<S: Simd>(self, simd: S, out: &mut [f32]) {
        let width = self.weight.width;
        let mut gathered = Vec::new();
        for column in 0..width {
            if width > 1 {
                gathered = self.weight.values[column..].iter().step_by(width).copied().collect();
            }
            let (weights, last_weights) = if width > 1 { &gathered } else { self.weight.values }.as_chunks::<LANES>();
            for (row, out) in out.chunks_exact_mut(width).enumerate() {
                let (values, last_values) = self.x.row(row).as_chunks::<LANES>();
                let mut sum = f32x16::splat(simd, 0.0);
                for (values, weights) in values.iter().zip(weights) {
                    sum = f32x16::load_array_ref(simd, values).mul_add(f32x16::load_array_ref(simd, weights), sum);
                }
                let rest: f32 = last_values.iter().zip(last_weights).map(|(value, weight)| value * weight).sum();
                let base = self.base.row(row).map_or(0.0, |base| base[column]);
                out[column] = rectified(base + sum.reduce_sum() + rest, self.relu);
            }
        }
    }
}

#[inline(always)]
fn is_wide<S: Simd>(_: S) -> bool {
    S::f32s::LEN == LANES
}

/// The features that are not zero in some of `rows`. Missing evidence and ReLU leave about half of all features
/// zero, and much the same ones in each row. Leaving them out changes no sum.
#[inline(always)]
fn live_features<'a, S: Simd, const ROWS: usize>(simd: S, rows: [&[f32]; ROWS], live: &'a mut [u32]) -> &'a [u32] {
    let (depth, mut count, mut from) = (rows[0].len(), 0, 0);
    let lanes = u32x16::from_fn(simd, |lane| lane as u32);
    while from < depth && depth >= LANES {
        let start = from.min(depth - LANES);
        let mut bits = u32x16::splat(simd, 0);
        for row in rows {
            bits |= load::<S, 1>(simd, &row[start..])[0].to_bits();
        }
        let features = lanes + start as u32;
        let used = bits.simd_gt(0) & features.simd_ge(from as u32);
        features.compress(used).store_slice(&mut live[count..][..LANES]);
        count += used.to_bitmask().count_ones() as usize;
        from += LANES;
    }
    for feature in from..depth {
        live[count] = feature as u32;
        count += 1;
    }
    &live[..count]
}
