//! A rendered frame on its way to the host.

use super::debug::Dump;
use crate::error::Result;
use crate::gpu::{Gpu, PassTime, Readback};
use crate::imaging::{Display, Picture, paste, paste_with};
use crate::world::Rect;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counters(pub IndexMap<String, u64>);

impl Counters {
    pub fn add(&mut self, name: &str, count: u64) {
        *self.0.entry(name.into()).or_default() += count;
    }

    pub fn get(&self, name: &str) -> u64 {
        self.0.get(name).copied().unwrap_or(0)
    }
}

pub struct Rendered {
    pub picture: Picture,
    pub passes: Vec<PassTime>,
    pub counters: Counters,
}

pub struct Tile {
    pub rect: Rect,
    pub display: Option<Readback>,
    pub linear: Option<Readback>,
    pub truth: Option<Truth>,
    pub shaded: Vec<Readback>,
}

pub struct Truth {
    pub rect: Rect,
    pub depths_and_objects: Readback,
    pub normals: Option<Readback>,
    /// With the layout's index of each instance of the view.
    pub hits: Option<(Readback, Vec<u32>)>,
    pub albedos: Option<Readback>,
}

/// A picture that fills as its tiles arrive.
pub struct Assembly {
    pub picture: Picture,
    pub counters: Counters,
    /// Still on the device, oldest first.
    pub tiles: std::collections::VecDeque<Tile>,
    /// Counters of the copies that occlusion culling spared, one for each pass.
    pub culled: Vec<Readback>,
    /// Takes the picture's place.
    pub dump: Option<Dump>,
}

/// A counter's last word.
fn count_of(counter: Readback) -> Result<u64> {
    counter.with(|bytes| bytemuck::cast_slice::<u8, u32>(bytes).last().map_or(0, |count| (*count).into()))
}

impl Assembly {
    pub fn new(size: [u32; 2], deep: bool) -> Self {
        let display = if deep { Display::Deep(Vec::new()) } else { Display::Shallow(Vec::new()) };
        Self {
            picture: Picture::new(size, display),
            counters: Counters::default(),
            tiles: Default::default(),
            culled: Vec::new(),
            dump: None,
        }
    }

    /// Takes in all but the newest tiles. The device must have finished them.
    pub fn receive(&mut self, leaving: usize) -> Result<()> {
        fn into<T: bytemuck::Pod>(image: &mut Vec<T>, size: [u32; 2], rect: Rect, tile: Readback) -> Result<()> {
            tile.with(|bytes| paste(image, size, rect, bytemuck::cast_slice(bytes)))
        }
        let (picture, count) = (&mut self.picture, self.tiles.len().saturating_sub(leaving));
        let size = picture.size;
        for Tile { rect, display, linear, truth, shaded } in self.tiles.drain(..count) {
            match (&mut picture.display, display) {
                (Display::Shallow(image), Some(display)) => into(image, size, rect, display)?,
                (Display::Deep(image), Some(display)) => into(image, size, rect, display)?,
                (_, None) => {}
            }
            linear.map_or(Ok(()), |linear| into(&mut picture.linear, size, rect, linear))?;
            if let Some(Truth { rect, depths_and_objects, normals, hits, albedos }) = truth {
                depths_and_objects.with(|bytes| {
                    let pairs = bytemuck::cast_slice::<u8, [u32; 2]>(bytes);
                    paste_with(&mut picture.objects, size, rect, pairs, |[_, object]| object);
                    if normals.is_none() {
                        paste_with(&mut picture.surfaces, size, rect, pairs, |[depth, _]| {
                            [0.0, 0.0, 0.0, f32::from_bits(depth)]
                        });
                    }
                })?;
                normals.map_or(Ok(()), |normals| into(&mut picture.surfaces, size, rect, normals))?;
                albedos.map_or(Ok(()), |albedos| into(&mut picture.albedos, size, rect, albedos))?;
                if let Some((hits, instances)) = hits {
                    let mut hits: Vec<[u32; 4]> = hits.with(bytemuck::pod_collect_to_vec)?;
                    hits.iter_mut()
                        .filter(|hit| hit[0] > 0)
                        .for_each(|hit| hit[0] = instances[hit[0] as usize - 1] + 1);
                    paste(&mut picture.flows, size, rect, bytemuck::cast_slice(&hits));
                }
            }
            for counter in shaded {
                self.counters.add("shaded_surfaces", count_of(counter)?);
            }
        }
        Ok(())
    }
}

type Wait = Box<dyn FnOnce(&Gpu) -> Result<Vec<PassTime>>>;

pub struct Pending {
    pub(super) assembly: Assembly,
    pub(super) truth: bool,
    pub(super) wants_dump: bool,
    pub(super) unsaved: Vec<super::environment::Unsaved>,
    pub(super) waits: Vec<Wait>,
    /// The render that its colour came from, if that was of another world. Its times and counts are added.
    pub source: Option<Box<Self>>,
}

impl Pending {
    pub(super) fn new(assembly: Assembly) -> Self {
        Self { assembly, truth: false, wants_dump: false, unsaved: Vec::new(), waits: Vec::new(), source: None }
    }

    pub(super) fn finish(mut self, gpu: &Gpu) -> Result<Rendered> {
        let mut passes = Vec::new();
        if let Some(source) = self.source {
            let Rendered { passes: own, counters, .. } = source.finish(gpu)?;
            counters.0.iter().for_each(|(name, count)| self.assembly.counters.add(name, *count));
            passes = own;
        }
        self.waits.into_iter().try_for_each(|wait| wait(gpu).map(|own| passes.extend(own)))?;
        self.unsaved.into_iter().try_for_each(super::environment::Unsaved::save)?;
        self.assembly.receive(0)?;
        let Assembly { mut picture, mut counters, dump, culled, .. } = self.assembly;
        culled
            .into_iter()
            .try_for_each(|counter| count_of(counter).map(|count| counters.add("occluded_copies", count)))?;
        if self.wants_dump {
            picture = Picture::of_values(picture.size, vec![[0.0, 0.0, 0.0, 1.0]; picture.area()], false);
        }
        if self.truth {
            picture.surfaces.resize(picture.area(), [0.0; 4]);
            picture.objects.resize(picture.area(), 0);
        }
        Ok(Rendered { picture: dump.map_or(Ok(picture), Dump::picture)?, passes, counters })
    }
}
