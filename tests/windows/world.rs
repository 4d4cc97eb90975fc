//! A scratch user whose name has a space and Chinese in it, with nothing that only Unix has.

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use gix::objs::tree::{Entry, EntryKind};
use serde_json::{Value, json};
use tempfile::TempDir;
use walkdir::WalkDir;

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");
/// What Windows itself needs, or needs to find a program.
const INHERITED: [&str; 3] = ["SystemRoot", "PATHEXT", "ComSpec"];

pub struct World(TempDir);

pub struct Ran {
    pub stdout: String,
    pub all: String,
}

impl World {
    pub fn new() -> Self {
        let temp = dunce::canonicalize(env::temp_dir()).unwrap();
        Self(tempfile::Builder::new().prefix("张 三 (dsh)").tempdir_in(temp).unwrap())
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative).components().collect()
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(path::absolute(program).unwrap());
        command.current_dir(self.0.path()).env_clear();
        command.envs(INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?))));
        let folders = [
            ("HOME", "home"),
            ("USERPROFILE", "home"),
            ("APPDATA", "home/AppData/Roaming"),
            ("LOCALAPPDATA", "home/AppData/Local"),
            ("PATH", "npm"),
            ("TEMP", ""),
            // No test may reach the real upstream.
            ("DSH_COREPATCH_REPO", "repo"),
        ];
        command.envs(folders.map(|(name, folder)| (name, self.path(folder))));
        command
    }

    /// Our tool. Words are split at spaces; `␣` stands for a space inside one.
    pub fn tool(&self, line: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_dsh-corepatch"));
        command.args(line.split(' ').map(|word| word.replace('␣', " ")));
        command
    }

    #[track_caller]
    pub fn run(&self, line: &str, code: i32) -> Ran {
        Ran::of(&mut self.tool(line), code)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), contents).unwrap();
    }

    pub fn files(&self, relative: &str) -> BTreeMap<String, String> {
        files(&self.path(relative))
    }

    pub fn sample(&self, dir: &str, line_end: &str) {
        for (path, text) in files(&Path::new(TESTS).join("sample")) {
            self.write(&format!("{dir}/{path}"), text.replace('\n', line_end));
        }
    }

    /// The command line and every built package, side by side in `node_modules` under `dir`.
    pub fn install(&self, dir: &str) {
        let scope = format!("{dir}/node_modules/@deepseek-ai");
        for (file, code) in files(&Path::new(TESTS).join("fixtures/build")) {
            let name = format!("dsh-{}", file.trim_end_matches(".js"));
            let manifest = json!({ "name": format!("@deepseek-ai/{name}"), "version": "9.0.0" });
            self.write(&format!("{scope}/{name}/package.json"), manifest.to_string());
            self.write(&format!("{scope}/{name}/lib/index.js"), code);
        }
        self.write(&format!("{scope}/dsh/lib/bin.js"), "");
    }

    /// The sample as `repo`, tagged `dsh-v9.0.0`. Wine has no git.
    pub fn repo(&self) {
        let repository = gix::init_bare(self.path("repo")).unwrap();
        let author = gix::actor::Signature {
            name: "Test".into(),
            email: "test@example.invalid".into(),
            time: Default::default(),
        };
        let commit = gix::objs::Commit {
            tree: write_tree(&repository, &Path::new(TESTS).join("sample")),
            parents: Default::default(),
            author: author.clone(),
            committer: author,
            encoding: None,
            message: "release".into(),
            extra_headers: vec![],
        };
        self.write("repo/refs/tags/dsh-v9.0.0", format!("{}\n", repository.write_object(commit).unwrap()));
    }
}

impl Ran {
    #[track_caller]
    pub fn of(command: &mut Command, code: i32) -> Self {
        let output = command.output().unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        let all = stdout.clone() + &String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "{:?}\n{all}", Vec::from_iter(command.get_args()));
        Self { stdout, all }
    }

    #[track_caller]
    pub fn says(self, words: &[&str]) -> Self {
        words.iter().for_each(|words| assert!(self.all.contains(words), "no {words:?} in:\n{}", self.all));
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

fn files(root: &Path) -> BTreeMap<String, String> {
    let entries = WalkDir::new(root).into_iter().filter_entry(|entry| entry.file_name() != ".git");
    let file = |path: PathBuf| {
        let name = path.strip_prefix(root).unwrap().to_string_lossy().replace('\\', "/");
        (name, String::from_utf8_lossy(&fs::read(path).unwrap()).into())
    };
    entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()).map(file).collect()
}

fn write_tree(repository: &gix::Repository, dir: &Path) -> gix::ObjectId {
    let entry = |path: PathBuf| {
        let (kind, oid) = match path.is_dir() {
            true => (EntryKind::Tree, write_tree(repository, &path)),
            false => (EntryKind::Blob, repository.write_blob(fs::read(&path).unwrap()).unwrap().detach()),
        };
        Entry { mode: kind.into(), filename: path.file_name().unwrap().to_str().unwrap().into(), oid }
    };
    let mut entries = Vec::from_iter(fs::read_dir(dir).unwrap().map(|found| entry(found.unwrap().path())));
    entries.sort();
    repository.write_object(gix::objs::Tree { entries }).unwrap().detach()
}
