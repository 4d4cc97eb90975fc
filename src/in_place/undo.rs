//! Undo data. A record is matched to files by their hashes, so it serves wherever they have gone.
//!
//! | In the state folder | Holds |
//! |---|---|
//! | `records/<id>.json` | what one `apply` did to one folder |
//! | `originals/<id>` | a file as it was before |
//! | `last/<id of a place>` | the id of the record last applied there |
//! | `last/<id of an argument>` | the id of the place that it named, which an upgrade may change |
//! | `undo/*.json` | format 1, which is only read |
//!
//! An id is a git blob id. Records and originals are named for their own bytes, which is how damage shows.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::transaction::Write;
use super::{Selection, Unusable};
use crate::tree::blob_id;

/// Every later release must open every earlier format; tests/fixtures/undo holds one of each.
pub const FORMAT: u32 = 2;
const FORMAT_1_DEFAULTS: [&str; 4] = ["explain-rejection", "narrow-schema", "accept-redundant", "offer-neutral-value"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    pub root: String,
    #[serde(default)]
    pub choice: Selection,
    pub fixes: Vec<String>,
    pub files: Vec<PatchedFile>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PatchedFile {
    pub path: String,
    /// The id of the original, or `None` for a file that we added. Format 1 has the text itself here.
    pub pristine: Option<String>,
    /// The id of what we wrote.
    pub patched: String,
}

#[derive(Default)]
pub struct Archive {
    dir: PathBuf,
    /// By id.
    pub records: BTreeMap<String, Record>,
    pub unusable: Vec<Unusable>,
    /// The originals that records of format 1 brought with them.
    inline: HashMap<String, String>,
}

impl Archive {
    pub fn load(dir: &Path) -> Self {
        let mut archive = Self { dir: dir.into(), ..Self::default() };
        for path in ["records", "undo"].into_iter().flat_map(|name| files_ending(&dir.join(name), ".json")) {
            match load(&path, path.starts_with(dir.join("records"))) {
                Ok(record) => {
                    let record = archive.migrate(record);
                    archive.records.insert(id_in_name(&path).into(), record);
                }
                Err(unusable) => archive.unusable.push(unusable),
            }
        }
        archive
    }

    fn migrate(&mut self, mut record: Record) -> Record {
        if record.format == 1 {
            for pristine in record.files.iter_mut().filter_map(|file| file.pristine.as_mut()) {
                let id = blob_id(&pristine);
                self.inline.insert(id.clone(), std::mem::replace(pristine, id));
            }
            if record.fixes != FORMAT_1_DEFAULTS {
                record.choice.only = record.fixes.clone();
            }
        }
        record
    }

    pub fn original(&self, id: &str) -> Result<String, Unusable> {
        let path = self.dir.join("originals").join(id);
        let read = || checked(fs::read_to_string(&path)?, id);
        let original = self.inline.get(id).cloned().map_or_else(read, Ok);
        original.map_err(|error: anyhow::Error| Unusable { problem: error.to_string(), path })
    }

    /// The id of the record last applied at `place`, or else to whatever `argument` named then.
    pub fn last(&self, place: &str, argument: Option<&str>) -> Option<String> {
        let follow = |id: String| fs::read_to_string(self.pointer(&id)).ok();
        follow(blob_id(place)).or_else(|| follow(follow(argument_id(argument?))?))
    }

    /// The writes that store `record` as the last at `place`, less those that are already made.
    pub fn store(
        &self,
        record: &Record,
        originals: &[&str],
        place: &str,
        argument: Option<&str>,
    ) -> Result<Vec<Write>> {
        let text = serde_json::to_string_pretty(record)?;
        let id = blob_id(&text);
        let originals = originals.iter().map(|text| (self.dir.join("originals").join(blob_id(text)), text.to_string()));
        let mut files: BTreeMap<_, _> = originals.collect();
        files.insert(self.dir.join("records").join(format!("{id}.json")), text);
        files.insert(self.pointer(&blob_id(place)), id);
        files.extend(argument.map(|argument| (self.pointer(&argument_id(argument)), blob_id(place))));
        files.retain(|path, text| !fs::read(path).is_ok_and(|held| held == text.as_bytes()));
        Ok(files.into_iter().map(|(path, text)| Write { path, text: Some(text), within: self.dir.clone() }).collect())
    }

    /// The writes that forget the choice. Records stay, since a copy of the files may be anywhere.
    pub fn forget(&self, place: &str, argument: Option<&str>) -> Vec<Write> {
        let pointers = [blob_id(place)].into_iter().chain(argument.map(argument_id)).map(|id| self.pointer(&id));
        pointers.filter(|path| path.exists()).map(|path| Write { path, text: None, within: self.dir.clone() }).collect()
    }

    fn pointer(&self, id: &str) -> PathBuf {
        self.dir.join("last").join(id)
    }
}

fn argument_id(argument: &str) -> String {
    blob_id(format!("argument {argument}"))
}

pub fn files_ending(dir: &Path, suffix: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.to_string_lossy().ends_with(suffix)).collect()
}

/// A record or a journal. Those of format 1 are not named for their bytes.
pub fn load<T: DeserializeOwned>(path: &Path, is_named_for_bytes: bool) -> Result<T, Unusable> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let read = || {
        let text = fs::read_to_string(path)?;
        let Versioned { format } = serde_json::from_str(&text)?;
        anyhow::ensure!(format <= FORMAT, "it has format {format}, and this release reads up to format {FORMAT}");
        Ok(serde_json::from_str(&if is_named_for_bytes { checked(text, id_in_name(path))? } else { text })?)
    };
    read().map_err(|error: anyhow::Error| Unusable { path: path.into(), problem: error.to_string() })
}

fn id_in_name(path: &Path) -> &str {
    path.file_prefix().and_then(|prefix| prefix.to_str()).unwrap_or_default()
}

fn checked(text: String, id: &str) -> Result<String> {
    anyhow::ensure!(blob_id(&text) == id, "it no longer has the hash that it was stored with");
    Ok(text)
}
