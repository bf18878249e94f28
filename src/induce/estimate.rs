//! From prepared trees to probabilities.

use super::backoff::with_backoff;
use super::combinations::missing_combinations;
use super::counting::count_rules;
use super::latent;
use super::lexicon::{LanguageOptions, smooth_lexicon};
use crate::language::writing_of;
use crate::names::Id;
use crate::parallel::Job;
use crate::tree::Parts;
use crate::{Grammar, Result, Treebank};

/// The least count of a rule that the trees lack, unless the caller sets one for all rules.
const LEAST_UNSEEN: f64 = 0.1;

/// The relative frequencies of the rules in the trees as they are.
pub fn mle(bank: &Treebank, job: &Job) -> Result<Grammar> {
    let split = bank.is_crossing().then(|| bank.split_gaps(job)).transpose()?;
    let bank = split.as_ref().unwrap_or(bank);
    let counts = count_rules(&[(bank, 1.0)], job)?;
    let (parts, writing) = (bank.names().parts.clone(), writing_of(&[bank]));
    Ok(Grammar { parts, writing, ..relative_frequencies(counts) })
}

/// A proper grammar that parses any text, from prepared trees with weights.
///
/// Trees with a language's features need that `language`, and `latent` options.
pub fn estimate(
    banks: &[(&Treebank, f64)],
    language: Option<&LanguageOptions>,
    latent: Option<&latent::Options>,
    job: &Job,
) -> Result<Grammar> {
    let counts = count_rules(banks, job)?;
    let unseen = match language.filter(|it| it.has_features).zip(latent) {
        Some((it, latent)) => {
            // Pooling means a corpus so large that a rare family is a parser's slip.
            let (least, least_family) = match latent.least_count.map_or(LEAST_UNSEEN, f64::from) {
                least if latent::pools(least) => ((least / 200.0).clamp(LEAST_UNSEEN, 0.5), least),
                least => (least, 0.0),
            };
            missing_combinations(&counts, &it.language.independent_features(), least, least_family)
        }
        None => Vec::new(),
    };
    let smoothed = smooth_lexicon(counts, banks, language, job)?;
    let grammar = match latent {
        Some(options) => {
            let mut base = relative_frequencies(smoothed);
            // The estimates are good to only about three digits, and rounding them makes saved
            // files compress well.
            let rounded = |prob: f64| f64::from_bits((prob.to_bits() + (1 << 43)) >> 44 << 44);
            base.rules.iter_mut().for_each(|rule| rule.prob = rounded(rule.prob));
            latent::refine(&base, banks, &latent::Options { unseen: &unseen, ..*options }, job)?
        }
        None => relative_frequencies(with_backoff(smoothed)?),
    };
    let mut parts = Parts::default();
    for names in banks.iter().map(|(bank, _)| bank.names()) {
        for (_, label) in names.strings.iter().filter(|_| !names.parts.is_empty()) {
            names.parts.get(label).into_iter().for_each(|part| parts.insert(label, part.clone()));
        }
    }
    let trees: Vec<_> = banks.iter().map(|bank| bank.0).collect();
    Ok(Grammar { parts, writing: writing_of(&trees), ..grammar })
}

/// Divides counts by their left side's total, and puts each side's rules together, the start first.
fn relative_frequencies(mut counts: Grammar) -> Grammar {
    let totals = counts.totals();
    counts.rules.iter_mut().for_each(|rule| rule.prob /= totals[rule.lhs.index()]);
    counts.rules.sort_by_key(|rule| (rule.lhs != counts.start, rule.lhs));
    counts
}
