//! Running a real DSH against a scripted model, and judging it by the contract.
//!
//! DSH exits with 0 even when every call fails, so the evidence is what the model is sent, what
//! lands on disk and what the scripted user is asked.

mod calls;
mod contract;
mod error;
mod model;
mod scenarios;
mod session;
mod shown;
mod table;
mod trial;

use std::path::Path;

use anyhow::Result;
use indicatif::ProgressBar;
use rayon::prelude::*;

use contract::Approval::{Absent, Ask, Never};
use contract::Mode::{DangerFullAccess, ReadOnly, WorkspaceWrite};
use contract::{Contract, Policy};
pub use error::Error;
use session::Presentation::{Code, Native, Python};
use session::{Dsh, Setup, Shell};
pub use table::{Fault, Group, Row, Table, Verdict};

type Scenario = fn(&Dsh, &Contract, Setup) -> Result<Table>;

/// Later releases call Code Mode `ptc`.
const CODE_MODE_NAMES: [&str; 2] = ["code", "ptc"];

/// Judges the DSH that `script` starts as one with exactly these fixes.
pub fn run(script: &Path, fixes: &[&str], progress: &ProgressBar) -> Result<Table> {
    let (contract, dsh) = (Contract { fixes }, boot(script)?);
    let has_pwsh = cfg!(windows) || which::which("pwsh").is_ok();
    let scenarios = scenarios(has_pwsh);
    progress.set_length(scenarios.len() as u64);
    let run = |(scenario, setup): &(Scenario, Setup)| scenario(&dsh, &contract, *setup).inspect(|_| progress.inc(1));
    let tables: Vec<_> = scenarios.par_iter().with_max_len(1).map(run).collect::<Result<_>>()?;
    let mut table = Table::default();
    tables.into_iter().flat_map(|part| part.0).for_each(|row| table.add(row));
    let (missing, reason) =
        if cfg!(windows) { ("bash", "DSH does not use it on Windows") } else { ("pwsh", "it is not on PATH") };
    if cfg!(windows) || !has_pwsh {
        table.skip(Group::Call, format!("every call through {missing}"), reason);
        calls::reported()
            .iter()
            .filter(|call| call.tool == missing)
            .for_each(|call| table.skip(Group::Reported, call.name, format!("{missing}: {reason}")));
    }
    Ok(table)
}

/// Starts DSH once in Code Mode, which shows that it boots and what it calls that mode.
fn boot(script: &Path) -> Result<Dsh<'_>> {
    let attempt = |code_mode| {
        let dsh = Dsh { script, code_mode };
        dsh.run(setup(Policy(ReadOnly, Ask), Shell::usual(), Code), &Default::default(), &[]).map(|_| dsh)
    };
    let [older, newer] = CODE_MODE_NAMES;
    attempt(older).or_else(|error| {
        if matches!(error.downcast_ref(), Some(Error::DoesNotBoot { .. })) {
            attempt(newer).or(Err(error))
        } else {
            Err(error)
        }
    })
}

fn scenarios(has_pwsh: bool) -> Vec<(Scenario, Setup)> {
    let usual = |policy, presentation| setup(policy, Shell::usual(), presentation);
    let mut scenarios: Vec<(Scenario, Setup)> = vec![];
    for presentation in [Native, Code] {
        scenarios.extend(Policy::all().map(|policy| (calls::run as Scenario, usual(policy, presentation))));
    }
    if has_pwsh && Shell::usual() != Shell::Pwsh {
        let runs = [
            (Policy(ReadOnly, Ask), Native),
            (Policy(ReadOnly, Never), Native),
            (Policy(WorkspaceWrite, Ask), Code),
            (Policy(DangerFullAccess, Never), Native),
        ];
        scenarios.extend(
            runs.map(|(policy, presentation)| (calls::run as Scenario, setup(policy, Shell::Pwsh, presentation))),
        );
    }
    scenarios.extend([
        (calls::run as Scenario, usual(Policy(WorkspaceWrite, Absent), Native)),
        (scenarios::first_request, usual(Policy(WorkspaceWrite, Ask), Python)),
        (scenarios::first_request, usual(Policy(DangerFullAccess, Never), Python)),
        (scenarios::switching, usual(Policy(WorkspaceWrite, Ask), Native)),
        (scenarios::subagents, usual(Policy(ReadOnly, Ask), Native)),
        (scenarios::foreign_tools, usual(Policy(WorkspaceWrite, Ask), Native)),
    ]);
    scenarios
}

fn setup(policy: Policy, shell: Shell, presentation: session::Presentation) -> Setup {
    Setup { policy, shell, presentation, foreign_tools: false }
}
