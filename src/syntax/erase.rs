//! Type erasure for the subset of TypeScript that templates may use.

use std::ops::Range;

use tree_sitter::Node;

use super::Document;
use super::operation::{with_leading_comments, with_separator};

/// TypeScript that means something at run time, or that we have no need to erase.
const UNSUPPORTED: [&str; 15] = [
    "abstract_class_declaration",
    "abstract_method_signature",
    "accessibility_modifier",
    "ambient_declaration",
    "enum_declaration",
    "function_signature",
    "implements_clause",
    "import_alias",
    "import_require_clause",
    "index_signature",
    "internal_module",
    "method_signature",
    "override_modifier",
    "readonly",
    "type_assertion",
];

pub enum Erasure {
    /// This part of the node is only a type.
    Part(Range<usize>),
    /// The whole node is only a type, and goes with this range.
    Whole(Range<usize>),
    Unsupported,
}

pub fn erasure(node: Node, document: &Document) -> Option<Erasure> {
    let token = |kind: &str| node.children(&mut node.walk()).find(|child| child.kind() == kind);
    let is_type_declaration = |node: Node| matches!(node.kind(), "interface_declaration" | "type_alias_declaration");
    let whole_statement = || Erasure::Whole(lines_of(node, document));
    Some(match node.kind() {
        "type_annotation"
        | "type_predicate_annotation"
        | "asserts_annotation"
        | "type_parameters"
        | "type_arguments" => Erasure::Part(node.byte_range()),
        "as_expression" | "satisfies_expression" | "non_null_expression" => {
            Erasure::Part(node.child(0)?.end_byte()..node.end_byte())
        }
        "required_parameter" if token("this").is_some() => Erasure::Whole(with_separator(node, &[])),
        "public_field_definition" if token("declare").is_some() => whole_statement(),
        "optional_parameter" | "public_field_definition" | "method_definition" | "variable_declarator" => {
            Erasure::Part(token("?").or(token("!"))?.byte_range())
        }
        "import_statement" | "export_statement" if token("type").is_some() => whole_statement(),
        "export_statement" if node.child_by_field_name("declaration").is_some_and(is_type_declaration) => {
            whole_statement()
        }
        "export_statement" if token("=").is_some() || token("namespace").is_some() => Erasure::Unsupported,
        "import_specifier" | "export_specifier" if token("type").is_some() => Erasure::Unsupported,
        _ if is_type_declaration(node) => whole_statement(),
        kind if UNSUPPORTED.contains(&kind) => Erasure::Unsupported,
        _ => return None,
    })
}

/// The statement with its comments and line end, and the blank line below if there is one above too.
fn lines_of(statement: Node, document: &Document) -> Range<usize> {
    let start = with_leading_comments(statement, document);
    let (before, after) = (&document.text[..start], &document.text[statement.end_byte()..]);
    let line_ends =
        if before.ends_with("\n\n") && after.starts_with("\n\n") { 2 } else { usize::from(after.starts_with('\n')) };
    start..statement.end_byte() + line_ends
}
