//! `cavok render`.

use crate::error::{Error, Kind, Result};
use crate::job::{Job, Outcome, Plan, Session, Worlds};
use crate::terminal::{self, Reporting};
use std::mem::ManuallyDrop;

/// Failed checks that are printed; the rest are counted.
const SHOWN_FAILURES: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub job: Job,
    /// Print a table of pass timings
    #[arg(long)]
    timings: bool,
    /// Render again whenever an input is saved
    #[arg(long, conflicts_with = "dry_run")]
    watch: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let job = &arguments.job;
    if job.progress == Reporting::Json {
        terminal::use_json();
    }
    if job.dry_run {
        let plan = Plan::new(job)?;
        Worlds::load(&plan, Default::default())?;
        return super::print_json(&plan.summary());
    }
    crate::signal::catch()?;
    match arguments.watch {
        true => super::watch::run(arguments),
        // The process ends next, which frees the device faster than taking it apart.
        false => conclude(arguments, &ManuallyDrop::new(Session::default()).render(job, || Plan::new(job))?.1),
    }
}

pub fn conclude(arguments: &Arguments, outcome: &Outcome) -> Result<()> {
    if arguments.timings {
        terminal::message("print", &crate::output::timing_table(&outcome.report.frames, &outcome.report.advice));
    }
    outcome.failed_checks.iter().take(SHOWN_FAILURES).for_each(|(_, failure)| super::report_error(failure));
    match outcome.failed_checks.len() {
        0 => Ok(()),
        count => Err(Error::new(Kind::Check, format!("checks that failed: {count}"))),
    }
}
