//! Tables as JSON Lines, CSV, TSV, Parquet or Arrow, straight from their rows.

pub mod columnar;
pub mod delimited;
pub mod json;
pub mod posts;

use std::io::{self, Write};

use rumortrace_core::column::Column;
use rumortrace_core::error::Error;
use rumortrace_core::pool;

/// About this many rows are one thread's share at a time.
pub const PIECE_ROWS: usize = 4096;
/// This many pieces are held in memory before they are written.
const ROUND: usize = 16;

#[derive(Clone, Copy)]
pub enum Format {
    Json,
    Delimited(u8),
    Parquet,
    Arrow,
}

impl Format {
    pub fn named(name: &str) -> Result<Self, Error> {
        match name {
            "json" => Ok(Self::Json),
            "csv" => Ok(Self::Delimited(b',')),
            "tsv" => Ok(Self::Delimited(b'\t')),
            "parquet" => Ok(Self::Parquet),
            "arrow" => Ok(Self::Arrow),
            _ => Err(Error::Argument(format!("unknown format {name}"))),
        }
    }
}

/// Rows that come in pieces, so that threads can share them.
pub trait Table: Sync {
    type Row;

    fn columns(&self) -> &[Column<Self::Row>];
    fn pieces(&self) -> usize;
    fn each_row(&self, piece: usize, visit: impl FnMut(&Self::Row));

    /// Whether timestamps would say all that its times do.
    fn has_exact_times(&self) -> bool {
        false
    }
}

/// Converts the pieces in parallel, and hands them on in order.
fn each_piece<T: Send>(
    table: &impl Table,
    convert: impl Fn(usize) -> T + Sync + Send,
    mut take: impl FnMut(T) -> io::Result<()>,
) -> io::Result<()> {
    (0..table.pieces()).step_by(ROUND).try_for_each(|first| {
        let pieces = (first..table.pieces().min(first + ROUND)).collect();
        pool::map(pieces, PIECE_ROWS, &convert).into_iter().try_for_each(&mut take)
    })
}

pub fn write(table: &impl Table, format: Format, out: &mut (dyn Write + Send)) -> io::Result<()> {
    match format {
        Format::Json => each_piece(table, |piece| json::lines(table, piece), |lines| out.write_all(&lines)),
        Format::Delimited(delimiter) => {
            out.write_all(&delimited::header(table.columns(), delimiter))?;
            each_piece(table, |piece| delimited::rows(table, piece, delimiter), |rows| out.write_all(&rows))
        }
        Format::Parquet => columnar::write_parquet(table, out),
        Format::Arrow => columnar::write_arrow(table, out),
    }
}
