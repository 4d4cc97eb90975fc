//! The one patch writer: git's unified diff format, for targets with and without git.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use rayon::prelude::*;
use similar::{Algorithm, DiffOp, DiffTag, DiffableStr, capture_diff_slices, group_diff_ops};

use crate::plan::Change;
use crate::tree::blob_id;

const CONTEXT_LINES: usize = 3;
/// Every blob id is abbreviated to this length.
const NO_ID: &str = "0000000000";
/// git's limit on the text after a hunk's `@@`.
const HEADING_LENGTH: usize = 80;

pub fn unified(changes: &[Change]) -> String {
    changes.par_iter().with_max_len(1).map(file).collect()
}

fn file(Change { path, before, after, link }: &Change) -> String {
    let (a, b) = (quoted("a", path), quoted("b", path));
    let id = |text: &str| blob_id(text)[..NO_ID.len()].to_string();
    // A tab tells `patch` where a name with spaces ends.
    let tab = if path.contains(' ') { "\t" } else { "" };
    let mut out = link.as_ref().map_or(String::new(), |link| {
        let header = format!("diff --git {a} {b}\ndeleted file mode 120000\nindex {}..{NO_ID}\n", id(link));
        format!("{header}--- {a}{tab}\n+++ /dev/null\n@@ -1 +0,0 @@\n-{link}{}", ending(link))
    });
    out += &match before {
        Some(before) => format!("diff --git {a} {b}\nindex {}..{} 100644\n--- {a}{tab}\n", id(before), id(after)),
        None => format!("diff --git {a} {b}\nnew file mode 100644\nindex {NO_ID}..{}\n--- /dev/null\n", id(after)),
    };
    writeln!(out, "+++ {b}{tab}").unwrap();
    // Only a line feed ends a line, as in git.
    let [old, new] = [before.as_deref().map_or("", String::as_str), after]
        .map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    for ops in group_diff_ops(capture_diff_slices(Algorithm::Myers, &old, &new), CONTEXT_LINES) {
        hunk(&mut out, &ops, &old, &new);
    }
    out
}

fn hunk(out: &mut String, ops: &[DiffOp], old: &[&str], new: &[&str]) {
    let above = &old[..ops[0].old_range().start];
    let heading =
        above.iter().rfind(|line| line.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '$'));
    let heading = heading.map(|line| format!(" {}", line[..line.floor_char_boundary(HEADING_LENGTH)].trim_end()));
    writeln!(out, "{}{}", similar::udiff::UnifiedHunkHeader::new(ops), heading.unwrap_or_default()).unwrap();
    for change in ops.iter().flat_map(|op| op.iter_changes(old, new)) {
        write!(out, "{}{}{}", change.tag(), change.value(), ending(change.value())).unwrap();
    }
}

fn ending(line: &str) -> &'static str {
    if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" }
}

pub fn rename(from: &str, to: &str) -> String {
    let (a, b) = (quoted("a", from), quoted("b", to));
    format!("diff --git {a} {b}\nsimilarity index 100%\nrename from {from}\nrename to {to}\n")
}

/// A diff that changes nothing, and applies only to a file that has `line`.
pub fn expectation(path: &str, number: usize, line: &str) -> String {
    let (a, b, end) = (quoted("a", path), quoted("b", path), ending(line));
    format!("diff --git {a} {b}\n--- {a}\n+++ {b}\n@@ -{number} +{number} @@\n-{line}{end}+{line}{end}")
}

fn quoted(side: &str, path: &str) -> String {
    let name = format!("{side}/{}", path.trim_start_matches('/'));
    if !name.contains(|c: char| c.is_ascii_control() || c == '"' || c == '\\') {
        return name;
    }
    let escaped: String = name
        .chars()
        .map(|c| if c.is_ascii_control() || c == '"' || c == '\\' { format!("\\{:03o}", c as u8) } else { c.into() })
        .collect();
    format!("\"{escaped}\"")
}

/// `patch` in git's colours. Where one line replaces one line, the words that differ are reversed.
pub fn coloured(patch: &str) -> String {
    let lines: Vec<_> = patch.lines().collect();
    let starts = |index: usize, sign: char| lines.get(index).is_some_and(|line| line.starts_with(sign));
    let is_swap =
        |at: usize| starts(at, '-') && starts(at + 1, '+') && !starts(at.wrapping_sub(1), '-') && !starts(at + 2, '+');
    let (mut out, mut in_header) = (String::new(), false);
    for (index, line) in lines.iter().enumerate() {
        in_header = line.starts_with("diff --git") || in_header && !line.starts_with('@');
        let (style, counterpart) = match line.chars().next() {
            _ if in_header => (Style::new().bold(), None),
            Some('@') => (AnsiColor::Cyan.on_default(), None),
            Some('-') => (AnsiColor::Red.on_default(), is_swap(index).then(|| lines[index + 1])),
            Some('+') => (AnsiColor::Green.on_default(), is_swap(index.wrapping_sub(1)).then(|| lines[index - 1])),
            _ => (Style::new(), None),
        };
        match counterpart {
            Some(other) => {
                writeln!(out, "{style}{}{style:#}{}", &line[..1], emphasized(&line[1..], &other[1..], style))
            }
            None => writeln!(out, "{style}{line}{style:#}"),
        }
        .unwrap();
    }
    out
}

fn emphasized(line: &str, other: &str, style: Style) -> String {
    let [old, new] = [other, line].map(DiffableStr::tokenize_words);
    let ops = capture_diff_slices(Algorithm::Myers, &old, &new).into_iter().filter(|op| !op.new_range().is_empty());
    let words = ops.map(|op| (op.tag(), new[op.new_range()].concat()));
    let styled = words.map(|(tag, text)| (if tag == DiffTag::Equal { style } else { style.invert() }, text));
    styled.map(|(style, text)| format!("{style}{text}{style:#}")).collect()
}
