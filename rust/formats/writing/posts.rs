//! Cascades back as rows of the post table. `PostRow::COLUMNS` is that table's schema.

use std::sync::Arc;

use super::{PIECE_ROWS, Table};
use rumortrace_core::cascade::{Cascade, Label, Node};
use rumortrace_core::column::{Cell, Column, Kind};
use rumortrace_core::graph::Csr;
use rumortrace_core::post::Tie;
use rumortrace_core::stand_in;
use rumortrace_core::time::{DAY, Grain, Time};

const WIDTH: usize = 26;

/// One post with one of its parents.
pub struct PostRow<'a> {
    cascade: &'a Cascade,
    place: u32,
    pub node: Node<'a>,
    parent: Option<u32>,
    links: Vec<u32>,
    references: &'a [(u32, Tie, Box<str>)],
    spell: fn(Time) -> String,
}

fn count(value: f32) -> Cell<'static> {
    if value.is_nan() { Cell::Null } else { Cell::Whole(value as u64) }
}

/// A flag that is written only where it is set.
fn mark(is_set: bool) -> Cell<'static> {
    if is_set { Cell::Flag(true) } else { Cell::Null }
}

fn listed<'a>(texts: impl Iterator<Item = &'a str>) -> Cell<'a> {
    Cell::of(Some(texts.collect::<Vec<_>>()).filter(|texts| !texts.is_empty()), Cell::Texts)
}

impl<'a> PostRow<'a> {
    pub const COLUMNS: [Column<Self>; WIDTH] = [
        Column::always("cascade", Kind::Text, |it| Cell::Text(it.cascade.meta.name.as_str().into())),
        Column::always("id", Kind::Text, |it| Cell::Text(it.node.id.into())),
        Column::optional("parent", Kind::Text, |it| Cell::known(it.parent.map_or("", |parent| it.id_of(parent)))),
        Column::optional("links", Kind::Texts, |it| listed(it.links.iter().map(|&other| it.id_of(other)))),
        Column::optional("quotes", Kind::Texts, |it| it.referred(Tie::Quote)),
        Column::optional("urls", Kind::Texts, |it| it.referred(Tie::Url)),
        Column::optional("time", Kind::Moment, |it| Cell::of(it.node.time, |time| Cell::Time(time, it.spell))),
        Column::optional("user", Kind::Text, |it| Cell::known(it.node.user)),
        Column::optional("handle", Kind::Text, |it| Cell::known(it.node.handle)),
        Column::optional("text", Kind::Text, |it| Cell::known(it.node.text)),
        Column::optional("url", Kind::Text, |it| Cell::of(it.cascade.permalink(&it.node), Cell::Text)),
        Column::optional("followers", Kind::Count, |it| count(it.node.profile.followers)),
        Column::optional("following", Kind::Count, |it| count(it.node.profile.following)),
        Column::optional("posts", Kind::Count, |it| count(it.node.profile.posts)),
        Column::optional("verified", Kind::Flag, |it| match it.node.profile.verified {
            flag if flag.is_nan() => Cell::Null,
            flag => Cell::Flag(flag > 0.0),
        }),
        Column::optional("joined", Kind::Day, |it| match it.node.profile.joined {
            day if day.is_nan() => Cell::Null,
            day => Cell::Time(Time { at: day as i64 * DAY, grain: Grain::Day, bare: false }, Time::to_iso),
        }),
        Column::optional("reposts", Kind::Count, |it| count(it.node.counts.0[0])),
        Column::optional("likes", Kind::Count, |it| count(it.node.counts.0[1])),
        Column::optional("replies", Kind::Count, |it| count(it.node.counts.0[2])),
        // A post with no parent is a first one anyway, unless it is absent or its text says otherwise.
        Column::optional("is_first", Kind::Flag, |it| match it.node.observed {
            true => mark(it.parent.is_none() && stand_in::retweet(it.node.text).is_some()),
            false => mark(it.node.first),
        }),
        Column::optional("parent_inferred", Kind::Flag, |it| mark(it.cascade.meta.links_inferred)),
        Column::optional("observed", Kind::Flag, |it| if it.node.observed { Cell::Null } else { Cell::Flag(false) }),
        Column::optional("is_source", Kind::Flag, |it| mark(it.cascade.label == Label::Source(it.place))),
        Column::optional("event", Kind::Text, |it| Cell::known(&it.cascade.meta.event)),
        Column::optional("claim", Kind::Text, |it| Cell::known(&it.cascade.meta.claim)),
        Column::optional("rumor", Kind::Flag, |it| Cell::of(it.cascade.meta.rumor, Cell::Flag)),
    ];

    fn id_of(&self, node: u32) -> &'a str {
        self.cascade.node(node as usize).id
    }

    fn referred(&self, kind: Tie) -> Cell<'a> {
        listed(self.references.iter().filter(|reference| reference.1 == kind).map(|reference| &*reference.2))
    }

    /// The posts of a cascade, in node order: a row for each parent of each, and rows for absent posts of which
    /// more than the id is known.
    pub fn each(cascade: &'a Cascade, mut visit: impl FnMut(&Self)) {
        let parents = Csr::directed(cascade.size(), cascade.parents.iter().map(|&(parent, child)| (child, parent)));
        let links = cascade.links.iter().map(|&(a, b)| if cascade.observed(a as usize) { (a, b) } else { (b, a) });
        let links = Csr::directed(cascade.size(), links);
        // Times with no zone count as UTC, and stay apart only where others in the cascade have one.
        let spell = if times(cascade).any(|time| !time.bare) { Time::to_written } else { Time::to_iso };
        let mut rest = &cascade.references[..];
        for (place, node) in (0..).zip(cascade.nodes()) {
            let (parents, links) = (parents.row(place as usize), links.row(place as usize));
            let references;
            (references, rest) = rest.split_at(rest.iter().take_while(|reference| reference.0 == place).count());
            let has_ties = parents.len() + links.len() > 0 || cascade.label == Label::Source(place);
            if node.observed || node.first || has_ties || node.time.is_some() || !node.user.is_empty() {
                let mut row = Self { cascade, place, node, parent: None, links: links.into(), references, spell };
                for step in 0..parents.len().max(1) {
                    row.parent = parents.get(step).copied();
                    visit(&row);
                }
            }
        }
    }
}

fn times(cascade: &Cascade) -> impl Iterator<Item = Time> {
    (0..cascade.size()).filter_map(|node| cascade.time(node))
}

/// The post table of some cascades.
pub struct Posts<'a> {
    pieces: Vec<&'a [Arc<Cascade>]>,
    columns: [Column<PostRow<'a>>; WIDTH],
}

impl<'a> Posts<'a> {
    pub fn of(cascades: &'a [Arc<Cascade>]) -> Self {
        let mut rows = 0;
        let pieces = cascades.split_inclusive(|cascade| {
            rows = if rows >= PIECE_ROWS { 0 } else { rows } + cascade.size();
            rows >= PIECE_ROWS
        });
        Self { pieces: pieces.collect(), columns: PostRow::COLUMNS }
    }
}

impl<'a> Table for Posts<'a> {
    type Row = PostRow<'a>;

    fn columns(&self) -> &[Column<Self::Row>] {
        &self.columns
    }

    fn pieces(&self) -> usize {
        self.pieces.len()
    }

    fn each_row(&self, piece: usize, mut visit: impl FnMut(&Self::Row)) {
        self.pieces[piece].iter().for_each(|cascade| PostRow::each(cascade, &mut visit));
    }

    fn has_exact_times(&self) -> bool {
        self.pieces.iter().copied().flatten().all(|cascade| {
            let bare = times(cascade).next().is_some_and(|time| time.bare);
            times(cascade).all(|time| time.grain == Grain::Exact && time.bare == bare)
        })
    }
}
