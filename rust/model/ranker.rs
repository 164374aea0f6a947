//! Stages 0 to 2 for one cascade: the record, the features, the network, the gate and the answer.

use std::cell::RefCell;
use std::sync::Arc;

use crate::answer::{Answer, Candidate, rounded};
use crate::features::{self, Texts, WIDTH};
use crate::history::Past;
use crate::kernels::softmax::softmax;
use crate::kernels::topk::Gate;
use crate::kernels::{Aligned, Level, prefetch};
use crate::network::{Embedded, Evidence, Network, Scratch};
use crate::ranking::{Calibration, Ranking, probability};
use crate::{ends, reason};
use rumortrace_core::cascade::Cascade;
use rumortrace_core::record::Basis;

/// After a cascade of more nodes than this, a thread gives back the room that it took.
const MOST_KEPT: usize = 5000;

/// What has been worked out from a cascade's texts. It stays true while the cascade grows.
#[derive(Default)]
pub struct Memo {
    texts: Texts,
    embedded: Embedded,
}

impl Memo {
    /// The number of texts that it holds.
    pub fn size(&self) -> usize {
        self.texts.count()
    }

    fn clear(&mut self) {
        self.texts.clear();
        self.embedded.clear();
    }
}

#[derive(Default)]
struct Room {
    features: Aligned,
    memo: Memo,
    scratch: Scratch,
    ranking: Ranking,
}

thread_local! {
    static ROOM: RefCell<Room> = RefCell::default();
}

/// One cascade, with what it is scored with.
pub struct Job<'a> {
    pub cascade: &'a Arc<Cascade>,
    /// In place of the history that is attached to the cascade.
    pub past: Option<&'a Past>,
    /// `Network::extra_width` numbers for each node.
    pub extra: &'a [f32],
    /// What an earlier call on this cascade has left.
    pub memo: Option<&'a mut Memo>,
}

impl Job<'_> {
    fn with_evidence<T>(self, work: impl FnOnce(Evidence, &mut Embedded, &mut Scratch, &mut Ranking) -> T) -> T {
        let Self { cascade, past, extra, memo } = self;
        let candidates = &cascade.record().candidates[..];
        ROOM.with_borrow_mut(|room| {
            room.memo.clear();
            let outcome = if let Some(part) = cascade.prepared.as_ref().filter(|_| past.is_none()) {
                let (features, graph, tokens, text_of) = (&part.rows[..], &part.graph, &part.tokens, &part.text_of[..]);
                prefetch(&features[..features.len().min(32 * WIDTH)]);
                let evidence = Evidence { features, graph, tokens, text_of, candidates, extra };
                work(evidence, &mut room.memo.embedded, &mut room.scratch, &mut room.ranking)
            } else {
                let Memo { texts, embedded } = memo.unwrap_or(&mut room.memo);
                let features = room.features.reuse(cascade.size() * WIDTH);
                features.fill(0.0);
                let described = features::describe(cascade, past, texts, features);
                let (graph, tokens, text_of) = (&described.graph, &texts.tokens, &described.text_of[..]);
                let evidence = Evidence { features, graph, tokens, text_of, candidates, extra };
                work(evidence, embedded, &mut room.scratch, &mut room.ranking)
            };
            if cascade.size() > MOST_KEPT {
                *room = Room::default();
            }
            outcome
        })
    }
}

pub struct Ranker {
    /// `None` for a model that runs in torch.
    pub scorer: Option<Arc<Network>>,
    /// From the features of a cascade's earliest post, the logit that an unseen post came first.
    pub opening: Option<Arc<Network>>,
    pub temperature: f32,
    pub gate: Gate,
    pub calibration: Calibration,
}

/// The record's own answer, if it leaves one candidate.
pub fn recorded(cascade: &Arc<Cascade>) -> Option<Answer> {
    let record = Some(cascade.record()).filter(|record| record.basis != Basis::Inferred)?;
    let (source, is_root) = (record.candidates[0] as usize, record.basis == Basis::Root);
    let candidates = vec![Candidate::of(cascade, source, is_root.then_some(1.0))];
    let mut answer = Answer::new(cascade, source, candidates, reason::settled(cascade));
    answer.source_absent = ends::chance_of_reply(cascade).map(|chance| rounded(chance.into()));
    Some(answer)
}

/// Whether a model has anything to add to the record.
pub fn needs_model(cascade: &Cascade) -> bool {
    let record = cascade.record();
    match record.basis {
        Basis::Root => false,
        Basis::Inferred => true,
        // Training shows a post alone only once its source is removed, so a model would suspect every such post.
        Basis::Earliest if cascade.observed(record.candidates[0] as usize) => cascade.posts() > 1,
        Basis::Earliest => cascade.node(record.candidates[0] as usize).first,
    }
}

impl Ranker {
    /// `None` for a cascade that the record leaves open, if there is no scorer or it gives no number.
    pub fn answer(&self, job: Job) -> Option<Answer> {
        let cascade = job.cascade;
        let Some(mut answer) = recorded(cascade) else {
            return self.rank(job, |ranking, features| ranking.answer(cascade, features, self.calibration))?;
        };
        if let Some(opening) = self.opening.as_ref().filter(|_| needs_model(cascade)) {
            let logit = job.with_evidence(|evidence, embedded, scratch, _| {
                let features = evidence.row(evidence.candidates[0] as usize);
                opening.run(Evidence { features, ..evidence }, embedded, scratch).scores[0]
            });
            answer.source_absent = Some(probability(logit.into()));
        }
        answer.extras.candidate_set = self.calibration.mass.map(|_| vec![answer.source.id.to_string()]);
        Some(answer)
    }

    /// Scores any cascade, settled or not. `read` gets the ranking and the rows of features.
    pub fn rank<T>(&self, job: Job, read: impl FnOnce(&Ranking, &[f32]) -> T) -> Option<T> {
        let scorer = self.scorer.as_ref()?;
        Some(job.with_evidence(|evidence, embedded, scratch, ranking| {
            let output = scorer.run(evidence, embedded, scratch);
            evidence.masked(|node| output.scores[node] / self.temperature, &mut ranking.scores);
            softmax(Level::new(), &ranking.scores, &[0, ranking.scores.len() as u32], &mut ranking.probabilities);
            ranking.top.resize(self.gate.k, -1);
            ranking.verdict = self.gate.judge(&ranking.scores, &mut ranking.top);
            ranking.absent = output.absent.filter(|_| self.calibration.absent_fit.is_some());
            read(ranking, evidence.features)
        }))
    }
}
