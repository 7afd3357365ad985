//! Reading inputs.

use crate::error::{Error, Result};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

const MAX_BYTES: u64 = 256 << 20;

/// When each file was last changed and its length; None if it is missing.
pub type Stamps = HashMap<PathBuf, Option<(SystemTime, u64)>>;

static READ: Mutex<Option<Stamps>> = Mutex::new(None);

pub fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    path.metadata().ok().and_then(|about| Some((about.modified().ok()?, about.len())))
}

/// Runs `work`, and notes every input that it asks for, even if it then fails.
pub fn watching<T>(work: impl FnOnce() -> T) -> (T, Stamps) {
    *READ.lock().expect("no holder panics") = Some(Stamps::new());
    (work(), READ.lock().expect("no holder panics").take().unwrap_or_default())
}

pub fn note_input(path: &Path) {
    READ.lock()
        .expect("no holder panics")
        .iter_mut()
        .for_each(|read| _ = read.entry(path.into()).or_insert_with(|| stamp(path)));
}

/// Reads a whole input, refusing folders, pipes and devices, which could block or never end.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    note_input(path);
    let about = std::fs::metadata(path).map_err(|cause| Error::in_file(path, cause))?;
    if !about.is_file() {
        return Err(Error::in_file(path, "not a regular file"));
    }
    if about.len() > limit {
        return Err(Error::in_file(path, format!("larger than the limit of {} MiB", limit >> 20)));
    }
    std::fs::read(path).map_err(|cause| Error::in_file(path, cause))
}

/// A file with what both the plan and its loader need to know of it.
pub struct Survey {
    path: PathBuf,
    /// From before it was read.
    stamp: Option<(SystemTime, u64)>,
    pub bytes: Vec<u8>,
    pub digest: String,
    /// The other files that it names.
    pub named: Vec<PathBuf>,
}

static HELD: Mutex<Option<Survey>> = Mutex::new(None);

impl Survey {
    pub fn new(path: &Path, names: impl FnOnce(&Path, &[u8]) -> Vec<PathBuf>) -> Result<Self> {
        let (stamp, bytes) = (stamp(path), read_bytes(path, 8 << 30)?);
        Ok(Self { path: path.into(), stamp, digest: crate::output::digest(&bytes), named: names(path, &bytes), bytes })
    }

    /// Keeps the largest of the files that are about to be loaded; of equals, the latest.
    pub fn hold(self) {
        let mut held = HELD.lock().expect("no holder panics");
        if held.as_ref().is_none_or(|own| own.bytes.len() <= self.bytes.len()) {
            *held = Some(self);
        }
    }

    /// The one that is held, if it is of this file as it is now.
    pub fn take(path: &Path) -> Option<Self> {
        HELD.lock().expect("no holder panics").take_if(|own| own.path == path && own.stamp == stamp(path))
    }
}

/// Frees the survey that is held, if no loader took it.
pub fn let_go() {
    *HELD.lock().expect("no holder panics") = None;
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
