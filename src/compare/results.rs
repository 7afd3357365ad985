//! What a test run found, as `results.json` holds it.

use super::metrics::Metrics;
use crate::gpu::PassTime;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

pub const RESULTS: &str = "results.json";
pub const RESULTS_SCHEMA: u32 = 1;
/// In the working directory: the output folder of the last run.
pub const LAST_RUN: &str = ".cavok/last-test";

/// From best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Passed,
    /// It has no baseline.
    Missing,
    Failed,
    /// Its scene could not be rendered.
    Error,
}

impl Status {
    pub fn name(self) -> &'static str {
        ["passed", "missing", "failed", "error"][self as usize]
    }
}

/// One picture, a failed check, or a scene that could not be rendered.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Case {
    pub name: String,
    pub scene: String,
    pub capture: String,
    pub status: Status,
    pub message: String,
    pub baseline: Option<PathBuf>,
    /// Within the output folder, as is `diff`.
    pub actual: Option<PathBuf>,
    pub diff: Option<PathBuf>,
    /// Of the actual picture's bytes.
    pub digest: String,
    pub metrics: Option<Metrics>,
    pub device_ms: f64,
    pub passes: Vec<PassTime>,
}

impl Case {
    pub fn can_be_approved(&self) -> bool {
        self.status != Status::Passed && self.actual.is_some()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Results {
    pub schema: u32,
    pub driver: String,
    pub total_ms: f64,
    pub render_ms: f64,
    pub compare_ms: f64,
    pub cases: Vec<Case>,
    /// Baselines that nothing produces. None if the run may have left some out.
    pub orphans: Option<Vec<PathBuf>>,
}

impl Results {
    pub fn count(&self, status: Status) -> usize {
        self.cases.iter().filter(|case| case.status == status).count()
    }

    /// As in "3 passed, 1 failed".
    pub fn tally(&self) -> String {
        let counts =
            [Status::Passed, Status::Failed, Status::Missing, Status::Error].map(|status| (self.count(status), status));
        let shown = counts.iter().filter(|(count, status)| *count > 0 || *status == Status::Passed);
        shown.map(|(count, status)| format!("{count} {}", status.name())).collect::<Vec<_>>().join(", ")
    }
}
