//! Changing one document: splice, parse again, then make the new text fit in.

use std::ops::Range;

use tree_sitter::Node;

use super::Problem;
use super::erase::{Erasure, erasure};
use super::splice::{self, Overlap, Splice};
use super::style::Style;
use super::{Document, Excerpt};

/// `document` with `splices` applied, unless they overlap or break its syntax.
pub fn checked(document: &Document, mut splices: Vec<Splice>) -> Result<(Document, Vec<Range<usize>>), Problem> {
    // Only a file with mixed line ends still has CRLF here. New lines end like the line that they join.
    let ends_in_crlf = |splice: &&mut Splice| document.text[document.line_at(splice.range.end).end..].starts_with('\r');
    splices
        .iter_mut()
        .filter(ends_in_crlf)
        .for_each(|splice| splice.text = splice.text.replace("\r\n", "\n").replace('\n', "\r\n"));
    let known_errors = document.parse_errors().len();
    let (spliced, new) = splice::apply(document, splices).map_err(|Overlap(range)| {
        Problem::new("two edits change the same text").showing([Excerpt::new(document, range)])
    })?;
    let errors = spliced.parse_errors();
    if errors.len() > known_errors {
        let distance = |error: &Range<usize>| new.iter().map(|range| range.start.abs_diff(error.start)).min();
        let nearest = errors.into_iter().min_by_key(distance).map(|range| Excerpt::new(&spliced, range));
        return Err(Problem::new("the edited file would no longer parse").showing(nearest));
    }
    Ok((spliced, new))
}

/// `document` with its `new` ranges punctuated in `style`, and without their types if it is a build.
pub fn fitted(document: Document, new: &[Range<usize>], style: Style, is_build: bool) -> Result<Document, Problem> {
    let Some(root) = document.root().filter(|_| document.is_code()) else { return Ok(document) };
    let mut fitter = Fitter { document: &document, new, style, is_build, splices: vec![] };
    fitter.visit(root)?;
    if fitter.splices.is_empty() { Ok(document) } else { Ok(checked(&document, fitter.splices)?.0) }
}

struct Fitter<'a> {
    document: &'a Document,
    new: &'a [Range<usize>],
    style: Style<'a>,
    is_build: bool,
    splices: Vec<Splice>,
}

impl Fitter<'_> {
    fn is_new(&self, range: Range<usize>) -> bool {
        self.new.iter().any(|new| new.start <= range.start && range.end <= new.end)
    }

    fn visit(&mut self, node: Node) -> Result<(), Problem> {
        let mut erased = 0..0;
        match self.is_build.then(|| erasure(node, self.document)).flatten() {
            Some(Erasure::Part(range)) if self.is_new(range.clone()) => erased = range,
            Some(Erasure::Statement(lines)) if self.is_new(node.byte_range()) => {
                self.splices.push(Splice::delete(lines));
                return Ok(());
            }
            Some(Erasure::Unsupported) if self.is_new(node.byte_range()) => {
                let problem = Problem::new(format!(
                    "a template uses TypeScript that cannot be erased for a build ({})",
                    node.kind()
                ));
                return Err(problem.showing([Excerpt::new(self.document, node.byte_range())]));
            }
            _ => {}
        }
        for child in node.children(&mut node.walk()) {
            let touches_new = self.new.iter().any(|new| new.start < child.end_byte() && child.start_byte() < new.end);
            if touches_new && !erased.contains(&child.start_byte()) {
                self.visit(child)?;
            }
        }
        let punctuation = self.style.punctuate(node, self.document, |range| self.is_new(range));
        self.splices.extend((!erased.is_empty()).then(|| Splice::delete(erased)).into_iter().chain(punctuation));
        Ok(())
    }
}
