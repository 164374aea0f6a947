//! Posts as readers collect them: compact rows, each marked with the cascade that it belongs to.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::cascade::Meta;
use crate::dates::{DateOrder, Reading};
use crate::post::{Counts, Post, Presence, Profile, Tie};
use crate::stand_in::is_stand_in;
use crate::text::{append, mix, same};
use crate::time::Time;

/// Many tables write this parent for a post that has none. It is a link only where a post has this id.
pub const ZERO: &str = "0";

/// The cascade that a run of rows belongs to. Groups with one scope and name are one cascade.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Group {
    /// Keeps apart equal names, such as one thread id in two corpora.
    pub scope: String,
    /// With an empty name, the rows' links decide their cascades.
    pub meta: Meta,
    /// Child and parent ids that count only when both are nodes and the child has no other parent.
    pub hints: Vec<(String, String)>,
    /// Text that the format keeps apart, for the source alone.
    pub source_text: String,
}

impl Group {
    pub fn named(scope: &str, name: &str) -> Self {
        Self { scope: scope.into(), meta: Meta { name: name.into(), ..Meta::default() }, ..Self::default() }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Row {
    start: usize,
    /// Where id, parent, user, handle, text and permalink end, counted from `start`.
    ends: [u32; 6],
    ties: Range<u32>,
    pub time: Option<Time>,
    pub profile: Profile,
    pub counts: Counts,
    pub presence: Presence,
    pub first: bool,
    pub is_source: bool,
    pub group: u32,
    /// The row's origin, for messages: an index into the list of inputs, and a line.
    pub file: u32,
    pub line: u32,
}

#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Table {
    text: String,
    ties: Vec<(Tie, Range<usize>)>,
    pub rows: Vec<Row>,
    pub groups: Vec<Group>,
    /// Rows whose date could be day first or month first: the row, the time in each order, and the usual order.
    #[serde(skip)]
    pub ambiguous: Vec<(usize, [Time; 2], Option<DateOrder>)>,
    /// Inputs with a date that can be read in one order only.
    #[serde(skip)]
    pub orders: Vec<(u32, DateOrder)>,
    /// Whether any row is a stand-in, has the id 0, or has the parent 0. Most tables have none, and skip a pass each.
    #[serde(skip)]
    pub has_stand_ins: bool,
    #[serde(skip)]
    pub has_zero: bool,
    #[serde(skip)]
    pub has_zero_parents: bool,
    /// Hashes of the latest posts that were only named.
    #[serde(skip)]
    named: Vec<u64>,
    /// The input that new rows come from.
    pub file: u32,
}

impl Table {
    /// Starts a group. Rows pushed from now on belong to it.
    pub fn open(&mut self, group: Group) -> &mut Group {
        self.groups.push(group);
        self.groups.last_mut().expect("just pushed")
    }

    /// The group of this scope and name: the open one if it matches, else a new one.
    pub fn enter(&mut self, scope: &str, name: &str) -> &mut Group {
        if self.groups.last().is_some_and(|open| same(&open.meta.name, name) && same(&open.scope, scope)) {
            self.groups.last_mut().expect("just seen")
        } else {
            self.open(Group::named(scope, name))
        }
    }

    /// Adds a post to the open group.
    pub fn push(&mut self, post: &Post, line: u64) {
        let start = self.text.len();
        let mut ends = [0; 6];
        let fields = [&post.id, &post.parent, &post.user, &post.handle, &post.text, &post.url];
        for (end, field) in ends.iter_mut().zip(fields) {
            append(&mut self.text, field);
            *end = (self.text.len() - start) as u32;
        }
        let first_tie = self.ties.len() as u32;
        post.ties.iter().for_each(|(kind, target)| self.push_tie(*kind, target));
        self.rows.push(Row {
            start,
            ends,
            ties: first_tie..self.ties.len() as u32,
            time: post.time,
            profile: post.profile,
            counts: post.counts,
            presence: post.presence,
            first: post.first,
            is_source: post.is_source,
            group: self.groups.len() as u32 - 1,
            file: self.file,
            line: line.min(u32::MAX.into()) as u32,
        });
        self.has_stand_ins |= is_stand_in(&post.id);
        self.has_zero |= post.id == ZERO;
        self.has_zero_parents |= post.parent == ZERO;
    }

    /// Changes a row in place.
    pub fn amend(&mut self, index: usize, change: impl FnOnce(&mut Post)) {
        let Row { group, file, line, .. } = self.rows[index];
        let mut own = Self::default();
        own.open(Group::default());
        own.copy(Entry { table: self, row: &self.rows[index] });
        let mut post = Entry { table: &own, row: &own.rows[0] }.post();
        change(&mut post);
        self.push(&post, line.into());
        self.rows[index] = Row { group, file, ..self.rows.pop().expect("just pushed") };
    }

    /// Adds a post that another names. Every reply names its thread's root, so a recent repeat is left out.
    pub fn push_named(&mut self, post: &Post, line: u64) {
        const REMEMBERED: usize = 256;
        let place = mix(self.groups.len() as u64 * 2 + u64::from(post.first), self.file.into());
        let seed = place ^ post.time.map_or(0, |time| time.at as u64);
        let parts = [&post.id, &post.parent, &post.user, &post.handle].into_iter().map(|part| part.as_bytes());
        let key = parts
            .fold(seed, |key, part| if part.is_empty() { key.rotate_left(7) } else { xxh3_64_with_seed(part, key) });
        self.named.resize(REMEMBERED, 0);
        if std::mem::replace(&mut self.named[key as usize % REMEMBERED], key) != key {
            self.push(post, line);
        }
    }

    /// Gives up the room that it grew into, for the next table to use.
    pub fn trim(&mut self) {
        self.named = Vec::new();
        if self.text.len() < self.text.capacity() / 4 * 3 {
            self.text = self.text.clone();
        }
        if self.rows.len() < self.rows.capacity() / 4 * 3 {
            self.rows = self.rows.clone();
        }
    }

    /// Makes room for this many more rows, and bytes of their text.
    pub fn reserve(&mut self, rows: usize, bytes: usize) {
        self.rows.reserve(rows);
        self.text.reserve(bytes);
    }

    /// Adds a post whose time may have to wait for the rest of its file.
    pub fn push_dated(&mut self, post: &mut Post, reading: Option<Reading>, line: u64) {
        match reading {
            Some(Reading::Plain(time)) => post.time = Some(time),
            Some(Reading::Only(order, time)) => {
                post.time = Some(time);
                if self.orders.last() != Some(&(self.file, order)) {
                    self.orders.push((self.file, order));
                }
            }
            Some(Reading::Either(times, usual)) => self.ambiguous.push((self.rows.len(), times, usual)),
            None => {}
        }
        self.push(post, line);
    }

    /// Adds another table's row to the open group.
    pub fn copy(&mut self, entry: Entry) {
        let (start, first_tie, row) = (self.text.len(), self.ties.len() as u32, entry.row);
        self.text.push_str(&entry.table.text[row.start..][..row.ends[5] as usize]);
        entry
            .ties()
            .skip(usize::from(!entry.parent().is_empty()))
            .for_each(|(kind, target)| self.push_tie(kind, target));
        self.rows.push(Row {
            start,
            ties: first_tie..self.ties.len() as u32,
            group: self.groups.len() as u32 - 1,
            ..*row
        });
    }

    /// Adds only a row's place in its cascade: its id, time and links.
    pub fn push_place(&mut self, entry: Entry) {
        let Row { time, presence, first, is_source, line, .. } = *entry.row;
        let mut post = Post { id: entry.id().into(), time, presence, first, is_source, ..Post::default() };
        entry
            .ties()
            .filter(|(kind, _)| matches!(kind, Tie::Parent | Tie::Link))
            .for_each(|(kind, id)| post.tie(kind, id.into()));
        self.push(&post, line.into());
    }

    fn push_tie(&mut self, kind: Tie, target: &str) {
        self.ties.push((kind, self.text.len()..self.text.len() + target.len()));
        self.text.push_str(target);
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.entries_in(0..self.rows.len())
    }

    pub fn entries_in(&self, rows: Range<usize>) -> impl DoubleEndedIterator<Item = Entry<'_>> {
        self.rows[rows].iter().map(|row| Entry { table: self, row })
    }

    /// The rows of each group.
    pub fn spans(&self) -> impl Iterator<Item = Range<u32>> {
        let mut end = 0;
        (0..self.groups.len() as u32).map(move |group| {
            let start = end;
            end += self.rows[start..].iter().take_while(|row| row.group == group).count();
            start as u32..end as u32
        })
    }
}

/// A row with the table that holds its strings.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    table: &'a Table,
    pub row: &'a Row,
}

impl<'a> Entry<'a> {
    #[inline(always)]
    fn field(self, index: usize) -> &'a str {
        let from = if index == 0 { 0 } else { self.row.ends[index - 1] };
        &self.table.text[self.row.start + from as usize..self.row.start + self.row.ends[index] as usize]
    }
    pub fn id(self) -> &'a str {
        self.field(0)
    }
    pub fn parent(self) -> &'a str {
        self.field(1)
    }
    pub fn user(self) -> &'a str {
        self.field(2)
    }
    pub fn handle(self) -> &'a str {
        self.field(3)
    }
    pub fn text(self) -> &'a str {
        self.field(4)
    }
    pub fn url(self) -> &'a str {
        self.field(5)
    }
    pub fn is_seen(self) -> bool {
        self.row.presence == Presence::Seen
    }
    pub fn group(self) -> &'a Group {
        &self.table.groups[self.row.group as usize]
    }

    pub fn post(self) -> Post<'a> {
        let [id, parent, user, handle, text, url] = [0, 1, 2, 3, 4, 5].map(|field| self.field(field).into());
        let Row { time, profile, counts, presence, first, is_source, .. } = *self.row;
        let further = self.ties().skip(usize::from(!self.parent().is_empty()));
        let ties = further.map(|(kind, target)| (kind, target.into())).collect();
        Post { id, parent, user, handle, text, url, time, profile, counts, ties, presence, first, is_source }
    }

    /// Everything that the post refers to, its first parent included.
    pub fn ties(self) -> impl Iterator<Item = (Tie, &'a str)> {
        let first = Some((Tie::Parent, self.parent())).filter(|(_, id)| !id.is_empty());
        let rest = &self.table.ties[self.row.ties.start as usize..self.row.ties.end as usize];
        first.into_iter().chain(rest.iter().map(move |(kind, span)| (*kind, &self.table.text[span.clone()])))
    }

    /// The posts that this one shares a cascade with.
    pub fn neighbours(self) -> impl Iterator<Item = &'a str> {
        self.ties().filter(|(kind, _)| matches!(kind, Tie::Parent | Tie::Link)).map(|(_, id)| id)
    }
}
