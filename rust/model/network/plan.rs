//! A model as a short list of steps. Python writes it by running the model's definition on placeholders, in
//! `models/planning.py`, so a model is defined once, for training and for ranking.

use serde::Deserialize;

/// The result of a step, by that step's place in the plan.
pub type Value = usize;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
    /// A stored matrix, or a bias as one row.
    Weight { name: String },
    /// For each node: these feature columns, its tokens counted into `content` buckets, and `extra` given numbers.
    Inputs { columns: Vec<usize>, content: usize, extra: usize },
    /// For each node, the sum of its tokens' rows in `table`, over the root of their number.
    Words { table: Value },
    /// `x @ weight + base`, then an optional ReLU. Of weights alone, it is worked out once.
    Linear { x: Value, weight: Value, base: Option<Value>, relu: bool },
    /// The mean over each node's neighbours. Nodes with the same one neighbour, or with none, share a row.
    NeighbourMean { x: Value },
    /// A GCN's sum over each node and its neighbours, plus a bias, through a ReLU.
    Convolve { x: Value, bias: Value },
    /// A GAT's sum over each node and its neighbours, plus a bias, through a ReLU.
    Attend { x: Value, source: Value, target: Value, slope: f32, bias: Value },
    /// The softmax of a column over the cascade, or over its candidates alone.
    Shares { x: Value, candidates: bool },
    /// One row for the cascade: its nodes' mean, or their sum weighted by `shares`.
    Pool { x: Value, shares: Option<Value> },
}

impl Step {
    /// The values that it reads.
    pub fn operands(&self) -> Vec<Value> {
        match *self {
            Self::Weight { .. } | Self::Inputs { .. } => Vec::new(),
            Self::Words { table: x } | Self::NeighbourMean { x } | Self::Shares { x, .. } => {
                vec![x]
            }
            Self::Linear { x, weight, base, .. } => [x, weight].into_iter().chain(base).collect(),
            Self::Convolve { x, bias } => vec![x, bias],
            Self::Attend { x, source, target, bias, .. } => vec![x, source, target, bias],
            Self::Pool { x, shares } => [x].into_iter().chain(shares).collect(),
        }
    }
}

#[derive(Debug, Deserialize)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// A column with a score for each node.
    pub scores: Value,
    /// The logit that the source is not among the nodes.
    pub absent: Option<Value>,
}
