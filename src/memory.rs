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

/// Requests up to this size are granted without checking the budget.
const TINY: usize = 256 << 10;
/// Requests up to this size are granted if memory was ample a moment ago, since reading the limits
/// costs as much as a short parse.
const SMALL: usize = 16 << 20;
const MOMENT_IN_MILLISECONDS: u64 = 50;
/// For each thread, glibc reserves a heap of 64 MB, which counts against `ulimit -v` until the
/// process ends.
const ADDRESS_SPACE_OF_A_THREAD: u64 = 66 << 20;

/// The bytes that one call may take now: three quarters of what is left to this process. The other
/// quarter is for the allocations that no meter counts.
pub fn budget() -> usize {
    usize::try_from(limits::bytes_left() / 4 * 3).unwrap_or(usize::MAX)
}

/// Whether every running thread could take `bytes` four times over. The answer comes from a recent
/// reading of the budget, so it is cheap.
pub fn is_ample(bytes: usize) -> bool {
    static BUDGET: AtomicUsize = AtomicUsize::new(0);
    static READ_AT: AtomicU64 = AtomicU64::new(0);
    static ULIMIT: AtomicU64 = AtomicU64::new(0);
    let (now, ulimit) = (milliseconds(), limits::address_space().unwrap_or(0));
    if ULIMIT.swap(ulimit, Relaxed) != ulimit
        || now.abs_diff(READ_AT.load(Relaxed)) >= MOMENT_IN_MILLISECONDS
    {
        BUDGET.store(budget().min(limits::unmapped()), Relaxed);
        READ_AT.store(now, Relaxed);
    }
    bytes.saturating_mul(4 * turns::running().max(1)) <= BUDGET.load(Relaxed)
}

/// The time of day in milliseconds. A monotonic clock would need its starting point in a lazy
/// static, which a forked child could inherit half initialized.
fn milliseconds() -> u64 {
    UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64)
}

/// The most threads to start under `ulimit -v`, so that their own heaps take no more than an eighth
/// of the address space that is left.
pub fn most_threads() -> usize {
    let threads = |left| (left / 8 / ADDRESS_SPACE_OF_A_THREAD) as usize;
    limits::address_space_left().map_or(usize::MAX, threads).max(1)
}

/// Fails unless `bytes` more are within the budget. `what` is a noun phrase, such as `the chart`.
pub fn require(bytes: usize, what: &str) -> Result<()> {
    Meter::new(what).add(bytes)
}

/// Counts the `bytes` of one of many small objects that the caller may accumulate, such as trees
/// for Python. It checks the budget only now and then, and fails once memory has nearly run out.
pub fn trickle(bytes: usize, what: &str) -> Result<()> {
    thread_local!(static SINCE_ASKED: Cell<usize> = const { Cell::new(0) });
    let total = SINCE_ASKED.get().saturating_add(bytes);
    SINCE_ASKED.set(if total < TINY { total } else { 0 });
    // The margin is for Python, whose objects may be much larger than the bytes counted here.
    if total < TINY { Ok(()) } else { require(total + 16 * TINY, what) }
}

/// Counts the memory of a structure that grows. The structure may take, in all, what the budget was
/// when it first grew large. The meter grants that in instalments and checks the budget again for
/// each, because other threads take memory in the meantime.
pub struct Meter<'a> {
    /// The name of the structure in an error message.
    what: &'a str,
    /// The bytes counted so far.
    used: usize,
    /// The total that may be reached without checking the budget again.
    granted: usize,
    /// The most that may be taken in all, once the budget has been read.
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
        // Pledge before reading the budget. Then, of two threads that ask at once, at least one
        // sees the other's pledge.
        let others = turns::pledge(instalment.min(isize::MAX as usize >> 12));
        let left = budget().saturating_sub(others);
        let room = self.used.saturating_add(left);
        let allowed = room.min(*self.allowed.get_or_insert(room));
        let granted = allowed.min(self.used.saturating_add(instalment));
        if total > granted {
            return Err(refusal(self.what, total, Some(allowed)));
        }
        if !limits::has_room_for(granted - self.used) {
            return Err(refusal(self.what, total, None));
        }
        self.granted = granted;
        Ok(())
    }
}

/// The error for `what`, which needs more bytes than the budget `allowed`. `allowed` is `None` if
/// the system itself refused the allocation.
#[cold]
pub fn refusal(what: &str, needed: usize, allowed: Option<usize>) -> Error {
    turns::note_refusal();
    let had = allowed.map_or(String::new(), |it| format!(", and {} MB can be had", it / 1_000_000));
    let needed = needed.div_ceil(1_000_000);
    Error::Limit(format!("not enough memory for {what}: {needed} MB or more are needed{had}"))
}
