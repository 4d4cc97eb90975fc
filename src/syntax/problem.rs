//! Why a text cannot be edited as asked.

use serde::Serialize;

use super::Excerpt;

const MOST_CANDIDATES: usize = 100;

#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub cause: String,
    pub candidates: Vec<Excerpt>,
}

impl Problem {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), candidates: vec![] }
    }

    pub fn showing(mut self, candidates: impl IntoIterator<Item = Excerpt>) -> Self {
        self.candidates.extend(candidates.into_iter().take(MOST_CANDIDATES));
        self.candidates.dedup_by(|a, b| (&a.file, a.line) == (&b.file, b.line));
        self
    }
}
