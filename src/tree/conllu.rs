//! CoNLL-U, the format of Universal Dependencies, and its forerunner CoNLL-X.
//!
//! A tree shows only words, tags and arcs. So it keeps its sentence's lines, in
//! [`Location::conllu`](crate::error::Location::conllu), for all the rest: comments, lemmas,
//! features, multiword tokens and empty nodes. Writing puts the tree's own columns back into them.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use super::dependencies::{Dependent, ROOT_RELATION, phrases};
use super::linked::check_depth;
use super::{Name, Node, TreeRef};
use crate::error::{Error, Location};
use crate::names::Vocabulary;

const COLUMNS: usize = 10;
const FORM: usize = 1;
const UPOS: usize = 3;
const XPOS: usize = 4;
const FEATS: usize = 5;
const HEAD: usize = 6;
const DEPREL: usize = 7;
const DEPS: usize = 8;
const MISC: usize = 9;
/// What stands in a column that has no value.
const BLANK: &str = "_";

/// What is wrong with a sentence, and on which of its lines, from 0.
pub type Fault = (u32, String);

/// The line of a word, a multiword token or an empty node.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    columns: [&'a str; COLUMNS],
    /// Its line in the sentence, from 0.
    line: u32,
    /// How many columns that line has.
    width: usize,
}

impl<'a> Row<'a> {
    const EMPTY: Self = Self { columns: [BLANK; COLUMNS], line: 0, width: COLUMNS };

    /// The word or the token.
    pub fn form(&self) -> &'a str {
        self.columns[FORM]
    }

    /// Each morphological feature with its value.
    pub fn features(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.columns[FEATS].split('|').filter_map(|feature| feature.split_once('='))
    }

    /// The universal tag, or failing that the language's own.
    pub fn tag(&self) -> &'a str {
        self.columns[if self.columns[UPOS] == BLANK { XPOS } else { UPOS }]
    }

    fn has_space_after(&self) -> bool {
        !self.columns[MISC].split('|').any(|note| note == "SpaceAfter=No")
    }

    fn write(&self, id: impl std::fmt::Display, out: &mut String) {
        _ = write!(out, "{id}");
        self.columns[FORM..].iter().for_each(|column| out.extend(["\t", &one_field(column)]));
        out.push('\n');
    }
}

/// The lines of one sentence.
#[derive(Clone, Debug, Default)]
pub struct Sentence<'a> {
    comments: Vec<&'a str>,
    /// The words, which are the leaves of the tree.
    pub words: Vec<Row<'a>>,
    /// The multiword tokens in order, each with the positions of its words.
    pub fused: Vec<(Range<usize>, Row<'a>)>,
    /// The empty nodes in order, each with the number of words before it.
    empty_nodes: Vec<(usize, Row<'a>)>,
}

/// The text of each sentence of a file, with the number of lines before it. A sentence ends at a
/// blank line, or where the next one plainly begins.
pub fn split(text: &str) -> impl Iterator<Item = (u32, &str)> {
    let (mut rest, mut before) = (text.trim_start_matches('\u{feff}'), 0_u32);
    std::iter::from_fn(move || {
        let (mut start, mut end, mut first_line, mut has_words) = (0, 0, before, false);
        for line in rest.split_inclusive('\n') {
            let content = line.trim_ascii().trim_start_matches('\u{feff}');
            let begins = ["#", "1\t", "1-"].iter().any(|mark| content.starts_with(mark));
            if has_words && (begins || content.is_empty()) {
                break;
            }
            before = before.saturating_add(1);
            if content.is_empty() && start == end {
                (start, first_line) = (end + line.len(), before);
            }
            end += line.len();
            let precedes_words = ["#", "1-", "0."].iter().any(|mark| content.starts_with(mark));
            has_words |= !content.is_empty() && !precedes_words;
        }
        let sentence = &rest[start..end];
        rest = &rest[end..];
        has_words.then_some((first_line, sentence))
    })
}

impl<'a> Sentence<'a> {
    /// Reads the lines of one sentence. Only the ids and the words must be there.
    pub fn parse(text: &'a str) -> Result<Self, Fault> {
        let mut sentence = Self::default();
        for (line, text) in (0..).zip(text.lines()) {
            match text.trim_ascii().trim_start_matches('\u{feff}') {
                "" => {}
                comment if comment.starts_with('#') => sentence.comments.push(comment),
                row => {
                    let empty_cells = text[text.trim_ascii_end().len()..].matches('\t').count();
                    sentence.add(row, empty_cells, line).map_err(|message| (line, message))?;
                }
            }
        }
        match sentence.fused.last() {
            Some((words, row)) if words.end > sentence.words.len() => {
                Err((row.line, "this multiword token lacks some of its words".into()))
            }
            _ if sentence.words.is_empty() => Err((0, "this sentence has no words".into())),
            _ => Ok(sentence),
        }
    }

    /// The lines that a tree was read from, if it still has as many `words`.
    pub fn of(origin: Option<&'a Location>, words: usize) -> Option<Self> {
        let sentence = Self::parse(origin?.conllu.as_deref()?).ok()?;
        (sentence.words.len() == words).then_some(sentence)
    }

    /// Adds a line, from whose end some `empty_cells` were trimmed.
    fn add(&mut self, text: &'a str, empty_cells: usize, line: u32) -> Result<(), String> {
        let mut row = Row { line, width: 0, ..Row::EMPTY };
        for field in text.split('\t').map(str::trim_ascii) {
            match row.columns.get_mut(row.width) {
                Some(column) if !field.is_empty() => *column = field,
                _ if row.width == FORM => return Err("the column of the word is empty".into()),
                _ => {}
            }
            row.width += 1;
        }
        if !(FORM + 1..=COLUMNS).contains(&row.width) {
            return Err(wrong_width(row.width));
        }
        row.width = COLUMNS.min(row.width + empty_cells);
        // CoNLL-X has a second head and its relation in the last two columns.
        if row.columns[DEPS].parse::<usize>().is_ok() {
            row.columns[DEPS..].fill(BLANK);
        }
        let (id, done) = (row.columns[0], self.words.len());
        let numbers = |mark| {
            let (first, second) = id.split_once(mark)?;
            Some((first.parse::<usize>().ok()?, second.parse::<usize>().ok()?))
        };
        let is_free = self.fused.last().is_none_or(|(words, _)| words.end <= done);
        if id.parse() == Ok(done + 1) {
            self.words.push(row);
        } else if let Some((_, last)) =
            numbers('-').filter(|&(first, last)| first == done + 1 && last >= first && is_free)
        {
            self.fused.push((done..last, row));
        } else if numbers('.').is_some_and(|(after, _)| after == done) {
            self.empty_nodes.push((done, row));
        } else {
            let shown: String = id.chars().take(30).collect();
            return Err(format!("expected word number {}, found {shown:?}", done + 1));
        }
        Ok(())
    }

    /// The nodes of the sentence's dependency tree.
    pub(super) fn tree(&self, strings: &mut Vocabulary<Name>) -> Result<Vec<Node>, Fault> {
        let (mut words, mut root) = (Vec::with_capacity(self.words.len()), None);
        let widest = self.words.iter().map(|row| row.width).fold(DEPREL + 1, usize::max);
        for (number, row) in (1_usize..).zip(&self.words) {
            let fault = |problem: String| Err((row.line, format!("word {number} {problem}")));
            let head = match (row.columns[HEAD], row.columns[HEAD].parse::<usize>()) {
                (BLANK, _) => return fault("has no head".into()),
                (_, Ok(head)) if head <= self.words.len() => head.checked_sub(1),
                (head, _) => return fault(format!("has the head {head}, which is no word here")),
            };
            // Some files lack the last two columns throughout. A line that alone is short has lost
            // a tab or its end, and its relation cannot be trusted.
            if row.width < widest {
                return Err((row.line, wrong_width(row.width)));
            }
            if head.is_none()
                && let Some(first) = root.replace(number)
            {
                return fault(format!("is a second root, after word {first}"));
            }
            let relation = row.columns[DEPREL];
            words.push(Dependent { form: row.form(), tag: row.tag(), head, relation });
        }
        let nodes = phrases(&words, strings).ok_or_else(|| {
            let word = word_in_cycle(&words);
            (self.words[word].line, format!("the heads of word {} lead back to it", word + 1))
        })?;
        check_depth(&nodes).map_err(|message| (0, message))?;
        Ok(nodes)
    }

    /// Each token as it is written, with the positions of its words.
    pub fn tokens(&self) -> impl Iterator<Item = (Range<usize>, &Row<'a>)> {
        let (mut fused, mut next) = (self.fused.iter().peekable(), 0);
        std::iter::from_fn(move || {
            let (words, row) = match fused.next_if(|(words, _)| words.start == next) {
                Some((words, row)) => (words.clone(), row),
                None => (next..next + 1, self.words.get(next)?),
            };
            next = words.end;
            Some((words, row))
        })
    }

    /// Removes all that a parser is to decide, and whatever could contradict its decisions.
    pub fn remove_analysis(&mut self) {
        self.words.iter_mut().for_each(|row| row.columns[FORM + 1..MISC].fill(BLANK));
        self.empty_nodes.clear();
    }

    /// Puts in each word's line as many times as `counts` says, which removes it for 0. Whatever
    /// refers to words by their numbers is removed too.
    pub(super) fn repeat(&mut self, counts: &[usize]) {
        let mut places = vec![0];
        counts.iter().for_each(|&count| places.push(places[places.len() - 1] + count));
        self.fused.retain_mut(|(words, _)| {
            let size = words.len();
            *words = places[words.start]..places[words.end];
            words.len() == size
        });
        let rows = self.words.iter().zip(counts);
        self.words = rows.flat_map(|(&row, &count)| std::iter::repeat_n(row, count)).collect();
        self.words.iter_mut().for_each(|row| row.columns[DEPS] = BLANK);
        self.empty_nodes.clear();
        self.remove_text();
    }

    fn remove_text(&mut self) {
        self.comments.retain(|comment| !has_key(comment, "text"));
    }

    /// The sentence's lines.
    pub fn lines(&self) -> String {
        let mut out = String::new();
        self.comments.iter().for_each(|comment| out.extend([comment, "\n"]));
        self.write_rows(&mut out);
        out
    }

    fn write_rows(&self, out: &mut String) {
        let mut fused = self.fused.iter().peekable();
        let mut empty_nodes = self.empty_nodes.iter().peekable();
        for done in 0..=self.words.len() {
            while let Some((_, row)) = empty_nodes.next_if(|node| node.0 == done) {
                row.write(row.columns[0], out);
            }
            if let Some((words, row)) = fused.next_if(|(words, _)| words.start == done) {
                row.write(format_args!("{}-{}", done + 1, words.end), out);
            }
            self.words.get(done).into_iter().for_each(|row| row.write(done + 1, out));
        }
    }
}

fn wrong_width(found: usize) -> String {
    format!("expected {COLUMNS} columns with tabs between them, not {found}")
}

/// A word that is its own ancestor, among words that are known to have one.
fn word_in_cycle(words: &[Dependent]) -> usize {
    // For each word, the first word from which it was reached.
    let mut reached = vec![None; words.len()];
    let cycle_above = |start: usize| {
        let mut word = start;
        while reached[word].is_none() {
            reached[word] = Some(start);
            word = words[word].head?;
        }
        (reached[word] == Some(start)).then_some(word)
    };
    (0..words.len()).find_map(cycle_above).unwrap_or(0)
}

/// Whether a comment gives a value to `key`, as `# sent_id = 1` does.
fn has_key(comment: &str, key: &str) -> bool {
    comment[1..].split_once('=').is_some_and(|(name, _)| name.trim() == key)
}

/// Text without the characters that end a column or a line.
fn one_field(text: &str) -> Cow<'_, str> {
    let is_separator = |letter: char| matches!(letter, '\t' | '\n' | '\r');
    if text.contains(is_separator) { text.replace(is_separator, " ").into() } else { text.into() }
}

/// Appends a dependency tree, and the blank line after it. If its own lines lack the comments that
/// the format requires, its id is `number`, and its text is made from its tokens.
pub fn write(
    tree: TreeRef<'_>,
    origin: Option<&Location>,
    number: usize,
    out: &mut String,
) -> crate::Result<()> {
    if !tree.is_dependency_tree() {
        let message = format!(
            "CoNLL-U holds only dependency trees, whose top label is {ROOT_RELATION} and whose \
             phrases each have one bare tag"
        );
        return Err(Error::Tree { message, at: origin.cloned() });
    }
    let words = tree.dependents();
    let heads: Vec<_> = words.iter().map(|it| it.head.map_or(0, |at| at + 1).to_string()).collect();
    let mut sentence = Sentence::of(origin, words.len())
        .unwrap_or_else(|| Sentence { words: vec![Row::EMPTY; words.len()], ..Default::default() });
    if sentence.words.iter().zip(&words).any(|(row, word)| row.form() != word.form) {
        sentence.remove_text();
    }
    for ((row, word), head) in sentence.words.iter_mut().zip(&words).zip(&heads) {
        if row.tag() != word.tag {
            row.columns[UPOS] = word.tag;
        }
        // Treebanks in CoNLL-X have their own names for the root's relation.
        if word.head.is_some() || row.columns[HEAD] != "0" {
            row.columns[DEPREL] = word.relation;
        }
        (row.columns[FORM], row.columns[HEAD]) = (word.form, head);
    }
    sentence.comments.iter().for_each(|comment| out.extend([comment, "\n"]));
    let lacks = |key| !sentence.comments.iter().any(|comment| has_key(comment, key));
    if lacks("sent_id") {
        _ = writeln!(out, "# sent_id = {number}");
    }
    if lacks("text") {
        let spaced =
            |row: &Row| [row.form(), if row.has_space_after() { " " } else { "" }].concat();
        let text: String = sentence.tokens().map(|(_, row)| spaced(row)).collect();
        _ = writeln!(out, "# text = {}", one_field(text.trim_end()));
    }
    sentence.write_rows(out);
    out.push('\n');
    Ok(())
}
