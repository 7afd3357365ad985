//! The tiling noise that shapes clouds, fog, puddles and snow. It has mean 0 and deviation 1.

use crate::weather::chance;
use glam::{IVec2, IVec3, Vec2, Vec3, Vec4, ivec2, ivec3, vec2};
use half::f16;
use rayon::prelude::*;
use std::sync::LazyLock;

pub const MAP_SIDE: usize = 512;
pub const BILLOW_SIDE: usize = 64;
/// Heaps across the map's first channel.
pub const FEATURES: i32 = 16;

/// Heaps, even fractal noise, streaks, and the heaps widened into anvils.
pub static MAP: LazyLock<Vec<Vec4>> = LazyLock::new(|| {
    let waves: Vec<_> =
        (0..9).map(|octave| Lattice::new([6, 12, 24, 48, 96, 192, 4, 16, 32][octave], octave)).collect();
    let [heaps, lumps] = [(FEATURES, 10), (FEATURES * 5 / 2, 11)].map(|(side, seed)| Lattice::new(side, seed));
    let texel = |index: usize| {
        let at = (vec2((index % MAP_SIDE) as f32, (index / MAP_SIDE) as f32) + 0.5) / MAP_SIDE as f32;
        let wave = std::array::from_fn::<_, 9, _>(|octave| waves[octave].gradient(at));
        let bent = at + vec2(wave[7], wave[2]) * 0.016 + vec2(wave[8], wave[3]) * 0.007;
        let (big, small) = (heaps.nearest(bent), lumps.nearest(bent));
        let fractal = 0.45 * wave[0] + wave[1] + 0.75 * wave[2] + 0.42 * wave[3] + 0.22 * wave[4] + 0.1 * wave[5];
        // Whole multiples keep it tiling.
        let sway = vec2(0.5 * wave[0], 2.2 * wave[6] + 0.6 * wave[0] + 0.12 * wave[7] + 0.03 * wave[8]);
        let combed = vec2(at.x, 7.0 * at.y + at.x) + sway * 0.16;
        let fibres: f32 = [(6, 0.7), (0, 0.7), (1, 0.6), (2, 0.45), (8, 0.35)]
            .iter()
            .map(|(octave, share)| waves[*octave].gradient(combed) * share)
            .sum();
        Vec4::new(
            0.4 * wave[0] + 0.5 * wave[1] - big - 0.42 * small + 0.16 * wave[3] + 0.07 * wave[4],
            fractal,
            fibres + 1.3 * wave[0] + 0.6 * wave[1] + 0.12 * wave[3] + 0.1 * wave[4],
            fractal,
        )
    };
    let map = standardised((0..MAP_SIDE * MAP_SIDE).into_par_iter().map(texel).collect());
    let anvils = widened(&widened(&map.iter().map(|texel| texel.x).collect::<Vec<_>>()));
    map.iter().zip(anvils).map(|(texel, anvil)| texel.with_w(anvil)).collect()
});

/// Spheres on spheres, as on a cauliflower (after Worley 1996).
pub static BILLOWS: LazyLock<Vec<f16>> = LazyLock::new(|| {
    let octaves = [(4, 1.0_f32), (8, 0.55), (15, 0.3), (26, 0.15)].map(|(side, share)| (side, share, spheres(side)));
    let sum =
        |index: usize| Vec4::splat(octaves.iter().map(|(_, share, squared)| -share * squared[index].sqrt()).sum());
    standardised((0..BILLOW_SIDE.pow(3)).map(sum).collect()).iter().map(|value| f16::from_f32(value.x)).collect()
});

/// The upper envelope of a parabola on each texel, along rows. The result is transposed.
fn widened(map: &[f32]) -> Vec<f32> {
    let highest = |index: usize| {
        let (row, column) = (&map[index % MAP_SIDE * MAP_SIDE..][..MAP_SIDE], index / MAP_SIDE);
        let at = |step: usize| row[(column + MAP_SIDE + step - 20) % MAP_SIDE] - ((step as f32 - 20.0) / 12.0).powi(2);
        (0..=40).map(at).fold(f32::MIN, f32::max)
    };
    (0..map.len()).into_par_iter().map(highest).collect()
}

fn standardised(mut values: Vec<Vec4>) -> Vec<Vec4> {
    let mean = |term: &dyn Fn(Vec4) -> Vec4| {
        values.iter().map(|value| term(*value).as_dvec4()).sum::<glam::DVec4>().as_vec4() / values.len() as f32
    };
    let middle = mean(&|value| value);
    let deviation = mean(&|value| (value - middle) * (value - middle)).powf(0.5);
    values.iter_mut().for_each(|value| *value = (*value - middle) / deviation);
    values
}

/// For each texel of the volume, the squared distance in cells to the nearest of one point in each cell.
fn spheres(side: i32) -> Vec<f32> {
    let (texels, mut nearest) = (BILLOW_SIDE as i32, vec![1.2_f32; BILLOW_SIDE.pow(3)]);
    let cell_size = texels as f32 / side as f32;
    let reach = (1.1 * cell_size).ceil() as i32;
    for cell in 0..side.pow(3) {
        let shift = Vec3::from([0, 1, 2].map(|axis| chance([side as u64, cell as u64, axis]) as f32));
        let point = (ivec3(cell % side, cell / side % side, cell / side / side).as_vec3() + shift) * cell_size;
        for (z, y) in (-reach..=reach).flat_map(|z| (-reach..=reach).map(move |y| (z, y))) {
            for x in -reach..=reach {
                let texel = point.as_ivec3() + ivec3(x, y, z);
                let place = (texel & (texels - 1)).dot(IVec3::new(1, texels, texels * texels)) as usize;
                nearest[place] = nearest[place].min(texel.as_vec3().distance_squared(point) / (cell_size * cell_size));
            }
        }
    }
    nearest
}

/// A random point of the unit square for each cell of a grid that tiles the unit square.
struct Lattice(i32, Vec<Vec2>);

impl Lattice {
    fn new(side: i32, seed: usize) -> Self {
        let point = |cell| Vec2::from([0, 1].map(|axis| chance([seed as u64 + 100, cell as u64, axis]) as f32));
        Self(side, (0..side * side).map(point).collect())
    }

    fn point(&self, cell: IVec2) -> Vec2 {
        self.1[cell.rem_euclid(IVec2::splat(self.0)).dot(ivec2(1, self.0)) as usize]
    }

    /// Perlin's noise.
    fn gradient(&self, at: Vec2) -> f32 {
        let (cell, inside) = ((at * self.0 as f32).floor().as_ivec2(), (at * self.0 as f32).fract_gl());
        let slope = |x, y| (self.point(cell + ivec2(x, y)) * 2.0 - 1.0).dot(inside - ivec2(x, y).as_vec2());
        let eased = inside * inside * inside * (inside * (inside * 6.0 - 15.0) + 10.0);
        let [left, right] = [0, 1].map(|x| slope(x, 0) + (slope(x, 1) - slope(x, 0)) * eased.y);
        left + (right - left) * eased.x
    }

    /// The distance to the nearest point, in cells.
    fn nearest(&self, at: Vec2) -> f32 {
        let at = at * self.0 as f32;
        let cells = (0..9).map(|index| at.floor().as_ivec2() + ivec2(index % 3, index / 3) - 1);
        cells.map(|cell| (cell.as_vec2() + self.point(cell)).distance_squared(at)).fold(f32::MAX, f32::min).sqrt()
    }
}
