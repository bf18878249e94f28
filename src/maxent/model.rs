//! A trained model, and its answers.

use super::events::{Features, Outcome, Queries};
use super::kernel::{Blocks, softmax, vectorized};
use super::key_map::KeyMap;
use super::keys::{Key, PartialKey, Strings};
use super::layout::{Context, Layout, Row, Table};
use super::objective::Report;
use crate::Result;
use crate::names::Vocabulary;
use crate::parallel::Job;
use crate::simd::InstructionSet;

/// The largest weight allowed. Multiplied by any value that an event may have, it cannot overflow a
/// score.
pub const MAX_WEIGHT: f64 = 1e150;

const QUERIES_PER_TASK: usize = 1024;

/// The Python type of the user's outcomes, which are stored here as text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OutcomeType {
    /// Strings.
    #[default]
    Text,
    /// Whole numbers, in decimal.
    Integer,
    /// `True` and `False`.
    Boolean,
}

/// The predicates of a model. Each has at least one feature.
#[derive(Debug, Default)]
pub struct Predicates {
    pub names: Strings,
    pub keys: Vec<Key>,
    pub features: Features,
}

/// A conditional maximum-entropy model.
#[derive(Debug)]
pub struct Model {
    /// The progress of training.
    pub report: Report,
    /// The type to which outcomes are converted for the user.
    pub outcome_type: OutcomeType,
    /// Whether any predicate had a value other than 1 in training.
    pub real_valued: bool,
    pub(super) outcomes: Vocabulary<Outcome>,
    pub(super) names: Strings,
    pub(super) keys: Vec<Key>,
    pub(super) layout: Layout,
    pub(super) weights: Table,
    pub(super) rows: KeyMap<Row>,
}

impl Model {
    pub(super) fn new(
        outcomes: Vocabulary<Outcome>,
        Predicates { names, keys, features }: Predicates,
        weights: Vec<f64>,
        report: Report,
    ) -> Self {
        let (layout, rows) = Layout::new(features, outcomes.len(), |_| false);
        let mut by_key = KeyMap::with_capacity(keys.len());
        for (predicate, row) in rows.into_iter().enumerate() {
            by_key.prefetch(keys[(predicate + 32).min(keys.len() - 1)]);
            if let Some(row) = row {
                by_key.get_or_insert(keys[predicate], || row);
            }
        }
        Self {
            report,
            outcome_type: OutcomeType::Text,
            real_valued: false,
            outcomes,
            names,
            keys,
            weights: layout.table(weights, 0.0),
            layout,
            rows: by_key,
        }
    }

    /// The outcomes, in order of first appearance.
    pub fn outcomes(&self) -> impl ExactSizeIterator<Item = &str> {
        self.outcomes.iter().map(|(_, text)| text)
    }

    /// The number of predicates.
    pub fn predicate_count(&self) -> usize {
        self.keys.len()
    }

    /// The number of features.
    pub fn feature_count(&self) -> usize {
        self.weights.by_feature.len()
    }

    /// Whether the model has a feature with this predicate.
    pub fn has_predicate(&self, name: &str) -> bool {
        self.rows.get(PartialKey::of(name).key()).is_some()
    }

    /// The `count` features of largest magnitude, of one outcome or of all:
    /// predicate, outcome and weight.
    pub fn heaviest(&self, count: usize, outcome: Option<usize>) -> Vec<(&str, usize, f64)> {
        let (starts, outcomes) = (self.layout.features.starts(), self.layout.features.entries());
        let weights = &self.weights.by_feature;
        let wanted =
            |&feature: &usize| outcome.is_none_or(|only| outcomes[feature] as usize == only);
        let mut features: Vec<usize> = (0..weights.len()).filter(wanted).collect();
        let order =
            |a: &usize, b: &usize| weights[*b].abs().total_cmp(&weights[*a].abs()).then(a.cmp(b));
        if count < features.len() {
            features.select_nth_unstable_by(count, order);
            features.truncate(count);
        }
        features.sort_unstable_by(order);
        let describe = |feature: usize| {
            let predicate = starts.partition_point(|&start| start <= feature) - 1;
            (self.names.get(predicate), outcomes[feature] as usize, weights[feature])
        };
        features.into_iter().map(describe).collect()
    }

    /// The log probability of every outcome, context after context.
    /// Predicates that the model does not have are ignored.
    pub fn logprobs(&self, queries: &Queries, job: &Job) -> Result<Vec<f64>> {
        let (simd, outcomes) = (InstructionSet::chosen()?, self.outcomes.len());
        let base = Blocks::uniform(outcomes);
        let task = |scores: &mut Blocks, task: usize| {
            let start = task * QUERIES_PER_TASK;
            let own = start..queries.predicates.len().min(start + QUERIES_PER_TASK);
            let mut logprobs = Vec::with_capacity(own.len() * outcomes);
            let (mut predicates, mut rows, mut values) = (Vec::new(), Vec::new(), Vec::new());
            for query in own {
                predicates.clear();
                predicates.extend_from_slice(&queries.predicates[query]);
                // Sorting fixes the order of summation. It also brings repeats together, so that a
                // binary predicate counts once.
                predicates.sort_by_key(|&(key, _)| key);
                predicates.dedup_by(|later, first| later.0 == first.0 && later.1.is_none());
                rows.clear();
                values.clear();
                for (key, value) in &predicates {
                    if let Some(row) = self.rows.get(*key) {
                        rows.push(row);
                        values.push(value.unwrap_or(1.0));
                    }
                }
                self.layout.arrange(&mut rows, &mut values);
                let context = Context { rows: &rows, values: &values };
                vectorized(
                    simd,
                    #[inline(always)]
                    || {
                        self.layout.score(&self.weights, context, base.blocks(), scores);
                        push_logprobs(scores, outcomes, &mut logprobs);
                    },
                );
            }
            Ok(logprobs)
        };
        let tasks = queries.predicates.len().div_ceil(QUERIES_PER_TASK);
        Ok(job.map(tasks, || Blocks::uniform(outcomes), task)?.concat())
    }
}

/// Appends the log probabilities that `scores` give. This overwrites `scores`.
#[inline(always)]
pub fn push_logprobs(scores: &mut Blocks, outcomes: usize, logprobs: &mut Vec<f64>) {
    let start = logprobs.len();
    logprobs.extend_from_slice(&scores[..outcomes]);
    let (top, total) = softmax(scores);
    let log_total = total.ln();
    for logprob in &mut logprobs[start..] {
        *logprob = (*logprob - top) - log_total;
    }
}
