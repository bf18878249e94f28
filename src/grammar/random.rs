//! Dense grammars with random weights, as starting points for learning.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use smallvec::smallvec;

use super::{Grammar, Item, Rule, Symbol, Word};
use crate::names::{Id, Role, Vocabulary};
use crate::{Error, Result, memory};

/// The probability that `ROOT` rewrites to a preterminal, and so to a sentence of one word.
const ONE_WORD: f64 = 0.05;
/// The most that a nonterminal's expected number of nonterminal children may be. If it is below 1,
/// trees are finite with probability 1.
const MAX_OFFSPRING: f64 = 0.9;

impl Grammar {
    /// A distribution that gives every sentence over `words` a parse.
    ///
    /// Symbol 0 is `ROOT`, then come the nonterminals `N0`, `N1`, … and the preterminals `T0`, ….
    /// `ROOT` rewrites to any other symbol, a nonterminal to any two, a preterminal to any word.
    pub fn random(
        words: &[impl AsRef<str>],
        nonterminals: usize,
        preterminals: usize,
        seed: u64,
    ) -> Result<Self> {
        let mut vocabulary = Vocabulary::<Word>::default();
        for word in words {
            vocabulary.intern(word.as_ref());
        }
        if vocabulary.is_empty() || nonterminals == 0 || preterminals == 0 {
            return Err(Error::Input(
                "a grammar needs words, nonterminals and preterminals".into(),
            ));
        }
        let (phrases, tags) = (nonterminals as f64, preterminals as f64);
        let size = phrases * (phrases + tags).powi(2) + tags * vocabulary.len() as f64;
        // Whatever takes the grammar next will copy it at least once.
        let bytes = size * (2 * size_of::<Rule>()) as f64;
        memory::require(bytes as usize, &format!("a random grammar of {size:.0} rules"))?;
        let mut symbols = Vocabulary::<Symbol>::default();
        let start = symbols.intern("ROOT");
        let phrases: Vec<_> = (0..nonterminals).map(|n| symbols.intern(&format!("N{n}"))).collect();
        let tags: Vec<_> = (0..preterminals).map(|n| symbols.intern(&format!("T{n}"))).collect();
        let children = || phrases.iter().chain(&tags).map(|&symbol| Item::Symbol(symbol));

        let mut rng = Pcg64Mcg::seed_from_u64(seed);
        // Weights that differ several-fold break the symmetry between symbols in a few updates.
        let mut rule = |lhs, rhs| Rule { lhs, rhs, prob: rng.random_range(0.1..1.0_f64).powi(2) };
        let mut rules = Vec::with_capacity(size as usize + nonterminals + preterminals);
        rules.extend(children().map(|child| rule(start, smallvec![child])));
        scale(&mut rules[..nonterminals], 1.0 - ONE_WORD);
        scale(&mut rules[nonterminals..], ONE_WORD);
        for &lhs in &phrases {
            let first = rules.len();
            for left in children() {
                rules.extend(children().map(|right| rule(lhs, smallvec![left, right])));
            }
            make_subcritical(&mut rules[first..], |symbol| symbol.index() <= nonterminals);
        }
        for &lhs in &tags {
            let first = rules.len();
            rules.extend(vocabulary.iter().map(|(word, _)| rule(lhs, smallvec![Item::Word(word)])));
            scale(&mut rules[first..], 1.0);
        }
        let roles = vec![Role::Plain; symbols.len()];
        Ok(Self { symbols, roles, words: vocabulary, rules, start, ..Self::default() })
    }
}

fn scale(rules: &mut [Rule], total: f64) {
    let factor = total / rules.iter().map(|rule| rule.prob).sum::<f64>();
    rules.iter_mut().for_each(|rule| rule.prob *= factor);
}

/// Scales the rules to a total of 1, and shifts weight away from children that branch again until
/// their expected number is at most [`MAX_OFFSPRING`].
fn make_subcritical(rules: &mut [Rule], branches: impl Fn(Symbol) -> bool) {
    let offspring = |rule: &Rule| rule.children().filter(|&child| branches(child)).count() as i32;
    scale(rules, 1.0);
    while rules.iter().map(|r| r.prob * f64::from(offspring(r))).sum::<f64>() > MAX_OFFSPRING {
        rules.iter_mut().for_each(|rule| rule.prob *= 0.8_f64.powi(offspring(rule)));
        scale(rules, 1.0);
    }
}
