//! A table of P(word | subtag) that is far smaller than the rules would be.
//!
//! A tag t is split into subtags x, and every word w of the tag is a word of all of them:
//!
//! ```text
//! P(w | x) = P(w | t) (own(x | t, w) + shared(t, w) prior(x)) / Z(x)
//! ```
//!
//! The term in brackets is P(x | t, w). In it, `own` lists only the subtags that the word was seen
//! under, and `prior` is the distribution of subtags among rare words. Z(x) makes the probabilities
//! of the subtag's words sum to 1, so it equals P(x | t).

use std::sync::OnceLock;

use crate::grammar::{Symbol, Word};
use crate::names::Id;
use crate::rows::Rows;

/// A word under one tag.
#[derive(Clone, Copy, Debug)]
pub struct WordTag {
    /// The tag's number.
    pub tag: u32,
    /// P(w | t).
    pub prob: f32,
    /// The fraction of the word's uses under the tag that is divided among the subtags by their
    /// priors.
    pub shared: f32,
}

/// The probability of each terminal under each subtag.
#[derive(Debug)]
pub struct FactoredTable {
    /// For each tag, its subtags with their priors.
    pub subtags: Rows<(Symbol, f32)>,
    /// For each terminal, its tags.
    pub tags: Rows<WordTag>,
    /// For each entry of `tags`, the word's own weights, by the subtags' places under the tag.
    pub own: Rows<(u16, f32)>,
    /// 1 / Z for each entry of `subtags`.
    scales: Vec<f64>,
    /// For each symbol up to the last subtag, its tag and its place among that tag's subtags.
    places: Vec<Option<(u32, u16)>>,
    /// For the same symbols, the entropy of the choice of terminal.
    entropies: OnceLock<Vec<f64>>,
}

impl FactoredTable {
    /// The table with these fields. All their indices must be in range.
    pub fn new(subtags: Rows<(Symbol, f32)>, tags: Rows<WordTag>, own: Rows<(u16, f32)>) -> Self {
        let (mut totals, mut shared) =
            (vec![0.0; subtags.entries().len()], vec![0.0; subtags.len()]);
        for (entry, own) in tags.entries().iter().zip(own.iter()) {
            let (prob, first) = (f64::from(entry.prob), subtags.span(entry.tag as usize).start);
            shared[entry.tag as usize] += prob * f64::from(entry.shared);
            for &(place, weight) in own {
                totals[first + usize::from(place)] += prob * f64::from(weight);
            }
        }
        let symbols = subtags.entries().iter().map(|subtag| subtag.0.index() + 1).max();
        let mut places = vec![None; symbols.unwrap_or(0)];
        for (tag, members) in subtags.iter().enumerate() {
            for (place, &(symbol, prior)) in members.iter().enumerate() {
                totals[subtags.span(tag).start + place] += shared[tag] * f64::from(prior);
                places[symbol.index()] = Some((tag as u32, place as u16));
            }
        }
        let scales =
            totals.into_iter().map(|total| if total > 0.0 { 1.0 / total } else { 0.0 }).collect();
        Self { subtags, tags, own, scales, places, entropies: OnceLock::new() }
    }

    /// A table in which each of `symbols` symbols is a tag with a single subtag. For each terminal,
    /// `terms` lists symbols with weights. The weights of a repeated symbol are added.
    pub fn unsplit(symbols: usize, terms: &Rows<(Symbol, f64)>) -> Self {
        let (mut subtags, mut tags, mut own) = (Rows::default(), Rows::default(), Rows::default());
        (0..symbols).for_each(|symbol| subtags.push([(Symbol::new(symbol), 1.0)]));
        let mut sums = vec![0.0; symbols];
        for row in terms.iter() {
            row.iter().for_each(|&(symbol, prob)| sums[symbol.index()] += prob);
            for &(symbol, _) in row {
                let prob = std::mem::take(&mut sums[symbol.index()]);
                if prob > 0.0 {
                    let prob = (prob as f32).max(f32::MIN_POSITIVE);
                    tags.add(WordTag { tag: symbol.0, prob, shared: 1.0 });
                    own.end_row();
                }
            }
            tags.end_row();
        }
        Self::new(subtags, tags, own)
    }

    /// Calls `visit` with each subtag that can be `word`, and P(word | subtag).
    #[inline]
    pub fn emissions(&self, word: Word, mut visit: impl FnMut(Symbol, f64)) {
        for entry in self.tags.span(word.index()) {
            self.entry_emissions(entry, &mut visit);
        }
    }

    /// Like [`FactoredTable::emissions`], for one entry of [`FactoredTable::tags`].
    #[inline]
    fn entry_emissions(&self, entry: usize, mut visit: impl FnMut(Symbol, f64)) {
        let WordTag { tag, prob, shared } = self.tags.entries()[entry];
        let scales = &self.scales[self.subtags.span(tag as usize)];
        let mut own = self.own[entry].iter().peekable();
        for (place, (&(symbol, prior), scale)) in
            self.subtags[tag as usize].iter().zip(scales).enumerate()
        {
            let own = own.next_if(|own| usize::from(own.0) == place).map_or(0.0, |own| own.1);
            let weight = f64::from(own) + f64::from(shared) * f64::from(prior);
            if weight > 0.0 {
                visit(symbol, f64::from(prob) * weight * scale);
            }
        }
    }

    /// Z(x), which is the subtag's share of its tag's words.
    pub fn share(&self, subtag: Symbol) -> f64 {
        let Some((tag, place)) = self.places.get(subtag.index()).copied().flatten() else {
            return 0.0;
        };
        let scale = self.scales[self.subtags.span(tag as usize)][usize::from(place)];
        if scale > 0.0 { 1.0 / scale } else { 0.0 }
    }

    /// Σ weights(x) P(w | x) for each terminal w, with a weight for each of the grammar's symbols.
    pub fn mix(&self, weights: &[f64]) -> Vec<f64> {
        let sums = self.mix_entries(weights);
        (0..self.tags.len()).map(|word| sums[self.tags.span(word)].iter().sum()).collect()
    }

    /// The sums of [`FactoredTable::mix`], kept separate for each of a terminal's tags. A tag is
    /// identified by its first subtag.
    pub fn mix_by_tag(&self, weights: &[f64]) -> Rows<(Symbol, f64)> {
        let mut sums = self.mix_entries(weights).into_iter();
        self.tags.map(|entry| {
            let subtag = self.subtags[entry.tag as usize].first().map(|subtag| subtag.0);
            (subtag.unwrap_or_default(), sums.next().expect("each entry has a sum"))
        })
    }

    /// The sums of [`FactoredTable::mix`], kept separate for each entry of [`FactoredTable::tags`].
    fn mix_entries(&self, weights: &[f64]) -> Vec<f64> {
        let subtags = self.subtags.entries().iter().zip(&self.scales);
        let scaled: Vec<f64> =
            subtags.map(|(subtag, scale)| weights[subtag.0.index()] * scale).collect();
        let of_prior = |at: usize| scaled[at] * f64::from(self.subtags.entries()[at].1);
        let priors: Vec<f64> =
            (0..self.subtags.len()).map(|tag| self.subtags.span(tag).map(of_prior).sum()).collect();
        let of_entry = |at: usize| {
            let WordTag { tag, prob, shared } = self.tags.entries()[at];
            let scaled = &scaled[self.subtags.span(tag as usize)];
            let own = self.own[at]
                .iter()
                .map(|&(place, own)| scaled[usize::from(place)] * f64::from(own));
            f64::from(prob) * (own.sum::<f64>() + f64::from(shared) * priors[tag as usize])
        };
        (0..self.tags.entries().len()).map(of_entry).collect()
    }

    /// The table times each symbol's mass, as two matrices whose product it is. The first has a row
    /// for each subtag and then one for each tag's prior, over the symbols. The second has a row for
    /// each terminal, over the rows of the first.
    pub fn factors(&self, masses: &[f64]) -> [Rows<(u32, f64)>; 2] {
        let (subtags, mut columns, mut by_word) =
            (self.subtags.entries(), Rows::default(), Rows::default());
        let scaled = |at: usize, weight: f32| {
            let symbol = subtags[at].0;
            (symbol.0, masses[symbol.index()] * self.scales[at] * f64::from(weight))
        };
        (0..subtags.len()).for_each(|at| columns.push([scaled(at, 1.0)]));
        for tag in 0..self.subtags.len() {
            columns.push(self.subtags.span(tag).map(|at| scaled(at, subtags[at].1)));
        }
        for word in 0..self.tags.len() {
            for (entry, at) in self.tags[word].iter().zip(self.tags.span(word)) {
                let (prob, first) =
                    (f64::from(entry.prob), self.subtags.span(entry.tag as usize).start);
                for &(place, own) in &self.own[at] {
                    by_word.add((first as u32 + u32::from(place), prob * f64::from(own)));
                }
                by_word.add((subtags.len() as u32 + entry.tag, prob * f64::from(entry.shared)));
            }
            by_word.end_row();
        }
        [columns, by_word]
    }

    /// The entropy in bits of a subtag's choice of terminal.
    pub fn entropy(&self, subtag: Symbol) -> f64 {
        self.entropies()[subtag.index()]
    }

    fn entropies(&self) -> &[f64] {
        self.entropies.get_or_init(|| {
            // For a word without weights of its own, P(w | x) is a factor that depends on the word
            // times one that depends on the subtag. So the sums over such words are taken only once
            // for each tag.
            let mut bits = vec![0.0; self.places.len()];
            let mut plain = vec![(0.0, 0.0); self.subtags.len()];
            for (at, entry) in self.tags.entries().iter().enumerate() {
                let weight = f64::from(entry.prob) * f64::from(entry.shared);
                if !self.own[at].is_empty() {
                    self.entry_emissions(at, |symbol, prob| {
                        bits[symbol.index()] -= prob * prob.log2()
                    });
                } else if weight > 0.0 {
                    plain[entry.tag as usize].0 += weight;
                    plain[entry.tag as usize].1 += weight * weight.log2();
                }
            }
            for (tag, &(mass, weighted_logs)) in plain.iter().enumerate() {
                for at in self.subtags.span(tag) {
                    let (symbol, prior) = self.subtags.entries()[at];
                    let factor = f64::from(prior) * self.scales[at];
                    if factor > 0.0 {
                        bits[symbol.index()] -= factor * (weighted_logs + mass * factor.log2());
                    }
                }
            }
            bits
        })
    }

    /// The number of rules that the table would be, written out.
    pub fn rule_count(&self) -> usize {
        let rules = |(entry, own): (&WordTag, &[_])| match entry.shared > 0.0 {
            true => self.subtags[entry.tag as usize].len(),
            false => own.len(),
        };
        self.tags.entries().iter().zip(self.own.iter()).map(rules).sum()
    }
}
