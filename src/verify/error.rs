//! Why a DSH cannot be judged at all.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("DSH does not boot here, so nothing was verified\n{output}")]
    DoesNotBoot { output: String },
}
