//! One text file and its syntax tree.

use std::ops::Range;
use std::sync::OnceLock;

use tree_sitter::{InputEdit, Language, Node, Parser, Point, Tree};

use super::Error;

const BOM: &str = "\u{feff}";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Grammar {
    /// Built JavaScript too, so that one query serves both.
    TypeScript,
    Tsx,
    Json,
}

impl Grammar {
    pub fn of(path: &str) -> Option<Self> {
        match path.rsplit_once('.')?.1 {
            "ts" | "mts" | "cts" | "js" | "mjs" | "cjs" => Some(Self::TypeScript),
            "tsx" | "jsx" => Some(Self::Tsx),
            "json" => Some(Self::Json),
            _ => None,
        }
    }

    pub fn language(self) -> Language {
        Language::new(match self {
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Json => tree_sitter_json::LANGUAGE,
        })
    }
}

/// How a file was saved. Set aside on reading and put back on writing, so that no edit has to care.
#[derive(Clone, Copy, Default)]
pub struct Encoding {
    pub bom: bool,
    /// Every line ends in CRLF. Mixed line ends stay in the text as they are.
    pub crlf: bool,
}

pub struct Document {
    pub path: String,
    pub text: String,
    pub encoding: Encoding,
    tree: OnceLock<Option<Tree>>,
}

impl Document {
    pub fn new(path: &str, text: String, encoding: Encoding) -> Self {
        Self { path: path.into(), text, encoding, tree: OnceLock::new() }
    }

    pub fn decode(path: &str, bytes: Vec<u8>) -> Result<Self, Error> {
        let mut text = String::from_utf8(bytes).map_err(|_| Error::NotUtf8 { path: path.into() })?;
        let mut line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).peekable();
        let crlf = line_ends.peek().is_some() && line_ends.all(|at| text[..at].ends_with('\r'));
        let bom = text.starts_with(BOM);
        if crlf {
            text = text.replace("\r\n", "\n");
        }
        if bom {
            text.drain(..BOM.len());
        }
        Ok(Self::new(path, text, Encoding { bom, crlf }))
    }

    /// The file's contents as they belong on disk.
    pub fn encode(&self) -> String {
        let text = if self.encoding.crlf { self.text.replace('\n', "\r\n") } else { self.text.clone() };
        if self.encoding.bom { BOM.to_string() + &text } else { text }
    }

    pub fn grammar(&self) -> Option<Grammar> {
        Grammar::of(&self.path)
    }

    pub fn is_code(&self) -> bool {
        matches!(self.grammar(), Some(Grammar::TypeScript | Grammar::Tsx))
    }

    /// The root of the syntax tree, parsed on first use. Prose has none.
    pub fn root(&self) -> Option<Node<'_>> {
        self.tree.get_or_init(|| self.parse(None)).as_ref().map(Tree::root_node)
    }

    /// The smallest node that spans `range`.
    pub fn node_at(&self, range: &Range<usize>) -> Option<Node<'_>> {
        self.root()?.descendant_for_byte_range(range.start, range.end)
    }

    pub fn source(&self, node: Node) -> &str {
        &self.text[node.byte_range()]
    }

    /// The document with `text` instead, parsed again only around `changes`: each an old range and its new one, in order.
    pub fn revised(&self, text: String, changes: &[(Range<usize>, Range<usize>)]) -> Self {
        let revised = Self::new(&self.path, text, self.encoding);
        let Some(Some(mut tree)) = self.tree.get().cloned() else { return revised };
        for (old, new) in changes {
            let start = advance(Point::default(), &revised.text[..new.start]);
            tree.edit(&InputEdit {
                start_byte: new.start,
                old_end_byte: new.start + old.len(),
                new_end_byte: new.end,
                start_position: start,
                old_end_position: advance(start, &self.text[old.clone()]),
                new_end_position: advance(start, &revised.text[new.clone()]),
            });
        }
        Self { tree: OnceLock::from(revised.parse(Some(&tree))), ..revised }
    }

    fn parse(&self, previous: Option<&Tree>) -> Option<Tree> {
        let mut parser = Parser::new();
        parser.set_language(&self.grammar()?.language()).expect("the bundled grammars suit the bundled tree-sitter");
        parser.parse(&self.text, previous)
    }

    /// Where the grammar stumbles. Valid upstream files have such places, so only new ones count.
    pub fn parse_errors(&self) -> Vec<Range<usize>> {
        let mut errors = vec![];
        let mut pending = Vec::from_iter(self.root());
        while let Some(node) = pending.pop() {
            if node.is_error() || node.is_missing() {
                errors.push(node.byte_range());
            } else if node.has_error() {
                pending.extend(node.children(&mut node.walk()));
            }
        }
        errors
    }

    /// The line that holds `offset`, without its line end.
    pub fn line_at(&self, offset: usize) -> Range<usize> {
        let start = self.text[..offset].rfind('\n').map_or(0, |at| at + 1);
        let end = self.text[offset..].find('\n').map_or(self.text.len(), |at| offset + at);
        start..start + self.text[start..end].trim_end_matches('\r').len()
    }

    pub fn indent_at(&self, offset: usize) -> &str {
        let line = &self.text[self.line_at(offset)];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    pub fn starts_line(&self, offset: usize) -> bool {
        self.line_at(offset).start + self.indent_at(offset).len() >= offset
    }
}

/// The 1-based number of the line that holds `offset`.
pub fn line_number(text: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() + 1
}

fn advance(from: Point, over: &str) -> Point {
    match over.rfind('\n') {
        Some(last) => Point::new(from.row + line_number(over, last), over.len() - last - 1),
        None => Point::new(from.row, from.column + over.len()),
    }
}
