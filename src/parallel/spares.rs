//! Working memory that outlives the call that used it.

use std::sync::{Arc, Mutex};

/// Buffers that threads have finished with. A parser keeps them from call to call, since they are
/// costly to make and often remember something of the words that they have met.
pub struct Spares<T> {
    /// Nothing waits for this lock, since that could last for ever in a forked child.
    buffers: Mutex<Vec<T>>,
    /// A longer-lived store to borrow from. It gets one set back when this store is dropped.
    lender: Option<Arc<Self>>,
}

impl<T> Default for Spares<T> {
    fn default() -> Self {
        Self::borrowing(None)
    }
}

impl<T> Spares<T> {
    /// An empty store, which takes from `lender` when it has nothing of its own.
    pub fn borrowing(lender: Option<Arc<Self>>) -> Self {
        Self { buffers: Mutex::default(), lender }
    }

    /// A set of buffers, if there is one to spare.
    pub fn take(&self) -> Option<T> {
        self.buffers.try_lock().ok()?.pop().or_else(|| self.lender.as_ref()?.take())
    }

    /// Keeps a set, unless `most` are kept already.
    pub fn keep(&self, set: T, most: usize) {
        if let Some(mut buffers) = self.buffers.try_lock().ok().filter(|it| it.len() < most) {
            buffers.push(set);
        }
    }
}

impl<T> Drop for Spares<T> {
    fn drop(&mut self) {
        if let Some(lender) = self.lender.take()
            && let Some(set) = self.take()
        {
            lender.keep(set, 1);
        }
    }
}
