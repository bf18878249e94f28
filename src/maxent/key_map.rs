//! A hash table keyed by predicates' hashes. Unlike in the standard table, a look-up touches one
//! cache line and can be prefetched. That makes it several times faster once the table outgrows the
//! cache.

use std::hash::{BuildHasher, RandomState};

use super::keys::Key;
use crate::simd::prefetch;

/// No name has this key.
const VACANT: Key = Key::MAX;

#[derive(Debug)]
pub struct KeyMap<V> {
    /// Open addressing with linear probing; at most three fifths are taken.
    buckets: Vec<(Key, V)>,
    len: usize,
    /// A random seed, so that no file can be made to have keys that all collide. No result depends
    /// on it.
    seed: u64,
}

impl<V: Copy + Default> Default for KeyMap<V> {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl<V: Copy + Default> KeyMap<V> {
    pub fn with_capacity(keys: usize) -> Self {
        let buckets = vec![(VACANT, V::default()); keys * 5 / 3 + 16];
        Self { buckets, len: 0, seed: RandomState::new().hash_one(0) }
    }

    /// Starts to fetch the place where `key` would be.
    #[inline(always)]
    pub fn prefetch(&self, key: Key) {
        let home = self.home(key);
        prefetch(&self.buckets, home);
        prefetch(&self.buckets, home + 2);
    }

    #[inline(always)]
    pub fn get(&self, key: Key) -> Option<V> {
        let (found, value) = self.buckets[self.find(key)];
        (found != VACANT).then_some(value)
    }

    /// The value of `key`, which is `new()` if it had none.
    #[inline(always)]
    pub fn get_or_insert(&mut self, key: Key, new: impl FnOnce() -> V) -> &mut V {
        if self.len * 5 > self.buckets.len() * 3 {
            self.grow();
        }
        let at = self.find(key);
        if self.buckets[at].0 == VACANT {
            self.buckets[at] = (key, new());
            self.len += 1;
        }
        &mut self.buckets[at].1
    }

    #[cold]
    fn grow(&mut self) {
        let wider = vec![(VACANT, V::default()); 2 * self.buckets.len()];
        for bucket in std::mem::replace(&mut self.buckets, wider) {
            if bucket.0 != VACANT {
                let at = self.find(bucket.0);
                self.buckets[at] = bucket;
            }
        }
    }

    #[inline(always)]
    fn home(&self, key: Key) -> usize {
        let product = u128::from(key ^ self.seed) * 0x9E37_79B9_7F4A_7C15;
        let mixed = (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xD6E8_FEB8_6659_FD93);
        ((u128::from(mixed) * self.buckets.len() as u128) >> 64) as usize
    }

    /// The bucket that holds `key`, or else the vacant one where it belongs.
    #[inline(always)]
    fn find(&self, key: Key) -> usize {
        let mut at = self.home(key);
        while self.buckets[at].0 != key && self.buckets[at].0 != VACANT {
            at = if at + 1 == self.buckets.len() { 0 } else { at + 1 };
        }
        at
    }
}
