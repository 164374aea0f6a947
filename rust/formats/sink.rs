//! Where readers put rows, finished cascades and flaws.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use rumortrace_core::assemble::{Parts, Placed, build};
use rumortrace_core::cascade::Meta;
use rumortrace_core::dates::DateOrder;
use rumortrace_core::error::{Flaw, Problem};
use rumortrace_core::pool;
use rumortrace_core::post::Profile;
use rumortrace_core::table::{Entry, Group, Table};

use crate::record::Tape;
use crate::rules::Waiting;
use crate::understood::Understood;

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
    pub foreign: Vec<(u32, Option<Vec<u8>>)>,
    pub waiting: Waiting,
    waited: Vec<Waiting>,
    /// Each account's input, id, handle and profile.
    pub accounts: Vec<(u32, String, String, Profile)>,
    /// Ids that are no posts.
    pub markers: Vec<String>,
    pub understood: Understood,
    /// A tape to reuse from record to record.
    pub spare: Tape,
}

impl Sink {
    pub fn of_file(file: u32) -> Self {
        let mut sink = Self::default();
        sink.begin(file);
        sink
    }

    /// Reads each piece of an input into a sink of its own, in parallel if they hold enough `rows`.
    pub fn each<T: Send, U: Send>(
        pieces: Vec<T>,
        rows: usize,
        file: u32,
        read: impl Fn(T, &mut Self) -> U + Sync + Send,
    ) -> Vec<(Self, U)> {
        pool::map(pieces, rows, |piece| {
            let mut sink = Self::of_file(file);
            let outcome = read(piece, &mut sink);
            sink.table.trim();
            (sink, outcome)
        })
    }

    pub fn begin(&mut self, file: u32) {
        self.table.file = file;
    }

    pub fn skip(&mut self) -> Result<(), Flaw> {
        self.skipped.push(self.table.file);
        Ok(())
    }

    pub fn hand_over(&mut self, content: Option<Vec<u8>>) -> Result<(), Flaw> {
        self.foreign.push((self.table.file, content));
        Ok(())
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
        let mut parts = Parts::of("", table.entries().collect());
        parts.meta = Meta { has_versions: true, ..meta };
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
        self.foreign.append(&mut other.foreign);
        self.waited = self.take_waiting();
        self.waited.append(&mut other.take_waiting());
        self.accounts.append(&mut other.accounts);
        self.markers.append(&mut other.markers);
        self.understood.absorb(other.understood);
        other.flaws.into_iter().for_each(|(file, flaw)| self.record(file, flaw));
        for (file, count) in other.flaw_counts {
            *self.flaw_counts.entry(file).or_default() += count.saturating_sub(LISTED_FLAWS);
        }
    }

    /// Starts a new table, so that assembly can free the rows bit by bit. No group stays open.
    pub fn seal(&mut self) {
        if !self.table.groups.is_empty() {
            let file = self.table.file;
            self.full.push(std::mem::take(&mut self.table));
            self.begin(file);
        }
    }

    pub fn take_waiting(&mut self) -> Vec<Waiting> {
        if !self.waiting.rows.is_empty() {
            self.waited.push(std::mem::take(&mut self.waiting));
        }
        std::mem::take(&mut self.waited)
    }

    /// The tables that hold the current input's rows, the latest first.
    pub fn own_tables(&self) -> impl Iterator<Item = &Table> {
        let tables = self.full.iter().chain([&self.table]).rev().filter(|table| !table.rows.is_empty());
        tables.take_while(|table| table.rows.last().is_some_and(|row| row.file == self.table.file))
    }

    /// The current input's rows, the latest first.
    pub fn own_entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.own_tables()
            .flat_map(|table| table.entries_in(0..table.rows.len()).rev())
            .take_while(|entry| entry.row.file == self.table.file)
    }

    /// Forgets the current input's rows. An answer from a table that was not understood would be a guess.
    pub fn discard(&mut self) {
        let file = self.table.file;
        for table in self.full.iter_mut().chain([&mut self.table]) {
            table.rows.retain(|row| row.file != file);
            table.ambiguous.retain(|(row, ..)| *row < table.rows.len());
        }
        self.full.retain(|table| !table.rows.is_empty() || table.file != file);
        self.take_waiting();
    }

    /// Drops the sealed tables that `is_spent` picks, from the latest back to the `start`th.
    pub fn drop_tables(&mut self, start: usize, mut is_spent: impl FnMut(&Table) -> bool) -> usize {
        self.seal();
        self.full.extract_if(start.min(self.full.len()).., |table| is_spent(table)).for_each(drop);
        self.full.len()
    }

    /// Gives posts the handles and profiles of their accounts, and cuts their links to what is no post.
    fn complete(&mut self, tables: &mut [Table]) {
        if self.accounts.is_empty() && self.markers.is_empty() {
            return;
        }
        self.accounts.sort_by(|a, b| (&a.1, &a.2).cmp(&(&b.1, &b.2)));
        let mut accounts: HashMap<&str, (&str, Profile)> = HashMap::default();
        for (_, user, handle, profile) in self.accounts.iter().filter(|account| !account.1.is_empty()) {
            let known = accounts.entry(user).or_insert((handle, *profile));
            *known = (handle, known.1.merge(*profile));
        }
        let markers: HashSet<&str> = self.markers.iter().map(String::as_str).collect();
        for table in tables {
            let account = |entry: Entry| accounts.get(entry.user()).filter(|_| entry.handle().is_empty()).copied();
            let changes = table.entries().map(|entry| (account(entry), markers.contains(entry.parent()))).enumerate();
            for (row, (account, is_cut)) in
                changes.filter(|(_, (account, is_cut))| account.is_some() || *is_cut).collect::<Vec<_>>()
            {
                table.amend(row, |post| {
                    if let Some((handle, profile)) = account {
                        (post.handle, post.profile) = (handle.to_owned().into(), post.profile.merge(profile));
                    }
                    if is_cut {
                        post.parent = "".into();
                    }
                });
            }
        }
    }

    fn take_tables(&mut self) -> Vec<Table> {
        self.seal();
        std::mem::take(&mut self.full)
    }

    /// The tables, with each doubtful date read in the order that was given or that its file shows.
    pub fn take_dated_tables(&mut self, given: Option<DateOrder>) -> Vec<Table> {
        let mut tables = self.take_tables();
        self.complete(&mut tables);
        let mut shown: HashMap<u32, Option<DateOrder>> = HashMap::default();
        for &(file, order) in tables.iter().flat_map(|table| &table.orders) {
            shown.entry(file).and_modify(|known| *known = known.filter(|&known| known == order)).or_insert(Some(order));
        }
        let mut reported = None;
        for table in &mut tables {
            for (row, times, usual) in std::mem::take(&mut table.ambiguous) {
                let row = &mut table.rows[row];
                match given.or(shown.get(&row.file).copied().unwrap_or(usual)) {
                    Some(order) => row.time = Some(times[order as usize]),
                    None if reported.replace(row.file) == Some(row.file) => {}
                    None => {
                        let [day_first, month_first] = times.map(|time| time.to_iso());
                        let message = format!(
                            "time: this could be {day_first} or {month_first}; say which with --dates day-first or month-first"
                        );
                        self.record(row.file, Flaw::at(row.line.into(), message));
                    }
                }
            }
        }
        tables
    }

    /// Grows with anything that was read or reported.
    pub fn tally(&self) -> usize {
        self.flaws.len()
            + self.foreign.len()
            + self.accounts.len()
            + self.finished.len()
            + self.full.iter().chain([&self.table]).map(|table| table.rows.len()).sum::<usize>()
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
