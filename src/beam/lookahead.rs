//! For each symbol, roughly how likely it is to begin with a given word.

use rustc_hash::FxHashMap;

use super::rough::Rough;
use super::tables::Tables;
use crate::semiring::Single;

/// The most memory for the lookaheads of words that were met before.
const MOST_REMEMBERED: usize = 32 << 20;

/// Computes lookaheads, and caches them. A lookahead depends only on the rough ratios between a
/// word's probabilities under its tags. Many rare words have the same ratios, so those are the
/// cache's key.
#[derive(Default)]
pub struct Lookaheads {
    known: FxHashMap<Vec<(u16, Rough)>, Box<[Rough]>>,
    key: Vec<(u16, Rough)>,
}

impl Lookaheads {
    /// The lookahead of each symbol, for a word with these probabilities under its tags.
    pub fn of<const E: usize>(&mut self, tables: &Tables<E>, word: &[(u16, f32)]) -> &[Rough] {
        self.key.clear();
        self.key.extend(word.iter().map(|&(tag, prob)| (tag, Rough::new(prob).coarsened())));
        if !self.known.contains_key(&self.key) {
            if self.known.len() * tables.symbols.len() * size_of::<Rough>() > MOST_REMEMBERED {
                self.known.clear();
            }
            self.known.insert(self.key.clone(), lookahead(tables, &self.key));
        }
        &self.known[&self.key]
    }
}

fn lookahead<const E: usize>(tables: &Tables<E>, tags: &[(u16, Rough)]) -> Box<[Rough]> {
    let mut probs = vec![0.0; tables.symbols.len()];
    for &(tag, prob) in tags {
        probs[usize::from(tag)] += f64::from(prob.get());
        for (parent, step) in &tables.tag_parents[tag.into()] {
            probs[*parent as usize] += f64::from(prob.get() * step.mass);
        }
    }
    tables.corners.apply(Single::default(), &mut probs);
    probs.into_iter().map(|prob| Rough::new(prob as f32)).collect()
}
