//! Fragments as a graph in which equal parts are stored once.

use rustc_hash::FxHashMap;

use crate::grammar::{Symbol, Word};
use crate::id_type;
use crate::names::Id;

id_type! {
    /// A fragment or a part of one. Sites come first, numbered as their labels are, and every
    /// piece comes after its children.
    Piece
}

impl Piece {
    /// The site with this label.
    pub fn site(label: Symbol) -> Self {
        Self(label.0)
    }
}

/// What is under a piece's label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Body {
    Site,
    Word(Word),
    Unary(Piece),
    Binary(Piece, Piece),
}

impl Body {
    pub fn children(self) -> impl DoubleEndedIterator<Item = Piece> {
        let children = match self {
            Body::Site | Body::Word(_) => [None, None],
            Body::Unary(child) => [Some(child), None],
            Body::Binary(left, right) => [Some(left), Some(right)],
        };
        children.into_iter().flatten()
    }
}

#[derive(Debug, Default)]
pub struct Pieces {
    pub labels: Vec<Symbol>,
    pub bodies: Vec<Body>,
    /// Each piece's weight as a fragment, which is 0 if the piece is only a part of fragments.
    pub weights: Vec<f64>,
    /// This is empty except in the reduction. There each piece is a whole subtree, and stands for
    /// all the fragments at its root. The entry is the odds that a parent's fragment continues into
    /// the piece, against ending there in a site.
    pub odds: Vec<f64>,
}

impl Pieces {
    /// The pieces of a model that has `labels` labels and no fragments yet: one site for each
    /// label.
    pub fn sites(labels: usize) -> Self {
        let mut pieces = Self::default();
        (0..labels).for_each(|label| _ = pieces.push(Symbol::new(label), Body::Site));
        pieces
    }

    pub fn push(&mut self, label: Symbol, body: Body) -> Piece {
        self.labels.push(label);
        self.bodies.push(body);
        self.weights.push(0.0);
        Piece::new(self.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.bodies.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Piece, Symbol, Body)> {
        (0..self.len()).map(|at| (Piece::new(at), self.labels[at], self.bodies[at]))
    }

    /// Visits each way to build a piece with this body, and its probability.
    pub fn expansions(&self, body: Body, mut visit: impl FnMut(Body, f64)) {
        match body {
            Body::Site => {}
            Body::Word(_) => visit(body, 1.0),
            Body::Unary(child) => {
                self.choices(child).for_each(|(child, prob)| visit(Body::Unary(child), prob));
            }
            Body::Binary(left, right) => {
                for (left, first) in self.choices(left) {
                    for (right, second) in self.choices(right) {
                        visit(Body::Binary(left, right), first * second);
                    }
                }
            }
        }
    }

    /// The pieces that can stand in a child's place, with their probabilities: the child itself,
    /// and in the reduction also the site of its label.
    fn choices(&self, child: Piece) -> impl Iterator<Item = (Piece, f64)> {
        let choices = match self.odds.get(child.index()).filter(|odds| odds.is_finite()) {
            None => [(child, 1.0), (child, 0.0)],
            Some(odds) => {
                let site = Piece::site(self.labels[child.index()]);
                [(child, odds / (1.0 + odds)), (site, 1.0 / (1.0 + odds))]
            }
        };
        choices.into_iter().filter(|&(_, prob)| prob > 0.0)
    }
}

/// Makes each distinct piece once.
pub struct Interner {
    pub pieces: Pieces,
    ids: FxHashMap<(Symbol, Body), Piece>,
}

impl Interner {
    /// An estimate of the peak memory of the pieces so far, allowing for their lists and table to
    /// double.
    pub fn bytes(&self) -> usize {
        self.pieces.len() * 4 * (size_of::<(Symbol, Body, Piece)>() + size_of::<f64>())
    }

    pub fn new(labels: usize) -> Self {
        Self { pieces: Pieces::sites(labels), ids: FxHashMap::default() }
    }

    pub fn piece(&mut self, label: Symbol, body: Body) -> Piece {
        *self.ids.entry((label, body)).or_insert_with(|| self.pieces.push(label, body))
    }
}
