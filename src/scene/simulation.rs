//! The settings that show a simulation: its recorded poses, its height fields, and helpers.

use super::{Color, FilePath, Positive, Shape};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A CSV or JSON Lines file of poses and joint angles in time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "file"))]
pub struct Recording {
    pub file: Option<FilePath>,
    /// What it moves, unless it names objects itself. Default: the object that has the recording's name.
    pub object: Option<String>,
    /// The unit of angles and joints, where their columns name none.
    pub angles: Option<AngleUnit>,
    /// Likewise of its times. Default: seconds.
    pub time_unit: Option<TimeUnit>,
    /// The file's second that plays at `start`, or `first` for that of its first row. Default: 0.
    pub origin: Option<TimeOrigin>,
    pub start: f64,
    /// Default: 1.
    pub speed: Option<Positive>,
    /// Holds each row until the next, and does not blend them.
    pub step: bool,
    /// Columns to leave out. `*` stands for any text.
    pub ignore: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AngleUnit {
    Degrees,
    Radians,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TimeUnit {
    S,
    Ms,
    Us,
    Ns,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum TimeOrigin {
    Second(f64),
    Row(FirstRow),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FirstRow {
    First,
}

/// A grid of heights, centred on its origin, with row 0 to the north.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HeightField {
    /// Metres from its first to its last column, and row. Default: 1 each.
    pub size: Option<[Positive; 2]>,
    /// Metres, row by row.
    #[schemars(length(max = 4097))]
    pub heights: Vec<Vec<f32>>,
    /// The columns and rows of a field that starts level.
    #[schemars(inner(range(min = 2, max = 4097)), extend("x-excludes" = ["heights"]))]
    pub samples: Option<[u32; 2]>,
    /// Blocks of heights that replace its own, in order.
    pub edits: IndexMap<String, HeightEdit>,
}

impl HeightField {
    /// Columns and rows.
    pub fn counts(&self) -> [usize; 2] {
        let given = [self.heights.first().map_or(0, Vec::len), self.heights.len()];
        self.samples.map_or(given, |samples| samples.map(|count| count as usize))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HeightEdit {
    /// Of its first height, from 0.
    #[schemars(range(max = 4096))]
    pub row: u32,
    #[schemars(range(max = 4096))]
    pub column: u32,
    pub heights: Vec<Vec<f32>>,
}

/// An aid to the eye. It casts no shadow, and is in no ground truth and no lidar's way.
#[serde_with_macros::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "type"))]
pub struct Helper {
    pub r#type: Option<HelperType>,
    /// Of a point cloud, markers or a line.
    pub points: Option<Vec<[f32; 3]>>,
    pub color: Option<Color>,
    /// What `color` becomes at a value of 1; or along a line or a trail, toward its start.
    pub to_color: Option<Color>,
    /// From 0 to 1, for each point.
    pub values: Option<Vec<f32>>,
    #[schemars(extend("x-excludes" = ["color", "to_color", "values"]))]
    pub colors: Option<Vec<Color>>,
    /// Of markers. Default: a sphere.
    pub shape: Option<Shape>,
    /// A quaternion for each marker.
    pub orientations: Option<Vec<[f64; 4]>>,
    /// Metres across a marker, along an axis, or to a frustum's end.
    pub size: Option<Positive>,
    /// Of lines and points, in pixels.
    pub width: Option<Positive>,
    /// Joins a line's ends.
    pub closed: Option<bool>,
    /// The one of `cameras` that a frustum shows.
    pub camera: Option<String>,
    /// A node of its parent's model, which then carries it.
    pub part: Option<String>,
    /// Seconds that a trail reaches back. Default: 2.
    #[schemars(range(min = 0, max = 600))]
    pub duration: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum HelperType {
    Points,
    Markers,
    Axes,
    Frustum,
    Line,
    Trail,
    /// The collision shapes of its parent, a robot; or its own shape, mesh or model, as a veil.
    Collision,
    /// Its own shape, mesh or model, as it is.
    Plain,
}

impl HelperType {
    /// The keys that it needs, and those that it may have.
    pub fn keys(self) -> (&'static str, &'static str) {
        match self {
            Self::Points => ("points", "color to_color values colors width part"),
            Self::Markers => ("points", "color to_color values colors shape orientations size part"),
            Self::Axes => ("", "size part"),
            Self::Frustum => ("camera", "color size width"),
            Self::Line => ("points", "color to_color values colors width closed part"),
            Self::Trail => ("", "color to_color width duration part"),
            Self::Collision => ("", "color"),
            Self::Plain => ("", ""),
        }
    }
}

impl Helper {
    pub fn trail_duration(&self) -> Option<f64> {
        (self.r#type == Some(HelperType::Trail)).then(|| self.duration.unwrap_or(2.0))
    }
}
