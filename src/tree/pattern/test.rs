//! A pattern as a tree of tests, each of which a node passes or fails.

use super::description::Description;

/// A pattern, ready to search with.
#[derive(Debug)]
pub struct Pattern {
    /// The names given to nodes, in order of first mention.
    pub names: Vec<String>,
    pub(super) root: Test,
    pub(super) descriptions: Vec<Description>,
    /// The number of `%variables`.
    pub(super) variables: usize,
}

/// A condition on a node, with facts about it that let the matcher take shortcuts.
#[derive(Debug)]
pub struct Test {
    pub kind: Kind,
    /// Whether it names a node.
    pub binds: bool,
    /// Whether it shares no name or variable with another test. Its names are then only results,
    /// and it needs no backtracking.
    pub is_independent: bool,
    /// How deeply relations are nested in it.
    pub reach: usize,
}

/// The kinds of test. Descriptions, names and variables are given by number.
#[derive(Debug)]
pub enum Kind {
    /// `NP`: the label fits a description.
    Label(usize),
    /// `_ROOT_`
    IsRoot,
    /// `NP=name`: this node gets the name, or already has it.
    Name(usize),
    /// `=name`: this node already has the name.
    IsNamed(usize),
    /// `~name`: this node has the label of the named one.
    LabelOf(usize),
    /// `/-(\d+)/#1%index`: a group of a regular expression gives a variable its text, or repeats it.
    Capture {
        description: usize,
        group: usize,
        variable: usize,
    },
    /// `< NP`: some node in this relation passes a test.
    Related(Relation, Box<Test>),
    All(Vec<Test>),
    Any(Vec<Test>),
    Not(Box<Test>),
    /// `?< NP=name`: always holds, and binds its names if it can.
    Optional(Box<Test>),
}

/// The step from a node to some others.
#[derive(Clone, Copy, Debug)]
pub enum Relation {
    /// The children that a link reaches.
    Child(Link),
    /// The parent, if a link leads from it to this node.
    Parent(Link),
    /// The nodes that one such link after another reaches.
    Descendant(Link),
    Ancestor(Link),
    /// The sisters on one side; with `true`, only the nearest.
    Sister(Side, bool),
    /// The nodes whose words all lie on one side; with `true`, only those that touch this one.
    Beside(Side, bool),
    /// Sisters that are also [`Relation::Beside`]. Only crossing branches make a difference.
    SisterBeside(Side, bool),
    AnySister,
    /// One step or more in a direction, over nodes that fit a description.
    Chain(Direction, usize),
    /// Any leaf, or one by its number.
    Leaf(Option<isize>),
    Itself,
    ItselfOrChild,
    /// Every node of the tree.
    Anywhere,
}

/// Which of a node's children count.
#[derive(Clone, Copy, Debug)]
pub enum Link {
    Any,
    /// From 1, or from -1 for the last.
    Number(isize),
    Only,
    Head,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

#[derive(Clone, Copy, Debug)]
pub enum Direction {
    Down,
    Up,
    Along(Side),
}

impl From<Kind> for Test {
    fn from(kind: Kind) -> Self {
        Self { kind, binds: false, is_independent: true, reach: 0 }
    }
}

impl Test {
    /// Fills in `binds`, `is_independent` and `reach`, given which names are mentioned more than
    /// once. Returns how many tests' continuations may be on the stack at once during a search.
    pub fn analyse(&mut self, is_shared: &[bool]) -> usize {
        let steps = usize::from(matches!(self.kind, Kind::Related(..)));
        let parts = match &mut self.kind {
            Kind::Related(_, test) | Kind::Not(test) | Kind::Optional(test) => {
                std::slice::from_mut(&mut **test)
            }
            Kind::All(tests) | Kind::Any(tests) => tests,
            Kind::Label(_) | Kind::IsRoot => return 0,
            Kind::Name(name) => {
                (self.binds, self.is_independent) = (true, !is_shared[*name]);
                return 1;
            }
            Kind::IsNamed(_) | Kind::LabelOf(_) | Kind::Capture { .. } => {
                self.is_independent = false;
                return 1;
            }
        };
        let waiting: Vec<_> = parts.iter_mut().map(|part| part.analyse(is_shared)).collect();
        self.binds = parts.iter().any(|part| part.binds);
        self.is_independent = parts.iter().all(|part| part.is_independent);
        self.reach = steps + parts.iter().map(|part| part.reach).max().unwrap_or(0);
        let waiting = match self.kind {
            Kind::Any(_) => waiting.into_iter().max().unwrap_or(0),
            _ => waiting.into_iter().sum(),
        };
        waiting + usize::from(waiting > 0)
    }

    /// Whether it only holds or fails, and neither binds nor reads a name.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.is_independent && !self.binds
    }

    /// Whether it asks for the head of some node.
    pub fn uses_heads(&self) -> bool {
        use Relation::{Ancestor, Child, Descendant, Parent};
        match &self.kind {
            Kind::Related(
                Child(Link::Head)
                | Parent(Link::Head)
                | Descendant(Link::Head)
                | Ancestor(Link::Head),
                _,
            ) => true,
            Kind::Related(_, test) | Kind::Not(test) | Kind::Optional(test) => test.uses_heads(),
            Kind::All(tests) | Kind::Any(tests) => tests.iter().any(Self::uses_heads),
            _ => false,
        }
    }

    /// A description that every node that passes must fit.
    pub fn required_label(&self) -> Option<usize> {
        match &self.kind {
            Kind::Label(description) => Some(*description),
            Kind::All(tests) => tests.first()?.required_label(),
            _ => None,
        }
    }
}
