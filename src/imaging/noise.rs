//! A sensor's shot and read noise, added in linear light.

use super::{Display, Picture};
use crate::color::{linear_to_srgb, srgb_to_linear, to_byte};
use crate::math::Chance;
use crate::scene::Noise;
use rayon::prelude::*;

pub fn add_noise(picture: &mut Picture, noise: Noise, chance: Chance) {
    if noise.shot + noise.read == 0.0 {
        return;
    }
    let [shot, read] = [noise.shot, noise.read].map(f64::from);
    let noisy = |index: usize, channel: usize, light: f64| {
        light + (shot * shot * light.max(0.0) + read * read).sqrt() * chance.fork((3 * index + channel) as u64).normal()
    };
    fn each<T: Copy + Send>(pixels: &mut [[T; 4]], change: impl Fn(usize, usize, T) -> T + Sync) {
        pixels.par_iter_mut().enumerate().with_min_len(4096).for_each(|(index, pixel)| {
            (0..3).for_each(|channel| pixel[channel] = change(index, channel, pixel[channel]));
        });
    }
    let shown =
        |index, channel, value: f64| linear_to_srgb(noisy(index, channel, srgb_to_linear(value)).clamp(0.0, 1.0));
    match &mut picture.display {
        Display::Shallow(pixels) => {
            each(pixels, |index, channel, own| to_byte(shown(index, channel, f64::from(own) / 255.0) as f32))
        }
        Display::Deep(pixels) => {
            each(pixels, |index, channel, own| (shown(index, channel, f64::from(own) / 65535.0) * 65535.0 + 0.5) as u16)
        }
    }
    each(&mut picture.linear, |index, channel, own| noisy(index, channel, own.into()) as f32);
}
