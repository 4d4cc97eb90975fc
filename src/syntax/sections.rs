//! Lines that only some selections have: `//# if a !b`, `//# else` and `//# end`, or the same in `<!--# … -->`.

use super::predicate::contains;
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

pub fn is_marker(line: &str) -> bool {
    marker(line).is_some()
}

/// The names that the sections test, if each has its `end`.
pub fn names(text: &str) -> Result<Vec<&str>, &'static str> {
    let (mut names, mut depth) = (vec![], 0usize);
    for marker in text.lines().filter_map(marker) {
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
    if !contains(text, "# if ") {
        return vec![];
    }
    // For each open section, whether its present branch is taken.
    let (mut open, mut splices, mut at) = (Vec::<Option<bool>>::new(), Vec::<Splice>::new(), 0);
    for line in text.split_inclusive('\n') {
        let (mut is_settled, mut rewritten) = (false, None);
        match (marker(line), open.last_mut()) {
            (Some(Marker::If(test)), _) => {
                let value = |term: &str| Some(decide(term.trim_start_matches('!'))? != term.starts_with('!'));
                let unknown: Vec<_> = test.split_whitespace().filter(|term| value(term).is_none()).collect();
                let is_false = test.split_whitespace().any(|term| value(term) == Some(false));
                is_settled = is_false || unknown.is_empty();
                open.push(is_settled.then_some(!is_false));
                rewritten = Some(line.replacen(test, &unknown.join(" "), 1)).filter(|rewritten| rewritten != line);
            }
            (Some(Marker::Else), Some(taken)) => (is_settled, *taken) = (taken.is_some(), taken.map(|taken| !taken)),
            (Some(Marker::End), Some(_)) => is_settled = open.pop().flatten().is_some(),
            _ => {}
        }
        let new = if is_settled || open.contains(&Some(false)) { Some(String::new()) } else { rewritten };
        splices.extend(new.map(|new| Splice::replace(at..at + line.len(), new)));
        at += line.len();
    }
    // A text with no final line end must not gain the one before its last marker.
    let is_dropped =
        |start, splice: &Splice| (splice.range.end == start && splice.text.is_empty()).then_some(splice.range.start);
    let dropped_from = splices.iter().rev().fold(at, |start, splice| is_dropped(start, splice).unwrap_or(start));
    if dropped_from < at && dropped_from > 0 && !text.ends_with('\n') {
        splices.push(Splice::delete(dropped_from - 1..dropped_from));
    }
    splices
}

pub fn settled(text: &str, decide: &dyn Fn(&str) -> Option<bool>) -> String {
    splice::apply(text, settling(text, decide)).expect("lines do not overlap").0
}
