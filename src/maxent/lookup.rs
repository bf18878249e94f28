//! Finding the weights of several contexts at once.
//!
//! A look-up misses the cache twice, for the predicate and then for its weights. Taking a batch
//! through each stage together lets those waits overlap.

use super::extract::{Extractor, History};
use super::keys::Key;
use super::layout::{Context, Row};
use super::model::Model;
use super::templates::Template;
use crate::rows::Rows;

/// A batch of contexts to look up. First `add` them all, then `resolve` their keys to rows of the
/// model, and then read each with `context`.
pub struct Lookups<'a> {
    model: &'a Model,
    keys: Rows<Key>,
    rows: Rows<Row>,
}

impl<'a> Lookups<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self { model, keys: Rows::default(), rows: Rows::default() }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.keys.clear();
        self.rows.clear();
    }

    /// Adds the context that some templates see at a position.
    #[inline(always)]
    pub fn add(
        &mut self,
        extractor: &Extractor,
        templates: &[&Template],
        position: usize,
        history: History,
    ) {
        for template in templates {
            if let Some(key) = extractor.key(template, position, history) {
                self.model.rows.prefetch(key);
                self.keys.add(key);
            }
        }
        self.keys.end_row();
    }

    #[inline(always)]
    pub fn resolve(&mut self) {
        let Model { rows, layout, weights, .. } = self.model;
        for context in 0..self.keys.len() {
            for &key in &self.keys[context] {
                if let Some(row) = rows.get(key) {
                    self.rows.add(row);
                }
            }
            layout.arrange(self.rows.open_row(), &mut []);
            layout.prefetch(self.rows.open_row(), [weights]);
            self.rows.end_row();
        }
    }

    /// The context that was added at this index.
    #[inline(always)]
    pub fn context(&self, index: usize) -> Context<'_> {
        Context { rows: &self.rows[index], values: &[] }
    }
}
