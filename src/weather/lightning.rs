//! When and where lightning strikes.

use super::chance;
use crate::scene::{Bearing, Lightning, UpAxis, Weather};
use glam::DVec3;
use serde::{Deserialize, Serialize};

/// Seconds after which a strike gives no more light.
const AFTERGLOW: f64 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Strike {
    pub time: f64,
    /// Where it lands, in the scene's axes.
    pub position: DVec3,
    pub seed: u64,
}

/// A strike in the report, and for scripts.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct StrikeEntry {
    pub time: f64,
    pub position: [f64; 3],
    pub distance: f64,
    pub thunder_delay: f64,
}

impl Strike {
    fn placed(time: f64, seed: u64, lightning: &Lightning, up: UpAxis) -> Self {
        let azimuth = lightning.azimuth + lightning.spread * (2.0 * chance([seed, 1, 0]) - 1.0);
        let distance = lightning.distance * (0.5 + chance([seed, 2, 0]));
        Self { time, position: up.upright() * Bearing { azimuth, elevation: 0.0 }.direction() * distance, seed }
    }

    /// From 0 to about 1: a first stroke and a few weaker ones after it.
    pub fn brightness(&self, time: f64) -> f64 {
        let stroke = |index: u64| {
            let age = time - self.time - index as f64 * (0.08 + 0.04 * chance([self.seed, 3, index]));
            let strength = if index == 0 { 1.0 } else { 0.8 * chance([self.seed, 4, index]) };
            if age < -1e-9 { 0.0 } else { strength * (-(age - 0.045).max(0.0) / 0.04).exp() }
        };
        (0..4).map(stroke).fold(0.0, f64::max)
    }

    /// Whether the frame at `time` is the first that shows it.
    pub fn is_new(&self, time: f64, fps: f64) -> bool {
        (0.0..1.0 / fps).contains(&(time - self.time + 1e-9))
    }

    pub fn heard_from(&self, listener: DVec3, weather: &Weather) -> StrikeEntry {
        let distance = self.position.distance(listener);
        let speed_of_sound = 331.3 * (1.0 + weather.temperature / 273.15).sqrt();
        StrikeEntry {
            time: self.time,
            position: self.position.into(),
            distance,
            thunder_delay: distance / speed_of_sound,
        }
    }
}

/// The random strikes so far. Number n falls as the expected count passes a point between n and n + 1.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Strikes {
    expected: f64,
    recent: Vec<Strike>,
}

impl Strikes {
    /// Goes on through a span of time, at the rate that it starts with.
    pub fn advance(&mut self, lightning: &Lightning, (from, to): (f64, f64), seed: u32, up: UpAxis) {
        let (before, rate) = (self.expected, lightning.rate / 60.0);
        self.expected += rate * (to - from);
        self.recent.retain(|strike| strike.time > from - AFTERGLOW);
        for number in before as u64..=self.expected as u64 {
            let seed = number << 32 | u64::from(seed);
            let point = number as f64 + chance([seed, 0, 0]);
            if before < point && point <= self.expected {
                self.recent.push(Strike::placed(from + (point - before) / rate, seed, lightning, up));
            }
        }
    }

    /// The latest of them and all the given ones, up to `time` and in its order.
    pub fn until(&self, time: f64, lightning: &Lightning, seed: u32, up: UpAxis) -> Vec<Strike> {
        let given = lightning.strikes.iter().map(|given| {
            let random = Strike::placed(given.time, given.time.to_bits() ^ u64::from(seed), lightning, up);
            Strike { position: given.position.map_or(random.position, DVec3::from), ..random }
        });
        let mut all: Vec<_> = self.recent.iter().copied().chain(given).filter(|it| it.time <= time + 1e-9).collect();
        all.sort_by(|a, b| a.time.total_cmp(&b.time));
        all
    }
}
