//! The subcategorization frames that a finished grammar expects of a verb.

use std::collections::BTreeMap;

use crate::features::FRAME;
use crate::grammar::{Emission, Lexicon, Symbol};
use crate::names::Id;
use crate::parallel::Job;
use crate::{Error, Grammar, Result};

/// The tags of a grammar that have frames.
pub struct VerbFrames {
    /// The lexicon of the tags that have frames.
    lexicon: Lexicon,
    /// The expected number of each symbol's nodes in a sentence's tree.
    uses: Vec<f64>,
}

impl VerbFrames {
    /// Fails if the grammar was made without frames.
    pub fn new(grammar: &Grammar, job: &Job) -> Result<Self> {
        let lexicon = Lexicon::of(grammar, |tag| frame(grammar, tag).is_some());
        if lexicon.tags().next().is_none() {
            return Err(Error::Grammar("the grammar has no verb frames".into()).with_remedy(
                "make it with features=\"english\" or verb_frames=True; \
                 if it comes from a text file, load that with decode=True",
                "make it with --features english or --verb-frames; \
                 if it comes from a text file, load that with --decode",
            ));
        }
        Ok(Self { lexicon, uses: grammar.expected_counts(job)? })
    }

    /// The probability of each frame, given that `token` is a main verb, most probable first. The
    /// list is empty if the lexicon lacks the token, or never has it as a main verb.
    pub fn of(&self, grammar: &Grammar, token: &str) -> Vec<(String, f64)> {
        let known = grammar.terminal_after(None, token).filter(|found| !found.unknown);
        let Some(word) = known.map(|found| found.word) else { return Vec::new() };
        let mut weights = BTreeMap::<String, f64>::new();
        self.lexicon.emissions(word, |Emission { tag, prob, .. }| {
            let voice = if grammar.features.of(tag).is_passive() { "passive " } else { "" };
            let name = [voice, frame(grammar, tag).unwrap_or_default()].concat();
            *weights.entry(name).or_default() += self.uses[tag.index()] * prob;
        });
        let total: f64 = weights.values().sum();
        let mut frames: Vec<_> = weights.into_iter().filter(|frame| frame.1 > 0.0).collect();
        frames.iter_mut().for_each(|frame| frame.1 /= total);
        frames.sort_by(|a, b| b.1.total_cmp(&a.1));
        frames
    }
}

fn frame(grammar: &Grammar, tag: Symbol) -> Option<&str> {
    grammar.features.of(tag).get(FRAME)
}
