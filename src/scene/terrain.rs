//! The settings of the terrain and of water. Places on the map are the scene's two level axes.

use super::{Color, FilePath, Fraction, Graph, MaterialGraphs, Positive};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;

/// Land from an elevation file or a graph, centred on the origin.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "heightmap"))]
pub struct Terrain {
    /// A GeoTIFF, SRTM .hgt, PNG or EXR file, with row 0 to the north.
    pub heightmap: Option<FilePath>,
    /// Metres from the first sample to the last, east and south. Default: the file's own, or 8000 with no file.
    #[schemars(inner(range(min = 0.01, max = 2_000_000)))]
    pub size: Option<[f64; 2]>,
    /// The metres of a sample of 0 (black) and of 1 (white).
    pub height: Option<[f64; 2]>,
    /// The height in metres. `base` is the heightmap's. Default: `base`, or with no file `hills`.
    pub shape: Option<Graph>,
    /// Gullies and bumps finer than the heightmap, or their strength. Default: they show in the shading alone.
    pub detail: Option<Strength>,
    /// A picture from above. A GeoTIFF lands where it says; any other spans the terrain.
    pub aerial: Option<AerialImage>,
    /// Sinks all but an island into the sea.
    #[schemars(extend("x-excludes" = ["coast"]))]
    pub island: Option<Island>,
    /// Sinks the edges into the sea.
    pub coast: Option<Coast>,
    /// Flattened tracks.
    pub paths: IndexMap<String, Track>,
    /// Changes to the built-in layers by name, and further ones, which lie over them.
    pub layers: IndexMap<String, Layer>,
    /// The altitude at which forests end. Default: by the latitude of the heightmap, or else by the relief.
    pub tree_line: Option<f64>,
    /// The altitude at which snow starts. Default: likewise.
    pub snow_line: Option<f64>,
    /// How much the colour varies from region to region.
    #[schemars(extend("default" = 0.5))]
    pub variation: Option<Fraction>,
    pub graphs: MaterialGraphs,
}

impl Terrain {
    pub fn files(&self) -> impl Iterator<Item = &FilePath> {
        let pictures =
            self.layers.values().map(|layer| &layer.texture).chain(self.aerial.iter().map(|aerial| &aerial.file));
        pictures.chain([&self.heightmap]).flatten()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Strength {
    On(bool),
    Multiplier(#[schemars(range(min = 0, max = 10))] f64),
}

impl Strength {
    pub fn multiplier(self) -> f64 {
        match self {
            Self::On(on) => on.into(),
            Self::Multiplier(factor) => factor,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "file"))]
pub struct AerialImage {
    pub file: Option<FilePath>,
    /// How much of the ground's colour it gives.
    pub strength: Fraction,
    /// Its colours say where the built-in forest, scree and snow lie.
    pub classes: bool,
}

impl Default for AerialImage {
    fn default() -> Self {
        Self { file: None, strength: Fraction(1.0), classes: true }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "radius"))]
pub struct Island {
    /// Default: a third of the terrain's shorter side.
    pub radius: Option<Positive>,
    pub center: [f64; 2],
    /// Its width in metres. Default: a fortieth of the radius.
    pub beach: Option<Positive>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "margin"))]
pub struct Coast {
    /// About how many metres of each edge are under the sea. Default: a twelfth of the shorter side.
    pub margin: Option<Positive>,
    /// Its width in metres. Default: a tenth of the margin.
    pub beach: Option<Positive>,
}

/// A smooth curve through places on the map, or through points that also give its height.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Route(#[schemars(length(min = 2, max = 100_000))] pub Vec<Spot>);

/// A place on the map, on the ground; or a point.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spot(#[schemars(length(min = 2, max = 3))] pub Vec<f64>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "points"))]
pub struct Track {
    pub points: Route,
    /// Of its level bed, in metres.
    pub width: Positive,
    /// Metres over which each bank meets the land. Default: twice the width.
    pub bank: Option<Positive>,
    /// The layer that covers its bed.
    pub layer: String,
}

impl Default for Track {
    fn default() -> Self {
        Self { points: Route::default(), width: Positive(3.0), bank: None, layer: "path".into() }
    }
}

/// Where something lies or grows. Each range is [from, to], with soft ends.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Rules {
    /// Degrees from level.
    #[schemars(inner(range(min = 0, max = 90)))]
    pub slope: Option<[f64; 2]>,
    pub altitude: Option<[f64; 2]>,
    /// The compass directions that the slope faces, clockwise from the first to the second.
    pub aspect: Option<[f64; 2]>,
    /// Metres above the nearest water.
    pub shore: Option<[f64; 2]>,
    /// What the aerial image shows.
    pub aerial: Option<Class>,
    /// From 0 to 1.
    pub mask: Option<Graph>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    Forest,
    Grass,
    Bare,
    Snow,
}

/// The built-in layers, from the bottom up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Soil {
    Grass,
    Forest,
    Scree,
    Rock,
    Snow,
    Shore,
    Path,
}

impl Soil {
    pub const ALL: [(Self, &str); 7] = [
        (Self::Grass, "grass"),
        (Self::Forest, "forest"),
        (Self::Scree, "scree"),
        (Self::Rock, "rock"),
        (Self::Snow, "snow"),
        (Self::Shore, "shore"),
        (Self::Path, "path"),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|(_, own)| *own == name).map(|(soil, _)| *soil)
    }
}

/// Any rule given replaces those of a built-in layer.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields, extend("x-shorthand" = "enabled"))]
pub struct Layer {
    #[schemars(extend("default" = true))]
    pub enabled: Option<bool>,
    /// The built-in layer that it looks like. Default: the one of its name, or else `path`.
    pub like: Option<Soil>,
    /// Its mean colour.
    pub color: Option<Color>,
    pub roughness: Option<Fraction>,
    /// A picture that tiles, in place of the built-in one.
    pub texture: Option<FilePath>,
    /// The metres that its picture spans.
    pub size: Option<Positive>,
    #[serde(flatten)]
    pub rules: Rules,
}

/// A lake; or with no `radius`, a sea that reaches the horizon.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "level"))]
pub struct Water {
    /// The altitude of its surface. Default: 0 for a sea, and for a lake that of the land at its centre.
    pub level: Option<f64>,
    pub center: Option<[f64; 2]>,
    pub radius: Option<Positive>,
    /// Metres that a lake is dug into the terrain. 0 only floods it. Default: a twentieth of the radius.
    #[schemars(range(min = 0))]
    pub depth: Option<f64>,
    /// Where it is too deep to show its bed.
    pub color: Color,
    /// The metres of it that pass a third of green light.
    pub clarity: Positive,
    /// Multiplies the waves that the wind raises.
    #[schemars(range(min = 0, max = 4))]
    pub waves: f32,
    /// Multiplies the foam on shores and crests.
    #[schemars(range(min = 0, max = 4))]
    pub foam: f32,
    /// False mirrors the sky alone, which spares a render.
    pub reflections: bool,
}

impl Default for Water {
    fn default() -> Self {
        let (level, center, radius, depth) = Default::default();
        let (color, clarity) = (Color([0.006, 0.028, 0.036]), Positive(7.0));
        Self { level, center, radius, depth, color, clarity, waves: 1.0, foam: 1.0, reflections: true }
    }
}

/// How an object stands on the terrain. Its height then counts from the ground.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Footing {
    Upright(bool),
    Leaning(Leaning),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Leaning {
    /// It leans with the slope.
    Tilted,
}
