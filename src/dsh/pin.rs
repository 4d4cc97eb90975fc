//! `upstream-pin.toml`: the upstream tags we know, and how far each has been checked.

use std::sync::LazyLock;

use include_dir::File;
use serde::{Deserialize, Serialize};

use crate::built_in::{PATCHES, QUERIES};
use crate::tree::{Commit, blob_id};

pub static PIN: LazyLock<Pin> = LazyLock::new(|| Pin::read(include_str!("../../upstream-pin.toml"), &recipes_hash()));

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
    #[serde(flatten)]
    pub run: GateRun,
}

/// A run of upstream's gates on one tag with the default fixes. Only a verified tag has one.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all(deserialize = "kebab-case"))]
pub struct GateRun {
    /// The commands that passed.
    pub gates: Vec<String>,
    pub gates_not_run: Vec<String>,
    #[serde(skip_serializing)]
    recipes: String,
    /// The git tree that they were run on.
    #[serde(skip_serializing)]
    pub tree: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TagStatus {
    Verified,
    Applied,
}

impl Pin {
    /// The pin, less each claim that was made for other `recipes`.
    fn read(text: &str, recipes: &str) -> Self {
        let mut pin: Self = toml::from_str(text).expect("the embedded pin is valid");
        for tag in pin.tags.iter_mut().filter(|tag| tag.status == TagStatus::Verified && tag.run.recipes != recipes) {
            tag.status = TagStatus::Applied;
            tag.note = format!("upstream's gates were run on earlier recipes, not on these ({recipes})");
            tag.run = GateRun::default();
        }
        pin
    }

    /// The entry for this commit, however it was named.
    pub fn of(&self, commit: &Commit) -> Option<&PinnedTag> {
        self.tags.iter().find(|tag| tag.commit == commit.id)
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

fn recipes_hash() -> String {
    let in_folders = PATCHES.dirs().chain([&QUERIES]).flat_map(|folder| folder.files());
    hash_of(in_folders.chain(PATCHES.get_file("series.toml")))
}

fn hash_of<'a>(files: impl Iterator<Item = &'a File<'a>>) -> String {
    let mut lines: Vec<_> =
        files.map(|file| format!("{} {}", file.path().display(), blob_id(file.contents()))).collect();
    lines.sort();
    blob_id(lines.join("\n"))[..12].into()
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERIFIED: &str = r#"
        repository = "upstream"
        default-tag = "v1"
        tag = [{ name = "v1", commit = "c", status = "verified", note = "passed", recipes = "old", gates = ["test"] }]
    "#;

    #[test]
    fn other_recipes_withdraw_the_claim_and_its_gates() {
        let standing = &Pin::read(VERIFIED, "old").tags[0];
        assert_eq!((standing.status, standing.run.gates.len()), (TagStatus::Verified, 1));
        let withdrawn = &Pin::read(VERIFIED, "new").tags[0];
        assert_eq!((withdrawn.status, withdrawn.run.gates.len()), (TagStatus::Applied, 0));
        assert!(withdrawn.note.ends_with("not on these (new)"));
    }

    #[test]
    fn the_hash_follows_each_name_and_byte_but_not_their_order() {
        let hash = |files: &[(&str, &str)]| {
            hash_of(Vec::from_iter(files.iter().map(|(path, text)| File::new(path, text.as_bytes()))).iter())
        };
        let original = hash(&[("a", "1"), ("b", "2")]);
        assert_eq!(hash(&[("b", "2"), ("a", "1")]), original);
        for changed in [&[("a", "1"), ("b", "3")][..], &[("a", "1"), ("c", "2")], &[("a", "1")]] {
            assert_ne!(hash(changed), original);
        }
    }
}
