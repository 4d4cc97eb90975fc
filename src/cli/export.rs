//! `export`

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::args::Job;
use super::help::{Exit, Usage};
use super::print::Printer;
use super::target::{BaseNote, absolute};
use crate::emit::package_patches::{self, Format, PNPM_9_SETTINGS, PNPM_SETTINGS};
use crate::emit::{Author, mail, output, post};
use crate::in_place::{Chosen, Purpose, Target};
use crate::plan::Summary;
use crate::plan::base::Base;

type Files = BTreeMap<String, String>;

#[derive(Serialize)]
struct Exported {
    base: Option<BaseNote>,
    choice: Chosen,
    out: PathBuf,
    files: Vec<String>,
    #[serde(flatten)]
    summary: Summary,
    #[serde(skip)]
    format: Option<Format>,
}

pub fn run(patches: &[PathBuf], job: &Job, out: &Path, format: Option<Format>, printer: Printer) -> Result<Exit> {
    let out = absolute(out)?;
    let (base, (files, summary), choice) = if let Some(format) = format {
        let target = job.in_place(patches, Purpose::Read)?.target.without_profiles();
        (None, for_package_manager(&target, format, &out)?, target.chosen)
    } else if job.target.checkout.is_some() {
        let instead = "use `--repo DIR --rev HEAD` instead of --checkout";
        return Err(Usage::new("a series needs a commit to start from", instead).into());
    } else if job.target.installed.is_some() {
        let instead = "add --format pnpm or --format patch-package";
        return Err(Usage::new("an install is exported for a package manager", instead).into());
    } else {
        let chosen = job.request(patches)?.resolve(None)?;
        let base = job.target.base(&chosen)?;
        (Some(BaseNote::of(&base)), series(&base)?, chosen)
    };
    output::write_files(&out, &files)?;
    printer.report(&Exported { base, choice, out, files: files.into_keys().collect(), summary, format })?;
    Ok(Exit::Done)
}

fn series(base: &Base) -> Result<(Files, Summary)> {
    base.plan(|planner, plan, summary| {
        let (mails, posts) = rayon::join(
            || mail::series(plan, &Author::on_top_of(&base.commit)?),
            || post::files(planner, &base.commit, plan, &summary),
        );
        Ok((mails?.into_iter().chain(posts?).collect(), summary))
    })
}

fn for_package_manager(target: &Target, format: Format, out: &Path) -> Result<(Files, Summary)> {
    let ((changes, summary), install) = (target.changes()?, target.units().next().expect("an install has a unit"));
    let folder = if out.starts_with(install.disk.root()) { install.disk.name_of(out) } else { "patches".into() };
    Ok((package_patches::files(install, &changes, format, &folder)?, summary))
}

impl Display for Exported {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.base.iter().try_for_each(|base| write!(out, "{base}"))?;
        writeln!(out, "{}Wrote to {}:", self.choice, self.out.display())?;
        self.files.iter().try_for_each(|file| writeln!(out, "  {file}"))?;
        write!(out, "{}", self.summary)?;
        match self.format {
            None if !self.files.iter().any(|file| file == "POST.md") => {
                writeln!(out, "Next: apply them with `git am`.")
            }
            None => writeln!(out, "Next: post POST.md or POST.zh.md with the patches, which `git am` applies."),
            Some(Format::Pnpm) => writeln!(
                out,
                "Next: copy the lines of {PNPM_SETTINGS} into pnpm-workspace.yaml (for pnpm 9, those of {PNPM_9_SETTINGS} into package.json), keep the patches where they say, and run `pnpm install`."
            ),
            Some(Format::PatchPackage) => writeln!(
                out,
                "Next: keep them in your project's patches/ folder and run `patch-package` after each install."
            ),
        }
    }
}
