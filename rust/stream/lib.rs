//! Cascades that grow post by post. This keeps them, joins them, and says which need a new answer.

mod checkpoint;
mod live;
mod memos;
mod reposts;
mod updates;

use std::sync::Arc;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub use memos::Memos;
pub use updates::Updates;

use live::Live;
use rumortrace_core::assemble::{Conflict, MOST_ROWS, has_links};
use rumortrace_core::cascade::{Cascade, fixed_hash};
use rumortrace_core::pool;
use rumortrace_core::post::{Presence, Tie};
use rumortrace_core::table::{Entry, Table, ZERO};
use rumortrace_core::time::Time;

/// After an answer, a cascade rests this long for each of its rows: some ten times what the answer
/// cost. So however large it grows, it takes a bounded share of the time.
const REST_SECONDS: f64 = 20e-6;
/// What `locate -` calls a table with no cascade and no links.
const UNLINKED: &str = "stdin";

/// What is known of an id.
#[derive(Clone, Copy, Debug)]
struct Known {
    slot: u32,
    /// Seen exactly once, with this time.
    plain: bool,
    deleted: bool,
    time: Option<Time>,
}

/// A cascade that needs an answer.
pub struct Due {
    pub cascade: Arc<Cascade>,
    /// Names that earlier answers used for its parts, and that are now void.
    pub replaces: Vec<String>,
    /// When its first unanswered post arrived.
    pub since: Option<f64>,
    pub is_final: bool,
    /// A deleted post's content has just been dropped from it.
    pub was_scrubbed: bool,
    /// Rows that contradict others, and have not been reported yet.
    pub conflicts: Vec<Conflict>,
}

#[derive(Debug, Default)]
pub struct Monitor {
    slots: Vec<Option<Box<Live>>>,
    free: Vec<u32>,
    /// By the hash of a cascade's name, and by that of a post's id within its cascade's name.
    index: HashMap<u64, Known>,
    oldest: Option<u32>,
    newest: Option<u32>,
    pub rows: usize,
    /// Some row with no cascade had a link, or came from a platform.
    linked: bool,
    /// Some row with no cascade was a stand-in.
    has_stand_ins: bool,
    changed: Vec<u32>,
    evicted: Vec<Live>,
}

fn seed_of(cascade: &str) -> u64 {
    if cascade.is_empty() { 0 } else { fixed_hash(cascade) }
}

fn key_within(cascade: &str, id: &str) -> u64 {
    xxh3_64_with_seed(id.as_bytes(), seed_of(cascade))
}

impl Monitor {
    fn live(&mut self, slot: u32) -> &mut Live {
        self.slots[slot as usize].as_mut().expect("the slot is in use")
    }

    pub fn cascades(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    fn unlink(&mut self, slot: u32) {
        let Live { older, newer, .. } = *self.live(slot);
        self.chain(older, newer);
    }

    /// Makes two cascades neighbours in the order of activity; `None` is an end of that order.
    fn chain(&mut self, older: Option<u32>, newer: Option<u32>) {
        match older {
            Some(older) => self.live(older).newer = newer,
            None => self.oldest = newer,
        }
        match newer {
            Some(newer) => self.live(newer).older = older,
            None => self.newest = older,
        }
    }

    fn link_newest(&mut self, slot: u32) {
        self.chain(self.newest, Some(slot));
        self.chain(Some(slot), None);
    }

    fn open(&mut self, name: &str) -> u32 {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as u32 - 1
        });
        self.slots[slot as usize] = Some(Box::new(Live::new(name)));
        self.link_newest(slot);
        slot
    }

    fn close(&mut self, slot: u32) -> Box<Live> {
        self.unlink(slot);
        self.free.push(slot);
        self.slots[slot as usize].take().expect("the slot is in use")
    }

    fn evict(&mut self, slot: u32) {
        let live = self.close(slot);
        for key in &live.keys {
            self.index.remove(key);
        }
        self.rows -= live.table.rows.len();
        self.evicted.push(*live);
    }

    /// Moves the smaller cascade into the larger, so that no row moves more than log n times.
    fn merge(&mut self, a: u32, b: u32, now: f64) -> u32 {
        let (kept, moved) =
            if self.live(a).table.rows.len() >= self.live(b).table.rows.len() { (a, b) } else { (b, a) };
        let mut moved = self.close(moved);
        moved.keys.iter().for_each(|key| self.index.get_mut(key).expect("indexed").slot = kept);
        self.mark_changed(kept, moved.changed.unwrap_or(now));
        let live = self.live(kept);
        moved.table.entries().for_each(|entry| live.table.copy(entry));
        live.meta.merge(&moved.meta);
        live.keys.append(&mut moved.keys);
        live.reported.append(&mut moved.reported);
        live.unscrubbed |= moved.unscrubbed;
        kept
    }

    fn join(&mut self, slot: Option<u32>, other: u32, now: f64) -> u32 {
        slot.filter(|&slot| slot != other).map_or(other, |slot| self.merge(slot, other, now))
    }

    fn mark_changed(&mut self, slot: u32, now: f64) {
        let live = self.live(slot);
        live.settled = None;
        if live.changed.is_none() {
            live.changed = Some(now);
            self.changed.push(slot);
        }
    }

    fn note(&mut self, key: u64, slot: u32) -> &mut Known {
        self.index.entry(key).or_insert_with(|| {
            self.slots[slot as usize].as_mut().expect("the slot is in use").keys.push(key);
            Known { slot, plain: false, deleted: false, time: None }
        })
    }

    /// Whether a new post leaves a settled answer as it is: it follows a known post, or it is plainly later.
    fn is_harmless(&mut self, slot: u32, entry: Entry, parent: Option<Known>) -> bool {
        let Some(settled) = self.live(slot).settled else { return false };
        let before = |a: Option<Time>, b: Option<Time>| a.zip(b).is_some_and(|(a, b)| a.before(b));
        let time = entry.row.time;
        let simple = entry.row.presence == Presence::Seen
            && entry.ties().skip(usize::from(parent.is_some())).all(|(kind, _)| matches!(kind, Tie::Quote | Tie::Url));
        simple
            && match parent {
                Some(parent) => {
                    parent.plain
                        && !before(time, parent.time)
                        && (time.is_none() || before(settled.first, time) || settled.first == time)
                }
                None => settled.many_starts && before(settled.first, time),
            }
    }

    fn add(&mut self, entry: Entry, now: f64) -> u32 {
        let group = entry.group();
        let seed = seed_of(&group.meta.name);
        let key = |id: &str| xxh3_64_with_seed(id.as_bytes(), seed);
        let own = self.index.get(&key(entry.id())).copied();
        let parent = Some(entry.parent()).filter(|id| !id.is_empty()).and_then(|id| self.index.get(&key(id)).copied());
        let mut slot = own.or(parent).map(|known| known.slot);
        if seed == 0 {
            self.linked |= !group.scope.is_empty() || (has_links(entry) && entry.parent() != ZERO);
            // A parent of 0 joins nothing until a post with that id has come.
            let has_zero_child = |slot: &u32| {
                let live = self.slots[*slot as usize].as_ref().filter(|live| live.meta.name.is_empty());
                live.is_some_and(|live| live.table.entries().any(|entry| entry.parent() == ZERO))
            };
            let waiting = if own.is_none() && entry.id() == ZERO { 0..self.slots.len() as u32 } else { 0..0 };
            for other in waiting.filter(has_zero_child).collect::<Vec<_>>() {
                (slot, self.linked) = (Some(self.join(slot, other, now)), true);
            }
            for id in entry.neighbours() {
                if let Some(other) = self.index.get(&key(id)).map(|known| known.slot) {
                    (slot, self.linked) = (Some(self.join(slot, other, now)), self.linked || id == ZERO);
                }
            }
        }
        let slot = slot
            .or_else(|| (seed != 0).then(|| self.index.get(&seed)).flatten().map(|known| known.slot))
            .unwrap_or_else(|| {
                let slot = self.open(&group.meta.name);
                if seed != 0 {
                    self.note(seed, slot);
                }
                slot
            });
        // What others say of a post that was seen counts for nothing, so it need not be kept.
        if entry.row.presence == Presence::Named
            && own.is_some_and(|own| own.plain)
            && entry.neighbours().all(|id| self.index.contains_key(&key(id)))
        {
            return slot;
        }
        if own.is_some() || !self.is_harmless(slot, entry, parent) {
            self.mark_changed(slot, now);
            for id in entry.neighbours().filter(|&id| id != ZERO) {
                self.note(key(id), slot);
            }
        }
        let known = self.note(key(entry.id()), slot);
        known.deleted |= entry.row.presence == Presence::Deleted;
        if entry.row.presence != Presence::Named {
            known.plain = !known.deleted && own.is_none_or(|own| own.time.is_none() || own.time == entry.row.time);
            known.time = entry.row.time.or(known.time);
        }
        let deleted = known.deleted;
        if self.newest != Some(slot) {
            self.unlink(slot);
            self.link_newest(slot);
        }
        let live = self.live(slot);
        live.table.copy(entry);
        live.meta.merge(&group.meta);
        (live.touched, live.unscrubbed) = (now, live.unscrubbed || deleted);
        self.rows += 1;
        self.match_reposts(entry, slot, own.is_none(), now);
        // A match may have moved its cascade into another.
        if self.has_stand_ins { self.index[&key(entry.id())].slot } else { slot }
    }

    /// Takes rows that arrived at `now`. Past `most_rows`, the cascades that were quiet longest are evicted.
    pub fn ingest(&mut self, tables: &[Table], now: f64, most_rows: usize) {
        for entry in tables.iter().flat_map(Table::entries) {
            let slot = self.add(entry, now);
            if self.live(slot).table.rows.len() >= MOST_ROWS {
                self.evict(slot);
            }
            while let Some(oldest) = self.oldest.filter(|_| self.rows > most_rows) {
                self.evict(oldest);
            }
        }
    }

    /// Evicts the cascades whose last post arrived before `moment`.
    pub fn expire(&mut self, moment: f64) {
        while let Some(oldest) =
            self.oldest.filter(|&oldest| self.slots[oldest as usize].as_ref().is_some_and(|live| live.touched < moment))
        {
            self.evict(oldest);
        }
    }

    /// Evicts everything. Rows with no cascade, of which none had a link, turn out to be one cascade.
    pub fn flush(&mut self, now: f64) {
        let unnamed = (0..self.slots.len() as u32)
            .filter(|&slot| self.slots[slot as usize].as_ref().is_some_and(|live| live.meta.name.is_empty()));
        let unlinked: Vec<_> = unnamed.filter(|_| !self.linked).collect();
        if let Some(slot) = unlinked.into_iter().reduce(|a, b| self.merge(a, b, now)) {
            self.live(slot).meta.name = UNLINKED.into();
        }
        self.expire(f64::INFINITY);
    }

    /// The evicted cascades, then the changed ones that have rested.
    pub fn take_due(&mut self, now: f64) -> Vec<Due> {
        let mut slots = std::mem::take(&mut self.changed);
        slots.sort_unstable();
        slots.dedup();
        slots.retain(|&slot| self.slots[slot as usize].as_ref().is_some_and(|live| live.changed.is_some()));
        (slots, self.changed) = slots.into_iter().partition(|&slot| self.live(slot).rests_until <= now);

        let evicted = self.evicted.drain(..).map(|live| (None, Box::new(live)));
        let jobs: Vec<_> = evicted
            .chain(slots.into_iter().map(|slot| (Some(slot), self.slots[slot as usize].take().expect("in use"))))
            .collect();
        let rows = jobs.iter().map(|(_, live)| live.table.rows.len()).sum();
        // The ranker takes the same key, so one thread builds a cascade and scores it.
        let key = |(_, live): &(_, Box<Live>)| fixed_hash(live.reported.first().map_or(&live.meta.name, |name| name));
        let answered = pool::map_on(pool::threads_for(rows), jobs, key, |(slot, mut live)| {
            let was_scrubbed = live.unscrubbed;
            live.scrub();
            let (cascade, mut conflicts) = live.cascade();
            let reported = std::mem::replace(&mut live.conflicts, conflicts.len());
            conflicts.drain(..reported.min(conflicts.len()));
            live.settle(&cascade);
            live.rests_until = now + REST_SECONDS * live.table.rows.len() as f64;
            let mut replaces = std::mem::take(&mut live.reported);
            if cascade.posts() > 0 {
                replaces.retain(|name| cascade.meta.name != name);
                live.reported.push(cascade.meta.name.to_string());
            }
            let due = Due {
                cascade: Arc::new(cascade),
                replaces,
                since: live.changed.take(),
                is_final: slot.is_none(),
                was_scrubbed,
                conflicts,
            };
            (due, slot.map(|slot| (slot, live)))
        });
        let restore = |(due, kept): (Due, Option<(u32, Box<Live>)>)| {
            if let Some((slot, live)) = kept {
                self.slots[slot as usize] = Some(live);
            }
            due
        };
        answered.into_iter().map(restore).collect()
    }

    /// When the next resting cascade is due.
    pub fn next_due(&self) -> Option<f64> {
        self.changed
            .iter()
            .filter_map(|&slot| self.slots[slot as usize].as_ref())
            .filter(|live| live.changed.is_some())
            .map(|live| live.rests_until)
            .reduce(f64::min)
    }
}
