//! The forward kernels of the CPU. Ranking calls them directly, and `rumortrace.kernels` wraps them for training.
//!
//! Each takes the widest vectors that the processor has. A row or a segment is always summed in the same order,
//! so its result does not depend on what stands beside it.

pub mod aggregation;
pub mod dense;
pub mod softmax;
pub mod topk;

use std::ops::{Deref, DerefMut};

pub use fearless_simd::Level;
use fearless_simd::{f32x16, prelude::*};

/// The kernels work on this many numbers at a time: one register with AVX-512, two with AVX2 and four with NEON.
const LANES: usize = 16;

/// Rows of `width` numbers, one after another.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub values: &'a [f32],
    pub width: usize,
}

impl<'a> Matrix<'a> {
    pub fn rows(self) -> usize {
        self.values.len().checked_div(self.width).unwrap_or(0)
    }

    #[inline(always)]
    pub fn row(self, row: usize) -> &'a [f32] {
        &self.values[row * self.width..][..self.width]
    }
}

/// Numbers that start on a cache line. A vector that straddles two lines takes twice as long to load.
#[derive(Debug, Default)]
pub struct Aligned {
    room: Vec<f32>,
    start: usize,
    length: usize,
}

impl Aligned {
    pub fn of(values: &[f32]) -> Self {
        let mut aligned = Self::default();
        aligned.reuse(values.len()).copy_from_slice(values);
        aligned
    }

    /// Makes it `length` long. What it then holds is left over from earlier use.
    pub fn reuse(&mut self, length: usize) -> &mut [f32] {
        if self.room.len() < length + LANES {
            self.room = vec![0.0; length + LANES];
            self.start = self.room.as_ptr().addr().wrapping_neg() / size_of::<f32>() % LANES;
        }
        self.length = length;
        self
    }
}

impl Deref for Aligned {
    type Target = [f32];
    fn deref(&self) -> &[f32] {
        &self.room[self.start..][..self.length]
    }
}

impl DerefMut for Aligned {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.room[self.start..][..self.length]
    }
}

/// Asks for `values` to be brought into the cache, without waiting for them.
#[inline(always)]
pub fn prefetch(values: &[f32]) {
    #[cfg(target_arch = "x86_64")]
    for line in values.chunks(LANES) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has this instruction, and it reads nothing.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(line.as_ptr().cast()) };
    }
    let _ = values;
}

/// The first `N` vectors of `values`.
#[inline(always)]
fn load<S: Simd, const N: usize>(simd: S, values: &[f32]) -> [f32x16<S>; N] {
    let (values, mut vectors) = (&values[..N * LANES], [f32x16::splat(simd, 0.0); N]);
    for (vector, part) in vectors.iter_mut().zip(values.as_chunks::<LANES>().0) {
        *vector = f32x16::load_array_ref(simd, part);
    }
    vectors
}

/// Writes `vectors` to the start of `out`, through a ReLU if asked.
#[inline(always)]
fn store<S: Simd, const N: usize>(simd: S, vectors: [f32x16<S>; N], relu: bool, out: &mut [f32]) {
    let floor = f32x16::splat(simd, floor(relu));
    for (vector, part) in vectors.into_iter().zip(out[..N * LANES].as_chunks_mut::<LANES>().0) {
        vector.simd_lt(floor).select(floor, vector).store_array(part);
    }
}

#[inline(always)]
fn floor(relu: bool) -> f32 {
    if relu { 0.0 } else { f32::NEG_INFINITY }
}

/// Unlike `f32::max`, this keeps a NaN, by which training sees that it has diverged.
#[inline(always)]
fn rectified(value: f32, relu: bool) -> f32 {
    if value < floor(relu) { 0.0 } else { value }
}

#[cfg(test)]
mod tests;
