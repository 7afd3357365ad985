//! The settings of path tracing.

use super::{Positive, Quality, Render};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Raster,
    /// Path traces all light.
    Trace,
    /// Path traces what shows in glass, and rasterises the rest.
    Hybrid,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tracing {
    /// The error at which a pixel takes no more samples, over the root of its light. At 0, all take `render.samples`.
    #[schemars(range(min = 0, max = 1))]
    pub noise: f64,
    /// Smooths the noise that is left.
    pub denoise: bool,
    /// The most times that light bounces on its way to a surface in the picture. Passing through glass is no bounce.
    #[schemars(range(max = 255))]
    pub bounces: u32,
    /// The most exposed light that one indirect path may bring. It removes bright specks, and some light with them.
    pub clamp: Option<Positive>,
}

impl Default for Tracing {
    fn default() -> Self {
        Self { noise: 0.01, denoise: true, bounces: 24, clamp: None }
    }
}

impl Quality {
    /// The default of `render.samples` where paths are traced.
    pub fn paths(self) -> u32 {
        match self {
            Self::Fast => 16,
            Self::Balanced => 64,
            Self::High => 256,
            Self::Ultra => 1024,
        }
    }
}

impl Render {
    /// That one render starts in a pixel: one from each sample, unless samples are shaded together.
    pub fn least_paths(&self) -> u32 {
        if self.antialias && self.mode == Mode::Trace { 4 } else { 1 }
    }

    /// The times that a traced picture is rasterised. Each starts an equal share of its paths.
    pub fn traced_renders(&self) -> u32 {
        let root = self.samples.isqrt().next_power_of_two();
        let most = match self.mode {
            Mode::Hybrid => (root / 2).max(4),
            _ if self.antialias => root,
            _ => 2 * root,
        };
        self.samples.div_ceil(self.samples.div_ceil(most).next_multiple_of(self.least_paths()))
    }

    /// The places on the lens and in the shutter's time that a true blur takes.
    pub fn blur_samples(&self) -> u32 {
        if self.mode == Mode::Raster { self.samples } else { (self.samples.isqrt().next_power_of_two()).max(16) }
    }
}
