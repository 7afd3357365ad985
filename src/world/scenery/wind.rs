//! How the wind bends plants.

use glam::{DVec2, Vec2};

/// Metres between gusts, along two directions that stay as the wind turns.
const GUSTS: [DVec2; 2] = [DVec2::new(1.0 / 47.0, 1.0 / 131.0), DVec2::new(-1.0 / 83.0, 1.0 / 29.0)];

/// About the sine of so many turns.
fn wave(turns: f64) -> f32 {
    let phase = (turns - (turns + 1e6 + 0.5) as i64 as f64 + 1e6) as f32;
    phase * (8.0 - 16.0 * phase.abs())
}

/// The wind on one kind of plant.
pub struct Breeze {
    /// The mean bend, east and south, as a share of the height.
    bend: Vec2,
    drift: DVec2,
    /// The turns so far of its sway, and of its leaves' flutter.
    beats: [f64; 2],
}

impl Breeze {
    pub fn new(velocity: DVec2, drift: DVec2, time: f64, flex: f32, height: f64) -> Self {
        // Plants streamline, so the bend levels off. Small ones give way sooner, and swing faster.
        let (speed, yields_at) = (velocity.length(), 5.0 + 1.8 * height.sqrt());
        let bend = velocity.normalize_or_zero() * speed.powf(1.5) / (speed.powf(1.5) + yields_at.powf(1.5));
        Self { bend: bend.as_vec2() * flex, drift, beats: [(1.3 / height.sqrt()).min(1.7) * time, 1.9 * time] }
    }

    /// The most that it bends anything.
    pub fn reach(&self) -> f64 {
        f64::from(self.bend.length()) * 2.0
    }

    /// The bend of one plant, and the phase of its flutter.
    pub fn at(&self, place: DVec2, chance: f32) -> (Vec2, f32) {
        let [broad, narrow] = GUSTS.map(|pace| (place - self.drift).dot(pace));
        let gust = 0.5 + 0.5 * wave(broad + 0.3 * f64::from(wave(narrow)));
        let own = f64::from(chance) * 13.0;
        let [along, across] =
            [1.0, 0.73].map(|pace| wave(self.beats[0] * pace * (0.85 + 0.3 * f64::from(chance)) + own));
        (
            self.bend * (0.4 + gust * (0.8 + 0.3 * along)) + self.bend.perp() * (0.16 * across),
            (self.beats[1] + own).fract() as f32,
        )
    }
}
