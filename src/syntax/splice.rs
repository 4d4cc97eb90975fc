//! Replacing byte ranges, all recorded against one untouched text.

use std::ops::Range;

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
