//! The history of earlier cascades.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::cascades::Cascades;
use super::refused;
use super::tables::to_file;
use rumortrace_core::cascade::Cascade;
use rumortrace_core::stored;
use rumortrace_model::history::{History, Past};

/// Cascades keep the version that they were given, so adding never disturbs a running call.
#[pyclass(name = "History", module = "rumortrace._core", frozen)]
pub struct PyHistory(Mutex<Arc<History>>);

impl PyHistory {
    /// The history as it is now, with no fold hidden.
    pub fn past(&self, py: Python) -> Past {
        Past { history: self.current(py), fold: 0.0, seed: 0 }
    }

    fn current(&self, py: Python) -> Arc<History> {
        py.detach(|| self.0.lock().unwrap_or_else(PoisonError::into_inner).clone())
    }

    fn change<T: Send>(&self, py: Python, work: impl FnOnce(&mut History) -> T + Send) -> T {
        py.detach(|| work(Arc::make_mut(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))))
    }
}

#[pymethods]
impl PyHistory {
    #[new]
    #[pyo3(signature = (packed=None, origin="a pickle"))]
    fn new(py: Python, packed: Option<&[u8]>, origin: &str) -> PyResult<Self> {
        let history = py
            .detach(|| packed.map(|packed| stored::unpack(origin, stored::HISTORY, packed)).transpose())
            .map_err(refused)?;
        Ok(Self(Mutex::new(Arc::new(history.unwrap_or_default()))))
    }

    fn add(&self, py: Python, cascades: &Cascades) -> Vec<u64> {
        self.change(py, |history| history.add(&cascades.0))
    }

    fn merge(&self, py: Python, other: &Self, keep: Option<HashSet<u64>>) {
        let other = other.current(py);
        self.change(py, |history| history.merge(&other, |key| keep.as_ref().is_none_or(|keep| keep.contains(&key))));
    }

    fn __len__(&self, py: Python) -> usize {
        self.current(py).cascades.len()
    }

    fn accounts(&self, py: Python) -> usize {
        self.current(py).accounts()
    }

    fn write(&self, file: Bound<PyAny>) -> PyResult<()> {
        let history = self.current(file.py());
        to_file(file, |out| stored::write(stored::HISTORY, &*history, out))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyBytes>,) {
        let history = self.current(py);
        (PyBytes::new(py, &py.detach(|| stored::pack(stored::HISTORY, &*history))),)
    }

    fn attach(&self, py: Python, cascades: &Cascades, fold: f64, seed: u64) -> Cascades {
        let past = Arc::new(Past { history: self.current(py), fold, seed });
        cascades.map(py, |cascade| Cascade::with_past(cascade, past.clone())).into_iter().collect()
    }
}
