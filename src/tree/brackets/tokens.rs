//! Finding the end of a token, and its id.

use crate::names::Vocabulary;
use crate::tree::Name;

const ONES: u64 = u64::from_le_bytes([1; 8]);

/// ASCII white space, vertical tab included.
#[inline]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

#[inline]
pub fn is_separator(byte: u8) -> bool {
    is_space(byte) || matches!(byte, b'(' | b')')
}

/// The first offset from `at` on that does not hold white space.
pub fn skip_spaces(bytes: &[u8], at: usize) -> usize {
    at + bytes[at..].iter().take_while(|&&byte| is_space(byte)).count()
}

/// The token that starts at `at`, which is empty at a separator.
pub fn token(text: &str, at: usize) -> &str {
    let length = text.as_bytes()[at..].iter().take_while(|&&byte| !is_separator(byte)).count();
    &text[at..at + length]
}

/// Interns tokens quickly. Labels and nearly all words are shorter than sixteen bytes. The end of
/// such a token is found without a loop, and its bytes serve as the key in a small cache in front
/// of the vocabulary.
#[derive(Debug)]
pub struct Tokens {
    pub strings: Vocabulary<Name>,
    short: Vec<(u64, Name)>,
    long: Vec<([u64; 2], Name)>,
}

impl Tokens {
    /// A table with caches that suit a text of so many bytes.
    pub fn new(text_size: usize) -> Self {
        let buckets = (text_size / 128).clamp(1, 1 << 14).next_power_of_two();
        // UTF-8 has no byte 0xff, so no token has these keys.
        let (short, long) =
            (vec![(u64::MAX, Name(0)); buckets], vec![([u64::MAX; 2], Name(0)); buckets]);
        Self { strings: Vocabulary::default(), short, long }
    }

    /// The id and the length of the token at `at`.
    #[inline(always)]
    pub fn take(&mut self, text: &str, at: usize) -> (Name, usize) {
        let Some((key, length)) = token_end(text, at) else { return self.take_long(text, at) };
        let bucket = bucket(key, self.short.len());
        if self.short[bucket].0 != key {
            self.short[bucket] = (key, self.strings.intern(&text[at..at + length]));
        }
        (self.short[bucket].1, length)
    }

    fn take_long(&mut self, text: &str, at: usize) -> (Name, usize) {
        let head = eight_bytes(text, at).filter(|&head| first_candidate(head) == 8);
        let Some((head, (tail, length))) =
            head.and_then(|head| Some((head, token_end(text, at + 8)?)))
        else {
            let token = token(text, at);
            return (self.strings.intern(token), token.len());
        };
        let bucket = bucket(head ^ tail.rotate_left(5), self.long.len());
        if self.long[bucket].0 != [head, tail] {
            self.long[bucket] = ([head, tail], self.strings.intern(&text[at..at + 8 + length]));
        }
        (self.long[bucket].1, 8 + length)
    }
}

#[inline(always)]
fn bucket(key: u64, buckets: usize) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 50) as usize & (buckets - 1)
}

#[inline(always)]
fn eight_bytes(text: &str, at: usize) -> Option<u64> {
    text.as_bytes()[at..].first_chunk().copied().map(u64::from_le_bytes)
}

/// If there is a separator within eight bytes of `at`, returns the bytes before it packed in an
/// integer, and their number. None of those bytes is zero, so different tokens give different
/// integers.
#[inline(always)]
fn token_end(text: &str, at: usize) -> Option<(u64, usize)> {
    let bytes = eight_bytes(text, at)?;
    let length = first_candidate(bytes);
    (length < 8 && is_separator((bytes >> (8 * length)) as u8))
        .then(|| (bytes & ((1 << (8 * length)) - 1), length))
}

/// The position of the first byte that is a bracket, a space or a control character; 8 if none.
#[inline(always)]
fn first_candidate(bytes: u64) -> usize {
    let below = |bytes: u64, bound: u8| bytes.wrapping_sub(ONES * u64::from(bound)) & !bytes;
    let found = below(bytes, b' ' + 1) | below(bytes ^ (ONES * u64::from(b'(')), 2);
    (found & (ONES << 7)).trailing_zeros() as usize / 8
}
