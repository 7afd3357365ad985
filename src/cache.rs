//! Results that are slow to make, kept on disk by the content that they were made from.
//!
//! An entry takes its name in one step and ends in its own hash, so processes need no lock, and a damaged entry is a
//! missing one. Nothing depends on the cache: whatever fails here is only made again.

use etcetera::BaseStrategy;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread::JoinHandle;
use std::time::SystemTime;
use twox_hash::XxHash3_128;

const DEFAULT_MEBIBYTES: u64 = 2048;
const EXTENSION: &str = "cavok-cache";

/// What a result was made from, with the build that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(u128);

impl Key {
    pub fn new(kind: &str) -> Self {
        Self(0).with(env!("CAVOK_BUILD").as_bytes()).with(kind.as_bytes())
    }

    pub fn with(self, bytes: &[u8]) -> Self {
        Self(XxHash3_128::oneshot(bytemuck::bytes_of(&[self.0, XxHash3_128::oneshot(bytes)])))
    }

    pub fn and(self, other: Self) -> Self {
        self.with(&other.0.to_le_bytes())
    }

    fn path(self) -> Option<PathBuf> {
        Some(folder()?.join(format!("{:032x}.{EXTENSION}", self.0)))
    }
}

/// Makes a key of anything that can be hashed.
#[derive(Default)]
pub struct Digest(XxHash3_128);

impl Digest {
    pub fn key(&self) -> Key {
        Key(self.0.finish_128())
    }
}

impl std::hash::Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.finish_128() as u64
    }
}

fn limit() -> u64 {
    let given = std::env::var("CAVOK_CACHE_MB").ok().and_then(|text| text.parse().ok());
    given.unwrap_or(DEFAULT_MEBIBYTES).saturating_mul(1 << 20)
}

/// None if the cache is off.
pub fn folder() -> Option<PathBuf> {
    let standard = || Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("cavok"));
    let given = std::env::var_os("CAVOK_CACHE").filter(|given| !given.is_empty());
    given.map(PathBuf::from).or_else(standard).filter(|_| limit() > 0)
}

pub fn read<T: DeserializeOwned>(key: Key) -> Option<T> {
    let path = key.path()?;
    let bytes = std::fs::read(&path).ok()?;
    let (body, hash) = bytes.split_last_chunk()?;
    // Its age says which entry goes first.
    let _ = std::fs::File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
    (XxHash3_128::oneshot(body) ^ key.0 == u128::from_le_bytes(*hash)).then(|| rmp_serde::from_slice(body).ok())?
}

struct Hashed<W> {
    out: W,
    hasher: XxHash3_128,
    room: u64,
}

impl<W: Write> Write for Hashed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.room = self.room.checked_sub(bytes.len() as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        self.hasher.write(bytes);
        self.out.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

static WRITERS: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

/// Writes on a thread of its own, for which [`flush`] waits.
pub fn write_later(key: Key, value: impl Serialize + Send + 'static) {
    WRITERS.lock().expect("no holder panics").push(std::thread::spawn(move || write(key, &value)));
}

pub fn flush() {
    let writers = std::mem::take(&mut *WRITERS.lock().expect("no holder panics"));
    writers.into_iter().for_each(|writer| drop(writer.join()));
}

pub fn write(key: Key, value: &impl Serialize) {
    let store = |path: PathBuf| -> Result<(), Box<dyn std::error::Error>> {
        let folder = path.parent().unwrap_or(&path);
        std::fs::create_dir_all(folder)?;
        // A draft that a killed process leaves is pruned like any entry.
        let draft = tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(folder)?;
        let mut out = BufWriter::new(Hashed { out: draft, hasher: XxHash3_128::new(), room: limit() });
        rmp_serde::encode::write(&mut out, value)?;
        let Hashed { out: mut draft, hasher, .. } = out.into_inner().map_err(io::Error::from)?;
        draft.write_all(&(hasher.finish_128() ^ key.0).to_le_bytes())?;
        draft.persist(&path)?;
        Ok(prune(folder)?)
    };
    let _ = key.path().map(store);
}

/// Removes the entries that were used longest ago, until the rest are within the limit.
fn prune(folder: &Path) -> io::Result<()> {
    let paths = folder.read_dir()?.flatten().map(|entry| entry.path());
    let own = paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
    let mut entries: Vec<_> = own.filter_map(|path| Some((crate::text::stamp(&path)?, path))).collect();
    entries.sort();
    let mut total = 0;
    for ((_, size), path) in entries.into_iter().rev() {
        total += size;
        if total > limit() {
            let _ = std::fs::remove_file(path);
        }
    }
    Ok(())
}

#[derive(Serialize, serde::Deserialize)]
#[serde(bound = "T: bytemuck::Pod")]
pub struct Plain<T>(#[serde(with = "plain")] pub Vec<T>);

/// For `#[serde(with)]`: a list of plain data as one run of bytes.
pub mod plain {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<T: bytemuck::Pod, S: Serializer>(items: &[T], out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bytes(bytemuck::cast_slice(items))
    }

    pub fn deserialize<'de, T: bytemuck::Pod, D: Deserializer<'de>>(input: D) -> Result<Vec<T>, D::Error> {
        <&[u8]>::deserialize(input).map(bytemuck::pod_collect_to_vec)
    }
}
