//! Cascades for rows that name none: connected posts form one.

use foldhash::{HashMap, HashMapExt};
use petgraph::unionfind::UnionFind;

use super::Parts;
use crate::table::Entry;

pub fn split<'a>(entries: Vec<Entry<'a>>, name_of: &dyn Fn(u32) -> String) -> Vec<Parts<'a>> {
    // A platform's posts have a scope, and ids that mean the same in every file.
    let (tabled, mut connected): (Vec<_>, Vec<_>) =
        entries.into_iter().partition(|entry| entry.group().scope.is_empty());
    let mut cascades = Vec::new();
    let mut linked_tables = Vec::new();
    for rows in tabled.chunk_by(|a, b| a.row.file == b.row.file) {
        if rows.iter().any(|entry| entry.neighbours().next().is_some()) {
            linked_tables.push(rows);
        } else {
            cascades.push(Parts::of(name_of(rows[0].row.file), rows.to_vec()));
        }
    }
    if linked_tables.len() > 1 && reuse_ids(&linked_tables) {
        cascades.extend(linked_tables.into_iter().flat_map(components));
    } else {
        connected.extend(linked_tables.into_iter().flatten());
    }
    cascades.extend(components(&connected));
    cascades
}

/// Whether two files give one id to different posts. Then each file has ids of its own;
/// otherwise they are shards of one table, and a link may cross from one to another.
fn reuse_ids(files: &[&[Entry]]) -> bool {
    let mut seen: HashMap<&str, Entry> = HashMap::new();
    files.iter().copied().flatten().any(|&entry| {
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
    members
        .into_iter()
        .map(|entries| Parts::of(least_id(entries.iter().map(|entry| entry.id())).into(), entries))
        .collect()
}

/// The name of connected posts: their least id, shorter ones first, so that numbers sort as numbers.
pub fn least_id<'a>(ids: impl Iterator<Item = &'a str>) -> &'a str {
    ids.min_by_key(|id| (id.len(), *id)).unwrap_or_default()
}
