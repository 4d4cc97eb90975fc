//! What the commands do to a home. None of these starts a DSH.

use serde_json::json;

use crate::support::*;

const FILE: &str = "home/.dsh/cordis.patch.yml";
const FOLDER: &str = "home/.dsh/corepatch";

/// With no DSH to try, `apply` cannot say that one has the fix.
fn apply(world: &World, flags: &str) -> Ran {
    world.run(&format!("apply --on-load {flags}")).exits(1)
}

fn state(world: &World) -> String {
    world.run("status --on-load --json").exits(0).json()["state"].as_str().unwrap().into()
}

#[test]
fn a_home_that_had_no_patch_file_is_left_empty() {
    let world = World::new();
    world.run("status --on-load --check").exits(1).says(&["not applied"]);
    apply(&world, "").says(&["Applied on load", "Found no DSH to try", "status --check --on-load"]);
    apply(&world, "").says(&["Already applied"]);
    assert_eq!(state(&world), "applied");
    world.run("revert --on-load").exits(0).says(&["Removed the loader"]);
    assert_eq!(world.snapshot("home/.dsh"), Snapshot::new());
    world.run("revert --on-load").exits(0).says(&["Nothing to revert"]);
}

#[test]
fn only_the_owner_may_write_what_dsh_executes_and_a_private_linked_file_stays_so() {
    let world = World::new();
    world.write("dotfiles/patch.yml", b"# \xc4\xe3\xba\xc3\n- id: llm\n");
    world.link(FILE, world.path("dotfiles/patch.yml"));
    world.sh(&format!(
        "chmod 600 dotfiles/patch.yml; cp dotfiles/patch.yml before; umask 0; '{BINARY}' apply --on-load || true"
    ));
    assert_eq!(state(&world), "applied");
    assert_eq!(world.sh(&format!("find {FOLDER} -perm /022; stat -c %a dotfiles/patch.yml")), "600\n");
    world.run("revert --on-load").exits(0);
    world.sh(&format!("test -L {FILE}; cmp before {FILE}"));
}

#[test]
fn what_the_user_writes_after_apply_survives_revert_as_a_list() {
    let world = World::new();
    for (before, added, reverted) in [
        (None, "- id: llm\n", "- id: llm\n"),
        (None, "# later\n", "[]\n# later\n"),
        (Some("# mine\n[]\n"), "- id: llm\n", "# mine\n- id: llm\n"),
    ] {
        world.sh(&format!("rm -f {FILE}"));
        before.iter().for_each(|text| world.write(FILE, text));
        apply(&world, "");
        world.write(FILE, world.read(FILE) + added);
        assert_eq!(state(&world), "applied");
        world.run("revert --on-load").exits(0);
        assert_eq!(world.read(FILE), reverted);
    }
}

#[test]
fn a_later_timer_row_is_noticed_and_apply_moves_ours_behind_it() {
    let world = World::new();
    apply(&world, "");
    world.write(FILE, world.read(FILE) + "- id: timer\n  disabled: false\n");
    world.run("status --on-load --check").exits(1).says(&["overridden"]);
    apply(&world, "");
    assert_eq!(state(&world), "applied");
    world.run("revert --on-load").exits(0);
    assert_eq!(world.read(FILE), "- id: timer\n  disabled: false\n");
}

#[test]
fn a_patch_file_that_cannot_take_the_rows_is_refused_and_nothing_is_written() {
    let utf16: Vec<_> = "\u{feff}[]".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, cause) in [
        (&b"- id: a\n- id: [b\n"[..], "not valid YAML"),
        (b"# mine\nid: timer\n", "cordis.patch.yml:2: it is not one YAML list"),
        (b"- id: a\n---\n- id: b\n", "not one YAML list"),
        (b"- id: timer\n  disabled: maybe\n", "not true, false or a !!js expression"),
        (&utf16, "not UTF-8"),
    ] {
        let world = World::new();
        world.write(FILE, bytes);
        let before = world.snapshot("home/.dsh");
        world.run("apply --on-load").exits(3).says(&[cause]);
        assert_eq!(world.snapshot("home/.dsh"), before);
    }
}

#[test]
fn a_given_home_must_exist_and_may_have_any_name() {
    let world = World::new();
    world.run("apply --on-load 我的␣home").exits(2).says(&["is not a folder"]);
    world.write("我的 home/corepatch/notes.txt", "mine");
    world.run("apply --on-load 我的␣home").exits(1).says(&["Only a DSH with DSH_HOME", "我的 home'`"]);
    assert_eq!(state(&world), "not applied");
    world.run("revert --on-load 我的␣home").exits(0);
    assert_eq!(Vec::from_iter(world.snapshot("我的 home").into_keys()), ["corepatch", "corepatch/notes.txt"]);
}

#[test]
fn a_damaged_folder_is_outdated_until_apply_repairs_it_and_drops_old_binaries() {
    let world = World::new();
    apply(&world, "");
    let names = world.sh(&format!("ls {FOLDER}"));
    for damage in
        ["rm start.cjs", "chmod -x dsh-corepatch-*", "echo > settings.json", "mv dsh-corepatch-* dsh-corepatch-0"]
    {
        world.sh(&format!("cd {FOLDER}; {damage}"));
        assert_eq!(state(&world), "outdated", "{damage}");
        apply(&world, "").says(&["Applied"]);
        assert_eq!(world.sh(&format!("ls {FOLDER}")), names);
    }
}

#[test]
fn the_choice_is_remembered_with_its_recipes_until_defaults_or_revert() {
    let world = World::new();
    let selected =
        |flags: &str| world.run(&format!("apply --on-load --json {flags}")).exits(1).json()["selected"].clone();
    let edit = "why = 'mark'\npackage = 'sandbox'\ntext = 'stock'\nreplace = 'mine'\nprobe = 'mine'";
    world.write("recipes/mine/fix.toml", format!("summary = 'mine'\nmessage = 'fix: mine'\n[[edit]]\n{edit}"));
    let chosen = selected("--only explain-rejection,mine --patches recipes");
    assert_eq!(chosen, json!(["explain-rejection", "mine"]));
    apply(&world, "").says(&["Already applied", "last applied", "--only explain-rejection,mine"]);

    world.replace("recipes/mine/fix.toml", "'mark'", "'mark it'");
    assert_eq!(state(&world), "outdated");
    assert_eq!(selected(""), chosen);
    world.sh("rm -r recipes");
    assert_eq!((state(&world), selected("")), ("applied".into(), chosen));

    assert_eq!(selected("--defaults"), json!(DEFAULTS));
    assert_eq!(world.sh(&format!("find {FOLDER} -name fix.toml")), "");
    selected("--with accept-narrower");
    world.run("revert --on-load").exits(0);
    assert_eq!(selected(""), json!(DEFAULTS));
}
