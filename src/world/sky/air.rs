//! What the air holds: four media that each thin with height, sized to give the visibility.

use super::atmosphere::{AEROSOL_SPECTRUM, Atmosphere, Gases, RAYLEIGH, SCALE_HEIGHTS};
use super::luminance;
use crate::scene::{Sky, Weather};
use glam::{DVec4, Vec2, Vec3A, Vec4};
use std::sync::Arc;

/// -ln 0.05: the optical depth at which a thing is lost to view.
const CONTRAST_DEPTH: f32 = 2.995_732;
/// Metres above the ground at which visibility holds.
const EYE_LEVEL: f32 = 2.0;
/// Per metre. Any more is water, and lies as fog does.
const MOST_AEROSOL: f32 = 1.2e-4;

#[derive(Debug)]
pub struct Air {
    pub atmosphere: Arc<Atmosphere>,
    /// Of the air with its high haze, the aerosol, the fog and the ground fog.
    pub scale_heights: Vec4,
    /// Extinction of the last two at the ground, per metre.
    pub fogs: Vec2,
    pub fog_color: Vec3A,
    /// As given, unless the ground fog or the air itself leaves less.
    pub visibility: f64,
}

impl Air {
    /// Without a sky, an environment map shows the clear air already.
    pub fn new(weather: &Weather, sky: Option<&Sky>, ground_albedo: Vec3A) -> Self {
        let (fog, wanted) = (&weather.fog, CONTRAST_DEPTH / weather.visibility as f32);
        let scale_heights = Vec4::new(SCALE_HEIGHTS[0], SCALE_HEIGHTS[1], fog.height as f32, fog.ground.height as f32);
        let at_eye_level = (-EYE_LEVEL / scale_heights).exp();
        let mut gases = Gases { ground_albedo, ..Gases::default() };
        let mut left = wanted - fog.ground.density as f32 * at_eye_level.w;
        let mut least = wanted - left;
        if let Some(sky) = sky {
            gases.rayleigh = RAYLEIGH * (-sky.altitude as f32 / SCALE_HEIGHTS[0]).exp();
            gases.haze = AEROSOL_SPECTRUM * sky.haze / SCALE_HEIGHTS[0];
            least += luminance(gases.rayleigh + gases.haze);
            let aerosol = (wanted - least).clamp(0.0, MOST_AEROSOL);
            (gases.aerosol, left) = (AEROSOL_SPECTRUM * aerosol, wanted - least - aerosol);
        } else {
            left -= CONTRAST_DEPTH / Weather::default().visibility as f32;
        }
        Self {
            atmosphere: Atmosphere::of(gases),
            scale_heights,
            fogs: Vec2::new(left.max(0.0) / at_eye_level.z, fog.ground.density as f32),
            fog_color: Vec3A::from(fog.color.rgb()).min(Vec3A::ONE),
            visibility: if least > wanted { (CONTRAST_DEPTH / least).into() } else { weather.visibility },
        }
    }

    /// Metres at the ground's density that a straight path amounts to in each medium, over a flat earth.
    /// Below the ground, the density is that at it. As `columns` in `lib/air.wesl`.
    pub fn columns(&self, height: f32, rise: f32, distance: f32) -> DVec4 {
        let (scales, from, gain) = (self.scale_heights.as_dvec4(), f64::from(height), f64::from(rise * distance));
        let above = |height: f64| scales * (-height.max(0.0) / scales).exp() - height.min(0.0);
        let gain = if gain.abs() < 1e-4 { 1e-4 } else { gain };
        (above(from) - above(from + gain)) / gain * f64::from(distance)
    }

    /// The optical depths of gas, dust and fog in some columns.
    pub fn depths(&self, columns: Vec4) -> [Vec3A; 3] {
        let Gases { rayleigh, haze, aerosol, .. } = self.atmosphere.gases;
        let fog = self.fogs.x * columns.z + self.fogs.y * columns.w;
        [rayleigh * columns.x, haze * columns.x + aerosol * columns.y, Vec3A::splat(fog)]
    }

    /// The optical depth of each fog from a height straight up.
    pub fn fog_above(&self, height: f32) -> Vec2 {
        let scales = Vec2::new(self.scale_heights.z, self.scale_heights.w);
        self.fogs * scales * (-height.max(0.0) / scales).exp()
    }
}
