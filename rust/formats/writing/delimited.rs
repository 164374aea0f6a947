//! Rows as CSV or TSV, in which users' text stays text.

use super::{Table, json};
use rumortrace_core::column::{Cell, Column};

/// A spreadsheet would run such a cell as a formula, unless a quote comes first.
fn is_formula(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
}

/// A cell without the quote that `rows` adds.
pub fn unguarded(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(text)
}

pub fn header<R>(columns: &[Column<R>], delimiter: u8) -> Vec<u8> {
    let names: Vec<_> = columns.iter().map(|column| column.name.as_bytes()).collect();
    // The byte-order mark is how Excel knows UTF-8.
    ["\u{feff}".as_bytes(), &names.join(&delimiter), b"\r\n"].concat()
}

/// A list or an object is written as JSON.
pub fn rows(table: &impl Table, piece: usize, delimiter: u8) -> Vec<u8> {
    let mut writer =
        csv::WriterBuilder::new().delimiter(delimiter).terminator(csv::Terminator::CRLF).from_writer(vec![]);
    let (mut record, mut field) = (csv::ByteRecord::new(), Vec::new());
    table.each_row(piece, |row| {
        record.clear();
        for column in table.columns() {
            match (column.cell)(row) {
                Cell::Null => record.push_field(b""),
                Cell::Text(text) => push_text(&mut record, &text),
                Cell::Time(time, spell) => push_text(&mut record, &spell(time)),
                other => {
                    field.clear();
                    json::value(&mut field, &other);
                    record.push_field(&field);
                }
            }
        }
        writer.write_byte_record(&record).expect("memory takes any row");
    });
    writer.into_inner().expect("memory takes any row")
}

fn push_text(record: &mut csv::ByteRecord, text: &str) {
    match is_formula(text) {
        true => record.push_field(format!("'{text}").as_bytes()),
        false => record.push_field(text.as_bytes()),
    }
}
