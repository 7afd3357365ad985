//! Small functions that glam lacks.

use glam::{DAffine3, DMat4, Vec4};

pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// A transform as shaders apply it: by three dot products.
pub fn rows(transform: DAffine3) -> [Vec4; 3] {
    [0, 1, 2].map(|row| DMat4::from(transform).row(row).as_vec4())
}
