//! `verify` must fail a DSH that breaks any one rule. `mutants.toml` has the ways to break them.

use std::collections::BTreeSet;
use std::fs;

use dsh_corepatch::verify::Rows;
use serde::Deserialize;

use crate::real_dsh::{A3, RC2, RC8, packages_of, row, with_build};
use crate::support::*;

const BUNDLES: [&str; 3] = ["index.js", "escalation-fields.js", "client.js"];
/// What a mutant that merely crashes would show.
const ACCIDENTS: [&str; 5] = ["it broke off", "is not defined", "is not a function", "Cannot read", "no call got far"];

#[derive(Deserialize)]
struct Mutant {
    that: String,
    build: Option<String>,
    fails: Vec<String>,
    #[serde(flatten)]
    edit: Edit,
    and: Option<Edit>,
}

#[derive(Deserialize)]
struct Edit {
    r#in: Vec<String>,
    find: String,
    put: String,
}

fn mutants() -> Vec<Mutant> {
    let mut file: toml::Table = include_str!("mutants.toml").parse().unwrap();
    file.remove("mutant").unwrap().try_into().unwrap()
}

/// The builds are hard links, so a file is never written in place.
fn overwrite(world: &World, path: &str, text: &str) {
    fs::remove_file(world.path(path)).unwrap();
    world.write(path, text);
}

/// Returns each file as it was.
fn mutate(world: &World, packages: &str, Edit { r#in, find, put }: &Edit) -> Result<Vec<(String, String)>, String> {
    let mut originals = vec![];
    for package in r#in {
        let paths = BUNDLES.map(|bundle| format!("{packages}/dsh-{package}/lib/{bundle}"));
        let read = |path: String| Some((fs::read_to_string(world.path(&path)).ok()?, path));
        let found: Vec<_> = paths.into_iter().filter_map(read).filter(|(text, _)| text.contains(find)).collect();
        if found.is_empty() {
            return Err(format!("{package} has no `{find}`"));
        }
        for (text, path) in found {
            overwrite(world, &path, &text.replace(find, &put.replace("$0", find)));
            originals.push((path, text));
        }
    }
    Ok(originals)
}

fn is_caught(world: &World, mutant: &Mutant) -> Result<(), String> {
    let ran = world.run(&format!("verify --installed dsh --defaults --json --rows {}", mutant.fails.join(",")));
    if ran.code != Some(1) {
        return Err(format!("verify exits with {:?}: {}{}", ran.code, ran.stdout, ran.stderr));
    }
    let report = ran.json();
    mutant.fails.iter().map(|id| row(&report, id)).try_for_each(|row| {
        let is_accident = ACCIDENTS.iter().any(|words| row["detail"].to_string().contains(words));
        if row["verdict"] == "fail" && !is_accident { Ok(()) } else { Err(row.to_string()) }
    })
}

/// Tries every `of`th mutant of a build, from the `shard`th. `MUTANT=words` picks those whose `that` has the words.
fn catches(build: &str, shard: usize, of: usize) {
    let (world, picked) = (with_build(build), std::env::var("MUTANT").unwrap_or_default());
    world.run("apply --installed dsh").exits(0);
    let own = mutants().into_iter().filter(|mutant| mutant.build.as_deref().unwrap_or(RC8) == build);
    let mut survivors = vec![];
    for mutant in own.skip(shard).step_by(of).filter(|mutant| mutant.that.contains(&picked)) {
        let mut originals = vec![];
        let mut edits = [&mutant.edit].into_iter().chain(&mutant.and);
        let mutated =
            edits.try_for_each(|edit| mutate(&world, packages_of(build), edit).map(|files| originals.extend(files)));
        let outcome = mutated.and_then(|()| is_caught(&world, &mutant));
        survivors.extend(outcome.err().map(|why| format!("one that {}: {why}", mutant.that)));
        originals.iter().rev().for_each(|(path, text)| overwrite(&world, path, text));
    }
    assert!(survivors.is_empty(), "not caught:\n{}", survivors.join("\n"));
}

#[test]
fn every_row_has_a_mutant_of_a_build_that_is_tried() {
    let mutants = mutants();
    assert!(mutants.iter().filter_map(|mutant| mutant.build.as_deref()).all(|build| [A3, RC2].contains(&build)));
    let covered: BTreeSet<_> = mutants.iter().flat_map(|mutant| &mutant.fails).map(String::as_str).collect();
    let uncovered: Vec<_> =
        Rows::names().into_iter().filter(|name| name.contains('.') && !covered.contains(name)).collect();
    // That one is about the user's own files, and has a test in real_dsh.rs.
    assert_eq!(uncovered, ["fixes.copies"]);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn half_of_the_mutants_of_rc8_are_caught() {
    catches(RC8, 0, 2);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn the_other_half_of_the_mutants_of_rc8_are_caught() {
    catches(RC8, 1, 2);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn the_mutants_of_later_builds_are_caught() {
    catches(A3, 0, 1);
    catches(RC2, 0, 1);
}
