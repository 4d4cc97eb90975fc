//! The TOML of a recipe, as written. docs/recipes.md describes each key.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use toml::Spanned;

use crate::syntax::SITE;
use crate::syntax::operation::Operation;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Only {
    Source,
    Build,
}

/// `series.toml`
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Series {
    pub order: Vec<String>,
    pub optional_packages: Vec<String>,
    pub cites_lines: Vec<String>,
}

/// `<fix>/fix.toml`
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub summary: String,
    pub message: Option<String>,
    pub default: Option<bool>,
    #[serde(default)]
    pub needs: Vec<Spanned<String>>,
    #[serde(default)]
    pub uses: Vec<Spanned<String>>,
    pub edit: Vec<Spanned<Edit>>,
}

/// `<fix>/companions.toml`
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Companions {
    pub companion: Vec<Companion>,
}

/// Edits to tests, docs or fixtures that land together or are skipped together.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Companion {
    pub why: String,
    /// What to do by hand when it is skipped.
    pub otherwise: String,
    pub when: Option<Condition>,
    pub edit: Vec<Spanned<Edit>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Edit {
    pub why: String,

    pub package: Names,
    pub files: Names,
    pub beside: Option<String>,

    pub only: Option<Only>,
    pub when: Option<Condition>,
    pub unless: Option<Condition>,
    pub upstream: Option<Condition>,
    pub needs: Vec<Condition>,

    pub site: Option<String>,
    pub text: Option<String>,
    pub regex: Option<String>,
    pub count: Option<Count>,

    pub above: Templates,
    pub before: Templates,
    pub replace: Templates,
    pub append: Templates,
    pub after: Templates,
    pub below: Templates,
    pub remove: Names,
    pub import: Vec<String>,
    pub export: Vec<String>,

    pub create: Option<String>,
    pub from: Option<String>,
    pub copy: Option<String>,

    /// Text that a package's code holds once this edit is in it.
    pub probe: Option<String>,
}

/// A fact about a package's code: the edit's own package, unless it names another.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    pub package: Option<String>,
    pub site: Option<String>,
    pub mentions: Option<String>,
    pub count: Option<Count>,
}

impl Edit {
    /// Each operation with its capture and template, in the order their results appear in the file.
    pub fn operations(&self) -> impl Iterator<Item = (Operation, &str, &str)> {
        use Operation::*;
        let written = [
            (Above, &self.above),
            (Before, &self.before),
            (Replace, &self.replace),
            (Append, &self.append),
            (After, &self.after),
            (Below, &self.below),
        ];
        let removals = self.remove.iter().map(|capture| (Remove, capture, ""));
        written
            .into_iter()
            .flat_map(|(operation, templates)| {
                templates.0.iter().map(move |(capture, template)| (operation, capture.as_str(), template.as_str()))
            })
            .chain(removals)
    }

    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        [&self.when, &self.unless, &self.upstream].into_iter().flatten().chain(&self.needs)
    }

    /// Each package that the edit is made in, or one `None` for an edit outside the packages.
    pub fn packages(&self) -> Vec<Option<&str>> {
        if self.package.is_empty() { vec![None] } else { self.package.iter().map(Some).collect() }
    }

    pub fn suits(&self, is_build: bool) -> bool {
        self.only.is_none_or(|only| (only == Only::Build) == is_build)
    }
}

/// One string or a list of them.
#[derive(Default, Deserialize)]
#[serde(from = "OneOr<Vec<String>>")]
pub struct Names(Vec<String>);

impl Names {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// A template for [`SITE`], or a table of them by capture.
#[derive(Default, Deserialize)]
#[serde(from = "OneOr<BTreeMap<String, String>>")]
pub struct Templates(BTreeMap<String, String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string, or a list or table of strings")]
enum OneOr<Many> {
    One(String),
    Many(Many),
}

impl From<OneOr<Vec<String>>> for Names {
    fn from(written: OneOr<Vec<String>>) -> Self {
        Self(match written {
            OneOr::One(name) => vec![name],
            OneOr::Many(names) => names,
        })
    }
}

impl From<OneOr<BTreeMap<String, String>>> for Templates {
    fn from(written: OneOr<BTreeMap<String, String>>) -> Self {
        Self(match written {
            OneOr::One(template) => BTreeMap::from([(SITE.into(), template)]),
            OneOr::Many(templates) => templates,
        })
    }
}

/// How many matches are right: `2` or `"2+"`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "toml::Value")]
pub enum Count {
    Exactly(usize),
    AtLeast(usize),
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
