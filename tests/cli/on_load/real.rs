//! Starting the published builds against a model that only listens.

use std::path::PathBuf;
use std::process::Command;

use crate::support::*;

pub const RC8: &str = "npm-0.1.0-rc.8/bin/dsh";
pub const RC8_BY_PNPM: &str = "pnpm-0.1.0-rc.8/node_modules/.bin/dsh";
pub const PACKED_0_1_2: &str = "exe-0.1.2a3/deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-linux-x64";
pub const PACKED_0_2_1: &str = "exe-0.2.1rc2/deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-linux-x64";
/// Where a copy of the npm build, in `dsh`, has its packages.
pub const PACKAGES: &str = "dsh/lib/node_modules/@deepseek-ai/dsh/node_modules/@deepseek-ai";

pub fn build(path: &str) -> PathBuf {
    PathBuf::from(std::env::var("DSH_BUILDS").expect(".ci/run sets DSH_BUILDS")).join(path)
}

/// Not in the system's temporary folder, which the sandbox hides from what it runs.
pub fn world() -> World {
    World::under(build(""))
}

/// A world whose home has the loader, and has not tried it on `dsh` or any other.
pub fn with_loader() -> World {
    let world = world();
    world.run("apply --on-load").exits(1).says(&["Found no DSH"]);
    world
}

/// Puts the npm build in `dsh`, as hard links.
pub fn copy_rc8(world: &World) -> PathBuf {
    world.sh(&format!("cp -al '{}' dsh", build("npm-0.1.0-rc.8").display()));
    world.path("dsh/bin/dsh")
}

/// `dsh`, with every address on loopback.
pub fn command(world: &World, dsh: impl Into<PathBuf>, model: &str) -> Command {
    let mut command = world.command(dsh.into().to_str().unwrap());
    command.envs(["DEEPSEEK_BASE_URL", "DEEPSEEK_SEARCH_BASE_URL", "DSH_TELEMETRY_OTLP_URL"].map(|name| (name, model)));
    command.envs([("DSH_TELEMETRY_DISABLED", "1"), ("DEEPSEEK_API_KEY", "scripted")]);
    command.env("DSH_PERMISSION_MODE", "workspace-write").stdin(std::process::Stdio::null());
    command
}

/// The 0.1.2a3 executable lacks a package that this row needs, and does not boot with it.
pub const NO_TITLES: &str = "{ id: session-title-llm, disabled: true }";
pub const NOBODY: &str = "http://127.0.0.1:9";

pub struct Started {
    /// The request that showed the tools.
    pub request: String,
    pub stderr: String,
}

pub fn start(world: &World, dsh: impl Into<PathBuf>) -> Started {
    start_with(|model| command(world, dsh, model))
}

/// Gives DSH a task, which the model turns down.
pub fn start_with(command: impl FnOnce(&str) -> Command) -> Started {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let listen = || {
        let bodies = server.incoming_requests().map(|mut request| {
            let body = std::io::read_to_string(request.as_reader()).unwrap_or_default();
            let _ = request.respond(tiny_http::Response::from_string("{}").with_status_code(400));
            body
        });
        bodies.filter(|body| body.contains("sandbox_permissions")).last()
    };
    let mut command = command(&format!("http://{}", server.server_addr()));
    if command.get_args().all(|argument| argument != "--profile") {
        command.args(["--profile", "headless"]);
    }
    let overlay = tempfile::Builder::new().suffix(".yml").tempfile().unwrap();
    std::fs::write(&overlay, format!("[{NO_TITLES}]")).unwrap();
    let (request, output) = std::thread::scope(|threads| {
        let listening = threads.spawn(listen);
        let output = command.arg("--patch").arg(overlay.path()).arg("a task").output();
        server.unblock();
        (listening.join().unwrap(), output.unwrap())
    });
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    Started { request: request.unwrap_or_else(|| panic!("DSH did not call the model:\n{stderr}")), stderr }
}

impl Started {
    pub fn warnings(&self) -> Vec<&str> {
        self.stderr.lines().filter(|line| line.starts_with("dsh-corepatch:")).collect()
    }

    pub fn offers_neutral_value(&self) -> bool {
        self.request.contains(r#"["use_default","danger-full-access"]"#)
    }

    #[track_caller]
    pub fn is_patched(&self) {
        assert_eq!((self.offers_neutral_value(), self.warnings()), (true, vec![]), "{}", self.stderr);
    }

    #[track_caller]
    pub fn is_stock(&self) {
        assert_eq!((self.request.contains("use_default"), self.warnings()), (false, vec![]), "{}", self.stderr);
    }

    #[track_caller]
    pub fn is_stock_and_says_once(&self, cause: &str) {
        assert!(!self.request.contains("use_default"));
        let warnings = self.warnings();
        let is_told = matches!(warnings[..], [only] if only.contains("DSH runs unpatched") && only.contains(cause));
        assert!(is_told, "{warnings:?} is not one warning of {cause:?}");
    }
}
