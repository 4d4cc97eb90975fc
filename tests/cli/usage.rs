//! The command line itself.

use std::process::Stdio;

use crate::support::*;

#[test]
fn usage_errors_name_the_cause_and_exit_with_2() {
    let world = World::with_source();
    for (line, cause) in [
        ("diff --only offer-neutral-value", "`offer-neutral-value` needs `narrow-schema`"),
        ("diff --without accept-redundant", "needs `accept-redundant`"),
        ("diff --with earlier-releases", "no fix named `earlier-releases`"),
        ("diff --only narrow-schema --with default-reason", "cannot be used with"),
        ("diff --tag 1 --checkout src", "cannot be used with"),
        ("apply --checkout src --out x", "cannot be used with"),
        ("revert", "--installed or --checkout"),
        ("diff --on-load", "use --installed"),
        ("locate --on-load", "use --installed"),
        ("export --on-load --out x", "use --installed"),
        ("revert --on-load --installed", "two targets"),
        ("apply --on-load --checkout src", "cannot be used with"),
        ("apply --checkout src --defaults --only narrow-schema", "cannot be used with"),
        ("verify --tag 1", "runs a built DSH"),
        ("export --checkout src --out x", "--rev HEAD"),
    ] {
        assert_eq!(world.run(line).exits(2).says(&[cause]).stdout, "");
        assert_eq!(world.run(&format!("{line} --json")).exits(2).json()["exit_code"], 2);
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
fn diff_out_writes_the_exact_bytes_and_replaces_nothing() {
    let world = World::new();
    world.sample_with("src", |_, text| text.replace('\n', "\r\n"));
    let diff = world.run("diff --checkout src").exits(0).stdout;
    assert!(diff.contains("\r\n"));
    for _ in 0..2 {
        let mut coloured = world.command(BINARY);
        coloured.env("CLICOLOR_FORCE", "1").args(["diff", "--checkout", "src", "--out", "out/fix.patch"]);
        assert_eq!(Ran::of(&mut coloured).exits(0).stdout, "");
        assert_eq!(world.read("out/fix.patch"), diff);
    }
    world.run("diff --checkout src --only explain-rejection --out out/fix.patch").exits(4).says(&["another --out"]);
    assert_eq!((world.read("out/fix.patch"), world.snapshot("out").len()), (diff, 1));
}

#[test]
fn a_revision_that_is_already_patched_is_called_that() {
    let world = World::with_repo();
    world.run("apply --checkout repo --only explain-rejection").exits(0);
    world.commit("patched");
    for command in ["export --out out", "apply --out out", "diff", "locate"] {
        world.run(&format!("{command} --rev main")).exits(1).says(&["is already patched", "--rev"]);
    }
    assert!(!world.path("out").exists());
    assert_eq!(world.states("--rev main --check --only explain-rejection")[..2], ["applied", "not applied"]);
}

/// Pastes into `sh` the command of the output that has `word` in it.
fn paste(world: &World, ran: &Ran, word: &str) -> Ran {
    let output = format!("{}{}", ran.stdout, ran.stderr);
    let mut commands = output.split('`').filter(|text| text.contains("dsh-corepatch ") && text.contains(word));
    Ran::of(world.command("sh").arg("-c").arg(commands.next().unwrap_or_else(|| panic!("no {word} in {output}"))))
}

#[test]
fn each_next_step_works_as_printed() {
    for dir in ["it's $HOME & 说明", "-app"] {
        let (world, target) = (World::new(), format!("--installed={}", dir.replace(' ', "␣")));
        world.packages(dir);
        let stock = world.snapshot(dir);
        let status = world.run(&format!("status {target} --with default-reason")).exits(0);
        let applied = paste(&world, &status, " apply ").exits(0).says(&["default-reason"]);
        paste(&world, &applied, " revert ").exits(0);
        assert_eq!(world.snapshot(dir), stock);
    }
}

#[test]
fn a_printed_command_names_the_program_as_the_user_starts_it() {
    let world = World::with_install();
    world.link("bin/dsh-corepatch", BINARY);
    let status = ["status", "--installed", "app"];
    Ran::of(world.command(BINARY).args(status)).says(&[&format!("`{BINARY} apply --installed app`")]);
    Ran::of(world.command(BINARY).env("PATH", world.path("bin")).args(status))
        .says(&["`dsh-corepatch apply --installed app`"]);

    world.sh(&format!("mkdir -p _npx/node_modules; cp {BINARY} _npx/node_modules"));
    for (version, program) in [("^1.0.0", "`npx dsh-corepatch"), ("file:a.tgz", "/node_modules/dsh-corepatch")] {
        world.write(
            "_npx/package.json",
            serde_json::json!({ "dependencies": { "dsh-corepatch": version } }).to_string(),
        );
        let printed = world.sh("npm_command=exec _npx/node_modules/dsh-corepatch status --installed app");
        assert!(printed.contains(&format!("{program} apply")), "{printed}");
    }
}

#[test]
fn after_an_unplaced_edit_the_printed_selection_fits() {
    let (world, file) = (World::with_repo(), format!("repo/{ESCALATION}"));
    let without_refusal =
        world.read(&file).lines().filter(|line| !line.contains("not strictly wider")).collect::<Vec<_>>().join("\n");
    world.write(&file, without_refusal + "\n");
    world.commit("changed");
    for command in ["apply --checkout repo --with=default-reason", "diff --repo repo --rev HEAD --defaults"] {
        let refused = world.run(command).exits(3).says(&["explain-rejection: cannot", "changed by hand"]);
        paste(&world, &refused, "--only").exits(0);
    }
    world.run("status --checkout repo --check").exits(0);
    assert_eq!(world.states("--checkout repo")[..2], ["cannot be placed", "applied"]);
}
