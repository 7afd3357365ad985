//! The shape and the light of each layer of cloud, as `lib/clouds.wesl` reads them.

use super::Sky;
use super::noise::{FEATURES, MAP, MAP_SIDE};
use crate::scene::{CloudLayer, Genus};
use crate::weather::chance;
use bytemuck::{Pod, Zeroable};
use glam::{DVec2, DVec3, Vec2, Vec3, Vec3Swizzles, Vec4};
use std::f32::consts::PI;

const RAYS: usize = 192;

/// What sets a genus apart. Lengths are shares of a layer's size.
struct Form {
    /// Of the map's heaps, fractal and streaks.
    channels: [f32; 3],
    /// How much narrower a cloud is at the layer's top, in deviations of the map; and 1 if it has an anvil.
    taper: f32,
    anvil: f32,
    /// The height of billows, and the length after which they repeat.
    billows: [f32; 2],
    /// The height of those on the base.
    relief: f32,
    /// Over which it goes from clear to dense.
    softness: f32,
    /// How much its thickness varies.
    unevenness: f32,
    /// Its share of the steps.
    steps: f32,
    /// Deviations by which it must grow, since its soft edge hides nothing.
    fringe: f32,
}

fn form(genus: Genus) -> Form {
    let new = |channels, [taper, anvil]: [f32; 2], billows, [relief, softness, unevenness, steps, fringe]: [f32; 5]| {
        Form { channels, taper, anvil, billows, relief, softness, unevenness, steps, fringe }
    };
    match genus {
        Genus::Cumulus => new([1.0, 0.0, 0.0], [2.6, 0.0], [0.024, 0.62], [0.005, 0.022, 0.0, 1.0, 0.15]),
        Genus::ToweringCumulus => new([1.0, 0.0, 0.0], [2.1, 0.0], [0.026, 0.72], [0.004, 0.008, 0.0, 1.0, 0.1]),
        Genus::Cumulonimbus => new([1.0, 0.0, 0.0], [1.2, 1.0], [0.024, 0.6], [0.011, 0.005, 0.0, 1.0, -0.08]),
        Genus::Stratus => new([0.0, 1.0, 0.0], [1.5, 0.0], [0.018, 1.5], [0.012, 0.1, 0.25, 0.85, 0.55]),
        Genus::Stratocumulus => new([0.9, 0.35, 0.0], [2.4, 0.0], [0.028, 0.9], [0.028, 0.055, 0.32, 0.7, 0.3]),
        Genus::Nimbostratus => new([0.0, 1.0, 0.0], [2.5, 0.0], [0.025, 0.9], [0.03, 0.06, 0.3, 0.6, 0.15]),
        Genus::Altocumulus => new([0.9, 0.3, 0.25], [1.8, 0.0], [0.03, 1.0], [0.02, 0.075, 0.22, 0.3, 0.45]),
        Genus::Altostratus => new([0.0, 0.9, 0.4], [0.0, 0.0], [0.008, 0.6], [0.0, 0.75, 0.0, 0.0, 0.65]),
        Genus::Cirrus => new([0.0, 0.0, 1.0], [0.0, 0.0], [0.012, 0.7], [0.0, 0.7, 0.0, 0.0, 0.95]),
    }
}

/// How far the last gaps in a layer have closed.
pub fn closure(cover: f32) -> f32 {
    super::smoothstep(0.88, 1.0, cover)
}

/// The optical depth of a typical cloud of a layer, from top to base.
pub fn mean_depth(layer: &CloudLayer) -> Option<f32> {
    let (form, cover) = (form(layer.genus?), layer.cover as f32);
    let filled = (1.0 - form.unevenness) * (0.4 + 0.5 * cover.powi(4)) * (0.55 / form.softness).min(1.0);
    Some((layer.depth? * layer.density?) as f32 * filled)
}

/// `Layer` in `lib/clouds.wesl`, in metres.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Layer {
    pub base: f32,
    pub depth: f32,
    map_scale: f32,
    density: f32,
    channels: Vec4,
    map_offset: Vec2,
    threshold: f32,
    taper: f32,
    billow: f32,
    billow_scale: f32,
    softness: f32,
    anvil: f32,
    billow_offset: Vec3,
    pub steps: f32,
    /// Exposed: lux from the key light, and nits from above and below.
    key: Vec3,
    pub relief: f32,
    above: Vec3,
    unevenness: f32,
    below: Vec3,
    /// How far to look for its own shadow.
    reach: f32,
    /// 1 if light can only enter from above; 0 for clouds that stand apart.
    sheet: f32,
    /// How much its density varies from place to place.
    mottling: f32,
    /// Half the width of its shadow's edge.
    penumbra: f32,
    /// At 1, a core with no gaps runs through it.
    closed: f32,
}

/// The value that a share of a normal distribution lies above, by the logistic approximation.
fn quantile(share: f32) -> f32 {
    let plain = ((1.0 - share).max(1e-9) / share.max(1e-9)).ln() / 1.7;
    plain.clamp(-5.5, 6.0)
}

fn map_at(place: DVec2, channels: Vec4) -> f32 {
    let texel = (place.fract_gl() * MAP_SIDE as f64).as_uvec2() % MAP_SIDE as u32;
    MAP[texel.y as usize * MAP_SIDE + texel.x as usize].dot(channels)
}

/// Rays spread evenly over the sky above 22 degrees, as metres aside for each metre up.
fn dome() -> impl Iterator<Item = DVec2> {
    (0..RAYS).map(|ray| {
        let rise = 1.0 - 0.625 * (ray as f64 + 0.5) / RAYS as f64;
        DVec2::from_angle(ray as f64 * 2.399_963) * (1.0 - rise * rise).sqrt() / rise
    })
}

/// Of some random places on the map, the one around which the sky is most like the whole. A camera sees few
/// clouds from below, and would otherwise often stand under a gap or a cluster.
fn typical_place(channels: Vec4, seed: u64) -> DVec2 {
    let rays: Vec<_> = dome().collect();
    let oddness = |place: &DVec2| {
        let at_height = |height: f64| {
            let values: Vec<_> =
                rays.iter().map(|ray| map_at(*place + *ray * height / f64::from(FEATURES), channels)).collect();
            let found =
                |share: f32| values.iter().filter(|value| **value > quantile(share)).count() as f32 / RAYS as f32;
            [0.2, 0.45, 0.75].map(|share| (found(share) - share).powi(2)).iter().sum::<f32>()
        };
        ([0.2, 0.5, 1.2].map(at_height).iter().sum::<f32>() * 1e6) as u32
    };
    (0..48)
        .map(|index| DVec2::from([0, 1].map(|axis| chance([seed, index, axis]))))
        .min_by_key(oddness)
        .unwrap_or_default()
}

impl Form {
    /// The deviations by which the threshold must rise for the sky over `place` to have its cover exactly.
    /// Heights are in periods of the map. Only a layer with sides is looked at above its base.
    fn correction(&self, place: DVec2, channels: Vec4, [base, depth]: [f64; 2], cover: f32) -> f32 {
        let along = |ray: DVec2| {
            let at = |share: f64| {
                map_at(place + ray * (base + depth * share), channels)
                    - self.taper * (share * (0.42 + 0.5 * share)) as f32
            };
            [0.08, 0.2, 0.35, 0.55].map(at).into_iter().fold(f32::MIN, f32::max)
        };
        let mut values: Vec<f32> = dome().map(along).collect();
        values.sort_by(|a, b| b.total_cmp(a));
        let cover = cover.clamp(0.04, 0.96);
        let (index, rest) = ((cover * RAYS as f32) as usize, (cover * RAYS as f32).fract());
        (values[index - 1] + (values[index] - values[index - 1]) * rest - quantile(cover)).clamp(-0.8, 0.8)
    }
}

impl Sky {
    fn layer(&self, name: &str, given: &CloudLayer, steps: u32) -> Option<Layer> {
        let (genus, size, cover) = (given.genus?, given.size?, given.cover as f32);
        let (form, base, depth, length) = (form(genus), given.base? as f32, given.depth? as f32, size as f32);
        let name = name.split('~').next().unwrap_or(name);
        let seed = twox_hash::XxHash3_128::oneshot(name.as_bytes()) as u64 ^ u64::from(self.seed);
        // Wind grows with height, and billows slowly rise through a cloud.
        let history = &self.past.history;
        let drift = history.cloud_drift * (1.6 + 0.15 * f64::from(genus as u8));
        let place = self.eye.xz() - drift;
        let (period, billow_period) = (size * f64::from(FEATURES), size * f64::from(form.billows[1]));
        let channels = Vec3::from(form.channels).normalize().extend(0.0);
        let (home, steps) = (typical_place(channels, seed), (form.steps * steps as f32).round());
        // The first sky over the origin is fitted to the cover. Clouds that drift in are as they come.
        let heights = [base, if steps > 0.0 { depth } else { 0.0 }].map(|height| f64::from(height) / period);
        let fitted = form.correction(home, channels, heights, cover)
            * super::smoothstep(2.0, 0.0, (drift.length() / size) as f32);
        // Drawn as a sheet, a deep layer has a sharper edge.
        let fringe = if steps == 0.0 && form.steps > 0.0 { 0.3 * form.fringe } else { form.fringe };
        let lapse = self.settings.rate * (self.weather.wind.speed + 0.5) / size;
        // Metres for each deviation of the map.
        let spread = 0.2 * length;
        let (top, bottom) = (self.daylight.level(base + depth), self.daylight.level(base));
        let key = self.daylight.key_lux(base + 0.4 * depth) * top.through_clouds * top.through_fog;
        let beam =
            self.daylight.key_lux(0.0) * top.through_clouds * top.through_fog * self.daylight.key().toward.y.max(0.0);
        Some(Layer {
            base,
            depth,
            map_scale: period.recip() as f32,
            density: given.density? as f32,
            channels: channels * spread,
            map_offset: (place / period + home).fract_gl().as_vec2(),
            threshold: (quantile(cover.min(0.95)) - 3.5 * closure(cover) + fitted - fringe) * spread,
            taper: form.taper * spread,
            billow: form.billows[0] * length,
            billow_scale: billow_period.recip() as f32,
            softness: form.softness * length,
            anvil: form.anvil * spread,
            billow_offset: (DVec3::new(place.x, -0.8 * history.age, place.y) / billow_period).fract_gl().as_vec3(),
            steps,
            key: (key * self.exposure).into(),
            relief: (form.relief * length).min(0.2 * base + 10.0).min(0.25 * depth),
            above: ((top.arriving - beam).max(top.arriving * 0.03) * self.exposure / PI).into(),
            unevenness: form.unevenness,
            below: (bottom.rising * self.exposure / PI).into(),
            reach: depth.min(length),
            sheet: super::smoothstep(0.55, 1.0, cover),
            mottling: if genus == Genus::Cumulonimbus { 0.42 } else { 0.2 },
            // The edge of a cloud that grows within seconds, or races in a time-lapse, would
            // otherwise cross a scene in one frame.
            penumbra: 50.0
                + 10.0 * self.daylight.slant()
                + spread * (2.5 * self.weather.derived.pace + lapse).min(2.0) as f32,
            closed: closure(cover),
        })
    }

    /// Those with any cover, from the lowest.
    pub fn layers(&self, steps: u32) -> Vec<Layer> {
        let covering = self.weather.clouds.iter().filter(|(_, layer)| layer.cover > 1e-4);
        let mut layers: Vec<_> = covering.filter_map(|(name, layer)| self.layer(name, layer, steps)).collect();
        layers.sort_by(|a, b| a.base.total_cmp(&b.base));
        layers
    }
}
