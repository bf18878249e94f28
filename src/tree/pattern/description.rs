//! What a pattern says of a label or a word: `NP|VP`, `/^VB/`, `!@S`, `__`.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use fancy_regex::Regex;
use rustc_hash::FxHashSet;

use super::java::MAX_BACKTRACKS;
use crate::names::Id;
use crate::tree::labels::Label;
use crate::tree::{Name, Names};
use crate::{Error, Result, memory};

/// Alternatives, of which one must fit.
#[derive(Debug, Default)]
pub struct Description {
    pub literals: FxHashSet<String>,
    pub expressions: Vec<Regex>,
    /// Whether one alternative is `__`, which fits anything.
    pub is_anything: bool,
    /// Whether it begins with `@`, so that only the label's category is compared.
    pub by_category: bool,
    /// Whether it begins with `!`, which negates it.
    pub is_negated: bool,
}

impl Description {
    /// Whether a label fits. The result is `None` if a regular expression passed its limit on
    /// backtracking.
    fn fits(&self, label: &str) -> Option<bool> {
        let text = self.compared(label);
        let mut is_found = self.is_anything || self.literals.contains(text);
        for expression in &self.expressions {
            is_found = is_found || expression.is_match(text).ok()?;
        }
        Some(is_found != self.is_negated)
    }

    /// What a group of the regular expression finds in `label`.
    pub fn capture<'a>(&self, label: &'a str, group: usize) -> Option<&'a str> {
        Some(self.expressions[0].captures(self.compared(label)).ok()??.get(group)?.as_str())
    }

    /// The part of a label that the alternatives are tried on.
    fn compared<'a>(&self, label: &'a str) -> &'a str {
        if !self.by_category {
            return label;
        }
        // Tregex also cuts the marks with which the Stanford parser refines a category.
        let category = Label::parse(label, false).category;
        let marks = category.match_indices(['^', '~', '#', '|', '_']);
        &category[..marks.map(|(at, _)| at).find(|&at| at > 0).unwrap_or(category.len())]
    }
}

const UNTRIED: u8 = 0;
const FITS: u8 = 1;
const FAILS: u8 = 2;

/// A cache of which strings of a treebank fit which descriptions. Each pair is tested once, by the
/// thread that first needs it.
pub struct Labels<'a> {
    descriptions: &'a [Description],
    names: &'a Names,
    verdicts: Vec<Vec<AtomicU8>>,
    /// The first string on which a regular expression passed its limit on backtracking.
    too_hard: OnceLock<Name>,
}

impl<'a> Labels<'a> {
    pub fn new(descriptions: &'a [Description], names: &'a Names) -> Result<Self> {
        memory::require(descriptions.len().saturating_mul(names.strings.len()), "this pattern")?;
        let verdicts = |description: &Description| {
            // If the description has only literals, every string that is not one of them has the
            // same verdict, which can be filled in now.
            let is_listed = description.expressions.is_empty() && !description.by_category;
            let others = match description.is_anything != description.is_negated {
                _ if !is_listed => UNTRIED,
                true => FITS,
                false => FAILS,
            };
            let verdicts: Vec<_> =
                (0..names.strings.len()).map(|_| AtomicU8::new(others)).collect();
            for name in description.literals.iter().filter_map(|text| names.strings.get(text)) {
                verdicts[name.index()].store(UNTRIED, Relaxed);
            }
            verdicts
        };
        Ok(Self {
            descriptions,
            names,
            verdicts: descriptions.iter().map(verdicts).collect(),
            too_hard: OnceLock::new(),
        })
    }

    /// Whether a label or a word fits the description with this number.
    #[inline]
    pub fn fits(&self, description: usize, name: Name) -> bool {
        match self.verdicts[description][name.index()].load(Relaxed) {
            UNTRIED => self.try_once(description, name),
            verdict => verdict == FITS,
        }
    }

    /// Fails if a regular expression passed its limit on backtracking, since some verdict is then
    /// meaningless.
    pub fn check(&self) -> Result<()> {
        let Some(&name) = self.too_hard.get() else { return Ok(()) };
        let text: String = self.names.strings.text(name).chars().take(40).collect();
        Err(Error::Limit(format!(
            "a regular expression tries over {MAX_BACKTRACKS} ways to match {text:?}; beside \
             look-around or a back-reference, avoid a repetition inside another, such as (a+)+"
        )))
    }

    #[cold]
    fn try_once(&self, description: usize, name: Name) -> bool {
        let fits = self.descriptions[description].fits(self.names.strings.text(name));
        let fits = fits.unwrap_or_else(|| {
            self.too_hard.get_or_init(|| name);
            false
        });
        self.verdicts[description][name.index()].store(if fits { FITS } else { FAILS }, Relaxed);
        fits
    }
}
