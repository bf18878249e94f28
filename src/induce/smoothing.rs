//! Spreading a lexicon's counts over tags that its words never had, and over unknown words.
//!
//! With c(w) uses of a word w of class k, a tag T as the treebank has it, and a refinement t of T:
//!
//! ```text
//! P(T | w)    = (c(T, w) + α Q(T | w)) / (c(w) + α)
//! P(t | T, w) = (c(t, w) + β P(t | T)) / (c(T, w) + β)
//! ```
//!
//! Q is P(T | k) for a word seen once. Each further use moves it towards the tags that words with
//! the same tags also have, so that a past tense may be a participle but hardly a noun.
//!
//! The word then counts c(w) P(T | w) P(t | T, w) times under t. A class counts as often as its
//! words seen once, n(k) (Good 1953), and one token's share of it is α / ((1 + α) n(k)). That is
//! just what smoothing grants a word seen once under a tag that it never had, so with β ≥ α no
//! unknown word is likelier than such a word, under any tag.

use smallvec::smallvec;

use super::weights::{LEAST_PROB, Weights, least_kept, merge, merged, normalized, pruned, total};
use crate::grammar::lexicon::{Evidence, UnknownWords, plain_apostrophes};
use crate::grammar::{Grammar, Item, Rule, Symbol, Word};
use crate::names::{Id, Vocabulary};
use crate::parallel::Job;
use crate::{Error, Result};

pub(super) const ALPHA: f64 = 0.5;
const BETA: f64 = 2.0;
/// Words seen at most this often teach the classes.
pub(super) const RARE: f64 = 3.0;
/// The count of a class that no word seen once falls in.
pub(super) const EMPTY_CLASS: f64 = 0.5;

/// Smooths the rules `tag -> word` of a grammar whose weights are counts, and adds word classes.
///
/// Each tag keeps its total count. No other rule may hold a word.
pub fn smooth_lexicon(counts: Grammar, job: &Job) -> Result<Grammar> {
    let Uses { mut words, by_word, tag_of, tag_labels } = Uses::of(&counts);
    if words.is_empty() {
        return Err(Error::Input("the trees have no words".into()));
    }
    let totals: Vec<f64> = by_word.iter().map(|uses| total(uses)).collect();
    let by_tag: Vec<Weights> = by_word
        .iter()
        .map(|uses| merged(uses.iter().map(|&(symbol, count)| (tag_of[symbol], count))))
        .collect();

    let rare = totals.iter().copied().fold(f64::INFINITY, f64::min).max(RARE);
    let evidence: Vec<Evidence> = (by_tag.iter().zip(&totals))
        .map(|(tags, &total)| {
            let usual_tag = tags.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |tag| tag.0);
            Evidence {
                tags: tags.iter().map(|&(tag, count)| (tag, count / total)).collect(),
                usual_label: tag_labels.text(Symbol::new(usual_tag)),
                usual_tag,
                rare: total <= rare,
            }
        })
        .collect();
    let (mut unknown, class_tags) = UnknownWords::learn(&words, &evidence, least_kept);
    let class_tags: Vec<Weights> =
        class_tags.into_iter().map(|tags| normalized(merged(tags.into_iter()))).collect();
    let companions = companions(&by_tag, tag_labels.len());
    let refinements = refinements(&by_word, &tag_of, tag_labels.len());

    let mut smoothed: Vec<Vec<(Word, f64)>> = vec![Vec::new(); counts.symbols.len()];
    let mut mixed = Weights::new();
    let mut add = |word: Word, tag: usize, count: f64, seen: &[(usize, f64)]| {
        let seen = seen.iter().copied().filter(|&(symbol, _)| tag_of[symbol] == tag);
        let lent = refinements[tag].iter().map(|&(symbol, prob)| (symbol, BETA * prob));
        mixed.clear();
        mixed.extend(seen.chain(lent));
        merge(&mut mixed);
        let scale = count / total(&mixed);
        mixed.iter().for_each(|&(symbol, weight)| smoothed[symbol].push((word, scale * weight)));
    };
    let mut seen_once = vec![0.0; class_tags.len()];
    for (word, text) in words.iter() {
        job.check()?;
        let uses = totals[word.index()];
        let class = unknown.classify(text, &words).index() - words.len();
        seen_once[class] += f64::from(uses == 1.0);
        let lent = lent_tags(&by_tag[word.index()], &class_tags[class], &companions);
        let lent = lent.into_iter().map(|(tag, prob)| (tag, ALPHA * prob));
        for (tag, prob) in normalized(merged(by_tag[word.index()].iter().copied().chain(lent))) {
            add(word, tag, uses * prob, &by_word[word.index()]);
        }
    }
    let mut shares = Vec::with_capacity(class_tags.len());
    for (class, tags) in class_tags.iter().enumerate() {
        let count = EMPTY_CLASS.max(seen_once[class]);
        shares.push(ALPHA / ((1.0 + ALPHA) * count));
        for &(tag, prob) in tags {
            add(Word::new(words.len() + class), tag, count * prob, &[]);
        }
    }
    unknown.splits_hyphens = splits_hyphens(&words, &totals);
    unknown.finish(shares, &mut words);

    let mut rules = counts.rules;
    rules.retain(|rule| lexical(rule).is_none());
    for (symbol, count) in merged(by_word.into_iter().flatten()) {
        let scale = count / total(&smoothed[symbol]);
        rules.extend(smoothed[symbol].iter().map(|&(word, count)| Rule {
            lhs: Symbol::new(symbol),
            rhs: smallvec![Item::Word(word)],
            prob: count * scale,
        }));
    }
    Ok(Grammar { words, rules, unknown: Some(unknown), ..counts })
}

/// The lexical counts of a grammar, word by word.
struct Uses {
    words: Vocabulary<Word>,
    /// For each word, its symbols with their counts.
    by_word: Vec<Weights>,
    /// For each symbol, the treebank's tag that it is or refines.
    tag_of: Vec<usize>,
    tag_labels: Vocabulary<Symbol>,
}

impl Uses {
    fn of(counts: &Grammar) -> Self {
        let mut words = Vocabulary::<Word>::default();
        let mut by_word = Vec::<Weights>::new();
        let mut tag_labels = Vocabulary::<Symbol>::default();
        let mut tag_of = vec![0; counts.symbols.len()];
        for rule in &counts.rules {
            let Some(word) = lexical(rule) else { continue };
            let word = words.intern(&plain_apostrophes(counts.words.text(word)));
            by_word.resize(words.len(), Weights::new());
            by_word[word.index()].push((rule.lhs.index(), rule.prob));
            let label = counts.shown(rule.lhs).unwrap_or(counts.symbols.text(rule.lhs));
            tag_of[rule.lhs.index()] = tag_labels.intern(label).index();
        }
        Self { words, by_word, tag_of, tag_labels }
    }
}

/// The word of a rule `tag -> word`.
pub(super) fn lexical(rule: &Rule) -> Option<Word> {
    match rule.rhs[..] {
        [Item::Word(word)] => Some(word),
        _ => None,
    }
}

/// P(T | T') for each tag T': the tags of the words that have it, among words seen more than once.
fn companions(by_tag: &[Weights], tags: usize) -> Vec<Weights> {
    let mut votes = vec![Weights::new(); tags];
    for uses in by_tag.iter().filter(|uses| total(uses) > 1.0) {
        for (tag, part) in normalized(uses.clone()) {
            votes[tag].extend(uses.iter().map(|&(other, _)| (other, part)));
        }
    }
    votes.into_iter().map(|votes| pruned(normalized(merged(votes.into_iter())))).collect()
}

/// Q(T | w) for a word with these counts of its tags.
fn lent_tags(uses: &Weights, of_class: &Weights, companions: &[Weights]) -> Weights {
    let count = total(uses);
    if count <= 1.0 {
        return of_class.clone();
    }
    let of_tags = uses.iter().flat_map(|&(tag, seen)| {
        companions[tag]
            .iter()
            .map(move |&(other, prob)| (other, prob * seen * (count - 1.0) / count))
    });
    let mut lent = normalized(merged(of_class.iter().copied().chain(of_tags)));
    // The more often a word was seen, the likelier a new tag must be.
    lent.retain(|&(_, prob)| prob >= LEAST_PROB * count.sqrt());
    lent
}

/// P(t | T) for each tag. Every word has one vote, so that auxiliaries do not speak for all verbs.
fn refinements(by_word: &[Weights], tag_of: &[usize], tags: usize) -> Vec<Weights> {
    let mut votes = vec![Weights::new(); tags];
    for (symbol, vote) in merged(by_word.iter().flat_map(|uses| normalized(uses.clone()))) {
        votes[tag_of[symbol]].push((symbol, vote));
    }
    votes.into_iter().map(|votes| pruned(normalized(votes))).collect()
}

/// Whether words with these counts hold fewer hyphenated compounds than hyphens on their own.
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
