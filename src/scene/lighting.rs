//! The settings of lights, the environment and the background.

use super::{Color, FilePath, Positive, Target};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Light {
    pub r#type: Option<LightType>,
    pub color: Color,
    /// Lux for a directional light, candela for a point or spot light.
    #[schemars(range(min = 0))]
    pub intensity: f64,
    /// Where a point or spot light stands, in metres from its parent's origin.
    pub position: Option<[f64; 3]>,
    /// The way a directional or spot light shines. Default: straight down.
    #[schemars(extend("x-excludes" = ["target"]))]
    pub direction: Option<[f64; 3]>,
    /// The point or object that a spot light aims at.
    pub target: Option<Target>,
    /// Metres at which a point or spot light has faded to nothing. Default: unlimited.
    pub range: Option<Positive>,
    /// Degrees from a spot light's axis at which it starts to fade. Default: three quarters of `outer_angle`.
    #[schemars(range(min = 0, max = 89))]
    pub inner_angle: Option<f64>,
    /// Degrees from a spot light's axis at which it ends. Default: 30.
    #[schemars(range(min = 0.1, max = 89))]
    pub outer_angle: Option<f64>,
    /// Default: true for directional lights, false for others.
    pub shadows: Option<bool>,
    /// The object that carries this light.
    pub parent: Option<String>,
}

impl Default for Light {
    fn default() -> Self {
        Self {
            r#type: None,
            color: Color::WHITE,
            intensity: 1.0,
            position: None,
            direction: None,
            target: None,
            range: None,
            inner_angle: None,
            outer_angle: None,
            shadows: None,
            parent: None,
        }
    }
}

impl Light {
    pub fn casts_shadows(&self) -> bool {
        self.shadows.unwrap_or(self.r#type == Some(LightType::Directional))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LightType {
    Directional,
    Point,
    Spot,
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
