//! Marking Penn-style trees with the features of English.
//!
//! A context-free rule sees only a node and its children. So that a verb can agree with a distant
//! subject, or a filler find its gap, each fact is copied along the path between the two. Most
//! features go up from the words: a node's label says what it is and what it still needs, and the
//! rule in which two needs meet is counted like any other. Nothing is forbidden; what the trees
//! seldom do just gets a small probability. docs/english.md has the tables.

use std::sync::Arc;

use super::sentence::Constituents;
use super::values::Values;
use super::{dummies, gaps, percolation, polarity, structure, subcategorization, words};
use crate::language::Context;
use crate::language::labels::Labeller;
use crate::names::Role;
use crate::parallel::Job;
use crate::tree::labels::Cut;
use crate::tree::{Builder, Name, Treebank};
use crate::{Error, Result};

/// A helper's features depend on all the children that it groups, so the work grows with the square of this.
const MAX_CHILDREN: usize = 1000;

/// Marks trees with the features, and binarizes them to the right.
///
/// The trees may have traces, indices and function tags, which are used and then removed.
pub fn mark(bank: &Treebank, context: Context, job: &Job) -> Result<Treebank> {
    let mut writer = Writer { context, labels: Labeller::new(bank), trees: Builder::default() };
    let mut origins = Vec::with_capacity(bank.len());
    for (index, tree) in bank.iter().enumerate() {
        job.check()?;
        let Some(mut sentence) = Constituents::of(tree) else { continue };
        if sentence.nodes.iter().any(|node| node.children.len() > MAX_CHILDREN) {
            let message = format!("features need nodes of at most {MAX_CHILDREN} children");
            return Err(Error::Tree { message, at: bank.origin(index).cloned() });
        }
        words::mark(&mut sentence);
        structure::mark(&mut sentence);
        gaps::mark(&mut sentence);
        dummies::mark(&mut sentence);
        subcategorization::mark(&mut sentence);
        polarity::mark(&mut sentence);
        percolation::mark(&mut sentence);
        writer.add(&sentence);
        origins.push(bank.origin(index).cloned());
    }
    Ok(Treebank::new(Arc::new(writer.labels.names), writer.trees.finish(), origins))
}

/// Turns marked sentences into binary trees.
struct Writer {
    context: Context,
    labels: Labeller,
    trees: Builder,
}

impl Writer {
    fn add(&mut self, sentence: &Constituents<'_>) {
        // Each open node, and how many of its children are written.
        let mut open = vec![(0, 0)];
        while let Some((at, done)) = open.pop() {
            let node = &sentence[at];
            if done == 0 || done + 1 < node.children.len() {
                let label = self.label(sentence, at, done);
                self.trees.open(label);
            }
            match (node.children.get(done), node.word) {
                (Some(&child), _) => open.extend([(at, done + 1), (child, 0)]),
                (None, word) => {
                    word.into_iter().for_each(|word| self.trees.word(word));
                    (0..done.max(2) - 1).for_each(|_| self.trees.close());
                }
            }
        }
    }

    /// The label of the node `at` if `from` is 0, and otherwise of the helper that groups its
    /// children from that number on.
    fn label(&mut self, sentence: &Constituents<'_>, at: usize, from: usize) -> Name {
        let node = &sentence[at];
        if *self.labels.names.role(node.label) == Role::Helper {
            return node.label;
        }
        let rest = node.children[from..].iter().map(|&child| sentence[child].category);
        let remembered = if from == 0 { 0 } else { self.context.horizontal.unwrap_or(usize::MAX) };
        let next = rest.take(remembered).collect::<Vec<_>>().join("-");
        let levels = if node.word.is_some() || from > 0 { 0 } else { self.context.vertical - 1 };
        let above = sentence.ancestors(at).take(levels).map(|above| sentence[above].category);
        let parent = above.collect::<Vec<_>>().join("-");

        let own =
            if from == 0 { node.features } else { percolation::of_helper(sentence, at, from) };
        let next = if next.is_empty() { own.next } else { &next };
        let features = Values { next, parent: &parent, ..own }.pairs();
        let shown = Cut { functions: !self.context.keeps_functions, indices: true }
            .apply(self.labels.names.strings.text(node.label), node.word.is_some());
        let shown = if node.repaired { format!("WH{shown}") } else { shown };
        match (at, from) {
            // The top is the start symbol, and so the same in all trees.
            (0, 0) => self.labels.refined(&shown, &[]),
            (_, 0) => self.labels.refined(&shown, &features),
            _ => self.labels.helper(&shown, &features),
        }
    }
}
