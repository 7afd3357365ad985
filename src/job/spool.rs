//! Each frame's changes, kept in memory while they are small and in a temporary file beyond that.

use crate::error::{Error, Result};
use crate::scene::Changes;
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

pub struct Spool(Mutex<tempfile::SpooledTempFile>);

/// Where some changes lie in the spool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ticket {
    offset: u64,
    length: usize,
}

fn failure(cause: std::io::Error) -> Error {
    Error::system(format!("cannot keep the timeline in a temporary file: {cause}"))
}

impl Spool {
    pub fn new() -> Self {
        Self(Mutex::new(tempfile::SpooledTempFile::new(8 << 20)))
    }

    pub fn put(&self, changes: &Changes) -> Result<Ticket> {
        let (mut file, bytes) =
            (self.0.lock().expect("no holder panics"), serde_json::to_vec(changes).map_err(Error::system)?);
        let offset = file.seek(SeekFrom::End(0)).map_err(failure)?;
        file.write_all(&bytes).map_err(failure)?;
        Ok(Ticket { offset, length: bytes.len() })
    }

    pub fn get(&self, ticket: Ticket) -> Result<Changes> {
        let (mut file, mut bytes) = (self.0.lock().expect("no holder panics"), vec![0; ticket.length]);
        file.seek(SeekFrom::Start(ticket.offset)).and_then(|_| file.read_exact(&mut bytes)).map_err(failure)?;
        serde_json::from_slice(&bytes).map_err(Error::system)
    }
}
