//! A model's stored arrays, and its plan made ready to run.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use super::{Error, refused};
use rumortrace_model::network::Network;
use rumortrace_model::tensors::{self, Tensor};

#[pyclass(name = "Tensor", module = "rumortrace._core", frozen)]
pub struct PyTensor(Tensor);

#[pymethods]
impl PyTensor {
    #[new]
    fn new(dtype: &str, shape: Vec<usize>, data: &[u8]) -> PyResult<Self> {
        Tensor::new(dtype, shape, data.into()).map(Self).map_err(Error::new_err)
    }

    #[getter]
    fn dtype(&self) -> &str {
        self.0.dtype()
    }

    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.0.shape)
    }

    #[getter]
    fn data(&self) -> &[u8] {
        &self.0.bytes
    }

    fn is_finite(&self) -> bool {
        self.0.is_finite()
    }

    fn checksum(&self, so_far: u32) -> u32 {
        self.0.checksum(so_far)
    }

    fn __getnewargs__(&self) -> (&str, Vec<usize>, &[u8]) {
        (self.dtype(), self.0.shape.clone(), self.data())
    }
}

type Tensors = HashMap<String, Py<PyTensor>>;

#[pyclass(module = "rumortrace._core", frozen, get_all)]
pub struct TensorFile {
    metadata: HashMap<String, String>,
    tensors: Tensors,
}

#[pymethods]
impl TensorFile {
    #[new]
    fn new(metadata: HashMap<String, String>, tensors: Tensors) -> Self {
        Self { metadata, tensors }
    }

    #[staticmethod]
    fn read(py: Python, path: PathBuf) -> PyResult<Self> {
        let (metadata, tensors) = py.detach(|| tensors::read(&path)).map_err(Error::new_err)?;
        let tensors = tensors.into_iter().map(|(name, tensor)| Ok((name, Py::new(py, PyTensor(tensor))?)));
        Ok(Self { metadata, tensors: tensors.collect::<PyResult<_>>()? })
    }

    fn pack<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let named: Vec<_> = self.tensors.iter().map(|(name, tensor)| (&**name, &tensor.get().0)).collect();
        Ok(PyBytes::new(py, &tensors::pack(self.metadata.clone(), &named).map_err(Error::new_err)?))
    }
}

#[pyclass(name = "Network", module = "rumortrace._core", frozen)]
pub struct PyNetwork(pub Arc<Network>);

#[pymethods]
impl PyNetwork {
    #[new]
    fn new(py: Python, plan: &[u8], weights: Tensors) -> PyResult<Self> {
        let plan = jiter::serde::from_slice(plan).map_err(|error| Error::new_err(format!("not a plan: {error}")))?;
        let network = py.detach(|| Network::new(plan, |name| Some(&weights.get(name)?.get().0)));
        Ok(Self(Arc::new(network.map_err(refused)?)))
    }
}
