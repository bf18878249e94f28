//! A lexicon that knows how English words inflect, for trees with Penn tags.
//!
//! A word's counts under each tag are smoothed in three ways:
//!
//! - A lemma seen n times shares a part κ / (n + κ) of its uses among all its forms, as lemmas of
//!   its part of speech usually do. So a verb seen only as *ate* also has *eats* and *eaten*.
//! - A rare word borrows the tags of its class of unknown words, as in any treebank grammar.
//! - A tag that the dictionary rules out is taken for a mistake, and nearly dropped.
//!
//! A verb's count under a tag is then divided among the frames, by its [`preferences`].

mod combinations;
mod inflections;
mod preferences;
mod spelling;
mod tags;

use std::collections::BTreeMap;

pub use combinations::missing_combinations;
pub use inflections::Inflections;
use preferences::{Counts, Preferences};
use smallvec::smallvec;
use spelling::Spellings;
use tags::Tags;

use super::smoothing::{ALPHA, EMPTY_CLASS, RARE, splits_hyphens};
use super::weights::{LEAST_PROB, Weights, least_kept, merge, merged, normalized, total};
use crate::grammar::lexicon::{Evidence, UnknownWords};
use crate::grammar::{Item, Rule, Symbol, Word};
use crate::names::{Id, Vocabulary};
use crate::parallel::Job;
use crate::{Error, Grammar, Result, Treebank};

const KAPPA: f64 = 2.0;
/// What is left of a count under a tag that the dictionary rules out.
const MISTAKEN: f64 = 0.01;
/// A name such as *Will* is also its lower-case word, as often as this part of that word's uses.
const AS_FIRST_WORD: f64 = 0.03;
/// The share of its class that an unknown token gets, in uses. No known word gets fewer.
const LEAST_USES: f64 = ALPHA / (1.0 + ALPHA);

/// How to smooth.
#[derive(Clone, Copy, Debug)]
pub struct EnglishLexicon<'a> {
    /// A dictionary. Without one, verbs' lemmas are guessed from their spelling.
    pub inflections: Option<&'a Inflections>,
    /// Whether the forms of a verb share their frames.
    pub frames_by_lemma: bool,
}

/// Whose frames a verb has.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verb {
    Lemma(usize),
    Form(String),
}

/// For each word, its counts by tag.
type Entries = BTreeMap<String, Weights>;

impl EnglishLexicon<'_> {
    /// The words of the trees, as rules of the symbols of `counts`, weighted by smoothed counts.
    pub fn smooth(
        &self,
        counts: &Grammar,
        banks: &[(&Treebank, f64)],
        job: &Job,
    ) -> Result<Grammar> {
        let tags = Tags::new(counts);
        if !tags.tags.iter().any(|tag| tag.label.starts_with("VB")) || !has_verb_phrases(counts) {
            let problem =
                "the features and inflections of English need Penn labels, such as VP and VBD";
            return Err(Error::Input(problem.into()));
        }
        let spellings = Spellings::count(counts, &tags, banks, job)?;
        let by_tag = |uses: &Weights| merged(uses.iter().map(|it| (tags.places[it.0].0, it.1)));
        let seen: Entries =
            spellings.known.iter().map(|(word, uses)| (word.clone(), by_tag(uses))).collect();
        let guessed;
        let inflections = match self.inflections {
            Some(inflections) => inflections,
            None => {
                guessed = Inflections::guessed(seen.iter().flat_map(|(word, uses)| {
                    uses.iter().map(|&(tag, _)| (word.as_str(), tags.tags[tag].label))
                }));
                &guessed
            }
        };
        let by_lemma = self.frames_by_lemma;
        let facts = Facts { tags: &tags, seen: &seen, inflections, by_lemma };
        let verbs = facts.verbs(&spellings.known);
        let preferences = Preferences::new(&tags, verbs.values());
        let frames = |word: &str, tag: usize| {
            let verb = tags.tags[tag].has_frames().then(|| verbs.get(&facts.verb(word, tag)));
            verb.flatten().map_or(&[][..], Vec::as_slice)
        };
        job.check()?;
        let entries = facts.shared(|word, tag| preferences.passiveness(frames(word, tag)));

        let mut words = Vocabulary::<Word>::default();
        entries.keys().for_each(|word| _ = words.intern(word));
        let uses: Vec<f64> =
            entries.keys().map(|w| seen.get(w).map_or(0.0, |it| total(it))).collect();
        let (mut unknown, classes) =
            UnknownWords::learn(&words, &facts.evidence(&entries, &uses), least_kept);
        let classes: Vec<Weights> =
            classes.into_iter().map(|tags| normalized(merged(tags.into_iter()))).collect();
        let class_of = |word: &str| unknown.classify(word, &words).index() - words.len();

        let mut rules = Vec::new();
        let mut add = |word: usize, text: &str, counts: Weights| {
            for (tag, count) in counts {
                for (symbol, prob) in preferences.symbols(&tags.tags[tag], frames(text, tag)) {
                    let (lhs, rhs) = (Symbol::new(symbol), smallvec![Item::Word(Word::new(word))]);
                    rules.push(Rule { lhs, rhs, prob: count * prob });
                }
            }
        };
        let mut seen_once = vec![0.0; classes.len()];
        for (word, text) in entries.keys().enumerate() {
            job.check()?;
            let class = class_of(text);
            seen_once[class] += f64::from(uses[word] == 1.0);
            add(word, text, facts.with_borrowed(text, &entries, &classes[class]));
        }
        let mut of_classes = vec![Weights::new(); classes.len()];
        for (word, uses) in &spellings.unknown {
            of_classes[class_of(word)].extend(by_tag(uses));
        }
        let mut shares = Vec::new();
        for (class, mut counts) in of_classes.into_iter().enumerate() {
            let once = EMPTY_CLASS.max(seen_once[class]);
            counts.extend(classes[class].iter().map(|&(tag, prob)| (tag, once * prob)));
            merge(&mut counts);
            shares.push(LEAST_USES / total(&counts));
            add(words.len() + class, "", counts);
        }
        keep_tags_in_use(&mut rules, &spellings, &words, counts.symbols.len());

        let is_function_word = |counts: &Weights| {
            let closed = counts.iter().filter(|&&(tag, _)| !tags.tags[tag].is_open);
            2.0 * closed.map(|&(_, count)| count).sum::<f64>() > total(counts)
        };
        let caseless = entries.values().enumerate().filter(|(_, counts)| is_function_word(counts));
        unknown.caseless = Some(caseless.map(|(word, _)| Word::new(word)).collect());
        unknown.splits_hyphens = splits_hyphens(&words, &uses);
        unknown.finish(shares, &mut words);
        let (symbols, roles, start) = (counts.symbols.clone(), counts.roles.clone(), counts.start);
        Ok(Grammar {
            symbols,
            roles,
            words,
            rules,
            start,
            unknown: Some(unknown),
            ..Grammar::default()
        })
    }
}

fn has_verb_phrases(grammar: &Grammar) -> bool {
    let mut labels = grammar.symbols.iter().filter_map(|(symbol, _)| grammar.shown(symbol));
    labels.any(|label| label.starts_with("VP"))
}

/// Gives a symbol whose frame is too rare for every verb the words that it was seen with.
fn keep_tags_in_use(
    rules: &mut Vec<Rule>,
    spellings: &Spellings,
    words: &Vocabulary<Word>,
    symbols: usize,
) {
    let mut has_words = vec![false; symbols];
    rules.iter().for_each(|rule| has_words[rule.lhs.index()] = true);
    for (text, uses) in &spellings.known {
        for &(symbol, prob) in uses.iter().filter(|&&(symbol, _)| !has_words[symbol]) {
            let rhs = words.get(text).map(Item::Word).into_iter().collect();
            rules.push(Rule { lhs: Symbol::new(symbol), rhs, prob });
        }
    }
}

/// What the trees and the dictionary say.
struct Facts<'a> {
    tags: &'a Tags<'a>,
    seen: &'a Entries,
    inflections: &'a Inflections,
    by_lemma: bool,
}

impl Facts<'_> {
    /// The lemma of a word under a tag: of several, the one whose forms are commonest.
    fn lemma(&self, word: &str, tag: usize) -> Option<usize> {
        let uses = |&lemma: &usize| {
            let forms = self.inflections.forms(lemma).iter();
            forms.filter_map(|form| self.seen.get(&*form.0)).map(|it| total(it) as u64).sum::<u64>()
        };
        let tag = Some(&self.tags.tags[tag]).filter(|tag| tag.is_open)?;
        let lemmas: Vec<_> = self.inflections.lemmas_of(word, tag.label).collect();
        if lemmas.len() > 1 { lemmas.into_iter().max_by_key(uses) } else { lemmas.first().copied() }
    }

    fn verb(&self, word: &str, tag: usize) -> Verb {
        let word = word.to_lowercase();
        self.lemma(&word, tag).filter(|_| self.by_lemma).map_or(Verb::Form(word), Verb::Lemma)
    }

    /// Each verb's counts of frames, from the words' counts by symbol.
    fn verbs(&self, words: &BTreeMap<String, Weights>) -> BTreeMap<Verb, Counts> {
        let mut verbs = BTreeMap::new();
        for (word, &(symbol, count)) in
            words.iter().flat_map(|(w, it)| it.iter().map(move |u| (w, u)))
        {
            if let (tag, Some(frame)) = self.tags.places[symbol] {
                let none = || vec![[0.0; 2]; self.tags.frames.len()];
                let counts = verbs.entry(self.verb(word, tag)).or_insert_with(none);
                counts[frame][usize::from(self.tags.tags[tag].is_passive)] += count;
            }
        }
        verbs
    }

    /// The counts without mistakes, and after each lemma has shared some among its forms.
    fn shared(&self, passiveness: impl Fn(&str, usize) -> f64) -> Entries {
        let tags = &self.tags.tags;
        let (mut entries, mut lemmas) = (Entries::new(), BTreeMap::<usize, Weights>::new());
        for (word, uses) in self.seen {
            for &(tag, count) in uses {
                if let Some(lemma) = self.lemma(word, tag) {
                    lemmas.entry(lemma).or_default().push((tag, count));
                }
            }
        }
        // Each lemma has one vote on how often its part of speech takes each tag.
        let mut usual = vec![0.0; tags.len()];
        for (tag, vote) in lemmas.values().flat_map(|uses| normalized(uses.clone())) {
            usual[tag] += vote;
        }
        let kept = |lemma: usize| total(&lemmas[&lemma]) / (total(&lemmas[&lemma]) + KAPPA);
        for (word, uses) in self.seen {
            let counts = uses.iter().map(|&(tag, count)| {
                let is_mistaken = tags[tag].is_open
                    && 2.0 * count <= total(uses)
                    && self.inflections.rules_out(word, tags[tag].label);
                let part = self.lemma(word, tag).map_or(1.0, kept);
                (tag, count * if is_mistaken { MISTAKEN } else { part })
            });
            entries.insert(word.clone(), counts.collect());
        }
        for &lemma in lemmas.keys() {
            let mut forms = Vec::new();
            for (form, label) in self.inflections.forms(lemma) {
                for tag in (0..tags.len()).filter(|&tag| tags[tag].label == *label) {
                    let voice = if tags[tag].is_passive { passiveness(form, tag) } else { 1.0 };
                    forms.push(((form, tag), usual[tag] * voice));
                }
            }
            // A noun such as "time" has a tag of its own, and gets no second one.
            forms.retain(|&((form, tag), _)| {
                let mut uses = self.seen.get(&**form).into_iter().flatten().map(|it| &tags[it.0]);
                !uses.any(|other| !other.is_open && other.label == tags[tag].label)
            });
            let all = total(&forms);
            for ((form, tag), weight) in
                forms.into_iter().filter(|it| it.1 > LEAST_PROB * all / 2.0)
            {
                let count = KAPPA * kept(lemma) * weight / all;
                entries.entry(form.to_string()).or_default().push((tag, count));
            }
        }
        entries.values_mut().for_each(merge);
        entries
    }

    /// What each entry, seen as often as `uses` says, teaches the classes of unknown words.
    fn evidence(&self, entries: &Entries, uses: &[f64]) -> Vec<Evidence<'_>> {
        let open = |word: &String| {
            let seen = self.seen.get(word).into_iter().flatten().copied();
            normalized(seen.filter(|&(tag, _)| self.tags.tags[tag].is_open).collect())
        };
        let open: Vec<Weights> = entries.keys().map(open).collect();
        let teachers = open.iter().zip(uses).filter(|(tags, _)| !tags.is_empty());
        let rare = teachers.map(|(_, &uses)| uses).fold(f64::INFINITY, f64::min).max(RARE);
        let evidence = entries.values().zip(open).zip(uses).map(|((counts, tags), &uses)| {
            let is_open = |it: &&(usize, f64)| self.tags.tags[it.0].is_open;
            let commonest = |a: &&(usize, f64), b: &&(usize, f64)| a.1.total_cmp(&b.1);
            let usual = counts.iter().filter(is_open).max_by(commonest);
            let usual_tag = usual.or(counts.iter().max_by(commonest)).map_or(0, |it| it.0);
            let rare = uses <= rare && !tags.is_empty();
            Evidence { tags, usual_label: self.tags.tags[usual_tag].label, usual_tag, rare }
        });
        evidence.collect()
    }

    /// An entry's counts, with the tags that it borrows from its class and its lower-case form.
    fn with_borrowed(&self, word: &str, entries: &Entries, of_class: &Weights) -> Weights {
        let (mut counts, tags) = (entries[word].clone(), &self.tags.tags);
        let uses = total(&counts).max(LEAST_USES);
        let least = LEAST_PROB * uses.max(1.0).sqrt();
        let is_lent = |&&(tag, prob): &&(usize, f64)| {
            prob >= least && tags[tag].is_open && !self.inflections.rules_out(word, tags[tag].label)
        };
        let weight = ALPHA * total(&counts).min(1.0);
        counts.extend(of_class.iter().filter(is_lent).map(|&(tag, prob)| (tag, weight * prob)));
        let scale = uses / total(&counts);
        counts.iter_mut().for_each(|(_, count)| *count *= scale);
        let lower = word.to_lowercase();
        if let Some(twin) = entries.get(&lower).filter(|_| lower != word) {
            let common = twin.iter().filter(|&&(_, count)| count > LEAST_PROB * total(twin));
            counts.extend(common.map(|&(tag, count)| (tag, AS_FIRST_WORD * count)));
        }
        merged(counts.into_iter())
    }
}
