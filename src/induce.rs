//! From trees to a grammar.
//!
//! The caller chooses how trees are cleaned and which
//! [`Transform`](crate::tree::transform::Transform) marks and binarizes them, and gives both to
//! [`prepare_with`]. [`estimate`] then counts the rules, smooths the lexicon, and adds a back-off
//! or [`latent`] annotations. What it needs to know of a language, it asks a
//! [`Language`](crate::language::Language). Without one, `markovization` marks the trees.

mod backoff;
mod combinations;
mod counting;
mod estimate;
pub mod latent;
mod lexicon;
mod markovization;
mod prepare;
mod subcategorization;
mod weights;

pub use counting::count_rules;
pub use estimate::{estimate, mle};
pub use lexicon::{LanguageOptions, smooth_lexicon, splits_hyphens};
pub use markovization::Options;
pub use prepare::prepare_with;
pub use subcategorization::VerbFrames;
