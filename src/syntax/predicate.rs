//! The predicates of a query. Those that tree-sitter leaves to its host look at tokens, never at
//! layout or comments, and supply the "somewhere inside" that its patterns cannot express.

use std::iter::successors;
use std::ops::Range;

use memchr::memmem;
use tree_sitter::Node;

use super::word::Word;
use super::{Document, Expression};

/// The nodes of one match, by capture name.
pub type Captures<'a> = Vec<(&'a str, Node<'a>)>;

pub enum Argument {
    Capture(String),
    Text(String),
}

pub struct Predicate {
    subject: String,
    negated: bool,
    test: Test,
}

enum Test {
    /// The node's text is one of the words.
    AnyOf(Vec<Word>),
    Matches(Expression),
    /// One of the words is a token of the node.
    Mentions(Vec<Word>),
    /// One of the words is a token in the head of an enclosing construct.
    In(Vec<Word>),
    /// An enclosing function has one of the words as a parameter.
    Sees(Vec<Word>),
    /// The node is the first element of its list.
    First,
    /// The node is a list of this many elements.
    Length(usize),
    /// Giving the node, a parameter, this name would not change the meaning of `body`.
    Renamable {
        body: String,
        name: String,
    },
}

impl Predicate {
    pub fn parse(operator: &str, arguments: &[Argument]) -> Result<Self, String> {
        use Argument::{Capture, Text};
        let unknown = || format!("#{operator} is not a predicate, or not with these arguments");
        let [Capture(subject), rest @ ..] = arguments else { return Err(unknown()) };
        let words = || {
            rest.iter()
                .map(|arg| if let Text(word) = arg { Ok(Word::new(word)) } else { Err(unknown()) })
                .collect::<Result<_, _>>()
        };
        let positive = operator.strip_prefix("not-");
        let test = match (positive.unwrap_or(operator), rest) {
            ("eq?", [_]) | ("any-of?", [_, ..]) => Test::AnyOf(words()?),
            ("match?", [Text(regex)]) => Test::Matches(Expression::new(regex)),
            ("mentions?", [_, ..]) => Test::Mentions(words()?),
            ("in?", [_, ..]) => Test::In(words()?),
            ("sees?", [_, ..]) => Test::Sees(words()?),
            ("first?", []) => Test::First,
            ("length?", [Text(length)]) => Test::Length(length.parse().map_err(|_| unknown())?),
            ("renamable?", [Capture(body), Text(name)]) => Test::Renamable { body: body.clone(), name: name.clone() },
            _ => return Err(unknown()),
        };
        Ok(Self { subject: subject.clone(), negated: positive.is_some(), test })
    }

    pub fn holds(&self, captures: &Captures, root: Node, document: &Document) -> bool {
        named(captures, &self.subject).all(|node| self.test.passes(node, captures, root, document) != self.negated)
    }

    /// False only if the predicate can hold nowhere in a statement with this text.
    pub fn may_hold_in(&self, text: &str) -> bool {
        match &self.test {
            Test::AnyOf(words) | Test::Mentions(words) | Test::In(words) | Test::Sees(words) if !self.negated => {
                words.iter().any(|word| word.may_be_token_in(text))
            }
            _ => true,
        }
    }

    pub fn is_on_own_text(&self) -> bool {
        matches!(self.test, Test::AnyOf(_))
    }

    pub fn is_on_own_tokens(&self) -> bool {
        matches!(self.test, Test::Mentions(_))
    }
}

fn named<'a>(captures: &Captures<'a>, name: &str) -> impl Iterator<Item = Node<'a>> {
    captures.iter().filter(move |(own, _)| *own == name).map(|(_, node)| *node)
}

impl Test {
    fn passes(&self, node: Node, captures: &Captures, root: Node, document: &Document) -> bool {
        let mentions = |node: Node, word: &str| tokens(document, node.byte_range(), word).next().is_some();
        let mentions_any = |node: Node, words: &[Word]| words.iter().any(|word| mentions(node, word));
        match self {
            Self::AnyOf(words) => words.iter().any(|word| document.source(node) == &**word),
            Self::Matches(expression) => expression.regex().is_match(document.source(node)),
            Self::Mentions(words) => mentions_any(node, words),
            Self::In(words) => descent(root, node)
                .filter_map(|(parent, child)| head(parent, child))
                .any(|head| mentions_any(head, words)),
            Self::Sees(words) => descent(root, node)
                .flat_map(|(parent, _)| parameter_names(parent))
                .any(|name| words.iter().any(|word| document.source(name) == &**word)),
            Self::First => {
                node.is_named()
                    && successors(node.prev_named_sibling(), Node::prev_named_sibling).all(|earlier| earlier.is_extra())
            }
            Self::Length(length) => elements(node).len() == *length,
            Self::Renamable { body, name } => {
                let current = document.source(node);
                current == name || named(captures, body).all(|body| !mentions(body, current) && !mentions(body, name))
            }
        }
    }
}

/// Where `word` is a whole token, or a whole string's contents, within `range`.
pub fn tokens<'a>(
    document: &'a Document,
    range: Range<usize>,
    word: &'a str,
) -> impl Iterator<Item = Range<usize>> + 'a {
    let start = range.start;
    let occurrences =
        memmem::find_iter(&document.text.as_bytes()[range], word).map(move |at| start + at..start + at + word.len());
    occurrences.filter(|at| document.node_at(at).is_some_and(|node| node.byte_range() == *at))
}

/// The named children of a list, less its comments.
pub fn elements(list: Node) -> Vec<Node> {
    list.named_children(&mut list.walk()).filter(|child| !child.is_extra()).collect()
}

/// Each ancestor of `node` from its parent up, with its child on the way to `node`.
pub fn lineage(node: Node) -> impl Iterator<Item = (Node, Node)> {
    fn step(child: Node) -> Option<(Node, Node)> {
        Some((child.parent()?, child))
    }
    successors(step(node), |&(parent, _)| step(parent))
}

/// The same from `root` down, which is quicker: a node does not know its parent.
fn descent<'a>(root: Node<'a>, node: Node<'a>) -> impl Iterator<Item = (Node<'a>, Node<'a>)> {
    let step =
        move |parent: Node<'a>| Some((parent, parent.child_with_descendant(Some(node).filter(|it| *it != parent)?)?));
    successors(step(root), move |&(_, child)| step(child))
}

/// What `parent` is known by, as seen from `child`: a name, a key, a case's value or an `if`'s condition.
fn head<'a>(parent: Node<'a>, child: Node<'a>) -> Option<Node<'a>> {
    let field = match parent.kind() {
        "pair" => "key",
        "switch_case" => "value",
        "if_statement" if child.kind() != "else_clause" => "condition",
        _ => "name",
    };
    parent.child_by_field_name(field).filter(|head| *head != child)
}

fn parameter_names(function: Node) -> Vec<Node> {
    let listed = function.child_by_field_name("parameters").map(elements).unwrap_or_default();
    listed
        .into_iter()
        .filter_map(|parameter| parameter.child_by_field_name("pattern"))
        .chain(function.child_by_field_name("parameter"))
        .collect()
}
