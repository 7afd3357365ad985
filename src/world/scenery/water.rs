//! Lakes and seas, and the waves that the wind raises on them.

use super::{Builder, Feature};
use crate::assets::{Kind, Material};
use crate::land::{WAVE_CYCLES, wave_map};
use crate::math::smoothstep;
use crate::scene::{MAX_WATERS, Reflection, ShadowMode, Shape, Water};
use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DVec2, DVec3, Vec2, Vec3, Vec3Swizzles, Vec4};
use std::f64::consts::TAU;

/// Metres: the shortest waves, and the ratio from one band to the next. As in `lib/water.wesl`.
const SHORTEST: f64 = 0.11;
const RATIO: f64 = 2.7;
/// The waves that break. Longer ones have too little slope to show.
const LONGEST: f64 = 24.0;
const BANDS: usize = 7;
const GRAVITY: f64 = 9.81;
/// The directions that waves can take. The wind blends two, so that they do not swing round as it turns.
const HEADINGS: f64 = 8.0;
/// The wind with no weather, in metres a second east and south.
const STILL_AIR: DVec2 = DVec2::new(1.8, 0.5);

/// `Waters` in `lib/water.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct WatersData {
    bands: [[Vec4; 2]; BANDS],
    pools: [[Vec4; 2]; MAX_WATERS],
    murk: Vec4,
    absorption: Vec4,
    drift: Vec2,
    wind: f32,
    slope: f32,
}

/// In a metre. What the deep shows least of, it takes most of.
fn absorption(water: &Water) -> Vec3 {
    let color = water.color.rgb().max(Vec3::splat(1e-4));
    (color.y / color).powf(0.8).clamp(Vec3::splat(0.25), Vec3::splat(6.0)) * (1.1 / water.clarity.0 as f32)
}

fn bands(wind: DVec2, time: f64) -> [[Vec4; 2]; BANDS] {
    let heading = wind.to_angle() / TAU * HEADINGS;
    std::array::from_fn(|band| {
        let length = SHORTEST * RATIO.powi(band as i32);
        // Deep-water dispersion.
        let phase = DVec2::from_angle((TAU * GRAVITY / length).sqrt() * time);
        [0.0, 1.0].map(|parity| {
            let nearest = 2.0 * ((heading - parity) / 2.0).round() + parity;
            let toward = DVec2::from_angle(nearest / HEADINGS * TAU + 0.3 * (2.4 * band as f64).sin());
            let share = (1.0 - (heading - nearest).abs()).max(0.0).sqrt();
            ((toward / length).as_vec2() / WAVE_CYCLES, (phase * share).as_vec2()).into()
        })
    })
}

impl Builder<'_> {
    pub(super) fn add_water(&mut self) {
        let (scene, land, eye, upright) = (self.layout.scene.clone(), self.land, self.sight.eye, self.sight.upright);
        if land.pools().is_empty() {
            return;
        }
        let wind = scene.weather.as_ref().map_or(STILL_AIR, |weather| weather.wind.mean());
        let (speed, drift) = (wind.length(), if scene.weather.is_some() { self.drift } else { STILL_AIR * scene.time });
        let mut data = WatersData {
            bands: bands(wind, scene.time),
            drift: drift.as_vec2(),
            wind: speed as f32,
            // Cox and Munk 1954, shared among the bands. Light air hardly ruffles water.
            slope: ((0.003 + 0.0051 * speed) / 5.0).sqrt() as f32 * (0.06 + 0.94 * smoothstep(0.5, 6.0, speed as f32)),
            ..WatersData::zeroed()
        };
        let around = land.water_at(eye.xz()).filter(|pool| eye.y < pool.level && !self.view.orthographic);
        let first_label = 1 + usize::from(scene.terrain.is_some());
        for (number, (pool, water)) in land.pools().iter().zip(scene.waters().values()).enumerate() {
            let offset = (pool.center - eye.xz()).as_vec2();
            data.pools[number] = [
                (offset, pool.reach.min(1e15).powi(2) as f32, (pool.level - eye.y) as f32).into(),
                absorption(water).extend(0.0),
            ];
            // The peak of the spectrum grows with the fetch (Hasselmann et al. 1973) until the sea is fully developed.
            let peak = (0.06 * (speed * 2.0 * pool.reach.min(1e7) / GRAVITY.sqrt()).powf(2.0 / 3.0) / 3.0)
                .min(0.83 * speed * speed);
            let mut material =
                Material { kind: Kind::Water, double_sided: true, shadow: ShadowMode::Off, ..Material::default() };
            let factors = &mut material.factors;
            (factors.color, factors.ior, factors.roughness, factors.weathering) =
                (water.color.rgb(), 1.333, 0.0, Vec3::ZERO);
            let swell = if pool.reach.is_infinite() { 9.0 } else { 0.7 };
            factors.parameters[..6].copy_from_slice(
                &[&absorption(water).to_array()[..], &[water.waves, water.foam, peak.clamp(swell, LONGEST) as f32]]
                    .concat(),
            );
            material.reflection = (water.reflections && around.is_none()).then_some(Reflection::Planar);
            let (model, placed) = match pool.reach.is_finite() {
                true => (
                    self.assets.disc(),
                    DAffine3::from_translation(pool.center.extend(pool.level).xzy())
                        * DAffine3::from_scale(DVec3::splat(pool.reach)),
                ),
                false => (
                    self.assets.ground(),
                    super::super::to_the_horizon(self.view, upright, pool.level, land.half().length() / 1000.0),
                ),
            };
            let ball = self.assets.shape(Shape::Sphere, 0.0, None);
            let mut add = |model: &std::sync::Arc<crate::assets::Model>, material: Material, placed: DAffine3| {
                self.layout.materials.push(material);
                let instance = self.layout.instance(
                    model,
                    0,
                    self.layout.materials.len() - 1,
                    DAffine3::from_mat3(upright) * placed,
                );
                self.push(
                    instance,
                    Feature::Water,
                    first_label + number,
                    model.geometry.meshes[0].bounds.transformed(&placed),
                );
            };
            add(&model, material, placed);
            if around.is_some_and(|around| std::ptr::eq(around, pool)) {
                (data.murk, data.absorption) =
                    (water.color.rgb().extend((pool.level - eye.y) as f32), absorption(water).extend(0.0));
                // Something must lie behind the water, for it to show on.
                let far = DAffine3::from_translation(eye) * DAffine3::from_scale(DVec3::splat(30.0 * water.clarity.0));
                let murk = Material {
                    kind: Kind::Murk,
                    unlit: true,
                    double_sided: true,
                    shadow: ShadowMode::Off,
                    ..Material::default()
                };
                add(&ball, murk, far);
            }
        }
        self.layout.model_index(&wave_map());
        (self.scenery.waters, self.scenery.submerged) = (Some((data, wave_map())), around.is_some());
    }
}
