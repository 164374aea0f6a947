//! Rows become cascades: first decide which rows belong together, then build each cascade.

mod build;
mod loose;

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

pub use build::{Conflict, Parts, build};
pub use loose::connected;

use crate::cascade::Cascade;
use crate::error::quote;
use crate::pool;
use crate::table::Table;

/// A cascade with the input and line where it first appears.
pub type Placed = ((u32, u32), Arc<Cascade>);

/// Ranking takes about 2 GB for a million posts.
pub const MOST_ROWS: usize = 5_000_000;

fn too_large(parts: &Parts) -> Conflict {
    let message = format!("cascade {} has more rows than the limit of 5,000,000", quote(&parts.meta.name));
    Conflict { file: parts.entries[0].row.file, line: parts.entries[MOST_ROWS].row.line, message }
}

/// Builds every cascade of `tables`. `name_of` names an input that is one cascade as a whole.
pub fn assemble(tables: &[Table], name_of: &dyn Fn(u32) -> String) -> (Vec<Placed>, Vec<Conflict>) {
    let mut index: HashMap<(&str, &str), usize> = HashMap::new();
    let mut cascades: Vec<Parts> = Vec::new();
    let mut unnamed = Vec::new();
    for table in tables {
        let owners: Vec<_> = (table.groups.iter())
            .map(|group| {
                (!group.meta.name.is_empty()).then(|| {
                    let owner = *index.entry((&group.scope, &group.meta.name)).or_insert_with(|| {
                        cascades.push(Parts::named(group.meta.name.clone()));
                        cascades.len() - 1
                    });
                    cascades[owner].absorb(group);
                    owner
                })
            })
            .collect();
        for entry in table.entries() {
            match owners[entry.row.group as usize] {
                Some(owner) => cascades[owner].entries.push(entry),
                None => unnamed.push(entry),
            }
        }
    }
    cascades.extend(loose::split(unnamed, name_of));
    cascades.retain(|parts| !parts.entries.is_empty());
    let refused: Vec<_> =
        cascades.extract_if(.., |parts| parts.entries.len() > MOST_ROWS).map(|parts| too_large(&parts)).collect();

    let rows = tables.iter().map(|table| table.rows.len()).sum();
    let built = pool::map(cascades, rows, |parts| {
        let place = parts.entries.iter().map(|entry| (entry.row.file, entry.row.line)).min().unwrap_or_default();
        let (cascade, conflicts) = build(parts);
        ((place, Arc::new(cascade)), conflicts)
    });
    let (mut placed, conflicts): (Vec<_>, Vec<_>) = built.into_iter().unzip();
    placed.retain(|(_, cascade)| cascade.posts() > 0);
    (placed, conflicts.into_iter().flatten().chain(refused).collect())
}
