//! The tree with the most expected correct brackets (Goodman 1996), from span posteriors.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Posterior, SpanCount};
use crate::grammar::{Grammar, Symbol};
use crate::names::{Id, Vocabulary};
use crate::tree::{Builder, Name, Names, Tree};

/// The labels that a grammar's trees show. All symbols with one label form a class, whose
/// posteriors are summed for the consensus.
pub struct Labels {
    /// Each label, numbered by its class.
    pub names: Vocabulary<Name>,
    /// The class of each of the grammar's symbols; `None` for a helper.
    pub classes: Vec<Option<u32>>,
    /// The class at the top of every tree.
    root: Option<u32>,
    /// The total weight of the unary rules from one class to another. It decides the order of
    /// several labels over one span.
    unary: FxHashMap<(u32, u32), f64>,
}

impl Labels {
    /// The labels of `grammar`.
    pub fn new(grammar: &Grammar) -> Self {
        let mut names = Vocabulary::<Name>::default();
        let symbols = (0..grammar.symbols.len()).map(Symbol::new);
        let classes: Vec<_> = symbols.map(|s| Some(names.intern(grammar.shown(s)?).0)).collect();
        let mut unary = FxHashMap::default();
        for rule in grammar.rules.iter().filter(|rule| rule.rhs.len() == 1) {
            let child = rule.children().next().and_then(|child| classes[child.index()]);
            if let Some(pair) = classes[rule.lhs.index()].zip(child) {
                *unary.entry(pair).or_insert(0.0) += rule.prob;
            }
        }
        // A start symbol that is a helper only chooses among the refinements of one label, so its
        // first child gives the root's label.
        let first_child = |symbol: &Symbol| {
            let rule = grammar.rules.iter().find(|rule| rule.lhs == *symbol)?;
            rule.children().next().filter(|_| rule.rhs.len() == 1)
        };
        let mut tops = std::iter::successors(Some(grammar.start), first_child).take(3);
        let root = tops.find_map(|symbol| classes[symbol.index()]);
        Self { names, root, classes, unary }
    }

    /// The tree whose brackets have the largest sum of posterior minus `threshold`.
    ///
    /// A span takes its likeliest label, and any other that is more likely than not; a word takes
    /// its likeliest tag. The start symbol is always on top. The tree need not be one that the
    /// grammar derives.
    pub fn consensus(&self, posterior: &Posterior, tokens: &[String], threshold: f64) -> Tree {
        let len = tokens.len();
        let at = |start: usize, end: usize| start * (len + 1) + end;
        let mut chains = vec![Vec::new(); (len + 1) * (len + 1)];
        for span in posterior.phrases.iter().filter(|span| span.expected.min(1.0) > threshold) {
            chains[at(span.start.into(), span.end.into())].push(*span);
        }
        let (mut gains, mut splits) = (vec![0.0; chains.len()], vec![0; chains.len()]);
        for (start, end) in (1..=len).flat_map(|w| (0..=len - w).map(move |i| (i, i + w))) {
            let chain = &mut chains[at(start, end)];
            chain.sort_by(|a, b| b.expected.total_cmp(&a.expected).then(a.class.cmp(&b.class)));
            chain.truncate(chain.partition_point(|span| span.expected > 0.5).max(1));
            let own: f64 = chain.iter().map(|span| span.expected.min(1.0) - threshold).sum();
            let parts = (start + 1..end).map(|k| (gains[at(start, k)] + gains[at(k, end)], k));
            let (below, split) =
                parts.reduce(|a, b| if b.0 > a.0 { b } else { a }).unwrap_or_default();
            (gains[at(start, end)], splits[at(start, end)]) = (own + below, split);
        }
        let mut tags: Vec<Option<&SpanCount>> = vec![None; len];
        let mut tagged = vec![0.0; len];
        for tag in &posterior.tags {
            let best = tags[usize::from(tag.start)].get_or_insert(tag);
            *best = if tag.expected > best.expected { tag } else { best };
            tagged[usize::from(tag.start)] += tag.expected;
        }

        let (mut names, mut tree) = (Names::default(), Builder::default());
        // A span to draw, or `None` to close a node.
        let mut pending = vec![Some((0, len))];
        while let Some(step) = pending.pop() {
            let Some((start, end)) = step else {
                tree.close();
                continue;
            };
            let mut classes = self.top_down(&chains[at(start, end)]);
            if end - start == 1 {
                // A word gets no tag if it is more likely to stand bare among its siblings than to
                // have its best tag.
                let tag = tags[start].filter(|tag| tag.expected >= 1.0 - tagged[start]);
                classes.extend(tag.map(|tag| tag.class));
            }
            let mut labels: Vec<_> = classes.iter().map(|&c| self.names.text(Name(c))).collect();
            if end - start == len && (classes.is_empty() || classes.first() != self.root.as_ref()) {
                labels.insert(0, self.root.map_or("", |root| self.names.text(Name(root))));
            }
            for label in labels {
                tree.open(names.strings.intern(label));
                pending.push(None);
            }
            match end - start {
                0 => {}
                1 => tree.word(names.strings.intern(&tokens[start])),
                _ => {
                    let split = splits[at(start, end)];
                    pending.extend([Some((split, end)), Some((start, split))]);
                }
            }
        }
        Tree { nodes: tree.finish(), names: Arc::new(names), origin: None }
    }

    /// Orders the labels of one span as the grammar's unary rules would stack them.
    fn top_down(&self, chain: &[SpanCount]) -> Vec<u32> {
        let weight = |parent, child| self.unary.get(&(parent, child)).copied().unwrap_or(0.0);
        let lead = |a: u32| -> i32 {
            let others = chain.iter().map(|other| other.class);
            others.map(|b| weight(a, b).total_cmp(&weight(b, a)) as i32).sum()
        };
        let mut classes: Vec<_> = chain.iter().map(|span| span.class).collect();
        classes.sort_by_key(|&class| (Some(class) != self.root, -lead(class)));
        classes
    }
}
