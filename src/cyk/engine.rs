//! Runs the inside and outside kernels: chooses the SIMD lanes, and provides the charts' memory,
//! which is reused between calls.

use std::sync::Mutex;

use pulp::{Simd, WithSimd};

use super::Parser;
use super::chart::{Chart, Geometry, Packing, Purpose};
use super::hypergraph::ChartForest;
use super::inside::{Inspector, Pass, Support};
use super::outside::{Backward, CellVisitor};
use super::sentence::Scanned;
use crate::compile::Tables;
use crate::names::Id;
use crate::parallel::Job;
use crate::semiring::{Lanes, Probability, Single, Vectorized};
use crate::simd::{Buffer, InstructionSet};
use crate::{Result, memory};

/// The largest chart that several sentences may share, and the largest that is kept for reuse. A
/// single sentence may have a larger one.
pub(super) const BATCH_BYTES: usize = 600_000_000;

/// The tables of one semiring, and spare memory for its charts.
pub(super) struct Engine<W> {
    pub tables: Tables<W>,
    /// Converts a probability to a weight of this semiring.
    weigh: fn(f64) -> W,
    /// Chart memory from earlier calls. The lock is only ever tried and never waited for, because a
    /// forked child may inherit it locked.
    spare: Mutex<Vec<Buffer<W>>>,
}

impl<W> Engine<W> {
    pub fn new(tables: Tables<W>, weigh: fn(f64) -> W) -> Self {
        Self { tables, weigh, spare: Mutex::default() }
    }
}

/// A filled chart. When it is dropped, its memory goes back to the engine for reuse.
pub(super) struct Filled<'a, W: Vectorized> {
    /// The start symbol's weight over each sentence.
    pub totals: Vec<W>,
    parser: &'a Parser,
    engine: &'a Engine<W>,
    pass: Pass<'a, W>,
    support: Support,
    buffer: Buffer<W>,
}

impl Parser {
    /// How many sentences fit in one vector.
    pub(super) fn lanes<W: Vectorized>(&self) -> usize {
        struct Ask<W>(Single<W>);
        impl<W: Vectorized> WithSimd for Ask<W> {
            type Output = usize;
            fn with_simd<S: Simd>(self, _: S) -> usize {
                W::Lanes::<S>::COUNT
            }
        }
        self.simd.run(Ask::<W>(Single::default()))
    }

    /// The geometry of the chart for some sentences, and its size in scalars.
    pub(super) fn plan<W: Vectorized>(
        &self,
        sentences: &[&Scanned],
        purpose: Purpose,
    ) -> (Geometry, usize) {
        let len = sentences.iter().map(|sentence| sentence.len()).max().unwrap_or(0);
        let packing = match sentences {
            [one] if one.has_brackets() || purpose == Purpose::Outside => Packing::Sentences(1),
            [_] => Packing::Ends(self.lanes::<W>()),
            _ => Packing::Sentences(self.lanes::<W>()),
        };
        self.plan_for(len, packing, purpose)
    }

    /// The geometry of a chart of a given length and packing, and its size in scalars.
    pub(super) fn plan_for(
        &self,
        len: usize,
        packing: Packing,
        purpose: Purpose,
    ) -> (Geometry, usize) {
        let geometry = Geometry::new(&self.layout, len, packing, purpose);
        let outside = if purpose == Purpose::Outside { geometry.outside(&self.layout) } else { 0 };
        (geometry, (geometry.size() + outside) * geometry.lanes)
    }

    /// Runs the inside pass over as many sentences as there are lanes, or fewer.
    pub(super) fn fill<'a, W: Vectorized>(
        &'a self,
        engine: &'a Engine<W>,
        sentences: &'a [&'a Scanned],
        purpose: Purpose,
        job: &'a Job<'a>,
    ) -> Result<Filled<'a, W>> {
        self.fill_with(engine, sentences, purpose, None, job)
    }

    /// Like [`Parser::fill`], but passes each cell to `inspect`.
    pub(super) fn fill_with<'a, W: Vectorized>(
        &'a self,
        engine: &'a Engine<W>,
        sentences: &'a [&'a Scanned],
        purpose: Purpose,
        inspect: Inspector<W>,
        job: &'a Job<'a>,
    ) -> Result<Filled<'a, W>> {
        let (geometry, size) = self.plan::<W>(sentences, purpose);
        let Geometry { len, lanes, .. } = geometry;
        let bytes = size * size_of::<W>();
        let largest = engine.spare.try_lock().ok().and_then(|mut spare| {
            spare.sort_by_key(Buffer::bytes);
            spare.pop()
        });
        let spare = largest.filter(|buffer| buffer.bytes() >= bytes);
        let mut buffer = match spare {
            Some(buffer) => buffer,
            None => {
                memory::require(bytes, &format!("the chart of a sentence of {len} tokens"))?;
                Buffer::default()
            }
        };
        let memory =
            &mut buffer.take_in_steps(size, W::zero(), || job.check())?[..geometry.size() * lanes];
        let pass = Pass {
            layout: &self.layout,
            tables: &engine.tables,
            weigh: engine.weigh,
            root: self.layout.place(self.binary.start),
            sentences,
            geometry,
            job,
        };
        let (mut totals, support) =
            Inside { pass: &pass, memory, inspect }.dispatch(self.simd, lanes)?;
        for (total, _) in totals.iter_mut().zip(sentences).filter(|(_, s)| s.len() == 0) {
            *total = engine.tables.empty[self.binary.start.index()].clone();
        }
        Ok(Filled { totals, parser: self, engine, pass, support, buffer })
    }
}

impl<'a, W: Vectorized> Filled<'a, W> {
    pub fn lanes(&self) -> usize {
        self.pass.geometry.lanes
    }

    /// The sentences, scaled as they are in the chart.
    pub fn sentences(&self) -> &'a [&'a Scanned] {
        self.pass.sentences
    }

    pub fn tables(&self) -> &'a Tables<W> {
        self.pass.tables
    }

    /// The function that converts a probability to a weight.
    pub fn weigh(&self) -> fn(f64) -> W {
        self.pass.weigh
    }

    /// The log probability of each sentence, or `None` where its total is zero.
    pub fn logprobs(&self) -> impl Iterator<Item = Option<f64>>
    where
        W: Probability,
    {
        let totals = self.totals.iter().zip(self.sentences());
        totals.map(|(total, sentence)| (!total.is_zero()).then(|| sentence.logprob(total.ln())))
    }

    /// The chart of one lane as a hypergraph. The chart must have been filled for a [`Purpose`]
    /// that keeps its cells.
    pub fn forest(&self, lane: usize, rounding: f64) -> Result<ChartForest<'_, W>> {
        Ok(ChartForest {
            binary: &self.parser.binary,
            layout: self.pass.layout,
            rules: self.parser.rule_index()?,
            empty: &self.engine.tables.empty,
            sentence: self.pass.sentences[lane],
            chart: Chart::new(self.pass.geometry, self.buffer.items(), lane),
            rounding,
        })
    }

    /// Runs the outside pass on a chart that was filled for [`Purpose::Outside`]. [`Backward`]
    /// describes the arguments. With `by_rules`, the result holds the derivative of the total with
    /// respect to each table entry's weight and then each unary edge's, with one value for each
    /// lane.
    pub fn outside(&mut self, seeds: &[W], by_rules: bool, visit: CellVisitor<W>) -> Result<&[W]> {
        let Self { pass, support, parser, .. } = self;
        let (geometry, size) = parser.plan::<W>(pass.sentences, Purpose::Outside);
        let memory = self.buffer.take(size, W::zero())?;
        let (chart, scratch) = memory.split_at_mut(geometry.size() * geometry.lanes);
        let backward = Backward { seeds, by_rules, visit };
        Outside { pass, chart, support, scratch, backward }
            .dispatch(parser.simd, geometry.lanes)?;
        Ok(&scratch[..(pass.layout.sources().len() + pass.layout.unary().len()) * geometry.lanes])
    }
}

impl<W: Vectorized> Drop for Filled<'_, W> {
    fn drop(&mut self) {
        if self.buffer.bytes() <= BATCH_BYTES
            // If memory is short, free the buffer: another thread or the next call may need the
            // room.
            && memory::is_ample(2 * self.buffer.bytes())
            && let Ok(mut spare) = self.engine.spare.try_lock()
            // A thread that finds the lock taken makes a new buffer, so without a cap they would
            // pile up.
            && spare.len() < self.pass.job.threads().max(4)
        {
            spare.push(std::mem::take(&mut self.buffer));
        }
    }
}

/// A computation that is generic over the SIMD lanes of the weight `W`. `dispatch` runs it with the
/// processor's vectors, or in a single lane.
trait Kernel<W: Vectorized>: Sized {
    type Output;

    fn run<L: Lanes<Scalar = W>>(self, lanes: L) -> Self::Output;

    fn dispatch(self, simd: InstructionSet, lanes: usize) -> Self::Output {
        if lanes > 1 {
            simd.run(InLanes(self, Single::default()))
        } else if const { size_of::<W>() <= size_of::<f64>() } {
            simd.run_narrow(Alone(self, Single::default()))
        } else {
            self.run(Single::default())
        }
    }
}

/// Adapts a kernel to `pulp`'s dispatch, to run in all the lanes of a vector.
struct InLanes<K, W>(K, Single<W>);

impl<W: Vectorized, K: Kernel<W>> WithSimd for InLanes<K, W> {
    type Output = K::Output;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> K::Output {
        // The constant test spares the compiler a copy of the kernel that would never run.
        if const { W::Lanes::<S>::COUNT > 1 } { self.0.run(W::lanes(simd)) } else { unreachable!() }
    }
}

/// Adapts a kernel to `pulp`'s dispatch, to run in one lane. The compiler may still use the
/// instruction set within that lane's loops.
struct Alone<K, W>(K, Single<W>);

impl<W: Vectorized, K: Kernel<W>> WithSimd for Alone<K, W> {
    type Output = K::Output;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> K::Output {
        self.0.run(self.1)
    }
}

struct Inside<'a, W> {
    inspect: Inspector<'a, W>,
    pass: &'a Pass<'a, W>,
    memory: &'a mut [W],
}

impl<W: Vectorized> Kernel<W> for Inside<'_, W> {
    type Output = Result<(Vec<W>, Support)>;

    #[inline(always)]
    fn run<L: Lanes<Scalar = W>>(self, lanes: L) -> Self::Output {
        self.pass.inside(lanes, self.memory, self.inspect)
    }
}

struct Outside<'a, 'b, W> {
    pass: &'a Pass<'a, W>,
    chart: &'a mut [W],
    support: &'a Support,
    scratch: &'a mut [W],
    backward: Backward<'b, W>,
}

impl<W: Vectorized> Kernel<W> for Outside<'_, '_, W> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<L: Lanes<Scalar = W>>(self, lanes: L) -> Result<()> {
        let Self { pass, chart, support, scratch, backward } = self;
        pass.outside(lanes, chart, support, scratch, backward)
    }
}
