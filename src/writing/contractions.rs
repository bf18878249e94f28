//! Learning the contractions that a transcript may write without their apostrophes.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Writing;
use super::speech::{heard_key, heard_parts};

/// A contraction that is seen less often may be a slip.
const LEAST_COUNT: usize = 2;
/// A spelling is cut even though it is a word, if it is this many times commoner as a contraction.
/// So `thats` is cut, and `well` is not.
const TIMES_COMMONER: usize = 20;

impl Writing {
    /// These conventions for a grammar of speech that is trained on the written `sentences`.
    ///
    /// A word and its clitic become a fused word, such as `dont`, and so do an elided word and the
    /// next, such as `quil`. All fused words are then listed by their [`heard_key`].
    #[must_use]
    pub fn for_speech<'a>(mut self, sentences: impl Iterator<Item = Vec<&'a str>>) -> Self {
        let (mut tokens, mut pairs) = (FxHashMap::default(), FxHashMap::default());
        for sentence in sentences {
            sentence.iter().for_each(|&token| *tokens.entry(token).or_insert(0) += 1);
            for pair in sentence.windows(2).filter(|pair| self.are_contracted(pair[0], pair[1])) {
                *pairs.entry([pair[0], pair[1]]).or_insert(0) += 1;
            }
        }
        let (mut whole, mut contracted) = (FxHashMap::default(), BTreeMap::new());
        for (token, count) in tokens.into_iter().filter(|it| is_one_part(it.0)) {
            // A treebank may have left a contraction uncut, which does not make it a word.
            let is_uncut = token.contains(['\'', '’']);
            *whole.entry(heard_key(token)).or_insert(0) += if is_uncut { 0 } else { count };
        }
        for (pair, count) in pairs {
            *contracted.entry(pair.map(heard_key)).or_insert(0) += count;
        }

        self.respell_fused_words();
        let mut by_count = Vec::from_iter(contracted.into_iter().filter(|it| it.1 >= LEAST_COUNT));
        // Of two ways to cut one spelling, the commoner comes later, and so replaces the other.
        by_count.sort_by_key(|it| it.1);
        let mut fused = BTreeMap::from_iter(self.fused);
        for (pair, count) in by_count {
            let joined = pair.concat();
            if count > TIMES_COMMONER * (whole.get(&joined).unwrap_or(&0) + 1) {
                self.mostly_fused.push(joined.clone());
            } else if whole.get(&joined).is_some_and(|&count| count > 0) {
                continue;
            }
            fused.insert(joined, pair.into());
        }
        Self { fused: fused.into_iter().collect(), is_speech: true, ..self }
    }

    /// Whether two tokens are written as one word, with an apostrophe.
    fn are_contracted(&self, first: &str, second: &str) -> bool {
        let is_in = |list: &[String], token: &str| {
            token.contains(['\'', '’']) && list.contains(&token.to_lowercase().replace('’', "'"))
        };
        (is_in(&self.elided, first) || is_in(&self.clitics, second))
            && is_one_part(first)
            && is_one_part(second)
    }

    /// Lists the fused words by their keys, and leaves out whatever depends on punctuation.
    fn respell_fused_words(&mut self) {
        self.fused.retain(|it| is_one_part(&it.0) && it.1.iter().all(|token| is_one_part(token)));
        for (word, tokens) in &mut self.fused {
            if word.ends_with('\'') {
                self.elided.push(word.clone());
            }
            tokens.iter_mut().chain([word]).for_each(|text| *text = heard_key(text));
        }
        self.mostly_fused.retain(|word| is_one_part(word));
        self.mostly_fused.iter_mut().for_each(|word| *word = heard_key(word));
        let respelt = |place: &String| {
            let (before, word) = place.rsplit_once(' ')?;
            let last = if before.is_empty() { before } else { heard_parts(before).last()? };
            Some(format!("{} {}", heard_key(last), heard_key(word)))
        };
        self.not_fused = self.not_fused.iter().filter_map(respelt).collect();
    }
}

fn is_one_part(token: &str) -> bool {
    heard_parts(token).count() == 1
}
