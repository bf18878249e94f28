//! Dividing a verb's count under a tag among the subcategorization frames.
//!
//! With c the verb's counts, f a frame and v a voice, active or passive:
//!
//! ```text
//! Q(f)     ∝ c(f) + γ P(f)                       P(f): the frames of all verbs, one vote each
//! P(f | v) ∝ c(f, v) + γ Q(f) P(v | f) / Q(v)
//! ```
//!
//! So a passive shows that the verb takes an object, and an object that it has a passive.

use std::collections::BTreeMap;

use super::entries::Entries;
use super::paradigms::Paradigms;
use super::tags::Tags;
use crate::induce::weights::normalized;
use crate::language::Lemma;
use crate::names::Id;

/// How many uses' worth of trust a verb puts in the more general estimate.
const GAMMA: f64 = 2.0;
/// A verb seen n times keeps the frames whose probability is above this divided by √(n + 1).
const LEAST_FRAME: f64 = 0.04;
/// A verb keeps the language's basic frames down to this probability.
const LEAST_BASIC_FRAME: f64 = 1e-6;
/// The place of the passive among the two voices.
const PASSIVE: usize = 1;

/// For each frame, a count in the active voice and one in the passive.
type Counts = Vec<[f64; 2]>;

/// What frames are counted for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verb {
    Lemma(Lemma),
    Form(String),
}

/// Each verb's preferences among the frames.
pub struct Preferences<'a> {
    tags: &'a Tags<'a>,
    /// If given, the forms of a lemma count as one verb.
    lemmas: Option<&'a Paradigms<'a>>,
    basic_frames: &'a [&'a str],
    verbs: BTreeMap<Verb, Counts>,
    /// P(f, v).
    usual: Counts,
}

impl<'a> Preferences<'a> {
    pub fn new(
        tags: &'a Tags<'a>,
        entries: &Entries,
        lemmas: Option<&'a Paradigms<'a>>,
        basic_frames: &'a [&'a str],
    ) -> Self {
        let mut this =
            Self { tags, lemmas, basic_frames, verbs: BTreeMap::new(), usual: Vec::new() };
        for (_, word, entry) in entries.iter() {
            for &(symbol, count) in &entry.by_symbol {
                if let (tag, Some(frame)) = tags.place(symbol) {
                    let counts = this.verbs.entry(this.verb(word, tag));
                    let counts = counts.or_insert_with(|| vec![[0.0; 2]; tags.frames.len()]);
                    counts[frame.index()][usize::from(tags[tag].is_passive)] += count;
                }
            }
        }
        let mut votes = vec![[f64::MIN_POSITIVE; 2]; tags.frames.len()];
        for counts in this.verbs.values() {
            let uses = sum(counts);
            let pairs = votes.iter_mut().flatten().zip(counts.iter().flatten());
            pairs.for_each(|(vote, count)| *vote += count / uses);
        }
        let all = sum(&votes);
        Self { usual: votes.iter().map(|votes| votes.map(|vote| vote / all)).collect(), ..this }
    }

    /// How many times likelier than the usual verb a word is to be passive, to judge by its frames.
    pub fn passiveness(&self, word: &str, tag: usize) -> f64 {
        let passive = |counts| self.pooled(counts, PASSIVE).sum::<f64>();
        passive(self.counts(word, tag)) / passive(&[])
    }

    /// Calls `add` with each symbol of a verb's `tag` and its part of the word's `count`.
    pub fn divide(&self, word: &str, tag: usize, count: f64, mut add: impl FnMut(usize, f64)) {
        let (counts, voice) = (self.counts(word, tag), usize::from(self.tags[tag].is_passive));
        let pooled: Vec<f64> = self.pooled(counts, voice).collect();
        let lent = GAMMA / pooled.iter().sum::<f64>();
        let weights = self.tags[tag].symbols.iter().filter_map(|&(symbol, frame)| {
            let frame = frame?.index();
            Some((symbol, counts.get(frame).map_or(0.0, |it| it[voice]) + lent * pooled[frame]))
        });
        let mut probs = normalized(weights.collect());
        let least = LEAST_FRAME / (sum(counts) + 1.0).sqrt();
        let is_basic = |symbol: usize| {
            let frame = self.tags.place(symbol).1;
            frame.is_some_and(|frame| self.basic_frames.contains(&self.tags.frames.text(frame)))
        };
        probs.retain(|&(it, prob)| prob >= least || (is_basic(it) && prob > LEAST_BASIC_FRAME));
        normalized(probs).into_iter().for_each(|(symbol, prob)| add(symbol, count * prob));
    }

    fn verb(&self, word: &str, tag: usize) -> Verb {
        let word = word.to_lowercase();
        self.lemmas.and_then(|it| it.lemma(&word, tag)).map_or(Verb::Form(word), Verb::Lemma)
    }

    /// The counts of the verb that a word is under a tag; empty if it was never seen as one.
    fn counts(&self, word: &str, tag: usize) -> &[[f64; 2]] {
        let counts = self.tags[tag].has_frames().then(|| self.verbs.get(&self.verb(word, tag)));
        counts.flatten().map_or(&[], Vec::as_slice)
    }

    /// Q(f) P(v | f) for each frame.
    fn pooled(&self, counts: &[[f64; 2]], voice: usize) -> impl Iterator<Item = f64> {
        let uses = sum(counts) + GAMMA;
        self.usual.iter().enumerate().map(move |(frame, usual)| {
            let (own, both) =
                (counts.get(frame).map_or(0.0, |it| it[0] + it[1]), usual[0] + usual[1]);
            (own + GAMMA * both) / uses * usual[voice] / both
        })
    }
}

fn sum(counts: &[[f64; 2]]) -> f64 {
    counts.iter().flatten().sum()
}
