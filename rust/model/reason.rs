//! The one-line reason for an answer, from the evidence.

use crate::features::{F, WIDTH};
use rumortrace_core::cascade::Cascade;
use rumortrace_core::record::Basis;
use rumortrace_core::time::SECOND;

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn duration(microseconds: i64) -> String {
    match microseconds / SECOND {
        0 => "under a second".into(),
        seconds @ ..120 => count(seconds as usize, "second"),
        seconds @ ..7200 => count(seconds as usize / 60, "minute"),
        seconds @ ..172_800 => count(seconds as usize / 3600, "hour"),
        seconds => count(seconds as usize / 86_400, "day"),
    }
}

/// Adds what was wrong with the record.
fn with_caveats(cascade: &Cascade, mut reason: String) -> String {
    if !cascade.record().set_aside.is_empty() {
        reason += &format!("; {} set aside", count(cascade.record().set_aside.len(), "contradictory link"));
    }
    if cascade.meta.damaged > 0 {
        reason += &format!("; {} could not be read", count(cascade.meta.damaged as usize, "file"));
    }
    reason
}

/// Why the record names its sole candidate.
pub fn settled(cascade: &Cascade) -> String {
    let record = cascade.record();
    let (source, posts) = (record.candidates[0] as usize, cascade.posts());
    let reason = match record.basis {
        Basis::Root if !cascade.observed(source) => {
            format!(
                "absent from the record, but named as its thread's first post, and the links of {} of {} lead back to it",
                record.descendants,
                count(posts, "post")
            )
        }
        Basis::Root => {
            format!("the links of {} of {} lead back to it", record.descendants, count(posts - 1, "other post"))
        }
        _ if !cascade.observed(source) && record.descendants > 0 => {
            let rest = if cascade.node(source).first {
                "no link proves that it started the rest"
            } else {
                "it may itself be a reply"
            };
            format!(
                "absent from the record; the links of {} of {} lead back to it, but {rest}",
                record.descendants,
                count(posts, "post")
            )
        }
        _ if record.descendants > 0 && record.other_starts == 0 => format!(
            "the links of {} of {} lead back to it, but other trails end at absent posts, which may lead somewhere earlier",
            record.descendants,
            count(posts - 1, "other post")
        ),
        _ if posts == 1 => "the only post seen".into(),
        _ => {
            let next = (0..cascade.size()).filter(|&node| node != source).filter_map(|node| cascade.time(node));
            let next = next.filter(|time| cascade.time(source).is_none_or(|first| time.at >= first.at)).min();
            let lead = match cascade.time(source).zip(next) {
                Some((first, next)) => {
                    format!("the earliest of {posts} posts seen, by {}", duration((next.at - first.at).max(0)))
                }
                None => format!("the only one of {posts} posts that nothing rules out"),
            };
            format!("{lead}; no link proves that it started the rest")
        }
    };
    with_caveats(cascade, reason)
}

/// What speaks for the node that a model ranked first. `features` are the cascade's rows.
pub fn inferred(cascade: &Cascade, node: usize, features: &[f32]) -> String {
    let row = &features[node * WIDTH..][..WIDTH];
    let leads = |feature: F| row[feature as usize] == 1.0;
    let post = cascade.node(node);
    let touching =
        cascade.parents.iter().chain(&cascade.links).filter(|&&(a, b)| a as usize == node || b as usize == node);
    let mut neighbours: Vec<_> =
        touching.filter(|(a, b)| a != b).map(|&(a, b)| if a as usize == node { b } else { a }).collect();
    neighbours.sort_unstable();
    neighbours.dedup();
    let degree = neighbours.len();
    let mut facts = Vec::new();
    if !post.observed {
        facts.push("absent from the record, but named by other posts".into());
    }
    if degree > 0 && (leads(F::DegreeStanding) || degree > 1) {
        facts.push(format!(
            "linked to {}{}",
            count(degree, "post"),
            if leads(F::DegreeStanding) { ", the most" } else { "" }
        ));
    }
    if row[F::Started as usize] > 0.0 {
        let started = (row[F::Started as usize] * 2.0).exp_m1().round() as usize;
        facts.push(format!("its author started {}", count(started, "earlier cascade")));
    }
    if leads(F::LeadsStanding) {
        facts.push("the most accounts here have followed its author's lead before".into());
    } else if leads(F::LikestStanding) {
        facts.push("its author came first in similar earlier cascades".into());
    }
    if post.time.is_some() {
        facts.push("no timed post is earlier".into());
    }
    if leads(F::MentionedStanding) {
        facts.push("its author is the most mentioned".into());
    }
    if leads(F::FollowersStanding) {
        facts.push(format!("its author has the most followers ({})", post.profile.followers));
    }
    if leads(F::TopicalStanding) && row[F::Topical as usize] > 0.0 {
        facts.push("its words recur most in the other posts".into());
    }
    if leads(F::LengthStanding) {
        facts.push("it has the longest text".into());
    }
    if row[F::Urls as usize] > 0.0 {
        facts.push("it shares a web address".into());
    }
    if facts.is_empty() {
        facts.push(
            if post.text.is_empty() {
                "little tells it from the others"
            } else {
                "ranked on its wording, with no clear lead"
            }
            .into(),
        );
    }
    facts.truncate(3);
    with_caveats(cascade, format!("first of {} candidates: {}", cascade.record().candidates.len(), facts.join("; ")))
}
