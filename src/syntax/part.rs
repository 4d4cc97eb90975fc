//! A run of whole statements or class members with its own syntax tree, whose offsets are those of the file.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use tree_sitter::{InputEdit, Node, Parser, Point, Tree};

use super::outline::{self, Frame};
use super::splice::{self, Shift, moved};
use super::{Document, Grammar};

pub struct Part {
    pub range: Range<usize>,
    /// A part of a class is parsed within this, as if the class had no other members.
    pub frame: Option<Frame>,
    is_begun: AtomicBool,
    tree: OnceLock<Option<Tree>>,
}

impl Part {
    pub fn new(range: Range<usize>, frame: Option<Frame>) -> Self {
        Self { range, frame, is_begun: false.into(), tree: OnceLock::new() }
    }

    pub fn root(&self, document: &Document) -> Option<Node<'_>> {
        self.parse_unless_begun(document);
        // While another thread is at it, there may be other work.
        while self.tree.get().is_none() && rayon::yield_now() == Some(rayon::Yield::Executed) {}
        self.tree.get_or_init(|| self.parse(document, None)).as_ref().map(Tree::root_node)
    }

    pub fn parse_unless_begun(&self, document: &Document) {
        if self.tree.get().is_none() && !self.is_begun.swap(true, Ordering::Relaxed) {
            self.tree.get_or_init(|| self.parse(document, None));
        }
    }

    /// Much of DSH is comments that name its code, and leaving them out costs far less than a parse.
    pub fn is_wanted(&self, document: &Document, wanted: impl Fn(&str) -> bool) -> bool {
        let text = &document.text[self.range.clone()];
        let is_worth_a_look = self.tree.get().is_none() && document.grammar() == Some(Grammar::TypeScript);
        wanted(text) && (!is_worth_a_look || wanted(&outline::without_comments(text)))
    }

    fn parse(&self, document: &Document, previous: Option<&Tree>) -> Option<Tree> {
        let head = self.frame.iter().map(|frame| &frame.head).filter(|head| head.end <= self.range.start);
        let tail = self.frame.iter().map(|frame| &frame.tail).filter(|tail| tail.start >= self.range.end);
        let ranges = head.chain([&self.range]).chain(tail).map(|&Range { start, end }| tree_sitter::Range {
            start_byte: start,
            end_byte: end,
            start_point: at(start),
            end_point: at(end),
        });
        parse(document.grammar()?, &document.text, &Vec::from_iter(ranges), previous)
    }

    /// From the first byte that is parsed to the last.
    fn reach(&self) -> Range<usize> {
        let Range { start, end } = self.range;
        self.frame.as_ref().map_or(start..end, |Frame { head, tail }| start.min(head.start)..tail.end)
    }

    /// Whether the frame's braces still hold one class's members.
    fn fits_frame(&self, document: &Document) -> bool {
        self.frame.as_ref().is_none_or(|Frame { head, tail }| {
            let braces = head.end - 1..tail.start + 1;
            let body = self.root(document).and_then(|root| root.descendant_for_byte_range(braces.start, braces.end));
            body.is_some_and(|body| body.kind() == "class_body" && body.byte_range() == braces)
        })
    }
}

/// With no `ranges`, all of `text`.
pub fn parse(grammar: Grammar, text: &str, ranges: &[tree_sitter::Range], previous: Option<&Tree>) -> Option<Tree> {
    thread_local!(static PARSERS: RefCell<HashMap<Grammar, Parser>> = RefCell::default());
    PARSERS.with_borrow_mut(|parsers| {
        let parser = parsers.entry(grammar).or_insert_with(|| {
            let mut parser = Parser::new();
            parser.set_language(&grammar.language()).expect("the bundled grammars suit the bundled tree-sitter");
            parser
        });
        parser.set_included_ranges(ranges).expect("a frame lies around its part");
        parser.parse(text, previous)
    })
}

pub fn split(document: &Document) -> Vec<Part> {
    let is_outlined = document.grammar() == Some(Grammar::TypeScript);
    let parts = |statement: Range<usize>| {
        let (frame, cuts) = outline::members(&document.text, statement.clone()).filter(|_| is_outlined).unzip();
        between(statement, cuts.unwrap_or_default()).map(move |range| Part::new(range, frame.clone()))
    };
    let cuts = if is_outlined { outline::cuts(&document.text) } else { vec![] };
    between(0..document.text.len(), cuts).flat_map(parts).collect()
}

fn between(whole: Range<usize>, cuts: Vec<usize>) -> impl Iterator<Item = Range<usize>> {
    cuts.into_iter().chain([whole.end]).scan(whole.start, |start, end| Some(std::mem::replace(start, end)..end))
}

/// The parts of each top-level statement, with its range.
pub fn by_statement(parts: &[Part]) -> impl Iterator<Item = (Range<usize>, &[Part])> {
    let statements = parts.chunk_by(|a, b| a.frame.is_some() && a.frame == b.frame);
    statements.map(|parts| (parts[0].range.start..parts[parts.len() - 1].range.end, parts))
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
    let with_whole_classes = || {
        let statements = Vec::from_iter(by_statement(old.parts()).map(|(range, _)| Part::new(range, None)));
        revise_parts(old, &statements, &new, shifts).expect("there is no frame to break")
    };
    let (parts, known_errors, changed) =
        revise_parts(old, old.parts(), &new, shifts).unwrap_or_else(with_whole_classes);
    Revision { document: new.with_parts(parts), known_errors, changed }
}

/// `None` if a change reaches the frame of a class, and so all of its members.
fn revise_parts(
    old: &Document,
    olds: &[Part],
    new: &Document,
    shifts: &[Shift],
) -> Option<(Vec<Part>, usize, Vec<usize>)> {
    let (mut parts, mut changed, mut known_errors) = (Vec::<Part>::new(), vec![], 0);
    let (mut olds, mut done) = (olds.iter().peekable(), 0);
    while let Some(first) = olds.next() {
        // A change across a cut joins the parts on both sides.
        let (mut run, earlier) = (vec![first], done);
        while let Some((range, _)) = shifts.get(done) {
            let end = run[run.len() - 1].range.end;
            match olds.peek() {
                Some(_) if range.start >= end => break,
                Some(next) if range.end >= end && next.frame != first.frame => return None,
                Some(_) if range.end >= end => run.extend(olds.next()),
                _ => done += 1,
            }
        }
        let end = moved(run[run.len() - 1].range.end, &shifts[..done]);
        let frame = match &first.frame {
            Some(Frame { head, tail }) => Some(Frame { head: spared(head, shifts)?, tail: spared(tail, shifts)? }),
            None => None,
        };
        let mut part = Part::new(parts.last().map_or(0, |part| part.range.end)..end, frame);
        let own = &shifts[earlier..done];
        let is_recoded = !own.is_empty() && !is_only_prose(first, old, &part, new, own);
        if is_recoded {
            known_errors += run.iter().filter_map(|part| part.root(old)).map(|root| errors(root).len()).sum::<usize>();
            changed.push(parts.len());
        }
        if let Some(Some(tree)) = first.tree.get() {
            let Range { start, end } = first.reach();
            let tree = shifted(tree, start, &shifts[..done.max(shifts.partition_point(|(from, _)| from.start < end))]);
            part.tree = if own.is_empty() { Some(tree) } else { part.parse(new, Some(&tree)) }.into();
        }
        (!is_recoded || part.fits_frame(new)).then(|| parts.push(part))?;
    }
    Some((parts, known_errors, changed))
}

/// Parses a JSON `document` from the tree of `model`. Fixtures are near copies of each other, and then share most nodes.
pub fn parse_like(document: &Document, model: &Document) {
    let ([part], [parsed], Some(Grammar::Json)) = (document.parts(), model.parts(), model.grammar()) else { return };
    if let Some(Some(tree)) = parsed.tree.get()
        && document.grammar() == model.grammar()
        && !tree.root_node().has_error()
    {
        // This ends each tool of a pinned list. Any cut gives the same tree, but a line at a time is slow to compare.
        let shifts = splice::between(&model.text, &document.text, "\n    }");
        part.tree.get_or_init(|| part.parse(document, Some(&shifted(tree, 0, &shifts))));
    }
}

/// Where `range` has gone, unless it was changed.
fn spared(range: &Range<usize>, shifts: &[Shift]) -> Option<Range<usize>> {
    let (before, rest) = shifts.split_at(shifts.partition_point(|(from, _)| from.end <= range.start));
    let start = moved(range.start, before);
    rest.first().is_none_or(|(from, _)| from.start >= range.end).then_some(start..start + range.len())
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

/// `tree`, which starts at `start`, told of `shifts`.
fn shifted(tree: &Tree, start: usize, shifts: &[Shift]) -> Tree {
    let mut tree = tree.clone();
    let (before, within) = shifts.split_at(shifts.partition_point(|(from, _)| from.end < start));
    let all_before = before.last().map(|(from, to)| (0..from.end, 0..to.end));
    for (old, new) in all_before.iter().chain(within) {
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
