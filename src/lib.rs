//! The core of pcfgrs: probabilistic grammars, exactly and fast.
//!
//! Data goes one way, and a module uses only those declared above it:
//! trees, then a grammar, its compiled form, a chart, a result.
//! Only `bindings` knows about Python.

pub mod error;

pub mod features;
pub mod names;
pub mod rows;

pub mod blocks;
pub mod lottery;

pub mod parallel;

pub mod memory;

pub mod simd;
pub mod store;

pub mod semiring;

pub mod linalg;
pub mod writing;

pub mod tree;

pub mod grammar;
pub mod language;

pub mod fixpoint;

pub mod entropy;

pub mod sample;

pub mod compile;

pub mod induce;

pub mod forest;

pub mod beam;
pub mod cyk;

pub mod latent;

pub mod prefix;

pub mod learn;

pub mod eval;
pub mod maxent;

pub mod fragments;

pub mod dop;

#[cfg(feature = "python")]
mod bindings;

pub use error::{Error, Result};
pub use grammar::Grammar;
pub use tree::{Tree, Treebank};
