//! What a model reads of a cascade, how it scores that on the CPU, and what its scores mean.

pub mod answer;
pub mod baselines;
pub mod batch;
pub mod ends;
pub mod features;
pub mod history;
pub mod kernels;
pub mod network;
pub mod ranker;
pub mod ranking;
mod reason;
pub mod tensors;
