//! The one content hash in use: git's blob id.

use sha1::{Digest, Sha1};

/// What `git hash-object` prints for `bytes`.
pub fn blob_id(bytes: impl AsRef<[u8]>) -> String {
    let bytes = bytes.as_ref();
    let digest = Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize();
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}
