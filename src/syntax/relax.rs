//! A form of a query that finds the same nodes and compiles many times faster.
//!
//! For each node kind in a pattern, tree-sitter walks the grammar's parse table to prove that such
//! a tree can exist. For TypeScript that takes longer than parsing every file we read. It skips
//! the proof for a wildcard, so `(kind …)` becomes `(_ …) @kind.kind`, and the kind is compared on
//! each match instead. Only the built-in queries are relaxed, and tests/sites holds each equal to its exact form.

use tree_sitter::Node;

const KIND_CAPTURE: &str = "kind.";
/// tree-sitter drops any further capture of one node without a word.
const CAPTURES_PER_NODE: usize = 3;
/// These are never a node's own kind.
const ABSTRACT_KINDS: [&str; 8] =
    ["_value", "declaration", "expression", "pattern", "primary_expression", "primary_type", "statement", "type"];

/// Each of these holds only if one of its words is in the file.
const WORD_PREDICATES: [&str; 5] = ["#eq?", "#any-of?", "#mentions?", "#in?", "#sees?"];

pub struct Relaxed {
    pub source: String,
    /// The kinds of node at which a match can start.
    pub roots: Vec<String>,
    /// For each pattern, for each of its predicates: the words of which a file must hold one.
    pub words: Vec<Vec<Vec<String>>>,
}

/// `None` unless each pattern is one plain tree, for which wildcards change nothing.
pub fn relax(query: &str) -> Option<Relaxed> {
    let tokens = tokenize(query);
    let is_quantifier = |token: &&str| token.contains(['*', '+', '?']) && !token.starts_with(['"', '#']);
    if tokens.iter().any(is_quantifier)
        || tokens.windows(CAPTURES_PER_NODE).any(|run| run.iter().all(|token| token.starts_with('@')))
    {
        return None;
    }
    let (mut out, mut roots, mut words) = (vec![], vec![], vec![]);
    // For each open parenthesis, the kind that it names.
    let mut open: Vec<Option<&str>> = vec![];
    let mut has_root = false;
    for (index, &token) in tokens.iter().enumerate() {
        let is_kind =
            index > 0 && tokens[index - 1] == "(" && token.starts_with(|c: char| c == '_' || c.is_ascii_alphabetic());
        if is_kind && open.iter().all(Option::is_none) {
            // tree-sitter starts a wildcard's pattern at its first child, if that is a token.
            let first_child = tokens[index + 1..].iter().find(|token| !token.ends_with(':'))?;
            if std::mem::replace(&mut has_root, true)
                || ["_", "program"].contains(&token)
                || first_child.starts_with(['"', '['])
            {
                return None;
            }
            roots.push(token.to_string());
            words.push(vec![]);
        }
        match token {
            "(" => open.push(None),
            _ if is_kind
                && (ABSTRACT_KINDS.contains(&token)
                    || token.contains(|c: char| !c.is_ascii_lowercase() && c != '_')) =>
            {
                return None;
            }
            // A predicate on a capture that only one alternative has also holds where that is missing.
            _ if WORD_PREDICATES.contains(&token) && !tokens.contains(&"[") => {
                words.last_mut()?.extend(plain_words(tokens.get(index + 2..)?))
            }
            _ if is_kind => *open.last_mut()? = Some(token),
            _ => {}
        }
        out.push(if is_kind { "_".into() } else { token.to_string() });
        if token == ")" {
            out.extend(open.pop()?.filter(|kind| *kind != "_").map(|kind| format!("@{KIND_CAPTURE}{kind}")));
            has_root &= !open.is_empty();
        }
    }
    Some(Relaxed { source: out.join(" ") + "\n", roots, words })
}

/// The arguments up to the closing parenthesis, if all are strings without escapes.
fn plain_words(arguments: &[&str]) -> Option<Vec<String>> {
    let word = |token: &&str| {
        Some(token.strip_prefix('"')?.strip_suffix('"')?.to_string()).filter(|word| !word.contains('\\'))
    };
    arguments.iter().take_while(|token| **token != ")").map(word).collect()
}

/// Whether `node` is what the wildcard behind this capture stands for.
pub fn admits(capture: &str, node: Node) -> bool {
    capture.strip_prefix(KIND_CAPTURE).is_none_or(|kind| node.kind() == kind)
}

/// Brackets, strings and words, without the comments.
fn tokenize(query: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (vec![], query.trim_start());
    while let Some(first) = rest.chars().next() {
        let mut is_escaped = false;
        let mut closes_string = |c: char| {
            let closes = c == '"' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            closes
        };
        let length = match first {
            ';' => rest.find('\n'),
            '"' => rest[1..].find(&mut closes_string).map(|at| at + 2),
            '(' | ')' | '[' | ']' => Some(1),
            _ => rest.find(|c: char| c.is_whitespace() || "()[]\";".contains(c)),
        };
        let (token, after) = rest.split_at(length.unwrap_or(rest.len()));
        tokens.extend((first != ';').then_some(token));
        rest = after.trim_start();
    }
    tokens
}
