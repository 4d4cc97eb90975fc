//! For a tag or a revision that cannot be had.

use super::{Exit, Help};
use crate::dsh::release::Error;

pub fn help(error: &Error) -> Help {
    let next_step = match error {
        Error::Unreachable { .. } => {
            "check the network and proxy, or pass a local clone or an https mirror with --repo".into()
        }
        Error::NotARepository { .. } => "pass the top folder of a clone, or a URL, with --repo".into(),
        Error::Protocol { .. } => "clone it with git, and pass the path with --repo".into(),
        Error::NoSuchTag { nearest, .. } if nearest.is_empty() => {
            "it has no tags at all; name a commit or branch with --rev".into()
        }
        Error::NoSuchTag { nearest, .. } => {
            format!("the nearest tags are {}; or pass another repository with --repo", nearest.join(", "))
        }
        Error::NoSuchRev { .. } => "name a branch or a full commit id, or pass another repository with --repo".into(),
        Error::MovedPin { found, .. } => format!("use another --repo, or `--rev {found}` if you trust that commit"),
    };
    (Exit::Environment, next_step)
}
