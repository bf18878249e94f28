//! Markovization: marks labels with their parents and siblings, without any knowledge of the
//! language.
//!
//! Verbs' tags can also be marked with a rough subcategorization frame. That assumes only that
//! those tags begin with V, and works best with Penn's phrase labels. A
//! [`Language`](crate::language::Language) can give better frames.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::features::{FRAME, Features};
use crate::names::Role;
use crate::parallel::Job;
use crate::tree::transform::Transform;
use crate::tree::{Binarization, Factor, Names, TreeRef, Treebank};
use crate::{Error, Result};

/// The most sisters after a verb that decide its frame. Binarization must remember as many.
const LOOKAHEAD: usize = 2;

/// Phrases that can follow any verb, and so are not part of its frame.
const ADJUNCTS: [&str; 4] = ["ADVP", "PRT", "PRN", "INTJ"];

/// The frame of a verb with no phrase after it.
const NO_COMPLEMENT: &str = "0";

/// How much context the labels of prepared trees hold.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// How many of its children a helper names; `None` for all.
    pub horizontal: Option<usize>,
    /// How many levels a phrase's label names, its own included: 1 means no parent. Above 1, tags
    /// name their parents too (Klein and Manning 2003).
    pub vertical: usize,
    /// Whether a verb's tag is marked with its subcategorization frame, in place of its parent.
    pub verb_frames: bool,
}

/// Marks and binarizes trees that have each word alone under a tag.
impl Transform for Options {
    fn apply(&self, bank: &Treebank, job: &Job) -> Result<Treebank> {
        let Self { horizontal, vertical, verb_frames } = *self;
        let lookahead = horizontal.unwrap_or(LOOKAHEAD).clamp(1, LOOKAHEAD);
        let (mut names, mut nodes) = (Names::clone(bank.names()), bank.nodes().to_vec());
        let (mut marked, mut found_verb) = (FxHashMap::default(), false);
        let all = TreeRef { nodes: bank.nodes(), names: bank.names() };
        for above in (0..nodes.len()).filter(|&at| all.nodes[at].size() > 2) {
            job.check()?;
            let parent = all.subtree(above);
            let (mut sisters, mut at) = (parent.children(), above + 1);
            while let Some(child) = sisters.next() {
                let tag = child.root().name;
                let has_frame = verb_frames && is_verb(child.label());
                let context = if child.nodes.len() != 2 || *all.names.role(tag) != Role::Plain {
                    None
                } else if has_frame {
                    found_verb = true;
                    Some(frame(sisters.clone().take(lookahead)))
                } else {
                    (vertical > 1).then(|| parent.label())
                };
                if let Some(context) = context {
                    nodes[at].name = *marked.entry((tag, context)).or_insert_with(|| {
                        let label = child.label();
                        let role = Role::Refined(label.into());
                        let name = names.add_marked(format!("{label}^<{context}>"), role, false);
                        names
                            .features
                            .set(name, Features::from_iter(has_frame.then_some((FRAME, context))));
                        name
                    });
                }
                at += child.nodes.len();
            }
        }
        if verb_frames && !found_verb && !bank.is_empty() {
            let problem = "verb frames need tags that begin with V, and none does";
            return Err(Error::Input(problem.into()));
        }
        // `binarize` first undoes every label that has a role, so hide the roles of the marked tags
        // from it.
        let roles = std::mem::take(&mut names.roles);
        let origins: Vec<_> = (0..bank.len()).map(|index| bank.origin(index).cloned()).collect();
        let binary = Treebank::new(Arc::new(names), nodes, origins.clone())
            .binarize(Binarization { horizontal, vertical, factor: Factor::Right }, job)?;
        let mut names = Names::clone(binary.names());
        names.roles.extend(roles);
        Ok(Treebank::new(Arc::new(names), binary.nodes().to_vec(), origins))
    }
}

/// Whether a tag marks a verb, as a first letter V does in most tag sets.
fn is_verb(tag: &str) -> bool {
    tag.starts_with(['V', 'v'])
}

/// The frame of a verb before these sisters: the label of the first phrase that is no adjunct,
/// `NP+NP` for two objects, or [`NO_COMPLEMENT`].
fn frame<'a>(sisters: impl Iterator<Item = TreeRef<'a>>) -> &'a str {
    let mut phrases = sisters
        .filter(|sister| sister.nodes.len() > 2)
        .map(TreeRef::label)
        .filter(|label| !ADJUNCTS.contains(label));
    match (phrases.next(), phrases.next()) {
        (Some("NP"), Some("NP")) => "NP+NP",
        (first, _) => first.unwrap_or(NO_COMPLEMENT),
    }
}
