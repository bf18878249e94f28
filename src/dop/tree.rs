//! The derivations of a given tree: their sum, their number, and the best of them.
//!
//! The user's tree shows neither helpers nor refinements, so the chart must consider them all. Each
//! node gets a cell for the symbols that are shown as its label. Each sequence of its last children
//! gets a cell for helpers.

use super::Model;
use super::chart::{EntryId, PieceChart, Sources};
use super::derivations::{Derivation, Drawer};
use super::pieces::Piece;
use crate::parallel::Job;
use crate::semiring::{Best, Closed, Count, Probability, Semiring, Wide};
use crate::tree::TreeRef;
use crate::tree::root::RootFit;
use crate::{Result, Tree};

/// A child that has been processed and waits for its parent: a word with the pieces above it, or a
/// node with its cell, if that is not empty.
enum Child {
    Word(Vec<(Piece, f64)>),
    Node(Option<usize>),
}

impl Model {
    /// The natural log of the sum over all derivations of a tree.
    pub fn tree_logprob(&self, tree: TreeRef, max_bytes: usize, job: &Job) -> Result<f64> {
        Ok(self.tree_sum::<Wide>(tree, max_bytes, job)?.ln())
    }

    /// The number of a tree's derivations.
    pub fn count_derivations(&self, tree: TreeRef, max_bytes: usize, job: &Job) -> Result<Count> {
        self.need_fragments("number of derivations")?;
        self.tree_sum(tree, max_bytes, job)
    }

    /// The `k` most probable derivations of a tree, or all if there are fewer.
    pub fn derivations(
        &self,
        tree: TreeRef,
        k: usize,
        max_bytes: usize,
        job: &Job,
    ) -> Result<Vec<Derivation>> {
        self.need_fragments("list of derivations")?;
        let split = self.pcfg().parts.split(tree, job)?;
        let tree = split.as_ref().map_or(tree, Tree::view);
        let mut chart = PieceChart::<Best>::recording(self, max_bytes, job);
        let Some(goal) = chart.fill_tree(tree)? else { return Ok(Vec::new()) };
        let (mut drawer, mut drawn) =
            (Drawer::new(self, &Vec::from_iter(tree.leaves())), Vec::new());
        chart.derivations(goal, k, &mut |steps, logprob| {
            drawn.push((drawer.fragments(steps), logprob))
        })?;
        let to_tree = drawer.finish();
        let derivation = |(fragments, logprob): (Vec<_>, _)| Derivation {
            fragments: fragments.into_iter().map(&to_tree).collect(),
            logprob,
        };
        Ok(drawn.into_iter().map(derivation).collect())
    }

    fn tree_sum<W: Closed>(&self, tree: TreeRef, max_bytes: usize, job: &Job) -> Result<W> {
        let split = self.pcfg().parts.split(tree, job)?;
        let tree = split.as_ref().map_or(tree, Tree::view);
        let mut chart = PieceChart::<W>::new(self, max_bytes, job);
        let goal = chart.fill_tree(tree)?;
        Ok(goal.map_or_else(<W as Semiring>::zero, |goal| chart.inside[goal as usize].clone()))
    }
}

impl<W: Closed> PieceChart<'_, W> {
    /// Fills the cells of a tree, and returns the entry that stands for all its derivations.
    fn fill_tree(&mut self, mut tree: TreeRef) -> Result<Option<EntryId>> {
        let model = self.model;
        let start = model.pcfg().symbols.text(model.pcfg().start);
        let fit = RootFit::of(tree.label(), start, !model.shown_as(tree.label()).is_empty());
        if fit == RootFit::Unwrap && tree.children().count() == 1 {
            tree = tree.subtree(1);
        }
        // In reverse preorder, a node finds its children on top of the stack, the first topmost.
        let (mut stack, mut tokens) = (Vec::new(), model.pcfg().look_up(tree.leaves(), &[]));
        for at in (0..tree.nodes.len()).rev() {
            let node = tree.subtree(at);
            let child = if let Some(token) = tokens.pop_if(|_| node.root().is_word()) {
                Child::Word(model.leaves(token))
            } else {
                let children = stack.split_off(stack.len() - node.children().count());
                let label = if at == 0 && fit == RootFit::Rename { start } else { node.label() };
                Child::Node(self.fill_node(label, label == start, &children)?)
            };
            stack.push(child);
        }
        let top = match stack[..] {
            _ if fit == RootFit::Wrap => self.fill_node(start, true, &stack)?,
            [Child::Node(cell)] => cell,
            _ => None,
        };
        Ok(top.and_then(|cell| self.goal(cell)))
    }

    /// Fills the cell of a node, given its children from right to left. `backs_off` says that the
    /// node is the start symbol, whose back-off rules are the only unary rules that involve
    /// helpers.
    fn fill_node(
        &mut self,
        label: &str,
        backs_off: bool,
        children: &[Child],
    ) -> Result<Option<usize>> {
        let helpers = Sources { labels: Some(self.model.helpers()), ..Sources::default() };
        let mut own = Sources { labels: Some(self.model.shown_as(label)), ..Sources::default() };
        if let [Child::Word(leaves)] = children {
            own.leaves = leaves;
        }
        // `rest` has the cells that cover all the children seen so far, and `splits` the pairs of
        // cells that do so together.
        let (mut rest, mut splits) = (Vec::new(), Vec::new());
        for (at, child) in children.iter().enumerate() {
            let cell = match child {
                Child::Node(cell) => *cell,
                Child::Word(_) if children.len() == 1 && !backs_off => break,
                Child::Word(leaves) => self.fill(Sources { leaves, ..helpers })?,
            };
            let Some(cell) = cell else {
                rest.clear();
                splits.clear();
                break;
            };
            splits = rest.drain(..).map(|right| (cell, right)).collect();
            if at == 0 {
                rest.push(cell);
            }
            if backs_off || (at > 0 && at + 1 < children.len()) {
                let run = self.fill(Sources { splits: &splits, below: &rest, ..helpers })?;
                rest.extend(run);
            }
        }
        self.fill(Sources { splits: &splits, below: &rest, ..own })
    }
}
