//! A sentence as the user gives it, and as the kernels read it: a weight for each tag of each
//! token.

use std::ops::Range;

use crate::compile::{Layout, check_length};
use crate::grammar::{self, Grammar, Lexicon, Token};
use crate::memory::Meter;
use crate::names::Id;
use crate::rows::Rows;
use crate::{Error, Result};

/// A sentence to parse, with any tags and brackets that the user gave.
#[derive(Clone, Debug, Default)]
pub struct Sentence {
    /// The tokens.
    pub tokens: Vec<String>,
    /// The tag of each token, where given; empty if none is.
    pub tags: Vec<Option<String>>,
    /// Spans, as start and end, that no node of a tree may cross.
    pub brackets: Vec<(usize, usize)>,
}

impl From<Vec<String>> for Sentence {
    fn from(tokens: Vec<String>) -> Self {
        Self { tokens, ..Self::default() }
    }
}

impl Sentence {
    /// Fails if the sentence is too long, or if its tags or brackets do not fit its tokens.
    pub fn check(&self) -> Result<()> {
        let (len, tags) = (self.tokens.len(), self.tags.len());
        check_length(len)?;
        if tags != 0 && tags != len {
            return Err(Error::Input(format!("there are {tags} tags for {len} tokens")));
        }
        match self.brackets.iter().find(|&&(start, end)| start >= end || end > len) {
            None => Ok(()),
            Some(span) => {
                Err(Error::Input(format!("the bracket {span:?} is not a span of {len} tokens")))
            }
        }
    }

    /// The tokens with their terminals in `grammar`, and their given tags.
    pub fn look_up(&self, grammar: &Grammar) -> Vec<Token<'_>> {
        grammar.look_up(self.tokens.iter().map(String::as_str), &self.tags)
    }

    /// Whether a span crosses a bracket, so that only a helper symbol may cover it.
    pub fn crosses(&self, start: usize, end: usize) -> bool {
        crosses(&self.brackets, start, end)
    }
}

#[inline]
fn crosses(brackets: &[(usize, usize)], start: usize, end: usize) -> bool {
    let crossed = |&(from, to): &(usize, usize)| {
        (start < from && from < end && end < to) || (from < start && start < to && to < end)
    };
    brackets.iter().any(crossed)
}

/// One tag that a token can have.
#[derive(Clone, Copy, Debug)]
pub(super) struct Emission {
    /// The tag's place in a cell.
    pub place: u32,
    /// The lexical rule's position in the binary form.
    pub rule: u32,
    /// The probability of the token under the tag, divided by the token's scale.
    pub weight: f64,
}

impl Emission {
    fn times(&self, factor: f64) -> Self {
        Self { weight: self.weight * factor, ..*self }
    }
}

/// A sentence as the kernels take it: reversed, if the layout is mirrored.
///
/// Every tree of the sentence uses each token once, so dividing all of a token's emissions by one
/// number, its *scale*, changes no tree's rank or posterior. The scale is the smallest number at
/// which no emission exceeds the total probability of its tag's words. The scaled weights are then
/// still those of a grammar, so no inside or outside weight grows large. At the same time the small
/// probabilities of rare words are divided out, which keeps long sentences from underflowing.
#[derive(Debug)]
pub(super) struct Scanned {
    /// The emissions of each token.
    pub emissions: Rows<Emission>,
    /// The log of each token's scale.
    log_scales: Vec<f64>,
    /// The user's brackets, without those that no span could cross: single words and the whole
    /// sentence.
    brackets: Vec<(usize, usize)>,
}

impl Scanned {
    /// Fails with [`Error::NoParse`] if the grammar has no tag for some token.
    pub fn new(
        sentence: &Sentence,
        grammar: &Grammar,
        lexicon: &Lexicon,
        layout: &Layout,
    ) -> Result<Self> {
        sentence.check()?;
        let tokens = sentence.look_up(grammar);
        let len = tokens.len();
        let brackets =
            sentence.brackets.iter().filter(|(from, to)| (2..len).contains(&(to - from)));
        let mut scanned = Self {
            emissions: Rows::default(),
            log_scales: Vec::with_capacity(len),
            brackets: brackets.map(|&(start, end)| layout.oriented(start, end, len)).collect(),
        };
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        let mut meter = Meter::new("the tags of these words");
        for at in 0..len {
            let position = layout.oriented(at, at + 1, len).0;
            lexicon.read(grammar, tokens[position], &mut found);
            if let Some(tag) = tokens[position].tag.filter(|_| found.is_empty()) {
                return Err(Error::NoParse(format!("no parse: the grammar has no tag '{tag}'")));
            }
            let relative =
                |it: &grammar::Emission| it.prob / lexicon.masses()[it.tag.index()].min(1.0);
            let scale = found.iter().map(relative).fold(0.0, f64::max);
            if scale == 0.0 {
                missing.push(position);
            }
            // The factor allows for the list doubling as it grows, and for the two copies that
            // rescaling a long sentence makes.
            meter.add(6 * found.len() * size_of::<Emission>())?;
            scanned.log_scales.push(scale.ln());
            scanned.emissions.push(found.iter().map(|it| Emission {
                place: layout.place(it.tag) as u32,
                rule: it.rule,
                weight: it.prob / scale,
            }));
        }
        if missing.is_empty() { Ok(scanned) } else { Err(unknown_words(sentence, missing)) }
    }

    pub fn len(&self) -> usize {
        self.emissions.len()
    }

    /// What to add to the log of a span's weight to get its log probability.
    pub fn log_scale(&self, start: usize, end: usize) -> f64 {
        self.log_scales[start..end].iter().sum()
    }

    /// The log probability of the sentence, or of a tree of it, from the log of its weight.
    pub fn logprob(&self, log_weight: f64) -> f64 {
        log_weight + self.log_scale(0, self.len())
    }

    pub fn has_brackets(&self) -> bool {
        !self.brackets.is_empty()
    }

    #[inline(always)]
    pub fn crosses(&self, start: usize, end: usize) -> bool {
        crosses(&self.brackets, start, end)
    }

    /// Some of the tokens as a sentence of their own, without brackets.
    pub fn part(&self, tokens: Range<usize>) -> Self {
        let mut emissions = Rows::default();
        tokens.clone().for_each(|at| emissions.push(self.emissions[at].iter().copied()));
        Self { emissions, log_scales: self.log_scales[tokens].to_vec(), brackets: Vec::new() }
    }

    /// The same sentence, with each token's scale multiplied by the exponential of its entry in
    /// `log_factors`.
    pub fn rescaled(&self, log_factors: &[f64]) -> Self {
        let mut emissions = Rows::default();
        for (own, log_factor) in self.emissions.iter().zip(log_factors) {
            let factor = (-log_factor).exp();
            emissions.push(own.iter().map(|emission| emission.times(factor)));
        }
        let log_scales = self.log_scales.iter().zip(log_factors).map(|(a, b)| a + b).collect();
        Self { emissions, log_scales, brackets: self.brackets.clone() }
    }
}

fn unknown_words(sentence: &Sentence, mut positions: Vec<usize>) -> Error {
    const LISTED: usize = 10;
    positions.sort_unstable();
    let named =
        positions.iter().take(LISTED).map(|&at| format!("'{}' at {at}", sentence.tokens[at]));
    let mut list = named.collect::<Vec<_>>().join(", ");
    if positions.len() > LISTED {
        list += &format!(" and {} more", positions.len() - LISTED);
    }
    let noun = if positions.len() == 1 { "word" } else { "words" };
    Error::NoParse(format!("no parse: unknown {noun} {list}"))
}
