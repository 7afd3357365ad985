//! A render from start to end: plan, load, render, write.

mod plan;
mod project;
mod run;
mod selection;
mod spool;
mod worlds;

pub use plan::{Plan, PlannedFrame};
pub use selection::FrameSet;
pub use worlds::Worlds;

use crate::error::{Error, Result, shown};
use crate::gpu::DeviceChoice;
use crate::output::{self, REPORT_SCHEMA, Report, Startup, milliseconds};
use crate::render::Renderer;
use crate::terminal::Reporting;
use std::path::PathBuf;
use std::time::Instant;

/// What to render, and where to. Each field is a flag of `cavok render`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Job {
    /// A scene (.json), a model (.gltf, .glb) or a script (.lua)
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
    /// A folder, a file, or a pattern with {capture}, {frame}, {frame:04}, #### and {aov} [default: out/]
    #[arg(short, long, value_name = "DIR|FILE|PATTERN")]
    pub output: Option<PathBuf>,
    /// Render only the captures that match
    #[arg(long = "capture", value_name = "GLOB")]
    pub captures: Vec<String>,
    /// Render only these frames, such as 0-9,20-40:2
    #[arg(long)]
    pub frames: Option<FrameSet>,
    /// Width and height in pixels
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    pub size: Option<[u32; 2]>,
    /// The preset under the scene's render settings
    #[arg(long, value_parser = ["fast", "balanced", "high", "ultra"])]
    pub quality: Option<String>,
    /// Renders averaged into each frame
    #[arg(long, value_name = "N")]
    pub samples: Option<u32>,
    /// Extra outputs: depth, normal, id
    #[arg(long = "aov", value_name = "NAMES", value_delimiter = ',')]
    pub aovs: Vec<String>,
    /// auto, cpu, gpu, or an index from `cavok doctor`
    #[arg(long, default_value = "auto")]
    pub device: DeviceChoice,
    /// Write the report here
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Treat warnings as errors
    #[arg(long)]
    pub strict: bool,
    /// How to show progress
    #[arg(long, value_enum, default_value = "auto")]
    pub progress: Reporting,
}

fn parse_size(text: &str) -> Result<[u32; 2], &'static str> {
    let sides = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| Some([width.trim().parse().ok()?, height.trim().parse().ok()?]));
    sides.ok_or("expected a width and a height, such as 1280x720")
}

pub struct Outcome {
    pub report: Report,
    /// One for each frame whose capture's `check` failed.
    pub failed_checks: Vec<Error>,
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = Instant::now();
    (work(), milliseconds(started.elapsed()))
}

/// Renders a job, and writes its images and its report.
pub fn render(job: &Job) -> Result<Outcome> {
    let started = Instant::now();
    let ((worlds, assets), (renderer, device)) = std::thread::scope(|scope| {
        let loading = scope.spawn(|| timed(|| Worlds::load(Plan::new(job)?, Default::default())));
        let opened = timed(|| Renderer::new(job.device));
        (loading.join().expect("loading does not panic"), opened)
    });
    let (mut worlds, mut renderer) = (worlds?, renderer?);
    let report = Report {
        schema: REPORT_SCHEMA,
        cavok: env!("CARGO_PKG_VERSION").into(),
        adapter: renderer.gpu.adapter.clone(),
        startup_ms: Startup { device, assets, shaders: 0.0 },
        total_ms: 0.0,
        peak_memory_mb: None,
        scene: Default::default(),
        warnings: Vec::new(),
        frames: Vec::new(),
    };
    let warnings: Vec<_> = worlds.warnings().cloned().collect();
    let mut run = run::Run::new(job, &mut worlds, &mut renderer, report);
    warnings.into_iter().try_for_each(|warning| run.warn(warning))?;
    let result = run.all();
    let run::Run { mut outcome, progress, .. } = run;
    if outcome.report.frames.is_empty() {
        result.clone()?;
    }

    let report = &mut outcome.report;
    report.startup_ms.shaders = milliseconds(renderer.gpu.shader_time.get());
    (report.total_ms, report.peak_memory_mb) = (milliseconds(started.elapsed()), output::peak_memory_mb());
    let text = serde_json::to_string_pretty(report).map_err(Error::system)?;
    result.and(output::write(&worlds.plan.report, (text + "\n").as_bytes()))?;
    let written = match &worlds.plan.frames[..] {
        [only] => shown(&only.files[0].1),
        frames => format!("{} frames", frames.len()),
    };
    progress.finish(&format!(
        "wrote {written} in {:.2} s; report: {}",
        report.total_ms / 1e3,
        shown(&worlds.plan.report)
    ));
    Ok(outcome)
}
