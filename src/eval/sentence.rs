//! A tree as the scorer sees it: tagged words, and labelled spans over them.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use super::rules::{Rules, same};
use crate::tree::labels::{Cut, EMPTY_TAG, Label, is_wrapper, without_analysis};
use crate::tree::{Step, TreeRef, is_metadata};

pub struct Leaf<'a> {
    pub word: &'a str,
    /// The word's tag, which is empty if the word has siblings and so no tag of its own.
    pub tag: &'a str,
    /// How many times the word counts: 0 if it is deleted, and otherwise 1. EVALB can restore one
    /// quotation mark twice, which makes 2.
    copies: usize,
    /// Its place among the leaves in preorder.
    rank: usize,
    /// Where it stands in the sentence.
    position: usize,
}

#[derive(Default)]
pub struct Bracket<'a> {
    pub category: Cow<'a, str>,
    /// The function tags, sorted. The list is empty unless they are scored.
    pub functions: Vec<&'a str>,
    pub start: usize,
    pub end: usize,
    /// The stretches between `start` and `end` that are not under the node, in order.
    pub gaps: Vec<Range<usize>>,
}

impl Bracket<'_> {
    /// A key that sorts brackets in preorder, with outer spans before inner ones.
    pub fn order(&self) -> (usize, Reverse<usize>) {
        (self.start, Reverse(self.end))
    }

    pub fn label(&self) -> Cow<'_, str> {
        match self.functions.is_empty() {
            true => Cow::Borrowed(&self.category),
            false => Cow::Owned(format!("{}-{}", self.category, self.functions.join("-"))),
        }
    }

    /// Whether the two brackets cross: they share some words, and each has words that the other
    /// lacks.
    pub fn crosses(&self, other: &Self) -> bool {
        let overlap =
            |a: &Range<usize>, b: Range<usize>| (a.start.max(b.start)..a.end.min(b.end)).len();
        let shared_with =
            |a: Range<usize>| other.stretches().map(|b| overlap(&a, b)).sum::<usize>();
        let shared: usize = self.stretches().map(shared_with).sum();
        let has_more =
            |bracket: &Self| bracket.stretches().map(|run| run.len()).sum::<usize>() > shared;
        shared > 0 && has_more(self) && has_more(other)
    }

    fn stretches(&self) -> impl Iterator<Item = Range<usize>> {
        let starts = [self.start].into_iter().chain(self.gaps.iter().map(|gap| gap.end));
        starts.zip(self.gaps.iter().map(|gap| gap.start).chain([self.end])).map(|(a, b)| a..b)
    }
}

#[derive(Default)]
pub struct ScoredTree<'a> {
    /// All the leaves, deleted ones included, in the order of the sentence.
    pub leaves: Vec<Leaf<'a>>,
    /// The brackets in preorder. Their ends are still ranks of leaves, and not yet positions among
    /// the kept words.
    spans: Vec<Bracket<'a>>,
    is_crossing: bool,
}

impl<'a> ScoredTree<'a> {
    pub fn new(tree: Option<TreeRef<'a>>, rules: &Rules) -> Self {
        let mut sentence = Self::default();
        let Some(tree) = tree else { return sentence };
        sentence.is_crossing = tree.is_crossing();
        let (mut walk, mut open) = (tree.walk(), Vec::new());
        while let Some(step) = walk.next() {
            let at = sentence.leaves.len();
            match step {
                Step::Word(_) => {
                    sentence.add_leaf(Some(tree.subtree(walk.offset() - 1)), "", rules)
                }
                Step::Open(node)
                    if !rules.as_evalb
                        && (node.label() == EMPTY_TAG || is_metadata(node, tree)) =>
                {
                    walk.skip_node();
                }
                Step::Open(node) if node.nodes.len() == 2 && node.is_preterminal() => {
                    sentence.add_leaf(Some(node.subtree(1)), node.label(), rules);
                    walk.skip_node();
                }
                // EVALB reads `(HYPH )` as a tag over an empty word.
                Step::Open(node) if node.nodes.len() == 1 && rules.as_evalb => {
                    sentence.add_leaf(None, node.label(), rules);
                    walk.skip_node();
                }
                Step::Open(node) => {
                    let is_outermost = node.nodes.len() + open.len() == tree.nodes.len()
                        && sentence.spans.is_empty();
                    let bracket = bracket(node.label(), is_outermost, rules);
                    open.push(bracket.is_some().then_some(sentence.spans.len()));
                    sentence.spans.extend(bracket.map(|it| Bracket { start: at, end: at, ..it }));
                }
                Step::Close => {
                    if let Some(span) = open.pop().flatten() {
                        sentence.spans[span].end = at;
                    }
                }
            }
        }
        sentence.leaves.sort_by_key(|leaf| leaf.position);
        sentence
    }

    fn add_leaf(&mut self, word: Option<TreeRef<'a>>, tag: &'a str, rules: &Rules) {
        let rank = self.leaves.len();
        let position = word.and_then(|word| word.root().position()).unwrap_or(rank);
        let word = word.map_or("", TreeRef::label);
        let tag = if rules.as_evalb { tag } else { without_analysis(tag) };
        let is_deleted = rules.deleted.contains(tag) || rules.deleted_words.contains(word);
        self.leaves.push(Leaf { word, tag, copies: usize::from(!is_deleted), rank, position });
    }

    /// The words that are not deleted.
    pub fn kept(&self) -> impl Iterator<Item = &Leaf<'a>> {
        self.leaves.iter().flat_map(|leaf| std::iter::repeat_n(leaf, leaf.copies))
    }

    /// Deletes the same words as `gold` does, provided that the two trees have equally many leaves.
    pub fn delete_like(&mut self, gold: &Self) {
        if self.leaves.len() == gold.leaves.len() {
            self.leaves
                .iter_mut()
                .zip(&gold.leaves)
                .for_each(|(leaf, gold)| leaf.copies = gold.copies);
        }
    }

    /// Restores each quotation mark that one tree deletes and the other keeps at the same position,
    /// as EVALB does.
    pub fn restore_quotes(&mut self, predicted: &mut Self, rules: &Rules) {
        let (mut ours, mut theirs) = (self.quotes(rules), predicted.quotes(rules));
        for their in 0..theirs.len() {
            let (their_leaf, their_place) = theirs[their];
            for our in 0..ours.len() {
                let (our_leaf, our_place) = ours[our];
                let deleted = |leaf: &Leaf<'_>| rules.deleted.contains(leaf.tag);
                let (a, b) = (&mut self.leaves[our_leaf], &mut predicted.leaves[their_leaf]);
                if our_place == their_place && deleted(a) != deleted(b) {
                    let (leaf, later) =
                        if deleted(a) { (a, &mut ours[our..]) } else { (b, &mut theirs[their..]) };
                    leaf.copies += 1;
                    later.iter_mut().for_each(|(_, place)| *place += 1);
                }
            }
        }
    }

    /// The first 20 quotation marks, which is all that EVALB has room for. Each is given by its
    /// leaf and the number of kept words before it.
    fn quotes(&self, rules: &Rules) -> Vec<(usize, usize)> {
        let is_quote = |leaf: &Leaf<'_>| {
            rules.quotes.contains(leaf.tag) && matches!(leaf.word, "'" | "\"" | "/")
        };
        let places = self.places().into_iter().enumerate().take(self.leaves.len());
        places.filter(|&(leaf, _)| is_quote(&self.leaves[leaf])).take(20).collect()
    }

    /// For each boundary between leaves, the number of kept words before it.
    fn places(&self) -> Vec<usize> {
        let mut places = vec![0];
        for leaf in &self.leaves {
            places.push(places[places.len() - 1] + leaf.copies);
        }
        places
    }

    /// The brackets over the kept words, in [`Bracket::order`].
    pub fn brackets(self, rules: &Rules) -> Vec<Bracket<'a>> {
        let (places, mut spans) = (self.places(), self.spans);
        if self.is_crossing {
            let mut by_rank = vec![0..0; self.leaves.len()];
            for (leaf, ends) in self.leaves.iter().zip(places.windows(2)) {
                by_rank[leaf.rank] = ends[0]..ends[1];
            }
            for span in &mut spans {
                let mut held: Vec<_> =
                    by_rank[span.start..span.end].iter().cloned().flatten().collect();
                held.sort_unstable();
                let between = held.windows(2).map(|pair| pair[0] + 1..pair[1]);
                span.gaps = between.filter(|gap| !gap.is_empty()).collect();
                (span.start, span.end) = held.last().map_or((0, 0), |last| (held[0], last + 1));
            }
            spans.sort_by_key(Bracket::order);
        } else {
            spans.iter_mut().for_each(|it| (it.start, it.end) = (places[it.start], places[it.end]));
        }
        spans.retain(|span| span.start < span.end && !(rules.gaps_only && span.gaps.is_empty()));
        spans
    }
}

/// The bracket for a node with this label, or `None` if such a node is not scored. The caller fills
/// in the span.
fn bracket<'a>(label: &'a str, is_outermost: bool, rules: &Rules) -> Option<Bracket<'a>> {
    let category = match label.split_once(['-', '=']) {
        None if rules.as_evalb => Cow::Borrowed(label),
        None => Cow::Borrowed(without_analysis(label)),
        Some((category, _)) if rules.as_evalb => Cow::Borrowed(category),
        Some(_) => Cow::Owned(Cut::ALL.apply(label, false)),
    };
    let mut functions = Vec::new();
    if rules.functions {
        functions.extend(Label::parse(label, false).functions());
        functions.sort_unstable();
    }
    let wraps = || is_wrapper(label) || rules.wrappers.contains(label);
    let is_deleted =
        rules.deleted.iter().any(|deleted| same(&rules.equal_labels, &category, deleted));
    (!is_deleted && (rules.as_evalb || !is_outermost || !wraps())).then(|| Bracket {
        category,
        functions,
        ..Bracket::default()
    })
}
