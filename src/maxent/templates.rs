//! The notation of context templates.
//!
//! ```text
//! template = "bias" | atom { ["&"] atom }
//! atom     = function "(" atom ")" | "w" offset | "t" offset | "c" number "[" offset "]"
//! ```
//!
//! White space or commas separate templates, `#` starts a comment, and a template with `±` in it
//! stands for two.

use std::borrow::Cow;

use super::keys::PartialKey;
use crate::{Error, Result};

/// How far back a template may look at tags.
pub const MAX_HISTORY: usize = 4;
const MAX_TEMPLATES: usize = 1000;
const MAX_ATOMS: usize = 10;
const MAX_NESTING: usize = 5;
/// The largest offset, column or affix length.
const MAX_NUMBER: usize = 99;

const FUNCTIONS: &str = "lower, prefixN, suffixN, shape, length, capital, upper, digit and hyphen";

/// A function that templates apply to a token's text. If it gives no result, the template does not
/// fire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Lower,
    Prefix(usize),
    Suffix(usize),
    Shape,
    Length,
    Capital,
    Upper,
    Digit,
    Hyphen,
    /// Escapes commas. It is applied last to each atom of a conjunction, so that the commas between
    /// the atoms' values are unambiguous.
    Escape,
}

/// A chain of functions that is applied to one column, innermost first.
pub type View = Vec<Function>;

/// One value that a template reads: a view of a column or of the tags, at an offset from the
/// current token.
#[derive(Clone, Copy, Debug)]
pub struct Atom {
    pub source: Source,
    pub view: usize,
    pub offset: isize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A column of the tokens, counted from 0. Column 0 is the word.
    Column(usize),
    Tag,
}

#[derive(Clone, Debug)]
pub struct Template {
    /// The template as the user wrote it.
    pub text: String,
    /// The hash of what precedes the values in a predicate's name.
    pub head: PartialKey,
    pub atoms: Vec<Atom>,
}

/// Compiled templates.
#[derive(Clone, Debug)]
pub struct Templates {
    pub(super) all: Vec<Template>,
    /// The views of each column; there is always the column of words.
    pub(super) column_views: Vec<Vec<View>>,
    pub(super) tag_views: Vec<View>,
}

impl Templates {
    /// Compiles the notation.
    pub fn parse(text: &str) -> Result<Self> {
        let mut templates = Self { all: vec![], column_views: vec![vec![]], tag_views: vec![] };
        for (number, line) in text.lines().enumerate() {
            let code = line.split('#').next().unwrap_or_default();
            for written in code.split(|c: char| c.is_whitespace() || c == ',') {
                for sign in ["-", "+"] {
                    templates.add(&written.replace('±', sign)).map_err(|reason| {
                        let shown: String = written.chars().take(60).collect();
                        Error::Input(format!("template {shown:?} on line {}: {reason}", number + 1))
                    })?;
                }
            }
        }
        if templates.all.is_empty() {
            return Err(Error::Input("there are no templates".into()));
        }
        Ok(templates)
    }

    /// Each template as written.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|template| template.text.as_str())
    }

    /// The columns that a token needs, the word included.
    pub fn columns(&self) -> usize {
        self.column_views.len()
    }

    /// How many earlier tags the templates look at.
    pub(super) fn history(&self) -> usize {
        let tags = self.all.iter().flat_map(|t| &t.atoms).filter(|atom| atom.source == Source::Tag);
        tags.map(|atom| atom.offset.unsigned_abs()).max().unwrap_or(0)
    }

    fn add(&mut self, text: &str) -> Parsed<()> {
        if text.is_empty() || self.texts().any(|known| known == text) {
            return Ok(());
        }
        if self.all.len() == MAX_TEMPLATES {
            return Err(format!("there are more than {MAX_TEMPLATES} templates"));
        }
        let lowered = text.to_ascii_lowercase();
        let mut rest = Cursor(if lowered == "bias" { "" } else { &lowered });
        let mut parts = Vec::new();
        while !rest.0.is_empty() {
            if parts.len() == MAX_ATOMS {
                return Err(format!("it joins more than {MAX_ATOMS} values"));
            }
            if !parts.is_empty() {
                rest.take("&");
            }
            parts.push(rest.atom()?);
        }
        let joined = parts.len() > 1;
        let atom = |(source, offset, mut view): (Source, isize, View)| {
            view.extend(joined.then_some(Function::Escape));
            Atom { source, offset, view: self.number_view(source, view) }
        };
        let atoms: Vec<Atom> = parts.into_iter().map(atom).collect();
        let head =
            PartialKey::of(text).then(PartialKey::of(if atoms.is_empty() { "" } else { "=" }));
        self.all.push(Template { text: text.into(), head, atoms });
        Ok(())
    }

    fn number_view(&mut self, source: Source, view: View) -> usize {
        let views = match source {
            Source::Tag => &mut self.tag_views,
            Source::Column(column) => {
                self.column_views.resize(self.columns().max(column + 1), vec![]);
                &mut self.column_views[column]
            }
        };
        views.iter().position(|known| *known == view).unwrap_or_else(|| {
            views.push(view);
            views.len() - 1
        })
    }
}

type Parsed<T> = std::result::Result<T, String>;

/// The unread part of a template.
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn atom(&mut self) -> Parsed<(Source, isize, View)> {
        let mut view = Vec::new();
        let (source, offset) = loop {
            let function = match self.take_while(|c| c.is_ascii_alphabetic()) {
                "w" => break (Source::Column(0), self.offset()?),
                "t" => break (Source::Tag, self.offset()?),
                "c" => {
                    let column = self.number("a column", 1)? - 1;
                    self.expect("[")?;
                    let offset = self.offset()?;
                    self.expect("]")?;
                    break (Source::Column(column), offset);
                }
                "lower" => Function::Lower,
                "prefix" => Function::Prefix(self.number("a length", 1)?),
                "suffix" => Function::Suffix(self.number("a length", 1)?),
                "shape" => Function::Shape,
                "length" => Function::Length,
                "capital" => Function::Capital,
                "upper" => Function::Upper,
                "digit" => Function::Digit,
                "hyphen" => Function::Hyphen,
                _ => {
                    return Err(format!(
                        "expected a word (w0), a tag (t-1), a column (c2[0]) or one of {FUNCTIONS}"
                    ));
                }
            };
            if view.len() == MAX_NESTING {
                return Err(format!("functions nest more than {MAX_NESTING} deep"));
            }
            self.expect("(")?;
            view.insert(0, function);
        };
        if source == Source::Tag && !(-(MAX_HISTORY as isize)..0).contains(&offset) {
            return Err(format!("only earlier tags are known, t-1 to t-{MAX_HISTORY}"));
        }
        view.iter().try_for_each(|_| self.expect(")"))?;
        Ok((source, offset, view))
    }

    fn offset(&mut self) -> Parsed<isize> {
        let backward = !self.take("+") && (self.take("-") || self.take("−"));
        let distance = self.number("an offset", 0)? as isize;
        Ok(if backward { -distance } else { distance })
    }

    fn number(&mut self, what: &str, least: usize) -> Parsed<usize> {
        let number = self.take_while(|c| c.is_ascii_digit()).parse().ok();
        (number.filter(|number| (least..=MAX_NUMBER).contains(number)))
            .ok_or_else(|| format!("expected {what} from {least} to {MAX_NUMBER}"))
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        self.take(text)
            .then_some(())
            .ok_or_else(|| format!("expected {text:?} (a template has no spaces or commas inside)"))
    }

    fn take(&mut self, text: &str) -> bool {
        self.0.strip_prefix(text).map(|rest| self.0 = rest).is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.0.split_at(self.0.find(|c| !wanted(c)).unwrap_or(self.0.len()));
        self.0 = rest;
        taken
    }
}

/// Applies a view's functions to a text. The result is `None` if one of them gives nothing.
pub fn apply<'a>(view: &[Function], text: &'a str) -> Option<Cow<'a, str>> {
    view.iter().try_fold(Cow::Borrowed(text), |text, function| match text {
        Cow::Borrowed(text) => function.apply(text),
        Cow::Owned(text) => function.apply(&text).map(|result| result.into_owned().into()),
    })
}

impl Function {
    fn apply(self, text: &str) -> Option<Cow<'_, str>> {
        let flag = |holds: bool| holds.then_some(Cow::Borrowed("yes"));
        match self {
            Self::Lower if text.chars().any(char::is_uppercase) => Some(text.to_lowercase().into()),
            Self::Escape if text.contains([',', '\\']) => {
                Some(text.replace('\\', r"\\").replace(',', r"\,").into())
            }
            Self::Lower | Self::Escape => Some(text.into()),
            Self::Prefix(n) => {
                text.char_indices().nth(n - 1).map(|(at, last)| text[..at + last.len_utf8()].into())
            }
            Self::Suffix(n) => text.char_indices().nth_back(n - 1).map(|(at, _)| text[at..].into()),
            Self::Shape => Some(shape(text).into()),
            Self::Length => Some(text.chars().count().to_string().into()),
            Self::Capital => flag(text.starts_with(char::is_uppercase)),
            Self::Upper => flag(text.contains(char::is_uppercase)),
            Self::Digit => flag(text.contains(char::is_numeric)),
            Self::Hyphen => flag(text.contains(['-', '‐', '‑'])),
        }
    }
}

/// The classes of a text's characters, with each run cut to one: `McCoy-17` is `XxXx-d`.
fn shape(text: &str) -> String {
    let mut shape = String::new();
    for character in text.chars() {
        let class = match character {
            c if c.is_uppercase() => 'X',
            c if c.is_lowercase() => 'x',
            c if c.is_numeric() => 'd',
            c if "零一二两兩三四五六七八九十百千万萬亿億".contains(c) => 'n',
            c if c.is_alphabetic() => 'c',
            c => c,
        };
        if !shape.ends_with(class) {
            shape.push(class);
        }
    }
    shape
}
