//! The tags that users see, and lexical surprisal: the part of a word's surprisal that remains once
//! its tag is known.
//!
//! A word's tag is its parent in the visible tree, if it is the only child. Otherwise it has none.

use std::collections::BTreeMap;
use std::f64::consts::LN_2;

use super::weights::quotient;
use crate::compile::{Binary, Body};
use crate::grammar::{Lexicon, Symbol};
use crate::linalg::{Closure, Diverges};
use crate::names::{Id, Vocabulary};
use crate::parallel::Job;
use crate::rows::Rows;
use crate::semiring::{Probability, Semiring, Single, Wide};
use crate::{Grammar, Result, id_type};

id_type! {
    /// A label of the visible trees.
    Label
}

/// A symbol, and its probability of rewriting to the word at hand.
pub type Entry = (Symbol, f64);

/// The grammar's symbols, grouped by the label that trees show for them.
pub struct Tags {
    /// The labels' names.
    pub names: Vocabulary<Label>,
    /// For each symbol of the binary form, its label; `None` for a hidden one.
    pub labels: Vec<Option<Label>>,
    /// For each label, those of its symbols that can be tags, each with its probability of
    /// rewriting to a single word.
    members: Rows<Entry>,
    /// The closure over unary rules whose child is hidden, which carries a word from a hidden tag
    /// up to a visible one. It is `None` if no hidden tag is an only child.
    through_hidden: Option<Closure<f64>>,
}

impl Tags {
    /// The tags of `grammar`, whose binary form is `binary`.
    pub fn new(grammar: &Grammar, binary: &Binary, lexicon: &Lexicon, job: &Job) -> Result<Self> {
        let mut names = Vocabulary::default();
        let shown = (0..grammar.symbols.len()).map(|at| grammar.shown(Symbol::new(at)));
        let mut labels: Vec<_> = shown.map(|name| Some(names.intern(name?))).collect();
        labels.resize(binary.symbols, None);

        let is_hidden = |at: usize| labels[at].is_none() && binary.has_words[at];
        let only_children = binary.rules.iter().filter_map(|rule| match rule.body {
            Body::Unary(child) if is_hidden(child.index()) => {
                Some((rule.lhs.index(), child.index(), rule.prob))
            }
            _ => None,
        });
        let (mut masses, mut through_hidden) = (lexicon.masses().to_vec(), None);
        if only_children.clone().any(|(_, child, _)| masses[child] > 0.0) {
            let closure = Closure::of(binary.symbols, only_children, job)?
                .map_err(|Diverges(symbol)| binary.diverges(grammar, Symbol::new(symbol)))?;
            closure.apply(Single::default(), &mut masses);
            through_hidden = Some(closure);
        }
        let members = nonzero(&masses)
            .filter_map(|entry| Some((labels[entry.0.index()].map(Label::index)?, entry)));
        let members = Rows::grouped(names.len(), members);
        Ok(Self { names, labels, members, through_hidden })
    }

    /// Groups a word's entries by visible tag: for each label, its symbols with their probabilities
    /// of rewriting to the word.
    pub fn split(&self, word: &[Entry]) -> BTreeMap<Label, Vec<Entry>> {
        let mut tags = BTreeMap::<_, Vec<_>>::new();
        let mut add = |entry: Entry| {
            if let Some(label) = self.labels[entry.0.index()] {
                tags.entry(label).or_default().push(entry);
            }
        };
        match &self.through_hidden {
            None => word.iter().copied().for_each(add),
            Some(closure) => {
                let mut probs = vec![0.0; self.labels.len()];
                word.iter().for_each(|&(symbol, prob)| probs[symbol.index()] = prob);
                closure.apply(Single::default(), &mut probs);
                nonzero(&probs).for_each(&mut add);
            }
        }
        tags
    }

    /// The lexical surprisal −Σ q(t) log₂ P(token | t, the words before), where q(t) is the
    /// probability of the tag t once the token is read. `word` has the entries of the token's
    /// terminal, and `share` is the token's share of it. `forward` gives each symbol's forward
    /// weight before the token, and `total` is the weight of the prefix with it.
    pub fn lexical_surprisal(
        &self,
        word: &[Entry],
        share: f64,
        forward: impl Fn(Symbol) -> Wide,
        total: Wide,
    ) -> f64 {
        let weigh = |entries: &[Entry]| {
            let mut sum = Wide::zero();
            entries.iter().for_each(|&(tag, prob)| sum.add_product(&forward(tag), &prob.into()));
            sum
        };
        let mut nats = 0.0;
        for (label, entries) in self.split(word) {
            let (with_word, with_any) = (weigh(&entries), weigh(&self.members[label.index()]));
            if !with_word.is_zero() {
                let given_tag = with_word.mul(&with_any.recip()).ln() + share.ln();
                nats -= quotient(with_word, total) * given_tag;
            }
        }
        nats / LN_2
    }
}

fn nonzero(probs: &[f64]) -> impl Iterator<Item = Entry> {
    (0..).map(Symbol::new).zip(probs.iter().copied()).filter(|&(_, prob)| prob > 0.0)
}
