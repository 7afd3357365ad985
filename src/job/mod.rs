//! Jobs: what a run is asked for, its plan, and its frame loop.

mod annotate;
mod conflicts;
mod develop;
mod emitters;
mod formats;
mod inputs;
mod journal;
mod lens;
mod live;
mod merge;
mod metering;
mod past;
mod plan;
mod project;
mod run;
mod schedule;
mod selection;
mod sensors;
mod session;
mod setup;
mod shoot;
mod shutter;
mod spool;
mod sweep;
mod truth;
mod worlds;
mod write;

pub use live::Live;
pub use merge::merge;
pub use plan::{Plan, PlannedFrame};
pub use selection::{FrameSet, Shard};
pub use session::Session;
pub use worlds::Worlds;

use crate::error::{Error, Result};
use crate::gpu::DeviceChoice;
use crate::output::Report;
use crate::terminal::Reporting;
use std::path::PathBuf;

/// What to render, and where to. Each field is a flag of `cavok render`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Job {
    /// A scene (.json), a model (glTF, OBJ, FBX, USD, COLLADA, URDF, STL, PLY) or a script (.lua)
    #[arg(value_name = "SCENE|MODEL|SCRIPT")]
    pub input: PathBuf,
    /// Run this script after the scene's own
    #[arg(long = "script", value_name = "FILE")]
    pub scripts: Vec<PathBuf>,
    /// Pass a value to scripts, as args.NAME
    #[arg(long = "arg", value_name = "NAME=VALUE")]
    pub args: Vec<String>,
    /// Change a setting; the value is JSON, or else a plain string
    #[arg(long = "set", value_name = "PATH=VALUE")]
    pub sets: Vec<String>,
    /// A folder, a file, or a pattern with {capture}, {frame}, {frame:04}, #### and {aov}; - is raw RGBA on stdout [default: out/]
    #[arg(short, long, value_name = "DIR|FILE|PATTERN")]
    pub output: Option<PathBuf>,
    /// Takes `output` as a folder for single images, whatever its name and `output.format` say.
    #[arg(skip)]
    pub literal_output: bool,
    /// Render only the captures that match
    #[arg(long = "capture", value_name = "GLOB")]
    pub captures: Vec<String>,
    /// Render only these frames, such as 0-9,20-40:2
    #[arg(long)]
    pub frames: Option<FrameSet>,
    /// Render the I-th of N equal runs of the frames, counting from 1
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Skip frames whose inputs and files are unchanged
    #[arg(long)]
    pub resume: bool,
    /// Print the frames, inputs and outputs as JSON, and render nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Width and height in pixels
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    pub size: Option<[u32; 2]>,
    /// The preset under the scene's render settings
    #[arg(long, value_parser = ["fast", "balanced", "high", "ultra"])]
    pub quality: Option<String>,
    /// Renders averaged into each frame
    #[arg(long, value_name = "N")]
    pub samples: Option<u32>,
    /// Extra outputs: ground truth such as depth, normal, id or boxes, or a debug output such as shadow or wireframe
    #[arg(long = "aov", value_name = "NAMES", value_delimiter = ',')]
    pub aovs: Vec<String>,
    /// Also write every debug output, as one labelled sheet
    #[arg(long)]
    pub debug: bool,
    /// auto, cpu, gpu, or an index from `cavok doctor`
    #[arg(long, default_value = "auto")]
    pub device: DeviceChoice,
    /// Write the report here
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Write a trace that Perfetto opens
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Treat warnings as errors
    #[arg(long)]
    pub strict: bool,
    /// How to show progress
    #[arg(long, value_enum, default_value = "auto")]
    pub progress: Reporting,
}

pub fn parse_size(text: &str) -> Result<[u32; 2], &'static str> {
    let sides = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| Some([width.trim().parse().ok()?, height.trim().parse().ok()?]));
    sides.ok_or("expected a width and a height, such as 1280x720")
}

pub struct Outcome {
    pub report: Report,
    /// The failed checks and exceeded budgets, each with its capture's name.
    pub failed_checks: Vec<(String, Error)>,
}

/// Renders a job, and writes its images and its report. Only the command line can make a dry run.
pub fn render(job: &Job) -> Result<Outcome> {
    if job.dry_run {
        return Err(Error::input("a dry run has no outcome"));
    }
    Session::default().render(job, || Plan::new(job)).map(|(_, outcome)| outcome)
}
