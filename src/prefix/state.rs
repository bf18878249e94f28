//! One sentence, a word at a time. States never change, and those with a common prefix share it.

use std::sync::Arc;

use super::cursor::{Cursor, Detail};
use super::measures::{Entropy, Measures};
use super::parser::IncrementalParser;
use super::readings::Analyses;
use super::tags::Entry;
use super::tokens::{Continuation, Prefix};
use super::weights::quotient;
use crate::compile::check_length;
use crate::grammar::Terminal;
use crate::parallel::Job;
use crate::semiring::{Semiring, Wide};
use crate::{Error, Result};

/// A probability under this, found by subtraction, is rounding error.
const NOISE: f64 = 1e-12;

/// The parser after some words.
#[derive(Clone)]
pub struct State {
    parser: Arc<IncrementalParser>,
    tokens: Vec<Arc<str>>,
    /// The number of tokens that were read before the last step.
    before: usize,
    ended: bool,
    /// The prefix, whose measures cover all the tokens of the last step.
    prefix: Prefix,
}

impl State {
    /// The state before any word.
    pub fn start(parser: Arc<IncrementalParser>) -> Self {
        Self { tokens: Vec::new(), before: 0, ended: false, prefix: parser.start.clone(), parser }
    }

    /// The state after more tokens. Its surprisal and its changes of entropy are over all of them.
    pub fn advance(&self, tokens: &[impl AsRef<str>], job: &Job) -> Result<Self> {
        check_length(self.tokens.len() + tokens.len())?;
        let mut next = self.successor()?;
        next.tokens.extend(tokens.iter().map(|token| token.as_ref().into()));
        let terminals = next.terminals();
        self.step(&mut next.prefix, &terminals[next.before..], job)?;
        Ok(next)
    }

    /// The state once the sentence has ended here.
    pub fn end(&self, job: &Job) -> Result<Self> {
        let mut next = Self { ended: true, ..self.successor()? };
        next.prefix.end(&self.parser.compiled, job)?;
        Ok(next)
    }

    /// The parser that made the state.
    pub fn parser(&self) -> &IncrementalParser {
        &self.parser
    }

    /// The tokens read.
    pub fn tokens(&self) -> &[Arc<str>] {
        &self.tokens
    }

    /// The surprisal of the last step, its parts, the entropy and the prefix's probability.
    pub fn measures(&self) -> Measures {
        self.prefix.tally.measures
    }

    /// The structure entropy. This reads the tokens again, so that states that are never asked for
    /// it do not pay for it.
    pub fn structure(&self, job: &Job) -> Result<Entropy> {
        let (compiled, terminals) = (&self.parser.compiled, self.terminals());
        let mut prefix = Prefix::new(compiled, Detail::Structure, false, job)?;
        self.step(&mut prefix, &terminals[..self.before], job)?;
        if self.ended {
            prefix.end(compiled, job)?;
        } else if !self.tokens.is_empty() {
            self.step(&mut prefix, &terminals[self.before..], job)?;
        }
        Ok(prefix.tally.measures.structure)
    }

    /// All that can come next, with its probability, likeliest first.
    pub fn continuations(&self) -> Vec<(Continuation, f64)> {
        let mut next = self.prefix.continuations(&self.parser.compiled);
        next.sort_by(|a, b| b.1.total_cmp(&a.1));
        next
    }

    /// The entropy of [`State::continuations`] in bits; NaN where nothing can follow.
    pub fn next_word_entropy(&self) -> Result<f64> {
        self.prefix.next_word_entropy(&self.parser.compiled)
    }

    /// The possible tags of the token at `position`, with their probabilities given all the tokens
    /// read, most probable first. Where the token has siblings and so no tag, it is listed as its
    /// own tag.
    pub fn tags(&self, position: usize, job: &Job) -> Result<Vec<(&str, f64)>> {
        let Some(token) = self.tokens.get(position) else {
            let count = self.tokens.len();
            return Err(Error::Input(format!(
                "there is no token at position {position}: {count} have been read, counted from 0"
            )));
        };
        if !self.prefix.is_possible() {
            return Ok(Vec::new());
        }
        let compiled = &self.parser.compiled;
        let terminals = self.terminals().into_iter().flatten();
        let mut words: Vec<_> = terminals.map(|token| compiled.entries_of(token.word)).collect();
        let mut before = Cursor::new(compiled, Detail::Mass, false, job)?;
        before.read(compiled, words[..position].iter().cloned(), true, job)?;
        // A tag's probability is the weight of the prefix when the word is restricted to that tag,
        // over the whole weight.
        let (mut tags, word) = (Vec::new(), Arc::clone(&words[position]));
        for (label, entries) in compiled.tags.split(&word) {
            words[position] = entries.into();
            let mass = self.mass_with(before.clone(), &words[position..], job)?;
            tags.push((
                compiled.tags.names.text(label),
                quotient(mass, self.prefix.tally.mass).min(1.0),
            ));
        }
        let untagged = 1.0 - tags.iter().map(|&(_, prob)| prob).sum::<f64>();
        if untagged > NOISE {
            match tags.iter_mut().find(|(name, _)| *name == &**token) {
                Some((_, prob)) => *prob += untagged,
                None => tags.push((token, untagged)),
            }
        }
        tags.retain(|&(_, prob)| prob > 0.0);
        tags.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(tags)
    }

    /// The `k` likeliest partial trees that stop at the last word read or, after the end, the `k`
    /// likeliest trees.
    pub fn analyses(&self, k: usize, job: &Job) -> Result<Analyses> {
        if !self.prefix.is_possible() || k == 0 {
            return Ok(Analyses { best: Vec::new(), unweighed: None });
        }
        let ranking = self.parser.ranking(job)?;
        ranking.analyses(
            &self.parser.compiled,
            &self.tokens,
            self.ended,
            &self.prefix.tally,
            k,
            job,
        )
    }

    fn terminals(&self) -> Vec<Option<Terminal>> {
        self.parser.grammar().terminals(self.tokens.iter().map(AsRef::as_ref)).collect()
    }

    /// A copy, from which to take the next step.
    fn successor(&self) -> Result<Self> {
        if self.ended {
            return Err(Error::Input("the sentence has ended; start() begins another".into()));
        }
        Ok(Self { before: self.tokens.len(), ..self.clone() })
    }

    /// Adds tokens to a prefix as one step.
    fn step(&self, prefix: &mut Prefix, tokens: &[Option<Terminal>], job: &Job) -> Result<()> {
        if !prefix.is_possible() {
            prefix.tally.measures = Measures::UNDEFINED;
            return Ok(());
        }
        let (before, mut surprisal, mut lexical) = (prefix.tally.measures, 0.0, 0.0);
        for measures in prefix.extend(&self.parser.compiled, tokens, true, false, job)? {
            surprisal += measures.surprisal;
            lexical += measures.lexical_surprisal;
        }
        if !prefix.is_possible() {
            prefix.tally.measures = Measures::IMPOSSIBLE;
            return Ok(());
        }
        let after = &mut prefix.tally.measures;
        (after.surprisal, after.lexical_surprisal) = (surprisal, lexical);
        after.entropy.change = after.entropy.bits - before.entropy.bits;
        after.structure.change = after.structure.bits - before.structure.bits;
        Ok(())
    }

    /// The probability of the cursor's words followed by `words`: as a prefix or, if this state has
    /// ended, as a whole sentence.
    fn mass_with(&self, mut cursor: Cursor, words: &[Arc<[Entry]>], job: &Job) -> Result<Wide> {
        let (compiled, mut mass) = (&self.parser.compiled, Wide::one());
        cursor.read(compiled, words.iter().cloned(), self.ended, job)?;
        for position in 0..cursor.len() + usize::from(self.ended) {
            if !mass.is_zero() {
                mass = cursor.weigh(compiled, position, job)?.total.mass;
            }
        }
        Ok(mass)
    }
}
