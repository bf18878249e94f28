//! The words that get entries in the lexicon, and how often each was seen.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::tags::Tags;
use crate::grammar::lexicon::{folded, plain_apostrophes, precedes_first_word};
use crate::grammar::{Item, Word};
use crate::induce::weights::{Weights, merge, merged, total};
use crate::names::{Id, Vocabulary};
use crate::parallel::Job;
use crate::{Grammar, Result, Treebank};

/// A spelling with a capital is kept if it is a proper name once for this many uses in lower case.
const USES_PER_NAME: f64 = 50.0;
/// It is also kept if it stands inside a sentence once for this many uses in lower case.
const USES_PER_CAPITAL: f64 = 5.0;

/// One word of the lexicon.
#[derive(Clone, Default)]
pub struct Entry {
    /// How often it was seen under each symbol.
    pub by_symbol: Weights,
    /// How often it was seen under each tag.
    pub by_tag: Weights,
    /// The same, after its lemma has shared some uses among its forms.
    pub counts: Weights,
}

impl Entry {
    fn new(by_symbol: Weights, tags: &Tags) -> Self {
        let by_tag = tags.summed(&by_symbol);
        Self { by_symbol, counts: by_tag.clone(), by_tag }
    }

    /// How often it was seen.
    pub fn uses(&self) -> f64 {
        total(&self.by_tag)
    }
}

/// The known words.
pub struct Entries {
    pub words: Vocabulary<Word>,
    entries: Vec<Entry>,
    /// The spellings in the trees that will be read as unknown words, with their counts by tag.
    pub read_as_unknown: Vec<(String, Weights)>,
}

impl Entries {
    /// The entries of distinct words, in this order.
    pub fn new(
        known: impl IntoIterator<Item = (String, Entry)>,
        read_as_unknown: Vec<(String, Weights)>,
    ) -> Self {
        let mut words = Vocabulary::default();
        let entries = known.into_iter().map(|(text, entry)| {
            words.intern(&text);
            entry
        });
        Self { entries: entries.collect(), words, read_as_unknown }
    }

    /// An entry for each word of a grammar of counts. Only apostrophes are made uniform.
    pub fn of_rules(counts: &Grammar, tags: &Tags) -> Self {
        let (mut words, mut by_symbol) = (Vocabulary::<Word>::default(), Vec::new());
        for rule in &counts.rules {
            let [Item::Word(word)] = rule.rhs[..] else { continue };
            let word = words.intern(&plain_apostrophes(counts.words.text(word)));
            by_symbol.resize(words.len(), Weights::new());
            by_symbol[word.index()].push((rule.lhs.index(), rule.prob));
        }
        let entries = by_symbol.into_iter().map(|uses| Entry::new(uses, tags)).collect();
        Self { words, entries, read_as_unknown: Vec::new() }
    }

    /// The entries of the trees' words, in alphabetical order.
    ///
    /// Quotation marks, dashes and apostrophes have one spelling each. A word with a capital gets
    /// an entry only if the capital means something, as in a name. Otherwise it counts for its
    /// lower-case word where it is a first word or a function word, and else as an unknown word.
    pub fn folding_capitals(
        counts: &Grammar,
        tags: &Tags,
        banks: &[(&Treebank, f64)],
        job: &Job,
    ) -> Result<Self> {
        let (mut uses, mut read_as_unknown) = (uses(counts, banks, job)?, Vec::new());
        let count = |uses: &Weights, is_name: bool| -> f64 {
            let fits = uses.iter().filter(|it| tags[tags.place(it.0).0].is_proper_name == is_name);
            fits.map(|&(_, count)| count).sum()
        };
        let capitals = uses.keys().filter(|word| word.starts_with(char::is_uppercase));
        for word in capitals.cloned().collect::<Vec<_>>() {
            let lower = word.to_lowercase();
            let [inside, first] = &uses[&word];
            let twin = uses.get(&lower).into_iter().flatten();
            let as_lower = count(first, false) + twin.map(|uses| count(uses, false)).sum::<f64>();
            let as_name = count(inside, true) + count(first, true);
            if lower == word
                || as_name * USES_PER_NAME > as_lower
                || count(inside, false) * USES_PER_CAPITAL > as_lower
            {
                continue;
            }
            let [inside, first] = uses.remove(&word).expect("it is one of the keys");
            let twin = uses.entry(lower).or_default();
            twin[1].extend(first);
            match tags.are_mostly_closed(&tags.summed(twin.iter().flatten())) {
                true => twin[0].extend(inside),
                false => read_as_unknown.push((word, tags.summed(&inside))),
            }
        }
        let entry = |uses: [Weights; 2]| Entry::new(merged(uses.into_iter().flatten()), tags);
        Ok(Self::new(uses.into_iter().map(|(word, uses)| (word, entry(uses))), read_as_unknown))
    }

    /// The entry that is spelt exactly so.
    pub fn get(&self, text: &str) -> Option<&Entry> {
        Some(&self.entries[self.words.get(text)?.index()])
    }

    /// Each word with its spelling and its entry.
    pub fn iter(&self) -> impl Iterator<Item = (Word, &str, &Entry)> {
        self.words.iter().zip(&self.entries).map(|((word, text), entry)| (word, text, entry))
    }
}

/// For each spelling, its counts by symbol inside a sentence and as a first word.
fn uses(
    grammar: &Grammar,
    banks: &[(&Treebank, f64)],
    job: &Job,
) -> Result<BTreeMap<String, [Weights; 2]>> {
    let mut uses = BTreeMap::<String, [Weights; 2]>::new();
    for &(bank, weight) in banks {
        let (mut counts, strings) = (FxHashMap::<_, f64>::default(), &bank.names().strings);
        for tree in bank.iter() {
            job.check()?;
            let mut is_first = true;
            for (word, tag) in tree.tagged() {
                *counts.entry((word, tag, is_first)).or_default() += weight;
                is_first = precedes_first_word(strings.text(word));
            }
        }
        for ((word, tag, is_first), count) in counts {
            let symbol = grammar.symbols.get(strings.text(tag)).unwrap_or(grammar.start);
            let spelling = usual_spelling(&folded(strings.text(word))).to_owned();
            uses.entry(spelling).or_default()[usize::from(is_first)].push((symbol.index(), count));
        }
    }
    uses.values_mut().flatten().for_each(merge);
    Ok(uses)
}

/// The spelling that a lookup of `token` also tries, so that typography changes no probability.
fn usual_spelling(token: &str) -> &str {
    match token {
        "“" | "”" | "``" | "''" | "„" | "«" | "»" => "\"",
        "‘" | "`" => "'",
        "…" => "...",
        "—" | "–" => "--",
        "(" => "-LRB-",
        ")" => "-RRB-",
        "[" => "-LSB-",
        "]" => "-RSB-",
        token => token,
    }
}
