//! How much two pictures differ, by FLIP (Andersson et al. 2020) and by their stored values.
//!
//! A mean over the picture cannot tell a small missing object from faint noise everywhere, and the worst pixel
//! cannot tell it from one moved edge sample. The score is the worst mean over any small window.

use crate::color::to_byte;
use crate::error::{Error, Kind, Result};
use crate::imaging::{Picture, analysis::rect_within};
use crate::scene::Compare;
use crate::world::Rect;
use glam::{Vec3, Vec4};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

const DEFAULT_THRESHOLD: f32 = 0.05;
/// The window's share of the picture, and its least side.
const WINDOW_SHARE: f64 = 0.001;
const LEAST_WINDOW: u32 = 3;
/// FLIP runs only on tiles with a change within its filters' reach.
const TILE: u32 = 128;
const REACH: u32 = 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Metrics {
    pub passed: bool,
    pub score: f32,
    pub threshold: f32,
    /// x, y, width and height of the window with the score.
    pub worst_region: [u32; 4],
    pub flip_mean: f32,
    pub flip_max: f32,
    /// In dB, with a peak of 1. Null for equal pictures.
    pub psnr: Option<f64>,
    pub max_error: f32,
    pub changed_pixels: u64,
    pub pixels: u64,
}

impl Metrics {
    pub fn failure(&self) -> Option<String> {
        let (score, threshold, [x, y, ..]) = (self.score, self.threshold, self.worst_region);
        let changed = self.changed_pixels;
        (!self.passed)
            .then(|| format!("the score is {score:.4}, over {threshold}, near pixel {x},{y}; {changed} pixels changed"))
    }
}

pub struct Comparison {
    pub metrics: Metrics,
    errors: Vec<f32>,
    expected: Picture,
}

impl Comparison {
    /// FLIP in the magma colours, over a ghost of the expected picture.
    pub fn heat_map(&self) -> Picture {
        let magma = nv_flip::magma_lut().to_vec();
        let pixel = |(index, error): (usize, &f32)| {
            let ghost = self.expected.flattened(index, 0.0).dot(crate::color::LUMINANCE) * 48.0;
            let heat = &magma[(error.sqrt() * 255.0).min(255.0) as usize * 3..];
            let [r, g, b] = [0, 1, 2].map(|channel| heat[channel].max(ghost as u8));
            [r, g, b, 255]
        };
        Picture::of_bytes(self.expected.size, self.errors.iter().enumerate().map(pixel))
    }
}

/// A pixel as stored, premultiplied so that colour under zero alpha does not count.
fn stored(picture: &Picture, index: usize) -> Vec4 {
    match (picture.objects.get(index), picture.linear.get(index)) {
        (Some(label), _) => Vec4::new(*label as f32, *label as f32, *label as f32, 1.0),
        // Infinities and NaN become numbers, so that they count as errors where only one picture has them.
        (_, Some(linear)) => {
            Vec4::from(*linear).map(|value| if value.is_nan() { -1e30 } else { value.clamp(-1e30, 1e30) })
        }
        _ => picture.flattened(index, 0.0).extend(picture.shown(index).w),
    }
}

/// One way to show a picture to FLIP, which takes opaque 8-bit sRGB.
#[derive(Clone, Copy)]
enum Viewing {
    /// As displayed, over a grey.
    Over(f32),
    /// Linear light times a factor, through a tone curve.
    Exposed(f32),
    Labels,
}

impl Viewing {
    fn all(expected: &Picture, actual: &Picture) -> Vec<Self> {
        if !expected.objects.is_empty() && !actual.objects.is_empty() {
            return vec![Self::Labels];
        }
        let has_alpha =
            [expected, actual].iter().any(|picture| (0..picture.area()).any(|index| picture.shown(index).w < 1.0));
        let mut viewings: Vec<_> = [Self::Over(0.0)].into_iter().chain(has_alpha.then_some(Self::Over(1.0))).collect();
        // As in HDR-FLIP, exposures run from one that suits the median to one that suits the peak.
        let levels = |picture: &Picture| {
            picture
                .linear
                .iter()
                .map(|pixel| Vec3::from_slice(pixel).max_element())
                .filter(|level| level.is_normal() && *level > 0.0)
                .collect::<Vec<_>>()
        };
        let (mut lit, other) = (levels(expected), levels(actual));
        if !lit.is_empty() {
            let (peak, middle) = (lit.iter().chain(&other).copied().fold(0.0, f32::max), lit.len() / 2);
            let median = *lit.select_nth_unstable_by(middle, f32::total_cmp).1;
            let steps = ((peak / median).log2() / 4.0).ceil().clamp(1.0, 4.0);
            let factor = |step: u32| 0.5 / median * (4.0 * median / peak).min(1.0).powf(step as f32 / steps);
            viewings.extend(
                (0..=if peak > 4.0 * median { steps as u32 } else { 0 }).map(|step| Self::Exposed(factor(step))),
            );
        }
        viewings
    }

    fn show(self, picture: &Picture, index: usize) -> [u8; 3] {
        let color = match self {
            Self::Labels => {
                return crate::imaging::label_color(picture.objects[index])[..3].try_into().expect("three bytes");
            }
            Self::Over(grey) => picture.flattened(index, grey),
            Self::Exposed(factor) => (stored(picture, index).truncate().max(Vec3::ZERO) * factor)
                .map(|light| (1.0 - 1.0 / (1.0 + light)).powf(1.0 / 2.2)),
        };
        color.to_array().map(to_byte)
    }
}

fn flip_map(expected: &Picture, actual: &Picture, changed: &[bool]) -> Vec<f32> {
    let (size, viewings) = (expected.size, Viewing::all(expected, actual));
    let corners: Vec<_> = (0..size[1])
        .step_by(TILE as usize)
        .flat_map(|y| (0..size[0]).step_by(TILE as usize).map(move |x| [x, y]))
        .collect();
    let tile = |corner: &[u32; 2]| {
        let inner = Rect::whole([TILE; 2]).moved_by(*corner).within(Rect::whole(size));
        let outer = inner.grown(REACH).within(Rect::whole(size));
        let mut errors = vec![0.0_f32; expected.indices(inner).count()];
        for viewing in viewings.iter().filter(|_| expected.indices(outer).any(|index| changed[index])) {
            // Where nothing changed or the mask hides it, both sides show the expected pixel.
            let [reference, test] = [expected, actual].map(|picture| {
                let bytes: Vec<u8> = expected
                    .indices(outer)
                    .flat_map(|index| viewing.show(if changed[index] { picture } else { expected }, index))
                    .collect();
                nv_flip::FlipImageRgb8::with_data(outer.size()[0], outer.size()[1], &bytes)
            });
            let (map, within) = (
                nv_flip::flip(reference, test, nv_flip::DEFAULT_PIXELS_PER_DEGREE).to_vec(),
                inner.relative_to(outer.min),
            );
            let rows = map.chunks(outer.size()[0] as usize).skip(within.min[1] as usize);
            let found = rows.flat_map(|row| &row[within.min[0] as usize..within.max[0] as usize]);
            errors.iter_mut().zip(found).for_each(|(error, found)| *error = error.max(*found));
        }
        (inner, errors)
    };
    let mut map = Vec::new();
    corners
        .par_iter()
        .map(tile)
        .collect::<Vec<_>>()
        .iter()
        .for_each(|(rect, errors)| crate::imaging::paste(&mut map, size, *rect, errors));
    map
}

/// Depth is a measurement, not a picture. An error of 0.1% reaches the default threshold.
fn depth_errors(expected: &Picture, actual: &Picture, changed: &[bool]) -> Vec<f32> {
    let pairs = expected.surfaces.iter().zip(&actual.surfaces).zip(changed);
    let relative = |a: f32, b: f32| (a - b).abs() / a.abs().max(b.abs());
    pairs
        .map(
            |((a, b), changed)| {
                if *changed { (relative(a[3], b[3]) * DEFAULT_THRESHOLD / 0.001).min(1.0) } else { 0.0 }
            },
        )
        .collect()
}

/// The highest mean of any window, and that window.
fn worst_window(errors: &[f32], size: [u32; 2]) -> (f32, [u32; 4]) {
    let side = ((errors.len() as f64 * WINDOW_SHARE).sqrt().round() as u32).max(LEAST_WINDOW);
    let ([across, down], width) = (size.map(|length| side.min(length) as usize), size[0] as usize);
    let (mut columns, mut worst) = (vec![0.0_f64; width], (0.0, [0, 0]));
    for (y, row) in errors.chunks(width).enumerate() {
        let leaving = y.checked_sub(down).map(|top| &errors[top * width..]);
        (0..width).for_each(|x| columns[x] += f64::from(row[x]) - leaving.map_or(0.0, |top| f64::from(top[x])));
        let mut sum = 0.0;
        for x in (0..width).filter(|_| y + 1 >= down) {
            sum += columns[x] - x.checked_sub(across).map_or(0.0, |left| columns[left]);
            if x + 1 >= across && sum > worst.0 {
                worst = (sum, [x + 1 - across, y + 1 - down]);
            }
        }
    }
    (
        (worst.0 / (across * down) as f64).min(1.0) as f32,
        [worst.1[0], worst.1[1], across, down].map(|value| value as u32),
    )
}

/// Which pixels count.
fn counted(picture: &Picture, settings: &Compare) -> Result<Vec<bool>> {
    let mut counted = vec![true; picture.area()];
    if let Some(file) = &settings.mask {
        let mask = Picture::open(&file.0)?;
        if mask.size != picture.size {
            return Err(Error::in_file(
                &file.0,
                format!("the mask must be {}x{}, as the pictures are", picture.size[0], picture.size[1]),
            ));
        }
        counted
            .iter_mut()
            .enumerate()
            .for_each(|(index, counts)| *counts = mask.flattened(index, 0.0).max_element() >= 0.5);
    }
    for region in &settings.ignore {
        picture.indices(rect_within(picture, *region).map_err(Error::input)?).for_each(|index| counted[index] = false);
    }
    if counted.contains(&true) { Ok(counted) } else { Err(Error::input("the mask leaves no pixel to compare")) }
}

/// Pictures of different sizes fail, with [`Kind::Check`].
pub fn compare(expected: Picture, actual: Picture, settings: &Compare) -> Result<Comparison> {
    let ([width, height], [other_width, other_height]) = (expected.size, actual.size);
    if expected.size != actual.size {
        return Err(Error::new(Kind::Check, format!("the size is {other_width}x{other_height}, not {width}x{height}")));
    }
    if expected.linear.is_empty() != actual.linear.is_empty() {
        return Err(Error::input("an EXR holds linear light, and cannot be compared with a tone-mapped image"));
    }
    let mut changed = counted(&expected, settings)?;
    let threshold = settings.threshold.map_or(DEFAULT_THRESHOLD, |threshold| threshold.0);
    let (mut metrics, mut squares) = (Metrics { threshold, ..Metrics::default() }, 0.0);
    for (index, changed) in changed.iter_mut().enumerate().filter(|(_, counts)| **counts) {
        let error = (stored(&expected, index) - stored(&actual, index)).abs();
        *changed = error != Vec4::ZERO;
        (metrics.pixels, metrics.changed_pixels) = (metrics.pixels + 1, metrics.changed_pixels + u64::from(*changed));
        metrics.max_error = metrics.max_error.max(error.max_element());
        squares += error.truncate().as_dvec3().length_squared().max(f64::from(error.w).powi(2));
    }
    metrics.psnr = (squares > 0.0).then(|| -10.0 * (squares / (3 * metrics.pixels) as f64).log10());

    let errors = match () {
        () if metrics.changed_pixels == 0 => vec![0.0; expected.area()],
        () if expected.surfaces.is_empty() || actual.surfaces.is_empty() => flip_map(&expected, &actual, &changed),
        () => depth_errors(&expected, &actual, &changed),
    };
    (metrics.score, metrics.worst_region) = worst_window(&errors, expected.size);
    metrics.flip_mean = (errors.iter().map(|error| f64::from(*error)).sum::<f64>() / errors.len() as f64) as f32;
    metrics.flip_max = errors.iter().copied().fold(0.0, f32::max);
    // A NaN that appears is a fault, however few pixels it takes.
    let broken = metrics.max_error > 1e29 && threshold < 1.0;
    metrics.passed = metrics.changed_pixels == 0 || threshold > 0.0 && metrics.score <= threshold && !broken;
    Ok(Comparison { metrics, errors, expected })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_give_the_same_map_as_the_whole_picture() {
        let pattern = |shift: u32| {
            (0..200 * 150).map(move |at: u32| {
                [(at % 200 + shift * (at / 200 % 7)) as u8, (at / 200) as u8, (at % 13 * 9) as u8, 255]
            })
        };
        let whole = [0, 3].map(|shift| {
            nv_flip::FlipImageRgb8::with_data(
                200,
                150,
                &pattern(shift).flat_map(|[r, g, b, _]| [r, g, b]).collect::<Vec<_>>(),
            )
        });
        let [reference, test] = whole;
        let expected = nv_flip::flip(reference, test, nv_flip::DEFAULT_PIXELS_PER_DEGREE).to_vec();
        let found = compare(
            Picture::of_bytes([200, 150], pattern(0)),
            Picture::of_bytes([200, 150], pattern(3)),
            &Compare::default(),
        )
        .unwrap();
        assert!(found.metrics.score > 0.05 && found.errors.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5));
    }
}
