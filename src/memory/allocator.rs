//! The last resort, for an allocation that no budget foresaw.
//!
//! Rust cannot unwind from a failed allocation: it aborts, with a core dump. [`Allocator`] ends
//! the process with one message and status 1 instead.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::c_int;
use std::io::{self, Write};

thread_local! {
    static RECOVERABLE: Cell<bool> = const { Cell::new(false) };
}

unsafe extern "C" {
    // Unlike `exit`, this runs no handlers, which would need memory and race with the workers.
    safe fn _exit(status: c_int) -> !;
}

/// Runs `work`, which handles a failed allocation itself, as with `Vec::try_reserve`.
pub fn recoverable<T>(work: impl FnOnce() -> T) -> T {
    let before = RECOVERABLE.replace(true);
    let result = work();
    RECOVERABLE.set(before);
    result
}

/// The bytes that were freed but that the C library has not returned to the system. glibc keeps any
/// free block that lies below one still in use.
pub fn kept_free() -> u64 {
    // SAFETY: the call only reads the allocator's own counters. They wrap at 4 GB, which can only
    // make us underestimate the free memory.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    let bytes = unsafe { libc::mallinfo() }.fordblks.cast_unsigned();
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    let bytes = 0_u32;
    bytes.into()
}

/// The system's allocator, except that a failure outside [`recoverable`] ends the process with a
/// short message.
pub struct Allocator;

// SAFETY: each call goes to `System` unchanged, and a failure neither allocates nor unwinds.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is the same.
        checked(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is the same.
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's contract is the same, and `block` came from `System`.
        checked(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is the same, and `block` came from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn checked(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        exit_unless_recoverable();
    }
    block
}

#[cold]
fn exit_unless_recoverable() {
    if !RECOVERABLE.get() {
        // The lock is never released, so only one thread reports.
        let mut stderr = io::stderr().lock();
        let _ = stderr.write_all(b"pcfgrs: out of memory\n");
        _exit(1);
    }
}
