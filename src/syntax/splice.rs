//! Replacing byte ranges, all recorded against one untouched text.

use std::ops::Range;

use memchr::memmem;
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// An old range of a text, and the range of what took its place.
pub type Shift = (Range<usize>, Range<usize>);

#[derive(Clone, Debug)]
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

impl Splice {
    pub fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { range, text: text.into() }
    }

    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::replace(at..at, text)
    }

    pub fn delete(range: Range<usize>) -> Self {
        Self::replace(range, "")
    }
}

/// Two splices claim this range.
#[derive(Debug, PartialEq)]
pub struct Overlap(pub Range<usize>);

/// The spliced text, and where each new text lies in it. Insertions at one place keep their order.
pub fn apply(old: &str, mut splices: Vec<Splice>) -> Result<(String, Vec<Shift>), Overlap> {
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    let added: usize = splices.iter().map(|splice| splice.text.len()).sum();
    let (mut text, mut shifts, mut copied) = (String::with_capacity(old.len() + added), vec![], 0);
    for Splice { range, text: new } in splices {
        if range.start < copied {
            return Err(Overlap(range.start..copied.min(range.end)));
        }
        text += &old[copied..range.start];
        copied = range.end;
        shifts.push((range, text.len()..text.len() + new.len()));
        text += &new;
    }
    Ok((text + &old[copied..], shifts))
}

/// The pieces that differ, of texts that are cut after each `cut`.
pub fn between(old: &str, new: &str, cut: &str) -> Vec<Shift> {
    let [old, new] = [old, new].map(|text| {
        let ends = memmem::find_iter(text.as_bytes(), cut).map(|at| at + cut.len());
        let offsets = Vec::from_iter([0].into_iter().chain(ends).chain([text.len()]));
        (Vec::from_iter(offsets.array_windows().map(|&[start, end]| &text[start..end])), offsets)
    });
    let bytes = |offsets: &[usize], pieces: Range<usize>| offsets[pieces.start]..offsets[pieces.end];
    let changes =
        capture_diff_slices(Algorithm::Myers, &old.0, &new.0).into_iter().filter(|op| op.tag() != DiffTag::Equal);
    changes.map(|op| (bytes(&old.1, op.old_range()), bytes(&new.1, op.new_range()))).collect()
}

/// Where `offset` has gone, if all of `shifts` lie before it.
pub fn moved(offset: usize, shifts: &[Shift]) -> usize {
    shifts.last().map_or(offset, |(from, to)| to.end + (offset - from.end))
}

/// What is left of the `earlier` ranges after `shifts`, with what those wrote. Ranges that touch become one.
pub fn written(earlier: &[Range<usize>], shifts: &[Shift]) -> Vec<Range<usize>> {
    let follow = |offset: usize| {
        let (before, rest) = shifts.split_at(shifts.partition_point(|(from, _)| from.end <= offset));
        rest.first().filter(|(from, _)| from.start < offset).map_or(moved(offset, before), |(_, to)| to.start)
    };
    let left = earlier.iter().map(|range| follow(range.start)..follow(range.end));
    let mut ranges = Vec::from_iter(left.chain(shifts.iter().map(|(_, to)| to.clone())));
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|later, kept| (later.start <= kept.end).then(|| kept.end = kept.end.max(later.end)).is_some());
    ranges
}
