//! `cavok test`.

use crate::compare::{self, Status, Suite};
use crate::error::{Error, Kind, Result, printable, shown};
use crate::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    suite: Suite,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    crate::signal::catch()?;
    let results = compare::test(&arguments.suite)?;
    for case in results.cases.iter().filter(|case| case.status != Status::Passed) {
        terminal::line(&format!("{} {}: {}", case.status.name(), printable(&case.name), printable(&case.message)));
    }
    let summary = format!("{}; see {}", results.tally(), shown(&arguments.suite.output.join(compare::HTML_REPORT)));
    match results.cases.iter().map(|case| case.status).max().unwrap_or(Status::Passed) {
        Status::Passed => {
            terminal::line(&summary);
            Ok(())
        }
        Status::Error => Err(Error::input(summary)),
        _ if results.cases.iter().any(compare::Case::can_be_approved) => {
            Err(Error::new(Kind::Check, format!("{summary}\nif the new pictures are right, run `cavok approve`")))
        }
        _ => Err(Error::new(Kind::Check, summary)),
    }
}
