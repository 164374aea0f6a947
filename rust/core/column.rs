//! A table's schema as a list of columns. JSON, CSV, Arrow and Python's objects are all made from that one list.

use std::borrow::Cow;

use crate::time::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Flag,
    /// A whole number that is never negative.
    Count,
    Integer,
    Number,
    Text,
    Texts,
    /// A time: a timestamp where every row's is exact, and otherwise text.
    Moment,
    Day,
    /// Any value, held as JSON text.
    Json,
    /// A list of records with these fields.
    Records(&'static [(&'static str, Kind)]),
}

#[derive(Clone, Debug)]
pub enum Cell<'a> {
    Null,
    Flag(bool),
    Whole(u64),
    Number(f64),
    Text(Cow<'a, str>),
    Texts(Vec<&'a str>),
    /// A time, and how to spell it.
    Time(Time, fn(Time) -> String),
    Json(&'a str),
    /// The records' fields, and the cells of one record after another.
    Records(&'static [(&'static str, Kind)], Vec<Cell<'a>>),
}

impl<'a> Cell<'a> {
    /// An empty text is a missing value.
    pub fn known(text: &'a str) -> Self {
        if text.is_empty() { Self::Null } else { Self::Text(text.into()) }
    }

    pub fn of<T>(value: Option<T>, cell: impl FnOnce(T) -> Self) -> Self {
        value.map_or(Self::Null, cell)
    }
}

pub struct Column<R> {
    pub name: &'static str,
    pub kind: Kind,
    /// JSON and dicts leave it out where it is null.
    pub optional: bool,
    pub cell: for<'a> fn(&'a R) -> Cell<'a>,
}

impl<R> Clone for Column<R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Column<R> {}

impl<R> Column<R> {
    pub const fn always(name: &'static str, kind: Kind, cell: for<'a> fn(&'a R) -> Cell<'a>) -> Self {
        Self { name, kind, optional: false, cell }
    }

    pub const fn optional(name: &'static str, kind: Kind, cell: for<'a> fn(&'a R) -> Cell<'a>) -> Self {
        Self { name, kind, optional: true, cell }
    }
}

/// The cells of `row` that JSON and dicts show, each with its column's place.
pub fn shown<'a, R>(columns: &'a [Column<R>], row: &'a R) -> impl Iterator<Item = (usize, Cell<'a>)> {
    let cells = columns.iter().map(|column| (column.cell)(row)).enumerate();
    cells.filter(|(place, cell)| !(columns[*place].optional && matches!(cell, Cell::Null)))
}
