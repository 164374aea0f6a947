//! Cascades for rows that name none: connected posts form one.

use foldhash::{HashMap, HashMapExt};
use petgraph::unionfind::UnionFind;

use super::Parts;
use crate::post::Presence;
use crate::table::Entry;

pub fn split<'a>(entries: Vec<Entry<'a>>, name_of: &dyn Fn(u32) -> String) -> Vec<Parts<'a>> {
    // A platform's posts have a scope, and ids that mean the same in every file.
    let (tabled, mut joined): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| entry.group().scope.is_empty());
    let mut cascades = Vec::new();
    let mut linked_tables = Vec::new();
    for rows in tabled.chunk_by(|a, b| a.row.file == b.row.file) {
        if rows.iter().any(|entry| entry.neighbours().next().is_some()) {
            linked_tables.push(rows);
        } else {
            cascades.push(unnamed(&name_of(rows[0].row.file), rows.to_vec()));
        }
    }
    if linked_tables.len() > 1 && reuse_ids(&linked_tables) {
        cascades.extend(linked_tables.into_iter().flat_map(components));
    } else {
        joined.extend(linked_tables.into_iter().flatten());
    }
    cascades.extend(components(&joined));
    cascades
}

/// Whether two files give one id to different posts. Then each file has ids of its own;
/// otherwise they are shards of one table, and a link may cross from one to another.
fn reuse_ids(files: &[&[Entry]]) -> bool {
    let mut seen: HashMap<&str, Entry> = HashMap::new();
    files.iter().copied().flatten().filter(|entry| entry.row.presence == Presence::Seen).any(|&entry| {
        let first = *seen.entry(entry.id()).or_insert(entry);
        first.row.file != entry.row.file
            && (first.user(), first.parent(), first.row.time) != (entry.user(), entry.parent(), entry.row.time)
    })
}

fn components<'a>(entries: &[Entry<'a>]) -> Vec<Parts<'a>> {
    let mut sets = UnionFind::<u32>::with_capacity(entries.len());
    let mut index: HashMap<&str, u32> = HashMap::with_capacity(entries.len());
    let own: Vec<u32> = (entries.iter())
        .map(|entry| {
            let own = *index.entry(entry.id()).or_insert_with(|| sets.new_set());
            for id in entry.neighbours() {
                let other = *index.entry(id).or_insert_with(|| sets.new_set());
                sets.union(own, other);
            }
            own
        })
        .collect();
    let mut place = vec![u32::MAX; index.len()];
    let mut members: Vec<Vec<Entry>> = Vec::new();
    for (&entry, own) in entries.iter().zip(own) {
        let place = &mut place[sets.find_mut(own) as usize];
        if *place == u32::MAX {
            *place = members.len() as u32;
            members.push(Vec::new());
        }
        members[*place as usize].push(entry);
    }
    members.into_iter().map(connected).collect()
}

/// Connected posts are named after one with no parent if there is one: the least id, the shorter first.
pub fn connected(entries: Vec<Entry>) -> Parts {
    let seen = |entry: &Entry| entry.row.presence == Presence::Seen;
    let name = entries
        .iter()
        .map(|entry| (!seen(entry), !entry.parent().is_empty(), entry.id().len(), entry.id()))
        .min()
        .unwrap_or_default()
        .3;
    unnamed(name, entries)
}

/// Rows that named no cascade may still say which event and claim they belong to.
fn unnamed<'a>(name: &str, entries: Vec<Entry<'a>>) -> Parts<'a> {
    let mut parts = Parts::of(name, entries);
    parts.meta.unnamed = true;
    parts.entries.iter().for_each(|entry| parts.meta.merge(&entry.group().meta));
    parts
}
