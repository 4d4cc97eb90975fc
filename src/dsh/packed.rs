//! A DSH whose packages are no files of their own: an Electron archive, or a single executable.

use std::path::{Path, PathBuf};

use super::folder;

pub const AN_ARCHIVE: &str = "a packed app.asar archive";
const ARCHIVE: &str = "app.asar";
/// The Python package that carries the executable.
pub const PYTHON_PACKAGE: &str = "deepseek_harness_runtime";
/// Where Python keeps packages, seen from the folder above its `bin` or `Scripts`.
const SITE_PACKAGES: [&str; 6] = [
    "",
    "site-packages",
    "Lib/site-packages",
    "lib/python*/site-packages",
    "lib64/python*/site-packages",
    "lib/python*/dist-packages",
];

/// The archive that Electron reads in place of `path`. It sees no file that is added under `*.asar.unpacked`,
/// and prefers `app.asar` to a folder `app` beside it.
pub fn archive_around(path: &Path) -> Option<PathBuf> {
    path.ancestors().find_map(|dir| match folder::name(dir).to_lowercase() {
        name if name.ends_with(".asar.unpacked") => Some(dir.with_extension("")),
        name if name.ends_with(".asar") && dir.is_file() => Some(dir.into()),
        name if name == "app" => archive_in(dir.parent()?),
        _ => None,
    })
}

pub fn archive_in(resources: &Path) -> Option<PathBuf> {
    Some(resources.join(ARCHIVE)).filter(|archive| archive.is_file())
}

/// The executable that pip put under `prefix`, which may also be the package itself.
pub fn python_executables(prefix: &Path) -> Vec<PathBuf> {
    let packages = folder::matching(prefix, &SITE_PACKAGES).into_iter().map(|site| site.join(PYTHON_PACKAGE));
    // Its helpers lie beside it, under its name and a suffix.
    let executable = |package: PathBuf| {
        let files = folder::matching(&package, &["runtime/deepseek-harness-sdk-runtime-*"]);
        folder::real(files.iter().min_by_key(|file| file.as_os_str().len())?)
    };
    packages.chain([prefix.into()]).filter_map(executable).collect()
}
