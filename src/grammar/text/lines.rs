//! Cutting a typed grammar into rules, each with its left side and the text of its right side.

use std::borrow::Cow;

use super::fault::{Read, TextFault, excerpt};
use super::fields::{
    after_arrow, check_spaces, fields, first_field, is_arrow, is_blank, is_number, json_length,
    numbered, unescaped,
};
use super::trailing::is_mark;
use crate::parallel::Job;

const LINES_THAT_SHOW_THE_HEAD: usize = 1000;

/// The *head* of a rule is the part of its line before the right side. All the rules of a file have
/// the same kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Head {
    /// `S ->`, perhaps after a weight.
    Arrow,
    /// `0.8 S`
    WeightFirst,
    /// `S`, and the weight ends the line.
    WeightLast,
}

/// One line of rules.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub number: u32,
    /// The left side, as it is written.
    pub lhs: &'a str,
    /// A weight before the left side.
    pub weight: Option<&'a str>,
    /// All that follows the head.
    pub body: &'a str,
}

/// What a line says.
pub enum Statement<'a> {
    Rules(Line<'a>),
    /// A start symbol: `%start S`, or before the rules `S` or `S ; 1.0`. It has no body.
    Start(Line<'a>),
}

impl Head {
    /// The head of a file's rules. It is an arrow if the first rule has one between blanks, and
    /// otherwise the head that fits the most lines.
    pub fn of(text: &str) -> Self {
        let has_head = |line: &&str| start(line, 0).is_none() && !line.starts_with('|');
        let text = statements(text).map(|(_, line)| line);
        let first: Vec<_> = text.filter(has_head).take(LINES_THAT_SHOW_THE_HEAD).collect();
        if first.first().is_some_and(|line| at_spaced_arrow(line).is_some()) {
            return Self::Arrow;
        }
        let fitting = |head: &Self| first.iter().filter_map(|line| head.split(line, 0)).count();
        // Of heads that fit equally well, the last is taken.
        let heads = [Self::WeightLast, Self::WeightFirst, Self::Arrow];
        heads.into_iter().max_by_key(fitting).unwrap_or(Self::Arrow)
    }

    /// Calls `visit` with each statement. Fails at a line that is neither a rule nor a start
    /// symbol.
    pub fn read<'a>(
        self,
        text: &'a str,
        job: &Job,
        mut visit: impl FnMut(Statement<'a>) -> Read<()>,
    ) -> Read<()> {
        // A bar at the end of one line or the start of the next joins their alternatives. So each
        // line is held back until the next has been seen.
        let mut waiting: Option<Line> = None;
        for (number, text) in statements(text) {
            if number.is_multiple_of(1024) {
                job.check()?;
            }
            let may_start = waiting.is_none() || text.starts_with('%');
            if may_start && let Some(line) = start(text, number) {
                visit(Statement::Start(line))?;
                continue;
            }
            let line = match (self.split(text, number), &mut waiting) {
                (Some(line), _) => line,
                (None, Some(last))
                    if self == Self::Arrow
                        && (text.starts_with('|') || last.body.ends_with('|')) =>
                {
                    last.body = last.body.strip_suffix('|').unwrap_or(last.body);
                    let body = text.strip_prefix('|').unwrap_or(text);
                    Line { number, lhs: last.lhs, weight: None, body }
                }
                (None, _) => return Err(self.misfit(text, number)),
            };
            waiting.replace(line).map_or(Ok(()), |last| visit(Statement::Rules(last)))?;
        }
        waiting.map_or(Ok(()), |last| visit(Statement::Rules(last)))
    }

    /// The parts of a line, if it has this head.
    fn split(self, text: &str, number: u32) -> Option<Line<'_>> {
        let (first, rest) = first_field(text);
        let (weight, lhs, body) = match self {
            Self::Arrow => arrow_head(text)?,
            _ if fields(text).take(3).any(is_arrow) => return None,
            Self::WeightFirst if is_number(first) && !rest.is_empty() => {
                let (lhs, body) = first_field(rest);
                (Some(first), lhs, body)
            }
            Self::WeightLast if fields(rest).next_back().is_some_and(is_number) => {
                (None, first, rest)
            }
            Self::WeightFirst | Self::WeightLast => return None,
        };
        Some(Line { number, lhs, weight, body })
    }

    /// The fault of a line that does not have this head.
    fn misfit(self, text: &str, number: u32) -> TextFault {
        let wanted = match self {
            Self::Arrow => "a rule such as S -> NP VP [0.8]",
            Self::WeightFirst => "a weight, a left side and a right side, as on the other lines",
            Self::WeightLast => "a left side, a right side and a weight, as on the other lines",
        };
        let message = format!("expected {wanted}, not {}; a comment begins with #", excerpt(text));
        check_spaces(text, number).err().unwrap_or_else(|| TextFault::new(number, message))
    }
}

impl<'a> Line<'a> {
    /// The name of the left side.
    pub fn name(&self) -> Read<Cow<'a, str>> {
        match self.lhs.starts_with("symbol\"") {
            true => unescaped(self.lhs, self.number).map(Cow::Owned),
            false => Ok(self.lhs.into()),
        }
    }
}

/// The text with each line that ends in a backslash joined to the next. Lines keep their numbers.
pub fn joined(text: &str) -> Cow<'_, str> {
    let goes_on = |line: &str| line.trim_end_matches(is_blank).ends_with('\\');
    if !text.contains('\\') || !text.split('\n').any(goes_on) {
        return text.into();
    }
    let (mut whole, mut ends_owed) = (String::with_capacity(text.len()), 0);
    for line in text.split('\n') {
        ends_owed += 1;
        if goes_on(line) && (ends_owed > 1 || !is_comment(line.trim_start())) {
            let line = line.trim_end_matches(is_blank);
            whole.extend([&line[..line.len() - 1], " "]);
        } else {
            whole.extend([line, &"\n".repeat(std::mem::take(&mut ends_owed))]);
        }
    }
    whole.into()
}

/// The lines that are neither blank nor comments.
pub fn statements(text: &str) -> impl Iterator<Item = (u32, &str)> {
    let lines = numbered(text).map(|(number, line)| (number, line.trim_start()));
    lines.filter(|(_, line)| !line.is_empty() && !is_comment(line))
}

/// Whether a line is a comment. The Penn Treebank has a tag `#`, whose rules are not.
fn is_comment(line: &str) -> bool {
    if line.starts_with('#') {
        let (first, rest) = first_field(line);
        let (second, rest) = first_field(rest);
        let is_rule = is_arrow(second) && !rest.is_empty() || second == "#" && is_number(rest);
        return !(first == "#" && is_rule);
    }
    line.strip_prefix("//").is_some_and(|rest| after_arrow(rest.trim_start()).is_none())
}

/// The start symbol that a line names, if that is all it does.
fn start(text: &str, number: u32) -> Option<Line<'_>> {
    let directive = text.strip_prefix('%').map(|rest| first_field(rest.trim_start()));
    let directive = directive.filter(|(name, _)| name.eq_ignore_ascii_case("start"));
    let (lhs, rest) = symbol(directive.map_or(text, |(_, rest)| rest));
    let is_end = |rest: &str| rest.is_empty() || rest.starts_with('#');
    let weight = match first_field(rest) {
        _ if lhs.is_empty() => return None,
        _ if directive.is_some() => is_end(rest).then_some(None)?,
        _ if arrow_head(text).is_some() => return None,
        (mark, weight) if is_mark(mark) && is_number(weight) => Some(weight),
        (weight, rest) if is_number(weight) && is_end(rest) => Some(weight),
        _ => is_end(rest).then_some(None)?,
    };
    Some(Line { number, lhs, weight, body: "" })
}

/// The first name in a text, and the rest. Only `symbol"…"` may hold blanks.
fn symbol(text: &str) -> (&str, &str) {
    let escaped = text.strip_prefix("symbol").and_then(json_length);
    match escaped.map(|length| text.split_at("symbol".len() + length)) {
        Some((name, rest)) => (name, rest.trim_start_matches(is_blank)),
        None => first_field(text),
    }
}

/// The weight, the left side and the body of `0.8 S -> NP VP`. A second number, which Mark
/// Johnson's programs take as a pseudo-count, is passed over.
pub fn arrow_head(text: &str) -> Option<(Option<&str>, &str, &str)> {
    let (first, after_one) = first_field(text);
    let weight = first.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(first);
    let weight = Some(weight).filter(|weight| is_number(weight));
    let (second, after_two) = weight.map_or(("", ""), |_| first_field(after_one));
    let places = [
        (is_number(second) || is_mark(second)).then_some((weight, after_two)),
        weight.map(|_| (weight, after_one)),
        Some((None, text)),
    ];
    let with_head = |split: fn(&str) -> Option<(&str, &str)>| {
        let mut places = places.into_iter().flatten();
        places.find_map(|(weight, rest)| split(rest).map(|(lhs, body)| (weight, lhs, body)))
    };
    // A symbol may hold an arrow, as NP|<-LRB-> does, so an arrow between blanks is tried first.
    with_head(at_spaced_arrow).or_else(|| with_head(at_first_arrow))
}

fn at_spaced_arrow(text: &str) -> Option<(&str, &str)> {
    let (lhs, rest) = symbol(text);
    let (arrow, body) = first_field(rest);
    is_arrow(arrow).then_some((lhs, body))
}

fn at_first_arrow(text: &str) -> Option<(&str, &str)> {
    let (first, rest) = first_field(text);
    let mut cuts = first.char_indices().skip(1).map(|(at, _)| text.split_at(at));
    let inside = cuts.find_map(|(lhs, rest)| Some((lhs, after_arrow(rest)?)));
    inside.or_else(|| Some((first, after_arrow(rest)?))).filter(|_| after_arrow(text).is_none())
}
