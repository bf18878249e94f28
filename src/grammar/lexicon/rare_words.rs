//! The tags that the Berkeley parser lends to rare words, which its text dump leaves out.
//!
//! The dump lists a word only under the tags that it was seen with. The parser also gives it each
//! other subtag x that rare words have:
//!
//! ```text
//! P(w | x) = s c(w) / (c(w) + s) · U(x)       for a word w seen c(w) times
//! P(k | x) = s / (c(k) + s) · U(x)            for a class k of unknown words
//! ```
//!
//! Here s is a smoothing constant, and U(x) is P(x | a rare word) / c(x). The dump has no counts,
//! so they are estimated. A word's count is taken to be proportional to its expected frequency
//! under the grammar. U is the mean of the classes' weights, where each class counts as often as
//! rare words fall into it.

use smallvec::smallvec;

use super::choices::WordChoices;
use super::factored::WordTag;
use crate::Result;
use crate::grammar::{Grammar, Item, Lexicon, Rule, Symbol};
use crate::names::Id;
use crate::parallel::Job;
use crate::rows::Rows;

// These are the defaults of Berkeley's trainer.
/// The smoothing constant for words.
const WORD_SMOOTHING: f64 = 0.1;
/// The smoothing constant for classes.
const CLASS_SMOOTHING: f64 = 0.5;
/// Words seen more often than this would borrow almost nothing, and so borrow no tags.
const MOST_TO_BORROW: f64 = 100.0;
/// Words seen at most this often count as rare when the classes' counts are estimated.
const MOST_TO_TEACH: f64 = 20.0;

impl Grammar {
    /// Adds the borrowed tags of rare words and classes to a latent grammar that was read from a
    /// Berkeley dump. Each subtag's words are rescaled to keep their total. A grammar without
    /// classes is returned unchanged.
    pub fn with_borrowed_tags(self, job: &Job) -> Result<Self> {
        let (Some(latent), Some(unknown)) = (&self.latent, &self.unknown) else { return Ok(self) };
        let (lexicon, known) = (Lexicon::of(&self, |_| true), unknown.known_words());
        let counts = estimated_counts(&self, &lexicon, known, job)?;

        let mut priors = vec![0.0; self.symbols.len()];
        let rare_uses: f64 = counts[known..].iter().sum();
        for (class, _) in self.words.iter().skip(known) {
            let share = counts[class.index()] / rare_uses;
            lexicon.emissions(class, |it| priors[it.tag.index()] += share * it.prob);
        }
        let tag_of = |subtag: Symbol| latent.lineage(subtag).map_or(0, |it| it.base.index());
        let subtags = lexicon.tags().map(|(it, _)| (tag_of(it), (it, priors[it.index()] as f32)));
        let subtags = Rows::grouped(latent.bases.len(), subtags);
        let is_open = |&tag: &usize| subtags[tag].iter().any(|subtag| subtag.1 > 0.0);
        let open_tags: Vec<_> = (0..subtags.len()).filter(is_open).collect();
        let mut places = vec![0; self.symbols.len()];
        for (subtag, place) in subtags.iter().flat_map(|row| row.iter().zip(0..=u16::MAX)) {
            places[subtag.0.index()] = place;
        }

        let (mut tags, mut own, mut listed) = (Rows::default(), Rows::default(), Vec::new());
        for (word, _) in self.words.iter() {
            job.check()?;
            listed.clear();
            lexicon.emissions(word, |it| {
                listed.push((tag_of(it.tag), places[it.tag.index()], it.prob as f32));
            });
            listed.sort_unstable_by_key(|&(tag, place, _)| (tag, place));
            for of_tag in listed.chunk_by(|a, b| a.0 == b.0) {
                tags.add(WordTag { tag: of_tag[0].0 as u32, prob: 1.0, shared: 0.0 });
                own.push(of_tag.iter().map(|it| (it.1, it.2)).filter(|it| it.1 > 0.0));
            }
            let prob = match counts[word.index()] {
                count if word.index() >= known => CLASS_SMOOTHING / (count + CLASS_SMOOTHING),
                count if count > MOST_TO_BORROW => 0.0,
                count => WORD_SMOOTHING * count / (count + WORD_SMOOTHING),
            } as f32;
            for &tag in open_tags.iter().filter(|_| prob > 0.0) {
                if listed.binary_search_by_key(&tag, |it| it.0).is_err() {
                    tags.add(WordTag { tag: tag as u32, prob, shared: 1.0 });
                    own.end_row();
                }
            }
            tags.end_row();
        }

        let mut rules = self.rules;
        rules.retain(|rule| !rule.is_lexical());
        rules.extend(lexicon.tags().map(|(lhs, _)| Rule {
            lhs,
            rhs: smallvec![Item::AnyWord],
            prob: lexicon.masses()[lhs.index()].min(1.0),
        }));
        rules.shrink_to_fit();
        Ok(Self { rules, word_choices: WordChoices::factored(subtags, tags, own), ..self })
    }
}

/// Estimates how often Berkeley's training saw each of the `known` words, and then each class.
fn estimated_counts(
    grammar: &Grammar,
    lexicon: &Lexicon,
    known: usize,
    job: &Job,
) -> Result<Vec<f64>> {
    let mut uses = grammar.expected_counts(job)?;
    if !uses.iter().all(|count| count.is_finite()) {
        uses.fill(1.0);
    }
    let mut counts = lexicon.mix(&uses);
    // Nearly half of a treebank's distinct words occur once, so the word at the lower quartile has
    // the count 1.
    let mut sorted: Vec<_> = counts[..known].iter().copied().filter(|&it| it > 0.0).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let once = sorted.get(sorted.len() / 4).copied().unwrap_or(1.0);
    counts[..known].iter_mut().for_each(|count| *count = (*count / once).max(1.0));
    counts[known..].fill(1.0);
    let Some(unknown) = &grammar.unknown else { return Ok(counts) };
    for (word, text) in grammar.words.iter().take(known) {
        let count = counts[word.index()];
        // The class of a capitalized word depends on whether it began its sentence. That is not
        // known, so each case gets half of the count.
        for first in [true, false].into_iter().filter(|_| count <= MOST_TO_TEACH) {
            counts[unknown.classify(text, &grammar.words, first).index()] += count / 2.0;
        }
    }
    Ok(counts)
}
