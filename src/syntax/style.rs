//! A file's way of writing code, and bringing our templates into it.
//!
//! Templates are written as upstream writes: two spaces, single quotes, no semicolons.

use std::ops::Range;

use tree_sitter::Node;

use super::Document;
use super::splice::Splice;

const TEMPLATE_INDENT: &str = "  ";
/// A generated table is not parsed to learn what a shorter statement can tell.
const LONG_PART: usize = 8 << 10;
const TEMPLATE: Style = Style { double_quotes: false, semicolons: false };

#[derive(Clone, Copy, PartialEq)]
pub struct Style {
    double_quotes: bool,
    semicolons: bool,
}

impl Style {
    /// Taken from the first string and the first statement.
    pub fn of(document: &Document) -> Self {
        if !document.is_code() {
            return TEMPLATE;
        }
        let first = |wanted: &dyn Fn(Node) -> bool| {
            let short = document.roots(|text| text.len() < LONG_PART);
            short.chain(document.roots(|_| true)).find_map(|root| first(root, wanted))
        };
        Self {
            double_quotes: first(&|node| node.kind() == "string")
                .is_some_and(|node| document.source(node).starts_with('"')),
            semicolons: first(&takes_semicolon).is_some_and(|node| last_token(node).kind() == ";"),
        }
    }

    pub fn punctuates_as_templates_do(&self) -> bool {
        !self.double_quotes && !self.semicolons
    }

    /// The splice that gives `node` this style's quotes or semicolon, if it needs one.
    pub fn punctuate(&self, node: Node, document: &Document, is_new: impl Fn(Range<usize>) -> bool) -> Option<Splice> {
        if self.semicolons && takes_semicolon(node) && is_new(node.start_byte()..last_token(node).end_byte()) {
            return Some(last_token(node))
                .filter(|last| last.kind() != ";")
                .map(|last| Splice::insert(last.end_byte(), ";"));
        }
        if self.double_quotes && node.kind() == "string" && is_new(node.byte_range()) {
            let contents = document.source(node).strip_prefix('\'')?.strip_suffix('\'')?;
            return (!contents.contains('"')).then(|| Splice::replace(node.byte_range(), format!("\"{contents}\"")));
        }
        None
    }
}

/// `template` indented as `model` is, with every line but the first moved right by `base`.
pub fn indented(template: &str, model: &Document, base: &str) -> String {
    let unit = model.is_code().then(|| indentation(model)).flatten().unwrap_or(TEMPLATE_INDENT);
    let lines = template.split('\n').enumerate().map(|(number, line)| {
        let rest = line.trim_start_matches(TEMPLATE_INDENT);
        let depth = (line.len() - rest.len()) / TEMPLATE_INDENT.len();
        if number == 0 || line.is_empty() { line.to_string() } else { format!("{base}{}{rest}", unit.repeat(depth)) }
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// The indentation of the first indented line that is not inside a doc comment.
pub fn indentation(document: &Document) -> Option<&str> {
    document.text.lines().find_map(|line| {
        let code = line.trim_start();
        (!code.is_empty() && !code.starts_with('*') && code.len() < line.len())
            .then(|| &line[..line.len() - code.len()])
    })
}

fn takes_semicolon(node: Node) -> bool {
    match node.kind() {
        "export_statement" => node.child_by_field_name("declaration").is_none(),
        "lexical_declaration" => node.parent().is_some_and(|parent| parent.kind() != "for_statement"),
        kind => matches!(
            kind,
            "expression_statement"
                | "import_statement"
                | "return_statement"
                | "throw_statement"
                | "break_statement"
                | "continue_statement"
                | "type_alias_declaration"
        ),
    }
}

fn last_token(statement: Node) -> Node {
    statement.children(&mut statement.walk()).filter(|child| !child.is_extra()).last().unwrap_or(statement)
}

fn first<'a>(root: Node<'a>, wanted: &dyn Fn(Node) -> bool) -> Option<Node<'a>> {
    let mut cursor = root.walk();
    while !wanted(cursor.node()) {
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                cursor.goto_parent().then_some(())?;
            }
        }
    }
    Some(cursor.node())
}
