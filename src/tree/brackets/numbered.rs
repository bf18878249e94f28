//! Words with their positions, as in disco-dop's discbracket format: `(S (VP 0=is 2=rich) 1=John)`.

use crate::names::Vocabulary;
use crate::tree::linked::{SQUARE_TAG, with_round_bracket};
use crate::tree::links::renumbered;
use crate::tree::{Name, Node};

const ESCAPES: [(&str, &str); 2] = [("(", "#LRB#"), (")", "#RRB#")];

/// The position and the word in `2=rich`.
pub fn parts(token: &str) -> Option<(usize, &str)> {
    let digits = token.bytes().take_while(u8::is_ascii_digit).count();
    Some((token[..digits].parse().ok()?, token[digits..].strip_prefix('=')?))
}

/// A word or label with its round brackets spelt out.
pub fn escape(text: &str, is_word: bool) -> String {
    if !is_word && text == with_round_bracket(SQUARE_TAG) {
        return SQUARE_TAG.into();
    }
    ESCAPES.iter().fold(text.into(), |text, (plain, spelt)| text.replace(plain, spelt))
}

fn unescape(text: &str) -> String {
    ESCAPES.iter().fold(text.into(), |text, (plain, spelt)| text.replace(spelt, plain))
}

/// Whether the words of a tree are numbered with their positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbering {
    /// They are not. Some may begin with numbers, but those are part of the words.
    None,
    /// They are, and the positions run from 0 or from 1 without a gap.
    Sound,
    /// They are, but some positions are missing or repeated.
    Broken,
}

/// If every word of a tree begins with a position, removes that prefix and gives the word that
/// position in the sentence.
pub fn place_words(tree: &mut [Node], strings: &mut Vocabulary<Name>) -> Numbering {
    let words = tree.iter().filter(|node| node.is_word());
    let found: Option<Vec<_>> = words.map(|word| parts(strings.text(word.name))).collect();
    let Some(mut found) = found.filter(|found| !found.is_empty()) else { return Numbering::None };
    found.sort_unstable();
    let first = found[0].0;
    let fits = |(rank, &(position, word)): (usize, &(usize, &str))| {
        position == first + rank && !word.is_empty()
    };
    if first > 1 || !found.iter().enumerate().all(fits) {
        return if first == 0 && found.len() > 1 { Numbering::Broken } else { Numbering::None };
    }
    for node in tree.iter_mut() {
        let text = strings.text(node.name);
        *node = match parts(text).filter(|_| node.is_word()) {
            Some((position, word)) => Node::word_at(strings.intern(&unescape(word)), position),
            None => Node { name: strings.intern(&unescape(with_round_bracket(text))), ..*node },
        };
    }
    tree.copy_from_slice(&renumbered(tree));
    Numbering::Sound
}
