//! The compiled core: files become posts, posts become cascades, and cascades become
//! answers from the record or CSR batches for a model.

pub mod answer;
pub mod assemble;
pub mod baselines;
pub mod batch;
#[cfg(feature = "python")]
mod bindings;
pub mod cascade;
pub mod claims;
pub mod dates;
pub mod error;
pub mod export;
pub mod features;
pub mod graph;
pub mod history;
pub mod monitor;
pub mod pool;
pub mod post;
pub mod readers;
pub mod record;
pub mod simulate;
pub mod spreadsheet;
pub mod stored;
pub mod table;
pub mod text;
pub mod time;
pub mod value;
pub mod view;
