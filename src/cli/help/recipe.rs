//! For recipes that are faulty, wrongly chosen or cannot be placed.

use super::{Exit, Help};
use crate::cli::shell;
use crate::plan::Unplaced;
use crate::plan::base::{AlreadyPatched, Fitting};
use crate::recipe::Error;
use crate::syntax;

const CORRECT_IT: &str = "correct the recipe; docs/recipes.md describes the format";

pub fn help(error: &Error) -> Help {
    match error {
        Error::Faulty { .. } => (Exit::Usage, CORRECT_IT.into()),
        Error::NoRecipes { .. } => {
            (Exit::Usage, "give --patches the folder above your recipes; see docs/recipes.md".into())
        }
        Error::UnknownFix { known, .. } => (Exit::Usage, format!("choose from {}", known.join(", "))),
        Error::MissingPrerequisite { fix, needs } => {
            (Exit::Usage, format!("select `{needs}` too, or leave out `{fix}`"))
        }
        Error::NothingSelected => (Exit::Usage, "keep at least one; `revert` is how to remove them all".into()),
    }
}

pub fn for_syntax(error: &syntax::Error) -> Help {
    match error {
        syntax::Error::NotUtf8 { .. } => (Exit::Unplaced, "save the file as UTF-8".into()),
        syntax::Error::BadQuery { .. } => (Exit::Usage, CORRECT_IT.into()),
    }
}

pub fn for_unplaced(_: &Unplaced) -> Help {
    for_fitting(&Fitting(vec![]))
}

pub fn for_fitting(Fitting(fixes): &Fitting) -> Help {
    let otherwise = format!(
        "if DSH's code was changed by hand, restore it first; or use a release from {}",
        shell::command(["list"])
    );
    let only = shell::again(&["--only", "--with", "--without", "--defaults"], ["--only", &fixes.join(",")]);
    (Exit::Unplaced, if fixes.is_empty() { otherwise } else { format!("run {only} for those that fit; {otherwise}") })
}

pub fn for_patched(_: &AlreadyPatched) -> Help {
    let next_step = "name the commit that the fixes were made on, with --tag or --rev; `status` tells which it holds";
    (Exit::CheckFailed, next_step.into())
}
