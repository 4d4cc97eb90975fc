//! A run of whole top-level statements with its own syntax tree, whose offsets are those of the file.

use std::ops::Range;
use std::sync::OnceLock;

use tree_sitter::{InputEdit, Node, Parser, Point, Tree};

use super::{Document, Grammar, outline};

/// An old range of a text, and the range of what took its place.
pub type Shift = (Range<usize>, Range<usize>);

pub struct Part {
    pub range: Range<usize>,
    tree: OnceLock<Option<Tree>>,
}

impl Part {
    pub fn new(range: Range<usize>) -> Self {
        Self { range, tree: OnceLock::new() }
    }

    pub fn root(&self, document: &Document) -> Option<Node<'_>> {
        self.tree.get_or_init(|| self.parse(document, None)).as_ref().map(Tree::root_node)
    }

    fn parse(&self, document: &Document, previous: Option<&Tree>) -> Option<Tree> {
        let Range { start, end } = self.range;
        let mut parser = parser(document.grammar()?);
        let range = tree_sitter::Range { start_byte: start, end_byte: end, start_point: at(start), end_point: at(end) };
        parser.set_included_ranges(&[range]).expect("one range is in order");
        parser.parse(&*document.text, previous)
    }
}

pub fn parser(grammar: Grammar) -> Parser {
    let mut parser = Parser::new();
    parser.set_language(&grammar.language()).expect("the bundled grammars suit the bundled tree-sitter");
    parser
}

pub fn split(document: &Document) -> Vec<Part> {
    let cuts = if document.grammar() == Some(Grammar::TypeScript) { outline::cuts(&document.text) } else { vec![] };
    let ends = cuts.into_iter().chain([document.text.len()]);
    ends.scan(0, |start, end| Some(Part::new(std::mem::replace(start, end)..end))).collect()
}

pub fn index_at(parts: &[Part], offset: usize) -> usize {
    parts.partition_point(|part| part.range.end <= offset).min(parts.len() - 1)
}

/// A text after some changes, parsed again only around them.
pub struct Revision {
    pub document: Document,
    /// How many places did not parse before, in the parts whose code has changed.
    pub known_errors: usize,
    /// Those parts, by index.
    pub changed: Vec<usize>,
}

/// `new` is `old` with `shifts`, which are in order.
pub fn revise(old: &Document, new: Document, shifts: &[Shift]) -> Revision {
    let (mut parts, mut changed, mut known_errors) = (Vec::<Part>::new(), vec![], 0);
    let (mut olds, mut done) = (old.parts().iter().peekable(), 0);
    while let Some(first) = olds.next() {
        // A change across a cut joins the parts on both sides.
        let (mut run, earlier) = (vec![first], done);
        while let Some((range, _)) = shifts.get(done) {
            let end = run[run.len() - 1].range.end;
            match olds.peek() {
                Some(_) if range.start >= end => break,
                Some(_) if range.end >= end => run.extend(olds.next()),
                _ => done += 1,
            }
        }
        let old_end = run[run.len() - 1].range.end;
        let end = shifts[..done].last().map_or(old_end, |(from, to)| to.end + (old_end - from.end));
        let mut part = Part::new(parts.last().map_or(0, |part| part.range.end)..end);
        let own = &shifts[earlier..done];
        let is_recoded = !own.is_empty() && !is_only_prose(first, old, &part, &new, own);
        if is_recoded {
            known_errors += run.iter().filter_map(|part| part.root(old)).map(|root| errors(root).len()).sum::<usize>();
            changed.push(parts.len());
        }
        if let Some(Some(tree)) = first.tree.get() {
            let tree = shifted(tree, first.range.start, part.range.start, own);
            part.tree = if own.is_empty() { Some(tree) } else { part.parse(&new, Some(&tree)) }.into();
        }
        parts.push(part);
    }
    Revision { document: new.with_parts(parts), known_errors, changed }
}

/// Spares parsing a large generated table to change a string in it.
fn is_only_prose(was: &Part, old: &Document, is: &Part, new: &Document, shifts: &[Shift]) -> bool {
    let within = |(_, to): &Shift| to.start - is.range.start..to.end - is.range.start;
    was.tree.get().is_none()
        && old.grammar() == Some(Grammar::TypeScript)
        && outline::has_same_code(
            &old.text[was.range.clone()],
            &new.text[is.range.clone()],
            &Vec::from_iter(shifts.iter().map(within)),
        )
}

/// `tree` moved to start at `new_start`, and told of the changes within it.
fn shifted(tree: &Tree, old_start: usize, new_start: usize, own: &[Shift]) -> Tree {
    let mut tree = tree.clone();
    let before = (old_start != new_start).then_some((0..old_start, 0..new_start));
    for (old, new) in before.iter().chain(own) {
        let old_end = new.start + old.len();
        tree.edit(&InputEdit {
            start_byte: new.start,
            old_end_byte: old_end,
            new_end_byte: new.end,
            start_position: at(new.start),
            old_end_position: at(old_end),
            new_end_position: at(new.end),
        });
    }
    tree
}

/// Only byte offsets are ever read from a tree, so rows are not worked out.
fn at(offset: usize) -> Point {
    Point::new(0, offset)
}

/// Where the grammar stumbles. Valid upstream files have such places, so only new ones count.
pub fn errors(root: Node) -> Vec<Range<usize>> {
    let (mut errors, mut pending) = (vec![], vec![root]);
    while let Some(node) = pending.pop() {
        if node.is_error() || node.is_missing() {
            errors.push(node.byte_range());
        } else if node.has_error() {
            pending.extend(node.children(&mut node.walk()));
        }
    }
    errors
}
