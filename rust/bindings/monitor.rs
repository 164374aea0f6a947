//! The live cascades behind `rumortrace.Monitor`, which locks around every call.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rumortrace_formats::{Lines, Parser, Rules, Sink, Understood};
use rumortrace_model::answer::Answer;
use rumortrace_stream::{Due, Memos, Monitor, Updates};

use super::cascades::Cascades;
use super::reader::{Columns, options};
use super::refused;
use super::result::PyAnswer;
use super::rows::add_rows;
use super::summary::{Counts, Summary};

#[pyclass(name = "Monitor", module = "rumortrace._core")]
pub struct PyMonitor {
    monitor: Monitor,
    updates: Updates,
    #[pyo3(get)]
    memos: Py<PyMemos>,
    /// Dicts go through its rules too, so that a table is worked out once.
    lines: Lines,
    most_rows: usize,
    understood: Understood,
    counts: Counts,
}

/// Each problem's line and message.
type Problems = Vec<(u64, String)>;

#[pyclass(name = "Memos", module = "rumortrace._core")]
#[derive(Default)]
pub struct PyMemos(pub Memos);

#[pyclass(module = "rumortrace._core", frozen, get_all)]
pub struct Taken {
    rows: usize,
    problems: Problems,
    next_line: u64,
}

/// The cascades that need an answer now.
#[pyclass(module = "rumortrace._core")]
pub struct Round {
    /// Each with its last answer, if that still holds.
    due: Vec<(Due, Option<Answer>)>,
    /// Names that no longer stand for a cascade.
    void: Vec<String>,
    lasts: bool,
    #[pyo3(get)]
    problems: Problems,
    #[pyo3(get)]
    results: Vec<Py<PyAnswer>>,
    #[pyo3(get)]
    updates: Vec<Py<PyAnswer>>,
}

#[pymethods]
impl Round {
    fn __len__(&self) -> usize {
        self.due.len()
    }

    fn unanswered(&self) -> Cascades {
        let open = self.due.iter().filter(|(_, known)| known.is_none());
        open.map(|(due, _)| due.cascade.clone()).collect::<Vec<_>>().into()
    }

    fn outdated(&self) -> Vec<&str> {
        let replaced = self.due.iter().flat_map(|(due, _)| &due.replaces).chain(&self.void).map(String::as_str);
        replaced.chain(self.due.iter().map(|(due, _)| due.cascade.meta.name.as_str())).collect()
    }

    fn arrivals(&self) -> Vec<f64> {
        self.due.iter().filter_map(|(due, _)| due.since).collect()
    }

    fn finished(&self) -> usize {
        self.due.iter().filter(|(due, _)| due.is_final).count()
    }
}

impl PyMonitor {
    fn take(&mut self, mut sink: Sink, now: f64) -> Taken {
        self.lines.rules.forgive();
        let tables = sink.take_dated_tables(self.lines.rules.options.date_order);
        self.monitor.ingest(&tables, now, self.most_rows);
        for entry in tables.iter().flat_map(|table| table.entries()).filter(|entry| entry.is_seen()) {
            let [posts, links, times] = self.counts;
            self.counts =
                [posts + 1, links + entry.neighbours().count(), times + usize::from(entry.row.time.is_some())];
        }
        let problems = sink.problems(&|_| String::new()).into_iter().map(|problem| (problem.line, problem.message));
        self.understood.absorb(sink.understood);
        self.understood.compact();
        let rows = tables.iter().map(|table| table.rows.len()).sum();
        Taken { rows, problems: problems.collect(), next_line: self.lines.line }
    }
}

#[pymethods]
impl PyMonitor {
    #[new]
    fn new(
        py: Python,
        most_rows: usize,
        columns: Option<Columns>,
        mapping: Option<&str>,
        dates: Option<&str>,
    ) -> PyResult<Self> {
        let lines = Lines::new(Rules::new(&Arc::new(options(columns, mapping, dates)?)));
        let (monitor, updates, understood, counts) = Default::default();
        Ok(Self { monitor, updates, memos: Py::new(py, PyMemos::default())?, lines, most_rows, understood, counts })
    }

    fn add_lines(&mut self, py: Python, data: &[u8], first: u64, now: f64) -> Taken {
        py.detach(|| {
            let mut sink = Sink::default();
            self.lines.line = first;
            if let Err(flaw) = self.lines.parse(&mut data.to_vec(), true, &mut sink) {
                sink.flaw(flaw);
            }
            self.lines.line += u64::from(data.last().is_some_and(|&last| last != b'\n'));
            self.take(sink, now)
        })
    }

    fn add_rows<'py>(&mut self, rows: &Bound<'py, PyAny>, plain: &Bound<'py, PyAny>, now: f64) -> PyResult<Taken> {
        let mut sink = Sink::default();
        add_rows(rows, plain, &mut self.lines.rules, &mut sink)?;
        Ok(rows.py().detach(|| self.take(sink, now)))
    }

    fn summary(&self) -> Summary {
        Summary::of(&self.understood, &[], self.counts)
    }

    fn unseen_column(&self) -> Option<String> {
        self.lines.rules.options.check_seen().err().filter(|_| self.counts[0] > 1)
    }

    fn due(&mut self, py: Python, now: f64, expiry: f64, flush: bool, lasts: bool) -> Round {
        let mut due = py.detach(|| {
            if flush {
                self.monitor.flush(now)
            } else {
                self.monitor.expire(expiry)
            }
            self.monitor.take_due(now)
        });
        let conflicts = due.iter_mut().flat_map(|due| due.conflicts.drain(..));
        let problems = conflicts.map(|conflict| (conflict.line.into(), conflict.message)).collect();
        let (due, emptied): (Vec<_>, Vec<_>) = due.into_iter().partition(|due| due.cascade.posts() > 0);
        let (memos, void) = (&mut self.memos.borrow_mut(py).0, emptied.into_iter().flat_map(|due| due.replaces));
        let void: Vec<_> = void.collect();
        for name in &void {
            self.updates.forget(name);
            memos.take(name);
        }
        let due = due.into_iter().map(|due| {
            memos.prepare(&due);
            let known = self.updates.unchanged(&due).filter(|_| lasts);
            (due, known)
        });
        Round { due: due.collect(), void, lasts, problems, results: Vec::new(), updates: Vec::new() }
    }

    fn answer(&mut self, py: Python, round: &mut Round, fresh: Vec<Py<PyAnswer>>) -> PyResult<()> {
        let (memos, mut fresh) = (&mut self.memos.borrow_mut(py).0, fresh.iter().map(|result| result.get().0.clone()));
        for (due, known) in &mut round.due {
            let mut answer = known.take().or_else(|| fresh.next()).expect("a result for each unanswered cascade");
            let is_news = self.updates.is_news(due, &mut answer, round.lasts);
            if due.is_final {
                memos.take(&answer.cascade);
            }
            let result = Py::new(py, PyAnswer(answer))?;
            round.updates.extend(is_news.then(|| result.clone_ref(py)));
            round.results.push(result);
        }
        Ok(())
    }

    fn overtaken(&mut self, name: &str) {
        self.updates.overtaken(name);
    }

    fn next_due(&self) -> Option<f64> {
        self.monitor.next_due()
    }

    fn held(&self) -> (usize, usize) {
        (self.monitor.cascades(), self.monitor.rows)
    }

    fn pack<'py>(&mut self, py: Python<'py>, note: &str, line: u64) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &py.detach(|| self.monitor.pack(note, line)))
    }

    fn unpack(&mut self, py: Python, packed: &[u8], origin: &str, now: f64) -> PyResult<(String, u64)> {
        let (note, line);
        (self.monitor, note, line) = Monitor::unpack(origin, packed, now).map_err(refused)?;
        (self.updates, *self.memos.borrow_mut(py)) = Default::default();
        Ok((note, line))
    }
}
