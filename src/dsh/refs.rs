//! From a repository's names to its commits.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use gix::{ObjectId, Repository};

pub fn tags(repository: &Repository) -> Result<Vec<String>> {
    if has_reftable(repository) {
        let names = ask_git(repository, &["for-each-ref", "--format=%(refname:strip=2)", "refs/tags"])?;
        return Ok(names.lines().map(String::from).collect());
    }
    Ok(repository.references()?.tags()?.flatten().map(|tag| tag.name().shorten().to_string()).collect())
}

pub fn commit(repository: &Repository, rev: &str) -> Result<ObjectId> {
    let id = match has_reftable(repository) {
        true => ask_git(repository, &["rev-parse", "--verify", "--end-of-options", rev])?.trim().parse()?,
        false => repository.rev_parse_single(rev)?.detach(),
    };
    Ok(repository.find_object(id)?.peel_to_commit()?.id)
}

/// The library reads such a clone's objects, but not its names. The git that made it does.
fn has_reftable(repository: &Repository) -> bool {
    repository.config_snapshot().string("extensions.refStorage").is_some_and(|format| format == "reftable")
}

fn ask_git(repository: &Repository, arguments: &[&str]) -> Result<String> {
    let mut git = Command::new("git");
    git.arg("--no-replace-objects").arg("--git-dir").arg(repository.git_dir()).args(arguments).stdin(Stdio::null());
    let output = git.output().context("a clone in the reftable format needs git on PATH")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
