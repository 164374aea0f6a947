//! One cascade as a Python object.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString};

use super::cascades::Cascades;
use super::tables::{keys, to_dict};
use rumortrace_core::cascade::{Cascade, Label};
use rumortrace_formats::writing::posts::PostRow;

#[pyclass(module = "rumortrace._core", frozen, get_all)]
pub struct Node {
    id: String,
    user: Option<String>,
    text: String,
    time: Option<f64>,
    observed: bool,
}

pub fn known(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

#[pyclass(name = "Cascade", module = "rumortrace", frozen)]
pub struct PyCascade(pub Arc<Cascade>);

#[pymethods]
impl PyCascade {
    #[getter]
    fn name(&self) -> &str {
        &self.0.meta.name
    }
    #[getter]
    fn event(&self) -> Option<&str> {
        known(&self.0.meta.event)
    }
    #[getter]
    fn claim(&self) -> Option<&str> {
        known(&self.0.meta.claim)
    }
    #[getter]
    fn rumor(&self) -> Option<bool> {
        self.0.meta.rumor
    }
    #[getter]
    fn ids(&self) -> Vec<&str> {
        self.0.nodes().map(|node| node.id).collect()
    }
    #[getter]
    fn texts(&self) -> Vec<&str> {
        self.0.nodes().map(|node| node.text).collect()
    }
    #[getter]
    fn span(&self) -> Option<(f64, f64)> {
        let times = || self.0.nodes().filter_map(|node| node.time).map(|time| time.at as f64 / 1e6);
        times().reduce(f64::min).zip(times().reduce(f64::max))
    }
    #[getter]
    fn label(&self) -> Option<&str> {
        if let Label::Source(source) = self.0.truth() { Some(self.0.node(source as usize).id) } else { None }
    }
    #[getter]
    fn named_by_links(&self) -> bool {
        self.0.meta.unnamed
    }
    fn nodes(&self) -> Vec<Node> {
        let nodes = self.0.nodes().map(|node| Node {
            id: node.id.into(),
            user: known(node.user).map(Into::into),
            text: node.text.into(),
            time: node.time.map(|time| time.at as f64 / 1e6),
            observed: node.observed,
        });
        nodes.collect()
    }
    fn edges(&self) -> [Vec<(u32, u32)>; 2] {
        [self.0.parents.clone(), self.0.links.clone()]
    }
    fn __len__(&self) -> usize {
        self.0.posts()
    }
    fn __repr__(&self) -> String {
        format!("<Cascade {:?} of {} posts>", self.0.meta.name, self.0.posts())
    }
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Cascades, usize))> {
        Ok((py.import("operator")?.getattr("getitem")?, (vec![self.0.clone()].into(), 0)))
    }
    fn records<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        self.rows(py, |_| true)
    }
    fn record<'py>(&self, py: Python<'py>, id: &str) -> PyResult<Option<Bound<'py, PyDict>>> {
        Ok(self.rows(py, |row| row.node.id == id)?.into_iter().next())
    }
}

impl PyCascade {
    fn rows<'py>(&self, py: Python<'py>, keep: impl Fn(&PostRow) -> bool) -> PyResult<Vec<Bound<'py, PyDict>>> {
        static KEYS: PyOnceLock<Vec<Py<PyString>>> = PyOnceLock::new();
        let (columns, mut rows) = (PostRow::COLUMNS, Vec::new());
        let keys = KEYS.get_or_init(py, || keys(py, columns.iter().map(|column| column.name)));
        PostRow::each(&self.0, |row| rows.extend(keep(row).then(|| to_dict(py, &columns, keys, row))));
        rows.into_iter().collect()
    }
}
