//! Package patches, applied by the real pnpm and patch-package to small packages from a registry on loopback.

use serde_json::{Map, Value, json};
use tiny_http::{Response, Server};

use crate::support::*;

const SCOPE: &str = "@deepseek-ai";

/// A world whose registry has the fixtures, and a `dsh` that depends on them through its base bundle.
struct Registry {
    world: World,
    server: std::sync::Arc<Server>,
}

impl Registry {
    fn new() -> Self {
        let registry = Self { world: World::new(), server: Server::http("127.0.0.1:0").unwrap().into() };
        let (server, files) = (registry.server.clone(), registry.world.path("registry"));
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let file = std::fs::read(
                    files.join(request.url().replace("%2F", "/").replace("%2f", "/").rsplit('/').next().unwrap()),
                );
                let _ =
                    request.respond(file.map_or(Response::from_data([]).with_status_code(404), Response::from_data));
            }
        });
        let names = built_names();
        names.iter().for_each(|name| registry.publish(&format!("dsh-{name}"), &[]));
        registry.publish("dsh-app-boot", &[]);
        registry.publish("dsh-base", &names);
        registry.world.write("sources/dsh/package/lib/bin.js", "");
        registry.publish("dsh", &["base".into(), "app-boot".into()]);
        registry
    }

    fn publish(&self, name: &str, dependencies: &[String]) {
        let (world, dir) = (&self.world, format!("sources/{name}/package"));
        world.package(&dir, name.trim_start_matches("dsh-"));

        let dependencies: Map<_, _> =
            dependencies.iter().map(|name| (format!("{SCOPE}/dsh-{name}"), json!("9.0.0"))).collect();
        let mut manifest =
            json!({ "name": format!("{SCOPE}/{name}"), "version": "9.0.0", "dependencies": dependencies });
        world.write(&format!("{dir}/package.json"), format!("{manifest:#}\n"));
        let sum = world.sh(&format!(
            "mkdir -p registry; tar -czf registry/{name}.tgz -C sources/{name} package; sha1sum registry/{name}.tgz"
        ));
        manifest["dist"] =
            json!({ "tarball": format!("{}/{SCOPE}/{name}/-/{name}.tgz", self.url()), "shasum": sum[..40] });
        let time = json!({ "9.0.0": "2020-01-01T00:00:00Z" });
        let versions = json!({ "name": manifest["name"], "dist-tags": { "latest": "9.0.0" }, "versions": { "9.0.0": manifest }, "time": time });
        world.write(&format!("registry/{name}"), versions.to_string());
    }

    fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// Installs DSH in the project `dir`, with the pnpm of that package name.
    fn install(&self, pnpm: &str, dir: &str, flags: &str) {
        if !self.world.path(dir).exists() {
            let manifest = json!({ "dependencies": { format!("{SCOPE}/dsh"): "9.0.0" } });
            self.world.write(&format!("{dir}/package.json"), manifest.to_string());
        }
        let programs = which::which("patch-package").unwrap();
        let bin = programs.ancestors().nth(2).unwrap().join(pnpm).join("bin");
        let script =
            ["pnpm.cjs", "pnpm.mjs"].map(|script| bin.join(script)).into_iter().rfind(|script| script.exists());
        let mut node = self.world.command("node");
        node.arg(script.expect(pnpm)).args(["install", "--no-frozen-lockfile", "--registry", &self.url()]);
        // With CI set, pnpm does not look for a newer self.
        node.args(flags.split_whitespace()).env("CI", "1").current_dir(self.world.path(dir));
        Ran::of(&mut node).exits(0);
    }

    fn patch_package(&self, dir: &str) -> Ran {
        Ran::of(self.world.command("patch-package").arg("--error-on-fail").current_dir(self.world.path(dir)))
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

#[test]
#[ignore = "needs pnpm 9, 11 and 12"]
fn each_pnpm_applies_the_export() {
    let registry = Registry::new();
    let world = &registry.world;
    for pnpm in ["pnpm9", "pnpm", "pnpm12"] {
        registry.install(pnpm, pnpm, "");
        world.run(&format!("export --installed {pnpm} --format pnpm --out {pnpm}/our␣patches")).exits(0);
        world.run(&format!("status --check --installed {pnpm}")).exits(1);
        let [settings, manifest] =
            ["our patches/patched-dependencies", "package.json"].map(|file| format!("{pnpm}/{file}"));
        if pnpm == "pnpm9" {
            let [mut merged, mut settings] = [&manifest, &format!("{settings}.json")]
                .map(|file| serde_json::from_str::<Map<_, _>>(&world.read(file)).unwrap());
            merged.append(&mut settings);
            world.write(&manifest, Value::from(merged).to_string());
        } else {
            world.write(&format!("{pnpm}/pnpm-workspace.yaml"), world.read(&format!("{settings}.yaml")));
        }
        registry.install(pnpm, pnpm, "");
        world.run(&format!("status --check --installed {pnpm}")).exits(0);
    }
}

#[test]
#[ignore = "needs pnpm and patch-package"]
fn patch_package_applies_the_export_of_a_pnpm_install_and_spares_the_store() {
    let registry = Registry::new();
    let world = &registry.world;
    let linked = "--package-import-method hardlink";
    registry.install("pnpm", "other", linked);
    let other = world.snapshot("other");
    for (dir, flags) in [("isolated", ""), ("hoisted", "--node-linker hoisted"), ("shameful", "--shamefully-hoist")] {
        registry.install("pnpm", dir, &format!("{linked} {flags}"));
        world.run(&format!("export --installed {dir} --format patch-package --out {dir}/patches")).exits(0);
        for _ in 0..2 {
            registry.patch_package(dir).exits(0);
            world.run(&format!("status --check --installed {dir}")).exits(0);
        }
        assert_eq!(world.snapshot("other"), other, "{dir}");
    }
    registry.install("pnpm", "apart", "--no-hoist");
    world.run("export --installed apart --format patch-package --out patches").exits(4).says(&["--format pnpm"]);
}

#[test]
#[ignore = "needs pnpm and patch-package"]
fn whole_files_are_not_put_into_another_version() {
    let registry = Registry::new();
    let world = &registry.world;
    registry.install("pnpm", "app", "--package-import-method copy");
    world.run("export --installed app --format patch-package --out app/patches").exits(0);
    let sandbox = format!("app/node_modules/.pnpm/node_modules/{SCOPE}/dsh-sandbox");
    world.replace(&format!("{sandbox}/package.json"), "9.0.0", "9.0.1");
    let stock = world.snapshot(&format!("{sandbox}/lib"));
    registry.patch_package("app").exits(1);
    assert_eq!(world.snapshot(&format!("{sandbox}/lib")), stock);
}
