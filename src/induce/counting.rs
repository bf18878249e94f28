//! Counting the rules of trees.

use rustc_hash::FxHashMap;

use crate::grammar::{Builder, Grammar, Item, RuleId, Symbol};
use crate::memory::Meter;
use crate::names::{Id, Role};
use crate::parallel::Job;
use crate::tree::labels::ROOT;
use crate::tree::{Name, Names, Node, TreeRef, Treebank};
use crate::{Error, Result};

/// A rule is held while it is counted, and in a few copies while the grammar is estimated.
const BYTES_A_RULE: usize = 3 * Builder::BYTES_A_RULE;

/// The rules of the trees as they are, each weighted by its count. A tree counts as its
/// treebank's weight.
///
/// An empty label becomes `ROOT`. If the roots differ, a new start symbol chooses among them.
pub fn count_rules(banks: &[(&Treebank, f64)], job: &Job) -> Result<Grammar> {
    let (mut builder, mut roots, mut shorts) = (Builder::default(), Vec::new(), Vec::new());
    let (mut meter, mut counted) = (Meter::new("the rules of these trees"), 0);
    for &(bank, weight) in banks {
        let mut rules = RuleCounter::new(bank.names(), &mut builder);
        // Most rules are short, and are counted under a key that is quick to hash.
        let mut short = FxHashMap::<u128, (RuleId, f64)>::default();
        for tree in bank.iter() {
            job.check()?;
            roots.push((rules.symbol(tree.root().name), weight));
            for at in (0..tree.nodes.len()).filter(|&at| !tree.nodes[at].is_word()) {
                let mut add = |count| rules.add(tree.subtree(at), count);
                match short_key(&tree.nodes[at..]) {
                    Some(key) => short.entry(key).or_insert_with(|| (add(0.0), 0.0)).1 += weight,
                    None => _ = add(weight),
                }
            }
            let known = std::mem::replace(&mut counted, rules.builder.rules().len());
            meter.add((counted - known) * BYTES_A_RULE + 2 * size_of::<(Symbol, f64)>())?;
        }
        shorts.extend(short.into_values());
    }
    if roots.is_empty() {
        return Err(Error::Input("the treebank has no trees".into()));
    }
    let start = common_start(&mut builder, &roots);
    let mut counts = builder.finish(Some(start))?;
    shorts.into_iter().for_each(|(rule, count)| counts.rules[rule.index()].prob += count);
    Ok(counts)
}

/// A key that identifies the rule at the first of `nodes`, if the rule has one or two children.
#[inline]
fn short_key(nodes: &[Node]) -> Option<u128> {
    let code = |node: Node| u128::from(node.name.0) << 2 | u128::from(node.is_word()) << 1 | 1;
    let (parent, children) = nodes[..nodes[0].size()].split_first()?;
    let first = *children.first()?;
    let second = match &children[first.size()..] {
        [] => 0,
        rest if rest.len() == rest[0].size() => code(rest[0]),
        _ => return None,
    };
    Some(code(*parent) << 80 | code(first) << 40 | second)
}

/// Turns the nodes of trees into rules.
struct RuleCounter<'a> {
    names: &'a Names,
    builder: &'a mut Builder,
    symbols: Vec<Option<Symbol>>,
}

impl<'a> RuleCounter<'a> {
    fn new(names: &'a Names, builder: &'a mut Builder) -> Self {
        Self { names, builder, symbols: vec![None; names.strings.len()] }
    }

    fn symbol(&mut self, name: Name) -> Symbol {
        *self.symbols[name.index()].get_or_insert_with(|| match self.names.strings.text(name) {
            "" => self.builder.symbol(ROOT),
            label => {
                let symbol = self.builder.symbol_as(label, self.names.role(name).clone());
                self.builder.features.set(symbol, self.names.features.of(name).clone());
                symbol
            }
        })
    }

    fn add(&mut self, node: TreeRef<'_>, count: f64) -> RuleId {
        let lhs = self.symbol(node.root().name);
        let item = |child: TreeRef<'_>| match child.root().is_word() {
            true => Item::Word(self.builder.word(child.label())),
            false => Item::Symbol(self.symbol(child.root().name)),
        };
        let rhs: Vec<Item> = node.children().map(item).collect();
        self.builder.add(lhs, &rhs, count)
    }
}

fn common_start(counts: &mut Builder, roots: &[(Symbol, f64)]) -> Symbol {
    if roots.iter().all(|root| root.0 == roots[0].0) {
        return roots[0].0;
    }
    let start = counts.fresh(ROOT, Role::Plain);
    for &(root, weight) in roots {
        counts.add(start, &[Item::Symbol(root)], weight);
    }
    start
}
