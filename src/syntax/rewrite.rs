//! Changing one document: splice, parse again, then make the new text fit in.

use std::ops::Range;

use tree_sitter::{Node, TreeCursor};

use super::erase::{Erasure, erasure};
use super::operation::BLOCKS;
use super::part::{self, Revision};
use super::splice::{self, Overlap, Splice};
use super::style::Style;
use super::{Document, Excerpt, Grammar, Problem};

/// A document whose changes have left it sound.
pub struct Edited {
    pub document: Document,
    /// The new text, in order.
    new: Vec<Range<usize>>,
    /// The parts whose code has changed.
    parts: Vec<usize>,
}

/// `document` with `splices` applied, unless they overlap or break its syntax.
pub fn checked(document: &Document, mut splices: Vec<Splice>) -> Result<Edited, Problem> {
    // Only a file with mixed line ends still has CRLF here. New lines end like the line that they join.
    let ends_in_crlf = |splice: &&mut Splice| {
        splice.text.contains('\n') && document.text[document.line_at(splice.range.end).end..].starts_with('\r')
    };
    for splice in splices.iter_mut().filter(ends_in_crlf) {
        splice.text = splice.text.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    let (text, shifts) = splice::apply(&document.text, splices).map_err(|Overlap(range)| {
        Problem::new("two edits change the same text").showing([Excerpt::new(document, range)])
    })?;
    let Revision { document, known_errors, changed } =
        part::revise(document, Document::new(&document.path, text, document.encoding), &shifts);
    let edited = Edited { document, new: shifts.into_iter().map(|(_, new)| new).collect(), parts: changed };
    let errors: Vec<_> = edited.roots().flat_map(part::errors).collect();
    if errors.len() > known_errors {
        let distance = |error: &Range<usize>| edited.new.iter().map(|range| range.start.abs_diff(error.start)).min();
        let nearest = errors.into_iter().min_by_key(distance).map(|range| Excerpt::new(&edited.document, range));
        return Err(Problem::new("the edited file would no longer parse").showing(nearest));
    }
    Ok(edited)
}

impl Edited {
    /// A document of which every byte is new.
    pub fn whole(document: Document) -> Self {
        let all = 0..document.text.len();
        Self { new: vec![all], parts: (0..document.parts().len()).collect(), document }
    }

    /// The document with its new text punctuated in `style`, and without its types if it is a build.
    pub fn fitted(self, style: Style, is_build: bool) -> Result<Document, Problem> {
        if !self.document.is_code() || !is_build && style.punctuates_as_templates_do() {
            return Ok(self.document);
        }
        let mut splices = vec![];
        for root in self.roots() {
            let (own, statements, stock) = Default::default();
            let mut fitter =
                Fitter { edited: &self, style, is_build, splices: own, statements, stock, cursor: root.walk() };
            fitter.visit(root, None)?;
            if is_build {
                require_javascript(&self.document, &fitter.statements, &[&fitter.splices[..], &fitter.stock].concat())?;
            }
            splices.extend(fitter.splices);
        }
        if splices.is_empty() { Ok(self.document) } else { Ok(checked(&self.document, splices)?.document) }
    }

    fn roots(&self) -> impl Iterator<Item = Node<'_>> {
        self.parts.iter().filter_map(|index| self.document.parts()[*index].root(&self.document))
    }

    /// The first new range that does not end before `offset`.
    fn new_from(&self, offset: usize) -> Option<&Range<usize>> {
        self.new.get(self.new.partition_point(|new| new.end <= offset))
    }

    fn is_new(&self, range: Range<usize>) -> bool {
        self.new_from(range.start).is_some_and(|new| new.start <= range.start && range.end <= new.end)
    }

    fn touches_new(&self, node: Node) -> bool {
        self.new_from(node.start_byte()).is_some_and(|new| new.start < node.end_byte())
    }
}

struct Fitter<'a> {
    edited: &'a Edited,
    style: Style<'a>,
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
        let Edited { document, .. } = self.edited;
        let is_new = |range| self.edited.is_new(range);
        self.statements.extend(statement.filter(|_| node.child_count() == 0 || is_new(node.byte_range())));
        let mut erased = 0..0;
        match self.is_build.then(|| erasure(node, document)).flatten() {
            Some(Erasure::Part(range)) if is_new(range.clone()) => erased = range,
            Some(Erasure::Whole(range)) if is_new(node.byte_range()) => {
                self.splices.push(Splice::delete(range));
                return Ok(());
            }
            Some(Erasure::Unsupported) if is_new(node.byte_range()) => return Err(unerasable(document, node)),
            _ => {}
        }
        let kind = node.kind();
        let is_block = BLOCKS.contains(&kind) && !kind.starts_with("switch");
        let children = if node.child_count() == 0 { vec![] } else { node.children(&mut self.cursor).collect() };
        for child in children {
            if self.edited.touches_new(child) && !erased.contains(&child.start_byte()) {
                self.visit(child, if is_block && child.is_named() { Some(child) } else { statement })?;
            } else if kind == "object" && ["pair", "method_definition"].contains(&child.kind()) {
                self.stock.push(Splice::replace(child.byte_range(), "_"));
            } else if kind == "statement_block" && child.is_named() && !child.is_extra() {
                self.stock.push(Splice::replace(child.byte_range(), "_;"));
            }
        }
        let punctuation = self.style.punctuate(node, document, |range| self.edited.is_new(range));
        self.splices.extend((!erased.is_empty()).then(|| Splice::delete(erased)).into_iter().chain(punctuation));
        Ok(())
    }
}

/// The TypeScript grammar accepts more than Node does, so each statement with new text is parsed as it will be run.
fn require_javascript(document: &Document, statements: &[Node], splices: &[Splice]) -> Result<(), Problem> {
    let mut statements = statements.to_vec();
    statements.sort_by_key(|node| (node.start_byte(), std::cmp::Reverse(node.end_byte())));
    statements.dedup_by(|inner, outer| inner.end_byte() <= outer.end_byte());
    let mut parser = part::parser(Grammar::JavaScript);
    for statement in statements.into_iter().filter(|node| !node.is_extra()) {
        let Range { start, end } = statement.byte_range();
        let within = |at: usize| at.clamp(start, end) - start;
        let own = splices.iter().filter(|splice| start < splice.range.end && splice.range.start <= end);
        let own = own.map(|Splice { range, text }| Splice::replace(within(range.start)..within(range.end), text));
        let (code, _) =
            splice::apply(document.source(statement), own.collect()).map_err(|_| unerasable(document, statement))?;
        let is_member = statement.parent().is_some_and(|parent| parent.kind() == "class_body");
        let tree = parser.parse(if is_member { format!("class _ {{ {code}\n}}") } else { code }, None);
        if tree.is_none_or(|tree| tree.root_node().has_error()) {
            return Err(unerasable(document, statement));
        }
    }
    Ok(())
}

fn unerasable(document: &Document, node: Node) -> Problem {
    Problem::new(format!("a template uses TypeScript that cannot be erased for a build ({})", node.kind()))
        .showing([Excerpt::new(document, node.byte_range())])
}
