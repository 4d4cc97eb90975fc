//! The command line, as clap sees it.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use super::help::Usage;
use crate::emit::package_patches::Format;

const EXAMPLES: &str = "\
Examples:
  dsh-corepatch apply --on-load              Fix every DSH as it starts, across upgrades
  dsh-corepatch verify --on-load             Run it against a scripted model
  dsh-corepatch apply --installed            Fix the files of the dsh on PATH
  dsh-corepatch status --installed --check   Exit 1 if an upgrade has erased the fix
  dsh-corepatch apply --tag v0.1.2-alpha.1   Make a patched checkout of a release
  dsh-corepatch diff --checkout ~/src/dsh    Show the change to your own tree
  dsh-corepatch export --tag v0.1.1-rc.2 --out series

Exit codes: 0 done, 1 a check said no, 2 usage, 3 an edit could not be placed,
4 repository, network or disk.";

/// Fix DeepSeek Harness's sandbox escalation loop, in its source or in an installed copy.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print the report as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Load your own recipes from DIR, after the built-in ones
    #[arg(long, global = true, value_name = "DIR")]
    pub patches: Vec<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Patch DSH as it starts, patch an install or a source tree in place, or make a patched checkout of a tag
    #[command(
        after_help = "Examples:\n  dsh-corepatch apply --on-load\n  dsh-corepatch apply --installed\n  dsh-corepatch apply --tag v0.1.1-rc.2 --repo ~/src/deepseek-harness --out patched"
    )]
    Apply {
        /// Where the checkout goes, with the whole diff at DIR.patch [default: deepseek-harness-<version>]
        #[arg(long, value_name = "DIR", conflicts_with_all = ["checkout", "installed", "on_load"])]
        out: Option<PathBuf>,
        #[command(flatten)]
        job: Job,
    },
    /// Print the whole diff and change nothing
    Diff {
        /// Write the diff to a new file, byte for byte, as PowerShell's > does not
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        #[command(flatten)]
        job: Job,
    },
    /// Show each place that the fixes change or rely on
    Locate(Job),
    /// Say for each fix whether the target has it
    Status {
        /// Exit with 1 unless every selected fix is applied or fixed upstream
        #[arg(long)]
        check: bool,
        #[command(flatten)]
        job: Job,
    },
    /// Undo `apply`: restore the exact bytes of a home, an install or a source tree
    Revert(TargetArgs),
    /// Write a `git am` series and the text to post upstream, or patches for a package manager
    #[command(
        after_help = "Examples:\n  dsh-corepatch export --tag v0.1.1-rc.2 --out series\n  dsh-corepatch export --installed . --format pnpm --out patches"
    )]
    Export {
        /// The folder to write the files to
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// The package manager to write for
        #[arg(long, requires = "installed")]
        format: Option<Format>,
        #[command(flatten)]
        job: Job,
    },
    /// Run an installed DSH against a scripted model on loopback, and report each behaviour
    Verify(super::verify::Args),
    /// Plan for the loader of --on-load, which is its only caller
    #[command(hide = true)]
    Plan(super::on_load::PlanArgs),
    /// List the fixes and the pinned tags
    List,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    /// The targets are one set of flags, but `--on-load` does not go with every command.
    pub fn check_on_load(&self) -> Result<(), Usage> {
        match self {
            Self::Diff { job, .. } | Self::Locate(job) | Self::Export { job, .. } if job.target.on_load.is_some() => {
                Err(Usage::new("--on-load changes no file of DSH, so there is none to show", "use --installed instead"))
            }
            Self::Revert(target) if target.on_load.is_some() && target.installed.is_some() => {
                Err(Usage::new("--on-load and --installed are two targets", "run the command once for each"))
            }
            _ => Ok(()),
        }
    }
}

#[derive(Args)]
pub struct Job {
    #[command(flatten)]
    pub target: TargetArgs,
    #[command(flatten)]
    pub choice: crate::recipe::Choice,
    /// The default fixes, whatever was chosen for this target before
    #[arg(long, conflicts_with = "only", help_heading = "Fixes (see `list`)")]
    pub defaults: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Target")]
pub struct TargetArgs {
    /// An upstream tag, with or without its dsh-v [default: the pin's default tag]
    #[arg(long, group = "target")]
    pub tag: Option<String>,
    /// Any other commit or branch
    #[arg(long, group = "target")]
    pub rev: Option<String>,
    /// Where --tag and --rev come from: a mirror, a fork or a local clone
    #[arg(long, env = "DSH_COREPATCH_REPO", hide_env_values = true, value_name = "URL|PATH")]
    pub repo: Option<String>,
    /// Your own source tree, with or without git
    #[arg(long, group = "target", value_name = "DIR")]
    pub checkout: Option<PathBuf>,
    /// A built DSH: the dsh on PATH, or an executable, a prefix or a folder that holds node_modules
    #[arg(long, group = "target", value_name = "PATH")]
    pub installed: Option<Option<PathBuf>>,
    /// Every DSH that uses this home, patched in memory as it starts [default: $DSH_HOME, else ~/.dsh]
    #[arg(long, value_name = "HOME", conflicts_with_all = ["tag", "rev", "checkout"])]
    pub on_load: Option<Option<PathBuf>>,
}
