//! Estimating P(word | tag): for words seen with a tag, words never seen with it, and unknown words.
//!
//! Here a *tag* is a group of symbols whose words are smoothed together, such as the refinements of
//! `VBD`. The steps in brackets are taken only with a [`Language`].
//!
//! | step | file |
//! |---|---|
//! | Group the symbols into tags | `tags` |
//! | Count each word's uses (and fold capitals that mean nothing) | `entries` |
//! | (Share each lemma's uses among its inflected forms) | `paradigms` |
//! | Learn classes of unknown words from the rare words | here, and [`UnknownWords::learn`] |
//! | Let each word borrow tags that it was never seen with | `borrowing` |
//! | Divide a word's count under a tag among the tag's symbols | `refinements`, (`preferences`) |
//!
//! A class k counts as often as its words seen once, n(k) (Good 1953), and one token's share of it
//! is α / ((1 + α) n(k)). That is just what borrowing grants a word seen once under a tag that it
//! never had, so no unknown word is likelier than such a word, under any tag.

mod borrowing;
mod entries;
mod paradigms;
mod preferences;
mod refinements;
mod tags;

use std::borrow::Cow;

use borrowing::{ALPHA, Borrowing};
use entries::{Entries, Entry};
use paradigms::Paradigms;
use preferences::Preferences;
use refinements::Refinements;
use smallvec::smallvec;
use tags::Tags;

use super::counting::count_rules;
use super::weights::{FOR_FINE_TAGS, Weights, least_kept, merge, merged, normalized, total};
use crate::grammar::lexicon::{Evidence, UnknownWords};
use crate::grammar::{Item, Rule, Symbol, Word};
use crate::language::{Inflections, Language};
use crate::names::{Id, Vocabulary};
use crate::parallel::Job;
use crate::{Error, Grammar, Result, Treebank};

/// Words seen at most this often teach the classes.
const RARE: f64 = 3.0;
/// The count of a class that no word seen once falls in.
const EMPTY_CLASS: f64 = 0.5;
/// The same where classes are divided by stems, which makes most of them empty.
const EMPTY_STEM_CLASS: f64 = 0.1;

/// What estimation may use of the trees' language.
#[derive(Clone, Copy)]
pub struct LanguageOptions<'a> {
    /// The language.
    pub language: &'a dyn Language,
    /// A dictionary of inflections. Without one, the language guesses the lemmas.
    pub dictionary: Option<&'a Inflections>,
    /// Whether the language itself has marked the trees, so that their labels have its features.
    pub has_features: bool,
    /// Whether subcategorization frames are counted for each lemma, and not for each word form.
    pub frames_by_lemma: bool,
}

/// Smooths the lexical rules of a grammar whose weights are counts, and adds classes of unknown
/// words. Each symbol keeps its total count, and no other rule may hold a word.
///
/// `banks` are the weighted trees that were counted. They may be left out if there is no language
/// and each tree counted once.
pub fn smooth_lexicon(
    counts: Grammar,
    banks: &[(&Treebank, f64)],
    options: Option<&LanguageOptions>,
    job: &Job,
) -> Result<Grammar> {
    let Smoothed { words, unknown, by_symbol } = smooth(&counts, banks, options, job)?;
    let mut uses = vec![0.0; by_symbol.len()];
    let lexical = counts.rules.iter().filter(|rule| rule.is_lexical());
    lexical.for_each(|rule| uses[rule.lhs.index()] += rule.prob);
    let mut rules = counts.rules;
    rules.retain(|rule| !rule.is_lexical());
    for (symbol, words) in by_symbol.iter().enumerate() {
        let scale = uses[symbol] / total(words);
        rules.extend(words.iter().map(|&(word, count)| Rule {
            lhs: Symbol::new(symbol),
            rhs: smallvec![Item::Word(word)],
            prob: count * scale,
        }));
    }
    Ok(Grammar { words, rules, unknown: Some(unknown), ..counts })
}

struct Smoothed {
    /// The known words, and then the classes.
    words: Vocabulary<Word>,
    unknown: UnknownWords,
    /// For each symbol, its terminals with their smoothed counts.
    by_symbol: Vec<Vec<(Word, f64)>>,
}

fn smooth(
    counts: &Grammar,
    banks: &[(&Treebank, f64)],
    options: Option<&LanguageOptions>,
    job: &Job,
) -> Result<Smoothed> {
    // Smoothing asks how often a word was seen, so here every tree counts once.
    let unweighted: Vec<_> = banks.iter().map(|&(bank, _)| (bank, 1.0)).collect();
    let (tags, mut entries);
    if let Some(options) = options {
        tags = Tags::by_features(counts, options.language, options.has_features)?;
        entries = Entries::folding_capitals(counts, &tags, &unweighted, job)?;
    } else {
        tags = Tags::by_label(counts);
        entries = match banks.iter().all(|bank| bank.1 == 1.0) {
            true => Entries::of_rules(counts, &tags),
            false => Entries::of_rules(&count_rules(&unweighted, job)?, &tags),
        };
    }
    if entries.words.is_empty() {
        return Err(Error::Input("the trees have no words".into()));
    }

    let inflections = options.map(|options| inflections(options, &entries, &tags));
    let paradigms = options
        .zip(inflections.as_deref())
        .map(|(options, inflections)| Paradigms::new(inflections, *options, &tags, &entries));
    let preferences = options.zip(paradigms.as_ref()).map(|(options, paradigms)| {
        let lemmas = options.frames_by_lemma.then_some(paradigms);
        Preferences::new(&tags, &entries, lemmas, options.language.basic_frames())
    });
    if let Some((paradigms, preferences)) = paradigms.as_ref().zip(preferences.as_ref()) {
        job.check()?;
        entries = paradigms.shared(entries, |word, tag| preferences.passiveness(word, tag));
    }

    let classes = options.map(|options| options.language.word_classes()).unwrap_or_default();
    let has_fine_tags = options.is_some_and(|options| options.language.has_fine_tags());
    let least = if has_fine_tags { |prob| FOR_FINE_TAGS * least_kept(prob) } else { least_kept };
    let labels: Vec<_> = (0..tags.len()).map(|tag| tags[tag].label).collect();
    let (mut unknown, class_tags) =
        UnknownWords::learn(&entries.words, &evidence(&entries, &tags), &labels, classes, least);
    let class_tags: Vec<Weights> =
        class_tags.into_iter().map(|tags| normalized(merged(tags.into_iter()))).collect();
    let known = entries.words.len();
    let class_of = |text: &str| unknown.classify(text, &entries.words, false).index() - known;

    let borrowing = Borrowing::new(&entries, &tags, paradigms.as_ref(), has_fine_tags);
    let mut refinements = Refinements::new(&entries, &tags);
    let mut by_symbol = vec![Vec::new(); counts.symbols.len()];
    let mut add = |word: Word, text: &str, by_tag: Weights, seen: &[(usize, f64)]| {
        for (tag, count) in by_tag {
            let add = |symbol: usize, count: f64| by_symbol[symbol].push((word, count));
            match preferences.as_ref().filter(|_| tags[tag].has_frames()) {
                Some(preferences) => preferences.divide(text, tag, count, add),
                None => refinements.divide(seen, tag, count, add),
            }
        }
    };
    let mut seen_once = vec![0.0; class_tags.len()];
    for (word, text, entry) in entries.iter() {
        job.check()?;
        let class = class_of(text);
        seen_once[class] += f64::from(entry.uses() == 1.0);
        add(word, text, borrowing.with_borrowed(text, entry, &class_tags[class]), &entry.by_symbol);
    }
    let mut class_counts = vec![Weights::new(); class_tags.len()];
    for (text, by_tag) in &entries.read_as_unknown {
        class_counts[class_of(text)].extend(by_tag);
    }
    let mut shares = Vec::with_capacity(class_tags.len());
    for (class, mut by_tag) in class_counts.into_iter().enumerate() {
        let count =
            seen_once[class].max(if classes.uses_stems { EMPTY_STEM_CLASS } else { EMPTY_CLASS });
        shares.push(f64::min(ALPHA / ((1.0 + ALPHA) * (count + total(&by_tag))), 1.0));
        by_tag.extend(class_tags[class].iter().map(|&(tag, prob)| (tag, count * prob)));
        merge(&mut by_tag);
        add(Word::new(known + class), "", by_tag, &[]);
    }

    // A frame may be too rare for any verb to keep. Its symbol then keeps the words seen with it.
    let is_empty: Vec<_> = by_symbol.iter().map(Vec::is_empty).collect();
    for (word, _, entry) in entries.iter() {
        for &(symbol, count) in entry.by_symbol.iter().filter(|seen| is_empty[seen.0]) {
            by_symbol[symbol].push((word, count));
        }
    }

    let function_words = entries.iter().filter(|it| tags.are_mostly_closed(&it.2.counts));
    unknown.caseless = options.map(|_| function_words.map(|(word, ..)| word).collect());
    let uses: Vec<_> = entries.iter().map(|(.., entry)| entry.uses()).collect();
    unknown.splits_hyphens = splits_hyphens(&entries.words, &uses);
    let mut words = entries.words;
    unknown.finish(shares, &mut words);
    Ok(Smoothed { words, unknown, by_symbol })
}

/// The user's dictionary, or else the lemmas that the language guesses for the words of the trees.
fn inflections<'a>(
    options: &LanguageOptions<'a>,
    entries: &Entries,
    tags: &Tags,
) -> Cow<'a, Inflections> {
    if let Some(dictionary) = options.dictionary {
        return Cow::Borrowed(dictionary);
    }
    let tagged = entries.iter().flat_map(|(_, text, entry)| {
        entry.by_tag.iter().map(move |&(tag, _)| (text, tags[tag].label))
    });
    Cow::Owned(options.language.guess_inflections(&tagged.collect::<Vec<_>>()))
}

/// What each entry teaches the classes of unknown words, which get open-class tags only.
fn evidence<'a>(entries: &Entries, tags: &Tags<'a>) -> Vec<Evidence<'a>> {
    let is_open = |it: &&(usize, f64)| tags[it.0].is_open;
    let teaches = |entry: &&Entry| entry.by_tag.iter().any(|it| is_open(&it));
    let all = || entries.iter().map(|(.., entry)| entry);
    // In a treebank without rare words, the rarest must do.
    let rare = all().filter(teaches).map(Entry::uses).fold(f64::INFINITY, f64::min).max(RARE);
    let evidence = all().map(|entry| {
        let commonest = |a: &&(usize, f64), b: &&(usize, f64)| a.1.total_cmp(&b.1);
        let usual = entry.counts.iter().filter(is_open).max_by(commonest);
        let usual_tag = usual.or(entry.counts.iter().max_by(commonest)).map_or(0, |it| it.0);
        Evidence {
            tags: normalized(entry.by_tag.iter().filter(is_open).copied().collect()),
            usual_label: tags[usual_tag].label,
            usual_tag,
            rare: entry.uses() <= rare && teaches(&entry),
        }
    });
    evidence.collect()
}

/// Whether a treebank mostly makes a hyphen inside a word a token of its own: whether its words,
/// which have these counts, hold more lone hyphens than hyphenated compounds.
pub fn splits_hyphens(words: &Vocabulary<Word>, totals: &[f64]) -> bool {
    let is_compound = |text: &str| {
        text.split_once('-').is_some_and(|(left, right)| {
            left.ends_with(char::is_alphabetic) && right.starts_with(char::is_alphabetic)
        })
    };
    let compounds = words.iter().filter(|(_, text)| is_compound(text));
    let whole: f64 = compounds.map(|(word, _)| totals[word.index()]).sum();
    words.get("-").is_some_and(|hyphen| totals[hyphen.index()] > whole)
}
