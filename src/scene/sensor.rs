//! The settings of lidars, and those that cameras share with them.

use super::{Aov, Camera, Fraction, Output, Positive, Scene};
use crate::math::Chance;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The most rays in one sweep.
pub const MAX_RAYS: usize = 1 << 24;

/// What carries a sensor. Its position and its turn are then in that frame.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "object"))]
pub struct Mount {
    pub object: String,
    /// A node of its model: a link, a joint or a bone.
    pub part: Option<String>,
}

/// The way that an unturned camera faces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CameraAxes {
    /// Along -Z, with +Y up.
    #[default]
    Opengl,
    /// Along +Z, with +Y down.
    Opencv,
    /// Along +X, with +Z up.
    Ros,
}

impl CameraAxes {
    /// Its right, up and backward.
    pub fn matrix(self) -> glam::DMat3 {
        use glam::{DMat3, DVec3};
        match self {
            Self::Opengl => DMat3::IDENTITY,
            Self::Opencv => DMat3::from_cols(DVec3::X, DVec3::NEG_Y, DVec3::NEG_Z),
            Self::Ros => DMat3::from_cols(DVec3::NEG_Y, DVec3::Z, DVec3::NEG_X),
        }
    }
}

/// Two parallel cameras, either side of where the camera stands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "baseline"))]
pub struct Stereo {
    /// Metres between them.
    pub baseline: Positive,
    /// Default: a capture for each.
    pub eye: Option<Eye>,
}

impl Default for Stereo {
    fn default() -> Self {
        Self { baseline: Positive(0.064), eye: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Eye {
    Left,
    Right,
}

/// What a real sensor adds. It never changes the ground truth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Noise {
    /// The standard deviation of white, in linear light. It falls with the root of the light.
    #[schemars(range(min = 0, max = 1))]
    pub shot: f32,
    /// The standard deviation of black.
    #[schemars(range(min = 0, max = 1))]
    pub read: f32,
    /// The standard deviation of `sensed_depth` at 1 m, in metres. It grows with the square of the depth.
    #[schemars(range(min = 0))]
    pub depth: f32,
    /// The share of pixels that `sensed_depth` loses.
    #[schemars(range(min = 0, max = 1))]
    pub dropout: f32,
}

/// Its own axes are +X forward, +Y left and +Z up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "pattern"))]
pub struct Lidar {
    pub pattern: Pattern,
    pub mount: Option<Mount>,
    pub position: [f64; 3],
    /// Degrees about the fixed X, then Y, then Z axis. Unturned, it faces +X and stands upright.
    #[schemars(extend("x-excludes" = ["orientation"]))]
    pub rotation: [f64; 3],
    /// A quaternion [x, y, z, w].
    pub orientation: Option<[f64; 4]>,
    /// Rings, evenly spread over `elevation`.
    #[schemars(range(min = 1, max = 4096))]
    pub channels: u32,
    /// Degrees of the lowest and the highest ring.
    #[schemars(inner(range(min = -90, max = 90)))]
    pub elevation: [f64; 2],
    /// Degrees of each ring.
    #[schemars(length(max = 4096), inner(range(min = -90, max = 90)), extend("x-excludes" = ["channels", "elevation"]))]
    pub elevations: Vec<f64>,
    /// Firings of every ring in one sweep.
    #[schemars(range(min = 1, max = 65536))]
    pub columns: u32,
    /// Degrees to its left at which a sweep starts and ends. Default: 180 and -180; if fixed, 60 and -60.
    #[schemars(inner(range(min = -360, max = 360)))]
    pub azimuth: Option<[f64; 2]>,
    /// The azimuth and elevation of each ray, in the order of firing.
    #[schemars(extend("x-excludes" = ["channels", "elevation", "elevations", "columns", "azimuth"]))]
    pub directions: Vec<[f64; 2]>,
    /// Sweeps a second. Default: one in each frame.
    #[schemars(range(min = 0.1, max = 100_000))]
    pub rate: Option<f64>,
    /// Fires all rays at the frame's time, as a flash lidar does.
    pub instant: bool,
    /// The nearest and the farthest return, in metres.
    #[schemars(inner(range(min = 0, max = 100_000)))]
    pub range: [f64; 2],
    /// The standard deviation of a range, in metres.
    #[schemars(range(min = 0))]
    pub noise: f64,
    /// The share of returns that is lost by chance.
    pub dropout: Fraction,
    /// Whether fog, rain and snow act on it.
    pub weather: bool,
    /// Whether it passes through what it is mounted on, and all that is joined to that.
    pub ignore_carrier: bool,
    /// The axes of the points.
    pub frame: PointFrame,
    pub format: PointFormat,
}

impl Default for Lidar {
    fn default() -> Self {
        Self {
            pattern: Pattern::Spinning,
            mount: None,
            position: [0.0; 3],
            rotation: [0.0; 3],
            orientation: None,
            channels: 64,
            elevation: [-22.5, 22.5],
            elevations: Vec::new(),
            columns: 1024,
            azimuth: None,
            directions: Vec::new(),
            rate: None,
            instant: false,
            range: [0.1, 120.0],
            noise: 0.0,
            dropout: Fraction(0.0),
            weather: true,
            ignore_carrier: true,
            frame: PointFrame::Sensor,
            format: PointFormat::Ply,
        }
    }
}

impl Lidar {
    /// Columns and rings.
    pub fn size(&self) -> [usize; 2] {
        match (self.directions.len(), self.elevations.len()) {
            (0, 0) => [self.columns as usize, self.channels as usize],
            (0, rings) => [self.columns as usize, rings],
            (rays, _) => [rays, 1],
        }
    }

    /// The frames that a sweep lasts.
    pub fn frames(&self, fps: f64) -> f64 {
        self.rate.map_or(1.0, |rate| fps / rate)
    }

    /// Whether a sweep ends in a frame of a sequence.
    pub fn sweeps_in(&self, frame: u64, fps: f64) -> bool {
        let finished = |frame: f64| (frame / self.frames(fps) + 1e-9).floor();
        finished(frame as f64) != finished(frame as f64 - 1.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Pattern {
    /// A whole turn takes a sweep's time, however little of it `azimuth` keeps.
    Spinning,
    /// A grid from edge to edge, or the `directions`.
    Fixed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PointFrame {
    /// The lidar's as each ray left, which its motion skews.
    Sensor,
    /// The lidar's at the frame's time.
    Deskewed,
    World,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PointFormat {
    Ply,
    Pcd,
    /// With SemanticKITTI's labels beside it.
    Kitti,
}

impl Scene {
    /// The first stands for `camera`.
    pub fn sensor_names(&self) -> impl Iterator<Item = &str> {
        ["camera"].into_iter().chain(self.cameras.keys().chain(self.lidars.keys()).map(String::as_str))
    }

    /// If that is what it renders.
    pub fn lidar(&self) -> Option<&Arc<Lidar>> {
        self.lidars.get(self.sensor.as_ref()?)
    }

    /// Makes its sensor's settings its own.
    pub fn through_sensor(mut self) -> Self {
        if let Some(camera) = self.sensor.as_ref().and_then(|name| self.cameras.get(name)) {
            self.camera = Camera { helpers: camera.helpers.or(Some(false)), ..Camera::clone(camera) };
        }
        self.size = self.camera.size.unwrap_or(self.size);
        self.output.aovs = self.camera.aovs.clone().unwrap_or(self.output.aovs);
        if self.output.coco && !self.output.aovs.contains(&Aov::Boxes) {
            self.output.aovs.push(Aov::Boxes);
        }
        if self.lidar().is_some() {
            (self.camera, self.overlays) = Default::default();
            self.output = Output { classes: self.output.classes, ..Output::default() };
        }
        self
    }

    pub fn shows_helpers(&self) -> bool {
        self.camera.helpers != Some(false) && self.lidar().is_none()
    }

    /// The earlier frames that its sweep, its trails and its camera read.
    pub fn lookback(&self) -> u64 {
        let trails = self.objects.values().filter_map(|object| object.helper.as_ref()?.trail_duration());
        let trails = trails.take_while(|_| self.shows_helpers()).map(|duration| duration * self.fps);
        let sweep = self.lidar().filter(|lidar| !lidar.instant).map(|lidar| lidar.frames(self.fps));
        trails.chain(sweep).fold(self.camera_lookback(), f64::max).ceil() as u64
    }

    /// Differs with the seed, the time and the sensor.
    pub fn chance(&self) -> Chance {
        Chance::new(&format!(
            "{:?}",
            (self.seed, self.time, &self.sensor, self.camera.stereo.and_then(|stereo| stereo.eye))
        ))
    }
}
