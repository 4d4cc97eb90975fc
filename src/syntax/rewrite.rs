//! Changing one document: splice, then parse again.

use std::ops::Range;

use super::part::{self, Revision};
use super::splice::{self, Overlap, Shift, Splice};
use super::{Document, Excerpt, Problem};

/// `document` with `splices` applied, unless they overlap or break its syntax.
pub fn checked(document: &Document, splices: Vec<Splice>) -> Result<Document, Problem> {
    let (text, shifts) = spliced(document, splices)?;
    let mut edited = Document::new(&document.path, text, document.encoding);
    edited.new = splice::written(&document.new, &shifts);
    let Revision { document, known_errors, changed } = part::revise(document, edited, &shifts);
    let roots = changed.into_iter().filter_map(|index| document.parts()[index].root(&document));
    let errors: Vec<_> = roots.flat_map(part::errors).collect();
    if errors.len() > known_errors {
        let distance = |error: &Range<usize>| shifts.iter().map(|(_, new)| new.start.abs_diff(error.start)).min();
        let nearest = errors.into_iter().min_by_key(distance).map(|range| Excerpt::new(&document, range));
        return Err(Problem::new("the edited file would no longer parse").showing(nearest));
    }
    Ok(document)
}

pub(super) fn spliced(document: &Document, mut splices: Vec<Splice>) -> Result<(String, Vec<Shift>), Problem> {
    // Only a file with mixed line ends still has CRLF here. New lines end like the line that they join.
    let ends_in_crlf = |splice: &&mut Splice| {
        splice.text.contains('\n') && document.text[document.line_at(splice.range.end).end..].starts_with('\r')
    };
    for splice in splices.iter_mut().filter(ends_in_crlf) {
        splice.text = splice.text.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    splice::apply(&document.text, splices).map_err(|Overlap(range)| {
        Problem::new("two edits change the same text").showing([Excerpt::new(document, range)])
    })
}
