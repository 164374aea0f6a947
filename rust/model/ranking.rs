//! What stages 1 and 2 make of one cascade, and the answer that follows from it.

use std::sync::Arc;

use crate::answer::{Answer, Candidate, rounded};
use crate::kernels::topk::Verdict;
use crate::reason;
use rumortrace_core::cascade::Cascade;

#[derive(Clone, Default)]
pub struct Ranking {
    /// For each node, after the temperature; minus infinity where the record rules it out.
    pub scores: Vec<f32>,
    pub probabilities: Vec<f32>,
    /// The places of the Top-K, best first; -1 past the last candidate.
    pub top: Vec<i32>,
    pub verdict: Verdict,
    /// The logit that the source is absent, before calibration.
    pub absent: Option<f32>,
}

/// How a ranking is read.
#[derive(Clone, Copy, Default)]
pub struct Calibration {
    /// The scale and offset of `Ranking::absent`.
    pub absent_fit: Option<(f64, f64)>,
    /// With a coverage, the probability mass that a candidate set needs.
    pub mass: Option<f64>,
    /// A positive score means "a source", so that the model names a set of them.
    pub names_sets: bool,
}

pub fn probability(logit: f64) -> f64 {
    rounded(1.0 / (1.0 + (-logit).exp()))
}

/// For each node of one cascade, the total probability of the strictly likelier nodes.
pub fn mass_above(probabilities: &[f32]) -> Vec<f64> {
    let mut order: Vec<_> = (0..probabilities.len()).collect();
    order.sort_unstable_by(|&a, &b| probabilities[b].total_cmp(&probabilities[a]));
    let (mut above, mut total) = (vec![0.0; order.len()], 0.0);
    for tied in order.chunk_by(|&a, &b| probabilities[a] == probabilities[b]) {
        tied.iter().for_each(|&node| above[node] = total);
        total += f64::from(probabilities[tied[0]]) * tied.len() as f64;
    }
    above
}

impl Ranking {
    /// The ids of the candidates that `keep` takes, the likeliest first.
    fn named(&self, cascade: &Cascade, keep: impl Fn(usize) -> bool) -> Vec<String> {
        let candidates = cascade.record().candidates.iter().map(|&node| node as usize);
        let mut nodes: Vec<_> = candidates.filter(|&node| keep(node)).collect();
        nodes.sort_by(|&a, &b| self.scores[b].total_cmp(&self.scores[a]));
        nodes.into_iter().map(|node| cascade.node(node).id.into()).collect()
    }

    /// `features` are the cascade's rows. `None` if no score is a number.
    pub fn answer(&self, cascade: &Arc<Cascade>, features: &[f32], calibration: Calibration) -> Option<Answer> {
        let top = || self.top.iter().map_while(|&node| usize::try_from(node).ok());
        let best = top().next()?;
        let candidates = top().map(|node| Candidate::of(cascade, node, Some(rounded(self.probabilities[node].into()))));
        let mut answer = Answer::new(cascade, best, candidates.collect(), reason::inferred(cascade, best, features));
        (answer.entropy, answer.uncertain) = (rounded(self.verdict.entropy.into()), self.verdict.uncertain);
        answer.source_absent = (self.absent.zip(calibration.absent_fit))
            .map(|(logit, (scale, offset))| probability(scale * f64::from(logit) + offset));
        answer.extras.sources = calibration.names_sets.then(|| self.named(cascade, |node| self.scores[node] > 0.0));
        answer.extras.candidate_set = calibration.mass.map(|mass| {
            let above = mass_above(&self.probabilities);
            self.named(cascade, |node| above[node] <= mass || mass >= 1.0)
        });
        Some(answer)
    }
}
