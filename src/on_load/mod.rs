//! Patching each DSH of a home in memory, as it starts.
//!
//! Two rows in the home's `cordis.patch.yml` call a small JavaScript loader. It hands DSH's packages to a copy of
//! this program, and serves the answer to Node in place of the files on disk.

mod answer;
mod folder;
mod home;
mod outlook;
mod patch_list;
mod rows;
mod starts;

use std::path::PathBuf;

pub use answer::answer;
pub use folder::{Contents, Settings};
pub use home::{Home, Loader, State};
pub use outlook::{Doubt, Outlook};
pub use starts::{Seen, Start};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is not a folder", .home.display())]
    NoHome { home: PathBuf },
    #[error("{}:{line}: {problem}", .file.display())]
    PatchFile { file: PathBuf, line: usize, problem: &'static str },
    #[error("a DSH that uses {} does not run our loader", .home.display())]
    NotApplied { home: PathBuf },
}
