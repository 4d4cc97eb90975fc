//! The command that starts DSH with nothing of the user's but PATH, and every address on loopback.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::scratch::Folders;
use crate::dsh::Launch;
use crate::verify::Error;

/// No key and no proxy is among them.
const INHERITED: [&str; 6] = ["PATHEXT", "SystemRoot", "ComSpec", "ProgramFiles", "LD_LIBRARY_PATH", "windir"];
/// The proxies catch an address that we do not know of, such as a plugin's.
const ADDRESSES: [&str; 7] = [
    "DEEPSEEK_BASE_URL",
    "DEEPSEEK_SEARCH_BASE_URL",
    "DEEPSEEK_WEB_API_BASE_URL",
    "DSH_PRODUCT_ANALYTICS_OTLP_URL",
    "DSH_TELEMETRY_OTLP_URL",
    "http_proxy",
    "https_proxy",
];
const SETTINGS: [(&str, &str); 6] = [
    ("DEEPSEEK_API_KEY", "scripted"),
    ("DSH_TELEMETRY_DISABLED", "1"),
    ("NODE_USE_ENV_PROXY", "1"),
    ("no_proxy", "127.0.0.1"),
    ("POWERSHELL_TELEMETRY_OPTOUT", "1"),
    ("POWERSHELL_UPDATECHECK", "Off"),
];

pub struct Launcher {
    executable: PathBuf,
    script: Option<PathBuf>,
}

impl Launcher {
    pub fn new(launch: &Launch) -> Result<Self, Error> {
        Ok(match launch {
            Launch::Script(script) => Self { executable: real_node()?, script: Some(script.into()) },
            Launch::Executable(executable) => Self { executable: executable.into(), script: None },
        })
    }

    pub fn command(&self, folders: &Folders, overlay: &Path, url: &str, compile_cache: &Path) -> Command {
        let mut command = Command::new(&self.executable);
        command
            .args(&self.script)
            .args(["--profile", "headless", "--patch"])
            .arg(overlay)
            .current_dir(folders.workspace())
            .env_clear()
            .env("PATH", self.path())
            .env("NODE_COMPILE_CACHE", compile_cache)
            .envs(INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?))))
            .envs(["HOME", "USERPROFILE", "DSH_HOME"].map(|name| (name, folders.home())))
            .envs(["TMPDIR", "TEMP", "TMP"].map(|name| (name, folders.temp())))
            .envs(ADDRESSES.map(|name| (name, url)))
            .envs(SETTINGS);
        command
    }

    /// The real `node` comes first, for whatever DSH itself starts.
    fn path(&self) -> OsString {
        let path = env::var_os("PATH").unwrap_or_default();
        let first = self.script.as_ref().and(self.executable.parent()).map(PathBuf::from);
        env::join_paths(first.into_iter().chain(env::split_paths(&path))).unwrap_or(path)
    }
}

/// The shims of mise, Volta and asdf need the user's own home and folder, so they are resolved here, where they have both.
fn real_node() -> Result<PathBuf, Error> {
    let no_node = |cause: String| Error::NoNode { cause };
    let node = which::which("node").map_err(|_| no_node("it is not on PATH".into()))?;
    let output = Command::new(node).args(["--print", "process.execPath"]).stdin(Stdio::null()).output();
    let output = output.map_err(|error| no_node(error.to_string()))?;
    match String::from_utf8_lossy(&output.stdout).lines().last() {
        Some(path) if output.status.success() => Ok(path.into()),
        _ => Err(no_node(String::from_utf8_lossy(&output.stderr).trim().into())),
    }
}
