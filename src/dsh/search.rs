//! From what the user calls `dsh` to every DSH that it may start. Nothing is executed.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::wrapper::Wrapper;
use super::{Install, folder, home, packed, places};

/// How many launchers one search reads, however they name each other.
const LAUNCHERS_LIMIT: usize = 256;
const MODULE_ENDINGS: [&str; 3] = [".js", ".mjs", ".cjs"];
const WINDOWS_SCRIPT_ENDINGS: [&str; 3] = [".cmd", ".bat", ".ps1"];

pub enum Found {
    Files(Install),
    Executable(PathBuf),
    Archive(PathBuf),
}

#[derive(Default)]
pub struct Search {
    /// By what tells one DSH from another.
    pub found: BTreeMap<PathBuf, Found>,
    /// Why `found` may lack the one that the user starts.
    pub doubt: Option<String>,
    /// The homes that launchers choose for DSH.
    pub homes: Vec<PathBuf>,
    seen: HashSet<PathBuf>,
    /// How often a DSH was reached, new or not.
    arrivals: usize,
}

impl Search {
    pub fn look_in_usual_places(&mut self) {
        self.follow_each([places::package_runners(), places::desktop_apps()].concat());
        self.follow_each(places::last_started().into_iter().collect());
        if places::packed_one_ran_last() && self.found.values().all(|found| matches!(found, Found::Files(_))) {
            self.doubt = Some("the last one to run was packed".into());
        }
    }

    pub fn follow_each(&mut self, paths: Vec<PathBuf>) {
        paths.iter().for_each(|path| self.follow(path));
    }

    /// Links are taken one at a time, because a shim is known by where it lies and not by what it links to.
    pub fn follow(&mut self, path: &Path) {
        let dir = path.parent().and_then(folder::real).unwrap_or_default();
        if let Some(archive) = packed::archive_around(&folder::real(path).unwrap_or(path.into())) {
            return self.add(Found::Archive(archive));
        }
        if path.is_dir() {
            return folder::real(path).iter().for_each(|folder| self.look_in_folder(folder));
        }
        if !path.is_file() || !self.seen.insert(dir.join(folder::name(path))) {
            return;
        }
        let (stem, arrivals) = (path.file_stem().unwrap_or_default().to_string_lossy(), self.arrivals);
        if self.seen.len() > LAUNCHERS_LIMIT {
            self.doubt = Some(format!("more than {LAUNCHERS_LIMIT} launchers lead to one another"));
        } else if let Some(tools) = places::behind_version_manager(path).filter(|_| stem == "dsh") {
            self.follow_each(tools);
        } else if let Some(target) = folder::text(&dir.join(format!(".pnpm-shim-v1-{stem}-target"))) {
            self.follow(Path::new(target.trim()));
        } else if let Ok(target) = fs::read_link(path) {
            self.follow(&dir.join(target));
        } else {
            self.read_file(&dir.join(folder::name(path)));
        }
        if stem == "dsh" && self.arrivals == arrivals {
            self.doubt.get_or_insert(format!("{} starts none that can be named", path.display()));
        }
    }

    fn look_in_folder(&mut self, folder: &Path) {
        let mut found = Self::packed_in(folder);
        if found.is_empty() {
            found.extend(Install::in_folder(folder).into_iter().map(Found::Files));
        }
        // Of several in one prefix, the prefix's own command says which is meant.
        let arrivals = self.arrivals;
        self.follow_each(places::command_of(folder).filter(|_| found.len() != 1).into_iter().collect());
        if self.arrivals == arrivals {
            found.into_iter().for_each(|found| self.add(found));
        }
    }

    fn packed_in(folder: &Path) -> Vec<Found> {
        let resources = folder::matching(folder, &["", "resources", "Resources", "Contents/Resources"]);
        let archives = resources.into_iter().filter_map(|dir| packed::archive_in(&dir)).take(1).map(Found::Archive);
        archives.chain(packed::python_executables(folder).into_iter().map(Found::Executable)).collect()
    }

    fn read_file(&mut self, file: &Path) {
        if ends_with_any(file, &MODULE_ENDINGS)
            && let Some(install) = Install::behind(file)
        {
            return self.add(Found::Files(install));
        }
        match folder::text(file) {
            Some(script) if !script.contains('\0') => self.read_wrapper(&script, file),
            // pip on Windows and Nix compile their wrappers, with the script or its words inside.
            Some(program) if program.contains(packed::PYTHON_PACKAGE) || program.contains("makeCWrapper") => {
                self.read_wrapper(&program, file)
            }
            _ => self.add_program(file),
        }
    }

    /// Electron's own executable is no DSH: it would open a window.
    fn add_program(&mut self, file: &Path) {
        let electron_app = folder::matching(file.parent().unwrap_or(file), &["resources/app*", "../Resources/app*"]);
        match electron_app.first().and_then(|app| app.parent()) {
            Some(resources) => self.follow(resources),
            None => self.add(Found::Executable(file.into())),
        }
    }

    fn read_wrapper(&mut self, script: &str, file: &Path) {
        let wrapper = Wrapper::read(script, file.parent().unwrap_or(file));
        self.homes.extend(wrapper.assigned("DSH_HOME").filter_map(|home| home::expand(Path::new(home)).ok()));
        if script.contains(packed::PYTHON_PACKAGE) {
            // The package is under the prefix of the script, or else under that of its interpreter.
            let programs = [file].into_iter().chain(wrapper.paths.iter().map(PathBuf::as_path));
            let mut executables =
                programs.filter_map(|program| program.ancestors().nth(2)).map(packed::python_executables);
            return self.follow_each(executables.find(|found| !found.is_empty()).unwrap_or_default());
        }
        // The desktop app's own command finds its way to the archive above it in many steps.
        if let Some(archive) = file.ancestors().find_map(packed::archive_in).filter(|_| script.contains(".asar")) {
            self.add(Found::Archive(archive));
        } else if let Some(line) = &wrapper.unclear {
            self.doubt = Some(format!("only running {} would show what this line starts: {line:.200}", file.display()));
        }
        if wrapper.names_package {
            self.follow_each(places::package_runners());
        }
        if wrapper.searches_path {
            self.follow_each(places::commands_on_path());
            wrapper.assigned("PATH").for_each(|dirs| self.follow_each(places::commands_on(dirs.as_ref())));
        }
        self.follow_each(wrapper.paths.into_iter().filter(|path| may_lead_to_dsh(path)).collect());
    }

    fn add(&mut self, found: Found) {
        let identity = match &found {
            Found::Files(install) => install.scope.clone(),
            Found::Executable(path) | Found::Archive(path) => folder::real(path).unwrap_or(path.clone()),
        };
        self.arrivals += 1;
        self.found.entry(identity).or_insert(found);
    }
}

/// A wrapper also names interpreters, folders and settings.
fn may_lead_to_dsh(path: &Path) -> bool {
    let is_script = || folder::read(path).is_some_and(|bytes| bytes.starts_with(b"#!"));
    let is_program = || places::is_named_for_dsh(path) && which::which(path).is_ok();
    match path.is_file() {
        true if ends_with_any(path, &MODULE_ENDINGS) => {
            folder::real(path).is_some_and(|module| Install::behind(&module).is_some())
        }
        true => ends_with_any(path, &WINDOWS_SCRIPT_ENDINGS) || is_program() || is_script(),
        false => !path.exists() && packed::archive_around(path).is_some_and(|archive| archive.is_file()),
    }
}

fn ends_with_any(path: &Path, endings: &[&str]) -> bool {
    let name = folder::name(path).to_lowercase();
    endings.iter().any(|ending| name.ends_with(ending))
}
