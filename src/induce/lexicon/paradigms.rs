//! Sharing each lemma's uses among its inflected forms.
//!
//! A lemma seen n times gives up a part κ / (n + κ) of its uses, and shares that among all its
//! forms as lemmas of its part of speech usually do. So a verb seen only as *ate* also has *eats*
//! and *eaten*. A tag that the dictionary rules out is taken for a mistake, and nearly dropped.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::LanguageOptions;
use super::entries::{Entries, Entry};
use super::tags::Tags;
use crate::induce::weights::{LEAST_PROB, Weights, merge, normalized, total};
use crate::language::{Inflections, Lemma};

/// How many uses' worth of trust a lemma puts in the usual shares of its forms.
const KAPPA: f64 = 2.0;
/// What is left of a count under a tag that the dictionary rules out.
const MISTAKEN: f64 = 0.01;

/// The lemmas of the trees' words.
pub struct Paradigms<'a> {
    inflections: &'a Inflections,
    options: LanguageOptions<'a>,
    tags: &'a Tags<'a>,
    /// How often each word was seen.
    uses: FxHashMap<String, u64>,
}

impl<'a> Paradigms<'a> {
    pub fn new(
        inflections: &'a Inflections,
        options: LanguageOptions<'a>,
        tags: &'a Tags<'a>,
        entries: &Entries,
    ) -> Self {
        let uses = entries.iter().map(|(_, text, entry)| (text.into(), entry.uses() as u64));
        Self { inflections, options, tags, uses: uses.collect() }
    }

    /// The lemma of a word under an open-class tag: of several, the one whose forms are commonest.
    pub fn lemma(&self, word: &str, tag: usize) -> Option<Lemma> {
        let uses = |&lemma: &Lemma| {
            self.inflections.forms(lemma).filter_map(|form| self.uses.get(form.0)).sum::<u64>()
        };
        let tag = Some(&self.tags[tag]).filter(|tag| tag.is_open)?;
        let lemmas: Vec<_> = self.inflections.lemmas_of(word, tag.label).collect();
        if lemmas.len() > 1 { lemmas.into_iter().max_by_key(uses) } else { lemmas.first().copied() }
    }

    /// Whether the dictionary, or the language's own lists, show that a word cannot have a tag.
    pub fn rules_out(&self, word: &str, tag: usize) -> bool {
        let (LanguageOptions { language, dictionary, .. }, label) =
            (self.options, self.tags[tag].label);
        dictionary.is_some_and(|it| language.rules_out(it, word, label)) || !self.admits(word, tag)
    }

    fn admits(&self, word: &str, tag: usize) -> bool {
        let (options, tag) = (self.options, &self.tags[tag]);
        !options.has_features || options.language.admits(word, tag.label, tag.features)
    }

    /// The entries after sharing, with new ones for the unseen forms, in alphabetical order.
    /// `passiveness` tells how many times likelier than the usual verb a form is to be passive.
    pub fn shared(&self, mut seen: Entries, passiveness: impl Fn(&str, usize) -> f64) -> Entries {
        let tags = self.tags;
        let mut lemmas = BTreeMap::<Lemma, Weights>::new();
        for (_, word, entry) in seen.iter() {
            for &(tag, count) in &entry.by_tag {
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
        let kept = |lemma: Lemma| total(&lemmas[&lemma]) / (total(&lemmas[&lemma]) + KAPPA);

        let mut entries = BTreeMap::<String, Entry>::new();
        for (_, word, entry) in seen.iter() {
            let counts = entry.by_tag.iter().map(|&(tag, count)| {
                let is_mistaken =
                    tags[tag].is_open && 2.0 * count <= entry.uses() && self.rules_out(word, tag);
                let part = self.lemma(word, tag).map_or(1.0, kept);
                (tag, count * if is_mistaken { MISTAKEN } else { part })
            });
            entries.insert(word.into(), Entry { counts: counts.collect(), ..entry.clone() });
        }
        for &lemma in lemmas.keys() {
            let mut forms = Vec::new();
            for (form, label) in self.inflections.forms(lemma) {
                // A noun such as "time" has a closed-class tag of its own, and gets no second one.
                let mut own = seen.get(form).into_iter().flat_map(|entry| &entry.by_tag);
                if own.any(|&(tag, _)| !tags[tag].is_open && tags[tag].label == label) {
                    continue;
                }
                for tag in (0..tags.len())
                    .filter(|&tag| tags[tag].label == label && self.admits(form, tag))
                {
                    let voice = if tags[tag].is_passive { passiveness(form, tag) } else { 1.0 };
                    forms.push(((form, tag), usual[tag] * voice));
                }
            }
            let all = total(&forms);
            forms.retain(|&(_, weight)| weight > LEAST_PROB * all / 2.0);
            for ((form, tag), weight) in forms {
                let count = KAPPA * kept(lemma) * weight / all;
                entries.entry(form.into()).or_default().counts.push((tag, count));
            }
        }
        entries.values_mut().for_each(|entry| merge(&mut entry.counts));
        Entries::new(entries, std::mem::take(&mut seen.read_as_unknown))
    }
}
