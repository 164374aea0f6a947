//! Rows become cascades: first decide which rows belong together, then build each cascade.

mod build;
mod loose;

use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

pub use build::{Conflict, Parts, build};
pub use loose::connected;

use crate::cascade::Cascade;
use crate::error::quote;
use crate::pool;
use crate::table::{Group, Table};

/// A cascade with the input and line where it first appears.
pub type Placed = ((u32, u32), Arc<Cascade>);

/// Ranking takes about 2 GB for a million posts.
pub const MOST_ROWS: usize = 5_000_000;

/// Some consecutive rows of one group. A table is freed with its last run, so the rows and the
/// cascades built from them are never all in memory at once.
struct Run {
    table: Arc<Table>,
    group: usize,
    rows: Range<usize>,
}

fn gather(runs: &[Run]) -> Parts<'_> {
    let entries = Vec::with_capacity(runs.iter().map(|run| run.rows.len()).sum());
    let mut parts = Parts::of(&runs[0].table.groups[runs[0].group].meta.name, entries);
    for run in runs {
        parts.absorb(&run.table.groups[run.group]);
        parts.entries.extend(run.table.entries_in(run.rows.clone()));
    }
    parts
}

fn place(parts: Parts) -> (Option<Placed>, Vec<Conflict>) {
    if let Some(excess) = parts.entries.get(MOST_ROWS) {
        let message = format!("cascade {} has more rows than the limit of 5,000,000", quote(&parts.meta.name));
        return (None, vec![Conflict { file: excess.row.file, line: excess.row.line, message }]);
    }
    let first = parts.entries.iter().map(|entry| (entry.row.file, entry.row.line)).min().unwrap_or_default();
    let (cascade, conflicts) = build(parts);
    ((cascade.posts() > 0).then(|| (first, Arc::new(cascade))), conflicts)
}

/// Builds every cascade of `tables`. `name_of` names an input that is one cascade as a whole.
pub fn assemble(tables: Vec<Table>, name_of: &dyn Fn(u32) -> String) -> (Vec<Placed>, Vec<Conflict>) {
    let rows = tables.iter().map(|table| table.rows.len()).sum();
    let tables: Vec<_> = tables.into_iter().map(Arc::new).collect();
    let mut index: HashMap<(&str, &str), usize> = HashMap::new();
    let (mut named, mut unnamed): (Vec<Vec<Run>>, _) = (Vec::new(), Vec::new());
    for table in &tables {
        for (group, rows) in table.spans().enumerate() {
            let Group { scope, meta, .. } = &table.groups[group];
            if meta.name.is_empty() {
                unnamed.extend(table.entries_in(rows));
                continue;
            }
            let owner = *index.entry((scope, &meta.name)).or_insert(named.len());
            named.resize_with(named.len().max(owner + 1), Vec::new);
            named[owner].push(Run { table: table.clone(), group, rows });
        }
    }
    let connected = pool::map(loose::split(unnamed, name_of), rows, place);
    drop(index);
    drop(tables);
    let built = pool::map(named, rows, |runs| place(gather(&runs)));
    let (placed, conflicts): (Vec<_>, Vec<_>) = built.into_iter().chain(connected).unzip();
    (placed.into_iter().flatten().collect(), conflicts.into_iter().flatten().collect())
}
