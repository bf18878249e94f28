//! The Berkeley parser's classes of unknown words, such as `UNK-LC-ing`, for its own grammars.

use super::classes::{Class, Scheme, UnknownWords};
use crate::grammar::Word;
use crate::names::{Id, Vocabulary};

const PREFIX: &str = "UNK";
/// The first that fits counts.
const SUFFIXES: [&str; 9] = ["ed", "ing", "ion", "er", "est", "ly", "ity", "y", "al"];

/// Whether an entry of a Berkeley lexicon is a class.
pub fn is_signature(entry: &str) -> bool {
    entry.strip_prefix(PREFIX).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}

impl UnknownWords {
    /// These classes, whose names are appended to the known `words`. Berkeley's weights are
    /// already those of one token. A token that fits no class gets the first.
    pub fn of_signatures(names: &[&str], words: &mut Vocabulary<Word>) -> Self {
        let capitalized = vec![Class::default(); words.len()];
        let mut keys = Vocabulary::default();
        for name in names {
            keys.intern(name);
            words.intern(name);
        }
        let shares = vec![1.0; keys.len()];
        Self {
            scheme: Scheme::Berkeley,
            keys,
            shares,
            capitalized,
            splits_hyphens: false,
            caseless: None,
        }
    }

    /// The terminal for a token's signature, or for as much of it as the lexicon has; `None` if
    /// these are not Berkeley's classes.
    pub(super) fn by_signature(
        &self,
        token: &str,
        words: &Vocabulary<Word>,
        first: bool,
    ) -> Option<Word> {
        if self.scheme != Scheme::Berkeley {
            return None;
        }
        let parts = signature(token, words, first);
        let class = (1..=parts.len()).rev().find_map(|end| self.keys.get(&parts[..end].join("-")));
        Some(Word::new(self.known_words() + class.unwrap_or_default().index()))
    }
}

fn signature(token: &str, words: &Vocabulary<Word>, first: bool) -> Vec<&'static str> {
    let lower = token.to_lowercase();
    let capitals = token.matches(|it: char| it.is_alphabetic() && !it.is_lowercase()).count();
    let (has_digit, has_dash) = (token.contains(char::is_numeric), token.contains('-'));
    let is_initial = first && capitals == 1 && token.starts_with(char::is_uppercase);
    let begins_small = token.starts_with(|it: char| it.is_alphabetic() && !it.is_uppercase());
    let has_capitals = !is_initial && capitals > 0 && !begins_small;
    let length = token.chars().count();
    let suffix = match lower.strip_suffix('s') {
        Some(stem) if length >= 3 => (!stem.ends_with(['s', 'i', 'u'])).then_some("s"),
        _ if length < 5 || has_dash || has_digit && capitals > 0 => None,
        _ => SUFFIXES.into_iter().find(|suffix| lower.ends_with(suffix)),
    };
    let marks = [
        (PREFIX, true),
        ("INITC", is_initial),
        ("KNOWNLC", is_initial && words.get(&lower).is_some()),
        ("CAPS", has_capitals),
        ("LC", !is_initial && !has_capitals && token.contains(char::is_lowercase)),
        ("NUM", has_digit),
        ("DASH", has_dash),
    ];
    marks.into_iter().filter(|mark| mark.1).map(|mark| mark.0).chain(suffix).collect()
}
