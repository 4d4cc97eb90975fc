//! Judging what a request shows the model.

use super::contract::{Contract, Mode, NARROW, Policy, USE_DEFAULT};
use super::model::Seen;
use super::session::{Presentation, Session, Setup, Shell};
use super::table::{Check, Group, Table, ensure};

/// The shell, `write` and `edit`.
const ESCALATING_TOOLS: usize = 3;

pub fn judge(table: &mut Table, contract: &Contract, setup: Setup, session: &Session) {
    let Setup { policy, presentation, .. } = setup;
    let (first, expected) = (&session.requests[0], contract.shown(policy));
    let prefix = first.prefix();
    let mut check = |behaviour: &str, check| table.check(Group::Shown, behaviour, setup, check);
    check(&format!("{policy}, {presentation}: {}", describe(&expected)), has_fields(first, contract, policy));
    check(
        "tools and system prompt are byte-stable",
        ensure(session.requests.iter().all(|seen| seen.prefix() == prefix), || "they changed".into()),
    );
    if presentation != Presentation::Native {
        check(
            "another plugin's edit of the SDK survives",
            ensure(prefix.contains("Edited by a plugin."), || "it is gone".into()),
        );
    }
    if expected.is_empty() {
        let teaching =
            ["scalat", "sandbox_permissions", "approval prompt"].into_iter().find(|word| prefix.contains(word));
        check(
            "with nothing grantable, no description teaches escalation",
            ensure(teaching.is_none(), || format!("one has {teaching:?}")),
        );
    }
    if expected.is_empty() && setup.shell == Shell::Pwsh {
        check(
            "pwsh keeps its facts about the Windows sandbox",
            ensure(prefix.contains("cannot open named pipes"), || "they are gone".into()),
        );
    }
    if expected.iter().any(|value| value == USE_DEFAULT) {
        // Once in each enum, and once in each of the two descriptions.
        let mentions = prefix.matches(USE_DEFAULT).count();
        check(
            "both fields say what use_default means",
            ensure(mentions >= 3 * ESCALATING_TOOLS, || format!("it is named {mentions} times")),
        );
    }
    if policy.0 == Mode::WorkspaceWrite && contract.has(NARROW) {
        let says_so = first.text_of("user").contains("needs no sandbox_permissions");
        check("the policy text says that the workspace needs no escalation", ensure(says_so, || "it does not".into()));
    }
}

pub fn has_fields(seen: &Seen, contract: &Contract, policy: Policy) -> Check {
    let (enums, expected) = (seen.enums(), contract.shown(policy));
    let is_right = match expected.is_empty() {
        true => enums.is_empty() && !seen.prefix().contains("justification"),
        false => enums.len() >= ESCALATING_TOOLS && enums.iter().all(|values| *values == expected),
    };
    ensure(is_right, || {
        format!("shows {}", describe(enums.iter().find(|values| **values != expected).unwrap_or(&vec![])))
    })
}

fn describe(values: &[String]) -> String {
    if values.is_empty() { "no fields".into() } else { values.join(" | ") }
}
