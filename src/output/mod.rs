//! Files: their names, their encoders and the report.

mod atomic;
mod encode;
mod luminance;
mod names;
mod report;

pub use atomic::write;
pub use encode::encode;
pub use luminance::{Histogram, Luminance};
pub use names::{Naming, Subject};
pub use report::*;
