//! JSON: lines of it, server-sent events, and whole documents.

use std::ops::Range;

use rumortrace_core::error::Flaw;

use super::blocks::{PIECE, Parser};
use crate::record::{Leaf, ROOT, Tape, json};
use crate::rules::{Place, Rules};
use crate::sink::Sink;

/// A stream's batch is cut finer than a file, so that the threads end it together.
const SMALLEST_PIECE: usize = 24 << 10;

/// JSON Lines, from a file or a stream.
pub struct Lines {
    pub rules: Rules,
    pub line: u64,
    /// The name of the latest server-sent event, if its data have not come yet.
    event: Vec<u8>,
}

fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

fn read_json(text: &[u8], is_utf8: bool, place: Place, first: u64, tape: &mut Tape, rules: &Rules, sink: &mut Sink) {
    match tape.load(text) {
        Ok(()) => rules.read(tape.record(text, is_utf8), place, sink),
        Err(flaw) => sink.flaw(Flaw { line: first + flaw.line.max(1) - 1, ..flaw }),
    }
}

/// Reads whole lines, the first of which has the number `first`. Returns the event that is left open.
fn read_piece(piece: &mut [u8], first: u64, mut event: Vec<u8>, rules: &Rules, sink: &mut Sink) -> Vec<u8> {
    json::mend_surrogates(piece);
    sink.table.reserve(piece.len() / 128, piece.len() / 2);
    let (mut start, mut tape, is_utf8) = (0, Tape::default(), simdutf8::basic::from_utf8(piece).is_ok());
    for (end, number) in memchr::memchr_iter(b'\n', piece).chain([piece.len()]).zip(first..) {
        let mut line = piece[start..end].trim_ascii();
        start = end + 1;
        if line.first() != Some(&b'{') {
            line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
            if let Some(name) = line.strip_prefix(b"event:") {
                event = name.trim_ascii().into();
                continue;
            } else if line.is_empty() || [&b":"[..], b"id:", b"retry:"].iter().any(|start| line.starts_with(start)) {
                continue;
            } else if let Some(data) = line.strip_prefix(b"data:") {
                line = data.trim_ascii();
                let event = std::mem::take(&mut event);
                // Mastodon's events are laid out as its WebSocket sends them. An update needs no such wrapper.
                let is_bare =
                    event.is_empty() || (line.starts_with(b"{") && matches!(&event[..], b"update" | b"message"));
                if !is_bare {
                    tape.restart(Leaf::OBJECT);
                    for (name, bytes) in [("event", &event[..]), ("payload", line)] {
                        let leaf = Leaf::Text(tape.keep(bytes));
                        tape.field(ROOT, name, leaf);
                    }
                    rules.read(tape.record(&[], false), Place::line(number), sink);
                    continue;
                }
            }
        }
        read_json(line, is_utf8, Place::line(number), number, &mut tape, rules, sink);
    }
    event
}

impl Lines {
    pub fn new(rules: Rules) -> Self {
        Self { rules, line: 1, event: Vec::new() }
    }

    /// Takes a piece of `least` bytes or more off `rest`. It never ends between an event's name and its data.
    fn piece<'a>(&mut self, rest: &mut &'a mut [u8], least: usize) -> (&'a mut [u8], u64, Vec<u8>) {
        let mut ends = memchr::memchr_iter(b'\n', rest.get(least..).unwrap_or_default()).map(|end| least + end + 1);
        let end =
            ends.find(|&end| !rest[end..].starts_with(b"data:") || rest[..end].ends_with(b"}\n")).unwrap_or(rest.len());
        let (piece, first) = (rest.split_off_mut(..end).expect("the end lies within"), self.line);
        self.line += count_lines(piece);
        (piece, first, std::mem::take(&mut self.event))
    }
}

impl Parser for Lines {
    fn parse(&mut self, mut rest: &mut [u8], _: bool, sink: &mut Sink) -> Result<usize, Flaw> {
        let size = rest.len();
        // An input's first piece goes alone, so that the others know what its table is.
        if self.line == 1 || size <= 2 * SMALLEST_PIECE {
            let (piece, first, event) = self.piece(&mut rest, PIECE);
            self.event = read_piece(piece, first, event, &self.rules, sink);
            self.rules.settle(sink)?;
        }
        let least = (size / 16).clamp(SMALLEST_PIECE, PIECE);
        let pieces: Vec<_> = std::iter::from_fn(|| (!rest.is_empty()).then(|| self.piece(&mut rest, least))).collect();
        for (part, event) in Sink::each(pieces, size, sink.table.file, |(piece, first, event), sink| {
            read_piece(piece, first, event, &self.rules, sink)
        }) {
            sink.absorb(part);
            self.event = event;
        }
        self.rules.settle(sink).map(|()| size)
    }

    fn line(&mut self) -> &mut u64 {
        &mut self.line
    }
}

/// Adds where each item of the list at `start` lies, up to the first that is broken.
fn split_list(data: &[u8], start: usize, items: &mut Vec<Range<usize>>) -> Result<usize, (usize, Flaw)> {
    let next = |from: usize| data.len() - data[from..].trim_ascii_start().len();
    let mut at = next(start + 1);
    while data.get(at) != Some(&b']') {
        let end = at + json::length(&data[at..]).map_err(|flaw| (at, flaw))?;
        items.push(at..end);
        at = match data.get(next(end)) {
            Some(b',') => next(next(end) + 1),
            Some(b']') => next(end),
            _ => return Err((end, Flaw::at(1, "not valid JSON: expected `,` or `]` after this item of a list"))),
        };
    }
    Ok(next(at + 1))
}

/// One document, or several in a row. The items of a list are read one by one, so a cut file keeps those before the cut.
pub fn read_documents(data: &[u8], rules: &mut Rules, sink: &mut Sink) -> Result<(), Flaw> {
    let (mut items, mut start, mut broken) = (Vec::new(), data.len() - data.trim_ascii_start().len(), None);
    while data.get(start) == Some(&b'[') && broken.is_none() {
        start = split_list(data, start, &mut items).unwrap_or_else(|flaw| (broken = Some(flaw), data.len()).1);
    }
    // Each of several objects ends with a brace at the start of a line.
    let ends = memchr::memmem::find_iter(&data[start..], b"\n}").map(|end| start + end + 2);
    let ends: Vec<_> =
        ends.filter(|&end| data[end..].trim_ascii_start().starts_with(b"{")).chain([data.len()]).collect();
    items.extend(
        ends.into_iter()
            .map(|end| std::mem::replace(&mut start, end)..end)
            .filter(|rest| !matches!(data[rest.clone()].trim_ascii(), b"" | b";")),
    );

    let (mut pieces, mut line) = (Vec::<(Vec<Range<usize>>, u64)>::new(), 1);
    for item in items {
        match pieces.last_mut() {
            Some((piece, _)) if item.start - piece[0].start < PIECE => piece.push(item),
            last => {
                line += count_lines(&data[last.map_or(0, |(piece, _)| piece[0].start)..item.start]);
                pieces.push((vec![item], line));
            }
        }
    }
    let read = |(piece, mut line): (Vec<Range<usize>>, u64), rules: &Rules, sink: &mut Sink| {
        let (mut tape, mut counted) = (Tape::default(), piece[0].start);
        let is_utf8 = simdutf8::basic::from_utf8(&data[counted..piece[piece.len() - 1].end]).is_ok();
        for item in piece {
            line += count_lines(&data[std::mem::replace(&mut counted, item.start)..item.start]);
            read_json(&data[item.clone()], is_utf8, Place::document(line, &data[item]), line, &mut tape, rules, sink);
        }
    };
    let mut pieces = pieces.into_iter();
    pieces.next().into_iter().for_each(|piece| read(piece, rules, sink));
    rules.settle(sink)?;
    Sink::each(pieces.collect(), data.len(), sink.table.file, |piece, sink| read(piece, rules, sink))
        .into_iter()
        .for_each(|(part, ())| sink.absorb(part));
    rules.settle(sink)?;
    broken.map_or(Ok(()), |(at, flaw)| Err(Flaw { line: count_lines(&data[..at]) + flaw.line.max(1), ..flaw }))
}
