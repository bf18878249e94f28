//! What is wrong with a grammar's text, and where.

use crate::Error;

const LONGEST_EXCERPT: usize = 60;
const MOST_LISTED: usize = 8;

/// The result of reading.
pub type Read<T> = std::result::Result<T, TextFault>;

/// An error with its place.
#[derive(Debug)]
pub struct TextFault {
    /// What is wrong.
    pub error: Error,
    /// Counted from 1.
    pub line: Option<u32>,
    /// Whether the line is in the lexicon, for a grammar in two files.
    pub in_lexicon: bool,
}

impl From<Error> for TextFault {
    fn from(error: Error) -> Self {
        Self { error, line: None, in_lexicon: false }
    }
}

impl TextFault {
    /// A fault on `line`; 0 stands for no line.
    pub fn new(line: u32, message: impl Into<String>) -> Self {
        Self { line: (line > 0).then_some(line), ..Error::Grammar(message.into()).into() }
    }

    /// An error for a line whose `text` is not what was `wanted`.
    pub fn expected(line: u32, wanted: &str, text: &str) -> Self {
        Self::new(line, format!("expected {wanted}, not {}", excerpt(text)))
    }

    /// Adds a remedy, in which `{}` stands for the Python `argument` or the command's `option`.
    pub fn mended_by(self, remedy: &str, argument: &str, option: &str) -> Self {
        let (python, command) = (remedy.replace("{}", argument), remedy.replace("{}", option));
        Self { error: self.error.with_remedy(python, command), ..self }
    }

    /// Adds the remedy for weights that may be counts.
    pub fn unless_counts(self) -> Self {
        self.mended_by("if the weights are counts, use {}", "normalize=True", "--normalize")
    }

    /// The fault of rules that came without their lexicon.
    pub fn lacks_lexicon(tool: &str) -> Self {
        let fault = Self::new(0, format!("these look like the rules of {tool}"));
        fault.mended_by("name its lexicon with {}", "lexicon=", "--lexicon")
    }

    /// Marks the error as being in the lexicon file.
    pub fn of_lexicon(self) -> Self {
        Self { in_lexicon: true, ..self }
    }
}

/// A piece of the user's text, quoted and short enough for a message.
pub fn excerpt(text: &str) -> String {
    let quote = if text.contains('\'') { '"' } else { '\'' };
    let shown = text.chars().take(LONGEST_EXCERPT).map(|letter| match letter.is_control() {
        true => letter.escape_default().to_string(),
        false => letter.to_string(),
    });
    let more = if text.chars().nth(LONGEST_EXCERPT).is_some() { "..." } else { "" };
    format!("{quote}{}{more}{quote}", shown.collect::<String>())
}

/// The first few of some names, for a message.
pub fn listed(mut names: impl Iterator<Item = impl ToString>) -> String {
    let shown: Vec<_> = names.by_ref().take(MOST_LISTED).map(|name| name.to_string()).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
