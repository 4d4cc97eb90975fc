//! Plain queries, matched straight against a tree.
//!
//! tree-sitter takes longer to compile a query for TypeScript than we take to parse all that it looks at.
//! The built-in queries need no alternatives or repetition, so they skip that step, and tests/sites holds
//! each equal to what tree-sitter finds.

use std::iter::{Peekable, from_fn};

use tree_sitter::Node;

use super::Document;
use super::predicate::{Argument, Captures, Predicate};
use super::word::Word;

/// The nodes that may reach around all of a top-level class.
const AROUND_MEMBERS: [&str; 7] = [
    "class",
    "class_body",
    "class_declaration",
    "export_statement",
    "lexical_declaration",
    "variable_declaration",
    "variable_declarator",
];

/// One pattern of a query: `((kind …) @capture (#predicate? …) …)`.
pub struct Rule {
    root: Shape,
    predicates: Vec<Predicate>,
    is_inside_member: bool,
    /// A token that the shape itself calls for.
    keyword: Option<Word>,
}

#[derive(Default)]
struct Shape {
    /// `_` for any named node.
    kind: String,
    is_named: bool,
    field: Option<String>,
    /// Written after a `.`, so that no named node may lie between this and the shape before.
    is_adjacent: bool,
    absent_fields: Vec<String>,
    children: Vec<Shape>,
    captures: Vec<String>,
}

impl Rule {
    /// `None` unless the query is plain.
    pub fn parse_all(query: &str) -> Option<Vec<Self>> {
        let (tokens, mut rules) = (&mut tokenize(query).peekable(), vec![]);
        while tokens.next_if_eq(&"(").is_some() {
            let (root, mut predicates) = (Shape::parse(tokens)?, vec![]);
            while tokens.next()? == "(" {
                let operator = tokens.next()?.strip_prefix('#')?;
                let arguments = tokens.take_while(|token| *token != ")").map(|token| match token.strip_prefix('@') {
                    Some(name) => Some(Argument::Capture(name.into())),
                    None => unquoted(token).map(Argument::Text),
                });
                predicates.push(Predicate::parse(operator, &arguments.collect::<Option<Vec<_>>>()?).ok()?);
            }
            let is_inside_member = !AROUND_MEMBERS.contains(&root.kind.as_str());
            rules.push(Self {
                is_inside_member,
                keyword: root.is_about_class_head().then(|| Word::new("class")),
                root,
                predicates,
            });
        }
        tokens.next().is_none().then_some(rules)
    }

    /// Whether a match lies within one statement.
    pub fn is_local(&self) -> bool {
        self.root.kind != "program"
    }

    /// Whether the text of a file or a statement has the words that the predicates ask for.
    pub fn may_match(&self, text: &str) -> bool {
        self.predicates.iter().all(|predicate| predicate.may_hold_in(text))
    }

    /// The same for one member of a class, or its head. A rule's shape reaches into only one of them.
    pub fn may_match_in_member(&self, text: &str, anchor: &Word) -> bool {
        let is_inside = self.is_inside_member;
        let mut own = self.predicates.iter().filter(|it| it.is_on_own_text() || is_inside && it.is_on_own_tokens());
        (!is_inside || anchor.is_in(text))
            && own.all(|predicate| predicate.may_hold_in(text))
            && self.keyword.as_ref().is_none_or(|keyword| keyword.may_be_token_in(text))
    }

    /// The matches that start at `node`, in the tree of `root`.
    pub fn matches<'a>(&'a self, node: Node<'a>, root: Node, document: &Document) -> Vec<Captures<'a>> {
        let mut ways = self.root.fits(node);
        ways.retain(|way| self.predicates.iter().all(|predicate| predicate.holds(way, root, document)));
        ways
    }
}

impl Shape {
    fn parse<'a>(tokens: &mut Peekable<impl Iterator<Item = &'a str>>) -> Option<Self> {
        let is_adjacent = tokens.next_if_eq(&".").is_some();
        let field = tokens.next_if_map(|token| token.strip_suffix(':').ok_or(token)).map(String::from);
        let mut shape = Self { is_adjacent, field, is_named: tokens.next_if_eq(&"(").is_some(), ..Self::default() };
        shape.kind = if shape.is_named { tokens.next()?.into() } else { unquoted(tokens.next()?)? };
        while shape.is_named && tokens.next_if_eq(&")").is_none() {
            match tokens.next_if_map(|token| token.strip_prefix('!').ok_or(token)) {
                Some(field) => shape.absent_fields.push(field.into()),
                None => shape.children.push(Self::parse(tokens)?),
            }
        }
        shape
            .captures
            .extend(from_fn(|| tokens.next_if_map(|token| token.strip_prefix('@').ok_or(token))).map(String::from));
        Some(shape)
    }

    /// Whether it takes a class, and looks at none of its members.
    fn is_about_class_head(&self) -> bool {
        match self.kind.as_str() {
            "class" | "class_declaration" => self.children.iter().all(|child| child.children.is_empty()),
            _ => self.children.iter().any(Self::is_about_class_head),
        }
    }

    fn fits<'a>(&'a self, node: Node<'a>) -> Vec<Captures<'a>> {
        let is_kind =
            node.is_named() == self.is_named && (self.kind == "_" && !node.is_extra() || self.kind == node.kind());
        if !is_kind || self.absent_fields.iter().any(|field| node.child_by_field_name(field).is_some()) {
            return vec![];
        }
        let children = if self.children.is_empty() { vec![] } else { fields_and_children(node) };
        let mut ways = fit_in_order(&self.children, &children);
        ways.iter_mut().for_each(|way| way.extend(self.captures.iter().map(|name| (name.as_str(), node))));
        ways
    }
}

type Child<'a> = (Option<&'a str>, Node<'a>);

fn fields_and_children(node: Node<'_>) -> Vec<Child<'_>> {
    let (mut cursor, mut children) = (node.walk(), vec![]);
    while if children.is_empty() { cursor.goto_first_child() } else { cursor.goto_next_sibling() } {
        children.push((cursor.field_name(), cursor.node()));
    }
    children
}

fn fit_in_order<'a>(shapes: &'a [Shape], children: &[Child<'a>]) -> Vec<Captures<'a>> {
    let Some((shape, later_shapes)) = shapes.split_first() else { return vec![vec![]] };
    let mut ways = vec![];
    for (index, (field, child)) in children.iter().enumerate() {
        if shape.field.as_deref().is_none_or(|wanted| *field == Some(wanted)) {
            for own in shape.fits(*child) {
                let later = fit_in_order(later_shapes, &children[index + 1..]);
                ways.extend(later.into_iter().map(|later| [&own[..], &later].concat()));
            }
        }
        if shape.is_adjacent && child.is_named() {
            break;
        }
    }
    ways
}

fn unquoted(token: &str) -> Option<String> {
    serde_json::from_str(token).ok()
}

/// Parentheses, strings and words, without the comments.
fn tokenize(mut rest: &str) -> impl Iterator<Item = &str> {
    let tokens = from_fn(move || {
        rest = rest.trim_start();
        let mut is_escaped = false;
        let closes_string = |c: char| {
            let closes = c == '"' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            closes
        };
        let length = match rest.chars().next()? {
            ';' => rest.find('\n'),
            '"' => rest[1..].find(closes_string).map(|at| at + 2),
            '(' | ')' => Some(1),
            _ => rest.find(|c: char| c.is_whitespace() || "()\";".contains(c)),
        };
        let token;
        (token, rest) = rest.split_at(length.unwrap_or(rest.len()));
        Some(token)
    });
    tokens.filter(|token| !token.starts_with(';'))
}
