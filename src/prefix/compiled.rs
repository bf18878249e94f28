//! A grammar, compiled for each kind of weight when that is first needed.

use std::sync::{Arc, OnceLock};

use super::chart::{PrefixChart, Spares};
use super::forward::Forward;
use super::tables::{BothForms, LeftCorners, Tables};
use super::tags::{Entry, Tags};
use super::weights::{Ceiling, Exact, Expected, Mass, quotient};
use crate::compile::{Binary, Helper};
use crate::entropy::{Branching, Entropies, probabilities, weighted_bits};
use crate::grammar::{Lexicon, NextWords, Rule, Terminal, Word};
use crate::names::Id;
use crate::parallel::{Job, cached};
use crate::semiring::{Semiring, Wide};
use crate::simd::InstructionSet;
use crate::{Grammar, Result};

/// What reading needs to know of a grammar.
pub struct Compiled {
    /// The grammar, with its weights made into a proper distribution.
    pub grammar: Grammar,
    /// Its binary form.
    pub binary: Binary,
    /// Its lexical rules.
    pub lexicon: Lexicon,
    /// Its visible labels.
    pub tags: Tags,
    /// The entropies of the user's symbols.
    pub entropies: Entropies,
    /// For each symbol, the weight with which it derives the empty string.
    pub empty: Vec<Exact>,
    next_words: OnceLock<NextWords>,
    /// The tables for probabilities alone, in doubles.
    pub masses: Start<f64>,
    /// The tables for probabilities and entropies, in doubles.
    pub plain: Start<Expected<f64>>,
    /// The tables for upper bounds, which check that the doubles lost nothing by underflow.
    pub ceiling: Start<Ceiling>,
    /// The tables with wide exponents, for when the doubles did lose something.
    pub exact: Start<Exact>,
}

/// Everything that is needed to start a chart in one semiring. Each part is built on first use.
pub struct Start<W: Mass> {
    tables: OnceLock<Arc<Tables<W>>>,
    total: OnceLock<Arc<LeftCorners<W>>>,
    structure: OnceLock<Arc<LeftCorners<W>>>,
    spares: Arc<Spares<W>>,
}

impl<W: Mass> Default for Start<W> {
    fn default() -> Self {
        let (tables, total, structure, spares) = Default::default();
        Self { tables, total, structure, spares }
    }
}

impl Compiled {
    /// Prepares a grammar, which must be a distribution over finite trees.
    pub fn new(grammar: &Grammar, job: &Job) -> Result<Self> {
        let probs = probabilities(grammar, &[grammar.start], job)?;
        let grammar = grammar.with_probs(&probs);
        let binary = Binary::new(&grammar);
        let entropies = Branching::new(&grammar, &probs).entropies(job)?;
        let empty = with_helpers(&binary, empty_weights(&grammar, &binary, job)?, Exact::zero());
        let lexicon = binary.lexicon(&grammar);
        let tags = Tags::new(&grammar, &binary, &lexicon, job)?;
        let (next_words, masses, plain, ceiling, exact) = Default::default();
        Ok(Self {
            grammar,
            binary,
            lexicon,
            tags,
            entropies,
            empty,
            next_words,
            masses,
            plain,
            ceiling,
            exact,
        })
    }

    /// The grammar with its binary form.
    pub fn rules(&self) -> BothForms<'_> {
        BothForms(&self.grammar, &self.binary)
    }

    /// The tags of a token's terminal, and the token's share of that terminal. There are no tags if
    /// the grammar lacks the word.
    pub fn entries(&self, token: Option<Terminal>) -> (Arc<[Entry]>, f64) {
        token.map_or((Arc::default(), 1.0), |token| (self.entries_of(token.word), token.share))
    }

    /// The symbols that rewrite to a terminal, with their probabilities.
    pub fn entries_of(&self, word: Word) -> Arc<[Entry]> {
        let mut entries = Vec::new();
        self.lexicon.emissions(word, |emission| entries.push((emission.tag, emission.prob)));
        entries.into()
    }

    /// Whether the start symbol's entropy is finite. If it is not, the entropy semiring cannot be
    /// run in doubles.
    pub fn has_finite_entropy(&self) -> bool {
        self.entropies.total[self.grammar.start.index()].is_finite()
    }

    /// The weight of each symbol while it is pending, given the entropies of the user's symbols.
    pub fn pending(&self, entropies: &[f64]) -> Vec<Exact> {
        let weights = entropies.iter().map(|&bits| Exact::new(Wide::one(), bits));
        with_helpers(&self.binary, weights.collect(), Exact::one())
    }

    /// The entropy of what comes next at some positions, given the expected number of each symbol
    /// at each, and the probability that the sentence ends there.
    pub fn next_word_entropies(&self, expected: &[Vec<f64>], ends: &[f64]) -> Result<Vec<f64>> {
        if expected.is_empty() {
            return Ok(Vec::new());
        }
        let matrix = cached(&self.next_words, || Ok(self.lexicon.next_words(&self.grammar)))?;
        let of_words = matrix.entropies(expected, InstructionSet::chosen()?).into_iter();
        // Where one word is certain, rounding may leave a trace below zero.
        Ok(of_words.zip(ends).map(|(bits, &end)| (bits + weighted_bits(end)).max(0.0)).collect())
    }

    /// The chart before any word. With `structure`, it has a second set of forward weights, in
    /// which pending symbols carry their structure entropy.
    pub fn chart<W: Mass>(
        &self,
        start: &Start<W>,
        structure: bool,
        job: &Job,
    ) -> Result<PrefixChart<W>> {
        let narrowed = |weights: &[Exact]| weights.iter().copied().map(W::narrowed).collect();
        let tables = cached(&start.tables, || {
            Tables::new(self.rules(), narrowed(&self.empty), job).map(Arc::new)
        })?;
        let forward = |cell, entropies: &[f64]| {
            let corners = cached(cell, || {
                let pending: Vec<W> = narrowed(&self.pending(entropies));
                tables.left_corners(self.rules(), &pending, job).map(Arc::new)
            });
            corners.cloned().map(Forward::new)
        };
        let mut forwards = vec![forward(&start.total, &self.entropies.total)?];
        if structure {
            forwards.push(forward(&start.structure, &self.entropies.structure)?);
        }
        Ok(PrefixChart::new(Arc::clone(tables), forwards, Some(Arc::clone(&start.spares))))
    }
}

/// The weight with which each of the user's symbols derives the empty string. The entropy of those
/// derivations is Grenander's, in the grammar conditioned on deriving the empty string.
fn empty_weights(grammar: &Grammar, binary: &Binary, job: &Job) -> Result<Vec<Exact>> {
    if !binary.nullable.contains(&true) {
        return Ok(vec![Exact::zero(); grammar.symbols.len()]);
    }
    let masses = binary.empty_weights(grammar, job)?;
    let conditioned = |rule: &Rule| {
        let total = masses[rule.lhs.index()];
        if total.is_zero() || rule.children().count() < rule.rhs.len() {
            return 0.0;
        }
        let children = rule.children().map(|child| &masses[child.index()]);
        quotient(children.fold(Wide::from(rule.prob), |weight, child| weight.mul(child)), total)
    };
    let probs: Vec<_> = grammar.rules.iter().map(conditioned).collect();
    let entropies = Branching::new(grammar, &probs).entropies(job)?.total;
    Ok(masses.into_iter().zip(entropies).map(|(mass, entropy)| Exact::new(mass, entropy)).collect())
}

/// Extends the weights of the user's symbols to the helpers. `word` is the weight of a helper for a
/// terminal.
fn with_helpers(binary: &Binary, mut weights: Vec<Exact>, word: Exact) -> Vec<Exact> {
    for helper in &binary.helpers {
        weights.push(match *helper {
            Helper::Word(_) => word,
            Helper::Sequence(head, rest) => weights[head.index()].mul(&weights[rest.index()]),
        });
    }
    weights
}
