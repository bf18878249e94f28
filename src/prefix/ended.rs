//! What is kept of the spans that end at one position.

use super::tables::Stem;
use crate::rows::Rows;

/// The left children that end at one position, and the weight of the start symbol there.
#[derive(Clone)]
pub struct Ended<W> {
    /// By width, from one word up: the lefts that have an inside weight, with that weight.
    pub lefts: Rows<(u32, W)>,
    /// For each left, those of its stems that wait here for a right child, because the earlier
    /// words predict their parent.
    pub waiting: Rows<Stem>,
    /// The weight of all the words before as a whole sentence.
    pub complete: W,
}

impl<W> Ended<W> {
    /// An entry without any spans.
    pub fn new(complete: W) -> Self {
        Self { lefts: Rows::default(), waiting: Rows::default(), complete }
    }

    /// The lefts that cover this many words.
    #[inline(always)]
    pub fn over(&self, width: usize) -> &[(u32, W)] {
        &self.lefts[width - 1]
    }
}
