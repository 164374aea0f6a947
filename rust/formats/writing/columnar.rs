//! Rows as Arrow's record batches, and those as Parquet and Arrow files.

use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::builder::*;
use arrow_array::{ArrayRef, ListArray, RecordBatch, StructArray};
use arrow_buffer::OffsetBuffer;
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{FileWriter, IpcWriteOptions};
use arrow_schema::{Field, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use super::{PIECE_ROWS, Table, each_piece};
use rumortrace_core::column::{Cell, Kind};
use rumortrace_core::time::DAY;

/// One column while it is filled.
enum Builder {
    Flag(BooleanBuilder),
    Count(UInt64Builder),
    Integer(Int64Builder),
    Number(Float64Builder),
    Text(StringBuilder),
    Texts(ListBuilder<StringBuilder>),
    Moment(TimestampMicrosecondBuilder),
    Day(Date32Builder),
    /// A builder for each field, and each row's number of records.
    Records(Vec<(&'static str, Builder)>, Vec<usize>),
}

impl Builder {
    fn new(kind: Kind, typed_times: bool) -> Self {
        match kind {
            Kind::Flag => Self::Flag(Default::default()),
            Kind::Count => Self::Count(Default::default()),
            Kind::Integer => Self::Integer(Default::default()),
            Kind::Number => Self::Number(Default::default()),
            Kind::Moment if typed_times => Self::Moment(TimestampMicrosecondBuilder::new().with_timezone("UTC")),
            Kind::Text | Kind::Json | Kind::Moment => Self::Text(Default::default()),
            Kind::Texts => Self::Texts(Default::default()),
            Kind::Day => Self::Day(Default::default()),
            Kind::Records(fields) => {
                Self::Records(fields.iter().map(|&(name, kind)| (name, Self::new(kind, typed_times))).collect(), vec![])
            }
        }
    }

    fn push(&mut self, cell: Cell) {
        match (self, cell) {
            (Self::Flag(column), Cell::Flag(flag)) => column.append_value(flag),
            (Self::Count(column), Cell::Whole(number)) => column.append_value(number),
            (Self::Integer(column), Cell::Whole(number)) => column.append_value(number as i64),
            (Self::Number(column), Cell::Number(number)) => column.append_value(number),
            (Self::Text(column), Cell::Text(text)) => column.append_value(text),
            (Self::Text(column), Cell::Json(json)) => column.append_value(json),
            (Self::Text(column), Cell::Time(time, spell)) => column.append_value(spell(time)),
            (Self::Texts(column), Cell::Texts(texts)) => column.append_value(texts.into_iter().map(Some)),
            (Self::Moment(column), Cell::Time(time, _)) => column.append_value(time.at),
            (Self::Day(column), Cell::Time(time, _)) => column.append_value(time.at.div_euclid(DAY) as i32),
            (Self::Records(fields, counts), Cell::Records(_, cells)) => {
                counts.push(cells.len() / fields.len());
                (0..fields.len()).cycle().zip(cells).for_each(|(field, cell)| fields[field].1.push(cell));
            }
            (Self::Flag(column), Cell::Null) => column.append_null(),
            (Self::Count(column), Cell::Null) => column.append_null(),
            (Self::Integer(column), Cell::Null) => column.append_null(),
            (Self::Number(column), Cell::Null) => column.append_null(),
            (Self::Text(column), Cell::Null) => column.append_null(),
            (Self::Texts(column), Cell::Null) => column.append_null(),
            (Self::Moment(column), Cell::Null) => column.append_null(),
            (Self::Day(column), Cell::Null) => column.append_null(),
            (_, cell) => unreachable!("{cell:?} is not of its column's kind"),
        }
    }

    /// The column so far. The builder starts again.
    fn finish(&mut self) -> ArrayRef {
        match self {
            Self::Flag(column) => Arc::new(column.finish()),
            Self::Count(column) => Arc::new(column.finish()),
            Self::Integer(column) => Arc::new(column.finish()),
            Self::Number(column) => Arc::new(column.finish()),
            Self::Text(column) => Arc::new(column.finish()),
            Self::Texts(column) => Arc::new(column.finish()),
            Self::Moment(column) => Arc::new(column.finish()),
            Self::Day(column) => Arc::new(column.finish()),
            Self::Records(fields, counts) => {
                let records: ArrayRef = Arc::new(StructArray::from(batch(fields)));
                let item = Field::new_list_field(records.data_type().clone(), true);
                Arc::new(ListArray::new(item.into(), OffsetBuffer::from_lengths(counts.drain(..)), records, None))
            }
        }
    }
}

fn batch(builders: &mut [(&str, Builder)]) -> RecordBatch {
    let columns = builders.iter_mut().map(|(name, builder)| (*name, builder.finish(), true));
    RecordBatch::try_from_iter_with_nullable(columns).expect("the columns are of one length")
}

/// A table as Arrow holds it. Its types do not depend on which values happen to be null.
pub struct Columnar<'a, T> {
    pub table: &'a T,
    /// Times are timestamps, and not text.
    pub typed_times: bool,
}

impl<'a, T: Table> Columnar<'a, T> {
    pub fn of(table: &'a T) -> Self {
        Self { table, typed_times: table.has_exact_times() }
    }

    fn builders(&self) -> Vec<(&'static str, Builder)> {
        self.table.columns().iter().map(|column| (column.name, Builder::new(column.kind, self.typed_times))).collect()
    }

    pub fn schema(&self) -> SchemaRef {
        batch(&mut self.builders()).schema()
    }

    /// A huge cascade is one piece, and is cut here: a batch's texts must stay within 32-bit offsets.
    fn batches(&self, piece: usize) -> Vec<RecordBatch> {
        let (mut builders, mut batches, mut rows) = (self.builders(), Vec::new(), 0);
        self.table.each_row(piece, |row| {
            if rows == 4 * PIECE_ROWS {
                batches.push(batch(&mut builders));
                rows = 0;
            }
            builders.iter_mut().zip(self.table.columns()).for_each(|(own, column)| own.1.push((column.cell)(row)));
            rows += 1;
        });
        batches.push(batch(&mut builders));
        batches
    }

    pub fn each_batch(&self, mut take: impl FnMut(RecordBatch) -> io::Result<()>) -> io::Result<()> {
        each_piece(self.table, |piece| self.batches(piece), |batches| batches.into_iter().try_for_each(&mut take))
    }
}

pub fn write_parquet(table: &impl Table, out: &mut (dyn Write + Send)) -> io::Result<()> {
    let (columnar, settings) = (Columnar::of(table), WriterProperties::builder().set_compression(Compression::SNAPPY));
    let mut writer = ArrowWriter::try_new(out, columnar.schema(), Some(settings.build()))?;
    columnar.each_batch(|batch| Ok(writer.write(&batch)?))?;
    Ok(writer.close().map(drop)?)
}

pub fn write_arrow(table: &impl Table, out: &mut (dyn Write + Send)) -> io::Result<()> {
    let columnar = Columnar::of(table);
    let options = IpcWriteOptions::default().try_with_compression(Some(CompressionType::LZ4_FRAME));
    let writer = options.and_then(|options| FileWriter::try_new_with_options(out, &columnar.schema(), options));
    let mut writer = writer.map_err(io::Error::other)?;
    columnar.each_batch(|batch| writer.write(&batch).map_err(io::Error::other))?;
    writer.finish().map_err(io::Error::other)
}
