//! `cavok compare`.

use crate::compare;
use crate::error::{Error, Kind, Result};
use crate::imaging::Picture;
use crate::scene::{Compare, FilePath, Fraction, Region};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    expected: PathBuf,
    actual: PathBuf,
    /// The highest score that passes, from 0 (no pixel may change) to 1
    #[arg(long, value_name = "X")]
    threshold: Option<Fraction>,
    /// Write a heat map of the differences to this PNG
    #[arg(long, value_name = "FILE")]
    diff: Option<PathBuf>,
    /// An image that is black or transparent where differences do not count
    #[arg(long, value_name = "FILE")]
    mask: Option<PathBuf>,
    /// A rectangle in which differences do not count
    #[arg(long, value_name = "X,Y,W,H")]
    ignore: Vec<Region>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Writes a picture that a command made from `inputs`.
pub fn write_png(path: &Path, picture: &Picture, inputs: &[&PathBuf]) -> Result<()> {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
        return Err(Error::in_file(path, "must be a .png file"));
    }
    if path
        .canonicalize()
        .is_ok_and(|path| inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == path)))
    {
        return Err(Error::in_file(path, "would overwrite an input"));
    }
    crate::output::write(path, &crate::output::png_of(picture)?)
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let settings = Compare {
        threshold: arguments.threshold,
        mask: arguments.mask.clone().map(FilePath),
        ignore: arguments.ignore.clone(),
    };
    let (expected, actual) = rayon::join(|| Picture::open(&arguments.expected), || Picture::open(&arguments.actual));
    let compared = compare::compare(expected?, actual?, &settings);
    if let Some(error) = compared.as_ref().err().filter(|error| arguments.json && error.kind == Kind::Check) {
        super::print_json(&serde_json::json!({ "passed": false, "error": error.message }))?;
    }
    let comparison = compared?;
    if let Some(path) = &arguments.diff {
        let inputs: Vec<_> = [&arguments.expected, &arguments.actual].into_iter().chain(&arguments.mask).collect();
        write_png(path, &comparison.heat_map(), &inputs)?;
    }
    super::print_facts(&serde_json::json!(comparison.metrics), arguments.json)?;
    comparison.metrics.failure().map_or(Ok(()), |message| Err(Error::new(Kind::Check, message)))
}
