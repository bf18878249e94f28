//! A description of each subsymbol that training made, for people to read.

use super::projection::expected_counts;
use crate::grammar::{Lexicon, Symbol, Word};
use crate::names::Id;
use crate::parallel::Job;
use crate::{Grammar, Result};

/// One symbol of a member.
pub struct Subsymbol<'a> {
    /// Its name in the grammar.
    pub name: &'a str,
    /// The symbol that was split.
    pub base: &'a str,
    /// Its member, from 0.
    pub member: u16,
    /// A 0 or a 1 for each split that made it.
    pub path: String,
    /// How often it occurs in a tree, on average.
    pub count: f64,
    /// For a subtag, its likeliest known words.
    pub words: Vec<&'a str>,
}

/// The symbols of the members, each with up to `words` words; none unless the grammar is latent.
pub fn subsymbols<'a>(grammar: &'a Grammar, words: usize, job: &Job) -> Result<Vec<Subsymbol<'a>>> {
    let Some(latent) = &grammar.latent else { return Ok(Vec::new()) };
    let mut likeliest = vec![Vec::<(f64, Word)>::new(); grammar.symbols.len()];
    let mut offer = |tag: Symbol, word: Word, prob: f64| {
        let list = &mut likeliest[tag.index()];
        if !grammar.is_class(word)
            && (list.len() < words || list.last().is_some_and(|last| last.0 < prob))
        {
            list.insert(list.partition_point(|listed| listed.0 >= prob), (prob, word));
            list.truncate(words);
        }
    };
    let lexicon = Lexicon::of(grammar, |_| true);
    for (word, _) in grammar.words.iter() {
        lexicon.emissions(word, |emission| offer(emission.tag, word, emission.prob));
    }
    let counts = expected_counts(grammar, job)?;
    let described = |(symbol, name): (Symbol, &'a str)| {
        let lineage = latent.lineage(symbol).filter(|it| !it.is_pool())?;
        Some(Subsymbol {
            name,
            base: latent.bases.text(lineage.base),
            member: lineage.member?,
            path: format!("{:b}", lineage.path).split_off(1),
            count: counts[symbol.index()],
            words: likeliest[symbol.index()]
                .iter()
                .map(|&(_, word)| grammar.words.text(word))
                .collect(),
        })
    };
    Ok(grammar.symbols.iter().filter_map(described).collect())
}
