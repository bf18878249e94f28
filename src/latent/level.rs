//! One grammar of the coarse-to-fine series, with its rules grouped under the coarse ones.

use std::sync::Arc;

use smallvec::SmallVec;

use super::graph::CoarseRules;
use crate::blocks::Block;
use crate::grammar::{Grammar, Lexicon, Symbol};
use crate::names::Id;
use crate::rows::Rows;

/// The coarse grammar, the grammar of the base symbols, or one member.
pub struct Level {
    /// The grammar that the level is, or is a part of.
    pub grammar: Arc<Grammar>,
    /// For each coarse symbol, the symbols of this level that refine it.
    pub symbols: Rows<Symbol>,
    /// For each coarse rule, its refinements.
    pub blocks: Vec<Block>,
    /// For each coarse symbol, the unary rules between its subsymbols and their pools, which are the
    /// hidden symbols of rare rules. No edge stands for these, since no tree shows them. The list is
    /// empty if the grammar has no pools.
    pub hand_ons: Vec<Block>,
    /// For each of the grammar's symbols that is in this level: its coarse symbol, and its place in
    /// that symbol's row of `symbols`.
    places: Vec<Option<(Symbol, usize)>>,
    /// The lexical rules of the level's symbols.
    pub lexicon: Lexicon,
}

impl Level {
    /// The level of those symbols of `grammar` for which `coarse` names a coarse symbol.
    pub fn new(grammar: Arc<Grammar>, coarse: Vec<Option<Symbol>>, rules: &CoarseRules) -> Self {
        let pairs = coarse
            .iter()
            .enumerate()
            .filter_map(|(at, coarse)| Some(((*coarse)?.index(), Symbol::new(at))));
        let symbols = Rows::grouped(rules.symbols, pairs);
        let mut places = vec![None; coarse.len()];
        for (coarse, symbols) in symbols.iter().enumerate() {
            for (place, symbol) in symbols.iter().enumerate() {
                places[symbol.index()] = Some((Symbol::new(coarse), place));
            }
        }
        let mut entries = vec![(0, Vec::new()); rules.count + rules.symbols];
        for rule in grammar.rules.iter().filter(|rule| !rule.is_lexical()) {
            let Some((parent, a)) = places[rule.lhs.index()] else { continue };
            let place = |child: Symbol| places[child.index()];
            let Some(children) = rule.children().map(place).collect::<Option<SmallVec<[_; 2]>>>()
            else {
                continue;
            };
            let coarse: SmallVec<[_; 2]> = children.iter().map(|child| child.0).collect();
            let id = match grammar.hands_on(rule) {
                true => Some(rules.count + parent.index()),
                false => rules.find(parent, &coarse).map(|id| id.index()),
            };
            if let Some(id) = id {
                let (b, c) = (
                    if children.len() > 1 { children[0].1 } else { 0 },
                    children[children.len() - 1].1,
                );
                entries[id].0 = symbols[parent.index()].len();
                entries[id].1.push(([a, b, c], rule.prob as f32));
            }
        }
        let block = |(parents, mut entries): (usize, Vec<([usize; 3], f32)>)| {
            entries.sort_unstable_by_key(|entry| entry.0);
            Block::new(parents, entries)
        };
        let lexicon = Lexicon::of(&grammar, |symbol| places[symbol.index()].is_some());
        let mut hand_ons = entries.split_off(rules.count);
        if hand_ons.iter().all(|(_, entries)| entries.is_empty()) {
            hand_ons.clear();
        }
        let [blocks, hand_ons] = [entries, hand_ons].map(|it| it.into_iter().map(block).collect());
        Self { symbols, blocks, hand_ons, places, lexicon, grammar }
    }

    /// The place of the start symbol under its coarse one, if it is in this level.
    pub fn start(&self) -> Option<usize> {
        Some(self.places[self.grammar.start.index()]?.1)
    }

    /// The coarse symbol of a tag of [`Level::lexicon`], and its place under that.
    #[inline]
    pub fn place(&self, tag: Symbol) -> (Symbol, usize) {
        self.places[tag.index()].expect("the lexicon has only the level's symbols")
    }
}
