//! The recipes and queries that are compiled in.

use include_dir::{Dir, include_dir};

pub static PATCHES: Dir = include_dir!("$CARGO_MANIFEST_DIR/patches");
pub static QUERIES: Dir = include_dir!("$CARGO_MANIFEST_DIR/queries");
