//! For a DSH that cannot be judged.

use super::{Exit, Help};
use crate::verify::Error;

pub fn help(error: &Error) -> Help {
    let next_step = match error {
        Error::DoesNotBoot { .. } => {
            "make `dsh --profile headless` start first, which takes Node 22.19 or later; on a slow machine, raise --timeout"
        }
        Error::NoNode { .. } => "put Node 22.19 or later on PATH",
        Error::Scratch { .. } => "set TMPDIR (on Windows, TEMP) to a folder that you may write to, outside /tmp",
        Error::Profile { .. } => "give --profile the name of a folder in the `profiles` of your DSH home",
        Error::NoLoopback { .. } => "let this program listen on 127.0.0.1",
        Error::Interrupted => return (Exit::Interrupted, "run the command again; --rows makes it shorter".into()),
    };
    (Exit::Environment, next_step.into())
}
