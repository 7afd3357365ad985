//! Writing files so that they are whole or absent.

use crate::error::{Error, Result};
use std::io::Write;
use std::path::Path;

/// Replaces a file in one step. One that already has these bytes is left alone, with its time.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes).map_err(|cause| Error::writing(path, cause))
}

fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    match std::fs::metadata(path) {
        // A pipe or a device is written to, never replaced.
        Ok(about) if !about.is_file() => return std::fs::write(path, bytes),
        Ok(about) if about.len() == bytes.len() as u64 && std::fs::read(path)? == bytes => return Ok(()),
        _ => {}
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;
    // Made like any other file, so that the umask decides who may read it.
    let create = |name: &Path| std::fs::File::create_new(name);
    let mut file = tempfile::Builder::new().prefix(".cavok-").suffix(".tmp").make_in(folder, create)?;
    file.as_file_mut().write_all(bytes)?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
