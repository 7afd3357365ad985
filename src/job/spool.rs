//! Each frame's changes, kept in memory while they are small and in a temporary file beyond that.

use crate::error::{Error, Result};
use crate::scene::Changes;
use std::collections::HashMap;
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

pub struct Spool(Mutex<Store>);

enum Store {
    Whole(tempfile::SpooledTempFile),
    /// For a timeline with no end, which forgets as it goes. With the number of the last ticket.
    Recent(HashMap<u64, Changes>, u64),
}

/// Where some changes lie in the spool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ticket {
    offset: u64,
    length: usize,
}

fn failure(cause: std::io::Error) -> Error {
    Error::system(format!("cannot keep the timeline in a temporary file: {cause}"))
}

impl Spool {
    pub fn new() -> Self {
        Self(Mutex::new(Store::Whole(tempfile::SpooledTempFile::new(8 << 20))))
    }

    pub fn recent() -> Self {
        Self(Mutex::new(Store::Recent(HashMap::new(), 0)))
    }

    pub fn put(&self, changes: Changes) -> Result<Ticket> {
        match &mut *self.0.lock().expect("no holder panics") {
            Store::Whole(file) => {
                let bytes = serde_json::to_vec(&changes).map_err(Error::system)?;
                let offset = file.seek(SeekFrom::End(0)).map_err(failure)?;
                file.write_all(&bytes).map_err(failure)?;
                Ok(Ticket { offset, length: bytes.len() })
            }
            Store::Recent(all, last) => {
                *last += 1;
                all.insert(*last, changes);
                Ok(Ticket { offset: *last, length: 0 })
            }
        }
    }

    pub fn get(&self, ticket: Ticket) -> Result<Changes> {
        let mut bytes = vec![0; ticket.length];
        match &mut *self.0.lock().expect("no holder panics") {
            Store::Whole(file) => {
                file.seek(SeekFrom::Start(ticket.offset)).and_then(|_| file.read_exact(&mut bytes)).map_err(failure)?
            }
            Store::Recent(all, _) => return Ok(all[&ticket.offset].clone()),
        }
        serde_json::from_slice(&bytes).map_err(Error::system)
    }

    pub fn forget(&self, ticket: Ticket) {
        if let Store::Recent(all, _) = &mut *self.0.lock().expect("no holder panics") {
            all.remove(&ticket.offset);
        }
    }
}
