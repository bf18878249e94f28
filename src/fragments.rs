//! The fragments of a treebank, counted, listed and looked up.
//!
//! A fragment is a connected part of a tree in which each node keeps all of its children or none.
//! Its *code* is its labelled nodes in preorder, each as its [`Production`], or as
//! [`Production::SITE`] where the fragment stops. An [`Index`] holds whole trees in the same form,
//! so that a match in progress is one cursor into it.
//!
//! A childless node in a treebank is a site that nothing fills: no fragment is rooted there.
//!
//! For example, in `(S (N owls) (V hoot))` the fragment `(S (N ) (V hoot))` has the code
//! `[S → N V, SITE, V → hoot]`. To follow a search, read `query` (what is asked), `walk` (how
//! fragments grow), `witness` (which of them recur), `schedule` (how the work is cut into tasks)
//! and `search` (how the tasks run). `tokens` counts the occurrences of all fragments and `types`
//! the distinct ones, both without listing any, and `lookup` finds given ones.
//!
//! Everything here works on one index in memory. Python cuts a larger treebank into blocks, indexes
//! each, and adds up the results.

mod batch;
mod index;
mod lookup;
mod productions;
mod query;
mod saved;
mod schedule;
mod search;
mod spelling;
mod table;
mod text;
mod tokens;
mod types;
mod walk;
mod witness;

pub use index::{Index, IndexNode, unique_trees};
pub use lookup::{EdgeUse, Matcher};
pub use productions::{Child, Production, Productions};
pub use query::{Kind, Limits, Part, Query, Size};
pub use table::Table;
pub use text::{Column, TreeLists};
pub use tokens::{tokens_by_depth, tokens_by_root};
pub use types::types_by_root;
