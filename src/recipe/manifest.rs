//! The TOML of a recipe, as written. docs/recipes.md describes each key.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::Count;
use crate::syntax::SITE;

/// `series.toml`
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Series {
    pub order: Vec<String>,
    pub optional_packages: Vec<String>,
    pub cites_lines: Vec<String>,
    pub lookalike: BTreeMap<String, Spanned<Condition>>,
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
    #[serde(default)]
    pub completes: Vec<Spanned<String>>,
    #[serde(default)]
    pub fact: BTreeMap<String, Spanned<Condition>>,
    pub edit: Vec<Spanned<Edit>>,
    #[serde(default)]
    pub leftover: Vec<Spanned<Leftover>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Leftover {
    pub why: String,
    pub site: String,
}

/// `<fix>/companions.toml`
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Companions {
    pub companion: Vec<Spanned<Companion>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Companion {
    pub why: String,
    pub otherwise: String,
    #[serde(default)]
    pub with: Vec<String>,
    #[serde(default)]
    pub without: Vec<String>,
    pub when: Option<Condition>,
    pub unless: Option<Condition>,
    pub edit: Vec<Spanned<Edit>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Edit {
    pub why: String,
    pub probe: Option<String>,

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
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Only {
    Source,
    Build,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Condition {
    pub package: Option<String>,
    pub files: Names,
    pub site: Option<String>,
    pub mentions: Option<String>,
    pub count: Option<Count>,
}

/// One string or a list of them.
#[derive(Default, Deserialize)]
#[serde(from = "OneOr<Vec<String>>")]
pub struct Names(pub Vec<String>);

/// A template for [`SITE`], or a table of them by capture.
#[derive(Default, Deserialize)]
#[serde(from = "OneOr<BTreeMap<String, String>>")]
pub struct Templates(pub BTreeMap<String, String>);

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
