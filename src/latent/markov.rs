//! What the symbols of a Markovized grammar stand for, once parent annotation is taken away.
//!
//! A visible symbol stands for its label. A helper stands for the label of the phrase that it is a
//! part of, and for the next few children of that phrase. Both are read off the rules here, so that
//! the symbols' names need not be parsed.

use rustc_hash::FxHashSet;

use crate::Grammar;
use crate::grammar::{Rule, Symbol};
use crate::names::Id;
use crate::tree::transform::MAX_REMEMBERED;

/// The label that trees show for a symbol, or the symbol itself if it is hidden.
type Label<'a> = Result<&'a str, Symbol>;

/// For each symbol, a key that it shares with the symbols that differ from it only in their
/// ancestors: its phrase's label and, for a helper, the labels of the children that it remembers.
/// The grammar must be binarized to the right.
pub(super) fn without_parents(grammar: &Grammar) -> Vec<(Label<'_>, Option<Vec<Label<'_>>>)> {
    let label = |symbol: Symbol| grammar.shown(symbol).ok_or(symbol);
    let by_lhs = grammar.rules_by_lhs();
    let rules = |symbol: usize| by_lhs[symbol].iter().map(|id| &grammar.rules[id.index()]);

    // `children` is `None` except for the helpers that group children, and so not for hidden tags.
    let mut phrases: Vec<_> = grammar.symbols.iter().map(|(symbol, _)| symbol).collect();
    let mut children = vec![None; phrases.len()];
    for parent in grammar.reachable(&[grammar.start], |_| true) {
        for child in rules(parent).flat_map(Rule::children) {
            if label(child).is_err() && !rules(child.index()).any(Rule::is_lexical) {
                (phrases[child.index()], children[child.index()]) = (phrases[parent], Some(vec![]));
            }
        }
    }

    // Each round adds one child to what the helpers remember. The grammar's horizontal Markov order
    // is reached when that tells apart all the helpers under each annotated phrase.
    for order in 1..=MAX_REMEMBERED {
        let mut seen = FxHashSet::default();
        if phrases.iter().zip(&children).all(|key| seen.insert(key)) {
            break;
        }
        let sequence = |rule: &Rule| -> Vec<Label> {
            let of = |it: Symbol| children[it.index()].clone().unwrap_or_else(|| vec![label(it)]);
            rule.children().flat_map(of).take(order).collect()
        };
        let longer = |at: usize| children[at].as_ref().and(rules(at).map(sequence).reduce(common));
        let longer: Vec<_> = (0..children.len()).map(longer).collect();
        if std::mem::replace(&mut children, longer) == children {
            break;
        }
    }
    phrases.into_iter().map(label).zip(children).collect()
}

/// The longest list that both begin with.
fn common<T: PartialEq>(mut first: Vec<T>, second: Vec<T>) -> Vec<T> {
    first.truncate(first.iter().zip(&second).take_while(|(a, b)| a == b).count());
    first
}
