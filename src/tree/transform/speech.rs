//! Trees as a transcript would have their words: without case and punctuation.

use std::sync::Arc;

use super::Transform;
use crate::Result;
use crate::error::Location;
use crate::names::Id;
use crate::parallel::Job;
use crate::tree::conllu::Sentence;
use crate::tree::dependencies::phrases;
use crate::tree::labels::EMPTY_TAG;
use crate::tree::links::Links;
use crate::tree::{Name, Names, Node, TreeRef, Treebank};
use crate::writing::{heard_key, heard_parts};

/// The relation of the later parts of a word to its first.
const PART_RELATION: &str = "flat";

/// Replaces each word by the keys of its parts that are heard, each under the word's tag. So
/// punctuation goes, and `U.S.` becomes `u` and `s`. A tree with nothing to hear is left out.
#[derive(Clone, Copy, Debug)]
pub struct Speech;

impl Transform for Speech {
    fn apply(&self, bank: &Treebank, job: &Job) -> Result<Treebank> {
        if !bank.names.parts.is_empty() {
            // Removing punctuation can close gaps.
            return self.apply(&bank.join_gaps(job)?, job)?.split_gaps(job);
        }
        let mut names = Names::clone(&bank.names);
        let mut keys_of = |(_, text): (Name, &str)| {
            heard_parts(text).map(|part| names.strings.intern(&heard_key(part))).collect()
        };
        let keys: Vec<Vec<Name>> = bank.names.strings.iter().map(&mut keys_of).collect();
        let relation = names.strings.intern(PART_RELATION);
        let known = names.clone();
        let (mut nodes, mut origins) = (Vec::new(), Vec::new());
        for (tree, origin) in bank.iter().zip(&bank.origins) {
            job.check()?;
            let relation = tree.is_dependency_tree().then_some(relation);
            let (mut heard, counts) = heard_tree(tree, &keys, relation);
            if counts.iter().all(|&count| count == 0) {
                continue;
            }
            let view = TreeRef { nodes: &heard, names: &known };
            if relation.is_some() && !view.is_dependency_tree() {
                // A punctuation mark was a head, and its first dependent takes its place.
                heard = phrases(&view.dependents(), &mut names.strings).expect("it has a root");
            }
            nodes.append(&mut heard);
            origins.push(origin.as_ref().map(|origin| with_lines_repeated(origin, &counts)));
        }
        Ok(Treebank::new(Arc::new(names), nodes, origins))
    }
}

/// The new tree, and for each old word in the order of the sentence, how many it has become.
/// In a dependency tree, the later parts of a word depend on the first by `relation`.
fn heard_tree(
    tree: TreeRef<'_>,
    keys: &[Vec<Name>],
    relation: Option<Name>,
) -> (Vec<Node>, Vec<usize>) {
    let (mut links, mut counts) = (Links::of(tree.nodes), Vec::new());
    for (position, at) in std::mem::take(&mut links.leaves) {
        let (leaf, tag) = (links.entries[at], tree.subtree(links.entries[at].parent));
        if !leaf.is_word || tag.label() == EMPTY_TAG {
            links.leaves.push((position, at));
            counts.extend(leaf.is_word.then_some(1));
            continue;
        }
        let parts = &keys[leaf.name.index()];
        for (number, &part) in parts.iter().enumerate() {
            let mut parent = leaf.parent;
            if number > 0 && tag.is_tag() && parent != Links::ROOT {
                let phrase = links.entries[parent].parent;
                let phrase = relation.map_or(phrase, |relation| links.add_node(relation, phrase));
                parent = links.add_node(tag.root().name, phrase);
            }
            links.add_word(part, parent, position);
        }
        counts.push(parts.len());
    }
    (links.flatten().expect("new leaves make no circle"), counts)
}

/// An origin whose lines of CoNLL-U, if it has any, still match the tree's words.
fn with_lines_repeated(origin: &Location, counts: &[usize]) -> Location {
    let conllu = Sentence::of(Some(origin), counts.len()).map(|mut sentence| {
        sentence.repeat(counts);
        sentence.lines().into()
    });
    Location { conllu, ..origin.clone() }
}
