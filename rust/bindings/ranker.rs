//! Stages 0 to 2 in one call.

use std::sync::Arc;

use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::Error;
use super::arrays::{flat, matrix};
use super::cascades::Cascades;
use super::history::PyHistory;
use super::monitor::PyMemos;
use super::network::PyNetwork;
use super::result::PyAnswer;
use rumortrace_core::cascade::{Cascade, fixed_hash};
use rumortrace_core::pool;
use rumortrace_model::features::WIDTH;
use rumortrace_model::history::Past;
use rumortrace_model::kernels::topk::{Gate, Verdict};
use rumortrace_model::ranker::{Job, Ranker};
use rumortrace_model::ranking::{Calibration, Ranking};

/// Between two looks at Ctrl-C and at the progress bar, about this many nodes are ranked.
const ROUND_NODES: usize = 200_000;
/// A thread is woken for no fewer nodes than this.
const THREAD_NODES: usize = 150;

/// A `Gate` of Python's.
#[derive(FromPyObject)]
struct PyGate {
    k: usize,
    threshold: f64,
    paper: bool,
}

/// A `Ranking` of Python's, for one batch.
#[derive(FromPyObject)]
struct Ranked<'py> {
    scores: PyReadonlyArray1<'py, f32>,
    probabilities: PyReadonlyArray1<'py, f32>,
    top: PyReadonlyArray2<'py, i32>,
    entropy: PyReadonlyArray1<'py, f32>,
    uncertain: PyReadonlyArray1<'py, bool>,
    absent: Option<PyReadonlyArray1<'py, f32>>,
}

/// Rankings as flat arrays, each made when it is asked for.
#[pyclass(module = "rumortrace._core", frozen)]
pub struct Rankings {
    each: Vec<Ranking>,
    k: usize,
}

impl Rankings {
    fn joined<T: Copy>(&self, part: impl Fn(&Ranking) -> &[T]) -> Vec<T> {
        self.each.iter().map(part).collect::<Vec<_>>().concat()
    }
}

#[pymethods]
impl Rankings {
    #[getter]
    fn scores(&self, py: Python) -> Py<PyArray1<f32>> {
        flat(py, self.joined(|ranking| &ranking.scores))
    }
    #[getter]
    fn probabilities(&self, py: Python) -> Py<PyArray1<f32>> {
        flat(py, self.joined(|ranking| &ranking.probabilities))
    }
    #[getter]
    fn top(&self, py: Python) -> PyResult<Py<PyArray2<i32>>> {
        matrix(py, self.joined(|ranking| &ranking.top), [self.each.len(), self.k])
    }
    #[getter]
    fn entropy(&self, py: Python) -> Py<PyArray1<f32>> {
        flat(py, self.each.iter().map(|ranking| ranking.verdict.entropy).collect())
    }
    #[getter]
    fn uncertain(&self, py: Python) -> Py<PyArray1<bool>> {
        flat(py, self.each.iter().map(|ranking| ranking.verdict.uncertain).collect())
    }
    #[getter]
    fn absent(&self, py: Python) -> Option<Py<PyArray1<f32>>> {
        Some(flat(py, self.each.iter().map(|ranking| ranking.absent).collect::<Option<_>>()?))
    }
}

#[pyclass(name = "Ranker", module = "rumortrace._core", frozen)]
pub struct PyRanker {
    ranker: Ranker,
    threads: usize,
}

impl PyRanker {
    fn jobs<'a>(
        &self,
        cascades: &'a [Arc<Cascade>],
        past: Option<&'a Past>,
        extra: Option<&'a PyReadonlyArray2<f32>>,
    ) -> PyResult<Vec<Job<'a>>> {
        let width = self.ranker.scorer.as_ref().filter(|_| extra.is_some()).map_or(0, |scorer| scorer.extra_width());
        let mut rest = extra.map_or(Ok(&[][..]), PyReadonlyArray2::as_slice)?;
        let jobs = cascades.iter().map(|cascade| {
            let extra = rest.split_off(..cascade.size() * width)?;
            Some(Job { cascade, past, extra, memo: None })
        });
        jobs.collect::<Option<_>>().ok_or_else(|| Error::new_err(format!("expected {width} numbers for each node")))
    }

    /// Runs `work` on each job with the GIL released, and calls `progress` with the number done and the whole.
    fn run<T: Send>(
        &self,
        py: Python,
        jobs: Vec<Job>,
        progress: Option<&Bound<PyAny>>,
        work: impl Fn(Job) -> T + Sync,
    ) -> PyResult<Vec<T>> {
        let (count, mut jobs, mut done) = (jobs.len(), jobs.into_iter(), Vec::new());
        while done.len() < count {
            let mut nodes = 0;
            let fits = |job: &&Job| {
                let before = nodes;
                nodes += job.cascade.size();
                before < ROUND_NODES
            };
            let length = jobs.as_slice().iter().take_while(fits).count().max(self.threads);
            let (round, threads) =
                (jobs.by_ref().take(length).collect::<Vec<_>>(), self.threads.min(nodes / THREAD_NODES));
            done.append(
                &mut py.detach(|| pool::map_on(threads, round, |job| fixed_hash(&job.cascade.meta.name), &work)),
            );
            py.check_signals()?;
            progress.map(|progress| progress.call1((done.len(), count))).transpose()?;
        }
        Ok(done)
    }
}

fn unscored() -> PyErr {
    Error::new_err("the model gave no score that is a number")
}

#[pymethods]
impl PyRanker {
    #[new]
    #[pyo3(signature = (scorer, opening, *, gate, threads, temperature, absent_fit, mass, names_sets))]
    #[expect(clippy::too_many_arguments)]
    fn new(
        scorer: Option<&PyNetwork>,
        opening: Option<&PyNetwork>,
        gate: PyGate,
        threads: usize,
        temperature: f32,
        absent_fit: Option<[f64; 2]>,
        mass: Option<f64>,
        names_sets: bool,
    ) -> Self {
        let [scorer, opening] = [scorer, opening].map(|network| network.map(|network| network.0.clone()));
        let gate = Gate { k: gate.k, threshold: gate.threshold, paper: gate.paper };
        let calibration = Calibration { absent_fit: absent_fit.map(Into::into), mass, names_sets };
        Self { ranker: Ranker { scorer, opening, temperature, gate, calibration }, threads }
    }

    #[pyo3(signature = (cascades, history=None, progress=None, memos=None, extra=None))]
    fn answers(
        &self,
        py: Python,
        cascades: &Cascades,
        history: Option<&PyHistory>,
        progress: Option<&Bound<PyAny>>,
        mut memos: Option<PyRefMut<PyMemos>>,
        extra: Option<PyReadonlyArray2<f32>>,
    ) -> PyResult<Vec<PyAnswer>> {
        let past = history.map(|history| history.past(py));
        let mut lent: Vec<_> = (memos.iter_mut())
            .flat_map(|memos| cascades.0.iter().map(|cascade| memos.0.take(&cascade.meta.name)))
            .collect();
        let mut jobs = self.jobs(&cascades.0, past.as_ref(), extra.as_ref())?;
        jobs.iter_mut().zip(&mut lent).for_each(|(job, memo)| job.memo = memo.as_deref_mut());
        let answers = self.run(py, jobs, progress, |job| self.ranker.answer(job))?;
        if let Some(memos) = &mut memos {
            let lent = cascades.0.iter().zip(lent).filter_map(|(cascade, memo)| Some((&cascade.meta.name, memo?)));
            lent.for_each(|(name, memo)| memos.0.put(name, memo));
        }
        answers.into_iter().map(|answer| answer.map(PyAnswer).ok_or_else(unscored)).collect()
    }

    #[pyo3(signature = (cascades, extra=None))]
    fn rank(&self, py: Python, cascades: &Cascades, extra: Option<PyReadonlyArray2<f32>>) -> PyResult<Rankings> {
        let jobs = self.jobs(&cascades.0, None, extra.as_ref())?;
        let each = self.run(py, jobs, None, |job| self.ranker.rank(job, |ranking, _| ranking.clone()))?;
        Ok(Rankings { each: each.into_iter().collect::<Option<_>>().ok_or_else(unscored)?, k: self.ranker.gate.k })
    }

    fn answers_from(&self, cascades: &Cascades, ranked: Ranked, x: PyReadonlyArray2<f32>) -> PyResult<Vec<PyAnswer>> {
        let (scores, probabilities, x) = (ranked.scores.as_slice()?, ranked.probabilities.as_slice()?, x.as_slice()?);
        let (top, entropy, uncertain) = (ranked.top.as_array(), ranked.entropy.as_array(), ranked.uncertain.as_array());
        let mut end = 0;
        let answers = cascades.0.iter().enumerate().map(|(place, cascade)| {
            let start = end;
            end += cascade.size();
            let ranking = Ranking {
                scores: scores[start..end].into(),
                probabilities: probabilities[start..end].into(),
                top: top.row(place).to_vec(),
                verdict: Verdict { entropy: entropy[place], uncertain: uncertain[place] },
                absent: ranked.absent.as_ref().map(|absent| absent.as_array()[place]),
            };
            let answer = ranking.answer(cascade, &x[start * WIDTH..end * WIDTH], self.ranker.calibration);
            answer.map(PyAnswer).ok_or_else(unscored)
        });
        answers.collect()
    }
}
