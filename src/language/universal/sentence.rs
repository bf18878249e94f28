//! A dependency tree's words, with their arcs and their morphology.

use crate::rows::Rows;
use crate::tree::Treebank;
use crate::tree::conllu::{self, Row};
use crate::tree::dependencies::{
    Dependent, dependents_of_each, lift_crossing_arcs, without_subtype,
};

/// One sentence, whose arcs do not cross.
pub struct Sentence<'a> {
    pub words: Vec<Dependent<'a>>,
    /// For each word, its dependents from left to right.
    pub dependents: Rows<usize>,
    /// For each word, whether it has another head than in the treebank.
    is_lifted: Vec<bool>,
    /// Each word's line; empty if the tree was not read from CoNLL-U.
    rows: Vec<Row<'a>>,
}

impl<'a> Sentence<'a> {
    /// Tree number `index` of a treebank.
    pub fn new(bank: &'a Treebank, index: usize) -> Self {
        let mut words = bank.get(index).dependents();
        let rows = conllu::Sentence::of(bank.origin(index), words.len()).unwrap_or_default().words;
        let is_lifted = lift_crossing_arcs(&mut words);
        Self { dependents: dependents_of_each(&words), words, is_lifted, rows }
    }

    /// A word's relation, without any subtype.
    pub fn relation(&self, word: usize) -> &'a str {
        without_subtype(self.words[word].relation)
    }

    /// A word's morphological features, each with its value.
    pub fn features(&self, word: usize) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.rows.get(word).into_iter().flat_map(Row::features)
    }

    /// A word's value for a feature.
    pub fn value(&self, word: usize, feature: &str) -> Option<&'a str> {
        self.features(word).find(|pair| pair.0 == feature).map(|pair| pair.1)
    }

    /// The word that a word would agree with in a feature, if that word has the feature. It is the head,
    /// except that a subject agrees with a finite auxiliary or copula beside it.
    ///
    /// The first conjunct of a subject agrees with nothing, as in *the owl and the bat hunt*.
    pub fn partner(&self, word: usize, feature: &str) -> Option<usize> {
        let head = self.words[word].head.filter(|_| !self.is_lifted[word])?;
        let mut auxiliary = None;
        if self.relation(word) == "nsubj" {
            if self.dependents[word].iter().any(|&it| self.relation(it) == "conj") {
                return None;
            }
            auxiliary =
                self.dependents[head].iter().copied().find(|&it| self.is_finite_auxiliary(it));
        }
        auxiliary.or(Some(head)).filter(|&it| self.value(it, feature).is_some())
    }

    fn is_finite_auxiliary(&self, word: usize) -> bool {
        matches!(self.relation(word), "aux" | "cop")
            && (self.value(word, "VerbForm") == Some("Fin") || self.value(word, "Person").is_some())
    }
}
