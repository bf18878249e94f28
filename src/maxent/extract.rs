//! Applying templates to sentences.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::events::Outcome;
use super::keys::{Key, PartialKey, Strings};
use super::templates::{Atom, Source, Template, Templates, View, apply};
use crate::grammar::{Word, lexicon::spelt};
use crate::names::Vocabulary;

/// The value of any atom whose position is before the sentence, and (below) after it.
const BEFORE: &str = "<s>";
const AFTER: &str = "</s>";

/// Sentences whose tokens all have the same number of fields.
#[derive(Debug)]
pub struct Sentences {
    width: usize,
    fields: Strings,
    /// The index of each sentence's first token, followed by the total number of tokens.
    starts: Vec<usize>,
}

impl Sentences {
    /// No sentences yet, for tokens of `width` fields.
    pub fn new(width: usize) -> Self {
        Self { width, fields: Strings::default(), starts: vec![0] }
    }

    /// Adds the next field of the open sentence.
    pub fn push(&mut self, field: &str) {
        self.fields.push(field);
    }

    /// Ends the open sentence.
    pub fn end(&mut self) {
        self.starts.push(self.fields.len() / self.width);
    }

    pub(super) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub(super) fn tokens(&self, sentence: usize) -> Range<usize> {
        self.starts[sentence]..self.starts[sentence + 1]
    }

    #[inline]
    pub(super) fn field(&self, token: usize, column: usize) -> &str {
        self.fields.get(token * self.width + column)
    }
}

/// The most recent tags, packed in 16 bits each, with the last tag in the lowest bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct History(u64);

impl History {
    /// The history at the start of a sentence, which has no tags.
    pub const START: Self = Self(u64::MAX);

    #[inline(always)]
    pub fn then(self, tag: u16) -> Self {
        Self(self.0 << 16 | u64::from(tag))
    }

    /// Forgets all but the last `count` tags.
    #[inline(always)]
    pub fn keeping(self, count: usize) -> Self {
        Self(self.0 | u64::MAX.unbounded_shl(16 * count as u32))
    }

    #[inline(always)]
    fn at(self, offset: isize) -> Option<usize> {
        let tag = (self.0 >> (16 * (-offset - 1))) as u16;
        (tag != u16::MAX).then_some(tag as usize)
    }
}

/// A table of hashes, with a row for each distinct text of a column and an entry for each of the
/// column's [`View`]s. An entry is `None` where the view gives nothing.
#[derive(Debug, Default)]
pub struct Viewed(Vec<Option<PartialKey>>);

impl Viewed {
    pub fn of_tags(templates: &Templates, tags: &Vocabulary<Outcome>) -> Self {
        let mut viewed = Self::default();
        tags.iter().for_each(|(_, tag)| viewed.push(&templates.tag_views, tag));
        viewed
    }

    fn push(&mut self, views: &[View], text: &str) {
        self.0
            .extend(views.iter().map(|view| apply(view, text).map(|value| PartialKey::of(&value))));
    }
}

/// One column of the tokens. Its views are computed once for each distinct text, or *type*.
#[derive(Default)]
struct Column<'a> {
    types: FxHashMap<&'a str, usize>,
    viewed: Viewed,
    /// The type of each token of the current sentence.
    sentence: Vec<usize>,
}

/// Finds the predicates at each position of one sentence after another.
pub struct Extractor<'a> {
    templates: &'a Templates,
    sentences: &'a Sentences,
    tags: &'a Viewed,
    columns: Vec<Column<'a>>,
    tokens: Range<usize>,
    /// The words of the training data, and (below) the one among them that each word type matches.
    words: Option<&'a Vocabulary<Word>>,
    spellings: Vec<Option<Word>>,
}

impl<'a> Extractor<'a> {
    pub fn new(templates: &'a Templates, sentences: &'a Sentences, tags: &'a Viewed) -> Self {
        let columns = (0..templates.columns()).map(|_| Column::default()).collect();
        Self { templates, sentences, tags, columns, tokens: 0..0, words: None, spellings: vec![] }
    }

    /// Makes the extractor use the training data's spelling of each word. For example, `(` may be
    /// `-LRB-` there.
    pub fn respelling(self, words: &'a Vocabulary<Word>) -> Self {
        Self { words: Some(words), ..self }
    }

    /// Moves to a sentence, and returns its tokens.
    pub fn read(&mut self, sentence: usize) -> Range<usize> {
        self.tokens = self.sentences.tokens(sentence);
        for (index, Column { types, viewed, sentence }) in self.columns.iter_mut().enumerate() {
            sentence.clear();
            for token in self.tokens.clone() {
                let (text, new) = (self.sentences.field(token, index), types.len());
                sentence.push(*types.entry(text).or_insert_with(|| {
                    let mut text = text;
                    if let (0, Some(words)) = (index, self.words) {
                        let known = spelt(words, text);
                        self.spellings.push(known);
                        text = known.map_or(text, |word| words.text(word));
                    }
                    viewed.push(&self.templates.column_views[index], text);
                    new
                }));
            }
        }
        self.tokens.clone()
    }

    /// The type of the word at a position. Types are numbered in order of first appearance.
    #[inline(always)]
    pub fn word_type(&self, position: usize) -> usize {
        self.columns[0].sentence[position]
    }

    /// The word of the training data that a word type matches. It needs [`Extractor::respelling`].
    pub fn known(&self, word_type: usize) -> Option<Word> {
        self.spellings[word_type]
    }

    /// The key of a template's predicate, if it fires.
    #[inline(always)]
    pub fn key(&self, template: &Template, position: usize, history: History) -> Option<Key> {
        let mut name = template.head;
        for (index, &atom) in template.atoms.iter().enumerate() {
            if index > 0 {
                name = name.then(const { PartialKey::of(",") });
            }
            name = name.then(self.value(atom, position, history)?);
        }
        Some(name.key())
    }

    #[inline(always)]
    fn value(&self, atom: Atom, position: usize, history: History) -> Option<PartialKey> {
        let (viewed, views, item) = match atom.source {
            Source::Tag => (self.tags, self.templates.tag_views.len(), history.at(atom.offset)),
            Source::Column(index) => {
                let column = &self.columns[index];
                let item = column.sentence.get(position.wrapping_add_signed(atom.offset));
                (&column.viewed, self.templates.column_views[index].len(), item.copied())
            }
        };
        match item {
            Some(item) => viewed.0[item * views + atom.view],
            None if atom.offset < 0 => Some(const { PartialKey::of(BEFORE) }),
            None => Some(const { PartialKey::of(AFTER) }),
        }
    }

    /// Appends the name of the predicate whose key [`Extractor::key`] gave.
    pub fn write_name(
        &self,
        template: &Template,
        position: usize,
        history: History,
        tags: &Vocabulary<Outcome>,
        name: &mut String,
    ) {
        name.push_str(&template.text);
        for (index, atom) in template.atoms.iter().enumerate() {
            name.push(if index == 0 { '=' } else { ',' });
            let (views, text) = match atom.source {
                Source::Tag => {
                    let tag = history.at(atom.offset).map(|tag| tags.text(Outcome(tag as u32)));
                    (&self.templates.tag_views, tag)
                }
                Source::Column(column) => {
                    let token = self.tokens.clone().nth(position.wrapping_add_signed(atom.offset));
                    let field = token.map(|token| self.sentences.field(token, column));
                    (&self.templates.column_views[column], field)
                }
            };
            match text {
                Some(text) => name.push_str(&apply(&views[atom.view], text).unwrap_or_default()),
                None => name.push_str(if atom.offset < 0 { BEFORE } else { AFTER }),
            }
        }
    }
}
