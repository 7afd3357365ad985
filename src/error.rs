//! Errors and warnings, as users read them.

use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, which decides the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A comparison or a script's check failed.
    Check,
    /// Bad input or usage.
    Input,
    /// The device or the disk failed.
    System,
    /// A signal stopped the run.
    Signal(u8),
}

/// Where a user wrote something.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Line(PathBuf, usize),
    File(PathBuf),
    Flag(String),
}

#[derive(Clone, Debug)]
pub struct Error {
    pub kind: Kind,
    pub message: String,
    pub origin: Option<Origin>,
}

impl Error {
    pub fn new(kind: Kind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), origin: None }
    }

    pub fn input(message: impl Display) -> Self {
        Self::new(Kind::Input, message)
    }

    pub fn system(message: impl Display) -> Self {
        Self::new(Kind::System, message)
    }

    /// An input file that cannot be used.
    pub fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::input(format!("{}: {cause}", shown(path)))
    }

    pub fn writing(path: &Path, cause: impl Display) -> Self {
        Self::system(format!("cannot write {}: {cause}", shown(path)))
    }

    /// Adds a place, unless a closer one is known.
    pub fn at(mut self, origin: impl Into<Option<Origin>>) -> Self {
        self.origin = self.origin.or(origin.into());
        self
    }

    pub fn exit_code(&self) -> u8 {
        match self.kind {
            Kind::Check => 1,
            Kind::Input => 2,
            Kind::System => 3,
            Kind::Signal(signal) => 128 + signal,
        }
    }
}

impl Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let message = printable(&self.message);
        match &self.origin {
            None => write!(out, "{message}"),
            Some(Origin::Flag(flag)) => write!(out, "{}: {message}", printable(flag)),
            Some(Origin::File(file)) => write!(out, "{}: {message}", shown(file)),
            Some(Origin::Line(file, line)) => {
                write!(out, "{}:{line}: {message}", shown(file))?;
                let text = crate::text::read(file).unwrap_or_default();
                match text.lines().nth(line.saturating_sub(1)) {
                    Some(source) if source.len() <= 200 => write!(out, "\n{line:>5} | {}", printable(source)),
                    _ => Ok(()),
                }
            }
        }
    }
}

impl std::error::Error for Error {}

/// Something that did not stop the run, but that the user should know.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Warning {
    pub code: String,
    pub message: String,
}

impl Warning {
    pub fn new(code: &str, message: impl Display) -> Self {
        Self { code: code.into(), message: message.to_string() }
    }
}

/// A path for a message: relative to the working directory where it lies inside it.
pub fn shown(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    printable(&path.strip_prefix(here).unwrap_or(path).to_string_lossy())
}

/// Escapes control characters, so that users' text cannot drive the terminal.
pub fn printable(text: &str) -> String {
    let escape = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    text.chars().map(|c| if escape(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// The valid name that `typed` most likely stands for.
pub fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        strsim::jaro_winkler(&typed, &name).max(strsim::normalized_damerau_levenshtein(&typed, &name) + 0.2)
    };
    let best = names.into_iter().map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0));
    best.filter(|(score, _)| *score > 0.72).map(|(_, name)| name)
}

/// The end of an "unknown name" message: the nearest valid name, or else the choices.
pub fn suggestion<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.into_iter().collect();
    match nearest(typed, names.iter().copied()) {
        Some(name) => format!("; did you mean `{name}`?"),
        None if names.is_empty() || names.len() > 32 => String::new(),
        None => format!("; the choices are {}", names.join(", ")),
    }
}
