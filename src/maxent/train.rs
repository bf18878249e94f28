//! From events to a model.

use super::events::Events;
use super::model::{MAX_WEIGHT, Model, Predicates};
use super::objective::{Objective, Stopping};
use super::{adagrad, gis, lbfgs};
use crate::parallel::Job;
use crate::{Error, Result};

/// A way to fit weights.
#[derive(Clone, Copy, Debug)]
pub enum Algorithm {
    /// Generalized Iterative Scaling.
    Gis {
        /// Whether to use the correction feature.
        correction: bool,
    },
    /// Limited-memory BFGS.
    Lbfgs,
    /// AdaGrad; an iteration is a pass over the events.
    AdaGrad {
        /// The size of a feature's first steps.
        rate: f64,
        /// Fixes the order of the events.
        seed: u64,
    },
}

/// How to train.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The trainer.
    pub algorithm: Algorithm,
    /// The most iterations to run.
    pub iterations: usize,
    /// A (predicate, outcome) pair becomes a feature if it occurs in more than this many events.
    pub cutoff: u64,
    /// The variance of a Gaussian prior on each weight.
    pub variance: Option<f64>,
    /// Training ends once the report's gap is this small.
    pub tolerance: f64,
}

impl Model {
    /// Fits a model. The job advances by one for each iteration.
    pub fn train(events: Events, settings: Settings, job: &Job) -> Result<Self> {
        let Settings { algorithm, iterations, cutoff, variance, tolerance } = settings;
        if events.gold.is_empty() {
            return Err(Error::Input("the training data is empty: there are no events".into()));
        }
        if let (Algorithm::Gis { .. }, Some(at)) =
            (algorithm, events.values.iter().position(|&value| value < 0.0))
        {
            let name = events.names.get(events.predicates.entries()[at] as usize);
            return Err(Error::Input(format!(
                "GIS needs values of 0 or more, and {name:?} has {}; use lbfgs or adagrad",
                events.values[at]
            )));
        }
        let order = match algorithm {
            Algorithm::AdaGrad { .. } => (0..events.gold.len()).collect(),
            _ => events.similar_together(),
        };
        let objective =
            Objective::new(&events, &order, cutoff, variance.map_or(0.0, f64::recip), job)?;
        if objective.tallies.is_empty() {
            return Err(Error::Input(match events.keys.is_empty() {
                true => "no event has any predicate".into(),
                false => format!("no feature is seen more than {cutoff} times; lower the cutoff"),
            }));
        }
        let real_valued = !events.values.is_empty();
        let (outcomes, names, keys) = events.into_names();

        let stopping = Stopping { iterations, tolerance };
        let (weights, report) = match algorithm {
            Algorithm::Gis { correction } => gis::train(&objective, correction, stopping, job),
            Algorithm::Lbfgs => lbfgs::train(&objective, stopping, job),
            Algorithm::AdaGrad { rate, seed } => {
                adagrad::train(&objective, rate, seed, stopping, job)
            }
        }?;
        if !weights.iter().all(|weight| weight.abs() <= MAX_WEIGHT) {
            return Err(Error::Input("the weights overflow; scale the values to be near 1".into()));
        }

        let mut kept = Predicates::default();
        let features = objective.into_features();
        for (predicate, &key) in keys.iter().enumerate() {
            if !features[predicate].is_empty() {
                kept.names.push(names.get(predicate));
                kept.keys.push(key);
                kept.features.push(features[predicate].iter().copied());
            }
        }
        Ok(Self { real_valued, ..Self::new(outcomes, kept, weights, report) })
    }
}
