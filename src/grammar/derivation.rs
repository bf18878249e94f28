//! From derivations to trees in the user's own symbols.
//!
//! A derivation is its rules in leftmost order, which is the preorder of its tree.

use std::sync::Arc;

use super::{Grammar, Item, RuleId, Symbol, Word};
use crate::names::Id;
use crate::tree::{self, Name, Names, Node, Tree};

/// What a partial derivation shows for a helper symbol or a word that it has yet to choose.
const UNFINISHED: &str = "…";

#[derive(Clone, Copy)]
enum Label {
    Unseen,
    Hidden,
    Shown(Name),
}

/// Turns derivations of one sentence into trees that share one table of names.
pub struct TreeMaker<'a> {
    grammar: &'a Grammar,
    names: Names,
    labels: Vec<Label>,
    tokens: Vec<Name>,
    /// For each rule in progress: the items still to be added, and whether the rule opened a node.
    open: Vec<(&'a [Item], bool)>,
    trees: Vec<Vec<Node>>,
}

impl<'a> TreeMaker<'a> {
    /// A maker of trees whose leaves are `tokens`. Any further leaves are spelt as the grammar's
    /// own terminals.
    pub fn new(grammar: &'a Grammar, tokens: &[impl AsRef<str>]) -> Self {
        let mut names = Names::default();
        let tokens = tokens.iter().map(|token| names.strings.intern(token.as_ref())).collect();
        let labels = vec![Label::Unseen; grammar.symbols.len()];
        Self { grammar, names, labels, tokens, open: Vec::new(), trees: Vec::new() }
    }

    /// Adds the tree of a derivation. If the rules run out, the symbols left are childless nodes.
    pub fn push(&mut self, derivation: &[RuleId]) {
        self.push_with_words(derivation, &[]);
    }

    /// Like [`TreeMaker::push`], with `words` for the rules that leave their word open, from left
    /// to right.
    pub fn push_with_words(&mut self, derivation: &[RuleId], words: &[Word]) {
        let grammar = self.grammar;
        let mut rules = derivation.iter().map(|id| &grammar.rules[id.index()]);
        let (root, rhs) = rules.next().map_or((grammar.start, &[][..]), |r| (r.lhs, &r.rhs[..]));
        let mut tree = tree::Builder::default();
        let label = self.label(root);
        tree.open(label.unwrap_or_else(|| self.names.strings.intern(grammar.symbols.text(root))));
        self.open.push((rhs, true));
        let mut position = 0;
        while let Some((items, opened)) = self.open.last_mut() {
            match items.split_off_first() {
                None => {
                    if *opened {
                        tree.close();
                    }
                    self.open.pop();
                }
                Some(&item @ (Item::Word(_) | Item::AnyWord)) => {
                    let token = self.tokens.get(position).copied();
                    let terminal = || {
                        let text = match item {
                            Item::Word(word) => grammar.words.text(word),
                            _ => {
                                words.get(position).map_or(UNFINISHED, |&it| grammar.words.text(it))
                            }
                        };
                        self.names.strings.intern(text)
                    };
                    tree.word(token.unwrap_or_else(terminal));
                    position += 1;
                }
                Some(&Item::Symbol(symbol)) => {
                    let mut label = self.label(symbol);
                    let rule = rules.next();
                    if rule.is_none() {
                        // This symbol is not expanded, so the position in the sentence of any later
                        // word is unknown.
                        position = self.tokens.len();
                        label = label.or_else(|| Some(self.names.strings.intern(UNFINISHED)));
                    }
                    debug_assert!(rule.is_none_or(|rule| rule.lhs == symbol));
                    if let Some(label) = label {
                        tree.open(label);
                    }
                    self.open.push((rule.map_or(&[], |rule| &rule.rhs), label.is_some()));
                }
            }
        }
        let mut nodes = tree.finish();
        // A helper at the top is removed only if it has a single subtree, because a tree needs one
        // root.
        if label.is_none()
            && nodes.get(1).is_some_and(|n| !n.is_word() && n.size() + 1 == nodes.len())
        {
            nodes.remove(0);
        }
        self.trees.push(nodes);
    }

    /// The trees, in the order pushed.
    pub fn finish(self) -> Vec<Tree> {
        let names = Arc::new(self.names);
        let tree = |nodes| Tree { nodes, names: Arc::clone(&names), origin: None };
        self.trees.into_iter().map(tree).collect()
    }

    #[inline]
    fn label(&mut self, symbol: Symbol) -> Option<Name> {
        let label = &mut self.labels[symbol.index()];
        if let Label::Unseen = label {
            let shown = self.grammar.shown(symbol);
            *label =
                shown.map_or(Label::Hidden, |text| Label::Shown(self.names.strings.intern(text)));
        }
        if let Label::Shown(name) = *label { Some(name) } else { None }
    }
}

impl Grammar {
    /// The tree of one derivation of `tokens`. For many, use a [`TreeMaker`].
    pub fn tree(&self, derivation: &[RuleId], tokens: &[impl AsRef<str>]) -> Tree {
        let mut maker = TreeMaker::new(self, tokens);
        maker.push(derivation);
        maker.finish().remove(0)
    }
}
