//! `--installed` with no path, and no `dsh` on PATH.

use super::*;

#[test]
fn the_only_dsh_in_a_runners_cache_is_found_wherever_that_is_kept() {
    let caches = [
        ("home/.npm/_npx/1f", "UNUSED", ""),
        ("home/.cache/pnpm/dlx/1f/pkg", "UNUSED", ""),
        ("local/npm-cache/_npx/1f", "LOCALAPPDATA", "local"),
        ("set/_npx/1f", "npm_config_cache", "set"),
        ("home/my cache/_npx/1f", "UNUSED", ""),
    ];
    for (entry, variable, value) in caches {
        let world = World::new();
        world.write("home/.npmrc", "\u{feff}cache = \"~/my cache\"\r\ncache-min=1\r\n");
        world.write("home/.npm/_npx/0a/node_modules/other/lib/bin.js", "");
        cached(&world, entry, "9.0.0");
        Ran::of(tool(&world, "apply --installed").env(variable, world.path(value))).exits(0);
        run(&world, &format!("status --check --installed {}", entry.replace(' ', "␣"))).exits(0);
    }
}

#[test]
fn several_are_listed_with_their_versions_and_the_users_own_flags() {
    let world = World::new();
    let roots = ["home/.npm/_npx/1f", "home/.npm/_npx/2e", "o'k 张"];
    for (index, root) in roots.iter().enumerate() {
        cached(&world, root, &format!("9.0.{index}"));
    }
    world.link(&format!("home/.dsh/profiles/{SCOPE}/dsh"), world.path(&format!("o'k 张/{SCOPE}/dsh")));
    offers(&world, "apply --installed --only explain-rejection", &roots).says(&[
        "9.0.0: `",
        "9.0.2, the last to run: `",
        "apply --only explain-rejection --installed",
    ]);
}

#[test]
fn a_desktop_app_keeps_an_old_npx_entry_from_being_taken_for_the_users_dsh() {
    let world = World::new();
    world.write("home/Applications/DeepSeek Harness.app/Contents/Resources/app.asar", "\0");
    world.write("home/Applications/Spreadsheets.app/Contents/Resources/app.asar", "\0");
    run(&world, "apply --installed").exits(4).says(&["DeepSeek Harness.app", "archive", "apply --on-load"]);
    cached(&world, "home/.npm/_npx/1f", "9.0.0");
    offers(&world, "apply --installed", &["home/.npm"]).says(&["packed, so only for --on-load"]);
}

#[test]
fn a_wrapper_around_npx_leads_to_its_cache_and_another_command_of_that_name_does_not() {
    let world = World::new();
    cached(&world, "home/.npm/_npx/1f", "9.0.0");
    executable(&world, "bin/dsh", "#!/bin/sh\nexec npx --yes @deepseek-ai/dsh@latest \"$@\"");
    round_trip(&world, "", "home/.npm");
    executable(&world, "bin/dsh", "#!/bin/sh\nexec distributed-shell \"$@\"");
    offers(&world, "apply --installed", &["home/.npm"]).says(&["bin/dsh starts none"]);
}
