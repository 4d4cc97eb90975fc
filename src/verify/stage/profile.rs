//! Carrying the plugins of one of the user's profiles into a scratch home.

use std::fs;
use std::io;
use std::path::Path;

use serde_json::{Value, json};
use walkdir::{DirEntry, WalkDir};

use super::overlay::configure;
use crate::tree::real_path;

/// The bundles that make a profile one app or another, by how their names end.
const APP_BUNDLES: [&str; 4] = ["-web-app", "-acp-app", "-sdk-app", "-headless"];

/// Makes the headless profile of `home` a copy of `profile`. The user's own is only read.
pub fn carry(profile: &Path, home: &Path) -> io::Result<()> {
    let (profile, copy) = (real_path(profile)?, home.join("profiles/headless"));
    let manifest = fs::read_to_string(profile.join("package.json"))?;
    let mut manifest: Value = serde_json::from_str(manifest.trim_start_matches('\u{feff}'))?;
    // A link that leads out is a plugin only if the manifest names it. Any other leads to an install.
    let is_own = |entry: &DirEntry| {
        let mut plugins = manifest["dependencies"].as_object().into_iter().flatten();
        !entry.path_is_symlink()
            || real_path(entry.path()).is_ok_and(|real| real.starts_with(&profile))
            || plugins.any(|(name, _)| entry.path().ends_with(name))
    };
    for entry in WalkDir::new(&profile).follow_links(true).into_iter().filter_entry(is_own) {
        // Node could not follow a dangling or circular link either.
        let Ok(entry) = entry else { continue };
        let target = copy.join(entry.path().strip_prefix(&profile).expect("the walk stays under its root"));
        if entry.file_type().is_dir() {
            fs::create_dir_all(target)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), target)?;
        }
    }
    let bundles = manifest.pointer_mut("/dsh/profile/bundles").ok_or(io::Error::other("it names no bundles"))?;
    *bundles = headless(serde_json::from_value(bundles.take())?).into();
    fs::write(copy.join("package.json"), manifest.to_string())
}

/// The profile's own rows may name another model or address, so these come after them.
pub fn model_rows() -> [Value; 2] {
    let model = json!({ "provider": "deepseek-official", "model": "deepseek-v4-flash" });
    [configure("agent-default-model", model), configure("llm-deepseek", json!({}))]
}

/// The same bundles, with the headless app after the base, which is the first, in place of any other app.
fn headless(mut bundles: Vec<String>) -> Vec<String> {
    let prefix = bundles.first().and_then(|base| base.strip_suffix("-base")).unwrap_or("@deepseek-ai/dsh").to_string();
    bundles.retain(|name| !name.strip_prefix(&prefix).is_some_and(|rest| APP_BUNDLES.contains(&rest)));
    bundles.insert(bundles.len().min(1), format!("{prefix}-headless"));
    bundles
}
