//! Parquet and Arrow files.

use std::fmt::Display;
use std::io::{BufReader, Cursor};
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_array::RecordBatch;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::ArrowError;
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::file::reader::ChunkReader;
use rumortrace_core::error::Flaw;
use rumortrace_core::pool;

use super::arrow::{Batches, PIECE};
use crate::files::containers;
use crate::files::job::{Job, Tally};
use crate::rules::Rules;
use crate::sink::Sink;

/// This many rows are decoded while the ones before become posts.
const ROWS: usize = 8 * PIECE;
/// A table with no more columns than this is decoded whole.
const NARROW: usize = 32;

fn unreadable(rows: u64, error: impl Display) -> Flaw {
    Flaw::at(if rows > 0 { rows + 1 } else { 0 }, format!("not a readable Parquet or Arrow file ({error})"))
}

/// The decoders panic on some damaged files.
fn guarded<T>(decode: impl FnOnce() -> Result<T, ArrowError>) -> Result<T, ArrowError> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err(ArrowError::ParseError("it is damaged".into())))
}

fn read_batches(
    job: &Job,
    mut decoded: impl Iterator<Item = Result<RecordBatch, ArrowError>>,
    batches: &mut Batches,
    sink: &mut Sink,
) -> Result<(), Flaw> {
    let (mut decode, mut tally) = (|| guarded(|| decoded.next().transpose()), Tally::default());
    let mut next = decode();
    while let Some(batch) = next.map_err(|error| unreadable(batches.rows, error))?.filter(|_| !job.is_cancelled()) {
        let mut outcome = Ok(());
        next = pool::beside(|| outcome = batches.read(&batch, sink), &mut decode);
        outcome?;
        tally.count(job, sink)?;
    }
    Ok(())
}

/// `open` gives the file's bytes, each time anew.
pub fn read_parquet<R: ChunkReader + 'static>(
    job: &Job,
    open: impl Fn() -> Result<R, Flaw>,
    sink: &mut Sink,
) -> Result<(), Flaw> {
    let file = open()?;
    let metadata = guarded(|| Ok(ArrowReaderMetadata::load(&file, Default::default())?));
    let metadata = metadata.map_err(|error| unreadable(0, error))?;
    let builder = |file| ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata.clone());
    let mut batches = Batches::new(Rules::new(job.options));
    // In a wide table the first rows show which columns are needed, and only those are decoded for the rest.
    let is_wide = metadata.parquet_schema().num_columns() > NARROW;
    let first = match builder(file) {
        first if is_wide => first.with_batch_size(PIECE).with_limit(PIECE),
        whole => whole.with_batch_size(ROWS),
    };
    let first = guarded(|| Ok(first.build()?));
    read_batches(job, first.map_err(|error| unreadable(0, error))?, &mut batches, sink)?;
    if !is_wide || batches.rows < PIECE as u64 {
        return Ok(());
    }
    let wanted = metadata.schema().fields().iter().enumerate().filter(|(_, field)| batches.wants(field.name(), sink));
    let (columns, file) = (ProjectionMask::roots(metadata.parquet_schema(), wanted.map(|(place, _)| place)), open()?);
    let rest =
        guarded(|| Ok(builder(file).with_batch_size(ROWS).with_offset(PIECE).with_projection(columns).build()?));
    read_batches(job, rest.map_err(|error| unreadable(batches.rows, error))?, &mut batches, sink)
}

/// A Parquet file, an Arrow file or an Arrow stream, by its first bytes.
pub fn read(job: &Job, data: Vec<u8>, sink: &mut Sink) -> Result<(), Flaw> {
    containers::refuse_page(&data)?;
    if data.starts_with(b"PAR1") {
        let data = Bytes::from(data);
        return read_parquet(job, || Ok(data.clone()), sink);
    }
    let batches = &mut Batches::new(Rules::new(job.options));
    match data.starts_with(b"ARROW1") {
        true => read_batches(
            job,
            guarded(|| FileReader::try_new(Cursor::new(data), None)).map_err(|error| unreadable(0, error))?,
            batches,
            sink,
        ),
        false if data.starts_with(&[0xff; 4]) => read_batches(
            job,
            guarded(|| StreamReader::try_new(BufReader::new(&data[..]), None)).map_err(|error| unreadable(0, error))?,
            batches,
            sink,
        ),
        false => Err(unreadable(0, "it starts like neither")),
    }
}
