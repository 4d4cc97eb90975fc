//! Patching each DSH of a home in memory, as it starts.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("--on-load is not available")]
    Unavailable,
}
