//! What has been read of the texts of the cascades that changed lately, so that a change costs only its new posts.

use compact_str::CompactString;
use foldhash::HashMap;

use crate::Due;
use rumortrace_model::ranker::{Memo, needs_model};

/// A memo takes about a kilobyte for each text. Up to twice this many are held.
const MOST_TEXTS: usize = 30_000;
/// A smaller cascade is read again about as quickly as its memo is made.
const FEWEST_NODES: usize = 4;

/// By the cascade's name. A memo knows each text by its content, so one that is lost or out of date costs only time.
#[derive(Default)]
pub struct Memos {
    recent: HashMap<CompactString, Box<Memo>>,
    /// The texts in `recent`. When they are too many, it takes the place of `older`.
    texts: usize,
    older: HashMap<CompactString, Box<Memo>>,
}

impl Memos {
    pub fn take(&mut self, name: &str) -> Option<Box<Memo>> {
        self.recent.remove(name).inspect(|memo| self.texts -= memo.size()).or_else(|| self.older.remove(name))
    }

    pub fn put(&mut self, name: &str, memo: Box<Memo>) {
        if self.texts > MOST_TEXTS {
            (self.older, self.texts) = (std::mem::take(&mut self.recent), 0);
        }
        self.texts += memo.size();
        self.texts -= self.recent.insert(name.into(), memo).map_or(0, |namesake| namesake.size());
    }

    /// Gets a memo ready for a cascade that is about to be answered, if it may grow and would gain from one.
    pub fn prepare(&mut self, due: &Due) {
        let (cascade, name) = (&due.cascade, &due.cascade.meta.name);
        due.replaces.iter().for_each(|name| drop(self.take(name)));
        let is_worth_it = cascade.size() >= FEWEST_NODES && needs_model(cascade);
        if let Some(memo) = self.take(name).filter(|_| is_worth_it && !due.was_scrubbed) {
            self.put(name, memo);
        } else if is_worth_it && !due.is_final {
            self.put(name, Box::default());
        }
    }
}
