//! Tables on their way out: to a Python file, to Arrow's C interface, or to Python's own objects.

use std::io;

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::SchemaRef;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyCapsule, PyDict, PyList, PyString};

use super::refused;
use rumortrace_core::column::{Cell, Column, shown};
use rumortrace_formats::writing::columnar::Columnar;
use rumortrace_formats::writing::{self, Format, Table};

/// A Python file. Encoders drop the cause of an error, so it is kept here.
struct PyFile {
    file: Py<PyAny>,
    failure: Option<PyErr>,
}

impl io::Write for PyFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let write = |py: Python| py.check_signals().and_then(|()| self.file.call_method1(py, "write", (bytes,)));
        Python::attach(|py| write(py).map(drop)).map(|()| bytes.len()).map_err(|error| {
            self.failure.get_or_insert(error);
            io::ErrorKind::Other.into()
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Runs `write` on a Python file, with the GIL released between its writes.
pub fn to_file(
    file: Bound<PyAny>,
    write: impl FnOnce(&mut (dyn io::Write + Send)) -> io::Result<()> + Send,
) -> PyResult<()> {
    let (py, mut file) = (file.py(), PyFile { file: file.unbind(), failure: None });
    let written = py.detach(|| {
        let mut buffered = io::BufWriter::with_capacity(1 << 16, &mut file);
        write(&mut buffered).and_then(|()| io::Write::flush(&mut buffered))
    });
    file.failure.map_or(written.map_err(Into::into), Err)
}

pub fn write(table: &impl Table, format: &str, file: Bound<PyAny>) -> PyResult<()> {
    let format = Format::named(format).map_err(refused)?;
    to_file(file, |out| writing::write(table, format, out))
}

/// A table that pyarrow, polars and others take without a copy.
#[pyclass(module = "rumortrace._core", frozen)]
pub struct ArrowTable {
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
}

impl ArrowTable {
    pub fn of(py: Python, columnar: Columnar<impl Table>) -> PyResult<Self> {
        let mut batches = Vec::new();
        py.detach(|| {
            columnar.each_batch(|batch| {
                batches.push(batch);
                Ok(())
            })
        })?;
        Ok(Self { schema: columnar.schema(), batches })
    }
}

#[pymethods]
impl ArrowTable {
    /// The protocol lets a producer ignore the schema that is asked for.
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let batches = RecordBatchIterator::new(self.batches.clone().into_iter().map(Ok), self.schema.clone());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), c"arrow_array_stream")
    }
}

pub fn to_python<'py>(py: Python<'py>, cell: &Cell) -> PyResult<Bound<'py, PyAny>> {
    static LOADS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    match cell {
        Cell::Null => Ok(py.None().into_bound(py)),
        Cell::Flag(flag) => flag.into_bound_py_any(py),
        Cell::Whole(number) => number.into_bound_py_any(py),
        Cell::Number(number) => number.into_bound_py_any(py),
        Cell::Text(text) => text.into_bound_py_any(py),
        Cell::Texts(texts) => texts.into_bound_py_any(py),
        Cell::Time(time, spell) => spell(*time).into_bound_py_any(py),
        Cell::Json(json) => LOADS.import(py, "orjson", "loads")?.call1((json,)),
        Cell::Records(fields, cells) => {
            let (records, names) = (PyList::empty(py), keys(py, fields.iter().map(|field| field.0)));
            for record in cells.chunks(fields.len()) {
                let dict = PyDict::new(py);
                names.iter().zip(record).try_for_each(|(name, cell)| dict.set_item(name, to_python(py, cell)?))?;
                records.append(dict)?;
            }
            Ok(records.into_any())
        }
    }
}

/// Names as the keys of many dicts, which then share them.
pub fn keys(py: Python, names: impl Iterator<Item = &'static str>) -> Vec<Py<PyString>> {
    names.map(|name| PyString::intern(py, name).unbind()).collect()
}

/// A row as JSON would give it. `keys` are its columns' names.
pub fn to_dict<'py, R>(
    py: Python<'py>,
    columns: &[Column<R>],
    keys: &[Py<PyString>],
    row: &R,
) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    shown(columns, row).try_for_each(|(place, cell)| dict.set_item(&keys[place], to_python(py, &cell)?))?;
    Ok(dict)
}
