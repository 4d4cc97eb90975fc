//! One text file, parsed a statement or a class member at a time and only where it is looked at.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use tree_sitter::{Language, Node};

use super::part::{self, Part};
use super::{Error, lineage};

const BOM: &str = "\u{feff}";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Grammar {
    /// Built JavaScript too, so that one query serves both.
    TypeScript,
    Tsx,
    Json,
    /// Only to check what goes into a build.
    JavaScript,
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
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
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

impl Encoding {
    /// `text` as it belongs on disk.
    pub fn encode(self, text: Arc<String>) -> Arc<String> {
        let text = if self.crlf { text.replace('\n', "\r\n").into() } else { text };
        if self.bom { format!("{BOM}{text}").into() } else { text }
    }
}

pub struct Document {
    pub path: String,
    pub text: Arc<String>,
    pub encoding: Encoding,
    /// What edits have written, in order. It stays as its templates have it until the file is fitted.
    pub(super) new: Vec<Range<usize>>,
    parts: OnceLock<Vec<Part>>,
    whole: OnceLock<Part>,
}

impl Document {
    pub fn new(path: &str, text: impl Into<String>, encoding: Encoding) -> Self {
        let (new, parts, whole) = Default::default();
        Self { path: path.into(), text: text.into().into(), encoding, new, parts, whole }
    }

    pub fn copied_to(&self, path: &str) -> Self {
        Self { text: self.text.clone(), new: self.new.clone(), ..Self::new(path, "", self.encoding) }
    }

    /// The same, with every byte taken as written by an edit.
    pub fn all_new(self) -> Self {
        let all = 0..self.text.len();
        Self { new: vec![all], ..self }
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

    pub fn grammar(&self) -> Option<Grammar> {
        Grammar::of(&self.path)
    }

    pub fn is_code(&self) -> bool {
        matches!(self.grammar(), Some(Grammar::TypeScript | Grammar::Tsx))
    }

    /// The syntax tree of the whole file. Prose has none.
    pub fn root(&self) -> Option<Node<'_>> {
        let whole = match self.parts() {
            [only] => only,
            _ => self.whole.get_or_init(|| Part::new(0..self.text.len(), None)),
        };
        whole.root(self)
    }

    /// The tree of each part whose text is `wanted`, parsed as the iterator is read.
    pub fn roots(&self, wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = Node<'_>> {
        self.parts().iter().filter(move |part| part.is_wanted(self, &wanted)).filter_map(|part| part.root(self))
    }

    /// The same at once, in those top-level statements whose text is `promising`.
    pub fn roots_within(&self, promising: impl Fn(&str) -> bool, wanted: impl Fn(&str) -> bool) -> Vec<Node<'_>> {
        let statements = part::by_statement(self.parts()).filter(|(range, _)| promising(&self.text[range.clone()]));
        let parts = statements.flat_map(|(_, parts)| parts).filter(|part| part.is_wanted(self, &wanted));
        // Two threads that want the same parts share them out, or one would wait behind the other all the way.
        let parts = Vec::from_iter(parts.inspect(|part| part.parse_unless_begun(self)));
        parts.into_iter().filter_map(|part| part.root(self)).collect()
    }

    /// The smallest node that spans `range`.
    pub fn node_at(&self, range: &Range<usize>) -> Option<Node<'_>> {
        self.root_at(range)?.descendant_for_byte_range(range.start, range.end)
    }

    /// Whether `range` lies within text that the grammar could make nothing of.
    pub fn is_in_error(&self, range: &Range<usize>) -> bool {
        self.root_at(range).is_some_and(|root| root.has_error())
            && self.node_at(range).is_some_and(|node| lineage(node).any(|(parent, _)| parent.is_error()))
    }

    /// The tree of the part that holds `range`.
    fn root_at(&self, range: &Range<usize>) -> Option<Node<'_>> {
        let part = &self.parts()[part::index_at(self.parts(), range.start)];
        if range.end <= part.range.end { part.root(self) } else { self.root() }
    }

    pub fn source(&self, node: Node) -> &str {
        &self.text[node.byte_range()]
    }

    pub(super) fn parts(&self) -> &[Part] {
        self.parts.get_or_init(|| part::split(self))
    }

    pub(super) fn with_parts(self, parts: Vec<Part>) -> Self {
        Self { parts: parts.into(), ..self }
    }

    /// The line that holds `offset`, without its line end.
    pub fn line_at(&self, offset: usize) -> Range<usize> {
        let start = memchr::memrchr(b'\n', &self.text.as_bytes()[..offset]).map_or(0, |at| at + 1);
        let end = memchr::memchr(b'\n', &self.text.as_bytes()[offset..]).map_or(self.text.len(), |at| offset + at);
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
