//! Results to stdout; notes, progress and errors to stderr.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::io::{self, ErrorKind, Write};
use std::time::Duration;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use serde_json::json;

use super::help::{self, Exit};
use super::shell;
use crate::in_place::{Chosen, Touched};
use crate::plan::{Failure, Summary, Unplaced};

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const BOLD: Style = Style::new().bold();

/// How many of a failure's candidates are shown. `--json` has them all.
const CANDIDATES_SHOWN: usize = 6;

#[derive(Clone, Copy)]
pub struct Printer {
    pub json: bool,
}

impl Printer {
    pub fn report(self, report: &(impl Display + Serialize)) -> Result<()> {
        if self.json {
            return verbatim((serde_json::to_string_pretty(report)? + "\n").as_bytes());
        }
        finish(anstream::stdout().write_all(report.to_string().as_bytes()))
    }

    /// Something for the person at the terminal. A JSON report carries it itself.
    pub fn note(self, note: &impl Display) {
        if !self.json {
            anstream::eprint!("{note}");
        }
    }

    pub fn error(self, error: &anyhow::Error) -> Exit {
        let (exit, next_step) = help::for_error(error);
        let failures = if let Some(Unplaced(failures)) = error.downcast_ref() { failures.as_slice() } else { &[] };
        failures.iter().for_each(|failure| anstream::eprintln!("{}\n", render(failure)));
        anstream::eprintln!("{BAD}error{BAD:#}: {error:#}\n{BOLD} help{BOLD:#}: {next_step}");
        if self.json {
            json_error(&format!("{error:#}"), &next_step, exit, failures);
        }
        exit
    }
}

/// Exits as clap would, but with JSON for those who asked for it.
pub fn usage_error(error: clap::Error) -> ! {
    if error.use_stderr() && std::env::args_os().any(|arg| arg == "--json") {
        let text = error.to_string();
        let problem = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        json_error(problem, &format!("see {}", shell::command(["--help"])), Exit::Usage, &[]);
    }
    error.exit()
}

fn json_error(error: &str, next_step: &str, exit: Exit, failures: &[Failure]) {
    let report = json!({ "error": error, "next_step": next_step, "exit_code": exit as u8, "failures": failures });
    // The error has been told; a second one about stdout would only hide it.
    let _ = verbatim(format!("{report:#}\n").as_bytes());
}

/// Writes to stdout with nothing stripped, as a diff needs.
pub fn verbatim(bytes: &[u8]) -> Result<()> {
    finish(io::stdout().write_all(bytes))
}

/// A reader that has gone away, such as `head`, has all it wants.
fn finish(written: io::Result<()>) -> Result<()> {
    match written.and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to stdout"),
    }
}

/// Shows on a terminal until it is dropped.
pub fn spinner(message: &'static str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner().with_message(message).with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}

/// Shows on a terminal until it is dropped.
pub fn bar(message: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {msg} {bar:30} {pos}/{len}").expect("the template is valid");
    spinner(message).with_style(style)
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn render(Failure { fix, edit, problem }: &Failure) -> String {
    let snippets = problem.candidates.iter().take(CANDIDATES_SHOWN).map(|candidate| {
        Snippet::source(&candidate.source)
            .path(&candidate.file)
            .line_start(candidate.line)
            .annotation(AnnotationKind::Primary.span(candidate.span.clone()))
    });
    let more = problem.candidates.len().checked_sub(CANDIDATES_SHOWN).filter(|more| *more > 0);
    let group = Group::with_title(Level::ERROR.primary_title(format!("{fix}: cannot {edit}")))
        .element(Level::NOTE.with_name("cause").message(&problem.cause))
        .elements(snippets)
        .elements(more.map(|more| Level::NOTE.message(format!("and {}", count(more, "more candidate")))));
    Renderer::styled().render(&[group])
}

/// Nothing, unless an earlier `apply` had a say.
impl Display for Chosen {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if !self.remembered {
            return Ok(());
        }
        writeln!(out, "Keeping the choice last applied here: {} (--defaults drops it)", self.selection)
    }
}

impl Display for Touched {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{} in {}", count(self.files.len(), "file"), self.root.display())?;
        self.packages.iter().try_for_each(|dir| writeln!(out, "  {dir}"))
    }
}

impl Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for edit in &self.fixed_upstream {
            writeln!(out, "{GOOD}fixed upstream{GOOD:#}  {}: {}", edit.fix, edit.edit)?;
        }
        for package in &self.absent_packages {
            writeln!(out, "{WARN}absent{WARN:#}   this DSH has no {package} package, so its edits were left out")?;
        }
        let mut by_next_step = BTreeMap::<_, Vec<_>>::new();
        self.skipped
            .iter()
            .for_each(|skipped| by_next_step.entry(&skipped.next_step).or_default().push(&skipped.failure));
        for (next_step, failures) in by_next_step {
            writeln!(out, "{WARN}skipped{WARN:#}  for each of these, {next_step}")?;
            failures.iter().try_for_each(|Failure { fix, edit, .. }| writeln!(out, "           {fix}: {edit}"))?;
        }
        if !self.skipped.is_empty() {
            let companions = count(self.skipped.len(), "companion edit");
            writeln!(
                out,
                "The code is complete, but it is not ready for upstream: {companions} found no place (--json says why)."
            )?;
        }
        Ok(())
    }
}
