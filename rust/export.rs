//! Cascades back as rows of the post table.

use std::borrow::Cow;

use serde::Serialize;

use crate::cascade::{Cascade, Label};
use crate::graph::Csr;
use crate::post::Tie;
use crate::time::{Grain, SECOND, Time};

#[derive(Serialize)]
#[serde(untagged)]
pub enum OneOrMany<'a> {
    One(&'a str),
    Many(Vec<&'a str>),
}

/// One post with the table's field names. Missing fields are left out.
#[derive(Serialize)]
pub struct Record<'a> {
    pub cascade: &'a str,
    pub id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<OneOrMany<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub quotes: Vec<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub urls: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub user: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub handle: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub text: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub followers: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub following: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub posts: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verified: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub joined: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_source: bool,
}

/// The observed posts of a cascade, in node order.
pub fn records(cascade: &Cascade) -> Vec<Record<'_>> {
    let size = cascade.size();
    let parents = Csr::directed(size, cascade.parents.iter().map(|&(parent, child)| (child, parent)));
    let links = Csr::directed(
        size,
        cascade.links.iter().map(|&(a, b)| if cascade.observed(a as usize) { (a, b) } else { (b, a) }),
    );
    let ids = |graph: &Csr, node: usize| graph.neighbours(node).map(|other| cascade.node(other).id).collect::<Vec<_>>();
    let known = |value: f32| (!value.is_nan()).then_some(value);
    let observed = cascade.nodes().enumerate().filter(|(_, node)| node.observed);
    observed
        .map(|(index, node)| {
            let from = cascade.references.partition_point(|reference| (reference.0 as usize) < index);
            let own = cascade.references[from..].iter().take_while(|reference| reference.0 as usize == index);
            let of_kind = |kind: Tie| {
                own.clone().filter(|reference| reference.1 == kind).map(|reference| &*reference.2).collect()
            };
            Record {
                cascade: &cascade.meta.name,
                id: node.id,
                parent: match parents.row(index) {
                    [] => None,
                    [only] => Some(OneOrMany::One(cascade.node(*only as usize).id)),
                    _ => Some(OneOrMany::Many(ids(&parents, index))),
                },
                links: ids(&links, index),
                quotes: of_kind(Tie::Quote),
                urls: of_kind(Tie::Url),
                time: node.time.map(Time::to_iso),
                user: node.user,
                handle: node.handle,
                text: node.text.into(),
                followers: known(node.profile.followers).map(|count| count as u64),
                following: known(node.profile.following).map(|count| count as u64),
                posts: known(node.profile.posts).map(|count| count as u64),
                verified: known(node.profile.verified).map(|flag| flag > 0.0),
                joined: known(node.profile.joined)
                    .map(|day| Time { at: day as i64 * 86_400 * SECOND, grain: Grain::Day }.to_iso()),
                is_source: cascade.label == Label::Source(index as u32),
            }
        })
        .collect()
}

/// A cascade as JSON Lines.
pub fn json_lines(cascade: &Cascade) -> Vec<u8> {
    let mut out = Vec::new();
    for record in records(cascade) {
        jiter::serde::write_to_vec(&mut out, &record).expect("strings and numbers serialise");
        out.push(b'\n');
    }
    out
}
