//! The built-in studio: soft boxes in a grey dome, set for the default camera.

use super::EnvironmentMap;
use crate::scene::UpAxis;
use glam::{DVec3, Vec2, Vec3, vec2, vec3};

/// The illuminance of the light that gives the key box its shadow, in lux.
pub const KEY_LIGHT: Vec3 = vec3(1.6, 1.53, 1.42);
const KEY_ANGLES: (f64, f64) = (-25.0, 48.0);

struct Softbox {
    /// Azimuth and elevation, as of an orbit.
    angles: (f64, f64),
    /// Tangents of half its width and height.
    half_size: Vec2,
    nits: Vec3,
}

const SOFTBOXES: [Softbox; 5] = [
    Softbox { angles: KEY_ANGLES, half_size: vec2(0.36, 0.26), nits: vec3(3.6, 3.45, 3.2) },
    Softbox { angles: (95.0, 14.0), half_size: vec2(0.2, 0.5), nits: vec3(2.2, 2.35, 2.6) },
    Softbox { angles: (170.0, 36.0), half_size: vec2(0.42, 0.12), nits: vec3(4.6, 4.7, 5.0) },
    Softbox { angles: (255.0, 12.0), half_size: vec2(0.08, 0.48), nits: vec3(4.4, 4.3, 4.2) },
    Softbox { angles: (25.0, 4.0), half_size: vec2(0.5, 0.2), nits: vec3(0.5, 0.5, 0.5) },
];

/// From the scene toward the key light, with +Y up.
pub fn toward_key() -> DVec3 {
    UpAxis::Y.orbit_direction(KEY_ANGLES.0, KEY_ANGLES.1)
}

fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

fn dome(direction: Vec3) -> Vec3 {
    vec3(0.085, 0.085, 0.09).lerp(vec3(0.27, 0.285, 0.31), smoothstep(-0.75, 0.45, direction.y))
}

pub fn lighting() -> EnvironmentMap {
    let frames = SOFTBOXES.map(|softbox| {
        let toward = UpAxis::Y.orbit_direction(softbox.angles.0, softbox.angles.1).as_vec3();
        let right = Vec3::Y.cross(toward).normalize();
        (toward, right, toward.cross(right), softbox)
    });
    EnvironmentMap::from_fn([1024, 512], |direction| {
        let mut lit = Vec3::ZERO;
        for (toward, right, up, softbox) in &frames {
            if direction.dot(*toward) > 0.8 {
                let place = vec2(direction.dot(*right), direction.dot(*up)) / direction.dot(*toward);
                let outside = (place.abs() - softbox.half_size + 0.05).max(Vec2::ZERO).length() - 0.05;
                // Brighter in the middle, as a diffuser is.
                let falloff = 1.2 - 0.3 * (place / softbox.half_size).length_squared();
                lit += softbox.nits * (smoothstep(0.02, -0.02, outside) * falloff);
            }
        }
        dome(direction) + lit
    })
}

/// What the camera sees: the dome without its lamps.
pub fn backdrop() -> EnvironmentMap {
    EnvironmentMap::from_fn([2, 256], dome)
}
