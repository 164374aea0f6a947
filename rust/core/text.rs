//! Words and @mentions, in any script and with no dictionary.

use std::ops::Range;

/// `a == b`. With AVX-512, the C library takes a hundred times longer to compare two empty strings,
/// whose pointers dangle, than two short ones.
pub fn same(a: &str, b: &str) -> bool {
    a.len() == b.len() && (a.is_empty() || a == b)
}

/// `text.push_str(more)`, which is as slow for an empty string.
#[inline(always)]
pub fn append(text: &mut String, more: &str) {
    if !more.is_empty() {
        text.push_str(more);
    }
}

/// Scripts written without spaces. Each of their characters counts as a word.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{0E00}'..='\u{109F}' | '\u{1780}'..='\u{17FF}' | '\u{3040}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}')
}

/// The commonest signs beyond ASCII. Unicode's tables take far longer to say that they are no letters and have no case.
#[inline(always)]
fn is_common_sign(c: char) -> bool {
    matches!(c, '\u{2000}'..='\u{206F}' | '\u{3000}'..='\u{3004}' | '\u{3008}'..='\u{3020}' | '\u{FF01}'..='\u{FF0F}' | '\u{FF1A}'..='\u{FF20}' | '～' | '\u{1F300}'..='\u{1FAFF}')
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
    Sign(Mark),
}

/// The kinds of sign that say something of a post's style, in the scripts that have their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Hash,
    Question,
    Exclamation,
    Colon,
    Quote,
    /// An opening bracket.
    Bracket,
    Stop,
    Other,
}

impl Mark {
    #[inline(always)]
    fn of(sign: char) -> Self {
        match sign {
            '#' => Self::Hash,
            '?' | '？' | '؟' => Self::Question,
            '!' | '！' => Self::Exclamation,
            ':' | '：' => Self::Colon,
            '"' | '“' | '”' | '«' | '»' | '「' => Self::Quote,
            '[' | '(' | '（' | '【' | '《' => Self::Bracket,
            '.' | '。' => Self::Stop,
            _ => Self::Other,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub text: &'a str,
    pub shape: Shape,
    /// Of the word in lower case. All numbers share one hash, as do addresses and mentions.
    pub hash: u64,
    /// Its letters and digits; 1 for any other kind.
    pub chars: u32,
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

const NO_CHARS: u64 = 0xCBF2_9CE4_8422_2325;

#[inline(always)]
fn hash_char(hash: u64, c: char) -> u64 {
    let lower = if c.is_ascii() {
        c.to_ascii_lowercase()
    } else if is_unspaced(c) || is_common_sign(c) {
        c
    } else {
        c.to_lowercase().next().unwrap_or(c)
    };
    hash_step(hash, lower)
}

fn hash_step(hash: u64, lower: char) -> u64 {
    (hash ^ u64::from(lower)).wrapping_mul(0x0100_0000_01B3)
}

/// FNV-1a over characters, in lower case.
pub fn hash_chars(chars: impl Iterator<Item = char>) -> u64 {
    chars.fold(NO_CHARS, hash_char)
}

static ALPHANUMERIC: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric();
        byte += 1;
    }
    table
};

#[inline(always)]
fn in_word(c: char) -> bool {
    if c.is_ascii() { ALPHANUMERIC[c as usize] } else { !is_unspaced(c) && !is_common_sign(c) && c.is_alphanumeric() }
}

/// The letters and digits that `text` starts with. One pass: the end of each loop over a word is a mispredicted branch.
#[inline(always)]
fn spelled(text: &str, first: char) -> Word<'_> {
    let (mut hash, mut end, mut has_lower) = (NO_CHARS, 0, false);
    for byte in text.bytes().take_while(|&byte| ALPHANUMERIC[usize::from(byte)]) {
        // This bit makes a letter small, and digits have it.
        (hash, end) = (hash_step(hash, (byte | 0x20).into()), end + 1);
        has_lower |= byte >= b'a';
    }
    let mut chars = end as u32;
    if text.as_bytes().get(end).is_some_and(|byte| !byte.is_ascii()) {
        for c in text[end..].chars().take_while(|&c| in_word(c)) {
            (hash, chars, end) = (hash_char(hash, c), chars + 1, end + c.len_utf8());
            has_lower |= c.is_lowercase();
        }
    }
    let text = &text[..end];
    if first.is_ascii_digit() {
        return Word { text, shape: Shape::Number, hash: 3, chars };
    }
    let capital = if first.is_ascii() { first.is_ascii_uppercase() } else { first.is_uppercase() };
    let shape = [Shape::Lower, Shape::Title, Shape::Upper][usize::from(capital) << u8::from((chars > 1) & !has_lower)];
    Word { text, shape, hash, chars }
}

#[inline(always)]
fn first_word(text: &str) -> Option<Word<'_>> {
    let first = text.chars().next()?;
    let word = |length: usize, shape, hash| Word { text: &text[..length], shape, hash, chars: 1 };
    Some(if text.starts_with("http") && (text.starts_with("http://") || text.starts_with("https://")) {
        word(text.bytes().position(|byte| !byte.is_ascii_graphic()).unwrap_or(text.len()), Shape::Url, 1)
    } else if in_word(first) {
        spelled(text, first)
    } else if first == '@'
        && let length @ 1.. = name_length(&text[1..])
    {
        word(1 + length, Shape::Mention, 2)
    } else {
        let shape = if is_unspaced(first) { Shape::Unspaced } else { Shape::Sign(Mark::of(first)) };
        word(first.len_utf8(), shape, hash_char(NO_CHARS, first))
    })
}

pub fn words(mut rest: &str) -> impl Iterator<Item = Word<'_>> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            rest = &rest[usize::from(rest.starts_with(' '))..];
            if rest.starts_with(char::is_whitespace) {
                rest = rest.trim_start();
            }
            first_word(rest).inspect(|word| rest = &rest[word.text.len()..])
        },
    )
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
    fn the_common_signs_are_as_unicode_has_them() {
        let mut signs = (char::MIN..=char::MAX).filter(|&c| is_common_sign(c));
        assert!(signs.all(|c| !c.is_alphanumeric() && c.to_lowercase().eq([c])));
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
            ("!", Shape::Sign(Mark::Exclamation)),
        ];
        assert_eq!(found, expected);
        assert_eq!(hash_chars("ПЛОТИНА".chars()), hash_chars("плотина".chars()));
    }
}
