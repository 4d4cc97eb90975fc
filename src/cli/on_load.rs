//! `apply`, `status` and `revert` with `--on-load`, and the `plan` that its loader calls.

use std::ffi::OsStr;
use std::fmt::{self, Display};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::args::{Job, TargetArgs};
use super::help::Exit;
use super::plugins::Plugins;
use super::print::{self, BAD, GOOD, Printer, WARN};
use super::shell;
use crate::dsh::{self, Launch};
use crate::in_place::{Chosen, Request, Selection};
use crate::on_load::{self, Contents, Doubt, Home, Outlook, Seen, Start, State};
use crate::recipe::Cookbook;

#[derive(clap::Args)]
pub struct PlanArgs {
    #[arg(long)]
    patches: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Report {
    home: PathBuf,
    state: State,
    selected: Vec<String>,
    choice: Chosen,
    /// Only `apply` has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    changed: Option<bool>,
    /// Whether every DSH of this home is known to get every selected fix.
    complete: bool,
    #[serde(flatten)]
    outlook: Outlook,
    plugins: Plugins,
}

#[derive(Serialize)]
struct Reverted {
    home: PathBuf,
    changed: bool,
    /// Those that still have our npm package as a plugin.
    profiles_with_plugin: Vec<PathBuf>,
}

pub fn apply(patches: &[PathBuf], job: &Job, printer: Printer) -> Result<Exit> {
    let report = examine(patches, job, |home, contents| home.apply(contents).map(Some))?;
    printer.report(&report)?;
    Ok(if report.complete { Exit::Done } else { Exit::CheckFailed })
}

pub fn status(patches: &[PathBuf], job: &Job, check: bool, printer: Printer) -> Result<Exit> {
    let report = examine(patches, job, |_, _| Ok(None))?;
    printer.report(&report)?;
    Ok(if check && !report.complete { Exit::CheckFailed } else { Exit::Done })
}

pub fn revert(target: &TargetArgs, printer: Printer) -> Result<Exit> {
    let home = home_of(target)?;
    let changed = home.revert()?;
    printer.report(&Reverted { changed, profiles_with_plugin: home.profiles_with_plugin(), home: home.dir })?;
    Ok(Exit::Done)
}

pub fn plan(PlanArgs { patches }: &PlanArgs) -> Result<Exit> {
    let (book, mut request) = (Cookbook::load(patches)?, vec![]);
    io::stdin().read_to_end(&mut request)?;
    print::verbatim(&serde_json::to_vec(&on_load::answer(&book, &request)?)?).map(|()| Exit::Done)
}

fn home_of(target: &TargetArgs) -> Result<Home> {
    Home::open(target.on_load.as_ref().and_then(Option::as_deref))
}

/// Lets `change` act on the home, and then finds out what its DSH gets.
fn examine(
    patches: &[PathBuf],
    job: &Job,
    change: impl Fn(&Home, &Contents) -> Result<Option<bool>>,
) -> Result<Report> {
    let home = home_of(&job.target)?;
    let only = job.target.installed.as_ref().map(|given| Launch::find(given.as_deref())).transpose()?;
    let choice = Request::new(&job.choice, patches, job.defaults)?.resolve(remembered(&home))?;
    let (selected, selection) = (choice.names(), &choice.selection);
    let contents = Contents::new(selected.clone(), &selection.patches, serde_json::to_value(selection)?)?;
    let changed = change(&home, &contents)?;
    let (state, loader) = (home.state(&contents)?, home.loader().ok());
    let _spinner = print::spinner("Trying DSH");
    let outlook = loader.as_ref().map(|loader| Outlook::of(&home, loader, only)).unwrap_or_default();
    let has_selection = loader.is_some_and(|loader| loader.fixes == selected);
    let complete = matches!(state, State::Applied | State::Plugin) && has_selection && outlook.is_assured();
    let plugins = Plugins::in_homes(std::slice::from_ref(&home.dir));
    Ok(Report { home: home.dir, state, selected, choice, changed, complete, outlook, plugins })
}

fn remembered(home: &Home) -> Option<Selection> {
    let settings = home.settings()?;
    let patches = settings.recipe_dirs(&home.folder());
    Some(Selection { patches, ..serde_json::from_value(settings.choice).ok()? })
}

/// One of our commands for `home`, to paste.
pub fn command(verb: &str, home: &Path) -> String {
    let given = (!is_usual(home)).then_some(home.as_os_str());
    shell::command(verb.split(' ').chain(["--on-load"]).map(OsStr::new).chain(given))
}

fn is_usual(home: &Path) -> bool {
    dsh::home::dir().is_ok_and(|usual| usual == home)
}

impl Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (home, fixes) = (self.home.display(), self.selected.join(", "));
        let apply = command("apply", &self.home);
        match (self.state, self.changed) {
            (State::Applied, Some(true)) => writeln!(out, "{GOOD}Applied{GOOD:#} on load in {home}: {fixes}"),
            (State::Applied, Some(false)) => writeln!(out, "{GOOD}Already applied{GOOD:#} on load in {home}: {fixes}"),
            (State::Applied, None) => writeln!(out, "On load in {home}: {GOOD}applied{GOOD:#}, with {fixes}"),
            (State::Plugin, _) => {
                writeln!(out, "On load in {home}: {GOOD}by the plugin{GOOD:#}, with the default fixes")
            }
            (State::NotApplied, _) => writeln!(out, "On load in {home}: {WARN}not applied{WARN:#}. Run {apply}."),
            (State::Overridden, _) => writeln!(
                out,
                "On load in {home}: {BAD}overridden{BAD:#} by a later `timer` row in cordis.patch.yml. Run {apply}."
            ),
            (State::Outdated, _) => writeln!(
                out,
                "On load in {home}: {WARN}outdated{WARN:#}. The loader is damaged, from another version, or has \
                 another selection. Run {apply}."
            ),
        }?;
        write!(out, "{}", self.choice)?;
        if !is_usual(&self.home) {
            writeln!(out, "Only a DSH with DSH_HOME set to that folder uses it.")?;
        }
        for starts in self.outlook.starts.chunk_by(|a, b| a.dsh == b.dsh) {
            let version = starts[0].version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
            writeln!(out, "DSH{version} at {}", starts[0].dsh.display())?;
            starts.iter().try_for_each(|start| write_start(out, start))?;
        }
        self.outlook.doubts.iter().try_for_each(|doubt| self.write_doubt(out, doubt))?;
        write!(out, "{}", self.plugins)?;
        self.write_next_step(out)
    }
}

fn write_start(out: &mut fmt::Formatter, start: &Start) -> fmt::Result {
    let (style, verdict) = match (&start.problem, start.fixes.is_empty()) {
        (None, _) => (GOOD, "patched"),
        (Some(_), false) => (WARN, "in part"),
        (Some(_), true) => (BAD, "unpatched"),
    };
    let when = match start.seen {
        Seen::Trial => "in a trial just now",
        Seen::LastStart => "at its last start",
        Seen::EarlierStart => "before it or the loader last changed",
    };
    let profile = start.profile.as_ref().map(|profile| format!(", profile {profile}")).unwrap_or_default();
    writeln!(out, "  {style}{verdict:10}{style:#} {when}{profile}")?;
    let only = (!start.fixes.is_empty()).then(|| format!("only {}", start.fixes.join(", ")));
    let details = start.problem.iter().flat_map(|problem| only.iter().chain([problem]));
    details.into_iter().try_for_each(|detail| writeln!(out, "{:13}{detail}", ""))
}

impl Report {
    fn write_doubt(&self, out: &mut fmt::Formatter, doubt: &Doubt) -> fmt::Result {
        let (what, next) = match doubt {
            Doubt::NoDsh => ("Found no DSH to try".into(), "Start DSH"),
            Doubt::DesktopApp => ("The desktop app has not started with the loader yet".into(), "Restart it"),
            Doubt::NotStarted { dsh } => (format!("{} has not started since the change", dsh.display()), "Restart it"),
            Doubt::NoPlugin { profile } => {
                let (profile, apply) = (profile.display(), command("apply", &self.home));
                return writeln!(
                    out,
                    "{BAD}unpatched{BAD:#}  {profile} lacks the plugin. {apply} covers every profile."
                );
            }
        };
        let status = command("status --check", &self.home);
        writeln!(
            out,
            "{WARN}unknown{WARN:#}    {what}, so the fix is not confirmed.\n{:11}{next}, then run {status}.",
            ""
        )
    }

    fn write_next_step(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let failed: Vec<_> = self.outlook.failures().map(|start| start.seen).collect();
        if failed.contains(&Seen::Trial) && self.state != State::Outdated {
            let next = "If a release does not fit, look for a newer dsh-corepatch. To judge one DSH alone, add --installed PATH";
            writeln!(out, "The loader stays, and gives each DSH what fits. {next}.")
        } else if failed.contains(&Seen::LastStart) && self.state != State::Outdated {
            writeln!(out, "Next: restart DSH, and run {} again.", command("status --check", &self.home))
        } else if self.complete && self.changed == Some(true) {
            let [verify, revert] = ["verify", "revert"].map(|verb| command(verb, &self.home));
            writeln!(
                out,
                "Next: restart DSH. The fix stays through upgrades. {verify} tests it, and {revert} undoes it."
            )
        } else {
            Ok(())
        }
    }
}

impl Display for Reverted {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.changed {
            true => writeln!(out, "Removed the loader from {}. Next: restart DSH.", self.home.display()),
            false => writeln!(out, "Nothing to revert: {} has no loader.", self.home.display()),
        }?;
        self.profiles_with_plugin.iter().try_for_each(|profile| {
            writeln!(out, "{} is still patched by the plugin, until you remove that in DSH.", profile.display())
        })
    }
}
