//! The `openusd` crate trusts its input: it may panic, recurse deeply, or ask for any amount of memory.

use super::Parsed;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook, take_hook};
use std::path::Path;

const STACK_BYTES: usize = 512 << 20;
const DAMAGED: &str = "it is damaged or truncated";

thread_local! {
    static LAST_WORDS: Cell<Option<&'static str>> = const { Cell::new(None) };
}

/// If this thread is reading such a file: what to say, as for bad input, should its memory run out.
pub fn last_words() -> Option<&'static str> {
    LAST_WORDS.get()
}

pub fn guarded<T: Send>(path: &Path, work: impl FnOnce() -> Parsed<T> + Send) -> Parsed<T> {
    static QUIET: std::sync::Once = std::sync::Once::new();
    QUIET.call_once(|| {
        let report = take_hook();
        set_hook(Box::new(move |panic| {
            if last_words().is_none() {
                report(panic)
            }
        }));
    });
    let words = format!("error: {}: {DAMAGED}: it declares more data than memory holds\n", crate::error::shown(path));
    // A pool and not a thread, since the work may need one while every thread of the usual pool waits here.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).build();
    let result = pool.map_err(|cause| cause.to_string())?.install(|| {
        LAST_WORDS.set(Some(words.leak()));
        catch_unwind(AssertUnwindSafe(work))
    });
    result.unwrap_or(Err(DAMAGED.into()))
}
