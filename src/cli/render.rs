//! `cavok render`.

use crate::error::{Error, Kind, Result};
use crate::job::{self, Job};

/// Failed checks that are printed; the rest are counted.
const SHOWN_FAILURES: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: Job,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    crate::signal::catch()?;
    let failures = job::render(&arguments.job)?.failed_checks;
    failures.iter().take(SHOWN_FAILURES).for_each(super::report_error);
    match failures.len() {
        0 => Ok(()),
        count => Err(Error::new(Kind::Check, format!("checks that failed: {count}"))),
    }
}
