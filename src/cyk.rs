//! Exhaustive probabilistic CYK: best trees, sums over trees, and what follows from them.
//!
//! `sentence` weighs the tokens and `batches` groups sentences into SIMD lanes. `engine` runs the
//! two kernels, `inside` and `outside`, over the memory that `chart` lays out. The other modules
//! each read one kind of result from a filled chart.
//!
//! Calls on many sentences return one result for each, so that a sentence without a parse
//! ([`Error::NoParse`]) or past a limit ([`Error::Limit`]) does not end the batch.

mod batches;
mod best;
mod chart;
mod crossing;
mod engine;
mod guard;
mod hypergraph;
mod inside;
mod outside;
mod posterior;
mod pruning;
mod sample;
mod sentence;
mod sums;
mod table;

use std::sync::{Arc, OnceLock};

pub use best::Derivation;
use engine::Engine;
use hypergraph::RuleIndex;
pub use posterior::Expectations;
pub use pruning::Attempts;
use sentence::Scanned;
pub use sentence::Sentence;
pub(crate) use sums::is_reliable;
pub use table::{BackPointer, Cell, Entry};

use crate::compile::{Binary, BinaryRule, Layout, Tables};
use crate::grammar::Lexicon;
use crate::names::Id;
use crate::parallel::{Job, cached};
use crate::semiring::{Best, Closed, Cost16, Cost32, Count, Rounded, Semiring, Wide};
use crate::simd::InstructionSet;
use crate::{Error, Grammar, Result, memory};

const WHAT: &str = "the compiled grammar";

/// The peak memory of compilation, for each rule of the binary form.
const BYTES_A_RULE: usize = 100;

/// A best-tree engine, and the most by which its rounded scores can exceed the true ones, per word.
/// It is `None` if the grammar has a weight above 1, which [`Rounded`] cannot represent.
type RoundedEngine<W> = OnceLock<Option<(Engine<W>, f64)>>;

/// A compiled grammar. The tables of each semiring are built when first needed.
pub struct Parser {
    grammar: Arc<Grammar>,
    binary: Binary,
    layout: Arc<Layout>,
    lexicon: Lexicon,
    simd: InstructionSet,
    /// The weight with which each symbol derives the empty string.
    empty: Vec<Wide>,
    /// The least weight of any non-lexical rule, capped at 1. Where one child is empty, its weight
    /// is included. A [`Guard`](guard::Guard) chooses its floor from this.
    lightest: f64,
    /// The engine for sums over trees.
    sums: Engine<f64>,
    /// The engine for sums that underflow a double.
    wide: OnceLock<Engine<Wide>>,
    /// The engine for best trees in doubles.
    best: OnceLock<Engine<Best>>,
    /// The engine for best trees in 16 bits.
    rough: RoundedEngine<Cost16>,
    /// The engine for best trees in 32 bits.
    fine: RoundedEngine<Cost32>,
    /// The engine that counts derivations.
    counts: OnceLock<Engine<Count>>,
    rules: OnceLock<RuleIndex>,
    crossing: crossing::Fallbacks,
}

impl Parser {
    /// Compiles a grammar. It fails if the sum over some cycle diverges.
    pub fn new(grammar: Arc<Grammar>, job: &Job) -> Result<Self> {
        Self::compile(grammar, None, job)
    }

    /// Compiles a grammar that differs from this one only in its weights, as after a step of EM.
    /// The layout is reused, unless some rule's weight changed to or from zero.
    pub fn reweighted(&self, grammar: Arc<Grammar>, job: &Job) -> Result<Self> {
        Self::compile(grammar, Some(self), job)
    }

    fn compile(grammar: Arc<Grammar>, like: Option<&Self>, job: &Job) -> Result<Self> {
        let rules = grammar.rules.iter().map(|rule| rule.rhs.len().max(2) - 1).sum::<usize>();
        memory::require(rules * BYTES_A_RULE, WHAT)?;
        let binary = Binary::new(&grammar);
        job.check()?;
        let sides = |rule: &BinaryRule| (rule.lhs, rule.body);
        let same_rules = |other: &&Self| {
            other.binary.symbols == binary.symbols
                && other.binary.rules.iter().map(sides).eq(binary.rules.iter().map(sides))
        };
        let layout = match like.filter(same_rules) {
            Some(other) => other.layout.clone(),
            None => Arc::new(Layout::new(&binary, job)?),
        };
        let empty = binary.empty_weights(&grammar, job)?;
        let doubles = empty.iter().map(|weight| weight.to_f64()).collect();
        let tables = Tables::new(&grammar, &binary, &layout, doubles, job)?;
        let phrasal = binary.rules.iter().filter(|rule| !rule.body.is_lexical());
        let beside_empty = layout.unary().iter().filter_map(|edge| {
            let sibling = empty[edge.empty_sibling?.index()];
            Some(sibling.mul(&binary.rules[edge.rule].prob.into()).to_f64())
        });
        Ok(Self {
            lightest: phrasal.map(|rule| rule.prob).chain(beside_empty).fold(1.0, f64::min),
            lexicon: binary.lexicon(&grammar),
            simd: InstructionSet::chosen()?,
            sums: Engine::new(tables, f64::from_prob),
            wide: OnceLock::new(),
            best: OnceLock::new(),
            rough: OnceLock::new(),
            fine: OnceLock::new(),
            counts: OnceLock::new(),
            rules: OnceLock::new(),
            crossing: Default::default(),
            grammar,
            binary,
            layout,
            empty,
        })
    }

    /// The grammar as it was given.
    pub fn grammar(&self) -> &Arc<Grammar> {
        &self.grammar
    }

    /// The instruction set that the kernels use.
    pub fn instruction_set(&self) -> InstructionSet {
        self.simd
    }

    fn scan(&self, sentence: &Sentence) -> Result<Scanned> {
        Scanned::new(sentence, &self.grammar, &self.lexicon, &self.layout)
    }

    fn engine<W: Closed>(&self, empty: Vec<W>, job: &Job) -> Result<Engine<W>> {
        let tables = Tables::new(&self.grammar, &self.binary, &self.layout, empty, job)?;
        Ok(Engine::new(tables, W::from_prob))
    }

    fn wide(&self, job: &Job) -> Result<&Engine<Wide>> {
        cached(&self.wide, || self.engine(self.empty.clone(), job))
    }

    fn best(&self, job: &Job) -> Result<&Engine<Best>> {
        cached(&self.best, || self.engine(self.binary.empty_best(), job))
    }

    fn rounded<'a, W: Rounded>(
        &self,
        cell: &'a RoundedEngine<W>,
        job: &Job,
    ) -> Result<Option<&'a (Engine<W>, f64)>> {
        let build = || {
            if self.binary.rules.iter().any(|rule| rule.prob > 1.0) {
                return Ok(None);
            }
            let tables = self.best(job)?.tables.map(W::above);
            let chains = [&tables.word_chains, &tables.phrase_chains, &tables.helper_chains];
            let depth = chains.map(|chains| chains.depth(self.binary.symbols)).into_iter().max();
            // A tree has fewer than two spans for each word. Each span has one rule and one unary
            // chain, and each weight in those is rounded up by less than one unit.
            let rounding = W::UNIT * 2.0 * (1 + depth.unwrap_or(0)) as f64;
            Ok(Some((Engine::new(tables, |prob| W::above(&Best::from_prob(prob))), rounding)))
        };
        cached(cell, build).map(Option::as_ref)
    }

    fn counts(&self, job: &Job) -> Result<&Engine<Count>> {
        let too_many = "the empty rules alone give too many trees to write the number";
        let empty = || self.binary.empty_counts().ok_or_else(|| Error::Limit(too_many.into()));
        cached(&self.counts, || self.engine(empty()?, job))
    }

    fn rule_index(&self) -> Result<&RuleIndex> {
        cached(&self.rules, || {
            memory::require(self.binary.rules.len() * BYTES_A_RULE, WHAT)?;
            Ok(RuleIndex::new(&self.binary, &self.layout))
        })
    }

    fn no_derivation(&self, sentence: &Scanned) -> Error {
        let start = self.grammar.symbols.text(self.grammar.start);
        let within = if sentence.has_brackets() { " within the brackets" } else { "" };
        Error::NoParse(match sentence.len() {
            0 => format!("no parse: the sentence is empty, and {start} has no empty derivation"),
            _ => format!(
                "no parse: the words are known, but there is no derivation from {start}{within}"
            ),
        })
    }
}
