//! Commands for the user to paste. On Windows one spelling has to serve both cmd and PowerShell 5.1.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;

const NAME: &str = env!("CARGO_PKG_NAME");

/// This program with `args`, between backticks.
pub fn command(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    let words = args.into_iter().map(|arg| word(&arg.as_ref().to_string_lossy()));
    format!("`{}`", Vec::from_iter([program()].into_iter().chain(words)).join(" "))
}

/// The command that is running, less the `dropped` flags and their values, and with `added` at its end.
pub fn again(dropped: &[&str], added: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    let is_flag = |arg: &OsString| arg.as_encoded_bytes().starts_with(b"--");
    let (mut given, mut kept) = (env::args_os().skip(1).peekable(), vec![]);
    while let Some(arg) = given.next() {
        match arg.to_string_lossy().split('=').next() {
            Some(flag) if dropped.contains(&flag) => drop(given.next_if(|next| arg == flag && !is_flag(next))),
            _ => kept.push(arg),
        }
    }
    command(kept.into_iter().chain(added.into_iter().map(|arg| arg.as_ref().into())))
}

/// How the user starts us: through npx, by name, or by the path of a binary that is not on PATH.
fn program() -> String {
    let own = env::current_exe().and_then(dunce::canonicalize).unwrap_or(NAME.into());
    let project = own.ancestors().filter(|dir| dir.ends_with("node_modules")).last().and_then(Path::parent);
    let is_from_npm = project.is_some();
    let is_npx = is_from_npm && env::var_os("npm_command").is_some();
    let manifest = project.and_then(|dir| std::fs::read_to_string(dir.join("package.json")).ok()).unwrap_or_default();
    let on_path = which::which(NAME).ok().and_then(|found| dunce::canonicalize(found).ok());
    match on_path {
        // npx puts the command on PATH only while it runs, and knows a tarball by its path and not by our name.
        _ if is_npx && !manifest.contains(".tgz") => format!("npx {NAME}"),
        Some(found) if !is_npx && (is_from_npm || found == own) => NAME.into(),
        _ if cfg!(windows) => windows_program(&own),
        _ => word(&own.to_string_lossy()),
    }
}

pub fn word(text: &str) -> String {
    if cfg!(windows) { windows_word(text) } else { shell_escape::unix::escape(text.into()).into() }
}

fn windows_word(text: &str) -> String {
    // A backslash before the closing quote would escape it.
    let text = if text.ends_with('\\') { format!("{text}.") } else { text.into() };
    if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_./:".contains(c)) {
        text
    } else if text.contains(['$', '`', '“', '”']) && env::var_os("PROMPT").is_none() {
        // No quotes keep these literal in both shells. Only cmd sets PROMPT.
        format!("'{}'", text.replace('\'', "''"))
    } else {
        format!("\"{text}\"")
    }
}

/// PowerShell takes a line that starts with a quote for a string, so the quotes start after the drive.
fn windows_program(path: &Path) -> String {
    let path = path.to_string_lossy();
    let (drive, rest) = path.split_at(path.find(['\\', '/']).map_or(0, |slash| slash + 1));
    format!("{drive}{}", windows_word(rest))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs pwsh, which .ci/run installs"]
    fn powershell_reads_each_windows_word_as_it_was_meant() {
        let dir = tempfile::Builder::new().prefix("Program Files (x86)").tempdir().unwrap();
        std::os::unix::fs::symlink(which::which("printf").unwrap(), dir.path().join("printf")).unwrap();
        let words = ["a,b", r"C:\Users\张 三\dsh", "@scope", "it's $HOME", "a&b;(c)", "back`tick", "“x”", "#1", "100%"];
        let line = words.map(windows_word).join(" ");
        let program = windows_program(&dir.path().join("printf"));
        // `Legacy` is how Windows PowerShell 5.1 hands arguments to a program.
        let script = format!("$PSNativeCommandArgumentPassing = 'Legacy'; {program} '%s\\n' {line}");
        let mut pwsh = std::process::Command::new("pwsh");
        pwsh.env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off");
        let output = pwsh.args(["-NoProfile", "-Command", &script]).output().unwrap();
        assert_eq!(Vec::from_iter(String::from_utf8_lossy(&output.stdout).lines()), words, "{output:?}");
    }
}
