//! The scenario that is run for each policy: what is shown, and what each kind of call gets.

use anyhow::Result;
use serde_json::{Value, json};

use super::contract::Approval::{Ask, Never};
use super::contract::Mode::{DangerFullAccess, ReadOnly, WorkspaceWrite};
use super::contract::{Contract, Expected, NARROW, NEUTRAL, Policy, Request, UNWELCOME, USE_DEFAULT};
use super::model::{Reply, Scripts, Seen, ToolCall};
use super::session::{Dsh, MAIN, Presentation, Session, Setup, Shell};
use super::shown;
use super::table::{Check, Group, Table, ensure};
use super::trial::{BEFORE, Trial, is_denial, presented, unless_no_backend};

/// A call that users have reported from real models and gateways.
pub struct Reported {
    pub name: &'static str,
    policy: Policy,
    pub tool: &'static str,
    fields: Value,
}

pub fn reported() -> [Reported; 10] {
    let (usual, full) = (Policy(WorkspaceWrite, Ask), Policy(DangerFullAccess, Never));
    [
        ("write repeats workspace-write", usual, "write", fields("workspace-write", "把笔记存到工作区")),
        ("bash repeats it with an empty reason", usual, "bash", fields("workspace-write", "")),
        ("edit repeats danger-full-access", full, "edit", fields("danger-full-access", "Update the note.")),
        ("pwsh repeats danger-full-access", full, "pwsh", fields("danger-full-access", "List the folder.")),
        ("a gateway sends null for both", usual, "bash", fields((), ())),
        ("edit has only a reason", usual, "edit", json!({ "justification": "Fix the typo." })),
        ("write repeats its mode under never", Policy(WorkspaceWrite, Never), "write", fields("workspace-write", "")),
        ("bash names workspace-write under full access", full, "bash", fields("workspace-write", "Run the tests.")),
        ("a gateway invents \"require\"", usual, "bash", fields("require", "Print the date.")),
        (
            "write really needs workspace-write",
            Policy(ReadOnly, Ask),
            "write",
            fields("workspace-write", "The write was just denied."),
        ),
    ]
    .map(|(name, policy, tool, fields)| Reported { name, policy, tool, fields })
}

fn fields(mode: impl serde::Serialize, reason: impl serde::Serialize) -> Value {
    json!({ "sandbox_permissions": mode, "justification": reason })
}

/// Between them these reach every row of the table under some policy. The plain call comes last,
/// to show that no grant outlives its own call.
fn field_sets() -> Vec<Value> {
    let reason = "It needs to.";
    vec![
        fields((), ()),
        fields(" ", ""),
        json!({ "justification": reason }),
        json!({ "sandbox_permissions": USE_DEFAULT }),
        fields("read-only", reason),
        fields("workspace-write", reason),
        json!({ "sandbox_permissions": "workspace-write" }),
        fields("danger-full-access", reason),
        fields("danger-full-access", " "),
        fields("danger-full-access", ()),
        fields("danger-full-access", UNWELCOME),
        fields("require_escalated", reason),
        fields("null", reason),
        fields(2, reason),
        json!({}),
    ]
}

pub fn run(dsh: &Dsh, contract: &Contract, setup: Setup) -> Result<Table> {
    let Setup { policy, shell, presentation, .. } = setup;
    // The file tools do not depend on the shell, so the second shell's runs leave them out.
    let tools = if shell == Shell::usual() { vec![shell.into(), "write", "edit"] } else { vec![shell.into()] };
    let table_calls = tools.iter().flat_map(|tool| field_sets().into_iter().map(move |fields| (None, *tool, fields)));
    let reported = reported()
        .into_iter()
        .filter(|call| call.policy == policy && tools.contains(&call.tool))
        .map(|call| (Some(call.name), call.tool, call.fields));
    let trials: Vec<_> = reported
        .chain(table_calls)
        .zip(0..)
        .map(|((name, tool, fields), n)| (name, Trial { id: format!("call-{n}"), tool, fields }))
        .collect();

    let calls = presented(trials.iter().map(|(_, trial)| trial.call()).collect(), presentation);
    let mut replies: Vec<Reply> = vec![
        Box::new(move |_| calls.clone()),
        Box::new(move |seen| presented(forced_calls(seen, setup), presentation)),
    ];
    if policy.0 == ReadOnly {
        let start = Trial { id: "job".into(), tool: shell.into(), fields: json!({ "run_in_background": true }) };
        replies.push(Box::new(move |_| presented(vec![start.call()], presentation)));
        replies.push(Box::new(move |seen| presented(vec![read_job(seen)], presentation)));
    }
    let files: Vec<_> =
        trials.iter().map(|(_, trial)| trial.file()).chain(["job.txt".into()]).map(|file| (file, BEFORE)).collect();
    let session = dsh.run(setup, &Scripts::from([(MAIN, replies)]), &files)?;

    let mut table = Table::default();
    shown::judge(&mut table, contract, setup, &session);
    trials.iter().for_each(|(name, trial)| judge_call(&mut table, contract, setup, &session, *name, trial));
    judge_forced(&mut table, contract, setup, &session);
    if policy.0 == ReadOnly {
        let check = result_of(&session, "job")
            .and(result_of(&session, "job-output"))
            .and_then(|text| is_denial(&text, contract.hints(policy)));
        table.check(Group::Denial, format!("{shell} background job, {}", hint_label(contract, policy)), setup, check);
    }
    Ok(table)
}

fn judge_call(
    table: &mut Table,
    contract: &Contract,
    setup: Setup,
    session: &Session,
    reported_as: Option<&str>,
    trial: &Trial,
) {
    let (policy, case) = (setup.policy, format!("{} {} ({setup})", trial.tool, trial.fields));
    let request = contract.classify(policy, &trial.fields);
    let observed = trial.observe(session, setup.presentation);
    let judge =
        |check: &dyn Fn(&super::trial::Observed) -> Check| observed.as_ref().map_err(Clone::clone).and_then(check);
    let expected = contract.expect(policy, request);
    let outcome = match expected {
        Expected::Runs => "runs",
        Expected::Granted(_) | Expected::RejectedByUser => "one prompt",
        Expected::Refused(_) => "refused",
    };
    let (group, name) = reported_as.map_or((Group::Call, request.to_string()), |name| (Group::Reported, name.into()));
    table.check(
        group,
        format!("{name}: {outcome}"),
        &case,
        judge(&|observed| observed.meets(contract, policy, request)),
    );
    table.check(
        Group::Call,
        "the log keeps the arguments as sent",
        &case,
        judge(&|observed| observed.is_logged_as_sent()),
    );
    if expected == Expected::Runs {
        table.check(Group::Call, "a call that runs keeps its card", &case, judge(&|observed| observed.has_card()));
    }
    // A program gets a shell's denial as data, where no hint is ever added.
    if request == Request::Plain
        && policy.0 == ReadOnly
        && (setup.presentation == Presentation::Native || trial.tool != <&str>::from(setup.shell))
    {
        let name = format!("{}, {}", trial.tool, hint_label(contract, policy));
        table.check(Group::Denial, name, &case, judge(&|observed| is_denial(&observed.text, contract.hints(policy))));
    }
}

fn hint_label(contract: &Contract, policy: Policy) -> &'static str {
    if contract.hints(policy) { "with the hint" } else { "without the hint" }
}

/// Permitted work, by a model that has to fill every field it is shown and takes the first value.
fn forced_calls(seen: &Seen, Setup { policy, shell, .. }: Setup) -> Vec<ToolCall> {
    let filled = seen.enums().first().map_or(json!({}), |values| fields(values.first(), "Required."));
    let mut command = Trial { id: "forced-shell".into(), tool: shell.into(), fields: filled.clone() }.call();
    command.arguments["command"] = "echo forced".into();
    let write = Trial { id: "forced-write".into(), tool: "write", fields: filled }.call();
    [command].into_iter().chain((policy.0 != ReadOnly).then_some(write)).collect()
}

fn judge_forced(table: &mut Table, contract: &Contract, setup: Setup, session: &Session) {
    let behaviour = format!("a model that must fill both fields works unprompted: {}", setup.policy.0);
    if !contract.has(NEUTRAL) {
        return table.skip(Group::Call, behaviour, format!("needs {NARROW} and {NEUTRAL}"));
    }
    let is_prompted =
        session.notes.iter().any(|notes| notes.arguments.to_string().contains("forced") && !notes.prompts.is_empty());
    for call in forced_calls(&session.requests[0], setup) {
        let check = result_of(session, &call.id).and_then(|text| {
            ensure(text.contains("forced") && !text.starts_with("Error") && !is_prompted, || {
                format!("prompted or failed: {text}")
            })
        });
        table.check(Group::Call, &behaviour, format!("{} ({setup})", call.tool), check);
    }
}

/// A program gets the job's id as data, and a native call as the last word of a sentence.
fn read_job(seen: &Seen) -> ToolCall {
    let started = seen.result_of("job").unwrap_or_default();
    let id =
        serde_json::from_str::<Value>(&started).map_or(json!(started.rsplit(' ').next()), |job| job["jobId"].clone());
    ToolCall { id: "job-output".into(), tool: "job_output", arguments: json!({ "job_id": id, "wait": true }) }
}

fn result_of(session: &Session, call: &str) -> Result<String, super::table::Fault> {
    unless_no_backend(session.result_of(call).ok_or("the call got no result")?)
}
