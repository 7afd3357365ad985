//! Camera moves. Each is a shot that holds the camera from its start until the next one cuts in.

use super::curve::{Curve, Key, Outside};
use crate::scene::{Ease, KeyPath, Positive, RULES, Settings, Target};
use glam::DVec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Seconds that an orbit takes when neither it nor the scene gives a duration.
const DEFAULT_DURATION: f64 = 4.0;
/// Chords per key interval in the table of distances.
const CHORDS: usize = 128;

pub struct Shot {
    pub start: f64,
    pub end: f64,
    /// Whether, as the first shot, it holds its opening pose until it starts.
    pub waits_in_place: bool,
    /// The `camera` settings at a time.
    pub camera: Box<dyn Fn(f64) -> Value>,
}

fn without_nulls(mut map: Value) -> Value {
    map.as_object_mut().into_iter().for_each(|map| map.retain(|_, value| !value.is_null()));
    map
}

/// One value, or a first and a last.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Sweep {
    Fixed(f64),
    Between([f64; 2]),
}

impl Sweep {
    fn at(self, progress: f64) -> f64 {
        match self {
            Self::Fixed(value) => value,
            Self::Between([from, to]) => from + (to - from) * progress,
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Orbit {
    target: Option<Target>,
    radius: Option<Sweep>,
    elevation: Option<Sweep>,
    fov: Option<Sweep>,
    from: f64,
    to: Option<f64>,
    #[schemars(range(min = 0))]
    start: f64,
    #[schemars(range(min = 0))]
    duration: Option<f64>,
    ease: Ease,
    outside: Outside,
}

impl Orbit {
    pub fn shot(self, settings: &Settings) -> Result<Shot, String> {
        if self.radius.is_some_and(|radius| radius.at(0.0).min(radius.at(1.0)) <= 0.0) {
            return Err("`radius` must be above 0".into());
        }
        let rest_of_scene = settings.read::<Option<f64>>("duration").map(|end| (end - self.start).max(0.0));
        let duration = self.duration.or(rest_of_scene).unwrap_or(DEFAULT_DURATION);
        let (start, end) = (self.start, self.start + duration);
        let azimuths = Sweep::Between([self.from, self.to.unwrap_or(self.from + 360.0)]);
        let elevations =
            self.elevation.unwrap_or(Sweep::Fixed(settings.read::<crate::scene::Camera>("camera").elevation));
        let camera = move |time| {
            let progress = self.ease.apply((self.outside.fold(time, start, end) - start) / duration.max(1e-300));
            let [radius, fov] = [self.radius, self.fov].map(|sweep| sweep.map(|sweep| sweep.at(progress)));
            without_nulls(json!({
                "azimuth": azimuths.at(progress), "elevation": elevations.at(progress), "distance": radius,
                "target": self.target, "fit": "turntable", "fov": fov,
            }))
        };
        Ok(Shot { start, end, waits_in_place: true, camera: Box::new(camera) })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Follow {
    object: String,
    offset: Option<[f64; 3]>,
    target: Option<[f64; 3]>,
    fov: Option<f64>,
    #[serde(default)]
    rotate: bool,
    #[serde(default)]
    #[schemars(range(min = 0))]
    start: f64,
    duration: Option<Positive>,
}

impl Follow {
    pub fn shot(self, _: &Settings) -> Result<Shot, String> {
        let follow = json!({ "object": self.object, "rotate": self.rotate });
        let mut camera = without_nulls(json!({ "follow": follow, "fov": self.fov }));
        // Nulls clear a place given for the scene, which would be read as an offset.
        (camera["position"], camera["target"]) = (json!(self.offset), json!(self.target));
        let end = self.duration.map_or(0.0, |duration| self.start + duration.0);
        Ok(Shot { start: self.start, end, waits_in_place: false, camera: Box::new(move |_| camera.clone()) })
    }
}

/// A fixed camera from `time` on. Its other keys are the camera's settings.
pub fn cut(mut camera: Value) -> Result<Shot, String> {
    let time = camera.as_object_mut().and_then(|map| map.shift_remove("time")?.as_f64());
    let start = time.filter(|time| *time >= 0.0).ok_or("needs a `time` of 0 or more")?;
    Ok(Shot { start, end: 0.0, waits_in_place: false, camera: Box::new(move |_| camera.clone()) })
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct PathKey {
    #[schemars(range(min = 0))]
    time: Option<f64>,
    position: Option<[f64; 3]>,
    target: Option<Target>,
    up: Option<[f64; 3]>,
    orientation: Option<[f64; 4]>,
    #[schemars(extend("exclusiveMinimum" = 0, "exclusiveMaximum" = 180))]
    fov: Option<f64>,
    roll: Option<f64>,
    height: Option<Positive>,
    /// Jumps to this key.
    cut: bool,
}

const CHANNELS: [&str; 7] = ["position", "target", "up", "orientation", "fov", "roll", "height"];

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Path {
    keys: Vec<PathKey>,
    #[schemars(range(min = 0))]
    start: Option<f64>,
    duration: Option<Positive>,
    constant_speed: bool,
    ease: Ease,
    outside: Outside,
}

impl Path {
    fn times(&self, settings: &Settings) -> Result<Vec<f64>, String> {
        if self.keys.iter().all(|key| key.time.is_none()) {
            let start = self.start.unwrap_or(0.0);
            let rest_of_scene = settings.read::<Option<f64>>("duration").map(|end| (end - start).max(0.0));
            let duration = self.duration.map(|span| span.0).or(rest_of_scene).unwrap_or(DEFAULT_DURATION);
            let interval = duration / (self.keys.len().max(2) - 1) as f64;
            return Ok((0..self.keys.len()).map(|index| start + index as f64 * interval).collect());
        }
        if self.start.is_some() || self.duration.is_some() {
            return Err("give either a `time` in each key, or `start` and `duration`".into());
        }
        self.keys.iter().map(|key| key.time).collect::<Option<_>>().ok_or("give every key a `time`, or none".into())
    }

    fn channel(&self, name: &str, times: &[f64], settings: &Settings) -> Result<Option<Curve>, String> {
        let path = KeyPath::of(&["camera", name]);
        let mut keys: Vec<Key> = Vec::new();
        for (key, &time) in self.keys.iter().zip(times) {
            let value = json!(key)[name].take();
            if value.is_null() {
                continue;
            }
            // A setting that the first key leaves out starts from its present value.
            let present = settings.get(&path).unwrap_or_default();
            if keys.is_empty() && time > times[0] && !present.is_null() {
                keys.push(Key { time: times[0], value: present, ease: Ease::Cubic });
            }
            if let Some(held) = keys.last().filter(|_| key.cut).cloned() {
                keys.extend([held.clone(), Key { time, ..held }]);
            }
            keys.push(Key { time, value, ease: Ease::Cubic });
        }
        let rule = RULES.find(&path).expect("channels are camera settings");
        (!keys.is_empty()).then(|| Curve::new(keys, self.outside, rule, name == "orientation")).transpose()
    }

    pub fn shot(self, settings: &Settings) -> Result<Shot, String> {
        let times = self.times(settings)?;
        let (&start, &end) = times.first().zip(times.last()).ok_or("needs at least one key")?;
        if !times.is_sorted() {
            return Err("keys must be in order of time".into());
        }
        let mut channels = Vec::new();
        for name in CHANNELS {
            channels.extend(self.channel(name, &times, settings)?.map(|curve| (name, curve)));
        }
        let odometer = match channels.first() {
            _ if !self.constant_speed => None,
            _ if self.keys.iter().any(|key| key.cut) => return Err("`constant_speed` cannot cross a cut".into()),
            Some(("position", curve)) => Some(Odometer::new(curve, &times)),
            _ => return Err("`constant_speed` needs keys with a `position`".into()),
        };
        let camera = move |time| {
            let mut time = self.outside.fold(time, start, end);
            if end > start && (odometer.is_some() || self.ease != Ease::Linear) {
                let progress = self.ease.apply((time - start) / (end - start));
                time = odometer.as_ref().map_or(start + progress * (end - start), |meter| meter.time_at(progress));
            }
            Value::Object(channels.iter().map(|(name, curve)| (name.to_string(), curve.at(time))).collect())
        };
        Ok(Shot { start, end, waits_in_place: true, camera: Box::new(camera) })
    }
}

/// Distance travelled along a curve, as (metres, time).
struct Odometer(Vec<(f64, f64)>);

impl Odometer {
    fn new(curve: &Curve, times: &[f64]) -> Self {
        let point = |time| serde_json::from_value::<DVec3>(curve.at(time)).unwrap_or_default();
        let (mut table, mut last) = (vec![(0.0, times[0])], point(times[0]));
        for pair in times.windows(2) {
            for chord in 1..=CHORDS {
                let time = pair[0] + (pair[1] - pair[0]) * chord as f64 / CHORDS as f64;
                let next = point(time);
                table.push((table[table.len() - 1].0 + next.distance(last), time));
                last = next;
            }
        }
        Self(table)
    }

    fn time_at(&self, progress: f64) -> f64 {
        let distance = progress * self.0[self.0.len() - 1].0;
        let next = self.0.partition_point(|(metres, _)| *metres < distance).clamp(1, self.0.len() - 1);
        let ((from, early), (to, late)) = (self.0[next - 1], self.0[next]);
        early + (late - early) * (distance - from) / (to - from).max(1e-300)
    }
}
