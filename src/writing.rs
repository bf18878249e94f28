//! How a language is written: what a reader must know to cut its text into sentences and tokens.
//!
//! A grammar stores this, and the Python package does the cutting. What a lexicon shows by itself,
//! such as whether hyphens are cut, is not repeated here.
//!
//! `learning` finds a language's conventions in a treebank. `speech` says what a transcript keeps of
//! a word, and `contractions` adapts the conventions to that.

mod contractions;
mod learning;
mod speech;

use serde::{Deserialize, Serialize};

pub use learning::Usage;
pub use speech::{heard_key, heard_parts};

/// The conventions of one written language. A *stop* is a period. Abbreviations are listed with
/// their stops, once for each spelling that counts as one. The lists that are said to be in lower
/// case match words in any case.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Writing {
    /// Words that keep their stop as one token. An entry may be two words, as `et al.` is.
    pub abbreviations: Vec<String>,
    /// Abbreviations that announce what follows, and so never end a sentence: `Mr.`
    pub titles: Vec<String>,
    /// In lower case, words whose stop is a token of its own, but does not end the sentence if a
    /// number follows: `no.`
    pub before_numbers: Vec<String>,
    /// In lower case, words whose stop is always a token of its own, even if the lexicon has the
    /// word only with the stop attached.
    pub not_abbreviations: Vec<String>,
    /// In lower case, words that, when capitalized, are far more often the first word of a sentence
    /// than a name.
    pub first_words: Vec<String>,
    /// In lower case, further words that are never names, even if the lexicon has them capitalized.
    pub not_names: Vec<String>,
    /// In lower case, given names that a lexicon may have only as common words.
    pub names: Vec<String>,
    /// Words that always have a capital, and are neither names nor initials: `I`.
    pub capitalized: Vec<String>,
    /// Words that may follow a suspended hyphen, as in `pre- and post-war`.
    pub conjunctions: Vec<String>,
    /// In lower case, tokens that are written at the end of another word: `n't`, `-t-il`.
    pub clitics: Vec<String>,
    /// In lower case, tokens that are written at the start of another word: `l'`, `qu'`.
    pub elided: Vec<String>,
    /// In lower case, words that stand for several tokens. The tokens need not spell the word, as
    /// French `à` and `le` do not spell `au`.
    pub fused: Vec<(String, Vec<String>)>,
    /// The fused words that are cut even if the lexicon also has them whole, as it has French `des`.
    pub mostly_fused: Vec<String>,
    /// In lower case, where such a word stays whole: the token before it, a space, and the word.
    /// At the start of a sentence there is nothing before the space.
    pub not_fused: Vec<String>,
    /// Whether a small number with a stop is an ordinal and one token, as in German `am 3. Mai`.
    pub has_ordinals: bool,
    /// Whether the grammar is one for speech. Its lexicon then has each word under its
    /// [`heard_key`], and punctuation only shows where sentences end.
    pub is_speech: bool,
}

impl Writing {
    /// The lists of words, under the names that data files and the Python package use.
    pub fn lists(&mut self) -> [(&'static str, &mut Vec<String>); 13] {
        [
            ("abbreviations", &mut self.abbreviations),
            ("titles", &mut self.titles),
            ("before_numbers", &mut self.before_numbers),
            ("not_abbreviations", &mut self.not_abbreviations),
            ("first_words", &mut self.first_words),
            ("not_names", &mut self.not_names),
            ("names", &mut self.names),
            ("capitalized", &mut self.capitalized),
            ("conjunctions", &mut self.conjunctions),
            ("clitics", &mut self.clitics),
            ("elided", &mut self.elided),
            ("mostly_fused", &mut self.mostly_fused),
            ("not_fused", &mut self.not_fused),
        ]
    }

    /// The list that has this name.
    pub fn list(&mut self, name: &str) -> Option<&mut Vec<String>> {
        self.lists().into_iter().find(|list| list.0 == name).map(|list| list.1)
    }
}

/// A [`Writing`] in saved files.
#[derive(Serialize, Deserialize)]
pub struct WritingV3 {
    lists: Vec<(String, Vec<String>)>,
    fused: Vec<(String, Vec<String>)>,
    has_ordinals: bool,
    is_speech: bool,
}

impl WritingV3 {
    /// The saved form of `writing`.
    pub fn new(mut writing: Writing) -> Self {
        let lists = writing.lists().map(|(name, words)| (name.into(), std::mem::take(words)));
        let Writing { fused, has_ordinals, is_speech, .. } = writing;
        Self { lists: lists.into(), fused, has_ordinals, is_speech }
    }

    /// The [`Writing`] that was saved, or `None` if the data is invalid: a list has an unknown
    /// name, or a word or token is empty.
    pub fn open(self) -> Option<Writing> {
        let Self { lists, fused, has_ordinals, is_speech } = self;
        let has_empty = |(_, words): &(String, Vec<String>)| words.iter().any(String::is_empty);
        if lists.iter().chain(&fused).any(has_empty) || fused.iter().any(|it| it.1.is_empty()) {
            return None;
        }
        let mut writing = Writing { fused, has_ordinals, is_speech, ..Writing::default() };
        for (name, words) in lists {
            *writing.list(&name)? = words;
        }
        Some(writing)
    }
}
