//! `cavok render --watch`.

use super::render::{Arguments, conclude};
use crate::error::{Kind, Result};
use crate::job::{Job, Plan, Session};
use crate::terminal;
use crate::text::{Stamps, stamp};
use std::path::PathBuf;
use std::time::Duration;

/// Polling works on every file system, and with editors that replace a file to save it.
const INTERVAL: Duration = Duration::from_millis(100);

/// Waits until some files have changed and then held still. Returns those.
fn changes(stamps: &mut Stamps) -> Result<Vec<PathBuf>> {
    let mut changed = Vec::new();
    loop {
        crate::signal::check()?;
        let before = changed.len();
        for (path, known) in stamps.iter_mut() {
            let now = stamp(path);
            changed.extend((std::mem::replace(known, now) != now).then(|| path.clone()));
        }
        if before > 0 && changed.len() == before {
            return Ok(changed);
        }
        std::thread::sleep(INTERVAL);
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (mut job, mut session, mut stamps) = (arguments.job.clone(), Session::default(), Stamps::new());
    loop {
        // Each file is stamped as it is first read, so a save during the render is not missed.
        let (result, read) = crate::text::watching(|| session.render(&job, || Plan::new(&job)));
        stamps.extend(read);
        match result.and_then(|(_, outcome)| conclude(arguments, &outcome)) {
            Err(error) if matches!(error.kind, Kind::Signal(_)) => return Err(error),
            result => result.err().iter().for_each(super::report_error),
        }
        terminal::message("print", &format!("watching {} files", stamps.len()));
        let is_text = |path: &PathBuf| {
            path.extension()
                .is_some_and(|extension| ["json", "jsonc", "lua", "csv"].iter().any(|text| extension == *text))
        };
        if !changes(&mut stamps)?.iter().all(is_text) {
            session = Session::default();
        }
        job = Job { resume: true, ..job };
    }
}
