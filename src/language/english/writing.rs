//! How English is written, and whether a treebank is English.

use std::sync::LazyLock;

use super::lists::rows;
use crate::names::Id;
use crate::tree::Treebank;
use crate::writing::Writing;

/// Common English words that are rare in other languages. They are a tenth of most English texts.
const TELLING_WORDS: [&str; 10] =
    ["the", "and", "of", "that", "with", "you", "it", "this", "they", "she"];
/// A treebank is English if at least this share of its tokens are those words.
const TELLING_SHARE: f64 = 0.03;

/// English's conventions, which also serve every grammar that stores none.
pub static WRITING: LazyLock<Writing> = LazyLock::new(|| {
    let mut writing = Writing::default();
    let entries = |column: &str| column.split(' ').map(|entry| entry.replace('_', " ")).collect();
    for row in rows(include_str!("writing.txt")) {
        match row[..] {
            ["fused", word, tokens] => writing.fused.push((word.into(), entries(tokens))),
            [name, words] => {
                writing.list(name).expect("a known list").append(&mut entries(words));
            }
            _ => panic!("a line of writing.txt has a list's name and its words"),
        }
    }
    writing
});

/// Whether the words of some trees are plainly English.
pub fn is_english(banks: &[&Treebank]) -> bool {
    let (mut telling, mut all) = (0usize, 0usize);
    for bank in banks {
        let is_telling = |text: &str| TELLING_WORDS.iter().any(|it| it.eq_ignore_ascii_case(text));
        let tells: Vec<_> = bank.names().strings.iter().map(|name| is_telling(name.1)).collect();
        for word in bank.nodes().iter().filter(|node| node.is_word()) {
            (telling, all) = (telling + usize::from(tells[word.name.index()]), all + 1);
        }
    }
    telling as f64 >= TELLING_SHARE * all as f64
}
