//! What a sh, cmd or PowerShell script may start. It is read, never run, and every branch counts.

use std::collections::{BTreeSet, HashMap};
use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Stands for a value that only running the script would tell.
const UNKNOWN: &str = "\0";
/// Stands for a `$` in single quotes.
const DOLLAR: &str = "\x01";
/// A word with more readings than this is unknown.
const READINGS_LIMIT: usize = 32;
/// A longer word is no path.
const WORD_LIMIT: usize = 4096;
/// What the shims of npm and pnpm, and PowerShell itself, call the script's own folder.
const OWN_FOLDER: [&str; 5] = ["basedir", "basedir_abs", "basedir_win", "dp0", "PSScriptRoot"];
/// The words after which `dsh` is looked up on PATH.
const BEFORE_A_COMMAND: [&str; 8] = ["exec", "call", "@call", "env", "command", "if", "then", "else"];
/// How a script passes its own arguments on.
const ALL_ARGUMENTS: [&str; 5] = ["$@", "${@}", "%*", "$args", "@args"];

/// Each brings an idiom to the plain form `NAME=value` or `${NAME}`.
static IDIOMS: LazyLock<[(Regex, &str); 7]> = LazyLock::new(|| {
    let own_path = r#""?(?:\$0|\$\{0\}|\$\{?BASH_SOURCE(?:\[0\])?\}?)"?"#;
    [
        (r"(?im)^\s*(?:#[^!\n].*|(?:@?rem|::|@?echo|printf|title)\b[^;&|\n]*)".into(), ""),
        (format!(r"\$\((?:readlink|realpath) (?:-\S+ )*{own_path}\)"), "$$0"),
        (format!(r"\$\(dirname (?:-- )?{own_path}\)|\$\{{0%/\*\}}|%~dp0"), "$${basedir}/"),
        (r#"\$\((?:CDPATH= )?cd (?:-\S+ )*"?([^"&;]+)"? [^()]*pwd[^()]*\)"#.into(), "$1"),
        (r"\$\([^()]*\)|`[^`\n]*`".into(), "$${_unknown}"),
        (r"(?m)^\s*\$(?:env:)?(\w+)\s*=\s*".into(), "$1="),
        (r"(?i)\$env:(\w+)|%(\w+)%".into(), "$${$1$2}"),
    ]
    .map(|(idiom, plain): (String, _)| (regex(&idiom), plain))
});
static WORD: LazyLock<Regex> = LazyLock::new(|| regex(r#"(?:"[^"]*"|'[^']*'|[^\s"';&|()<>])+|[;&|()]"#));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| regex(r#""([^"]*)"|'([^']*)'"#));
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| regex(r"\$(\w+)|\$\{(\w+)(?::?[-=]([^{}]*))?\}|^(~)\B"));
static LOOKUP: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?im)^[^#\n]*\b(?:command|which|where|where\.exe|type) (?:-\w+ )*["']?dsh\b"#));

#[derive(Default)]
pub struct Wrapper {
    /// Each absolute path that it names.
    pub paths: BTreeSet<PathBuf>,
    /// Whether it may hand over to a `dsh` on PATH.
    pub searches_path: bool,
    /// Whether it names DSH's npm package, as for `npx`.
    pub names_package: bool,
    /// A line that may start a DSH which we cannot name.
    pub unclear: Option<String>,
    variables: HashMap<String, BTreeSet<String>>,
}

impl Wrapper {
    pub fn read(script: &str, own_folder: &Path) -> Self {
        let mut wrapper = Self { searches_path: LOOKUP.is_match(script), ..Self::default() };
        let own_folder = BTreeSet::from([own_folder.to_string_lossy().into_owned()]);
        wrapper.variables.extend(OWN_FOLDER.map(|name| (name.into(), own_folder.clone())));
        let walks_path = wrapper.searches_path || script.contains("PATH");
        let script = script.replace(r"'\''", r#"'"'"'"#).replace("\\\n", " ").replace('\\', "/");
        for line in script.split(['\n', '\0']) {
            let plain =
                IDIOMS.iter().fold(line.to_string(), |line, (idiom, plain)| idiom.replace_all(&line, *plain).into());
            if !wrapper.read_line(plain.trim_start_matches("#!"), walks_path) && !LOOKUP.is_match(line) {
                wrapper.unclear = Some(line.trim().into());
            }
        }
        wrapper
    }

    /// Each value that the script itself gives to `name`.
    pub fn assigned(&self, name: &str) -> impl Iterator<Item = &String> {
        self.variables.get(name).into_iter().flatten().filter(|value| !value.contains(UNKNOWN))
    }

    /// Returns whether all of the line that concerns DSH was understood.
    fn read_line(&mut self, line: &str, walks_path: bool) -> bool {
        let (mut is_clear, mut at_command, mut after_flag, mut after_unknown) = (true, true, false, false);
        for word in WORD.find_iter(line).filter(|word| word.len() <= WORD_LIMIT) {
            let word = QUOTED.replace_all(word.as_str(), unquote);
            let assignment =
                word.split_once('=').filter(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_'));
            let value = assignment.map_or(&*word, |(_, value)| value);
            let readings = self.expand(value);
            readings.iter().for_each(|reading| is_clear &= self.read_word(reading, at_command, walks_path));
            is_clear &= !(after_unknown && ALL_ARGUMENTS.contains(&value)) || self.searches_path;
            after_unknown = !after_flag && readings.iter().any(|reading| reading.contains(UNKNOWN));
            after_flag = word.starts_with('-');
            if let Some((name, _)) = assignment.filter(|(name, _)| !OWN_FOLDER.contains(name)) {
                let known = self.variables.remove(name).unwrap_or_default();
                self.variables.insert(name.into(), within_limits(known.into_iter().chain(readings)));
            }
            let keeps_place = assignment.is_some() || after_flag || BEFORE_A_COMMAND.contains(&&*word);
            at_command = ";&|()".contains(&*word) || at_command && keeps_place;
        }
        is_clear
    }

    fn read_word(&mut self, word: &str, at_command: bool, walks_path: bool) -> bool {
        let command = [".cmd", ".exe", ".ps1", ".bat"].iter().find_map(|end| word.strip_suffix(end)).unwrap_or(word);
        match command.trim_start_matches('@') {
            "dsh" if at_command => self.searches_path = true,
            "\0/dsh" if walks_path => self.searches_path = true,
            "dsh" => return false,
            _ if word.contains(UNKNOWN) => return !command.ends_with("/dsh") && !word.ends_with("/bin.js"),
            _ if word.starts_with('@') => self.names_package |= word.split(['/', '@']).nth(2) == Some("dsh"),
            _ if Path::new(word).is_absolute() => drop(self.paths.insert(word.into())),
            _ => return !word.ends_with("lib/bin.js"),
        }
        true
    }

    /// Every reading of `word`, with its variables taken from the script, or else from our own environment.
    fn expand(&self, word: &str) -> BTreeSet<String> {
        let (mut readings, mut end) = (BTreeSet::from([String::new()]), 0);
        for variable in VARIABLE.captures_iter(word) {
            let (values, before) = (self.values(&variable), &word[end..variable.get_match().start()]);
            let longer =
                readings.iter().flat_map(|start| values.iter().map(move |value| format!("{start}{before}{value}")));
            readings = within_limits(longer);
            end = variable.get_match().end();
        }
        readings.into_iter().map(|start| (start + &word[end..]).replace(DOLLAR, "$")).collect()
    }

    fn values(&self, variable: &Captures) -> BTreeSet<String> {
        let Some(name) = variable.get(1).or(variable.get(2)).map(|name| name.as_str()) else {
            return env::home_dir().iter().map(|home| home.to_string_lossy().into()).collect();
        };
        let inherited = env::var(name).ok().filter(|value| !value.is_empty());
        let known = self.variables.get(name).cloned().or(inherited.map(|value| [value].into()));
        known
            .unwrap_or_else(|| variable.get(3).map_or([UNKNOWN.into()].into(), |default| self.expand(default.as_str())))
    }
}

fn unquote(quoted: &Captures) -> String {
    quoted.get(1).map_or_else(|| quoted[2].replace('$', DOLLAR), |text| text.as_str().into())
}

fn within_limits(readings: impl Iterator<Item = String>) -> BTreeSet<String> {
    let mut kept = BTreeSet::new();
    for reading in readings {
        if reading.len() > WORD_LIMIT || kept.len() > READINGS_LIMIT {
            return [UNKNOWN.into()].into();
        }
        kept.insert(reading);
    }
    kept
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

#[cfg(all(test, unix))]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(12), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_quoted_path_is_read_as_it_was_meant(folder in r#"[a张 '"&;#=~@()|<>]{1,12}|[a $'{}]{1,12}"#) {
            let path = format!("/{folder}/lib/bin.js");
            let quoted = format!("'{}'", path.replace('\'', r"'\''"));
            for script in [format!("exec node {quoted} \"$@\""), format!("cli={quoted}\nexec node \"$cli\" \"$@\"")] {
                let wrapper = Wrapper::read(&script, Path::new("/bin"));
                prop_assert_eq!((wrapper.paths, wrapper.unclear), ([PathBuf::from(&path)].into(), None));
            }
        }
    }
}
