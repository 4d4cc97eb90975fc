//! For a DSH that cannot be found.

use super::{Exit, Help};
use crate::dsh::Error;

pub fn help(error: &Error) -> Help {
    let next_step = match error {
        Error::NotSource { .. } => {
            "point --repo or --checkout at DeepSeek Harness or a fork; for a DSH from npm use --installed"
        }
        Error::SeveralSources { .. } => "name one of them with --checkout",
        Error::NoInstall { .. } => {
            "give --installed the dsh executable, its npm prefix or a folder that holds node_modules; for source use --checkout"
        }
        Error::Packed { .. } => "install DSH from npm and patch that, or patch its source with `apply --tag`",
    };
    (Exit::Environment, next_step.into())
}
