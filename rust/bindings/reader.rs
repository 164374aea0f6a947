//! Reading paths and Python rows.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};

use super::cascades::Cascades;
use crate::error::Flaw;
use crate::readers::fields::{Cells, Field, Options};
use crate::readers::{Progress, Reader};
use crate::value::Value;

/// A Python value as a cell. Plain types are read in place; `plain` reduces any other to one.
fn cell<'a>(object: &'a Bound<PyAny>, plain: &Bound<PyAny>, nested: bool) -> PyResult<Value<'a>> {
    Ok(if let Ok(text) = object.cast::<PyString>() {
        Value::Text(text.to_str().map_or_else(|_| text.to_string_lossy(), Into::into))
    } else if object.is_none() {
        Value::Null
    } else if let Ok(flag) = object.cast::<PyBool>() {
        Value::Bool(flag.is_true())
    } else if object.is_instance_of::<PyInt>() {
        object
            .extract::<i64>()
            .map_or_else(|_| Value::Text(object.to_string().into()), |number| Value::Int(number.into()))
    } else if let Ok(number) = object.cast::<PyFloat>() {
        Value::Float(number.value())
    } else if let Ok(items) = object.cast::<PyList>() {
        let owned = |item: Bound<PyAny>| cell(&item, plain, true).map(Value::into_owned);
        if nested { Value::Object } else { Value::List(items.iter().map(owned).collect::<PyResult<_>>()?) }
    } else if object.is_instance_of::<PyDict>() {
        Value::Object
    } else {
        cell(&plain.call1((object,))?, plain, nested)?.into_owned()
    })
}

#[pyclass(name = "Reader", module = "rumortrace._core")]
pub struct PyReader(Reader);

type Finished = (Cascades, Vec<(String, u64, String)>, Vec<String>);

#[pymethods]
impl PyReader {
    #[new]
    #[pyo3(signature = (article_as_root=false))]
    fn new(article_as_root: bool) -> Self {
        Self(Reader::new(Options { article_as_root }))
    }

    /// Reads on another thread, so that this one can report progress and notice Ctrl-C.
    fn add_paths(&mut self, py: Python, paths: Vec<PathBuf>, report: Option<Py<PyAny>>) -> PyResult<()> {
        let (reader, progress) = (&mut self.0, &Progress::default());
        let tick = |py: Python| {
            py.check_signals()?;
            report.iter().try_for_each(|report| {
                report.call1(py, (progress.files_read.load(Relaxed), progress.files.load(Relaxed))).map(drop)
            })
        };
        py.detach(|| {
            std::thread::scope(|scope| {
                let (running, ended) = mpsc::channel::<()>();
                scope.spawn(move || {
                    reader.read_paths(&paths, progress);
                    drop(running);
                });
                while ended.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                    Python::attach(tick).inspect_err(|_| progress.cancelled.store(true, Relaxed))?;
                }
                Ok(())
            })
        })
    }

    fn add_rows(&mut self, rows: &Bound<PyAny>, plain: &Bound<PyAny>) -> PyResult<()> {
        self.0.begin(Path::new("records"));
        let mut named = Vec::new();
        for (row, number) in rows.try_iter()?.zip(1..) {
            let row = row?;
            let row = if row.is_instance_of::<PyDict>() { row } else { plain.call1((row,))? };
            let Ok(row) = row.cast::<PyDict>() else {
                self.0.sink.flaw(Flaw::at(number, "expected a dict of fields"));
                continue;
            };
            named.clear();
            named.extend(
                row.iter().filter_map(|(key, value)| {
                    Some((Field::named(key.cast::<PyString>().ok()?.to_str().ok()?)?, value))
                }),
            );
            let mut cells = Cells::default();
            for (field, value) in &named {
                cells.set(*field, cell(value, plain, false)?);
            }
            cells.push(&mut self.0.sink, number);
        }
        Ok(())
    }

    fn finish(&mut self, py: Python) -> Finished {
        let reader = std::mem::take(&mut self.0);
        let reading = py.detach(|| reader.finish());
        let problems = reading.problems.into_iter().map(|problem| (problem.path, problem.line, problem.message));
        (Cascades(reading.cascades), problems.collect(), reading.skipped)
    }
}
