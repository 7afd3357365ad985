//! The command line: one file for each command.

mod doctor;
mod init;
mod inspect;
mod render;

use crate::error::{Error, Result};
use crate::terminal;
use clap::{CommandFactory, Parser, Subcommand};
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
    "Exit codes: 0 success; 1 a check failed; 2 bad input or usage; 3 the device or the disk failed.";

#[derive(Subcommand)]
enum Command {
    /// Render a scene, a model or a script
    Render(Box<render::Arguments>),
    /// Describe a model or a scene
    Inspect(inspect::Arguments),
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
        Command::Inspect(arguments) => inspect::run(&arguments),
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
    terminal::line(&format!("error: {error}"));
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
