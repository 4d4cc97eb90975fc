//! The command line as Windows users meet it. These tests pass on every system; `under-wine` runs them for Windows.

mod world;

use std::fs::{self, File};
use std::process::Stdio;

use dsh_corepatch::tree::{Disk, Tree};
use world::{Ran, World};

const BASH: &str = "node_modules/@deepseek-ai/dsh-tool-bash/lib/index.js";
const CMD_SHIM: &str =
    "@ECHO off\r\nSET dp0=%~dp0\r\n\"%_prog%\" \"%dp0%\\node_modules\\@deepseek-ai\\dsh\\lib\\bin.js\" %*\r\n";
const PS1_SHIM: &str = "$basedir=Split-Path $MyInvocation.MyCommand.Definition -Parent\n& \"node$exe\" \"$basedir/node_modules/@deepseek-ai/dsh/lib/bin.js\" $args\n";

#[track_caller]
fn round_trip(world: &World, target: &str, dir: &str) {
    let stock = world.files(dir);
    world.run(&format!("status --check {target}"), 1);
    world.run(&format!("apply {target}"), 0);
    assert_ne!(world.files(dir), stock);
    world.run(&format!("status --check {target}"), 0);
    world.run(&format!("revert {target}"), 0);
    assert_eq!(world.files(dir), stock);
}

#[test]
fn a_tag_gives_the_same_files_as_a_checkout_patched_in_place() {
    let world = World::new();
    world.repo();
    world.sample("源码", "\n");
    world.run("apply --checkout 源码", 0);
    for _ in ["new", "already there"] {
        world.run("apply --tag v9.0.0 --repo repo --out 补丁␣out", 0);
        assert_eq!(world.files("补丁 out"), world.files("源码"));
    }
    let diff = world.run("diff --tag v9.0.0", 0).says(&["+++ b/packages/sandbox/sandbox/src/escalation.ts\n"]).stdout;
    assert_eq!(fs::read_to_string(world.path("补丁 out.patch")).unwrap(), diff);
    world.run("diff --tag v9.0.0 --out 差异.patch", 0);
    assert_eq!(fs::read_to_string(world.path("差异.patch")).unwrap(), diff);
    world.run("export --tag v9.0.0 --out 系列", 0);
    assert!(world.files("系列").contains_key("POST.md"));
}

#[test]
fn a_checkout_with_crlf_keeps_it_and_reverts_after_a_move() {
    let world = World::new();
    world.sample("my 源码/dsh", "\r\n");
    let stock = world.files("my 源码");
    world.run("apply --checkout my␣源码", 0);
    assert!(world.files("my 源码").values().all(|text| !text.replace("\r\n", "").contains('\n')));
    fs::rename(world.path("my 源码"), world.path("moved")).unwrap();
    world.run("status --check --checkout moved", 0);
    world.run("revert --checkout moved", 0);
    assert_eq!(world.files("moved"), stock);
}

#[test]
fn an_install_is_found_behind_its_shims() {
    let world = World::new();
    world.install("npm");
    world.write("npm/dsh.cmd", CMD_SHIM);
    world.write("npm/dsh.ps1", PS1_SHIM);
    let on_path = cfg!(windows).then_some("--installed");
    for target in ["--installed npm/dsh.cmd", "--installed npm/dsh.ps1"].into_iter().chain(on_path) {
        round_trip(&world, target, "npm");
    }
}

#[test]
fn the_cache_of_npx_is_found_with_the_copy_in_a_profile() {
    let world = World::new();
    world.install("home/AppData/Local/npm-cache/_npx/1f");
    world.install("home/.dsh/profiles/web");
    round_trip(&world, "--installed", "home/.dsh");
}

#[test]
fn paths_may_be_longer_than_260_characters() {
    let world = World::new();
    let dir = "d".repeat(220 - world.path("").to_string_lossy().chars().count());
    world.install(&dir);
    round_trip(&world, &format!("--installed {dir}"), &dir);
}

#[test]
fn a_file_just_past_260_characters_lies_within_its_folder() {
    let world = World::new();
    let file = format!("app/{}", "f".repeat(261 - world.path("app").to_string_lossy().chars().count()));
    world.write(&file, "text");
    assert_eq!(Disk::open(&world.path("")).unwrap().read(&file).unwrap().unwrap(), b"text");
}

#[test]
fn the_desktop_app_is_sent_to_on_load() {
    let world = World::new();
    let app = "home/AppData/Local/Programs/DeepSeek Harness";
    world.write(&format!("{app}/resources/app.asar"), "\0");
    world.run("apply --installed", 4).says(&["app.asar", "apply --on-load`"]);
}

#[test]
fn a_printed_command_works_in_the_systems_shell() {
    let world = World::new();
    let entries = ["1f", "2e"].map(|hash| format!("home/AppData/Local/npm-cache/_npx/{hash}"));
    entries.iter().for_each(|entry| world.install(entry));
    let refusal = world.run("apply --installed", 4).all;
    let stock = world.files(&entries[0]);
    let applied = Ran::of(&mut shell(&world, refusal.split('`').nth(1).unwrap()), 0).stdout;
    world.run(&format!("status --check --installed {}", entries[0]), 0);
    world.run(&format!("status --check --installed {}", entries[1]), 1);
    Ran::of(&mut shell(&world, applied.split('`').find(|command| command.contains(" revert ")).unwrap()), 0);
    assert_eq!(world.files(&entries[0]), stock);
}

#[cfg(windows)]
fn shell(world: &World, line: &str) -> std::process::Command {
    use std::os::windows::process::CommandExt;
    let mut cmd = world.command(std::env::var_os("ComSpec").unwrap());
    cmd.raw_arg(format!("/c {line}"));
    cmd
}

#[cfg(not(windows))]
fn shell(world: &World, line: &str) -> std::process::Command {
    let mut sh = world.command("/bin/sh");
    sh.args(["-c", line]);
    sh
}

/// Whether such a file can be replaced depends on the system and the file system.
#[test]
fn a_file_that_is_open_as_node_opens_it_leaves_no_install_half_patched() {
    let world = World::new();
    world.install("app");
    let stock = world.files("app");
    let _open = File::open(world.path(&format!("app/{BASH}"))).unwrap();
    match world.tool("apply --installed app").output().unwrap().status.success() {
        true => drop(world.run("status --check --installed app", 0)),
        false => assert!(cfg!(windows) && world.files("app") == stock),
    }
}

#[cfg(windows)]
#[test]
fn a_file_that_may_not_be_replaced_while_it_is_open_stops_all_change() {
    use std::os::windows::fs::OpenOptionsExt;
    const FILE_SHARE_READ: u32 = 1;
    let world = World::new();
    world.install("app");
    for command in ["apply --installed app", "revert --installed app"] {
        let before = world.files("app");
        let open = File::options().read(true).share_mode(FILE_SHARE_READ).open(world.path(&format!("app/{BASH}")));
        world.run(command, 4).says(&["nothing was changed", "open in another program"]);
        assert_eq!(world.files("app"), before);
        drop(open);
        world.run(command, 0);
    }
}

#[test]
fn runs_at_once_take_turns() {
    let world = World::new();
    world.install("app");
    let stock = world.files("app");
    let runs = [(); 3].map(|()| world.tool("apply --installed app").stdout(Stdio::null()).spawn().unwrap());
    assert_eq!(runs.map(|mut run| run.wait().unwrap().code()), [Some(0); 3]);
    world.run("revert --installed app", 0);
    assert_eq!(world.files("app"), stock);
}

/// With no Node on PATH no DSH is started, which `apply` cannot call a success.
#[test]
fn on_load_is_set_up_and_reverted_around_the_users_own_rows() {
    let world = World::new();
    let rows = "\u{feff}# 我的设置\r\n- id: tool-web\r\n  disabled: true\r\n";
    world.write("home/我的 home/cordis.patch.yml", rows);
    let before = world.files("home/我的 home");
    let run = |line: &str, code| Ran::of(world.tool(line).env("DSH_HOME", "~\\我的 home"), code);
    for _ in ["new", "already there"] {
        run("apply --on-load", 1);
        assert_eq!(run("status --on-load --json", 0).json()["state"], "applied");
    }
    assert!(!world.files("home/我的 home")["cordis.patch.yml"].replace("\r\n", "").contains('\n'));
    run("revert --on-load", 0);
    assert_eq!(world.files("home/我的 home"), before);
}
