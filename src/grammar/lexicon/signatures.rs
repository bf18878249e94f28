//! The Berkeley parser's classes of unknown words, such as `UNK-LC-ing`, for its own grammars.

use crate::grammar::Word;
use crate::names::Vocabulary;

const PREFIX: &str = "UNK";
/// A word's signature has the first of these that it ends in.
const SUFFIXES: [&str; 9] = ["ed", "ing", "ion", "er", "est", "ly", "ity", "y", "al"];

/// Whether an entry of a Berkeley lexicon is a class.
pub fn is_signature(entry: &str) -> bool {
    entry.strip_prefix(PREFIX).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}

/// A token's signature, followed by ever shorter prefixes of it, to try if the lexicon lacks the
/// whole.
pub fn signatures(
    token: &str,
    words: &Vocabulary<Word>,
    first: bool,
) -> impl Iterator<Item = String> {
    let parts = signature(token, words, first);
    (1..=parts.len()).rev().map(move |end| parts[..end].join("-"))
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
