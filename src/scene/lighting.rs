//! The settings of lights, the environment and the background.

use super::{Color, FilePath, Positive, Target, VisibleRange};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Light {
    pub r#type: Option<LightType>,
    #[schemars(extend("default" = [1, 1, 1]))]
    pub color: Option<Color>,
    /// Kelvin. It tints `color` as a black body, and keeps the luminance of white.
    #[schemars(range(min = 1000, max = 40_000))]
    pub temperature: Option<f32>,
    /// Lux for a directional light, or else candela along its axis. Below zero, it takes light away.
    #[schemars(extend("default" = 1, "x-excludes" = ["luminance"]))]
    pub intensity: Option<f64>,
    /// Nits on the surface of a rectangle or a sphere.
    pub luminance: Option<f64>,
    /// Metres from its parent's origin.
    pub position: Option<[f64; 3]>,
    /// The way it shines. Default: straight down.
    #[schemars(extend("x-excludes" = ["target"]))]
    pub direction: Option<[f64; 3]>,
    /// The point or object that a spot light or a rectangle aims at.
    pub target: Option<Target>,
    /// Degrees about its axis.
    pub roll: Option<f64>,
    /// Metres at which it has faded to nothing. Default: see `render.lights.cutoff`.
    pub range: Option<Positive>,
    /// The distances from the camera between which it shines.
    pub visible_range: Option<VisibleRange>,
    /// Degrees from a spot light's axis at which it starts to fade. Default: three quarters of `outer_angle`.
    #[schemars(range(min = 0, max = 89))]
    pub inner_angle: Option<f64>,
    /// Degrees from a spot light's axis at which it ends. Default: 30, or 45 with a `beam`.
    #[schemars(range(min = 0.1, max = 89))]
    pub outer_angle: Option<f64>,
    /// Metres. Default: 0.1 for a sphere. On a point or spot light it only softens shadows.
    pub radius: Option<Positive>,
    /// A rectangle's width and height, in metres. Default: 1 each.
    pub size: Option<[Positive; 2]>,
    /// Degrees across a directional light's disc, which softens its shadows. Default: 0.
    #[schemars(range(min = 0, max = 20))]
    pub angle: Option<f64>,
    /// An image that a spot light projects, or an equirectangular one around a point light.
    #[schemars(extend("x-excludes" = ["beam"]))]
    pub texture: Option<FilePath>,
    /// Gives a spot light the pattern of a headlight.
    pub beam: Option<Beam>,
    /// It shines only while daylight on the ground is under 60 lux, or under this many.
    pub dusk: Option<Dusk>,
    /// The strength of the halo that it leaves in the lens. 1 suits a clean one.
    #[schemars(range(min = 0, max = 50))]
    pub glare: Option<f32>,
    /// Default: true for directional lights, and in `trace` mode for all.
    pub shadows: Option<bool>,
    /// An object that, with its children, casts no shadow from this light, and glows only while it is on.
    pub housing: Option<String>,
    /// Whether probes take it in. Default: unless something that moves carries it.
    pub bake: Option<bool>,
    /// The object that carries this light.
    pub parent: Option<String>,
}

impl Light {
    pub fn casts_shadows(&self, mode: super::Mode) -> bool {
        self.shadows.unwrap_or(self.r#type == Some(LightType::Directional) || mode == super::Mode::Trace)
    }

    pub fn has_size(&self) -> bool {
        self.radius.is_some()
            || self.angle.is_some()
            || matches!(self.r#type, Some(LightType::Rectangle | LightType::Sphere))
    }

    pub fn outer_degrees(&self) -> f64 {
        self.outer_angle.unwrap_or(if self.beam.is_some() { 45.0 } else { 30.0 })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LightType {
    Directional,
    Point,
    Spot,
    Rectangle,
    Sphere,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Beam {
    /// Wide, and cut off at the horizon but for a step up on the right.
    Low,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Dusk {
    On(bool),
    Lux(Positive),
}

impl Dusk {
    pub fn lux(self) -> Option<f64> {
        match self {
            Self::On(on) => on.then_some(60.0),
            Self::Lux(lux) => Some(lux.0),
        }
    }
}

/// Light from all around. With neither `map` nor `color`, it is the built-in studio.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "map"))]
pub struct Environment {
    /// An equirectangular .hdr or .exr file, in nits.
    #[schemars(extend("x-excludes" = ["color"]))]
    pub map: Option<FilePath>,
    /// The same radiance from every direction, in nits.
    pub color: Option<Color>,
    #[schemars(range(min = 0))]
    pub intensity: f64,
    /// Degrees about the up axis, anticlockwise seen from above.
    pub rotation: f64,
    /// Turns the map's sun, if it has a distinct one, into a light that casts shadows.
    pub sun: bool,
}

impl Default for Environment {
    fn default() -> Self {
        Self { map: None, color: None, intensity: 1.0, rotation: 0.0, sun: true }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Background {
    Named(Backdrop),
    /// Shown as given, whatever the exposure and the tone map.
    Color(Color),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Backdrop {
    Environment,
    Transparent,
}
