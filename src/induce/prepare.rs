//! From trees as a treebank has them to trees that a grammar can be read off.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::names::Role;
use crate::parallel::Job;
use crate::tree::root::{RootFit, common_root};
use crate::tree::transform::Transform;
use crate::tree::{Builder, Names, Step, Treebank};
use crate::{Error, Result, memory};

/// Prepares each treebank for counting:
///
/// 1. Any earlier binarization is undone, and discontinuous nodes are split.
/// 2. The steps of `cleaning` are applied.
/// 3. Every tree gets the same root label, and every word a tag of its own.
/// 4. `marking` is applied.
pub fn prepare_with(
    banks: &[&Treebank],
    cleaning: &[&dyn Transform],
    marking: &dyn Transform,
    job: &Job,
) -> Result<Vec<Treebank>> {
    let clean = |bank: &&Treebank| {
        memory::require(3 * bank.bytes(), "preparing the trees")?;
        let plain = (!bank.names().roles.is_empty()).then(|| bank.unbinarize(job)).transpose()?;
        let plain = plain.as_ref().unwrap_or(bank);
        let split = plain.is_crossing().then(|| plain.split_gaps(job)).transpose()?;
        split.as_ref().unwrap_or(plain).transformed(cleaning, job)
    };
    let cleaned: Vec<_> = banks.iter().map(clean).collect::<Result<_>>()?;
    let rooting = Rooting(common_root(cleaned.iter().flat_map(Treebank::iter)));
    let mark = |bank: &Treebank| bank.transformed(&[&rooting, marking], job);
    let marked: Vec<_> = cleaned.iter().map(mark).collect::<Result<_>>()?;
    if marked[0].is_empty() {
        return Err(Error::Input("the treebank has no trees with words".into()));
    }
    Ok(marked)
}

/// Gives every tree this top label, and a helper tag to each word that has sisters.
struct Rooting<'a>(&'a str);

impl Transform for Rooting<'_> {
    fn apply(&self, bank: &Treebank, job: &Job) -> Result<Treebank> {
        let mut names = Names::clone(bank.names());
        let root = names.strings.intern(self.0);
        let (mut trees, mut tags, mut open) =
            (Builder::default(), FxHashMap::default(), Vec::new());
        for tree in bank.iter() {
            job.check()?;
            let is_wrapped = RootFit::of(tree.label(), self.0, false) == RootFit::Wrap;
            if is_wrapped {
                trees.open(root);
            }
            for step in tree.walk() {
                match (step, open.last()) {
                    (Step::Open(node), above) => {
                        let is_top = above.is_none() && !is_wrapped;
                        trees.open(if is_top { root } else { node.root().name });
                        open.push(node);
                    }
                    (Step::Word(word), Some(parent)) if parent.nodes.len() > 2 => {
                        trees.open(*tags.entry(parent.root().name).or_insert_with(|| {
                            let label = format!("{}|<word>", parent.label());
                            names.add_marked(label, Role::Helper, false)
                        }));
                        trees.word(word);
                        trees.close();
                    }
                    (Step::Word(word), _) => trees.word(word),
                    (Step::Close, _) => {
                        open.pop();
                        trees.close();
                    }
                }
            }
            if is_wrapped {
                trees.close();
            }
        }
        let origins = (0..bank.len()).map(|index| bank.origin(index).cloned()).collect();
        Ok(Treebank::new(Arc::new(names), trees.finish(), origins))
    }
}
