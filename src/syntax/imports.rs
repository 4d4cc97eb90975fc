//! Adding names to a file's imports and re-exports.

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::Problem;
use super::operation::{above, append, below, separator};
use super::splice::Splice;
use super::{Document, Excerpt, elements, tokens};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Keyword {
    Import,
    Export,
}

/// A top-level `import … from` or `export … from`.
pub struct Clause<'a> {
    pub statement: Node<'a>,
    pub specifier: &'a str,
    /// The braces, unless the statement has none or is only of types.
    pub names: Option<Node<'a>>,
}

pub fn clauses(document: &Document, keyword: Keyword) -> Vec<Clause<'_>> {
    let kind = format!("{keyword}_statement");
    let statements =
        document.root().map(elements).unwrap_or_default().into_iter().filter(|statement| statement.kind() == kind);
    let clause = |statement| {
        let specifier = document.source(Node::child_by_field_name(&statement, "source")?).trim_matches(['"', '\'']);
        let braces = child(statement, "import_clause")
            .and_then(|clause| child(clause, "named_imports"))
            .or(child(statement, "export_clause"));
        Some(Clause { statement, specifier, names: braces.filter(|_| child(statement, "type").is_none()) })
    };
    statements.filter_map(clause).collect()
}

/// Adds `names` to the file's statement for `specifier`, or adds such a statement.
pub fn add(
    document: &Document,
    keyword: Keyword,
    specifier: &str,
    names: &BTreeSet<String>,
) -> Result<Vec<Splice>, Problem> {
    let clauses = clauses(document, keyword);
    let list = clauses.iter().filter(|clause| clause.specifier == specifier).find_map(|clause| clause.names);
    let listed = list.map(elements).unwrap_or_default();
    let missing: Vec<_> = names
        .iter()
        .map(String::as_str)
        .filter(|name| listed.iter().all(|node| document.source(*node) != *name))
        .collect();
    if let Some(taken) = missing.iter().find_map(|name| tokens(document, 0..document.text.len(), name).next()) {
        return Err(
            Problem::new("the file already uses this name for something else").showing([Excerpt::new(document, taken)])
        );
    }
    let Some(list) = list.filter(|_| !listed.is_empty()) else {
        let statement = |_| format!("{keyword} {{ {} }} from '{specifier}'", missing.join(", "));
        let first_code = document.root().and_then(|root| elements(root).first().map(Node::start_byte)).unwrap_or(0);
        // Packages come before siblings.
        let peer = clauses
            .iter()
            .rfind(|clause| specifier.starts_with('.') || !clause.specifier.starts_with('.'))
            .or(clauses.last());
        return Ok(vec![peer.map_or_else(
            || above(document, first_code, statement),
            |last| below(document, last.statement.byte_range(), statement),
        )]);
    };
    let in_order = |name: &str| match listed.iter().find(|node| document.source(**node) > name) {
        Some(next) => Splice::insert(next.start_byte(), format!("{name}{}", separator(document, *next))),
        None => append(document, list, name),
    };
    Ok(missing.into_iter().map(in_order).collect())
}

/// Whether `module` declares and exports a value called `name`.
pub fn exports(module: &Document, name: &str) -> bool {
    let declarations = module
        .root()
        .map(elements)
        .unwrap_or_default()
        .into_iter()
        .filter_map(|statement| statement.child_by_field_name("declaration"));
    let mut names = declarations
        .filter_map(|declared| child(declared, "variable_declarator").unwrap_or(declared).child_by_field_name("name"));
    names.any(|node| module.source(node) == name)
}

fn child<'a>(node: Node<'a>, kind: &str) -> Option<Node<'a>> {
    node.children(&mut node.walk()).find(|child| child.kind() == kind)
}
