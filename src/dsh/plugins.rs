//! The plugins in a home's profiles that have to do with the two escalation fields, judged by their code.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use walkdir::{DirEntry, WalkDir};

use super::folder::{self, NODE_MODULES};
use super::{UPSTREAM_PREFIX, home};

const FIELD: &str = "sandbox_permissions";
const CODE_ENDINGS: [&str; 4] = [".js", ".mjs", ".cjs", ".ts"];
const NOT_LOADED: [&str; 6] = [NODE_MODULES, "test", "tests", "__tests__", "docs", "examples"];
/// How many entries of one plugin are looked at: a linked one may lead to a whole checkout.
const ENTRIES_LIMIT: usize = 5000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// As one that answers approvals or draws cards does.
    ReadsFields,
    /// It takes the fields out of calls or schemas.
    WorksAround,
    /// It is needed for that tool, whatever else it does.
    OwnTool,
}

#[derive(Debug, Serialize)]
pub struct Plugin {
    pub name: String,
    pub version: Option<String>,
    /// None for what all profiles share.
    pub profile: Option<String>,
    pub role: Role,
    pub path: PathBuf,
    /// Whether DSH's `plugin` command added it, and so can remove it.
    #[serde(skip)]
    pub is_listed: bool,
}

pub fn find(home: &Path) -> Vec<Plugin> {
    let shared = folder::real(&home.join("profiles"));
    home::package_roots(home).iter().flat_map(|root| in_profile(root, Some(root) == shared.as_ref())).collect()
}

fn in_profile(root: &Path, is_shared: bool) -> Vec<Plugin> {
    let listed = folder::manifest(root).unwrap_or_default().dependencies;
    let modules = root.join(NODE_MODULES);
    // The links among the shared packages are DSH's own, to the install that ran last.
    let packages = folder::packages(&modules).into_iter().filter(|package| !(is_shared && package.is_symlink()));
    // A row of the profile may also name a file that lies beside it.
    let loose = folder::children(root).filter(|path| !is_shared && is_loaded(&folder::name(path)));
    let plugin = |path: PathBuf| {
        let name = path.strip_prefix(&modules).or(path.strip_prefix(root)).ok()?.to_string_lossy().replace('\\', "/");
        let is_listed = listed.contains_key(&name);
        let is_plugin = is_listed || !path.starts_with(&modules) || is_made_for_dsh(&path);
        let role = (is_plugin && !is_dshs_own_or_ours(&name, &modules)).then(|| role_in(&code_of(&path)))??;
        let version = folder::manifest(&path).map(|manifest| manifest.version).filter(|version| !version.is_empty());
        Some(Plugin { name, version, profile: (!is_shared).then(|| folder::name(root)), role, path, is_listed })
    };
    packages.chain(loose).filter_map(plugin).collect()
}

fn is_made_for_dsh(package: &Path) -> bool {
    let manifest = folder::text(&package.join("package.json")).unwrap_or_default();
    ["\"dsh\"", "cordis\"", "/dsh-"].iter().any(|sign| manifest.contains(sign))
}

/// A fork's scope is known by its sandbox.
fn is_dshs_own_or_ours(name: &str, modules: &Path) -> bool {
    let is_forks = name.split_once('/').is_some_and(|(scope, _)| modules.join(scope).join("dsh-sandbox").is_dir());
    name.starts_with(UPSTREAM_PREFIX) || is_forks || name == env!("CARGO_PKG_NAME")
}

/// The files of `plugin` that name the field, as one text without their comments.
fn code_of(plugin: &Path) -> String {
    let may_enter = |entry: &DirEntry| entry.depth() == 0 || is_loaded(&entry.file_name().to_string_lossy());
    let entries = WalkDir::new(plugin).sort_by_file_name().into_iter().filter_entry(may_enter).take(ENTRIES_LIMIT);
    let files = entries.flatten().map(DirEntry::into_path).filter(|file| is_code(&folder::name(file)));
    let texts = files.filter_map(|file| folder::text(&file)).filter(|text| text.contains(FIELD));
    let is_comment = |line: &&str| ["//", "/*", "*"].iter().any(|start| line.trim_start().starts_with(start));
    texts
        .flat_map(|text| Vec::from_iter(text.lines().filter(|line| !is_comment(line)).map(|line| format!("{line}\n"))))
        .collect()
}

fn is_loaded(name: &str) -> bool {
    !name.starts_with('.') && !NOT_LOADED.contains(&name)
}

fn is_code(name: &str) -> bool {
    CODE_ENDINGS.iter().any(|ending| name.ends_with(ending))
        && ![".d.", ".test.", ".spec."].iter().any(|kind| name.contains(kind))
}

fn role_in(code: &str) -> Option<Role> {
    static SIGNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [
            // It declares the field.
            r#"FIELD["']?\s*:\s*(?:\{\s*(?:type|enum|description)\b|\w+\.(?:union|enum|string)\()"#,
            // It deletes the field, leaves it out of a copy, or changes its values.
            r#"delete\s[\w$.?]*(?:\.|\[["'])FIELD|\bFIELD\b[^{};]*,\s*\.\.\.[\w$]+\s*\}\s*=|FIELD\??\.enum\s*=[^=]"#,
            // It has the two names as data, …
            r#"["']FIELD["'][^{}]{0,80}["']justification["']|["']justification["'][^{}]{0,80}["']FIELD["']"#,
            // … by which it drops keys.
            r"delete\s[\w$.?]+\[|deleteProperty\(|Object\.fromEntries\(|\b(?:strip|omit)\w*\(",
        ]
        .map(|sign| Regex::new(&sign.replace("FIELD", FIELD)).expect("the pattern is valid"))
    });
    code.find(FIELD)?;
    let [declares, removes, lists, drops_keys] = SIGNS.each_ref().map(|sign| sign.is_match(code));
    let defines_tool = code.contains("defineTool") || code.contains("tools.register(");
    Some(match () {
        () if code.contains("approveEscalation") || declares && defines_tool => Role::OwnTool,
        () if removes || lists && drops_keys => Role::WorksAround,
        () => Role::ReadsFields,
    })
}
