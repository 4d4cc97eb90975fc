//! Reading from the files alone which edits they hold.

use std::sync::Arc;

use anyhow::Result;
use memchr::memmem;

use super::modules::{built_name, built_path, relative};
use super::{Change, Outcome, Planner, Pristine, Verdict, Workspace};
use crate::dsh::{Flavor, Layout};
use crate::recipe::{Cookbook, Edit, Module, Step};
use crate::syntax::imports::{self, Keyword};
use crate::syntax::{Document, elements};
use crate::tree::join;

/// One place where an edit's probe should be, and whether it is.
pub struct Reading {
    pub package_dir: String,
    pub is_present: bool,
}

pub struct Prober<'a> {
    pub book: &'a Cookbook,
    pub layout: &'a Layout,
    pub files: &'a Pristine<'a>,
}

impl Prober<'_> {
    /// A file of `package`, which may be a dependent, that holds any edit of any recipe.
    pub fn patched_file(&self, package: &str) -> Result<Option<String>> {
        let is_dependent = self.layout.dependents.contains_key(package);
        let is_for = |name: &String| name == package || is_dependent && self.book.lookalikes.contains_key(name);
        for recipe in self.book.recipes() {
            let edits = recipe.edits.iter().filter(|edit| edit.packages.iter().any(is_for));
            for edit in edits.filter(|edit| self.book.module_of(edit, package).is_none()) {
                // Our own probes are enough, so that what an earlier release wrote is never patched again.
                let is_patched = |file: &&Arc<Document>| recipe.is_built_in || self.has_templates(edit, file);
                if let Some(file) = self.probed(edit, package)?.iter().find(is_patched) {
                    return Ok(Some(file.path.clone()));
                }
            }
        }
        Ok(None)
    }

    /// `planned` tells which packages of a build should have a copy of which module.
    pub fn read(&self, Outcome { edit, package, verdict, .. }: &Outcome, planned: &[Change]) -> Result<Vec<Reading>> {
        let (Some(probe), Verdict::Placed | Verdict::Failed | Verdict::NotEditable | Verdict::FixedUpstream) =
            (&edit.probe, verdict)
        else {
            return Ok(vec![]);
        };
        let module = self.book.module_of(edit, package);
        let is_copied = module.is_some() && self.layout.flavor == Flavor::Build;
        let mut readings = vec![];
        for (name, own) in
            self.layout.all_packages().filter(|(name, own)| own.editable && (is_copied || name == package))
        {
            let is_present = match module.map(|module| self.path_of(module, &own.dir)) {
                None => self.probed(edit, name)?.iter().any(|file| self.has_templates(edit, file)),
                Some(path) => match self.files.document(&path)? {
                    None if is_copied && planned.iter().all(|change| change.path != path) => continue,
                    document => document.is_some_and(|document| document.text.contains(probe)),
                },
            };
            readings.extend(
                (is_present || *verdict != Verdict::FixedUpstream)
                    .then(|| Reading { package_dir: own.dir.clone(), is_present }),
            );
        }
        Ok(readings)
    }

    /// A module of ours that the package's code imports from, but that is gone or lacks a name. DSH cannot start then.
    pub fn broken_module(&self, package_dir: &str) -> Result<Option<String>> {
        let modules: Vec<_> = self.book.modules().map(|module| self.path_of(module, package_dir)).collect();
        for file in Workspace::new(self.files).files(package_dir, &[], self.layout.flavor)? {
            for (path, specifier) in modules.iter().map(|path| (path, relative(&file.path, path))) {
                let keywords =
                    [Keyword::Import, Keyword::Export].into_iter().filter(|_| file.text.contains(&specifier));
                let clauses = keywords.flat_map(|keyword| imports::clauses(&file, keyword));
                let entries = clauses.filter(|clause| clause.specifier == specifier).filter_map(|clause| clause.names);
                for name in entries.flat_map(elements).filter_map(|entry| entry.child_by_field_name("name")) {
                    if !self.files.document(path)?.is_some_and(|module| imports::exports(&module, file.source(name))) {
                        return Ok(Some(path.clone()));
                    }
                }
            }
        }
        Ok(None)
    }

    fn path_of(&self, module: Module, package_dir: &str) -> String {
        match self.layout.flavor {
            Flavor::Source => join(package_dir, module.path),
            Flavor::Build => built_path(package_dir, &built_name(self.book, module)),
        }
    }

    /// The files with the edit's probe. Our own modules do not count: they define the names that probes look for.
    fn probed(&self, edit: &Edit, package: &str) -> Result<Vec<Arc<Document>>> {
        let planner = Planner::new(self.book, self.layout, self.files);
        let (Some(probe), Some(search), Some(dir)) = (&edit.probe, edit.search(), planner.dir(Some(package))) else {
            return Ok(vec![]);
        };
        let mut files = Workspace::new(self.files).files(dir, &search.files, self.layout.flavor)?;
        files.retain(|file| {
            memmem::find(file.text.as_bytes(), probe.as_bytes()).is_some()
                && self.book.modules().all(|module| self.path_of(module, dir) != file.path)
        });
        Ok(files)
    }

    /// Whether `file` also holds the start of something that the edit writes, since stock code may have the probe too.
    fn has_templates(&self, edit: &Edit, file: &Document) -> bool {
        let templates = edit.steps().iter().filter_map(|step| match step {
            Step::Splice { template, .. } => Some(self.layout.naming.rename(template)),
            Step::Name { .. } => None,
        });
        let mut starts = templates.filter_map(|template| opening(&template)).peekable();
        starts.peek().is_none() || {
            let text = squeezed(&file.text);
            starts.any(|start| text.contains(&start))
        }
    }
}

/// The first words of code that a template always writes, up to where a type or a capture could start.
fn opening(template: &str) -> Option<String> {
    let is_left_out =
        |line: &str| ["interface ", "type ", "/*", "*", "// "].iter().any(|start| line.starts_with(start));
    let line = template.lines().map(str::trim).find(|line| !line.is_empty() && !is_left_out(line))?;
    let is_uncertain = line.contains("# if ") || template.contains("interface ") || template.contains("type ");
    let ends = ["@{", ":", "<", "?", "!", " as ", " satisfies ", "(this", "declare "]
        .into_iter()
        .filter_map(|end| line.find(end));
    let start = squeezed(&line[..ends.min().unwrap_or(line.len())]);
    (!is_uncertain && start.contains(char::is_alphanumeric)).then_some(start)
}

/// `text` without what a file's style decides.
fn squeezed(text: &str) -> String {
    text.replace([' ', '\t', '\r', '\n', '"', '\'', ';'], "")
}
