//! What is played against DSH, and which rows each scene judges.

mod calls;
mod denials;
mod endings;
mod guards;
mod obedient;
mod plugins;
mod shown;
mod subagents;
mod tools;

use std::fmt::Display;

use serde_json::Value;

use super::contract::Contract;
use super::judge::Judge;
use super::policy::Setting;
use super::rules::Rule::{self, *};
use super::stage::{Chat, Composition, Dsh};
use super::table::{Check, Table};
use super::trial::{self, Trial};
#[cfg(test)]
pub use calls::every_kind;

/// One start of DSH, and the scenes that are played in it, in turn.
pub struct Act {
    pub name: &'static str,
    pub composition: Composition,
    pub scenes: &'static [Scene],
}

/// The rows that it judges, all of which fail if it breaks off, and how it is played.
pub struct Scene(pub &'static [Rule], pub fn(&Play) -> Check);

/// The longest first, so that the cores finish together.
pub const ACTS: [Act; 8] = [
    Act { name: "pwsh", composition: Composition::Pwsh, scenes: &[Scene(&[OtherShell], tools::pwsh)] },
    Act {
        name: "native",
        composition: Composition::Usual,
        scenes: &[
            Scene(&[Present], calls::each_fix),
            Scene(&[Fields, Prose, Neutral, Context, Stable], shown::native),
            Scene(&[Switch], shown::switches),
            Scene(&[Registry, Agentless], shown::registry),
            Scene(&[Accepted], shown::accepted),
            Scene(&[Late], calls::late),
            Scene(&[Forced], calls::forced),
            Scene(&[Reported], calls::reported),
            Scene(&[WebCard], guards::web_card),
            Scene(&[OtherNull], guards::other_null),
            Scene(&[UnknownStanding], guards::unknown_standing_mode),
            Scene(&[Guard], guards::strictly_wider),
            Scene(&[Switched], endings::switched),
            Scene(&[NoAgent], endings::no_agent),
            Scene(&[Fieldless], endings::fieldless),
            Scene(&[Obedient], obedient::with_approvals),
            Scene(&[Job], denials::job),
            Scene(&[OwnOutput], denials::own_output),
            Scene(&[ApplyPatch], tools::apply_patch),
            Scene(&[PluginManager], tools::plugin_manager),
            Scene(&[Fresh, Fork, OwnPolicy, Resumed, Nested], subagents::delegated),
            Scene(&[Branch], subagents::branch),
            Scene(&[Wrapper], plugins::registered_wrappers),
            Scene(&[Foreign, Lookalike], plugins::third_party_tools),
        ],
    },
    Act { name: "table", composition: Composition::Usual, scenes: &[Scene(calls::TABLE_ROWS, calls::table)] },
    Act {
        name: "code",
        composition: Composition::Usual,
        scenes: &[
            Scene(&[Sdk], shown::sdk),
            Scene(&[CodeMode], tools::code_mode),
            Scene(&[RunCode], tools::run_code),
            Scene(&[InCodeMode], subagents::in_code_mode),
            Scene(&[SdkEdit], plugins::sdk_edits),
            Scene(&[Scopes], plugins::scopes),
            // It changes the runtime, so it is last.
            Scene(&[PythonSdk], shown::python_sdk),
        ],
    },
    Act { name: "wrapped", composition: Composition::Usual, scenes: &[Scene(&[Wrapper], plugins::reassigned_execute)] },
    Act {
        name: "never",
        composition: Composition::NeverByDefault,
        scenes: &[Scene(&[ApprovalsOff], endings::never_by_default)],
    },
    Act {
        name: "no-approval",
        composition: Composition::NoApprovalService,
        scenes: &[Scene(&[NoService], endings::no_service)],
    },
    Act {
        name: "unconfined",
        composition: Composition::Unconfined,
        scenes: &[Scene(&[Unconfined], tools::unconfined)],
    },
];

/// What a scene has to work with.
pub struct Play<'a> {
    pub dsh: &'a Dsh<'a>,
    pub contract: Contract<'a>,
    pub table: &'a Table<'a>,
}

impl<'a> Play<'a> {
    fn open(&self, setting: impl Into<Setting>) -> Check<Chat<'a>> {
        Chat::open(self.dsh, setting.into(), None)
    }

    fn open_beside(&self, neighbour: &str, setting: impl Into<Setting>) -> Check<Chat<'a>> {
        Chat::open(self.dsh, setting.into(), Some(neighbour))
    }

    fn check(&self, rule: Rule, case: impl Display, check: Check) {
        self.table.add(rule, case, check);
    }

    /// The shell, `write` and `edit`.
    fn own_tools(&self) -> [&'static str; 3] {
        [self.dsh.composition.shell(), "write", "edit"]
    }

    /// Sends each set of fields to each tool. What it finds goes to `row`, or with none to each rule's own.
    fn try_fields(&self, chat: &mut Chat, tools: &[&'static str], sets: &[Value], row: Option<Rule>) -> Check {
        let (setting, mut trials) = (chat.setting, vec![]);
        for (tool, fields) in tools.iter().flat_map(|tool| sets.iter().map(move |fields| (*tool, fields))) {
            let expected = self.contract.expect(setting.policy, self.contract.classify(setting.policy, fields));
            trials.extend(Trial::showing(self.dsh, tool, fields, expected)?);
        }
        for observed in trial::make(chat, trials)? {
            let case = format!("{} {} ({setting})", observed.trial.tool, observed.trial.fields);
            for (rule, check) in Judge::new(&self.contract, setting, &observed).checks() {
                self.check(row.unwrap_or(rule), &case, check);
            }
        }
        Ok(())
    }
}
