//! Where readers put rows, finished cascades and flaws.

use std::sync::Arc;

use foldhash::HashMap;

use crate::assemble::{Parts, Placed, build};
use crate::cascade::Meta;
use crate::error::{Flaw, Problem};
use crate::table::{Group, Table};

/// Flaws of one file past this many are counted, not listed.
const LISTED_FLAWS: usize = 100;

#[derive(Default)]
pub struct Sink {
    pub table: Table,
    full: Vec<Table>,
    pub finished: Vec<Placed>,
    pub flaws: Vec<(u32, Flaw)>,
    flaw_counts: HashMap<u32, usize>,
    pub skipped: Vec<u32>,
}

impl Sink {
    pub fn of_file(file: u32) -> Self {
        let mut sink = Self::default();
        sink.begin(file);
        sink
    }

    pub fn begin(&mut self, file: u32) {
        self.table.file = file;
    }

    pub fn skip(&mut self) {
        self.skipped.push(self.table.file);
    }

    pub fn flaw(&mut self, flaw: Flaw) {
        self.record(self.table.file, flaw);
    }

    fn record(&mut self, file: u32, flaw: Flaw) {
        let count = self.flaw_counts.entry(file).or_default();
        *count += 1;
        if *count <= LISTED_FLAWS {
            self.flaws.push((file, flaw));
        }
    }

    /// Reads one file of the open group. If that fails, the group's answer will say so.
    pub fn part(&mut self, read: impl FnOnce(&mut Table) -> Result<(), Flaw>) -> Result<(), Flaw> {
        read(&mut self.table).inspect_err(|_| self.table.groups.last_mut().expect("a group is open").meta.damaged += 1)
    }

    /// Reads a file that holds a whole cascade and builds it at once, so its rows need not be kept.
    pub fn whole(&mut self, meta: Meta, read: impl FnOnce(&mut Table) -> Result<(), Flaw>) -> Result<(), Flaw> {
        let mut table = Table::default();
        table.open(Group::default());
        read(&mut table)?;
        if table.rows.is_empty() {
            return Err(Flaw::at(0, "this cascade has no posts"));
        }
        let mut parts = Parts::of(String::new(), table.entries().collect());
        parts.meta = meta;
        let (cascade, conflicts) = build(parts);
        conflicts.into_iter().for_each(|conflict| self.flaw(Flaw::at(conflict.line.into(), conflict.message)));
        self.finished.push(((self.table.file, self.finished.len() as u32), Arc::new(cascade)));
        Ok(())
    }

    /// Appends what `other` holds.
    pub fn absorb(&mut self, mut other: Self) {
        self.full = self.take_tables();
        self.full.append(&mut other.take_tables());
        self.finished.append(&mut other.finished);
        self.skipped.append(&mut other.skipped);
        other.flaws.into_iter().for_each(|(file, flaw)| self.record(file, flaw));
        for (file, count) in other.flaw_counts {
            *self.flaw_counts.entry(file).or_default() += count.saturating_sub(LISTED_FLAWS);
        }
    }

    pub fn take_tables(&mut self) -> Vec<Table> {
        if !self.table.groups.is_empty() {
            let file = self.table.file;
            self.full.push(std::mem::take(&mut self.table));
            self.begin(file);
        }
        std::mem::take(&mut self.full)
    }

    pub fn rows(&self) -> usize {
        self.finished.len() + self.full.iter().chain([&self.table]).map(|table| table.rows.len()).sum::<usize>()
    }

    pub fn problems(&mut self, name: &dyn Fn(u32) -> String) -> Vec<Problem> {
        let mut flaws = std::mem::take(&mut self.flaws);
        for (file, count) in self.flaw_counts.drain().filter(|&(_, count)| count > LISTED_FLAWS) {
            flaws.push((
                file,
                Flaw::at(0, format!("{} more problems in this file are not listed", count - LISTED_FLAWS)),
            ));
        }
        flaws.sort_by_key(|(file, flaw)| (*file, flaw.line.wrapping_sub(1)));
        flaws
            .into_iter()
            .map(|(file, flaw)| Problem { path: name(file), line: flaw.line, message: flaw.message })
            .collect()
    }
}
