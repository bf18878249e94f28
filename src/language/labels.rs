//! Labels with features: `VP^<form=finite>` for a phrase or a tag, `VP|<gap=NP>` for a helper.

use std::sync::Arc;

use crate::Result;
use crate::features::{PART_OF, spell};
use crate::names::Role;
use crate::parallel::Job;
use crate::tree::{Name, Names, Treebank};

/// Adds labels with features to a table of names.
pub struct Labeller {
    /// The table, with the role and the features of each new label.
    pub names: Names,
    /// A buffer for spelling labels, which saves an allocation for each.
    text: String,
}

impl Labeller {
    /// Begins with the names of the trees that are to be marked.
    pub fn new(bank: &Treebank) -> Self {
        Self { names: Names::clone(bank.names()), text: String::new() }
    }

    /// The label that trees show as `label`, and that has these features.
    pub fn refined(&mut self, label: &str, features: &[(&str, &str)]) -> Name {
        match features {
            [] => self.names.strings.intern(label),
            _ => self.marked(label, features, false),
        }
    }

    /// The label of a helper that has these features and groups some children of a phrase labelled
    /// `label`.
    pub fn helper(&mut self, label: &str, features: &[(&str, &str)]) -> Name {
        self.marked(label, features, true)
    }

    fn marked(&mut self, label: &str, features: &[(&str, &str)], is_helper: bool) -> Name {
        self.text.clear();
        self.text.extend([label, if is_helper { "|<" } else { "^<" }]);
        spell(features.iter().copied(), &mut self.text);
        self.text.push('>');
        let known = self.names.strings.get(&self.text);
        known.filter(|&name| *self.names.role(name) != Role::Plain).unwrap_or_else(|| {
            let role = if is_helper { Role::Helper } else { Role::Refined(label.into()) };
            let name = self.names.add_marked(self.text.clone(), role, true);
            let whole = is_helper.then_some((PART_OF, label));
            self.names.features.set(name, whole.into_iter().chain(features.to_vec()).collect());
            name
        })
    }
}

/// Marked trees without their helpers, and with the features in view: `VP[form=finite]`.
pub fn show_features(marked: &Treebank, job: &Job) -> Result<Treebank> {
    let mut names = Names::clone(marked.names());
    for (&label, role) in &mut names.roles {
        if let Role::Refined(shown) = role {
            let mut text = format!("{shown}[");
            spell(names.features.of(label).iter(), &mut text);
            *shown = (text + "]").into();
        }
    }
    let origins = (0..marked.len()).map(|index| marked.origin(index).cloned()).collect();
    Treebank::new(Arc::new(names), marked.nodes().to_vec(), origins).unbinarize(job)
}
