//! `export`, applied again by the tools that it is for.

mod managers;

use crate::support::*;

#[test]
fn git_am_gives_the_commits_of_apply_whoever_the_author_is() {
    for (config, author) in [
        ("", "Anonymous <anonymous@example.invalid>"),
        ("[user]\nname = 李 O'Neil, Jo\nemail = jo@example.invalid\n", "李 O'Neil, Jo <jo@example.invalid>"),
    ] {
        let world = World::with_repo();
        world.write("home/.gitconfig", config);
        world.run("apply --tag 9.0.0 --out out").exits(0);
        world.run("export --tag 9.0.0 --out series").exits(0).says(&["0001-fix-sandbox-say-what", "0004-"]);
        world.sh("git -C repo -c user.name=Test -c user.email=test@example.invalid am \"$PWD\"/series/*.patch");
        let log = |dir| world.git(dir, "log -4 --format=%T%n%an␣<%ae>%n%ad%n%B");
        assert_eq!(log("repo"), log("out"));
        assert!(log("out").contains(author), "{}", log("out"));
        assert!(world.snapshot("series").values().all(|file| !file.text.to_lowercase().contains("corepatch")));
    }
}

#[test]
fn a_series_is_never_mixed_with_another() {
    let world = World::with_repo();
    world.run("export --tag 9.0.0 --out series").exits(0);
    let first = world.snapshot("");
    world.run("export --tag 9.0.0 --out series").exits(0);
    world.run("export --tag 9.0.0 --out series --only narrow-schema").exits(4).says(&["holds something else"]);
    assert_eq!(world.snapshot(""), first);
}

#[test]
fn package_patches_join_a_projects_own_and_give_the_files_of_apply() {
    let (world, expected) = (World::with_install(), World::with_install());
    expected.run("apply --installed app").exits(0);
    world.write("app/patches/left-pad+1.0.0.patch", "mine");
    world
        .run("export --installed app --format patch-package --out app/patches")
        .exits(0)
        .says(&["@deepseek-ai+dsh-sandbox+9.0.0.patch"]);
    world.run("export --installed app --format pnpm --out app/for-pnpm").exits(0);
    assert!(
        world
            .read("app/for-pnpm/patched-dependencies.yaml")
            .contains(r#""@deepseek-ai/dsh-tools@9.0.0": "for-pnpm/@deepseek-ai__dsh-tools@9.0.0.patch""#)
    );
    world.sh("cd app; git apply patches/@*.patch");
    assert_eq!(world.snapshot("app/node_modules"), expected.snapshot("app/node_modules"));
    assert_eq!(world.read("app/patches/left-pad+1.0.0.patch"), "mine");
}
