//! For a result that cannot be written.

use super::{Exit, Help};
use crate::emit::Error;

pub fn help(error: &Error) -> Help {
    let next_step = match error {
        Error::Occupied { .. } => "move it away, or choose another --out",
        Error::NotHoisted { .. } => "use --format pnpm",
    };
    (Exit::Environment, next_step.into())
}
