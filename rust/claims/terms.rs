//! A post's words as a sparse TF-IDF vector, and its nearest others.

use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;

use super::closeness;
use crate::text::{Shape, hash_chars, mix, words};

/// Words count as one when they start alike.
const STEM: usize = 5;
const MOST_TERMS: usize = 32;
/// A term links a post to this many others on each side in time. That keeps the search linear.
const WINDOW: usize = 64;
const NEIGHBOURS: usize = 15;
/// The weight of a neighbour's words beside a post's own, if the two were the same.
const BORROWED: f32 = 0.6;

/// English function words, and the words that any news post has. Other languages rely on IDF.
const COMMON: &str = "a about after all also am amp an and are as at be been being breaking but by can could did do does for from \
    had has have he her here his how i if in into is it its just latest live me more my new news no not now of on or our out over \
    photo report reports rt s said say says she so t than that the their them there they this to up update us via video was watch \
    we were what when which who will with would you your";

/// Terms and their weights, sorted by term.
pub type Vector = Vec<(u32, f32)>;

/// Each term's hash, with the words that it stands for.
pub fn terms(text: &str) -> Vec<(u64, &str)> {
    static SKIPPED: std::sync::LazyLock<foldhash::HashSet<u64>> =
        std::sync::LazyLock::new(|| COMMON.split_whitespace().map(|word| hash_chars(word.chars())).collect());
    let (mut found, mut previous) = (Vec::new(), None::<(u64, usize)>);
    for word in words(text) {
        let start = word.text.as_ptr() as usize - text.as_ptr() as usize;
        if let Some((before, from)) = previous.take().filter(|_| word.shape == Shape::Unspaced) {
            found.push((mix(before, word.hash), &text[from..start + word.text.len()]));
        }
        if word.shape == Shape::Unspaced {
            previous = Some((word.hash, start));
        } else if word.is_lexical() && !SKIPPED.contains(&word.hash) {
            found.push((hash_chars(word.text.chars().take(STEM)), word.text));
        }
        if found.len() == 4 * MOST_TERMS {
            break;
        }
    }
    found.sort_by_key(|term| term.0);
    found.dedup_by_key(|term| term.0);
    found
}

pub fn dot(a: &[(u32, f32)], b: &[(u32, f32)]) -> f32 {
    let (mut rest, mut total) = (b, 0.0);
    for &(term, weight) in a {
        while let [(other, theirs), tail @ ..] = rest
            && *other <= term
        {
            total += if *other == term { weight * theirs } else { 0.0 };
            rest = tail;
        }
    }
    total
}

/// Adds up repeated terms, and keeps the heaviest of the unit vector.
fn normalised(mut vector: Vector) -> Vector {
    vector.sort_by_key(|entry| entry.0);
    vector.dedup_by(|next, kept| {
        kept.1 += if next.0 == kept.0 { next.1 } else { 0.0 };
        next.0 == kept.0
    });
    let length = vector.iter().map(|entry| entry.1 * entry.1).sum::<f32>().sqrt();
    if vector.len() > MOST_TERMS {
        vector.select_nth_unstable_by(MOST_TERMS, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        vector.truncate(MOST_TERMS);
        vector.sort_unstable_by_key(|entry| entry.0);
    }
    vector.iter().map(|&(term, weight)| (term, weight / length)).collect()
}

/// The texts' vectors, and the number of distinct terms.
pub fn vectors(texts: &[&str]) -> (Vec<Vector>, usize) {
    let hashed: Vec<Vec<u64>> =
        texts.par_iter().map(|text| terms(text).into_iter().map(|term| term.0).collect()).collect();
    let mut known: HashMap<u64, (u32, u32)> = HashMap::new();
    for &hash in hashed.iter().flatten() {
        let next = known.len() as u32;
        known.entry(hash).or_insert((next, 0)).1 += 1;
    }
    let weigh = |hash: &u64| {
        let (term, count) = known[hash];
        (term, (1.0 + texts.len() as f32 / count as f32).ln().sqrt() * if count > 1 { 1.0 } else { 0.5 })
    };
    (hashed.par_iter().map(|hashes| normalised(hashes.iter().map(weigh).collect())).collect(), known.len())
}

/// For each vector, its most alike others and how alike. The vectors stand in time order.
pub fn neighbours(vectors: &[Vector], terms: usize, times: &[Option<f64>]) -> Vec<Vec<(u32, f32)>> {
    let mut carriers = vec![Vec::new(); terms];
    for (vector, post) in vectors.iter().zip(0u32..) {
        vector.iter().for_each(|&(term, weight)| carriers[term as usize].push((post, weight)));
    }
    let search = |scores: &mut Vec<f32>, (post, vector): (usize, &Vector)| {
        let mut met = Vec::new();
        for &(term, weight) in vector {
            let all = &carriers[term as usize];
            let own = all.partition_point(|&(other, _)| (other as usize) < post);
            for &(other, theirs) in
                all[own.saturating_sub(WINDOW)..own].iter().chain(all[own + 1..].iter().take(WINDOW))
            {
                if scores[other as usize] == 0.0 {
                    met.push((other, 0.0));
                }
                scores[other as usize] += weight * theirs;
            }
        }
        met.iter_mut().for_each(|(other, score)| *score = std::mem::take(&mut scores[*other as usize]));
        let keep_best = |met: &mut Vec<(u32, f32)>, count: usize| {
            let order = |a: &(u32, f32), b: &(u32, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
            if met.len() > count {
                met.select_nth_unstable_by(count, order);
                met.truncate(count);
            }
            met.sort_unstable_by(order);
        };
        keep_best(&mut met, 3 * NEIGHBOURS);
        met.iter_mut().for_each(|(other, score)| {
            *score = dot(vector, &vectors[*other as usize]) * closeness(times[post], times[*other as usize])
        });
        keep_best(&mut met, NEIGHBOURS);
        met.clone()
    };
    vectors
        .par_iter()
        .enumerate()
        .with_min_len(vectors.len() / 64)
        .map_init(|| vec![0.0; vectors.len()], search)
        .collect()
}

/// Each vector with part of its neighbours' words, so that two wordings of one claim meet.
pub fn smoothed(vectors: &[Vector], neighbours: &[Vec<(u32, f32)>]) -> Vec<Vector> {
    let smooth = |(own, near): (&Vector, &Vec<(u32, f32)>)| {
        let theirs = near.iter().flat_map(|&(other, likeness)| {
            vectors[other as usize].iter().map(move |&(term, weight)| (term, weight * likeness * BORROWED))
        });
        normalised(own.iter().copied().chain(theirs).collect())
    };
    vectors.par_iter().zip(neighbours).map(smooth).collect()
}
