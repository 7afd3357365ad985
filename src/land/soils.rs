//! How the terrain's layers look, and the pictures that tile over them.

use super::shaping::{lattice, run_at};
use super::store::Recent;
use crate::assets::{Content, Model, Texture};
use crate::cache::{self, Key};
use crate::error::Result;
use crate::graph::noise::{Basis, Fractal, Sum};
use crate::graph::{Input, Program, Raster, Reader, Reading, Term, Writer};
use crate::scene::{FilePath, Scene, Soil, Terrain};
use glam::{DVec2, DVec3, Vec3, vec3};
use rayon::prelude::*;
use std::sync::Arc;

const SIDE: usize = 512;
/// A picture's bytes hold up to this many times its mean. As in `lib/terrain.wesl`.
const BRIGHTEST: f64 = 3.0;

pub struct Look {
    soil: Soil,
    texture: Option<FilePath>,
    pub color: Vec3,
    pub roughness: f32,
    /// The metres that its picture spans.
    pub size: f32,
    /// How strongly its picture shows when it is enlarged for distant ground.
    pub far: f32,
    /// Its shares of wetness and of puddles.
    pub soaks: [f32; 2],
}

impl Look {
    pub fn of(soil: Soil) -> Self {
        let (color, roughness, size, far, soaks) = match soil {
            Soil::Grass => (vec3(0.105, 0.14, 0.036), 0.95, 2.4, 0.4, [0.45, 0.0]),
            Soil::Forest => (vec3(0.052, 0.064, 0.028), 0.95, 3.0, 0.6, [0.45, 0.0]),
            Soil::Scree => (vec3(0.21, 0.2, 0.185), 0.9, 4.0, 0.4, [0.75, 0.0]),
            Soil::Rock => (vec3(0.15, 0.143, 0.135), 0.85, 7.0, 1.0, [0.8, 0.5]),
            Soil::Snow => (vec3(0.82, 0.84, 0.88), 0.6, 6.0, 0.6, [0.0; 2]),
            Soil::Shore => (vec3(0.27, 0.235, 0.175), 0.85, 2.0, 0.3, [0.85, 0.6]),
            Soil::Path => (vec3(0.2, 0.16, 0.11), 0.9, 2.2, 0.35, [0.9, 1.0]),
        };
        Self { soil, texture: None, color, roughness, size, far, soaks }
    }

    /// From the bottom up.
    pub fn all(terrain: &Terrain) -> Vec<Self> {
        let look = |name: &str| {
            let layer = terrain.layers.get(name).cloned().unwrap_or_default();
            let plain = Self::of(layer.like.or(Soil::named(name)).unwrap_or(Soil::Path));
            let own =
                layer.texture.as_ref().and_then(|file| Raster::open(&file.0, false).ok()).map(|raster| raster.mean());
            Self {
                color: layer.color.map(|color| color.rgb()).or(own).unwrap_or(plain.color),
                roughness: layer.roughness.map_or(plain.roughness, |it| it.0),
                size: layer.size.map_or(plain.size, |it| it.0 as f32),
                texture: layer.texture,
                ..plain
            }
        };
        terrain.layer_names().into_iter().map(look).collect()
    }
}

/// Red, green and blue, and height in widths of the picture.
fn pattern<'w>(writer: &'w Writer, soil: Soil) -> [Term<'w>; 4] {
    let (at, footprint) = (Input::East.terms::<2>(writer), writer.number(0.5 / SIDE as f64));
    let noise = |at: [_; 2], basis, sum, cycles: f64, octaves, gain| {
        let plain = Fractal::plain(writer.number(1.0 / cycles), octaves, cycles + 50.0 * f64::from(soil as u8));
        Fractal { basis, sum, gain: writer.number(gain), tiles: true, ..plain }.at(&at, footprint)
    };
    let fbm = |cycles, octaves, gain| noise(at, Basis::Gradient, Sum::Plain, cycles, octaves, gain);
    let bent = |amount: f64| [fbm(7.0, 5, 0.55).affine(amount, at[0]), fbm(6.0, 5, 0.55).affine(amount, at[1])];
    // The cover, the shade and the height of stones, of which some are missing.
    let stones = |cycles: f64, share: f64| {
        let [gap, own] = [Basis::Cracks, Basis::Cells]
            .map(|basis| noise(bent(0.12 / cycles + 0.002), basis, Sum::Plain, cycles, 1, 1.0));
        let present = own.smoothstep(1.0 - 2.0 * share, 1.02 - 2.0 * share);
        let shade = (own * 37.0).wave().affine(0.3, 1.05) * gap.smoothstep(-0.55, -0.1).affine(0.45, 0.55);
        [gap.smoothstep(-0.48, -0.3) * present, shade, gap.smoothstep(-0.55, 0.5).sqrt() * present * (0.22 / cycles)]
    };
    let strewn =
        |under: [_; 2], [cover, shade, height]: [Term<'w>; 3]| [cover.blend(under[0], shade), height.max(under[1])];
    let ([shade, height], hue, spread) = match soil {
        Soil::Grass => {
            let (tufts, blades) = (fbm(9.0, 4, 0.7), fbm(90.0, 3, 0.9));
            (
                [tufts.affine(0.3, blades.affine(0.55, 1.0)), tufts.affine(0.009, blades * 0.002)],
                fbm(5.0, 6, 0.75),
                [0.45, 0.08, 0.15],
            )
        }
        Soil::Forest => {
            let (moss, litter) = (fbm(4.0, 6, 0.65), fbm(110.0, 2, 0.9));
            let under = [fbm(14.0, 4, 0.7).affine(0.35, litter.affine(0.55, 1.0)), moss.affine(0.014, litter * 0.0015)];
            (under, moss.smoothstep(0.25, -0.25).affine(2.0, -1.0), [0.17, -0.08, 0.08])
        }
        Soil::Scree => {
            let dust = [fbm(60.0, 3, 0.8).affine(0.2, 0.6), fbm(5.0, 4, 0.5) * 0.004];
            (
                [(60.0, 0.9), (27.0, 0.5), (11.0, 0.22)]
                    .into_iter()
                    .fold(dust, |under, (cycles, share)| strewn(under, stones(cycles, share))),
                fbm(8.0, 5, 0.7),
                [0.08, 0.0, -0.08],
            )
        }
        Soil::Rock => {
            let blocks = noise(bent(0.035), Basis::Cells, Sum::Plain, 6.0, 5, 0.8);
            let facets = noise(bent(0.02), Basis::Cracks, Sum::Plain, 5.0, 5, 0.56);
            let crevices = noise(bent(0.02), Basis::Cracks, Sum::Plain, 5.0, 5, 0.9).smoothstep(-0.9, 0.15);
            let shade = blocks.affine(0.16, fbm(16.0, 5, 0.9).affine(0.3, 1.0)) * crevices.affine(0.72, 0.4);
            (
                [shade, facets.affine(0.03, fbm(3.0, 7, 0.56).affine(0.035, blocks * 0.002))],
                fbm(3.0, 7, 0.75),
                [0.11, 0.02, -0.09],
            )
        }
        Soil::Snow => ([fbm(20.0, 4, 0.7).affine(0.03, 1.0), fbm(4.0, 7, 0.5) * 0.016], fbm(3.0, 2, 0.5), [0.0; 3]),
        Soil::Shore | Soil::Path => {
            let dirt =
                [fbm(6.0, 4, 0.7).affine(0.16, fbm(130.0, 2, 1.0).affine(0.22, 0.95)), fbm(6.0, 7, 0.58) * 0.005];
            (
                [(75.0, 0.3), (31.0, 0.07)]
                    .into_iter()
                    .fold(dirt, |under, (cycles, share)| strewn(under, stones(cycles, share))),
                fbm(5.0, 6, 0.7),
                [0.08, 0.0, -0.12],
            )
        }
    };
    let [red, green, blue] = spread.map(|spread| (hue.affine(spread, 1.0) * shade).max(0.05));
    [red, green, blue, height]
}

/// Colour over its mean with height, and slopes.
fn pictures(look: &Look) -> Result<[Vec<[u8; 4]>; 2]> {
    let (writer, scene, none) = (Writer::default(), Scene::default(), |_: &str, _| None);
    let outputs = match &look.texture {
        Some(file) => {
            let reading = Reading { repeats: true, ..Reading::of(&Raster::open(&file.0, false)?) };
            let (sides, [u, v]) = (reading.raster.span() + 1.0, Input::East.terms(&writer));
            let at =
                [u.affine(sides.x, -0.5), v.affine(sides.y, -0.5), writer.number(sides.max_element() / SIDE as f64)];
            let [red, green, blue, _] = Reader::new(&scene, &writer, &none).pixel(&reading, at);
            [red, green, blue, green.sqrt() * 0.004]
        }
        None => pattern(&writer, look.soil),
    };
    let tape = writer.finish(&outputs);
    let key = Key::new("soil").and(tape.key());
    if let Some(known) = cache::read::<[cache::Plain<[u8; 4]>; 2]>(key) {
        return Ok(known.map(|texels| texels.0));
    }
    let found = run_at(&Program::new(tape, true), &lattice([DVec2::ZERO, DVec2::ONE], SIDE as u32));
    let mean = |values: &mut dyn Iterator<Item = f64>| values.sum::<f64>() / (SIDE * SIDE) as f64;
    let means = [0, 1, 2, 3].map(|part| mean(&mut found[part].iter().copied()));
    let spread = mean(&mut found[3].iter().map(|height| (height - means[3]).powi(2))).sqrt().max(1e-9);
    let byte = |share: f64| (share * 255.0 + 0.5) as u8;
    let color = |at: usize| {
        let [red, green, blue] = [0, 1, 2].map(|part| found[part][at] / means[part].max(1e-9) / BRIGHTEST);
        [red, green, blue, 0.5 + 0.2 * (found[3][at] - means[3]) / spread].map(byte)
    };
    let slopes = |at: usize| {
        let height = |x: usize, y: usize| found[3][(at / SIDE + y) % SIDE * SIDE + (at + x) % SIDE];
        let normal =
            DVec3::new(height(SIDE - 1, 0) - height(1, 0), height(0, SIDE - 1) - height(0, 1), 2.0 / SIDE as f64)
                .normalize();
        [0.5 + 0.5 * normal.x, 0.5 + 0.5 * normal.y, 0.0, 1.0].map(byte)
    };
    let made: [Vec<_>; 2] = [(0..SIDE * SIDE).map(color).collect(), (0..SIDE * SIDE).map(slopes).collect()];
    cache::write_later(key, made.clone().map(cache::Plain));
    Ok(made)
}

/// Two textures for each look, in one array.
pub fn soil_maps(looks: &[Look]) -> Result<Arc<Model>> {
    static MAPS: Recent<String, Model> = Recent::new();
    let stamped = |look: &Look| {
        format!("{:?}", (look.soil, &look.texture, look.texture.as_ref().map(|file| crate::text::stamp(&file.0))))
    };
    MAPS.get(looks.iter().map(stamped).collect(), 2, || {
        let all = looks.par_iter().map(pictures).collect::<Result<Vec<_>>>()?;
        Ok(Model::of_textures(
            all.iter().flatten().map(|pixels| Texture::of_pixels([SIDE as u32; 2], pixels, Content::Data)).collect(),
        ))
    })
}
