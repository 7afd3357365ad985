//! Small functions that glam lacks, and random numbers.

use glam::{DAffine3, DMat4, Vec4};

pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// A transform as shaders apply it: by three dot products.
pub fn rows(transform: DAffine3) -> [Vec4; 3] {
    [0, 1, 2].map(|row| DMat4::from(transform).row(row).as_vec4())
}

/// Repeatable random numbers: SplitMix64 (Steele, Lea and Flood 2014).
#[derive(Clone, Copy)]
pub struct Chance(u64);

impl Chance {
    pub fn new(seed: &str) -> Self {
        Self(twox_hash::XxHash3_128::oneshot(seed.as_bytes()) as u64)
    }

    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// One of its many sequences.
    pub fn fork(self, number: u64) -> Self {
        Self(Self(self.0 ^ number).bits())
    }

    /// From 0, and under 1.
    pub fn uniform(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1_u64 << 53) as f64
    }

    pub fn normal(&mut self) -> f64 {
        (-2.0 * (1.0 - self.uniform()).ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }
}
