//! What a model sees of each node. Most values are relative to the node's own cascade, so they
//! carry from one platform to another. None depends on an id or on the order of the rows.

mod account;
mod columns;
mod echo;
pub mod given;
mod index;
mod past;
mod rows;
mod structure;
mod style;
mod texts;
mod timing;
mod wording;

pub use columns::{COLUMNS, F, WIDTH};
pub use texts::{Texts, count_tokens};

use crate::history::{Lookup, Past};
use rows::Rows;
use rumortrace_core::cascade::Cascade;
use rumortrace_core::graph::Csr;

/// A count on a scale where a million is about 3.5.
pub fn scaled(count: f32) -> f32 {
    if count == 0.0 { 0.0 } else { (1.0 + count).ln() / 4.0 }
}

/// `scaled` of a whole number. Most are small, and a table is several times quicker than a logarithm.
pub fn scaled_whole(count: usize) -> f32 {
    static SMALL: std::sync::LazyLock<[f32; 512]> =
        std::sync::LazyLock::new(|| std::array::from_fn(|count| scaled(count as f32)));
    SMALL.get(count).copied().unwrap_or_else(|| scaled(count as f32))
}

pub fn share(part: usize, whole: usize) -> f32 {
    part as i64 as f32 / whole.max(1) as i64 as f32
}

/// What a model reads of a cascade besides the rows of features.
pub struct Described {
    pub graph: Csr,
    /// For each node, its place among the `Texts`.
    pub text_of: Vec<u32>,
}

/// Fills `rows`, which must be zero. The cascade's texts join `texts`, unless they are there from an earlier call.
pub fn describe(cascade: &Cascade, past: Option<&Past>, texts: &mut Texts, rows: &mut [f32]) -> Described {
    let (rows, graph) = (&mut Rows::new(rows), cascade.graph());
    let nodes: Vec<_> = cascade.nodes().collect();
    let (accounts, text_of) = (account::Accounts::of(&nodes), texts.read_all(&nodes));
    structure::describe(cascade, &graph, rows);
    timing::describe(&nodes, &graph, rows);
    account::describe(&nodes, &accounts, &graph, text_of.iter().flat_map(|&text| texts.mentions(text)), rows);
    if let Some(past) = past.or(Past::of(cascade)) {
        past::describe(&Lookup::new(past, cascade), rows);
    }
    if text_of.iter().any(|&text| text != texts::BLANK) {
        wording::describe(texts, &text_of, &accounts, rows);
        echo::describe(texts, &text_of, rows);
    }
    Described { graph, text_of }
}
