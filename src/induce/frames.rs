//! The frames that a finished grammar expects of a verb.

use std::collections::BTreeMap;

use super::markovization::{NO_COMPLEMENT, is_verb};
use crate::grammar::{Emission, Lexicon, Symbol};
use crate::linalg::{self, Matrix};
use crate::names::Id;
use crate::parallel::Job;
use crate::tree::transform::features::spelt_value;
use crate::{Error, Grammar, Result};

/// The tags of a grammar that name frames.
pub struct Frames {
    /// By symbol: its frame, and how often a sentence has the symbol.
    tags: Vec<Option<(String, f64)>>,
    /// The words of those tags.
    lexicon: Lexicon,
}

impl Frames {
    /// Fails if the grammar was made without frames.
    pub fn new(grammar: &Grammar, job: &Job) -> Result<Self> {
        let symbols = || (0..grammar.symbols.len()).map(Symbol::new);
        let mut frames: Vec<_> = symbols().map(|symbol| feature_frame(grammar, symbol)).collect();
        if frames.iter().all(Option::is_none) {
            // Without `verb_frames` the same spelling names the tag's parent.
            frames = symbols().map(|symbol| plain_frame(grammar, symbol)).collect();
            if !frames.iter().flatten().any(|frame| frame == NO_COMPLEMENT || frame == "SBAR") {
                return Err(Error::Grammar("the grammar has no verb frames".into()).with_remedy(
                    "make it with features=\"english\" or verb_frames=True",
                    "make it with --features english or --verb-frames",
                ));
            }
        }
        let parents = grammar.rules.iter().flat_map(|rule| {
            rule.children().map(move |child| (child.index(), (rule.lhs.0, rule.prob)))
        });
        let mut start = vec![0.0; frames.len()];
        start[grammar.start.index()] = 1.0;
        let uses = linalg::solve(&Matrix::grouped(frames.len(), parents), &start, &|_| 0.0, job)?;
        let lexicon = Lexicon::of(grammar, |tag| frames[tag.index()].is_some());
        let tags = frames.into_iter().zip(uses).map(|(frame, uses)| Some((frame?, uses)));
        Ok(Self { tags: tags.collect(), lexicon })
    }

    /// The probability of each frame, given that `token` is a main verb, the likeliest first.
    /// There are none for a token that the lexicon lacks or never has as one.
    pub fn of(&self, grammar: &Grammar, token: &str) -> Vec<(&str, f64)> {
        let known = grammar.terminal_after(None, token).filter(|found| !found.unknown);
        let Some(word) = known.map(|found| found.word) else { return Vec::new() };
        let mut weights = BTreeMap::<&str, f64>::new();
        self.lexicon.emissions(word, |Emission { tag, prob, .. }| {
            if let Some((frame, uses)) = &self.tags[tag.index()] {
                *weights.entry(frame).or_default() += uses * prob;
            }
        });
        let total: f64 = weights.values().sum();
        let mut frames: Vec<_> = weights.into_iter().filter(|frame| frame.1 > 0.0).collect();
        frames.iter_mut().for_each(|frame| frame.1 /= total);
        frames.sort_by(|a, b| b.1.total_cmp(&a.1));
        frames
    }
}

/// The name of a verb's tag before any latent splitting.
fn verb_tag(grammar: &Grammar, symbol: Symbol) -> Option<&str> {
    grammar.shown(symbol).filter(|&label| is_verb(label) && !label.starts_with("VP"))?;
    let base = grammar.latent.as_ref().and_then(|it| Some(it.bases.text(it.lineage(symbol)?.base)));
    Some(base.unwrap_or(grammar.symbols.text(symbol)))
}

fn feature_frame(grammar: &Grammar, symbol: Symbol) -> Option<String> {
    let tag = verb_tag(grammar, symbol)?;
    let voice = if spelt_value(tag, "form") == Some("passive") { "passive " } else { "" };
    Some(format!("{voice}{}", spelt_value(tag, "frame")?))
}

fn plain_frame(grammar: &Grammar, symbol: Symbol) -> Option<String> {
    Some(verb_tag(grammar, symbol)?.split_once("^<")?.1.rsplit_once('>')?.0.into())
}
