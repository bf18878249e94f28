//! The probability of a tree in the user's own symbols.
//!
//! Such a tree shows neither helpers nor refinements, so it stands for many derivations. An inside
//! pass sums them. At each node, the children are parsed as if they were a short sentence. Only
//! helpers may span some of the children, and only symbols that are shown as the node's label may
//! span them all.
//!
//! The right sides of rules are kept in tries: one for each label, and one for each *family* of
//! helpers, which is a set of helpers that can occur under the same label. A node is parsed with
//! only its label's trie and its label's family.

use std::borrow::{Borrow, Cow};
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Emission, Grammar, Item, Lexicon, Symbol, Word};
use crate::linalg::Components;
use crate::names::{Id, Role};
use crate::parallel::Job;
use crate::rows::Rows;
use crate::semiring::{Probability, Semiring, Wide};
use crate::tree::TreeRef;
use crate::tree::labels::is_wrapper;
use crate::{Error, Result, Tree};

/// A node of the trie of right sides.
type State = u32;

/// An item of a rule's right side, as something that can cover a word, a subtree or a sequence of
/// siblings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cover {
    /// A nonterminal.
    Symbol(Symbol),
    /// A terminal among other items.
    Word(Word),
    /// The right side of any lexical rule of this tag. The rule's probability is put into the
    /// cover's weight, so the tries need only one entry for all the words of a tag.
    WordOf(Symbol),
}

/// The weight with which each cover derives some part of a tree.
pub type Covers = FxHashMap<Cover, Wide>;

/// The partly matched rules that end at one position: for each state of a trie, the weight from
/// each starting position.
type Column = FxHashMap<State, FxHashMap<usize, Wide>>;

/// The roots of the two tries with which a node's children are parsed: that of its label's rules,
/// and that of its helpers' rules.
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
    next: FxHashMap<(State, Cover), State>,
    /// The left side and weight of each rule that ends at a state.
    ends: Rows<(Symbol, Wide)>,
    /// For each state, whether some longer right side continues from it.
    goes_on: Vec<bool>,
    helpers: usize,
    lexicon: Lexicon,
}

impl TreeScorer {
    /// Indexes the rules of `grammar`.
    pub fn new(grammar: &Grammar) -> Result<Self> {
        let is_helper = |symbol: Symbol| grammar.roles[symbol.index()] == Role::Helper;
        let rules = || grammar.rules.iter().filter(|rule| rule.prob > 0.0);
        if rules().any(|rule| rule.rhs.is_empty() && is_helper(rule.lhs)) {
            return Err(unscorable("rewrite to nothing"));
        }
        // Symbols with the same label share a trie, so map each to the first of them. A helper maps
        // to itself.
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
        let mut ends = Vec::new();
        let mut insert = |lhs: Symbol, rhs: &mut dyn Iterator<Item = Cover>, prob: f64| {
            let mut state = by_symbol[lhs.index()].own;
            for cover in rhs {
                goes_on[state as usize] = true;
                state = *next.entry((state, cover)).or_insert_with(|| {
                    goes_on.push(false);
                    goes_on.len() as State - 1
                });
            }
            ends.push((state as usize, (lhs, Wide::from(prob))));
        };
        for rule in rules().filter(|rule| !rule.is_lexical()) {
            let cover = |item: &Item| match *item {
                Item::Symbol(symbol) => Cover::Symbol(symbol),
                Item::Word(word) => Cover::Word(word),
                Item::AnyWord => unreachable!("only a lexical rule leaves its word open"),
            };
            insert(rule.lhs, &mut rule.rhs.iter().map(cover), rule.prob);
        }
        let lexicon = Lexicon::of(grammar, |_| true);
        for (tag, _) in lexicon.tags() {
            insert(tag, &mut [Cover::WordOf(tag)].into_iter(), 1.0);
        }
        let ends = Rows::grouped(goes_on.len(), ends);
        let helpers = grammar.roles.iter().filter(|role| **role == Role::Helper).count();
        Ok(Self { by_label, by_symbol, next, ends, goes_on, helpers, lexicon })
    }

    /// The log probability that `start` derives `tree`, under the grammar that was indexed.
    /// A word with a given tag is weighed as the parsers weigh it; `tags` may be empty. A tree
    /// with crossing branches has the probability of its split form.
    pub fn logprob(
        &self,
        grammar: &Grammar,
        tree: TreeRef,
        tags: &[Option<String>],
        start: Symbol,
        job: &Job,
    ) -> Result<f64> {
        let split = grammar.parts.split(tree, job)?;
        let tree = split.as_ref().map_or(tree, Tree::view);
        // In reverse preorder, a node finds its children on top of the stack, the first topmost.
        let mut stack: Vec<Covers> = Vec::new();
        let mut root_children = Vec::new();
        let (mut tokens, mut found) = (grammar.look_up(tree.leaves(), tags), Vec::new());
        for at in (0..tree.nodes.len()).rev() {
            let node = tree.subtree(at);
            if let Some(token) = tokens.pop_if(|_| node.root().is_word()) {
                self.lexicon.read(grammar, token, &mut found);
                stack.push(covers(&found, token.terminal.map(|it| (it.word, it.share))));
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
        Ok(top.get(&Cover::Symbol(start)).map_or(f64::NEG_INFINITY, |weight| weight.ln()))
    }

    /// The covers of a terminal.
    pub fn word(&self, word: Word) -> Covers {
        let mut found = Vec::new();
        self.lexicon.emissions(word, |emission| found.push(emission));
        covers(&found, Some((word, 1.0)))
    }

    /// The symbols that have the same label as `like`, with their weights over `children`. In a
    /// partial tree, the children after the first `begun` are still to be expanded, so no helper
    /// may start at one of them.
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
        // `columns` has the helpers' rules in progress, and `own` has the node's own rules, which
        // all start at the first child.
        let mut columns = vec![Column::default(); children.len() + 1];
        let mut own = vec![FxHashMap::<State, Wide>::default(); children.len() + 1];
        own[0].insert(roots.own, Wide::one());
        for (at, child) in children.iter().enumerate() {
            job.check()?;
            // A rule in progress is kept only if a further child could continue it.
            let is_last = at + 1 == children.len();
            if at < begun && self.goes_on[roots.helpers as usize] {
                columns[at].entry(roots.helpers).or_default().insert(at, Wide::one());
            }
            let (earlier, later) = columns.split_at_mut(at + 1);
            let (own_earlier, own_later) = own.split_at_mut(at + 1);
            // The covers that end after this child, by their start. Narrower spans are taken first,
            // so each is final before a wider one uses it.
            let mut agenda = BTreeMap::from([(at, Cow::Borrowed(child.borrow()))]);
            let mut last = (usize::MAX, 0);
            while let Some((from, covers)) = agenda.pop_last() {
                last = (from, if last.0 == from { last.1 + 1 } else { 0 });
                if last.1 > self.helpers {
                    return Err(unscorable("form a cycle"));
                }
                for (&item, &weight) in covers.iter() {
                    for (&state, &before) in &own_earlier[from] {
                        if let Some(&state) = self.next.get(&(state, item))
                            && (is_last || self.goes_on[state as usize])
                        {
                            add(&mut own_later[0], state, before.mul(&weight));
                        }
                    }
                    for (&state, starts) in &earlier[from] {
                        let Some(&state) = self.next.get(&(state, item)) else { continue };
                        for (&start, &before) in starts {
                            if !is_last && self.goes_on[state as usize] {
                                add(later[0].entry(state).or_default(), start, before.mul(&weight));
                            }
                            if !self.ends[state as usize].is_empty() {
                                self.complete(
                                    state,
                                    before.mul(&weight),
                                    agenda.entry(start).or_default().to_mut(),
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

    fn complete(&self, state: State, weight: Wide, covers: &mut Covers) {
        for &(lhs, rule) in &self.ends[state as usize] {
            add(covers, Cover::Symbol(lhs), weight.mul(&rule));
        }
    }
}

/// The covers of a token, from its emissions and from its terminal with the token's share of it.
fn covers(emissions: &[Emission], terminal: Option<(Word, f64)>) -> Covers {
    let under_tags = emissions.iter().map(|it| (Cover::WordOf(it.tag), it.prob.into()));
    under_tags.chain(terminal.map(|(word, share)| (Cover::Word(word), share.into()))).collect()
}

#[inline]
fn add<K: Eq + std::hash::Hash>(sums: &mut FxHashMap<K, Wide>, key: K, weight: Wide) {
    sums.entry(key).and_modify(|sum| sum.add(&weight)).or_insert(weight);
}

fn unscorable(fault: &str) -> Error {
    Error::Grammar(format!("trees cannot be scored under a grammar whose helper symbols {fault}"))
}
