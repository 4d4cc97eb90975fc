use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_dsh-corepatch");
pub const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");
pub const ESCALATION: &str = "packages/sandbox/sandbox/src/escalation.ts";
pub const BASH: &str = "packages/shell/tool-bash/src/index.ts";
pub const DEFAULTS: [&str; 4] = ["explain-rejection", "narrow-schema", "accept-redundant", "offer-neutral-value"];

/// A scratch folder that is also the home, the cache and the working directory of every command.
pub struct World(TempDir);

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl World {
    pub fn new() -> Self {
        Self::under(std::env::temp_dir())
    }

    pub fn under(dir: impl AsRef<Path>) -> Self {
        Self(tempfile::tempdir_in(fs::canonicalize(dir).unwrap()).unwrap())
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.path("home"));
        // No test may reach the real upstream by leaving out --repo.
        command.env("DSH_COREPATCH_REPO", self.path("repo")).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    /// Runs our tool. Words are split at spaces; `␣` stands for a space inside one.
    pub fn run(&self, line: &str) -> Ran {
        Ran::of(self.command(BINARY).args(words(line)))
    }

    pub fn git(&self, dir: &str, line: &str) -> String {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-C", dir];
        Ran::of(self.command("git").args(identity).args(words(line))).exits(0).stdout.trim().into()
    }

    pub fn sh(&self, script: &str) -> String {
        Ran::of(self.command("sh").args(["-ec", script])).exits(0).stdout
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), contents).unwrap();
    }

    pub fn replace(&self, relative: &str, from: &str, to: &str) {
        let text = self.read(relative);
        assert!(text.contains(from), "{relative} has no {from}");
        self.write(relative, text.replace(from, to));
    }

    pub fn link(&self, relative: &str, target: impl AsRef<Path>) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(relative)).unwrap();
    }

    /// The sample source tree at `dir`, with each file passed through `change`.
    pub fn sample_with(&self, dir: &str, change: impl Fn(&str, String) -> String) {
        for (path, file) in snapshot(&Path::new(TESTS).join("sample")).into_iter().filter(|(_, file)| !file.is_dir) {
            self.write(&format!("{dir}/{path}"), change(&path, file.text));
        }
    }

    pub fn sample(&self, dir: &str) {
        self.sample_with(dir, |_, text| text);
    }

    /// A world with the sample as a tree in `src`.
    pub fn with_source() -> Self {
        let world = Self::new();
        world.sample("src");
        world
    }

    /// A world with the sample as `repo`, two commits deep and tagged `dsh-v9.0.0`.
    pub fn with_repo() -> Self {
        let world = Self::new();
        world.sample("repo");
        world.git("repo", "init -q -b main");
        world.git("repo", "commit -q --allow-empty -m first");
        world.commit("dsh-v9.0.0");
        world
    }

    pub fn commit(&self, tag: &str) {
        self.git("repo", "add -A");
        self.git("repo", "commit -q --allow-empty -m release");
        self.git("repo", &format!("tag -a -m release {tag}"));
    }

    /// One built package in `dir`. A name without a fixture gets an empty bundle.
    pub fn package(&self, dir: &str, name: &str) {
        self.write(
            &format!("{dir}/package.json"),
            json!({ "name": format!("@deepseek-ai/dsh-{name}"), "version": "9.0.0" }).to_string(),
        );
        self.write(
            &format!("{dir}/lib/index.js"),
            fs::read(format!("{TESTS}/fixtures/build/{name}.js")).unwrap_or_default(),
        );
    }

    /// Every built package, side by side in `node_modules` under `dir`.
    pub fn packages(&self, dir: &str) {
        built_names()
            .iter()
            .for_each(|name| self.package(&format!("{dir}/node_modules/@deepseek-ai/dsh-{name}"), name));
    }

    /// A world with a flat install in `app`.
    pub fn with_install() -> Self {
        let world = Self::new();
        world.packages("app");
        world
    }

    pub fn snapshot(&self, relative: &str) -> Snapshot {
        snapshot(&self.path(relative))
    }

    /// Each fix's state, in the order of the series.
    pub fn states(&self, target: &str) -> Vec<String> {
        let report = self.run(&format!("status --json {target}")).exits(0).json();
        report["fixes"].as_array().unwrap().iter().map(|fix| fix["state"].as_str().unwrap().into()).collect()
    }
}

pub fn built_names() -> Vec<String> {
    snapshot(&Path::new(TESTS).join("fixtures/build"))
        .keys()
        .filter_map(|file| file.strip_suffix(".js"))
        .map(String::from)
        .collect()
}

fn words(line: &str) -> impl Iterator<Item = String> {
    line.split_whitespace().map(|word| word.replace('␣', " "))
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &[&str]) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        words.iter().for_each(|words| assert!(all.contains(words), "no {words:?} in:\n{all}"));
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

pub type Snapshot = BTreeMap<String, File>;

#[derive(Debug, PartialEq)]
pub struct File {
    pub text: String,
    pub mode: u32,
    pub is_dir: bool,
}

fn snapshot(root: &Path) -> Snapshot {
    let (mut files, mut dirs) = (Snapshot::new(), vec![root.to_path_buf()]);
    while let Some(dir) = dirs.pop() {
        for path in fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()) {
            let metadata = path.symlink_metadata().unwrap();
            let text = if metadata.is_file() {
                String::from_utf8_lossy(&fs::read(&path).unwrap()).into()
            } else {
                String::new()
            };
            let file = File { text, mode: metadata.permissions().mode(), is_dir: metadata.is_dir() };
            files.insert(path.strip_prefix(root).unwrap().display().to_string(), file);
            dirs.extend(metadata.is_dir().then_some(path));
        }
    }
    files
}
