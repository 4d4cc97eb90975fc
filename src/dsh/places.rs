//! Where package runners, version managers and installers keep a DSH.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::folder::{self, matching};
use super::home;

/// A version manager's folder of shims, and where beside it the tools are that a shim may start.
const VERSION_MANAGERS: [(&str, &str, &[&str]); 3] = [
    // mise and asdf
    ("shims", "installs", &["*/*"]),
    // nodenv and pyenv
    ("shims", "versions", &["*"]),
    // Volta
    ("bin", "tools/image/packages", &["*", "@*/*"]),
];

/// Each `dsh` in `dirs`, which is a list like PATH.
pub fn commands_on(dirs: &OsStr) -> Vec<PathBuf> {
    let cwd = env::current_dir().unwrap_or_default();
    which::which_in_all("dsh", Some(dirs), cwd).into_iter().flatten().collect()
}

pub fn commands_on_path() -> Vec<PathBuf> {
    commands_on(&env::var_os("PATH").unwrap_or_default())
}

/// The `dsh` of an npm prefix, or of the folder where a version manager keeps a tool.
pub fn command_of(prefix: &Path) -> Option<PathBuf> {
    matching(prefix, &["bin/dsh", "dsh.cmd", "bin/dsh.cmd"]).into_iter().find(|command| command.is_file())
}

/// If `command` is a version manager's shim: all that it may start, which varies with the working directory.
pub fn behind_version_manager(command: &Path) -> Option<Vec<PathBuf>> {
    let shims = folder::real(command.parent()?)?;
    VERSION_MANAGERS.iter().find_map(|(shims_name, tools, patterns)| {
        let tools = Some(shims.parent()?.join(tools)).filter(|tools| shims.ends_with(shims_name) && tools.is_dir())?;
        let mut started: Vec<_> =
            matching(&tools, patterns).into_iter().map(|tool| command_of(&tool).unwrap_or(tool)).collect();
        // Volta prefers the project's own, and the others fall back on the system's.
        started.extend(if *shims_name == "bin" { project_commands() } else { commands_on_path() });
        Some(started)
    })
}

/// What `npx` or `pnpm dlx` may start.
pub fn package_runners() -> Vec<PathBuf> {
    let under_home = |patterns: &[&str]| env::home_dir().map(|home| matching(&home, patterns)).unwrap_or_default();
    let mut caches = under_home(&[".npm", ".cache/pnpm", "Library/Caches/pnpm"]);
    caches.extend(under("LOCALAPPDATA", &["npm-cache", "pnpm-cache"]));
    caches.extend(under("XDG_CACHE_HOME", &["pnpm"]));
    caches.extend(configured_npm_caches());
    let cached = caches.iter().flat_map(|cache| matching(cache, &["_npx/*", "dlx/*/pkg"]));
    project_commands().into_iter().chain(cached).collect()
}

pub fn desktop_apps() -> Vec<PathBuf> {
    let mut apps = [under("LOCALAPPDATA", &["Programs/*"]), under("ProgramFiles", &["*"])].concat();
    if cfg!(target_os = "macos") {
        apps.extend(folder::children(Path::new("/Applications")));
    }
    apps.extend(under("HOME", &["Applications/*"]));
    apps.retain(|app| is_named_for_dsh(app));
    apps
}

/// DSH links its own packages into the home each time that it starts.
pub fn last_started() -> Option<PathBuf> {
    matching(&home::dir().ok()?, &["profiles/node_modules/@*/dsh"]).pop()
}

/// A packed DSH writes proxies there instead.
pub fn packed_one_ran_last() -> bool {
    let packages = home::dir().map(|home| matching(&home, &["profiles/node_modules/@*/dsh-sandbox"]));
    packages.unwrap_or_default().iter().any(|package| folder::is_proxy(package))
}

pub fn is_named_for_dsh(path: &Path) -> bool {
    let name = folder::name(path).to_lowercase();
    name.split(|c: char| !c.is_alphabetic()).any(|word| word == "dsh")
        || name.contains("deepseek") && name.contains("harness")
}

fn project_commands() -> Vec<PathBuf> {
    let cwd = env::current_dir().unwrap_or_default();
    cwd.ancestors().flat_map(|dir| matching(dir, &["node_modules/.bin/dsh"])).take(1).collect()
}

fn configured_npm_caches() -> Vec<PathBuf> {
    let user_config = env::home_dir().and_then(|home| folder::text(&home.join(".npmrc"))).unwrap_or_default();
    let settings = user_config.lines().filter_map(|line| line.split_once('=')).filter(|(key, _)| key.trim() == "cache");
    let in_file = settings.map(|(_, value)| value.trim().trim_matches(['"', '\'']).into());
    let in_environment = ["npm_config_cache", "NPM_CONFIG_CACHE"].into_iter().filter_map(env::var_os);
    in_environment.chain(in_file).filter_map(|cache| home::expand(Path::new(&cache)).ok()).collect()
}

fn under(variable: &str, patterns: &[&str]) -> Vec<PathBuf> {
    let dir = env::var_os(variable).filter(|dir| !dir.is_empty());
    dir.map(|dir| matching(Path::new(&dir), patterns)).unwrap_or_default()
}
