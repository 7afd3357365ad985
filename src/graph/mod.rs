//! Function graphs. They become tapes of plain arithmetic, which run on the host or in a shader.

mod nodes;
pub mod noise;
mod raster;
mod run;
mod shader;
mod site;
mod tape;

pub use nodes::Reader;
pub use raster::{Raster, Reading};
pub use run::Program;
pub use shader::{Compiled, IMAGES};
pub use site::{Input, Paint, Site, Value, painted};
pub use tape::{Op, Tape, Term, Writer};

use crate::assets::Model;
use crate::cache::Key;
use glam::DVec2;
use std::sync::Arc;

/// A function of place that is not arithmetic.
pub trait Lookup: Send + Sync {
    fn key(&self) -> Key;

    fn at(&self, place: DVec2, footprint: f64) -> f64;

    /// How a shader reads it, if one can.
    fn tap(&self) -> Option<Tap> {
        None
    }
}

pub struct Tap {
    /// It has one texture.
    pub model: Arc<Model>,
    pub channel: usize,
    pub repeats: bool,
}
