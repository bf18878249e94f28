//! The formats of other programs. Each line is one rule, and nothing is quoted.

use rustc_hash::FxHashSet;

use super::draft::{Draft, WeightKind};
use super::fault::{Read, TextFault};
use super::fields::{fields, first_field, is_arrow, is_blank, is_number, numbered, weight};
use super::lines::statements;
use crate::grammar::Item;

const COLLINS_KINDS: [&str; 3] = ["NONTERMINAL", "UNARYRULE", "BINARYRULE"];

/// Adds a rule. Each of its `children` is a name, with whether that is a word.
pub fn add<'a>(
    draft: &mut Draft,
    lhs: &str,
    children: impl IntoIterator<Item = (&'a str, bool)>,
    weight: impl Into<Option<f64>>,
    line: u32,
) -> Read<()> {
    let builder = &mut draft.builder;
    let lhs = builder.symbol(lhs);
    let item = |(name, is_word)| match is_word {
        true => Item::Word(builder.word(name)),
        false => Item::Symbol(builder.symbol(name)),
    };
    let rhs: smallvec::SmallVec<[_; 4]> = children.into_iter().map(item).collect();
    draft.add(lhs, &rhs, weight.into(), line)
}

/// Mark Johnson's `[weight [pseudo-count]] parent --> child…`. The first parent is the start.
pub fn johnson(text: &str, draft: &mut Draft) -> Read<()> {
    let rules = numbered(text).filter_map(|(number, line)| {
        let arrow = fields(line).take(4).skip(1).position(|field| field == "-->");
        let is_comment = line.starts_with('#') && arrow != Some(0);
        (!is_comment).then_some((number, line, arrow))
    });
    let parents: FxHashSet<_> =
        rules.clone().filter_map(|(_, line, before)| fields(line).nth(before?)).collect();
    for (number, line, before) in rules {
        let Some(before) = before.filter(|&before| fields(line).take(before).all(is_number)) else {
            return Err(TextFault::expected(number, "a rule such as 0.8 S --> NP VP", line));
        };
        let weight = if before == 0 { 1.0 } else { weight(first_field(line).0, number)? };
        let mut rule = fields(line).skip(before);
        let lhs = rule.next().unwrap_or_default();
        add(draft, lhs, rule.skip(1).map(|name| (name, !parents.contains(name))), weight, number)?;
    }
    (draft.weights, draft.start) = (WeightKind::Counts, draft.first_left_side());
    Ok(())
}

/// The left side, right side and weight of EarleyX's `[pseudo-count] S->[NP _hoots] : 0.9`.
pub fn earleyx_rule(line: &str) -> Option<(&str, &str, &str)> {
    let (first, rest) = first_field(line);
    let (lhs, rest) = if is_number(first) { rest } else { line }.split_once("->[")?;
    let (rhs, weight) = rest.rsplit_once(':')?;
    let (rhs, weight) = (rhs.trim_end().strip_suffix(']')?, weight.trim_start());
    (!lhs.is_empty() && !lhs.contains(is_blank) && is_number(weight)).then_some((lhs, rhs, weight))
}

/// EarleyX's rules, in which an underscore marks a word.
pub fn earleyx(text: &str, draft: &mut Draft) -> Read<()> {
    for (number, line) in numbered(text) {
        match earleyx_rule(line) {
            Some((lhs, rhs, field)) => {
                let child =
                    |name| str::strip_prefix(name, '_').map_or((name, false), |word| (word, true));
                add(draft, lhs, fields(rhs).map(child), weight(field, number)?, number)?;
            }
            None if line.starts_with('#') => {}
            None => {
                return Err(TextFault::expected(
                    number,
                    "a rule such as S->[NP _hoots] : 0.9",
                    line,
                ));
            }
        }
    }
    Ok(())
}

/// Whether a line is one of Michael Collins's counts.
pub fn is_collins(line: &str) -> bool {
    let (count, rest) = first_field(line);
    is_number(count) && COLLINS_KINDS.contains(&first_field(rest).0)
}

/// Collins's `9 UNARYRULE NP owls` and `7 BINARYRULE S NP VP`. The lines come in no order, so the
/// start is the first of `ROOT`, `TOP` and `S` that has rules.
pub fn collins(text: &str, draft: &mut Draft) -> Read<()> {
    for (number, line) in statements(text) {
        match fields(line).collect::<Vec<_>>()[..] {
            // This is the total of the symbol's rules.
            [count, "NONTERMINAL", _] => drop(weight(count, number)?),
            [count, "UNARYRULE", lhs, word] => {
                add(draft, lhs, [(word, true)], weight(count, number)?, number)?;
            }
            [count, "BINARYRULE", lhs, left, right] => {
                add(draft, lhs, [(left, false), (right, false)], weight(count, number)?, number)?;
            }
            _ => {
                let wanted = "a count such as 9 UNARYRULE N owls or 7 BINARYRULE S NP VP";
                return Err(TextFault::expected(number, wanted, line));
            }
        }
    }
    draft.weights = WeightKind::Counts;
    draft.start = ["ROOT", "TOP", "S"].iter().find_map(|name| draft.left_side(name));
    Ok(())
}

/// The two files of BitPar and disco-dop. BitPar starts at the first parent, and disco-dop at
/// `ROOT` or `TOP`, since it sorts its rules.
pub fn bitpar(rules: &str, lexicon: &str, is_discodop: bool, draft: &mut Draft) -> Read<()> {
    for (number, line) in numbered(rules) {
        let row: Vec<_> = fields(line).collect();
        let is_yield = |field: &str| field.bytes().all(|byte| b"01,".contains(&byte));
        let (count, lhs, rhs) = match row[..] {
            _ if row.iter().take(3).copied().any(is_arrow) => {
                return Err(TextFault::new(
                    number,
                    "rules with arrows hold their own words, and take no lexicon",
                ));
            }
            [count, lhs, ref rhs @ ..] if is_number(count) && !rhs.is_empty() => (count, lhs, rhs),
            // In disco-dop's other layout, a yield function gives the order of the children's
            // words.
            [lhs, ref rhs @ .., order, count] if matches!(rhs.len(), 1 | 2) && is_yield(order) => {
                if order != &"01"[..rhs.len()] {
                    let fault =
                        format!("the yield function {order} is not that of a context-free rule");
                    return Err(TextFault::new(number, fault));
                }
                (count, lhs, rhs)
            }
            _ => {
                return Err(TextFault::expected(
                    number,
                    "a count, a parent and its children",
                    line,
                ));
            }
        };
        add(draft, lhs, rhs.iter().map(|&name| (name, false)), weight(count, number)?, number)?;
    }
    (draft.weights, draft.start) = (WeightKind::Counts, draft.first_left_side());
    let root = ["ROOT", "TOP"].iter().find_map(|name| draft.left_side(name));
    if let Some((root, first)) = root.zip(draft.start.clone()).filter(|(root, first)| root != first)
    {
        if is_discodop {
            draft.start = Some(root);
        } else if !first_field(rules.trim_start()).0.contains('.') {
            // We write probabilities, so a file of counts came from elsewhere, and its lines may
            // have been sorted.
            draft.warnings.push(format!(
                "as in BitPar, the start symbol is the first parent, {first}, and not {root}"
            ));
        }
    }

    let phrasal = draft.builder.rules().len();
    bitpar_lexicon(lexicon, draft).map_err(TextFault::of_lexicon)?;
    match draft.builder.rules() {
        all if all.len() == phrasal => {
            Err(TextFault::new(0, "the lexicon has no words").of_lexicon())
        }
        all if phrasal == 0 && all.iter().any(|rule| rule.lhs != all[0].lhs) => {
            Err(TextFault::new(0, "there are no rules to join the lexicon's tags"))
        }
        _ => Ok(()),
    }
}

/// Lines of a word, a tab, and pairs of tag and count.
fn bitpar_lexicon(text: &str, draft: &mut Draft) -> Read<()> {
    for (number, line) in numbered(text) {
        let (word, rest) = line.split_once('\t').unwrap_or_else(|| first_field(line));
        let row: Vec<_> = fields(rest).collect();
        if row.is_empty() || !row.len().is_multiple_of(2) {
            return Err(TextFault::expected(
                number,
                "a word, a tab, and pairs of tag and count",
                line,
            ));
        }
        for pair in row.chunks(2) {
            let rhs = [(word.trim_end_matches(is_blank), true)];
            add(draft, pair[0], rhs, weight(pair[1], number)?, number)?;
        }
    }
    Ok(())
}
