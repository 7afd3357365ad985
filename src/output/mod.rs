//! Files: their names, their encoders and the report.

mod atomic;
mod boxes;
mod encode;
mod names;
mod outdoors;
mod planes;
mod points;
mod report;
mod stream;
mod timings;

pub use atomic::{digest, digest_of, remove_drafts, write, write_json};
pub use boxes::{Annotation, Boxes, Cuboid, write_coco};
pub use encode::{encode, png_of};
pub use names::{Naming, Subject};
pub use outdoors::OutdoorsEntry;
pub use points::{LidarEntry, encode_points};
pub use report::*;
pub use stream::{Stream, StreamFrame, StreamSettings, require_ffmpeg};
pub use timings::{Advice, Lane, Trace, advice, timing_table};
