//! How all the threads of a process share its memory.
//!
//! A thread works on one sentence, or one batch of them, in a [`Turn`]. Memory that it was granted
//! may not show in the system's figures yet, so it also stands as a *pledge*, which other threads
//! leave alone. Work that is refused memory while others run is done again beside fewer of them,
//! and at last alone. So the number of threads never decides whether a sentence fits.
//!
//! The state is in atomics, since a lock could be inherited, held, by a forked child.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use crate::Result;

/// The number of turns that are running now, and (below) the number that have ever begun.
static RUNNING: AtomicUsize = AtomicUsize::new(0);
static BEGUN: AtomicUsize = AtomicUsize::new(0);
/// The number of threads that are retrying after a refusal, and (below) the most turns that may run
/// at once until they have finished.
static RETRYING: AtomicUsize = AtomicUsize::new(0);
static MOST_RUNNING: AtomicUsize = AtomicUsize::new(usize::MAX);
/// The sum of the running turns' pledges.
static PLEDGED: AtomicUsize = AtomicUsize::new(0);
/// The process that these figures describe.
static PROCESS: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// This thread's pledge, if it is taking a turn.
    static PLEDGE: Cell<Option<usize>> = const { Cell::new(None) };
    static WAS_REFUSED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` in a turn. If it is refused memory while other turns run, it is run again with half
/// as many beside it, so `work` must have no effect other than its result. `check` is called while
/// waiting for a turn, and its error ends the wait.
pub fn in_turn<T>(
    check: impl Fn() -> Result<()>,
    mut work: impl FnMut() -> Result<T>,
) -> Result<T> {
    if PLEDGE.get().is_some() {
        return work();
    }
    let (mut most, mut retry) = (usize::MAX, None);
    loop {
        let (turn, company) = Turn::wait(most, &check)?;
        let begun = BEGUN.fetch_add(1, SeqCst) + 1;
        let result = work();
        let was_alone = company == 0 && BEGUN.load(SeqCst) == begun;
        if !WAS_REFUSED.get() || was_alone {
            return result;
        }
        most = (RUNNING.load(SeqCst).min(most) / 2).max(1);
        retry.get_or_insert_with(Retry::begin);
        drop((result, turn));
    }
}

/// Forgets the turns of the parent's threads, if this is a forked child.
pub fn forget_other_processes() {
    if PROCESS.swap(std::process::id(), SeqCst) != std::process::id() {
        [&RUNNING, &RETRYING, &PLEDGED].iter().for_each(|count| count.store(0, SeqCst));
        MOST_RUNNING.store(usize::MAX, SeqCst);
    }
}

/// The number of turns now being taken.
pub(super) fn running() -> usize {
    RUNNING.load(SeqCst)
}

/// Makes `bytes` this thread's pledge, in place of its last, and returns the sum of all others.
pub(super) fn pledge(bytes: usize) -> usize {
    let Some(before) = PLEDGE.get() else { return PLEDGED.load(SeqCst) };
    PLEDGE.set(Some(bytes));
    PLEDGED.fetch_add(bytes.wrapping_sub(before), SeqCst).saturating_sub(before)
}

/// Notes that the work in this thread's turn did not get the memory that it asked for.
pub(super) fn note_refusal() {
    pledge(0);
    WAS_REFUSED.set(true);
}

/// A thread's permission to run, which counts among the running turns until it is dropped.
struct Turn;

impl Turn {
    /// Waits until fewer than `most` turns run. Returns the new one, and the number of others.
    fn wait(most: usize, check: impl Fn() -> Result<()>) -> Result<(Self, usize)> {
        loop {
            let most = most.min(MOST_RUNNING.fetch_min(most, SeqCst));
            let join = |running: usize| (running < most).then_some(running + 1);
            if let Ok(company) = RUNNING.fetch_update(SeqCst, SeqCst, join) {
                PLEDGE.set(Some(0));
                WAS_REFUSED.set(false);
                return Ok((Self, company));
            }
            check()?;
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        pledge(0);
        PLEDGE.set(None);
        RUNNING.fetch_sub(1, SeqCst);
    }
}

/// Marks a thread as retrying. The limit on running turns is lifted when the last such mark is
/// dropped.
struct Retry;

impl Retry {
    fn begin() -> Self {
        RETRYING.fetch_add(1, SeqCst);
        Self
    }
}

impl Drop for Retry {
    fn drop(&mut self) {
        if RETRYING.fetch_sub(1, SeqCst) == 1 {
            MOST_RUNNING.store(usize::MAX, SeqCst);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    #[test]
    fn work_that_fits_only_alone_waits_for_the_others() {
        let inside = AtomicUsize::new(0);
        let work = || {
            let company = inside.fetch_add(1, SeqCst);
            std::thread::sleep(Duration::from_millis(10));
            inside.fetch_sub(1, SeqCst);
            if company > 0 {
                note_refusal();
                return Err(Error::Limit("no room".into()));
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> =
                (0..6).map(|_| scope.spawn(|| in_turn(|| Ok(()), work))).collect();
            assert!(threads.into_iter().all(|thread| thread.join().unwrap().is_ok()));
        });
    }
}
