//! Files become cascades. Each file is read on its own, in parallel; the files of one cascade
//! meet again by their group's name.

mod corpora;
mod files;
mod guess;
mod mapping;
mod options;
pub mod record;
mod row;
mod rules;
mod sink;
mod tables;
mod understood;
pub mod writing;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use rumortrace_core::assemble::assemble;
use rumortrace_core::cascade::Cascade;
use rumortrace_core::error::{Flaw, Problem};
use rumortrace_core::pool;

pub use files::blocks::Parser;
pub use files::job::Progress;
pub use files::lines::Lines;
pub use guess::SAMPLED;
pub use options::Options;
pub use rules::{Place, Rules};
pub use sink::Sink;
pub use tables::arrow::Batches;
pub use understood::{FormatReading, Understood};

use files::job::{Job, Package};
use files::{containers, layout, walk};

pub const EXPECTED: &str =
    "expected a post table (JSON, CSV, Excel, Parquet), a platform's or a tool's export, or a corpus such as PHEME";

/// Small members of an archive are gathered up to this size, and then parsed in parallel.
const GATHERED_BYTES: u64 = 32 << 20;

pub struct Reading {
    pub cascades: Vec<Arc<Cascade>>,
    pub problems: Vec<Problem>,
    /// Files of no known kind that were met inside a folder or an archive.
    pub skipped: Vec<String>,
    pub understood: Understood,
    /// The inputs' names, if they were asked for by `Options::inspect`.
    pub inputs: Vec<PathBuf>,
}

/// A file's path, and its content if that is not on disk.
pub type Input = (PathBuf, Option<Vec<u8>>);

/// The files that reading `root` takes in, with a corpus's companions.
pub fn files_under(root: &Path) -> Vec<PathBuf> {
    let mut files = pool::install(|| walk::files(root, &mut walk::Seen::default())).files;
    files.retain(|path| !layout::is_passed_over(path));
    files
}

/// Collects inputs of any kind; `finish` assembles them.
#[derive(Default)]
pub struct Reader {
    pub options: Arc<Options>,
    pub sink: Sink,
    /// Rows and flaws name their input by its index here.
    inputs: Vec<PathBuf>,
}

impl Reader {
    pub fn new(options: Options) -> Self {
        Self { options: Arc::new(options), sink: Sink::default(), inputs: Vec::new() }
    }

    /// Makes `name` the input that the sink's next rows come from.
    pub fn begin(&mut self, name: &Path) {
        self.sink.begin(self.inputs.len() as u32);
        self.inputs.push(name.into());
    }

    pub fn report(&mut self, name: &Path, flaw: Flaw) {
        self.begin(name);
        self.sink.flaw(flaw);
    }

    /// Reads one input that is not a file on disk. `size` is its size as stored.
    pub fn read_stream(&mut self, path: &Path, size: u64, input: &mut dyn Read, progress: &Progress) {
        self.read_member(path, size, None, input, progress);
    }

    fn read_member(
        &mut self,
        path: &Path,
        size: u64,
        package: Option<&Package>,
        input: &mut dyn Read,
        progress: &Progress,
    ) {
        self.begin(path);
        let job = Job { path, named: package.is_none(), size, package, options: &self.options, progress };
        job.read(Some(input), &mut Vec::new(), &mut self.sink);
    }

    fn read_files(&mut self, files: Vec<Input>, named: bool, package: Option<&Package>, progress: &Progress) {
        progress.files.fetch_add(files.len() as u64, Relaxed);
        let read = |(mut sink, mut buffer): (Sink, Vec<u8>), (index, (path, content)): (usize, &Input)| {
            sink.begin((self.inputs.len() + index) as u32);
            let mut content = content.as_deref();
            let job = Job {
                path,
                named,
                size: content.map_or(0, <[u8]>::len) as u64,
                package,
                options: &self.options,
                progress,
            };
            job.read(content.as_mut().map(|bytes| bytes as &mut dyn Read), &mut buffer, &mut sink);
            (sink, buffer)
        };
        let runs = files.par_iter().enumerate().with_min_len(files.len().div_ceil(256));
        let sinks: Vec<_> = pool::install(|| runs.fold(Default::default, read).map(|(sink, _)| sink).collect());
        sinks.into_iter().for_each(|sink| self.sink.absorb(sink));
        self.inputs.extend(files.into_iter().map(|(path, _)| path));
    }

    fn read_archive(&mut self, path: &Path, kind: containers::Archive, progress: &Progress) {
        let (mut gathered, mut bytes) = (Vec::new(), 0);
        let package = &Package { size: path.metadata().map_or(0, |found| found.len()), rows: 0.into() };
        let outcome = containers::members(path, kind, |name, size, input| {
            let parts = || {
                name.components()
                    .filter_map(|part| if let std::path::Component::Normal(part) = part { Some(part) } else { None })
            };
            if parts().any(|part| walk::is_litter(&part.to_string_lossy())) {
                return Ok(());
            }
            let inner = parts().fold(path.to_owned(), |inner, part| inner.join(part));
            if containers::archive(&inner).is_some() {
                self.report(&inner, Flaw::at(0, "an archive inside an archive is not read; unpack the outer one"));
            } else if size > GATHERED_BYTES {
                self.read_member(&inner, size, Some(package), input, progress);
            } else {
                let mut content = Vec::with_capacity(size as usize);
                let filled = input.read_to_end(&mut content);
                // Of a member that breaks off, the whole lines before the break still count.
                if filled.is_err() || (content.len() as u64) < size {
                    content.truncate(memchr::memrchr(b'\n', &content).map_or(0, |end| end + 1));
                }
                bytes += content.len() as u64 + 256;
                gathered.extend((size == 0 || !content.is_empty()).then_some((inner, Some(content))));
                filled?;
            }
            if bytes > GATHERED_BYTES {
                self.read_files(std::mem::take(&mut gathered), false, Some(package), progress);
                bytes = 0;
            }
            if progress.cancelled.load(Relaxed) { Err(std::io::Error::other("stopped")) } else { Ok(()) }
        });
        self.read_files(gathered, false, Some(package), progress);
        if let Err(flaw) = outcome {
            self.report(path, flaw);
        }
    }

    /// `-` is standard input.
    pub fn read_paths(&mut self, roots: &[PathBuf], progress: &Progress) {
        let mut seen = walk::Seen::default();
        for root in roots {
            let before = self.sink.tally();
            let mut is_new = true;
            if root.as_os_str() == "-" {
                self.read_stream(Path::new("stdin"), u64::MAX, &mut std::io::stdin(), progress);
            } else {
                let found = pool::install(|| walk::files(root, &mut seen));
                found.flaws.into_iter().for_each(|(path, flaw)| self.report(&path, flaw));
                let (mut files, mut archives) = (Vec::with_capacity(found.files.len()), Vec::new());
                for path in found.files {
                    match containers::archive(&path) {
                        Some(kind) => archives.push((path, kind)),
                        None => files.push((path, None)),
                    }
                }
                self.read_files(files, !found.is_folder, None, progress);
                archives.into_iter().for_each(|(path, kind)| self.read_archive(&path, kind, progress));
                is_new = found.is_new;
            }
            if is_new && before == self.sink.tally() {
                self.report(root, format!("no posts found; {EXPECTED}").into());
            }
        }
    }

    /// The files that Python's libraries must read: UPFD's arrays and pickles.
    pub fn take_foreign(&mut self) -> Vec<Input> {
        self.sink.foreign.drain(..).map(|(file, content)| (self.inputs[file as usize].clone(), content)).collect()
    }

    pub fn finish(self) -> Reading {
        let Self { mut sink, inputs, options } = self;
        let tables = sink.take_dated_tables(options.date_order);
        let first_row = tables.iter().find_map(|table| table.rows.first()).map(|row| row.file);
        if let Some(&(file, ..)) = sink.accounts.first().filter(|_| first_row.is_none() && sink.finished.is_empty()) {
            sink.begin(file);
            sink.flaw(Flaw::at(0, "this holds accounts, which are not posts; read it together with their posts"));
        }
        // One dict may well lack a key that others of its kind have.
        let is_lone = || {
            inputs[0].as_os_str() == "records"
                && tables.iter().flat_map(|table| table.entries()).filter(|entry| entry.is_seen()).nth(1).is_none()
        };
        if let Some((file, message)) = first_row.zip(options.check_seen().err()).filter(|_| !is_lone()) {
            sink.begin(file);
            sink.flaw(message.into());
        }
        let stem = |file: u32| {
            let path = &inputs[file as usize];
            layout::stem(containers::unpacked(path).as_deref().unwrap_or(path)).to_owned()
        };
        let (mut placed, conflicts) = assemble(tables, &stem);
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
            understood: sink.understood,
            inputs: if options.inspect { inputs } else { Vec::new() },
        }
    }
}
