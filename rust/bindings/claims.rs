//! Cascades joined by the claim that they carry.

use pyo3::prelude::*;

use super::cascades::Cascades;
use rumortrace_claims::Join;

#[pyclass(module = "rumortrace._core", frozen, get_all)]
pub struct Member {
    claim: usize,
    began: Option<f64>,
    join: Option<&'static str>,
    evidence: Vec<String>,
    quoted: Option<usize>,
}

#[pyfunction]
pub fn claims(py: Python, cascades: &Cascades, sources: Vec<String>, threshold: f32) -> Vec<Member> {
    let members = py.detach(|| rumortrace_claims::group(&cascades.0, &sources, threshold));
    let members = members.into_iter().map(|member| {
        let (join, evidence, quoted) = match member.join {
            None => (None, Vec::new(), None),
            Some(Join::Address(address)) => (Some("link"), vec![address], None),
            Some(Join::Quote(other)) => (Some("quote"), Vec::new(), Some(other)),
            Some(Join::Copy) => (Some("copy"), Vec::new(), None),
            Some(Join::Wording(words)) => (Some("wording"), words, None),
        };
        Member { claim: member.claim, began: member.time, join, evidence, quoted }
    });
    members.collect()
}
