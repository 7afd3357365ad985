//! `cavok doctor`.

use crate::error::{Error, Result};
use crate::gpu::{self, DeviceChoice};
use crate::job::{self, Job};
use serde_json::json;

const SCENE: &str = r##"{
  "size": [32, 32], "background": "#000000", "render": { "tonemap": "none" },
  "environment": { "color": [0.5, 0.5, 0.5] },
  "camera": { "position": [0, 0, 0.8], "target": [0, 0, 0] },
  "objects": { "ball": { "shape": "sphere", "material": { "color": "#ffffff" } } }
}"##;
/// A white ball under 0.5 nits from all sides, in sRGB.
const EXPECTED_LUMINANCE: f64 = 0.735;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The device to try: auto, cpu, gpu or an index
    #[arg(long, default_value = "auto")]
    device: DeviceChoice,
}

/// Renders a picture whose brightness is known.
fn trial(device: DeviceChoice) -> Result<crate::Report> {
    let folder =
        tempfile::tempdir().map_err(|cause| Error::system(format!("cannot make a temporary folder: {cause}")))?;
    let input = folder.path().join("trial.json");
    crate::output::write(&input, SCENE.as_bytes())?;
    let report = job::render(&Job { input, output: Some(folder.path().into()), device, ..Job::default() })?.report;
    match report.frames[0].luminance.mean {
        mean if (mean - EXPECTED_LUMINANCE).abs() < 0.02 => Ok(report),
        mean => Err(Error::system(format!(
            "the driver drew a wrong picture: luminance {mean:.3}, not {EXPECTED_LUMINANCE}"
        ))),
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (adapters, trial) = (gpu::adapters(), trial(arguments.device));
    let (version, threads) = (env!("CARGO_PKG_VERSION"), rayon::current_num_threads());
    let selected = trial.as_ref().ok().map(|report| &report.adapter);
    if arguments.json {
        let error = trial.as_ref().err().map(Error::to_string);
        super::print_json(&json!({
            "cavok": version, "threads": threads, "adapters": adapters, "adapter": selected, "ok": trial.is_ok(), "error": error,
        }))?;
    } else {
        super::print(&format!("cavok {version}, {threads} threads"))?;
        for (index, adapter) in adapters.iter().enumerate() {
            let mark = if Some(adapter) == selected { ", selected" } else { "" };
            super::print(&format!(
                "adapter {index}: {} ({}, {}, {}){mark}",
                adapter.name, adapter.r#type, adapter.backend, adapter.driver
            ))?;
        }
        trial
            .iter()
            .try_for_each(|report| super::print(&format!("test render: correct, in {:.0} ms", report.total_ms)))?;
    }
    trial.map(drop)
}
