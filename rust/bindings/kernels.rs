//! The CPU's forward kernels on NumPy arrays. `rumortrace.kernels` checks the shapes, and gives each its gradient.

use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::arrays::{Indices, flat, matrix};
use super::refused;
use rumortrace_core::graph::Csr;
use rumortrace_model::kernels::aggregation::{Aggregate, Graph, Weighting};
use rumortrace_model::kernels::dense::{Base, Linear};
use rumortrace_model::kernels::topk::Gate;
use rumortrace_model::kernels::{Level, Matrix, softmax as segmented};
use rumortrace_model::ranking;

type Floats = Py<PyArray1<f32>>;

/// A `Segments` of Python's.
#[derive(FromPyObject)]
struct Segments<'py> {
    ptr: PyReadonlyArray1<'py, i32>,
}

/// A `Csr` of Python's.
#[derive(FromPyObject)]
struct PyCsr<'py> {
    ptr: PyReadonlyArray1<'py, i32>,
    indices: PyReadonlyArray1<'py, i32>,
    columns: usize,
}

fn unsigned<'a>(indices: &'a PyReadonlyArray1<i32>) -> PyResult<&'a [u32]> {
    Ok(bytemuck::cast_slice(indices.as_slice()?))
}

fn signed(py: Python, indices: Vec<u32>) -> Indices {
    flat(py, indices.into_iter().map(|index| index as i32).collect())
}

fn rows<'a>(array: &'a PyReadonlyArray2<f32>) -> PyResult<Matrix<'a>> {
    Ok(Matrix { values: array.as_slice()?, width: array.shape()[1] })
}

impl PyCsr<'_> {
    fn graph(&self) -> PyResult<Graph<'_>> {
        Ok(Graph { offsets: unsigned(&self.ptr)?, targets: unsigned(&self.indices)? })
    }
}

/// A graph that was made from another.
#[pyclass(module = "rumortrace._core", frozen, get_all)]
struct Derived {
    ptr: Indices,
    indices: Indices,
    places: Indices,
}

impl Derived {
    fn of(py: Python, (graph, places): (Csr, Vec<u32>)) -> Self {
        Self { ptr: signed(py, graph.offsets), indices: signed(py, graph.targets), places: signed(py, places) }
    }
}

#[pyfunction]
fn with_loops(py: Python, graph: PyCsr) -> PyResult<Derived> {
    Ok(Derived::of(py, (graph.graph()?.with_loops(), Vec::new())))
}

#[pyfunction]
fn transposed(py: Python, graph: PyCsr) -> PyResult<Derived> {
    Ok(Derived::of(py, graph.graph()?.transposed(graph.columns)))
}

#[pyfunction]
fn distinct(py: Python, graph: PyCsr) -> PyResult<Derived> {
    Ok(Derived::of(py, graph.graph()?.distinct(graph.columns)))
}

#[pyfunction]
fn edge_weights(py: Python, graph: PyCsr, kind: &str) -> PyResult<Floats> {
    Ok(flat(py, graph.graph()?.weights(Weighting::named(kind).map_err(refused)?)))
}

#[pyfunction]
fn edge_logits(
    source: PyReadonlyArray2<f32>,
    target: PyReadonlyArray2<f32>,
    graph: PyCsr,
    slope: f32,
) -> PyResult<Floats> {
    Ok(flat(source.py(), graph.graph()?.logits(source.as_slice()?, target.as_slice()?, slope)))
}

#[pyfunction]
fn aggregate(
    x: PyReadonlyArray2<f32>,
    graph: PyCsr,
    weights: PyReadonlyArray1<f32>,
    bias: Option<PyReadonlyArray1<f32>>,
    relu: bool,
) -> PyResult<Py<PyArray2<f32>>> {
    let (py, graph, weights) = (x.py(), graph.graph()?, weights.as_slice()?);
    let sum = Aggregate { x: rows(&x)?, bias: bias.as_ref().map(PyReadonlyArray1::as_slice).transpose()?, relu };
    let mut out = vec![0.0; graph.rows() * sum.x.width];
    py.detach(|| sum.run(Level::new(), |row| graph.weighted(row, weights), &mut out));
    matrix(py, out, [graph.rows(), sum.x.width])
}

/// `base` has one row, or one for each of `x`.
#[pyfunction]
fn linear(
    x: PyReadonlyArray2<f32>,
    weight: PyReadonlyArray2<f32>,
    base: Option<PyReadonlyArray2<f32>>,
    relu: bool,
) -> PyResult<Py<PyArray2<f32>>> {
    let shape = [x.shape()[0], weight.shape()[1]];
    let base = base.as_ref().map(rows).transpose()?;
    let base =
        base.map_or(Base::Zero, |base| if base.rows() == 1 { Base::Bias(base.values) } else { Base::Rows(base) });
    let (product, mut out) =
        (Linear { x: rows(&x)?, weight: rows(&weight)?, base, relu }, vec![0.0; shape[0] * shape[1]]);
    x.py().detach(|| product.run(Level::new(), &mut Vec::new(), &mut out));
    matrix(x.py(), out, shape)
}

#[pyfunction]
fn softmax(py: Python, scores: PyReadonlyArray1<f32>, segments: Segments) -> PyResult<Floats> {
    let (scores, ptr, mut out) = (scores.as_slice()?, unsigned(&segments.ptr)?, Vec::new());
    py.detach(|| segmented::softmax(Level::new(), scores, ptr, &mut out));
    Ok(flat(py, out))
}

#[pyclass(module = "rumortrace._core", frozen, get_all)]
struct Losses {
    losses: Floats,
    log_totals: Floats,
}

#[pyfunction]
fn cross_entropy(
    scores: PyReadonlyArray1<f32>,
    segments: Segments,
    targets: PyReadonlyArray1<i64>,
) -> PyResult<Losses> {
    let (py, scores, ptr, targets) = (scores.py(), scores.as_slice()?, unsigned(&segments.ptr)?, targets.as_slice()?);
    let (losses, log_totals) = py.detach(|| segmented::cross_entropy(Level::new(), scores, ptr, targets));
    Ok(Losses { losses: flat(py, losses), log_totals: flat(py, log_totals) })
}

#[pyclass(module = "rumortrace._core", frozen, get_all)]
struct Verdicts {
    top: Py<PyArray2<i32>>,
    entropy: Floats,
    uncertain: Py<PyArray1<bool>>,
}

#[pyfunction]
fn topk_gate(
    scores: PyReadonlyArray1<f32>,
    segments: Segments,
    k: usize,
    threshold: f64,
    paper: bool,
) -> PyResult<Verdicts> {
    let (py, scores, ptr) = (scores.py(), scores.as_slice()?, unsigned(&segments.ptr)?);
    let (gate, mut top) = (Gate { k, threshold, paper }, vec![0; (ptr.len() - 1) * k]);
    let (entropy, uncertain) = py.detach(|| {
        let each = ptr.windows(2).zip(top.chunks_exact_mut(k));
        let verdicts = each.map(|(ends, top)| gate.judge(&scores[ends[0] as usize..ends[1] as usize], top));
        verdicts.map(|verdict| (verdict.entropy, verdict.uncertain)).unzip()
    });
    Ok(Verdicts {
        top: matrix(py, top, [ptr.len() - 1, k])?,
        entropy: flat(py, entropy),
        uncertain: flat(py, uncertain),
    })
}

#[pyfunction]
fn mass_above(probabilities: PyReadonlyArray1<f32>) -> PyResult<Py<PyArray1<f64>>> {
    Ok(flat(probabilities.py(), ranking::mass_above(probabilities.as_slice()?)))
}

pub fn add_to(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Derived>()?;
    module.add_class::<Losses>()?;
    module.add_class::<Verdicts>()?;
    let functions = [
        wrap_pyfunction!(with_loops, module),
        wrap_pyfunction!(transposed, module),
        wrap_pyfunction!(distinct, module),
        wrap_pyfunction!(edge_weights, module),
        wrap_pyfunction!(edge_logits, module),
        wrap_pyfunction!(aggregate, module),
        wrap_pyfunction!(linear, module),
        wrap_pyfunction!(softmax, module),
        wrap_pyfunction!(cross_entropy, module),
        wrap_pyfunction!(topk_gate, module),
        wrap_pyfunction!(mass_above, module),
    ];
    functions.into_iter().try_for_each(|function| module.add_function(function?))
}
