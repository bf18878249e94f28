//! What is left of written words in a transcript, which has neither case nor punctuation.
//!
//! A grammar for speech reads its training trees and its input through the two functions here, so
//! that they cannot differ.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

/// The characters that may stand for an apostrophe.
const APOSTROPHES: &str = "'’ʼ´′＇‘`";
/// What separates the digits of one number.
const SEPARATORS: &str = ".,:";
/// The dot that is left when Turkish `İ` is put into lower case.
const DOT_ABOVE: &str = "i\u{307}";

/// Matches a word with any apostrophes inside it, a sign that is read aloud, or a treebank's name
/// for a bracket. The last is matched so that its letters are not taken for a word.
static PART: LazyLock<Regex> = LazyLock::new(|| {
    let letter = format!(r"(?:\d(?:[{SEPARATORS}]\d)+|[\pL\pN--[{APOSTROPHES}]])[\pM\p{{Cf}}]*");
    let word = format!("(?:{letter})+(?:[{APOSTROPHES}](?:{letter})+)*");
    Regex::new(&format!(r"(?i:-[LR][RSC]B-)|{word}|[\p{{Sc}}%‰&#@§+=°×÷]")).expect("it is valid")
});

/// The parts of a written word that are heard, as they are spelt there. Punctuation separates them
/// as a space would, unless it is an apostrophe between letters or stands between two digits.
pub fn heard_parts(word: &str) -> impl Iterator<Item = &str> {
    PART.find_iter(word).map(|part| part.as_str()).filter(|part| !part.starts_with('-'))
}

/// The spelling that a token has in a lexicon for speech: in lower case, and without punctuation.
/// It is empty for a token that is not heard.
pub fn heard_key(token: &str) -> String {
    if token.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return token.to_ascii_lowercase();
    }
    let is_kept = |&letter: &char| !APOSTROPHES.contains(letter) && !SEPARATORS.contains(letter);
    let letters: String = heard_parts(token).flat_map(str::chars).filter(is_kept).collect();
    // Capitals lose some differences, such as that between `ß` and `ss`. Going through them gives
    // text in capitals the same keys as any other.
    let small = letters.to_lowercase().to_uppercase().to_lowercase();
    small.replace(DOT_ABOVE, "i").nfc().collect()
}
