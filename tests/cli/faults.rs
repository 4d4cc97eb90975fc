//! All files or none. strace injects the faults, so the binary under test is the one that ships.

use crate::support::*;

/// Runs `line` with the `nth` call of `syscall` sabotaged. `None` if there was no such call.
fn sabotaged(world: &World, line: &str, syscall: &str, fault: &str, nth: usize) -> Option<Ran> {
    let mut strace = world.command("strace");
    strace.args([
        "-f",
        "-o",
        "trace",
        "-e",
        &format!("trace={syscall}"),
        "-e",
        &format!("inject={syscall}:{fault}:when={nth}"),
        BINARY,
    ]);
    let ran = Ran::of(strace.args(line.split(' ')));
    let trace = world.read("trace");
    (trace.contains("INJECTED") || trace.contains("killed by SIGKILL")).then_some(ran)
}

/// Sabotages each call in turn, in `apply` and in `revert`, and returns how often that left the old and the new state.
fn outcomes(syscall: &str, fault: &str, check: impl Fn(&Ran)) -> [usize; 2] {
    let world = World::with_install();
    let stock = world.snapshot("app");
    world.run("apply --installed app").exits(0);
    let patched = world.snapshot("app");
    let mut counts = [0, 0];
    for (line, reset, states) in [
        ("apply --installed app", "revert", [&stock, &patched]),
        ("revert --installed app", "apply", [&patched, &stock]),
    ] {
        for nth in 1.. {
            world.run(&format!("{reset} --installed app")).exits(0);
            assert_eq!(world.snapshot("app"), *states[0]);
            let Some(ran) = sabotaged(&world, line, syscall, fault, nth) else { break };
            check(&ran);
            world.run("status --installed app").exits(0);
            let now = world.snapshot("app");
            counts[states
                .iter()
                .position(|state| **state == now)
                .unwrap_or_else(|| panic!("{line} is half done after {syscall} {nth}"))] += 1;
        }
    }
    counts
}

#[test]
#[ignore = "needs strace, which .ci/run installs"]
fn after_a_kill_at_any_step_the_next_command_finishes_or_undoes_the_work() {
    for syscall in ["write", "/^rename", "/^unlink"] {
        let [undone, finished] = outcomes(syscall, "signal=KILL", |ran| assert_eq!(ran.code, None));
        assert!(undone > 0 && finished > 0, "{syscall}: {undone} undone, {finished} finished");
    }
}

#[test]
#[ignore = "needs strace, which .ci/run installs"]
fn a_full_disk_changes_nothing() {
    let [unchanged, _] = outcomes("write", "error=ENOSPC", |ran| {
        assert!(ran.code == Some(4) && ran.stderr.contains("free some disk space"), "{}", ran.stderr)
    });
    assert!(unchanged > 10);
}

#[test]
#[ignore = "needs strace, which .ci/run installs"]
fn a_rename_that_fails_is_finished_by_the_next_command() {
    let [_, finished] = outcomes("/^rename", "error=EBUSY", |ran| assert_eq!(ran.code, Some(4)));
    assert!(finished > 10);
}

#[test]
#[ignore = "needs bubblewrap, which .ci/run installs"]
fn one_read_only_folder_stops_apply_and_revert_before_any_change() {
    let world = World::with_install();
    let locked = world.path("app/node_modules/@deepseek-ai/dsh-tools");
    for command in ["apply", "revert"] {
        let before = world.snapshot("app");
        let mut confined = world.command("bwrap");
        confined.args(["--dev-bind", "/", "/", "--ro-bind"]).args([&locked, &locked]).args([
            BINARY,
            command,
            "--installed",
            "app",
        ]);
        Ran::of(&mut confined).exits(4).says(&["nothing was changed", "dsh-tools/lib", "a user who may write there"]);
        assert_eq!(world.snapshot("app"), before);
        world.run("apply --installed app").exits(0);
    }
}

#[test]
fn runs_at_once_do_not_interleave() {
    let lines = ["apply --installed app", "apply --installed app --only narrow-schema", "revert --installed app"];
    let alone = lines.map(|line| {
        let world = World::with_install();
        world.run(line).exits(0);
        world.snapshot("app")
    });
    let world = World::with_install();
    for _ in 0..5 {
        std::thread::scope(|threads| {
            lines.iter().cycle().take(6).for_each(|line| drop(threads.spawn(|| world.run(line).exits(0))))
        });
        assert!(alone.contains(&world.snapshot("app")));
    }
    world.run("revert --installed app").exits(0);
    assert_eq!(world.snapshot("app"), alone[2]);
}

#[test]
fn many_files_and_many_profiles_need_few_descriptors() {
    let world = World::with_install();
    for profile in 0..40 {
        world.package(&format!("home/.dsh/profiles/p{profile}/node_modules/@deepseek-ai/dsh-tool-fs"), "tool-fs");
    }
    let stock = world.snapshot("home/.dsh");
    // A quarter of what macOS allows.
    let limited = |command: &str| world.sh(&format!("ulimit -n 64; {BINARY} {command} --installed app"));
    assert_eq!(limited("apply").matches("profiles/p").count(), 40);
    limited("revert");
    assert_eq!(world.snapshot("home/.dsh"), stock);
}

#[test]
#[ignore = "needs root"]
fn under_sudo_everything_in_the_home_stays_its_owner_s() {
    let world = World::with_install();
    if world.sh("id -u") != "0\n" {
        return eprintln!("skipped: needs root");
    }
    world.sh("mkdir home; chown -R 1234:1234 home app");
    world.run("apply --installed app").exits(0);
    assert!(world.path("home/.local/state/dsh-corepatch/lock").exists());
    assert_eq!(world.sh("find home app ! -user 1234 -o ! -group 1234"), "");
}
