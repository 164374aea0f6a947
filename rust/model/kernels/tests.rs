//! Each kernel against plain loops in double precision, at every SIMD level that this processor has.
//! The Python tests reach only the highest.

use super::aggregation::{Aggregate, Graph, Weighting};
use super::dense::{Base, Linear};
use super::softmax::softmax;
use super::{Level, Matrix};

fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let lower = [best.as_avx2().map(Level::Avx2), best.as_sse4_2().map(Level::Sse4_2)];
    #[cfg(not(target_arch = "x86_64"))]
    let lower = [None];
    lower.into_iter().flatten().chain([best, Level::baseline()]).collect()
}

/// Numbers from -1 to 1, of which about half are zero.
fn sparse(random: &mut fastrand::Rng, count: usize) -> Vec<f32> {
    (0..count).map(|_| if random.bool() { 0.0 } else { random.f32() * 2.0 - 1.0 }).collect()
}

#[test]
fn linear_is_right_and_the_same_for_a_row_alone() {
    let random = &mut fastrand::Rng::with_seed(1);
    for (level, _) in levels().into_iter().flat_map(|level| (0..60).map(move |round| (level, round))) {
        let (rows, depth, width) = (random.usize(..15), random.usize(1..70), random.usize(1..150));
        let [x, weight, bias] = [rows * depth, depth * width, width].map(|count| sparse(random, count));
        let run = |values: &[f32]| {
            let mut out = vec![f32::NAN; values.len() / depth * width];
            let (x, weight) = (Matrix { values, width: depth }, Matrix { values: &weight, width });
            Linear { x, weight, base: Base::Bias(&bias), relu: true }.run(level, &mut Vec::new(), &mut out);
            out
        };
        for (row, got) in x.chunks(depth).zip(run(&x).chunks(width)) {
            assert_eq!(run(row), got);
            for column in 0..width {
                let sum: f64 = (0..depth).map(|i| f64::from(row[i]) * f64::from(weight[i * width + column])).sum();
                assert!(((sum + f64::from(bias[column])).max(0.0) - f64::from(got[column])).abs() < 1e-5);
            }
        }
    }
}

#[test]
fn aggregate_takes_the_mean_at_any_width() {
    let graph = Graph { offsets: &[0, 2, 2, 3], targets: &[1, 2, 0] };
    let weights = graph.weights(Weighting::Mean);
    for (level, width) in levels().into_iter().flat_map(|level| (1..210).map(move |width| (level, width))) {
        let values = sparse(&mut fastrand::Rng::with_seed(2), 3 * width);
        let (x, mut out) = (Matrix { values: &values, width }, vec![f32::NAN; 3 * width]);
        Aggregate::of(x).run(level, |row| graph.weighted(row, &weights), &mut out);
        let mean: Vec<_> = x.row(1).iter().zip(x.row(2)).map(|(a, b)| (a + b) / 2.0).collect();
        assert_eq!(out, [&mean, &vec![0.0; width], x.row(0)].concat());
    }
}

#[test]
fn softmax_is_right_and_the_same_for_a_segment_alone() {
    let random = &mut fastrand::Rng::with_seed(3);
    let ptr = [0, 1, 1, 17, 50, 2100, 2103];
    let scores: Vec<_> = (0..2103).map(|_| random.f32() * 60.0 - 30.0).collect();
    for level in levels() {
        let (mut all, mut alone) = (Vec::new(), Vec::new());
        softmax(level, &scores, &ptr, &mut all);
        for range in ptr.windows(2).map(|ends| ends[0] as usize..ends[1] as usize) {
            softmax(level, &scores[range.clone()], &[0, range.len() as u32], &mut alone);
            assert_eq!(alone, all[range.clone()]);
            let total: f64 = scores[range.clone()].iter().map(|&score| f64::from(score).exp()).sum();
            for (&score, &got) in scores[range].iter().zip(&alone) {
                assert!((f64::from(got) * total / f64::from(score).exp() - 1.0).abs() < 1e-5);
            }
        }
    }
}
