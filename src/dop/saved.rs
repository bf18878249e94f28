//! Models in saved files and pickles.

use serde::{Deserialize, Serialize};

use super::pieces::{Body, Piece, Pieces};
use super::{Estimator, Kind, Model, Objective, Recipe, Search};
use crate::Result;
use crate::forest::kbest::MAX_DERIVATION;
use crate::grammar::{Grammar, Symbol, Word};
use crate::names::Id;
use crate::parallel::Job;
use crate::store::{Format, damaged};

const FORMAT: Format = Format { kind: "DOP model", version: 1 };

/// In version 1 a choice is saved as its position in one of these lists.
const KINDS: [Kind; 3] = [Kind::Dop1, Kind::Reduction, Kind::Double];
const ESTIMATORS: [Estimator; 3] = [Estimator::Frequency, Estimator::Equal, Estimator::Bonnema];
const OBJECTIVES: [Objective; 4] =
    [Objective::Constituents, Objective::Parse, Objective::Derivation, Objective::Shortest];

fn position<T: PartialEq>(choices: &[T], choice: T) -> u8 {
    choices.iter().position(|listed| *listed == choice).expect("every choice is listed") as u8
}

/// The sites are implied: there is one for each symbol of the PCFG.
#[derive(Serialize, Deserialize)]
struct ModelV1<'a> {
    kind: u8,
    estimator: Option<u8>,
    size_bias: f64,
    smooth: bool,
    objective: u8,
    prune: f64,
    threshold: f64,
    k: usize,
    max_bytes: usize,
    /// A saved grammar, with a version of its own.
    pcfg: &'a [u8],
    /// For each piece: its label, its body, and its weight if it is a fragment.
    pieces: Vec<(u32, BodyV1, Option<f64>)>,
    odds: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
enum BodyV1 {
    Word(u32),
    Unary(u32),
    Binary(u32, u32),
}

impl Model {
    /// What saved files call a model.
    pub const SAVED_KIND: &str = FORMAT.kind;

    /// The bytes of a saved file that keeps the model and how it is to parse.
    pub fn to_bytes(&self, search: &Search) -> Vec<u8> {
        let pieces = self.pieces.iter().filter_map(|(piece, label, body)| {
            let body = match body {
                Body::Site => return None,
                Body::Word(word) => BodyV1::Word(word.0),
                Body::Unary(child) => BodyV1::Unary(child.0),
                Body::Binary(left, right) => BodyV1::Binary(left.0, right.0),
            };
            Some((label.0, body, Some(self.pieces.weights[piece.index()]).filter(|&w| w > 0.0)))
        });
        let Recipe { kind, estimator, size_bias, smooth } = self.recipe;
        let Search { objective, prune, threshold, k, max_bytes } = *search;
        FORMAT.encode(&ModelV1 {
            kind: position(&KINDS, kind),
            estimator: estimator.map(|estimator| position(&ESTIMATORS, estimator)),
            size_bias,
            smooth,
            objective: position(&OBJECTIVES, objective),
            prune,
            threshold,
            k,
            max_bytes,
            pcfg: &self.pcfg().to_bytes(),
            pieces: pieces.collect(),
            odds: self.pieces.odds.clone(),
        })
    }

    /// The inverse of [`Model::to_bytes`].
    pub fn from_bytes(bytes: &[u8], job: &Job) -> Result<(Self, Search)> {
        let saved: ModelV1 = FORMAT.decode(bytes)?;
        let grammar = Grammar::from_bytes(saved.pcfg)?;
        let plain_start = grammar.shown(grammar.start) == Some(grammar.symbols.text(grammar.start));
        let settings = saved.settings().filter(|_| plain_start);
        let (recipe, search) = settings.ok_or_else(|| damaged("its settings are out of range"))?;
        let pieces = saved.pieces(recipe.kind, &grammar);
        let pieces = pieces.ok_or_else(|| damaged("a fragment is malformed"))?;
        Ok((Self::new(recipe, grammar, pieces, job)?, search))
    }
}

impl ModelV1<'_> {
    /// How the model was made and how it parses, if all of that is in range.
    fn settings(&self) -> Option<(Recipe, Search)> {
        let Self { size_bias, smooth, prune, threshold, k, max_bytes, .. } = *self;
        let kind = *KINDS.get(usize::from(self.kind))?;
        let objective = *OBJECTIVES.get(usize::from(self.objective))?;
        let estimator = match self.estimator {
            Some(at) => Some(*ESTIMATORS.get(usize::from(at))?),
            None => None,
        };
        let sound = (0.0..=0.5).contains(&prune)
            && (0.0..=1.0).contains(&threshold)
            && (1..=Search::MAX_K).contains(&k);
        let recipe = Recipe { kind, estimator, size_bias, smooth };
        sound.then_some((recipe, Search { objective, prune, threshold, k, max_bytes }))
    }

    /// The pieces, if every id, weight and size is in range.
    fn pieces(self, kind: Kind, grammar: &Grammar) -> Option<Pieces> {
        let mut pieces = Pieces::sites(grammar.symbols.len());
        // Pieces share their children, so a short file could describe a fragment too large to
        // build. Bound each piece's size.
        let mut sizes = vec![1; pieces.len()];
        for (label, body, weight) in self.pieces {
            let label = Symbol(label);
            let body = match body {
                BodyV1::Word(word) if word as usize >= grammar.words.len() => return None,
                BodyV1::Word(word) => Body::Word(Word(word)),
                BodyV1::Unary(child) => Body::Unary(Piece(child)),
                BodyV1::Binary(left, right) => Body::Binary(Piece(left), Piece(right)),
            };
            let size = body.children().try_fold(1, |sum, at| Some(sum + sizes.get(at.index())?))?;
            let weight = weight.unwrap_or(0.0);
            let sound = label.index() < grammar.symbols.len()
                && size <= MAX_DERIVATION
                && (0.0..2.0).contains(&weight);
            if !sound {
                return None;
            }
            sizes.push(size);
            let piece = pieces.push(label, body);
            pieces.weights[piece.index()] = weight;
        }
        let expected = if kind == Kind::Reduction { pieces.len() } else { 0 };
        let sound = self.odds.len() == expected && self.odds.iter().all(|&odds| odds >= 0.0);
        sound.then_some(Pieces { odds: self.odds, ..pieces })
    }
}
