//! Who echoes whose words. A source's terms and phrases come back in the posts that answer it.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};

use super::index::Index;
use super::texts::{BLANK, Texts};
use super::{F, Rows, scaled, scaled_whole, share};
use rumortrace_core::text::{Shape, Word, mix};

/// A text ends in another only if that one has this many words.
const SHORTEST_ENDING: usize = 4;
/// The number of the term that a phrase ends in, if its last word makes none.
const NO_TERM: u32 = 0;

/// What one text says, as runs of a `Vocabulary`'s lists.
#[derive(Default)]
pub struct Saying {
    /// The hash of its words, mentions aside. Copies share it.
    whole: u64,
    words: u16,
    terms: Range<usize>,
    phrases: Range<usize>,
    tails: Range<usize>,
}

/// The terms and phrases of some texts, numbered from 1.
#[derive(Default)]
pub struct Vocabulary {
    index: Index,
    /// Each text's distinct terms.
    terms: Vec<u32>,
    /// Each text's distinct phrases, each with the term that it ends in.
    phrases: Vec<(u32, u32)>,
    /// For each text, the hashes of its last word, its last two, and so on.
    tails: Vec<u64>,
}

impl Vocabulary {
    pub fn clear(&mut self) {
        self.index.clear();
        self.terms.clear();
        self.phrases.clear();
        self.tails.clear();
    }

    /// Makes room for texts of about this many words.
    pub fn expect(&mut self, words: usize) {
        self.index.reserve(2 * words);
        self.terms.reserve(words);
        self.phrases.reserve(words);
        self.tails.reserve(words);
    }

    pub fn add(&mut self, words: &[Word], text: u32) -> Saying {
        let (terms, phrases, tails) = (self.terms.len(), self.phrases.len(), self.tails.len());
        let mut whole = 0;
        self.tails.extend(words.iter().filter(|word| word.shape != Shape::Mention).rev().map(|word| {
            whole = mix(whole, word.hash);
            whole
        }));
        self.index.reserve(2 * words.len());
        let mut before = [0; 2];
        for (place, word) in words.iter().filter(|word| word.is_lexical()).enumerate() {
            let key = match word.shape {
                Shape::Unspaced if place > 0 => Some(mix(before[1], word.hash)),
                Shape::Lower | Shape::Title | Shape::Upper if word.text.len() > 3 => Some(word.hash),
                _ => None,
            };
            let (term, is_new) = key.map_or((NO_TERM, false), |key| self.index.number(key, text));
            if is_new {
                self.terms.push(term);
            }
            if place > 1
                && let (phrase, true) = self.index.number(mix(mix(before[0], before[1]), word.hash), text)
            {
                self.phrases.push((phrase, term));
            }
            before = [before[1], word.hash];
        }
        Saying {
            whole,
            words: (self.tails.len() - tails) as u16,
            terms: terms..self.terms.len(),
            phrases: phrases..self.phrases.len(),
            tails: tails..self.tails.len(),
        }
    }
}

/// The distinct sayings of a cascade that carry one term or phrase.
#[derive(Clone, Copy)]
struct Carriers {
    count: u32,
    /// For a term, the distinct phrases that end in it. Copies of one sentence count once.
    contexts: u32,
    shortest: u16,
    longest: u16,
}

/// How one distinct saying comes back in the others.
#[derive(Clone, Copy, Default)]
struct Echo {
    copies: usize,
    /// Other sayings that end with the whole of this one.
    endings: usize,
    /// The share of this saying that is the whole of another.
    borrowed: f32,
    echoed_terms: usize,
    strength: f32,
    topical: f32,
    echoed_phrases: usize,
    phrase_strength: f32,
    /// Of its echoed phrases, those that no shorter saying carries, and those that no longer one does.
    shortest: usize,
    longest: usize,
}

fn carriers(vocabulary: &Vocabulary, sayings: &[&Saying]) -> Vec<Carriers> {
    let mut all =
        vec![Carriers { count: 0, contexts: 0, shortest: u16::MAX, longest: 0 }; vocabulary.index.count() + 1];
    for saying in sayings {
        vocabulary.terms[saying.terms.clone()].iter().for_each(|&term| all[term as usize].count += 1);
        for &(phrase, term) in &vocabulary.phrases[saying.phrases.clone()] {
            let own = &mut all[phrase as usize];
            (own.count, own.shortest, own.longest) =
                (own.count + 1, own.shortest.min(saying.words), own.longest.max(saying.words));
            let is_first = own.count == 1;
            all[term as usize].contexts += u32::from(is_first);
        }
    }
    all
}

/// Whether a term is echoed is a coin toss to the processor, so nothing here branches on it.
fn sum_up(echo: &mut Echo, saying: &Saying, vocabulary: &Vocabulary, carriers: &[Carriers]) {
    for own in vocabulary.terms[saying.terms.clone()].iter().map(|&term| carriers[term as usize]) {
        echo.echoed_terms += usize::from(own.count > 1);
        echo.strength += ((own.count - 1) as f32).sqrt();
        echo.topical += ((own.contexts.saturating_sub(1) * u32::from(own.count > 1)) as f32).sqrt();
    }
    for own in vocabulary.phrases[saying.phrases.clone()].iter().map(|&(phrase, _)| carriers[phrase as usize]) {
        echo.echoed_phrases += usize::from(own.count > 1);
        echo.phrase_strength += ((own.count - 1) as f32).sqrt();
        echo.shortest += usize::from((own.count > 1) & (own.shortest == saying.words));
        echo.longest += usize::from((own.count > 1) & (own.longest == saying.words));
    }
}

pub fn describe(texts: &Texts, text_of: &[u32], rows: &mut Rows) {
    let (vocabulary, mut known) = (&texts.vocabulary, HashMap::with_capacity(texts.count()));
    let (mut sayings, mut echoes) = (Vec::with_capacity(texts.count()), Vec::<Echo>::with_capacity(texts.count()));
    let mut place_of = |saying| {
        let saying: &Saying = saying;
        let place = *known.entry(saying.whole).or_insert(sayings.len());
        match echoes.get_mut(place) {
            Some(copied) => copied.copies += 1,
            None => {
                sayings.push(saying);
                echoes.push(Echo::default());
            }
        }
        place
    };
    let places: Vec<_> =
        text_of.iter().map(|&text| (text != BLANK).then(|| place_of(&texts.get(text).saying))).collect();

    let carriers = carriers(vocabulary, &sayings);
    // Nearly every tail is no saying, and one bit shows that more quickly than the map does.
    let mut seen = vec![0u64; sayings.len().next_power_of_two()];
    let last = seen.len() - 1;
    let bit = |hash: u64| ((hash >> 6) as usize & last, 1 << (hash % 64));
    sayings.iter().map(|saying| bit(saying.whole)).for_each(|(word, bit)| seen[word] |= bit);
    for (place, saying) in sayings.iter().enumerate() {
        sum_up(&mut echoes[place], saying, vocabulary, &carriers);
        let tails = &vocabulary.tails[saying.tails.clone()];
        for words in SHORTEST_ENDING..tails.len() {
            let (word, bit) = bit(tails[words - 1]);
            if seen[word] & bit != 0
                && let Some(&other) = known.get(&tails[words - 1])
            {
                echoes[other].endings += 1;
                echoes[place].borrowed = share(words, tails.len());
            }
        }
    }

    let top = echoes.iter().map(|echo| echo.strength).fold(1.0, f32::max);
    let most_topical = echoes.iter().map(|echo| echo.topical).fold(1.0, f32::max);
    for (node, place) in places.iter().enumerate().filter_map(|(node, place)| Some((node, (*place)?))) {
        let (echo, terms, phrases) = (&echoes[place], sayings[place].terms.len(), sayings[place].phrases.len());
        rows[(node, F::Copies)] = scaled_whole(echo.copies) * 2.0;
        rows[(node, F::EchoedWords)] = share(echo.echoed_terms, terms);
        rows[(node, F::Echo)] = scaled(echo.strength);
        rows[(node, F::EchoOfTop)] = echo.strength / top;
        rows[(node, F::EchoDensity)] = echo.strength / terms.max(1) as f32 / (sayings.len() as f32).sqrt();
        rows[(node, F::Topical)] = scaled(echo.topical);
        rows[(node, F::TopicalOfTop)] = echo.topical / most_topical;
        rows[(node, F::TopicalDensity)] = scaled(echo.topical / terms.max(1) as f32) * 4.0;
        rows[(node, F::EndsOthers)] = scaled_whole(echo.endings) * 2.0;
        rows[(node, F::EndsInOther)] = echo.borrowed;
        rows[(node, F::EchoedPhrases)] = share(echo.echoed_phrases, phrases);
        rows[(node, F::PhraseEcho)] = scaled(echo.phrase_strength);
        rows[(node, F::ShortestCarrier)] = share(echo.shortest, phrases);
        rows[(node, F::LongestCarrier)] = share(echo.longest, phrases);
    }
    let mut rank = |feature: F, value: fn(&Echo) -> f32| {
        rows.compare(places.iter().map(|place| place.map_or(0.0, |place| value(&echoes[place]))), Some(feature), None);
    };
    rank(F::EchoStanding, |echo| echo.strength);
    rank(F::TopicalStanding, |echo| echo.topical);
    rank(F::PhraseEchoStanding, |echo| echo.phrase_strength);
}
