//! Imports between the layers point one way, as docs/architecture.md lists them.

use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

const PLANNING: &[&str] = &["syntax", "tree", "store", "built_in", "recipe", "dsh", "plan"];

fn may_import(layer: &str, other: &str) -> bool {
    let allowed: &[&str] = match layer {
        "syntax" | "tree" | "store" | "built_in" => &[],
        "recipe" => &["syntax", "built_in"],
        "dsh" => &["tree", "store", "built_in"],
        "plan" => &["syntax", "tree", "recipe", "dsh"],
        "emit" | "in_place" | "on_load" => PLANNING,
        "verify" => &["tree", "dsh"],
        "cli" | "lib" | "main" => return true,
        _ => panic!("`{layer}` is not a known layer"),
    };
    layer == other || allowed.contains(&other)
}

/// The layers that `text` reaches but may not. `path` is relative to `src`.
fn wrong_imports(path: &Path, text: &str) -> Vec<String> {
    let module = path.with_extension("");
    let layer = module.iter().next().unwrap().to_str().unwrap();
    // That many `super`s lead to the crate's root too.
    let depth = module.iter().filter(|part| *part != "mod").count();
    let from_root = Regex::new(&format!(r"(?:\bcrate::|(?:super::){{{depth}}})(\w+|\{{)")).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests").next().unwrap();
    from_root.captures_iter(code).map(|found| found[1].to_string()).filter(|other| !may_import(layer, other)).collect()
}

#[test]
fn no_layer_imports_one_above_or_beside_it() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = WalkDir::new(&src).into_iter().map(|entry| entry.unwrap().into_path());
    for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "rs")) {
        let wrong = wrong_imports(file.strip_prefix(&src).unwrap(), &fs::read_to_string(&file).unwrap());
        assert!(wrong.is_empty(), "{} imports {wrong:?}", file.display());
    }
}

#[test]
fn each_way_to_write_a_wrong_import_is_seen() {
    for (path, text, wrong) in [
        ("syntax/site.rs", "use crate::plan::Plan;", "plan"),
        ("emit/mod.rs", "use super::in_place::State;", "in_place"),
        ("tree/disk.rs", "fn f() { super::super::dsh::find() }", "dsh"),
        ("recipe/lint.rs", "use crate::{cli, syntax};", "{"),
    ] {
        assert_eq!(wrong_imports(Path::new(path), text), [wrong]);
    }
}
