//! Layouts as npm, npx and pnpm really write them, from tarballs of the sample.

use super::*;

/// Packs the sample's packages and a command line that needs them, which is `dsh.tgz`.
fn with_tarballs() -> World {
    let world = World::new();
    let pack = |name: &str| world.sh(&format!("tar czf {name}.tgz -C packs/{name} package"));
    let mut dependencies = json!({});
    for name in built_names() {
        world.package(&format!("packs/{name}/package"), &name);
        pack(&name);
        dependencies[format!("@deepseek-ai/dsh-{name}")] = json!(format!("file:{}.tgz", world.path(&name).display()));
    }
    let manifest = json!({
        "name": "@deepseek-ai/dsh", "version": "9.0.0", "bin": { "dsh": "lib/bin.js" }, "dependencies": dependencies,
    });
    world.write("packs/dsh/package/package.json", manifest.to_string());
    world.write("packs/dsh/package/lib/bin.js", "#!/usr/bin/env node\n");
    pack("dsh");
    world.write("home/.npmrc", "registry=http://127.0.0.1:9/\noffline=true\nupdate-notifier=false\naudit=false\n");
    world
}

#[test]
#[ignore = "needs npm, which .ci/run installs"]
fn npx_and_npm() {
    let world = with_tarballs();
    world.sh("npx --yes --package ./dsh.tgz dsh");
    round_trip(&world, "", "home/.npm/_npx");
    world.sh("npm install --global --prefix usr ./dsh.tgz");
    round_trip(&world, "", "usr");
}

#[test]
#[ignore = "needs pnpm, which .ci/run installs"]
fn a_global_pnpm_keeps_its_packages_in_the_store_whose_files_stay_as_they_are() {
    let world = with_tarballs();
    let flags =
        "--offline --registry http://127.0.0.1:9/ --config.update-notifier=false --config.block-exotic-subdeps=false";
    world.sh(&format!("export PNPM_HOME=$PWD/usr PATH=$PWD/usr/bin:$PATH; pnpm add --global {flags} $PWD/dsh.tgz"));
    for path in ["", "usr"] {
        round_trip(&world, path, "usr/store/v11/links");
    }
    let files = rewritten(&world, "usr/store/v11/files", || drop(run(&world, "apply --installed").exits(0)));
    assert_eq!(files, [""; 0]);
}
