//! `cavok approve`.

use crate::error::{Result, shown};
use crate::terminal;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// Accept only the pictures whose name, scene or capture matches
    glob: Option<String>,
    /// Also delete the baselines that nothing produces
    #[arg(long)]
    prune: bool,
    /// The output folder of the test run [default: that of the last run from this directory]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (approved, pruned) =
        crate::compare::approve(arguments.output.as_deref(), arguments.glob.as_deref(), arguments.prune)?;
    approved.iter().for_each(|path| terminal::line(&format!("approved {}", shown(path))));
    pruned.iter().for_each(|path| terminal::line(&format!("deleted {}", shown(path))));
    terminal::line(&format!("{} approved, {} deleted", approved.len(), pruned.len()));
    Ok(())
}
