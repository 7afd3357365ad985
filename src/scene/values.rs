//! Small value types that many settings share.

use glam::{DVec3, Vec3};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::path::PathBuf;

/// Linear RGB.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Color(pub [f32; 3]);

impl Color {
    pub const WHITE: Self = Self([1.0; 3]);

    /// In sRGB, clipped at white.
    pub fn displayed(self) -> Vec3 {
        self.rgb().map(|value| crate::color::linear_to_srgb(value.min(1.0).into()) as f32)
    }

    pub fn rgb(self) -> Vec3 {
        Vec3::from(self.0)
    }
}

impl JsonSchema for Color {
    fn schema_name() -> Cow<'static, str> {
        "Color".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": ["array", "string"], "format": "color", "pattern": "^#([0-9a-fA-F]{3}){1,2}$",
            "items": { "type": "number", "minimum": 0 }, "minItems": 3, "maxItems": 3,
        })
    }
}

/// A file name, relative to the file that gives it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("format" = "path"))]
pub struct FilePath(pub PathBuf);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum FilePaths {
    One(FilePath),
    Many(Vec<FilePath>),
}

impl FilePaths {
    pub fn paths(&self) -> Vec<PathBuf> {
        match self {
            Self::One(file) => vec![file.0.clone()],
            Self::Many(files) => files.iter().map(|file| file.0.clone()).collect(),
        }
    }
}

/// A number above zero.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("exclusiveMinimum" = 0))]
pub struct Positive(pub f64);

/// A number from zero to one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("minimum" = 0, "maximum" = 1))]
pub struct Fraction(pub f32);

impl std::str::FromStr for Fraction {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().ok().filter(|value| (0.0..=1.0).contains(value)).map(Self).ok_or("expected a number from 0 to 1")
    }
}

/// One number for all three axes, or one for each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Scale {
    Uniform(f64),
    PerAxis([f64; 3]),
}

impl Scale {
    pub fn vector(self) -> DVec3 {
        match self {
            Self::Uniform(factor) => DVec3::splat(factor),
            Self::PerAxis(factors) => DVec3::from(factors),
        }
    }
}

/// A point, or the name of the object to aim at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Target {
    Point([f64; 3]),
    Object(String),
}

/// Width and height in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImageSize(#[schemars(inner(range(min = 1, max = 32768)))] pub [u32; 2]);

/// x, y, width and height, in pixels from the top left.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Region(#[schemars(inner(range(max = u32::MAX)))] pub [u32; 4]);

impl std::str::FromStr for Region {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers: Option<Vec<u32>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
        numbers.and_then(|numbers| numbers.try_into().ok()).map(Self).ok_or("expected X,Y,WIDTH,HEIGHT in pixels")
    }
}

/// How a value travels from one key to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Ease {
    #[default]
    Linear,
    Step,
    In,
    Out,
    InOut,
    /// A spline through the keys, with no jump in speed.
    Cubic,
}

impl Ease {
    pub fn apply(self, progress: f64) -> f64 {
        let t = progress.clamp(0.0, 1.0);
        match self {
            Self::Linear | Self::Cubic => t,
            Self::Step => t.floor(),
            Self::In => t * t,
            Self::Out => t * (2.0 - t),
            Self::InOut => t * t * (3.0 - 2.0 * t),
        }
    }
}
