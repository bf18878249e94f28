//! Reading in plain doubles for as long as they are provably right.
//!
//! Each word's weights are scaled so that the prefix weighs about 1, whatever its length. One
//! analysis can still become 1e-308 times less likely than the rest, underflow, and then be the one
//! that later words need. So a cursor goes through up to three stages:
//!
//! 1. At each word, an analysis that was lost can gain on the rest by at most the factor P(word |
//!    its likeliest tag) / P(word | the words before). While the product of these factors is under
//!    [`SAFE_GAIN`], nothing that was lost can matter. Under a treebank grammar that lasts for
//!    about 200 words.
//! 2. After that, a second chart rounds up wherever the first might underflow. The truth lies
//!    between the two, so it is known if they agree.
//! 3. If they do not agree, the words are read again with wide exponents, which is several times
//!    slower.

use std::ops::Range;
use std::sync::Arc;

use super::chart::PrefixChart;
use super::compiled::{Compiled, Start};
use super::tags::Entry;
use super::weights::{Ceiling, Exact, Expected, Mass, quotient};
use crate::Result;
use crate::grammar::Symbol;
use crate::names::Id;
use crate::parallel::Job;
use crate::semiring::{Probability, Semiring, Wide};

/// A weight under 1e-308 that is multiplied by this is still far below the rounding error.
const SAFE_GAIN: f64 = 1e260;
/// For [`SAFE_GAIN`], a word counts as at least this likely under its tag. That keeps a weight that
/// passes the test within the range of a double.
const LEAST_EMISSION: f64 = 1e-20;
/// The most by which the upper bound may exceed the plain weight, relative to it.
const AGREEMENT: f64 = 1e-13;

/// What a cursor computes. Each level costs more than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Probabilities.
    Mass,
    /// Probabilities and entropy.
    Entropy,
    /// Probabilities, entropy and structure entropy.
    Structure,
}

/// The weight of a prefix.
#[derive(Clone, Copy, Debug)]
pub struct PrefixWeight {
    /// The prefix's probability and entropy. The entropy is meaningless under [`Detail::Mass`].
    pub total: Exact,
    /// The same weight with the structure entropy, which is computed only under
    /// [`Detail::Structure`].
    pub structure: Exact,
}

impl PrefixWeight {
    /// The weight of a prefix that no sentence begins with.
    pub fn impossible() -> Self {
        Self { total: Exact::zero(), structure: Exact::zero() }
    }
}

/// A chart of scaled weights. The true weights at each position are the stored ones times that
/// position's entry in `units`.
#[derive(Clone)]
struct Scaled<W: Mass> {
    chart: PrefixChart<W>,
    units: Vec<Wide>,
}

impl<W: Mass> Scaled<W> {
    fn new(
        compiled: &Compiled,
        start: &Start<W>,
        (detail, parts): (Detail, bool),
        job: &Job,
    ) -> Result<Self> {
        let mut chart = compiled.chart(start, detail == Detail::Structure, job)?;
        chart.live_only = !parts;
        Ok(Self { chart, units: vec![Wide::one()] })
    }

    /// Reads the words that are new. It may stop after one whose weight is zero or has overflowed.
    fn read(&mut self, words: &Words, job: &Job) -> Result<()> {
        let Self { chart, units } = self;
        let mut scales = |chart: &PrefixChart<W>, positions: Range<usize>| {
            let first = positions.start;
            let weight = Some(chart.scan(0, first)).filter(|it| it.is_finite() && !it.is_zero())?;
            // Only the first word's weight is known so far. Each later word can multiply it by at
            // most its probability under its likeliest tag.
            let mut most = weight.widened().mass;
            let scale = |position: usize| {
                if position > first {
                    most = most.mul(&words.emissions[position].into());
                }
                // Scaling by a power of two causes no rounding.
                let scale =
                    Wide::from(2f64.powi((-most.ln() / 2f64.ln()).clamp(0.0, 1000.0) as i32));
                most = most.mul(&scale);
                units.push(units[position].mul(&scale.recip()));
                W::narrowed(Exact::constant(scale))
            };
            Some(positions.map(scale).collect())
        };
        chart.read((&words.entries, words.finish), &mut scales, None, job)
    }

    fn unscaled(&self, position: usize, weight: W) -> Exact {
        weight.widened().mul(&Exact::constant(self.units[position]))
    }

    /// See [`Cursor::weigh`]. `None` after an overflow, or where reading has stopped.
    fn weigh(&mut self, words: &Words, position: usize, job: &Job) -> Result<Option<PrefixWeight>> {
        let is_end = position == words.entries.len();
        self.read(words, job)?;
        let weigh = |forward| {
            let ended = self.chart.ended.get(position)?;
            let weight = if is_end { ended.complete } else { self.chart.scan(forward, position) };
            weight.is_finite().then(|| self.unscaled(position, weight))
        };
        let total = weigh(0);
        let structure = if self.chart.forwards.len() > 1 { weigh(1) } else { total };
        Ok(total.zip(structure).map(|(total, structure)| PrefixWeight { total, structure }))
    }
}

/// The words that a cursor has been given.
#[derive(Clone, Default)]
struct Words {
    entries: Vec<Arc<[Entry]>>,
    /// Each word's probability under its likeliest tag, and (below) the product of those
    /// probabilities up to each word.
    emissions: Vec<f64>,
    products: Vec<Wide>,
    /// Whether the spans that end with the last word are to be filled.
    finish: bool,
}

#[derive(Clone)]
enum AnyChart {
    Masses(Scaled<f64>),
    Plain(Scaled<Expected<f64>>),
    Exact(Scaled<Exact>),
}

/// Evaluates `$body` on the [`Scaled`] chart inside an [`AnyChart`].
macro_rules! on_chart {
    ($any:expr, $scaled:ident => $body:expr) => {
        match $any {
            AnyChart::Masses($scaled) => $body,
            AnyChart::Plain($scaled) => $body,
            AnyChart::Exact($scaled) => $body,
        }
    };
}

/// The state of reading one sentence. A clone shares the chart so far with the original.
#[derive(Clone)]
pub struct Cursor {
    detail: Detail,
    parts: bool,
    words: Words,
    chart: AnyChart,
    /// The chart of upper bounds, which exists only in the second stage.
    ceiling: Option<Scaled<Ceiling>>,
}

impl Cursor {
    /// A cursor before any word. With `parts`, forward weights are computed for every symbol at
    /// every position, as splitting surprisal into its parts requires.
    pub fn new(compiled: &Compiled, detail: Detail, parts: bool, job: &Job) -> Result<Self> {
        let chart = if detail == Detail::Mass {
            AnyChart::Masses(Scaled::new(compiled, &compiled.masses, (detail, parts), job)?)
        } else if compiled.has_finite_entropy() {
            AnyChart::Plain(Scaled::new(compiled, &compiled.plain, (detail, parts), job)?)
        } else {
            AnyChart::Exact(Scaled::new(compiled, &compiled.exact, (detail, parts), job)?)
        };
        Ok(Self { detail, parts, words: Words::default(), chart, ceiling: None })
    }

    /// Whether [`Cursor::forward`] knows enough to split surprisal into its parts.
    pub fn has_parts(&self) -> bool {
        self.parts
    }

    /// The number of words.
    pub fn len(&self) -> usize {
        self.words.entries.len()
    }

    /// Reads more words, which is faster for several at once. With `finish` it also fills the spans
    /// that end with the last word. Only a later word or the end needs those, but clones would
    /// otherwise each fill them.
    pub fn read(
        &mut self,
        compiled: &Compiled,
        words: impl IntoIterator<Item = Arc<[Entry]>>,
        finish: bool,
        job: &Job,
    ) -> Result<()> {
        self.words.finish = finish;
        let Words { entries, emissions, products, .. } = &mut self.words;
        for word in words {
            let emission = emission(compiled, &word);
            products.push(products.last().unwrap_or(&Wide::one()).mul(&emission.into()));
            emissions.push(emission);
            entries.push(word);
        }
        on_chart!(&mut self.chart, scaled => scaled.read(&self.words, job))
    }

    /// The weight of the prefix that ends with the word at `position`. Just past the last word, it
    /// is the weight of the words as a whole sentence. Each earlier word must have been weighed and
    /// found possible. The call may move the cursor to a later stage.
    pub fn weigh(
        &mut self,
        compiled: &Compiled,
        position: usize,
        job: &Job,
    ) -> Result<PrefixWeight> {
        if self.words.entries.get(position).is_some_and(|word| word.is_empty()) {
            return Ok(PrefixWeight::impossible());
        }
        self.words.finish |= position == self.len();
        let weight = on_chart!(&mut self.chart, it => it.weigh(&self.words, position, job))?;
        if matches!(self.chart, AnyChart::Exact(_)) {
            return Ok(weight.unwrap_or_else(PrefixWeight::impossible));
        }
        if let Some(weight) = weight
            && self.is_right(compiled, position, weight.total.mass, job)?
        {
            return Ok(weight);
        }
        let exact = Scaled::new(compiled, &compiled.exact, (self.detail, self.parts), job)?;
        (self.chart, self.ceiling) = (AnyChart::Exact(exact), None);
        self.weigh(compiled, position, job)
    }

    /// Whether the chart's `mass` at this position is sure to have lost nothing that matters by
    /// underflow.
    fn is_right(
        &mut self,
        compiled: &Compiled,
        position: usize,
        mass: Wide,
        job: &Job,
    ) -> Result<bool> {
        let products = &self.words.products;
        let emissions = products.get(position).or(products.last()).copied().unwrap_or(Wide::one());
        if emissions < mass.mul(&SAFE_GAIN.into()) {
            return Ok(true);
        }
        let ceiling = match self.ceiling.take() {
            Some(ceiling) => ceiling,
            None => Scaled::new(compiled, &compiled.ceiling, (Detail::Mass, false), job)?,
        };
        let upper = self.ceiling.insert(ceiling).weigh(&self.words, position, job)?;
        Ok(upper.map(|weight| weight.total.mass).is_some_and(|upper| {
            upper.is_zero() || (!mass.is_zero() && quotient(upper, mass) <= 1.0 + AGREEMENT)
        }))
    }

    /// The forward weight of `symbol` at `position`. Between two words that were read together, it
    /// is known only if the cursor has `parts` or the symbol can begin with the second word.
    pub fn forward(&self, position: usize, symbol: Symbol) -> Wide {
        on_chart!(&self.chart, scaled => {
            let weight = scaled.chart.forwards[0].positions[position][symbol.index()];
            scaled.unscaled(position, weight).mass
        })
    }

    /// The expected number of each symbol that begins at `position`: its forward weight, divided by
    /// the `mass` of the words before.
    pub fn expected(&self, position: usize, mass: Wide) -> Vec<f64> {
        on_chart!(&self.chart, scaled => {
            let factor = scaled.units[position].mul(&mass.recip());
            let weights = scaled.chart.forwards[0].positions[position].iter();
            weights.map(|weight| weight.mass_times(factor)).collect()
        })
    }

    /// The weight of the words before `position` as a whole sentence. It may have lost amounts that
    /// are negligible beside the prefix's own weight. [`Cursor::weigh`] gives it without any loss.
    pub fn complete(&self, position: usize) -> Wide {
        on_chart!(&self.chart, it => it.unscaled(position, it.chart.ended[position].complete).mass)
    }
}

/// The probability of a word under its likeliest tag, given that the tag becomes some word.
fn emission(compiled: &Compiled, word: &[Entry]) -> f64 {
    let given_tag = word.iter().map(|&(tag, prob)| prob / compiled.lexicon.masses()[tag.index()]);
    given_tag.fold(LEAST_EMISSION, f64::max).min(1.0)
}
