//! The command line itself.

use std::process::Stdio;

use crate::support::*;

#[test]
fn usage_errors_name_the_cause_and_exit_with_2() {
    let world = World::with_source();
    for (line, cause) in [
        ("diff --only offer-neutral-value", "`offer-neutral-value` needs `narrow-schema`"),
        ("diff --without accept-redundant", "needs `accept-redundant`"),
        ("diff --with tool-wrapper", "no fix named `tool-wrapper`"),
        ("diff --only narrow-schema --with default-reason", "cannot be used with"),
        ("diff --tag 1 --checkout src", "cannot be used with"),
        ("apply --checkout src --out x", "cannot be used with"),
        ("revert", "--installed or --checkout"),
        ("verify --tag 1", "runs a built DSH"),
        ("export --checkout src --out x", "--rev HEAD"),
    ] {
        assert_eq!(world.run(line).exits(2).says(&[cause]).stdout, "");
    }
}

#[test]
fn every_report_is_json_on_request() {
    let world = World::with_repo();
    for line in [
        "list",
        "diff --rev HEAD",
        "locate --rev HEAD",
        "status --rev HEAD",
        "apply --rev HEAD",
        "export --rev HEAD --out x",
        "apply --checkout repo",
        "revert --checkout repo",
    ] {
        let ran = world.run(&format!("{line} --json")).exits(0);
        assert!(ran.json().is_object() && ran.stderr.is_empty(), "{line}");
    }
}

#[test]
fn colour_is_only_for_those_who_want_it() {
    let world = World::with_source();
    let diff = |variables: &[(&str, &str)]| {
        Ran::of(world.command(BINARY).envs(variables.iter().copied()).args(["diff", "--checkout", "src"])).stdout
    };
    let (plain, coloured) = (diff(&[]), diff(&[("CLICOLOR_FORCE", "1")]));
    assert!(!plain.contains('\x1b') && coloured.contains("\x1b[32m+"));
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), plain);
    assert_eq!(diff(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]), plain);
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let world = World::with_install();
    for line in ["diff --installed app", "list", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = Ran::of(world.command(BINARY).args(line.split(' ')).stdout(Stdio::from(writer))).exits(0);
        assert!(!ran.stderr.contains("error"), "{}", ran.stderr);
    }
}

#[test]
fn help_has_examples_and_completions_know_the_flags() {
    let world = World::new();
    world.run("--help").exits(0).says(&["Examples:", "Exit codes"]);
    world.run("completions zsh").exits(0).says(&["--installed"]);
}

#[test]
fn a_suggested_command_keeps_an_odd_path_as_one_word() {
    let world = World::new();
    world.packages("it's $HOME");
    world.run("apply --installed it's␣$HOME").exits(0).says(&[r"verify --installed 'it'\''s $HOME'"]);
}
