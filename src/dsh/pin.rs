//! `upstream-pin.toml`: the upstream tags we know, and how far each has been checked.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::tree::Commit;

pub static PIN: LazyLock<Pin> =
    LazyLock::new(|| toml::from_str(include_str!("../../upstream-pin.toml")).expect("the embedded pin is valid"));

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Pin {
    pub repository: String,
    pub default_tag: String,
    #[serde(rename = "tag")]
    pub tags: Vec<PinnedTag>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct PinnedTag {
    pub name: String,
    pub commit: String,
    pub status: TagStatus,
    pub note: String,
    /// Upstream's commands that passed on this tag with the default fixes.
    #[serde(default)]
    pub gates: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TagStatus {
    Verified,
    Applied,
    Untested,
}

impl Pin {
    /// The entry for this commit, however it was named.
    pub fn of(&self, commit: &Commit) -> Option<&PinnedTag> {
        self.tags.iter().find(|tag| tag.commit == commit.id.to_string())
    }

    /// The pinned tag that `spelling` names.
    pub fn tag(&self, spelling: &str) -> Option<&PinnedTag> {
        self.tags.iter().find(|tag| version_of(&tag.name) == version_of(spelling))
    }
}

/// `1.2.3`, from any of `dsh-v1.2.3`, `v1.2.3` and `1.2.3`.
pub fn version_of(tag: &str) -> &str {
    let unprefixed = tag.strip_prefix("dsh-").unwrap_or(tag);
    unprefixed.strip_prefix('v').filter(|version| version.starts_with(|c: char| c.is_ascii_digit())).unwrap_or(tag)
}
