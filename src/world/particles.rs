//! The particles of emitters. Each is closed-form in its age and in its emitter's state when it was born.

use super::layout::placement;
use crate::assets::{Assets, PUFFS, Slide, SlideSource};
use crate::error::Result;
use crate::math::smoothstep;
use crate::scene::{Emission, Emitter, Scene, Sprite};
use crate::weather::chance;
use glam::{DVec2, DVec3, Vec2, Vec3, Vec4};
use indexmap::IndexMap;
use std::f64::consts::TAU;
use std::sync::Arc;

/// Seconds of a trail that one straight piece may stand for, and the most pieces.
const TRAIL_STEP: f64 = 0.04;
const TRAIL_PIECES: f64 = 16.0;

#[derive(Clone)]
struct Nozzle {
    settings: Arc<Emitter>,
    position: DVec3,
    direction: DVec3,
}

/// The emitters that show at one time, and the wind.
#[derive(Clone)]
pub struct Emitting {
    time: f64,
    wind: DVec3,
    nozzles: IndexMap<String, Nozzle>,
}

/// A puff, or a piece of a trail.
pub struct Particle {
    /// The younger end first.
    pub ends: [DVec3; 2],
    /// What is left of its opacity and its glow at each end, and whether that end is round.
    pub strengths: Vec2,
    pub caps: [bool; 2],
    pub radius: f64,
    pub color: Vec3,
    /// Through its middle.
    pub optical_depth: f32,
    /// Exposed.
    pub glow: Vec3,
    /// How much of its thin rim has dissolved.
    pub wear: f32,
    /// Radians.
    pub turn: f32,
    /// A chance of its own, from 0 to 1.
    pub rank: f32,
    /// A sheet, and the corner and the size of a cell. Without one, it is a soft dot.
    pub picture: Option<(Arc<Slide>, Vec4)>,
    /// Its picture is a built-in puff's.
    pub billows: bool,
}

impl Emitting {
    /// The scene needs only those objects that carry emitters.
    pub fn new(scene: &Scene) -> Self {
        let (up, wind) =
            (scene.up.vector(), scene.weather.as_ref().map(|it| it.wind.velocity(scene.time)).unwrap_or_default());
        let nozzle = |(name, settings): (&String, &Arc<Emitter>)| {
            let (parent, shown) = placement(scene, settings.parent.as_ref());
            let position = parent.transform_point3(settings.position.unwrap_or_default().into());
            let direction = parent.transform_vector3(settings.direction.map_or(up, DVec3::from)).normalize_or(up);
            shown.then(|| (name.clone(), Nozzle { settings: settings.clone(), position, direction }))
        };
        let nozzles = scene.emitters.iter().filter_map(nozzle).collect();
        Self { time: scene.time, wind: scene.up.upright() * DVec3::new(wind.x, 0.0, wind.y), nozzles }
    }

    /// The seconds that its particles may live.
    pub fn longest_life(&self) -> f64 {
        self.nozzles.values().map(|nozzle| nozzle.settings.emission().lifetime).fold(0.0, f64::max)
    }

    pub fn time(&self) -> f64 {
        self.time
    }

    /// Before time 0, had all gone on as it does from there to `next`.
    pub fn before(&self, next: &Self) -> Self {
        let (mut earlier, span) = (self.clone(), self.longest_life());
        earlier.nozzles.retain(|_, nozzle| nozzle.settings.prewarm != Some(false));
        for (name, nozzle) in &mut earlier.nozzles {
            let step = next.nozzles.get(name).map_or(DVec3::ZERO, |later| later.position - nozzle.position);
            nozzle.position -= step * (span / (next.time - self.time).max(1e-9));
        }
        Self { time: self.time - span, ..earlier }
    }
}

/// One particle's flight.
struct Flight {
    start: DVec3,
    launch: DVec3,
    /// The velocity that it tends to.
    drift: DVec3,
    drag: f64,
    /// The metres of its eddies, and their phases.
    eddies: (f64, DVec3),
}

impl Flight {
    fn at(&self, age: f64) -> DVec3 {
        let (size, phases) = self.eddies;
        let swirl = |pace: f64| ((phases * pace + age * pace * 0.6).sin() - (phases * pace).sin()) / pace;
        let stirred = (swirl(1.0) + swirl(2.3)) * size * (1.0 + age).sqrt() * (age / (age + 0.3));
        self.start + self.drift * age - (self.launch - self.drift) * (-self.drag * age).exp_m1() / self.drag + stirred
    }
}

/// A unit vector within an angle of an axis, from two even chances.
fn within(axis: DVec3, angle: f64, [first, second]: [f64; 2]) -> DVec3 {
    let ((right, up), along) = (axis.any_orthonormal_pair(), 1.0 - first * (1.0 - angle.cos()));
    let aside = DVec2::from_angle(second * TAU) * (1.0 - along * along).max(0.0).sqrt();
    axis * along + right * aside.x + up * aside.y
}

/// The corner and the size of the cell that a sheet shows. `progress` runs from 0 to 1 over a life.
fn cell(sprite: Sprite, age: f64, progress: f64) -> Vec4 {
    let [columns, rows] = sprite.grid;
    let count = f64::from(sprite.count.unwrap_or(columns * rows));
    let played = if sprite.fps == 0.0 { progress * count } else { sprite.fps * age };
    let (index, side) =
        ((sprite.frame + played).floor().rem_euclid(count) as u32, glam::uvec2(columns, rows).as_vec2().recip());
    (glam::uvec2(index % columns, index / columns).as_vec2() * side, side).into()
}

/// A particle of some age, with no place yet. `progress` runs from 0 to 1 over its life.
fn look(given: &Emission, age: f64, progress: f64, [size, turn, spin]: [f64; 3]) -> Particle {
    let widened = given.size + given.growth * age.powf(0.7);
    let thinning = (given.size + 0.5 * given.growth) / widened.max(given.size + 0.5 * given.growth);
    let (left, warmth) = (smoothstep(1.0, 0.35, progress as f32), 1.0 - progress as f32);
    Particle {
        ends: [DVec3::ZERO; 2],
        strengths: Vec2::ONE,
        caps: [true; 2],
        radius: 0.5 * widened * (0.7 + 0.6 * size),
        color: given.color.rgb(),
        optical_depth: -(1.0 - given.opacity.min(0.999)).ln() * thinning as f32 * left,
        glow: given.emissive.rgb()
            * given.emissive_strength
            * Vec3::new(1.0, warmth, warmth * warmth)
            * warmth.powf(1.5),
        wear: progress as f32,
        turn: (turn * TAU + (spin - 0.5) * 1.6 * age.sqrt()) as f32,
        rank: turn as f32,
        picture: None,
        billows: false,
    }
}

/// `knots` run in order up to the scene's time.
pub fn particles(scene: &Scene, knots: &[Arc<Emitting>], assets: &Assets) -> Result<Vec<Particle>> {
    let (mut particles, mut blown) = (Vec::new(), DVec3::ZERO);
    for [early, late] in knots.array_windows().rev() {
        let (span, wind) = (late.time - early.time, early.wind.midpoint(late.wind));
        for (name, nozzle) in &early.nozzles {
            let (given, settings) = (nozzle.settings.emission(), &nozzle.settings);
            let oldest = early.time.max(scene.time - given.lifetime);
            let numbers = (oldest * given.rate).ceil() as i64..(late.time * given.rate).ceil() as i64;
            let billows = settings.texture.is_none() && given.opacity > 0.0 && given.trail == 0.0;
            let source = settings.texture.as_ref().map(|file| SlideSource::File(file.0.clone(), true));
            let source = source.or(billows.then_some(SlideSource::Puffs)).filter(|_| !numbers.is_empty());
            let sheet = source.map(|source| assets.slide(source)).transpose()?;
            let (next, seed) = (late.nozzles.get(name).unwrap_or(nozzle), crc32fast::hash(name.as_bytes()));
            for number in numbers {
                let keys = |key: usize| [u64::from(seed) << 32 | u64::from(scene.seed), number as u64, key as u64];
                let random: [f64; 14] = std::array::from_fn(|key| chance(keys(key)));
                let born = number as f64 / given.rate;
                let (age, share) = (scene.time - born, (born - early.time) / span);
                let progress = age / (given.lifetime * (1.0 - 0.4 * random[0]));
                if progress >= 1.0 {
                    continue;
                }
                let aim = nozzle.direction.lerp(next.direction, share).normalize_or(nozzle.direction);
                let thrown = within(aim, given.spread.to_radians(), [random[1], random[2]]) * (0.6 + 0.8 * random[3]);
                let scattered = within(aim, TAU / 2.0, [random[4], random[5]]) * random[6].cbrt();
                let mean_wind = (blown + wind * (late.time - born)) / age.max(1e-9);
                let flight = Flight {
                    start: nozzle.position.lerp(next.position, share) + scattered * given.radius,
                    launch: thrown * given.speed + (next.position - nozzle.position) / span * given.inherit,
                    drift: mean_wind * given.wind + scene.up.vector() * given.terminal_velocity,
                    drag: given.drag,
                    // Neighbours in time share the largest eddies, which makes a plume billow and not just spread.
                    eddies: (
                        given.turbulence,
                        DVec3::new(2.9, 3.7, 2.3) * born + DVec3::from_slice(&random[7..]) * 2.5,
                    ),
                };
                let puff =
                    Sprite { grid: [PUFFS; 2], frame: random[10] * f64::from(PUFFS * PUFFS), ..Sprite::default() };
                let cell = if billows {
                    cell(puff, 0.0, 0.0)
                } else {
                    cell(settings.sprite.unwrap_or_default(), age, progress)
                };
                let trail = given.trail.min(age);
                let pieces = (given.trail / TRAIL_STEP).ceil().clamp(1.0, TRAIL_PIECES);
                particles.extend((0..pieces as u32).map(f64::from).map(|piece| {
                    let along = DVec2::new(piece, piece + 1.0) / pieces;
                    Particle {
                        ends: along.to_array().map(|along| flight.at(age - trail * along)),
                        strengths: if trail > 0.0 { 1.0 - along.as_vec2() } else { Vec2::ONE },
                        caps: [piece == 0.0, piece + 1.0 == pieces],
                        picture: sheet.clone().map(|sheet| (sheet, cell)),
                        billows,
                        ..look(&given, age, progress, [random[11], random[12], random[13]])
                    }
                }));
            }
        }
        blown += wind * span;
    }
    Ok(particles)
}
