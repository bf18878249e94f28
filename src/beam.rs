//! A sparse left-to-right chart: a beam search that drops the items whose share of the prefix
//! probability is negligible.
//!
//! The recurrence is Stolcke's (1995), as in `prefix`. With β the inside weights, f the forward
//! weights, U* the closure of the unary rules and L* that of the left corners:
//!
//! ```text
//! β[i,k]  = U* Σ_j Σ_{A → B C} w(A → B C) β[i,j][B] β[j,k][C]           complete
//! g[k][C] = Σ_i Σ_{A → B C} f[i][A] β[i,k][B] w(A → B C)                 expect
//! f[k]    = g[k] L*                                                      predict
//! ```
//!
//! Each word's weights are divided by its probability, so that the prefix always weighs 1. Then
//! f[i][A] β[i,k][A] is the item's *share*: the probability, given the words so far, that an A covers
//! the words from i to k. What is expected or predicted has its share once it is multiplied by the
//! *lookahead*, the probability that the symbol begins with the next word. Whatever has a share
//! under the threshold is dropped. Under a latent grammar that is nearly all of the chart.
//!
//! No useful bound on the error is known, since a later word may need just what was dropped. So
//! each weight also carries its *firm* part, which is what a narrower beam would have kept. If the
//! firm part is far below the whole, the beam is too narrow for the sentence, and callers read it
//! again with a wider one.
//!
//! Each file uses only those above it:
//!
//! | file | job |
//! |---|---|
//! | `weight`, `rough` | the numbers |
//! | `sieve` | tests many rules at once |
//! | `tables`, `lookahead` | the grammar, as the recurrence reads it |
//! | `column` | what is kept of each position |
//! | `expect`, `predict`, `complete` | the three lines of the recurrence |
//! | `chart` | reads a word at a time |
//! | `outside` | the posteriors of the edges that are left |

mod chart;
mod column;
mod complete;
mod expect;
mod lookahead;
mod outside;
mod predict;
mod rough;
mod sieve;
mod tables;
mod weight;

pub use chart::{Chart, Room, Step};
pub use column::Width;
pub use outside::Edge;
pub use tables::Tables;
pub use weight::Weight;
