//! Classes of unknown words: a shape, narrowed by a suffix or by the word's lower-case form.
//!
//! The classes form a tree: any word, each shape, then ever longer suffixes, for as long as enough
//! rare words of the treebank share them. A token belongs to the deepest class that fits it.
//! If the language asks for it, each class is divided again by the part of speech of the stem.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::signatures::signatures;
use super::stems::Stems;
use crate::grammar::Word;
use crate::names::{Id, Vocabulary};
use crate::{Result, id_type, store};

/// The most parts of speech that are told apart in stems.
const STEM_LABELS: usize = 5;
/// A class is divided for a kind of stem only if at least this share of its words should have it.
const LEAST_STEM_SHARE: f64 = 0.03;

const ANY: Class = Class(0);
const CAPITAL: &str = "capital";

id_type! {
    /// A class of unknown words.
    Class
}

/// How finely unknown words are classed.
#[derive(Clone, Copy, Debug)]
pub struct ClassOptions {
    /// The most characters in a suffix.
    pub longest_suffix: usize,
    /// The number of rare words that must share a suffix for it to get a class of its own.
    pub suffix_support: usize,
    /// The pseudo-count with which a class's tags are smoothed towards those of its parent class.
    pub parent_weight: f64,
    /// Whether classes are divided by the part of speech of the stem.
    pub uses_stems: bool,
}

impl Default for ClassOptions {
    fn default() -> Self {
        Self { longest_suffix: 4, suffix_support: 20, parent_weight: 3.0, uses_stems: false }
    }
}

/// The rules by which a token finds its class.
#[derive(Clone, Debug)]
pub(super) enum Scheme {
    /// By the token's shape and suffix, as this file defines them.
    ShapeAndSuffix,
    /// By those, and then by its stem.
    ShapeSuffixAndStem(Arc<Stems>),
    /// By the Berkeley parser's signatures, which `signatures.rs` defines.
    Berkeley,
}

/// A grammar's classes of unknown words. They are its last terminals.
#[derive(Clone, Debug)]
pub struct UnknownWords {
    pub(super) scheme: Scheme,
    /// The name of each class, such as `lower`, `lower:ing`, `lower:ler/VERB` or `capital=NN`.
    pub(super) keys: Vocabulary<Class>,
    /// For each class, the fraction of its probability that a single unknown token gets.
    pub(super) shares: Vec<f64>,
    /// For each known word that is in lower case, the class of its capitalized form. For other
    /// words the entry is [`ANY`].
    pub(super) capitalized: Vec<Class>,
    /// Whether the treebank mostly makes a hyphen inside a word a token of its own.
    pub splits_hyphens: bool,
    /// If this is set, a capitalized first word that the lexicon lacks is also looked up in lower
    /// case. The listed words, which are the function words sorted by id, are looked up that way
    /// anywhere in a sentence.
    pub caseless: Option<Vec<Word>>,
}

/// A known word, as evidence for the classes.
pub struct Evidence<'a> {
    /// The word's tags, each with its fraction of the word's occurrences.
    pub tags: Vec<(usize, f64)>,
    /// The label of its commonest tag.
    pub usual_label: &'a str,
    /// Its commonest tag.
    pub usual_tag: usize,
    /// Whether it is rare enough to resemble words never seen.
    pub rare: bool,
}

/// The counts of one class's tags while the classes are learned.
#[derive(Default)]
struct ClassCounts {
    parent: Class,
    tags: BTreeMap<usize, f64>,
    /// See [`ClassOptions::parent_weight`].
    parent_weight: f64,
    /// The sum of the counts in `tags`, plus `parent_weight` if the class has a parent.
    total: f64,
    /// The tags that are kept, with their probabilities, likeliest first.
    likely: Vec<(usize, f64)>,
}

impl ClassCounts {
    /// The smoothed probability of a tag in this class. `earlier` holds the classes with lower ids,
    /// which include its ancestors, and is empty for [`ANY`].
    fn prob(&self, tag: usize, earlier: &[Self]) -> f64 {
        let at = self.parent.index();
        let parent = earlier.get(at).filter(|parent| parent.total > 0.0);
        let lent =
            parent.map_or(0.0, |parent| self.parent_weight * parent.prob(tag, &earlier[..at]));
        (self.tags.get(&tag).unwrap_or(&0.0) + lent) / self.total
    }

    /// Fills in `total` and `likely`. A tag that the class only inherits can be likely only if it
    /// is likely in the parent. That saves a pass over thousands of tags for each of thousands of
    /// classes.
    fn settle(&mut self, earlier: &[Self], least: fn(f64) -> f64) {
        let inherited = earlier.get(self.parent.index()).map_or(&[][..], |parent| &parent.likely);
        let weight = if inherited.is_empty() { 0.0 } else { self.parent_weight };
        self.total = self.tags.values().sum::<f64>() + weight;
        let with_prob = |tag| (tag, self.prob(tag, earlier));
        let mut likely: Vec<_> = self.tags.keys().copied().map(with_prob).collect();
        let new = inherited.iter().filter(|(tag, _)| !self.tags.contains_key(tag));
        let mut new = new.map(|&(tag, _)| with_prob(tag)).peekable();
        let least = least(likely.iter().chain(new.peek()).map(|it| it.1).fold(0.0, f64::max));
        likely.retain(|&(_, prob)| prob >= least);
        likely.extend(new.take_while(|&(_, prob)| prob >= least));
        likely.sort_by(|a, b| b.1.total_cmp(&a.1));
        self.likely = likely;
    }
}

impl UnknownWords {
    /// Learns the classes of `words`, and for each class its tags with their probabilities. If a
    /// class's likeliest tag has the probability p, the tags below `least(p)` are left out.
    /// `labels` has the part of speech of each tag.
    pub fn learn(
        words: &Vocabulary<Word>,
        evidence: &[Evidence],
        labels: &[&str],
        options: ClassOptions,
        least: fn(f64) -> f64,
    ) -> (Self, Vec<Vec<(usize, f64)>>) {
        let ClassOptions { longest_suffix, suffix_support, parent_weight, uses_stems } = options;
        let mut keys = Vocabulary::<Class>::default();
        let mut counts = Vec::<ClassCounts>::new();
        let mut class = |key: &str, parent: Class, tags: &[(usize, f64)], again: bool| {
            let class = keys.intern(key);
            let new = class.index() == counts.len();
            if new {
                counts.push(ClassCounts { parent, parent_weight, ..ClassCounts::default() });
            }
            for &(tag, part) in tags.iter().filter(|_| new || again) {
                *counts[class.index()].tags.entry(tag).or_default() += part;
            }
            class
        };
        class("any", ANY, &[], false);

        let twin_key = |word: Word| format!("{CAPITAL}={}", evidence[word.index()].usual_label);
        let mut capitalized = vec![ANY; words.len()];
        for (word, text) in words.iter() {
            if text.starts_with(char::is_lowercase) && !text.contains(char::is_uppercase) {
                let parent = class(CAPITAL, ANY, &[], false);
                let usual = [(evidence[word.index()].usual_tag, 1.0)];
                capitalized[word.index()] = class(&twin_key(word), parent, &usual, false);
            }
        }

        let mut paths = Vec::new();
        let mut support = FxHashMap::<String, usize>::default();
        for (word, text) in words.iter().filter(|(word, _)| evidence[word.index()].rare) {
            let tags = &evidence[word.index()].tags;
            class("any", ANY, tags, true);
            if let Some(twin) = lower_case_twin(text, words, &capitalized) {
                class(&twin_key(twin), ANY, tags, true);
            } else {
                let path: Vec<String> = class_keys(text).take(1 + longest_suffix).collect();
                path.iter().for_each(|key| *support.entry(key.clone()).or_default() += 1);
                paths.push((path, tags));
            }
        }
        let mut by_suffix = BTreeSet::new();
        for (path, tags) in paths {
            let suffixes = path[1..].iter().take_while(|&key| support[key] >= suffix_support);
            path[..1].iter().chain(suffixes).fold(ANY, |parent, key| {
                let class = class(key, parent, tags, true);
                by_suffix.insert(class);
                class
            });
        }

        for at in 0..counts.len() {
            let (earlier, rest) = counts.split_at_mut(at);
            rest[0].settle(earlier, least);
        }
        let mut distributions: Vec<_> = counts.into_iter().map(|class| class.likely).collect();
        let mut scheme = Scheme::ShapeAndSuffix;
        if uses_stems {
            let stems = learn_stems(words, evidence);
            let given_label = stem_probabilities(&stems, words, evidence, labels);
            for class in by_suffix {
                let tags = distributions[class.index()].clone();
                // By Bayes' rule, taking the stem and the suffix to be independent given the tag.
                let with_stem = |stem: usize| {
                    let joint =
                        |&(tag, prob): &(usize, f64)| (tag, prob * given_label[labels[tag]][stem]);
                    let mut tags: Vec<_> = tags.iter().map(joint).collect();
                    let share: f64 = tags.iter().map(|it| it.1).sum();
                    let least =
                        share * least(tags.iter().map(|it| it.1 / share).fold(0.0, f64::max));
                    tags.retain(|it| it.1 >= least);
                    (tags, share)
                };
                distributions[class.index()] = with_stem(stems.labels.len()).0;
                for (stem, label) in stems.labels.iter().enumerate() {
                    let (tags, share) = with_stem(stem);
                    if share >= LEAST_STEM_SHARE {
                        keys.fresh(&key_with_stem(keys.text(class), label));
                        distributions.push(tags);
                    }
                }
            }
            scheme = Scheme::ShapeSuffixAndStem(stems.into());
        }
        let shares = vec![1.0; keys.len()];
        (
            Self { scheme, keys, shares, capitalized, splits_hyphens: false, caseless: None },
            distributions,
        )
    }

    /// The classes of a Berkeley grammar, whose `names` are appended to the known `words`.
    /// Berkeley's weights are already those of a single token, so every share is 1. A token that
    /// fits no class gets the first.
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

    /// Sets the classes' shares, and appends their names to the known `words`.
    pub fn finish(&mut self, shares: Vec<f64>, words: &mut Vocabulary<Word>) {
        self.shares = shares;
        for (_, key) in self.keys.iter() {
            let mut name = format!("<unknown:{key}>");
            while words.get(&name).is_some() {
                name.push('>');
            }
            words.intern(&name);
        }
    }

    /// Checks a loaded model against the terminals of its grammar.
    pub(super) fn validate(&self, words: &Vocabulary<Word>) -> Result<()> {
        let classes = self.keys.len();
        let sound = classes > 0
            && self.shares.len() == classes
            && self.capitalized.len() + classes == words.len()
            && self.shares.iter().all(|&share| share > 0.0 && share <= 1.0)
            && self.capitalized.iter().all(|class| class.index() < classes);
        sound.then_some(()).ok_or_else(|| store::damaged("its word classes do not fit its words"))
    }

    /// The number of known words, which is also the position of the first class.
    pub fn known_words(&self) -> usize {
        self.capitalized.len()
    }

    pub(super) fn is_class(&self, word: Word) -> bool {
        word.index() >= self.known_words()
    }

    /// The fraction of a class's probability that a single unknown token gets.
    pub(super) fn share(&self, class: Word) -> f64 {
        self.shares[class.index() - self.known_words()]
    }

    /// The known lower-case word that a capitalized token stands for, if [`UnknownWords::caseless`]
    /// allows that here.
    pub(super) fn lowered(
        &self,
        token: &str,
        words: &Vocabulary<Word>,
        first: bool,
    ) -> Option<Word> {
        let caseless = self.caseless.as_ref()?;
        let twin = lower_case_twin(token, words, &self.capitalized)?;
        (first || caseless.binary_search(&twin).is_ok()).then_some(twin)
    }

    /// The terminal of a token's class. Only Berkeley's classes tell a `first` word from others.
    pub fn classify(&self, token: &str, words: &Vocabulary<Word>, first: bool) -> Word {
        let class = match self.scheme {
            Scheme::Berkeley => signatures(token, words, first).find_map(|key| self.keys.get(&key)),
            _ => match lower_case_twin(token, words, &self.capitalized) {
                Some(twin) => Some(self.capitalized[twin.index()]),
                None => (class_keys(token).map_while(|key| self.keys.get(&key)).last())
                    .map(|class| self.with_stem(class, token).unwrap_or(class)),
            },
        };
        let class = class.unwrap_or(ANY);
        Word::new(self.known_words() + class.index())
    }

    /// The division of a class that a token's stem puts it in, if there is one.
    fn with_stem(&self, class: Class, token: &str) -> Option<Class> {
        let Scheme::ShapeSuffixAndStem(stems) = &self.scheme else { return None };
        self.keys.get(&key_with_stem(self.keys.text(class), &stems.labels[stems.label_of(token)?]))
    }
}

fn key_with_stem(key: &str, label: &str) -> String {
    format!("{key}/{label}")
}

/// The stems of the known words, for the parts of speech that most rare words have.
fn learn_stems(words: &Vocabulary<Word>, evidence: &[Evidence]) -> Stems {
    let mut counts = BTreeMap::<&str, usize>::new();
    evidence
        .iter()
        .filter(|it| it.rare)
        .for_each(|it| *counts.entry(it.usual_label).or_default() += 1);
    let mut labels: Vec<_> = counts.keys().map(|&label| label.to_owned()).collect();
    labels.sort_by_key(|label| Reverse(counts[label.as_str()]));
    labels.truncate(STEM_LABELS);
    let place =
        |word: &Evidence| labels.iter().take_while(|it| *it != word.usual_label).count() as u8;
    let of_words = evidence.iter().map(place).collect();
    Stems::new(labels, of_words, words)
}

/// For each part of speech, how likely its rare words are to have each kind of stem, or lastly none.
fn stem_probabilities<'a>(
    stems: &Stems,
    words: &Vocabulary<Word>,
    evidence: &[Evidence],
    labels: &[&'a str],
) -> FxHashMap<&'a str, Vec<f64>> {
    let none = stems.labels.len();
    let mut counts: FxHashMap<_, _> = labels.iter().map(|&it| (it, vec![0.5; none + 1])).collect();
    for ((_, text), word) in words.iter().zip(evidence).filter(|it| it.1.rare) {
        let stem = stems.label_of(text).unwrap_or(none);
        for &(tag, part) in &word.tags {
            counts.entry(labels[tag]).and_modify(|counts| counts[stem] += part);
        }
    }
    for counts in counts.values_mut() {
        let total: f64 = counts.iter().sum();
        counts.iter_mut().for_each(|count| *count /= total);
    }
    counts
}

/// If a token starts with a capital and its lower-case form is a known word, returns that word.
fn lower_case_twin(token: &str, words: &Vocabulary<Word>, capitalized: &[Class]) -> Option<Word> {
    let twin =
        token.starts_with(char::is_uppercase).then(|| words.get(&token.to_lowercase()))??;
    capitalized.get(twin.index()).is_some_and(|&class| class != ANY).then_some(twin)
}

/// The keys of the classes that may fit a token, from its shape to its longest suffix.
fn class_keys(token: &str) -> impl Iterator<Item = String> {
    let shape = shape(token);
    let mut suffix = String::new();
    let mut letters = token.chars();
    // The first letter is never part of a suffix, so that a stem is left.
    letters.next();
    let letters = letters
        .rev()
        .take_while(|letter| !letter.is_ascii_punctuation() && !letter.is_whitespace());
    std::iter::once(shape.clone()).chain(letters.map(move |letter| {
        let plain = letter.to_lowercase().next().unwrap_or(letter);
        suffix.insert(0, if letter.is_numeric() { '0' } else { plain });
        format!("{shape}:{suffix}")
    }))
}

fn shape(token: &str) -> String {
    let capitals = token.matches(char::is_uppercase).count();
    let digits = token.contains(char::is_numeric);
    let letters = match (capitals, token.contains(char::is_lowercase)) {
        (0, true) => "lower",
        (1, true) if token.starts_with(char::is_uppercase) => CAPITAL,
        (_, true) => "mixed",
        (1.., false) => "upper",
        _ if token.contains(char::is_alphabetic) => "uncased",
        _ => return if digits { "number" } else { "symbol" }.to_owned(),
    };
    let digit = if digits { "+digit" } else { "" };
    let hyphen = if token.contains('-') { "+hyphen" } else { "" };
    [letters, digit, hyphen].concat()
}
