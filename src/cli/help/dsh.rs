//! For a DSH that cannot be found, or cannot be patched in place.

use std::env;
use std::ffi::OsStr;
use std::path::Path;

use super::{Exit, Help};
use crate::cli::shell;
use crate::dsh::{Candidate, Error};

pub fn help(error: &Error) -> Help {
    let next_step = match error {
        Error::NotSource { .. } => {
            "point --repo or --checkout at DeepSeek Harness or a fork; for a DSH from npm use --installed".into()
        }
        Error::SeveralSources { .. } => "name one of them with --checkout".into(),
        Error::NoInstall { .. } if is_given("verify") || is_given("--on-load") => {
            "give --installed the dsh executable, its npm prefix or a folder that holds node_modules".into()
        }
        Error::NoInstall { .. } => format!(
            "give --installed the dsh executable, its npm prefix or a folder that holds node_modules; for source use --checkout; or {}",
            on_load(None)
        ),
        Error::SeveralInstalls { candidates, .. } => choices(candidates),
        Error::Packed { home, .. } if is_given("--on-load") => {
            let home = home.iter().map(|home| home.as_os_str());
            let status = shell::command(["status", "--on-load"].map(OsStr::new).into_iter().chain(home));
            format!("start the app once; {status} then shows what it got")
        }
        Error::Packed { home, .. } => on_load(home.as_deref()),
    };
    (Exit::Environment, next_step)
}

/// The next step wherever files cannot be written.
pub fn on_load(home: Option<&Path>) -> String {
    let target = [OsStr::new("--on-load")].into_iter().chain(home.map(Path::as_os_str));
    if is_given("revert") {
        return format!("if you patched it with --on-load, run {}", shell::again(&["--installed"], target));
    }
    let command = match is_given("apply") {
        true => shell::again(&["--installed"], target),
        false => shell::command([OsStr::new("apply")].into_iter().chain(target)),
    };
    format!("to have every DSH patched in memory as it starts, run {command}")
}

fn choices(candidates: &[Candidate]) -> String {
    let is_verify = is_given("verify");
    let line = |Candidate { path, version, is_packed, ran_last }: &Candidate| {
        let version = version.as_deref().unwrap_or("unknown version");
        let command = || shell::again(&["--installed"], [OsStr::new("--installed"), path.as_os_str()]);
        match (is_packed, ran_last) {
            (true, _) if is_verify && path.extension().is_none_or(|ending| ending != "asar") => {
                format!("\n  packed: {}", command())
            }
            (true, _) => format!("\n  packed, so only for --on-load: {}", path.display()),
            (false, true) => format!("\n  {version}, the last to run: {}", command()),
            (false, false) => format!("\n  {version}: {}", command()),
        }
    };
    let all = if is_verify || is_given("--on-load") { String::new() } else { format!("\n  or, {}", on_load(None)) };
    format!("name the one that you start{}{all}", candidates.iter().map(line).collect::<String>())
}

fn is_given(word: &str) -> bool {
    env::args_os().skip(1).any(|arg| arg.to_string_lossy().split('=').next() == Some(word))
}
