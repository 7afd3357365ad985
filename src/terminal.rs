//! Progress and messages, all on stderr.

use crate::error::{Warning, printable};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// The least time between plain progress lines, so that a CI log stays short.
const LINE_INTERVAL: Duration = Duration::from_secs(2);

static JSON: AtomicBool = AtomicBool::new(false);
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// How a long frame reports its pieces, and when a line was last printed.
static PIECES: Mutex<Option<(Reporting, Instant)>> = Mutex::new(None);

fn bar() -> Option<ProgressBar> {
    BAR.lock().expect("no holder panics").clone()
}

/// Prints a line, above the progress bar if there is one. A closed stderr is no reason to stop.
pub fn line(text: &str) {
    let print = || drop(writeln!(std::io::stderr(), "{text}"));
    bar().map_or_else(print, |bar| bar.suspend(print));
}

pub fn warn(warning: &Warning) {
    message("warning", &printable(&warning.message));
}

/// An error, a warning or a script's `print`, as an event if progress is JSON.
pub fn message(kind: &str, text: &str) {
    match JSON.load(Ordering::Relaxed) {
        true => line(&json!({ "event": kind, "message": text }).to_string()),
        false if kind == "print" => line(text),
        false => line(&format!("{kind}: {text}")),
    }
}

/// Makes every line on stderr JSON.
pub fn use_json() {
    JSON.store(true, Ordering::Relaxed);
}

/// Reports how far a traced picture has come.
pub fn within_frame(done: u32, total: u32) {
    let (mut pieces, percent) = (PIECES.lock().expect("no holder panics"), 100 * done / total);
    let Some((style, last)) = pieces.as_mut().filter(|(style, _)| *style != Reporting::None) else { return };
    if let Some(bar) = bar() {
        bar.set_message(format!("tracing, {percent}%"));
    } else if last.elapsed() >= LINE_INTERVAL && done < total {
        *last = Instant::now();
        line(&match style {
            Reporting::Json => json!({ "event": "tracing", "done": done, "total": total }).to_string(),
            _ => format!("tracing, {percent}%"),
        });
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Reporting {
    /// A bar on a terminal, plain lines elsewhere.
    Auto,
    Plain,
    /// One JSON object a line.
    Json,
    /// Only warnings and errors.
    #[default]
    None,
}

pub struct Progress {
    style: Reporting,
    total: usize,
    done: usize,
    started: Instant,
    last_line: Instant,
}

impl Progress {
    /// `kept` of the frames are done already.
    pub fn new(style: Reporting, total: usize, kept: usize) -> Self {
        if style == Reporting::Json {
            line(&json!({ "event": "start", "total": total, "kept": kept }).to_string());
        } else if style == Reporting::Auto && std::io::stderr().is_terminal() && std::env::var_os("CI").is_none() {
            let look = ProgressStyle::with_template("{bar:30} {pos}/{len} frames, {eta} left  {wide_msg}");
            let bar = ProgressBar::new((total - kept) as u64).with_style(look.expect("a valid template"));
            bar.tick();
            *BAR.lock().expect("no holder panics") = Some(bar);
        }
        *PIECES.lock().expect("no holder panics") = Some((style, Instant::now()));
        Self { style, total: total - kept, done: 0, started: Instant::now(), last_line: Instant::now() }
    }

    pub fn advance(&mut self, entry: &crate::FrameEntry, file: &str) {
        self.done += 1;
        let (done, total) = (self.done, self.total);
        let left = self.started.elapsed().as_secs_f64() * (total - done) as f64 / done as f64;
        if let Some(bar) = bar() {
            bar.set_message(printable(file));
            bar.inc(1);
        } else if self.style == Reporting::Json {
            let (capture, frame) = (&entry.capture, entry.frame);
            line(&json!({ "event": "frame", "capture": capture, "frame": frame, "file": file, "done": done, "total": total, "seconds_left": left }).to_string());
        } else if self.style != Reporting::None && done < total && self.last_line.elapsed() >= LINE_INTERVAL {
            self.last_line = Instant::now();
            line(&format!("{done}/{total} frames, {left:.0} s left: {}", printable(file)));
        }
    }

    pub fn finish(self, summary: &str) {
        let style = self.style;
        drop(self);
        match style {
            Reporting::None => {}
            Reporting::Json => message("done", summary),
            _ => line(summary),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        BAR.lock().expect("no holder panics").take().inspect(|bar| bar.finish_and_clear());
    }
}
