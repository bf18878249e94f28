//! The smallest pieces of a grammar's text: lines, fields, arrows and numbers.

use super::fault::{Read, TextFault, excerpt};

/// The arrows. Each is listed before any shorter arrow that it ends with.
const ARROWS: [&str; 10] = ["-->", "->", "–>", "—>", "→", "⟶", "==>", "=>", "⇒", "::="];

/// A double below this is subnormal, and has fewer than nine significant digits.
pub const LEAST_PRECISE: f64 = 1e-314;

/// Only ASCII white space separates: a no-break space may be part of a word.
pub fn is_blank(letter: char) -> bool {
    matches!(letter, ' ' | '\t' | '\x0b' | '\x0c')
}

/// The lines that are not blank, without the blanks around them, each with its number.
pub fn numbered(text: &str) -> impl Iterator<Item = (u32, &str)> + Clone {
    // A file that was concatenated from several may have byte-order marks in the middle.
    let lines = text.split('\n').map(|line| line.trim_start_matches('\u{feff}'));
    (1..).zip(lines.map(|line| line.trim_matches(is_blank))).filter(|(_, line)| !line.is_empty())
}

/// The pieces of a line between its blanks.
pub fn fields(line: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    line.split(is_blank).filter(|field| !field.is_empty())
}

/// The first field of a text that begins with one, and the text from the next field on.
pub fn first_field(text: &str) -> (&str, &str) {
    let end = text.bytes().position(|byte| is_blank(byte.into())).unwrap_or(text.len());
    (&text[..end], text[end..].trim_start_matches(is_blank))
}

/// What follows the arrow that `text` begins with.
pub fn after_arrow(text: &str) -> Option<&str> {
    ARROWS.iter().find_map(|arrow| text.strip_prefix(arrow))
}

/// Whether a field is an arrow and nothing else.
pub fn is_arrow(field: &str) -> bool {
    after_arrow(field) == Some("")
}

/// Whether a field is a decimal, a fraction of two, or a hexadecimal float.
pub fn is_number(field: &str) -> bool {
    value(field).is_some()
}

/// Whether a number is written as a probability: `0.5`, `1.0` or `1/4`, but not `1` or `1.`.
pub fn is_probability(number: &str) -> bool {
    number.trim_end_matches('.').contains(['.', '/', 'e', 'E'])
        && value(number).is_some_and(|value| value.abs() <= 1.0)
}

/// The weight that a field on this line gives.
pub fn weight(field: &str, line: u32) -> Read<f64> {
    let fault = |fault: &str| Err(TextFault::new(line, format!("{} {fault}", excerpt(field))));
    match value(field) {
        Some(weight) if weight < 0.0 => {
            fault("cannot be a weight, which is not negative; turn logarithms into probabilities")
        }
        Some(weight) if weight.is_infinite() && !field.contains('/') => {
            fault("cannot be a weight, which is finite")
        }
        Some(weight) if weight < LEAST_PRECISE && !spells(field, weight) => {
            fault("is too small for a floating-point number; the least weight is about 1e-314")
        }
        Some(weight) if weight.is_finite() => Ok(weight.abs()),
        _ => fault("is not a weight; write one as 0.25, 1/4 or 2.5e-1"),
    }
}

/// Whether the double `tiny` has kept all the digits of the text `number` that it was read from.
fn spells(number: &str, tiny: f64) -> bool {
    let digits = |number: &str| {
        let is_hexadecimal = number.contains(['x', 'X']);
        let ends: &[char] = if is_hexadecimal { &['p', 'P'] } else { &['e', 'E', '/'] };
        let digits = number.split(ends).next().unwrap_or_default();
        digits.replace(|digit: char| !digit.is_ascii_hexdigit(), "").trim_matches('0').to_owned()
    };
    digits(number) == digits(&format!("{tiny:e}"))
}

fn value(field: &str) -> Option<f64> {
    let unsigned = field.strip_prefix(['-', '+']).unwrap_or(field);
    // Check the first character, because Rust would also accept `inf`, `nan` and a second sign.
    let decimal = |text: &str| {
        let begins_well = text.starts_with(|first: char| first.is_ascii_digit() || first == '.');
        begins_well.then(|| text.parse::<f64>().ok())?
    };
    let size = decimal(unsigned).or_else(|| match unsigned.strip_prefix('0') {
        Some(rest) if rest.starts_with(['x', 'X']) => hexadecimal(&rest[1..]),
        _ => unsigned
            .split_once('/')
            .and_then(|(top, bottom)| Some(decimal(top)? / decimal(bottom)?)),
    })?;
    Some(if field.starts_with('-') { -size } else { size })
}

/// The value of `1.8p-3`, as C writes a float after `0x`.
fn hexadecimal(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P']).unwrap_or((text, "0"));
    let (whole, part) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&[whole, part].concat(), 16).ok()?;
    let exponent = f64::from(exponent.parse::<i32>().ok()?) - 4.0 * part.len() as f64;
    // In two steps, since the power alone may be out of range.
    let half = (exponent / 2.0).floor();
    Some(mantissa as f64 * half.exp2() * (exponent - half).exp2())
}

/// The length of the JSON string that `text` begins with.
pub fn json_length(text: &str) -> Option<usize> {
    let mut escaped = false;
    let end = text.strip_prefix('"')?.bytes().position(|byte| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    })?;
    Some(end + 2)
}

/// Decodes the JSON string in `word"…"` or `symbol"…"`.
pub fn unescaped(token: &str, line: u32) -> Read<String> {
    let units = || {
        let mut letters = token.split_once('"')?.1.strip_suffix('"')?.chars();
        let mut units = Vec::new();
        while let Some(letter) = letters.next() {
            if letter != '\\' {
                units.extend_from_slice(letter.encode_utf16(&mut [0; 2]));
                continue;
            }
            units.push(match letters.next()? {
                'u' => (0..4)
                    .try_fold(0, |sum, _| Some(16 * sum + letters.next()?.to_digit(16)? as u16))?,
                code => b"\"\\/\x08\x0c\n\r\t"["\"\\/bfnrt".find(code)?].into(),
            });
        }
        Some(units)
    };
    let fault = |what| TextFault::new(line, format!("{} is not {what}", excerpt(token)));
    let units = units().ok_or_else(|| fault("a valid JSON string"))?;
    String::from_utf16(&units).map_err(|_| fault("valid Unicode"))
}

/// Refuses no-break spaces and other special spaces, which look like blanks in text copied from a
/// web page.
pub fn check_spaces(text: &str, line: u32) -> Read<()> {
    let is_special = |letter: &char| {
        matches!(letter, '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{3000}')
    };
    let Some(space) = text.chars().find(is_special) else { return Ok(()) };
    let fault = format!("{} holds the special space U+{:04X}", excerpt(text), space as u32);
    Err(TextFault::new(line, format!("{fault}; type a plain space there, or quote the word")))
}
