//! From a sentence to the weights of its words.

use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::compile::{Binary, Body, Layout, check_length};
use crate::grammar::{FactoredLexicon, Grammar, Symbol, Terminal};
use crate::names::Id;
use crate::rows::Rows;
use crate::{Error, Result};

/// A sentence to parse, with whatever the user knows of its tree.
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
    /// The lexical rule's position in [`Binary::rules`].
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
/// Every tree has each token once, so all the emissions of a token can be divided by one number,
/// its *scale*. The scanner picks the smallest scale at which no emission outweighs all the words
/// of its tag together. The scaled weights are then still those of a grammar, so no inside or
/// outside weight grows large, while the sentence no longer pays for its choice of words.
#[derive(Debug)]
pub(super) struct Scanned {
    /// For each token.
    pub emissions: Rows<Emission>,
    /// The log of each token's scale.
    log_scales: Vec<f64>,
    /// The brackets that some span can cross.
    brackets: Vec<(usize, usize)>,
}

impl Scanned {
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

    /// The same sentence, with each token's scale multiplied by the exponential of its entry.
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

/// The lexical rules, by word.
pub(super) struct Scanner {
    by_word: Rows<Emission>,
    /// With a factored lexicon: for each symbol, its one rule for all words.
    stand_ins: Vec<Option<Emission>>,
    /// For each place, the total weight of its lexical rules, at most 1.
    lexical_mass: Vec<f64>,
    /// For each label of the user's, one lexical rule of each symbol that shows as it.
    by_tag: OnceLock<FxHashMap<String, Vec<Emission>>>,
}

impl Scanner {
    pub fn new(grammar: &Grammar, binary: &Binary, layout: &Layout) -> Self {
        let lexical = binary.rules.iter().zip(0..).filter_map(|(rule, at)| {
            let Body::Word(word) = rule.body else { return None };
            let place = layout.place(rule.lhs) as u32;
            Some((word.index(), Emission { place, rule: at, weight: rule.prob }))
        });
        let by_word = Rows::grouped(grammar.words.len().max(1), lexical);
        let mut lexical_mass = vec![0.0; binary.symbols];
        for emission in by_word.entries() {
            let mass = &mut lexical_mass[emission.place as usize];
            *mass = f64::min(*mass + emission.weight, 1.0);
        }
        let mut stand_ins = Vec::new();
        if grammar.factored.is_some() {
            stand_ins.resize(binary.symbols, None);
            for rule in &by_word[FactoredLexicon::STAND_IN.index()] {
                stand_ins[layout.symbols()[rule.place as usize].index()] = Some(*rule);
            }
        }
        Self { by_word, stand_ins, lexical_mass, by_tag: OnceLock::new() }
    }

    /// Fails with [`Error::NoParse`] if the grammar has no tag for some token.
    pub fn scan(&self, grammar: &Grammar, layout: &Layout, sentence: &Sentence) -> Result<Scanned> {
        sentence.check()?;
        let len = sentence.tokens.len();
        let brackets =
            sentence.brackets.iter().filter(|(from, to)| (2..len).contains(&(to - from)));
        let mut scanned = Scanned {
            emissions: Rows::default(),
            log_scales: Vec::with_capacity(len),
            brackets: brackets.map(|&(start, end)| layout.oriented(start, end, len)).collect(),
        };
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for at in 0..len {
            let position = layout.oriented(at, at + 1, len).0;
            let token = &sentence.tokens[position];
            let previous = position.checked_sub(1).map(|before| sentence.tokens[before].as_str());
            let terminal = grammar.terminal_after(previous, token);
            if let Some(Some(tag)) = sentence.tags.get(position) {
                let terminals = grammar.terminals_under_tag(token, terminal);
                self.look_up_tagged(grammar, layout, terminals, tag, &mut found)?;
            } else {
                self.look_up(grammar, terminal, &mut found);
            }
            let relative = |e: &Emission| e.weight / self.lexical_mass[e.place as usize];
            let scale = found.iter().map(relative).fold(0.0, f64::max);
            if scale == 0.0 {
                missing.push(position);
            }
            scanned.log_scales.push(scale.ln());
            scanned
                .emissions
                .push(found.iter().map(|&e| Emission { weight: e.weight / scale, ..e }));
        }
        if missing.is_empty() { Ok(scanned) } else { Err(unknown_words(sentence, missing)) }
    }

    /// Replaces `found` by the emissions of a terminal.
    fn look_up(&self, grammar: &Grammar, terminal: Option<Terminal>, found: &mut Vec<Emission>) {
        found.clear();
        let Some(Terminal { word, share, .. }) = terminal else { return };
        match &grammar.factored {
            None => found.extend(self.by_word[word.index()].iter().map(|rule| rule.times(share))),
            Some(lexicon) => lexicon.emissions(word, |tag, prob| {
                found.extend(self.stand_ins[tag.index()].map(|rule| rule.times(prob * share)));
            }),
        }
    }

    /// The same under a given tag, for the first of `terminals` that it has; failing that, 1.
    fn look_up_tagged(
        &self,
        grammar: &Grammar,
        layout: &Layout,
        terminals: impl Iterator<Item = Terminal>,
        tag: &str,
        found: &mut Vec<Emission>,
    ) -> Result<()> {
        let shown = |emission: &Emission| {
            let symbol: Symbol = layout.symbols()[emission.place as usize];
            if symbol.index() < grammar.symbols.len() { grammar.shown(symbol) } else { None }
        };
        found.clear();
        for terminal in terminals {
            self.look_up(grammar, Some(terminal), found);
            found.retain(|emission| shown(emission) == Some(tag));
            if !found.is_empty() {
                return Ok(());
            }
        }
        let by_tag = self.by_tag.get_or_init(|| {
            let mut seen = vec![false; layout.symbols().len()];
            let mut by_tag = FxHashMap::<_, Vec<_>>::default();
            for emission in self.by_word.entries() {
                if !std::mem::replace(&mut seen[emission.place as usize], true)
                    && let Some(label) = shown(emission)
                {
                    let certain = Emission { weight: 1.0, ..*emission };
                    by_tag.entry(label.into()).or_default().push(certain);
                }
            }
            by_tag
        });
        let unknown = || Error::NoParse(format!("no parse: the grammar has no tag '{tag}'"));
        found.extend(by_tag.get(tag).ok_or_else(unknown)?);
        Ok(())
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
