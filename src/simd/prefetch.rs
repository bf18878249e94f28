//! Asking for memory ahead of its use.

const CACHE_LINE: usize = 64;

/// Starts to fetch `items[at]` into the nearest cache. `at` may be out of bounds.
#[inline(always)]
#[allow(unsafe_code)]
pub fn prefetch<T>(items: &[T], at: usize) {
    let _address = items.as_ptr().wrapping_add(at);
    // SAFETY: a prefetch is a hint that reads nothing, so any address will do.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
}

/// Brings a slice into the cache in steps, so that the wait overlaps other work.
pub struct Prefetcher {
    next: *const u8,
    lines_a_step: usize,
}

impl Prefetcher {
    /// Covers `memory`, and perhaps a little more, in this many calls of [`Prefetcher::step`].
    #[inline(always)]
    pub fn new<T>(memory: &[T], steps: usize) -> Self {
        let lines_a_step = size_of_val(memory).div_ceil(CACHE_LINE * steps.max(1));
        Self { next: memory.as_ptr().cast(), lines_a_step }
    }

    /// Prefetches the next part. It does nothing except on x86-64, the only target where stable
    /// Rust can prefetch.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn step(&mut self) {
        for _ in 0..self.lines_a_step {
            // SAFETY: a prefetch is a hint that reads nothing, so any address will do.
            #[cfg(target_arch = "x86_64")]
            unsafe {
                use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
                _mm_prefetch::<_MM_HINT_T1>(self.next.cast());
            }
            self.next = self.next.wrapping_add(CACHE_LINE);
        }
    }
}
