//! A folder's files set against its undo data. As a [`Tree`], it is the folder as it was before patching.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::undo::{self, PatchedFile, Receipt};
use crate::tree::blob_id;
use crate::tree::{Disk, Entry, Tree, join};

pub struct Survey<'a> {
    pub disk: &'a Disk,
    pub receipt: Option<Receipt>,
    /// The files that are still as we wrote them.
    pub held: BTreeMap<String, PatchedFile>,
    /// The files that are now neither as we found them nor as we wrote them.
    pub diverged: Vec<PatchedFile>,
}

impl<'a> Survey<'a> {
    pub fn take(disk: &'a Disk, state: &Path) -> Result<Self> {
        let own = Self::against(disk, undo::load(&undo::receipt_path(state, disk.root()))?)?;
        match (!own.is_patched()).then(|| undo::adopt(state, disk)).flatten() {
            Some(adopted) => Self::against(disk, Some(adopted)),
            None => Ok(own),
        }
    }

    fn against(disk: &'a Disk, receipt: Option<Receipt>) -> Result<Self> {
        let (mut held, mut diverged) = (BTreeMap::new(), vec![]);
        for file in receipt.iter().flat_map(|receipt| &receipt.files) {
            match disk.read(&file.path)? {
                Some(bytes) if blob_id(&bytes) == file.patched => drop(held.insert(file.path.clone(), file.clone())),
                Some(bytes) if file.pristine.as_ref().is_none_or(|pristine| pristine.as_bytes() != bytes) => {
                    diverged.push(file.clone())
                }
                _ => {}
            }
        }
        Ok(Self { disk, receipt, held, diverged })
    }

    /// Whether the receipt still speaks for this folder. Added files alone are leftovers of a reset or an upgrade.
    pub fn is_patched(&self) -> bool {
        self.held.values().any(|file| file.pristine.is_some())
    }

    pub fn applied_fixes(&self) -> &[String] {
        self.receipt.as_ref().filter(|_| self.is_patched()).map_or(&[], |receipt| &receipt.fixes)
    }
}

impl Tree for Survey<'_> {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self.held.get(path) {
            Some(file) => Ok(file.pristine.clone().map(String::into_bytes)),
            None => self.disk.read(path),
        }
    }

    fn list(&self, dir: &str) -> Result<Vec<Entry>> {
        let mut entries = self.disk.list(dir)?;
        entries.retain(|entry| self.held.get(&join(dir, &entry.name)).is_none_or(|file| file.pristine.is_some()));
        Ok(entries)
    }
}
