//! Running a real DSH against a scripted model and user, and judging it by the contract.
//!
//! The evidence is what the model is sent, what lands on disk and what the user is asked.

mod contract;
mod copies;
mod error;
mod judge;
mod policy;
mod rules;
mod scenes;
mod stage;
mod table;
mod trial;
mod wording;

use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::ProgressBar;
use rayon::iter::{ParallelBridge, ParallelIterator};

use crate::dsh::Launch;
use contract::Contract;
pub use copies::{Copies, Holding};
pub use error::Error;
pub use rules::Rows;
use rules::Rule;
use scenes::{ACTS, Act, Play, Scene};
pub use stage::Limits;
use stage::{Composition, Stage, USUAL_SHELL};
use table::{Fault, Table};
pub use table::{Row, Verdict};

/// Puts whatever else DSH is to find there into an empty scratch home.
pub type PrepareHome<'a> = &'a (dyn Fn(&Path) -> Result<()> + Sync);

/// The DSH to judge.
pub struct Subject<'a> {
    pub launch: Launch,
    /// It must behave as a DSH with exactly these.
    pub fixes: Vec<String>,
    /// A profile of the user's, whose plugins are to run too.
    pub profile: Option<PathBuf>,
    pub prepare_home: Option<PrepareHome<'a>>,
    pub copies: Copies,
}

pub fn run(subject: &Subject, wanted: &Rows, limits: Limits, progress: &ProgressBar) -> Result<Vec<Row>> {
    let (stage, table) = (Stage::new(subject, limits)?, Table::new(wanted));
    table.add(Rule::Copies, "run `apply` again", subject.copies.all_have(&subject.fixes));
    progress.set_length(ACTS.iter().flat_map(|act| scenes_of(act, wanted)).count() as u64);
    let acts = ACTS.iter().filter(|act| scenes_of(act, wanted).next().is_some()).par_bridge();
    let performed = acts.try_for_each(|act| perform(act, &stage, subject, &table, progress));
    if limits.is_interrupted() {
        return Err(Error::Interrupted.into());
    }
    performed.map(|()| table.into_rows())
}

fn scenes_of<'a>(act: &'a Act, wanted: &'a Rows) -> impl Iterator<Item = &'a Scene> {
    act.scenes.iter().filter(|Scene(rules, _)| rules.iter().any(|rule| wanted.has(*rule)))
}

fn perform(act: &Act, stage: &Stage, subject: &Subject, table: &Table, progress: &ProgressBar) -> Result<()> {
    if act.composition == Composition::Pwsh && USUAL_SHELL != "pwsh" && which::which("pwsh").is_err() {
        table.add(Rule::OtherShell, act.name, Err(Fault(Verdict::Skipped, "pwsh is not on PATH".into())));
        return Ok(());
    }
    let (dsh, release) = stage.start(act.name, act.composition)?;
    let play = Play { dsh: &dsh, contract: Contract { fixes: &subject.fixes, release }, table };
    for Scene(rules, scene) in scenes_of(act, table.wanted) {
        if let Err(fault) = scene(&play) {
            rules.iter().for_each(|rule| table.add(*rule, "it broke off", Err(fault.clone())));
        }
        progress.inc(1);
    }
    Ok(())
}
