//! `export`

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::args::Job;
use super::help::{Exit, Usage};
use super::print::Printer;
use super::target::{Base, GitTarget, Target, absolute, read_folders};
use crate::dsh::Unit;
use crate::emit::package_patches::{self, Format, PNPM_SETTINGS};
use crate::emit::{Author, mail, output, post};
use crate::plan::Summary;
use crate::recipe::{Cookbook, Recipe};

type Files = BTreeMap<String, String>;

#[derive(Serialize)]
struct Exported {
    base: Option<Base>,
    out: PathBuf,
    files: Vec<String>,
    #[serde(flatten)]
    summary: Summary,
    #[serde(skip)]
    format: Option<Format>,
}

pub fn run(book: &Cookbook, job: &Job, out: &Path, format: Option<Format>, printer: Printer) -> Result<Exit> {
    let (fixes, out) = (book.select(&job.choice)?, absolute(out)?);
    let (base, (files, summary)) = match (job.target.open(book)?, format) {
        (Target::Git(git), _) => (Some(git.base()), series(book, &fixes, &git)?),
        (Target::InPlace(units), Some(format)) => (None, for_package_manager(book, &fixes, &units[0], format, &out)?),
        _ if job.target.checkout.is_some() => {
            return Err(Usage::new(
                "a series needs a commit to start from",
                "use `--repo DIR --rev HEAD` instead of --checkout",
            )
            .into());
        }
        _ => {
            return Err(Usage::new(
                "an install is exported for a package manager",
                "add --format pnpm or --format patch-package",
            )
            .into());
        }
    };
    output::write_files(&out, &files)?;
    printer.report(&Exported { base, out, files: files.into_keys().collect(), summary, format })?;
    Ok(Exit::Done)
}

fn series(book: &Cookbook, fixes: &[&Recipe], git: &GitTarget) -> Result<(Files, Summary)> {
    git.plan(book, fixes, |planner, plan, summary| {
        let mut files = mail::series(plan, &Author::on_top_of(&git.commit)?)?;
        files.extend(post::texts(book, &git.commit, plan, &planner.locate(fixes)?, &summary)?);
        Ok((files, summary))
    })
}

fn for_package_manager(
    book: &Cookbook,
    fixes: &[&Recipe],
    install: &Unit,
    format: Format,
    out: &Path,
) -> Result<(Files, Summary)> {
    let (changes, summary) =
        read_folders(std::slice::from_ref(install), book, |folder, summary| folder.changes(fixes, summary))?;
    summary.require_complete(false)?;
    let folder = if out.starts_with(install.disk.root()) { install.disk.name_of(out) } else { "patches".into() };
    Ok((package_patches::files(install, &changes, format, &folder)?, summary))
}

impl Display for Exported {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.base.iter().try_for_each(|base| write!(out, "{base}"))?;
        writeln!(out, "Wrote to {}:", self.out.display())?;
        self.files.iter().try_for_each(|file| writeln!(out, "  {file}"))?;
        write!(out, "{}", self.summary)?;
        match self.format {
            None => writeln!(out, "Next: post POST.md or POST.zh.md with the patches, which `git am` applies."),
            Some(Format::Pnpm) => writeln!(
                out,
                "Next: copy the lines of {PNPM_SETTINGS} into pnpm-workspace.yaml, keep the patches where they say, and run `pnpm install`."
            ),
            Some(Format::PatchPackage) => writeln!(
                out,
                "Next: keep them in your project's patches/ folder and run `patch-package` after each install."
            ),
        }
    }
}
