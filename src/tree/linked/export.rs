//! NEGRA's export format, versions 3 and 4: between `#BOS` and `#EOS`, a line for each word in
//! order, then one for each phrase.
//!
//! The fields are the word (or `#500` and up for a phrase), in version 4 the lemma, then the label,
//! the morphology, the edge label and the parent's number. Pairs for secondary edges may follow.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::{Entry, ListedTree};
use crate::tree::TreeRef;
use crate::tree::labels::is_wrapper;
use crate::tree::links::Links;

const FIRST_PHRASE: usize = 500;
const COMMENT: &str = "%%";

/// The sentences of a file.
pub fn sentences(text: &str) -> impl Iterator<Item = ListedTree> {
    let is_content = |(_, line): &(u32, &str)| !line.is_empty() && !line.starts_with(COMMENT);
    let mut lines = (1..).zip(text.lines().map(str::trim_ascii)).filter(is_content).peekable();
    std::iter::from_fn(move || {
        loop {
            let (line, first) = lines.next()?;
            let mut body = Vec::new();
            let mut read_on = |end| {
                let goes_on = |(_, text): &(u32, &str)| ![end, "#BOS"].contains(&keyword(text));
                body.extend(std::iter::from_fn(|| lines.next_if(goes_on)));
                lines.next_if(|(_, text)| keyword(text) == end).is_some()
            };
            let fault = match keyword(first) {
                "#FORMAT" => continue,
                "#BOT" => {
                    read_on("#EOT");
                    continue;
                }
                "#BOS" => match read_on("#EOS") {
                    true => return Some(sentence(line, &body)),
                    false => "this sentence lacks its #EOS line",
                },
                _ => {
                    read_on("#EOS");
                    "expected #BOS, which begins a sentence in the export format"
                }
            };
            return Some(ListedTree { line, entries: Err(fault.into()) });
        }
    })
}

fn keyword(line: &str) -> &str {
    line.split_ascii_whitespace().next().unwrap_or_default()
}

fn sentence(first_line: u32, lines: &[(u32, &str)]) -> ListedTree {
    let fault = |line, message| ListedTree { line, entries: Err(message) };
    let (mut rows, mut has_lemmas) = (Vec::with_capacity(lines.len()), None);
    for &(line, text) in lines {
        let Some(row) = fields(text, &mut has_lemmas) else {
            let expected = "expected a word, its tag, morphology, edge label and parent's number";
            return fault(line, expected.into());
        };
        rows.push(row);
    }
    // A word may be spelt like a phrase's number. The phrases come after the words, so the last row
    // with a number wins.
    let number = |name: &str| name.strip_prefix('#')?.parse().ok().filter(|&n| n >= FIRST_PHRASE);
    let phrases: FxHashMap<usize, usize> =
        rows.iter().enumerate().filter_map(|(at, row)| Some((number(row.0)?, at))).collect();
    let mut entries: Vec<_> = (rows.iter().enumerate())
        .map(|(at, &(word, label, function, _))| Entry {
            label: label.into(),
            function: function.into(),
            parent: None,
            word: Some((word.into(), at)),
        })
        .collect();
    for (at, &(.., parent)) in rows.iter().enumerate().filter(|(_, row)| row.3 != 0) {
        let Some(&phrase) = phrases.get(&parent) else {
            return fault(lines[at].0, format!("this sentence has no node #{parent}"));
        };
        entries[at].parent = Some(phrase);
        entries[phrase].word = None;
    }
    // After the first phrase, any row that is named by a number is a phrase too, even if it has no
    // children.
    let first_phrase = entries.iter().position(|entry| entry.word.is_none()).unwrap_or(rows.len());
    phrases.values().filter(|&&at| at > first_phrase).for_each(|&at| entries[at].word = None);
    ListedTree { line: first_line, entries: Ok(entries) }
}

/// Splits a line into its word, label, edge label and parent. Either all of a sentence's lines have
/// a lemma or none has, and `has_lemmas` remembers which.
fn fields<'a>(
    line: &'a str,
    has_lemmas: &mut Option<bool>,
) -> Option<(&'a str, &'a str, &'a str, usize)> {
    // Where tabs separate the fields, a word may hold a space.
    let tabbed = line.split('\t').map(str::trim_ascii).filter(|field| !field.is_empty());
    let mut fields: Vec<_> = tabbed.take_while(|field| !field.starts_with(COMMENT)).collect();
    if fields.len() < 5 || fields[4..].iter().any(|field| field.contains(' ')) {
        fields = line.split_ascii_whitespace().take_while(|it| !it.starts_with(COMMENT)).collect();
    }
    let has_lemma = fields.len() % 2 == 0;
    if *has_lemmas.get_or_insert(has_lemma) != has_lemma {
        return None;
    }
    let &[label, _, function, parent] = fields.get(1 + usize::from(has_lemma)..)?.first_chunk()?;
    Some((fields[0], label, function, parent.parse().ok()?))
}

/// Appends a tree in version 3. The format has no place for a wrapper's label.
pub fn write(tree: TreeRef<'_>, number: usize, out: &mut String) -> Result<(), String> {
    let Links { entries, leaves } = Links::of(tree.nodes);
    let is_tag = |at: usize| tree.nodes[at].size() == 2 && tree.nodes[at + 1].is_word();
    let is_listed = |at: &usize| {
        !tree.nodes[*at].is_word() && !is_tag(*at) && (*at > 0 || !is_wrapper(tree.label()))
    };
    // The format requires a phrase to be listed after its children.
    let phrases: Vec<_> = (0..entries.len()).rev().filter(is_listed).collect();
    let mut numbers = vec![0; entries.len()];
    (FIRST_PHRASE..).zip(&phrases).for_each(|(number, &at)| numbers[at] = number);
    let field = |at: usize| match tree.subtree(at).label() {
        "" => "--".into(),
        text => text.replace(|c: char| c.is_ascii_whitespace(), "_"),
    };
    let rest = |at: usize| {
        let parent = if at == Links::ROOT { 0 } else { numbers[entries[at].parent] };
        let edge = if tree.nodes[at].is_marked_head() { "HD" } else { "--" };
        format!("{}\t--\t{edge}\t{parent}", field(at))
    };
    _ = writeln!(out, "#BOS {number}");
    for (_, leaf) in leaves {
        let (word, tag) = (field(leaf), entries[leaf].parent);
        if !is_tag(tag) {
            return Err(format!(
                "the export format needs each leaf to be a word with a tag, unlike {word}"
            ));
        }
        if word.starts_with(COMMENT) || ["#BOS", "#EOS"].contains(&word.as_str()) {
            return Err(format!("the export format cannot hold the word {word}"));
        }
        _ = writeln!(out, "{word}\t{}", rest(tag));
    }
    phrases.iter().for_each(|&at| _ = writeln!(out, "#{}\t{}", numbers[at], rest(at)));
    _ = writeln!(out, "#EOS {number}");
    Ok(())
}
