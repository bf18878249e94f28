//! Training a tagger: each token is an event, whose outcome is its tag.

use std::sync::Arc;

use super::events::{Events, MAX_OUTCOMES, Outcome};
use super::extract::{Extractor, History, Sentences, Viewed};
use super::keys::Key;
use super::model::Model;
use super::templates::{Template, Templates};
use super::train::Settings;
use crate::grammar::Word;
use crate::grammar::lexicon::spelt;
use crate::induce::splits_hyphens;
use crate::names::{Id, Vocabulary};
use crate::parallel::Job;
use crate::rows::Rows;
use crate::{Error, Result};

/// The tag dictionary: the words of the training data, and the tags that each frequent word may
/// take.
#[derive(Debug, Default)]
pub struct Dictionary {
    pub words: Vocabulary<Word>,
    /// The tags that each word may take. A word with an empty list may take any tag.
    pub tags: Rows<u16>,
    /// Whether the data makes a hyphen inside a word a token of its own.
    pub splits_hyphens: bool,
}

/// A maximum-entropy Markov tagger.
#[derive(Debug)]
pub struct Tagger {
    /// The model of a tag in its context.
    pub model: Arc<Model>,
    /// What the model sees of a context.
    pub templates: Templates,
    /// The hypotheses that a search keeps, unless told otherwise.
    pub beam: usize,
    /// Whether this is a word segmenter, whose tokens are characters and whose tags mark word
    /// boundaries.
    pub segments: bool,
    pub(super) dictionary: Dictionary,
    pub(super) viewed_tags: Viewed,
}

impl Tagger {
    /// The widest beam.
    pub const MAX_BEAM: usize = 1_000_000;

    /// Trains on tokens that hold the templates' columns and then a tag. A word seen at least
    /// `frequent` times may only take the tags seen with it.
    pub fn train(
        sentences: &Sentences,
        templates: Templates,
        settings: Settings,
        frequent: Option<usize>,
        job: &Job,
    ) -> Result<Self> {
        let (tags, gold) = number_tags(sentences, &templates)?;
        if gold.is_empty() {
            return Err(Error::Input(
                "the training data is empty: there are no tagged words".into(),
            ));
        }
        let mut events = Events::default();
        each_token(sentences, &templates, &tags, &gold, job, |token| {
            for &(_, key) in token.fired {
                events.seen.prefetch(key);
            }
            for &(template, key) in token.fired {
                events.add_keyed(key, None, |name| (token.write_name)(template, name));
            }
            events.end(token.tag)
        })?;
        let model = Model::train(events, settings, job)?;
        Ok(Self::new(model, templates, Dictionary::new(sentences, &gold, frequent)))
    }

    pub(super) fn new(model: Model, templates: Templates, dictionary: Dictionary) -> Self {
        let viewed_tags = Viewed::of_tags(&templates, &model.outcomes);
        Self {
            model: Arc::new(model),
            templates,
            beam: 1,
            segments: false,
            dictionary,
            viewed_tags,
        }
    }

    /// Whether the token spells a word of the training data.
    pub fn knows(&self, token: &str) -> bool {
        spelt(&self.dictionary.words, token).is_some()
    }

    /// Whether the training data makes a hyphen inside a word a token of its own.
    pub fn splits_hyphens(&self) -> bool {
        self.dictionary.splits_hyphens
    }

    /// The words of the training data.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.dictionary.words.iter().map(|(_, word)| word)
    }
}

impl Templates {
    /// The names of the predicates of every token. Tokens are as for [`Tagger::train`].
    pub fn predicates(&self, sentences: &Sentences, job: &Job) -> Result<Vec<Vec<String>>> {
        let (tags, gold) = number_tags(sentences, self)?;
        let mut tokens = Vec::new();
        each_token(sentences, self, &tags, &gold, job, |token| {
            let mut names = vec![String::new(); token.fired.len()];
            for (&(template, _), name) in token.fired.iter().zip(&mut names) {
                (token.write_name)(template, name);
            }
            tokens.push(names);
            Ok(())
        })?;
        Ok(tokens)
    }
}

/// A tagged token as templates see it.
struct Token<'a> {
    fired: &'a [(&'a Template, Key)],
    /// Appends the name of a template's predicate.
    write_name: &'a dyn Fn(&Template, &mut String),
    tag: &'a str,
}

fn each_token(
    sentences: &Sentences,
    templates: &Templates,
    tags: &Vocabulary<Outcome>,
    gold: &[u16],
    job: &Job,
    mut visit: impl FnMut(Token) -> Result<()>,
) -> Result<()> {
    let viewed_tags = Viewed::of_tags(templates, tags);
    let mut extractor = Extractor::new(templates, sentences, &viewed_tags);
    let mut fired = Vec::new();
    for sentence in 0..sentences.len() {
        let mut history = History::START;
        for (position, token) in extractor.read(sentence).enumerate() {
            if token % 256 == 0 {
                job.check()?;
            }
            fired.clear();
            for template in &templates.all {
                if let Some(key) = extractor.key(template, position, history) {
                    fired.push((template, key));
                }
            }
            visit(Token {
                fired: &fired,
                write_name: &|template, name| {
                    extractor.write_name(template, position, history, tags, name)
                },
                tag: tags.text(Outcome(gold[token].into())),
            })?;
            history = history.then(gold[token]);
        }
    }
    Ok(())
}

/// The distinct tags, and each token's.
fn number_tags(
    sentences: &Sentences,
    templates: &Templates,
) -> Result<(Vocabulary<Outcome>, Vec<u16>)> {
    let mut tags = Vocabulary::<Outcome>::default();
    let tokens = (0..sentences.len()).flat_map(|sentence| sentences.tokens(sentence));
    let gold =
        tokens.map(|token| tags.intern(sentences.field(token, templates.columns())).0 as u16);
    let gold = gold.collect();
    if tags.len() > MAX_OUTCOMES {
        return Err(Error::Limit(format!("more than {MAX_OUTCOMES} different tags")));
    }
    Ok((tags, gold))
}

impl Dictionary {
    fn new(sentences: &Sentences, gold: &[u16], frequent: Option<usize>) -> Self {
        let mut dictionary = Self::default();
        let mut tags_of: Vec<Vec<u16>> = Vec::new();
        for (token, &tag) in gold.iter().enumerate() {
            let word = dictionary.words.intern(sentences.field(token, 0));
            tags_of.resize(dictionary.words.len(), Vec::new());
            tags_of[word.index()].push(tag);
        }
        let counts: Vec<f64> = tags_of.iter().map(|tags| tags.len() as f64).collect();
        dictionary.splits_hyphens = splits_hyphens(&dictionary.words, &counts);
        for mut tags in tags_of {
            if frequent.is_some_and(|least| tags.len() >= least) {
                tags.sort_unstable();
                tags.dedup();
            } else {
                tags.clear();
            }
            dictionary.tags.push(tags);
        }
        dictionary
    }

    /// The tags that a word may take, or `None` if it may take any.
    pub fn allowed(&self, word: Word) -> Option<&[u16]> {
        let tags = &self.tags[word.index()];
        (!tags.is_empty()).then_some(tags)
    }
}
