//! Python's dicts as records.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString};
use rumortrace_formats::record::{Leaf, Node, ROOT, Tape};
use rumortrace_formats::{Place, Rules, SAMPLED, Sink};

/// A dict may hold itself, so its depth and its size are bounded.
const DEEPEST: usize = 10_000;
const MOST_VALUES: usize = 20_000_000;

/// Objects and lists whose content is still to be laid out, each with its node and its depth.
type Open<'py> = Vec<(Bound<'py, PyAny>, Node, usize)>;

/// The test for `str` itself needs no call into Python, and the one for its subclasses does.
#[inline(always)]
fn as_text<'a, 'py>(object: &'a Bound<'py, PyAny>) -> Option<&'a Bound<'py, PyString>> {
    object.cast_exact().ok().or_else(|| object.cast().ok())
}

/// A value as a leaf, and the dict or list to fill it from. `plain` reduces any other type to one that JSON has.
#[inline(always)]
fn leaf<'py>(
    object: Bound<'py, PyAny>,
    plain: &Bound<'py, PyAny>,
    tape: &mut Tape,
) -> PyResult<(Leaf, Option<Bound<'py, PyAny>>)> {
    let leaf = if let Some(text) = as_text(&object) {
        tape.text(&text.to_str().map_or_else(|_| text.to_string_lossy(), Into::into))
    } else if object.is_none() {
        Leaf::Null
    } else if let Ok(flag) = object.cast::<PyBool>() {
        Leaf::Bool(flag.is_true())
    } else if object.is_instance_of::<PyInt>() {
        object.extract::<i64>().map_or_else(|_| tape.text(&object.to_string()), Leaf::Int)
    } else if object.is_instance_of::<PyDict>() {
        return Ok((Leaf::OBJECT, Some(object)));
    } else if object.is_instance_of::<PyList>() {
        return Ok((Leaf::LIST, Some(object)));
    } else if let Ok(number) = object.cast::<PyFloat>() {
        Leaf::Float(number.value())
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        tape.binary(bytes.as_bytes())
    } else if object.get_type().name()? == "float32" {
        Leaf::Single(object.extract()?)
    } else {
        return unusual_leaf(object, plain, tape);
    };
    Ok((leaf, None))
}

#[cold]
fn unusual_leaf<'py>(
    object: Bound<'py, PyAny>,
    plain: &Bound<'py, PyAny>,
    tape: &mut Tape,
) -> PyResult<(Leaf, Option<Bound<'py, PyAny>>)> {
    leaf(plain.call1((object,))?, plain, tape)
}

fn lay_out<'py>(
    row: Bound<'py, PyAny>,
    plain: &Bound<'py, PyAny>,
    tape: &mut Tape,
    open: &mut Open<'py>,
) -> PyResult<()> {
    tape.restart(Leaf::Null);
    let (root, inner) = leaf(row, plain, tape)?;
    tape.set(ROOT, root);
    open.extend(inner.map(|inner| (inner, ROOT, 0)));
    while let Some((object, node, depth)) = open.pop() {
        if depth > DEEPEST || tape.mark().0 > MOST_VALUES {
            let cause = tape.broken("nested or repeated past the limit; does it hold itself?");
            tape.set(node, cause);
        } else if let Ok(fields) = object.cast::<PyDict>() {
            for (name, value) in fields {
                let (leaf, inner) = leaf(value, plain, tape)?;
                let own = match as_text(&name).and_then(|name| name.to_str().ok()) {
                    Some(name) => tape.field(node, name, leaf),
                    None => tape.field(node, &name.to_string(), leaf),
                };
                open.extend(inner.map(|inner| (inner, own, depth + 1)));
            }
        } else {
            for item in object.cast::<PyList>()? {
                let (leaf, inner) = leaf(item, plain, tape)?;
                let own = tape.item(node, leaf);
                open.extend(inner.map(|inner| (inner, own, depth + 1)));
            }
        }
    }
    Ok(())
}

pub fn add_rows<'py>(
    rows: &Bound<'py, PyAny>,
    plain: &Bound<'py, PyAny>,
    rules: &mut Rules,
    sink: &mut Sink,
) -> PyResult<()> {
    let (mut tape, mut open, mut outcome) = (Tape::with_room(), Vec::new(), Ok(()));
    let count = rows.cast::<PyList>().map_or(0, |rows| rows.len());
    sink.table.reserve(count, 64 * count);
    for (row, number) in rows.try_iter()?.zip(1..) {
        lay_out(row?, plain, &mut tape, &mut open)?;
        rules.read(tape.record(&[], true), Place::line(number), sink);
        if number % SAMPLED as u64 == 0 {
            rows.py().check_signals()?;
            outcome = rules.settle(sink);
            if outcome.is_err() {
                break;
            }
        }
    }
    outcome.and_then(|()| rules.settle(sink)).unwrap_or_else(|flaw| sink.flaw(flaw));
    Ok(())
}
