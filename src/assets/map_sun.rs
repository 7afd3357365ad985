//! The sun in an environment map, taken out so that it can be a light.

use super::environment::{EnvironmentMap, Texel};
use crate::color::LUMINANCE;
use glam::Vec3;
use std::sync::Arc;

/// The cosines of 4 and 8 degrees: the cone that holds the sun with its glare, and the ring of sky around that.
const CONE: f32 = 0.997_564;
const RING: f32 = 0.990_268;
/// It is distinct if it outshines the ring this many times, and gives this share of the lux of all the rest.
const LEAST_CONTRAST: f32 = 30.0;
const LEAST_SHARE: f32 = 0.5;

pub struct MapSun {
    pub toward: Vec3,
    pub lux: Vec3,
    /// The map without it.
    pub rest: Arc<EnvironmentMap>,
}

pub fn extract(map: &EnvironmentMap) -> Option<MapSun> {
    let coarse: Vec<_> = map.samples(256).collect();
    let brightest = coarse.iter().max_by(|a, b| a.radiance.dot(LUMINANCE).total_cmp(&b.radiance.dot(LUMINANCE)))?;
    let ring = coarse.iter().filter(|texel| (RING..CONE).contains(&texel.toward.dot(brightest.toward)));
    let (sum, angle) = ring.fold((0.0, 1e-9), |(sum, angle), it| {
        (sum + it.radiance.dot(LUMINANCE) * it.solid_angle, angle + it.solid_angle)
    });
    let ceiling = 3.0 * sum / angle;
    let excess = |texel: &Texel| match texel.toward.dot(brightest.toward) > CONE {
        true => texel.radiance * (1.0 - ceiling / texel.radiance.dot(LUMINANCE).max(1e-30)).max(0.0),
        false => Vec3::ZERO,
    };
    let [own, all] = [&excess as &dyn Fn(&_) -> Vec3, &|texel: &Texel| texel.radiance]
        .map(|light| coarse.iter().map(|texel| light(texel).dot(LUMINANCE) * texel.solid_angle).sum::<f32>());
    let outshines = brightest.radiance.dot(LUMINANCE) > LEAST_CONTRAST * sum / angle;
    // Even light gives a quarter of its integral as lux.
    if !outshines || own <= LEAST_SHARE * (all - own) / 4.0 || brightest.toward.y < -0.02 {
        return None;
    }
    let (mut toward, mut lux) = (Vec3::ZERO, Vec3::ZERO);
    let take = |texel| {
        let taken = excess(&texel);
        lux += taken * texel.solid_angle;
        toward += texel.toward * taken.dot(LUMINANCE) * texel.solid_angle;
        texel.radiance - taken
    };
    let rest = Arc::new(EnvironmentMap::new(map.size, map.samples(u32::MAX).map(take).collect()));
    Some(MapSun { toward: toward.try_normalize()?, lux, rest })
}
