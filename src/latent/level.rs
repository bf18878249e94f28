//! One grammar of the coarse-to-fine series, with its rules grouped under the coarse ones.

use std::sync::Arc;

use super::graph::{NONE, Rules, children};
use crate::grammar::{Grammar, Item, Symbol, Terminal};
use crate::induce::latent::block::Block;
use crate::names::Id;
use crate::rows::Rows;

/// The coarse grammar, that of the bases, or a member.
pub struct Level {
    /// The grammar that the level is, or is a part of.
    pub grammar: Arc<Grammar>,
    /// For each coarse symbol, its symbols here.
    pub symbols: Rows<Symbol>,
    /// For each coarse rule, its refinements.
    pub blocks: Vec<Block>,
    /// For each symbol of the grammar that is in the level, its coarse symbol and its place there.
    places: Vec<Option<(Symbol, usize)>>,
    /// The lexical rules by word. With a factored lexicon, `masses` stands in their place.
    lexical: Rows<(Symbol, f64)>,
    masses: Vec<f64>,
}

impl Level {
    /// The level of those symbols of `grammar` for which `coarse` names a coarse symbol.
    pub fn new(grammar: Arc<Grammar>, coarse: Vec<Option<Symbol>>, rules: &Rules) -> Self {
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
        let (mut lexical, mut masses) = (Vec::new(), vec![0.0; coarse.len()]);
        let mut entries = vec![(0, Vec::new()); rules.count];
        for rule in &grammar.rules {
            let Some((parent, a)) = places[rule.lhs.index()] else { continue };
            if let [Item::Word(word)] = rule.rhs[..] {
                masses[rule.lhs.index()] += rule.prob;
                lexical.push((word.index(), (rule.lhs, rule.prob)));
                continue;
            }
            let place = |child: Option<Symbol>| {
                child.map_or(Some((Symbol(NONE), 0)), |child| places[child.index()])
            };
            let [Some((left, b)), Some((right, c))] = children(rule).map(place) else { continue };
            if let Some((_, id)) =
                rules.with_children([left.0, right.0]).iter().find(|rule| rule.0 == parent)
            {
                entries[id.index()].0 = symbols[parent.index()].len();
                entries[id.index()].1.push(([a, b, c], rule.prob as f32));
            }
        }
        let block = |(parents, mut entries): (usize, Vec<([usize; 3], f32)>)| {
            entries.sort_unstable_by_key(|entry| entry.0);
            Block::new(parents, entries)
        };
        let lexical = Rows::grouped(
            if grammar.factored.is_some() { 1 } else { grammar.words.len() },
            lexical,
        );
        Self {
            symbols,
            blocks: entries.into_iter().map(block).collect(),
            places,
            lexical,
            masses,
            grammar,
        }
    }

    /// The place of the start symbol under its coarse one, if it is in this level.
    pub fn start(&self) -> Option<usize> {
        Some(self.places[self.grammar.start.index()]?.1)
    }

    /// Lists the coarse symbol, the place and the weight of each tag that can be this token, whose
    /// `terminal` is given. A `tag` that has none of [`Grammar::terminals_under_tag`] takes the same
    /// weight for all its subtags.
    pub fn emissions(
        &self,
        token: &str,
        terminal: Option<Terminal>,
        tag: Option<&str>,
        found: &mut Vec<(Symbol, usize, f64)>,
    ) {
        found.clear();
        let add = |found: &mut Vec<_>, symbol: Symbol, weight: f64| {
            if let Some((coarse, place)) = self.places[symbol.index()]
                && weight > 0.0
                && tag.is_none_or(|tag| self.grammar.shown(symbol) == Some(tag))
            {
                found.push((coarse, place, weight));
            }
        };
        let choices = if tag.is_some() { usize::MAX } else { 1 };
        for Terminal { word, .. } in self.grammar.terminals_under_tag(token, terminal).take(choices)
        {
            match &self.grammar.factored {
                Some(lexicon) => lexicon.emissions(word, |symbol, prob| {
                    add(found, symbol, prob * self.masses[symbol.index()])
                }),
                None => self.lexical[word.index()]
                    .iter()
                    .for_each(|&(symbol, prob)| add(found, symbol, prob)),
            }
            if !found.is_empty() {
                return;
            }
        }
        if tag.is_some() {
            self.grammar
                .symbols
                .iter()
                .for_each(|(symbol, _)| add(found, symbol, self.masses[symbol.index()]));
        }
    }
}
