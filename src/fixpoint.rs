//! Least solutions of x = F(x), where F is a polynomial with no negative coefficient.
//!
//! The total weight of each symbol's finite trees is such a solution, and so is that of its empty
//! derivations. The method is Newton's, from below, on one strongly connected component at a time
//! (Etessami and Yannakakis 2009; Esparza, Kiefer and Luttenberger 2010).
//!
//! `polynomials` stores F, `system` splits it into components, and `newton` solves each. `mass`
//! sets up the equations of a grammar.

mod mass;
mod newton;
mod polynomials;
mod system;

pub use mass::{finite_mass, mass_with, narrowed};
pub use system::{System, Unsolved};

pub use crate::linalg::Diverges;
