//! An edit as the planner sees it: what to find, what to do, and under which conditions.

use std::fmt;

use crate::syntax::Pattern;
use crate::syntax::imports::Keyword;
use crate::syntax::operation::Operation;

pub struct Edit {
    /// Completes "cannot …".
    pub why: String,
    /// Empty for a companion's edit outside the packages.
    pub packages: Vec<String>,
    pub guards: Vec<Guard>,
    pub action: Action,
    /// Text that a package's code holds once this edit is in it.
    pub probe: Option<String>,
}

pub enum Guard {
    OnlyInSource,
    OnlyInBuild,
    When(Condition),
    Unless(Condition),
    /// Upstream has made the edit itself.
    Upstream(Condition),
    /// A premise, without which the edit fails.
    Needs(Condition),
}

pub enum Action {
    Create {
        path: String,
        contents: Contents,
    },
    /// With no step, the edit only carries a probe for a section of our own text.
    Change {
        search: Search,
        steps: Vec<Step>,
    },
}

pub enum Contents {
    Template(String),
    /// Of another file in the target.
    Copy(String),
}

/// What is done at each match, in the order in which the results appear in the file.
pub enum Step {
    Splice { operation: Operation, capture: String, template: String },
    Name { keyword: Keyword, name: String, from: Option<String> },
}

pub struct Search {
    /// Empty for all of the package's code.
    pub files: Vec<String>,
    /// Text that a recorded log in the file's folder must hold.
    pub beside: Option<String>,
    pub pattern: Pattern,
    pub count: Count,
}

/// A fact about a package: the edit's own, unless it names another.
pub struct Condition {
    pub package: Option<String>,
    pub search: Search,
}

/// How many matches are right.
#[derive(Clone, Copy, serde::Deserialize)]
#[serde(try_from = "toml::Value")]
pub enum Count {
    Exactly(usize),
    AtLeast(usize),
}

/// Edits to tests, docs or fixtures that land together or are skipped together.
pub struct Companion {
    pub why: String,
    /// What to do by hand when it is skipped.
    pub otherwise: String,
    /// The recipes that must all be in, its own first.
    pub with: Vec<String>,
    pub without: Vec<String>,
    pub guards: Vec<Guard>,
    pub edits: Vec<Edit>,
}

/// Code that must be gone from every package once a fix is made.
pub struct Leftover {
    pub why: String,
    pub search: Search,
}

impl Edit {
    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.guards.iter().filter_map(|guard| match guard {
            Guard::OnlyInSource | Guard::OnlyInBuild => None,
            Guard::When(test) | Guard::Unless(test) | Guard::Upstream(test) | Guard::Needs(test) => Some(test),
        })
    }

    pub fn search(&self) -> Option<&Search> {
        match &self.action {
            Action::Create { .. } => None,
            Action::Change { search, .. } => Some(search),
        }
    }

    pub fn steps(&self) -> &[Step] {
        match &self.action {
            Action::Create { .. } => &[],
            Action::Change { steps, .. } => steps,
        }
    }

    pub fn created(&self) -> Option<&str> {
        match &self.action {
            Action::Create { path, .. } => Some(path),
            Action::Change { .. } => None,
        }
    }
}

impl Count {
    pub fn allows(self, found: usize) -> bool {
        match self {
            Self::Exactly(expected) => found == expected,
            Self::AtLeast(least) => found >= least,
        }
    }
}

impl TryFrom<toml::Value> for Count {
    type Error = &'static str;

    fn try_from(written: toml::Value) -> Result<Self, Self::Error> {
        let exactly = || written.as_integer()?.try_into().ok().map(Self::Exactly);
        let at_least = || written.as_str()?.strip_suffix('+')?.parse().ok().map(Self::AtLeast);
        exactly().or_else(at_least).ok_or("a count is a number such as 2, or a minimum such as \"2+\"")
    }
}

impl fmt::Display for Count {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exactly(expected) => write!(out, "{expected}"),
            Self::AtLeast(least) => write!(out, "at least {least}"),
        }
    }
}
