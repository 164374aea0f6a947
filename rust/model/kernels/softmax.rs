//! Softmax and cross-entropy within each segment of a flat array. Segment `i` is `ptr[i]..ptr[i + 1]`.

use fearless_simd::{dispatch, f32x16, prelude::*, u32x16};

use super::{LANES, Level, load};

/// A sum is moved to double precision after this many terms, so that it stays exact enough over a million.
const BLOCK: usize = 64 * LANES;

/// `exp` of numbers up to 0, to about one part in ten million. It is 0 below the range of normal floats.
#[inline(always)]
fn exp<S: Simd>(simd: S, x: f32x16<S>) -> f32x16<S> {
    // Adding this rounds to a whole number, and leaves it in the low bits with the bias of an exponent.
    const ROUNDER: f32 = (3 << 22) as f32 + 127.0;
    // ln 2 in two parts, of which the first can be multiplied exactly.
    const HIGH: f32 = 355.0 / 512.0;
    const LOW: f32 = (std::f64::consts::LN_2 - HIGH as f64) as f32;
    let shifted = x.mul_add(std::f32::consts::LOG2_E, ROUNDER);
    let whole = shifted - ROUNDER;
    let rest = whole.mul_add(-LOW, whole.mul_add(-HIGH, x));
    let mut series = f32x16::splat(simd, 1.0 / 5040.0);
    for factorial in [720.0, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0] {
        series = series.mul_add(rest, 1.0 / factorial);
    }
    x.simd_lt(-87.0).select(f32x16::splat(simd, 0.0), series * f32x16::from_bits(shifted.to_bits() << 23))
}

/// The vector at `at`, with minus infinity from `end` on.
#[inline(always)]
fn part<S: Simd>(simd: S, scores: &[f32], at: usize, end: usize) -> f32x16<S> {
    if at + LANES > scores.len() {
        let mut padded = [f32::NEG_INFINITY; LANES];
        padded[..end - at].copy_from_slice(&scores[at..end]);
        return f32x16::load_array(simd, padded);
    }
    let inside = u32x16::from_fn(simd, |lane| lane as u32).simd_lt((end - at) as u32);
    inside.select(load::<S, 1>(simd, &scores[at..])[0], f32x16::splat(simd, f32::NEG_INFINITY))
}

/// A segment's highest score, and the sum of `exp(score - highest)`, which is 1 at least.
/// `powers` gets each vector of those terms, with its place.
#[inline(always)]
fn exponentials<S: Simd>(
    simd: S,
    scores: &[f32],
    (start, end): (usize, usize),
    mut powers: impl FnMut(usize, f32x16<S>),
) -> (f32, f32) {
    let mut tops = f32x16::splat(simd, f32::NEG_INFINITY);
    for at in (start..end).step_by(LANES) {
        tops = tops.max(part(simd, scores, at, end));
    }
    let top = Some(tops.reduce_max()).filter(|&top| top != f32::NEG_INFINITY).unwrap_or(0.0);
    let mut total = 0.0;
    for block in (start..end).step_by(BLOCK) {
        let mut sums = f32x16::splat(simd, 0.0);
        for at in (block..end.min(block + BLOCK)).step_by(LANES) {
            let power = exp(simd, part(simd, scores, at, end) - top);
            powers(at, power);
            sums += power;
        }
        total += f64::from(sums.reduce_sum());
    }
    (top, if total < 1.0 { 1.0 } else { total as f32 })
}

/// Probabilities that sum to 1 in each segment. A segment of only minus infinity gets zeros.
pub fn softmax(level: Level, scores: &[f32], ptr: &[u32], out: &mut Vec<f32>) {
    // Whole vectors are written, and what they put past a segment's end is replaced by the next segment.
    out.resize(scores.len() + LANES, 0.0);
    dispatch!(level, simd => for segment in ptr.windows(2) {
        let (start, end) = (segment[0] as usize, segment[1] as usize);
        let (_, total) = exponentials(
            simd,
            scores,
            (start, end),
            #[inline(always)]
            |at, power| power.store_slice(&mut out[at..][..LANES]),
        );
        for at in (start..end).step_by(LANES) {
            let scaled = load::<_, 1>(simd, &out[at..])[0] * (1.0 / total);
            scaled.store_slice(&mut out[at..][..LANES]);
        }
    });
    out.truncate(scores.len());
}

/// Each segment's loss, and the log of its sum of exponentials.
/// `targets` count from the segment's start, and one outside it has no loss.
pub fn cross_entropy(level: Level, scores: &[f32], ptr: &[u32], targets: &[i64]) -> (Vec<f32>, Vec<f32>) {
    let (mut losses, mut log_totals) = (Vec::with_capacity(targets.len()), Vec::with_capacity(targets.len()));
    dispatch!(level, simd => for (segment, &target) in ptr.windows(2).zip(targets) {
        let (start, end) = (segment[0] as usize, segment[1] as usize);
        let (top, total) = exponentials(simd, scores, (start, end), |_, _| ());
        let own = usize::try_from(target).ok().and_then(|target| scores[start..end].get(target));
        losses.push(own.map_or(0.0, |own| top - own + total.ln()));
        log_totals.push(top + total.ln());
    });
    (losses, log_totals)
}
