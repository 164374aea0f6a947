//! Reading values off a tape.

use std::borrow::Cow;

use rumortrace_core::time::Time;

use super::key::{Key, key_of};
use super::tape::{Leaf, Node, OWNED, ROOT, Span, Tape};
use super::value::{Value, rounded, ungrouped};
use crate::writing::delimited::unguarded;

/// What a value is wanted as. A cell that says `NA` is a missing id, but it is a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Id,
    Text,
    Other,
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub(super) tape: &'a Tape,
    pub(super) source: &'a [u8],
    pub(super) is_utf8: bool,
}

/// Past this size a 32-bit float no longer holds every integer.
const EXACT_SINGLES: f32 = (1 << 24) as f32;

impl<'a> Record<'a> {
    #[inline(always)]
    pub fn leaf(self, node: Node) -> Leaf {
        self.tape.entries[node as usize].leaf
    }

    #[inline(always)]
    pub fn key(self, node: Node) -> Key {
        self.tape.entries[node as usize].key
    }

    pub fn name(self, node: Node) -> Cow<'a, str> {
        String::from_utf8_lossy(self.bytes(self.tape.entries[node as usize].name))
    }

    #[inline(always)]
    pub fn is_object(self, node: Node) -> bool {
        matches!(self.leaf(node), Leaf::Object { .. })
    }

    #[inline(always)]
    pub fn is_list(self, node: Node) -> bool {
        matches!(self.leaf(node), Leaf::List { .. })
    }

    /// Whether it is an object, or a list that starts with one.
    #[inline]
    pub fn holds_objects(self, node: Node) -> bool {
        match self.leaf(node) {
            Leaf::List { first, .. } => first != ROOT && self.is_object(first),
            leaf => matches!(leaf, Leaf::Object { .. }),
        }
    }

    #[inline(always)]
    pub(super) fn bytes(self, Span { start, length }: Span) -> &'a [u8] {
        let from = if start & OWNED == 0 { self.source } else { &self.tape.store[..] };
        &from[(start & !OWNED) as usize..][..length as usize]
    }

    /// The values of an object, or the items of a list.
    #[inline(always)]
    pub fn children(self, node: Node) -> impl Iterator<Item = Node> + Clone + 'a {
        let mut next = match self.leaf(node) {
            Leaf::Object { first, .. } | Leaf::List { first, .. } => first,
            _ => ROOT,
        };
        std::iter::from_fn(move || {
            let node = Some(next).filter(|&node| node != ROOT)?;
            next = self.tape.entries[node as usize].next;
            Some(node)
        })
    }

    #[inline(always)]
    pub fn child(self, node: Node, key: Key) -> Option<Node> {
        self.children(node).find(|&child| self.key(child) == key)
    }

    /// The items of a list, or any other value as the only one.
    pub fn items(self, node: Node) -> impl Iterator<Item = Node> + Clone + 'a {
        let is_list = self.is_list(node);
        self.children(node).take_while(move |_| is_list).chain((!is_list).then_some(node))
    }

    /// Whether there is nothing here. The columns of a flattened object may all be empty.
    #[inline]
    pub fn is_empty(self, node: Node) -> bool {
        self.is_empty_within(node, 16)
    }

    fn is_empty_within(self, node: Node, depth: u32) -> bool {
        match self.leaf(node) {
            Leaf::Null => true,
            Leaf::Object { .. } | Leaf::List { .. } => {
                depth > 0 && self.children(node).all(|child| self.is_empty_within(child, depth - 1))
            }
            Leaf::Text(span) | Leaf::Json(span) => self.bytes(span).trim_ascii().is_empty(),
            Leaf::Cell(span) => is_missing_mark(self.bytes(span).trim_ascii()),
            _ => self.value(node, Kind::Other).is_missing(),
        }
    }

    #[inline(always)]
    fn str(self, span: Span) -> Option<&'a str> {
        match self.is_utf8 {
            // SAFETY: the bytes were checked as a whole, and a span ends only at an ASCII sign or where a `str` did.
            true => Some(unsafe { std::str::from_utf8_unchecked(self.bytes(span)) }),
            false => std::str::from_utf8(self.bytes(span)).ok(),
        }
    }

    /// The value, if it is a text that `value` would give unchanged.
    #[inline(always)]
    pub fn plain_text(self, node: Node, kind: Kind) -> Option<&'a str> {
        match self.leaf(node) {
            Leaf::Text(span) => {
                self.str(span).filter(|text| text.as_bytes().first().is_some_and(|&first| first > b' '))
            }
            Leaf::Json(span) => self.str(span).filter(|text| {
                text.as_bytes().first().is_some_and(|&first| first > b' ') && !has_backslash(text.as_bytes())
            }),
            Leaf::Number(span) => self.str(span).filter(|text| is_digits(text)),
            Leaf::Cell(span) => self.str(span).filter(|text| match (text.as_bytes(), kind) {
                ([0..=b' ' | b'\'', ..] | [], _) => false,
                (_, Kind::Text) => true,
                ([b'0'..=b'9', ..], Kind::Id) => is_digits(text),
                ([b'=' | b'#' | 0x80.., ..] | [.., 0..=b' ' | 0x80..], _) => false,
                (bytes, _) => !is_missing_mark(bytes),
            }),
            _ => None,
        }
    }

    /// The value, if it is a whole number of 0 or more.
    #[inline(always)]
    pub fn plain_count(self, node: Node) -> Option<f32> {
        match self.leaf(node) {
            Leaf::Int(count @ 0..) => Some(count as f32),
            Leaf::Float(count @ 0.0..1e30) => Some(count as f32),
            Leaf::Number(span @ Span { length: 1..19, .. }) | Leaf::Cell(span @ Span { length: 1..19, .. }) => {
                let digit = |count: u64, byte: &u8| byte.is_ascii_digit().then(|| 10 * count + u64::from(byte - b'0'));
                self.bytes(span).iter().try_fold(0, digit).map(|count| count as f32)
            }
            _ => None,
        }
    }

    #[inline(always)]
    pub fn value(self, node: Node, kind: Kind) -> Value<'a> {
        match self.leaf(node) {
            Leaf::Null => Value::Null,
            Leaf::Text(span) => self.str(span).map_or_else(not_utf8, |text| Value::Text(text.into())),
            Leaf::Json(span) => match self.str(span) {
                Some(text) if !has_backslash(text.as_bytes()) => Value::Text(text.into()),
                Some(text) => Value::Text(super::json::unescaped(text).into()),
                None => not_utf8(),
            },
            Leaf::Cell(span) => self.str(span).map_or_else(not_utf8, |text| cell(text, kind)),
            Leaf::Number(span) => number(self.str(span).unwrap_or(""), kind),
            Leaf::Int(number) => Value::Int(number),
            Leaf::Bool(flag) => Value::Bool(flag),
            Leaf::Time { at, grain, bare } => Value::Time(Time { at, grain, bare }),
            _ => self.rare_value(node, kind),
        }
    }

    fn rare_value(self, node: Node, kind: Kind) -> Value<'a> {
        match self.leaf(node) {
            Leaf::Float(number) => Value::Float(number),
            Leaf::Single(id) if kind == Kind::Id && id.abs() >= EXACT_SINGLES => {
                Value::Broken(rounded(&format!("{id:e}")))
            }
            Leaf::Single(number) => Value::Float(number.into()),
            Leaf::Broken(span) => Value::Broken(String::from_utf8_lossy(self.bytes(span)).into()),
            _ if self.is_empty(node) => Value::Null,
            // Rich text is a list of strings, and of objects that mark a part of it.
            Leaf::List { .. } if kind == Kind::Text => {
                let pieces = self.children(node).filter_map(|item| match self.is_object(item) {
                    true => self.child(item, key_of("text")),
                    false => Some(item),
                });
                let pieces =
                    pieces.filter(|&piece| self.children(piece).next().is_none()).map(|piece| self.value(piece, kind));
                Value::Text(
                    pieces
                        .filter_map(|piece| if let Value::Text(text) = piece { Some(text) } else { None })
                        .collect::<String>()
                        .into(),
                )
            }
            Leaf::List { .. } => Value::List,
            _ => self.unwrapped(node).map_or(Value::Object, |inner| self.value(inner, kind)),
        }
    }

    /// The value inside one of MongoDB's wrappers, such as `{"$numberLong": "1"}`.
    pub fn unwrapped(self, node: Node) -> Option<Node> {
        let inner = |node| match self.leaf(node) {
            Leaf::Object { first, last, .. } if first == last && first != ROOT => {
                Some(first).filter(|&only| self.name(only).starts_with('$'))
            }
            _ => None,
        };
        let first = inner(node)?;
        Some(inner(first).unwrap_or(first)).filter(|&found| self.children(found).next().is_none())
    }
}

#[cold]
fn not_utf8<'a>() -> Value<'a> {
    Value::Broken("not UTF-8 text; save the file as UTF-8".into())
}

/// Most values are short, and for those a loop with no early exit beats a call.
#[inline(always)]
fn has_backslash(bytes: &[u8]) -> bool {
    if bytes.len() < 16 {
        bytes.iter().fold(false, |found, &byte| found | (byte == b'\\'))
    } else {
        memchr::memchr(b'\\', bytes).is_some()
    }
}

#[inline(always)]
fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().fold(true, |all, byte| all & byte.is_ascii_digit())
}

#[inline(always)]
fn number(text: &str, kind: Kind) -> Value<'_> {
    match text.parse() {
        _ if kind != Kind::Other && is_digits(text.strip_prefix('-').unwrap_or(text)) => Value::Text(text.into()),
        Ok(number) => Value::Int(number),
        Err(_) => Value::Float(text.parse().unwrap_or(f64::NAN)),
    }
}

#[inline(always)]
fn is_missing_mark(text: &[u8]) -> bool {
    matches!(
        text,
        b"" | b"NA"
            | b"N/A"
            | b"n/a"
            | b"#N/A"
            | b"NaN"
            | b"nan"
            | b"NaT"
            | b"<NA>"
            | b"null"
            | b"NULL"
            | b"None"
            | b"\\N"
    )
}

/// A cell as a value, without what spreadsheets and data frames add to it.
#[inline(always)]
fn cell(text: &str, kind: Kind) -> Value<'_> {
    let text = unguarded(text);
    match text.trim() {
        _ if kind == Kind::Text => Value::Text(text.into()),
        text if is_missing_mark(text.as_bytes()) => Value::Null,
        text if kind == Kind::Other || is_digits(text) => Value::Text(text.into()),
        text => id(text),
    }
}

/// The digits of a number that a spreadsheet shows in groups, as `9,100,033`. An IP address is no such number.
fn ungrouped_id(text: &str) -> Option<String> {
    let dots = text.matches('.').count();
    Some(ungrouped(text).into_owned()).filter(|digits| is_digits(digits) && !matches!(dots, 1 | 3))
}

fn id(text: &str) -> Value<'_> {
    let text = text.strip_prefix("=\"").and_then(|text| text.strip_suffix('"')).unwrap_or(text);
    // A quote before a long number is how people keep a spreadsheet from rounding it.
    let text = text.strip_prefix('\'').filter(|digits| is_digits(digits)).unwrap_or(text);
    if matches!(text, "#DIV/0!" | "#NAME?" | "#NULL!" | "#NUM!" | "#REF!" | "#VALUE!") {
        return Value::Broken(format!("the spreadsheet has the error {text} here"));
    } else if !text.is_empty() && text.chars().all(|c| ('０'..='９').contains(&c)) {
        return Value::Text(text.chars().map(|c| char::from(b'0' + (c as u32 - '０' as u32) as u8)).collect());
    } else if !text.starts_with(|c: char| c.is_ascii_digit())
        || text.bytes().any(|byte| byte.is_ascii_alphabetic() && byte | 0x20 != b'e')
    {
        return Value::Text(text.into());
    }
    match (text.strip_suffix(".0").filter(|whole| is_digits(whole)), text.split_once('+')) {
        (Some(whole), _) if whole.len() < 16 => Value::Text(whole.into()),
        (Some(whole), _) => Value::Float(whole.parse().unwrap_or(f64::MAX)),
        (_, Some((start, power))) if start.ends_with(['e', 'E']) && is_digits(power) => {
            let digits: String = start.chars().filter(char::is_ascii_digit).collect();
            let is_whole = digits.len() < 16 && power.parse() == Ok(digits.len() - 1);
            if is_whole { Value::Text(digits.into()) } else { Value::Broken(rounded(text)) }
        }
        _ => Value::Text(ungrouped_id(text).map_or(text.into(), Into::into)),
    }
}
