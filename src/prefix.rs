//! An exact incremental parser: surprisal, entropy and the next word, for any consistent grammar.
//!
//! The weight of a prefix is the sum over all complete derivations that begin with it (Jelinek and
//! Lafferty 1991; Stolcke 1995). A symbol that a begun rule promises but that has not been expanded
//! yet is *pending*, and weighs 1. In the entropy semiring a pending symbol also carries its
//! Grenander entropy, and the same sum then gives Hale's (2006) entropy given the prefix.
//!
//! Each file uses only those above it:
//!
//! | files | job |
//! |---|---|
//! | `weights`, `packing` | the numbers, and what their SIMD lanes stand for |
//! | `tags`, `tables` | the grammar, as the recurrence reads it |
//! | `live`, `ended`, `completed`, `spans`, `forward`, `chart` | the recurrence; start at `chart` |
//! | `compiled`, `cursor` | makes charts, and keeps their numbers in range |
//! | `measures`, `tokens` | from weights to surprisal and entropy |
//! | `pruned` | the same measures from the sparse chart, on request |
//! | `derivations`, `shapes`, `readings` | the likeliest analyses of a prefix |
//! | `parser`, `batch`, `state` | the calls: many sentences at once, or a word at a time |

mod batch;
mod chart;
mod compiled;
mod completed;
mod cursor;
mod derivations;
mod ended;
mod forward;
mod live;
mod measures;
mod packing;
mod parser;
mod pruned;
mod readings;
mod shapes;
mod spans;
mod state;
mod tables;
mod tags;
mod tokens;
mod weights;

pub use measures::{Measures, Wanted};
pub use parser::IncrementalParser;
pub use readings::{Analyses, Analysis};
pub use state::State;
pub use tokens::Continuation;
