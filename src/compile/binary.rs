//! Binarization: rewrites any grammar so that no rule has more than two children, and keeps its
//! derivations and their weights.
//!
//! `A -> B C D` becomes `A -> B H` with the rule's weight and `H -> C D` with weight 1. A word
//! among several children gets a helper of its own. Rules with the same ending share helpers.

use rustc_hash::FxHashMap;

use crate::Error;
use crate::grammar::{Emission, Grammar, Item, Lexicon, RuleId, Symbol, Word};
use crate::names::Id;
use crate::rows::Rows;
use crate::semiring::Closed;

/// The right side of a [`BinaryRule`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body {
    /// Nothing.
    Empty,
    /// One terminal.
    Word(Word),
    /// Whichever terminal the grammar chooses for the left side, as in [`Item::AnyWord`].
    AnyWord,
    /// One symbol.
    Unary(Symbol),
    /// Two symbols.
    Pair(Symbol, Symbol),
}

impl Body {
    /// Whether it is one terminal.
    pub fn is_lexical(self) -> bool {
        matches!(self, Body::Word(_) | Body::AnyWord)
    }

    /// The symbols, left to right.
    pub fn children(self) -> impl Iterator<Item = Symbol> + Clone {
        let children = match self {
            Body::Empty | Body::Word(_) | Body::AnyWord => [None, None],
            Body::Unary(child) => [Some(child), None],
            Body::Pair(left, right) => [Some(left), Some(right)],
        };
        children.into_iter().flatten()
    }
}

/// A rule of the binary form.
#[derive(Clone, Copy, Debug)]
pub struct BinaryRule {
    /// The left side.
    pub lhs: Symbol,
    /// The right side.
    pub body: Body,
    /// The rule's weight, which is above zero.
    pub prob: f64,
    /// The user's rule whose first step this is, or `None` for a helper's rule. Reading the origins
    /// of a derivation in preorder gives the leftmost derivation in the user's grammar.
    pub origin: Option<RuleId>,
}

/// What an added symbol stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Helper {
    /// This word.
    Word(Word),
    /// The first symbol, then the second, which may be a helper for the rest of the rule.
    Sequence(Symbol, Symbol),
}

/// A rule by which `parent` covers exactly the words of `child`: a unary rule, or a binary rule
/// whose other child derives the empty string.
#[derive(Clone, Copy, Debug)]
pub struct UnaryEdge {
    /// A position in [`Binary::rules`].
    pub rule: usize,
    /// The rule's left side.
    pub parent: Symbol,
    /// The child that covers the words.
    pub child: Symbol,
    /// The other child, if there is one: it derives nothing.
    pub empty_sibling: Option<Symbol>,
    /// Whether that sibling comes before `child`.
    pub empty_first: bool,
}

/// The binary form of a grammar, less the rules that no finite tree can use.
/// The user's symbols keep their ids, and helpers follow them.
#[derive(Clone, Debug)]
pub struct Binary {
    /// The number of symbols, helpers included.
    pub symbols: usize,
    /// What each helper stands for. The helpers have the highest symbol ids.
    pub helpers: Vec<Helper>,
    /// The rules.
    pub rules: Vec<BinaryRule>,
    /// The start symbol.
    pub start: Symbol,
    /// For each symbol, whether it can derive the empty string.
    pub nullable: Vec<bool>,
    /// For each symbol, whether it can derive a string that is not empty. A symbol that cannot may
    /// well rewrite to itself with weight 1, so it must stay out of the closures over unary rules,
    /// which would diverge.
    pub has_words: Vec<bool>,
}

impl Binary {
    /// The memory that it takes to make the binary form of a short rule.
    pub const BYTES_A_RULE: usize = size_of::<BinaryRule>() + 56;

    /// The binary form of `grammar`.
    pub fn new(grammar: &Grammar) -> Self {
        let mut binary = Self {
            symbols: grammar.symbols.len(),
            helpers: Vec::new(),
            rules: Vec::with_capacity(grammar.rules.len()),
            start: grammar.start,
            nullable: Vec::new(),
            has_words: Vec::new(),
        };
        let mut known = FxHashMap::default();
        for (index, rule) in grammar.rules.iter().enumerate().filter(|(_, rule)| rule.prob > 0.0) {
            let body = match rule.rhs[..] {
                [] => Body::Empty,
                [Item::Word(word)] => Body::Word(word),
                [Item::AnyWord] => Body::AnyWord,
                [Item::Symbol(child)] => Body::Unary(child),
                [first, ref middle @ .., last] => {
                    let mut rest = binary.symbol_for(last, &mut known);
                    for &item in middle.iter().rev() {
                        let head = binary.symbol_for(item, &mut known);
                        rest = binary.helper_for(Helper::Sequence(head, rest), &mut known);
                    }
                    Body::Pair(binary.symbol_for(first, &mut known), rest)
                }
            };
            let origin = Some(RuleId::new(index));
            binary.rules.push(BinaryRule { lhs: rule.lhs, body, prob: rule.prob, origin });
        }
        let productive = binary.derivable(|body| body.children().count());
        binary.rules.retain(|rule| rule.body.children().all(|child| productive[child.index()]));
        binary.nullable = binary.derivable(|body| match body {
            Body::Word(_) | Body::AnyWord => usize::MAX,
            _ => body.children().count(),
        });
        binary.has_words = binary.derivable(|body| usize::from(!body.is_lexical()));
        binary
    }

    /// The lexicon of the lexical rules, which keep their positions in [`Binary::rules`] as their
    /// numbers. `grammar` must be the grammar that was binarized.
    pub fn lexicon(&self, grammar: &Grammar) -> Lexicon {
        let rules = self.rules.iter().zip(0..).filter_map(|(rule, number)| {
            let item = match rule.body {
                Body::Word(word) => Item::Word(word),
                Body::AnyWord => Item::AnyWord,
                _ => return None,
            };
            Some((item, Emission { tag: rule.lhs, rule: number, prob: rule.prob }))
        });
        Lexicon::new(grammar, self.symbols, rules)
    }

    /// What a symbol stands for, if it is not the user's.
    pub fn helper(&self, symbol: Symbol) -> Option<Helper> {
        let first = self.symbols - self.helpers.len();
        symbol.index().checked_sub(first).map(|index| self.helpers[index])
    }

    /// All unary rules, and the binary rules that act as such because a child can be empty.
    pub fn unary_edges(&self) -> Vec<UnaryEdge> {
        let mut edges = Vec::new();
        for (index, rule) in self.rules.iter().enumerate() {
            let mut push = |child, empty_sibling: Option<Symbol>, empty_first| {
                if empty_sibling.is_none_or(|sibling| self.nullable[sibling.index()]) {
                    let parent = rule.lhs;
                    edges.push(UnaryEdge {
                        rule: index,
                        parent,
                        child,
                        empty_sibling,
                        empty_first,
                    });
                }
            };
            match rule.body {
                Body::Unary(child) => push(child, None, false),
                Body::Pair(left, right) => {
                    push(left, Some(right), false);
                    push(right, Some(left), true);
                }
                Body::Empty | Body::Word(_) | Body::AnyWord => {}
            }
        }
        edges
    }

    /// A (child, parent, weight) edge for each way that a child can hold its parent's first word.
    /// A sibling before the child weighs as in `before`, and one after it as in `after`.
    pub fn first_children<W: Closed>(&self, before: &[W], after: &[W]) -> Vec<(usize, usize, W)> {
        let mut edges = Vec::new();
        for rule in &self.rules {
            let mut link = |child: Symbol, sibling: &W| {
                if self.has_words[child.index()] && !sibling.is_zero() {
                    edges.push((
                        child.index(),
                        rule.lhs.index(),
                        W::from_prob(rule.prob).mul(sibling),
                    ));
                }
            };
            match rule.body {
                Body::Unary(child) => link(child, &W::one()),
                Body::Pair(left, right) => {
                    link(left, &after[right.index()]);
                    link(right, &before[left.index()]);
                }
                Body::Empty | Body::Word(_) | Body::AnyWord => {}
            }
        }
        edges
    }

    /// The error for a cycle through `symbol` whose weights have no finite sum.
    pub fn diverges(&self, grammar: &Grammar, symbol: Symbol) -> Error {
        Error::Grammar(format!(
            "{} can rewrite to itself with weight 1 or more, so the sum over its trees diverges",
            self.name(grammar, symbol)
        ))
        .with_remedy(
            "lower a weight on that cycle, or use normalize()",
            "lower a weight on that cycle, or use --normalize",
        )
    }

    /// The name by which an error message calls a symbol. The user never saw a helper, so it takes
    /// the name of one of the user's symbols whose rules use it.
    pub fn name<'a>(&self, grammar: &'a Grammar, mut symbol: Symbol) -> &'a str {
        while self.helper(symbol).is_some() {
            let uses = |rule: &&BinaryRule| rule.body.children().any(|child| child == symbol);
            symbol = self.rules.iter().find(uses).map_or(self.start, |rule| rule.lhs);
        }
        grammar.symbols.text(symbol)
    }

    /// Finds the symbols that have some property, by propagating it from children to parents. A
    /// symbol has it if, in one of its rules, at least `needed(body)` children have it.
    fn derivable(&self, needed: impl Fn(Body) -> usize) -> Vec<bool> {
        let numbered = self.rules.iter().enumerate();
        let uses = Rows::grouped(
            self.symbols,
            numbered
                .flat_map(|(at, rule)| rule.body.children().map(move |c| (c.index(), at as u32))),
        );
        let mut missing: Vec<_> = self.rules.iter().map(|rule| needed(rule.body)).collect();
        let mut agenda: Vec<_> = self.rules.iter().filter(|rule| needed(rule.body) == 0).collect();
        let mut found = vec![false; self.symbols];
        while let Some(rule) = agenda.pop() {
            if !std::mem::replace(&mut found[rule.lhs.index()], true) {
                for user in uses[rule.lhs.index()].iter().map(|&user| user as usize) {
                    if missing[user] == 1 {
                        agenda.push(&self.rules[user]);
                    }
                    missing[user] = missing[user].saturating_sub(1);
                }
            }
        }
        found
    }

    /// The symbol that stands for an item of a longer rule: the item itself, or a helper for a
    /// word.
    fn symbol_for(&mut self, item: Item, known: &mut FxHashMap<Helper, Symbol>) -> Symbol {
        match item {
            Item::Symbol(symbol) => symbol,
            Item::Word(word) => self.helper_for(Helper::Word(word), known),
            Item::AnyWord => unreachable!("only a lexical rule leaves its word open"),
        }
    }

    /// The symbol of a helper. On first use, the symbol and its one rule are added.
    fn helper_for(&mut self, helper: Helper, known: &mut FxHashMap<Helper, Symbol>) -> Symbol {
        *known.entry(helper).or_insert_with(|| {
            let lhs = Symbol::new(self.symbols);
            let body = match helper {
                Helper::Word(word) => Body::Word(word),
                Helper::Sequence(head, rest) => Body::Pair(head, rest),
            };
            self.symbols += 1;
            self.helpers.push(helper);
            self.rules.push(BinaryRule { lhs, body, prob: 1.0, origin: None });
            lhs
        })
    }
}
