//! Repeatable random numbers and noise.

use glam::{IVec3, Vec2, Vec3, ivec3, vec3};
use std::f32::consts::TAU;

/// Successive turns by this angle never line up.
pub const GOLDEN_ANGLE: f32 = 2.399_963;

pub struct Random(u32);

impl Random {
    pub fn new(seed: u32) -> Self {
        Self(hash(seed))
    }

    /// A sequence that can be drawn on freely without moving this one.
    pub fn fork(&mut self) -> Self {
        self.0 = self.0.wrapping_add(1);
        Self::new(!self.0)
    }

    pub fn range(&mut self, low: f32, high: f32) -> f32 {
        self.0 = self.0.wrapping_add(1);
        low + (high - low) * (hash(self.0) as f32 / u32::MAX as f32)
    }

    pub fn around(&mut self, reach: f32) -> f32 {
        self.range(-reach, reach)
    }

    pub fn direction(&mut self) -> Vec3 {
        on_sphere(self.range(0.0, TAU), self.around(1.0))
    }

    /// A multiplier of foliage colour, from darker and bluer to lighter and yellower.
    pub fn tint(&mut self, reach: f32) -> Vec3 {
        (1.0 + vec3(1.0, 0.3, -0.5) * self.around(reach)) * (1.0 + self.around(reach))
    }
}

/// The unit vector with this bearing and height.
pub fn on_sphere(angle: f32, y: f32) -> Vec3 {
    let flat = Vec2::from_angle(angle) * (1.0 - y * y).sqrt();
    vec3(flat.x, y, flat.y)
}

/// Smooth noise from -1 to 1, with features a unit apart.
pub fn noise(point: Vec3) -> f32 {
    let (cell, within) = (point.floor().as_ivec3(), point - point.floor());
    let ease = within * within * (3.0 - 2.0 * within);
    let value = |at: IVec3| hash(at.dot(ivec3(1, 1_013, 1_000_003)) as u32) as i32 as f32 / i32::MAX as f32;
    let mix = |from: f32, to: f32, by: f32| from + (to - from) * by;
    let row = |y, z| mix(value(cell + ivec3(0, y, z)), value(cell + ivec3(1, y, z)), ease.x);
    mix(mix(row(0, 0), row(1, 0), ease.y), mix(row(0, 1), row(1, 1), ease.y), ease.z)
}

/// Noise from -1 to 1 that repeats over the unit square, with this many features each way (powers of two).
pub fn tiled_noise(uv: Vec2, [columns, rows]: [u32; 2]) -> f32 {
    let point = (uv + 1.0) * Vec2::new(columns as f32, rows as f32);
    let cell = point.as_uvec2();
    let within = point - cell.as_vec2();
    let ease = within * within * (3.0 - 2.0 * within);
    let index = |x, y| ((cell.x + x) & (columns - 1)) + ((cell.y + y) & (rows - 1)) * 1_013 + columns * 1_000_003;
    let value = |x, y| hash(index(x, y)) as i32 as f32 / i32::MAX as f32;
    let row = |y| value(0, y) * (1.0 - ease.x) + value(1, y) * ease.x;
    row(0) * (1.0 - ease.y) + row(1) * ease.y
}

fn hash(seed: u32) -> u32 {
    let round = |bits: u32| (bits ^ (bits >> 15)).wrapping_mul(0x2c1b_3c6d);
    round(round(round(seed.wrapping_add(0x9e37_79b9))))
}
