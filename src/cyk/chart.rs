//! The layout of a chart in memory: where the weight of each symbol over each span lies.

use std::ops::Range;

use crate::compile::Layout;
use crate::compile::layout::BLOCK;

/// What a chart must have room for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Purpose {
    /// Only the start symbol's weight over the whole sentence.
    Total,
    /// Only the sum of all symbols' weights over the whole sentence.
    AnySymbol,
    /// Every cell, so that trees can be read off the chart.
    Trees,
    /// Every cell, and the working memory of the outside pass.
    Outside,
}

/// What the lanes of a vector hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Packing {
    /// Each lane holds the same span of another sentence. The number is that of the lanes.
    Sentences(usize),
    /// The lanes hold spans of one sentence that have the same width and consecutive ends. The
    /// number is that of the lanes. The code refers to such a vector by the span in its last lane.
    /// A right child ends where its parent ends, so their lanes line up, and only the few left
    /// children have to be read at an offset.
    Ends(usize),
}

/// The offsets and sizes of a chart's arrays. They count vectors, unless they are said to count
/// *scalars*, which are single lanes.
///
/// The cells with one end make a *column*. The parts of a chart are, in order:
///
/// 1. the cells of single words, with a weight for every symbol;
/// 2. the wider cells, column by column, with a weight for each wide symbol;
/// 3. a copy of the wide left children, in the order in which the cubic loop reads them;
/// 4. each cell's *peak*, the sum of its weights, which bounds the search for a tree;
/// 5. a copy of the tags that are left children;
/// 6. the hooks of the column being filled.
#[derive(Clone, Copy, Debug)]
pub(super) struct Geometry {
    /// The length of the longest sentence.
    pub len: usize,
    /// The number of lanes.
    pub lanes: usize,
    /// How many span ends share a vector: 1 with [`Packing::Sentences`], and the number of lanes
    /// with [`Packing::Ends`].
    pub step: usize,
    /// The distance from the hooks of one span of a column to those of the next.
    pub hook_stride: usize,
    pub purpose: Purpose,
    columns: usize,
    symbols: usize,
    wide: usize,
    lefts: usize,
    tags: usize,
}

impl Geometry {
    pub fn new(layout: &Layout, len: usize, packing: Packing, purpose: Purpose) -> Self {
        let (lanes, step) = match packing {
            Packing::Sentences(lanes) => (lanes, 1),
            Packing::Ends(lanes) => (lanes, lanes),
        };
        // The cubic loop may read a whole block from the last slot on, so leave room for that. An
        // odd stride spreads the rows over the sets of the processor's cache.
        let hook_stride = (layout.slot_parents().len() + BLOCK) | 1;
        let (wide, lefts) = (layout.wide(), layout.lefts());
        let (symbols, tags, columns) =
            (layout.symbols().len(), layout.tags().len(), len.div_ceil(step));
        Self { len, lanes, step, hook_stride, purpose, columns, symbols, wide, lefts, tags }
    }

    /// Whether all cells are kept. For the sentence's total alone, two of the wider cells at a time
    /// are enough, because the left children are copied elsewhere.
    #[inline(always)]
    pub fn kept(&self) -> bool {
        matches!(self.purpose, Purpose::Trees | Purpose::Outside)
    }

    /// The end position of each column, in order. Where several ends share a vector, it is that of
    /// the last lane.
    #[inline(always)]
    pub fn ends(&self) -> impl Iterator<Item = usize> + use<> {
        let Self { len, step, columns, .. } = *self;
        (1..=columns).map(move |column| len - (columns - column) * step)
    }

    /// The range that a cell takes in the array of cells. `end` must be one of [`Geometry::ends`].
    #[inline(always)]
    pub fn cell(&self, start: usize, end: usize) -> Range<usize> {
        let column = (end - 1) >> self.step.trailing_zeros();
        if end - start == 1 {
            return column * self.symbols..(column + 1) * self.symbols;
        }
        let number = if self.kept() { self.wider_cells(column) + start } else { start % 2 };
        let first = self.word_cells() + number * self.wide;
        first..first + self.wide
    }

    /// The offset in scalars of any span's first weight in the array of cells. Where sentences
    /// share vectors, it is the offset for the first sentence.
    #[inline(always)]
    pub fn locate(&self, start: usize, end: usize) -> usize {
        let behind = (self.len - end) & (self.step - 1);
        self.cell(start + behind, end + behind).start * self.lanes + self.step - 1 - behind
    }

    /// The offset in scalars of a span's peak in the array of peaks.
    #[inline(always)]
    pub fn peak(&self, start: usize, end: usize) -> usize {
        if self.step > 1 {
            (end - start - 1) * self.padded_row() + start
        } else {
            (end * (end - 1) / 2 + start) * self.lanes
        }
    }

    /// The number of cells of two words or more in the first `columns` columns.
    #[inline(always)]
    fn wider_cells(&self, columns: usize) -> usize {
        let in_first = self.len.saturating_sub(1) & (self.step - 1);
        columns * in_first + self.step * (columns * columns - columns) / 2
    }

    /// The size of the cells of single words.
    #[inline(always)]
    pub fn word_cells(&self) -> usize {
        self.columns * self.symbols
    }

    /// The size of all cells.
    pub fn cells(&self) -> usize {
        self.word_cells() + self.wide * if self.kept() { self.wider_cells(self.columns) } else { 2 }
    }

    /// Where the copies of the wide left children that begin at `start` lie in their array.
    #[inline(always)]
    pub fn lefts_from(&self, start: usize) -> LeftRows {
        if self.step > 1 {
            let stride = self.padded_row();
            return LeftRows { first: start, row: self.len * stride, stride };
        }
        let first = self.lefts * (start * (2 * self.len + 1 - start) / 2) * self.lanes;
        LeftRows { first, row: self.lanes, stride: self.lefts * self.lanes }
    }

    /// The range in scalars of the wide left children that begin at `start` and end no later than
    /// `end`. It is only for [`Packing::Sentences`].
    #[inline(always)]
    pub fn lefts_below(&self, start: usize, end: usize) -> Range<usize> {
        let rows = self.lefts_from(start);
        rows.at(0, 1)..rows.at(0, end - start + 1)
    }

    /// The offset in scalars of a word's tag in the array of tags. `tag` is a position in
    /// [`Layout::tags`].
    #[inline(always)]
    pub fn tag(&self, tag: usize, start: usize) -> usize {
        if self.step > 1 {
            tag * self.padded_row() + start
        } else {
            (start * self.tags + tag) * self.lanes
        }
    }

    /// With [`Packing::Ends`], the length of a row that has one scalar for each start. The row
    /// begins with zeros, for the lanes whose spans would begin before the sentence.
    #[inline(always)]
    fn padded_row(&self) -> usize {
        (self.columns + 1) * self.step
    }

    /// The size of the wide left children.
    pub fn lefts(&self) -> usize {
        self.lefts * self.spans()
    }

    /// The size of the peaks.
    pub fn peaks(&self) -> usize {
        if self.purpose == Purpose::Trees { self.spans() } else { 0 }
    }

    /// The size of an array that has one weight for each span.
    fn spans(&self) -> usize {
        if self.step > 1 { self.len * (self.columns + 1) } else { self.len * (self.len + 1) / 2 }
    }

    /// The size of the tags that are left children.
    pub fn tags(&self) -> usize {
        self.tags * (self.columns + 1)
    }

    /// The size of one column's hooks.
    pub fn hooks(&self) -> usize {
        self.len * self.hook_stride
    }

    /// The size of the whole chart.
    pub fn size(&self) -> usize {
        self.cells() + self.lefts() + self.peaks() + self.tags() + self.hooks()
    }

    /// The size of the outside pass's working memory, which follows the chart.
    pub fn outside(&self, layout: &Layout) -> usize {
        let derivatives = layout.sources().len() + layout.unary().len();
        derivatives + (self.len + 2) * self.symbols + self.lefts() + self.hooks() + self.hook_stride
    }
}

/// The offsets of the wide left children that begin at one position, in scalars. Each symbol has a
/// row, with an entry for each width.
#[derive(Clone, Copy)]
pub(super) struct LeftRows {
    first: usize,
    row: usize,
    /// The distance from one width to the next.
    pub stride: usize,
}

impl LeftRows {
    /// The offset of the first lane of the symbol at `place`, over `width` words.
    #[inline(always)]
    pub fn at(&self, place: usize, width: usize) -> usize {
        self.first + place * self.row + (width - 1) * self.stride
    }
}

/// One sentence's weights in a filled chart that kept its cells.
#[derive(Clone, Copy)]
pub(super) struct Chart<'a, W> {
    geometry: Geometry,
    cells: &'a [W],
    lefts: &'a [W],
}

impl<'a, W> Chart<'a, W> {
    pub fn new(geometry: Geometry, scalars: &'a [W], sentence: usize) -> Self {
        let lefts = scalars.get(geometry.cells() * geometry.lanes + sentence + geometry.step - 1..);
        Self { geometry, cells: &scalars[sentence..], lefts: lefts.unwrap_or_default() }
    }
}

impl<'a, W: Copy> Chart<'a, W> {
    /// A function from a symbol's place to its weight over a span. The symbol must be one that
    /// [fits](Layout::fits) the span's width.
    #[inline(always)]
    pub fn cell(&self, start: usize, end: usize) -> impl Fn(usize) -> W + use<'a, W> {
        let (cell, lanes) = (&self.cells[self.geometry.locate(start, end)..], self.geometry.lanes);
        move |place| cell[place * lanes]
    }

    /// An upper bound on every weight in a span's cell.
    #[inline(always)]
    pub fn peak(&self, start: usize, end: usize) -> W {
        self.lefts[self.geometry.lefts() * self.geometry.lanes + self.geometry.peak(start, end)]
    }

    /// A function from an end position to the weight of a wide left child that begins at `start`.
    #[inline(always)]
    pub fn left(&self, place: usize, start: usize) -> impl Fn(usize) -> W + use<'a, W> {
        let (lefts, rows) = (self.lefts, self.geometry.lefts_from(start));
        move |end| lefts[rows.at(place, end - start)]
    }
}
