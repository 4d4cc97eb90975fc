//! Parsing, queries, splicing, style and type erasure: text in, text out.

mod document;
mod erase;
mod expression;
mod fit;
pub mod imports;
pub mod operation;
mod outline;
mod part;
mod pattern;
mod predicate;
mod problem;
mod query;
pub mod rewrite;
pub mod sections;
mod shape;
mod site;
pub mod splice;
pub mod style;
mod word;

pub use document::{Document, Encoding, Grammar, line_number};
pub use expression::Expression;
pub use fit::fitted;
pub use part::{errors, parse_like};
pub use pattern::{Excerpt, GAP, Hit, Pattern, placeholders};
pub use predicate::{elements, lineage, tokens};
pub use problem::Problem;
pub use site::{Site, SiteFile, Sites};

/// The capture that an operation applies to unless it names another.
pub const SITE: &str = "site";

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{path} is not UTF-8 text")]
    NotUtf8 { path: String },
    #[error("{file}:{line}: {problem}")]
    BadQuery { file: String, line: usize, problem: String },
}
