//! Working memory for kernels.

use crate::{Result, memory};

/// The width of the widest vector, and of a cache line.
const ALIGNMENT: usize = 64;

/// Reusable memory that starts on a vector boundary. Keep one between calls: touching fresh pages
/// costs as much as filling a chart.
#[derive(Debug)]
pub struct Buffer<T> {
    items: Vec<T>,
}

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Self { items: Vec::new() }
    }
}

impl<T: Clone> Buffer<T> {
    /// Exactly `len` items, for a caller that has asked the memory budget.
    pub fn filled(len: usize, fill: T) -> Self {
        let mut buffer = Self { items: vec![fill; len + ALIGNMENT / size_of::<T>()] };
        buffer.items.truncate(buffer.skip() + len);
        buffer
    }

    /// The first `len` items. They hold whatever was left there, or `fill` where they are new.
    pub fn take(&mut self, len: usize, fill: T) -> Result<&mut [T]> {
        self.take_in_steps(len, fill, || Ok(()))
    }

    /// Like [`Buffer::take`], but calls `check` now and then while it fills new memory. Touching
    /// gigabytes for the first time takes seconds, and the user may want to interrupt it.
    pub fn take_in_steps(
        &mut self,
        len: usize,
        fill: T,
        check: impl Fn() -> Result<()>,
    ) -> Result<&mut [T]> {
        const STEP: usize = 1 << 20;
        let padded = len + ALIGNMENT / size_of::<T>();
        if self.items.len() < padded {
            self.items = Vec::new();
            memory::recoverable(|| self.items.try_reserve_exact(padded))
                .map_err(|_| memory::refusal("a chart", padded * size_of::<T>(), None))?;
            prefer_huge_pages(self.items.spare_capacity_mut());
            while self.items.len() < padded {
                check()?;
                self.items.resize(padded.min(self.items.len() + STEP), fill.clone());
            }
        }
        let skip = self.skip();
        Ok(&mut self.items[skip..][..len])
    }

    /// All the items, from the same start as [`Buffer::take`].
    #[inline(always)]
    pub fn items(&self) -> &[T] {
        self.items.get(self.skip()..).unwrap_or_default()
    }

    /// The same items, to write to.
    #[inline(always)]
    pub fn items_mut(&mut self) -> &mut [T] {
        let skip = self.skip();
        self.items.get_mut(skip..).unwrap_or_default()
    }

    /// The memory held.
    pub fn bytes(&self) -> usize {
        size_of_val(self.items.as_slice())
    }

    #[inline(always)]
    fn skip(&self) -> usize {
        self.items.as_ptr().addr().wrapping_neg() % ALIGNMENT / size_of::<T>()
    }
}

/// An empty vector with room for `len` items; see [`prefer_huge_pages`].
pub fn on_huge_pages<T>(len: usize) -> Vec<T> {
    let mut items = Vec::with_capacity(len);
    prefer_huge_pages(items.spare_capacity_mut());
    items
}

/// Only Linux takes this advice.
#[cfg(not(target_os = "linux"))]
pub fn prefer_huge_pages<T>(_: &mut [T]) {}

/// Asks Linux to back untouched memory with huge pages. This helps memory that is read in long
/// strides or at random, where on small pages each read would miss the TLB.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn prefer_huge_pages<T>(memory: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = memory.as_mut_ptr().cast::<u8>();
    let skip = start.addr().wrapping_neg() % HUGE_PAGE;
    let len = size_of_val(memory).saturating_sub(skip) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        // SAFETY: the range lies inside `memory`, and this advice changes none of its content.
        unsafe { libc::madvise(start.wrapping_add(skip).cast(), len, libc::MADV_HUGEPAGE) };
    }
}
