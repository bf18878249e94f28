//! Training events, the features chosen from them, and contexts to classify.

use super::key_map::KeyMap;
use super::keys::{Key, PartialKey, Strings};
use crate::names::Vocabulary;
use crate::parallel::Job;
use crate::rows::Rows;
use crate::simd::prefetch;
use crate::{Error, Result, id_type, memory};

/// Outcomes are numbered in 16 bits, with one number left for "before the sentence".
pub const MAX_OUTCOMES: usize = u16::MAX as usize;

/// Larger values could overflow a score.
const MAX_VALUE: f64 = 1e50;

/// The peak memory of feature selection, for each feature.
const BYTES_A_FEATURE: usize = 96;

id_type! {
    /// An outcome, numbered in order of first appearance.
    Outcome
}

/// Contexts with their outcomes. Add an event's predicates, then end it.
#[derive(Debug, Default)]
pub struct Events {
    pub(super) outcomes: Vocabulary<Outcome>,
    pub(super) names: Strings,
    pub(super) keys: Vec<Key>,
    /// For each predicate: its number, and one past its latest position in `predicates`. The
    /// position tells whether the open event has it already.
    pub(super) seen: KeyMap<(u32, u32)>,
    /// The predicates of each event.
    pub(super) predicates: Rows<u32>,
    /// The value of each entry of `predicates`. The list stays empty as long as every value is 1.
    pub(super) values: Vec<f64>,
    pub(super) gold: Vec<u16>,
    /// The bytes up to which the events may grow before the memory budget is asked again.
    granted: usize,
}

/// The (predicate, outcome) pairs that have weights: for each predicate, its outcomes in order.
/// A feature's number is its place among all entries.
pub type Features = Rows<u16>;

/// What the training data says of one feature.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub count: u32,
    /// The sum of its values.
    pub observed: f64,
    /// The sum of their magnitudes.
    pub mass: f64,
}

impl Events {
    /// Adds a predicate to the open event. Without a value it is binary, and counts once however
    /// often it is added; values add up.
    pub fn add(&mut self, name: &str, value: Option<f64>) -> Result<()> {
        if checked(name, value)? != 0.0 {
            self.add_keyed(PartialKey::of(name).key(), value, |text| text.push_str(name));
        }
        Ok(())
    }

    /// Like [`Events::add`] for a predicate given by its key. `write_name` is called only if the
    /// predicate is new.
    #[inline]
    pub(super) fn add_keyed(
        &mut self,
        key: Key,
        value: Option<f64>,
        write_name: impl FnOnce(&mut String),
    ) {
        let (predicate, after) = self.seen.get_or_insert(key, || {
            self.names.push_with(write_name);
            self.keys.push(key);
            (self.keys.len() as u32 - 1, 0)
        });
        let repeated = *after as usize > self.predicates.starts()[self.predicates.len()];
        if !repeated {
            self.predicates.add(*predicate);
            *after = self.predicates.entries().len() as u32;
        }
        if value.is_some_and(|value| repeated || value != 1.0) || !self.values.is_empty() {
            self.values.resize(self.predicates.entries().len(), 1.0);
            if let Some(value) = value {
                let held = &mut self.values[*after as usize - 1];
                *held = if repeated { *held + value } else { value };
            }
        }
    }

    /// Ends the open event.
    pub fn end(&mut self, outcome: &str) -> Result<()> {
        let Outcome(outcome) = self.outcomes.intern(outcome);
        if self.outcomes.len() > MAX_OUTCOMES {
            return Err(Error::Limit(format!("more than {MAX_OUTCOMES} different outcomes")));
        }
        if self.predicates.entries().len() > i32::MAX as usize {
            return Err(Error::Limit("more than two billion predicates in the events".into()));
        }
        self.predicates.end_row();
        self.gold.push(outcome as u16);
        if self.bytes() > self.granted {
            self.granted = self.bytes() / 4 * 5;
            memory::require(2 * self.granted, "these events")?;
        }
        Ok(())
    }

    /// Roughly the memory held.
    fn bytes(&self) -> usize {
        let entries = size_of_val(self.predicates.entries()) + size_of_val(&self.values[..]);
        entries + 10 * self.gold.len() + 64 * self.keys.len() + self.names.joined().len()
    }

    /// The events' positions, sorted by their first predicates. Neighbouring events then use mostly
    /// the same weights, which stay in the fastest cache.
    pub(super) fn similar_together(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.gold.len()).collect();
        order.sort_by_cached_key(|&event| {
            let own = &self.predicates[event];
            std::array::from_fn::<u32, 10, _>(|at| own.get(at).copied().unwrap_or(0))
        });
        order
    }

    /// Frees the events, and keeps the outcomes and the predicates' names and keys.
    pub(super) fn into_names(self) -> (Vocabulary<Outcome>, Strings, Vec<Key>) {
        (self.outcomes, self.names, self.keys)
    }

    /// Selects as features the (predicate, outcome) pairs that occur in more than `cutoff` events,
    /// and returns them with their tallies.
    pub(super) fn select(&self, cutoff: u64, job: &Job) -> Result<(Features, Vec<Tally>)> {
        memory::require(2 * self.bytes(), "choosing features")?;
        // The predicates and values of each outcome's events.
        let mut by_outcome = vec![(Vec::new(), Vec::new()); self.outcomes.len()];
        for (event, &outcome) in self.gold.iter().enumerate() {
            let ((predicates, values), own) =
                (&mut by_outcome[outcome as usize], self.predicates.span(event));
            predicates.extend_from_slice(&self.predicates[event]);
            values.extend_from_slice(self.values.get(own).unwrap_or_default());
        }
        let mut meter = memory::Meter::new("these features");
        let mut tallies = vec![Tally::default(); self.keys.len()];
        let (mut touched, mut kept) = (Vec::new(), Vec::new());
        for (outcome, (predicates, values)) in by_outcome.into_iter().enumerate() {
            for at in 0..predicates.len() {
                if at % 100_000 == 0 {
                    job.check()?;
                }
                prefetch(&tallies, upcoming(&predicates, at));
                let (tally, value) = (&mut tallies[predicates[at] as usize], value_at(&values, at));
                if tally.count == 0 {
                    touched.push(predicates[at] as usize);
                }
                tally.count += 1;
                tally.observed += value;
                tally.mass += value.abs();
            }
            meter.add(touched.len() * BYTES_A_FEATURE)?;
            for predicate in touched.drain(..) {
                let tally = std::mem::take(&mut tallies[predicate]);
                if u64::from(tally.count) > cutoff && tally.mass > 0.0 {
                    kept.push((predicate as u32, outcome as u16, tally));
                }
            }
        }
        let owners = kept.iter().zip(0u32..).map(|(feature, at)| (feature.0 as usize, at));
        let sorted = Rows::grouped(self.keys.len(), owners);
        tallies.clear();
        tallies.extend(sorted.entries().iter().map(|&at| kept[at as usize].2));
        Ok((sorted.map(|&at| kept[at as usize].1), tallies))
    }
}

/// Contexts to classify. Add a context's predicates, then end it.
#[derive(Debug, Default)]
pub struct Queries {
    pub(super) predicates: Rows<(Key, Option<f64>)>,
}

impl Queries {
    /// Adds a predicate to the open context, as [`Events::add`] does.
    pub fn add(&mut self, name: &str, value: Option<f64>) -> Result<()> {
        checked(name, value)?;
        self.predicates.add((PartialKey::of(name).key(), value));
        Ok(())
    }

    /// Ends the open context.
    pub fn end(&mut self) {
        self.predicates.end_row();
    }
}

/// Entry `at` of a list of values that is left empty when all are 1.
#[inline(always)]
pub fn value_at(values: &[f64], at: usize) -> f64 {
    values.get(at).copied().unwrap_or(1.0)
}

/// A predicate some way after place `at`, for prefetching.
#[inline(always)]
pub fn upcoming(predicates: &[u32], at: usize) -> usize {
    predicates.get(at + 32).map_or(0, |&predicate| predicate as usize)
}

fn checked(name: &str, value: Option<f64>) -> Result<f64> {
    match value.unwrap_or(1.0) {
        value if value.abs() <= MAX_VALUE => Ok(value),
        value => Err(Error::Input(format!(
            "the predicate {name:?} has the value {value:e}; values must lie within ±{MAX_VALUE:e}"
        ))),
    }
}
