//! The probability of a tree in the user's own symbols.
//!
//! Such a tree shows neither helpers nor refinements, so it stands for many derivations. An inside
//! pass sums them: at each node, the children are parsed as a short sentence, in which only
//! helpers may span a part and only symbols shown as the node's label may span the whole.
//!
//! Right sides are kept in tries: one for each label, and one for each family of helpers, which
//! are those that can meet under one label. A node is parsed with its label's family only.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Grammar, Item, Symbol, Terminal, Word};
use crate::linalg::Components;
use crate::names::{Id, Role};
use crate::parallel::Job;
use crate::rows::Rows;
use crate::semiring::{Probability, Semiring, Wide};
use crate::tree::TreeRef;
use crate::tree::labels::is_wrapper;
use crate::{Error, Result};

/// A node of the trie of right sides.
type State = u32;

/// The weight of each item that can stand for a subtree or cover a span.
pub type Covers = FxHashMap<Item, Wide>;

/// The rules in progress at one position: for each state, the weight by starting position.
type Column = FxHashMap<State, FxHashMap<usize, Wide>>;

/// The tries with which the children of a node are parsed.
#[derive(Clone, Copy, Debug)]
struct Roots {
    own: State,
    helpers: State,
}

/// A grammar's rules, indexed for scoring trees.
#[derive(Debug)]
pub struct TreeScorer {
    by_label: FxHashMap<Box<str>, Roots>,
    by_symbol: Vec<Roots>,
    next: FxHashMap<(State, Item), State>,
    /// The left side and weight of each rule that ends at a state.
    ends: Rows<(Symbol, Wide)>,
    /// Whether some right side goes on from a state.
    goes_on: Vec<bool>,
    helpers: usize,
}

impl TreeScorer {
    /// Indexes the rules of `grammar`.
    pub fn new(grammar: &Grammar) -> Result<Self> {
        let is_helper = |symbol: Symbol| grammar.roles[symbol.index()] == Role::Helper;
        let rules = || grammar.rules.iter().filter(|rule| rule.prob > 0.0);
        if rules().any(|rule| rule.rhs.is_empty() && is_helper(rule.lhs)) {
            return Err(unscorable("rewrite to nothing"));
        }
        // The first symbol with a label stands for all with that label, and a helper for itself.
        let mut firsts = FxHashMap::default();
        let symbols = grammar.symbols.len();
        let first_of = |at| {
            grammar.shown(Symbol::new(at)).map_or(at, |label| *firsts.entry(label).or_insert(at))
        };
        let first: Vec<_> = (0..symbols).map(first_of).collect();
        let links = rules().flat_map(|rule| {
            let parent = first[rule.lhs.index()];
            let helpers = rule.children().filter(|&child| is_helper(child)).map(Id::index);
            helpers.flat_map(move |helper| [(parent, helper), (helper, parent)])
        });
        let links = Rows::grouped(symbols, links);
        let families = Components::new(symbols, |symbol| links[symbol].iter().copied());
        let roots = |symbol: usize| {
            let helpers = (symbols + families.of(first[symbol])) as State;
            let own = if is_helper(Symbol::new(symbol)) { helpers } else { first[symbol] as State };
            Roots { own, helpers }
        };
        let by_symbol: Vec<_> = (0..symbols).map(roots).collect();
        let by_label =
            firsts.into_iter().map(|(label, at)| (label.into(), by_symbol[at])).collect();

        let (mut next, mut goes_on) = (FxHashMap::default(), vec![false; symbols + families.len()]);
        let mut ends = Vec::with_capacity(grammar.rules.len());
        for rule in rules() {
            let mut state = by_symbol[rule.lhs.index()].own;
            for &item in &rule.rhs {
                let is_stand_in = grammar.factored.is_some() && matches!(item, Item::Word(_));
                let item = if is_stand_in { any_word_of(rule.lhs) } else { item };
                goes_on[state as usize] = true;
                state = *next.entry((state, item)).or_insert_with(|| {
                    goes_on.push(false);
                    goes_on.len() as State - 1
                });
            }
            ends.push((state as usize, (rule.lhs, Wide::from(rule.prob))));
        }
        let ends = Rows::grouped(goes_on.len(), ends);
        let helpers = grammar.roles.iter().filter(|role| **role == Role::Helper).count();
        Ok(Self { by_label, by_symbol, next, ends, goes_on, helpers })
    }

    /// The log probability that `start` derives `tree`, under the grammar that was indexed.
    /// A word with a given tag is weighed as the parsers weigh it; `tags` may be empty.
    pub fn logprob(
        &self,
        grammar: &Grammar,
        tree: TreeRef,
        tags: &[Option<String>],
        start: Symbol,
        job: &Job,
    ) -> Result<f64> {
        // In reverse preorder, a node finds its children on top of the stack, the first topmost.
        let mut stack: Vec<Covers> = Vec::new();
        let mut root_children = Vec::new();
        let words =
            (0..tree.nodes.len()).map(|at| tree.subtree(at)).filter(|it| it.root().is_word());
        let mut terminals: Vec<_> = grammar.terminals(words.map(|word| word.label())).collect();
        for at in (0..tree.nodes.len()).rev() {
            let node = tree.subtree(at);
            if node.root().is_word() {
                let terminal = terminals.pop().flatten();
                let covers = match tags.get(terminals.len()).and_then(Option::as_deref) {
                    Some(tag) => self.tagged_covers(grammar, node.label(), terminal, tag),
                    None => terminal.map(|it| word_covers(grammar, it.word, it.share)),
                };
                stack.push(covers.unwrap_or_default());
                continue;
            }
            let mut children = stack.split_off(stack.len() - node.children().count());
            children.reverse();
            stack.push(match self.by_label.get(node.label()) {
                Some(&roots) => self.parse(roots, &children, children.len(), job)?,
                None => Covers::default(),
            });
            root_children = children;
        }
        let (label, is_node) = (tree.label(), !tree.root().is_word());
        // Treebanks differ in whether an outer bracket wraps the sentence, and in its name.
        let is_foreign = is_node && !self.by_label.contains_key(label);
        let is_outer = is_foreign && (is_wrapper(label) || label == grammar.symbols.text(start));
        let parts = if is_outer { &root_children } else { &stack };
        let roots = self.by_symbol[start.index()];
        let top = match grammar.shown(start) {
            None => self.parse(roots, parts, parts.len(), job)?,
            Some(shown) if is_wrapper(shown) && shown != label => {
                self.parse(roots, parts, parts.len(), job)?
            }
            Some(_) if parts.len() == 1 => parts[0].clone(),
            Some(_) => Covers::default(),
        };
        Ok(top.get(&Item::Symbol(start)).map_or(f64::NEG_INFINITY, |weight| weight.ln()))
    }

    /// The symbols shown as `like` is, with their weights over `children`. In a partial tree, those
    /// after the first `begun` are still to be expanded, so no helper has begun at one of them.
    pub fn node(
        &self,
        like: Symbol,
        children: &[&Covers],
        begun: usize,
        job: &Job,
    ) -> Result<Covers> {
        self.parse(self.by_symbol[like.index()], children, begun, job)
    }

    /// The symbols whose rules are in the trie `roots.own` and that cover all of `children`.
    fn parse(
        &self,
        roots: Roots,
        children: &[impl Borrow<Covers>],
        begun: usize,
        job: &Job,
    ) -> Result<Covers> {
        // The helpers' rules, and the node's own, which all start at 0.
        let mut columns = vec![Column::default(); children.len() + 1];
        let mut own = vec![FxHashMap::<State, Wide>::default(); children.len() + 1];
        own[0].insert(roots.own, Wide::one());
        for (at, child) in children.iter().enumerate() {
            job.check()?;
            if at < begun {
                columns[at].entry(roots.helpers).or_default().insert(at, Wide::one());
            }
            let (earlier, later) = columns.split_at_mut(at + 1);
            let (own_earlier, own_later) = own.split_at_mut(at + 1);
            // What ends after this child, by start. Each span is final before a wider one uses it.
            let mut agenda = BTreeMap::from([(at, child.borrow().clone())]);
            let mut last = (usize::MAX, 0);
            while let Some((from, covers)) = agenda.pop_last() {
                last = (from, if last.0 == from { last.1 + 1 } else { 0 });
                if last.1 > self.helpers {
                    return Err(unscorable("form a cycle"));
                }
                for (&item, &weight) in &covers {
                    for (&state, &before) in &own_earlier[from] {
                        if let Some(&state) = self.next.get(&(state, item)) {
                            add(&mut own_later[0], state, before.mul(&weight));
                        }
                    }
                    for (&state, starts) in &earlier[from] {
                        let Some(&state) = self.next.get(&(state, item)) else { continue };
                        for (&start, &before) in starts {
                            if self.goes_on[state as usize] {
                                add(later[0].entry(state).or_default(), start, before.mul(&weight));
                            }
                            if !self.ends[state as usize].is_empty() {
                                self.complete(
                                    state,
                                    before.mul(&weight),
                                    agenda.entry(start).or_default(),
                                );
                            }
                        }
                    }
                }
            }
        }
        let mut whole = Covers::default();
        for (&state, &weight) in &own[children.len()] {
            self.complete(state, weight, &mut whole);
        }
        Ok(whole)
    }

    /// The word's own items if the tag takes one; failing that its class's; failing that, whatever
    /// gives each of the tag's symbols the weight 1.
    fn tagged_covers(
        &self,
        grammar: &Grammar,
        token: &str,
        terminal: Option<Terminal>,
        tag: &str,
    ) -> Option<Covers> {
        let own = self.by_label.get(tag)?.own;
        let is_taken = |item: &Item| self.next.contains_key(&(own, *item));
        let terminals = grammar.terminals_under_tag(token, terminal);
        let mut covers = terminals.map(|it| word_covers(grammar, it.word, it.share));
        covers.find(|covers| covers.keys().any(is_taken)).or_else(|| {
            let subtags = grammar.factored.as_ref()?.subtags.entries().iter();
            Some(subtags.map(|subtag| (any_word_of(subtag.0), Wide::one())).collect())
        })
    }

    fn complete(&self, state: State, weight: Wide, covers: &mut Covers) {
        for &(lhs, rule) in &self.ends[state as usize] {
            add(covers, Item::Symbol(lhs), weight.mul(&rule));
        }
    }
}

/// The items that stand for a token with this `share` of the terminal `word`.
pub fn word_covers(grammar: &Grammar, word: Word, share: f64) -> Covers {
    let mut covers = Covers::default();
    match &grammar.factored {
        Some(lexicon) => lexicon.emissions(word, |tag, prob| {
            add(&mut covers, any_word_of(tag), (prob * share).into());
        }),
        None => add(&mut covers, Item::Word(word), share.into()),
    }
    covers
}

/// A factored lexicon weighs a word anew under each tag, so the tries give each tag a terminal of
/// its own in place of the stand-in.
fn any_word_of(tag: Symbol) -> Item {
    Item::Word(Word(tag.0))
}

#[inline]
fn add<K: Eq + std::hash::Hash>(sums: &mut FxHashMap<K, Wide>, key: K, weight: Wide) {
    sums.entry(key).and_modify(|sum| sum.add(&weight)).or_insert(weight);
}

fn unscorable(fault: &str) -> Error {
    Error::Grammar(format!("trees cannot be scored under a grammar whose helper symbols {fault}"))
}
