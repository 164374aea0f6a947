//! How one post is written, as numbers.

use std::ops::{Index, IndexMut};

use super::{F, scaled_whole};
use rumortrace_core::text::{Mark, Shape, Word};

pub const FIRST: F = F::HasText;
const WIDTH: usize = F::EndsInStop as usize + 1 - FIRST as usize;

#[derive(Clone, Copy, Default)]
pub struct Style {
    /// The features from `FIRST` on. Those that compare posts are left at 0.
    pub features: [f32; WIDTH],
    /// In characters, mentions and spaces aside.
    pub length: usize,
}

impl Index<F> for Style {
    type Output = f32;
    fn index(&self, feature: F) -> &f32 {
        &self.features[feature as usize - FIRST as usize]
    }
}

impl IndexMut<F> for Style {
    fn index_mut(&mut self, feature: F) -> &mut f32 {
        &mut self.features[feature as usize - FIRST as usize]
    }
}

/// The feature that a word adds to. A plain word adds to none, and goes to `Words`, which is set apart.
#[inline(always)]
fn counted_as(shape: Shape) -> F {
    match shape {
        Shape::Lower => F::Words,
        Shape::Upper => F::Capitals,
        Shape::Title => F::Titles,
        Shape::Unspaced => F::Unspaced,
        Shape::Url => F::Urls,
        Shape::Mention => F::Mentions,
        Shape::Number => F::Numbers,
        Shape::Sign(Mark::Hash) => F::Hashtags,
        Shape::Sign(Mark::Question) => F::Questions,
        Shape::Sign(Mark::Exclamation) => F::Exclamations,
        Shape::Sign(Mark::Colon) => F::Colons,
        Shape::Sign(Mark::Quote) => F::Quotes,
        Shape::Sign(Mark::Bracket) => F::Brackets,
        Shape::Sign(Mark::Stop | Mark::Other) => F::Signs,
    }
}

/// The style of some words, of which there is one at least.
pub fn style(words: &[Word]) -> Style {
    const COUNTED: [F; 9] = [
        F::Urls,
        F::Mentions,
        F::Numbers,
        F::Hashtags,
        F::Questions,
        F::Exclamations,
        F::Colons,
        F::Quotes,
        F::Brackets,
    ];
    const SHARED: [F; 4] = [F::Capitals, F::Titles, F::Unspaced, F::Signs];
    let (mut style, mut counts, mut length) = (Style::default(), [0u16; WIDTH], 0);
    for word in words {
        counts[counted_as(word.shape) as usize - FIRST as usize] += 1;
        let unread = usize::from(word.shape == Shape::Mention);
        length += word.chars as usize + 19 * usize::from(word.shape == Shape::Url) - unread;
    }
    let count = |feature: F| f32::from(counts[feature as usize - FIRST as usize]);
    COUNTED.iter().for_each(|&feature| style[feature] = count(feature) / (count(feature) + 1.0));
    SHARED.iter().for_each(|&feature| style[feature] = count(feature) / words.len() as f32);
    let opening = words.iter().find(|word| word.is_lexical()).map(|word| word.shape);
    let last = words[words.len() - 1].shape;
    style[F::HasText] = 1.0;
    style[F::Length] = scaled_whole(length);
    style[F::Words] = scaled_whole(words.len());
    style[F::EndsInUrl] = (last == Shape::Url).into();
    style[F::EndsInStop] = (last == Shape::Sign(Mark::Stop)).into();
    style[F::StartsWithMention] = (words[0].shape == Shape::Mention).into();
    style[F::StartsCapital] = matches!(opening, Some(Shape::Title | Shape::Upper)).into();
    Style { length, ..style }
}
