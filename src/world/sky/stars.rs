//! The stars that the naked eye can see. data/README.md describes the catalogue.

use glam::{Vec3, vec3};
use std::f32::consts::TAU;
use std::sync::LazyLock;

/// Lux from a star of visual magnitude 0 above the air (Allen, Astrophysical Quantities).
const MAGNITUDE_ZERO: f32 = 2.54e-6;
const SUN_COLOUR_INDEX: f32 = 0.65;

pub struct Star {
    /// J2000 equatorial.
    pub direction: Vec3,
    /// Lux above the air, in linear Rec. 709 in which the sun is white.
    pub illuminance: Vec3,
}

pub static STARS: LazyLock<Vec<Star>> = LazyLock::new(|| {
    let tints: [Vec3; 256] = std::array::from_fn(|code| tint(code as f32 / 50.0 - 0.5));
    let lux: [f32; 256] = std::array::from_fn(|code| MAGNITUDE_ZERO * 10f32.powf(-0.4 * (code as f32 / 30.0 - 1.5)));
    let star = |&[a0, a1, d0, d1, magnitude, colour]: &[u8; 6]| {
        let angles = [[a0, a1], [d0, d1]].map(|bytes| f32::from(i16::from_le_bytes(bytes)) * (TAU / 65536.0));
        let [(y, x), (z, radius)] = angles.map(f32::sin_cos);
        let illuminance = tints[usize::from(colour)] * lux[usize::from(magnitude)];
        Star { direction: vec3(x * radius, y * radius, z), illuminance }
    };
    include_bytes!("../../../data/stars.bin").as_chunks().0.iter().map(star).collect()
});

/// The colour of a B-V index, with a luminance of 1.
fn tint(colour_index: f32) -> Vec3 {
    let colour = planck(colour_index) / planck(SUN_COLOUR_INDEX);
    colour / colour.dot(crate::color::LUMINANCE)
}

/// Planck's law at the dominant wavelengths of the primaries, each up to a factor that white balance cancels.
fn planck(colour_index: f32) -> Vec3 {
    // Ballesteros 2012.
    let kelvin = 4600.0 * (1.0 / (0.92 * colour_index + 1.7) + 1.0 / (0.92 * colour_index + 0.62));
    let (nanometres, second_radiation_constant) = (vec3(611.0, 549.0, 464.0), 1.438_777e7);
    ((second_radiation_constant / (nanometres * kelvin)).exp() - 1.0).recip()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The star at a right ascension and declination in degrees.
    fn star_at(ascension: f32, declination: f32) -> &'static Star {
        let [(y, x), (z, radius)] = [ascension, declination].map(|angle| angle.to_radians().sin_cos());
        let place = vec3(x * radius, y * radius, z);
        STARS.iter().find(|star| star.direction.distance(place).to_degrees() < 0.01).unwrap()
    }

    #[test]
    fn the_catalogue_holds_the_naked_eye_stars() {
        assert!((8500..9500).contains(&STARS.len()));
        assert!(STARS.iter().all(|star| star.direction.is_normalized() && star.illuminance.min_element() > 0.0));
    }

    #[test]
    fn sirius_has_its_place_and_illuminance() {
        assert!((star_at(101.287, -16.716).illuminance.y / 9.7e-6 - 1.0).abs() < 0.05);
    }

    #[test]
    fn betelgeuse_is_redder_than_the_sun_and_rigel_bluer() {
        let [betelgeuse, rigel] = [star_at(88.793, 7.407), star_at(78.634, -8.202)].map(|star| star.illuminance);
        assert!(betelgeuse.x > 1.5 * betelgeuse.z && rigel.z > 1.5 * rigel.x);
        assert!(tint(SUN_COLOUR_INDEX).abs_diff_eq(Vec3::ONE, 1e-6));
    }
}
