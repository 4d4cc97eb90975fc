//! Undo data: for each patched folder, the pristine text of every file that we changed there.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Error;
use crate::tree::blob_id;
use crate::tree::{Disk, Tree, unless_missing};

/// Every later release must open every earlier format; tests/fixtures/undo holds one of each.
pub const FORMAT: u32 = 1;

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub format: u32,
    /// For whoever reads the file. A receipt is matched to a folder by its hashes.
    pub root: String,
    pub fixes: Vec<String>,
    pub files: Vec<PatchedFile>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct PatchedFile {
    pub path: String,
    /// `None` for a file that we added.
    pub pristine: Option<String>,
    /// The blob id of what we wrote. `pristine` is used only while the file still has it.
    pub patched: String,
}

pub fn receipt_path(state: &Path, root: &Path) -> PathBuf {
    state.join("undo").join(format!("{}.json", blob_id(root.as_os_str().as_encoded_bytes())))
}

pub fn load<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let Some(bytes) = unless_missing(fs::read(path)).with_context(|| format!("cannot read {}", path.display()))? else {
        return Ok(None);
    };
    let unusable = |problem: String| Error::BadUndoData { path: path.into(), problem };
    let Versioned { format } = serde_json::from_slice(&bytes).map_err(|error| unusable(error.to_string()))?;
    if format != FORMAT {
        return Err(unusable(format!("it has format {format}, and this release reads format {FORMAT}")).into());
    }
    Ok(serde_json::from_slice(&bytes).map_err(|error| unusable(error.to_string()))?)
}

/// The receipt of another folder that fits this one in every file: it was moved or copied from there.
pub fn adopt(state: &Path, disk: &Disk) -> Option<Receipt> {
    let receipts =
        fs::read_dir(state.join("undo")).ok()?.flatten().filter_map(|entry| load::<Receipt>(&entry.path()).ok()?);
    let fits =
        |file: &PatchedFile| disk.read(&file.path).ok().flatten().is_some_and(|bytes| blob_id(bytes) == file.patched);
    receipts
        .filter(|receipt| !receipt.files.is_empty() && receipt.files.iter().all(fits))
        .max_by_key(|receipt| receipt.files.len())
}
