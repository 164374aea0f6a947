//! Files become cascades. Each file is read on its own, in parallel; the files of one cascade
//! meet again by their group's name.

mod fakenewsnet;
pub mod fields;
mod json;
mod layout;
pub mod lines;
mod nested;
mod pheme;
mod sink;
mod tweet;
mod twitter15;
mod walk;
mod weibo;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

pub use sink::Sink;

use crate::assemble::assemble;
use crate::cascade::Cascade;
use crate::error::{Flaw, Problem};
use crate::pool;
use fields::Options;
use layout::Layout;

pub const EXPECTED: &str =
    "expected a post table, or a corpus in the layout of PHEME, FakeNewsNet, Twitter15/16 or Weibo";

/// Shared with another thread, which may show progress or ask for a stop.
#[derive(Default)]
pub struct Progress {
    pub files: AtomicU64,
    pub files_read: AtomicU64,
    pub cancelled: AtomicBool,
}

pub struct Reading {
    pub cascades: Vec<Arc<Cascade>>,
    pub problems: Vec<Problem>,
    /// Files of no known kind that were met inside a folder.
    pub skipped: Vec<String>,
}

/// Collects inputs of any kind; `finish` assembles them.
#[derive(Default)]
pub struct Reader {
    pub options: Options,
    pub sink: Sink,
    /// Rows and flaws name their input by its index here.
    inputs: Vec<PathBuf>,
}

impl Reader {
    pub fn new(options: Options) -> Self {
        Self { options, ..Self::default() }
    }

    /// Makes `name` the input that the sink's next rows come from.
    pub fn begin(&mut self, name: &Path) {
        self.sink.begin(self.inputs.len() as u32);
        self.inputs.push(name.into());
    }

    pub fn read_paths(&mut self, roots: &[PathBuf], progress: &Progress) {
        let mut seen = walk::Seen::default();
        for root in roots {
            let mut found = pool::install(|| walk::files(root, &mut seen));
            for (path, flaw) in std::mem::take(&mut found.flaws) {
                self.begin(&path);
                self.sink.flaw(flaw);
            }
            progress.files.fetch_add(found.files.len() as u64, Relaxed);
            let (first, batch) = (self.inputs.len(), found.files.len().div_ceil(256));
            let before = (self.sink.rows(), self.sink.flaws.len());
            let read = |(mut sink, mut buffer): (Sink, Vec<u8>), (index, path): (usize, &PathBuf)| {
                if !progress.cancelled.load(Relaxed) {
                    sink.begin((first + index) as u32);
                    let job = Job { path, named: !found.is_folder, options: &self.options, progress };
                    job.read(&mut buffer, &mut sink);
                    progress.files_read.fetch_add(1, Relaxed);
                }
                (sink, buffer)
            };
            let sinks: Vec<_> = pool::install(|| {
                found
                    .files
                    .par_iter()
                    .enumerate()
                    .with_min_len(batch)
                    .fold(Default::default, read)
                    .map(|(sink, _)| sink)
                    .collect()
            });
            sinks.into_iter().for_each(|sink| self.sink.absorb(sink));
            self.inputs.append(&mut found.files);
            if found.is_new && before == (self.sink.rows(), self.sink.flaws.len()) {
                self.begin(root);
                self.sink.flaw(format!("no posts found; {EXPECTED}").into());
            }
        }
    }

    pub fn finish(self) -> Reading {
        let Self { mut sink, inputs, .. } = self;
        let tables = sink.take_tables();
        let stem = |file: u32| layout::stem(&inputs[file as usize]).to_owned();
        let (mut placed, conflicts) = assemble(&tables, &stem);
        placed.append(&mut sink.finished);
        placed.sort_by_key(|(place, _)| *place);
        for conflict in conflicts {
            sink.begin(conflict.file);
            sink.flaw(Flaw::at(conflict.line.into(), conflict.message));
        }
        let name = |file: u32| inputs[file as usize].display().to_string();
        Reading {
            cascades: placed.into_iter().map(|(_, cascade)| cascade).collect(),
            problems: sink.problems(&name),
            skipped: sink.skipped.iter().map(|&file| name(file)).collect(),
        }
    }
}

/// One file to read.
pub struct Job<'a> {
    pub path: &'a Path,
    /// The user gave this very file, so it may not be passed over.
    pub named: bool,
    pub options: &'a Options,
    pub progress: &'a Progress,
}

impl Job<'_> {
    fn read(&self, buffer: &mut Vec<u8>, sink: &mut Sink) {
        let layout = match layout::of(self.path) {
            Layout::Companion => return,
            Layout::Unknown if !self.named => return sink.skip(),
            layout => layout,
        };
        let outcome =
            File::open(self.path).map_err(Flaw::from).and_then(|mut file| self.parse(layout, &mut file, buffer, sink));
        if let Err(flaw) = outcome {
            sink.flaw(flaw);
        }
    }

    fn parse(
        &self,
        layout: Layout,
        input: &mut (dyn Read + Send),
        buffer: &mut Vec<u8>,
        sink: &mut Sink,
    ) -> Result<(), Flaw> {
        let Layout::Corpus(parse) = layout else { return lines::read(self, input, sink) };
        buffer.clear();
        input.take(json::LARGEST_DOCUMENT + 1).read_to_end(buffer)?;
        parse(self.path, json::document(buffer)?, sink)
    }
}
