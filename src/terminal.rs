//! Progress and messages, all on stderr.

use crate::error::{Warning, printable};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// The least time between plain progress lines, so that a CI log stays short.
const LINE_INTERVAL: Duration = Duration::from_secs(2);

static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

fn bar() -> Option<ProgressBar> {
    BAR.lock().expect("no holder panics").clone()
}

/// Prints a line, above the progress bar if there is one. A closed stderr is no reason to stop.
pub fn line(text: &str) {
    let print = || drop(writeln!(std::io::stderr(), "{text}"));
    bar().map_or_else(print, |bar| bar.suspend(print));
}

pub fn warn(warning: &Warning) {
    line(&format!("warning: {}", printable(&warning.message)));
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Reporting {
    /// A bar on a terminal, plain lines elsewhere.
    Auto,
    Plain,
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
    pub fn new(style: Reporting, total: usize) -> Self {
        if style == Reporting::Auto && std::io::stderr().is_terminal() && std::env::var_os("CI").is_none() {
            let look = ProgressStyle::with_template("{bar:30} {pos}/{len} frames, {eta} left  {wide_msg}");
            let bar = ProgressBar::new(total as u64).with_style(look.expect("a valid template"));
            bar.tick();
            *BAR.lock().expect("no holder panics") = Some(bar);
        }
        Self { style, total, done: 0, started: Instant::now(), last_line: Instant::now() }
    }

    pub fn advance(&mut self, file: &str) {
        self.done += 1;
        if let Some(bar) = bar() {
            bar.set_message(printable(file));
            bar.inc(1);
        } else if self.style != Reporting::None && self.done < self.total && self.last_line.elapsed() >= LINE_INTERVAL {
            self.last_line = Instant::now();
            let left = self.started.elapsed().mul_f64((self.total - self.done) as f64 / self.done as f64);
            line(&format!("{}/{} frames, {} s left: {}", self.done, self.total, left.as_secs(), printable(file)));
        }
    }

    pub fn finish(self, summary: &str) {
        let style = self.style;
        drop(self);
        if style != Reporting::None {
            line(summary);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        BAR.lock().expect("no holder panics").take().inspect(|bar| bar.finish_and_clear());
    }
}
