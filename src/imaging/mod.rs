//! Pictures on the host: reading, measuring and drawing on them.

pub mod analysis;
mod canvas;
mod file;
mod guides;
mod highlights;
mod luminance;
mod noise;
mod overlays;
mod picture;
mod remap;
pub mod sheet;
mod text;

pub use highlights::highlight;
pub use luminance::{Histogram, Luminance};
pub use noise::add_noise;
pub use overlays::{Supplies, draw_overlays};
pub use picture::{Display, Picture, label_color, paste, paste_with};
pub use remap::remap;
