//! Rows as JSON Lines.

use std::borrow::Borrow;

use serde::Serialize;

use super::Table;
use rumortrace_core::column::{Cell, shown};

fn plain(out: &mut Vec<u8>, value: &impl Serialize) {
    jiter::serde::write_to_vec(out, value).expect("strings and numbers serialise");
}

/// The names are our own, and need no escapes.
fn object<'a>(out: &mut Vec<u8>, fields: impl Iterator<Item = (&'a str, impl Borrow<Cell<'a>>)>) {
    out.push(b'{');
    for (place, (name, cell)) in fields.enumerate() {
        out.extend_from_slice(if place == 0 { b"\"" } else { b",\"" });
        out.extend_from_slice(name.as_bytes());
        out.extend_from_slice(b"\":");
        value(out, cell.borrow());
    }
    out.push(b'}');
}

pub fn value(out: &mut Vec<u8>, cell: &Cell) {
    match cell {
        Cell::Null => plain(out, &()),
        Cell::Flag(flag) => plain(out, flag),
        Cell::Whole(number) => plain(out, number),
        Cell::Number(number) => plain(out, number),
        Cell::Text(text) => plain(out, text),
        Cell::Texts(texts) => plain(out, texts),
        Cell::Time(time, spell) => plain(out, &spell(*time)),
        Cell::Json(json) => out.extend_from_slice(json.as_bytes()),
        Cell::Records(fields, cells) => {
            out.push(b'[');
            for (place, record) in cells.chunks(fields.len()).enumerate() {
                out.extend((place > 0).then_some(b','));
                object(out, fields.iter().map(|field| field.0).zip(record));
            }
            out.push(b']');
        }
    }
}

pub fn lines(table: &impl Table, piece: usize) -> Vec<u8> {
    let (columns, mut out) = (table.columns(), Vec::new());
    table.each_row(piece, |row| {
        object(&mut out, shown(columns, row).map(|(place, cell)| (columns[place].name, cell)));
        out.push(b'\n');
    });
    out
}
