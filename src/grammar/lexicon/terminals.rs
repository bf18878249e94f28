//! The way from a token to the terminal that stands for it.

use std::borrow::Cow;

use super::classes::UnknownWords;
use super::folding::folded;
use crate::grammar::{Grammar, Word};
use crate::names::Vocabulary;
use crate::writing::heard_key;

/// A token of more bytes than this is never respelt or split.
pub const LONGEST_WORD: usize = 1000;

/// Brackets, and how treebanks write them.
const BRACKETS: [(&str, &str); 6] = [
    ("(", "-LRB-"),
    (")", "-RRB-"),
    ("[", "-LSB-"),
    ("]", "-RSB-"),
    ("{", "-LCB-"),
    ("}", "-RCB-"),
];

/// The terminal that stands for a token. P(token | tag) is `share` times the weight of
/// `tag -> word`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Terminal {
    /// The word itself, or its class.
    pub word: Word,
    /// The token's share of its class; 1 for a known word.
    pub share: f64,
    /// Whether `word` is a class.
    pub unknown: bool,
}

impl Terminal {
    fn known(word: Word) -> Self {
        Self { word, share: 1.0, unknown: false }
    }

    fn class(word: Word, unknown: &UnknownWords) -> Self {
        Self { word, share: unknown.share(word), unknown: true }
    }
}

/// A token of a sentence that has been looked up.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    /// The user's spelling.
    pub text: &'a str,
    /// The token's terminal, or `None` if the grammar has neither this word nor classes of unknown
    /// words.
    pub terminal: Option<Terminal>,
    /// The tag that the user gave it, if any.
    pub tag: Option<&'a str>,
}

impl Grammar {
    /// Looks up the tokens of a sentence. `tags` is empty, or has an entry for each token.
    pub fn look_up<'a>(
        &self,
        tokens: impl IntoIterator<Item = &'a str>,
        tags: &'a [Option<String>],
    ) -> Vec<Token<'a>> {
        let mut previous = None;
        let token = |(at, text): (usize, &'a str)| Token {
            text,
            terminal: self.terminal_after(previous.replace(text), text),
            tag: tags.get(at).and_then(Option::as_deref),
        };
        tokens.into_iter().enumerate().map(token).collect()
    }

    /// The terminal for a token inside a sentence; `None` if the grammar has neither the word nor
    /// classes.
    pub fn terminal(&self, token: &str) -> Option<Terminal> {
        self.terminal_at(token, false)
    }

    /// The terminal for a token that follows `previous`, or that begins a sentence.
    pub fn terminal_after(&self, previous: Option<&str>, token: &str) -> Option<Terminal> {
        self.terminal_at(token, previous.is_none_or(precedes_first_word))
    }

    /// The terminal for each token of a sentence.
    pub fn terminals<'a>(
        &self,
        tokens: impl IntoIterator<Item = &'a str>,
    ) -> impl Iterator<Item = Option<Terminal>> {
        self.look_up(tokens, &[]).into_iter().map(|token| token.terminal)
    }

    /// The known word that a token matches, ignoring typography and the capital of a `first` word.
    /// A grammar for speech ignores all case and punctuation. The result is `None` for a token that
    /// could only be given a class.
    pub fn word(&self, token: &str, first: bool) -> Option<Word> {
        if self.is_for_speech() {
            // Sampled trees have the names of classes as words.
            let class = self.words.get(token).filter(|&word| self.is_class(word));
            return class.or_else(|| self.words.get(&self.key(token)));
        }
        spelt(&self.words, token).or_else(|| {
            let unknown = self.unknown.as_ref().filter(|_| token.len() <= LONGEST_WORD)?;
            unknown.lowered(&folded(token), &self.words, first)
        })
    }

    fn terminal_at(&self, token: &str, first: bool) -> Option<Terminal> {
        let word = self.word(token, first);
        let Some(unknown) = &self.unknown else { return word.map(Terminal::known) };
        let word = word.unwrap_or_else(|| unknown.classify(&self.key(token), &self.words, first));
        Some(if unknown.is_class(word) {
            Terminal::class(word, unknown)
        } else {
            Terminal::known(word)
        })
    }

    /// The class that a token would have inside a sentence if it were unknown. It is `None` if the
    /// grammar has no classes.
    pub(super) fn class_of(&self, token: &str) -> Option<Terminal> {
        let unknown = self.unknown.as_ref()?;
        Some(Terminal::class(unknown.classify(&self.key(token), &self.words, false), unknown))
    }

    /// The spelling of a token without the differences that this grammar ignores.
    fn key<'a>(&self, token: &'a str) -> Cow<'a, str> {
        if self.is_for_speech() { heard_key(&folded(token)).into() } else { folded(token) }
    }

    fn is_for_speech(&self) -> bool {
        self.writing.as_ref().is_some_and(|writing| writing.is_speech)
    }

    /// Whether a terminal is a class of unknown words.
    pub fn is_class(&self, word: Word) -> bool {
        self.unknown.as_ref().is_some_and(|unknown| unknown.is_class(word))
    }
}

/// Whether the word after this token may be capitalized as a sentence's first word is, as after an
/// opening quote or a colon.
pub fn precedes_first_word(token: &str) -> bool {
    matches!(token, "-LRB-" | "-LSB-")
        || !(token.contains(char::is_alphanumeric) || matches!(token, "," | "-" | "/" | "&"))
}

/// Finds a token among `words`: as it is spelt, or else by its [`folded`] key, or else with its
/// brackets and quotes written as treebanks write them.
pub fn spelt(words: &Vocabulary<Word>, token: &str) -> Option<Word> {
    words.get(token).or_else(|| {
        let key = (token.len() <= LONGEST_WORD).then(|| folded(token))?;
        words.get_by_key(&key, folded).or_else(|| {
            let marked = !key.chars().all(char::is_alphanumeric);
            marked.then(|| spellings(&key).find_map(|spelling| words.get(&spelling)))?
        })
    })
}

/// Other ways to write a token, the closest first.
fn spellings(token: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let marks: &[&str] = match token {
        "“" | "„" | "«" => &["``", "\""],
        "”" | "»" => &["''", "\""],
        "``" => &["“", "\""],
        "''" => &["”", "\""],
        "‘" => &["`", "'"],
        "`" => &["‘", "'"],
        "…" => &["..."],
        "—" | "–" => &["--"],
        "--" => &["—"],
        _ => &[],
    };
    let escaped =
        BRACKETS.iter().fold(token.to_owned(), |text, (raw, code)| text.replace(raw, code));
    let raw = BRACKETS.iter().fold(token.to_owned(), |text, (raw, code)| text.replace(code, raw));
    let respelt = [escaped.into(), raw.into()];
    marks.iter().map(|&mark| mark.into()).chain(respelt)
}

/// A word with its curly apostrophes made straight, so that typography changes no probability.
pub fn plain_apostrophes(word: &str) -> Cow<'_, str> {
    if word.contains('’') && word.contains(char::is_alphanumeric) {
        word.replace('’', "'").into()
    } else {
        word.into()
    }
}
