//! The Python module `rumortrace._core`. Each function converts its arguments, releases the
//! GIL, calls the core and converts the answer. `python/rumortrace/_core.pyi` documents it.

mod arrays;
mod cascade;
mod cascades;
mod claims;
mod history;
mod kernels;
mod monitor;
mod network;
mod ranker;
mod reader;
mod result;
mod rows;
mod summary;
mod tables;

use numpy::PyArray1;
use pyo3::create_exception;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use cascades::Cascades;
use rumortrace_core::error;
use rumortrace_core::simulate::Spread;
use rumortrace_model::features::COLUMNS;

/// For the core's own memory only. It reuses pages, where the system's allocator faults them in anew.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

create_exception!(rumortrace, Error, PyValueError, "Anything that rumortrace refuses, with the reason.");

fn refused(error: error::Error) -> PyErr {
    Error::new_err(error.to_string())
}

#[pyfunction]
fn simulate(py: Python, spread: &str, count: usize, posts: usize, accounts: usize, seed: u64) -> PyResult<Cascades> {
    let spread = Spread::named(spread).map_err(refused)?;
    Ok(py
        .detach(|| rumortrace_core::simulate::simulate(spread, count, posts, accounts, seed))
        .map_err(refused)?
        .into_iter()
        .collect())
}

/// The core finds NumPy's C interface when it makes its first array, and panics if a Ctrl-C is pending then.
/// After a long call one may well be, so modules that ask for arrays call this as they load.
#[pyfunction]
fn load_numpy(py: Python) {
    PyArray1::<f32>::zeros(py, 0, false);
}

#[pyfunction]
fn cores() -> usize {
    rumortrace_core::pool::cores()
}

#[pymodule]
fn _core(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("Error", module.py().get_type::<Error>())?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("FEATURES", COLUMNS.to_vec())?;
    module.add("VIEWS", rumortrace_core::view::NAMES.to_vec())?;
    module.add("BASELINES", rumortrace_model::baselines::NAMES.to_vec())?;
    module.add("REMOVED", cascades::REMOVED)?;
    module.add("UNKNOWN", cascades::UNKNOWN)?;
    module.add("MOST_CANDIDATES", rumortrace_model::kernels::topk::MOST_CANDIDATES)?;
    module.add_class::<arrays::BatchArrays>()?;
    module.add_class::<arrays::SubgraphArrays>()?;
    module.add_class::<cascade::Node>()?;
    module.add_class::<cascade::PyCascade>()?;
    module.add_class::<Cascades>()?;
    module.add_class::<claims::Member>()?;
    module.add_class::<history::PyHistory>()?;
    module.add_class::<monitor::PyMemos>()?;
    module.add_class::<monitor::PyMonitor>()?;
    module.add_class::<monitor::Round>()?;
    module.add_class::<monitor::Taken>()?;
    module.add_class::<network::PyNetwork>()?;
    module.add_class::<network::PyTensor>()?;
    module.add_class::<network::TensorFile>()?;
    module.add_class::<ranker::PyRanker>()?;
    module.add_class::<ranker::Rankings>()?;
    module.add_class::<reader::Finished>()?;
    module.add_class::<reader::PyReader>()?;
    module.add_class::<tables::ArrowTable>()?;
    module.add_class::<summary::FormatReading>()?;
    module.add_class::<summary::Summary>()?;
    module.add_function(wrap_pyfunction!(claims::claims, module)?)?;
    module.add_function(wrap_pyfunction!(cores, module)?)?;
    module.add_function(wrap_pyfunction!(load_numpy, module)?)?;
    module.add_function(wrap_pyfunction!(simulate, module)?)?;
    kernels::add_to(module)?;
    result::add_to(module)
}
