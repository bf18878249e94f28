//! The key by which a token finds a word that differs from it only in typography.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// Sets of characters that look alike, each with the plain character that they are folded to.
const LOOK_ALIKES: [(&str, char); 3] = [
    ("’ʼ´′＇", '\''),
    ("\u{2010}\u{2011}\u{2012}\u{2212}\u{fe63}\u{ff0d}", '-'),
    ("\u{a0}\u{2002}\u{2003}\u{2007}\u{2009}\u{200a}\u{202f}\u{3000}", ' '),
];

/// Opening quotes, which are apostrophes only in a word.
const APOSTROPHES_IN_WORDS: [char; 2] = ['‘', '`'];

/// A token in Unicode NFC, without Latin ligatures and invisible characters, and with plain
/// apostrophes, hyphens and spaces. The result is borrowed if and only if the token was folded
/// already.
pub fn folded(token: &str) -> Cow<'_, str> {
    if token.is_ascii() && !token.contains('`') {
        return token.into();
    }
    let is_word = token.contains(char::is_alphanumeric);
    let mut plain = String::with_capacity(token.len());
    for letter in token.chars().filter(|&letter| !is_invisible(letter)) {
        match LOOK_ALIKES.iter().find(|(alike, _)| alike.contains(letter)) {
            Some(&(_, usual)) => plain.push(usual),
            None if is_word && APOSTROPHES_IN_WORDS.contains(&letter) => plain.push('\''),
            None if matches!(letter, 'ﬀ'..='ﬆ' | 'Ĳ' | 'ĳ') => plain.extend(letter.nfkc()),
            None => plain.push(letter),
        }
    }
    let key: String = plain.nfc().collect();
    if key == token || key.is_empty() { token.into() } else { key.into() }
}

/// Soft hyphens, joiners, marks of direction, variation selectors, byte-order marks and tags.
fn is_invisible(letter: char) -> bool {
    matches!(letter,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
        | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}')
}
