//! Many cascades as one disjoint graph, for training and for models that run in torch.

use std::sync::Arc;

use crate::features::{self, Described, Texts, WIDTH};
use rumortrace_core::cascade::{Cascade, Prepared, total_size};
use rumortrace_core::error::Error;
use rumortrace_core::pool;

#[derive(Default)]
pub struct Batch {
    /// `WIDTH` features for each node.
    pub features: Vec<f32>,
    /// Where each cascade's nodes start, and where the last one's end.
    pub ptr: Vec<i32>,
    /// The undirected links, as CSR.
    pub indptr: Vec<i32>,
    pub indices: Vec<i32>,
    /// Each node's hashed text, as CSR over `buckets` columns.
    pub token_ptr: Vec<i32>,
    pub tokens: Vec<i32>,
    /// 0 for a candidate, and minus infinity for a node that the record rules out.
    pub mask: Vec<f32>,
}

/// Fills `rows`, and returns the rest of the cascade's part.
fn describe(cascade: &Cascade, rows: &mut [f32]) -> Prepared {
    let mut texts = Texts::default();
    let Described { graph, text_of } = features::describe(cascade, None, &mut texts, rows);
    Prepared { rows: Vec::new(), graph, tokens: texts.tokens, text_of }
}

/// The cascade with its features kept, at about 500 bytes a post.
pub fn prepare(cascade: &Cascade) -> Cascade {
    let mut rows = vec![0.0; cascade.size() * WIDTH];
    let part = describe(cascade, &mut rows);
    let mut cascade = cascade.clone();
    cascade.prepared = Some(Arc::new(Prepared { rows, ..part }));
    cascade
}

impl Batch {
    /// `buckets` must be a power of two.
    pub fn of<C: AsRef<Cascade> + Sync>(cascades: &[C], buckets: u32) -> Result<Self, Error> {
        if !buckets.is_power_of_two() {
            return Err(Error::Argument(format!("the number of text buckets must be a power of two, not {buckets}")));
        }
        let size = total_size(cascades);
        let mut features = vec![0.0; size * WIDTH];
        let mut rest = &mut features[..];
        let jobs = cascades.iter().map(|cascade| {
            let rows = rest.split_off_mut(..cascade.as_ref().size() * WIDTH).expect("sizes add up");
            (cascade.as_ref(), rows)
        });
        let described = pool::map(jobs.collect(), size, |(cascade, rows)| match &cascade.prepared {
            Some(prepared) => {
                rows.copy_from_slice(&prepared.rows);
                prepared.clone()
            }
            None => Arc::new(describe(cascade, rows)),
        });

        let links: usize = described.iter().map(|part| part.graph.targets.len()).sum();
        let words_of =
            |part: &Prepared| part.text_of.iter().map(|&text| part.tokens.degree(text as usize)).sum::<usize>();
        let words: usize = described.iter().map(|part| words_of(part)).sum();
        if size.max(links).max(words) > i32::MAX as usize {
            return Err(Error::Argument("a batch holds at most 2^31 posts, links and words".into()));
        }
        let offsets = |count: usize| {
            let mut offsets = Vec::with_capacity(count + 1);
            offsets.push(0);
            offsets
        };
        let mut batch = Self {
            features,
            ptr: offsets(cascades.len()),
            indptr: offsets(size),
            indices: Vec::with_capacity(links),
            token_ptr: offsets(size),
            tokens: Vec::with_capacity(words),
            mask: vec![f32::NEG_INFINITY; size],
        };
        for (cascade, part) in cascades.iter().zip(described) {
            let first = part.graph.append_to(&mut batch.indptr, &mut batch.indices);
            for &text in &part.text_of {
                batch.tokens.extend(part.tokens.row(text as usize).iter().map(|hash| (hash & (buckets - 1)) as i32));
                batch.token_ptr.push(batch.tokens.len() as i32);
            }
            cascade.as_ref().record().candidates.iter().for_each(|&node| batch.mask[(first + node) as usize] = 0.0);
            batch.ptr.push(batch.indptr.len() as i32 - 1);
        }
        Ok(batch)
    }
}
