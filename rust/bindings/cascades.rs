//! Cascades as Python objects. They share the core's data and copy none of it.

use std::sync::Arc;

use numpy::{PyArray1, PyArray2, PyReadonlyArray2};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyIterator, PyList, PySlice, PyType};

use super::arrays::{flat, matrix};
use super::cascade::PyCascade;
use super::result::PyAnswer;
use super::summary::{Account, Summary, counts};
use super::tables::{self, ArrowTable};
use super::{Error, refused};
use rumortrace_core::cascade::{Cascade, Label, total_size};
use rumortrace_core::view::{Source, View};
use rumortrace_core::{pool, stored};
use rumortrace_formats::writing::columnar::Columnar;
use rumortrace_formats::writing::posts::Posts;
use rumortrace_formats::writing::{self, Format};
use rumortrace_model::features::given;
use rumortrace_model::ranker::{needs_model, recorded};
use rumortrace_model::{baselines, ends};

#[pyclass(module = "rumortrace", frozen, sequence)]
pub struct Cascades(pub Vec<Arc<Cascade>>, pub Option<Arc<Account>>);

impl From<Vec<Arc<Cascade>>> for Cascades {
    fn from(cascades: Vec<Arc<Cascade>>) -> Self {
        Self(cascades, None)
    }
}

impl FromIterator<Cascade> for Cascades {
    fn from_iter<I: IntoIterator<Item = Cascade>>(cascades: I) -> Self {
        Self::from(cascades.into_iter().map(Arc::new).collect::<Vec<_>>())
    }
}

impl Cascades {
    /// Maps every cascade with the GIL released.
    pub fn map<'a, T: Send>(&'a self, py: Python, work: impl Fn(&'a Cascade) -> T + Sync + Send) -> Vec<T> {
        py.detach(|| pool::map(self.0.iter().map(|cascade| &**cascade).collect(), total_size(&self.0), work))
    }

    fn get(&self, index: isize) -> PyResult<Arc<Cascade>> {
        let index = if index < 0 { index + self.0.len() as isize } else { index };
        self.0.get(index as usize).cloned().ok_or_else(|| PyIndexError::new_err("cascade index out of range"))
    }
}

/// What `labels` gives in place of a source that was taken out, and of one that is not known.
pub const REMOVED: i64 = -1;
pub const UNKNOWN: i64 = -2;

#[pymethods]
impl Cascades {
    #[new]
    pub fn new(items: &Bound<PyAny>) -> PyResult<Self> {
        let one = |item: &Bound<PyAny>| match item.cast::<PyCascade>() {
            Ok(cascade) => Ok(cascade.get().0.clone()),
            Err(_) => Err(Error::new_err(format!(
                "expected cascades from read() or from_records(), found {}",
                item.get_type().name()?
            ))),
        };
        match items.try_iter() {
            Ok(iterator) => iterator.map(|item| one(&item?)).collect::<PyResult<Vec<_>>>().map(Self::from),
            Err(_) => Ok(Self::from(vec![one(items)?])),
        }
    }

    #[getter]
    fn summary(&self) -> Option<Summary> {
        self.1.as_ref().map(|account| Summary::of(&account.understood, &account.inputs, counts(&self.0)))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn __repr__(&self) -> String {
        format!("<{} cascades of {} posts>", self.0.len(), self.0.iter().map(|cascade| cascade.posts()).sum::<usize>())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        let packed = py.detach(|| stored::pack(stored::CASCADES, &self.0));
        Ok((py.get_type::<Self>().getattr("unpack")?, (PyBytes::new(py, &packed),)))
    }

    #[classmethod]
    fn unpack(_: &Bound<PyType>, packed: &[u8]) -> PyResult<Self> {
        Ok(Self(stored::unpack("a pickle", stored::CASCADES, packed).map_err(refused)?, None))
    }

    fn __add__(&self, other: &Self) -> Self {
        Self::from([&self.0[..], &other.0[..]].concat())
    }

    fn __getitem__<'py>(&self, index: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let Ok(slice) = index.cast::<PySlice>() else {
            return Ok(Bound::new(index.py(), PyCascade(self.get(index.extract()?)?))?.into_any());
        };
        let range = slice.indices(self.0.len() as isize)?;
        let part = self.take((0..range.slicelength as isize).map(|step| range.start + step * range.step).collect())?;
        Ok(Bound::new(index.py(), part)?.into_any())
    }

    fn take(&self, indices: Vec<isize>) -> PyResult<Self> {
        indices.into_iter().map(|index| self.get(index)).collect::<PyResult<Vec<_>>>().map(Self::from)
    }

    fn prepared(&self, py: Python) -> Self {
        self.map(py, rumortrace_model::batch::prepare).into_iter().collect()
    }

    fn renamed(&self, names: Vec<String>) -> Self {
        self.0.iter().zip(names).map(|(cascade, name)| cascade.renamed(&name)).collect()
    }

    fn sizes(&self) -> Vec<usize> {
        self.0.iter().map(|cascade| cascade.size()).collect()
    }

    fn labels(&self, py: Python) -> Vec<i64> {
        self.map(py, |cascade| match cascade.truth() {
            Label::Source(source) => source.into(),
            Label::Removed => REMOVED,
            Label::Unstated | Label::Unknown => UNKNOWN,
        })
    }

    #[pyo3(signature = (name, seed=0, *, links=None, direction=None, times=None, posts=None, sample=None, accounts=None, profiles=None, text=None, mentions=None, source="kept"))]
    #[expect(clippy::too_many_arguments)]
    fn view(
        &self,
        py: Python,
        name: &str,
        seed: u64,
        links: Option<f32>,
        direction: Option<f32>,
        times: Option<f32>,
        posts: Option<f32>,
        sample: Option<f32>,
        accounts: Option<bool>,
        profiles: Option<bool>,
        text: Option<bool>,
        mentions: Option<bool>,
        source: &str,
    ) -> PyResult<Self> {
        let base = View::named(name).map_err(refused)?;
        let view = View {
            links: links.unwrap_or(base.links),
            direction: direction.unwrap_or(base.direction),
            times: times.unwrap_or(base.times),
            posts: posts.unwrap_or(base.posts),
            sample: sample.unwrap_or(base.sample),
            accounts: accounts.unwrap_or(base.accounts),
            profiles: profiles.unwrap_or(base.profiles),
            text: text.unwrap_or(base.text),
            mentions: mentions.unwrap_or(base.mentions),
            source: Source::named(source).map_err(refused)?,
        };
        Ok(if view == View::FULL {
            Self::from(self.0.clone())
        } else {
            self.map(py, |cascade| view.apply(cascade, seed)).into_iter().collect()
        })
    }

    fn bases(&self, py: Python) -> Vec<&'static str> {
        self.map(py, |cascade| cascade.record().basis.name())
    }

    fn settled(&self, py: Python) -> Option<Vec<PyAnswer>> {
        if self.map(py, needs_model).contains(&true) {
            return None;
        }
        let answers = py.detach(|| pool::map(self.0.iter().collect(), total_size(&self.0), recorded));
        answers.into_iter().map(|answer| answer.map(PyAnswer)).collect()
    }

    fn ends(&self, py: Python) -> Vec<[f32; ends::WIDTH]> {
        self.map(py, ends::features)
    }

    fn with_vectors(&self, vectors: PyReadonlyArray2<f32>) -> PyResult<Self> {
        Ok(given::attach(&self.0, vectors.as_slice()?, vectors.as_array().ncols())
            .map_err(refused)?
            .into_iter()
            .collect())
    }

    fn vectors(&self, py: Python) -> PyResult<Py<PyArray2<f32>>> {
        let (values, width) = given::gather(&self.0).map_err(refused)?;
        matrix(py, values, [total_size(&self.0), width])
    }

    fn baseline(&self, py: Python, name: &str) -> PyResult<Py<PyArray1<f64>>> {
        Ok(flat(py, self.map(py, baselines::named(name).map_err(refused)?).concat()))
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        PyList::new(py, self.0.iter().cloned().map(PyCascade))?.try_iter()
    }

    fn json_lines<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let mut lines = Vec::new();
        py.detach(|| writing::write(&Posts::of(&self.0), Format::Json, &mut lines))?;
        Ok(PyBytes::new(py, &lines))
    }

    fn write(&self, format: &str, file: Bound<PyAny>) -> PyResult<()> {
        tables::write(&Posts::of(&self.0), format, file)
    }

    fn table(&self, py: Python) -> PyResult<ArrowTable> {
        ArrowTable::of(py, Columnar { table: &Posts::of(&self.0), typed_times: false })
    }
}
