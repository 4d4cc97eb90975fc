//! `--on-load`. Whether a DSH is patched is read from what it sends to the model, not from what the loader says.

mod failures;
mod home;
pub mod real;
mod starts;
