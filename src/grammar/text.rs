//! Reading the text of grammars.
//!
//! Each reader adds rules to a [`Draft`], which checks their weights. The formats of other programs
//! are fixed, and are read by `tools` and `berkeley`. Grammars that people type vary: `notation`
//! finds which of the documented notations a file uses, and `typed` reads it with the help of
//! `lines` and `tokens`. Unless the caller named the format, `doubts` then catches text that would
//! be taken for words or comments by mistake. Every pass reads the text itself, so memory is needed
//! only for the rules.

mod berkeley;
mod doubts;
mod draft;
mod fault;
mod fields;
mod lines;
mod notation;
mod tokens;
mod tools;
mod trailing;
mod typed;

pub use draft::{Draft, RuleLines, TOTAL_SLACK, is_about_one};
pub use fault::{Read, TextFault};
pub use fields::LEAST_PRECISE;
pub use tools::add as add_rule;

use self::typed::Hints;
use super::Grammar;
use crate::parallel::Job;

/// A way to write grammars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GrammarFormat {
    /// Any typed notation.
    Text,
    /// Like `Text`, but the start symbol is the first left side unless `%start` names another.
    Nltk,
    /// Mark Johnson's `.lt`.
    Johnson,
    /// EarleyX's.
    EarleyX,
    /// Michael Collins's counts.
    Collins,
    /// BitPar's rules and lexicon.
    BitPar,
    /// disco-dop's rules and lexicon.
    DiscoDop,
    /// The Berkeley parser's `.grammar` and `.lexicon`.
    Berkeley,
}

/// A grammar's text, and what is known about it.
#[derive(Clone, Copy, Default)]
pub struct Source<'a> {
    /// The rules, with `\n` between lines.
    pub rules: &'a str,
    /// The second file of a format that has two.
    pub lexicon: Option<&'a str>,
    /// The format, or `None` to detect it from the text.
    pub format: Option<GrammarFormat>,
    /// Whether the weights are counts.
    pub normalize: bool,
    /// Whether the file's name, such as `x.rules`, suggests that its words are in a separate
    /// lexicon.
    pub named_like_rules: bool,
}

/// Whether a line begins as a rule with an arrow does.
pub fn is_rule(line: &str) -> bool {
    lines::arrow_head(line.trim()).is_some()
}

/// Reads a grammar. Returns it with the line of each rule, and with warnings for the user.
pub fn read(source: Source, job: &Job) -> Read<(Grammar, RuleLines, Vec<String>)> {
    let Source { rules, normalize, named_like_rules, .. } = source;
    let format = source.format.map_or_else(|| detect(source), Ok)?;
    let lexicon = source.lexicon.unwrap_or_default();
    let mut draft = Draft::new(job);
    match format {
        GrammarFormat::Text | GrammarFormat::Nltk => {
            let hints =
                Hints { counts: normalize, is_literal: source.format.is_some(), named_like_rules };
            typed::read(rules, hints, &mut draft, job)?;
            if format == GrammarFormat::Nltk && draft.start.is_none() {
                draft.start = draft.first_left_side();
            }
        }
        GrammarFormat::Johnson => tools::johnson(rules, &mut draft)?,
        GrammarFormat::EarleyX => tools::earleyx(rules, &mut draft)?,
        GrammarFormat::Collins => tools::collins(rules, &mut draft)?,
        GrammarFormat::BitPar | GrammarFormat::DiscoDop => {
            tools::bitpar(rules, lexicon, format == GrammarFormat::DiscoDop, &mut draft)?;
        }
        GrammarFormat::Berkeley => berkeley::read(rules, lexicon, &mut draft)?,
    }
    let warnings = std::mem::take(&mut draft.warnings);
    let (mut grammar, lines) = draft.finish(normalize)?;
    if format == GrammarFormat::Berkeley {
        grammar = berkeley::as_latent(&grammar)?.with_borrowed_tags(job)?;
    }
    Ok((grammar, lines, warnings))
}

/// Detects the format from the first line, and from whether there is a lexicon.
fn detect(source: Source) -> Read<GrammarFormat> {
    let first = lines::statements(source.rules).next().map_or("", |(_, line)| line);
    let is_berkeley = berkeley::is_rule(first);
    Ok(match source.lexicon {
        Some(_) if is_berkeley => GrammarFormat::Berkeley,
        // disco-dop has only tabs between its fields.
        Some(_) if first.contains(' ') => GrammarFormat::BitPar,
        Some(_) => GrammarFormat::DiscoDop,
        None if is_berkeley && source.rules.contains("ROOT_0 -> ROOT_0") => {
            return Err(TextFault::lacks_lexicon("a Berkeley grammar"));
        }
        None if tools::is_collins(first) => GrammarFormat::Collins,
        None if tools::earleyx_rule(first).is_some() => GrammarFormat::EarleyX,
        None => GrammarFormat::Text,
    })
}
