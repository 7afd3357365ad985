//! `cavok heights`.

use crate::assets::elevation::Heights;
use crate::error::{Error, Result};
use crate::job::{Job, Plan};
use crate::land::Land;
use rayon::prelude::*;
use serde_json::json;
use std::path::PathBuf;

/// Along the longer side, for a terrain with no heightmap.
const DEFAULT_SAMPLES: f64 = 2048.0;

#[derive(clap::Args)]
pub struct Arguments {
    /// A scene or a script with a terrain
    file: PathBuf,
    /// The file to write: .tif or .exr in metres, or 16-bit .png from the lowest to the highest
    #[arg(short, long)]
    output: PathBuf,
    /// Samples along the longer side [default: the heightmap's own, or 2049]
    #[arg(long, value_parser = clap::value_parser!(u32).range(2..=16384))]
    samples: Option<u32>,
    /// Override a setting
    #[arg(long = "set", value_name = "PATH=VALUE")]
    sets: Vec<String>,
    /// Pass a value to the scripts
    #[arg(long = "arg", value_name = "NAME=VALUE")]
    args: Vec<String>,
}

/// Prints the settings that read the file back.
pub fn run(Arguments { file, output, samples, sets, args }: &Arguments) -> Result<()> {
    let plan = Plan::new(&Job {
        input: file.clone(),
        sets: sets.clone(),
        args: args.clone(),
        dry_run: true,
        ..Job::default()
    })?;
    Plan::check_not_among(&plan.input_files(), output)?;
    let (frame, extension) = (&plan.frames[0], output.extension().unwrap_or_default().to_string_lossy().to_lowercase());
    let scene = plan.scene(frame.capture, frame.changes, None)?;
    let land = Land::of(&scene).map_err(|fault| plan.explain(fault, frame))?.filter(|_| scene.terrain.is_some());
    let land = land.ok_or_else(|| Error::in_file(file, "it has no `terrain`"))?;
    let (sides, steps) = (2.0 * land.half(), samples.map_or(DEFAULT_SAMPLES, |samples| f64::from(samples - 1)));
    let even = ((sides / sides.max_element() * steps).round().as_uvec2().max(glam::UVec2::ONE) + 1).into();
    let size: [u32; 2] = land.samples().filter(|_| samples.is_none()).unwrap_or(even);
    let spacing = sides / (glam::UVec2::from(size) - 1).as_dvec2();
    let row = |y: u32| {
        land.heights(&Vec::from_iter((0..size[0]).map(|x| glam::uvec2(x, y).as_dvec2() * spacing - land.half())))
    };
    let values: Vec<_> = (0..size[1]).into_par_iter().flat_map_iter(row).map(|height| height as f32).collect();
    let range = [f32::min, f32::max].map(|pick| values.iter().copied().fold(values[0], pick));
    let heights = Heights { size, values, in_metres: true, place: None };
    crate::output::write(output, &heights.encode(&extension, spacing).map_err(|cause| Error::in_file(output, cause))?)?;
    super::print_json(&json!({ "heightmap": output, "size": sides, "height": (extension == "png").then_some(range) }))
}
