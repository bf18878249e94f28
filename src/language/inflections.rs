//! Which word forms belong to one lemma, and under which tags.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::id_type;
use crate::names::{Id, Vocabulary};

id_type! {
    /// A lemma, such as the verb that has the forms *eat*, *eats* and *ate*.
    Lemma
}

id_type! {
    /// A tag as the treebank labels it.
    Tag
}

/// The lemmas that a form belongs to, each with the form's tag there.
type Readings = SmallVec<[(Lemma, Tag); 2]>;

/// Lemmas with their forms.
#[derive(Clone, Debug, Default)]
pub struct Inflections {
    tags: Vocabulary<Tag>,
    paradigms: Vec<Vec<(Box<str>, Tag)>>,
    by_form: FxHashMap<Box<str>, Readings>,
}

impl Inflections {
    /// A new lemma, which has no forms yet.
    pub fn add_lemma(&mut self) -> Lemma {
        self.paradigms.push(Vec::new());
        Lemma::new(self.paradigms.len() - 1)
    }

    /// Makes `form` a form of `lemma` under each of `tags`.
    pub fn add_form(&mut self, lemma: Lemma, form: &str, tags: &[&str]) {
        let readings = self.by_form.entry(form.into()).or_default();
        for tag in tags.iter().map(|tag| self.tags.intern(tag)) {
            if !readings.contains(&(lemma, tag)) {
                readings.push((lemma, tag));
                self.paradigms[lemma.index()].push((form.into(), tag));
            }
        }
    }

    /// Whether there are no lemmas.
    pub fn is_empty(&self) -> bool {
        self.paradigms.is_empty()
    }

    /// Whether any lemma has this form.
    pub fn lists(&self, form: &str) -> bool {
        self.by_form.contains_key(form)
    }

    /// The lemmas that have this form under this tag.
    pub fn lemmas_of(&self, form: &str, tag: &str) -> impl Iterator<Item = Lemma> {
        let readings = self.by_form.get(form).into_iter().flatten();
        readings.filter(move |reading| self.tags.text(reading.1) == tag).map(|reading| reading.0)
    }

    /// The forms of a lemma, each with its tag.
    pub fn forms(&self, lemma: Lemma) -> impl Iterator<Item = (&str, &str)> {
        self.paradigms[lemma.index()].iter().map(|(form, tag)| (&**form, self.tags.text(*tag)))
    }
}
