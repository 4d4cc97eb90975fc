//! Lines that only some selections have: `//# if a !b`, `//# else` and `//# end`, or the same in `<!--# … -->`.

use std::ops::Range;

use memchr::memmem;

use super::splice::{self, Splice};

const MARKS: [(&str, &str); 2] = [("//# ", ""), ("<!--# ", "-->")];

enum Marker<'a> {
    If(&'a str),
    Else,
    End,
}

fn marker(line: &str) -> Option<Marker<'_>> {
    let inside = MARKS.iter().find_map(|(open, close)| line.trim().strip_prefix(open)?.strip_suffix(close))?;
    match inside.trim_end() {
        "else" => Some(Marker::Else),
        "end" => Some(Marker::End),
        other => other.strip_prefix("if ").map(Marker::If),
    }
}

/// Each marker, with its whole line.
fn markers(text: &str) -> impl Iterator<Item = (Range<usize>, Marker<'_>)> {
    memmem::find_iter(text.as_bytes(), "# ").filter_map(|at| {
        let before = text[..at].strip_suffix("//").or(text[..at].strip_suffix("<!--"))?;
        let start = before.trim_end_matches(|c: char| c.is_whitespace() && c != '\n').len();
        let line =
            text[start..].split_inclusive('\n').next().filter(|_| start == 0 || text[..start].ends_with('\n'))?;
        Some((start..start + line.len(), marker(line)?))
    })
}

pub fn is_marker(line: &str) -> bool {
    marker(line).is_some()
}

/// The names that the sections test, if each has its `end`.
pub fn names(text: &str) -> Result<Vec<&str>, &'static str> {
    let (mut names, mut depth) = (vec![], 0usize);
    for (_, marker) in markers(text) {
        depth = match marker {
            Marker::If(test) => {
                names.extend(test.split_whitespace().map(|term| term.trim_start_matches('!')));
                depth + 1
            }
            _ if depth == 0 => return Err("an `else` or `end` marker has no `if`"),
            Marker::Else => depth,
            Marker::End => depth - 1,
        };
    }
    if depth == 0 { Ok(names) } else { Err("a section has no `end` marker") }
}

/// The splices that settle each section of `text` as far as `decide` knows its names. The rest stay marked.
pub fn settling(text: &str, decide: &dyn Fn(&str) -> Option<bool>) -> Vec<Splice> {
    if memmem::find(text.as_bytes(), b"# if ").is_none() {
        return vec![];
    }
    // For each open section, whether its present branch is taken.
    let (mut open, mut splices, mut at) = (Vec::<Option<bool>>::new(), Vec::<Splice>::new(), 0);
    for (range, marker) in markers(text) {
        splices.extend(open.contains(&Some(false)).then(|| Splice::delete(at..range.start)));
        let (line, mut is_settled, mut rewritten) = (&text[range.clone()], false, None);
        match (marker, open.last_mut()) {
            (Marker::If(test), _) => {
                let value = |term: &str| Some(decide(term.trim_start_matches('!'))? != term.starts_with('!'));
                let unknown: Vec<_> = test.split_whitespace().filter(|term| value(term).is_none()).collect();
                let is_false = test.split_whitespace().any(|term| value(term) == Some(false));
                is_settled = is_false || unknown.is_empty();
                open.push(is_settled.then_some(!is_false));
                rewritten = Some(line.replacen(test, &unknown.join(" "), 1)).filter(|rewritten| rewritten != line);
            }
            (Marker::Else, Some(taken)) => (is_settled, *taken) = (taken.is_some(), taken.map(|taken| !taken)),
            (Marker::End, Some(_)) => is_settled = open.pop().flatten().is_some(),
            _ => {}
        }
        let new = if is_settled || open.contains(&Some(false)) { Some(String::new()) } else { rewritten };
        at = range.end;
        splices.extend(new.map(|new| Splice::replace(range, new)));
    }
    splices.dedup_by(|later, kept| {
        let is_one_deletion = kept.range.end == later.range.start && kept.text.is_empty() && later.text.is_empty();
        is_one_deletion.then(|| kept.range.end = later.range.end).is_some()
    });
    // A text with no final line end must not gain the one before its last marker.
    if let Some(Splice { range, text: new }) = splices.last_mut()
        && range.end == text.len()
        && new.is_empty()
        && !text.ends_with('\n')
    {
        range.start = range.start.saturating_sub(1);
    }
    splices
}

pub fn settled(text: &str, decide: &dyn Fn(&str) -> Option<bool>) -> String {
    splice::apply(text, settling(text, decide)).expect("lines do not overlap").0
}
