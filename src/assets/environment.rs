//! Equirectangular environment maps.

use super::map_sun::{self, MapSun};
use super::mipmaps;
use super::texture::MAX_SIDE;
use crate::error::{Error, Result};
use glam::{Vec3, Vec4, vec3};
use half::f16;
use half::slice::HalfFloatSliceExt;
use image::ImageDecoder;
use rayon::prelude::*;
use std::f32::consts::{PI, TAU};
use std::io::Cursor;
use std::path::Path;
use std::sync::OnceLock;

/// Smaller maps are enlarged, since filtering treats each texel as one direction.
const LEAST_SIZE: [u32; 2] = [64, 32];

pub struct EnvironmentMap {
    pub id: u64,
    pub size: [u32; 2],
    /// RGBA of every level, largest first, in multiples of `unit`.
    pub texels: Vec<f16>,
    /// Nits. It puts the brightest texel near the top of the half-float range, so that no sun is clipped.
    pub unit: f32,
    sun: OnceLock<Option<MapSun>>,
}

pub struct Texel {
    pub toward: Vec3,
    pub solid_angle: f32,
    pub radiance: Vec3,
}

impl EnvironmentMap {
    pub fn load(path: &Path) -> Result<Self> {
        let bytes = crate::text::read_bytes(path, 4 << 30)?;
        let decoded = match &bytes[..] {
            [0x76, 0x2f, 0x31, 0x01, ..] => decode_exr(&bytes),
            [b'#', b'?', ..] => decode_radiance(&bytes),
            _ => Err("an environment map must be a Radiance .hdr or an OpenEXR .exr file".into()),
        };
        let (size, radiance) = decoded.map_err(|cause| Error::in_file(path, cause))?;
        if size[0] >= LEAST_SIZE[0] && size[1] >= LEAST_SIZE[1] {
            return Ok(Self::new(size, radiance));
        }
        let larger = [0, 1].map(|axis| LEAST_SIZE[axis].next_multiple_of(size[axis]));
        let texel = |index: u32| {
            radiance
                [(index / larger[0] * size[1] / larger[1] * size[0] + index % larger[0] * size[0] / larger[0]) as usize]
        };
        Ok(Self::new(larger, (0..larger[0] * larger[1]).map(texel).collect()))
    }

    /// Samples a function of direction.
    pub fn from_fn(size: [u32; 2], radiance: impl Fn(Vec3) -> Vec3 + Sync) -> Self {
        let (turns, tilts) = (angles(size[0], TAU, -PI), angles(size[1], PI, 0.0));
        let mut level = bytemuck::zeroed_vec(turns.len() * tilts.len());
        level.par_chunks_mut(turns.len()).zip(tilts).for_each(|(row, (across, up))| {
            for (texel, (sin, cos)) in row.iter_mut().zip(&turns) {
                *texel = radiance(vec3(cos * across, up, sin * across));
            }
        });
        Self::new(size, level)
    }

    /// The texels of the largest level that is at most `width` across.
    pub fn samples(&self, width: u32) -> impl Iterator<Item = Texel> {
        let larger = mipmaps::sizes(self.size).take_while(|size| size[0] > width);
        let start: usize = larger.map(|size| 4 * size[0] as usize * size[1] as usize).sum();
        let [columns, rows] = mipmaps::sizes(self.size).find(|size| size[0] <= width).unwrap_or([1, 1]);
        let (turns, tilts) = (angles(columns, TAU, -PI), angles(rows, PI, 0.0));
        let texels = self.texels[start..].as_chunks::<4>().0.iter().take(turns.len() * tilts.len()).enumerate();
        texels.map(move |(index, color)| {
            let ((sin, cos), (across, up)) = (turns[index % turns.len()], tilts[index / turns.len()]);
            Texel {
                toward: vec3(cos * across, up, sin * across),
                solid_angle: across * TAU * PI / (columns * rows) as f32,
                radiance: vec3(color[0].into(), color[1].into(), color[2].into()) * self.unit,
            }
        })
    }

    /// None unless it has a distinct one.
    pub fn sun(&self) -> Option<&MapSun> {
        self.sun.get_or_init(|| map_sun::extract(self)).as_ref()
    }

    pub(super) fn new(size: [u32; 2], mut level: Vec<Vec3>) -> Self {
        let values: &mut [f32] = bytemuck::cast_slice_mut(&mut level);
        // Positive floats are in the order of their bits, and a maximum of whole numbers is vectorised.
        let bits = values.iter().map(|value| if value.is_finite() { value.to_bits() as i32 } else { 0 });
        let peak = f32::from_bits(bits.fold(0, i32::max) as u32).max(1e-30);
        let unit = (peak / 32768.0).log2().ceil().exp2();
        // NaN and negative values become black, and infinity the brightest finite value.
        values.iter_mut().for_each(|value| *value = if *value > 0.0 { value.min(peak) / unit } else { 0.0 });

        let mut texels = bytemuck::zeroed_vec::<f16>(mipmaps::texel_count(size) * 4);
        let (mut rest, mut from) = (&mut texels[..], size);
        for to in mipmaps::sizes(size) {
            if to != from {
                (level, from) = (halve(&level, from, to), to);
            }
            let halves;
            (halves, rest) = rest.split_at_mut(level.len() * 4);
            halves.par_chunks_mut(4096).zip(level.par_chunks(1024)).for_each(|(halves, colors)| {
                let padded: Vec<Vec4> = colors.iter().map(|color| color.extend(1.0)).collect();
                halves.convert_from_f32_slice(bytemuck::cast_slice(&padded));
            });
        }
        Self { id: super::unique_id(), size, texels, unit, sun: OnceLock::new() }
    }
}

/// The sine and cosine at the middle of each of some equal parts of a span.
fn angles(count: u32, span: f32, start: f32) -> Vec<(f32, f32)> {
    (0..count).map(|index| (((index as f32 + 0.5) / count as f32 + start / span) * span).sin_cos()).collect()
}

/// A tent filter weighted by solid angle, which keeps both the power of a small sun and its place.
fn halve(source: &[Vec3], from: [u32; 2], to: [u32; 2]) -> Vec<Vec3> {
    let taps = |index: u32, axis: usize| {
        let ratio = from[axis] as f32 / to[axis] as f32;
        let centre = (index as f32 + 0.5) * ratio - 0.5;
        let reach = (centre - ratio).floor() as i32 + 1..(centre + ratio).ceil() as i32;
        reach.map(move |tap| (tap, (1.0 - (tap as f32 - centre).abs() / ratio) / ratio))
    };
    let width = from[0] as usize;
    let wrapped = |x| taps(x, 0).map(|(tap, weight)| (tap.rem_euclid(width as i32) as usize, weight)).collect();
    let columns: Vec<Vec<(usize, f32)>> = (0..to[0]).map(wrapped).collect();
    let mut target = bytemuck::zeroed_vec::<Vec3>(to[0] as usize * to[1] as usize);
    target.par_chunks_mut(to[0] as usize).enumerate().for_each(|(y, row)| {
        let (mut sums, mut total) = (vec![0.0_f32; width * 3], 0.0);
        for (tap, weight) in taps(y as u32, 1) {
            let tap = tap.clamp(0, from[1] as i32 - 1) as usize;
            let weight = weight * ((tap as f32 + 0.5) / from[1] as f32 * PI).sin();
            let values: &[f32] = bytemuck::cast_slice(&source[tap * width..][..width]);
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
            total += weight;
        }
        let sums: &[Vec3] = bytemuck::cast_slice(&sums);
        for (texel, taps) in row.iter_mut().zip(&columns) {
            *texel = taps.iter().map(|(x, weight)| sums[*x] * *weight).sum::<Vec3>() / total;
        }
    });
    target
}

type Decoded = Result<([u32; 2], Vec<Vec3>), Box<dyn std::error::Error>>;

fn checked(size: [usize; 2]) -> Result<[u32; 2], String> {
    match size.iter().all(|side| (1..=MAX_SIDE as usize).contains(side)) {
        true => Ok(size.map(|side| side as u32)),
        false => Err(format!("{}x{} is outside the limit of {MAX_SIDE} texels a side", size[0], size[1])),
    }
}

fn decode_radiance(bytes: &[u8]) -> Decoded {
    let decoder = image::codecs::hdr::HdrDecoder::new_nonstrict(Cursor::new(bytes))?;
    let size = checked(<[u32; 2]>::from(decoder.dimensions()).map(|side| side as usize))?;
    let mut values = vec![0.0_f32; size[0] as usize * size[1] as usize * 3];
    decoder.read_image(bytemuck::cast_slice_mut(&mut values))?;
    Ok((size, bytemuck::cast_vec(values)))
}

fn decode_exr(bytes: &[u8]) -> Decoded {
    use exr::prelude::*;
    for header in MetaData::read_from_buffered(bytes, false)?.headers {
        checked([header.layer_size.0, header.layer_size.1])?;
    }
    let reader = read().no_deep_data().largest_resolution_level().rgb_channels(
        |size, _| (size.width(), vec![Vec3::ZERO; size.area()]),
        |(width, texels), at, (r, g, b): (f32, f32, f32)| texels[at.y() * *width + at.x()] = vec3(r, g, b),
    );
    let layer = reader.first_valid_layer().all_attributes().pedantic().from_buffered(Cursor::new(bytes))?.layer_data;
    Ok((checked([layer.size.0, layer.size.1])?, layer.channel_data.pixels.1))
}
