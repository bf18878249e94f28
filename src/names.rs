//! Interned strings with typed integer ids, and the [`Role`] of a label or symbol.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use string_interner::StringInterner;
use string_interner::backend::StringBackend;
use string_interner::symbol::{Symbol as _, SymbolU32};

/// A dense index that cannot be mixed up with one of another kind.
pub trait Id: Copy {
    /// The id at this position.
    fn new(index: usize) -> Self;
    /// The position, for indexing tables.
    fn index(self) -> usize;
}

/// Declares a 32-bit [`Id`] type.
#[macro_export]
macro_rules! id_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(
            Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash,
            serde::Serialize, serde::Deserialize,
        )]
        pub struct $name(pub u32);

        impl $crate::names::Id for $name {
            #[inline(always)]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }
            #[inline(always)]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

/// Distinct strings, numbered from 0 in order of arrival.
#[derive(Clone, Debug)]
pub struct Vocabulary<I> {
    strings: StringInterner<StringBackend<SymbolU32>, rustc_hash::FxBuildHasher>,
    /// For [`Vocabulary::get_by_key`]: a map from key to id, for the strings that differ from their
    /// own key. It is built on first use.
    keys: OnceLock<FxHashMap<Box<str>, u32>>,
    id: PhantomData<I>,
}

impl<I> Default for Vocabulary<I> {
    fn default() -> Self {
        Self { strings: StringInterner::new(), keys: OnceLock::new(), id: PhantomData }
    }
}

impl<I: Id> Vocabulary<I> {
    /// The id of `text`, which is added if new.
    #[inline]
    pub fn intern(&mut self, text: &str) -> I {
        self.keys.take();
        I::new(self.strings.get_or_intern(text).to_usize())
    }

    /// Adds a new string and returns its id. The string is `text`, with as many primes appended as
    /// it takes to make it new.
    pub fn fresh(&mut self, text: &str) -> I {
        let mut text = text.to_owned();
        while self.get(&text).is_some() {
            text.push('\'');
        }
        self.intern(&text)
    }

    /// The id of `text`, if it has one.
    #[inline]
    pub fn get(&self, text: &str) -> Option<I> {
        self.strings.get(text).map(|symbol| I::new(symbol.to_usize()))
    }

    /// Looks a string up by a folded key: the string that equals `key`, or else the first one that
    /// `key_of` maps to it. The keys are cached, so all calls on one vocabulary must pass the same
    /// `key_of`.
    pub fn get_by_key(&self, key: &str, key_of: fn(&str) -> Cow<'_, str>) -> Option<I> {
        let changed = || {
            let mut keys = FxHashMap::default();
            for (id, text) in self.iter() {
                if let Cow::Owned(key) = key_of(text) {
                    keys.entry(key.into()).or_insert(id.index() as u32);
                }
            }
            keys
        };
        self.get(key).or_else(|| Some(I::new(*self.keys.get_or_init(changed).get(key)? as usize)))
    }

    /// The string behind an id of this vocabulary.
    #[inline]
    pub fn text(&self, id: I) -> &str {
        SymbolU32::try_from_usize(id.index())
            .and_then(|symbol| self.strings.resolve(symbol))
            .expect("the id belongs to this vocabulary")
    }

    /// The number of strings.
    pub fn len(&self) -> usize {
        self.strings.len()
    }

    /// Whether there are no strings.
    pub fn is_empty(&self) -> bool {
        self.strings.is_empty()
    }

    /// All ids with their strings, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (I, &str)> {
        (0..self.len()).map(|index| (I::new(index), self.text(I::new(index))))
    }
}

impl<I: Id> Serialize for Vocabulary<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().map(|(_, text)| text))
    }
}

impl<'de, I: Id> Deserialize<'de> for Vocabulary<I> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut vocabulary = Self::default();
        for (index, text) in Vec::<&str>::deserialize(deserializer)?.into_iter().enumerate() {
            if vocabulary.intern(text).index() != index {
                return Err(serde::de::Error::custom("a name is listed twice"));
            }
        }
        Ok(vocabulary)
    }
}

/// What a node label or a grammar symbol stands for in the user's own trees.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// It is shown under its own name.
    #[default]
    Plain,
    /// It is not shown: binarization made it, and its children belong to its parent.
    Helper,
    /// It is shown as this label, which was split by context or by [features](crate::features).
    Refined(Box<str>),
}

/// A [`Role`] in saved files.
#[derive(Serialize, Deserialize)]
pub struct RoleV1(SavedRole);

#[derive(Serialize, Deserialize)]
enum SavedRole {
    Plain,
    Helper,
    Refined(Box<str>),
}

impl From<&Role> for RoleV1 {
    fn from(role: &Role) -> Self {
        Self(match role {
            Role::Plain => SavedRole::Plain,
            Role::Helper => SavedRole::Helper,
            Role::Refined(label) => SavedRole::Refined(label.clone()),
        })
    }
}

impl From<RoleV1> for Role {
    fn from(role: RoleV1) -> Self {
        match role.0 {
            SavedRole::Plain => Role::Plain,
            SavedRole::Helper => Role::Helper,
            SavedRole::Refined(label) => Role::Refined(label),
        }
    }
}

impl Role {
    /// The label that the user sees for a symbol called `name`; `None` for a helper.
    pub fn shown<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        match self {
            Role::Plain => Some(name),
            Role::Helper => None,
            Role::Refined(label) => Some(label),
        }
    }
}
