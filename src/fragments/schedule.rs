//! Cutting one search into tasks that need nothing from each other.
//!
//! Lay the whole search along a line of numbers. Each root production gets a *stretch* of that
//! line, and each branch a stretch inside its parent's, in proportion to its matches. Task number
//! `t` finds the fragments whose stretch begins in the `t`th equal part of the line. It skips the
//! branches outside that part, and repeats only the few steps of those that cross its ends. Joined
//! in order, the tasks' results are therefore the same however many tasks there are.

use std::sync::atomic::AtomicU32;

use super::index::Index;
use super::productions::Production;
use super::query::{Kind, Limits, Part};
use crate::names::Id;

/// The length of the line.
const LINE: u64 = 1 << 62;

/// Where a branch lies on the line.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub start: u64,
    pub width: u64,
}

/// What all tasks of one search share.
pub(super) struct Schedule<'a> {
    pub index: &'a Index,
    pub kind: Kind,
    pub limits: Limits,
    /// Where each root production's stretch begins, and where the last one ends.
    pub starts: Vec<u64>,
    /// The length of each task's stretch.
    pub task_width: u64,
    /// Branches with fewer matches are dropped. A search for the top few raises it as it goes.
    pub floor: AtomicU32,
}

impl<'a> Schedule<'a> {
    pub fn new(index: &'a Index, kind: Kind, limits: Limits, parts: u32) -> Self {
        let productions = index.productions();
        // A rough guess at the work: a word ends its fragments, and each site multiplies them.
        let weight = |root: Production| {
            index.occurrences(root).len() as u64 * u64::from(1 + 8 * productions.arity(root).min(4))
        };
        let unit = LINE / productions.iter().map(weight).sum::<u64>().max(1);
        let mut starts = vec![0, 0];
        for root in productions.iter() {
            starts.push(starts[root.index()] + weight(root) * unit);
        }
        let task_width = LINE.div_ceil(u64::from(parts) * Part::TASKS as u64);
        // A recurring or shared fragment has two matches at least.
        let paired = u32::from(kind != Kind::All);
        let limits = Limits { min_count: limits.min_count.max(1 + paired), ..limits };
        Self { index, kind, limits, starts, task_width, floor: AtomicU32::new(0) }
    }

    /// The stretch of a branch. One much shorter than a task's gets the width 0, so that the whole
    /// branch belongs to one task and its stretch need not be divided further.
    #[inline]
    pub fn stretch(&self, start: u64, width: u64) -> Stretch {
        Stretch { start, width: if width > self.task_width / 2 { width } else { 0 } }
    }
}
