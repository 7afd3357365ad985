//! The settings of textures: the slots that they fill, and how they lie.

use super::FilePath;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! slots {
    ($($slot:ident $name:literal $kind:ident),* $(,)?) => {
        /// What a map multiplies.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Slot { $($slot),* }

        impl Slot {
            pub const ALL: &[Self] = &[$(Self::$slot),*];

            /// In scene files and in shaders.
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            pub fn kind(self) -> SlotKind {
                [$(SlotKind::$kind),*][self as usize]
            }
        }
    };
}

slots![
    Color "color" Color,
    Opacity "opacity" Number,
    Normal "normal" Normal,
    Roughness "roughness" Number,
    Metallic "metallic" Number,
    Emissive "emissive" Color,
    Occlusion "occlusion" Number,
    Glossiness "glossiness" Number,
    Specular "specular" Number,
    SpecularColor "specular_color" Color,
    Clearcoat "clearcoat" Number,
    ClearcoatRoughness "clearcoat_roughness" Number,
    ClearcoatNormal "clearcoat_normal" Normal,
    SheenColor "sheen_color" Color,
    SheenRoughness "sheen_roughness" Number,
    Anisotropy "anisotropy" Data,
    Iridescence "iridescence" Number,
    IridescenceThickness "iridescence_thickness" Number,
    Transmission "transmission" Number,
    Thickness "thickness" Number,
    DiffuseTransmission "diffuse_transmission" Number,
    DiffuseTransmissionColor "diffuse_transmission_color" Color,
    Height "height" Number,
    Light "light" Color,
    BentNormal "bent_normal" Normal,
    DetailColor "detail_color" Data,
    DetailNormal "detail_normal" Normal,
    LayerMask "layer_mask" Number,
    LayerColor "layer_color" Color,
    LayerNormal "layer_normal" Normal,
    Weather "weather" Data,
    Custom "custom" Data,
];

impl Slot {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|slot| slot.name() == name)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum SlotKind {
    /// In sRGB.
    Color,
    /// One channel.
    Number,
    Normal,
    /// All channels, as stored.
    Data,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "file"))]
pub struct Texture {
    pub file: Option<FilePath>,
    /// For a map of one number. Default: red, or for `opacity` alpha if the image has it.
    pub channel: Option<Channel>,
    /// The way that a normal map's green points in the image: `up` as in OpenGL, or `down` as in DirectX.
    pub green: Option<Green>,
    pub mapping: Option<Mapping>,
    pub wrap: Wrap,
    /// Magnifies texels as squares.
    pub nearest: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Channel {
    R,
    G,
    B,
    A,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Green {
    Up,
    Down,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Wrap {
    #[default]
    Repeat,
    Mirror,
    Clamp,
}

/// Coordinates are scaled, then turned, then offset.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "source"))]
pub struct Mapping {
    pub source: Option<Coordinates>,
    /// Repeats across the coordinates.
    pub scale: Repeats,
    /// Degrees.
    pub rotation: f32,
    pub offset: [f32; 2],
}

impl Default for Mapping {
    fn default() -> Self {
        Self { source: None, scale: Repeats::Both(1.0), rotation: 0.0, offset: [0.0; 2] }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Repeats {
    Both(f32),
    Each([f32; 2]),
}

/// One of a mesh's UV sets; or metres along three planes, of the `object` or of the `world`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Coordinates {
    #[default]
    Uv0,
    Uv1,
    Uv2,
    Uv3,
    Object,
    World,
}

impl Coordinates {
    pub const SETS: [Self; 4] = [Self::Uv0, Self::Uv1, Self::Uv2, Self::Uv3];
}
