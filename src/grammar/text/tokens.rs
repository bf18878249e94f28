//! Cutting the text after an arrow into alternatives, and those into words and symbols.

use rustc_hash::FxHashSet;

use super::fault::{Read, TextFault, excerpt};
use super::fields::{check_spaces, first_field, is_arrow, is_blank, is_number, json_length};
use super::lines::{Head, Line};
use super::trailing::{TIGHT_MARKS, marked_number};
use crate::memory;

const QUOTES: [(char, char); 4] = [('\'', '\''), ('"', '"'), ('‘', '’'), ('“', '”')];
/// Clitics that treebanks make tokens of. Their apostrophe does not open a quotation.
const CLITICS: [&str; 7] = ["'s", "'re", "'ve", "'ll", "'d", "'m", "'em"];

/// What has to be known of a file to cut its right sides into tokens.
pub struct Syntax<'a> {
    pub head: Head,
    /// The left sides of all rules, as they are written.
    pub left_sides: FxHashSet<&'a str>,
    /// If weights end their rules, the mark before them, which may be empty.
    pub mark: Option<&'a str>,
    /// Whether each line is one rule, in which no quote, bar or bracket is special.
    pub is_table: bool,
}

/// One place on a right side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Written<'a> {
    /// The name of a left side.
    Symbol(&'a str),
    /// Any other name. The rest of the file shows whether it is a word or a symbol without rules.
    Bare(&'a str),
    /// A word, without its quotes.
    Quoted(&'a str),
    /// All of `word"…"` or `symbol"…"`.
    Escaped(&'a str),
}

/// One rule of a line.
#[derive(Default)]
pub struct Alternative<'a> {
    pub tokens: Vec<Written<'a>>,
    pub weight: Option<&'a str>,
    /// What follows a `#`.
    pub comment: &'a str,
}

enum Lexeme<'a> {
    Token(Written<'a>),
    Clitic(&'a str),
    Weight(&'a str),
    Bar,
    Comment,
    /// Quotes with nothing in them.
    Nothing,
}

impl<'a> Alternative<'a> {
    /// The names that have no quotes and are no left sides.
    pub fn bare_names(&self) -> impl Iterator<Item = &'a str> {
        self.tokens.iter().filter_map(|token| match *token {
            Written::Bare(name) => Some(name),
            _ => None,
        })
    }

    /// Calls `visit` with each rule of a line. `self` is reused for each, to save allocations.
    pub fn read(
        &mut self,
        line: &Line<'a>,
        syntax: &Syntax,
        mut visit: impl FnMut(&Self) -> Read<()>,
    ) -> Read<()> {
        let fault = |message: &str| Err(TextFault::new(line.number, message));
        // At worst every second byte is a name, and each name is stored here, in the rule and in
        // its key.
        memory::require(line.body.len() * 2 * size_of::<Written>(), "a rule's right side")?;
        self.tokens.clear();
        (self.weight, self.comment) = (line.weight, "");
        // `closed`: a weight has followed some of the rule's tokens. `after_weight`: the last thing
        // read was a weight.
        let (mut closed, mut after_weight) = (false, false);
        let (mut rest, mut at_field) = (line.body.trim_start_matches(is_blank), true);
        while !rest.is_empty() {
            let (lexeme, length) = syntax.lexeme(rest, at_field, self, after_weight);
            let after = rest[length..].trim_start_matches(is_blank);
            let was_after_weight = std::mem::take(&mut after_weight);
            match lexeme {
                Lexeme::Comment => {
                    let is_all = rest == "#" && self.tokens.is_empty() && !was_after_weight;
                    let weight = rest.rfind('[').and_then(|at| bracketed(&rest[at..]));
                    let hides_weight =
                        weight.is_some() && rest.ends_with(']') && self.weight.is_none();
                    if at_field && (is_all || hides_weight) {
                        return fault("# begins a comment; as a word it needs quotes");
                    }
                    self.comment = rest[1..].trim_matches(is_blank);
                    break;
                }
                Lexeme::Bar => {
                    visit(self)?;
                    self.tokens.clear();
                    (self.weight, closed) = (None, false);
                }
                Lexeme::Weight(_) if self.weight.is_some() => {
                    let lhs = line.lhs;
                    return fault(&format!("a rule of {lhs} has two weights; is a | missing?"));
                }
                Lexeme::Weight(number) => {
                    (self.weight, closed, after_weight) =
                        (Some(number), !self.tokens.is_empty(), true);
                    if closed && ends_line(after) {
                        break;
                    }
                }
                Lexeme::Nothing => {}
                Lexeme::Clitic(name) => self.tokens.push(Written::Bare(name)),
                Lexeme::Token(token) => {
                    if let (Written::Bare(name), false) = (token, syntax.is_table) {
                        check_bare(name, closed, line.number)?;
                    }
                    self.tokens.push(token);
                }
            }
            (at_field, rest) = (after.len() < rest.len() - length, after);
        }
        visit(self)
    }
}

impl Syntax<'_> {
    /// The lexeme that `text` begins with, and its length. `rule` holds what came before it on this
    /// right side.
    fn lexeme<'a>(
        &self,
        text: &'a str,
        at_field: bool,
        rule: &Alternative,
        after_weight: bool,
    ) -> (Lexeme<'a>, usize) {
        // In `N -> 12`, the number is a word. In a notation without arrows, even an empty rule ends
        // in a weight.
        let is_lone = rule.tokens.is_empty() && self.mark == Some("") && self.head == Head::Arrow;
        if let Some((number, length)) = self.trailing_weight(text).filter(|_| !is_lone) {
            return (Lexeme::Weight(number), length);
        }
        // A name that is some rule's left side is one symbol wherever it stands, whatever
        // characters it has: ADVP|PRT, N[3], '', #.
        let field = if at_field { first_field(text).0 } else { "" };
        let is_syntax = field == "|" && !self.is_table || field == "#" && after_weight;
        if !is_syntax && self.left_sides.contains(field) {
            return (Lexeme::Token(Written::Symbol(field)), field.len());
        }
        let length = if !self.is_table {
            match punctuation_or_quotation(text) {
                Some(found) => return found,
                None => bare_length(text),
            }
        } else if text.starts_with('#')
            && self.head == Head::WeightFirst
            && !(text == "#" && rule.tokens.is_empty())
        {
            return (Lexeme::Comment, text.len());
        } else {
            first_field(text).0.len()
        };
        let mut marks = text[..length].rmatch_indices(TIGHT_MARKS).map(|(at, _)| at).take(1);
        let weight_at = marks.find(|&at| at > 0 && self.trailing_weight(&text[at..]).is_some());
        let name = &text[..weight_at.unwrap_or(length)];
        let is_symbol = name != field && self.left_sides.contains(name);
        (
            Lexeme::Token(if is_symbol { Written::Symbol(name) } else { Written::Bare(name) }),
            name.len(),
        )
    }

    /// The weight that `text` begins with, if the rule ends there; and its length with its mark.
    fn trailing_weight<'a>(&self, text: &'a str) -> Option<(&'a str, usize)> {
        let (number, after) = marked_number(text, self.mark?)?;
        let ends_rule = match after.trim_start_matches(is_blank).chars().next() {
            Some('|') => !self.is_table,
            Some('#') => !self.left_sides.contains("#"),
            next => next.is_none(),
        };
        ends_rule.then_some((number, text.len() - after.len()))
    }
}

/// Whether a field begins and ends with quotes that hold something.
pub fn is_quoted(field: &str) -> bool {
    let inside = |&(open, close)| field.strip_prefix(open)?.strip_suffix(close);
    QUOTES.iter().filter_map(inside).any(|word: &str| !word.is_empty())
}

/// Whether a right side has a weight in square brackets. `N[3]` may be a symbol, and is not counted.
pub fn has_bracketed_weight(body: &str) -> bool {
    let rule = body.split(" # ").next().unwrap_or(body);
    rule.match_indices('[').any(|(at, _)| {
        let is_attached = rule[..at].ends_with(char::is_alphanumeric);
        bracketed(&rule[at..]).is_some_and(|(number, _)| !is_attached || number.contains('.'))
    })
}

/// The lexeme that `text` begins with and its length, unless it is a name without quotes.
fn punctuation_or_quotation(text: &str) -> Option<(Lexeme<'_>, usize)> {
    if text.starts_with('|') {
        return Some((Lexeme::Bar, 1));
    } else if text.starts_with('#') {
        return Some((Lexeme::Comment, text.len()));
    } else if let Some((number, length)) = bracketed(text) {
        return Some((Lexeme::Weight(number), length));
    } else if let Some(string) = text.strip_prefix("word").or(text.strip_prefix("symbol"))
        && let Some(length) = json_length(string)
    {
        let length = text.len() - string.len() + length;
        return Some((Lexeme::Token(Written::Escaped(&text[..length])), length));
    } else if let Some(clitic) = clitic(text) {
        return Some((Lexeme::Clitic(clitic), clitic.len()));
    }
    QUOTES.into_iter().find_map(|(open, close)| {
        let (word, rest) = text.strip_prefix(open)?.split_once(close)?;
        let lexeme =
            if word.is_empty() { Lexeme::Nothing } else { Lexeme::Token(Written::Quoted(word)) };
        Some((lexeme, text.len() - rest.len()))
    })
}

/// The number in the square brackets that `text` begins with, and their length.
fn bracketed(text: &str) -> Option<(&str, usize)> {
    let inside = text.strip_prefix('[')?;
    let end = inside.find(['[', ']']).filter(|&end| inside[end..].starts_with(']'))?;
    let number = inside[..end].trim_matches(is_blank);
    is_number(number).then_some((number, end + 2))
}

/// The clitic that `text` begins with, unless a later apostrophe closes it as a quoted word.
fn clitic(text: &str) -> Option<&str> {
    let ends =
        |rest: &str, more| rest.chars().next().is_none_or(|c| is_blank(c) || c == '|' || c == more);
    let inside = text.strip_prefix('\'')?;
    let is_there = |clitic: &&str| text.strip_prefix(clitic).is_some_and(|rest| ends(rest, '|'));
    let is_closed = || inside.split_once('\'').is_some_and(|(_, rest)| ends(rest, '['));
    CLITICS.into_iter().find(is_there).filter(|_| !is_closed())
}

/// The length of the name that `text` begins with. As in NLTK, a quoted word or a weight may follow
/// it without a blank, but the apostrophe in `O'Neil's` and the bar in `NP|<JJ>` belong to it.
fn bare_length(text: &str) -> usize {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let ends = |&(at, letter): &(usize, char)| {
        let (before, after) = (&text[..at], &text[at + letter.len_utf8()..]);
        match letter {
            '|' => !after.starts_with('<'),
            '[' => bracketed(&text[at..]).is_some(),
            '"' => before.ends_with(is_letter) && after.find('"').is_some_and(|end| end > 0),
            '\'' if before.ends_with(|last: char| last.is_ascii_uppercase()) => {
                let end = after.find(|next| is_blank(next) || next == '|' || next == '\'');
                let rest =
                    end.filter(|&end| end > 0).and_then(|end| after[end..].strip_prefix('\''));
                rest.is_some_and(|rest| !rest.starts_with(is_letter))
            }
            _ => is_blank(letter),
        }
    };
    text.char_indices().skip(1).find(ends).map_or(text.len(), |(at, _)| at)
}

/// Whether `text`, which follows a rule's weight, is only a closing mark or a comment.
fn ends_line(text: &str) -> bool {
    let text = text.strip_prefix([';', ',', '.']).unwrap_or(text).trim_start_matches(is_blank);
    text.is_empty() || text.starts_with(['#', '%']) || text.starts_with("//")
}

/// Refuses a name without quotes that breaks the syntax.
fn check_bare(name: &str, follows_weight: bool, line: u32) -> Read<()> {
    check_spaces(name, line)?;
    let is_failed_weight = name.split_once('[').is_some_and(|(before, inside)| match before {
        "" => {
            let digits = inside.strip_prefix(['-', '+', '.']).unwrap_or(inside);
            inside.ends_with(']') || digits.starts_with(|first: char| first.is_ascii_digit())
        }
        _ => {
            let decimals = inside.trim_start_matches(|digit: char| digit.is_ascii_digit());
            let decimals = decimals.strip_prefix(['.', ',']);
            decimals.is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
        }
    });
    let message = if name.starts_with(['\'', '"']) {
        format!("the quote in {} is never closed", excerpt(name))
    } else if is_arrow(name) {
        "a second arrow; put each left side on a line of its own".into()
    } else if is_failed_weight {
        format!("{} is not a weight; write one as [0.25], [1/4] or [2.5e-1]", excerpt(name))
    } else if follows_weight {
        format!(
            "{} follows a rule's weight; begin a comment with #, put | between alternatives, \
             and give each left side a line of its own",
            excerpt(name)
        )
    } else {
        return Ok(());
    };
    Err(TextFault::new(line, message))
}
