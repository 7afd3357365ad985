//! Where shadow rays aim in an environment map. See `trace/surround.wesl`.

use crate::assets::{EnvironmentMap, mipmaps};
use crate::color::LUMINANCE;
use crate::error::Result;
use crate::gpu::{Bindings, Gpu, TextureDesc, table_size};
use crate::render::sky::light::Kept;

/// As in the shader.
const STRATA: usize = 256;
const WIDEST: u32 = 512;
/// With less of its light above its mean, a map is found well enough by the rays that surfaces draw.
const LEAST_SHARE: f32 = 0.12;

/// The size of the table of densities, and both tables.
type Tables = ([u32; 2], Bindings);

#[derive(Default)]
pub struct Surrounds(Kept<Option<Tables>>);

/// The place, from 0 to 1, at which running sums reach a share of their last.
fn inverse(sums: &[f32], share: f32) -> (usize, f32) {
    let wanted = share * sums[sums.len() - 1];
    let index = sums.partition_point(|sum| *sum <= wanted).min(sums.len() - 1);
    let before = index.checked_sub(1).map_or(0.0, |index| sums[index]);
    (index, (index as f32 + ((wanted - before) / (sums[index] - before)).min(0.999)) / sums.len() as f32)
}

fn running(values: impl Iterator<Item = f32>) -> Vec<f32> {
    let step = |sum: &mut f32, value| {
        *sum += value;
        Some(*sum)
    };
    values.scan(0.0, step).collect()
}

/// Only the light above the mean is aimed at, since surfaces find the rest (Karlík et al. 2019).
fn tables(gpu: &Gpu, map: &EnvironmentMap) -> Result<Option<Tables>> {
    // A coarser level than the first also covers what filtering spreads around a bright texel.
    let width = (map.size[0] / 2).min(WIDEST);
    let size = mipmaps::sizes(map.size).find(|size| size[0] <= width).unwrap_or([1; 2]);
    let texels: Vec<_> = map.samples(width).map(|it| (it.radiance.dot(LUMINANCE) / map.unit, it.solid_angle)).collect();
    let integral = |above: f32| {
        texels.iter().map(|(light, angle)| f64::from((light - above).max(0.0) * angle)).sum::<f64>() as f32
    };
    let mean = integral(0.0) / (4.0 * std::f32::consts::PI);
    let excess = integral(mean);
    if excess <= LEAST_SHARE * integral(0.0) {
        return Ok(None);
    }
    let densities: Vec<_> = texels.iter().map(|(light, _)| (light - mean).max(0.0) / excess).collect();
    let columns = size[0] as usize;
    let row = |(densities, texels): (&[f32], &[(f32, f32)])| running(densities.iter().map(|it| it * texels[0].1));
    let rows: Vec<_> = densities.chunks(columns).zip(texels.chunks(columns)).map(row).collect();
    let all = running(rows.iter().map(|row| row[columns - 1]));
    let sample = |index: usize| {
        let cell = [index % STRATA, index / STRATA].map(|number| number as f32);
        let share = |axis: usize| (cell[axis] + (cell[1 - axis] * 0.618_034 + 0.3).fract() * 0.99) / STRATA as f32;
        let (y, v) = inverse(&all, share(1));
        let (x, u) = inverse(&rows[y], share(0));
        [u, v, densities[y * columns + x], 0.0]
    };
    let samples: Vec<_> = (0..STRATA * STRATA).map(sample).collect();
    let table = |values: &[f32], words: usize, format| {
        let texture = gpu.texture(TextureDesc::uploaded(table_size(values.len() / words), format, 1));
        gpu.write(&texture, 0, bytemuck::cast_slice(values)).map(|()| texture)
    };
    let bindings = Bindings::default()
        .bind("surround_samples", &table(samples.as_flattened(), 4, wgpu::TextureFormat::Rgba32Uint)?)
        .bind("surround_densities", &table(&densities, 1, wgpu::TextureFormat::R32Uint)?);
    Ok(Some((size, bindings)))
}

impl Surrounds {
    /// None for a map that is even.
    pub fn tables(&mut self, gpu: &Gpu, map: &EnvironmentMap) -> Result<Option<Tables>> {
        self.0.get(&[&map.id.to_le_bytes()], || tables(gpu, map))
    }
}
