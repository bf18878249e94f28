//! Learning how a language is written from the tokens of a treebank.

use rustc_hash::FxHashMap;

use super::Writing;

/// The most words that are kept in [`Writing::first_words`]. Rarer ones are as likely to be names
/// in new text.
const FIRST_WORDS: usize = 300;
/// An abbreviation is a title only if it was seen this often, and never at a sentence's end.
const TITLE_COUNT: u32 = 3;
/// The most letters in a clitic. A longer token with a hyphen is the rest of a compound.
const CLITIC_LETTERS: usize = 5;

/// For each token of a treebank, how often it occurs in each kind of position.
#[derive(Default)]
pub struct Usage<'a> {
    tokens: FxHashMap<&'a str, Places>,
}

/// How often one token stands in each kind of place.
#[derive(Clone, Copy, Default)]
struct Places {
    anywhere: u32,
    /// At the start of a sentence or a quotation, or after a colon.
    opening: u32,
    /// As the last word of a sentence, with only punctuation after it.
    closing: u32,
    before_stop: u32,
    before_number: u32,
    /// After a word that ends in a hyphen.
    after_hyphen: u32,
}

impl<'a> Usage<'a> {
    /// Counts the tokens of one more sentence.
    pub fn add(&mut self, sentence: &[&'a str]) {
        let first = sentence.iter().position(|token| is_word(token));
        let last = sentence.iter().rposition(|token| is_word(token));
        for (at, token) in sentence.iter().enumerate() {
            let before = at.checked_sub(1).map_or("", |at| sentence[at]);
            let after = sentence.get(at + 1).copied().unwrap_or_default();
            let places = self.tokens.entry(token).or_default();
            places.anywhere += 1;
            places.opening += u32::from(Some(at) == first || opens_quotation(before));
            places.closing += u32::from(Some(at) == last);
            places.before_stop += u32::from(after == ".");
            places.before_number += u32::from(after.starts_with(char::is_numeric));
            places.after_hyphen += u32::from(before.ends_with('-') && is_word(before));
        }
    }

    /// The number of different tokens.
    pub fn distinct_tokens(&self) -> usize {
        self.tokens.len()
    }

    /// The conventions that the sentences show.
    ///
    /// A small treebank lacks abbreviations that many languages share, such as `Dr.`. So the
    /// abbreviations of `familiar`, and single letters, are added too, unless the treebank shows
    /// them to be ordinary words.
    pub fn writing(&self, familiar: &Writing) -> Writing {
        let is_no_word = |abbreviation: &&String| {
            let stem = abbreviation.trim_end_matches('.');
            let places = [self.places(stem), self.places(&stem.to_lowercase())];
            places.iter().all(|places| places.anywhere == places.before_stop && places.closing == 0)
        };
        let letters: Vec<_> = ('a'..='z').map(|letter| format!("{letter}.")).collect();
        let mut writing = Writing {
            abbreviations: familiar
                .abbreviations
                .iter()
                .chain(&letters)
                .filter(is_no_word)
                .cloned()
                .collect(),
            titles: familiar.titles.iter().filter(is_no_word).cloned().collect(),
            first_words: self.first_words(),
            has_ordinals: self.has_ordinals(),
            ..Writing::default()
        };
        let hyphens: u32 = self.tokens.values().map(|places| places.after_hyphen).sum();
        for (&token, places) in &self.tokens {
            if self.is_abbreviation(token) {
                writing.abbreviations.push(token.into());
                if places.closing == 0 && places.anywhere >= TITLE_COUNT {
                    writing.titles.push(token.into());
                }
            } else if stem(token).is_some() && 2 * places.before_number > places.anywhere {
                writing.before_numbers.push(token.to_lowercase());
            }
            if is_clitic(token) {
                writing.clitics.push(token.replace('’', "'"));
            }
            if token
                .strip_suffix(['\'', '’'])
                .is_some_and(|rest| rest.ends_with(char::is_alphabetic))
            {
                writing.elided.push(token.to_lowercase().replace('’', "'"));
            }
            if 10 * places.after_hyphen > hyphens && token.chars().all(char::is_lowercase) {
                writing.conjunctions.push(token.into());
            }
        }
        for (_, words) in writing.lists() {
            words.sort_unstable();
            words.dedup();
        }
        writing
    }

    /// Whether the language writes ordinals as a number with a stop. It does if small numbers with
    /// an attached stop occur inside sentences more than a quarter as often as small numbers occur
    /// before a separate stop. Sentence-initial ones are not counted, since they may number
    /// headings.
    pub fn has_ordinals(&self) -> bool {
        let is_small = |text: &str| text.len() <= 3 && text.parse::<u16>().is_ok();
        let (mut ordinals, mut cardinals) = (0, 0);
        for (token, places) in &self.tokens {
            match token.strip_suffix('.') {
                Some(number) if is_small(number) => {
                    ordinals += places.anywhere.saturating_sub(places.opening + places.closing);
                }
                None if is_small(token) => cardinals += places.before_stop,
                _ => {}
            }
        }
        4 * ordinals > cardinals
    }

    /// Whether a token that ends in a stop is an abbreviation. It is if it occurs inside sentences
    /// at least as often as its stem occurs before a separate stop.
    fn is_abbreviation(&self, token: &str) -> bool {
        let places = self.places(token);
        let inside = places.anywhere - places.closing;
        stem(token).is_some_and(|stem| inside > 0 && inside >= self.places(stem).before_stop)
    }

    /// The commonest sentence openers, in lower case: words that also occur in lower case, and
    /// whose capitalized form stands at an opening at least 80% of the time.
    fn first_words(&self) -> Vec<String> {
        let mut found = Vec::new();
        for (&token, places) in &self.tokens {
            let mut letters = token.chars();
            let Some(first) = letters.next().filter(|_| token.chars().all(char::is_alphabetic))
            else {
                continue;
            };
            let small: String = first.to_lowercase().chain(letters).collect();
            let in_small = if small == token { 0 } else { self.places(&small).anywhere };
            if in_small > 0 && 10 * places.opening >= 8 * places.anywhere {
                found.push((std::cmp::Reverse(places.opening), token.to_lowercase()));
            }
        }
        found.sort_unstable();
        found.into_iter().take(FIRST_WORDS).map(|word| word.1).collect()
    }

    fn places(&self, token: &str) -> Places {
        self.tokens.get(token).copied().unwrap_or_default()
    }
}

/// A token without its final stop, if it has letters and ends in just one.
fn stem(token: &str) -> Option<&str> {
    let stem = token.strip_suffix('.')?;
    (stem.ends_with(char::is_alphabetic) && !stem.contains(char::is_whitespace)).then_some(stem)
}

fn is_word(token: &str) -> bool {
    token.contains(char::is_alphanumeric) && !(token.starts_with('-') && token.ends_with("B-"))
}

fn opens_quotation(token: &str) -> bool {
    matches!(token, ":" | "\"" | "``" | "„" | "“" | "«" | "»")
}

/// Whether a token is a few lower-case letters after an apostrophe or a hyphen.
fn is_clitic(token: &str) -> bool {
    token.strip_prefix(['\'', '’', '-']).is_some_and(|rest| {
        let is_spelt = |letter: char| letter.is_lowercase() || letter == '-';
        rest.ends_with(char::is_lowercase)
            && rest.chars().all(is_spelt)
            && rest.chars().filter(|&letter| letter != '-').count() <= CLITIC_LETTERS
    })
}
