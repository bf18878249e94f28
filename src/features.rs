//! Features: facts about a label or a symbol, as pairs such as `number=pl`.
//!
//! A refined label's name shows its features to people, but code asks this table. A
//! [`Language`](crate::language::Language) chooses the names and values. The constants here are
//! the only ones that other code gives a meaning.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;

/// On a main verb's tag, its subcategorization frame, such as `NP+PP`.
pub const FRAME: &str = "frame";
/// The feature and value that mark a verb's tag as passive.
pub const PASSIVE: (&str, &str) = ("form", "passive");
/// On a binarization helper, the label of the phrase whose children it groups.
pub const PART_OF: &str = "part_of";
/// The feature and value that mark the top label of dependency trees.
pub const DEPENDENCY_ROOT: (&str, &str) = ("trees", "dependency");

/// The features of one label or symbol, in the order that its language gave them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features(Option<Arc<[Pair]>>);

/// A feature's name and its value.
type Pair = (Box<str>, Box<str>);

impl Features {
    /// Each name with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> + Clone {
        self.0.as_deref().unwrap_or_default().iter().map(|(name, value)| (&**name, &**value))
    }

    /// The value of a feature, if it applies.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.iter().find(|pair| pair.0 == name).map(|pair| pair.1)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Whether these are the features of a passive verb.
    pub fn is_passive(&self) -> bool {
        self.iter().any(|pair| pair == PASSIVE)
    }
}

impl<'a> FromIterator<(&'a str, &'a str)> for Features {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(pairs: I) -> Self {
        let pairs: Arc<[Pair]> = pairs.into_iter().map(|it| (it.0.into(), it.1.into())).collect();
        Self((!pairs.is_empty()).then_some(pairs))
    }
}

/// Appends features as people read them: `form=finite,gap=NP`.
pub fn spell<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>, text: &mut String) {
    for (at, (name, value)) in pairs.enumerate() {
        text.extend([if at == 0 { "" } else { "," }, name, "=", value]);
    }
}

/// The features of the labels of some trees, or of the symbols of a grammar.
#[derive(Clone, Debug)]
pub struct FeatureTable<I>(FxHashMap<I, Features>);

impl<I> Default for FeatureTable<I> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<I: Eq + Hash> FeatureTable<I> {
    /// The features of `id`, which are empty unless some were set.
    pub fn of(&self, id: I) -> &Features {
        static NONE: Features = Features(None);
        self.0.get(&id).unwrap_or(&NONE)
    }

    /// Gives `id` these features, if there are any.
    pub fn set(&mut self, id: I, features: Features) {
        if !features.is_empty() {
            self.0.insert(id, features);
        }
    }

    /// Whether nothing has features.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
