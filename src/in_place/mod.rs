//! Patching files where they are, telling what they hold, and putting them back.
//!
//! A [`Target`] surveys each of its folders against the undo data, which gives the files as they
//! were. It plans from those, and writes whatever differs in one transaction.

mod drift;
mod error;
mod selection;
pub mod status;
mod subject;
mod survey;
mod target;
mod transaction;
mod undo;

pub use error::{Error, Unusable};
pub use selection::{Chosen, Request, Selection};
pub use target::{Applied, Purpose, Target, Touched};
