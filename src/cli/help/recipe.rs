//! For recipes that are faulty, wrongly chosen or cannot be placed.

use super::{Exit, Help};
use crate::plan::Unplaced;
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
    (
        Exit::Unplaced,
        "leave out the fix and those that need it with --without, or use a release from `dsh-corepatch list`".into(),
    )
}
