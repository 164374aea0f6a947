//! Joins cascades that carry one claim, by their opening posts: a shared web address, a quote
//! that repeats it, or like words near in time.

mod linkage;
mod terms;

use foldhash::{HashMap, HashMapExt};

use crate::cascade::{Cascade, fixed_hash};
use crate::pool;
use crate::post::Tie;
use crate::text::{Shape, words};
use linkage::Clusters;

/// Posts this many seconds apart are halfway between near and far.
const NEAR_SECONDS: f64 = 900.0;
/// A quote repeats the claim if its words are this alike, or if it has none of its own.
const REPEATS: f32 = 0.2;
/// Each cascade may be joined to this many of its most alike others.
const EDGES: usize = 6;
/// Posts with the same terms, and this many, are copies however far apart in time.
const FEWEST_COPIED: usize = 3;

/// 1 for two posts at the same moment, and a half for two far apart.
fn closeness(a: Option<f64>, b: Option<f64>) -> f32 {
    0.5 + 0.5 * a.zip(b).map_or(0.5, |(a, b)| 1.0 / (1.0 + (a - b).abs() / NEAR_SECONDS)) as f32
}

/// What joined a cascade to its claim.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Join {
    Address(String),
    /// It quotes a post of this other cascade.
    Quote(usize),
    Copy,
    /// Some words that both use.
    Wording(Vec<String>),
}

pub struct Member {
    /// The same number for all cascades of one claim.
    pub claim: usize,
    /// When the cascade began, in epoch seconds.
    pub time: Option<f64>,
    pub join: Option<Join>,
}

/// An address without its scheme and tracking. One with no path names a site, not a story.
fn story(url: &str) -> Option<String> {
    let url = url
        .split_once("://")
        .map_or(url, |(_, rest)| rest)
        .trim_start_matches("www.")
        .trim_end_matches(['.', ',', ')', '!']);
    let url = url.split_once('#').map_or(url, |(page, _)| page);
    let (page, query) = url.split_once('?').unwrap_or((url, ""));
    let mut kept = query
        .split('&')
        .filter(|part| !part.is_empty() && !["utm_", "fbclid", "ref="].iter().any(|tracker| part.starts_with(tracker)))
        .peekable();
    let (host, path) = page.trim_end_matches('/').split_once('/').or_else(|| kept.peek().map(|_| (page, "")))?;
    Some(kept.fold(format!("{}/{path}", host.to_lowercase()), |address, part| address + "?" + part))
}

/// The post whose words stand for the cascade: its source, or the first seen if that is absent.
fn opening(cascade: &Cascade, source: &str) -> usize {
    let named = cascade.nodes().position(|node| node.observed && node.id == source);
    let first = || {
        (0..cascade.size())
            .filter(|&node| cascade.observed(node))
            .min_by_key(|&node| cascade.time(node).map_or(i64::MAX, |time| time.at))
    };
    named.or_else(first).unwrap_or(0)
}

/// `sources` holds each cascade's source id.
pub fn group<C: AsRef<Cascade> + Sync>(cascades: &[C], sources: &[String], threshold: f32) -> Vec<Member> {
    let cascade = |index: usize| cascades[index].as_ref();
    let began = |index: usize| cascade(index).nodes().filter_map(|node| node.time).min().map(|time| time.at);
    let mut order: Vec<_> = (0..cascades.len())
        .map(|index| {
            (began(index), fixed_hash(&cascade(index).meta.name), index, opening(cascade(index), &sources[index]))
        })
        .collect();
    order.sort_unstable();
    let times: Vec<_> = order.iter().map(|(time, ..)| time.map(|at| at as f64 / 1e6)).collect();
    let texts: Vec<_> = order.iter().map(|&(.., index, post)| cascade(index).node(post).text).collect();
    let references = |place: usize, wanted: Tie| {
        let (.., index, post) = order[place];
        cascade(index)
            .references
            .iter()
            .filter(move |(node, kind, _)| (*node as usize, *kind) == (post, wanted))
            .map(|(.., target)| &**target)
    };

    let (vectors, near, smoothed) = pool::install(|| {
        let (vectors, count) = terms::vectors(&texts);
        let near = terms::neighbours(&vectors, count, &times);
        let smoothed = terms::smoothed(&vectors, &near);
        (vectors, near, smoothed)
    });
    let mut clusters = Clusters::new(&smoothed, &times);
    let mut joins: Vec<Option<Join>> = vec![None; order.len()];

    let mut quoted: HashMap<&str, Option<usize>> =
        (0..order.len()).flat_map(|place| references(place, Tie::Quote)).map(|id| (id, None)).collect();
    for (place, &(.., index, post)) in order.iter().enumerate().filter(|_| !quoted.is_empty()).collect::<Vec<_>>() {
        if let Some(found) = quoted.get_mut(cascade(index).node(post).id) {
            found.get_or_insert(place);
        }
    }
    let mut shared: HashMap<String, usize> = HashMap::new();
    for place in 0..order.len() {
        for other in references(place, Tie::Quote).filter_map(|id| quoted[id]).filter(|&other| other != place) {
            if vectors[place].is_empty() || terms::dot(&vectors[place], &vectors[other]) >= REPEATS {
                clusters.join(place as u32, other as u32);
                joins[place] = Some(Join::Quote(order[other].2));
            }
        }
        // A quote carries the address of the post that it quotes, which is no sign of a claim.
        let is_quoted = |url: &str| references(place, Tie::Quote).any(|id| url.contains(id));
        let written = words(texts[place]).filter(|word| word.shape == Shape::Url).map(|word| word.text);
        for address in references(place, Tie::Url).chain(written).filter(|url| !is_quoted(url)).filter_map(story) {
            let first = *shared.entry(address.clone()).or_insert(place);
            if clusters.join(place as u32, first as u32) {
                joins[place].get_or_insert(Join::Address(address));
            }
        }
    }

    let mut copies: HashMap<Vec<u32>, usize> = HashMap::new();
    for (place, vector) in vectors.iter().enumerate().filter(|(_, vector)| vector.len() >= FEWEST_COPIED) {
        let first = *copies.entry(vector.iter().map(|entry| entry.0).collect()).or_insert(place);
        if clusters.join(place as u32, first as u32) {
            joins[place].get_or_insert(Join::Copy);
        }
    }

    // One shared word is chance.
    let shared_terms = |a: usize, b: usize| {
        vectors[a].iter().filter(|entry| vectors[b].binary_search_by_key(&entry.0, |other| other.0).is_ok()).count()
    };
    let edges = near
        .iter()
        .enumerate()
        .flat_map(|(place, near)| near.iter().take(EDGES).map(move |&(other, _)| (place as u32, other)));
    for (a, b) in clusters.agglomerate(edges.filter(|&(a, b)| shared_terms(a as usize, b as usize) > 1), threshold) {
        let (earlier, later) = (a.min(b) as usize, a.max(b) as usize);
        let describe = || {
            let theirs = terms::terms(texts[earlier]);
            let mut both: Vec<_> = terms::terms(texts[later])
                .into_iter()
                .filter(|term| theirs.iter().any(|other| other.0 == term.0))
                .map(|term| term.1)
                .collect();
            both.sort_by_key(|word| std::cmp::Reverse(word.len()));
            Join::Wording(both.into_iter().take(4).map(String::from).collect())
        };
        if let Some(place) = [later, earlier].into_iter().find(|&place| joins[place].is_none()) {
            joins[place] = Some(describe());
        }
    }

    let mut members: Vec<_> = joins
        .into_iter()
        .enumerate()
        .map(|(place, join)| {
            (order[place].2, Member { claim: clusters.sets.find_mut(place as u32) as usize, time: times[place], join })
        })
        .collect();
    members.sort_unstable_by_key(|(index, _)| *index);
    members.into_iter().map(|(_, member)| member).collect()
}
