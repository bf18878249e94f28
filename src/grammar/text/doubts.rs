//! Catches tokens that would be taken for words or comments by mistake: unsupported notation, and
//! misspelt nonterminals.
//!
//! A weight that is not recognized would make the rules equally likely and every number wrong, so
//! it is an error. Any other slip only loses parses, and gets a warning.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fault::{Read, TextFault, excerpt, listed};
use super::fields::{fields, is_number};
use super::lines::{Head, Line};
use super::notation::Notation;
use super::tokens::{Alternative, Written};

/// Matches a probability in notations that we do not read: `{0.8}`, `80%`, `0,8`, `p=0.8`, `(1/4)`.
static WEIGHT: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"-?0?[.,][0-9]+|1[.,]0+|[0-9.]+%|[0-9.]+[eE]-[0-9]+";
    let bare = format!(r"[\[({{<]?(\w*[^\w.,-])?({number})[\])}}>]?[,;.]?");
    Regex::new(&format!(r"^({bare}|[({{<](\w+=)?(1|[0-9]+/[0-9]+)[)}}>])$")).expect("it is valid")
});

/// How other languages open and close a comment.
const BLOCK_COMMENTS: [(&str, &str); 2] = [("(*", "*)"), ("/*", "*/")];

/// Why a name without rules or quotes may not be what its author meant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Slip {
    MissingRules,
    MissingQuotes,
    UnreadSyntax,
    SpeltEpsilon,
}

/// How a name uses capitals.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Case {
    Lower,
    Capitalized,
    Upper,
}

/// What is doubtful in the rules so far.
pub struct Doubts<'a, 'b> {
    notation: &'b Notation<'a>,
    named_like_rules: bool,
    /// The patterns of capitalization that the left sides have.
    cases: FxHashSet<Case>,
    /// Each doubtful name, with its first line.
    slips: FxHashMap<(Slip, &'a str), u32>,
    /// The number of occurrences of names that have letters but no rules, and (below) how many of
    /// those look like tags.
    words: usize,
    tags: usize,
    /// The line of the first rule; and the word that begins every rule and the word that ends every
    /// rule, if there are such words.
    shared_ends: Option<(u32, [Option<&'a str>; 2])>,
    uses_symbols: bool,
}

impl<'a, 'b> Doubts<'a, 'b> {
    pub fn new(notation: &'b Notation<'a>, named_like_rules: bool) -> Self {
        let cases = notation.syntax.left_sides.iter().map(|name| case(name)).collect();
        let (slips, words, tags, shared_ends, uses_symbols) = Default::default();
        Self { notation, named_like_rules, cases, slips, words, tags, shared_ends, uses_symbols }
    }

    /// Takes in one rule, and fails if it seems to have a weight or a comment that is not read.
    pub fn inspect(&mut self, line: &Line<'a>, rule: &Alternative<'a>) -> Read<()> {
        let fault = |name, what| Err(refusal(line.number, format!("{} {what}", excerpt(name))));
        for (open, close) in BLOCK_COMMENTS.into_iter().filter(|_| !self.notation.syntax.is_table) {
            if rule.bare_names().any(|name| name.starts_with(open)) && line.body.contains(close) {
                return fault(open, "begins no comment; a comment begins with #");
            }
        }
        let is_long = rule.tokens.len() > 1;
        if rule.weight.is_none() {
            // In a file that quotes no words, `0.5` or `50%` alone on a right side is a word.
            let is_no_word = |name: &&str| {
                is_long || self.notation.quotes_words || name.contains(['(', '{', '<', '='])
            };
            let mut names = rule.bare_names().filter(is_no_word).chain(before_prose(rule.comment));
            if let Some(name) = names.find(|name| WEIGHT.is_match(name)) {
                return fault(name, "looks like a weight; write one after each rule, as [0.25]");
            }
        }
        let beside_symbol = rule.tokens.iter().any(|token| matches!(token, Written::Symbol(_)));
        for name in rule.bare_names() {
            let slip = self.slip(name, is_long, beside_symbol);
            if let Some(slip) = slip {
                self.slips.entry((slip, name)).or_insert(line.number);
            }
            if name.contains(char::is_alphabetic) {
                self.words += 1;
                let is_expected = self.named_like_rules && self.cases.contains(&case(name));
                self.tags += usize::from(slip == Some(Slip::MissingRules) || is_expected);
            }
        }
        let ends = [rule.tokens.first(), rule.tokens.last()].map(|token| match token {
            Some(&Written::Bare(name)) if is_long && is_number(name) => Some("a number"),
            Some(&Written::Bare(name)) if is_long => Some(name),
            _ => None,
        });
        let (_, shared) = self.shared_ends.get_or_insert((line.number, ends));
        *shared = [0, 1].map(|at| ends[at].filter(|_| ends[at] == shared[at]));
        self.uses_symbols |= beside_symbol;
        Ok(())
    }

    fn slip(&self, name: &str, is_long: bool, beside_symbol: bool) -> Option<Slip> {
        let is_symbol = |name| self.notation.syntax.left_sides.contains(name);
        let (own, is_table) = (case(name), self.notation.syntax.is_table);
        let is_like_symbols = self.cases.contains(&own);
        // This catches a symbol with extra marks, such as `PP*`, `(PP)`, `VP;` or `<N><V>`. In a
        // table of rules from a treebank, `S.` alone is a word.
        let inner = name
            .trim_start_matches(['(', '{'])
            .trim_end_matches([')', '}', '*', '+', '?', ',', ';', '.']);
        let inner = inner.split_inclusive('>').next().unwrap_or(inner);
        if is_symbol(inner) && (is_long || !is_table) || is_long && matches!(name, "|" | "//") {
            Some(Slip::UnreadSyntax)
        } else if !is_long && matches!(name, "λ" | "eps" | "epsilon" | "Epsilon") {
            Some(Slip::SpeltEpsilon)
        } else if self.notation.quotes_words {
            let is_lower = name.contains(char::is_lowercase) && !name.contains(char::is_uppercase);
            (is_lower && !is_like_symbols).then_some(Slip::MissingQuotes)
        } else {
            // A capitalized word that is alone on its right side is a proper name, and `I` and `A`
            // are English words.
            let is_tag_like = beside_symbol || own == Case::Upper && name != "A";
            (is_like_symbols && own != Case::Lower && name != "I" && is_tag_like)
                .then_some(Slip::MissingRules)
        }
    }

    /// The warnings about the whole file. Fails if the file seems to have counts that were not
    /// read, or to need a lexicon.
    pub fn warnings(self) -> Read<Vec<String>> {
        let Notation { syntax, quotes_words, unread_counts, lines, .. } = self.notation;
        let (first_line, shared_ends) = self.shared_ends.unwrap_or_default();
        // If no word has letters, this is a grammar over digits, and the numbers really are its
        // words.
        let has_words = self.words > 0 || *quotes_words;
        if syntax.head != Head::Arrow && !quotes_words && 3 * self.tags > 2 * self.words {
            return Err(TextFault::lacks_lexicon("a BitPar or disco-dop grammar"));
        } else if has_words && unread_counts == lines && *lines > 0 {
            let fault = "every rule ends in a whole number, which may be a count or a word";
            let remedy = "for counts use {}; quote any words, and remove such comments";
            let fault = TextFault::new(first_line, fault);
            return Err(fault.mended_by(remedy, "normalize=True", "--normalize"));
        }
        let mut slips: Vec<_> =
            self.slips.iter().map(|(&(slip, name), line)| (slip, line, name)).collect();
        slips.sort_unstable();
        let mut warnings = Vec::from_iter(slips.chunk_by(|a, b| a.0 == b.0).map(|group| {
            let names = listed(group.iter().map(|(_, line, name)| format!("{name} (line {line})")));
            format!("{names}: {}", group[0].0.explanation())
        }));
        let doubt = match shared_ends.into_iter().flatten().next() {
            _ if has_words && *unread_counts > 1 => {
                "whole numbers end many rules, but are not read as counts".into()
            }
            _ if syntax.left_sides.len() < 2 || !has_words => return Ok(warnings),
            Some(word) => format!("every rule begins or ends with {word}, which is read as a word"),
            None if syntax.left_sides.iter().all(|name| name.contains('('))
                && !self.uses_symbols =>
            {
                "each bracket is read as part of a name".into()
            }
            None => return Ok(warnings),
        };
        warnings.push(format!(
            "from line {first_line} on, {doubt}; a rule is written S -> NP VP [0.8]"
        ));
        Ok(warnings)
    }
}

impl Slip {
    fn explanation(self) -> &'static str {
        match self {
            Self::MissingRules => {
                "spelt like a nonterminal but never a left side, so taken as a word"
            }
            Self::MissingQuotes => {
                "no rules and no quotes, so taken as an undefined symbol and not as a word"
            }
            Self::UnreadSyntax => {
                "read as a plain name, and not as a symbol with a mark, a bar or a comment; \
                 write each rule out, with blanks between its symbols"
            }
            Self::SpeltEpsilon => "not read as an empty right side; for that, write ε",
        }
    }
}

/// An error for a line that could also be right as it stands. Its remedy says how to have the line
/// read literally.
fn refusal(line: u32, fault: String) -> TextFault {
    let remedy = "if it is a word, quote the words or give {}";
    TextFault::new(line, fault).mended_by(remedy, "format=\"text\"", "--grammar-format text")
}

/// The first fields of a comment, up to any prose: all of `p = 0.8`, but none of `about 80%`. A
/// weight may be hidden there.
fn before_prose(comment: &str) -> impl Iterator<Item = &str> {
    let is_prose = |field: &str| {
        let field = field.to_lowercase();
        let names_weight = field.starts_with("prob") || field == "weight";
        field.len() > 2 && field.chars().all(char::is_alphabetic) && !names_weight
    };
    // `(1)` is not a weight: people often number their rules from it.
    fields(comment).take(3).take_while(move |field| !is_prose(field) && *field != "(1)")
}

fn case(name: &str) -> Case {
    let category = name.split('[').next().unwrap_or(name);
    match (name.starts_with(char::is_uppercase), category.contains(char::is_lowercase)) {
        (false, _) => Case::Lower,
        (true, true) => Case::Capitalized,
        (true, false) => Case::Upper,
    }
}
