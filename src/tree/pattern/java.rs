//! Java's regular expressions, which Tregex uses, rewritten for the `fancy-regex` crate.
//!
//! The two agree on most syntax. Java's named classes and `\d`, `\w` and `\s` hold only ASCII unless
//! the flag `U` is set, and some escapes and flags exist on one side only or mean something else.

use std::fmt::Write;

use fancy_regex::{CompileError, Error, Regex, RegexBuilder};

/// The most backtracking steps that an expression may take on one label. Only look-around and
/// back-references need any.
pub const MAX_BACKTRACKS: usize = 100_000;

/// Each of Java's named classes, with its members under the flag `U`. Without that flag it is the
/// POSIX class of the same name.
const NAMED_CLASSES: [(&str, &str); 13] = [
    ("Lower", r"\p{Lowercase}"),
    ("Upper", r"\p{Uppercase}"),
    ("ASCII", r"\x00-\x7f"),
    ("Alpha", r"\p{Alphabetic}"),
    ("Digit", r"\p{Nd}"),
    ("Alnum", r"\p{Alphabetic}\p{Nd}"),
    ("Punct", r"\p{P}"),
    ("Graph", r"[^\s\p{Cc}\p{Cn}]"),
    ("Print", r"[^\p{Zl}\p{Zp}\p{Cc}\p{Cn}]"),
    ("Blank", r"\t\p{Zs}"),
    ("Cntrl", r"\p{Cc}"),
    ("XDigit", r"\p{Nd}\p{Hex_Digit}"),
    ("Space", r"\s"),
];

/// The classes that are named after the methods of Java's `Character`, without `java`.
const CHARACTER_CLASSES: [(&str, &str); 8] = [
    ("LowerCase", r"\p{Lowercase}"),
    ("UpperCase", r"\p{Uppercase}"),
    ("TitleCase", r"\p{Lt}"),
    ("Alphabetic", r"\p{Alphabetic}"),
    ("Letter", r"\p{L}"),
    ("Digit", r"\p{Nd}"),
    ("LetterOrDigit", r"\p{L}\p{Nd}"),
    ("Whitespace", r"\s--[\x85\xa0\x{2007}\x{202f}]"),
];

/// The expression that Java would read in `source`, or what is wrong with it.
pub fn compile(source: &str) -> Result<Regex, String> {
    let mut rewriter = Rewriter { rest: source, out: String::new(), classes: 0, is_unicode: false };
    rewriter.rewrite();
    let built = RegexBuilder::new(&rewriter.out).backtrack_limit(MAX_BACKTRACKS).build();
    // The crate's full messages quote the rewritten text, which the user never saw, so keep only
    // the reason.
    built.map_err(|error| match error {
        Error::ParseError(_, reason) => reason.to_string(),
        Error::CompileError(reason) => match *reason {
            CompileError::InnerError(inner) => {
                let report = inner.syntax_error().map_or(inner.to_string(), ToString::to_string);
                report.lines().last().unwrap_or_default().trim_start_matches("error: ").into()
            }
            reason => reason.to_string(),
        },
        error => error.to_string(),
    })
}

struct Rewriter<'a> {
    rest: &'a str,
    out: String,
    /// The number of square brackets that are open.
    classes: usize,
    is_unicode: bool,
}

impl Rewriter<'_> {
    fn rewrite(&mut self) {
        while let Some(next) = self.next() {
            match next {
                '\\' => self.escape(),
                '[' => {
                    self.classes += 1;
                    let opening = if self.take("^") { "[^" } else { "[" };
                    self.out.push_str(opening);
                    if self.take("]") {
                        self.literal(']');
                    }
                }
                ']' if self.classes > 0 => {
                    self.classes -= 1;
                    self.out.push(']');
                }
                // In a class of the crate's, `~~` and `--` are operators.
                '~' => self.literal('~'),
                '-' if self.classes > 0 && self.out.ends_with(['-', ']']) => self.literal('-'),
                '(' if self.classes == 0 => self.group(),
                other => self.out.push(other),
            }
        }
    }

    /// Rewrites what follows a `(`. The crate lacks Java's flags `u` and `d`, which change nothing
    /// here, and its `U` means something else.
    fn group(&mut self) {
        let flags = self.rest.strip_prefix('?').unwrap_or_default();
        let (flags, after) = flags.split_at(flags.find(|it| !"idmsuxU-".contains(it)).unwrap_or(0));
        if flags.is_empty() {
            return self.out.push('(');
        }
        if let Some(at) = flags.find('U') {
            self.is_unicode = !flags[..at].contains('-');
        }
        let kept = flags.replace(['u', 'd', 'U'], "");
        match (kept.trim_end_matches('-'), after.strip_prefix(')')) {
            ("", Some(rest)) => self.rest = rest,
            (kept, _) => (self.rest, _) = (after, write!(self.out, "(?{kept}")),
        }
    }

    /// Rewrites what follows a backslash.
    fn escape(&mut self) {
        let Some(letter) = self.next() else { return self.out.push('\\') };
        let is_negated = letter.is_ascii_uppercase();
        match letter {
            'Q' => {
                let quoted;
                (quoted, self.rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
                quoted.chars().for_each(|letter| self.literal(letter));
            }
            'd' | 'D' if !self.is_unicode => self.class("0-9", is_negated),
            'w' | 'W' if !self.is_unicode => self.class("0-9A-Za-z_", is_negated),
            's' | 'S' if !self.is_unicode => self.class(r"\t-\r\x20", is_negated),
            'h' | 'H' => self.class(r"\t\p{Zs}\x{180e}", is_negated),
            'v' | 'V' => self.class(r"\n-\r\x85\x{2028}\x{2029}", is_negated),
            'p' | 'P' if self.take("{") => self.property(is_negated),
            '0' => {
                let most = if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
                let code = self.digits(8, most);
                self.code(code);
            }
            'u' => {
                let mut units = vec![self.digits(16, 4) as u16];
                if (0xd800..0xdc00).contains(&units[0]) && self.take(r"\u") {
                    units.push(self.digits(16, 4) as u16);
                }
                String::from_utf16_lossy(&units).chars().for_each(|letter| self.literal(letter));
            }
            'c' => {
                let code = self.next().map_or(0, |letter| u32::from(letter) ^ 64);
                self.code(code);
            }
            _ if letter.is_ascii_alphanumeric() => self.out.extend(['\\', letter]),
            _ => self.literal(letter),
        }
    }

    /// Rewrites what follows `\p{`.
    fn property(&mut self, is_negated: bool) {
        let name;
        (name, self.rest) = self.rest.split_once('}').unwrap_or((self.rest, ""));
        let find = |table: &[(&str, &'static str)], name| {
            table.iter().find(|(known, _)| *known == name).map(|(_, members)| *members)
        };
        let unicode = name.strip_prefix("Is").and_then(|name| find(&NAMED_CLASSES, name));
        let unicode = unicode.or_else(|| find(&CHARACTER_CLASSES, name.strip_prefix("java")?));
        match find(&NAMED_CLASSES, name) {
            Some(_) if !self.is_unicode => {
                self.class(&format!("[:{}:]", name.to_lowercase()), is_negated)
            }
            members => {
                self.class(members.or(unicode).unwrap_or(&format!(r"\p{{{name}}}")), is_negated)
            }
        }
    }

    fn class(&mut self, members: &str, is_negated: bool) {
        _ = write!(self.out, "[{}{members}]", if is_negated { "^" } else { "" });
    }

    fn literal(&mut self, letter: char) {
        self.code(letter.into());
    }

    fn code(&mut self, code: u32) {
        _ = write!(self.out, r"\x{{{code:x}}}");
    }

    /// Takes a number of at most so many digits.
    fn digits(&mut self, radix: u32, most: usize) -> u32 {
        let length = self.rest.chars().take(most).take_while(|it| it.is_digit(radix)).count();
        let digits;
        (digits, self.rest) = self.rest.split_at(length);
        u32::from_str_radix(digits, radix).unwrap_or(0)
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }
}
