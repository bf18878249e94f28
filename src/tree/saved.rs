//! Treebanks in saved files and pickles.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::links::renumbered;
use super::{MAX_SIZE, Name, Names, Node, PartsV1, Treebank};
use crate::Result;
use crate::error::Location;
use crate::names::{Id, RoleV1, Vocabulary};
use crate::store::{Format, damaged};

const FORMAT: Format = Format { kind: "treebank", version: 3 };

#[derive(Serialize, Deserialize)]
struct TreebankV1 {
    strings: Vocabulary<Name>,
    roles: Vec<(u32, RoleV1)>,
    /// Each node's name and size, which is 0 for a word.
    nodes: Vec<(u32, u32)>,
    /// Runs of trees that come from one file: the file's name, and each tree's line. The line is 0
    /// for a tree without an origin.
    origins: Vec<(Option<Arc<str>>, Vec<u32>)>,
}

#[derive(Serialize, Deserialize)]
struct TreebankV2 {
    trees: TreebankV1,
    /// Each tree with crossing branches: its number, and the positions of its words in preorder.
    crossing: Vec<(u64, Vec<u32>)>,
    parts: PartsV1,
}

#[derive(Serialize, Deserialize)]
struct TreebankV3 {
    trees: TreebankV2,
    /// The nodes that are marked as heads, by their places among all nodes.
    heads: Vec<u64>,
    /// Each tree that was read from CoNLL-U: its number, and its lines.
    conllu: Vec<(u64, Arc<str>)>,
}

impl Treebank {
    /// Everything about the trees: nodes, roles and origins.
    pub fn to_bytes(&self) -> Vec<u8> {
        // A slice of a treebank shares the names of the whole, so drop the unused ones before
        // saving.
        let compacted = (self.nodes.len() < 8 * self.names.strings.len()).then(|| self.compact());
        let bank = compacted.as_ref().unwrap_or(self);
        let mut roles: Vec<_> =
            bank.names.roles.iter().map(|(label, role)| (label.0, role.into())).collect();
        roles.sort_by_key(|(label, _)| *label);
        let file = |origin: &Option<Location>| origin.as_ref().and_then(|at| at.file.clone());
        let origins = bank.origins.chunk_by(|a, b| file(a) == file(b)).map(|run| {
            (file(&run[0]), run.iter().map(|at| at.as_ref().map_or(0, |at| at.line)).collect())
        });
        let nodes = bank.nodes.iter().map(|node| (node.name.0, node.shape().max(0) as u32));
        let crossing = (0..).zip(bank.iter()).filter(|(_, tree)| tree.is_crossing());
        let heads = (0..).zip(&bank.nodes).filter(|(_, node)| node.is_marked_head());
        let trees = TreebankV2 {
            trees: TreebankV1 {
                strings: bank.names.strings.clone(),
                roles,
                nodes: nodes.collect(),
                origins: origins.collect(),
            },
            crossing: crossing
                .map(|(number, tree)| (number, tree.positions().map(|at| at as u32).collect()))
                .collect(),
            parts: (&bank.names.parts).into(),
        };
        let conllu = (0..).zip(&bank.origins);
        let conllu = conllu.filter_map(|(number, at)| Some((number, at.as_ref()?.conllu.clone()?)));
        let (heads, conllu) = (heads.map(|(at, _)| at).collect(), conllu.collect());
        FORMAT.encode(&TreebankV3 { trees, heads, conllu })
    }

    /// The inverse of [`Treebank::to_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let content = FORMAT.open(bytes)?;
        let unmarked = |trees| TreebankV3 { trees, heads: Vec::new(), conllu: Vec::new() };
        let saved = match content.version {
            1 => unmarked(TreebankV2 {
                trees: content.decode()?,
                crossing: Vec::new(),
                parts: PartsV1::default(),
            }),
            2 => unmarked(content.decode()?),
            _ => content.decode()?,
        };
        saved.treebank().ok_or_else(|| damaged("its trees are malformed"))
    }
}

impl TreebankV3 {
    /// The trees, if every name and size is in range.
    fn treebank(self) -> Option<Treebank> {
        let TreebankV2 { trees, crossing, parts } = self.trees;
        let TreebankV1 { strings, roles, nodes, origins } = trees;
        let known = |name| Some(Name(name)).filter(|name| name.index() < strings.len());
        let node = |(name, size): (u32, u32)| {
            (size as usize <= MAX_SIZE).then_some(Node { name: known(name)?, extent: size as i32 })
        };
        let mut nodes =
            nodes.into_iter().map(node).collect::<Option<Vec<_>>>().filter(|all| nests(all))?;
        for at in self.heads {
            nodes.get_mut(usize::try_from(at).ok()?).filter(|it| !it.is_word())?.mark_as_head();
        }
        let roles = roles.into_iter().map(|(label, role)| Some((known(label)?, role.into())));
        let roles = roles.collect::<Option<_>>()?;
        let origins = origins.iter().flat_map(|(file, lines)| {
            lines.iter().map(|&line| (line > 0).then(|| Location::new(file.clone(), line)))
        });
        let names = Names { strings, roles, parts: parts.into(), ..Names::default() };
        let mut bank = Treebank::new(Arc::new(names), nodes, origins.collect());
        for (number, positions) in crossing {
            let start = *bank.starts.get(usize::try_from(number).ok()?)?;
            let end = start + bank.nodes[start].size();
            let tree = &mut bank.nodes[start..end];
            for (word, position) in tree.iter_mut().filter(|node| node.is_word()).zip(positions) {
                *word = Node::word_at(word.name, position.min(i32::MAX as u32) as usize);
            }
            tree.copy_from_slice(&renumbered(tree));
        }
        for (number, lines) in self.conllu {
            bank.origins.get_mut(usize::try_from(number).ok()?)?.as_mut()?.conllu = Some(lines);
        }
        Some(bank)
    }
}

/// Whether every subtree ends within its parent, and every word has a parent.
fn nests(nodes: &[Node]) -> bool {
    let mut ends = Vec::new();
    nodes.iter().enumerate().all(|(at, node)| {
        while ends.pop_if(|end| *end == at).is_some() {}
        let fits = at + node.size() <= *ends.last().unwrap_or(&nodes.len());
        let placed = !(node.is_word() && ends.is_empty());
        ends.push(at + node.size());
        fits && placed
    })
}
