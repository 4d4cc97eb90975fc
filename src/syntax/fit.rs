//! Making what edits have written fit its file: in the file's style and, in a build, without types.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use tree_sitter::{Node, TreeCursor};

use super::erase::{Erasure, erasure};
use super::operation::BLOCKS;
use super::splice::{self, Splice};
use super::style::Style;
use super::{Document, Excerpt, Grammar, Problem, part, rewrite};

/// The text of `document`, with all that is new punctuated in `style`, and without its types if it is a build.
pub fn fitted(document: &Document, style: Style, is_build: bool) -> Result<Arc<String>, Problem> {
    if !document.is_code() || !is_build && style.punctuates_as_templates_do() {
        return Ok(document.text.clone());
    }
    let fit = |root: Node| {
        let (splices, statements, stock) = Default::default();
        let mut fitter = Fitter { document, style, is_build, splices, statements, stock, cursor: root.walk() };
        fitter.visit(root, None)?;
        if is_build {
            require_javascript(document, &fitter.statements, &[&fitter.splices[..], &fitter.stock].concat())?;
        }
        Ok(fitter.splices)
    };
    let edited = document.parts().par_iter().filter(|part| touches_new(document, part.range.clone()));
    let splices: Vec<_> = edited.filter_map(|part| part.root(document).map(fit)).collect();
    let splices = splices.into_iter().collect::<Result<Vec<_>, _>>()?.concat();
    // A build's statements have just been parsed with these very splices.
    Ok(if is_build { rewrite::spliced(document, splices)?.0.into() } else { rewrite::checked(document, splices)?.text })
}

/// The first new range that does not end before `offset`.
fn new_from(document: &Document, offset: usize) -> Option<&Range<usize>> {
    document.new.get(document.new.partition_point(|new| new.end <= offset))
}

fn is_new(document: &Document, range: Range<usize>) -> bool {
    new_from(document, range.start).is_some_and(|new| new.start <= range.start && range.end <= new.end)
}

fn touches_new(document: &Document, range: Range<usize>) -> bool {
    new_from(document, range.start).is_some_and(|new| new.start < range.end)
}

struct Fitter<'a> {
    document: &'a Document,
    style: Style,
    is_build: bool,
    splices: Vec<Splice>,
    /// The innermost statement or class member around each new token, unless one around that is new too.
    statements: Vec<Node<'a>>,
    /// Splices that leave out of those the properties and statements with nothing new, which are most of a tool.
    stock: Vec<Splice>,
    cursor: TreeCursor<'a>,
}

impl<'a> Fitter<'a> {
    fn visit(&mut self, node: Node<'a>, statement: Option<Node<'a>>) -> Result<(), Problem> {
        let document = self.document;
        let is_new = |range| is_new(document, range);
        self.statements.extend(statement.filter(|_| node.child_count() == 0 || is_new(node.byte_range())));
        // Most nodes are single tokens, and only one of those is TypeScript's alone.
        if node.child_count() == 0 && node.kind() != "readonly" {
            return Ok(());
        }
        let (kind, mut erased) = (node.kind(), 0..0);
        match self.is_build.then(|| erasure(node, document)).flatten() {
            Some(Erasure::Part(range)) if is_new(range.clone()) => erased = range,
            Some(Erasure::Whole(range)) if is_new(node.byte_range()) => {
                self.splices.push(Splice::delete(range));
                return Ok(());
            }
            Some(Erasure::Unsupported) if is_new(node.byte_range()) => return Err(unerasable(document, node)),
            _ => {}
        }
        let is_block = BLOCKS.contains(&kind) && !kind.starts_with("switch");
        for child in Vec::from_iter(node.children(&mut self.cursor)) {
            if touches_new(document, child.byte_range()) && !erased.contains(&child.start_byte()) {
                self.visit(child, if is_block && child.is_named() { Some(child) } else { statement })?;
            } else if kind == "object" && ["pair", "method_definition"].contains(&child.kind()) {
                self.stock.push(Splice::replace(child.byte_range(), "_"));
            } else if kind == "statement_block" && child.is_named() && !child.is_extra() {
                self.stock.push(Splice::replace(child.byte_range(), "_;"));
            }
        }
        let punctuation = self.style.punctuate(node, document, is_new);
        self.splices.extend((!erased.is_empty()).then(|| Splice::delete(erased)).into_iter().chain(punctuation));
        Ok(())
    }
}

/// The TypeScript grammar accepts more than Node does, so each statement with new text is parsed as it will be run.
fn require_javascript(document: &Document, statements: &[Node], splices: &[Splice]) -> Result<(), Problem> {
    let mut statements = statements.to_vec();
    statements.sort_by_key(|node| (node.start_byte(), std::cmp::Reverse(node.end_byte())));
    statements.dedup_by(|inner, outer| inner.end_byte() <= outer.end_byte());
    for statement in statements.into_iter().filter(|node| !node.is_extra()) {
        let Range { start, end } = statement.byte_range();
        let within = |at: usize| at.clamp(start, end) - start;
        let own = splices.iter().filter(|splice| start < splice.range.end && splice.range.start <= end);
        let own = own.map(|Splice { range, text }| Splice::replace(within(range.start)..within(range.end), text));
        let (code, _) =
            splice::apply(document.source(statement), own.collect()).map_err(|_| unerasable(document, statement))?;
        let is_member = statement.parent().is_some_and(|parent| parent.kind() == "class_body");
        let code = if is_member { format!("class _ {{ {code}\n}}") } else { code };
        if part::parse(Grammar::JavaScript, &code, &[], None).is_none_or(|tree| tree.root_node().has_error()) {
            return Err(unerasable(document, statement));
        }
    }
    Ok(())
}

fn unerasable(document: &Document, node: Node) -> Problem {
    Problem::new(format!("a template uses TypeScript that cannot be erased for a build ({})", node.kind()))
        .showing([Excerpt::new(document, node.byte_range())])
}
