//! Writing files so that they are whole or absent.

use crate::error::{Error, Result};
use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// A hash of some bytes, as reports hold it.
pub fn digest(bytes: &[u8]) -> String {
    format!("{:032x}", twox_hash::XxHash3_128::oneshot(bytes))
}

/// None if the file cannot be read.
pub fn digest_of(path: &Path) -> Option<String> {
    path.is_file().then(|| std::fs::read(path).ok()).flatten().map(|bytes| digest(&bytes))
}

/// A file that takes its name only once it is complete. Dropped before that, it vanishes.
pub struct Draft {
    pub file: NamedTempFile,
    target: PathBuf,
}

/// Tells the drafts of one file from those of other processes in the same folder.
fn draft_prefix(target: &Path) -> String {
    format!(".cavok-{}-", &digest(target.file_name().unwrap_or_default().as_encoded_bytes())[..12])
}

impl Draft {
    pub fn new(path: &Path) -> io::Result<Self> {
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(&target);
        std::fs::create_dir_all(folder)?;
        // Made like any other file, so that the umask decides who may read it.
        let file = tempfile::Builder::new()
            .prefix(&draft_prefix(&target))
            .suffix(".tmp")
            .make_in(folder, |name| std::fs::File::create_new(name))?;
        Ok(Self { file, target })
    }

    /// Replaces the target in one step, unless that already has these bytes. Returns their digest.
    pub fn commit(self) -> io::Result<String> {
        let bytes = std::fs::read(self.file.path())?;
        if !settled(&self.target, &bytes)? {
            self.file.persist(self.target).map_err(|failure| failure.error)?;
        }
        Ok(digest(&bytes))
    }
}

/// Whether `path` needs no replacing: it has these bytes, or it is a pipe or a device and has been given them.
fn settled(path: &Path, bytes: &[u8]) -> io::Result<bool> {
    match std::fs::metadata(path) {
        Ok(about) if !about.is_file() => std::fs::write(path, bytes).map(|()| true),
        Ok(about) if about.len() == bytes.len() as u64 => Ok(std::fs::read(path)? == bytes),
        _ => Ok(false),
    }
}

/// Replaces a file in one step. One that already has these bytes is left alone, with its time.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let replace = || {
        if !settled(path, bytes)? {
            let mut draft = Draft::new(path)?;
            draft.file.as_file_mut().write_all(bytes)?;
            draft.file.persist(draft.target).map_err(|failure| failure.error)?;
        }
        io::Result::Ok(())
    };
    replace().map_err(|cause| Error::writing(path, cause))
}

pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    write(path, (serde_json::to_string_pretty(value).map_err(Error::system)? + "\n").as_bytes())
}

/// Deletes the drafts of these files that a killed run left behind.
pub fn remove_drafts<'a>(targets: impl Iterator<Item = &'a Path> + Clone) {
    let prefixes: HashSet<String> = targets.clone().map(draft_prefix).collect();
    let folders: HashSet<PathBuf> =
        targets.filter_map(|path| Some(std::path::absolute(path).ok()?.parent()?.into())).collect();
    for entry in folders.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten() {
        if entry.file_name().to_str().and_then(|name| name.get(..20)).is_some_and(|prefix| prefixes.contains(prefix)) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
