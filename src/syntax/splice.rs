//! Replacing byte ranges, all recorded against one untouched text.

use std::ops::Range;

use super::part::Shift;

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
    let (mut text, mut shifts, mut copied) = (String::with_capacity(old.len()), vec![], 0);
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
