//! Tables in saved files and pickles.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::batch::Batch;
use super::productions::{Child, Production, Productions};
use super::table::{Fragments, Table, Totals};
use crate::Result;
use crate::names::{Id, RoleV1, Vocabulary};
use crate::parallel::Job;
use crate::store::{Format, damaged};
use crate::tree::{Name, Names};

const FORMAT: Format = Format { kind: "fragment table", version: 1 };

#[derive(Serialize, Deserialize)]
struct TableV1 {
    strings: Vocabulary<Name>,
    roles: Vec<(u32, RoleV1)>,
    /// From production 1 on: the label, then the children. Each is twice the number of its string,
    /// plus 1 for a word.
    productions: Vec<Vec<u32>>,
    /// All codes end to end. A code is complete once it has a step for each of its nodes.
    codes: Vec<u32>,
    columns: u8,
    /// Postcard writes a number in as few bytes as it needs, whatever the width of its type.
    counts: Vec<u64>,
    /// For each root label, the sum of each column.
    totals: Vec<(u32, [u64; 2])>,
}

impl Table {
    /// The table as bytes, with only the productions that it uses.
    pub fn to_bytes(&self, job: &Job) -> Result<Vec<u8>> {
        let own = Self::concat(&[self], job)?;
        let (productions, rows) = (own.productions(), 0..own.len());
        let mut totals = std::collections::BTreeMap::<_, [u64; 2]>::new();
        for row in rows.clone() {
            let sums = totals.entry(own.root(row).0).or_default();
            sums[..self.columns()].copy_from_slice(self.totals(row));
        }
        let packed = |child: &Child| child.name().0 << 1 | u32::from(child.is_word());
        let symbols = |id| productions.symbols(id).iter().map(packed).collect();
        let roles = productions.names().roles.iter();
        Ok(FORMAT.encode(&TableV1 {
            strings: productions.names().strings.clone(),
            roles: roles.map(|(label, role)| (label.0, role.into())).collect(),
            productions: productions.iter().map(symbols).collect(),
            codes: rows.clone().flat_map(|row| own.code(row)).map(|step| step.0).collect(),
            columns: own.columns() as u8,
            counts: rows.flat_map(|row| own.counts(row)).copied().collect(),
            totals: totals.into_iter().collect(),
        }))
    }

    /// The table that [`Table::to_bytes`] saved.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let saved: TableV1 = FORMAT.decode(bytes)?;
        let roles = saved.roles.into_iter().map(|(label, role)| (Name(label), role.into()));
        let names = Names { strings: saved.strings, roles: roles.collect(), ..Names::default() };
        let known = names.strings.len();
        let mut productions = Productions::new(Arc::new(names));
        for (at, packed) in saved.productions.iter().enumerate() {
            let unpacked = |&child: &u32| Child::new(Name(child >> 1), child & 1 == 1);
            let symbols: Vec<_> = packed.iter().map(unpacked).collect();
            let is_sound = symbols.first().is_some_and(|label| !label.is_word())
                && symbols.iter().all(|symbol| symbol.name().index() < known);
            if !is_sound || productions.intern(&symbols).index() != at + 1 {
                return Err(damaged("a rule is malformed"));
            }
        }
        let columns = usize::from(saved.columns);
        if !(1..=2).contains(&columns) {
            return Err(damaged("it has the wrong number of columns"));
        }
        let totals: Totals =
            saved.totals.into_iter().map(|(label, sums)| (Name(label), sums)).collect();
        let mut fragments = Fragments::new(columns);
        let codes: Vec<_> = saved.codes.into_iter().map(Production).collect();
        let mut codes = &codes[..];
        for counts in saved.counts.chunks_exact(columns) {
            let code = first_code(codes, &productions)
                .filter(|code| totals.contains_key(&productions.label(code[0])))
                .ok_or_else(|| damaged("a fragment is malformed"))?;
            fragments.push(code, counts);
            codes = &codes[code.len()..];
        }
        if !codes.is_empty() {
            return Err(damaged("a fragment has no count"));
        }
        Ok(Self::with_totals(productions.into(), fragments, totals))
    }
}

/// The code that `steps` begins with, if each of its steps fits the node that it decides.
fn first_code<'a>(steps: &'a [Production], productions: &Productions) -> Option<&'a [Production]> {
    let is_known = |step: &Production| step.index() < productions.bound();
    let root = steps.first().filter(|&root| is_known(root) && *root != Production::SITE)?;
    let (mut undecided, mut length) = (vec![productions.label(*root)], 0);
    while let Some(label) = undecided.pop() {
        let step = *steps.get(length).filter(|step| is_known(step))?;
        if step != Production::SITE && productions.label(step) != label {
            return None;
        }
        undecided.extend(productions.sites(step).rev());
        length += 1;
        if length + undecided.len() > steps.len() {
            return None;
        }
    }
    Some(&steps[..length])
}
