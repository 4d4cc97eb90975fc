//! Adding names to a file's imports and re-exports.

use std::collections::BTreeSet;
use std::ops::Range;

use memchr::memmem;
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
    #[strum(to_string = "import type")]
    ImportType,
    #[strum(to_string = "export type")]
    ExportType,
}

impl Keyword {
    pub fn of_types(self) -> Self {
        if self.is_import() { Self::ImportType } else { Self::ExportType }
    }

    fn is_import(self) -> bool {
        matches!(self, Self::Import | Self::ImportType)
    }
}

/// A top-level `import … from` or `export … from`.
pub struct Clause<'a> {
    pub statement: Node<'a>,
    pub specifier: &'a str,
    /// The braces, if the statement has them and is of the kind that was asked for: values or types.
    pub names: Option<Node<'a>>,
}

pub fn clauses(document: &Document, keyword: Keyword) -> Vec<Clause<'_>> {
    let (word, kind) =
        if keyword.is_import() { ("import", "import_statement") } else { ("export", "export_statement") };
    let is_of_types = keyword == keyword.of_types();
    let may_hold = |text: &str| {
        memmem::find_iter(text.as_bytes(), word).any(|at| {
            let (before, rest) = (text[..at].trim_end_matches([' ', '\t']), text[at + word.len()..].trim_start());
            // After a quote or a word on its line, it is no statement.
            !before.ends_with(|c: char| c.is_ascii_alphanumeric() || "'\"`".contains(c))
                && (keyword.is_import() || rest.starts_with(['{', '*', '/']) || rest.starts_with("type"))
        })
    };
    let statements = document.roots(may_hold).flat_map(elements).filter(|statement| statement.kind() == kind);
    let clause = |statement| {
        let specifier = document.source(Node::child_by_field_name(&statement, "source")?).trim_matches(['"', '\'']);
        let braces = child(statement, "import_clause")
            .and_then(|clause| child(clause, "named_imports"))
            .or(child(statement, "export_clause"));
        Some(Clause {
            statement,
            specifier,
            names: braces.filter(|_| child(statement, "type").is_some() == is_of_types),
        })
    };
    statements.filter_map(clause).collect()
}

/// Adds `names` to the file's statement for `specifier`, or adds such a statement.
pub fn add(
    document: &Document,
    pristine: &Document,
    keyword: Keyword,
    specifier: &str,
    names: &BTreeSet<String>,
) -> Result<Vec<Splice>, Problem> {
    let clauses = clauses(document, keyword);
    let list = clauses.iter().filter(|clause| clause.specifier == specifier).find_map(|clause| clause.names);
    let listed = list.map(elements).unwrap_or_default();
    // A class that is imported as a value is a type too.
    let values = if keyword == Keyword::ImportType { self::clauses(document, Keyword::Import) } else { vec![] };
    let lists = clauses.iter().chain(&values).filter(|clause| clause.specifier == specifier);
    let present =
        Vec::from_iter(lists.filter_map(|clause| clause.names).flat_map(elements).map(|it| document.source(it)));
    let is_present = |name: &str| {
        present.iter().any(|it| *it == name || keyword == keyword.of_types() && it.strip_prefix("type ") == Some(name))
    };
    let missing = Vec::from_iter(names.iter().map(String::as_str).filter(|name| !is_present(name)));
    if missing.is_empty() {
        return Ok(vec![]);
    }
    // Our own text may use a name ahead of its import, but not declare it.
    let is_declared = |at: &Range<usize>| {
        let holder = document.node_at(at).and_then(|name| name.parent());
        keyword.is_import()
            && holder.is_some_and(|node| {
                ["_declarator", "_declaration", "import_specifier"].iter().any(|kind| node.kind().ends_with(kind))
                    && node.child_by_field_name("name").is_some_and(|name| name.byte_range() == *at)
            })
    };
    let clash = |name: &&str| {
        let stock = tokens(pristine, 0..pristine.text.len(), name).next().map(|at| Excerpt::new(pristine, at));
        stock.or(tokens(document, 0..document.text.len(), name).find(is_declared).map(|at| Excerpt::new(document, at)))
    };
    if let Some(taken) = missing.iter().find_map(clash) {
        return Err(Problem::new("the file already uses this name for something else").showing([taken]));
    }
    let Some(list) = list.filter(|_| !listed.is_empty()) else {
        let statement = |_| format!("{keyword} {{ {} }} from '{specifier}'", missing.join(", "));
        let first_code = document.roots(|_| true).flat_map(elements).next().map_or(0, |node| node.start_byte());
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

/// Whether `module` exports something called `name`, by a declaration or in a list.
pub fn exports(module: &Document, name: &str) -> bool {
    let statements = module.roots(|text| text.contains("export") && text.contains(name)).flat_map(elements);
    let mut exported = statements.filter(|statement| statement.kind() == "export_statement").flat_map(|statement| {
        let declared = statement.child_by_field_name("declaration");
        let listed = child(statement, "export_clause").map(elements).unwrap_or_default();
        declared.map(|declared| child(declared, "variable_declarator").unwrap_or(declared)).into_iter().chain(listed)
    });
    exported.any(|node| {
        node.child_by_field_name("alias")
            .or(node.child_by_field_name("name"))
            .is_some_and(|own| module.source(own) == name)
    })
}

fn child<'a>(node: Node<'a>, kind: &str) -> Option<Node<'a>> {
    node.children(&mut node.walk()).find(|child| child.kind() == kind)
}
