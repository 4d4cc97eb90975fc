//! Reading from the files alone which edits they hold.

use anyhow::Result;

use super::{Change, Outcome, Pristine, Verdict, Workspace, built_path};
use crate::dsh::{Flavor, Layout};
use crate::recipe::Cookbook;
use crate::recipe::manifest::Edit;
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
    /// A file of `package` that holds any edit of any recipe.
    pub fn patched_file(&self, package: &str) -> Result<Option<String>> {
        let edits = self.book.recipes().iter().flat_map(|recipe| recipe.edits());
        let mut found = edits
            .filter(|edit| edit.package.iter().any(|name| name == package) && self.book.module_of(edit).is_none())
            .map(|edit| self.in_package(edit, package));
        found.find_map(Result::transpose).transpose()
    }

    /// `planned` tells which packages of a build should have a copy of which module.
    pub fn read(&self, Outcome { edit, package, verdict, .. }: &Outcome, planned: &[Change]) -> Result<Vec<Reading>> {
        let (Some(probe), Verdict::Placed | Verdict::Failed | Verdict::NotEditable | Verdict::FixedUpstream) =
            (&edit.probe, verdict)
        else {
            return Ok(vec![]);
        };
        let module = self.book.module_of(edit);
        let is_copied = module.is_some() && self.layout.flavor == Flavor::Build;
        let mut readings = vec![];
        for (name, own) in
            self.layout.packages.iter().filter(|(name, own)| own.editable && (is_copied || name == package))
        {
            let is_present = match module {
                None => self.in_package(edit, name)?.is_some(),
                Some(module) => {
                    let path = if is_copied { built_path(&own.dir, module) } else { join(&own.dir, module) };
                    let document = self.files.document(&path)?;
                    if is_copied && document.is_none() && planned.iter().all(|change| change.path != path) {
                        continue;
                    }
                    document.is_some_and(|document| document.text.contains(probe))
                }
            };
            readings.extend(
                (is_present || *verdict != Verdict::FixedUpstream)
                    .then(|| Reading { package_dir: own.dir.clone(), is_present }),
            );
        }
        Ok(readings)
    }

    /// Our own modules do not count: they define the names that probes look for.
    fn in_package(&self, edit: &Edit, package: &str) -> Result<Option<String>> {
        let (Some(probe), Some(dir)) = (&edit.probe, self.layout.dir(Some(package))) else { return Ok(None) };
        let modules: Vec<_> =
            self.book.modules().into_iter().flat_map(|module| [join(dir, module), built_path(dir, module)]).collect();
        let documents = Workspace::new(self.files).files_of(edit, dir, self.layout.flavor)?;
        Ok(documents
            .iter()
            .find(|document| !modules.contains(&document.path) && document.text.contains(probe))
            .map(|document| document.path.clone()))
    }
}
