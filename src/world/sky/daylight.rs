//! The mean light at each height, through cloud and fog. Slabs that lose no light pass 1 / (1 + r) of it,
//! and their r add up as resistances do (the two-stream model; Bohren 1987).

use super::Air;
use super::clouds::{closure, mean_depth};
use crate::scene::Weather;
use glam::{Vec3A, vec3a};
use std::f32::consts::PI;

/// Three quarters of 1 - g, for water droplets. As in `lib/clouds.wesl`.
const RESISTANCE: f32 = 0.11;
/// Light that fog and cloud turn by a few degrees still counts as the beam. As in `lib/air.wesl`.
pub const BEAM_LOSS: f32 = 0.5;
/// Water takes a little red at each of many bounces.
const ABSORPTION: Vec3A = vec3a(0.013, 0.005, 0.0);
const GLOW_COLOR: Vec3A = vec3a(1.0, 0.99, 1.1);

/// A light above the air.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub toward: Vec3A,
    pub lux: Vec3A,
}

#[derive(Debug)]
struct Slab {
    base: f32,
    depth: f32,
    cover: f32,
    optical_depth: f32,
}

pub struct Level {
    /// The mean shares of the key light's beam that get here.
    pub through_clouds: f32,
    pub through_fog: f32,
    /// The share of the clear sky's own light that does.
    pub open: f32,
    /// Lux going down and up that cloud and fog have scattered.
    pub down: Vec3A,
    pub up: Vec3A,
    /// All that goes down, were nothing to lie below.
    pub arriving: Vec3A,
    /// All that goes up.
    pub rising: Vec3A,
}

#[derive(Debug)]
pub struct Daylight {
    pub air: Air,
    /// The sun and the moon.
    pub sources: [Source; 2],
    /// Which of them casts shadows, and how far it has faded in.
    pub key: (usize, f32),
    /// Nits that all air is lit with beside those.
    pub ambient: Vec3A,
    /// Lux on the ground from a clear sky, without the beams and with them.
    pub sky: Vec3A,
    clear: Vec3A,
    glow: Vec3A,
    slabs: Vec<Slab>,
}

impl Daylight {
    /// `backdrop` is the lux from whatever lies beyond the air.
    pub fn new(
        air: Air,
        weather: &Weather,
        sources: [Source; 2],
        key: (usize, f32),
        ambient: Vec3A,
        backdrop: Vec3A,
    ) -> Self {
        let [[of_sun, of_ambient], [of_moon, _]] = sources.map(|source| air.atmosphere.skylight(source.toward.y));
        let sky = of_sun * sources[0].lux + of_moon * sources[1].lux + of_ambient * ambient + backdrop;
        let slab = |layer: &crate::scene::CloudLayer| {
            let (base, depth, optical_depth) = (layer.base? as f32, layer.depth? as f32, mean_depth(layer)?);
            let cover = layer.cover as f32;
            Some(Slab { base, depth, cover: cover + (1.0 - cover) * closure(cover), optical_depth })
        };
        let (slabs, glow) = (weather.clouds.values().filter_map(slab).collect(), GLOW_COLOR * weather.glow as f32);
        let mut daylight = Self { air, sources, key, ambient, sky, clear: sky, glow, slabs };
        daylight.clear += daylight.beams(0.0).iter().map(|(toward, lux)| *lux * toward.y.max(0.0)).sum::<Vec3A>();
        daylight
    }

    pub fn key(&self) -> Source {
        self.sources[self.key.0]
    }

    /// Each source's direction, and its lux in clear air.
    pub fn beams(&self, height: f32) -> [(Vec3A, Vec3A); 2] {
        self.sources
            .map(|Source { toward, lux }| (toward, lux * self.air.atmosphere.transmittance(height.max(0.0), toward.y)))
    }

    pub fn key_lux(&self, height: f32) -> Vec3A {
        self.beams(height)[self.key.0].1 * self.key.1
    }

    /// The path through a level slab toward the key light, for each unit of its depth. The earth's curve limits it.
    pub fn slant(&self) -> f32 {
        1.0 / self.key().toward.y.max(0.04)
    }

    pub fn level(&self, height: f32) -> Level {
        let fog = self.air.fog_above(height).element_sum();
        let (mut above, mut total) = (RESISTANCE * fog, RESISTANCE * self.air.fog_above(0.0).element_sum());
        let (mut through_clouds, mut open) = (1.0, (-BEAM_LOSS * fog).exp());
        for Slab { base, depth, cover, optical_depth } in &self.slabs {
            let part = optical_depth * ((base + depth - height) / depth).clamp(0.0, 1.0);
            let resistance = |depth: f32| 1.0 / (1.0 - cover + cover / (1.0 + RESISTANCE * depth)) - 1.0;
            (above, total) = (above + resistance(part), total + resistance(*optical_depth));
            through_clouds *= 1.0 - cover + cover * (-BEAM_LOSS * part * self.slant()).exp();
            open *= 1.0 - cover + cover * (-BEAM_LOSS * part * 1.5).exp();
        }
        let through_fog = (-BEAM_LOSS * fog * self.slant()).exp();
        let albedo = self.air.atmosphere.gases.ground_albedo;
        let (below, incoming) =
            (albedo / (1.0 - albedo) + (total - above), self.clear * (-ABSORPTION * above.min(30.0)).exp());
        let glow = self.glow / (1.0 - albedo);
        let [down, rising] = [incoming * (below + 1.0) + glow * above, incoming * below + glow * (above + 1.0)]
            .map(|lux| lux / (below + above + 1.0));
        let unscattered = (self.clear - self.sky) * through_clouds * through_fog + self.sky * open;
        // The atmosphere's own table has the light from the ground under a clear sky.
        let [down, up] = [down - unscattered, rising - self.clear * albedo * open].map(|lux| lux.max(Vec3A::ZERO));
        Level { through_clouds, through_fog, open, down, up, arriving: incoming / (1.0 + above), rising }
    }

    /// Lux on level ground.
    pub fn on_ground(&self) -> Vec3A {
        let level = self.level(0.0);
        level.down + (self.clear - self.sky) * level.through_clouds * level.through_fog + self.sky * level.open
    }

    pub fn ground_radiance(&self) -> Vec3A {
        self.on_ground() * self.air.atmosphere.gases.ground_albedo / PI
    }

    /// The radiance that air scatters along a ray from all light but the beams. `rises` are the sources' cosines there.
    pub fn diffuse(&self, level: &Level, height: f32, rises: [f32; 2], ray_rise: f32) -> Vec3A {
        // Droplets scatter forward, so a ray sees most of the light that comes from where it looks. By day that is
        // brightest at the horizon, which the table's even scattering misses.
        let at_horizon = |rise: f32| 1.15 + 1.1 * (1.0 - ray_rise.abs()).powi(3) * (3.0 * rise).clamp(0.0, 1.0);
        let lit = self
            .sources
            .iter()
            .zip(rises)
            .map(|(source, rise)| source.lux * self.air.atmosphere.multiple(height, rise) * at_horizon(rise));
        let scattered = level.down * (0.62 + 0.33 * ray_rise) + level.up * (0.38 - 0.33 * ray_rise);
        (lit.sum::<Vec3A>() + self.ambient) * level.open + scattered / PI
    }
}
