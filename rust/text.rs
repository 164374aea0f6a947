//! Words and @mentions, in any script and with no dictionary.

use std::ops::Range;

/// `a == b`. With AVX-512, the C library takes a hundred times longer to compare two empty strings,
/// whose pointers dangle, than two short ones.
pub fn same(a: &str, b: &str) -> bool {
    a.len() == b.len() && (a.is_empty() || a == b)
}

/// Scripts written without spaces. Each of their characters counts as a word.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{0E00}'..='\u{109F}' | '\u{1780}'..='\u{17FF}' | '\u{3040}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}')
}

/// The byte ranges of the @mentions in `text`, each from its `@` to the end of the name.
pub fn mentions(text: &str) -> impl Iterator<Item = Range<usize>> + '_ {
    let mut done = 0;
    memchr::memchr_iter(b'@', text.as_bytes()).filter_map(move |at| {
        let in_address = at != done && text[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
        let end = at + 1 + name_length(&text[at + 1..]);
        (at >= done && !in_address && end > at + 1).then(|| {
            done = end;
            at..end
        })
    })
}

/// Covers `name`, `名字`, `name.example.social` and `name@example.social`.
fn name_length(text: &str) -> usize {
    let mut chars = text.char_indices().take(64).peekable();
    let mut end = 0;
    while let Some((index, c)) = chars.next() {
        let joins =
            end > 0 && matches!(c, '.' | '@') && chars.peek().is_some_and(|(_, next)| next.is_ascii_lowercase());
        if !(c.is_alphanumeric() || matches!(c, '_' | '-') || joins) {
            break;
        }
        end = index + c.len_utf8();
    }
    end
}

/// `text` with no @mention, Weibo reply or repost marker, or gap that shows where one stood.
pub fn without_mentions(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    let mut add = |piece: &str| {
        for word in piece.split_whitespace() {
            if !clean.is_empty() {
                clean.push(' ');
            }
            clean.push_str(word);
        }
    };
    let mut from = 0;
    for mention in mentions(text) {
        let mut before = text[from..mention.start].trim_end();
        for marker in ["回复", "回覆", "//", "RT"] {
            before = before.strip_suffix(marker).unwrap_or(before).trim_end();
        }
        // A dot before a leading mention only marks a public reply.
        add(if from == 0 && before == "." { "" } else { before });
        let after = &text[mention.end..];
        from = text.len() - after.trim_start().strip_prefix([':', '：']).unwrap_or(after).len();
    }
    add(&text[from..]);
    clean
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Lower,
    Title,
    Upper,
    Number,
    Unspaced,
    Url,
    Mention,
    /// One character of punctuation, or an emoji.
    Sign(char),
}

#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub text: &'a str,
    pub shape: Shape,
    /// Of the word in lower case. All numbers share one hash, as do addresses and mentions.
    pub hash: u64,
}

impl Word<'_> {
    pub fn is_lexical(&self) -> bool {
        !matches!(self.shape, Shape::Url | Shape::Mention | Shape::Sign(_))
    }
}

/// Joins two hashes, in order. Stored models depend on this function and on `hash_chars`.
pub fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x243F_6A88_85A3_08D3) * u128::from(b ^ 0x1319_8A2E_0370_7344);
    (product as u64) ^ (product >> 64) as u64
}

/// FNV-1a over characters, in lower case.
pub fn hash_chars(chars: impl Iterator<Item = char>) -> u64 {
    chars.fold(0xCBF2_9CE4_8422_2325, |hash, c| {
        let lower = if c.is_ascii() {
            c.to_ascii_lowercase()
        } else if is_unspaced(c) {
            c
        } else {
            c.to_lowercase().next().unwrap_or(c)
        };
        (hash ^ u64::from(lower)).wrapping_mul(0x0100_0000_01B3)
    })
}

fn in_word(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_alphanumeric() } else { !is_unspaced(c) && c.is_alphanumeric() }
}

pub fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let first = rest.chars().next()?;
        let (length, shape) = if first == 'h' && (rest.starts_with("http://") || rest.starts_with("https://")) {
            (rest.find(|c: char| !c.is_ascii_graphic()).unwrap_or(rest.len()), Shape::Url)
        } else if in_word(first) {
            let word = &rest[..rest.find(|c| !in_word(c)).unwrap_or(rest.len())];
            let shape = match first {
                '0'..='9' => Shape::Number,
                _ if !first.is_uppercase() => Shape::Lower,
                _ if word.len() > first.len_utf8() && !word.contains(char::is_lowercase) => Shape::Upper,
                _ => Shape::Title,
            };
            (word.len(), shape)
        } else if first == '@' && name_length(&rest[1..]) > 0 {
            (1 + name_length(&rest[1..]), Shape::Mention)
        } else {
            (first.len_utf8(), if is_unspaced(first) { Shape::Unspaced } else { Shape::Sign(first) })
        };
        let text;
        (text, rest) = rest.split_at(length);
        let hash = match shape {
            Shape::Url => 1,
            Shape::Mention => 2,
            Shape::Number => 3,
            _ => hash_chars(text.chars()),
        };
        Some(Word { text, shape, hash })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mentions_leave_no_trace() {
        for (text, clean) in [
            ("@ann @bo_b  is it true?", "is it true?"),
            (".@ann no", "no"),
            ("RT @ann: the dam broke", "the dam broke"),
            ("@ann@bo yes", "yes"),
            ("ask @ann.example.social or @bo@example.org.", "ask or ."),
            ("write to ann@example.org @ noon", "write to ann@example.org @ noon"),
            ("回复@小明:真的吗//@小红：假的", "真的吗 假的"),
            ("//@a-b: //@c:好", "好"),
        ] {
            assert_eq!(without_mentions(text), clean);
        }
    }

    #[test]
    fn words_in_any_script() {
        let found: Vec<_> =
            words("DAM Größe 水坝 https://a.example/x?y 12!").map(|word| (word.text, word.shape)).collect();
        let expected = [
            ("DAM", Shape::Upper),
            ("Größe", Shape::Title),
            ("水", Shape::Unspaced),
            ("坝", Shape::Unspaced),
            ("https://a.example/x?y", Shape::Url),
            ("12", Shape::Number),
            ("!", Shape::Sign('!')),
        ];
        assert_eq!(found, expected);
        assert_eq!(hash_chars("ПЛОТИНА".chars()), hash_chars("плотина".chars()));
    }
}
