//! A sandbox mode, and whether a wider one can be asked for.

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, serde::Serialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Mode {
    ReadOnly,
    WorkspaceWrite,
    DangerFullAccess,
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::ReadOnly, Self::WorkspaceWrite, Self::DangerFullAccess];
    /// The enum that stock DSH registers.
    pub const TARGETS: [Self; 2] = [Self::WorkspaceWrite, Self::DangerFullAccess];

    /// Whatever its letter case, spaces, `_` or `-`.
    pub fn however_spelt(word: &str) -> Option<Self> {
        let letters = |word: &str| word.to_lowercase().replace([' ', '_', '-'], "");
        Self::ALL.into_iter().find(|mode| letters(&mode.to_string()) == letters(word))
    }

    pub const fn and(self, approval: Approval) -> Policy {
        Policy { mode: self, approval }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Approval {
    Ask,
    Never,
    #[strum(to_string = "no approval service")]
    NoService,
    #[strum(to_string = "no agent")]
    NoAgent,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Policy {
    pub mode: Mode,
    pub approval: Approval,
}

pub const READ_ONLY: Policy = Mode::ReadOnly.and(Approval::Ask);
pub const READ_ONLY_NEVER: Policy = Mode::ReadOnly.and(Approval::Never);
pub const WORKSPACE: Policy = Mode::WorkspaceWrite.and(Approval::Ask);
pub const WORKSPACE_NEVER: Policy = Mode::WorkspaceWrite.and(Approval::Never);
pub const FULL_NEVER: Policy = Mode::DangerFullAccess.and(Approval::Never);

impl Policy {
    /// Those that a user can choose.
    pub fn all() -> impl Iterator<Item = Self> {
        Mode::ALL.into_iter().flat_map(|mode| [mode.and(Approval::Ask), mode.and(Approval::Never)])
    }

    pub fn grantable(self) -> Vec<Mode> {
        Mode::ALL.into_iter().filter(|mode| *mode > self.mode && self.approval == Approval::Ask).collect()
    }

    pub fn in_code_mode(self) -> Setting {
        Setting { code_mode: true, ..self.into() }
    }

    /// The name of its `/permission` preset.
    pub fn preset(self) -> String {
        format!("{}-{}", self.mode, self.approval)
    }
}

impl std::fmt::Display for Policy {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}, {}", self.mode, self.approval)
    }
}

/// What a DSH session may do, and how that is put to its model.
#[derive(Clone, Copy)]
pub struct Setting {
    pub policy: Policy,
    /// The policy whose schemas the model sees, which for a fork is not its own.
    pub shown_as: Policy,
    pub code_mode: bool,
}

impl From<Policy> for Setting {
    fn from(policy: Policy) -> Self {
        Self { policy, shown_as: policy, code_mode: false }
    }
}

impl std::fmt::Display for Setting {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}{}", self.policy, if self.code_mode { ", Code Mode" } else { "" })
    }
}
