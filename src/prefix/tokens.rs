//! One sentence so far: its chart and its measures together, and what can come next.

use std::sync::Arc;

use super::compiled::Compiled;
use super::cursor::{Cursor, Detail, PrefixWeight};
use super::measures::{Measures, Tally};
use super::weights::quotient;
use crate::Result;
use crate::grammar::{Terminal, Word};
use crate::memory::Meter;
use crate::names::Id;
use crate::parallel::Job;
use crate::semiring::Semiring;

/// What can follow a prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Continuation {
    /// A word of the lexicon.
    Word(Word),
    /// Any word outside it.
    Unknown,
    /// The end of the sentence.
    End,
}

/// The tokens read so far, with the measures at the last of them. A clone shares the chart with the
/// original.
#[derive(Clone)]
pub struct Prefix {
    /// The chart, or `None` once the sentence has ended or become impossible.
    cursor: Option<Cursor>,
    /// Their probability and measures.
    pub tally: Tally,
}

impl Prefix {
    /// The empty prefix. With `parts`, surprisal is split into its parts.
    pub fn new(compiled: &Compiled, detail: Detail, parts: bool, job: &Job) -> Result<Self> {
        let cursor = Some(Cursor::new(compiled, detail, parts, job)?);
        Ok(Self { cursor, tally: Tally::new(compiled) })
    }

    /// Whether any sentence begins this way.
    pub fn is_possible(&self) -> bool {
        !self.tally.mass.is_zero()
    }

    /// Adds tokens, and returns the measures at each. A token that the grammar lacks is `None`. For
    /// `finish`, see [`Cursor::read`]. The next word's entropy needs a prefix that was made with
    /// `parts`.
    pub fn extend(
        &mut self,
        compiled: &Compiled,
        tokens: &[Option<Terminal>],
        finish: bool,
        next_word_entropy: bool,
        job: &Job,
    ) -> Result<Vec<Measures>> {
        let (mut words, mut meter) = (Vec::new(), Meter::new("the tags of these words"));
        for (word, share) in tokens.iter().map(|&token| compiled.entries(token)) {
            meter.add(size_of_val(&word[..]))?;
            words.push((word, share));
        }
        let first = self.len();
        if let Some(cursor) = &mut self.cursor {
            let words = words.iter().map(|(word, _)| Arc::clone(word));
            cursor.read(compiled, words, finish || next_word_entropy, job)?;
        }
        let (mut expected, mut ends) = (Vec::new(), Vec::new());
        let measure = |(position, (word, share)): (_, (Arc<_>, _))| {
            let weight = self.weigh(compiled, position, job)?;
            let cursor = self.cursor.as_ref().filter(|cursor| cursor.has_parts());
            let forward = cursor.map(|cursor| move |symbol| cursor.forward(position, symbol));
            self.tally.add(compiled, &word, share, weight, forward);
            self.cursor.take_if(|_| weight.total.is_zero());
            if next_word_entropy && let Some((counts, end)) = self.expected(position + 1) {
                meter.add(size_of_val(&counts[..]))?;
                expected.push(counts);
                ends.push(end);
            }
            Ok(self.tally.measures)
        };
        let mut rows = (first..).zip(words).map(measure).collect::<Result<Vec<_>>>()?;
        for (row, bits) in rows.iter_mut().zip(compiled.next_word_entropies(&expected, &ends)?) {
            row.next_word_entropy = bits;
        }
        Ok(rows)
    }

    /// Ends the sentence.
    pub fn end(&mut self, compiled: &Compiled, job: &Job) -> Result<()> {
        let weight = self.weigh(compiled, self.len(), job)?;
        self.tally.end(weight);
        self.cursor = None;
        Ok(())
    }

    fn weigh(&mut self, compiled: &Compiled, position: usize, job: &Job) -> Result<PrefixWeight> {
        match &mut self.cursor {
            Some(cursor) => cursor.weigh(compiled, position, job),
            None => Ok(PrefixWeight::impossible()),
        }
    }

    /// The number of tokens, or 0 once nothing can follow them.
    fn len(&self) -> usize {
        self.cursor.as_ref().map_or(0, Cursor::len)
    }

    /// The expected number of each symbol that begins at `position`, and the probability that the
    /// sentence ends there. `position` must be the one that the tally has reached. The result is
    /// `None` if nothing can follow.
    fn expected(&self, position: usize) -> Option<(Vec<f64>, f64)> {
        let (cursor, mass) = (self.cursor.as_ref()?, self.tally.mass);
        Some((cursor.expected(position, mass), quotient(cursor.complete(position), mass)))
    }

    /// Everything that can come next, with its probability. These are not renormalized. The last
    /// token must have been added with `finish`.
    pub fn continuations(&self, compiled: &Compiled) -> Vec<(Continuation, f64)> {
        let Some((expected, end)) = self.expected(self.len()) else { return Vec::new() };
        let mut next = Vec::with_capacity(compiled.grammar.words.len() + 2);
        next.extend([(Continuation::Unknown, 0.0), (Continuation::End, end)]);
        for (word, probability) in (0..).map(Word::new).zip(compiled.lexicon.mix(&expected)) {
            if compiled.grammar.is_class(word) {
                next[0].1 += probability;
            } else {
                next.push((Continuation::Word(word), probability));
            }
        }
        next.retain(|&(_, probability)| probability > 0.0);
        next
    }

    /// The entropy of [`Prefix::continuations`] in bits; NaN where nothing can follow.
    pub fn next_word_entropy(&self, compiled: &Compiled) -> Result<f64> {
        let Some((expected, end)) = self.expected(self.len()) else { return Ok(f64::NAN) };
        Ok(compiled.next_word_entropies(&[expected], &[end])?[0])
    }
}
