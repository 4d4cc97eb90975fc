//! Finds the sandbox escalation code in DeepSeek Harness (DSH) and patches it.
//!
//! Every command is a view of one pipeline:
//!
//! ```text
//! read files -> locate (queries) -> plan (edit in memory, parse again) -> diff | commits | files | modules
//! ```
//!
//! Each module is a layer with errors of its own. docs/architecture.md says which may import which.

pub mod built_in;
pub mod cli;
pub mod dsh;
pub mod emit;
pub mod in_place;
pub mod on_load;
pub mod plan;
pub mod recipe;
pub mod store;
pub mod syntax;
pub mod tree;
pub mod verify;
