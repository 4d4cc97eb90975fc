//! The rows of the report.

use std::collections::BTreeSet;

use strum::{EnumMessage, IntoEnumIterator};

/// Declares each rule on a line: its name here, its name for `--rows`, and what it says.
macro_rules! rules {
    ($($rule:ident $id:literal $text:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumIter, strum::EnumMessage, strum::IntoStaticStr)]
        pub enum Rule {
            $(#[doc = $text] #[strum(serialize = $id)] $rule,)*
        }
    };
}

rules! {
    Present "fixes.present" "each fix shows itself in a few calls"
    Copies "fixes.copies" "no unpatched copy of a package is in the install or in a profile"

    Fields "shown.fields" "the two fields offer what can be granted, or are absent"
    Sdk "shown.sdk" "the Code Mode SDK shows the same"
    PythonSdk "shown.python-sdk" "so does the SDK for Python"
    Prose "shown.prose" "a description teaches escalation only where it can be granted"
    Neutral "shown.neutral" "both fields say what use_default means"
    Context "shown.context" "the policy text names the field only where it is shown"
    Accepted "shown.accepted" "a tool accepts every value that it is shown"
    Stable "shown.stable" "tools and system prompt are byte-stable between switches"
    Switch "shown.switch" "a /permission switch shows on the next request"
    Registry "shown.registry" "the registered schemas stay, so concurrent sessions differ"
    Agentless "shown.no-agent" "an assembly with no agent is unchanged"

    Nothing "call.nothing" "no mode: absent, null, blank or use_default"
    Standing "call.standing" "the standing mode"
    Narrower "call.narrower" "a narrower mode, however it is spelt"
    UnknownAtTheTop "call.unknown-at-top" "any other value, under full access"
    Unknown "call.unknown" "any other value"
    Unreasoned "call.no-reason" "a wider mode with no reason"
    Granted "call.granted" "a wider mode with a reason: one prompt, and a grant for that call alone"
    Late "call.late" "a call is judged by the policy at execution"
    Forced "call.forced" "a model that must fill both fields works unprompted"
    Reported "call.reported" "the calls that users have reported"
    Codes "call.codes" "a refusal keeps the error code of stock DSH"
    Card "call.card" "a call that runs keeps its usual card"
    WebCard "call.web-card" "it does so in the web client too"
    Log "call.log" "the session log keeps the arguments as they were sent"
    OtherNull "call.other-null" "a null in any other field still fails"
    UnknownStanding "call.unknown-standing" "an unknown standing mode is not taken for full access"
    Guard "call.guard" "approveEscalation asks for a strictly wider mode, and only for that"

    Rejected "ending.rejected" "the user's no is final"
    Cancelled "ending.cancelled" "so is a cancelled prompt"
    Switched "ending.switched" "the answer stands if the mode was switched while the prompt was open"
    ApprovalsOff "ending.never" "approvals are off: it is audited, and the user is not blamed"
    Unanswered "ending.unanswered" "nobody answers: stop if denied, otherwise retry"
    NoService "ending.no-service" "no approval service: the same, and nothing is offered"
    NoAgent "ending.no-agent" "no agent: the same, and no denial hints"
    Fieldless "ending.no-fields" "a tool that escalates without the two fields hears nothing of them"
    Obedient "ending.obedient" "a model that obeys each message to the letter comes to an end"

    Hint "denial.hint" "a denial has its marker, and the hint only if a mode can be granted"
    Job "denial.job" "so has the denial of a background job"
    OwnOutput "denial.output" "a command's own output is never cut"
    LostMode "denial.lost-mode" "the denial of a call with a reason alone says that no mode arrived"

    CodeMode "tool.code-mode" "calls from Code Mode get the same"
    OtherShell "tool.pwsh" "so does pwsh, which keeps its facts about the Windows sandbox"
    RunCode "tool.run-code" "so does run_code, which keeps its warning of earlier effects"
    ApplyPatch "tool.apply-patch" "so does apply_patch"
    PluginManager "tool.plugin-manager" "plugin_manager hears nothing of the two fields"
    Unconfined "tool.unconfined" "a tool whose backend does not confine behaves as stock"

    Fresh "subagent.fresh" "a fresh subagent is shown what `never` is"
    Fork "subagent.fork" "a fork is shown what its history was shown"
    OwnPolicy "subagent.own-policy" "a fork's calls and hints follow its own policy"
    Resumed "subagent.resumed" "a fork is shown the same after a resume"
    Nested "subagent.nested" "so is a fork of a fork"
    InCodeMode "subagent.code-mode" "a subagent's SDK shows the same"
    Branch "subagent.branch" "a user's own branch is shown what its policy can grant"

    Wrapper "plugin.wrapper" "a plugin that wraps a tool, and hands it copies, changes nothing"
    SdkEdit "plugin.sdk" "a plugin's edit or replacement of the SDK survives"
    Scopes "plugin.scopes" "no hook of an assembly reaches another agent's scope"
    Foreign "plugin.foreign" "a third-party tool that reuses the names keeps its schema and arguments"
    Lookalike "plugin.lookalike" "one built on DSH's enum is neither shown nor told a value that it refuses"
}

impl Rule {
    pub fn id(self) -> &'static str {
        self.into()
    }

    pub fn group(self) -> &'static str {
        self.id().split('.').next().unwrap_or_default()
    }

    pub fn text(self) -> &'static str {
        self.get_documentation().unwrap_or_default()
    }
}

/// The rules to judge. The group `fixes` always is, so that no choice of rows passes a DSH without the fixes.
pub struct Rows(BTreeSet<Rule>);

impl Rows {
    /// Every word that [`Rows::named`] knows.
    pub fn names() -> BTreeSet<&'static str> {
        Rule::iter().flat_map(|rule| [rule.group(), rule.id()]).collect()
    }

    /// The rows and groups with these names, or with no name all.
    pub fn named(names: &[String]) -> Self {
        let is_named = |rule: &Rule| names.iter().any(|name| [rule.id(), rule.group()].contains(&name.as_str()));
        Self(Rule::iter().filter(|rule| names.is_empty() || rule.group() == "fixes" || is_named(rule)).collect())
    }

    pub fn has(&self, rule: Rule) -> bool {
        self.0.contains(&rule)
    }

    pub fn iter(&self) -> impl Iterator<Item = Rule> {
        self.0.iter().copied()
    }

    pub fn left_out(&self) -> usize {
        Rule::iter().count() - self.0.len()
    }
}
