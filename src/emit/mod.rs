//! A plan's changes as something to hand over: a diff, a checkout, a mail series or package patches.

pub mod checkout;
pub mod mail;
pub mod output;
mod pack;
pub mod package_patches;
pub mod patch;
pub mod post;
mod worktree;

use crate::tree::Commit;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} already exists and holds something else", .path.display())]
    Occupied { path: std::path::PathBuf },
    #[error("patch-package cannot reach {package}, which pnpm has not hoisted")]
    NotHoisted { package: String },
}

/// Who the commits are from, and when.
pub struct Author {
    pub name: String,
    pub email: String,
    pub time: gix::date::Time,
}

impl Author {
    /// The user of `git config`, at the time of the base commit, so that each run gives the same commit ids.
    pub fn on_top_of(base: &Commit) -> anyhow::Result<Self> {
        let config = gix::discover(".")
            .map(|repository| repository.config_snapshot().plumbing().clone())
            .or_else(|_| gix::config(None, &Default::default()))
            .ok();
        let setting = |variable: &str, key: &str| {
            let value = std::env::var(variable).ok().or_else(|| Some(config.as_ref()?.string(key)?.to_string()))?;
            Some(value.replace(['<', '>', '\n', '\r'], "").trim().to_string()).filter(|value| !value.is_empty())
        };
        Ok(Self {
            name: setting("GIT_AUTHOR_NAME", "user.name").unwrap_or("Anonymous".into()),
            email: setting("GIT_AUTHOR_EMAIL", "user.email").unwrap_or("anonymous@example.invalid".into()),
            time: base.time,
        })
    }
}

/// How many threads write a checkout. Each holds files open, and macOS allows a process only 256.
fn threads() -> usize {
    rayon::current_num_threads().min(16)
}
