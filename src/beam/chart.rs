//! Reading a sentence, one word at a time.

use super::column::{Column, Width};
use super::complete::Completer;
use super::predict::Predictor;
use super::tables::Tables;
use super::weight::Weight;
use crate::Result;
use crate::grammar::Symbol;
use crate::memory::Meter;
use crate::names::Id;
use crate::semiring::Semiring;
use crate::simd::{InstructionSet, Kernel};

/// The result of reading one more word, or the end of the sentence.
#[derive(Clone, Copy, Debug)]
pub struct Step<const E: usize> {
    /// Its probability, given the words before.
    pub prob: f64,
    /// The fraction of the remaining derivations' probability that a narrower beam would also have
    /// kept. It is NaN if no derivation is left.
    pub firmness: f64,
    /// The entropies of the derivations that are left, in bits.
    pub entropies: [f64; E],
}

impl<const E: usize> Step<E> {
    /// The step that leads to a prefix of this `weight`, which must be multiplied by `scale` to
    /// give a probability.
    fn new(weight: Weight<E>, scale: f64) -> Self {
        let mass = f64::from(weight.mass);
        let entropies = weight.bits.map(|bits| f64::from(bits) / mass + mass.log2());
        Self { prob: mass * scale, firmness: f64::from(weight.firm) / mass, entropies }
    }
}

/// The memory of a chart, which serves one sentence after another under the same tables.
#[derive(Default)]
pub struct Room<const E: usize> {
    /// A column for each position. There may be more, left over from earlier sentences.
    pub(super) columns: Vec<Column<E>>,
    predictor: Predictor<E>,
    completer: Completer<E>,
    word: Vec<(u16, f32)>,
}

impl<const E: usize> Room<E> {
    /// Whether the room is small enough to keep for another sentence.
    pub fn is_small(&self) -> bool {
        self.columns.iter().map(Column::bytes).sum::<usize>() < 64 << 20
    }
}

/// The chart of the words read so far.
pub struct Chart<'a, const E: usize> {
    pub(super) tables: &'a Tables<E>,
    pub(super) room: &'a mut Room<E>,
    /// The thresholds for what is still to be read.
    pub width: Width,
    /// The number of words read, and (below) the last position whose items have been completed.
    pub(super) len: usize,
    filled: usize,
    simd: InstructionSet,
    meter: Meter<'static>,
}

impl<'a, const E: usize> Chart<'a, E> {
    /// The chart before any word.
    pub fn new(
        tables: &'a Tables<E>,
        room: &'a mut Room<E>,
        width: Width,
        simd: InstructionSet,
    ) -> Self {
        room.columns.resize_with(room.columns.len().max(1), Column::default);
        let meter = Meter::new("the chart of this sentence");
        Self { tables, room, width, len: 0, filled: 0, simd, meter }
    }

    /// Goes back to the first `len` words.
    pub fn truncate(&mut self, len: usize) {
        (self.len, self.filled) = (self.len.min(len), self.filled.min(len));
    }

    /// Reads a word, given its tags and its probability under each. If no derivation is left,
    /// nothing more may be read.
    pub fn read(&mut self, tags: impl Iterator<Item = (Symbol, f64)> + Clone) -> Result<Step<E>> {
        self.fill();
        let (tables, Room { columns, predictor, word, .. }) = (self.tables, &mut *self.room);
        let tags = tags.filter_map(|(tag, prob)| Some((tables.numbers[tag.index()]?, prob)));
        let largest = tags.clone().map(|tag| tag.1).fold(f64::MIN_POSITIVE, f64::max);
        word.clear();
        word.extend(tags.map(|(tag, prob)| (tag, (prob / largest) as f32)));
        let (earlier, later) = columns.split_at_mut(self.len);
        let weight = self.simd.run_narrow(Kernel(
            #[inline(always)]
            || predictor.predict(tables, (earlier, &mut later[0]), word, self.width),
        ));
        self.meter.add(columns[self.len].growth())?;
        self.len += 1;
        if self.len == columns.len() {
            columns.push(Column::default());
        }
        Ok(Step::new(weight, largest))
    }

    /// Completes the items that end with the last word, unless that is done already.
    fn fill(&mut self) {
        if self.filled < self.len {
            let Room { columns, completer, .. } = &mut *self.room;
            let (earlier, later) = columns.split_at_mut(self.len);
            self.simd.run_narrow(Kernel(
                #[inline(always)]
                || completer.complete(self.tables, earlier, self.width, &mut later[0].items),
            ));
            self.filled = self.len;
        }
    }

    /// The step to the end of the sentence. More words may still be read instead.
    pub fn end(&mut self) -> Step<E> {
        self.fill();
        let otherwise = if self.len == 0 { self.tables.empty } else { Weight::zero() };
        let items = &self.room.columns[self.len].items;
        Step::new(self.root().map_or(otherwise, |root| items[root].inside), 1.0)
    }

    /// The position, among the last column's items, of the start symbol over all the words.
    pub(super) fn root(&self) -> Option<usize> {
        let (first, last) = (&self.room.columns[0], &self.room.columns[self.len]);
        last.items.iter().rposition(|item| item.start == 0 && first.of(item).symbol == 0)
    }

    /// For each of the grammar's symbols, the expected number of its nodes that begin after the
    /// words read.
    pub fn expected(&mut self) -> Vec<f64> {
        self.fill();
        let (tables, Room { columns, predictor, .. }) = (self.tables, &mut *self.room);
        let columns = (&columns[..self.len], &columns[self.len]);
        let found = self.simd.run_narrow(Kernel(
            #[inline(always)]
            || predictor.predict_all(tables, columns, self.width),
        ));
        let of = |number: &Option<u16>| number.map_or(0.0, |at| found[usize::from(at)].into());
        tables.numbers.iter().map(of).collect()
    }
}
