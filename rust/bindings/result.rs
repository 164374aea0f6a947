//! Answers as Python objects. Their attributes are the columns of the answer's schema.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDict, PyString, PyTuple, PyType};

use super::cascade::PyCascade;
use super::cascades::Cascades;
use super::tables::{self, ArrowTable, keys, to_dict, to_python};
use super::{Error, refused};
use rumortrace_core::column::{Cell, Column};
use rumortrace_core::record::Basis;
use rumortrace_core::stored;
use rumortrace_formats::writing::columnar::Columnar;
use rumortrace_formats::writing::{PIECE_ROWS, Table};
use rumortrace_model::answer::{Answer, COLUMNS, Candidate, Stage};

#[pyclass(name = "Candidate", module = "rumortrace", frozen, eq, from_py_object)]
#[derive(Clone, PartialEq)]
pub struct PyCandidate(Candidate);

#[pymethods]
impl PyCandidate {
    #[new]
    #[pyo3(signature = (id, user, probability, observed=true))]
    fn new(id: &str, user: Option<&str>, probability: Option<f64>, observed: bool) -> Self {
        Self(Candidate { id: id.into(), user: user.map(Into::into), probability, observed })
    }
    #[getter]
    fn id(&self) -> &str {
        &self.0.id
    }
    #[getter]
    fn user(&self) -> Option<&str> {
        self.0.user.as_deref()
    }
    #[getter]
    fn probability(&self) -> Option<f64> {
        self.0.probability
    }
    #[getter]
    fn observed(&self) -> bool {
        self.0.observed
    }
    fn __getnewargs__(&self) -> (&str, Option<&str>, Option<f64>, bool) {
        (self.id(), self.user(), self.probability(), self.observed())
    }
    fn __repr__(&self, py: Python) -> PyResult<String> {
        PyString::new(py, "Candidate(id=%r, user=%r, probability=%r, observed=%r)")
            .rem(self.__getnewargs__())?
            .extract()
    }
}

#[pyclass(name = "Result", module = "rumortrace", frozen, eq)]
#[derive(PartialEq)]
pub struct PyAnswer(pub Answer);

/// One column as an attribute of `Result`.
#[pyclass(module = "rumortrace._core", frozen)]
struct Field(Column<Answer>);

#[pymethods]
impl Field {
    fn __get__<'py>(
        this: Bound<'py, Self>,
        result: Option<Bound<'py, PyAnswer>>,
        _owner: Option<Bound<'py, PyType>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        match result {
            Some(result) => to_python(this.py(), &(this.get().0.cell)(&result.get().0)),
            None => Ok(this.into_any()),
        }
    }
}

fn to_json(value: &Bound<PyAny>) -> PyResult<Option<String>> {
    let dumps = || value.py().import("orjson")?.call_method1("dumps", (value,))?.call_method0("decode")?.extract();
    (!value.is_none()).then(dumps).transpose()
}

fn one_of<T: Copy>(value: &Bound<PyAny>, choices: [T; 3], name: fn(T) -> &'static str) -> PyResult<T> {
    let given: &str = value.extract()?;
    let refusal = || Error::new_err(format!("expected one of {}, not {given}", choices.map(name).join(", ")));
    choices.into_iter().find(|&choice| name(choice) == given).ok_or_else(refusal)
}

fn set(answer: &mut Answer, field: &str, value: &Bound<PyAny>) -> PyResult<()> {
    let extras = &mut answer.extras;
    match field {
        "cascade" => answer.cascade = value.extract::<&str>()?.into(),
        "source" => answer.source.id = value.extract::<&str>()?.into(),
        "user" => answer.source.user = value.extract::<Option<&str>>()?.map(Into::into),
        "observed" => answer.source.observed = value.extract()?,
        "probability" => answer.source.probability = value.extract()?,
        "posts" => answer.posts = value.extract()?,
        "stage" => answer.stage = one_of(value, Stage::ALL, Stage::name)?,
        "basis" => answer.basis = one_of(value, Basis::ALL, Basis::name)?,
        "source_absent" => answer.source_absent = value.extract()?,
        "uncertain" => answer.uncertain = value.extract()?,
        "reason" => answer.reason = value.extract()?,
        "candidates" => answer.candidates = value.extract::<Vec<PyCandidate>>()?.into_iter().map(|it| it.0).collect(),
        "final" => answer.is_final = value.extract()?,
        "threads" => extras.threads = value.extract()?,
        "later_starts" => extras.later_starts = to_json(value)?,
        "replaces" => extras.replaces = value.extract()?,
        "candidate_set" => extras.candidate_set = value.extract()?,
        "sources" => extras.sources = value.extract()?,
        "llm" => extras.llm = to_json(value)?,
        "subject" => answer.subject.cascades = Cascades::new(value)?.0,
        _ => return Err(PyTypeError::new_err(format!("the field {field} of a result cannot be replaced"))),
    }
    Ok(())
}

#[pymethods]
impl PyAnswer {
    /// Objects here, where the schema has plain records.
    #[getter]
    fn candidates(&self) -> Vec<PyCandidate> {
        self.0.candidates.iter().cloned().map(PyCandidate).collect()
    }

    #[getter]
    fn subject<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.0.subject.cascades.iter().cloned().map(PyCascade))
    }

    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        static KEYS: PyOnceLock<Vec<Py<PyString>>> = PyOnceLock::new();
        to_dict(py, COLUMNS, KEYS.get_or_init(py, || keys(py, COLUMNS.iter().map(|column| column.name))), &self.0)
    }

    #[pyo3(signature = (**changes))]
    fn replace(&self, changes: Option<&Bound<PyDict>>) -> PyResult<Self> {
        let mut answer = self.0.clone();
        for (field, value) in changes.into_iter().flatten() {
            set(&mut answer, field.extract()?, &value)?;
        }
        answer.find_source();
        Ok(Self(answer))
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let fields = self.to_dict(py)?.into_iter().map(|(name, value)| Ok(format!("{name}={}", value.repr()?)));
        Ok(format!("Result({})", fields.collect::<PyResult<Vec<_>>>()?.join(", ")))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let packed = PyBytes::new(py, &stored::pack(stored::RESULT, &self.0));
        (py.get_type::<Self>().getattr("unpack")?, (packed, Cascades::from(self.0.subject.cascades.clone())))
            .into_pyobject(py)
    }

    #[classmethod]
    fn unpack(_: &Bound<PyType>, packed: &[u8], subject: &Cascades) -> PyResult<Self> {
        let mut answer: Answer = stored::unpack("a pickle", stored::RESULT, packed).map_err(refused)?;
        answer.subject.cascades.clone_from(&subject.0);
        answer.find_source();
        Ok(Self(answer))
    }
}

/// Results as a table.
struct Answers<'a> {
    rows: &'a [Py<PyAnswer>],
    columns: Vec<Column<Answer>>,
}

impl<'a> Answers<'a> {
    /// With every column, or only those that some row has a value for or that are never left out.
    fn of(rows: &'a [Py<PyAnswer>], every_column: bool) -> Self {
        let has_value =
            |column: &Column<Answer>| rows.iter().any(|row| !matches!((column.cell)(&row.get().0), Cell::Null));
        let columns = COLUMNS.iter().filter(|column| every_column || !column.optional || has_value(column));
        Self { rows, columns: columns.copied().collect() }
    }
}

impl Table for Answers<'_> {
    type Row = Answer;

    fn columns(&self) -> &[Column<Answer>] {
        &self.columns
    }

    fn pieces(&self) -> usize {
        self.rows.len().div_ceil(PIECE_ROWS)
    }

    fn each_row(&self, piece: usize, mut visit: impl FnMut(&Answer)) {
        self.rows[piece * PIECE_ROWS..].iter().take(PIECE_ROWS).for_each(|row| visit(&row.get().0));
    }
}

#[pyfunction]
fn result_fields(results: Vec<Py<PyAnswer>>) -> Vec<&'static str> {
    Answers::of(&results, false).columns.iter().map(|column| column.name).collect()
}

#[pyfunction]
fn write_results(results: Vec<Py<PyAnswer>>, format: &str, file: Bound<PyAny>) -> PyResult<()> {
    tables::write(&Answers::of(&results, !matches!(format, "csv" | "tsv")), format, file)
}

#[pyfunction]
fn result_table(py: Python, results: Vec<Py<PyAnswer>>) -> PyResult<ArrowTable> {
    ArrowTable::of(py, Columnar::of(&Answers::of(&results, true)))
}

pub fn add_to(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyCandidate>()?;
    module.add_class::<PyAnswer>()?;
    let class = module.py().get_type::<PyAnswer>();
    for column in COLUMNS {
        if !class.hasattr(column.name)? {
            class.setattr(column.name, Field(*column))?;
        }
    }
    module.add_function(wrap_pyfunction!(result_fields, module)?)?;
    module.add_function(wrap_pyfunction!(write_results, module)?)?;
    module.add_function(wrap_pyfunction!(result_table, module)?)
}
