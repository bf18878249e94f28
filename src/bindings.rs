//! The extension module `pcfgrs._core`, which is the only code that knows PyO3.
//!
//! A binding converts its arguments, calls the core without the GIL (see `support::run`), and
//! converts the result. The Python classes that wrap these bindings check and document the
//! arguments, and `python/pcfgrs/_core.pyi` has their types.

use pyo3::prelude::*;

mod dop;
mod entropy;
mod eval;
mod fragments;
mod grammar;
mod grammar_text;
mod incremental;
mod induce;
mod latent;
mod learn;
mod maxent;
mod parser;
mod pattern;
mod support;
mod tree;

#[global_allocator]
static ALLOCATOR: crate::memory::Allocator = crate::memory::Allocator;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    support::register(module)?;
    tree::register(module)?;
    eval::register(module)?;
    grammar::register(module)?;
    induce::register(module)?;
    entropy::register(module)?;
    parser::register(module)?;
    incremental::register(module)?;
    learn::register(module)?;
    maxent::register(module)?;
    fragments::register(module)?;
    pattern::register(module)?;
    grammar_text::register(module)?;
    latent::register(module)?;
    dop::register(module)?;
    Ok(())
}
