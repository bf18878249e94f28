//! A weight at the end of its rule, perhaps after a mark: `owls 0.9`, `owls (0.9)`, `owls ; 0.9`.

use super::fields::{is_blank, is_number, is_probability};

/// What may stand between a rule and its weight.
const MARKS: [&str; 11] = [";", ":", ",", "#", "@", "=", "%", "//", "|||", "|", "~"];
/// The marks that need no blanks around them.
pub const TIGHT_MARKS: [char; 5] = [';', ':', ',', '#', '@'];

/// Whether a field is such a mark.
pub fn is_mark(field: &str) -> bool {
    MARKS.contains(&field)
}

/// The mark, which may be empty, and the number that end a right side. If the file `has_comments`,
/// a comment is passed over unless it is only a number.
pub fn ending(body: &str, has_comments: bool) -> Option<(&str, &str)> {
    let body = body.trim_matches(is_blank);
    let comment = body.match_indices('#').find(|&(at, _)| has_comments && at > 0);
    let (rule, comment) = comment.map_or((body, ""), |(at, _)| (&body[..at], &body[at + 1..]));
    match last_number(rule.trim_end_matches(is_blank)) {
        Some(found) if is_probability(found.1) => Some(found),
        _ if is_number(comment.trim()) => Some(("#", comment.trim())),
        found => found,
    }
}

/// The mark and the number that end a text. Something must come before them, so the comma in
/// `, -> , 1.0` is no mark, and `N -> 12` ends in no number.
fn last_number(body: &str) -> Option<(&str, &str)> {
    let start = body.rfind(|letter| is_blank(letter) || TIGHT_MARKS.contains(&letter))? + 1;
    let (before, number) = (body[..start].trim_end_matches(is_blank), number(&body[start..])?);
    let last_field = before.rsplit(is_blank).next()?;
    let mark = match last_field.strip_suffix(TIGHT_MARKS) {
        _ if is_mark(last_field) => last_field,
        // `12:30` and `1,000` are words.
        Some(word) if before.len() == start && is_number(word) => return None,
        Some(word) => &last_field[word.len()..],
        None => "",
    };
    Some((if mark == before { "" } else { mark }, number))
}

/// If `text` begins with `mark` and a number: the number, and the text after it.
pub fn marked_number<'a>(text: &'a str, mark: &str) -> Option<(&'a str, &'a str)> {
    let text = text.strip_prefix(mark)?.trim_start_matches(is_blank);
    let end = text.find(|letter| is_blank(letter) || letter == '|' || letter == '#');
    let (field, rest) = text.split_at(end.unwrap_or(text.len()));
    // People number their rules in comments, as `# (1)`.
    Some((number(field).filter(|&number| mark != "#" || number == field)?, rest))
}

/// The number that a field holds, with or without round brackets.
fn number(field: &str) -> Option<&str> {
    let inside = field.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    Some(inside.unwrap_or(field)).filter(|number| is_number(number))
}
