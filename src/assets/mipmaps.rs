//! Mipmaps of 8-bit textures, averaged in linear light.

use super::texture::Content;
use crate::color::{linear_to_srgb, srgb_to_linear};
use std::sync::LazyLock;

type Texel = [u8; 4];

/// Linear light in 12 bits tells all sRGB values apart, and four of them fit in 16 bits.
const WHITE: f64 = 4095.0;
static TO_LINEAR: LazyLock<[u16; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| (srgb_to_linear(byte as f64 / 255.0) * WHITE).round() as u16));
static TO_SRGB: LazyLock<[u8; 4096]> =
    LazyLock::new(|| std::array::from_fn(|light| (linear_to_srgb(light as f64 / WHITE) * 255.0).round() as u8));

/// The size of every level, largest first.
pub fn sizes(size: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
    std::iter::successors(Some(size), |size| (*size != [1, 1]).then(|| size.map(|side| (side / 2).max(1))))
}

fn area(size: [u32; 2]) -> usize {
    size[0] as usize * size[1] as usize
}

pub fn texel_count(size: [u32; 2]) -> usize {
    sizes(size).map(area).sum()
}

/// A linear value as an sRGB byte.
pub fn encoded(light: f32) -> u8 {
    TO_SRGB[((light * 4095.0 + 0.5) as usize).min(4095)]
}

/// Fills in the levels that follow the first.
pub fn fill(texels: &mut [Texel], size: [u32; 2], content: Content) {
    let (to_linear, to_srgb) = (&*TO_LINEAR, &*TO_SRGB);
    let light = |quad: [Texel; 4], channel: usize| quad.map(|texel| u32::from(to_linear[usize::from(texel[channel])]));
    let color = |quad: [Texel; 4]| {
        let mean = |channel| to_srgb[((light(quad, channel).iter().sum::<u32>() + 2) / 4) as usize & 4095];
        [mean(0), mean(1), mean(2), average(quad)[3]]
    };
    // Weighting by alpha keeps the colour of empty texels out of the edges.
    let covered = |quad: [Texel; 4]| {
        let weights = quad.map(|texel| u32::from(texel[3]) * 16 + 1);
        let share = 1.0 / weights.iter().sum::<u32>() as f32;
        let weighted =
            |channel| light(quad, channel).iter().zip(weights).map(|(light, weight)| light * weight).sum::<u32>();
        let mean = |channel| to_srgb[((weighted(channel) as f32 * share + 0.5) as usize).min(4095)];
        [mean(0), mean(1), mean(2), average(quad)[3]]
    };
    let mut rest = &mut *texels;
    for (from, to) in sizes(size).zip(sizes(size).skip(1)) {
        let (source, later) = rest.split_at_mut(area(from));
        match content {
            Content::Data => halve(source, from, later, to, average),
            Content::Normals { .. } => halve(source, from, later, to, roughened),
            Content::Color => halve(source, from, later, to, color),
            Content::Coverage { .. } => halve(source, from, later, to, covered),
        }
        rest = later;
    }
    if let Content::Coverage { cutoff: Some(cutoff) } = content {
        keep_coverage(texels, size, cutoff);
    }
}

/// Averages two channels at a time in the halves of a word.
fn average(quad: [Texel; 4]) -> Texel {
    let lanes = |shift: u32| {
        let sum: u32 = quad.iter().map(|texel| (u32::from_le_bytes(*texel) >> shift) & 0x00ff_00ff).sum();
        (((sum + 0x0002_0002) >> 2) & 0x00ff_00ff) << shift
    };
    (lanes(0) | lanes(8)).to_le_bytes()
}

/// The slopes that four normals lose as one go into its roughness, so highlights widen and do not sparkle (Toksvig 2005).
fn roughened(quad: [Texel; 4]) -> Texel {
    let mut mean = average(quad);
    let scatter = |channel: usize| {
        let values = quad.map(|texel| i32::from(texel[channel]));
        4 * values.iter().map(|value| value * value).sum::<i32>() - values.iter().sum::<i32>().pow(2)
    };
    // The mean square slope, over both axes, is GGX's alpha squared. Here both are in units of 255 to the fourth.
    let variance = (scatter(0) + scatter(1)) as f32 * (255.0 * 255.0 / 4.0);
    mean[2] = ((f32::from(mean[2]).powi(4) + variance).sqrt().sqrt() + 0.5) as u8;
    mean
}

fn halve(source: &[Texel], from: [u32; 2], target: &mut [Texel], to: [u32; 2], mean: impl Fn([Texel; 4]) -> Texel) {
    let ([width, height], [new_width, new_height]) = (from.map(|side| side as usize), to.map(|side| side as usize));
    // The two texels nearest the centre of a new one. An odd side drops its middle, so that nothing drifts.
    let pair = |index: usize, side: usize, new_side: usize| {
        let first = ((2 * index + 1) * side - new_side) / (2 * new_side);
        (first, (first + 1).min(side - 1))
    };
    for (y, row) in target.chunks_exact_mut(new_width).take(new_height).enumerate() {
        let (top, bottom) = pair(y, height, new_height);
        let (top, bottom) = (&source[top * width..][..width], &source[bottom * width..][..width]);
        if width.is_multiple_of(2) {
            let quads = top.as_chunks::<2>().0.iter().zip(bottom.as_chunks::<2>().0);
            row.iter_mut().zip(quads).for_each(|(texel, (&[a, b], &[c, d]))| *texel = mean([a, b, c, d]));
        } else {
            for (x, texel) in row.iter_mut().enumerate() {
                let (left, right) = pair(x, width, new_width);
                *texel = mean([top[left], top[right], bottom[left], bottom[right]]);
            }
        }
    }
}

/// Scales each level's alpha so that cut-outs do not thin with distance (Castaño 2010).
fn keep_coverage(mut texels: &mut [Texel], size: [u32; 2], cutoff: u8) {
    let mut share = None;
    for level_size in sizes(size) {
        let level;
        (level, texels) = texels.split_at_mut(area(level_size));
        let mut at_least = [0_usize; 256];
        level.iter().for_each(|texel| at_least[usize::from(texel[3])] += 1);
        (0..255).rev().for_each(|alpha| at_least[alpha] += at_least[alpha + 1]);
        let Some(share) = share else {
            share = Some(at_least[usize::from(cutoff)] as f64 / level.len() as f64);
            continue;
        };
        let wanted = (share * level.len() as f64).ceil() as usize;
        // A level that shows too much is better than one that shows nothing.
        let miss = |alpha: &u8| {
            let kept = at_least[usize::from(*alpha)];
            (kept == 0 && wanted > 0, kept.abs_diff(wanted), alpha.abs_diff(cutoff))
        };
        let scale = f32::from(cutoff) / f32::from((1..=255).min_by_key(miss).unwrap_or(cutoff));
        level.iter_mut().for_each(|texel| texel[3] = (f32::from(texel[3]) * scale + 0.5) as u8);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chain(size: [u32; 2], content: Content, texel: impl Fn(usize) -> Texel) -> Vec<Texel> {
        let mut texels: Vec<Texel> = (0..texel_count(size)).map(texel).collect();
        fill(&mut texels, size, content);
        texels
    }

    #[test]
    fn colours_average_in_linear_light_and_data_as_stored() {
        let stripes = |index: usize| [255 * (index % 2) as u8; 4];
        assert_eq!(chain([2, 2], Content::Color, stripes)[4], [188, 188, 188, 128]);
        assert_eq!(chain([2, 2], Content::Data, stripes)[4], [128; 4]);
    }

    #[test]
    fn flat_colours_survive_at_any_size() {
        for value in 0..=255 {
            assert!(chain([7, 3], Content::Color, |_| [value; 4]).iter().all(|texel| *texel == [value; 4]));
        }
    }

    #[test]
    fn thin_cut_outs_keep_their_colour_and_coverage() {
        let wires = |index: usize| if index.is_multiple_of(8) { [0, 200, 0, 255] } else { [255, 0, 0, 0] };
        let texels = chain([16, 16], Content::Coverage { cutoff: Some(128) }, wires);
        let wire = texels[16 * 16 + 8 * 8];
        assert!(wire[3] >= 128 && wire[1] >= 199 && wire[0] < 8, "{wire:?}");
    }
}
