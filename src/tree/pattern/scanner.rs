//! The tokens of a pattern: relations, labels, regular expressions and numbers.

use fancy_regex::Regex;

use super::java;
use super::test::{Direction, Link, Relation, Side};
use crate::tree::dependencies::is_universal_relation;
use crate::{Error, Result};

/// The characters that end a label.
const RESERVED: &str = "()[]{}/|@!#%&=?<>~.,$:;";
/// The characters of a pattern that an error shows on each side of its place.
const SHOWN: usize = 60;

const FIRST: Link = Link::Number(1);
const LAST: Link = Link::Number(-1);

/// The sign of each relation. In `A < B`, the relation says what B is to A: here, a child.
const RELATIONS: [(&str, Relation); 42] = [
    ("<", Relation::Child(Link::Any)),
    ("<,", Relation::Child(FIRST)),
    ("<-", Relation::Child(LAST)),
    ("<`", Relation::Child(LAST)),
    ("<:", Relation::Child(Link::Only)),
    ("<#", Relation::Child(Link::Head)),
    (">", Relation::Parent(Link::Any)),
    (">,", Relation::Parent(FIRST)),
    (">-", Relation::Parent(LAST)),
    (">`", Relation::Parent(LAST)),
    (">:", Relation::Parent(Link::Only)),
    (">#", Relation::Parent(Link::Head)),
    ("<<", Relation::Descendant(Link::Any)),
    ("<<,", Relation::Descendant(FIRST)),
    ("<<-", Relation::Descendant(LAST)),
    ("<<`", Relation::Descendant(LAST)),
    ("<<:", Relation::Descendant(Link::Only)),
    ("<<#", Relation::Descendant(Link::Head)),
    (">>", Relation::Ancestor(Link::Any)),
    (">>,", Relation::Ancestor(FIRST)),
    (">>-", Relation::Ancestor(LAST)),
    (">>`", Relation::Ancestor(LAST)),
    (">>:", Relation::Ancestor(Link::Only)),
    (">>#", Relation::Ancestor(Link::Head)),
    ("$", Relation::AnySister),
    ("$++", Relation::Sister(Side::Right, false)),
    ("$--", Relation::Sister(Side::Left, false)),
    ("$+", Relation::Sister(Side::Right, true)),
    ("$-", Relation::Sister(Side::Left, true)),
    ("$..", Relation::SisterBeside(Side::Right, false)),
    ("$,,", Relation::SisterBeside(Side::Left, false)),
    ("$.", Relation::SisterBeside(Side::Right, true)),
    ("$,", Relation::SisterBeside(Side::Left, true)),
    ("..", Relation::Beside(Side::Right, false)),
    (",,", Relation::Beside(Side::Left, false)),
    (".", Relation::Beside(Side::Right, true)),
    (",", Relation::Beside(Side::Left, true)),
    ("<<<", Relation::Leaf(None)),
    ("<=", Relation::ItselfOrChild),
    ("==", Relation::Itself),
    (":", Relation::Anywhere),
    ("%", Relation::AnySister),
];

const CHAINS: [(&str, Direction); 4] = [
    ("<+", Direction::Down),
    (">+", Direction::Up),
    (".+", Direction::Along(Side::Right)),
    (",+", Direction::Along(Side::Left)),
];

/// A place in a pattern.
#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, rest: text }
    }

    /// Passes over white space, and returns what follows.
    pub fn ahead(&mut self) -> &'a str {
        self.rest = self.rest.trim_start();
        self.rest
    }

    /// Takes `token` if it is next.
    pub fn take(&mut self, token: &str) -> bool {
        self.ahead();
        self.take_attached(token)
    }

    /// Takes `token` if it is next, with no space before it.
    pub fn take_attached(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.take(token) { Ok(()) } else { Err(self.error(&format!("expected {token}"))) }
    }

    /// Whether a relation is next, perhaps behind the signs that group, negate and make optional.
    pub fn sees_relation(self) -> bool {
        let rest = self.rest.trim_start_matches(|c: char| c.is_whitespace() || "!?[(".contains(c));
        rest.starts_with(['<', '>', '$', '%', '.', ',', ':']) || rest.starts_with("==")
    }

    /// Whether a label or a regular expression is next, with no space before it.
    pub fn touches_label(self) -> bool {
        self.rest.starts_with(|c| c == '/' || !is_reserved(c))
    }

    /// Takes the sign of an unbroken chain, if one is next.
    pub fn chain(&mut self) -> Option<Direction> {
        CHAINS.into_iter().find(|(sign, _)| self.take(sign)).map(|(_, direction)| direction)
    }

    /// Takes any other relation: the longest that fits.
    pub fn relation(&mut self) -> Result<Relation> {
        for sign in ["<", ">", "<<<"] {
            let mut after = *self;
            if after.take(sign)
                && let Some(number) = after.number()?
            {
                if number == 0 {
                    return Err(self.error("children and leaves count from 1, or back from -1"));
                }
                *self = after;
                return Ok(match sign {
                    "<" => Relation::Child(Link::Number(number)),
                    ">" => Relation::Parent(Link::Number(number)),
                    _ => Relation::Leaf(Some(number)),
                });
            }
        }
        let rest = self.ahead();
        let fitting = RELATIONS.iter().filter(|(sign, _)| rest.starts_with(sign));
        let &(sign, relation) = (fitting.max_by_key(|(sign, _)| sign.len()))
            .ok_or_else(|| self.error("expected a relation, such as < or $"))?;
        self.rest = &rest[sign.len()..];
        Ok(relation)
    }

    /// Takes a whole number, if one is next with no space before it.
    pub fn number(&mut self) -> Result<Option<isize>> {
        let unsigned = self.rest.strip_prefix('-').unwrap_or(self.rest);
        let rest = unsigned.trim_start_matches(|c: char| c.is_ascii_digit());
        if rest.len() == unsigned.len() {
            return Ok(None);
        }
        let digits = &self.rest[..self.rest.len() - rest.len()];
        let number: i32 = digits.parse().map_err(|_| self.error("this number is too large"))?;
        self.rest = rest;
        Ok(Some(number as isize))
    }

    /// Takes a name, or a label without reserved characters.
    pub fn word(&mut self) -> Option<&'a str> {
        let rest = self.ahead();
        let word;
        (word, self.rest) = rest.split_at(rest.find(is_reserved).unwrap_or(rest.len()));
        (!word.is_empty()).then_some(word)
    }

    /// Takes a label: a word, or anything but white space between double quotes.
    pub fn label(&mut self) -> Option<&'a str> {
        let start = self.ahead();
        if let Some((quoted, rest)) = start.strip_prefix('"').and_then(|it| it.split_once('"'))
            && !quoted.is_empty()
            && !quoted.contains(char::is_whitespace)
        {
            self.rest = rest;
            return Some(quoted);
        }
        // The colon of `nsubj:pass` belongs to the label, and is not the sign of a relation.
        let is_dependency = is_universal_relation(self.word()?);
        while is_dependency
            && let Some(subtype) = self.rest.strip_prefix(':')
            && subtype.starts_with(char::is_lowercase)
        {
            self.rest = subtype.trim_start_matches(|c| !is_reserved(c));
        }
        let mut length = start.len() - self.rest.len();
        // The `$` of a tag such as `PRP$` is part of the label if no node follows it, and otherwise
        // a relation.
        if let Some(rest) = self.rest.strip_prefix('$')
            && rest.trim_start().chars().next().is_none_or(|next| ")]};|&<>".contains(next))
        {
            (length, self.rest) = (length + 1, rest);
        }
        Some(&start[..length])
    }

    /// Takes a regular expression between slashes, if one is next.
    pub fn expression(&mut self) -> Result<Option<Regex>> {
        let Some(body) = self.ahead().strip_prefix('/') else { return Ok(None) };
        let mut is_escaped = false;
        let closes = |character| {
            let closes = character == '/' && !is_escaped;
            is_escaped = character == '\\' && !is_escaped;
            closes
        };
        let Some((source, rest)) = body.split_once(closes) else {
            return Err(self.error("this regular expression has no closing /"));
        };
        let expression = java::compile(source)
            .map_err(|reason| self.error(&format!("in this regular expression: {reason}")))?;
        self.rest = rest;
        Ok(Some(expression))
    }

    /// An error that shows the pattern, with a caret under the next token.
    pub fn error(mut self, problem: &str) -> Error {
        let before = &self.text[..self.text.len() - self.ahead().len()];
        let column = before.chars().count();
        let shown = self.text.chars().skip(column.saturating_sub(SHOWN)).take(2 * SHOWN);
        let shown: String = shown.map(|c| if c.is_whitespace() { ' ' } else { c }).collect();
        let indent = " ".repeat(column.min(SHOWN));
        Error::Input(format!(
            "bad pattern at character {}: {problem}\n  {shown}\n  {indent}^",
            column + 1
        ))
    }
}

fn is_reserved(character: char) -> bool {
    character.is_whitespace() || RESERVED.contains(character)
}
