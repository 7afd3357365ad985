//! A rendered frame on its way to the host, and once there.

use crate::error::Result;
use crate::gpu::{Gpu, PassTime, Readback};
use crate::world::Rect;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counters(IndexMap<String, u64>);

impl Counters {
    pub fn add(&mut self, name: &str, count: u64) {
        *self.0.entry(name.into()).or_default() += count;
    }

    pub fn get(&self, name: &str) -> u64 {
        self.0.get(name).copied().unwrap_or(0)
    }
}

/// sRGB with straight alpha.
pub enum Display {
    Shallow(Vec<[u8; 4]>),
    Deep(Vec<[u16; 4]>),
}

/// Rows run from the top. What was not asked for is empty.
pub struct Picture {
    pub size: [u32; 2],
    pub display: Display,
    /// Exposed and premultiplied, but not tone mapped.
    pub linear: Vec<[f32; 4]>,
    /// The normal, and then the depth.
    pub surfaces: Vec<[f32; 4]>,
    pub objects: Vec<u32>,
    pub passes: Vec<PassTime>,
    pub counters: Counters,
}

pub struct Tile {
    pub rect: Rect,
    pub display: Readback,
    pub linear: Option<Readback>,
    pub truth: Option<Truth>,
    pub shaded: Vec<Readback>,
}

pub struct Truth {
    pub rect: Rect,
    pub surfaces: Readback,
    pub objects: Readback,
}

type Wait = Box<dyn FnOnce(&Gpu) -> Result<Vec<PassTime>>>;

pub struct Pending {
    pub(super) size: [u32; 2],
    pub(super) deep: bool,
    pub(super) truth: bool,
    pub(super) tiles: Vec<Tile>,
    pub(super) counters: Counters,
    pub(super) wait: Wait,
}

impl Pending {
    pub(super) fn finish(self, gpu: &Gpu) -> Result<Picture> {
        let (size, passes) = (self.size, (self.wait)(gpu)?);
        let display = if self.deep { Display::Deep(Vec::new()) } else { Display::Shallow(Vec::new()) };
        let (linear, surfaces, objects) = Default::default();
        let mut picture = Picture { size, display, linear, surfaces, objects, passes, counters: self.counters };
        for Tile { rect, display, linear, truth, shaded } in self.tiles {
            match &mut picture.display {
                Display::Shallow(image) => paste(image, size, rect, Some(display))?,
                Display::Deep(image) => paste(image, size, rect, Some(display))?,
            }
            paste(&mut picture.linear, size, rect, linear)?;
            if let Some(Truth { rect, surfaces, objects }) = truth {
                paste(&mut picture.surfaces, size, rect, Some(surfaces))?;
                paste(&mut picture.objects, size, rect, Some(objects))?;
            }
            for counter in shaded {
                picture
                    .counters
                    .add("shaded_surfaces", counter.with(|bytes| bytemuck::cast_slice::<u8, u32>(bytes)[3])?.into());
            }
        }
        if self.truth {
            picture.surfaces.resize(size[0] as usize * size[1] as usize, [0.0; 4]);
            picture.objects.resize(picture.surfaces.len(), 0);
        }
        Ok(picture)
    }
}

fn paste<T: bytemuck::Pod>(image: &mut Vec<T>, size: [u32; 2], rect: Rect, tile: Option<Readback>) -> Result<()> {
    let Some(tile) = tile else { return Ok(()) };
    tile.with(|bytes| {
        let (pixels, [width, height]) = (bytemuck::cast_slice::<u8, T>(bytes), size.map(|side| side as usize));
        if rect.size() == size {
            return image.extend_from_slice(pixels);
        }
        image.resize(width * height, T::zeroed());
        let rows = image.chunks_mut(width).skip(rect.min[1] as usize).zip(pixels.chunks(rect.size()[0] as usize));
        rows.for_each(|(row, part)| row[rect.min[0] as usize..][..part.len()].copy_from_slice(part));
    })
}
