//! Wrappers and shims between the user's `dsh` and its script.

use super::*;

const SCRIPT: &str = "lib/node_modules/@deepseek-ai/dsh/lib/bin.js";
/// The start of a program that is neither DSH nor a wrapper.
const PROGRAM: &str = "\x7fELF\0";

#[test]
fn a_wrapper_is_followed_however_it_spells_the_path() {
    let world = World::new();
    prefix(&world, "home/o'k $1 张");
    world.link("home/dsh", "o'k $1 张");
    executable(&world, "opt/node", PROGRAM);
    let wrappers = [
        ("sh", format!("exec WORLD/opt/node 'WORLD/home/o'\\''k $1 张/{SCRIPT}' \"$@\"")),
        ("sh", format!("exec node ~/dsh/{SCRIPT} \"$@\" # starts it")),
        ("sh", format!("root=\"${{DSH_ROOT:-$HOME/dsh}}\"\nexec node \\\n  \"${{root}}/{SCRIPT}\" \"$@\"")),
        (
            "sh",
            format!("up=\"$(cd \"$(dirname \"${{BASH_SOURCE[0]}}\")/..\" && pwd)\"\nnode \"$up/home/dsh/{SCRIPT}\""),
        ),
        ("sh", format!("here=$(dirname \"$(readlink -f \"$0\")\")\nnode \"$here\"/'../home/dsh/{SCRIPT}'")),
        ("sh", "PATH=\"$HOME/dsh/bin:$PATH\" exec dsh \"$@\"".into()),
        ("cmd", format!("\u{feff}@echo off\r\nset \"CLI=%HOME%\\dsh\\{SCRIPT}\"\r\n\"%NODE%\" \"%CLI%\" %*\r\n")),
        ("ps1", format!("$cli = \"$PSScriptRoot\\..\\home\\dsh\\{SCRIPT}\"\r\n& $node $cli @args\r\n")),
        ("ps1", format!("& node \"$env:HOME/dsh/{SCRIPT}\" $args")),
    ];
    let stock = run(&world, "diff --installed home/dsh").exits(0).stdout;
    for (ending, text) in wrappers {
        executable(&world, &format!("opt/start.{ending}"), &text);
        assert_eq!(run(&world, &format!("diff --installed opt/start.{ending}")).exits(0).stdout, stock, "{text}");
    }
}

#[test]
fn wrappers_of_wrappers_are_followed_and_a_ring_of_them_ends() {
    let world = World::new();
    prefix(&world, "old");
    prefix(&world, "nix");
    executable(
        &world,
        "nix/bin/.dsh-wrapped",
        &format!("{PROGRAM}makeCWrapper '/node' --add-flags 'WORLD/nix/{SCRIPT}'\0"),
    );
    let outer = format!("#!/bin/sh\n# exec node WORLD/old/{SCRIPT}\nexec -a \"$0\" WORLD/opt/inner \"$@\"");
    executable(&world, "bin/dsh", &outer);
    executable(&world, "opt/inner", "#!/bin/sh\nexec \"WORLD/nix/bin/.dsh-wrapped\" \"$@\"");
    round_trip(&world, "", "nix");
    executable(&world, "opt/inner", "#!/bin/sh\nexec WORLD/bin/dsh \"$@\"");
    run(&world, "apply --installed").exits(4).says(&["found no installed DSH", "bin/dsh starts none"]);
}

#[test]
fn a_launcher_that_may_start_another_dsh_is_not_guessed_at() {
    let hand_overs = [
        "IFS=:; for dir in $PATH; do [ \"$dir/dsh\" -ef \"$0\" ] || exec \"$dir/dsh\" \"$@\"; done",
        "own=\"$(command -v dsh)\" && exec \"$own\" \"$@\"",
        "for /f %%d in ('where dsh') do call \"%%d\" %*",
        "$own = Get-Command dsh -All",
        "[ -x WORLD/usr/bin/dsh ] && exec WORLD/usr/bin/dsh \"$@\"",
    ];
    for hand_over in hand_overs {
        let world = World::new();
        prefix(&world, "desktop");
        executable(&world, "bin/dsh", &format!("#!/bin/sh\n{hand_over}\nexec node WORLD/desktop/{SCRIPT} \"$@\""));
        run(&world, "status --installed").exits(0);
        prefix(&world, "usr");
        offers(&world, "apply --installed", &["desktop", "usr"]).says(&["bin/dsh leads to more than one"]);
    }
}

#[test]
fn a_hand_over_to_a_dsh_that_cannot_be_followed_is_not_passed_over() {
    let world = World::new();
    prefix(&world, "desktop");
    executable(&world, "usr/bin/dsh", "#!/bin/sh\nexec some-manager run");
    executable(&world, "bin/dsh", &format!("#!/bin/sh\nown=$(which dsh)\nexec node WORLD/desktop/{SCRIPT} \"$@\""));
    offers(&world, "apply --installed", &["desktop"]).says(&["usr/bin/dsh starts none"]);
}

#[test]
fn a_line_that_only_running_would_explain_is_quoted() {
    let world = World::new();
    prefix(&world, "desktop");
    let lines = [
        "exec node \"$(cat ~/.chosen)/lib/bin.js\"",
        "[ -n \"$OTHER\" ] && exec \"$OTHER\" \"$@\"",
        "cd ~/source && exec pnpm dsh \"$@\"",
    ];
    for line in lines {
        executable(&world, "bin/dsh", &format!("#!/bin/sh\n{line}\nexec node WORLD/desktop/{SCRIPT} \"$@\""));
        run(&world, "status --installed").exits(4).says(&["only running", line, "desktop/lib/node_modules"]);
    }
}

#[test]
fn a_home_that_the_launcher_chooses_is_covered() {
    let world = World::new();
    prefix(&world, "desktop");
    world.package(&format!("own/profiles/web/{SCOPE}/dsh-tool-bash"), "tool-bash");
    executable(&world, "bin/dsh", &format!("#!/bin/sh\nexport DSH_HOME='WORLD/own'\nexec node WORLD/desktop/{SCRIPT}"));
    assert_eq!(rewritten(&world, "own", || drop(run(&world, "apply --installed").exits(0))).len(), 1);
    executable(&world, "opt/dsh", PROGRAM);
    executable(&world, "bin/dsh", "#!/bin/sh\nDSH_HOME=WORLD/own exec WORLD/opt/dsh \"$@\"");
    run(&world, "apply --installed").exits(4).says(&[&format!("apply --on-load {}`", world.path("own").display())]);
}

#[test]
fn a_version_managers_shim_leads_to_its_only_dsh_or_to_a_choice() {
    let managers = [
        ("mise/shims", "mise/installs/node/22.20.0", "mise/installs/npm-deepseek-ai-dsh/9.0.0", None),
        ("asdf/shims", "asdf/installs/nodejs/22.20.0", "asdf/installs/nodejs/24.1.0", Some("exec asdf exec \"dsh\"")),
        ("volta/bin", "volta/tools/image/packages/@deepseek-ai/dsh", "volta/tools/image/packages/old", None),
    ];
    for (shims, first, second, script) in managers {
        let world = World::new();
        executable(&world, "opt/manager", PROGRAM);
        match script {
            Some(script) => executable(&world, &format!("{shims}/dsh"), script),
            None => world.link(&format!("{shims}/dsh"), world.path("opt/manager")),
        }
        world.link("bin", shims);
        prefix(&world, first);
        world.link(&format!("{first}-latest"), world.path(first));
        round_trip(&world, "", first);
        prefix(&world, second);
        offers(&world, "apply --installed", &[first, second]);
    }
}

#[test]
fn the_compiled_shim_of_pnpm_12_names_its_script_in_a_file_beside_it() {
    let world = World::new();
    prefix(&world, "global");
    executable(&world, "bin/dsh", PROGRAM);
    executable(&world, "bin/.pnpm-shim-v1-dsh-target", &format!("WORLD/global/{SCRIPT}"));
    round_trip(&world, "", "global");
}

#[test]
fn a_script_that_grows_without_end_is_read_quickly() {
    let world = World::new();
    let doubling = "a=x\na=y\n".to_string() + &"a=$a$a$a\nb=${b:-${b:-$a}}/$a\n".repeat(500);
    executable(&world, "bin/dsh", &doubling);
    world.sh(&format!("ulimit -t 20; {BINARY} status --installed bin/dsh || test $? = 4"));
}
