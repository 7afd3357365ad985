//! Reading the text files that people write.

use crate::error::{Error, Result};
use std::path::Path;

const MAX_BYTES: u64 = 256 << 20;

/// Reads a whole file, refusing folders, pipes and devices, which could block or never end.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let about = std::fs::metadata(path).map_err(|cause| Error::in_file(path, cause))?;
    if !about.is_file() {
        return Err(Error::in_file(path, "not a regular file"));
    }
    if about.len() > limit {
        return Err(Error::in_file(path, format!("larger than the limit of {} MiB", limit >> 20)));
    }
    std::fs::read(path).map_err(|cause| Error::in_file(path, cause))
}

/// Reads UTF-8, or whichever encoding a byte-order mark names. Every line ends in `\n`.
pub fn read(path: &Path) -> Result<String> {
    let bytes = read_bytes(path, MAX_BYTES)?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') {
        return Err(Error::in_file(path, "not UTF-8 text; save it with the UTF-8 encoding"));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
