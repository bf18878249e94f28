//! Classes of unknown words, and word choices, in saved grammars.

use serde::{Deserialize, Serialize};

use super::choices::WordChoices;
use super::classes::{Class, Scheme, UnknownWords};
use super::factored::{FactoredTable, WordTag};
use super::signatures::is_signature;
use super::stems::Stems;
use crate::Result;
use crate::grammar::{Grammar, Item, Symbol, Word};
use crate::names::{Id, Vocabulary};
use crate::rows::Rows;

#[derive(Serialize, Deserialize)]
pub struct UnknownWordsV1 {
    keys: Vocabulary<Class>,
    shares: Vec<f64>,
    capitalized: Vec<u32>,
    splits_hyphens: bool,
}

#[derive(Serialize, Deserialize)]
pub struct UnknownWordsV2 {
    classes: UnknownWordsV1,
    caseless: Option<Vec<u32>>,
}

#[derive(Serialize, Deserialize)]
pub struct UnknownWordsV3 {
    scheme: SchemeV3,
    rest: UnknownWordsV2,
}

#[derive(Serialize, Deserialize)]
enum SchemeV3 {
    ShapeAndSuffix,
    Berkeley,
    /// The parts of speech of stems, and the place among them of each known word's.
    ShapeSuffixAndStem(Vec<String>, Vec<u8>),
}

impl From<UnknownWordsV1> for UnknownWordsV2 {
    fn from(classes: UnknownWordsV1) -> Self {
        Self { classes, caseless: None }
    }
}

impl From<UnknownWordsV2> for UnknownWordsV3 {
    /// Before version 3, only the names of the classes showed that they were Berkeley's.
    fn from(rest: UnknownWordsV2) -> Self {
        let is_berkeley = rest.classes.keys.iter().next().is_some_and(|key| is_signature(key.1));
        Self {
            scheme: if is_berkeley { SchemeV3::Berkeley } else { SchemeV3::ShapeAndSuffix },
            rest,
        }
    }
}

impl From<&UnknownWords> for UnknownWordsV3 {
    fn from(unknown: &UnknownWords) -> Self {
        let classes = UnknownWordsV1 {
            keys: unknown.keys.clone(),
            shares: unknown.shares.clone(),
            capitalized: unknown.capitalized.iter().map(|class| class.0).collect(),
            splits_hyphens: unknown.splits_hyphens,
        };
        let numbers = |words: &Vec<Word>| words.iter().map(|word| word.0).collect();
        let scheme = match &unknown.scheme {
            Scheme::ShapeAndSuffix => SchemeV3::ShapeAndSuffix,
            Scheme::Berkeley => SchemeV3::Berkeley,
            Scheme::ShapeSuffixAndStem(stems) => {
                SchemeV3::ShapeSuffixAndStem(stems.labels.clone(), stems.of_words.clone())
            }
        };
        let caseless = unknown.caseless.as_ref().map(numbers);
        Self { scheme, rest: UnknownWordsV2 { classes, caseless } }
    }
}

impl UnknownWordsV3 {
    /// The classes, if they fit the terminals of their grammar.
    pub fn open(self, words: &Vocabulary<Word>) -> Result<UnknownWords> {
        let UnknownWordsV1 { keys, shares, capitalized, splits_hyphens } = self.rest.classes;
        let unknown = UnknownWords {
            scheme: match self.scheme {
                SchemeV3::ShapeAndSuffix => Scheme::ShapeAndSuffix,
                SchemeV3::Berkeley => Scheme::Berkeley,
                SchemeV3::ShapeSuffixAndStem(labels, of_words) => {
                    Scheme::ShapeSuffixAndStem(Stems::new(labels, of_words, words).into())
                }
            },
            keys,
            shares,
            capitalized: capitalized.into_iter().map(Class).collect(),
            splits_hyphens,
            caseless: self.rest.caseless.map(|words| words.into_iter().map(Word).collect()),
        };
        unknown.validate(words).map(|()| unknown)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct WordChoicesV2(Option<FactoredV2>);

impl From<&WordChoices> for WordChoicesV2 {
    fn from(choices: &WordChoices) -> Self {
        Self(choices.0.as_deref().map(FactoredV2::new))
    }
}

impl WordChoicesV2 {
    /// Gives `grammar` these choices, if they fit it. Its lexical rules are then for any word.
    pub fn add_to(self, grammar: &mut Grammar) -> Option<()> {
        if let Some(table) = self.0 {
            grammar.word_choices = WordChoices::of(table.open(grammar)?);
            let lexical = grammar.rules.iter_mut().filter(|rule| rule.is_lexical());
            lexical.for_each(|rule| rule.rhs[0] = Item::AnyWord);
        }
        Some(())
    }
}

/// A list of lists of (number, weight), by column.
#[derive(Serialize, Deserialize)]
struct ListsV2 {
    lengths: Vec<u32>,
    numbers: Vec<u32>,
    weights: Vec<f32>,
}

#[derive(Serialize, Deserialize)]
struct FactoredV2 {
    subtags: ListsV2,
    tags: ListsV2,
    shared: Vec<f32>,
    own: ListsV2,
}

fn is_weight(weight: f32) -> bool {
    weight.is_finite() && weight >= 0.0
}

impl ListsV2 {
    fn new<T>(rows: &Rows<T>, pair: impl Fn(&T) -> (u32, f32)) -> Self {
        let (numbers, weights) = rows.entries().iter().map(pair).unzip();
        Self { lengths: rows.iter().map(|row| row.len() as u32).collect(), numbers, weights }
    }

    /// The lists, if `entry` accepts each pair.
    fn open<T>(self, mut entry: impl FnMut(u32, f32) -> Option<T>) -> Option<Rows<T>> {
        let (mut rows, mut pairs) = (Rows::default(), self.numbers.into_iter().zip(self.weights));
        for length in self.lengths {
            for _ in 0..length {
                let (number, weight) = pairs.next().filter(|pair| is_weight(pair.1))?;
                rows.add(entry(number, weight)?);
            }
            rows.end_row();
        }
        Some(rows)
    }
}

impl FactoredV2 {
    fn new(table: &FactoredTable) -> Self {
        Self {
            subtags: ListsV2::new(&table.subtags, |&(symbol, prior)| (symbol.0, prior)),
            tags: ListsV2::new(&table.tags, |entry| (entry.tag, entry.prob)),
            shared: table.tags.entries().iter().map(|entry| entry.shared).collect(),
            own: ListsV2::new(&table.own, |&(place, weight)| (place.into(), weight)),
        }
    }

    fn open(self, grammar: &Grammar) -> Option<FactoredTable> {
        let mut is_subtag = vec![false; grammar.symbols.len()];
        let subtags = self.subtags.open(|symbol, prior| {
            let is_new = !std::mem::replace(is_subtag.get_mut(symbol as usize)?, true);
            is_new.then_some((Symbol(symbol), prior))
        })?;
        let mut shared = self.shared.into_iter();
        let tags = self.tags.open(|tag, prob| {
            let shared = shared.next().filter(|&shared| is_weight(shared))?;
            ((tag as usize) < subtags.len() && prob > 0.0).then_some(WordTag { tag, prob, shared })
        })?;
        let own = self.own.open(|place, weight| Some((u16::try_from(place).ok()?, weight)))?;
        let fits = |(entry, own): (&WordTag, &[(u16, f32)])| {
            let size = subtags[entry.tag as usize].len();
            own.is_sorted_by(|a, b| a.0 < b.0)
                && own.last().is_none_or(|last| usize::from(last.0) < size)
        };
        let rules_fit = grammar.rules.iter().all(|rule| match rule.rhs[..] {
            [Item::Word(word)] => word == Word(0) && is_subtag[rule.lhs.index()],
            _ => rule.children().count() == rule.rhs.len(),
        });
        let sound = rules_fit
            && tags.len() == grammar.words.len()
            && own.len() == tags.entries().len()
            && subtags.iter().all(|tag| tag.len() <= usize::from(u16::MAX))
            && tags.entries().iter().zip(own.iter()).all(fits);
        sound.then(|| FactoredTable::new(subtags, tags, own))
    }
}
