//! The settings that pose a model: its clips, and changes to its nodes.

use super::{Fraction, Material, PartName, Scale, Target};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Stands for every clip, or every material, of a model.
pub const EVERY: &str = "*";

/// One of a model's clips as it plays.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "clip"))]
pub struct Playback {
    /// By name, or by number from 0; `*` plays all. Default: the key in `animations`, or else all.
    pub clip: Option<PartName>,
    /// The moment of the timeline at which it begins.
    pub start: f64,
    /// Seconds into the clip at that moment.
    pub offset: f64,
    pub speed: f64,
    /// Seconds into the clip, whatever the timeline's time.
    #[schemars(extend("x-excludes" = ["start", "offset", "speed"]))]
    pub time: Option<f64>,
    /// The first and last second of the clip to play. Default: all of it.
    pub range: Option<[f64; 2]>,
    pub r#loop: Loop,
    /// Its share among the clips that move the same thing. What they leave of 1 is the rest pose's.
    #[schemars(range(min = 0))]
    pub weight: f64,
    /// Adds its change from the rest pose to the other clips.
    pub additive: bool,
    /// Moves only this node and those under it.
    pub under: Option<String>,
}

impl Default for Playback {
    fn default() -> Self {
        Self {
            clip: None,
            start: 0.0,
            offset: 0.0,
            speed: 1.0,
            time: None,
            range: None,
            r#loop: Loop::Named(Ending::Repeat),
            weight: 1.0,
            additive: false,
            under: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Loop {
    Repeats(bool),
    Named(Ending),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Repeat,
    Once,
    Bounce,
}

impl Playback {
    /// The second of a clip that shows at a time of the timeline.
    pub fn moment(&self, now: f64, duration: f64) -> f64 {
        let [first, last] = self.range.unwrap_or([0.0, duration]);
        let (length, played) = (last - first, self.offset + self.speed * (now - self.start).max(0.0));
        // Backward, it starts from the end.
        let played = self.time.unwrap_or(if self.speed < 0.0 { length + played } else { played });
        first
            + match self.r#loop {
                _ if length <= 0.0 => 0.0,
                _ if (0.0..=length).contains(&played) => played,
                Loop::Repeats(true) | Loop::Named(Ending::Repeat) => played.rem_euclid(length),
                Loop::Named(Ending::Bounce) => length - (played.rem_euclid(2.0 * length) - length).abs(),
                _ => played.clamp(0.0, length),
            }
    }
}

/// Moves are from where the file and its clips have the node, and about the node's origin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PartEdit {
    pub visible: bool,
    /// In the model's units.
    pub position: [f64; 3],
    /// Degrees about the fixed X, then Y, then Z axis.
    pub rotation: [f64; 3],
    pub scale: Scale,
    /// Moves along the node's own axes, and not the object's.
    pub local: bool,
    pub look_at: Option<LookAt>,
    pub reach: Option<Reach>,
    /// The keys given replace the factors of its materials.
    pub material: Option<Material>,
}

impl Default for PartEdit {
    fn default() -> Self {
        Self {
            visible: true,
            position: [0.0; 3],
            rotation: [0.0; 3],
            scale: Scale::Uniform(1.0),
            local: false,
            look_at: None,
            reach: None,
            material: None,
        }
    }
}

/// Turns a node toward a target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "target"))]
pub struct LookAt {
    /// A point in the world, or an object's origin.
    pub target: Option<Target>,
    /// The node's own axis that looks. Default: the one that points to the model's front, +Z, at rest.
    pub axis: Option<[f64; 3]>,
    /// The most degrees that it turns.
    #[schemars(range(min = 0, max = 180))]
    pub limit: f64,
    pub weight: Fraction,
}

impl Default for LookAt {
    fn default() -> Self {
        Self { target: None, axis: None, limit: 180.0, weight: Fraction(1.0) }
    }
}

/// Bends the two joints above a node, so that its origin meets a target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "target"))]
pub struct Reach {
    /// A point in the world, or an object's origin.
    pub target: Option<Target>,
    /// What the middle joint points toward. Default: the way that it bends already.
    pub pole: Option<Target>,
    pub weight: Fraction,
}

impl Default for Reach {
    fn default() -> Self {
        Self { target: None, pole: None, weight: Fraction(1.0) }
    }
}
