//! Turning an operation on a match into a splice.

use std::iter::successors;
use std::ops::Range;

use tree_sitter::Node;

use super::Problem;
use super::splice::Splice;
use super::style::indented;
use super::{Document, Excerpt, Hit, elements, lineage, placeholders, sections};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Above,
    Before,
    Replace,
    Append,
    After,
    Below,
    Remove,
}

/// Nodes whose children stand on lines of their own.
pub const BLOCKS: [&str; 7] =
    ["program", "statement_block", "switch_case", "switch_default", "class_body", "interface_body", "object_type"];

/// One captured range of a match.
pub struct Place<'a> {
    pub document: &'a Document,
    pub hit: &'a Hit,
    pub range: Range<usize>,
    /// All that the edit removes from this file.
    pub removed: &'a [Range<usize>],
}

impl Place<'_> {
    pub fn splice(&self, operation: Operation, template: &str) -> Result<Option<Splice>, Problem> {
        let Range { start, end } = self.range;
        let lines = template.strip_suffix('\n').unwrap_or(template);
        Ok(Some(match operation {
            // All of the template was in sections that are left out.
            Operation::Above | Operation::Below | Operation::Append if template.is_empty() => return Ok(None),
            Operation::Before => Splice::insert(start, self.fill(template, start)),
            Operation::After => Splice::insert(end, self.fill(template, start)),
            Operation::Replace => Splice::replace(start..end, self.fill(template, start)),
            Operation::Above => above(self.document, self.statement().start, |at| self.fill(lines, at)),
            Operation::Below => below(self.document, self.statement(), |at| self.fill(lines, at)),
            Operation::Append => append(self.document, self.delimited()?, &self.fill(template, start)),
            Operation::Remove => Splice::delete(self.removal()),
        }))
    }

    /// The template, indented like the line at `offset`, with its placeholders replaced.
    fn fill(&self, template: &str, offset: usize) -> String {
        let indented = indented(template, self.document, self.document.indent_at(offset));
        placeholders(template).fold(indented, |text, name| {
            text.replace(&format!("@{{{name}}}"), self.hit.capture(name).map_or("", |range| &self.document.text[range]))
        })
    }

    fn node(&self) -> Option<Node<'_>> {
        self.hit.is_syntactic.then(|| self.document.node_at(&self.range))?
    }

    /// The enclosing statement with its comments or, for a match in text, the enclosing lines.
    fn statement(&self) -> Range<usize> {
        let in_block = |node| lineage(node).find(|(parent, _)| BLOCKS.contains(&parent.kind()));
        match self.node().and_then(in_block) {
            Some((_, statement)) => with_leading_comments(statement, self.document)..statement.end_byte(),
            None => {
                let first = self.document.line_at(self.range.start).start;
                first + self.document.indent_at(first).len()..self.document.line_at(self.range.end).end
            }
        }
    }

    /// A statement goes with the lines that it has to itself, and a list's element with its comma.
    fn removal(&self) -> Range<usize> {
        let (Range { start, end }, text) = (self.range.clone(), &self.document.text);
        let outermost = |node| {
            lineage(node).map(|(parent, _)| parent).take_while(|parent| parent.byte_range() == self.range).last()
        };
        match self.node().map(|node| outermost(node).unwrap_or(node)) {
            Some(node) if is_statement(node) && self.document.starts_line(start) && text[end..].starts_with('\n') => {
                self.document.line_at(start).start..end + 1
            }
            Some(node) => with_separator(node, self.removed),
            None => start..end,
        }
    }

    fn delimited(&self) -> Result<Node<'_>, Problem> {
        let closers = [')', ']', '}', '`', '"', '\''];
        let node = self.node().filter(|node| self.document.source(*node).ends_with(closers));
        node.ok_or_else(|| {
            Problem::new("`append` needs a list or a string").showing([Excerpt::new(self.document, self.range.clone())])
        })
    }
}

fn is_statement(node: Node) -> bool {
    node.parent().is_some_and(|parent| BLOCKS.contains(&parent.kind()))
}

/// Puts lines in front of what starts at `start`.
pub fn above(document: &Document, start: usize, lines: impl Fn(usize) -> String) -> Splice {
    Splice::insert(start, format!("{}\n{}", lines(start), document.indent_at(start)))
}

/// Puts lines after `statement` and after whatever closes it on its last line.
pub fn below(document: &Document, statement: Range<usize>, lines: impl Fn(usize) -> String) -> Splice {
    let (indent, lines) = (document.indent_at(statement.start), lines(statement.start));
    let lines = if lines.starts_with('\n') { format!("\n{lines}") } else { format!("\n{indent}{lines}") };
    let line_end = document.line_at(statement.end).end.max(statement.end);
    let rest = document.text[statement.end..line_end].trim_start_matches([' ', '\t', ';', ',']);
    if rest.is_empty() || rest.starts_with("//") {
        Splice::insert(line_end, lines)
    } else {
        Splice::insert(line_end - rest.len(), format!("{lines}\n{indent}"))
    }
}

/// Adds `text` as the last element of a list, or to the end of a string.
pub fn append(document: &Document, node: Node, text: &str) -> Splice {
    match elements(node).last().filter(|_| !matches!(node.kind(), "string" | "template_string")) {
        Some(last) => Splice::insert(last.end_byte(), format!("{}{text}", separator(document, *last))),
        None => Splice::insert(node.end_byte() - 1, text),
    }
}

/// What goes between `element` and a new neighbour in its list.
pub fn separator(document: &Document, element: Node) -> String {
    let start = element.start_byte();
    if document.starts_line(start) { format!(",\n{}", document.indent_at(start)) } else { ", ".into() }
}

/// Where `statement` starts, counting the comments that stand directly above it.
pub fn with_leading_comments(statement: Node, document: &Document) -> usize {
    let comment_above = |node: &Node<'_>| {
        let above = node
            .prev_sibling()
            .filter(|above| above.kind() == "comment" && document.starts_line(above.start_byte()))?;
        let is_adjacent = document.text[above.end_byte()..node.start_byte()].matches('\n').count() <= 1;
        (is_adjacent && !sections::is_marker(document.source(above))).then_some(above.byte_range())
    };
    let comments = successors(comment_above(&statement), |range| comment_above(&document.node_at(range)?));
    comments.last().map_or(statement.start_byte(), |range| range.start)
}

/// A list element with one comma: the one before it, unless it leads what is left once `removed` are gone.
pub fn with_separator(element: Node, removed: &[Range<usize>]) -> Range<usize> {
    let before = || successors(element.prev_sibling(), Node::prev_sibling).filter(|node| !node.is_extra());
    let mut after = successors(element.next_sibling(), Node::next_sibling).skip_while(Node::is_extra);
    let is_comma = |node: &Node| node.kind() == ",";
    let leads = before().filter(Node::is_named).all(|earlier| removed.contains(&earlier.byte_range()));
    match (before().next().filter(is_comma), after.next().filter(is_comma)) {
        (Some(comma), _) if !leads => comma.start_byte()..element.end_byte(),
        (_, Some(comma)) => {
            element.start_byte()..after.next().filter(Node::is_named).map_or(comma.end_byte(), |next| next.start_byte())
        }
        _ => element.byte_range(),
    }
}
