//! Conditional maximum-entropy models, and sequence taggers built on them.
//!
//! A *predicate* is a fact about a context, such as `w-1=the`. A *feature* pairs a predicate with
//! an outcome and has one weight. p(outcome | context) is proportional to the exponential of the
//! summed weights of the active features, each times its predicate's value
//! (Berger, Della Pietra and Della Pietra 1996; Ratnaparkhi 1996).
//!
//! `events` collects the training data, `objective` computes the likelihood and its gradient, and
//! `gis`, `lbfgs` and `adagrad` maximize it. `layout` and `kernel` hold the weights and the
//! arithmetic on them. For tagging, `templates` and `extract` turn a token's context into
//! predicates, and `beam` searches for the best tags.

mod kernel;
mod keys;

mod key_map;

mod events;
mod layout;

mod objective;

mod adagrad;
mod gis;
mod lbfgs;

mod model;
mod train;

mod templates;

mod extract;

mod lookup;

mod tagger;

mod beam;

mod saved;

pub use beam::{Search, Tagging};
pub use events::{Events, Queries};
pub use extract::Sentences;
pub use model::{Model, OutcomeType};
pub use objective::Report;
pub use tagger::Tagger;
pub use templates::Templates;
pub use train::{Algorithm, Settings};
