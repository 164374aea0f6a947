//! The answer for one cascade. `COLUMNS` is its schema, from which every kind of output is made.

use std::sync::Arc;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use rumortrace_core::cascade::{Cascade, Node};
use rumortrace_core::column::{Cell, Column, Kind};
use rumortrace_core::record::Basis;

/// The last stage that answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum Stage {
    Record,
    Gnn,
    Llm,
}

impl Stage {
    pub const ALL: [Self; 3] = [Self::Record, Self::Gnn, Self::Llm];

    pub fn name(self) -> &'static str {
        match self {
            Self::Record => "record",
            Self::Gnn => "gnn",
            Self::Llm => "llm",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Candidate {
    pub id: CompactString,
    pub user: Option<CompactString>,
    pub probability: Option<f64>,
    /// False for a post that others name but that is not in the data.
    pub observed: bool,
}

impl Candidate {
    pub fn of(cascade: &Cascade, node: usize, probability: Option<f64>) -> Self {
        let Node { id, user, observed, .. } = cascade.node(node);
        Self { id: id.into(), user: (!user.is_empty()).then(|| user.into()), probability, observed }
    }
}

/// The cascade that an answer is about, as it was scored. For a claim it is all of them, the origin's first.
/// It takes no part in comparing answers.
#[derive(Clone, Debug, Default)]
pub struct Subject {
    pub cascades: Vec<Arc<Cascade>>,
    /// The source's place in the first of them.
    pub source: Option<usize>,
}

impl PartialEq for Subject {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Fields that only some calls ask for.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Extras {
    /// By claim: the names of the cascades that it joins, and as JSON those that took it up later on their own.
    pub threads: Option<Vec<String>>,
    pub later_starts: Option<String>,
    /// From a monitor: earlier names that the cascade has absorbed.
    pub replaces: Option<Vec<String>>,
    /// With a coverage: the ids of a set that holds the source at least that often.
    pub candidate_set: Option<Vec<String>>,
    /// From CRSLL: every post that it classes as a source; there may be none.
    pub sources: Option<Vec<String>>,
    /// What stage 3 did, as JSON.
    pub llm: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Answer {
    pub cascade: CompactString,
    /// Its probability is given that the source is among the nodes, and is `None` for `earliest`.
    pub source: Candidate,
    pub posts: u64,
    pub stage: Stage,
    pub basis: Basis,
    /// That the source is not among the nodes at all. `None` where it is not estimated.
    pub source_absent: Option<f64>,
    pub entropy: f64,
    pub uncertain: bool,
    pub reason: String,
    pub candidates: Vec<Candidate>,
    /// From a monitor: whether the cascade is finished.
    pub is_final: Option<bool>,
    pub extras: Extras,
    #[serde(skip)]
    pub subject: Subject,
}

/// Answers give six decimals.
pub fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}

impl Answer {
    /// An answer that names the node `source`, the first of `candidates`. It starts with nothing in doubt.
    pub fn new(cascade: &Arc<Cascade>, source: usize, candidates: Vec<Candidate>, reason: String) -> Self {
        let basis = cascade.record().basis;
        Self {
            cascade: cascade.meta.name.clone(),
            source: candidates[0].clone(),
            posts: cascade.posts() as u64,
            stage: if basis == Basis::Inferred { Stage::Gnn } else { Stage::Record },
            basis,
            source_absent: None,
            entropy: 0.0,
            uncertain: false,
            reason,
            candidates,
            is_final: None,
            extras: Extras::default(),
            subject: Subject { cascades: vec![cascade.clone()], source: Some(source) },
        }
    }

    /// Looks the source up again, after it or the subject has changed.
    pub fn find_source(&mut self) {
        self.subject.source = self.subject.cascades.first().and_then(|cascade| cascade.find(&self.source.id));
    }

    /// What is known of the source, from its cascade.
    fn of_source<'a>(&'a self, cell: impl FnOnce(&'a Cascade, Node<'a>) -> Cell<'a>) -> Cell<'a> {
        let found = self.subject.cascades.first().zip(self.subject.source);
        Cell::of(found, |(cascade, place)| cell(cascade, cascade.node(place)))
    }
}

const CANDIDATE: &[(&str, Kind)] = &[("id", Kind::Text), ("user", Kind::Text), ("probability", Kind::Number)];

fn candidate_cells(candidate: &Candidate) -> [Cell<'_>; CANDIDATE.len()] {
    [text(&candidate.id), Cell::of(candidate.user.as_deref(), text), Cell::of(candidate.probability, Cell::Number)]
}

fn text(text: &str) -> Cell<'_> {
    Cell::Text(text.into())
}

fn texts(texts: &Option<Vec<String>>) -> Cell<'_> {
    Cell::of(texts.as_ref(), |texts| Cell::Texts(texts.iter().map(String::as_str).collect()))
}

pub const COLUMNS: &[Column<Answer>] = &[
    Column::always("cascade", Kind::Text, |it| text(&it.cascade)),
    Column::always("source", Kind::Text, |it| text(&it.source.id)),
    Column::always("user", Kind::Text, |it| Cell::of(it.source.user.as_deref(), text)),
    Column::always("observed", Kind::Flag, |it| Cell::Flag(it.source.observed)),
    Column::always("probability", Kind::Number, |it| Cell::of(it.source.probability, Cell::Number)),
    Column::always("posts", Kind::Integer, |it| Cell::Whole(it.posts)),
    Column::always("stage", Kind::Text, |it| text(it.stage.name())),
    Column::always("basis", Kind::Text, |it| text(it.basis.name())),
    Column::always("source_absent", Kind::Number, |it| Cell::of(it.source_absent, Cell::Number)),
    Column::always("entropy", Kind::Number, |it| Cell::Number(it.entropy)),
    Column::always("uncertain", Kind::Flag, |it| Cell::Flag(it.uncertain)),
    Column::always("reason", Kind::Text, |it| text(&it.reason)),
    Column::always("candidates", Kind::Records(CANDIDATE), |it| {
        Cell::Records(CANDIDATE, it.candidates.iter().flat_map(candidate_cells).collect())
    }),
    Column::always("handle", Kind::Text, |it| it.of_source(|_, node| Cell::known(node.handle))),
    Column::always("url", Kind::Text, |it| it.of_source(|all, node| Cell::of(all.permalink(&node), Cell::Text))),
    Column::always("time", Kind::Text, |it| {
        it.of_source(|_, node| Cell::of(node.time, |time| Cell::Text(time.to_iso().into())))
    }),
    Column::always("text", Kind::Text, |it| it.of_source(|_, node| Cell::known(node.text))),
    Column::optional("threads", Kind::Texts, |it| texts(&it.extras.threads)),
    Column::optional("later_starts", Kind::Json, |it| Cell::of(it.extras.later_starts.as_deref(), Cell::Json)),
    Column::optional("final", Kind::Flag, |it| Cell::of(it.is_final, Cell::Flag)),
    Column::optional("replaces", Kind::Texts, |it| texts(&it.extras.replaces)),
    Column::optional("candidate_set", Kind::Texts, |it| texts(&it.extras.candidate_set)),
    Column::optional("sources", Kind::Texts, |it| texts(&it.extras.sources)),
    Column::optional("llm", Kind::Json, |it| Cell::of(it.extras.llm.as_deref(), Cell::Json)),
];
