//! Reading a `cordis.patch.yml`: where its rows are, and what they say of a plugin's `disabled`.

use std::ops::Range;

use tree_sitter::{Node, Parser, Tree};

const BOM: &[u8] = "\u{feff}".as_bytes();

/// What is wrong with the file, and on which line, counted from 0.
#[derive(Debug)]
pub struct Fault(pub usize, pub &'static str);

/// A value of `disabled`.
#[derive(PartialEq)]
pub enum Switch {
    Fixed(bool),
    Script(String),
}

pub struct PatchList<'a> {
    /// The file without its BOM. Offsets count from here.
    pub text: &'a [u8],
    pub bom: &'a [u8],
    tree: Tree,
}

impl<'a> PatchList<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self, Fault> {
        let (bom, text) = file.split_at(if file.starts_with(BOM) { BOM.len() } else { 0 });
        if text.contains(&0) {
            return Err(Fault(0, "it is not UTF-8"));
        }
        // DSH accepts a comment in any code page, and all of YAML's syntax is ASCII.
        let ascii: Vec<_> = text.iter().map(|byte| if byte.is_ascii() { *byte } else { b'x' }).collect();
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_yaml::LANGUAGE.into()).expect("the grammar suits this tree-sitter");
        let list = Self { text, bom, tree: parser.parse(ascii, None).expect("nothing cancels the parser") };
        let root = list.tree.root_node();
        if let Some(error) = descendants(root).find(|node| node.is_error() || node.is_missing()) {
            return Err(Fault(error.start_position().row, "it is not valid YAML"));
        }
        let second_document = children(root).nth(1);
        let other_value = list.value().filter(|_| list.sequence().is_none());
        match second_document.or(other_value).map(|node| node.start_position().row) {
            Some(row) => Err(Fault(row, "it is not one YAML list")),
            None => Ok(list),
        }
    }

    fn value(&self) -> Option<Node<'_>> {
        children(self.tree.root_node()).flat_map(children).find(|node| node.kind().ends_with("_node"))
    }

    /// A `block_sequence` or a `flow_sequence`. A file of only comments has none.
    pub fn sequence(&self) -> Option<Node<'_>> {
        children(self.value()?).find(|node| node.kind().ends_with("_sequence"))
    }

    pub fn rows(&self) -> Vec<Node<'_>> {
        self.sequence().into_iter().flat_map(children).collect()
    }

    /// Where the document ends: at the end of the file, or at a `...`.
    pub fn end(&self) -> usize {
        let marker = descendants(self.tree.root_node()).find(|node| node.kind() == "...");
        marker.map_or(self.text.len(), |marker| marker.start_byte())
    }

    /// The whole lines that a row takes, without the comments that follow them.
    pub fn lines_of(&self, row: Node) -> Range<usize> {
        let is_content = |node: &Node| node.kind() != "comment" && (node.child_count() == 0 || is_scalar(*node));
        let end = descendants(row).filter(is_content).map(|node| node.end_byte()).max().unwrap_or(row.end_byte());
        self.line_at(row.start_byte()).start..self.line_at(self.text[..end].trim_ascii_end().len()).end
    }

    /// The line around `offset`, with its line end.
    pub fn line_at(&self, offset: usize) -> Range<usize> {
        let start = memchr::memrchr(b'\n', &self.text[..offset]).map_or(0, |at| at + 1);
        start..memchr::memchr(b'\n', &self.text[offset..]).map_or(self.text.len(), |at| offset + at + 1)
    }

    pub fn source(&self, node: Node) -> String {
        String::from_utf8_lossy(&self.text[node.byte_range()]).into()
    }

    /// The value to which `row` sets `disabled` on the plugin `id`, if it does.
    pub fn disables<'n>(&self, row: Node<'n>, id: &str) -> Option<Node<'n>> {
        let mapping = descendants(row).find(|node| node.kind().ends_with("_mapping"))?;
        let word = |node: Node| self.source(node).trim_matches(['"', '\'']).to_string();
        let value_of = |key: &str| {
            children(mapping).find(|pair| pair.child_by_field_name("key").is_some_and(|found| word(found) == key))
        };
        let is_for_id = word(value_of("id")?.child_by_field_name("value")?) == id && value_of("insert").is_none();
        value_of("disabled").filter(|_| is_for_id)
    }

    /// Reads a `disabled: …` pair.
    pub fn switch(&self, pair: Node) -> Result<Switch, Fault> {
        let Some(value) = pair.child_by_field_name("value") else { return Ok(Switch::Fixed(false)) };
        let text = children(value).find(|node| is_scalar(*node)).and_then(|scalar| self.unquoted(scalar));
        let is_script = children(value).any(|node| node.kind() == "tag" && self.source(node) == "!!js");
        match text.as_deref() {
            Some(script) if is_script => Ok(Switch::Script(script.into())),
            Some("true" | "True" | "TRUE") => Ok(Switch::Fixed(true)),
            Some("false" | "False" | "FALSE" | "null" | "~") => Ok(Switch::Fixed(false)),
            _ => Err(Fault(value.start_position().row, "this `disabled` is not true, false or a !!js expression")),
        }
    }

    fn unquoted(&self, scalar: Node) -> Option<String> {
        let source = self.source(scalar);
        let lines = source.lines().map(str::trim).skip(usize::from(scalar.kind() == "block_scalar"));
        let is_literal = source.starts_with('|');
        let text = Vec::from_iter(lines).join(if is_literal { "\n" } else { " " });
        match scalar.kind() {
            "double_quote_scalar" => serde_json::from_str(&text).ok(),
            "single_quote_scalar" => Some(text[1..text.len() - 1].replace("''", "'")),
            _ => Some(text.trim_end().into()),
        }
    }
}

fn is_scalar(node: Node) -> bool {
    node.kind().ends_with("_scalar")
}

fn children(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    Vec::from_iter(node.named_children(&mut node.walk())).into_iter().filter(|child| child.kind() != "comment")
}

/// `node` and all below it, in the order of the text.
fn descendants(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut stack = vec![node];
    std::iter::from_fn(move || {
        let next = stack.pop()?;
        stack.extend(Vec::from_iter(next.children(&mut next.walk())).into_iter().rev());
        Some(next)
    })
}
