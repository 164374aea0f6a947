//! The worker threads. `RAYON_NUM_THREADS` sets their number.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Below this many posts, waking the workers costs more than they save.
const WORTH_SHARING: usize = 600;

struct Pools {
    process: u32,
    threads: usize,
    /// Takes over from a thread that waits.
    whole: OnceLock<ThreadPool>,
    /// Works beside a thread, and so has one fewer. The system tends to queue a spare one behind the busy thread.
    helpers: OnceLock<ThreadPool>,
    /// The helpers that no call has taken.
    idle: AtomicUsize,
}

/// Rayon's global pool would hang in a forked child, which inherits the pool but not its
/// threads. These are built again when the process id changes.
fn pools() -> &'static Pools {
    static POOLS: Mutex<Option<&Pools>> = Mutex::new(None);
    let (mut slot, process) = (POOLS.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
    slot.take_if(|pools| pools.process != process);
    slot.get_or_insert_with(|| {
        let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|threads| threads.parse().ok());
        let threads = asked.filter(|&threads| threads > 0).unwrap_or_else(cores);
        let idle = AtomicUsize::new(threads - 1);
        Box::leak(Box::new(Pools { process, threads, whole: OnceLock::new(), helpers: OnceLock::new(), idle }))
    })
}

/// The cores that this process may use, given its affinity and its container's quota.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn started(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads.max(1)).build().expect("threads can start")
}

fn whole() -> &'static ThreadPool {
    let pools = pools();
    pools.whole.get_or_init(|| started(pools.threads))
}

/// One of the helpers, for as long as a call holds it.
struct Helper(&'static Pools);

impl Helper {
    fn take(pools: &'static Pools) -> Option<Self> {
        pools.idle.fetch_update(Relaxed, Relaxed, |idle| idle.checked_sub(1)).ok().map(|_| Self(pools))
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        self.0.idle.fetch_add(1, Relaxed);
    }
}

/// Runs `work` here with 0, and on up to `more` other threads with a number that each of them keeps.
///
/// Only idle helpers are asked, so a short call never waits behind another thread's long one.
fn together(more: usize, work: impl Fn(usize) + Sync) {
    let beside = || work(1 + rayon::current_thread_index().unwrap_or(0));
    if rayon::current_thread_index().is_some() {
        return rayon::in_place_scope(|scope| {
            (0..more).for_each(|_| scope.spawn(|_| beside()));
            work(0);
        });
    }
    let pools = pools();
    pools.helpers.get_or_init(|| started(pools.threads - 1)).in_place_scope(|scope| {
        for helper in (0..more).map_while(|_| Helper::take(pools)) {
            scope.spawn(|_| {
                beside();
                drop(helper);
            });
        }
        work(0);
    });
}

/// Runs `work` with rayon's parallel iterators on this process's pool.
pub fn install<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    whole().install(work)
}

/// Runs `work` on the pool while this thread runs `here`.
pub fn beside<T>(work: impl FnOnce() + Send, here: impl FnOnce() -> T) -> T {
    whole().in_place_scope(|scope| {
        scope.spawn(|_| work());
        here()
    })
}

/// How many threads are worth waking for this many posts.
pub fn threads_for(posts: usize) -> usize {
    if posts < WORTH_SHARING { 1 } else { usize::MAX }
}

/// Maps `items` in order, in parallel when they hold enough `posts` to gain from it.
pub fn map<T: Send, U: Send>(items: Vec<T>, posts: usize, work: impl Fn(T) -> U + Sync + Send) -> Vec<U> {
    map_on(threads_for(posts), items, |_| 0, work)
}

/// Maps `items` in order on `threads` threads at most. This thread is one of them, so the work starts at once.
///
/// Items with one `key` go to the same thread call after call, whose cache then still holds their data.
/// A thread that has done its own items helps with the others'.
pub fn map_on<T: Send, U: Send>(
    threads: usize,
    items: Vec<T>,
    key: impl Fn(&T) -> u64,
    work: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    let threads = if threads.min(items.len()) < 2 { 1 } else { threads.min(items.len()).min(pools().threads) };
    if threads < 2 {
        return items.into_iter().map(work).collect();
    }
    let step = items.len().div_ceil(32 * threads);
    let mut done: Vec<_> = items.iter().map(|_| None).collect();
    let mut queues: Vec<_> = (0..threads).map(|_| VecDeque::new()).collect();
    items.into_iter().zip(&mut done).for_each(|job| queues[(key(&job.0) % threads as u64) as usize].push_back(job));
    let queues: Vec<_> = queues.into_iter().map(Mutex::new).collect();
    let drain = |own: usize| {
        for queue in queues.iter().cycle().skip(own).take(threads) {
            let next = || {
                let mut queue = queue.lock().unwrap_or_else(PoisonError::into_inner);
                let count = step.min(queue.len());
                (count > 0).then(|| queue.drain(..count).collect::<Vec<_>>())
            };
            std::iter::from_fn(next).flatten().for_each(|(item, place)| *place = Some(work(item)));
        }
    };
    together(threads - 1, drain);
    drop(queues);
    done.into_iter().map(|result| result.expect("every item was mapped")).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::RwLock;
    use std::sync::mpsc::channel;
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_short_call_does_not_wait_for_a_long_one() {
        let (gate, (started, running), (ended, result)) = (RwLock::new(()), channel(), channel());
        let (closed, threads) = (gate.write().unwrap(), pools().threads);
        std::thread::scope(|scope| {
            let stuck = |_| drop((started.send(()), gate.read()));
            scope.spawn(move || map_on(threads, vec![0; threads], |_| 0, stuck));
            // Another test may hold some of the helpers, so not every item need start.
            (0..threads).for_each(|_| _ = running.recv_timeout(Duration::from_millis(200)));
            scope.spawn(|| ended.send(map_on(2, vec![1, 2, 3], |&item| item, |item| item * 2)));
            let short = result.recv_timeout(Duration::from_secs(10));
            drop(closed);
            assert_eq!(short, Ok(vec![2, 4, 6]));
        });
    }
}
