//! JSON Lines, read in blocks whose pieces are parsed in parallel.

use std::fmt;
use std::io::Read;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};

use super::fields::{Cells, Field};
use super::{Job, Sink, fakenewsnet, json};
use crate::error::Flaw;
use crate::value::Value;

const BLOCK: u64 = 16 << 20;
const PIECE: usize = 256 << 10;

struct Row;

impl<'de> DeserializeSeed<'de> for Row {
    type Value = Cells<'de>;
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Row {
    type Value = Cells<'de>;
    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a post, as one JSON object on one line")
    }
    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut cells = Cells::default();
        while let Some(key) = entries.next_key::<Value>()? {
            match Field::named(&key.text().unwrap_or_default()) {
                Some(field) => cells.set(field, entries.next_value()?),
                None => drop(entries.next_value::<IgnoredAny>()?),
            }
        }
        Ok(cells)
    }
}

/// Parses whole lines, the first of which has the number `first`.
pub fn parse(data: &[u8], first: u64, sink: &mut Sink) {
    let mut start = 0;
    for (end, number) in memchr::memchr_iter(b'\n', data).chain([data.len()]).zip(first..) {
        let line = data[start..end].trim_ascii();
        start = end + 1;
        if !line.is_empty() {
            match json::parse_with(line, Row) {
                Ok(cells) => cells.push(sink, number),
                Err(flaw) => sink.flaw(Flaw { line: number, ..flaw }),
            }
        }
    }
}

pub fn read(job: &Job, input: &mut (dyn Read + Send), sink: &mut Sink) -> Result<(), Flaw> {
    let mut block = Vec::new();
    let mut more = input.take(BLOCK).read_to_end(&mut block)? as u64 == BLOCK;
    if fakenewsnet::is_network(&block[..block.len().min(4096)]) {
        input.take(json::LARGEST_DOCUMENT).read_to_end(&mut block)?;
        return fakenewsnet::network(job.path, json::document(&mut block)?, sink, job.options.article_as_root);
    }
    let mut line = 1;
    while !job.progress.cancelled.load(Relaxed) {
        let whole = if more { memchr::memrchr(b'\n', &block).map_or(0, |end| end + 1) } else { block.len() };
        let mut rest = json::document(&mut block[..whole])?;
        let mut pieces = Vec::new();
        while !rest.is_empty() {
            let end = rest
                .get(PIECE..)
                .and_then(|tail| memchr::memchr(b'\n', tail))
                .map_or(rest.len(), |end| PIECE + end + 1);
            pieces.push((&rest[..end], line));
            line += memchr::memchr_iter(b'\n', &rest[..end]).count() as u64;
            rest = &rest[end..];
        }
        let file = sink.table.file;
        let parsed = pieces.into_par_iter().map(|(piece, first)| {
            let mut sink = Sink::of_file(file);
            parse(piece, first, &mut sink);
            sink
        });
        parsed.collect::<Vec<_>>().into_iter().for_each(|part| sink.absorb(part));
        if !more {
            break;
        }
        block.drain(..whole);
        more = input.take(BLOCK).read_to_end(&mut block)? as u64 == BLOCK;
    }
    Ok(())
}
