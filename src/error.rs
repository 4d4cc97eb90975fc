//! The catalogue of refusals, each with its next step and exit code.
//!
//! Anything else that goes wrong is an I/O or git error with context, and exits with [`Exit::Environment`].

use std::io::ErrorKind;
use std::path::PathBuf;

use crate::plan::Failure;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Done = 0,
    CheckFailed = 1,
    Usage = 2,
    Unplaced = 3,
    Environment = 4,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{problem}")]
    Usage { problem: String, instead: &'static str },
    #[error("there is no fix named `{name}`")]
    UnknownFix { name: String, known: Vec<String> },
    #[error("`{fix}` needs `{needs}`, which is not selected")]
    MissingPrerequisite { fix: String, needs: String },
    #[error("{file}:{line}: {problem}")]
    BadRecipe { file: String, line: usize, problem: String },

    #[error("{} {} could not be placed, so nothing was changed", .0.len(), if .0.len() == 1 { "edit" } else { "edits" })]
    Unplaced(Vec<Failure>),
    #[error("{path} is not UTF-8 text")]
    NotUtf8 { path: String },
    #[error("{path} is larger than the limit of {} MiB", crate::target::SIZE_LIMIT >> 20)]
    TooLarge { path: String },
    #[error("{path} is a symbolic link that leads out of the target")]
    LinkLeadsOut { path: String },

    #[error("cannot read the repository {repo}: {cause}")]
    Unreachable { repo: String, cause: String },
    #[error("{repo} has no tag {tag}")]
    NoSuchTag { repo: String, tag: String, nearest: Vec<String> },
    #[error("{repo} has no commit or branch `{rev}`")]
    NoSuchRev { repo: String, rev: String },
    #[error("{tag} is pinned to {pinned}, but in this repository it is {found}")]
    MovedPin { tag: String, pinned: String, found: String },
    #[error("{target} is not DSH source: it has no sandbox and sandbox-policy under packages/")]
    NotSource { target: String },
    #[error("{target} holds more than one copy of DSH: {}", .found.join(", "))]
    SeveralSources { target: String, found: Vec<String> },
    #[error("found no installed DSH {place}")]
    NoInstall { place: String },
    #[error("{} is {what}, whose files cannot be patched in place", .path.display())]
    Packed { path: PathBuf, what: &'static str },
    #[error("{} already exists and holds something else", .path.display())]
    Occupied { path: PathBuf },

    #[error("{path} was changed after it was patched, and that change would be lost")]
    EditedSince { path: String },
    #[error("{path} was replaced after it was patched, so the undo data is of another version")]
    ReplacedSince { path: String },
    #[error("{path} is patched, but its undo data is not on this machine")]
    NoUndoData { path: String },
    #[error("cannot use the undo data in {}: {problem}", .path.display())]
    BadUndoData { path: PathBuf, problem: String },

    #[error("DSH does not boot here, so nothing was verified\n{output}")]
    DoesNotBoot { output: String },
}

impl Error {
    pub fn usage(problem: impl Into<String>, instead: &'static str) -> Self {
        Self::Usage { problem: problem.into(), instead }
    }

    fn exit(&self) -> Exit {
        use Error::*;
        match self {
            Usage { .. } | UnknownFix { .. } | MissingPrerequisite { .. } | BadRecipe { .. } => Exit::Usage,
            Unplaced(_) | NotUtf8 { .. } | TooLarge { .. } | LinkLeadsOut { .. } => Exit::Unplaced,
            EditedSince { .. } | ReplacedSince { .. } | NoUndoData { .. } => Exit::CheckFailed,
            _ => Exit::Environment,
        }
    }

    fn next_step(&self) -> String {
        use Error::*;
        match self {
            Usage { instead, .. } => instead.to_string(),
            UnknownFix { known, .. } => format!("choose from {}", known.join(", ")),
            MissingPrerequisite { fix, needs } => format!("select `{needs}` too, or leave out `{fix}`"),
            BadRecipe { .. } => "correct the recipe; docs/recipes.md describes the format".into(),
            Unplaced(_) => "leave out the fix and those that need it with --without, or use a release from `dsh-corepatch list`".into(),
            NotUtf8 { .. } => "save the file as UTF-8".into(),
            TooLarge { .. } => "DSH ships no source file of that size; restore the file from git or reinstall".into(),
            LinkLeadsOut { .. } => "replace the link with a copy, or patch the tree that it leads to".into(),
            Unreachable { .. } => "check the network and proxy, or pass a local clone or an https mirror with --repo".into(),
            NoSuchTag { nearest, .. } if nearest.is_empty() => "it has no tags at all; name a commit or branch with --rev".into(),
            NoSuchTag { nearest, .. } => format!("the nearest tags are {}; or pass another repository with --repo", nearest.join(", ")),
            NoSuchRev { .. } => "name a branch or a full commit id, or pass another repository with --repo".into(),
            MovedPin { found, .. } => format!("use another --repo, or `--rev {found}` if you trust that commit"),
            NotSource { .. } => "point --repo or --checkout at DeepSeek Harness or a fork; for a DSH from npm use --installed".into(),
            SeveralSources { .. } => "name one of them with --checkout".into(),
            NoInstall { .. } => "give --installed the dsh executable, its npm prefix or a folder that holds node_modules; for source use --checkout".into(),
            Packed { .. } => "install DSH from npm and patch that, or patch its source with `apply --tag`".into(),
            Occupied { .. } => "move it away, or choose another --out".into(),
            EditedSince { .. } => "save that change elsewhere and undo it first; or restore the files with git or by reinstalling DSH".into(),
            ReplacedSince { .. } => "run `apply` to patch the new file, then `revert`; or reinstall DSH".into(),
            NoUndoData { .. } => "reinstall DSH, or restore the files with git, and then apply the fixes you want".into(),
            BadUndoData { .. } => "use the newest dsh-corepatch; if the data is damaged, delete that file and reinstall DSH or restore it with git".into(),
            DoesNotBoot { .. } => "make `dsh --profile headless` start first; it needs Node 22.19 or later on PATH".into(),
        }
    }
}

/// The exit code and the next step for any error.
pub fn classify(error: &anyhow::Error) -> (Exit, String) {
    if let Some(known) = error.downcast_ref::<Error>() {
        return (known.exit(), known.next_step());
    }
    let next_step = match error.downcast_ref::<std::io::Error>().map(std::io::Error::kind) {
        Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => "free some disk space and run the command again",
        Some(ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => {
            "run the command again as a user who may write there"
        }
        Some(ErrorKind::NotFound) => "check the path and run the command again",
        _ => "remove that cause and run the command again",
    };
    (Exit::Environment, next_step.into())
}
