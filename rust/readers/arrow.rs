//! Arrow record batches, which is how Parquet files and data frames arrive.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, RecordBatch, RecordBatchReader};
use arrow_schema::{DataType, TimeUnit};

use super::Sink;
use super::cells::Cells;
use super::columns::{self, Options};
use crate::pool;
use crate::time::{Grain, SECOND, Time};
use crate::value::Value;

/// Rows that one worker takes at a time.
const PIECE: usize = 8192;

type Getter<'a> = Box<dyn Fn(usize) -> Value<'a> + Sync + Send + 'a>;

fn numbers<'a, T: ArrowPrimitiveType>(array: &'a dyn Array, convert: fn(T::Native) -> Value<'a>) -> Getter<'a> {
    let array = array.as_primitive::<T>();
    Box::new(move |row| convert(array.value(row)))
}

fn lists<'a>(values: &'a dyn Array, span: impl Fn(usize) -> [usize; 2] + Sync + Send + 'a) -> Getter<'a> {
    let item = getter(values);
    Box::new(move |row| Value::List((span(row)[0]..span(row)[1]).map(&item).collect()))
}

fn getter<'a>(array: &'a dyn Array) -> Getter<'a> {
    fn int<'a>(number: impl Into<i128>) -> Value<'a> {
        Value::whole(number.into())
    }
    fn moment<'a>(at: i64) -> Value<'a> {
        Value::Time(Time::exact(at))
    }
    let value: Getter = match array.data_type() {
        DataType::Utf8 => Box::new(|row| Value::Text(array.as_string::<i32>().value(row).into())),
        DataType::LargeUtf8 => Box::new(|row| Value::Text(array.as_string::<i64>().value(row).into())),
        DataType::Utf8View => Box::new(|row| Value::Text(array.as_string_view().value(row).into())),
        DataType::Boolean => Box::new(|row| Value::Bool(array.as_boolean().value(row))),
        DataType::Int8 => numbers::<Int8Type>(array, int),
        DataType::Int16 => numbers::<Int16Type>(array, int),
        DataType::Int32 => numbers::<Int32Type>(array, int),
        DataType::Int64 => numbers::<Int64Type>(array, int),
        DataType::UInt8 => numbers::<UInt8Type>(array, int),
        DataType::UInt16 => numbers::<UInt16Type>(array, int),
        DataType::UInt32 => numbers::<UInt32Type>(array, int),
        DataType::UInt64 => numbers::<UInt64Type>(array, int),
        DataType::Decimal128(_, 0) => numbers::<Decimal128Type>(array, int),
        DataType::Float32 => numbers::<Float32Type>(array, |number| Value::Float(number.into())),
        DataType::Float64 => numbers::<Float64Type>(array, Value::Float),
        DataType::Date32 => numbers::<Date32Type>(array, |day| {
            Value::Time(Time { at: i64::from(day).saturating_mul(86_400 * SECOND), grain: Grain::Day })
        }),
        DataType::Timestamp(TimeUnit::Second, _) => {
            numbers::<TimestampSecondType>(array, |at| moment(at.saturating_mul(SECOND)))
        }
        DataType::Timestamp(TimeUnit::Millisecond, _) => {
            numbers::<TimestampMillisecondType>(array, |at| moment(at.saturating_mul(1000)))
        }
        DataType::Timestamp(TimeUnit::Microsecond, _) => numbers::<TimestampMicrosecondType>(array, moment),
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            numbers::<TimestampNanosecondType>(array, |at| moment(at / 1000))
        }
        DataType::List(_) => {
            let list = array.as_list::<i32>();
            lists(list.values(), |row| [row, row + 1].map(|end| list.value_offsets()[end] as usize))
        }
        DataType::LargeList(_) => {
            let list = array.as_list::<i64>();
            lists(list.values(), |row| [row, row + 1].map(|end| list.value_offsets()[end] as usize))
        }
        DataType::Dictionary(..) if !array.as_any_dictionary().values().is_empty() => {
            let (keys, entry) =
                (array.as_any_dictionary().normalized_keys(), getter(array.as_any_dictionary().values()));
            Box::new(move |row| entry(keys[row]))
        }
        other => Box::new(move |_| Value::Broken(format!("a column of type {other} cannot be read"))),
    };
    match array.logical_nulls() {
        Some(nulls) => Box::new(move |row| if nulls.is_null(row) { Value::Null } else { value(row) }),
        None => value,
    }
}

pub fn read(batches: impl RecordBatchReader, options: &Options, sink: &mut Sink) -> Result<(), String> {
    let schema = batches.schema();
    let names = schema.fields().iter().map(|field| field.name().as_str());
    options.missing(names.clone())?;
    if !columns::identify(names.filter_map(|name| options.column(name)).map(|column| column.field)) {
        return Err("this table has no id column; name it with --column id=NAME".into());
    }
    let mut first = 1;
    for batch in batches {
        let batch = batch.map_err(|error| error.to_string())?;
        read_batch(&batch, first, options, sink);
        first += batch.num_rows() as u64;
    }
    Ok(())
}

/// Reads a batch whose first row has the number `first`.
fn read_batch(batch: &RecordBatch, first: u64, options: &Options, sink: &mut Sink) {
    let columns = batch.schema_ref().fields().iter().zip(batch.columns());
    let filled = columns.filter(|(_, array)| array.logical_null_count() < array.len());
    let getters: Vec<_> =
        filled.filter_map(|(field, array)| Some((options.column(field.name())?, getter(array)))).collect();
    let file = sink.table.file;
    let parts = pool::map((0..batch.num_rows()).step_by(PIECE).collect(), batch.num_rows(), |start| {
        let (mut sink, mut cells) = (Sink::of_file(file), Cells::default());
        for row in start..batch.num_rows().min(start + PIECE) {
            cells.clear();
            getters.iter().for_each(|(column, value)| cells.set(*column, value(row)));
            if !cells.is_empty() {
                cells.push(&mut sink, first + row as u64);
            }
        }
        sink
    });
    parts.into_iter().for_each(|part| sink.absorb(part));
}
