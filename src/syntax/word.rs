//! A word of a query, ready to be searched for in many texts.

use std::ops::Deref;

use memchr::memmem::Finder;

pub struct Word {
    text: String,
    finder: Box<Finder<'static>>,
}

impl Word {
    pub fn new(text: &str) -> Self {
        Self { text: text.into(), finder: Finder::new(text).into_owned().into() }
    }

    pub fn offsets(&self, text: &str) -> impl Iterator<Item = usize> {
        self.finder.find_iter(text.as_bytes())
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.finder.find(text.as_bytes()).is_some()
    }

    /// False if it is only ever a piece of a longer name.
    pub fn may_be_token_in(&self, text: &str) -> bool {
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        self.offsets(text).any(|at| {
            let (before, after) = (&text[..at], &text[at + self.len()..]);
            // The end of an escape such as `\n` is no part of what follows it.
            let joins_before = before.ends_with(is_in_name) && !before.trim_end_matches(is_in_name).ends_with('\\');
            !(self.starts_with(is_in_name) && joins_before
                || self.ends_with(is_in_name) && after.starts_with(is_in_name))
        })
    }
}

impl Deref for Word {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}
