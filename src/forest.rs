//! What the parsers share: the k best derivations, consensus trees and pruning masks.

pub mod consensus;
pub mod kbest;
mod mask;

pub use mask::Mask;

/// Trees with their log probabilities.
pub type ScoredTrees = Vec<(crate::Tree, f64)>;

/// The expected number of nodes of one class over one span, given the sentence.
#[derive(Clone, Copy, Debug)]
pub struct SpanCount {
    /// The first token.
    pub start: u16,
    /// One past the last token.
    pub end: u16,
    /// The class: a set of symbols that the caller wants counted together, such as those with one
    /// label.
    pub class: u32,
    /// The expected count. It is a probability, unless a unary chain can hold the class twice.
    pub expected: f64,
}

/// The expected counts of a sentence's labelled spans, in no particular order.
#[derive(Clone, Debug, Default)]
pub struct Posterior {
    /// The natural log of the sentence's probability.
    pub logprob: f64,
    /// The nodes that rewrite to one word and nothing else.
    pub tags: Vec<SpanCount>,
    /// All other nodes that cover a word or more.
    pub phrases: Vec<SpanCount>,
}
