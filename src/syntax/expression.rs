//! A regular expression that is compiled on first use, since most runs never get to most of them.

use std::sync::OnceLock;

use regex::Regex;

pub struct Expression {
    pub source: String,
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

impl Expression {
    pub fn new(source: impl Into<String>) -> Self {
        Self { source: source.into(), compiled: OnceLock::new() }
    }

    pub fn check(&self) -> Result<&Regex, &regex::Error> {
        self.compiled.get_or_init(|| Regex::new(&self.source)).as_ref()
    }

    pub fn regex(&self) -> &Regex {
        self.check().expect("checked on load, or by the tests if built in")
    }

    /// The names of its groups.
    pub fn captures(&self) -> impl Iterator<Item = &str> {
        let groups = self.source.split("(?").skip(1).filter_map(|rest| rest.trim_start_matches('P').strip_prefix('<'));
        groups.filter_map(|rest| Some(rest.split_once('>')?.0))
    }
}
