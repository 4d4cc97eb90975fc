//! Finds the sandbox escalation code in DeepSeek Harness (DSH) and patches it.
//!
//! Every command is a view of one pipeline:
//!
//! ```text
//! target (read) -> locate (queries) -> plan (edit in memory, parse again) -> emit | in_place
//! ```
//!
//! [`locate`] and [`plan`] do no I/O of their own and know nothing of git or npm. What to change
//! is data, loaded by [`recipe`]. [`verify`] stands apart: it runs a DSH and judges what it does.

pub mod cli;
pub mod emit;
pub mod error;
pub mod hash;
pub mod home;
pub mod in_place;
pub mod locate;
pub mod pin;
pub mod plan;
pub mod recipe;
pub mod target;
pub mod verify;
