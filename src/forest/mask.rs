//! The result of coarse-to-fine pruning: the parts of a chart that a finer grammar may fill.

use crate::grammar::Symbol;
use crate::rows::Rows;

/// For each span of one sentence, the items that survived pruning. They are usually symbols.
#[derive(Clone, Debug)]
pub struct Mask<T = Symbol> {
    len: usize,
    items: Rows<T>,
}

impl<T: Copy + Ord> Mask<T> {
    /// The mask of a sentence of `len` tokens, from (start, end, item), each given once.
    pub fn new(len: usize, mut kept: Vec<(u16, u16, T)>) -> Self {
        kept.sort_unstable_by_key(|&(_, _, item)| item);
        let row = |start: u16, end: u16| usize::from(start) * (len + 1) + usize::from(end);
        let rows = kept.into_iter().map(|(start, end, item)| (row(start, end), item));
        Self { len, items: Rows::grouped(len * (len + 1), rows) }
    }

    /// The items of the tokens `start..end`, in ascending order. Most spans have none.
    #[inline]
    pub fn at(&self, start: usize, end: usize) -> &[T] {
        &self.items[start * (self.len + 1) + end]
    }
}
