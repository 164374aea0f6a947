//! How one post is written, as numbers.

use std::ops::{Index, IndexMut};

use super::{F, scaled_whole};
use rumortrace_core::text::{Shape, Word};

pub const FIRST: F = F::HasText;

#[derive(Clone, Copy, Default)]
pub struct Style {
    /// The features from `FIRST` on. Those that compare posts are left at 0.
    pub features: [f32; F::EndsInStop as usize + 1 - FIRST as usize],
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
    let (mut style, mut length) = (Style::default(), 0);
    for word in words {
        let feature = match word.shape {
            Shape::Lower => None,
            Shape::Upper => Some(F::Capitals),
            Shape::Title => Some(F::Titles),
            Shape::Unspaced => Some(F::Unspaced),
            Shape::Url => Some(F::Urls),
            Shape::Mention => Some(F::Mentions),
            Shape::Number => Some(F::Numbers),
            Shape::Sign('#') => Some(F::Hashtags),
            Shape::Sign('?' | '？' | '؟') => Some(F::Questions),
            Shape::Sign('!' | '！') => Some(F::Exclamations),
            Shape::Sign(':' | '：') => Some(F::Colons),
            Shape::Sign('"' | '“' | '”' | '«' | '»' | '「') => Some(F::Quotes),
            Shape::Sign('[' | '(' | '（' | '【' | '《') => Some(F::Brackets),
            Shape::Sign(_) => Some(F::Signs),
        };
        if let Some(feature) = feature {
            style[feature] += 1.0;
        }
        length += match word.shape {
            Shape::Mention => 0,
            Shape::Url => 20,
            _ => word.chars as usize,
        };
    }
    COUNTED.iter().for_each(|&feature| style[feature] /= style[feature] + 1.0);
    SHARED.iter().for_each(|&feature| style[feature] /= words.len() as f32);
    let opening = words.iter().find(|word| word.is_lexical()).map(|word| word.shape);
    let last = words[words.len() - 1].shape;
    style[F::HasText] = 1.0;
    style[F::Length] = scaled_whole(length);
    style[F::Words] = scaled_whole(words.len());
    style[F::EndsInUrl] = (last == Shape::Url).into();
    style[F::EndsInStop] = matches!(last, Shape::Sign('.' | '。')).into();
    style[F::StartsWithMention] = (words[0].shape == Shape::Mention).into();
    style[F::StartsCapital] = matches!(opening, Some(Shape::Title | Shape::Upper)).into();
    Style { length, ..style }
}
