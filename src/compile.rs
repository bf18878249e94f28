//! Compiles a grammar as the user wrote it into the tables that the chart kernels read.
//!
//! `binary` binarizes the rules, and `empty` sums the derivations of the empty string. `layout`
//! gives each symbol and rule its position in a chart, and `tables` holds the weights for that
//! layout in one semiring. `normal_form` uses the same steps to make grammars for the user, such as
//! one in Chomsky normal form.

pub mod binary;
pub mod empty;
pub mod layout;
pub mod normal_form;
pub mod tables;

pub use crate::linalg::Closure;
pub use binary::{Binary, BinaryRule, Body, Helper, UnaryEdge};
pub use layout::Layout;
pub use tables::Tables;

use crate::{Error, Result};

/// The most tokens that a sentence may have. Parsing time grows with the cube of the length.
pub const MAX_TOKENS: usize = 1_000;

/// Refuses a sentence of more than [`MAX_TOKENS`].
pub fn check_length(tokens: usize) -> Result<()> {
    if tokens <= MAX_TOKENS {
        return Ok(());
    }
    Err(Error::Limit(format!(
        "the sentence has more than {MAX_TOKENS} tokens, which is the limit; split the text into sentences"
    )))
}
