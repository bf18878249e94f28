//! The one memory budget.
//!
//! Rust cannot recover from a failed allocation, so whatever grows with the input asks first:
//! [`require`] for a size known in advance, and a [`Meter`] for one that grows. Both fail with
//! [`Error::Limit`]. `limits` and `cgroup` read what the system leaves, and `turns` shares that
//! among threads.

mod allocator;
mod cgroup;
mod limits;
mod turns;

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::UNIX_EPOCH;

pub use allocator::{Allocator, recoverable};
pub use turns::{forget_other_processes, in_turn};

use crate::{Error, Result};

/// Requests up to this size are granted unasked.
const TINY: usize = 256 << 10;
/// Requests up to this size are granted if memory was ample a moment ago, since reading the limits
/// costs as much as a short parse.
const SMALL: usize = 16 << 20;
const MOMENT_IN_MILLISECONDS: u64 = 50;
/// For each thread, glibc sets aside a heap of 64 MB, which counts against `ulimit -v` for good.
const ADDRESS_SPACE_OF_A_THREAD: u64 = 66 << 20;

/// The bytes that one call may take now: three quarters of what is left to this process. The rest
/// is for what nobody counts.
pub fn budget() -> usize {
    usize::try_from(limits::bytes_left() / 4 * 3).unwrap_or(usize::MAX)
}

/// Whether every running thread could take `bytes` several times over, by a recent reading.
pub fn is_ample(bytes: usize) -> bool {
    static BUDGET: AtomicUsize = AtomicUsize::new(0);
    static READ_AT: AtomicU64 = AtomicU64::new(0);
    static ULIMIT: AtomicU64 = AtomicU64::new(0);
    let (now, ulimit) = (milliseconds(), limits::address_space().unwrap_or(0));
    if ULIMIT.swap(ulimit, Relaxed) != ulimit
        || now.abs_diff(READ_AT.load(Relaxed)) >= MOMENT_IN_MILLISECONDS
    {
        BUDGET.store(budget(), Relaxed);
        READ_AT.store(now, Relaxed);
    }
    bytes.saturating_mul(4 * turns::running().max(1)) <= BUDGET.load(Relaxed)
}

/// The time of day. A start kept in a lazy static could be left half made in a forked child.
fn milliseconds() -> u64 {
    UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64)
}

/// The most threads that leave seven eighths of the address space to their work.
pub fn most_threads() -> usize {
    let threads = |left| (left / 8 / ADDRESS_SPACE_OF_A_THREAD) as usize;
    limits::address_space_left().map_or(usize::MAX, threads).max(1)
}

/// Fails unless `bytes` more are within the budget. `what` is a noun phrase, such as `the chart`.
pub fn require(bytes: usize, what: &str) -> Result<()> {
    Meter::new(what).add(bytes)
}

/// Counts `bytes` that go to one of many small objects, such as a tree for Python, which the caller
/// may pile up. Fails once memory has nearly run out.
pub fn trickle(bytes: usize, what: &str) -> Result<()> {
    thread_local!(static SINCE_ASKED: Cell<usize> = const { Cell::new(0) });
    let total = SINCE_ASKED.get().saturating_add(bytes);
    SINCE_ASKED.set(if total < TINY { total } else { 0 });
    // Python may make much more of each object than it takes here.
    if total < TINY { Ok(()) } else { require(total + 16 * TINY, what) }
}

/// Counts the memory of something that grows. In all it may take the budget of the time when it
/// grew large, and it asks again for each instalment, since other threads take memory meanwhile.
pub struct Meter<'a> {
    what: &'a str,
    used: usize,
    granted: usize,
    allowed: Option<usize>,
}

impl<'a> Meter<'a> {
    /// `what` is a noun phrase for the message, such as `the list of trees`.
    pub fn new(what: &'a str) -> Self {
        Self { what, used: 0, granted: TINY, allowed: None }
    }

    /// Counts `bytes` that are about to be allocated. A vector that doubles needs its size twice.
    #[inline]
    pub fn add(&mut self, bytes: usize) -> Result<()> {
        self.reach(self.used.saturating_add(bytes))
    }

    /// Like [`Meter::add`], for a caller that knows the total.
    #[inline]
    pub fn reach(&mut self, total: usize) -> Result<()> {
        if total > self.granted {
            self.ask(total)?;
        }
        self.used = total;
        Ok(())
    }

    #[cold]
    fn ask(&mut self, total: usize) -> Result<()> {
        if total <= SMALL && is_ample(SMALL) {
            self.granted = SMALL;
            return Ok(());
        }
        let instalment = (total - self.used).max(self.used / 4);
        // The pledge comes first, so that of two threads that ask at once, one sees the other's.
        let others = turns::pledge(instalment.min(isize::MAX as usize >> 12));
        let left = budget().saturating_sub(others);
        let room = self.used.saturating_add(left);
        let allowed = room.min(*self.allowed.get_or_insert(room));
        self.granted = allowed.min(self.used.saturating_add(instalment));
        if total <= self.granted { Ok(()) } else { Err(refusal(self.what, total, Some(allowed))) }
    }
}

/// The error for `what`, which needs more bytes than the budget `allowed`, or than the system gave.
#[cold]
pub fn refusal(what: &str, needed: usize, allowed: Option<usize>) -> Error {
    turns::note_refusal();
    let had = allowed.map_or(String::new(), |it| format!(", and {} MB can be had", it / 1_000_000));
    let needed = needed.div_ceil(1_000_000);
    Error::Limit(format!("not enough memory for {what}: {needed} MB or more are needed{had}"))
}
