//! The part of a report that names the user's plugins.

use std::fmt::{self, Display};
use std::path::PathBuf;

use serde::Serialize;

use super::print::WARN;
use super::shell;
use crate::dsh::plugins::{self, Plugin, Role};

#[derive(Default, Serialize)]
pub struct Plugins(Vec<Plugin>);

impl Plugins {
    pub fn in_homes(homes: &[PathBuf]) -> Self {
        Self(homes.iter().flat_map(|home| plugins::find(home)).collect())
    }
}

impl Display for Plugins {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for plugin in &self.0 {
            let version = plugin.version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
            let place = plugin.profile.as_ref().map_or("every profile".into(), |name| format!("the profile {name}"));
            writeln!(out, "{WARN}plugin{WARN:#}   {}{version}, in {place}", plugin.name)?;
            let meaning = match plugin.role {
                Role::WorksAround => "It works around the same fault. With the fix, that is no longer needed.",
                Role::OwnTool => "It handles the two fields for a tool of its own, where the fault may remain.",
                Role::ReadsFields => "It reads sandbox_permissions, which with the fix may also be use_default.",
            };
            writeln!(out, "         {meaning}")?;
            removal(plugin)
                .iter()
                .try_for_each(|command| writeln!(out, "         If that is all it does: {command}"))?;
        }
        Ok(())
    }
}

fn removal(plugin: &Plugin) -> Option<String> {
    let profile = plugin.profile.as_ref().filter(|_| plugin.role == Role::WorksAround && plugin.is_listed)?;
    which::which("dsh").ok()?;
    Some(format!("`dsh plugin --profile {} remove {}`", shell::word(profile), shell::word(&plugin.name)))
}
