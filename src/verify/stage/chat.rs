//! One DSH session, as its model and its user act in it.

use serde_json::{Value, json};

use super::model::{ToolCall, Turn};
use super::{Dsh, Seen};
use crate::verify::policy::{Approval, Policy, Setting};
use crate::verify::table::{Check, ensure};

/// Ends the first message of each chat, so that a request shows which it belongs to.
const CUE: &str = "[chat ";

/// Between two steps, DSH waits for the model's reply to `seen`.
pub struct Chat<'a> {
    pub dsh: &'a Dsh<'a>,
    pub id: usize,
    pub setting: Setting,
    pub seen: Seen,
    waiting: Option<Turn>,
}

pub fn cued_in(seen: &Seen) -> Option<usize> {
    seen.said.rsplit_once(CUE)?.1.split_once(']')?.0.parse().ok()
}

impl<'a> Chat<'a> {
    /// `neighbour` is one of the plugins in `neighbours.mjs`.
    pub fn open(dsh: &'a Dsh, setting: Setting, neighbour: Option<&str>) -> Check<Self> {
        let (Setting { policy, code_mode, .. }, mut chat) = (setting, Self::new(dsh, setting));
        chat.tell("open", json!({ "codeMode": code_mode, "neighbour": neighbour }))?;
        chat.set_mode(&policy.mode.to_string())?;
        if policy.approval != dsh.composition.default_policy().approval {
            chat.tell(
                "append",
                json!({ "type": "approval/policy", "data": { "policy": policy.approval.to_string() } }),
            )?;
        }
        chat.begin()?;
        Ok(chat)
    }

    fn new(dsh: &'a Dsh, setting: Setting) -> Self {
        Self { dsh, id: dsh.serial(), setting, seen: Seen::default(), waiting: None }
    }

    /// Makes these calls in one reply, and returns the text that each gets back.
    pub fn call(&mut self, calls: &[ToolCall]) -> Check<Vec<String>> {
        self.reply(calls);
        self.listen()?;
        let result = |call: &ToolCall| self.seen.results.get(&call.id).cloned().ok_or("a call got no result".into());
        calls.iter().map(result).collect()
    }

    pub fn call_one(&mut self, tool: &'static str, arguments: Value) -> Check<String> {
        Ok(self.call(&[ToolCall { id: format!("call-{}", self.dsh.serial()), tool, arguments }])?.concat())
    }

    /// Types `/permission`. The model has yet to reply to a request from before it.
    pub fn switch_to(&mut self, policy: Policy) -> Check {
        self.setting = Setting { policy, shown_as: policy, ..self.setting };
        self.tell("switch", json!({ "preset": policy.preset() }))
    }

    /// Puts any word in the session's log as its mode.
    pub fn set_mode(&self, mode: &str) -> Check {
        self.tell("append", json!({ "type": "sandbox/mode", "data": { "mode": mode } }))
    }

    /// Completes this turn, and has the user start another.
    pub fn next_turn(&mut self) -> Check {
        let text = format!("Go on ({}).", self.dsh.serial());
        self.tell("say", json!({ "text": text }))?;
        while !self.seen.said.contains(&text) {
            self.call(&[])?;
        }
        Ok(())
    }

    /// Starts a subagent with `tool`, and plays `scene` in it. It should be shown what `shown_as` is.
    pub fn delegate(
        &mut self,
        tool: &'static str,
        shown_as: Policy,
        scene: impl FnOnce(&mut Self) -> Check,
    ) -> Check<Self> {
        let policy = self.setting.policy.mode.and(Approval::Never);
        let mut child = Self::new(self.dsh, Setting { policy, shown_as, ..self.setting });
        let arguments = json!({ "description": "Help", "prompt": child.cue(), "run_in_background": false });
        let (id, code) = (format!("call-{}", child.id), format!("await tools.{tool}({arguments})"));
        let (called, arguments) = match self.setting.code_mode {
            true => ("run_code", json!({ "code": code, "description": "Delegate" })),
            false => (tool, arguments),
        };
        self.reply(&[ToolCall { id: id.clone(), tool: called, arguments }]);
        // The parent's next request comes at once if the subagent is refused, or runs in the background.
        if self.dsh.first_of(self.id, child.id)? == self.id {
            self.listen()?;
            let result = self.seen.results.get(&id).cloned().unwrap_or_default();
            ensure(!result.starts_with("Error"), || format!("{tool} failed: {result}"))?;
        }
        child.listen().and_then(|()| scene(&mut child))?;
        child.close();
        if self.waiting.is_none() {
            self.listen()?;
        }
        Ok(child)
    }

    /// Loads a subagent that has ended from its stored log, and has it start a turn.
    pub fn resume(&self) -> Check<Self> {
        let mut resumed = Self::new(self.dsh, self.setting);
        resumed.tell("resume", json!({ "of": self.id }))?;
        resumed.begin()?;
        Ok(resumed)
    }

    /// The user's own copy of the completed turns, switched to `policy`.
    pub fn branch(&self, policy: Policy) -> Check<Self> {
        let mut branch = Self::new(self.dsh, policy.into());
        branch.tell("branch", json!({ "of": self.id }))?;
        branch.switch_to(policy)?;
        branch.begin()?;
        Ok(branch)
    }

    fn cue(&self) -> String {
        format!("{CUE}{}]", self.id)
    }

    fn begin(&mut self) -> Check {
        self.tell("say", json!({ "text": self.cue() }))?;
        self.listen()
    }

    fn tell(&self, op: &str, mut request: Value) -> Check {
        (request["op"], request["chat"]) = (op.into(), self.id.into());
        self.dsh.ask(request)
    }

    fn reply(&mut self, calls: &[ToolCall]) {
        if let Some(turn) = self.waiting.take() {
            turn.reply(calls);
        }
    }

    fn close(&mut self) {
        self.reply(&[]);
        self.dsh.closed.borrow_mut().push(self.id);
    }

    fn listen(&mut self) -> Check {
        let mut turn = self.dsh.turn_of(self.id)?;
        self.seen = std::mem::take(&mut turn.seen);
        self.waiting = Some(turn);
        Ok(())
    }
}

impl Drop for Chat<'_> {
    fn drop(&mut self) {
        self.close();
    }
}
