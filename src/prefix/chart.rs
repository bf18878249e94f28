//! The left-to-right recurrence, for one sentence in any semiring.
//!
//! With β the inside weights, f the forward weights and w the word at position k, the weight of the
//! prefix that ends with w is `Σ_T f[k][T] P(T → w)` over the tags T. `spans` has the recurrence
//! for β, and `forward` that for f.
//!
//! Each new word first gets a column of the symbols that are `live` before it. Then a *pass* takes
//! up to eight words, fills the `spans` that end with them, and computes the `forward` weights word
//! by word. A word's own weight needs only the spans that end before it. For each position, the
//! chart keeps its `columns` entry, the left children that have `ended` there, and its `forwards`
//! weights.

use std::ops::Range;
use std::sync::Arc;

use pulp::{Simd, WithSimd};

use super::completed::WHAT;
use super::ended::Ended;
use super::forward::{Forward, Opened};
use super::live::{Column, Columns};
use super::packing::{ManyEnds, OneEnd, Packing};
use super::spans::{BLOCK, Observer, Pass, Room, pass_size};
use super::tables::Tables;
use super::tags::Entry;
use super::weights::{LANES, Weight};
use crate::names::Id;
use crate::parallel::{self, Job};
use crate::simd::InstructionSet;
use crate::{Result, memory};

/// A chart may grow to the first size without asking the memory budget. After that it asks for ever
/// larger instalments, up to the second size.
const FIRST_GRANT: usize = 1 << 20;
const INSTALMENT: usize = 24 << 20;
/// Larger buffers are not kept for the next sentence.
const LARGEST_SPARE: usize = 100 << 20;

/// Buffers for reading.
pub struct Scratch<W: Weight> {
    columns: Columns<W>,
    lanes: ByLane<W>,
    one_end: Room<W>,
    many_ends: Room<W::Vector>,
}

impl<W: Weight> Scratch<W> {
    fn new(tables: &Tables<W>) -> Result<Self> {
        // The bulk of the memory is the opened stems of each lane, and the cells of a block of
        // starts.
        let vectors = tables.stems.entries().len() + BLOCK * tables.symbols();
        memory::require(vectors * size_of::<W::Vector>(), WHAT)?;
        let (found, opened) =
            (vec![Ended::new(W::zero()); LANES], vec![Opened::new(tables); LANES]);
        let (one_end, many_ends) = (Room::new(tables), Room::new(tables));
        Ok(Self { columns: Columns::new(), lanes: ByLane { found, opened }, one_end, many_ends })
    }
}

/// Buffers that charts have finished with. They remember what is live before the words that they
/// have met, so a parser keeps one set from call to call, and lends it to the next chart.
pub type Spares<W> = parallel::Spares<Scratch<W>>;

/// Buffers for each end of a pass.
struct ByLane<W> {
    found: Vec<Ended<W>>,
    opened: Vec<Opened<W>>,
}

/// A function that is given a chart and the positions of the words that it is about to finish. It
/// returns the factor by which to scale each word's weights, or `None` to stop reading.
pub type Scaler<'a, W> = &'a mut dyn FnMut(&PrefixChart<W>, Range<usize>) -> Option<Vec<W>>;

/// The chart of the words read so far. A clone shares its columns with the original.
#[derive(Clone)]
pub struct PrefixChart<W: Weight> {
    tables: Arc<Tables<W>>,
    /// Buffers that this chart and its clones have finished with.
    spares: Arc<Spares<W>>,
    columns: Vec<Arc<Column<W>>>,
    /// What has ended at each position whose spans are filled, from position 0 on.
    pub ended: Vec<Arc<Ended<W>>>,
    /// One or more sets of forward weights, which differ only in what pending symbols weigh. They
    /// share the inside weights.
    pub forwards: Vec<Forward<W>>,
    /// Whether forward weights are computed only for the live symbols, at positions where the next
    /// word is known.
    pub live_only: bool,
    /// The bytes held, and (below) the bytes that the memory budget has granted.
    bytes: usize,
    granted: usize,
}

impl<W: Weight> PrefixChart<W> {
    /// The chart before any word. `lender` supplies buffers, and must only ever serve charts with
    /// these same tables.
    pub fn new(
        tables: Arc<Tables<W>>,
        forwards: Vec<Forward<W>>,
        lender: Option<Arc<Spares<W>>>,
    ) -> Self {
        let ended = Ended::new(tables.empty[tables.start]);
        Self {
            tables,
            spares: Arc::new(Spares::borrowing(lender)),
            columns: Vec::new(),
            ended: vec![Arc::new(ended)],
            forwards,
            live_only: true,
            bytes: 0,
            granted: FIRST_GRANT,
        }
    }

    /// The weight of the prefix that ends with the word at `position`, under the forward weights
    /// number `forward`. The earlier words' scales are included, but not that word's own.
    pub fn scan(&self, forward: usize, position: usize) -> W {
        let (mut sum, weights) = (W::zero(), &self.forwards[forward].positions[position]);
        for &(tag, prob) in &*self.columns[position].word {
            sum.add_product(&weights[tag.index()], &W::from_prob(prob));
        }
        sum
    }

    /// Reads those of `words` that are new. The list must begin with the words read so far. The
    /// spans that end with the last word are filled only if `finish` is set. After an error the
    /// chart must not be used.
    pub fn read(
        &mut self,
        (words, finish): (&[Arc<[Entry]>], bool),
        scales: Scaler<W>,
        observe: Option<Observer<W>>,
        job: &Job,
    ) -> Result<()> {
        let last = words.len().saturating_sub(usize::from(!finish));
        if words.len() == self.columns.len() && last < self.ended.len() {
            return Ok(());
        }
        let mut scratch = self.spares.take().map_or_else(|| Scratch::new(&self.tables), Ok)?;
        for word in &words[self.columns.len()..] {
            job.check()?;
            let previous = self.columns.last().map(|column| &**column);
            let (column, bytes) = scratch.columns.next(&self.tables, previous, Arc::clone(word));
            self.grow(bytes)?;
            self.columns.push(Arc::new(column));
        }
        self.foresee(last)?;
        let steps = Steps { chart: self, last, scales, scratch: &mut scratch, observe, job };
        InstructionSet::chosen()?.run_narrow(steps)?;
        let bytes = scratch.one_end.bytes() + scratch.many_ends.bytes();
        if bytes < LARGEST_SPARE && memory::is_ample(bytes) {
            self.spares.keep(scratch, usize::MAX);
        }
        Ok(())
    }

    /// Fails early if the spans that end at positions up to `last` may not fit in memory.
    fn foresee(&self, last: usize) -> Result<()> {
        let ends = |start: usize| (last + 1).saturating_sub(self.ended.len().max(start + 1));
        let lefts = self.columns.iter().map(|column| column.live.wide);
        let lefts: usize = lefts.enumerate().map(|(start, lefts)| lefts * ends(start)).sum();
        memory::require(lefts * size_of::<(u32, W)>(), WHAT)
    }

    /// Runs one pass, over as many new words as there are `scales`.
    #[inline(always)]
    fn pass<P: Packing<W>>(
        &mut self,
        simd: impl Simd,
        scales: &[W],
        (lanes, room): (&mut ByLane<W>, &mut Room<P::Vector>),
        observe: &mut Option<Observer<W>>,
        job: &Job,
    ) -> Result<()> {
        let Self { tables, columns, ended: earlier, forwards, live_only, .. } = self;
        let (found, opened) = (&mut lanes.found[..scales.len()], &mut lanes.opened[..scales.len()]);
        Pass { tables, columns, earlier, scales, found, observe, job }.fill::<P>(simd, room)?;
        let first = earlier.len();
        let mut bytes = forwards.len() * found.len() * tables.symbols() * size_of::<W>();
        for forward in forwards {
            forward.open::<P>(simd, tables, (&room.spans, &room.insides), opened);
            for ((end, ended), opened) in (first..).zip(&mut *found).zip(&mut *opened) {
                let live = columns.get(end).filter(|_| *live_only).map(|column| &*column.live);
                forward.advance(simd, tables, (ended, first - 1), opened, live);
            }
        }
        earlier.extend(found.iter().cloned().map(Arc::new));
        for Ended { lefts, waiting, .. } in found {
            bytes += size_of_val(lefts.entries()) + size_of_val(waiting.entries());
            bytes += size_of_val(waiting.starts());
        }
        self.grow(bytes)
    }

    fn grow(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes;
        if self.bytes > self.granted {
            let more = (self.bytes / 4).clamp(FIRST_GRANT, INSTALMENT).max(2 * bytes);
            memory::require(more, WHAT)?;
            self.granted = self.bytes + more;
        }
        Ok(())
    }
}

/// The arithmetic of [`PrefixChart::read`], which is compiled for each instruction set.
struct Steps<'a, 'b, 'c, W: Weight> {
    chart: &'a mut PrefixChart<W>,
    /// The last end to fill.
    last: usize,
    scales: Scaler<'b, W>,
    scratch: &'a mut Scratch<W>,
    observe: Option<Observer<'c, W>>,
    job: &'a Job<'a>,
}

impl<W: Weight> WithSimd for Steps<'_, '_, '_, W> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Result<()> {
        let Self { chart, last, scales, scratch, mut observe, job } = self;
        while chart.ended.len() <= last {
            let word = chart.ended.len() - 1;
            let Some(scales) = &scales(chart, word..word + pass_size(word + 1, last)) else {
                break;
            };
            let Scratch { lanes, one_end, many_ends, .. } = scratch;
            match scales.len() {
                1 => chart.pass::<OneEnd>(simd, scales, (lanes, one_end), &mut observe, job)?,
                _ => chart.pass::<ManyEnds>(simd, scales, (lanes, many_ends), &mut observe, job)?,
            }
        }
        Ok(())
    }
}
