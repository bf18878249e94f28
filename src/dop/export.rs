//! A model as a list of fragments, and as a PCFG with the same trees.

use std::sync::Arc;

use super::Model;
use super::pieces::{Body, Piece};
use crate::features::FeatureTable;
use crate::grammar::{Grammar, Item, Rule, Symbol};
use crate::memory::{self, Meter};
use crate::names::{Id, Role, Vocabulary};
use crate::parallel::Job;
use crate::tree::{Builder, Names, Node};
use crate::{Result, Treebank};

impl Model {
    /// The number of fragments. For the reduction, it is the number of distinct subtrees.
    pub fn size(&self) -> usize {
        self.weighted().count()
    }

    /// The fragments and their weights. Refined symbols, word classes and helpers that can be a
    /// fragment's root are shown under their own names.
    pub fn fragments(&self, job: &Job) -> Result<(Treebank, Vec<f64>)> {
        self.need_fragments("list of fragments")?;
        let grammar = self.pcfg();
        let (mut names, mut trees) = (Names::default(), Builder::default());
        let (mut weights, mut meter) = (Vec::new(), Meter::new("the list of fragments"));
        for (root, weight) in self.weighted() {
            job.check()?;
            // Python wraps each fragment in objects of its own.
            meter.add(400)?;
            weights.push(weight);
            // A piece to draw, or `None` to close a node.
            let mut pending = vec![Some(root)];
            while let Some(step) = pending.pop() {
                let Some(piece) = step else {
                    trees.close();
                    continue;
                };
                meter.add(4 * size_of::<Node>())?;
                let label = self.pieces.labels[piece.index()];
                if self.recipe.smooth || piece == root || grammar.shown(label).is_some() {
                    trees.open(names.strings.intern(grammar.symbols.text(label)));
                    pending.push(None);
                }
                match self.pieces.bodies[piece.index()] {
                    Body::Word(word) => trees.word(names.strings.intern(grammar.words.text(word))),
                    body => pending.extend(body.children().rev().map(Some)),
                }
            }
        }
        Ok((Treebank::new(Arc::new(names), trees.finish(), Vec::new()), weights))
    }

    /// A PCFG that gives every tree the same probability. Each piece is a symbol that shows as its
    /// label, and each site is a helper that chooses a fragment.
    pub fn to_grammar(&self, job: &Job) -> Result<Grammar> {
        memory::require(self.pieces.len() * 400, "the model as a grammar")?;
        let coarse = self.pcfg();
        let (mut symbols, mut roles) = (Vocabulary::<Symbol>::default(), Vec::new());
        let mut features = FeatureTable::default();
        let item = |piece: Piece| Item::Symbol(Symbol(piece.0));
        let substitution = |(piece, prob): (Piece, f64)| {
            let lhs = self.pieces.labels[piece.index()];
            Rule { lhs, rhs: [item(piece)].into_iter().collect(), prob }
        };
        let mut rules: Vec<_> = self.weighted().map(substitution).collect();
        for (piece, label, body) in self.pieces.iter() {
            if piece.0 % 4096 == 0 {
                job.check()?;
            }
            let own = coarse.symbols.text(label);
            let (name, shown) = match body {
                Body::Site => (own.to_owned(), None),
                _ => (format!("{own}@{}", piece.0), coarse.shown(label)),
            };
            let lhs = symbols.fresh(&name);
            if shown.is_some() {
                features.set(lhs, coarse.features.of(label).clone());
            }
            roles.push(shown.map_or(Role::Helper, |label| Role::Refined(label.into())));
            if !self.is_outside(body) {
                self.pieces.expansions(body, |body, prob| {
                    let rhs = match body {
                        Body::Word(word) => [Item::Word(word)].into_iter().collect(),
                        _ => body.children().map(item).collect(),
                    };
                    rules.push(Rule { lhs, rhs, prob });
                });
            }
        }
        let mut words = Vocabulary::default();
        for (_, text) in coarse.words.iter().filter(|word| !self.is_outside(Body::Word(word.0))) {
            words.intern(text);
        }
        let unknown = coarse.unknown.clone().filter(|_| self.recipe.smooth);
        Ok(Grammar {
            symbols,
            roles,
            features,
            words,
            rules,
            start: coarse.start,
            unknown,
            parts: coarse.parts.clone(),
            writing: coarse.writing.clone(),
            ..Grammar::default()
        })
    }

    /// Each fragment with its weight, without the word classes that lie outside the distribution.
    fn weighted(&self) -> impl Iterator<Item = (Piece, f64)> {
        let inside = self.pieces.iter().filter(|&(.., body)| !self.is_outside(body));
        let weighted = inside.map(|(piece, ..)| (piece, self.pieces.weights[piece.index()]));
        weighted.filter(|&(_, weight)| weight > 0.0)
    }

    /// Whether this is a class of unknown words in an unsmoothed model, whose weight is not part of
    /// the distribution.
    fn is_outside(&self, body: Body) -> bool {
        !self.recipe.smooth && matches!(body, Body::Word(word) if self.pcfg().is_class(word))
    }
}
