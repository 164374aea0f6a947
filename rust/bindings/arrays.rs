//! Cascades as NumPy arrays, for training and for models that run in torch. The arrays are not copied.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;

use super::cascades::Cascades;
use super::refused;
use rumortrace_model::batch::Batch;
use rumortrace_model::features::{WIDTH, count_tokens};
use rumortrace_model::history::subgraph::{Subgraphs, subgraph};

pub type Indices = Py<PyArray1<i32>>;

pub fn flat<T: numpy::Element>(py: Python, values: Vec<T>) -> Py<PyArray1<T>> {
    values.into_pyarray(py).unbind()
}

pub fn matrix<T: numpy::Element>(py: Python, values: Vec<T>, shape: [usize; 2]) -> PyResult<Py<PyArray2<T>>> {
    Ok(values.into_pyarray(py).reshape(shape)?.unbind())
}

#[pyclass(module = "rumortrace._core", frozen, get_all)]
pub struct BatchArrays {
    x: Py<PyArray2<f32>>,
    mask: Py<PyArray1<f32>>,
    ptr: Indices,
    link_ptr: Indices,
    links: Indices,
    token_ptr: Indices,
    tokens: Indices,
}

#[pymethods]
impl BatchArrays {
    #[new]
    fn new(py: Python, cascades: &Cascades, buckets: u32) -> PyResult<Self> {
        let batch = py.detach(|| Batch::of(&cascades.0, buckets)).map_err(refused)?;
        Ok(Self {
            x: matrix(py, batch.features, [batch.mask.len(), WIDTH])?,
            mask: flat(py, batch.mask),
            ptr: flat(py, batch.ptr),
            link_ptr: flat(py, batch.indptr),
            links: flat(py, batch.indices),
            token_ptr: flat(py, batch.token_ptr),
            tokens: flat(py, batch.tokens),
        })
    }

    fn counted_tokens(&self, py: Python, buckets: usize) -> PyResult<Py<PyArray2<f32>>> {
        let (ptr, tokens) = (self.token_ptr.bind(py).readonly(), self.tokens.bind(py).readonly());
        let (ptr, tokens) = (ptr.as_slice()?, bytemuck::cast_slice(tokens.as_slice()?));
        let mut counts = vec![0.0; (ptr.len() - 1) * buckets];
        for (row, ends) in counts.chunks_exact_mut(buckets).zip(ptr.windows(2)) {
            count_tokens(&tokens[ends[0] as usize..ends[1] as usize], row);
        }
        matrix(py, counts, [ptr.len() - 1, buckets])
    }
}

#[pyclass(module = "rumortrace._core", frozen, get_all)]
pub struct SubgraphArrays {
    x: Py<PyArray2<f32>>,
    ptr: Indices,
    link_ptr: Indices,
    links: Indices,
    owners: Indices,
}

#[pymethods]
impl SubgraphArrays {
    #[new]
    fn new(py: Python, cascades: &Cascades) -> PyResult<Self> {
        let Subgraphs { features, ptr, indptr, indices, owners } = Subgraphs::of(cascades.map(py, subgraph));
        Ok(Self {
            x: matrix(py, features, [indptr.len() - 1, 7])?,
            ptr: flat(py, ptr),
            link_ptr: flat(py, indptr),
            links: flat(py, indices),
            owners: flat(py, owners),
        })
    }
}
