//! A cascade: its posts in a fixed order, its links, and its label kept apart.

use std::any::Any;
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::graph::Csr;
use crate::platform::Platform;
use crate::post::{Counts, Profile, Tie};
use crate::record::Record;
use crate::text::append;
use crate::time::Time;

/// What is known of a whole cascade. Its event, claim and verdict are labels, and never evidence.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Meta {
    /// Short strings lie inline: in a stream, nearly every row brings these anew.
    pub name: CompactString,
    pub event: CompactString,
    pub claim: CompactString,
    pub rumor: Option<bool>,
    /// Its rows named no cascade, so more of it may lie in files that were not read with it.
    pub unnamed: bool,
    /// Files of this cascade that could not be read.
    pub damaged: u32,
    pub platform: Platform,
    /// Its ids are spelled `chat/number`, since each chat numbers its own posts.
    pub in_chats: bool,
    /// Its parent links were worked out afterwards and not recorded by a platform, so they yield to its times.
    pub links_inferred: bool,
    /// It comes from a platform or a corpus, where one post may be listed in several versions.
    pub has_versions: bool,
}

impl Meta {
    pub fn merge(&mut self, other: &Self) {
        for (ours, theirs) in [(&mut self.event, &other.event), (&mut self.claim, &other.claim)] {
            if !theirs.is_empty() && *theirs > *ours {
                ours.clone_from(theirs);
            }
        }
        self.rumor = self.rumor.max(other.rumor);
        self.damaged += other.damaged;
        self.platform = self.platform.max(other.platform);
        self.in_chats |= other.in_chats;
        self.links_inferred |= other.links_inferred;
        self.has_versions |= other.has_versions;
    }
}

/// The answer to a cascade, for training and scoring.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum Label {
    /// None is stated; a complete record may still give one.
    #[default]
    Unstated,
    Source(u32),
    /// The source was taken out.
    Removed,
    /// Several are stated, or the evidence that would give one is hidden.
    Unknown,
}

/// A cascade's part of a batch.
#[derive(Debug)]
pub struct Prepared {
    pub rows: Vec<f32>,
    pub graph: Csr,
    /// The hashed words of each distinct text, and for each node its row there.
    pub tokens: Csr,
    pub text_of: Vec<u32>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Stored {
    start: usize,
    ends: [u32; 5],
    time: Option<Time>,
    observed: bool,
    first: bool,
}

/// A post, or one that is only named by others.
#[derive(Clone, Copy, Debug, Default)]
pub struct Node<'a> {
    pub id: &'a str,
    pub user: &'a str,
    pub handle: &'a str,
    pub text: &'a str,
    /// The permalink that its record gave; see `Cascade::permalink`.
    pub url: &'a str,
    pub time: Option<Time>,
    pub profile: Profile,
    pub counts: Counts,
    pub observed: bool,
    /// It is known to have no parent, though it may be absent.
    pub first: bool,
}

/// Nodes stand in the order of a fixed hash of their ids. So nothing downstream can see the
/// order of the input, and a tie that falls to the lower index falls to that hash.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Cascade {
    pub meta: Meta,
    pub label: Label,
    /// Parent, child pairs; sorted and distinct.
    pub parents: Vec<(u32, u32)>,
    /// Pairs of unknown direction, lower index first; sorted and distinct.
    pub links: Vec<(u32, u32)>,
    /// The quotes and web addresses of each post, in node order.
    pub references: Vec<(u32, Tie, Box<str>)>,
    /// A row for each node, of features that came with the data; usually empty.
    pub vectors: Vec<f32>,
    /// Its features, for a cascade that will be batched again and again.
    #[serde(skip)]
    pub prepared: Option<Arc<Prepared>>,
    /// The history that it is scored with. Only the model knows its type; views hand it on.
    #[serde(skip)]
    pub past: Option<Arc<dyn Any + Send + Sync>>,
    text: String,
    nodes: Vec<Stored>,
    /// Only as long as it takes to reach the last known profile.
    profiles: Vec<Profile>,
    counts: Vec<Counts>,
    posts: usize,
    #[serde(skip)]
    record: OnceLock<Record>,
}

/// The fixed hash that orders nodes and breaks ties.
pub fn fixed_hash(text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}

/// Sets the value of the node that comes next, in a column that stays empty until some node has one.
fn put<T: Clone + Default>(column: &mut Vec<T>, nodes: &Vec<Stored>, value: T) {
    column.reserve_exact(nodes.capacity() - column.len());
    column.resize(nodes.len(), T::default());
    column.push(value);
}

impl Cascade {
    pub fn new<'a>(meta: Meta, nodes: impl ExactSizeIterator<Item = &'a Node<'a>> + Clone) -> Self {
        let bytes =
            nodes.clone().map(|n| n.id.len() + n.user.len() + n.handle.len() + n.text.len() + n.url.len()).sum();
        let mut cascade = Self { meta, text: String::with_capacity(bytes), ..Self::default() };
        cascade.nodes.reserve_exact(nodes.len());
        for node in nodes {
            let (start, mut ends) = (cascade.text.len(), [0; 5]);
            for (end, field) in ends.iter_mut().zip([node.id, node.user, node.handle, node.text, node.url]) {
                append(&mut cascade.text, field);
                *end = (cascade.text.len() - start) as u32;
            }
            if node.profile.is_known() {
                put(&mut cascade.profiles, &cascade.nodes, node.profile);
            }
            if node.counts.is_known() {
                put(&mut cascade.counts, &cascade.nodes, node.counts);
            }
            cascade.nodes.push(Stored { start, ends, time: node.time, observed: node.observed, first: node.first });
            cascade.posts += usize::from(node.observed);
        }
        cascade
    }

    /// Sets the links, in any order and with any repeats.
    pub fn connect(&mut self, mut parents: Vec<(u32, u32)>, mut links: Vec<(u32, u32)>) {
        for link in &mut links {
            *link = (link.0.min(link.1), link.0.max(link.1));
        }
        links.retain(|(a, b)| a != b);
        for pairs in [&mut parents, &mut links] {
            pairs.sort_unstable();
            pairs.dedup();
        }
        (self.parents, self.links) = (parents, links);
    }

    pub fn renamed(&self, name: &str) -> Self {
        Self { meta: Meta { name: name.into(), ..self.meta.clone() }, ..self.clone() }
    }

    pub fn with_past(&self, past: Arc<dyn Any + Send + Sync>) -> Self {
        Self { past: Some(past), prepared: None, ..self.clone() }
    }

    /// The number of nodes, absent ones included.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// The number of observed posts.
    pub fn posts(&self) -> usize {
        self.posts
    }

    pub fn time(&self, index: usize) -> Option<Time> {
        self.nodes[index].time
    }

    pub fn observed(&self, index: usize) -> bool {
        self.nodes[index].observed
    }

    #[inline(always)]
    pub fn node(&self, index: usize) -> Node<'_> {
        let stored = &self.nodes[index];
        let end = |field: usize| stored.start + stored.ends[field] as usize;
        let (id, user, handle, text) = (end(0), end(1), end(2), end(3));
        Node {
            id: &self.text[stored.start..id],
            user: &self.text[id..user],
            handle: &self.text[user..handle],
            text: &self.text[handle..text],
            url: &self.text[text..end(4)],
            time: stored.time,
            counts: self.counts.get(index).copied().unwrap_or_default(),
            first: stored.first,
            profile: self.profiles.get(index).copied().unwrap_or_default(),
            observed: stored.observed,
        }
    }

    /// The place of the node with this id.
    pub fn find(&self, id: &str) -> Option<usize> {
        let (hash, id_of) = (fixed_hash(id), |stored: &Stored| &self.text[stored.start..][..stored.ends[0] as usize]);
        self.nodes.binary_search_by(|stored| (fixed_hash(id_of(stored)), id_of(stored)).cmp(&(hash, id))).ok()
    }

    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node<'_>> {
        (0..self.size()).map(|index| self.node(index))
    }

    /// Where a post can be seen: as its record says, or else as its platform spells it.
    pub fn permalink<'a>(&self, node: &Node<'a>) -> Option<Cow<'a, str>> {
        match node.url {
            "" => self.meta.platform.permalink(node.id, node.handle).map(Cow::from),
            url => Some(url.into()),
        }
    }

    pub fn vector(&self, index: usize) -> &[f32] {
        let width = self.vectors.len() / self.size();
        &self.vectors[index * width..][..width]
    }

    /// Every recorded link, both ways, without self-loops.
    pub fn graph(&self) -> Csr {
        Csr::undirected(self.size(), self.parents.iter().chain(&self.links).copied())
    }

    /// What the record alone says.
    pub fn record(&self) -> &Record {
        self.record.get_or_init(|| Record::of(self))
    }

    /// The stated label, or else the one that a complete record gives itself.
    pub fn truth(&self) -> Label {
        match (self.label, self.label == Label::Unstated && self.meta.damaged == 0) {
            (_, true) => match self.record().candidates[..] {
                [only] if self.observed(only as usize) => Label::Source(only),
                _ => Label::Unknown,
            },
            (Label::Unstated, false) => Label::Unknown,
            (label, false) => label,
        }
    }
}

pub fn total_size<C: AsRef<Cascade>>(cascades: &[C]) -> usize {
    cascades.iter().map(|cascade| cascade.as_ref().size()).sum()
}
