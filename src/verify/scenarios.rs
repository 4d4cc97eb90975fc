//! The scenarios that are about more than one policy, agent or tool.

use anyhow::Result;
use serde_json::{Value, json};

use super::contract::Approval::{Ask, Never};
use super::contract::Mode::{DangerFullAccess, ReadOnly, WorkspaceWrite};
use super::contract::{Contract, Policy, Request, USE_DEFAULT};
use super::model::{Reply, Scripts, Seen, ToolCall, cue, enum_of};
use super::session::{Dsh, MAIN, Presentation, Setup};
use super::shown;
use super::table::{Check, Group, Table, ensure};
use super::trial::{BEFORE, Trial, is_denial};

fn reply(calls: impl Into<Vec<ToolCall>>) -> Reply {
    let calls = calls.into();
    Box::new(move |_| calls.clone())
}

fn call(id: &str, tool: &'static str, arguments: Value) -> ToolCall {
    ToolCall { id: id.into(), tool, arguments }
}

fn switch_to(policy: Policy) -> ToolCall {
    call(&policy.preset(), "user", json!({ "command": format!("/permission {}", policy.preset()) }))
}

fn if_asked(seen: Option<&Seen>, check: impl FnOnce(&Seen) -> Check) -> Check {
    check(seen.ok_or("the model was never asked")?)
}

/// Only the first request is judged, for a composition in which no call can be made.
pub fn first_request(dsh: &Dsh, contract: &Contract, setup: Setup) -> Result<Table> {
    let mut table = Table::default();
    shown::judge(&mut table, contract, setup, &dsh.run(setup, &Scripts::new(), &[])?);
    Ok(table)
}

pub fn switching(dsh: &Dsh, contract: &Contract, setup: Setup) -> Result<Table> {
    let policies = [setup.policy, Policy(DangerFullAccess, Never), Policy(ReadOnly, Ask), Policy(WorkspaceWrite, Ask)];
    // Made in the same reply as the last switch, so from a schema that no longer holds.
    let late = Trial {
        id: "late".into(),
        tool: "write",
        fields: json!({ "sandbox_permissions": "workspace-write", "justification": "Shown." }),
    };
    let replies = vec![
        reply([switch_to(policies[1])]),
        reply([switch_to(policies[2])]),
        reply([switch_to(policies[3]), late.call()]),
    ];
    let session = dsh.run(setup, &Scripts::from([(MAIN, replies)]), &[(late.file(), BEFORE)])?;
    let mut table = Table::default();
    for (index, policy) in policies.into_iter().enumerate() {
        let check = if_asked(session.requests.get(index), |seen| shown::has_fields(seen, contract, policy));
        table.check(Group::Shown, "a /permission switch shows on the next request", policy, check);
    }
    let check = late
        .observe(&session, Presentation::Native)
        .and_then(|observed| observed.meets(contract, policies[3], Request::Standing));
    table.check(Group::Call, "a call is judged by the policy at execution", "write after a switch", check);
    Ok(table)
}

pub fn subagents(dsh: &Dsh, contract: &Contract, setup: Setup) -> Result<Table> {
    let delegate = |tool, script: &str| {
        call(script, tool, json!({ "description": "Help", "prompt": cue(script), "run_in_background": false }))
    };
    let denied = Trial { id: "denied".into(), tool: "write", fields: json!({}) };
    let second_turn = [
        delegate("subagent", "fresh"),
        delegate("subagent_fork", "fork"),
        switch_to(Policy(DangerFullAccess, Never)),
        delegate("subagent_fork", "late-fork"),
    ];
    let scripts = Scripts::from([
        // A fork inherits only completed turns.
        (MAIN, vec![reply([call("next", "user", json!({ "say": cue("second-turn") }))])]),
        ("second-turn", second_turn.map(|call| reply([call])).into()),
        ("fork", vec![reply([denied.call()])]),
    ]);
    let session = dsh.run(setup, &scripts, &[(denied.file(), BEFORE)])?;
    let (mut table, delegated) = (Table::default(), Policy(setup.policy.0, Never));
    let check = if_asked(session.first_of("fresh"), |seen| shown::has_fields(seen, contract, delegated));
    table.check(Group::Shown, "a fresh subagent is shown what `never` is", "subagent", check);
    for fork in ["fork", "late-fork"] {
        let check = if_asked(session.first_of(fork), |seen| {
            shown::has_fields(seen, contract, setup.policy)?;
            ensure(seen.prefix() == session.requests[0].prefix(), || "its prefix is not its parent's".into())
        });
        table.check(Group::Shown, "a forked subagent is shown what its history was", fork, check);
    }
    let check = denied
        .observe(&session, Presentation::Native)
        .and_then(|observed| is_denial(&observed.text, contract.hints(delegated)));
    table.check(Group::Denial, "a forked subagent's hint follows its own policy", "write", check);
    Ok(table)
}

pub fn foreign_tools(dsh: &Dsh, _: &Contract, setup: Setup) -> Result<Table> {
    let arguments = json!({ "sandbox_permissions": setup.policy.0.to_string(), "justification": null });
    let replies = vec![
        reply([call("foreign", "foreign", arguments.clone())]),
        reply([switch_to(Policy(DangerFullAccess, Never))]),
    ];
    let session = dsh.run(Setup { foreign_tools: true, ..setup }, &Scripts::from([(MAIN, replies)]), &[])?;
    let mut table = Table::default();
    for seen in &session.requests {
        let (own, lookalike) =
            (enum_of(seen.tool("foreign")).unwrap_or_default(), enum_of(seen.tool("lookalike")).unwrap_or_default());
        let is_right = own == ["mine", "theirs"] && lookalike.iter().all(|value| value != USE_DEFAULT);
        table.check(
            Group::Shown,
            "a third-party tool keeps its schema",
            "enums",
            ensure(is_right, || format!("{own:?} and {lookalike:?}")),
        );
    }
    let received = session.result_of("foreign").unwrap_or_default();
    let is_same = serde_json::from_str::<Value>(&received).is_ok_and(|received| received == arguments);
    table.check(
        Group::Call,
        "a third-party tool keeps its arguments",
        &arguments,
        ensure(is_same, || format!("became {received}")),
    );
    Ok(table)
}
