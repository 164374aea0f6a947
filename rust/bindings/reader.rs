//! Reading paths and Python rows.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use arrow_array::ffi_stream::RecordBatchStreamReader;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyCapsule};
use rumortrace_core::dates::DateOrder;
use rumortrace_core::error::Flaw;
use rumortrace_formats::{Batches, Options, Progress, Reader, Rules};

use super::cascades::Cascades;
use super::refused;
use super::rows::add_rows;
use super::summary::Account;

/// Pairs of a field and a column's name.
pub type Columns = Vec<(String, String)>;

pub fn options(columns: Option<Columns>, mapping: Option<&str>, dates: Option<&str>) -> PyResult<Options> {
    let mut options = Options::new(mapping.unwrap_or(""), &columns.unwrap_or_default()).map_err(refused)?;
    options.date_order = dates.map(DateOrder::named).transpose().map_err(refused)?;
    Ok(options)
}

#[pyclass(name = "Reader", module = "rumortrace._core")]
pub struct PyReader {
    /// Gone once it has finished.
    reader: Option<Reader>,
    /// The Arrow table that is being read.
    table: Option<Batches>,
}

#[pyclass(module = "rumortrace._core", frozen, get_all)]
pub struct Finished {
    cascades: Py<Cascades>,
    problems: Vec<(String, u64, String)>,
    skipped: Vec<String>,
}

impl PyReader {
    fn reader(&mut self) -> &mut Reader {
        self.reader.get_or_insert_default()
    }
}

#[pymethods]
impl PyReader {
    #[new]
    #[pyo3(signature = (columns=None, mapping=None, dates=None, article_as_root=false, inspect=false))]
    fn new(
        columns: Option<Columns>,
        mapping: Option<&str>,
        dates: Option<&str>,
        article_as_root: bool,
        inspect: bool,
    ) -> PyResult<Self> {
        let mut options = options(columns, mapping, dates)?;
        (options.article_as_root, options.inspect) = (article_as_root, inspect);
        Ok(Self { reader: Some(Reader::new(options)), table: None })
    }

    /// Reads on another thread, so that this one can report progress and notice Ctrl-C.
    /// An interrupted call does not wait for that thread, which may be blocked on an idle pipe.
    fn add_paths(&mut self, py: Python, paths: Vec<PathBuf>, report: Option<Py<PyAny>>) -> PyResult<()> {
        let (mut reader, progress) = (self.reader.take().unwrap_or_default(), Arc::new(Progress::default()));
        let tick = |py: Python| {
            py.check_signals()?;
            report.iter().try_for_each(|report| {
                report.call1(py, (progress.files_read.load(Relaxed), progress.files.load(Relaxed))).map(drop)
            })
        };
        let ((running, ended), shared) = (mpsc::channel::<()>(), progress.clone());
        let worker = std::thread::Builder::new().spawn(move || {
            reader.read_paths(&paths, &shared);
            drop(running);
            reader
        })?;
        let (tick, cancelled) = (&tick, &progress.cancelled);
        self.reader = Some(py.detach(move || {
            while ended.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                Python::attach(tick).inspect_err(|_| cancelled.store(true, Relaxed))?;
            }
            PyResult::Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?);
        Ok(())
    }

    #[staticmethod]
    fn files(py: Python, root: PathBuf) -> Vec<OsString> {
        py.detach(|| rumortrace_formats::files_under(&root)).into_iter().map(PathBuf::into_os_string).collect()
    }

    fn add_rows<'py>(&mut self, rows: &Bound<'py, PyAny>, plain: &Bound<'py, PyAny>) -> PyResult<()> {
        let reader = self.reader();
        reader.begin("records".as_ref());
        add_rows(rows, plain, &mut Rules::new(&reader.options), &mut reader.sink)
    }

    fn add_arrow(&mut self, py: Python, capsule: &Bound<PyCapsule>) -> PyResult<bool> {
        let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: a capsule of that name holds an ArrowArrayStream, which `from_raw` moves out of it.
        let stream = unsafe { RecordBatchStreamReader::from_raw(pointer.as_ptr().cast()) };
        let reader = self.reader.get_or_insert_default();
        let table = self.table.get_or_insert_with(|| {
            reader.begin("records".as_ref());
            Batches::new(Rules::new(&reader.options))
        });
        let flaw = |error| Flaw::at(0, error);
        let outcome = py
            .detach(|| stream.map_err(flaw)?.try_for_each(|batch| table.read(&batch.map_err(flaw)?, &mut reader.sink)));
        Ok(outcome.map_err(|flaw| reader.sink.flaw(flaw)).is_ok())
    }

    fn wants(&self, column: &str) -> bool {
        self.table.as_ref().zip(self.reader.as_ref()).is_none_or(|(table, reader)| table.wants(column, &reader.sink))
    }

    fn foreign<'py>(&mut self, py: Python<'py>) -> Vec<(PathBuf, Option<Bound<'py, PyBytes>>)> {
        let files = self.reader().take_foreign().into_iter();
        files.map(|(path, content)| (path, content.map(|bytes| PyBytes::new(py, &bytes)))).collect()
    }

    /// `more` were read by Python, from the files that `foreign` gave.
    #[pyo3(signature = (more=None))]
    fn finish(&mut self, py: Python, more: Option<&Cascades>) -> PyResult<Finished> {
        let mut reader = self.reader.take().unwrap_or_default();
        let more = more.map_or(&[][..], |more| &more.0);
        if !more.is_empty() {
            reader.sink.understood.note_corpus("UPFD", u32::MAX, true);
        }
        let mut reading = py.detach(|| reader.finish());
        reading.cascades.extend_from_slice(more);
        let problems = reading.problems.into_iter().map(|problem| (problem.path, problem.line, problem.message));
        let account = Account { understood: reading.understood, inputs: reading.inputs };
        let cascades = Py::new(py, Cascades(reading.cascades, Some(Arc::new(account))))?;
        Ok(Finished { cascades, problems: problems.collect(), skipped: reading.skipped })
    }
}
