//! The settings of probes: boxes within which indirect light is not the environment's.

use super::{Color, Positive};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "type"))]
pub struct Probe {
    pub r#type: Option<ProbeType>,
    /// The middle of its box.
    pub position: Option<[f64; 3]>,
    /// The sides of its box, in metres. Default: all that stands still; reflection probes are then placed room by room.
    pub size: Option<[Positive; 3]>,
    /// Degrees about the fixed X, then Y, then Z axis.
    pub rotation: Option<[f64; 3]>,
    /// Metres outside the box over which it gives way. Default: 0.1.
    pub fade: Option<Positive>,
    /// Multiplies its light, which for an `ambient` box is in nits.
    #[schemars(range(min = 0), extend("default" = 1))]
    pub intensity: Option<f32>,
    #[schemars(extend("default" = [1, 1, 1]))]
    pub color: Option<Color>,
    /// Metres between the points of a `light` or `sky` grid. Default: what gives `render.bake.points` of them.
    pub spacing: Option<Positive>,
    /// Where a reflection probe is captured from. Default: the middle of its box.
    pub eye: Option<[f64; 3]>,
    /// The most reflection probes that are placed. Default: 8.
    #[schemars(range(min = 1, max = 32))]
    pub count: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ProbeType {
    /// A picture of the surroundings, projected on its box.
    Reflection,
    /// A grid of the light that comes from the sky, from glowing surfaces, and from lights after a bounce.
    Light,
    /// A grid of the sky's light alone.
    Sky,
    /// One given light from all around.
    Ambient,
}

/// How finely probes are baked.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Baking {
    /// About how many points a grid with no `spacing` has.
    #[schemars(range(min = 8, max = 16_384))]
    pub points: u32,
    /// From each of them.
    #[schemars(extend("enum" = [64, 256, 1024, 4096]))]
    pub rays: u32,
    #[schemars(range(min = 1, max = 16))]
    pub bounces: u32,
    /// Texels along a face of a reflection probe.
    #[schemars(extend("enum" = [32, 64, 128, 256]))]
    pub resolution: u32,
}

impl Default for Baking {
    fn default() -> Self {
        Self { points: 512, rays: 1024, bounces: 6, resolution: 64 }
    }
}
