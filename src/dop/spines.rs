//! From productions of any length to pieces and to the rules of the pruning PCFG.
//!
//! A production with more than two children is binarized to the right with helpers, and a word that
//! has siblings gets a helper tag. No fragment is rooted in such a helper, so they change no
//! derivation and no probability.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::pieces::{Body, Interner, Piece};
use crate::fragments::{Production, Productions};
use crate::grammar::{Builder, Grammar, Item, Symbol};
use crate::names::{Id, Role};
use crate::tree::Name;
use crate::tree::labels::ROOT;

/// One production, in binary form.
#[derive(Default)]
struct Spine {
    /// The production's label and then its helpers, from the top down. It is empty for a tag over
    /// its word.
    nodes: SmallVec<[Symbol; 2]>,
    /// Each child's label, or its tag and word.
    children: SmallVec<[(Symbol, Option<Name>); 2]>,
}

pub struct Spines<'a> {
    productions: &'a Productions,
    spines: Vec<Spine>,
}

impl<'a> Spines<'a> {
    /// Binarizes each production, and adds its binary rules to `rules` with the weight that `count`
    /// gives.
    pub fn new(
        productions: &'a Productions,
        count: impl Fn(Production) -> f64,
        rules: &mut Builder,
    ) -> Self {
        let names = productions.names();
        let symbol = |rules: &mut Builder, name| match names.strings.text(name) {
            "" => rules.symbol(ROOT),
            label => rules.symbol_as(label, names.role(name).clone()),
        };
        // The user's labels come first, so that no helper takes one of their names.
        for production in productions.iter() {
            symbol(rules, productions.label(production));
            productions.sites(production).for_each(|site| _ = symbol(rules, site));
        }
        let mut helpers = FxHashMap::default();
        let mut helper = |rules: &mut Builder, label: Symbol, next: Option<Symbol>| {
            *helpers.entry((label, next)).or_insert_with(|| {
                let next = next.map_or("word", |next| rules.name(next));
                rules.fresh(&format!("{}|<{next}>", rules.name(label)), Role::Helper)
            })
        };
        let mut spines = vec![Spine::default()];
        for production in productions.iter() {
            let label = symbol(rules, productions.label(production));
            let children = productions.children(production);
            let mut spine = Spine::default();
            for (at, child) in children.iter().enumerate() {
                let own = match (child.is_word(), children.len()) {
                    (false, _) => symbol(rules, child.name()),
                    (true, 1) => label,
                    (true, _) => helper(rules, label, None),
                };
                spine.children.push((own, child.is_word().then_some(child.name())));
                if at == 0 && !(child.is_word() && children.len() == 1) {
                    spine.nodes.push(label);
                } else if at + 1 < children.len() {
                    spine.nodes.push(helper(rules, label, Some(own)));
                }
            }
            spine.count(count(production), productions, rules);
            spines.push(spine);
        }
        Self { productions, spines }
    }

    /// The piece for one use of a production. The pieces of its nonterminal children are popped
    /// from the stack `children`, which has the first child on top and `None` for a site.
    pub fn piece(
        &self,
        production: Production,
        children: &mut Vec<Option<Piece>>,
        grammar: &Grammar,
        interner: &mut Interner,
    ) -> Piece {
        let spine = &self.spines[production.index()];
        let mut parts = SmallVec::<[Piece; 2]>::new();
        for &(label, word) in &spine.children {
            parts.push(match word {
                None => children.pop().flatten().unwrap_or(Piece::site(label)),
                Some(word) => {
                    let terminal = grammar.terminal(self.productions.names().strings.text(word));
                    let terminal = terminal.expect("the grammar has the productions' words");
                    interner.piece(label, Body::Word(terminal.word))
                }
            });
        }
        let last = parts.pop().expect("a production has children");
        match spine.nodes[..] {
            [label] if parts.is_empty() => interner.piece(label, Body::Unary(last)),
            _ => (0..parts.len()).rev().fold(last, |rest, at| {
                interner.piece(spine.nodes[at], Body::Binary(parts[at], rest))
            }),
        }
    }
}

impl Spine {
    fn count(&self, count: f64, productions: &Productions, rules: &mut Builder) {
        for &(tag, word) in &self.children {
            if let Some(word) = word {
                let word = rules.word(productions.names().strings.text(word));
                rules.add(tag, &[Item::Word(word)], count);
            }
        }
        for (at, &label) in self.nodes.iter().enumerate() {
            let last = self.children.get(at + 1).map(|child| child.0);
            let rest = self.nodes.get(at + 1).copied().or(last);
            let rhs = [self.children[at].0].into_iter().chain(rest).map(Item::Symbol);
            rules.add(label, &rhs.collect::<SmallVec<[Item; 2]>>(), count);
        }
    }
}
