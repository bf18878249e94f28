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

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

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
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    static BUDGET: AtomicUsize = AtomicUsize::new(0);
    static STALE_AT: AtomicU64 = AtomicU64::new(0);
    let now = START.elapsed().as_millis() as u64;
    if now >= STALE_AT.load(Relaxed) {
        BUDGET.store(budget(), Relaxed);
        STALE_AT.store(now + MOMENT_IN_MILLISECONDS, Relaxed);
    }
    bytes.saturating_mul(4 * turns::running().max(1)) <= BUDGET.load(Relaxed)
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

/// Memory that the threads of one call share, so that its use does not grow with their number.
pub struct Pool {
    bytes: usize,
    in_use: AtomicUsize,
}

/// A part of a [`Pool`], held until dropped.
pub struct Reservation<'a>(&'a Pool, usize);

impl Pool {
    /// A pool of this many bytes.
    pub fn new(bytes: usize) -> Self {
        Self { bytes, in_use: AtomicUsize::new(0) }
    }

    /// Waits until there is room for `bytes`. More than the whole pool is granted alone.
    pub fn reserve(&self, bytes: usize, job: &crate::parallel::Job) -> Result<Reservation<'_>> {
        let take = |used: usize| (used == 0 || used + bytes <= self.bytes).then_some(used + bytes);
        while self.in_use.fetch_update(Relaxed, Relaxed, take).is_err() {
            job.check()?;
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        Ok(Reservation(self, bytes))
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.0.in_use.fetch_sub(self.1, Relaxed);
    }
}
