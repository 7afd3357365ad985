//! The pictures of lights, decals and particles, in one array.

use crate::assets::{Slide, mipmaps};
use crate::cache::Key;
use crate::error::Result;
use crate::gpu::{Bindings, Gpu, Texture, TextureDesc};
use crate::render::HDR;
use half::{f16, slice::HalfFloatSliceExt};
use image::imageops::{FilterType, resize};
use indexmap::IndexMap;
use rayon::prelude::*;
use std::sync::Arc;

const LARGEST_SIDE: u32 = 2048;
const MOST_TEXELS: u32 = 32 << 20;

#[derive(Default)]
pub struct Slides {
    layers: IndexMap<Key, Arc<Slide>>,
    texture: Option<Texture>,
}

impl Slides {
    /// Makes the array hold these. All take the size of the largest.
    pub fn hold<'a>(&mut self, gpu: &Gpu, slides: impl Iterator<Item = &'a Arc<Slide>>) -> Result<Bindings> {
        let mut wanted = IndexMap::new();
        slides.for_each(|slide| _ = wanted.entry(slide.content).or_insert_with(|| slide.clone()));
        wanted.sort_keys();
        let Some(longest) = wanted.values().map(|slide| slide.pixels.width().max(slide.pixels.height())).max() else {
            return Ok(Bindings::default());
        };
        if !wanted.keys().eq(self.layers.keys()) {
            let side = longest
                .next_power_of_two()
                .min(LARGEST_SIDE)
                .min(1 << (MOST_TEXELS / wanted.len() as u32).isqrt().ilog2());
            let levels = |slide: &&Arc<Slide>| {
                let (mut level, mut values) = (None, Vec::new());
                for [side, _] in mipmaps::sizes([side; 2]) {
                    let smaller = resize(level.as_ref().unwrap_or(&slide.pixels), side, side, FilterType::Triangle);
                    values.extend_from_slice(level.insert(smaller));
                }
                let mut halves = vec![f16::ZERO; values.len()];
                halves.convert_from_f32_slice(&values);
                halves
            };
            let texture =
                gpu.texture(TextureDesc::uploaded([side; 2], HDR, side.ilog2() + 1).array(wanted.len() as u32));
            let all: Vec<_> = Vec::from_iter(wanted.values()).par_iter().map(levels).collect();
            all.iter()
                .zip(0..)
                .try_for_each(|(halves, layer)| gpu.write(&texture, layer, bytemuck::cast_slice(halves)))?;
            (self.layers, self.texture) = (wanted, Some(texture));
        }
        Ok(self.texture.iter().fold(Bindings::default(), |bindings, texture| bindings.bind("slides", texture)))
    }

    pub fn side(&self) -> u32 {
        self.texture.as_ref().map_or(0, |texture| texture.desc.size[0])
    }

    /// -1 for none.
    pub fn layer(&self, slide: Option<&Arc<Slide>>) -> f32 {
        slide.and_then(|slide| self.layers.get_index_of(&slide.content)).map_or(-1.0, |layer| layer as f32)
    }
}
