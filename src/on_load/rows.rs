//! Our two rows in a `cordis.patch.yml`. What it takes to remove them exactly is written in the file itself.
//!
//! DSH evaluates a row's `disabled` just before it imports that plugin, so the loader has to run from the first row.
//! Up to 0.1 that is `timer`. Later releases start rows whose id is a number before all others.

use std::iter::successors;
use std::ops::Range;

use tree_sitter::Node;

use super::patch_list::{Fault, PatchList, Switch};

const FIRST_PLUGIN: &str = "timer";
/// DSH evaluates the rows many times, and the loader runs once.
const GUARD: &str = "globalThis.dshCorepatch";
const HEADING: &str = "# dsh-corepatch added the next two rows";
const TO_NEW_FILE: &str = " to a new file";
const TO_NO_LIST: &str = " to a file without a list";

/// Calls the loader in the folder of whichever home DSH uses.
pub const CALL_HOME: &str = "load(dshHomePath('corepatch/'))('./home.cjs')(ctx)";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rows {
    Absent,
    /// A later row sets `disabled` on the same plugin, so ours is never evaluated.
    Overridden,
    /// Not as we would write them today.
    Outdated,
    Current,
}

pub fn read(file: &[u8]) -> Result<Rows, Fault> {
    let list = PatchList::parse(file)?;
    let ours = ours(&list);
    let last_switch = list.rows().into_iter().rev().find_map(|row| Some((row, list.disables(row, FIRST_PLUGIN)?)));
    Ok(match last_switch {
        _ if ours.is_empty() => Rows::Absent,
        Some((row, _)) if !ours.contains(&row) => Rows::Overridden,
        Some((_, pair)) if ours.len() == 2 && list.switch(pair)? == Switch::Script(switch(&list)?) => Rows::Current,
        _ => Rows::Outdated,
    })
}

/// A whole file that only makes `call`.
pub fn calling(call: &str) -> String {
    format!("[{}]\n", both(call, &expression(call)).join(", "))
}

/// `file`, which may not exist, with our rows at the end of its list.
pub fn add(file: Option<&[u8]>) -> Result<Vec<u8>, Fault> {
    let file = file.map(remove).transpose()?.flatten();
    let list = PatchList::parse(file.as_deref().unwrap_or_default())?;
    let rows = both(CALL_HOME, &switch(&list)?);
    let newline = if memchr::memmem::find(list.text, b"\r\n").is_some() { "\r\n" } else { "\n" };
    let block = |indent: usize, origin: &str| {
        let heading = format!("{HEADING}{origin}. `dsh-corepatch revert --on-load` removes them.");
        let lines = [heading].into_iter().chain(rows.iter().map(|row| format!("- {row}")));
        Vec::from_iter(lines.map(|line| " ".repeat(indent) + &line)).join(newline)
    };
    let appended = |block: String| {
        let is_at_line_start = list.line_at(list.end()).start == list.end();
        (list.end()..list.end(), if is_at_line_start { block + newline } else { newline.to_string() + &block })
    };
    let (range, text) = match (list.sequence(), list.rows().last()) {
        (None, _) => appended(block(0, if file.is_some() { TO_NO_LIST } else { TO_NEW_FILE })),
        (Some(sequence), _) if sequence.kind() == "block_sequence" => {
            appended(block(sequence.start_position().column, ""))
        }
        // So that people and scripts can go on adding rows at the end.
        (Some(sequence), _) if is_bare(&list, sequence) => (sequence.byte_range(), block(0, "")),
        (Some(sequence), None) => (sequence.start_byte() + 1..sequence.start_byte() + 1, rows.join(", ")),
        (_, Some(last)) => (last.end_byte()..last.end_byte(), format!(", {}", rows.join(", "))),
    };
    Ok(spliced(&list, vec![(range, text)]))
}

/// `file` without our rows, or `None` if it holds nothing else and we made it.
pub fn remove(file: &[u8]) -> Result<Option<Vec<u8>>, Fault> {
    let list = PatchList::parse(file)?;
    let (Some(sequence), Some(last)) = (list.sequence(), ours(&list).pop()) else { return Ok(Some(file.into())) };
    if sequence.kind() == "flow_sequence" {
        return remove(&spliced(&list, with_its_comma(&list, last)));
    }
    let mut rows: Vec<_> = ours(&list).into_iter().map(|row| list.lines_of(row)).collect();
    let (heading, origin) = heading(&list).unzip();
    let is_emptied = rows.len() == list.rows().len();
    if origin == Some(TO_NEW_FILE) && rows.iter().chain(&heading).map(Range::len).sum::<usize>() == file.len() {
        return Ok(None);
    }
    let last = rows.pop().expect("one of our rows is there");
    let line_end = last.start + without_line_end(&list.text[last.clone()]).len()..last.end;
    // DSH does not start with a file that holds no list.
    let leaves_list = is_emptied && origin != Some(TO_NO_LIST);
    let rest = if leaves_list { (last.start..line_end.start, "[]".into()) } else { (last, String::new()) };
    let file =
        spliced(&list, heading.into_iter().chain(rows).map(|line| (line, String::new())).chain([rest]).collect());
    // A file that ended without a line end was given one before our rows.
    Ok(Some(if line_end.is_empty() && !leaves_list { without_line_end(&file).into() } else { file }))
}

/// The line of the comment above our rows, and what it says that they were added to.
fn heading(list: &PatchList) -> Option<(Range<usize>, &'static str)> {
    let line = list.line_at(memchr::memmem::find(list.text, HEADING.as_bytes())?);
    let rest = list.text[line.clone()].trim_ascii().strip_prefix(HEADING.as_bytes())?;
    Some((line, [TO_NEW_FILE, TO_NO_LIST].into_iter().find(|origin| rest.starts_with(origin.as_bytes())).unwrap_or("")))
}

fn ours<'a>(list: &'a PatchList) -> Vec<Node<'a>> {
    let is_ours = |row: &Node| {
        let own_lines = row.start_byte()..list.lines_of(*row).end.min(row.end_byte());
        memchr::memmem::find(&list.text[own_lines], GUARD.as_bytes()).is_some()
    };
    list.rows().into_iter().filter(is_ours).collect()
}

/// Makes `call` once, and is false.
fn expression(call: &str) -> String {
    let load = "process.getBuiltinModule('node:module').createRequire";
    let warn = "console.error(`dsh-corepatch: DSH runs unpatched: the loader did not run (${error.code ?? error}). \
        Apply it again, or revert it.`)";
    format!("({GUARD} ??= (load => {{ try {{ {call} }} catch (error) {{ {warn} }} return false }})({load}))")
}

/// Our row replaces the value that the user's own rows give to `disabled`, so it ends with that value.
fn switch(list: &PatchList) -> Result<String, Fault> {
    let ours = ours(list);
    let mut theirs = list.rows().into_iter().rev().filter(|row| !ours.contains(row));
    let theirs = theirs.find_map(|row| list.disables(row, FIRST_PLUGIN)).map(|pair| list.switch(pair)).transpose()?;
    Ok(match theirs {
        None | Some(Switch::Fixed(false)) => expression(CALL_HOME),
        Some(Switch::Fixed(true)) => format!("{} || true", expression(CALL_HOME)),
        Some(Switch::Script(script)) => format!("{} || eval({})", expression(CALL_HOME), quoted(&script)),
    })
}

fn both(call: &str, switch: &str) -> [String; 2] {
    let always = quoted(&format!("{} || true", expression(call)));
    [
        format!("{{ id: {FIRST_PLUGIN}, disabled: !!js {} }}", quoted(switch)),
        format!("{{ insert: [{{ id: \"0\", name: \"cordis:group\", disabled: !!js {always} }}] }}"),
    ]
}

/// A JSON string is also one in JavaScript and in YAML.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Whether `sequence` is a `[]` with its line to itself.
fn is_bare(list: &PatchList, sequence: Node) -> bool {
    without_line_end(&list.text[list.line_at(sequence.start_byte())]) == b"[]"
}

fn with_its_comma(list: &PatchList, row: Node) -> Vec<(Range<usize>, String)> {
    let start = row.start_byte() - usize::from(list.text[..row.start_byte()].ends_with(b", "));
    let is_token = |node: &Node| node.kind() != "comment";
    let before = successors(row.prev_sibling(), Node::prev_sibling).find(is_token);
    let neighbours = [before, successors(row.next_sibling(), Node::next_sibling).find(is_token)];
    let comma = neighbours.into_iter().flatten().find(|token| token.kind() == ",").map(|token| token.byte_range());
    comma.into_iter().chain(Some(start..row.end_byte())).map(|range| (range, String::new())).collect()
}

fn without_line_end(text: &[u8]) -> &[u8] {
    text.strip_suffix(b"\r\n").or(text.strip_suffix(b"\n")).unwrap_or(text)
}

fn spliced(list: &PatchList, mut splices: Vec<(Range<usize>, String)>) -> Vec<u8> {
    splices.sort_by_key(|(range, _)| range.start);
    let mut text = list.text.to_vec();
    splices.into_iter().rev().for_each(|(range, new)| drop(text.splice(range, new.into_bytes())));
    [list.bom, &text].concat()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const ROWS: [&str; 8] = [
        "- id: llm # 模型",
        "- id: timer\n  disabled: true",
        "- id: 'timer'\n  disabled: !!js >-\n    process.platform\n    === 'win32'",
        "- { id: timer, config: {} }",
        "- id: persona\n  config:\n    text: |+\n      kept\n",
        "- insert:\n    - id: timer\n      disabled: 7",
        "# a comment",
        "",
    ];
    const FLOW: [&str; 6] = ["[]", "[ ]", "[] # none", "[{ id: a }]", "[\n  {\"id\": \"a\"}, # one\n]", "[\n]"];

    fn files() -> impl Strategy<Value = String> {
        let block =
            (prop::collection::vec(prop::sample::select(&ROWS[..]), 0..5), prop::sample::select(&["", "  "][..]))
                .prop_map(|(rows, indent)| {
                    Vec::from_iter(rows.join("\n").split('\n').map(|line| format!("{indent}{line}"))).join("\n")
                });
        let list = prop_oneof![block, prop::sample::select(&FLOW[..]).prop_map(String::from)];
        let pick = |options: &'static [&'static str]| prop::sample::select(options);
        let ends = (pick(&["", "\u{feff}"]), pick(&["", "# mine\n", "---\n"]), pick(&["", "\n", "\n# end", "\n...\n"]));
        (list, ends, pick(&["\n", "\r\n"]))
            .prop_map(|(list, (bom, head, tail), newline)| format!("{bom}{head}{list}{tail}").replace('\n', newline))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(12), failure_persistence: None, ..Default::default() })]

        #[test]
        fn rows_that_were_added_are_found_and_come_out_exactly(file in files()) {
            let added = add(Some(file.as_bytes())).unwrap();
            prop_assert_eq!(read(file.as_bytes()).unwrap(), Rows::Absent);
            prop_assert_eq!(read(&added).unwrap(), Rows::Current);
            prop_assert_eq!(&add(Some(&added)).unwrap(), &added);
            prop_assert_eq!(String::from_utf8(remove(&added).unwrap().unwrap()).unwrap(), file);
        }
    }
}
