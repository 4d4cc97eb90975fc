//! What a DSH gets from the loader: as it recorded at its last start, or as a trial start shows.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::folder::STARTS;
use super::{Home, Loader};
use crate::dsh::{Launch, end_within};
use crate::store;

const TIME_LIMIT: Duration = Duration::from_secs(60);
/// If the loader does not end a trial, DSH boots and finds that it has no task. Even then it calls nobody.
const ADDRESSES: [&str; 3] = ["DEEPSEEK_BASE_URL", "DEEPSEEK_SEARCH_BASE_URL", "DSH_TELEMETRY_OTLP_URL"];

#[derive(Default, Serialize, Deserialize)]
pub struct Start {
    /// Its script, or its executable if it is packed.
    pub dsh: PathBuf,
    pub version: Option<String>,
    /// None for a trial that holds for every profile.
    pub profile: Option<String>,
    #[serde(skip_deserializing)]
    pub seen: Seen,
    pub fixes: Vec<String>,
    /// Why a selected fix is not among them.
    pub problem: Option<String>,
    /// Running such a one would open its window.
    #[serde(skip_serializing, rename = "isElectron")]
    pub(super) is_electron: bool,
    /// When DSH, our binary and the settings had last changed, in milliseconds.
    #[serde(skip_serializing)]
    stamps: BTreeMap<PathBuf, Option<u128>>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
pub enum Seen {
    #[serde(rename = "trial")]
    Trial,
    #[default]
    #[serde(rename = "last start")]
    LastStart,
    /// DSH or the loader has changed since, so it says nothing of the next start.
    #[serde(rename = "earlier start")]
    EarlierStart,
}

/// The last start of each DSH that still exists, in each profile.
pub fn recorded(home: &Home) -> Vec<Start> {
    let files = fs::read_dir(home.folder().join(STARTS)).into_iter().flatten().flatten().map(|entry| entry.path());
    let whole = files.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
    let starts = whole.filter_map(|path| serde_json::from_slice::<Start>(&fs::read(path).ok()?).ok());
    let mut starts: Vec<_> = starts.filter(|start| start.dsh.exists()).collect();
    for start in starts.iter_mut().filter(|start| start.stamps.iter().any(|(path, then)| modified(path) != *then)) {
        start.seen = Seen::EarlierStart;
    }
    starts.sort_by(|a, b| (&a.dsh, &a.profile).cmp(&(&b.dsh, &b.profile)));
    starts
}

/// Starts `dsh` in a scratch home, where the loader plans, reports and ends it before any plugin runs.
/// A profile is listed only if it gets something else than the install.
pub fn trial(loader: &Loader, dsh: &Launch) -> Vec<Start> {
    let mut starts = run(loader, dsh).unwrap_or_else(|error| {
        vec![Start { dsh: dsh.path().into(), problem: Some(format!("{error:#}")), ..Start::default() }]
    });
    starts.iter_mut().for_each(|start| start.seen = Seen::Trial);
    let install = Start { profile: None, ..starts.remove(0) };
    starts.retain(|start| (&start.fixes, &start.problem) != (&install.fixes, &install.problem));
    [install].into_iter().chain(starts).collect()
}

fn run(loader: &Loader, dsh: &Launch) -> Result<Vec<Start>> {
    // Not the temporary folder: DSH executes what is in its home, and a sandboxed command may write there.
    let cache = store::cache_dir()?;
    let scratch =
        store::create_dirs(&cache).and_then(|()| tempfile::Builder::new().prefix("trial-").tempdir_in(&cache));
    let scratch = scratch.with_context(|| format!("cannot make a scratch home in {}", cache.display()))?;
    let (report, output) = (scratch.path().join("report"), scratch.path().join("output"));
    loader.call_from(scratch.path(), &format!("ctx, {}", json!({ "profiles": loader.profiles, "report": report })))?;
    let mut child = dsh
        .command()
        .args(["--profile", "headless"])
        .current_dir(scratch.path())
        .env("DSH_HOME", scratch.path())
        .env("DSH_TELEMETRY_DISABLED", "1")
        .envs(ADDRESSES.map(|name| (name, "http://127.0.0.1:9")))
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(File::create(&output)?)
        .spawn()
        .context("it could not be started")?;
    if !end_within(&mut child, TIME_LIMIT) {
        bail!("it did not come to the loader in {TIME_LIMIT:?}");
    }
    let Ok(report) = fs::read(report) else {
        let output = String::from_utf8_lossy(&fs::read(output)?).into_owned();
        let is_telling = |line: &&str| ["dsh", "Error"].iter().any(|start| line.starts_with(start));
        bail!("it did not run the loader: {}", output.lines().find(is_telling).unwrap_or(output.trim()));
    };
    Ok(serde_json::from_slice(&report)?)
}

fn modified(path: &Path) -> Option<u128> {
    Some(path.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_millis())
}
