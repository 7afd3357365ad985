//! Brightness statistics of a displayed image.

use super::Display;
use crate::color::LUMINANCE;
use serde::{Deserialize, Serialize};

/// Of Rec. 709 luma over the sRGB values, from 0 to 1. A transparent pixel counts as black.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Luminance {
    pub mean: f64,
    pub median: f64,
    pub p95: f64,
    /// The fraction of pixels with a channel at full scale.
    pub clipped: f64,
}

pub struct Histogram {
    pub counts: [u64; 256],
    clipped: u64,
    /// In 1/256 of a step.
    sum: u64,
}

impl Histogram {
    pub fn of(image: &Display) -> Self {
        let mut histogram = Self { counts: [0; 256], clipped: 0, sum: 0 };
        match image {
            Display::Shallow(pixels) => pixels.chunks(1024).for_each(|pixels| histogram.add(pixels)),
            Display::Deep(pixels) => pixels.chunks(1024).for_each(|pixels| {
                histogram.add(&pixels.iter().map(|pixel| pixel.map(|value| (value >> 8) as u8)).collect::<Vec<_>>());
            }),
        }
        histogram
    }

    /// In two loops, so that the first is vectorised.
    fn add(&mut self, pixels: &[[u8; 4]]) {
        let weights = (LUMINANCE * (256.0 / 255.0)).to_array();
        let (mut levels, mut sum, mut clipped) = ([0_u8; 1024], 0_u32, 0_u32);
        for (level, pixel) in levels.iter_mut().zip(pixels) {
            let word = u32::from_le_bytes(*pixel);
            let [r, g, b, a] = [0, 8, 16, 24].map(|shift| (word >> shift & 255) as i32);
            let luma = (r as f32 * weights[0] + g as f32 * weights[1] + b as f32 * weights[2]) * a as f32;
            // Adding 2^23 leaves the rounded value in the low bits.
            let luma = (luma + 8_388_608.0).to_bits() & 0xffff;
            (*level, sum) = (((luma + 128) >> 8) as u8, sum + luma);
            clipped += u32::from((r == 255) | (g == 255) | (b == 255));
        }
        levels[..pixels.len()].iter().for_each(|level| self.counts[usize::from(*level)] += 1);
        (self.sum, self.clipped) = (self.sum + u64::from(sum), self.clipped + u64::from(clipped));
    }

    pub fn percentile(&self, fraction: f64) -> f64 {
        let wanted = (self.counts.iter().sum::<u64>() as f64 * fraction).max(1.0);
        let mut seen = 0;
        let reaches = |count: &u64| {
            seen += count;
            seen as f64 >= wanted
        };
        self.counts.iter().position(reaches).unwrap_or(255) as f64 / 255.0
    }

    pub fn luminance(&self) -> Luminance {
        let total = self.counts.iter().sum::<u64>().max(1) as f64;
        let (median, p95) = (self.percentile(0.5), self.percentile(0.95));
        Luminance { mean: self.sum as f64 / (256.0 * 255.0) / total, median, p95, clipped: self.clipped as f64 / total }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statistics_of_a_known_image() {
        let pixels = [vec![[51, 51, 51, 255]; 1500], vec![[0, 255, 0, 255]; 400], vec![[9, 9, 9, 0]; 100]].concat();
        let found = Histogram::of(&Display::Shallow(pixels)).luminance();
        assert!((found.mean - (0.75 * 0.2 + 0.2 * 0.7152)).abs() < 1e-4);
        assert_eq!((found.median, found.p95, found.clipped), (0.2, 182.0 / 255.0, 0.2));
    }
}
