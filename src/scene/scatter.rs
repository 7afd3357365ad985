//! The settings of plants and models that are placed many times.

use super::{Color, FilePath, Fraction, Material, ModelSource, Positive, Route, Rules, Spot};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Plant {
    Conifer,
    Broadleaf,
    Bush,
    Rock,
    Flower,
    Grass,
}

/// Copies of a plant or a model: over the land by rules, along a path, or from a list.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields, extend("x-shorthand" = "plant"))]
pub struct Scatter {
    #[schemars(extend("x-excludes" = ["model"]))]
    pub plant: Option<Plant>,
    /// Its origin stands on the ground.
    pub model: Option<FilePath>,
    /// Changes to all its materials.
    pub material: Material,
    /// What it is, for the ground truth. Default: its name.
    pub class: Option<String>,
    /// Copies in a square metre, where the rules allow all. Default: what suits the plant, or 0.01.
    #[schemars(range(min = 0, max = 1000), extend("x-excludes" = ["count"]))]
    pub density: Option<f64>,
    /// About how many there are in all.
    #[schemars(range(max = 1_000_000_000))]
    pub count: Option<u64>,
    /// How much they gather in groups.
    pub clustering: Option<Fraction>,
    /// Metres across a group. Default: twelve times their spacing.
    pub cluster_size: Option<Positive>,
    /// The terrain's layers that they stand on. Default: what suits the plant, if no rule is given; or else any.
    pub layers: Option<Vec<String>>,
    #[serde(flatten)]
    pub rules: Rules,
    /// Two opposite corners on the map. Default: the terrain, or with none 200 m around the origin.
    pub area: Option<[[f64; 2]; 2]>,
    #[schemars(extend("x-excludes" = ["list"]))]
    pub path: Option<Row>,
    #[schemars(length(max = 4_000_000))]
    pub list: Option<Vec<Listed>>,
    /// The least and the most.
    #[schemars(inner(range(min = 0.001, max = 1000)))]
    pub scale: Option<[f32; 2]>,
    /// Each copy's colour is multiplied by one between these two.
    pub tint: Option<[Color; 2]>,
    /// How far they lean with the slope.
    pub tilt: Option<Fraction>,
    /// Multiplies how far the wind bends them. Default: 1 for plants, 0 for rocks and models.
    #[schemars(range(min = 0, max = 10))]
    pub sway: Option<f32>,
    /// Metres from the camera at which they end. Default: where they are too small to show.
    pub distance: Option<Positive>,
    /// Default: true, but for grass and flowers.
    pub shadows: Option<bool>,
    /// Default: from its name.
    #[schemars(range(max = u32::MAX))]
    pub seed: Option<u32>,
}

impl Scatter {
    pub fn source(&self) -> Option<ModelSource> {
        Some(ModelSource::of(&self.model.as_ref()?.0))
    }
}

/// Copies at even steps, each with its +X along the way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "along"))]
pub struct Row {
    /// The name of one of the terrain's paths.
    #[schemars(extend("x-excludes" = ["points"]))]
    pub along: Option<String>,
    pub points: Option<Route>,
    /// Metres from one to the next.
    pub spacing: Positive,
    /// Metres to the right of the way.
    pub offset: f64,
}

impl Default for Row {
    fn default() -> Self {
        Self { along: None, points: None, spacing: Positive(5.0), offset: 0.0 }
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "position"))]
pub struct Listed {
    pub position: Spot,
    /// Degrees about the up axis. Default: any for a plant, 0 for a model.
    pub turn: Option<f32>,
    pub scale: Option<Positive>,
    pub tint: Option<Color>,
}
