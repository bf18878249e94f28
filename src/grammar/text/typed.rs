//! Grammars as people type them, NLTK's and the courses' notations included.

use std::borrow::Cow;

use super::doubts::Doubts;
use super::draft::{Draft, WeightKind};
use super::fault::{Read, TextFault};
use super::fields::{unescaped, weight};
use super::lines::{Head, Line, joined};
use super::notation::Notation;
use super::tokens::Written;
use crate::grammar::Item;
use crate::names::Role;
use crate::parallel::Job;

/// What a caller knows about a typed grammar.
#[derive(Clone, Copy, Default)]
pub struct Hints {
    /// Its weights are counts, so whole numbers at the ends of rules are weights.
    pub counts: bool,
    /// Its format was named, so it is read as documented and nothing in it is doubted.
    pub is_literal: bool,
    /// The file's name suggests that its words are in a separate lexicon.
    pub named_like_rules: bool,
}

/// Adds the rules of `text` to `draft`.
pub fn read(text: &str, hints: Hints, draft: &mut Draft, job: &Job) -> Read<()> {
    let head = Head::of(text);
    let text = if head == Head::Arrow { joined(text) } else { Cow::Borrowed(text) };
    let notation = Notation::of(&text, head, hints.counts, job)?;
    // A treebank closes a quotation with '', which is otherwise the empty right side.
    let has_treebank_quotes = notation.syntax.is_table && text.contains("``");
    let is_nothing = |name| matches!(name, "ε" | "ϵ") || name == "''" && !has_treebank_quotes;
    draft.reserve(notation.lines)?;
    let mut doubts = (!hints.is_literal).then(|| Doubts::new(&notation, hints.named_like_rules));
    let mut rhs = Vec::new();
    notation.each_rule(job, |line, rule| {
        doubts.as_mut().map_or(Ok(()), |doubts| doubts.inspect(line, rule))?;
        let builder = &mut draft.builder;
        let lhs = builder.symbol(&line.name()?);
        // A punctuation tag is spelt like its word, and nobody who writes `, -> ,` means a cycle.
        let is_own_word = !notation.quotes_words
            && rule.tokens == [Written::Symbol(line.lhs)]
            && !line.lhs.contains(char::is_alphabetic) | is_bracket_name(line.lhs);
        rhs.clear();
        for &token in &rule.tokens {
            rhs.push(match token {
                Written::Bare(name) if is_nothing(name) => continue,
                Written::Symbol(name) if !is_own_word => Item::Symbol(builder.symbol(name)),
                Written::Bare(name) if notation.quotes_words => Item::Symbol(builder.symbol(name)),
                Written::Symbol(word) | Written::Bare(word) | Written::Quoted(word) => {
                    Item::Word(builder.word(word))
                }
                Written::Escaped(token) => match unescaped(token, line.number)? {
                    word if token.starts_with("word") => Item::Word(builder.word(&word)),
                    name => Item::Symbol(builder.symbol(&name)),
                },
            });
        }
        let weight = rule.weight.map(|number| weight(number, line.number)).transpose()?;
        draft.add(lhs, &rhs, weight, line.number)
    })?;
    draft.warnings.extend(doubts.map(Doubts::warnings).transpose()?.unwrap_or_default());
    if head == Head::WeightFirst {
        // Eisner's format starts at ROOT, and its weights may be counts or probabilities.
        (draft.weights, draft.start) = (WeightKind::Either, draft.left_side("ROOT"));
    }
    add_start(&notation.starts, draft)
}

/// `-LRB-` and the like, which the Penn Treebank has as both tags and words.
fn is_bracket_name(name: &str) -> bool {
    name.len() == 5 && name.starts_with('-') && name.ends_with("B-")
}

/// Sets the start symbol that these lines name. Columbia's format allows several, with weights, and
/// then a new helper chooses among them.
fn add_start(starts: &[Line], draft: &mut Draft) -> Read<()> {
    let Some(first) = starts.first() else { return Ok(()) };
    let mut choices = Vec::new();
    for line in starts {
        let name = line.name()?;
        if draft.left_side(&name).is_none() {
            let fault = format!(
                "the start symbol {name} has no rules; if this line is a comment, begin it with #"
            );
            return Err(TextFault::new(line.number, fault));
        }
        match line.weight.zip(first.weight) {
            Some((number, _)) => choices.push((name, weight(number, line.number)?, line.number)),
            None if name == first.name()? => {}
            None => {
                let fault = format!("the start symbol is already {}", first.name()?);
                return Err(TextFault::new(line.number, fault));
            }
        }
    }
    draft.start = Some(first.name()?.into_owned());
    if choices.len() > 1 || choices.iter().any(|choice| choice.1 < 1.0) {
        let start = draft.builder.fresh("START|<>", Role::Helper);
        draft.start = Some(draft.builder.name(start).to_owned());
        for (name, weight, line) in choices {
            let rhs = [Item::Symbol(draft.builder.symbol(&name))];
            draft.add(start, &rhs, Some(weight), line)?;
        }
    }
    Ok(())
}
