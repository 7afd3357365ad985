//! The settings of decals.

use super::{Color, FilePath, Fraction, Positive, VisibleRange};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A box that projects down its up axis, and changes the surfaces within it. Later ones lie over earlier ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Decal {
    /// The middle of its box, in metres from its parent's origin.
    pub position: [f64; 3],
    /// Degrees about the fixed X, then Y, then Z axis.
    pub rotation: [f64; 3],
    /// The width and the length of its picture, in metres.
    pub size: [Positive; 2],
    /// Metres that it reaches through, half to each side.
    pub depth: Positive,
    /// The object that carries it.
    pub parent: Option<String>,
    /// Of these four, one that is not given and has no map leaves the surface's own.
    pub color: Option<Color>,
    pub roughness: Option<Fraction>,
    pub metallic: Option<Fraction>,
    /// Nits.
    pub emissive: Option<Color>,
    #[schemars(range(min = 0))]
    pub emissive_strength: f32,
    pub opacity: Fraction,
    /// Multiplies the slopes of the normal map.
    pub normal_scale: f32,
    pub textures: DecalMaps,
    /// Cuts the corners off its picture.
    pub round: bool,
    /// The share of the way from each side to the middle over which it fades.
    pub edge_fade: Fraction,
    /// Degrees between a surface and its picture at which it starts to fade, and is gone.
    #[schemars(inner(range(min = 0, max = 180)))]
    pub angle_fade: [f32; 2],
    /// The distances from the camera between which it shows.
    pub visible_range: Option<VisibleRange>,
}

impl Default for Decal {
    fn default() -> Self {
        Self {
            position: [0.0; 3],
            rotation: [0.0; 3],
            size: [Positive(1.0); 2],
            depth: Positive(0.5),
            parent: None,
            color: None,
            roughness: None,
            metallic: None,
            emissive: None,
            emissive_strength: 1.0,
            opacity: Fraction(1.0),
            normal_scale: 1.0,
            textures: DecalMaps::default(),
            round: false,
            edge_fade: Fraction(0.0),
            angle_fade: [60.0, 80.0],
            visible_range: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DecalMaps {
    /// Its alpha cuts the whole decal.
    pub color: Option<FilePath>,
    pub emissive: Option<FilePath>,
    /// Its red times its alpha.
    pub opacity: Option<FilePath>,
    pub roughness: Option<FilePath>,
    /// With green up.
    pub normal: Option<FilePath>,
}

impl DecalMaps {
    /// Each with whether it holds colours.
    pub fn all(&self) -> [(&Option<FilePath>, bool); 5] {
        [
            (&self.color, true),
            (&self.emissive, true),
            (&self.opacity, false),
            (&self.roughness, false),
            (&self.normal, false),
        ]
    }
}
