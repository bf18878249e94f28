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
/// one may follow them.
pub fn ending(body: &str, has_comments: bool) -> Option<(&str, &str)> {
    let body = body.trim_matches(is_blank);
    let is_comment = |&(at, _): &(usize, &str)| has_comments && body[..at].ends_with(is_blank);
    let Some((at, _)) = body.match_indices('#').find(is_comment) else { return last_number(body) };
    // In a table the `#` may be a word, or the mark itself.
    let marked = last_number(body).filter(|(mark, _)| !mark.is_empty());
    let before = last_number(body[..at].trim_end_matches(is_blank));
    before.filter(|(_, number)| is_probability(number)).or(marked).or(before)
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
    let rule = before[..before.len() - mark.len()].trim_end_matches(is_blank);
    Some((if rule.is_empty() || rule.ends_with(" |") { "" } else { mark }, number))
}

/// If `text` begins with `mark` and a number: the number, and the text after it.
pub fn marked_number<'a>(text: &'a str, mark: &str) -> Option<(&'a str, &'a str)> {
    let text = text.strip_prefix(mark)?.trim_start_matches(is_blank);
    let end = text.find(|letter| is_blank(letter) || letter == '|' || letter == '#');
    let (field, rest) = text.split_at(end.unwrap_or(text.len()));
    // `# (1)` is a comment that numbers the rule, and not a weight.
    Some((number(field).filter(|&number| mark != "#" || number == field)?, rest))
}

/// The number that a field holds, with or without round brackets.
fn number(field: &str) -> Option<&str> {
    let inside = field.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    Some(inside.unwrap_or(field)).filter(|number| is_number(number))
}
