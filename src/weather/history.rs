//! What the weather has done since time 0: how far the wind has blown, and what lies on the ground.
//! It is stepped between fixed knots, so a frame comes out the same whichever others are rendered.

use super::Strikes;
use crate::scene::{Bearing, Scene, Weather, Wind};
use glam::{DVec2, FloatExt, Vec3Swizzles};
use serde::Serialize;

/// The share and the angular frequency of each wave of the gusts.
const GUSTS: [(f64, f64); 2] = [(0.6, 0.9), (0.4, 2.3)];

/// Knots are frames, about four to a second.
pub fn frames_between_knots(fps: f64) -> u64 {
    (fps / 4.0).round().max(1.0) as u64
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct History {
    /// Metres east and south that the air has moved near the camera.
    pub drift: DVec2,
    /// The same by the sky's clock, for the clouds.
    pub cloud_drift: DVec2,
    /// Seconds on the sky's clock.
    pub age: f64,
    /// Wetness, puddles and snow, as they would be if no setting held them.
    lying: [f64; 3],
    pub strikes: Strikes,
}

impl Wind {
    /// East and south: the mean velocity, and what the strongest gust adds.
    fn parts(self) -> [DVec2; 2] {
        let toward = -Bearing { azimuth: self.direction, elevation: 0.0 }.direction().xz();
        [toward * self.speed, toward * (self.gust - self.speed).max(0.0)]
    }

    pub fn mean(self) -> DVec2 {
        self.parts()[0]
    }

    pub fn velocity(self, time: f64) -> DVec2 {
        let [mean, gust] = self.parts();
        mean + gust * GUSTS.iter().map(|(share, pace)| share * (pace * time).sin()).sum::<f64>()
    }
}

/// For wetness, puddles and snow: the level that each tends to, and its rates upward and downward per second.
fn tendencies(weather: &Weather, snow_cover: f64) -> [[f64; 3]; 3] {
    let thaw = weather.temperature.max(0.0);
    let sticking = (1.0 - thaw / 4.0).max(0.0);
    let liquid = weather.drizzle + weather.rain + weather.hail + weather.snow * (1.0 - sticking);
    let melt = snow_cover * (thaw / 3.0).min(1.0);
    let dew = 0.45 * ((weather.humidity - 0.96) / 0.04).max(0.0) * f64::from(weather.temperature > 0.0);
    let wetting = ((liquid + melt) / 4.0).sqrt().clamp(0.2, 3.0) / weather.soak_time.0;
    let drying = (1.02 - weather.humidity) / 0.52 * (0.75 + weather.wind.speed / 8.0) / weather.dry_time.0;
    let settling = (weather.snow / 2.0).sqrt().clamp(0.2, 3.0) / (4.0 * weather.soak_time.0);
    [
        [(1.0 - (-(liquid + melt) / 0.3).exp()).max(dew), wetting, drying],
        [(liquid + melt) / (liquid + melt + 5.0), wetting / 4.0, drying / 4.0],
        [
            (1.0 - (-weather.snow / 0.4).exp()) * sticking,
            settling,
            thaw * (1.0 + liquid / 4.0) / (10.0 * weather.dry_time.0),
        ],
    ]
}

impl History {
    /// As if the scene's weather had held since time 0.
    pub fn settled(scene: &Scene) -> Self {
        let start = Scene { time: 0.0, objects: Default::default(), ..scene.clone() };
        let mut history = Self::start(&start);
        history.advance(&start, scene);
        history
    }

    /// In balance with the first weather.
    pub fn start(scene: &Scene) -> Self {
        let Some(weather) = &scene.weather else { return Self::default() };
        let snow = weather.snow_cover.unwrap_or(tendencies(weather, 0.0)[2][0]);
        let mut history = Self { lying: tendencies(weather, snow).map(|[level, ..]| level), ..Self::default() };
        history.lying = history.surface(weather);
        history
    }

    /// Goes on from one scene's time to another's.
    pub fn advance(&mut self, from: &Scene, to: &Scene) {
        let (calm, span) = (Weather::default(), to.time - from.time);
        let [before, after] = [from, to].map(|scene| scene.weather.as_ref().unwrap_or(&calm));
        let lapse =
            span * [from, to].iter().map(|scene| scene.sky.as_ref().map_or(1.0, |sky| sky.rate)).sum::<f64>() / 2.0;
        let [mean, gust] = [0, 1].map(|part| before.wind.parts()[part].midpoint(after.wind.parts()[part]));
        let surge = |time: f64| GUSTS.iter().map(|(share, pace)| -share / pace * (pace * time).cos()).sum::<f64>();
        self.drift += mean * span + gust * (surge(to.time) - surge(from.time));
        self.cloud_drift += mean * lapse;
        self.age += lapse;
        self.strikes.advance(&before.lightning, (from.time, to.time), from.seed, from.up);

        let shown = self.surface(before);
        let [early, late] = [before, after].map(|weather| tendencies(weather, shown[2]));
        for (index, lying) in self.lying.iter_mut().enumerate() {
            let [level, up, down] = [0, 1, 2].map(|part| early[index][part].midpoint(late[index][part]));
            let start = if before.derived.held[index] >= 1.0 { shown[index] } else { *lying };
            *lying = level.lerp(start, (-lapse * if level > start { up } else { down }).exp());
        }
    }

    /// Wetness, puddles and snow cover.
    pub fn surface(&self, weather: &Weather) -> [f64; 3] {
        let given = [weather.wetness, weather.puddles, weather.snow_cover];
        [0, 1, 2].map(|index| self.lying[index].lerp(given[index].unwrap_or(0.0), weather.derived.held[index]))
    }
}
