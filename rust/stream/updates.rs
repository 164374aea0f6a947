//! Which answers are news: each is compared with the last that was given for its cascade.

use compact_str::CompactString;
use foldhash::HashMap;

use crate::Due;
use rumortrace_core::record::Basis;
use rumortrace_model::answer::{Answer, Stage};

/// The part of an answer whose change is worth an update.
#[derive(PartialEq)]
struct Gist {
    source: CompactString,
    observed: bool,
    basis: Basis,
    uncertain: bool,
    tenths: u8,
}

impl Gist {
    fn of(answer: &Answer) -> Self {
        let Answer { source, basis, uncertain, .. } = answer;
        let tenths = (source.probability.unwrap_or(0.0) * 10.0).round() as u8;
        Self { source: source.id.clone(), observed: source.observed, basis: *basis, uncertain: *uncertain, tenths }
    }
}

struct Last {
    gist: Option<Gist>,
    /// The GNN's answer without its cascade. It is also the final one, unless a post comes.
    ranked: Option<Box<Answer>>,
}

#[derive(Default)]
pub struct Updates(HashMap<CompactString, Last>);

impl Updates {
    pub fn forget(&mut self, name: &str) {
        self.0.remove(name);
    }

    /// The cascade's next answer is news even if it equals the last, since another has come between.
    pub fn overtaken(&mut self, name: &str) {
        self.0.get_mut(name).into_iter().for_each(|last| last.gist = None);
    }

    /// The last answer for a cascade that has not changed since.
    pub fn unchanged(&mut self, due: &Due) -> Option<Answer> {
        let mut answer = *self.0.get_mut(&due.cascade.meta.name).filter(|_| due.since.is_none())?.ranked.take()?;
        answer.subject.cascades = vec![due.cascade.clone()];
        Some(answer)
    }

    /// Adds the monitor's fields to `answer`, and says whether it is news.
    /// With `lasts`, the same cascade would get the same answer later.
    pub fn is_news(&mut self, due: &Due, answer: &mut Answer, lasts: bool) -> bool {
        due.replaces.iter().for_each(|name| self.forget(name));
        answer.is_final = Some(due.is_final);
        answer.extras.replaces = (!due.replaces.is_empty()).then(|| due.replaces.clone());
        if due.is_final {
            self.forget(&answer.cascade);
            return true;
        }
        let ranked = (lasts && answer.stage == Stage::Gnn).then(|| {
            let cascades = std::mem::take(&mut answer.subject.cascades);
            let kept = Box::new(answer.clone());
            answer.subject.cascades = cascades;
            kept
        });
        let before = self.0.insert(answer.cascade.clone(), Last { gist: Some(Gist::of(answer)), ranked });
        !due.replaces.is_empty() || before.and_then(|last| last.gist) != Some(Gist::of(answer))
    }
}
