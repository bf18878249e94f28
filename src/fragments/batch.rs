//! What a search hands its results to: a table, or lines of text.

use super::productions::Production;

/// The fragments that one task has found so far.
pub(super) trait Batch: Send {
    /// Takes one fragment, with its count in each treebank.
    fn push(&mut self, code: &[Production], counts: &[u64]);
    /// The memory that its fragments take.
    fn bytes(&self) -> usize;
    /// Drops the fragments and keeps their memory, so that another task can fill it.
    fn clear(&mut self);
}

/// Keeps nothing, for a run that only learns whether there are too many fragments.
impl Batch for () {
    fn push(&mut self, _: &[Production], _: &[u64]) {}

    fn bytes(&self) -> usize {
        0
    }

    fn clear(&mut self) {}
}
