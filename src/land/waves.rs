//! One octave of wind waves, which shaders lay over water at many scales.

use crate::assets::{Content, Model, Texture};
use crate::weather::chance;
use glam::{Vec2, Vec4};
use std::f32::consts::TAU;
use std::sync::{Arc, LazyLock};

const SIDE: usize = 256;
const WAVES: u64 = 140;
/// About how many waves it spans.
pub const WAVE_CYCLES: f32 = 18.0;
/// Its bytes reach this many times the root mean square of a slope. As in `lib/water.wesl`.
const STEEPEST: f32 = 2.5;

/// Slopes along and across the wind, now and a quarter of a period later. Waves run along +X.
pub fn wave_map() -> Arc<Model> {
    static MAP: LazyLock<Arc<Model>> = LazyLock::new(|| {
        let turns: Vec<_> = (0..SIDE).map(|step| Vec2::from_angle(TAU * step as f32 / SIDE as f32)).collect();
        let mut slopes = vec![Vec4::ZERO; SIDE * SIDE];
        for wave in 0..WAVES {
            let random = |draw: u64| chance([wave, draw, 77]) as f32;
            let heading = Vec2::from_angle(1.3 * (random(0) - random(1)));
            let cycles = (heading * WAVE_CYCLES * (1.5 * random(2) - 0.75).exp2()).round().as_ivec2();
            for (index, slope) in slopes.iter_mut().enumerate() {
                let phase = cycles.dot(glam::ivec2((index % SIDE) as i32, (index / SIDE) as i32))
                    + 97 * wave as i32 * wave as i32;
                let turn = turns[phase as usize % SIDE];
                *slope += Vec4::from((heading * turn.x, heading * turn.y));
            }
        }
        let scale = 127.5 / STEEPEST / (WAVES as f32 / 2.0).sqrt();
        let pixels: Vec<[u8; 4]> = slopes.iter().map(|slope| (slope * scale + 128.0).as_u8vec4().into()).collect();
        Arc::new(Model::of_textures(vec![Texture::of_pixels([SIDE as u32; 2], &pixels, Content::Data)]))
    });
    MAP.clone()
}
