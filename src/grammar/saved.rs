//! Grammars in saved files and pickles.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::latent::{Base, Lineage};
use super::lexicon::{UnknownWordsV1, UnknownWordsV2, UnknownWordsV3, WordChoicesV2};
use super::{Grammar, Item, Latent, Rule, Symbol, Word};
use crate::Result;
use crate::features::{FeatureTable, Features};
use crate::names::{Id, RoleV1, Vocabulary};
use crate::store::{Format, damaged};
use crate::tree::PartsV1;
use crate::writing::WritingV3;

const FORMAT: Format = Format { kind: "grammar", version: 3 };

/// The rules are stored by column, which compresses well.
#[derive(Serialize, Deserialize)]
struct RulesV1 {
    symbols: Vocabulary<Symbol>,
    roles: Vec<RoleV1>,
    words: Vocabulary<Word>,
    start: u32,
    left_sides: Vec<u32>,
    lengths: Vec<u32>,
    /// All the right sides, concatenated. Words are numbered after the symbols. In a grammar with
    /// word choices no rule names a word, and the number of the first word means [`Item::AnyWord`].
    items: Vec<u32>,
    /// The distinct weights, which `weight_ids` points into. An estimated grammar has few.
    weights: Vec<f64>,
    weight_ids: Vec<u32>,
}

#[derive(Deserialize)]
struct GrammarV1 {
    rules: RulesV1,
    unknown: Option<UnknownWordsV1>,
}

#[derive(Deserialize)]
struct GrammarV2 {
    rules: RulesV1,
    unknown: Option<UnknownWordsV2>,
    word_choices: WordChoicesV2,
    latent: Option<LatentV2>,
    parts: PartsV1,
    is_unweighted: bool,
    name: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct GrammarV3 {
    rules: RulesV1,
    unknown: Option<UnknownWordsV3>,
    word_choices: WordChoicesV2,
    latent: Option<LatentV2>,
    parts: PartsV1,
    is_unweighted: bool,
    name: Option<String>,
    features: FeaturesV3,
    writing: Option<WritingV3>,
}

#[derive(Default, Serialize, Deserialize)]
struct FeaturesV3 {
    /// The distinct lists of (name, value) pairs. Each is stored once, since the subsymbols of a
    /// symbol share theirs.
    lists: Vec<Vec<(String, String)>>,
    /// For each symbol, the number of its list; empty if no symbol has features.
    numbers: Vec<u32>,
}

impl From<GrammarV1> for GrammarV2 {
    fn from(GrammarV1 { rules, unknown }: GrammarV1) -> Self {
        let unknown = unknown.map(Into::into);
        let (word_choices, latent, parts, is_unweighted, name) = Default::default();
        Self { rules, unknown, word_choices, latent, parts, is_unweighted, name }
    }
}

impl From<GrammarV2> for GrammarV3 {
    fn from(old: GrammarV2) -> Self {
        let GrammarV2 { rules, unknown, word_choices, latent, parts, is_unweighted, name } = old;
        let (unknown, features) = (unknown.map(Into::into), FeaturesV3::default());
        Self {
            rules,
            unknown,
            word_choices,
            latent,
            parts,
            is_unweighted,
            name,
            features,
            writing: None,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct LatentV2 {
    bases: Vocabulary<Base>,
    lineages: Vec<Option<LineageV2>>,
}

#[derive(Serialize, Deserialize)]
struct LineageV2 {
    base: u32,
    coarse: u32,
    member: Option<u16>,
    path: u32,
}

impl Grammar {
    /// The bytes of a saved file that keeps everything.
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(&GrammarV3 {
            rules: RulesV1::new(self),
            unknown: self.unknown.as_ref().map(UnknownWordsV3::from),
            word_choices: (&self.word_choices).into(),
            latent: self.latent.as_deref().map(LatentV2::new),
            parts: (&self.parts).into(),
            is_unweighted: self.is_unweighted,
            name: self.name.clone(),
            features: FeaturesV3::new(self),
            writing: self.writing.as_deref().cloned().map(WritingV3::new),
        })
    }

    /// The grammar in a saved file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let content = FORMAT.open(bytes)?;
        let old: GrammarV2 = match content.version {
            1 => content.decode::<GrammarV1>()?.into(),
            2 => content.decode()?,
            _ => return content.decode::<GrammarV3>()?.open(),
        };
        // Before version 3, features were kept only in the names of the symbols.
        let grammar = GrammarV3::from(old).open()?;
        Ok(Self { features: grammar.spelt_features(), ..grammar })
    }
}

impl GrammarV3 {
    /// The grammar, if its parts fit each other.
    fn open(self) -> Result<Grammar> {
        let Self {
            rules,
            unknown,
            word_choices,
            latent,
            parts,
            is_unweighted,
            name,
            features,
            writing,
        } = self;
        let unfit = |part: &str| damaged(&format!("its {part} does not fit its rules"));
        let mut grammar = Grammar { parts: parts.into(), is_unweighted, name, ..rules.open()? };
        word_choices.add_to(&mut grammar).ok_or_else(|| unfit("lexicon"))?;
        grammar.features = features.open(&grammar).ok_or_else(|| unfit("table of features"))?;
        let writing = writing.map(|it| {
            it.open().ok_or_else(|| damaged("its lists of abbreviations and clitics are not valid"))
        });
        if let Some(latent) = latent {
            let latent = latent.open(&grammar).ok_or_else(|| unfit("table of subsymbols"))?;
            grammar.latent = Some(Arc::new(latent));
        }
        grammar.unknown = unknown.map(|unknown| unknown.open(&grammar.words)).transpose()?;
        grammar.writing = writing.transpose()?.map(Into::into);
        Ok(grammar)
    }
}

impl RulesV1 {
    fn new(grammar: &Grammar) -> Self {
        let (mut weights, mut ids) = (Vec::new(), FxHashMap::default());
        let weight_id = |rule: &Rule| {
            *ids.entry(rule.prob.to_bits()).or_insert_with(|| {
                weights.push(rule.prob);
                weights.len() as u32 - 1
            })
        };
        let number = |item: &Item| match item {
            Item::Symbol(symbol) => symbol.0,
            Item::Word(word) => grammar.symbols.len() as u32 + word.0,
            Item::AnyWord => grammar.symbols.len() as u32,
        };
        Self {
            symbols: grammar.symbols.clone(),
            roles: grammar.roles.iter().map(RoleV1::from).collect(),
            words: grammar.words.clone(),
            start: grammar.start.0,
            left_sides: grammar.rules.iter().map(|rule| rule.lhs.0).collect(),
            lengths: grammar.rules.iter().map(|rule| rule.rhs.len() as u32).collect(),
            items: grammar.rules.iter().flat_map(|rule| &rule.rhs).map(number).collect(),
            weight_ids: grammar.rules.iter().map(weight_id).collect(),
            weights,
        }
    }

    fn open(self) -> Result<Grammar> {
        let rules = self.rules().ok_or_else(|| damaged("its rules do not fit its symbols"))?;
        let mut sides = FxHashSet::with_capacity_and_hasher(rules.len(), Default::default());
        if !rules.iter().all(|rule| sides.insert((rule.lhs, &rule.rhs[..]))) {
            return Err(damaged("a rule is listed twice"));
        }
        let Self { symbols, roles, words, start, .. } = self;
        let roles = roles.into_iter().map(Into::into).collect();
        Ok(Grammar { symbols, roles, words, rules, start: Symbol(start), ..Grammar::default() })
    }

    /// The rules, if every id and weight is in range.
    fn rules(&self) -> Option<Vec<Rule>> {
        let (symbols, count) = (self.symbols.len(), self.left_sides.len());
        let sound = count > 0
            && self.lengths.len() == count
            && self.weight_ids.len() == count
            && self.roles.len() == symbols
            && self.left_sides.contains(&self.start)
            && self.left_sides.iter().all(|&lhs| (lhs as usize) < symbols)
            && self.items.iter().all(|&item| (item as usize) < symbols + self.words.len())
            && self.weights.iter().all(|weight| weight.is_finite() && *weight >= 0.0);
        if !sound {
            return None;
        }
        let item = |&number: &u32| match (number as usize).checked_sub(symbols) {
            Some(word) => Item::Word(Word::new(word)),
            None => Item::Symbol(Symbol(number)),
        };
        let mut items = &self.items[..];
        let mut rules = Vec::with_capacity(count);
        for at in 0..count {
            rules.push(Rule {
                lhs: Symbol(self.left_sides[at]),
                rhs: items.split_off(..self.lengths[at] as usize)?.iter().map(item).collect(),
                prob: *self.weights.get(self.weight_ids[at] as usize)?,
            });
        }
        items.is_empty().then_some(rules)
    }
}

impl FeaturesV3 {
    fn new(grammar: &Grammar) -> Self {
        let (mut saved, mut known) = (Self::default(), FxHashMap::default());
        for (symbol, _) in grammar.symbols.iter().filter(|_| !grammar.features.is_empty()) {
            let features = grammar.features.of(symbol);
            saved.numbers.push(*known.entry(features).or_insert_with(|| {
                saved.lists.push(features.iter().map(|it| (it.0.into(), it.1.into())).collect());
                saved.lists.len() as u32 - 1
            }));
        }
        saved
    }

    fn open(self, grammar: &Grammar) -> Option<FeatureTable<Symbol>> {
        let features =
            |list: &Vec<(String, String)>| list.iter().map(|it| (&*it.0, &*it.1)).collect();
        let lists: Vec<Features> = self.lists.iter().map(features).collect();
        let mut table = FeatureTable::default();
        for (symbol, &number) in self.numbers.iter().enumerate() {
            table.set(Symbol::new(symbol), lists.get(number as usize)?.clone());
        }
        (self.numbers.len() <= grammar.symbols.len()).then_some(table)
    }
}

impl LatentV2 {
    fn new(latent: &Latent) -> Self {
        let saved = |Lineage { base, coarse, member, path }| LineageV2 {
            base: base.0,
            coarse,
            member,
            path,
        };
        let lineages = latent.lineages.iter().map(|lineage| lineage.map(saved)).collect();
        Self { bases: latent.bases.clone(), lineages }
    }

    fn open(self, grammar: &Grammar) -> Option<Latent> {
        let Self { bases, lineages } = self;
        let fits = |it: &LineageV2| {
            (it.base.max(it.coarse) as usize) < bases.len()
                && it.path > 0
                && usize::from(it.member.unwrap_or(0)) < lineages.len()
        };
        let sound = grammar.is_binary()
            && lineages.len() <= grammar.symbols.len()
            && lineages.iter().flatten().all(fits);
        let live = |LineageV2 { base, coarse, member, path }| Lineage {
            base: Base(base),
            coarse,
            member,
            path,
        };
        sound.then(|| Latent {
            lineages: lineages.into_iter().map(|it| it.map(live)).collect(),
            bases,
        })
    }
}
