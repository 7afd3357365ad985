//! cavok renders scenes and Lua scripts to image sequences, with no display and no need for a GPU.
//!
//! ```no_run
//! let job = cavok::Job { input: "scene.json".into(), output: Some("hero.png".into()), ..Default::default() };
//! let outcome = cavok::render(&job)?;
//! println!("{} ms", outcome.report.total_ms);
//! # Ok::<(), cavok::Error>(())
//! ```

mod assets;
mod cache;
pub mod cli;
mod color;
mod compare;
mod error;
mod gpu;
mod graph;
mod imaging;
mod job;
mod land;
mod math;
mod metar;
mod output;
mod render;
mod scene;
mod script;
mod signal;
mod terminal;
mod text;
mod weather;
mod world;

pub use error::{Error, Kind, Origin, Result, Warning};
pub use gpu::DeviceChoice;
pub use job::{FrameSet, Job, Outcome, Shard, render};
pub use output::{FrameEntry, Report};
pub use terminal::Reporting;
