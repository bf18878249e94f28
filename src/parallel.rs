//! Threads, progress and interruption for one call.
//!
//! Threads live for one call and no pool outlasts it, so a forked child inherits nothing that could
//! deadlock. Results arrive in input order. So a sum over them does not depend on the number of
//! threads, as long as the caller cuts its work the same way.

mod spares;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

pub use spares::Spares;

use crate::{Error, Result, memory};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// A function that is told how many units of work are done, and returns false to stop the job.
pub type Watcher<'a> = &'a (dyn Fn(u64) -> bool + Sync);

/// The running state of one long call.
pub struct Job<'a> {
    threads: usize,
    stopped: AtomicBool,
    done: AtomicU64,
    watcher: Option<Watcher<'a>>,
    caller: ThreadId,
    last_poll: Mutex<Instant>,
}

impl<'a> Job<'a> {
    /// A job on `threads` threads, or on every core.
    pub fn new(threads: Option<usize>) -> Self {
        memory::forget_other_processes();
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        Self {
            threads: threads.unwrap_or_else(cores).max(1),
            stopped: AtomicBool::new(false),
            done: AtomicU64::new(0),
            watcher: None,
            caller: thread::current().id(),
            last_poll: Mutex::new(Instant::now()),
        }
    }

    /// Calls `watcher` some twenty times a second, always on the thread that made the job.
    pub fn watched(self, watcher: Watcher<'a>) -> Self {
        Self { watcher: Some(watcher), ..self }
    }

    /// The number of threads that the job may use.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Counts `units` more as done, for a progress bar.
    pub fn advance(&self, units: u64) {
        self.done.fetch_add(units, Relaxed);
    }

    /// The units of work done so far.
    pub fn done(&self) -> u64 {
        self.done.load(Relaxed)
    }

    /// Fails once the job should stop. It costs some 50 ns: call it between steps of any long loop.
    pub fn check(&self) -> Result<()> {
        if let Some(watcher) = self.watcher
            && thread::current().id() == self.caller
        {
            let mut last_poll = lock(&self.last_poll);
            if last_poll.elapsed() >= POLL_INTERVAL && !self.stopped.load(Relaxed) {
                if !watcher(self.done()) {
                    self.stopped.store(true, Relaxed);
                }
                *last_poll = Instant::now();
            }
        }
        if self.stopped.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Runs the work on one sentence or one batch. If other threads hold the memory that it needs,
    /// it waits and runs again, so it must have no effect but its result, and start no threads.
    pub fn in_turn<T>(&self, work: impl FnMut() -> Result<T>) -> Result<T> {
        memory::in_turn(|| self.check(), work)
    }

    /// Runs `work` on the tasks `0..count` and returns the results in order.
    /// Each thread gets its own scratch value from `scratch`.
    pub fn map<S, R: Send>(
        &self,
        count: usize,
        scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, usize) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let mut results = Vec::with_capacity(count);
        self.stream(count, count, scratch, work, |result| {
            results.push(result);
            Ok(())
        })?;
        Ok(results)
    }

    /// Runs `work` on each group of positions, for which it gives one result each, and returns
    /// the results of all positions `0..count` in order; `None` for one in no group.
    pub fn map_groups<S, R: Send>(
        &self,
        count: usize,
        groups: &[Vec<usize>],
        scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, &[usize]) -> Result<Vec<R>> + Sync,
    ) -> Result<Vec<Option<R>>> {
        let done = self.map(groups.len(), scratch, |scratch, at| work(scratch, &groups[at]))?;
        let mut results: Vec<_> = (0..count).map(|_| None).collect();
        for (&position, result) in
            groups.iter().zip(done).flat_map(|(group, done)| group.iter().zip(done))
        {
            results[position] = Some(result);
        }
        Ok(results)
    }

    /// Like [`Job::map`], but passes each result to `sink`, in order, on the calling thread. For
    /// each thread, at most `ahead` tasks are begun and not yet consumed, which bounds memory. An
    /// error stops the whole job.
    pub fn stream<S, R: Send>(
        &self,
        count: usize,
        ahead: usize,
        scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, usize) -> Result<R> + Sync,
        mut sink: impl FnMut(R) -> Result<()>,
    ) -> Result<()> {
        let threads = self.threads.min(count);
        let threads = if threads > 1 { threads.min(memory::most_threads()) } else { threads };
        if threads <= 1 {
            let mut scratch = scratch();
            return (0..count).try_for_each(|task| {
                self.check()?;
                sink(work(&mut scratch, task)?)
            });
        }
        let window = ahead.max(1).saturating_mul(threads);
        let next = AtomicUsize::new(0);
        let (consumed, room) = (Mutex::new(0), Condvar::new());
        let (sender, receiver) = mpsc::channel();
        let worker = |sender: mpsc::Sender<(usize, Result<R>)>| {
            let _guard = StopOnPanic(&self.stopped);
            let mut scratch = scratch();
            loop {
                let task = next.fetch_add(1, Relaxed);
                let mut seen = lock(&consumed);
                while task < count && task - *seen >= window && !self.stopped.load(Relaxed) {
                    let woken = room.wait_timeout(seen, POLL_INTERVAL);
                    seen = woken.unwrap_or_else(PoisonError::into_inner).0;
                }
                drop(seen);
                if task >= count
                    || self.stopped.load(Relaxed)
                    || sender.send((task, work(&mut scratch, task))).is_err()
                {
                    return;
                }
            }
        };
        let mut collect = || {
            let _guard = StopOnPanic(&self.stopped);
            let mut waiting = BTreeMap::new();
            for task in 0..count {
                let result = loop {
                    self.check()?;
                    if let Some(result) = waiting.remove(&task) {
                        break result;
                    }
                    match receiver.recv_timeout(POLL_INTERVAL) {
                        Ok((finished, result)) => waiting.insert(finished, result),
                        Err(RecvTimeoutError::Timeout) => None,
                        Err(RecvTimeoutError::Disconnected) => return Err(Error::Interrupted),
                    };
                };
                sink(result?)?;
                *lock(&consumed) = task + 1;
                room.notify_all();
            }
            Ok(())
        };
        thread::scope(|scope| {
            let spawned = (0..threads).try_for_each(|_| {
                let sender = sender.clone();
                thread::Builder::new().spawn_scoped(scope, || worker(sender)).map(drop)
            });
            drop(sender);
            let outcome = spawned.map_err(Error::from).and_then(|()| collect());
            if outcome.is_err() {
                self.stopped.store(true, Relaxed);
            }
            outcome
        })
    }
}

/// From (position, length) pairs, the positions in groups of at most `size`, each of items of like length. The
/// longest come first, so that no thread is left with a long task at the end.
pub fn groups_by_length(
    lengths: impl IntoIterator<Item = (usize, usize)>,
    size: usize,
) -> Vec<Vec<usize>> {
    let mut items: Vec<_> = lengths.into_iter().collect();
    items.sort_by_key(|&(_, length)| Reverse(length));
    items.chunks(size).map(|group| group.iter().map(|&(position, _)| position).collect()).collect()
}

/// The value of `cell`, made now if it has none. Threads that come at once each make their own,
/// so that none waits, and a failure leaves the cell empty.
pub fn cached<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

/// Locks a mutex whose data stays valid even if a holder panicked.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Stops the job if its thread panics, so that the other threads do not wait for it for ever.
struct StopOnPanic<'a>(&'a AtomicBool);

impl Drop for StopOnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.store(true, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order() {
        for threads in [1, 2, 5] {
            let squares = Job::new(Some(threads)).map(100, || (), |_, n| Ok(n * n)).unwrap();
            assert_eq!(squares, (0..100).map(|n| n * n).collect::<Vec<_>>());
        }
    }

    #[test]
    fn workers_stay_within_the_window() {
        let begun = AtomicUsize::new(0);
        let work = |_: &mut (), task| {
            begun.fetch_add(1, Relaxed);
            Ok(task)
        };
        let sink = |task: usize| {
            thread::sleep(Duration::from_micros(200));
            assert!(begun.load(Relaxed) <= task + 6);
            Ok(())
        };
        Job::new(Some(3)).stream(50, 2, || (), work, sink).unwrap();
    }

    #[test]
    fn the_first_error_in_input_order_wins() {
        let work = |_: &mut (), n| if n >= 7 { Err(Error::Input(format!("{n}"))) } else { Ok(n) };
        assert_eq!(Job::new(Some(4)).map(50, || (), work).unwrap_err().to_string(), "7");
    }

    #[test]
    fn a_watcher_stops_endless_work() {
        for threads in [1, 2] {
            let job = Job::new(Some(threads)).watched(&|_| false);
            let endless = |_: &mut (), _| -> Result<()> {
                loop {
                    job.check()?;
                }
            };
            assert!(matches!(job.map(4, || (), endless), Err(Error::Interrupted)));
        }
    }
}
