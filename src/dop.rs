//! Data-Oriented Parsing models: tree-substitution grammars, estimated or given, and their parser.
//!
//! Fragments are stored as shared *pieces*. A piece is a label over a word, over one piece or two,
//! or over nothing, which makes it a site. A fragment is a piece with a weight, so a chart needs
//! only two steps: pieces join into larger ones, and a fragment fills the site of its label.
//! Every piece has a label of the model's PCFG, whose posteriors therefore prune all of them.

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
    /// Listed ones: all within some limits (Bod 1992), or the user's own.
    Dop1,
    /// All, through an equivalent PCFG (Goodman 1996).
    Reduction,
    /// The recurring ones and all single rules (Sangati and Zuidema 2011).
    Double,
}

/// What a fragment scores, before the scores of each root label are divided by their total.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Estimator {
    /// Its number of occurrences.
    Frequency,
    /// Each node of the treebank shares one vote among the fragments there (Goodman 2003).
    Equal,
    /// Its occurrences, halved for each node below its root (Bonnema, Buying and Scha 1999).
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
    /// Its fragments.
    pub kind: Kind,
    /// `None` if the user gave the weights.
    pub estimator: Option<Estimator>,
    /// A fragment's score is multiplied by this for each rule after its first.
    pub size_bias: f64,
    /// Whether the trees were Markovized and the lexicon smoothed. If not, known words have all of
    /// the distribution, and the weights of word classes lie outside it.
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
    /// How many derivations the most probable parse is sought among.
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
    /// The symbols that show as each of the user's labels; in a last row, the helpers.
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

    /// Fails for the reduction, saying that it has no `wanted`.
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
