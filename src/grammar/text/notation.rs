//! Decides which of the documented notations a typed grammar uses.
//!
//! One line cannot show whether `0.9` is a weight or `;` a word, so the whole file decides:
//!
//! 1. If any weight stands in square brackets or before its rule, all weights do.
//! 2. Otherwise the numbers that end rules are weights, if each left side has one on all its rules
//!    or on none, and one is written as a probability or the caller says that they are counts.
//! 3. A file without arrows, or with a mark and a weight on every line, is a table, unless it has
//!    alternatives or quotes most of its words.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::fault::Read;
use super::fields::{check_spaces, is_probability};
use super::lines::{Head, Line, Statement};
use super::tokens::{Alternative, Syntax, Written, has_bracketed_weight, is_quoted};
use super::trailing::ending;
use crate::memory;
use crate::parallel::Job;

/// How a file writes its rules.
pub struct Notation<'a> {
    text: &'a str,
    pub syntax: Syntax<'a>,
    /// Whether words are quoted, which makes all other names symbols.
    pub quotes_words: bool,
    /// The number of lines that hold rules.
    pub lines: usize,
    /// How many lines end in whole numbers that would be weights if the caller had asked for counts.
    pub unread_counts: usize,
    /// The lines that name a start symbol.
    pub starts: Vec<Line<'a>>,
}

impl<'a> Notation<'a> {
    /// The notation of a text. With `counts`, whole numbers that end rules are weights too.
    pub fn of(text: &'a str, head: Head, counts: bool, job: &Job) -> Read<Self> {
        let is_table = head != Head::Arrow;
        let syntax = Syntax { head, left_sides: Default::default(), mark: None, is_table };
        let (quotes_words, lines, unread_counts, starts) = Default::default();
        let mut notation = Self { text, syntax, quotes_words, lines, unread_counts, starts };
        let mut has_weights = false;
        head.read(text, job, |statement| {
            match statement {
                Statement::Start(line) => notation.starts.push(line),
                Statement::Rules(line) => {
                    notation.lines += 1;
                    has_weights =
                        has_weights || line.weight.is_some() || has_bracketed_weight(line.body);
                    let left_sides = &mut notation.syntax.left_sides;
                    if !line.lhs.starts_with("symbol\"") && left_sides.insert(line.lhs) {
                        check_spaces(line.lhs, line.number)?;
                    }
                }
            }
            Ok(())
        })?;
        match head {
            Head::Arrow if !has_weights => notation.find_trailing_weights(counts, job)?,
            Head::WeightLast => notation.syntax.mark = Some(notation.commonest_ending(job)?.0),
            Head::Arrow | Head::WeightFirst => {}
        }
        notation.syntax.is_table &= head == Head::Arrow || notation.fits_table(job)?;
        notation.quotes_words = !notation.syntax.is_table && notation.has_quoted_word(job)?;
        Ok(notation)
    }

    /// Calls `visit` with each rule.
    pub fn each_rule(
        &self,
        job: &Job,
        mut visit: impl FnMut(&Line<'a>, &Alternative<'a>) -> Read<()>,
    ) -> Read<()> {
        let mut rule = Alternative::default();
        self.each_line(job, |line| rule.read(&line, &self.syntax, |rule| visit(&line, rule)))
    }

    fn each_line(&self, job: &Job, mut visit: impl FnMut(Line<'a>) -> Read<()>) -> Read<()> {
        self.syntax.head.read(self.text, job, |statement| match statement {
            Statement::Rules(line) => visit(line),
            Statement::Start(_) => Ok(()),
        })
    }

    /// Decides whether the numbers at the ends of rules with arrows are their weights.
    fn find_trailing_weights(&mut self, counts: bool, job: &Job) -> Read<()> {
        let (mark, numbers) = self.commonest_ending(job)?;
        let is_everywhere = numbers.len() == self.lines;
        let has_probability = numbers.iter().any(|number| is_probability(number));
        let are_all_one = is_everywhere && !mark.is_empty() && numbers.iter().all(|&it| it == "1");
        let count_up = |first: usize| {
            (first..).zip(&numbers).all(|(at, it)| it.trim_end_matches('.').parse() == Ok(at))
        };
        // Comments may number the rules, and a bar before a number may only begin an alternative.
        if !has_probability && 2 * numbers.len() < self.lines
            || mark == "#" && !counts && (count_up(0) || count_up(1))
            || mark.starts_with('|') && !(is_everywhere && self.lines > 1)
        {
            return Ok(());
        }
        (self.syntax.mark, self.syntax.is_table) = (Some(mark), is_everywhere && !mark.is_empty());
        self.syntax.is_table = self.syntax.is_table && self.fits_table(job)?;
        let (mut is_weighted, mut is_even) = (FxHashMap::default(), true);
        self.each_rule(job, |line, rule| {
            let has_weight = rule.weight.is_some();
            is_even &= *is_weighted.entry(line.lhs).or_insert(has_weight) == has_weight;
            Ok(())
        })?;
        if !(is_even && (has_probability || counts || are_all_one)) {
            (self.syntax.mark, self.syntax.is_table) = (None, false);
            self.unread_counts = if is_even { numbers.len() } else { 0 };
        }
        Ok(())
    }

    /// The mark that most often comes before a number at the end of a line, and the numbers that
    /// follow it. The mark may be empty.
    fn commonest_ending(&self, job: &Job) -> Read<(&'a str, Vec<&'a str>)> {
        memory::require(2 * self.lines * size_of::<&str>(), "the grammar's rules")?;
        let has_comments = !self.syntax.left_sides.contains("#");
        let mut by_mark = BTreeMap::<_, Vec<_>>::new();
        self.each_line(job, |line| {
            if let Some((mark, number)) = ending(line.body, has_comments) {
                by_mark.entry(mark).or_default().push(number);
            }
            Ok(())
        })?;
        // The empty mark sorts first, so reversing makes it win a tie.
        Ok(by_mark.into_iter().rev().max_by_key(|(_, numbers)| numbers.len()).unwrap_or_default())
    }

    /// Whether the file can be a table: read as one, it has no alternatives, and few quoted words
    /// and comments.
    fn fits_table(&self, job: &Job) -> Read<bool> {
        let (mut words, mut quoted, mut comments, mut has_bars) = (0, 0, 0, false);
        self.each_rule(job, |_, rule| {
            for name in rule.bare_names() {
                words += 1;
                quoted += usize::from(is_quoted(name) || name.starts_with("word\""));
                comments += usize::from(name.starts_with('#') && rule.tokens.len() > 2);
                has_bars |= name.contains('|') && (name != "|" || rule.tokens.len() > 1);
            }
            Ok(())
        })?;
        let has_syntax = has_bars || 2 * comments > self.lines;
        Ok(2 * quoted <= words && !(has_syntax && self.syntax.head == Head::Arrow))
    }

    fn has_quoted_word(&self, job: &Job) -> Read<bool> {
        let is_quoted = |token: &Written| matches!(token, Written::Quoted(_) | Written::Escaped(_));
        let mut found = false;
        self.each_rule(job, |_, rule| {
            found |= rule.tokens.iter().any(is_quoted);
            Ok(())
        })?;
        Ok(found)
    }
}
