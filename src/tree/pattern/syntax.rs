//! From the text of a pattern to its tests, by recursive descent.
//!
//! ```text
//! nodes       = node [relations] { "|" node [relations] }
//! node        = "(" nodes ")" | description ["=" name] | "=" name | "~" name ["=" name]
//! relations   = conjunction { "|" conjunction }
//! conjunction = condition { ["&"] condition }
//! condition   = ("!" | "?") condition | "[" relations "]" | "(" relations ")" | relation node
//! ```

use super::description::Description;
use super::scanner::Scanner;
use super::test::{Kind, Link, Pattern, Relation, Test};
use crate::Result;
use crate::names::{Id, Vocabulary};
use crate::tree::Name;

/// Reading and matching recurse, and these limits keep both within any thread's stack.
const MAX_NESTING: usize = 100;
const MAX_WAITING: usize = 400;

struct PatternParser<'a> {
    scanner: Scanner<'a>,
    descriptions: Vec<Description>,
    names: Vocabulary<Name>,
    /// For each name, whether it is mentioned more than once.
    is_shared: Vec<bool>,
    variables: Vocabulary<Name>,
    nesting: usize,
    is_negated: bool,
}

pub fn parse(text: &str) -> Result<Pattern> {
    let mut reader = PatternParser {
        scanner: Scanner::new(text),
        descriptions: Vec::new(),
        names: Vocabulary::default(),
        is_shared: Vec::new(),
        variables: Vocabulary::default(),
        nesting: 0,
        is_negated: false,
    };
    let mut root = reader.nodes()?;
    match reader.scanner.ahead().chars().next() {
        None => {}
        Some(')' | ']' | '}') => return Err(reader.scanner.error("this bracket closes nothing")),
        Some(_) => return Err(reader.scanner.error("expected a relation, such as < or $")),
    }
    if root.analyse(&reader.is_shared) > MAX_WAITING {
        return Err(Scanner::new(text).error("too many nodes are named or referred to"));
    }
    Ok(Pattern {
        names: reader.names.iter().map(|(_, name)| name.into()).collect(),
        root,
        descriptions: reader.descriptions,
        variables: reader.variables.len(),
    })
}

/// One test as it is, or several joined.
fn joined(mut tests: Vec<Test>, join: fn(Vec<Test>) -> Kind) -> Test {
    if tests.len() == 1 { tests.remove(0) } else { join(tests).into() }
}

impl PatternParser<'_> {
    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Result<Test>) -> Result<Test> {
        if self.nesting == MAX_NESTING {
            return Err(self.scanner.error(&format!("over {MAX_NESTING} levels are nested here")));
        }
        self.nesting += 1;
        let test = read(self);
        self.nesting -= 1;
        test
    }

    fn nodes(&mut self) -> Result<Test> {
        let mut alternatives = Vec::new();
        while alternatives.is_empty() || self.scanner.take("|") {
            let mut tests = vec![self.node()?];
            if self.scanner.sees_relation() {
                tests.push(self.relations()?);
            }
            alternatives.push(joined(tests, Kind::All));
        }
        Ok(joined(alternatives, Kind::Any))
    }

    fn relations(&mut self) -> Result<Test> {
        let mut alternatives = Vec::new();
        loop {
            let mut tests = vec![self.condition()?];
            while self.scanner.take("&") || self.scanner.sees_relation() {
                tests.push(self.condition()?);
            }
            alternatives.push(joined(tests, Kind::All));
            // A `|` that is followed by a node, and not by a relation, is left for `nodes` to read.
            let mut after = self.scanner;
            if !(after.take("|") && after.sees_relation()) {
                return Ok(joined(alternatives, Kind::Any));
            }
            self.scanner = after;
        }
    }

    fn condition(&mut self) -> Result<Test> {
        if self.scanner.take("!") {
            let outer = std::mem::replace(&mut self.is_negated, true);
            let test = self.nested(Self::condition)?;
            self.is_negated = outer;
            return Ok(Kind::Not(test.into()).into());
        }
        if self.scanner.take("?") {
            return Ok(Kind::Optional(self.nested(Self::condition)?.into()).into());
        }
        for (open, close) in [("[", "]"), ("(", ")")] {
            if self.scanner.take(open) {
                let test = self.nested(Self::relations)?;
                return self.scanner.expect(close).map(|()| test);
            }
        }
        if self.scanner.take("<...") {
            return self.nested(Self::all_children);
        }
        let relation = match self.scanner.chain() {
            Some(direction) => {
                let brackets = [("(", ")"), ("[", "]")];
                let brackets = brackets.into_iter().find(|(open, _)| self.scanner.take(open));
                let description = self.description()?;
                brackets.map_or(Ok(()), |(_, close)| self.scanner.expect(close))?;
                Relation::Chain(direction, description)
            }
            None => self.scanner.relation()?,
        };
        Ok(Kind::Related(relation, self.node()?.into()).into())
    }

    /// `{ B ; C }`: a first child B, a second child C, and no third.
    fn all_children(&mut self) -> Result<Test> {
        let child = |before: &[Test], test: Test| -> Test {
            let link = Link::Number(before.len() as isize + 1);
            Kind::Related(Relation::Child(link), test.into()).into()
        };
        self.scanner.expect("{")?;
        let mut tests = Vec::new();
        while tests.is_empty() || self.scanner.take(";") {
            tests.push(child(&tests, self.nodes()?));
        }
        self.scanner.expect("}")?;
        let anything = Kind::All(Vec::new()).into();
        tests.push(Kind::Not(child(&tests, anything).into()).into());
        Ok(Kind::All(tests).into())
    }

    fn node(&mut self) -> Result<Test> {
        if self.scanner.take("(") {
            let test = self.nested(Self::nodes)?;
            return self.scanner.expect(")").map(|()| test);
        }
        let start = self.scanner;
        let is_negated = self.scanner.take("!");
        let special = if self.scanner.take("=") {
            Some(Kind::IsNamed(self.earlier_name()?))
        } else if self.scanner.take("~") {
            Some(Kind::LabelOf(self.earlier_name()?))
        } else {
            self.scanner.take("_ROOT_").then_some(Kind::IsRoot)
        };
        let mut tests = match special {
            Some(kind) if is_negated => vec![Kind::Not(Box::new(kind.into())).into()],
            Some(kind) => vec![kind.into()],
            None => {
                self.scanner = start;
                self.label_tests()?
            }
        };
        if !self.scanner.ahead().starts_with("==") && self.scanner.take("=") {
            tests.push(Kind::Name(self.given_name()?).into());
        }
        Ok(joined(tests, Kind::All))
    }

    /// Reads a description, and any `#1%name` after it, which binds a group of its regular
    /// expression to a variable.
    fn label_tests(&mut self) -> Result<Vec<Test>> {
        let description = self.description()?;
        let mut tests = vec![Kind::Label(description).into()];
        while self.scanner.take("#") {
            let place = self.scanner;
            let groups = match &self.descriptions[description] {
                Description { expressions, literals, is_negated: false, .. }
                    if expressions.len() == 1 && literals.is_empty() =>
                {
                    expressions[0].captures_len()
                }
                _ => {
                    return Err(place
                        .error("# must follow a single regular expression that is not negated"));
                }
            };
            let group = self.scanner.number()?.and_then(|number| usize::try_from(number).ok());
            let group = (group.filter(|&group| group < groups)).ok_or_else(|| {
                place.error("expected the number of one of the expression's groups")
            })?;
            self.scanner.expect("%")?;
            let name = self.scanner.word().ok_or_else(|| self.scanner.error("expected a name"))?;
            let variable = self.variables.intern(name).index();
            tests.push(Kind::Capture { description, group, variable }.into());
        }
        Ok(tests)
    }

    /// Reads a description, and returns its number.
    fn description(&mut self) -> Result<usize> {
        let (is_negated, by_category) = (self.scanner.take("!"), self.scanner.take("@"));
        let mut description = Description { is_negated, by_category, ..Description::default() };
        loop {
            if let Some(expression) = self.scanner.expression()? {
                description.expressions.push(expression);
            } else {
                let problem = "expected a node: a label, a /regular expression/ or __; \
                    put a label like \",\" in double quotes";
                match self.scanner.label().ok_or_else(|| self.scanner.error(problem))? {
                    "__" => description.is_anything = true,
                    label => drop(description.literals.insert(label.into())),
                }
            }
            let mut after = self.scanner;
            if !(after.take_attached("|") && after.touches_label()) {
                break;
            }
            self.scanner = after;
        }
        self.descriptions.push(description);
        Ok(self.descriptions.len() - 1)
    }

    fn given_name(&mut self) -> Result<usize> {
        if self.is_negated {
            return Err(self.scanner.error(
                "a node under ! cannot have a name, because a match contains no such node",
            ));
        }
        let name = self.scanner.word().ok_or_else(|| self.scanner.error("expected a name"))?;
        let number = self.names.intern(name).index();
        match self.is_shared.get_mut(number) {
            Some(is_shared) => *is_shared = true,
            None => self.is_shared.push(false),
        }
        Ok(number)
    }

    fn earlier_name(&mut self) -> Result<usize> {
        let place = self.scanner;
        let name = self.scanner.word().and_then(|name| self.names.get(name));
        let number =
            name.ok_or_else(|| place.error("expected the name of an earlier node"))?.index();
        self.is_shared[number] = true;
        Ok(number)
    }
}
