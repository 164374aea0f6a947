//! All that the features need of each distinct text, read once.
//!
//! Reading the words is most of the features' cost. Copies within a cascade share one reading, and a monitor keeps
//! a cascade's `Texts` while it grows, so that only new posts are read.

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::echo::{Saying, Vocabulary};
use super::style::{Style, style};
use crate::kernels::aggregation::Weighting;
use rumortrace_core::cascade::Node;
use rumortrace_core::graph::Csr;
use rumortrace_core::text::{Shape, Word, hash_chars, mentions, mix, words};

/// A model reads this many words of a post.
const MOST_WORDS: usize = 256;
/// The place of the text with no words.
pub const BLANK: u32 = 0;

#[derive(Default)]
pub struct Text {
    pub style: Style,
    pub saying: Saying,
    mentions: std::ops::Range<usize>,
}

pub struct Texts {
    /// By the hash of a text's bytes.
    places: HashMap<u64, u32>,
    texts: Vec<Text>,
    /// For each text, the hashes of its words, word pairs, endings and runs of word shapes.
    pub tokens: Csr,
    /// The hashes of the names that the texts mention.
    mentioned: Vec<u64>,
    pub(super) vocabulary: Vocabulary,
}

impl Default for Texts {
    fn default() -> Self {
        let (places, mentioned, vocabulary) = Default::default();
        let mut texts = Self { places, texts: Vec::new(), tokens: Csr::with_room(0, 0), mentioned, vocabulary };
        texts.clear();
        texts
    }
}

impl Texts {
    /// Forgets every text, and keeps the room that they took.
    pub fn clear(&mut self) {
        // A large map is slow to clear and to search.
        if self.places.capacity() > 256 {
            self.places = HashMap::default();
        }
        self.places.clear();
        self.texts.clear();
        self.texts.push(Text::default());
        self.tokens.offsets.truncate(1);
        self.tokens.targets.clear();
        self.tokens.end_row();
        self.mentioned.clear();
        self.vocabulary.clear();
    }

    /// The number of texts, the blank one included.
    pub fn count(&self) -> usize {
        self.texts.len()
    }

    pub fn get(&self, place: u32) -> &Text {
        &self.texts[place as usize]
    }

    pub fn mentions(&self, place: u32) -> impl Iterator<Item = u64> + '_ {
        self.mentioned[self.get(place).mentions.clone()].iter().copied()
    }

    /// The place of each node's text.
    pub fn read_all(&mut self, nodes: &[Node]) -> Vec<u32> {
        if self.count() == 1 {
            let bytes = nodes.iter().map(|node| node.text.len().min(MOST_WORDS * 8)).sum::<usize>().min(1 << 18);
            self.vocabulary.expect(bytes / 4);
            self.places.reserve(nodes.len().min(1 << 12));
            self.tokens.targets.reserve(bytes);
        }
        let mut read = Vec::with_capacity(64);
        nodes.iter().map(|node| if node.text.is_empty() { BLANK } else { self.read(node.text, &mut read) }).collect()
    }

    fn read<'a>(&mut self, text: &'a str, read: &mut Vec<Word<'a>>) -> u32 {
        let fresh = self.texts.len() as u32;
        let place = self.places.entry(xxh3_64(text.as_bytes())).or_insert(fresh);
        if *place != fresh {
            return *place;
        }
        read.clear();
        for word in words(text).take(MOST_WORDS) {
            read.push(word);
        }
        if read.is_empty() {
            *place = BLANK;
            return BLANK;
        }
        let first = self.mentioned.len();
        self.mentioned.extend(mentions(text).map(|span| hash_chars(text[span.start + 1..span.end].chars())));
        hash(read, &mut self.tokens.targets);
        self.tokens.end_row();
        let saying = self.vocabulary.add(read, fresh);
        self.texts.push(Text { style: style(read), saying, mentions: first..self.mentioned.len() });
        fresh
    }
}

/// Adds a text's tokens to `buckets`, whose number is a power of two. Their squares would sum to 1 if none met.
pub fn count_tokens(tokens: &[u32], buckets: &mut [f32]) {
    let (weight, last) = (Weighting::Root.of(tokens.len()), buckets.len() - 1);
    tokens.iter().for_each(|&token| buckets[token as usize & last] += weight);
}

fn hash(words: &[Word], out: &mut Vec<u32>) {
    const EDGE: u64 = 7;
    let (mut previous, mut shapes) = (EDGE, [EDGE; 2]);
    for word in words {
        let shape = match word.shape {
            Shape::Lower | Shape::Unspaced => 11,
            Shape::Title => 12,
            Shape::Upper => 13,
            _ => word.hash,
        };
        out.push(mix(word.hash, 0) as u32);
        out.push(mix(previous, word.hash) as u32);
        // Runs of plain words say nothing that the words do not.
        if (shapes, shape) != ([11; 2], 11) {
            out.push(mix(mix(shapes[0], shapes[1]), shape) as u32);
        }
        if word.text.len() > 4 && word.is_lexical() {
            out.push(mix(hash_chars(word.text.chars().rev().take(3)), 1) as u32);
        }
        (previous, shapes) = (word.hash, [shapes[1], shape]);
    }
    out.push(mix(previous, EDGE) as u32);
    out.push(mix(mix(shapes[0], shapes[1]), EDGE) as u32);
}
