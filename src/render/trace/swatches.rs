//! Copies of the few maps that rays read without shading, in one array. See `trace/swatch.wesl`.

use crate::assets::{Placement, Reading, Sampling};
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Texture, TextureDesc, Variant, Work};
use crate::render::residency::Samplers;
use crate::render::stage::Stage;
use crate::render::visibility::Item;
use crate::scene::{Coordinates, Slot, Wrap};
use glam::{Vec2, Vec3};
use indexmap::IndexSet;

const LARGEST: u32 = 2048;
/// Of all layers together.
const MOST_TEXELS: u32 = 16 << 20;
/// What any device holds. Further maps count as white.
const MOST_LAYERS: usize = 256;

#[derive(Clone, Copy)]
pub struct Swatch {
    layer: usize,
    pub placement: Placement,
    pub uv_set: usize,
}

impl Swatch {
    /// What `swatch_at` takes in `trace/veils.wesl`.
    pub fn chosen(swatch: Option<Self>) -> Vec3 {
        swatch.map_or(Vec3::NEG_X, |own| {
            let [across, down] = own.placement.sampling.wrap.map(|wrap| f32::from(wrap as u8));
            Vec3::new(own.layer as f32, across, down)
        })
    }
}

/// A model's id, its texture, and the channel that becomes alpha.
type Source = (u64, usize, u32);

#[derive(Default)]
pub struct Swatches {
    wanted: IndexSet<Source>,
    held: Option<(Vec<Source>, Texture)>,
    /// The held layers, once the host has asked for them.
    texels: Vec<[u8; 4]>,
}

impl Swatches {
    pub fn begin(&mut self) {
        self.wanted.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.wanted.is_empty()
    }

    /// None unless the item has such a map, on texture coordinates.
    pub fn of(&mut self, stage: &Stage, item: &Item, slot: Slot) -> Option<Swatch> {
        let (layout, tap) = (&stage.world.layout, stage.batches[item.batch].look.taps.get(slot)?);
        let map = &layout.materials[layout.instances[item.instance].material].maps[&slot];
        let channel = if let Reading::Channel(channel) = map.reading { channel.into() } else { 4 };
        let source = (layout.models[tap.array.0].id, map.texture, channel);
        let fits = self.wanted.len() < MOST_LAYERS || self.wanted.contains(&source);
        (tap.source < Coordinates::Object && fits).then(|| Swatch {
            layer: self.wanted.insert_full(source).0,
            placement: map.placement,
            uv_set: tap.source as usize,
        })
    }

    /// Binds the array.
    pub fn fill(&mut self, frame: &mut Frame, stage: &Stage, samplers: &Samplers) -> Result<Bindings> {
        let (models, wanted) = (&stage.world.layout.models, Vec::from_iter(self.wanted.iter().copied()));
        let Some(largest) = wanted.iter().flat_map(|(id, texture, _)| models[id].textures[*texture].size).max() else {
            return Ok(Bindings::default());
        };
        if self.held.as_ref().is_none_or(|(sources, _)| *sources != wanted) {
            let side = largest.next_power_of_two().clamp(64, LARGEST);
            let side = side.min(1 << (MOST_TEXELS / wanted.len() as u32).isqrt().ilog2());
            let desc = TextureDesc::storage([side; 2], wgpu::TextureFormat::Rgba8Unorm).array(wanted.len() as u32);
            let array = frame.gpu.texture(desc.shared());
            let sampler = samplers.get(frame.gpu, Sampling { wrap: [Wrap::Clamp; 2], nearest: false }, true);
            for (&(id, texture, channel), layer) in wanted.iter().zip(0..) {
                let model = &stage.models[models.get_index_of(&id).expect("it came from there")];
                let (source, place) = model.places[texture];
                let bindings = (Bindings::default().bind("source", &model.arrays[source]))
                    .bind("source_sampler", &sampler)
                    .bind("swatch_out", &array)
                    .bind("copy", &frame.upload(&[[place, channel, layer, 0]]));
                frame.compute("rays", &Variant::new("trace/swatch"), &bindings, Work::Over([side; 2]))?;
            }
            (self.held, self.texels) = (Some((wanted, array)), Vec::new());
        }
        Ok(Bindings::default().bind("swatches", &self.held.as_ref().expect("just made").1))
    }

    /// Waits for the device. Afterwards [`Self::color_at`] knows the layers.
    pub fn fetch(&mut self, frame: &mut Frame) -> Result<()> {
        let Some((_, array)) = self.held.as_ref().filter(|_| self.texels.is_empty()) else { return Ok(()) };
        let (texels, ..) = frame.read_levels(array).remove(0);
        frame.wait()?;
        texels.with(|bytes| self.texels = bytemuck::pod_collect_to_vec(bytes))
    }

    pub fn color_at(&self, swatch: Swatch, uv: Vec2) -> Vec3 {
        let side = self.held.as_ref().expect("it is filled").1.desc.size[0] as usize;
        let [x, y] = [0, 1].map(|axis| match swatch.placement.sampling.wrap[axis] {
            Wrap::Repeat => uv[axis].rem_euclid(1.0),
            Wrap::Mirror => 1.0 - (uv[axis].rem_euclid(2.0) - 1.0).abs(),
            Wrap::Clamp => uv[axis],
        });
        let [x, y] = [x, y].map(|share| ((share * side as f32) as usize).min(side - 1));
        let [red, green, blue, _] = self.texels[(swatch.layer * side + y) * side + x];
        Vec3::from([red, green, blue].map(|byte| (f32::from(byte) / 255.0).powi(2)))
    }
}
