//! Saved models and taggers. The long arrays are raw little-endian bytes, which load at once.

use serde::{Deserialize, Serialize};

use super::events::{MAX_OUTCOMES, Outcome};
use super::keys::Strings;
use super::model::{MAX_WEIGHT, Model, OutcomeType, Predicates};
use super::objective::Report;
use super::tagger::{Dictionary, Tagger};
use super::templates::Templates;
use crate::Result;
use crate::grammar::Word;
use crate::names::Vocabulary;
use crate::rows::Rows;
use crate::store::{Format, damaged};

const MODEL: Format = Format { kind: "classifier", version: 1 };
const TAGGER: Format = Format { kind: "tagger", version: 1 };

const OUTCOME_TYPES: [OutcomeType; 3] =
    [OutcomeType::Text, OutcomeType::Integer, OutcomeType::Boolean];

#[derive(Serialize, Deserialize)]
struct ModelV1<'a> {
    outcomes: Vocabulary<Outcome>,
    /// A place in `OUTCOME_TYPES`.
    outcome_type: u8,
    real_valued: bool,
    loglik: Vec<f64>,
    objective: Vec<f64>,
    gap: f64,
    converged: bool,
    names: &'a str,
    name_lengths: Vec<usize>,
    keys: &'a [u8],
    features: ListsV1,
    weights: &'a [u8],
}

#[derive(Serialize, Deserialize)]
struct TaggerV1<'a> {
    #[serde(borrow)]
    model: ModelV1<'a>,
    templates: String,
    beam: usize,
    segments: bool,
    words: Vocabulary<Word>,
    word_tags: ListsV1,
    splits_hyphens: bool,
}

/// Sorted lists of outcomes, concatenated, with the length of each.
#[derive(Serialize, Deserialize)]
struct ListsV1 {
    lengths: Vec<u16>,
    outcomes: Vec<u16>,
}

impl ListsV1 {
    fn new(lists: &Rows<u16>) -> Self {
        let lengths = lists.iter().map(|list| list.len() as u16).collect();
        Self { lengths, outcomes: lists.entries().to_vec() }
    }

    /// The lists, of which there must be exactly `count`.
    fn open(self, count: usize, outcome_count: usize) -> Result<Rows<u16>> {
        let (mut lists, mut rest) = (Rows::default(), &self.outcomes[..]);
        let is_sound = |list: &&[u16]| {
            list.is_sorted_by(|a, b| a < b)
                && list.last().is_none_or(|&o| (o as usize) < outcome_count)
        };
        for length in self.lengths {
            let list = rest.split_off(..length as usize).filter(is_sound);
            lists.push(
                list.ok_or_else(|| damaged("a list of outcomes is out of range"))?.iter().copied(),
            );
        }
        let whole =
            lists.len() == count && rest.is_empty() && self.outcomes.len() <= i32::MAX as usize;
        require(whole, "its tables differ in size")?;
        Ok(lists)
    }
}

impl ModelV1<'_> {
    fn open(self) -> Result<Model> {
        let Self { outcomes, outcome_type, real_valued, loglik, objective, gap, converged, .. } =
            self;
        let outcome_type = *OUTCOME_TYPES
            .get(usize::from(outcome_type))
            .ok_or_else(|| damaged("its outcomes are not valid"))?;
        let typed = |(_, outcome): (Outcome, &str)| match outcome_type {
            OutcomeType::Text => true,
            OutcomeType::Integer => outcome.parse::<i64>().is_ok_and(|n| n.to_string() == outcome),
            OutcomeType::Boolean => matches!(outcome, "True" | "False"),
        };
        let countable = (1..=MAX_OUTCOMES).contains(&outcomes.len());
        require(countable && outcomes.iter().all(typed), "its outcomes are not valid")?;
        require(
            !loglik.is_empty() && loglik.len() == objective.len(),
            "its record of training is incomplete",
        )?;
        let names = Strings::cut(self.names, &self.name_lengths)
            .ok_or_else(|| damaged("its predicates are not valid"))?;
        let features = self.features.open(names.len(), outcomes.len())?;
        let keys = numbers(self.keys, names.len(), u64::from_le_bytes)?;
        let weights = numbers(self.weights, features.entries().len(), f64::from_le_bytes)?;
        require(weights.iter().all(|w| w.abs() <= MAX_WEIGHT), "a weight is out of range")?;
        let report = Report { loglik, objective, gap, converged };
        let model = Model::new(outcomes, Predicates { names, keys, features }, weights, report);
        Ok(Model { outcome_type, real_valued, ..model })
    }
}

impl Model {
    /// The bytes of a saved file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.with_saved(|saved| MODEL.encode(&saved))
    }

    /// The model in a saved file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        MODEL.decode::<ModelV1>(bytes)?.open()
    }

    fn with_saved(&self, encode: impl FnOnce(ModelV1) -> Vec<u8>) -> Vec<u8> {
        let Report { loglik, objective, gap, converged } = self.report.clone();
        let keys: Vec<_> = self.keys.iter().map(|key| key.to_le_bytes()).collect();
        let weights: Vec<_> = self.weights.by_feature.iter().map(|w| w.to_le_bytes()).collect();
        encode(ModelV1 {
            outcomes: self.outcomes.clone(),
            outcome_type: OUTCOME_TYPES.iter().take_while(|&&it| it != self.outcome_type).count()
                as u8,
            real_valued: self.real_valued,
            loglik,
            objective,
            gap,
            converged,
            names: self.names.joined(),
            name_lengths: (0..self.names.len()).map(|at| self.names.get(at).len()).collect(),
            keys: keys.as_flattened(),
            features: ListsV1::new(&self.layout.features),
            weights: weights.as_flattened(),
        })
    }
}

impl Tagger {
    /// The bytes of a saved file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.model.with_saved(|model| {
            TAGGER.encode(&TaggerV1 {
                model,
                templates: self.templates.texts().collect::<Vec<_>>().join(" "),
                beam: self.beam,
                segments: self.segments,
                words: self.dictionary.words.clone(),
                word_tags: ListsV1::new(&self.dictionary.tags),
                splits_hyphens: self.dictionary.splits_hyphens,
            })
        })
    }

    /// The tagger in a saved file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let TaggerV1 { model, templates, beam, segments, words, word_tags, splits_hyphens } =
            TAGGER.decode(bytes)?;
        let model = model.open()?;
        let templates =
            Templates::parse(&templates).map_err(|_| damaged("its templates are not valid"))?;
        let sound = (1..=Self::MAX_BEAM).contains(&beam) && model.outcome_type == OutcomeType::Text;
        require(sound, "its settings are out of range")?;
        let tags = word_tags.open(words.len(), model.outcomes.len())?;
        Ok(Self {
            beam,
            segments,
            ..Self::new(model, templates, Dictionary { words, tags, splits_hyphens })
        })
    }
}

fn numbers<T>(bytes: &[u8], count: usize, read: fn([u8; 8]) -> T) -> Result<Vec<T>> {
    require(bytes.len() == 8 * count, "its tables differ in size")?;
    Ok(bytes.as_chunks().0.iter().copied().map(read).collect())
}

fn require(holds: bool, reason: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(damaged(reason)) }
}
