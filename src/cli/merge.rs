//! `cavok merge`.

use crate::error::{Error, Kind, Result, printable, shown};
use crate::job::{self, FrameSet};
use crate::terminal;
use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders with the reports of shards
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Write the joined report here [default: report.json in the first folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let merged = job::merge(&arguments.folders, arguments.output.clone())?;
    merged.warnings.iter().filter(|warning| warning.code == "mixed-drivers").for_each(terminal::warn);
    terminal::line(&format!("merged {} frames into {}", merged.frames, shown(&merged.path)));
    if merged.missing.is_empty() {
        return Ok(());
    }
    // On stdout, ready for `--frames`.
    let all: BTreeSet<u64> = merged.missing.values().flat_map(FrameSet::iter).collect();
    super::print(&all.into_iter().collect::<FrameSet>().to_string())?;
    let lines: Vec<_> =
        merged.missing.iter().map(|(name, frames)| format!("\n  {}: --frames {frames}", printable(name))).collect();
    Err(Error::new(Kind::Check, format!("frames are missing:{}", lines.concat())))
}
