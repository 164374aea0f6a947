//! Reads one file, wherever its bytes come from.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use foldhash::HashMap;
use rumortrace_core::assemble::MOST_ROWS;
use rumortrace_core::cascade::fixed_hash;
use rumortrace_core::error::Flaw;

use super::containers::{self, Stream};
use super::layout::{self, Layout};
use super::text;
use crate::options::Options;
use crate::record::json;
use crate::sink::Sink;
use crate::tables::{parquet, workbook};

/// Shared with another thread, which may show progress or ask for a stop.
#[derive(Default)]
pub struct Progress {
    pub files: AtomicU64,
    pub files_read: AtomicU64,
    pub cancelled: AtomicBool,
}

/// The archive that a file lies in: its size, and the rows that its members have given.
pub struct Package {
    pub size: u64,
    pub rows: AtomicU64,
}

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub path: &'a Path,
    /// The user gave this very file, so it may not be passed over.
    pub named: bool,
    /// Its size in bytes as stored, if that is known without asking; else 0.
    pub size: u64,
    pub package: Option<&'a Package>,
    pub options: &'a Arc<Options>,
    pub progress: &'a Progress,
}

/// Applies the limits on rows while a file is read, before those rows have filled the memory.
#[derive(Default)]
pub struct Tally {
    tables: usize,
    rows: u64,
    /// The rows of each cascade that fills whole pieces of the file.
    large: HashMap<u64, usize>,
}

impl Tally {
    /// Call after each block.
    pub fn count(&mut self, job: &Job, sink: &mut Sink) -> Result<(), Flaw> {
        let (file, mut added) = (sink.table.file, 0);
        self.tables = sink.drop_tables(self.tables, |table| {
            let rows = table.rows.first().filter(|row| row.file == file).map_or(0, |_| table.rows.len());
            let [group] = &table.groups[..] else { return (added += rows as u64, false).1 };
            let held = self.large.entry(fixed_hash(&group.meta.name)).or_default();
            // The rows that are kept are enough for the cascade to be refused.
            let is_spent = *held > MOST_ROWS && !group.meta.name.is_empty();
            (*held, added) = (*held + rows, added + rows as u64);
            is_spent
        });
        self.rows += added;
        let (rows, size) = job
            .package
            .map_or((self.rows, job.size), |package| (package.rows.fetch_add(added, Relaxed) + added, package.size));
        if rows > size.max(MOST_ROWS as u64) {
            sink.discard();
            return Err(Flaw::at(
                0,
                "past 5,000,000 rows, this holds more than the limit of one row for each packed byte",
            ));
        }
        Ok(())
    }
}

impl Job<'_> {
    pub fn is_cancelled(&self) -> bool {
        self.progress.cancelled.load(Relaxed)
    }

    pub fn is_json(&self) -> bool {
        matches!(layout::of(self.path), Layout::Json)
    }

    pub fn is_edge_list(&self) -> bool {
        matches!(layout::of(self.path), Layout::Edges)
    }

    /// Reads `content`, or else the file at the job's path. `buffer` is reused from file to file.
    pub fn read(self, content: Option<&mut dyn Read>, buffer: &mut Vec<u8>, sink: &mut Sink) {
        if let Err(flaw) = self.try_read(content, buffer, sink) {
            sink.flaw(flaw);
        }
        self.progress.files_read.fetch_add(1, Relaxed);
    }

    fn try_read(mut self, content: Option<&mut dyn Read>, buffer: &mut Vec<u8>, sink: &mut Sink) -> Result<(), Flaw> {
        let inner = containers::unpacked(self.path);
        let layout = layout::of(inner.as_deref().unwrap_or(self.path));
        let is_plain_file = content.is_none() && inner.is_none();
        match layout {
            _ if self.is_cancelled() => return Ok(()),
            Layout::Companion => return Ok(()),
            Layout::Unknown if !self.named && layout::is_passed_over(self.path) => return sink.skip(),
            Layout::Foreign if is_plain_file => return sink.hand_over(None),
            _ => {}
        }
        let mut input: Stream = match content {
            Some(content) => Box::new(content),
            None => {
                let mut file = File::open(self.path)?;
                if inner.is_some() || !matches!(layout, Layout::Corpus(..)) {
                    // A pipe has no size, and its writer answers for what it sends.
                    self.size =
                        Some(file.metadata()?).filter(|found| found.is_file()).map_or(u64::MAX, |found| found.len());
                }
                if is_plain_file && matches!(layout, Layout::Columnar) && self.size != u64::MAX {
                    let mut start = [0; 4];
                    if file.read_exact(&mut start).is_ok() && start == *b"PAR1" {
                        return parquet::read_parquet(&self, || Ok(file.try_clone()?), sink);
                    }
                    file = File::open(self.path)?;
                }
                Box::new(file)
            }
        };
        if inner.is_some() || matches!(layout, Layout::Unknown) {
            input = containers::decompress(input, self.size)?;
        }
        let job = Job { path: inner.as_deref().unwrap_or(self.path), ..self };
        if matches!(layout, Layout::Json | Layout::Delimited | Layout::Edges | Layout::Unknown) {
            return text::read(&job, &mut input, sink);
        }
        buffer.clear();
        let most =
            if is_plain_file && matches!(layout, Layout::Columnar) { u64::MAX } else { json::LARGEST_DOCUMENT + 1 };
        input.take(most).read_to_end(buffer)?;
        match layout {
            Layout::Corpus(name, parse) => {
                sink.understood.note_corpus(name, sink.table.file, job.options.inspect);
                parse(job.path, json::document(buffer)?, sink)
            }
            Layout::Columnar if is_plain_file => parquet::read(&job, std::mem::take(buffer), sink),
            _ => json::within_limit(buffer).and_then(|()| match layout {
                Layout::Columnar => parquet::read(&job, std::mem::take(buffer), sink),
                Layout::Workbook => workbook::read(&job, buffer, sink),
                _ => sink.hand_over(Some(std::mem::take(buffer))),
            }),
        }
    }
}
