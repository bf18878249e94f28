//! From prefix weights to the numbers that users read.

use std::f64::consts::LN_2;

use super::compiled::Compiled;
use super::cursor::PrefixWeight;
use super::tags::Entry;
use super::weights::Exact;
use crate::grammar::{Symbol, Terminal};
use crate::names::Id;
use crate::semiring::{Probability, Semiring, Wide};

/// A difference below this fraction of the numbers that were subtracted is rounding error.
const NOISE: f64 = 1e-13;

/// A sentence as terminals; `None` for a word that the grammar lacks.
pub type Terminals = Vec<Option<Terminal>>;

/// What to measure besides surprisal.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted {
    /// A row for the end of each sentence.
    pub end: bool,
    /// [`Measures::entropy`].
    pub entropy: bool,
    /// [`Measures::structure`].
    pub structure: bool,
    /// [`Measures::lexical_surprisal`].
    pub parts: bool,
    /// [`Measures::next_word_entropy`].
    pub next_word_entropy: bool,
    /// [`Measures::ratio`].
    pub ratio: bool,
    /// The share of the prefix probability below which the chart drops an item, or 0 for exact
    /// measures.
    pub prune: f64,
}

/// An entropy after some step, in bits.
#[derive(Clone, Copy, Debug)]
pub struct Entropy {
    /// The entropy after the step.
    pub bits: f64,
    /// The entropy after the step minus the entropy before it.
    pub change: f64,
}

impl Entropy {
    const UNDEFINED: Self = Self { bits: f64::NAN, change: f64::NAN };

    /// Hale's entropy reduction: the fall in entropy, or zero if it rose.
    pub fn reduction(self) -> f64 {
        if self.change >= 0.0 { 0.0 } else { -self.change }
    }

    /// The entropy after one more step, which leads to a prefix of this weight.
    fn then(self, weight: Exact) -> Self {
        let (after, noise) = (weight.entropy(), NOISE * (1.0 + weight.mean_bits()));
        let bits = if (after - self.bits).abs() < noise {
            self.bits
        } else if after < noise {
            0.0
        } else {
            after
        };
        Self { bits, change: bits - self.bits }
    }
}

/// The measures at one word, or at the end of a sentence. Those that were not asked for are
/// meaningless.
#[derive(Clone, Copy, Debug)]
pub struct Measures {
    /// The surprisal in bits. It is infinite for an impossible word, and NaN after one.
    pub surprisal: f64,
    /// The part of the surprisal that remains once the word's tag is known.
    pub lexical_surprisal: f64,
    /// The entropy over the complete derivations that the prefix allows.
    pub entropy: Entropy,
    /// The structure entropy, which leaves out the choice of the words still to come.
    pub structure: Entropy,
    /// The entropy over what can come next: a word, or the end.
    pub next_word_entropy: f64,
    /// The natural log of the probability that a sentence begins this way.
    pub prefix_logprob: f64,
    /// The probability of the best analysis divided by that of the second best.
    pub ratio: f64,
    /// Whether the search for those two reached its limit before it had proved them the best.
    pub ratio_is_unproved: bool,
}

impl Measures {
    /// The measures after an impossible word.
    pub const UNDEFINED: Self = Self {
        surprisal: f64::NAN,
        lexical_surprisal: f64::NAN,
        entropy: Entropy::UNDEFINED,
        structure: Entropy::UNDEFINED,
        next_word_entropy: f64::NAN,
        prefix_logprob: f64::NAN,
        ratio: f64::NAN,
        ratio_is_unproved: false,
    };

    /// The measures at an impossible word.
    pub const IMPOSSIBLE: Self = Self {
        surprisal: f64::INFINITY,
        lexical_surprisal: 0.0,
        prefix_logprob: f64::NEG_INFINITY,
        ..Self::UNDEFINED
    };

    /// The part of the surprisal that goes into changing the probabilities of the word's tags.
    pub fn syntactic_surprisal(&self) -> f64 {
        self.surprisal - self.lexical_surprisal
    }
}

/// The probability of some tokens, and the measures at the last.
#[derive(Clone, Copy)]
pub struct Tally {
    /// The prefix probability of the tokens' terminals. It does not include unknown words' shares
    /// of their classes.
    pub mass: Wide,
    /// The measures at the last token.
    pub measures: Measures,
}

impl Tally {
    /// The tally before any token.
    pub fn new(compiled: &Compiled) -> Self {
        let entropy =
            |bits: &[f64]| Entropy { bits: bits[compiled.grammar.start.index()], change: 0.0 };
        let measures = Measures {
            surprisal: 0.0,
            lexical_surprisal: 0.0,
            entropy: entropy(&compiled.entropies.total),
            structure: entropy(&compiled.entropies.structure),
            prefix_logprob: 0.0,
            ..Measures::UNDEFINED
        };
        Self { mass: Wide::one(), measures }
    }

    /// Adds a token. `word` has its terminal's tags, `share` is its share of that terminal, and
    /// `weight` is that of the prefix with it. If `forward` gives each symbol's forward weight
    /// before the token, surprisal is split into its lexical and syntactic parts.
    pub fn add(
        &mut self,
        compiled: &Compiled,
        word: &[Entry],
        share: f64,
        weight: PrefixWeight,
        forward: Option<impl Fn(Symbol) -> Wide>,
    ) {
        self.extend(weight, share);
        if let Some(forward) = forward.filter(|_| !self.mass.is_zero()) {
            let lexical = compiled.tags.lexical_surprisal(word, share, forward, self.mass);
            let surprisal = self.measures.surprisal;
            let noise = NOISE * (1.0 + surprisal);
            self.measures.lexical_surprisal = match lexical {
                _ if lexical < noise => 0.0,
                _ if lexical > surprisal - noise => surprisal,
                // Rounded so that the two parts add up to the surprisal to the last bit.
                _ => surprisal - (surprisal - lexical),
            };
        }
    }

    /// Ends the sentence, which has this weight.
    pub fn end(&mut self, weight: PrefixWeight) {
        self.extend(weight, 1.0);
    }

    /// Moves on to a prefix of this weight, by a token that has this `share` of its terminal.
    fn extend(&mut self, weight: PrefixWeight, share: f64) {
        let mass = std::mem::replace(&mut self.mass, weight.total.mass);
        if self.mass.is_zero() {
            self.measures = if mass.is_zero() { Measures::UNDEFINED } else { Measures::IMPOSSIBLE };
            return;
        }
        let nats = -self.mass.mul(&mass.recip()).ln() - share.ln();
        let nats = if nats < NOISE { 0.0 } else { nats };
        self.measures = Measures {
            surprisal: nats / LN_2,
            lexical_surprisal: 0.0,
            entropy: self.measures.entropy.then(weight.total),
            structure: self.measures.structure.then(weight.structure),
            prefix_logprob: self.measures.prefix_logprob - nats,
            ..Measures::UNDEFINED
        };
    }
}
