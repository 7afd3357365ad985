//! The command line: one file for each command.

mod analyze;
mod approve;
mod compare;
mod doctor;
mod heights;
mod init;
mod inspect;
mod merge;
mod render;
mod stream;
mod test;
mod watch;

#[doc(hidden)]
pub use crate::assets::last_words;

use crate::error::{Error, Result, printable};
use crate::terminal;
use clap::{CommandFactory, Parser, Subcommand};
use serde_json::Value;
use std::io::Write;
use std::process::ExitCode;

/// Renders scenes and Lua scripts to images, with no display and no need for a GPU.
#[derive(Parser)]
#[command(name = "cavok", version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXIT_CODES: &str =
    "Exit codes: 0 success; 1 a comparison or a check failed; 2 bad input or usage; 3 the device or the disk failed.";

#[derive(Subcommand)]
enum Command {
    /// Render a scene, a model or a script
    Render(Box<render::Arguments>),
    /// Read a line of changes from stdin, render a frame, answer with a line, and repeat
    Stream(stream::Arguments),
    /// Compare two images; exit 1 if they differ visibly
    Compare(compare::Arguments),
    /// Render every capture of some scenes, and compare each with its baseline
    Test(test::Arguments),
    /// Accept the pictures of the last `test` as baselines
    Approve(approve::Arguments),
    /// Join the reports of shards; exit 1 if frames are missing
    Merge(merge::Arguments),
    /// Measure an image: tones, exposure and colour patches
    Analyze(analyze::Arguments),
    /// Describe a model or a scene
    Inspect(inspect::Arguments),
    /// Export a scene's terrain as a height map
    Heights(heights::Arguments),
    /// List the adapters, and try a render
    Doctor(doctor::Arguments),
    /// Start a project: a scene, a script and editor support
    Init(init::Arguments),
    /// Print the JSON Schema of scene files
    Schema,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Render(arguments) => render::run(&arguments),
        Command::Stream(arguments) => stream::run(arguments),
        Command::Compare(arguments) => compare::run(&arguments),
        Command::Test(arguments) => test::run(&arguments),
        Command::Approve(arguments) => approve::run(&arguments),
        Command::Merge(arguments) => merge::run(&arguments),
        Command::Analyze(arguments) => analyze::run(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments),
        Command::Heights(arguments) => heights::run(&arguments),
        Command::Doctor(arguments) => doctor::run(&arguments),
        Command::Init(arguments) => init::run(&arguments),
        Command::Schema => print_json(&crate::scene::schema()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "cavok", &mut script);
            print(String::from_utf8_lossy(&script).trim_end())
        }
    };
    ExitCode::from(result.inspect_err(report_error).map_or_else(|error| error.exit_code(), |()| 0))
}

fn report_error(error: &Error) {
    terminal::message("error", &error.to_string());
}

/// A reader that has stopped, such as `head`, is no error.
fn print(text: &str) -> Result<()> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::system(format!("cannot write to stdout: {cause}")))
        }
        _ => Ok(()),
    }
}

fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(&serde_json::to_string_pretty(value).map_err(Error::system)?)
}

/// Prints a map as JSON, or else as a line for each key.
fn print_facts(facts: &Value, json: bool) -> Result<()> {
    if json {
        return print_json(facts);
    }
    for (name, value) in facts.as_object().into_iter().flatten() {
        let text = match value.as_array().filter(|items| items.iter().all(|item| !item.is_number())) {
            Some(items) => items.iter().fold(items.len().to_string(), |text, item| text + "\n  " + &plain(item)),
            None => plain(value),
        };
        print(&format!("{}: {text}", name.replace('_', " ")))?;
    }
    Ok(())
}

/// A value on one line, for people.
fn plain(value: &Value) -> String {
    match value {
        Value::Object(map) => {
            map.iter().map(|(name, value)| format!("{name} {}", plain(value))).collect::<Vec<_>>().join(", ")
        }
        Value::Array(items) => format!("[{}]", items.iter().map(plain).collect::<Vec<_>>().join(" ")),
        Value::String(text) => printable(text).replace('\n', "\\n"),
        Value::Number(number) if number.is_f64() => {
            format!("{:.4e}", number.as_f64().unwrap_or_default()).parse().unwrap_or(0.0).to_string()
        }
        other => other.to_string(),
    }
}
