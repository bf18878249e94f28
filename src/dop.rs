//! Data-Oriented Parsing models: tree-substitution grammars, estimated or given, and their parser.
//!
//! Fragments are stored as shared *pieces*. A piece is a label over a word, over one or two other
//! pieces, or over nothing, which makes it a substitution *site*. A fragment is a piece with a
//! weight. So a chart needs only two steps: pieces combine into larger pieces, and a whole fragment
//! fills the site of its root label. Every piece is labelled with a symbol of the model's PCFG, so
//! that PCFG's posteriors can prune all of them.

mod chart;
mod constituents;
mod derivations;
mod estimate;
mod export;
mod objectives;
mod outside;
mod pieces;
mod rules;
mod saved;
mod sentence;
mod spines;
mod tree;

use std::sync::Arc;

pub use derivations::Derivation;
pub use estimate::Training;
pub use objectives::Parse;
use pieces::Pieces;
use rules::PieceIndex;

use crate::forest::consensus::Labels;
use crate::grammar::Symbol;
use crate::latent::Pruner;
use crate::names::Id;
use crate::parallel::Job;
use crate::rows::Rows;
use crate::simd::InstructionSet;
use crate::{Error, Grammar, Result, memory};

/// Which fragments a model has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An explicit list: all fragments within some limits (Bod 1992), or the user's own.
    Dop1,
    /// All fragments, through Goodman's (1996) reduction to an equivalent PCFG.
    Reduction,
    /// Double-DOP: the recurring fragments and all single rules (Sangati and Zuidema 2011).
    Double,
}

/// How fragments are scored. A fragment's weight is its score divided by the total score of the
/// fragments with the same root label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Estimator {
    /// A fragment scores its number of occurrences.
    Frequency,
    /// Each node of the treebank has one vote, which is divided equally among the fragments rooted
    /// there (Goodman 2003).
    Equal,
    /// A fragment scores its occurrences, halved for each node below its root (Bonnema, Buying and
    /// Scha 1999).
    Bonnema,
}

/// What makes a parse the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objective {
    /// The most expected correct constituents.
    Constituents,
    /// The most probable tree among those of the best derivations.
    Parse,
    /// The most probable derivation.
    Derivation,
    /// The derivation with the fewest fragments; among those, the most probable.
    Shortest,
}

/// How a model was made.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    /// Which fragments the model has.
    pub kind: Kind,
    /// `None` if the user gave the weights.
    pub estimator: Option<Estimator>,
    /// A fragment's score is multiplied by this for each rule after its first.
    pub size_bias: f64,
    /// Whether the trees were Markovized and the lexicon smoothed. If not, the known words have all
    /// of the probability, and the classes of unknown words get extra weights outside the
    /// distribution.
    pub smooth: bool,
}

/// How to parse.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    /// What to look for.
    pub objective: Objective,
    /// A label stays on a span if its posterior under the PCFG is above this. 0 prunes nothing.
    pub prune: f64,
    /// The posterior above which a constituent is worth proposing.
    pub threshold: f64,
    /// The number of best derivations whose trees are candidates for the most probable parse.
    pub k: usize,
    /// The memory for one chart.
    pub max_bytes: usize,
}

impl Search {
    /// The most derivations that are listed.
    pub const MAX_K: usize = 100_000;
}

/// A weighted set of fragments, ready to parse.
pub struct Model {
    recipe: Recipe,
    pieces: Pieces,
    rules: PieceIndex,
    /// The PCFG that prunes. Its symbols label the pieces, and its terminals are their words.
    pruner: Pruner,
    labels: Labels,
    /// For each of the user's labels, the symbols that trees show as that label. One more row, the
    /// last, has the helpers.
    members: Rows<Symbol>,
}

impl Model {
    fn new(recipe: Recipe, grammar: Grammar, pieces: Pieces, job: &Job) -> Result<Self> {
        memory::require(pieces.len() * PieceIndex::BYTES_A_PIECE, "the model")?;
        let labels = Labels::new(&grammar);
        let helpers = labels.names.len();
        let members = labels.classes.iter().enumerate().map(|(symbol, class)| {
            (class.map_or(helpers, |class| class as usize), Symbol::new(symbol))
        });
        Ok(Self {
            recipe,
            rules: PieceIndex::new(&pieces, &grammar),
            pieces,
            members: Rows::grouped(helpers + 1, members),
            labels,
            pruner: Pruner::new(Arc::new(grammar), job)?,
        })
    }

    /// How the model was made.
    pub fn recipe(&self) -> Recipe {
        self.recipe
    }

    /// The instruction set that pruning uses.
    pub fn instruction_set(&self) -> InstructionSet {
        self.pruner.coarse().instruction_set()
    }

    /// The PCFG that prunes.
    pub fn pcfg(&self) -> &Arc<Grammar> {
        self.pruner.grammar()
    }

    /// The labels of the user's trees.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// Fails if the model is Goodman's reduction, which has no explicit fragments. `wanted` names
    /// what was asked for, for the message.
    pub fn need_fragments(&self, wanted: &str) -> Result<()> {
        if self.recipe.kind != Kind::Reduction {
            return Ok(());
        }
        Err(Error::Grammar(format!(
            "the reduction gives trees their DOP probabilities, but its derivations are not \
             DOP's, so it has no {wanted}; train the kind dop1 or double"
        )))
    }

    /// The symbols that show as `label`.
    fn shown_as(&self, label: &str) -> &[Symbol] {
        self.labels.names.get(label).map_or(&[], |class| &self.members[class.index()])
    }

    fn helpers(&self) -> &[Symbol] {
        &self.members[self.members.len() - 1]
    }
}
