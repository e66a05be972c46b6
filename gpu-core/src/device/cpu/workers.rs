//! Spreads a launch over the cores, unless it would be over before they woke.

use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use once_cell::sync::{Lazy, OnceCell};
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::job::Job;

/// A few times what it takes to wake a thread.
const QUICK: Duration = Duration::from_micros(60);

/// How many host threads work on a large launch, the caller's among them.
pub(super) fn count() -> usize {
    static COUNT: Lazy<usize> =
        Lazy::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *COUNT
}

/// What earlier launches of one kernel say about the next.
#[derive(Default)]
pub(super) struct Pace {
    /// The fewest threads with which a launch was slow since a larger one was quick; 0 at first.
    slow_from: AtomicU64,
}

impl Pace {
    /// Calls `work` on this thread, and on others if that pays. `work` runs blocks of `job` until
    /// none is left or its patience has run out.
    pub fn spread(&self, job: &Job, work: impl Fn(Option<Duration>) + Sync) {
        if job.unstarted_blocks() == 1 || count() == 1 {
            return work(None);
        }
        let (threads, start) = (job.threads(), Instant::now());
        let was_quick = threads < self.slow_from.load(Ordering::Relaxed);
        if was_quick {
            work(Some(QUICK));
        }
        let mut busy = start.elapsed();
        if job.unstarted_blocks() > 0 {
            busy += share(job, &work);
        }
        // The gap between the two bounds keeps a launch near one of them from alternating.
        if !was_quick && busy < QUICK / 2 {
            self.slow_from.store(threads.saturating_add(1), Ordering::Relaxed);
        } else if was_quick && busy > 2 * QUICK {
            self.slow_from.store(threads, Ordering::Relaxed);
        }
    }
}

/// Gives each block a host thread, since a block's shared memory is its thread's.
pub(super) fn one_for_each_block(job: &Job, work: impl Fn() + Sync) {
    std::thread::scope(|scope| {
        for _ in 1..job.unstarted_blocks() {
            // Kernels run on stacks of their own, so the thread's can be small.
            let builder = std::thread::Builder::new().stack_size(256 << 10);
            if builder.spawn_scoped(scope, &work).is_err() {
                return job.run_out_of_memory();
            }
        }
        work();
    });
}

/// This process's pool. The child of a `fork` has none of its parent's threads, so it makes its own.
fn pool() -> Option<&'static ThreadPool> {
    struct Owned {
        process: u32,
        pool: OnceCell<ThreadPool>,
    }
    static LATEST: AtomicPtr<Owned> = AtomicPtr::new(std::ptr::null_mut());
    let process = std::process::id();
    let owned = loop {
        let latest = LATEST.load(Ordering::Acquire);
        // SAFETY: the pointer is null or comes from a box that is never freed.
        if let Some(owned) = unsafe { latest.as_ref() }.filter(|it| it.process == process) {
            break owned;
        }
        let own = Box::into_raw(Box::new(Owned { process, pool: OnceCell::new() }));
        // A thread that loses this race leaks a few bytes.
        let _ = LATEST.compare_exchange(latest, own, Ordering::Release, Ordering::Relaxed);
    };
    let builder = || ThreadPoolBuilder::new().thread_name(|index| format!("kernelsmith-{index}"));
    owned.pool.get_or_try_init(|| builder().num_threads(count() - 1).build()).ok()
}

/// Works on `job` with the pool's help, and returns the time that all spent on it together.
fn share(job: &Job, work: &(impl Fn(Option<Duration>) + Sync)) -> Duration {
    let busy = AtomicU64::new(0);
    let timed = || {
        let start = Instant::now();
        work(None);
        busy.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
    };
    let with_help = |pool: &ThreadPool| {
        pool.in_place_scope(|scope| {
            for _ in 1..job.unstarted_blocks().min(count() as u64) {
                scope.spawn(|_| timed());
            }
            timed();
        })
    };
    match pool() {
        // A worker of the program's own pool would take its other tasks while it waits here, and one
        // of them may need a lock that this launch holds.
        Some(pool) if rayon_core::current_thread_index().is_some() => std::thread::scope(|scope| {
            if std::thread::Builder::new().spawn_scoped(scope, || with_help(pool)).is_err() {
                timed();
            }
        }),
        Some(pool) => with_help(pool),
        None => timed(),
    }
    Duration::from_nanos(busy.into_inner())
}
