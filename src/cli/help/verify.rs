//! For a DSH that cannot be judged.

use super::{Exit, Help};
use crate::verify::Error;

pub fn help(error: &Error) -> Help {
    let next_step = match error {
        Error::DoesNotBoot { .. } => "make `dsh --profile headless` start first; it needs Node 22.19 or later on PATH",
    };
    (Exit::Environment, next_step.into())
}
