//! Recovering roles and features from the names of symbols, where no table came with them.
//!
//! That is needed for a grammar read from text, which is decoded only if the user asks, and for the
//! features of grammars saved before version 3. No other code reads a feature from a name.

use super::{Grammar, Symbol};
use crate::Result;
use crate::features::{FRAME, FeatureTable, Features, PART_OF};
use crate::names::{Id, Role};
use crate::tree::spelt_role;

impl Grammar {
    /// The same grammar, with the roles and features that the names of its symbols spell.
    pub fn decode_roles(&self) -> Result<Self> {
        let mut grammar = self.copied()?;
        for (role, (_, name)) in grammar.roles.iter_mut().zip(self.symbols.iter()) {
            if *role == Role::Plain {
                *role = spelt_role(name).unwrap_or_default();
            }
        }
        if grammar.features.is_empty() {
            grammar.features = grammar.spelt_features();
        }
        Ok(grammar)
    }

    /// The features that are spelt in names such as `VP^<form=finite,gap=NP>`. If there are none,
    /// the subcategorization frames in verb tags such as `VBD^<NP>`.
    pub(super) fn spelt_features(&self) -> FeatureTable<Symbol> {
        let marked = self.symbols.iter().filter(|it| self.roles[it.0.index()] != Role::Plain);
        let marked: Vec<_> =
            marked.filter_map(|it| Some((it.0, self.unsplit_name(it.0)?))).collect();
        let mut table = FeatureTable::default();
        let spellings =
            marked.iter().filter_map(|&(symbol, name)| Some((symbol, Marks::of(name)?)));
        if spellings.clone().any(|(_, marks)| !marks.pairs().is_empty()) {
            for (symbol, marks) in spellings {
                let (whole, pairs) =
                    (marks.is_helper.then_some((PART_OF, marks.label)), marks.pairs());
                if marks.inside.is_empty() || !pairs.is_empty() {
                    table.set(symbol, whole.into_iter().chain(pairs).collect());
                }
            }
            return table;
        }
        let verbs = spellings.filter(|(_, marks)| {
            !marks.is_helper
                && marks.label.starts_with(['V', 'v'])
                && !marks.label.starts_with("VP")
        });
        // Parent annotation is spelt in the same way as a frame. These two values are likely only
        // as frames, so they decide.
        if verbs.clone().any(|(_, marks)| matches!(marks.inside, "0" | "SBAR")) {
            for (symbol, marks) in verbs {
                table.set(symbol, Features::from_iter([(FRAME, marks.inside)]));
            }
        }
        table
    }

    /// A symbol's name before any latent splitting; `None` in a latent grammar's back-off.
    fn unsplit_name(&self, symbol: Symbol) -> Option<&str> {
        let Some(latent) = &self.latent else { return Some(self.symbols.text(symbol)) };
        let lineage = latent.lineage(symbol).filter(|lineage| lineage.member.is_some())?;
        Some(latent.bases.text(lineage.base))
    }
}

/// A symbol's name, cut into its label and the text inside its first pair of angle brackets.
#[derive(Clone, Copy)]
struct Marks<'a> {
    label: &'a str,
    is_helper: bool,
    inside: &'a str,
}

impl<'a> Marks<'a> {
    fn of(name: &'a str) -> Option<Self> {
        let start = ["^<", "|<"].iter().filter_map(|mark| name.find(mark)).min()?;
        let (label, marks) = name.split_at(start);
        // A second pair of brackets holds the number of a subsymbol.
        let inside = marks[2..].split_once(">^<").or(marks[2..].rsplit_once('>'))?.0;
        Some(Self { label, is_helper: marks.starts_with('|'), inside })
    }

    /// The features inside the brackets, as (name, value) pairs. A value may hold commas, as in
    /// `next=,`.
    fn pairs(self) -> Vec<(&'a str, &'a str)> {
        let pair = |text: &'a str| {
            let (name, value) = text.split_once('=')?;
            let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_lowercase());
            is_name.then_some((name, value))
        };
        let (mut pairs, mut rest) = (Vec::new(), self.inside);
        while let Some((name, after)) = pair(rest) {
            let mut commas = after.match_indices(',').map(|comma| comma.0);
            let end = commas.find(|&at| pair(&after[at + 1..]).is_some()).unwrap_or(after.len());
            pairs.push((name, &after[..end]));
            rest = after.get(end + 1..).unwrap_or_default();
        }
        pairs
    }
}
