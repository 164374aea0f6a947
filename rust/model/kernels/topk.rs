//! A segment's Top-K, their entropy, and the gate's verdict on it.

pub const MOST_CANDIDATES: usize = 64;

/// Stage 2's settings.
#[derive(Clone, Copy, Debug)]
pub struct Gate {
    /// How many candidates the entropy covers, from 1 to `MOST_CANDIDATES`.
    pub k: usize,
    /// In nats, for five candidates. With fewer it shrinks by ln(candidates) / ln 5.
    pub threshold: f64,
    /// The paper's literal rules: the threshold never shrinks, and all-zero scores are certain.
    pub paper: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Verdict {
    /// Of the softmax over the Top-K scores alone, in nats.
    pub entropy: f32,
    pub uncertain: bool,
}

impl Gate {
    /// Fills `top`, which is `k` long, with the places of the best scores, and with -1 past the last candidate.
    /// Scores of minus infinity are no candidates, and equal scores rank in the order of their places.
    pub fn judge(self, scores: &[f32], top: &mut [i32]) -> Verdict {
        let (mut best, mut found, mut least) = ([0.0; MOST_CANDIDATES], 0, f32::NEG_INFINITY);
        top.fill(-1);
        for (index, &score) in (0..).zip(scores) {
            if score > least {
                let mut place = found.min(self.k - 1);
                found = place + 1;
                while place > 0 && best[place - 1] < score {
                    (best[place], top[place]) = (best[place - 1], top[place - 1]);
                    place -= 1;
                }
                (best[place], top[place]) = (score, index);
                if found == self.k {
                    least = best[found - 1];
                }
            }
        }
        if found < 2 {
            return Verdict::default();
        }
        let (mut mass, mut weighted) = (1.0, 0.0);
        for gap in best[1..found].iter().map(|score| score - best[0]) {
            let power = f64::from(gap.exp());
            (mass, weighted) = (mass + power, weighted + power * f64::from(gap));
        }
        let entropy = (f64::ln(mass) - weighted / mass) as f32;
        let uncertain = match self.paper {
            true => f64::from(entropy) > self.threshold && (best[0], best[found - 1]) != (0.0, 0.0),
            false => f64::from(entropy) > self.threshold * (found as f64).ln() / 5f64.ln() || best[0] == best[1],
        };
        Verdict { entropy, uncertain }
    }
}
