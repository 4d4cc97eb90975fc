//! Replacing byte ranges, all recorded against one untouched text.

use std::ops::Range;

use super::Document;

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

/// The spliced document, and where each new text lies in it. Insertions at one place keep their order.
pub fn apply(document: &Document, mut splices: Vec<Splice>) -> Result<(Document, Vec<Range<usize>>), Overlap> {
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    let mut text = String::with_capacity(document.text.len());
    let mut changes = vec![];
    let mut copied = 0;
    for Splice { range, text: new } in splices {
        if range.start < copied {
            return Err(Overlap(range.start..copied.min(range.end)));
        }
        text += &document.text[copied..range.start];
        copied = range.end;
        changes.push((range, text.len()..text.len() + new.len()));
        text += &new;
    }
    text += &document.text[copied..];
    Ok((document.revised(text, &changes), changes.into_iter().map(|(_, new)| new).collect()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::syntax::Encoding;

    const CODE: &str = "function f(a) {\n  // note\n  if (a) return g(a, 'x')\n  return `${a}`\n}\nconst b = [1, 2]\n";

    fn document(text: &str) -> Document {
        Document::new("a.ts", text.into(), Encoding::default())
    }

    fn disjoint_splices() -> impl Strategy<Value = Vec<Splice>> {
        let cuts = prop::collection::btree_set(0..=CODE.len(), 0..9).prop_map(Vec::from_iter);
        (cuts, "[a-z(){}\n é]{0,6}")
            .prop_map(|(cuts, text)| cuts.chunks_exact(2).map(|cut| Splice::replace(cut[0]..cut[1], &text)).collect())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_order_equals_replacing_from_the_end(splices in disjoint_splices().prop_shuffle()) {
            let mut from_the_end = splices.clone();
            from_the_end.sort_by_key(|splice| std::cmp::Reverse(splice.range.start));
            let mut expected = CODE.to_string();
            for splice in from_the_end {
                expected.replace_range(splice.range, &splice.text);
            }
            prop_assert_eq!(apply(&document(CODE), splices).unwrap().0.text, expected);
        }

        #[test]
        fn parsing_incrementally_finds_errors_exactly_when_parsing_afresh_does(splices in disjoint_splices()) {
            let original = document(CODE);
            original.root();
            let (spliced, _) = apply(&original, splices).unwrap();
            prop_assert_eq!(spliced.parse_errors().is_empty(), document(&spliced.text).parse_errors().is_empty());
        }
    }

    #[test]
    fn overlapping_splices_are_refused() {
        let splices = vec![Splice::delete(2..6), Splice::insert(4, "x")];
        assert_eq!(apply(&document(CODE), splices).err(), Some(Overlap(4..4)));
    }
}
