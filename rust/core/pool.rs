//! The worker threads. `RAYON_NUM_THREADS` sets their number.

use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Below this many posts, waking the workers costs more than they save.
const WORTH_SHARING: usize = 1500;

/// Rayon's global pool would hang in a forked child, which inherits the pool but not its
/// threads. This one is built again when the process id changes.
fn pool() -> Arc<ThreadPool> {
    static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    let mut slot = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    let process = std::process::id();
    std::mem::forget(slot.take_if(|(owner, _)| *owner != process));
    let build = || Arc::new(ThreadPoolBuilder::new().build().expect("threads can start"));
    slot.get_or_insert_with(|| (process, build())).1.clone()
}

/// Runs `work` with rayon's parallel iterators on this process's pool.
pub fn install<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    pool().install(work)
}

/// Runs `work` on the pool while this thread runs `here`.
pub fn beside<T>(work: impl FnOnce() + Send, here: impl FnOnce() -> T) -> T {
    pool().in_place_scope(|scope| {
        scope.spawn(|_| work());
        here()
    })
}

/// Maps `items` in order, in parallel when they hold enough `posts` to gain from it.
pub fn map<T: Send, U: Send>(items: Vec<T>, posts: usize, work: impl Fn(T) -> U + Sync + Send) -> Vec<U> {
    if items.len() < 2 || posts < WORTH_SHARING {
        items.into_iter().map(work).collect()
    } else {
        install(|| items.into_par_iter().map(work).collect())
    }
}

/// Maps `items` in order on `threads` threads at most. This thread is one of them, so the work starts at once.
pub fn map_on<T: Send, U: Send>(threads: usize, mut items: Vec<T>, work: impl Fn(T) -> U + Sync) -> Vec<U> {
    let threads = threads.min(items.len());
    if threads < 2 {
        return items.into_iter().map(work).collect();
    }
    let step = items.len().div_ceil(32 * threads);
    let mut parts: Vec<Vec<U>> = (0..items.len().div_ceil(step)).map(|_| Vec::new()).collect();
    let queue = Mutex::new((items.drain(..), parts.iter_mut()));
    let next = || {
        let (items, parts) = &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
        Some((parts.next()?, items.take(step).collect::<Vec<_>>()))
    };
    let drain = || std::iter::from_fn(next).for_each(|(part, items)| part.extend(items.into_iter().map(&work)));
    pool().in_place_scope(|scope| {
        (1..threads).for_each(|_| scope.spawn(|_| drain()));
        drain();
    });
    drop(queue);
    parts.into_iter().flatten().collect()
}
