//! Counts that describe a treebank.

use super::labels::EMPTY_TAG;
use super::{Name, Step, TreeRef, Treebank};
use crate::names::Id;

/// The size and shape of a treebank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// Leaves, empty elements included.
    pub leaves: usize,
    /// Leaves under `-NONE-`.
    pub empty_elements: usize,
    /// Labelled nodes.
    pub nodes: usize,
    /// The most leaves in one tree.
    pub max_leaves: usize,
    /// The most labelled nodes on one path.
    pub max_depth: usize,
    /// The most children of one node.
    pub max_children: usize,
}

impl Treebank {
    /// The size and shape of the trees.
    pub fn statistics(&self) -> Statistics {
        let mut all = Statistics::default();
        let empty_tag = self.names.strings.get(EMPTY_TAG);
        for tree in self.iter() {
            let (mut walk, mut leaves) = (tree.walk(), 0);
            while let Some(step) = walk.next() {
                match step {
                    Step::Word(_) => leaves += 1,
                    Step::Open(node) => {
                        all.nodes += 1;
                        all.max_depth = all.max_depth.max(walk.depth());
                        all.max_children = all.max_children.max(node.children().count());
                        if Some(node.root().name) == empty_tag {
                            let words = node.children().filter(|child| child.root().is_word());
                            all.empty_elements += words.count();
                        }
                    }
                    Step::Close => {}
                }
            }
            all.leaves += leaves;
            all.max_leaves = all.max_leaves.max(leaves);
        }
        all
    }

    /// The number of words in each tree, without its empty elements.
    pub fn sentence_lengths(&self) -> Vec<usize> {
        let empty_tag = self.names.strings.get(EMPTY_TAG);
        let words = |tree: TreeRef| {
            let is_empty_tag = |&at: &usize| Some(tree.nodes[at].name) == empty_tag;
            let under = |at| tree.subtree(at).children().filter(|it| it.root().is_word()).count();
            let empty: usize = (0..tree.nodes.len()).filter(is_empty_tag).map(under).sum();
            tree.nodes.iter().filter(|node| node.is_word()).count() - empty
        };
        self.iter().map(words).collect()
    }

    /// How often each word occurs.
    pub fn word_counts(&self) -> Vec<(Name, usize)> {
        self.counts(true)
    }

    /// How often each label occurs.
    pub fn label_counts(&self) -> Vec<(Name, usize)> {
        self.counts(false)
    }

    fn counts(&self, of_words: bool) -> Vec<(Name, usize)> {
        let mut counts = vec![0; self.names.strings.len()];
        for node in &self.nodes {
            counts[node.name.index()] += usize::from(node.is_word() == of_words);
        }
        let counts = counts.into_iter().enumerate().filter(|&(_, count)| count > 0);
        counts.map(|(index, count)| (Name::new(index), count)).collect()
    }
}
