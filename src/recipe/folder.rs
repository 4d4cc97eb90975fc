//! The files of a set of recipes, embedded or from `--patches`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use include_dir::{Dir, DirEntry};
use serde::de::DeserializeOwned;

use super::Error;
use crate::built_in::{PATCHES, QUERIES};
use crate::syntax::{Document, SiteFile, line_number};

/// The files of one directory by name, with the directory's name for messages.
#[derive(Default)]
pub struct Folder {
    pub name: String,
    pub is_built_in: bool,
    label: String,
    files: BTreeMap<String, Cow<'static, str>>,
}

impl Folder {
    /// The built-in `patches/` itself, then its subfolders and `queries/`.
    pub fn built_in() -> (Self, Vec<Self>) {
        let fixes = PATCHES.dirs().map(|dir| Self::embedded(dir, format!("patches/{}", dir.path().display())));
        (
            Self::embedded(&PATCHES, "patches".into()),
            fixes.chain([Self::embedded(&QUERIES, "queries".into())]).collect(),
        )
    }

    /// `dir` itself, then its subfolders by name.
    pub fn on_disk(dir: &Path) -> Result<(Self, Vec<Self>)> {
        let subfolders = entries(dir)?.into_iter().filter(|path| path.is_dir()).map(|path| Self::read(&path, |_| true));
        Ok((Self::read(dir, |name| name == "series.toml")?, subfolders.collect::<Result<_>>()?))
    }

    fn embedded(dir: &'static Dir, label: String) -> Self {
        let files = dir.entries().iter().filter_map(DirEntry::as_file);
        let files = files
            .map(|file| (file_name(file.path()), file.contents_utf8().expect("embedded recipes are UTF-8").into()));
        Self { name: file_name(dir.path()), is_built_in: true, label, files: files.collect() }
    }

    fn read(dir: &Path, wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let mut folder = Self { name: file_name(dir), label: dir.display().to_string(), ..Self::default() };
        for path in entries(dir)?.into_iter().filter(|path| path.is_file() && wanted(&file_name(path))) {
            let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            folder.files.insert(
                file_name(&path),
                Document::decode(&path.display().to_string(), bytes)?.text.to_string().into(),
            );
        }
        Ok(folder)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.files.get(name).map(AsRef::as_ref)
    }

    pub fn sites(&self) -> impl Iterator<Item = SiteFile> {
        self.files.iter().filter_map(|(file, source)| {
            Some(SiteFile {
                name: file.strip_suffix(".scm")?.into(),
                path: self.path(file),
                source: source.to_string(),
            })
        })
    }

    fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.label)
    }

    /// The named TOML file, if there is one.
    pub fn parse<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Error> {
        let parsed = self.get(name).map(toml::from_str).transpose();
        parsed.map_err(|error| self.error(name, error.span().unwrap_or_default().start, error.message()))
    }

    pub fn error(&self, name: &str, offset: usize, problem: impl Into<String>) -> Error {
        Error::Faulty {
            file: self.path(name),
            line: line_number(self.get(name).unwrap_or_default(), offset),
            problem: problem.into(),
        }
    }
}

fn entries(dir: &Path) -> Result<Vec<std::path::PathBuf>> {
    let listed =
        fs::read_dir(dir).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>());
    let mut paths = listed.with_context(|| format!("cannot read the recipes in {}", dir.display()))?;
    paths.retain(|path| !file_name(path).starts_with('.'));
    paths.sort();
    Ok(paths)
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
