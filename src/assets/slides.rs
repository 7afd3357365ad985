//! The pictures that lights and decals project and that particles show: files, and built-in ones.

use super::MAX_IMAGE_BYTES;
use super::texture::Image;
use crate::cache::Key;
use crate::color::srgb_to_linear;
use crate::error::{Error, Result, shown};
use crate::math::smoothstep;
use crate::scene::Beam;
use crate::weather::chance;
use glam::{Vec2, Vec3, Vec3Swizzles, vec2};
use image::Rgba32FImage;
use std::path::PathBuf;

/// Along each side of the sheet of built-in puffs.
pub const PUFFS: u32 = 2;
const BUILT_IN_SIDE: u32 = 256;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum SlideSource {
    /// With whether it holds sRGB colours.
    File(PathBuf, bool),
    Beam(Beam),
    Puffs,
    /// On a lens.
    Dirt,
}

pub struct Slide {
    pub content: Key,
    /// Linear. Colours are multiplied by alpha.
    pub pixels: Rgba32FImage,
}

/// Its share of the peak, at degrees right and up: a hot spot within a wide, shallow fan and a little spill.
fn beam(kind: Beam, at: Vec2) -> [f32; 4] {
    let lobe = |middle: Vec2, widths: Vec2| (-((at - middle) / widths).length_squared()).exp();
    let share = match kind {
        Beam::Low => {
            let cut = -0.6 + (at.x * 15_f32.to_radians().tan()).clamp(0.0, 1.2);
            let fan = 0.72 * lobe(vec2(1.5, -1.2), vec2(6.0, 1.8)) + 0.25 * lobe(vec2(0.0, -2.0), vec2(20.0, 3.5));
            (fan + 0.03 * lobe(vec2(0.0, -5.0), vec2(32.0, 9.0))) * smoothstep(0.5, -0.5, at.y - cut)
        }
        Beam::High => {
            0.8 * lobe(Vec2::ZERO, vec2(4.5, 2.5))
                + 0.18 * lobe(Vec2::ZERO, vec2(14.0, 5.0))
                + 0.015 * lobe(vec2(0.0, -3.0), vec2(28.0, 11.0))
        }
    };
    let share = (share + 0.005 * lobe(Vec2::ZERO, vec2(30.0, 20.0))).min(1.0);
    [share, share, share, 1.0]
}

/// A ball with smaller ones on it, and smaller ones on those. Each is a middle and a radius.
fn billows(seed: u64) -> Vec<(Vec3, f32)> {
    let mut balls = vec![(Vec3::ZERO, 0.46)];
    for (index, parents) in
        (0..16).map(|_| 0..1).chain((0..110).map(|_| 1..17)).chain((0..420).map(|_| 17..127)).enumerate()
    {
        let [pick, turn, height, size] = [0, 1, 2, 3].map(|key| chance([seed, index as u64, key]) as f32);
        let (middle, radius) = balls[parents.start + (pick * parents.len() as f32) as usize % parents.len()];
        let rise = 1.2 * height - 0.2;
        let way = (Vec2::from_angle(turn * std::f32::consts::TAU) * (1.0 - rise * rise).sqrt()).extend(rise);
        balls.push((middle + way * radius * 0.82, radius * (0.36 + 0.26 * size)));
    }
    balls
}

/// Its normal, from 0 to 1; how far it stands out; and its thickness. `at` runs from -1 to 1, with y up.
fn puff(balls: &[(Vec3, f32)], at: Vec2) -> [f32; 4] {
    let (mut normal, mut weights, mut thickness) = (Vec3::ZERO, 1e-9, 0.0);
    for (middle, radius) in balls.iter().filter(|(middle, radius)| at.distance_squared(middle.xy()) < radius * radius) {
        let aside = (at - middle.xy()) / *radius;
        let fullness = 1.0 - aside.length_squared();
        // The ball in front counts most, and softly.
        let weight = (14.0 * (middle.z + radius * fullness.sqrt())).exp() * fullness;
        (normal, weights) = (normal + aside.extend(fullness.sqrt()) * weight, weights + weight);
        thickness += radius * fullness;
    }
    let lean = (normal / weights).xy() * 0.6 + at * 0.6;
    let front = weights.max(1.0).ln() / 14.0 - 0.75 * (1.0 - at.length_squared()).max(0.0).sqrt();
    let thickness = (1.0 - (-1.6 * thickness).exp()) * smoothstep(1.0, 0.85, at.length());
    [0.5 + 0.5 * lean.x.clamp(-1.0, 1.0), 0.5 + 0.5 * lean.y.clamp(-1.0, 1.0), smoothstep(-0.45, 0.1, front), thickness]
}

/// Specks that are out of focus, in a picture of 16:9: many small ones, and a few wide and faint.
fn dirt() -> Rgba32FImage {
    let (size, mut image) = (vec2(768.0, 432.0), Rgba32FImage::new(768, 432));
    for speck in 0..420 {
        let [x, y, width, strength, hue] = [0, 1, 2, 3, 4].map(|key| chance([7, speck, key]) as f32);
        let (middle, radius) = (vec2(x, y) * size, 2.5 + 30.0 * width.powi(4));
        let light =
            Vec3::new(1.0, 0.9, 0.75).lerp(Vec3::new(0.75, 0.9, 1.0), hue) * strength.powi(2) * (2.0 / radius).sqrt();
        let [least, most] = [middle - radius, middle + radius + 1.0].map(|corner| corner.min(size).as_uvec2());
        for (x, y) in (least.y..most.y).flat_map(|y| (least.x..most.x).map(move |x| (x, y))) {
            let outward = glam::uvec2(x, y).as_vec2().distance(middle) / radius;
            let cover = smoothstep(1.0, 0.85 - 1.0 / radius, outward) * (0.75 + 0.25 * outward * outward);
            image[(x, y)].0 = (glam::Vec4::from(image[(x, y)].0) + light.extend(0.0) * cover).into();
        }
    }
    image
}

impl Slide {
    pub fn new(source: &SlideSource) -> Result<Self> {
        let drawn = |texel: &dyn Fn(Vec2) -> [f32; 4]| {
            let place = |x, y| (glam::uvec2(x, y).as_vec2() + 0.5) / BUILT_IN_SIDE as f32;
            Rgba32FImage::from_fn(BUILT_IN_SIDE, BUILT_IN_SIDE, |x, y| texel(place(x, y)).into())
        };
        let centred = |uv: Vec2| (uv * 2.0 - 1.0) * vec2(1.0, -1.0);
        let pixels = match source {
            // As `lamp_slide` reads it: texels crowd around the axis.
            SlideSource::Beam(kind) => {
                drawn(&|uv| beam(*kind, (centred(uv) * centred(uv).abs()).map(|tangent| tangent.atan().to_degrees())))
            }
            SlideSource::Puffs => {
                let sheet: Vec<_> = (0..u64::from(PUFFS * PUFFS)).map(billows).collect();
                drawn(&|uv| {
                    let cell = (uv * PUFFS as f32).as_uvec2();
                    puff(&sheet[(cell.y * PUFFS + cell.x) as usize], centred((uv * PUFFS as f32).fract()))
                })
            }
            SlideSource::Dirt => dirt(),
            SlideSource::File(file, is_color) => {
                crate::text::note_input(file);
                let image = Image::open(&shown(file), "the image", crate::text::read_bytes(file, MAX_IMAGE_BYTES)?);
                let image = image.map_err(|cause| Error::in_file(file, cause))?;
                let curve = if *is_color { srgb_to_linear } else { std::convert::identity };
                let values: [f32; 256] = std::array::from_fn(|byte| curve(byte as f64 / 255.0) as f32);
                let texel = |[r, g, b, a]: [u8; 4]| {
                    let alpha = f32::from(a) / 255.0;
                    (Vec3::from([r, g, b].map(|byte| values[usize::from(byte)])) * alpha).extend(alpha).to_array()
                };
                Rgba32FImage::from_raw(image.size[0], image.size[1], image.pixels()?.flat_map(texel).collect())
                    .ok_or_else(|| Error::in_file(file, "the image is not of the size that it states"))?
            }
        };
        Ok(Self { content: Key::new("slide").with(bytemuck::cast_slice(&pixels)), pixels })
    }
}
