//! The camera's settings.

use super::{Aov, CameraAxes, ImageSize, Mount, Noise, PartName, Positive, Stereo, Target};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Whatever is left out is chosen so that the scene fills the frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Camera {
    /// Where the camera stands, in metres.
    #[schemars(extend("x-excludes" = ["azimuth", "elevation", "distance"]))]
    pub position: Option<[f64; 3]>,
    /// The point or object in the middle of the picture. Default: the middle of what is framed.
    pub target: Option<Target>,
    /// The direction that is up in the picture. Default: the scene's up axis.
    pub up: Option<[f64; 3]>,
    /// A quaternion [x, y, z, w]. Unturned, the camera looks along -Z with +Y up.
    #[schemars(extend("x-excludes" = ["target", "up", "azimuth", "elevation", "rotation"]))]
    pub orientation: Option<[f64; 4]>,
    /// The same, in degrees about the fixed X, then Y, then Z axis.
    #[schemars(extend("x-excludes" = ["target", "up", "azimuth", "elevation"]))]
    pub rotation: Option<[f64; 3]>,
    /// The way that it faces unturned. Default: along -Z.
    pub axes: Option<CameraAxes>,
    #[schemars(extend("x-excludes" = ["follow", "azimuth", "elevation", "distance", "frame"]))]
    pub mount: Option<Mount>,
    /// Degrees around the target: 0 is on its +Z side, 90 on +X.
    pub azimuth: f64,
    /// Degrees above the target.
    #[schemars(range(min = -90, max = 90))]
    pub elevation: f64,
    /// Metres from the target. Default: as near as the framing allows.
    pub distance: Option<Positive>,
    /// Degrees that the camera leans to its right.
    pub roll: f64,
    /// Vertical field of view in degrees.
    #[schemars(extend("exclusiveMinimum" = 0, "exclusiveMaximum" = 180))]
    pub fov: f64,
    /// A calibration in pixels, with OpenCV's pixel centres.
    #[schemars(extend("x-excludes" = ["fov", "height"]))]
    pub intrinsics: Option<Intrinsics>,
    pub projection: Projection,
    /// OpenCV's coefficients: 4, 5, 8, 12 or 14 in perspective, and 4 for a fisheye.
    #[schemars(length(max = 14))]
    pub distortion: Vec<f64>,
    /// Degrees across a fisheye's circle. Default: 180, or with `intrinsics` no limit.
    #[schemars(range(min = 1, max = 360))]
    pub circle: Option<f64>,
    pub stereo: Option<Stereo>,
    /// In place of the scene's.
    pub size: Option<ImageSize>,
    /// In place of `output.aovs`.
    pub aovs: Option<Vec<Aov>>,
    /// The f-number, which gives depth of field and leaves the exposure alone. Default: all is sharp.
    pub aperture: Option<Positive>,
    /// What is sharp. Default: the target.
    pub focus: Option<Focus>,
    /// The sides of the lens's opening, which highlights take the shape of. 0 is a circle.
    #[schemars(range(max = 16))]
    pub blades: u32,
    /// In millimetres. With the field of view, it gives the focal length.
    pub sensor_height: Positive,
    /// The seconds over which motion is blurred, about the frame's time.
    #[schemars(range(min = 0))]
    pub shutter: Option<f64>,
    /// The same, where 360 is a frame.
    #[schemars(range(min = 0, max = 720), extend("x-excludes" = ["shutter"]))]
    pub shutter_angle: Option<f64>,
    pub noise: Noise,
    /// False takes fog and all that falls out of its picture. Clouds, wind and wet ground stay.
    pub weather: bool,
    /// Whether it shows helpers. Default: `camera` does, and those in `cameras` do not.
    pub helpers: Option<bool>,
    /// Metres that an orthographic picture spans from top to bottom.
    pub height: Option<Positive>,
    /// Nothing nearer than this is drawn, in metres.
    pub near: Option<Positive>,
    /// Nothing farther than this is drawn, in metres.
    pub far: Option<Positive>,
    /// The object to frame, with its children. Default: all objects but planes.
    pub frame: Option<String>,
    /// How automatic framing measures its subject.
    pub fit: Fit,
    /// Free space on each side of an automatically framed subject, as a fraction of the picture.
    #[schemars(range(min = 0, max = 0.45))]
    pub margin: f64,
    /// Rides with an object: `position` and `target` become offsets from it.
    pub follow: Option<Follow>,
    /// The heights of `position` and of a `target` point count from the ground or water under each.
    pub on_terrain: bool,
    /// It rises to stay this many metres above the ground and water.
    pub clearance: Option<Positive>,
    /// One of a model's own cameras.
    #[schemars(extend("x-excludes" = [
        "position", "target", "up", "orientation", "azimuth", "elevation", "distance", "fov", "intrinsics",
        "projection", "height", "frame", "fit", "margin", "follow", "on_terrain", "rotation", "axes", "mount",
    ]))]
    pub from: Option<ModelCamera>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "object"))]
pub struct ModelCamera {
    /// The object that has the model.
    pub object: String,
    /// By the name of its node, or by number from 0. Default: the first.
    pub name: Option<PartName>,
}

/// Metres along the camera's axis, a point, or the name of an object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Focus {
    Distance(Positive),
    Point([f64; 3]),
    Object(String),
}

impl Camera {
    /// Whether straight lines may bend in its picture.
    pub fn has_lens(&self) -> bool {
        !matches!(self.projection, Projection::Perspective | Projection::Orthographic)
            || self.distortion.iter().any(|term| *term != 0.0)
    }

    /// Whether it frames a subject, for want of a place or an aim of its own.
    pub fn frames(&self) -> bool {
        let aimed = self.target.is_some() || self.orientation.is_some() || self.rotation.is_some();
        let placed =
            self.position.is_some() && aimed && (self.projection != Projection::Orthographic || self.height.is_some());
        !placed && self.follow.is_none() && self.from.is_none() && self.mount.is_none()
    }

    /// Where it stands, if that needs no framing. An orbit gives angles, a target and a radius.
    pub fn known_position(&self, up: super::UpAxis) -> Option<glam::DVec3> {
        match (self.position, &self.target, self.distance) {
            (None, Some(Target::Point(target)), Some(radius)) => {
                Some(glam::DVec3::from(*target) + up.orbit_direction(self.azimuth, self.elevation) * radius.0)
            }
            (position, ..) => position.map(Into::into),
        }
    }
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            position: None,
            target: None,
            up: None,
            orientation: None,
            rotation: None,
            axes: None,
            mount: None,
            azimuth: 30.0,
            elevation: 15.0,
            distance: None,
            roll: 0.0,
            fov: 40.0,
            intrinsics: None,
            projection: Projection::Perspective,
            distortion: Vec::new(),
            circle: None,
            stereo: None,
            size: None,
            aovs: None,
            aperture: None,
            focus: None,
            blades: 0,
            sensor_height: Positive(24.0),
            shutter: None,
            shutter_angle: None,
            noise: Noise::default(),
            weather: true,
            helpers: None,
            height: None,
            near: None,
            far: None,
            frame: None,
            fit: Fit::View,
            margin: 0.07,
            follow: None,
            on_terrain: false,
            clearance: None,
            from: None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Intrinsics {
    /// Horizontal focal length. Default: `fy`.
    pub fx: Option<Positive>,
    /// Vertical focal length. Default: `fx`.
    pub fy: Option<Positive>,
    /// Default: the middle of the picture.
    pub cx: Option<f64>,
    /// Default: the middle of the picture.
    pub cy: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Projection {
    Perspective,
    Orthographic,
    Fisheye,
    Equirectangular,
    Cube,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Fit {
    /// As tight as this view allows.
    View,
    /// The same from every azimuth, so that an orbit keeps its distance.
    Turntable,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "object"))]
pub struct Follow {
    /// The object's name.
    pub object: String,
    /// Whether the offsets turn with the object.
    pub rotate: bool,
}
