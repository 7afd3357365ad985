//! Comparing pictures, and regression tests against baselines.

mod approve;
mod discover;
mod html;
mod metrics;
mod results;
mod suite;
mod summaries;

pub use approve::approve;
pub use metrics::compare;
pub use results::{Case, Status};
pub use suite::{Suite, test};

pub const HTML_REPORT: &str = "report.html";
