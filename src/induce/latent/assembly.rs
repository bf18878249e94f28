//! Joining the members, their lexicon and a back-off into one grammar.
//!
//! ```text
//! ROOT -> ROOT|<0> | ROOT|<1> | …      the members, equally likely
//! ROOT -> ROOT|<backoff>               one sentence in a million
//! ```
//!
//! The back-off is the treebank grammar of the coarse symbols, with the usual [back-off
//! rows](crate::induce::backoff) of its own. So every text has a parse, and every tree that the
//! coarse grammar derives has a probability.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::corpus::{Corpus, TOP};
use super::lexicon::word_choices;
use super::model::Subsymbol;
use super::pooling::POOLS;
use super::thinning::Member;
use crate::features::PART_OF;
use crate::grammar::latent::{Base, Lineage};
use crate::grammar::{Builder, Item, Latent, Rule, Symbol};
use crate::induce::backoff::{BACKOFF, with_backoff};
use crate::names::{Id, Role};
use crate::parallel::Job;
use crate::{Grammar, Result};

/// The grammar of `members`, with the words of `base`. Each word is smoothed towards the subtags of
/// rare words with the pseudo-count `word_smoothing`.
pub fn assemble(
    base: &Grammar,
    corpus: &Corpus,
    members: &[Member],
    word_smoothing: f32,
    job: &Job,
) -> Result<Grammar> {
    let mut assembly = Assembly::new(base, corpus);
    for (number, member) in members.iter().enumerate() {
        assembly.add_member(member, number, members.len());
    }
    let backoff_tags = assembly.add_backoff()?;
    job.check()?;
    let word_choices =
        word_choices(base, corpus, members, word_smoothing, |tag| assembly.subtags(members, tag));
    // Each tag of the back-off rewrites to the first member's subtags. With these weights, that
    // mixture gives words the probabilities that they have under the unsplit tag.
    for (category, tag) in corpus.categories.iter().enumerate() {
        let Some(&backoff) = backoff_tags.get(&assembly.coarse[category]) else { continue };
        for place in 0..members[0].subsymbols[category].paths.len() {
            let subtag = assembly.symbols[&(0, (category, place))];
            assembly.add_rule(backoff, [subtag], tag.count * word_choices.share(subtag));
        }
    }
    let Assembly { mut grammar, latent, .. } = assembly;
    let totals = grammar.totals();
    grammar.rules.retain(|rule| rule.prob > 0.0);
    grammar.rules.iter_mut().for_each(|rule| rule.prob /= totals[rule.lhs.index()]);
    grammar.rules.sort_by_key(|rule| rule.lhs);
    Ok(Grammar { word_choices, latent: Some(Arc::new(latent)), ..grammar })
}

struct Assembly<'a> {
    base: &'a Grammar,
    corpus: &'a Corpus,
    /// The grammar so far, whose weights are still counts.
    grammar: Grammar,
    /// The lineages so far. There is one base for each category.
    latent: Latent,
    /// For each category, the first category that has the same coarse symbol.
    coarse: Vec<usize>,
    /// For each category, the label that trees show for it. For a helper, it is the label that it is
    /// [`PART_OF`], or else that of the phrases that it occurs in.
    labels: Vec<&'a str>,
    /// The grammar's symbol for each (member, subsymbol).
    symbols: FxHashMap<(usize, Subsymbol), Symbol>,
}

impl<'a> Assembly<'a> {
    fn new(base: &'a Grammar, corpus: &'a Corpus) -> Self {
        let start = base.symbols.text(base.start);
        let label = |symbol| base.shown(symbol).or_else(|| base.features.of(symbol).get(PART_OF));
        let mut labels: Vec<_> = corpus.categories.iter().map(|it| label(it.base)).collect();
        labels[TOP] = Some(start);
        while labels.contains(&None) {
            for rule in &corpus.rules {
                for child in rule.left.into_iter().chain([rule.right]) {
                    labels[child] = labels[child].or(labels[rule.parent]);
                }
            }
        }
        let labels: Vec<_> = labels.into_iter().flatten().collect();
        let (mut firsts, mut latent, mut coarse) =
            (FxHashMap::default(), Latent::default(), Vec::new());
        for (at, category) in corpus.categories.iter().enumerate() {
            let is_helper = base.shown(category.base).is_none();
            coarse.push(
                *firsts
                    .entry((labels[at], is_helper, category.words.is_empty(), at == TOP))
                    .or_insert(at),
            );
            latent.bases.fresh(base.symbols.text(category.base));
        }
        let grammar = Grammar {
            words: base.words.clone(),
            unknown: base.unknown.clone(),
            parts: base.parts.clone(),
            writing: base.writing.clone(),
            ..Grammar::default()
        };
        let mut assembly =
            Self { base, corpus, grammar, latent, coarse, labels, symbols: FxHashMap::default() };
        // If the root label also occurs lower down, the start symbol is hidden, and that label's
        // own subsymbols stand at the top of trees.
        assembly.add_symbol(
            start,
            if corpus.top_is_added { Role::Helper } else { Role::Plain },
            None,
        );
        assembly
    }

    fn add_symbol(&mut self, name: &str, role: Role, lineage: Option<Lineage>) -> Symbol {
        self.grammar.roles.push(role);
        self.latent.lineages.push(lineage);
        self.grammar.symbols.fresh(name)
    }

    fn add_rule(&mut self, lhs: Symbol, children: impl IntoIterator<Item = Symbol>, count: f64) {
        self.grammar.rules.push(Rule {
            lhs,
            rhs: children.into_iter().map(Item::Symbol).collect(),
            prob: count,
        });
    }

    fn role(&self, category: usize) -> Role {
        let shown =
            self.base.shown(self.corpus.categories[category].base).filter(|_| category != TOP);
        shown.map_or(Role::Helper, |label| Role::Refined(label.into()))
    }

    fn lineage(&self, category: usize, member: Option<u16>, path: u32) -> Option<Lineage> {
        Some(Lineage {
            base: Base::new(category),
            coarse: self.coarse[category] as u32,
            member,
            path,
        })
    }

    fn add_member(&mut self, member: &Member, number: usize, members: usize) {
        let mut has_rules: Vec<_> =
            member.subsymbols.iter().map(|it| vec![false; it.paths.len() + POOLS.len()]).collect();
        member.rules.iter().for_each(|rule| has_rules[rule.parent.0][rule.parent.1] = true);
        for (category, subsymbols) in member.subsymbols.iter().enumerate() {
            let base = self.base.symbols.text(self.corpus.categories[category].base);
            let features = self.base.features.of(self.corpus.categories[category].base);
            let is_tag = !subsymbols.word_counts.is_empty();
            for (place, &path) in subsymbols
                .paths
                .iter()
                .enumerate()
                .filter(|(place, _)| is_tag || has_rules[category][*place])
            {
                let name = match (category, members, subsymbols.paths.len()) {
                    (TOP, ..) => format!("{base}|<{number}>"),
                    (_, 1, 1) => base.to_owned(),
                    (_, 1, _) => format!("{base}^<{place}>"),
                    _ => format!("{base}^<{number}.{place}>"),
                };
                let symbol = self.add_symbol(
                    &name,
                    self.role(category),
                    self.lineage(category, Some(number as u16), path),
                );
                self.symbols.insert((number, (category, place)), symbol);
                self.grammar.features.set(symbol, features.clone());
                if is_tag {
                    self.grammar.rules.push(Rule {
                        lhs: symbol,
                        rhs: smallvec![Item::AnyWord],
                        prob: 1.0,
                    });
                } else if category == TOP {
                    self.add_rule(self.grammar.start, [symbol], (1.0 - BACKOFF) / members as f64);
                }
            }
            for (place, (name, path)) in (subsymbols.paths.len()..).zip(POOLS) {
                if has_rules[category][place] {
                    let lineage = self.lineage(category, Some(number as u16), path);
                    let symbol =
                        self.add_symbol(&format!("{base}|<{name}>"), Role::Helper, lineage);
                    self.symbols.insert((number, (category, place)), symbol);
                }
            }
        }
        for rule in &member.rules {
            let symbol = |subsymbol| self.symbols[&(number, subsymbol)];
            let children: SmallVec<[_; 2]> =
                rule.left.into_iter().chain([rule.right]).map(symbol).collect();
            self.add_rule(symbol(rule.parent), children, rule.count);
        }
    }

    /// Adds the back-off. Returns its symbol for each coarse tag, to which the caller must still
    /// add rules.
    fn add_backoff(&mut self) -> Result<BTreeMap<usize, Symbol>> {
        let (corpus, mut counts) = (self.corpus, Builder::default());
        let word = [Item::Word(counts.word(""))];
        let mut symbols = BTreeMap::new();
        for (at, category) in corpus.categories.iter().enumerate() {
            let (label, role) = (self.labels[at], self.role(at));
            let name = if at == TOP || role != Role::Helper {
                label.to_owned()
            } else {
                format!("{label}|<>")
            };
            let symbol =
                *symbols.entry(self.coarse[at]).or_insert_with(|| counts.fresh(&name, role));
            if !category.words.is_empty() {
                counts.add(symbol, &word, category.count);
            }
        }
        let symbol = |category: usize| symbols[&self.coarse[category]];
        let mut start = symbol(TOP);
        counts.features.set(start, self.base.features.of(self.base.start).clone());
        for rule in &corpus.rules {
            let children: Vec<_> = rule
                .left
                .into_iter()
                .chain([rule.right])
                .map(|child| Item::Symbol(symbol(child)))
                .collect();
            counts.add(symbol(rule.parent), &children, rule.count);
            // A back-off row needs a visible node above it, so it hangs under the root label and
            // not under the hidden top.
            if rule.parent == TOP
                && corpus.top_is_added
                && corpus.categories[rule.right].words.is_empty()
            {
                start = symbol(rule.right);
            }
        }
        let counts = with_backoff(counts.finish(Some(start))?)?;

        let (first, mut tags) = (self.grammar.symbols.len(), BTreeMap::new());
        let categories: Vec<_> = symbols.keys().copied().collect();
        for (symbol, name) in counts.symbols.iter() {
            let category = categories.get(symbol.index()).copied();
            let tag = category.filter(|&category| !corpus.categories[category].words.is_empty());
            // A tag of the back-off is a helper: it rewrites to subtags, and those show the label.
            let role =
                if tag.is_some() { Role::Helper } else { counts.roles[symbol.index()].clone() };
            let mark = if role == Role::Helper && !name.contains("|<") { '|' } else { '^' };
            let lineage = category.and_then(|category| self.lineage(category, None, 1));
            let added = self.add_symbol(&format!("{name}{mark}<backoff>"), role, lineage);
            tags.extend(tag.map(|category| (category, added)));
        }
        let added = |symbol: Symbol| Symbol::new(first + symbol.index());
        self.add_rule(self.grammar.start, [added(Symbol::new(TOP))], BACKOFF);
        for rule in counts.rules.iter().filter(|rule| rule.rhs[..] != word) {
            self.add_rule(added(rule.lhs), rule.children().map(added), rule.prob);
        }
        Ok(tags)
    }

    /// For each tag, the symbols of its subtags, member by member.
    fn subtags(&self, members: &[Member], category: usize) -> Vec<Symbol> {
        let places = |number: usize| {
            (0..members[number].subsymbols[category].paths.len())
                .map(move |place| (number, (category, place)))
        };
        (0..members.len()).flat_map(places).map(|key| self.symbols[&key]).collect()
    }
}
