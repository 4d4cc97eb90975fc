//! For a home that cannot take the loader.

use super::{Exit, Help};
use crate::on_load::Error;

pub fn help(error: &Error) -> Help {
    match error {
        Error::Unavailable => (Exit::Usage, "use --installed".into()),
    }
}
