//! What the beginning of an unknown word tells of its part of speech.
//!
//! A suffix shows a word's inflection, but often not whether it is a noun or a verb. The known
//! words that begin most like it probably have its stem, and so its part of speech.

use std::cmp::Reverse;

use crate::grammar::Word;
use crate::names::Vocabulary;

/// The fewest bytes in a stem: three Latin letters, two Cyrillic ones or one Chinese character.
const SHORTEST_STEM: usize = 3;

/// The known words in alphabetical order, with their parts of speech.
#[derive(Clone, Debug)]
pub(super) struct Stems {
    /// The parts of speech that are told apart.
    pub labels: Vec<String>,
    /// For each known word, the place of its usual part of speech in `labels`. Any larger number
    /// stands for another part of speech.
    pub of_words: Vec<u8>,
    /// The same numbers, each after its word in lower case.
    sorted: Vec<(String, u8)>,
}

impl Stems {
    pub fn new(labels: Vec<String>, of_words: Vec<u8>, words: &Vocabulary<Word>) -> Self {
        let words = words.iter().map(|(_, text)| text.to_lowercase());
        let mut sorted: Vec<_> = words.zip(of_words.iter().copied()).collect();
        sorted.sort_unstable();
        Self { labels, of_words, sorted }
    }

    /// The place in `labels` of the commonest part of speech among the other words that share the
    /// longest beginning with a token. That beginning must be nearly half of the token.
    pub fn label_of(&self, token: &str) -> Option<usize> {
        let token = token.to_lowercase();
        let (before, rest) = self.sorted.split_at(self.sorted.partition_point(|it| it.0 < token));
        let after = &rest[rest.partition_point(|it| it.0 == token)..];
        let shared = |(word, _): &(String, u8)| -> usize {
            let pairs = word.chars().zip(token.chars()).take_while(|(a, b)| a == b);
            pairs.map(|(letter, _)| letter.len_utf8()).sum()
        };
        let longest = before.last().into_iter().chain(after.first()).map(shared).max()?;
        if longest < SHORTEST_STEM || 2 * (longest + 1) < token.len() {
            return None;
        }
        let has_stem = |word: &&(String, u8)| word.0.starts_with(&token[..longest]);
        let relatives =
            before.iter().rev().take_while(has_stem).chain(after.iter().take_while(has_stem));
        let mut votes = vec![0; self.labels.len() + 1];
        relatives.for_each(|word| votes[usize::from(word.1).min(self.labels.len())] += 1);
        (0..votes.len()).min_by_key(|&at| Reverse(votes[at])).filter(|&at| at < self.labels.len())
    }
}
