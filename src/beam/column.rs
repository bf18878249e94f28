//! What the chart keeps of each position.

use std::ops::Range;

use super::rough::Rough;
use super::weight::Weight;

/// The width of the beam, as two thresholds on shares.
#[derive(Clone, Copy, Debug)]
pub struct Width {
    /// Whatever has a smaller share is dropped.
    pub least: f32,
    /// Whatever has a smaller share is not firm.
    pub least_firm: f32,
}

impl Width {
    /// Both thresholds times `factor`.
    #[inline(always)]
    pub fn scaled(self, factor: f32) -> Self {
        Self { least: self.least * factor, least_firm: self.least_firm * factor }
    }

    /// The thresholds for symbols, given those for rules. Keeping a symbol costs as much as keeping
    /// dozens of rules, and far fewer symbols are near the threshold. So for the same work, less is
    /// lost if the symbols' threshold is the higher.
    #[inline(always)]
    pub(super) fn for_symbols(self) -> Self {
        self.scaled(3.0)
    }
}

/// All that is known at one position. The spans that end there are filled first, and the rest once
/// the next word is known.
#[derive(Default)]
pub struct Column<const E: usize> {
    /// The items that end here, span by span from the shortest.
    pub items: Vec<Item<E>>,

    /// The symbols that are predicted here. A symbol's index in this list is its *place*, and place
    /// 0 stands for all that are not predicted.
    pub predicted: Vec<Predicted<E>>,
    /// For each symbol, its place, and (below) its forward probability as a rough number.
    pub places: Vec<u16>,
    pub rough_forward: Vec<Rough>,
    /// The number of places at all earlier positions. A place plus this is a *slot*.
    pub offset: usize,
    /// The places of the next word's tags, with their scaled weights.
    pub word: Vec<(u16, Weight<E>)>,
    /// The rules whose left child ends here, in the order of their right child.
    pub waiting: Vec<Waiting<E>>,

    /// The bytes that [`Column::growth`] has reported so far.
    counted: usize,
}

/// A symbol that may begin at a position.
pub struct Predicted<const E: usize> {
    pub symbol: u16,
    pub forward: Weight<E>,
    /// The rules in [`Column::waiting`] that have it as their right child.
    pub waiting: Range<u32>,
}

/// A symbol over a span.
#[derive(Clone, Copy)]
pub struct Item<const E: usize> {
    pub inside: Weight<E>,
    /// The part of the inside probability whose top rule is not unary.
    pub branching: f32,
    /// The span's start, and the symbol's place there.
    pub start: u16,
    pub place: u16,
}

/// A binary rule whose left child has ended.
#[derive(Clone, Copy)]
pub struct Waiting<const E: usize> {
    /// The rule's weight times the left child's.
    pub weight: Weight<E>,
    /// The left child's start, and the parent's slot there.
    pub start: u32,
    pub parent: u32,
    /// The left child's number among the column's items, and the rule's in the tables.
    pub left: u32,
    pub rule: u32,
}

impl<const E: usize> Column<E> {
    /// What is known here of the symbol of an item that starts here.
    #[inline(always)]
    pub fn of(&self, item: &Item<E>) -> &Predicted<E> {
        &self.predicted[usize::from(item.place)]
    }

    /// The rules that wait here for a symbol.
    #[inline(always)]
    pub fn waiting_for(&self, symbol: &Predicted<E>) -> &[Waiting<E>] {
        &self.waiting[symbol.waiting.start as usize..symbol.waiting.end as usize]
    }

    /// The number of slots up to and including this position's.
    #[inline(always)]
    pub fn slots(&self) -> usize {
        self.offset + self.predicted.len()
    }

    /// Roughly the memory held.
    pub fn bytes(&self) -> usize {
        let items = self.items.capacity() * size_of::<Item<E>>();
        let waiting = self.waiting.capacity() * size_of::<Waiting<E>>();
        2 * (size_of_val(&self.places[..]) + waiting) + items
    }

    /// The memory taken since the last call. A column that is left from an earlier sentence, or
    /// from a narrower beam, may grow too.
    pub fn growth(&mut self) -> usize {
        let bytes = self.bytes();
        bytes - std::mem::replace(&mut self.counted, bytes)
    }
}
