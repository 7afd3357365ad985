//! Models on the device. Textures of one size and kind share an array, so that a batch spans materials.

use crate::assets::{Model, Sampling, mipmaps};
use crate::error::{Error, Result};
use crate::gpu::{Buffer, Gpu, Texture, TextureDesc};
use crate::scene::Wrap;
use indexmap::IndexMap;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::{Arc, Weak};
use wgpu::{AddressMode, FilterMode, MipmapFilterMode, TextureFormat};

/// Mesa's CPU driver addresses a texture with 31 bits.
const MAX_ARRAY_BYTES: usize = 1 << 30;

pub struct ResidentModel {
    source: Weak<Model>,
    pub geometry: Texture,
    /// The geometry texture is 2 to this power wide.
    pub row_bits: u32,
    indices: OnceCell<Buffer>,
    pub arrays: Vec<Texture>,
    /// The same, for reading alpha.
    pub undecoded: Vec<Texture>,
    /// The array and the layer of each texture.
    pub places: Vec<(usize, u32)>,
}

impl ResidentModel {
    /// Uploaded when first needed, which for sieved meshes is never.
    pub fn indices(&self, gpu: &Gpu) -> Buffer {
        let source = || self.source.upgrade().expect("the world that draws it holds it");
        self.indices.get_or_init(|| gpu.index_buffer(&source().geometry.indices)).clone()
    }
}

#[derive(Default)]
pub struct Residency {
    models: HashMap<u64, Rc<ResidentModel>>,
    /// Textures whose arrays exist but are not yet filled.
    pending: Vec<(Arc<Model>, usize)>,
    uploaded: u64,
}

impl Residency {
    /// Textures may still be decoding; [`Self::upload_textures`] must come before a pass reads them.
    pub fn model(&mut self, gpu: &Gpu, model: &Arc<Model>) -> Result<Rc<ResidentModel>> {
        if let Some(resident) = self.models.get(&model.id) {
            return Ok(resident.clone());
        }
        self.models.retain(|_, resident| resident.source.strong_count() > 0);

        let texels = &model.geometry.texels;
        let row_bits = texels.len().next_power_of_two().ilog2().div_ceil(2);
        if size_of_val(&model.geometry.indices[..]) as u64 > gpu.limits().max_buffer_size {
            return Err(Error::system("a model has more triangles than this device can hold"));
        }
        let size = [1 << row_bits, texels.len().div_ceil(1 << row_bits) as u32];
        let geometry = gpu.texture(TextureDesc::uploaded(size, TextureFormat::Rgba32Uint, 1));
        gpu.write(&geometry, 0, bytemuck::cast_slice(texels))?;

        self.uploaded += size_of_val(&texels[..]) as u64;

        // Layers so far, by size, kind and the number of arrays already filled.
        let mut layers = IndexMap::<([u32; 2], bool, usize), u32>::new();
        let place = |texture: &crate::assets::Texture| {
            let capacity = (MAX_ARRAY_BYTES / (mipmaps::texel_count(texture.size) * 4)).clamp(1, 256) as u32;
            let mut keys = (0..).map(|filled| (texture.size, texture.srgb, filled));
            let key =
                keys.find(|key| layers.get(key).is_none_or(|count| *count < capacity)).expect("the range is endless");
            let layer = layers.get(&key).copied().unwrap_or(0);
            (layers.insert_full(key, layer + 1).0, layer)
        };
        let places = model.textures.iter().map(place).collect();
        let array = |((size, srgb, _), layers)| {
            let format = if srgb { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm };
            gpu.texture(TextureDesc::uploaded(size, format, mipmaps::sizes(size).count() as u32).array(layers))
        };
        let (arrays, indices): (Vec<_>, _) = (layers.into_iter().map(array).collect(), OnceCell::new());
        let (source, undecoded) = (Arc::downgrade(model), arrays.iter().map(Texture::undecoded).collect());
        let resident = Rc::new(ResidentModel { source, geometry, row_bits, indices, arrays, undecoded, places });
        self.pending.extend((0..model.textures.len()).map(|texture| (model.clone(), texture)));
        self.models.insert(model.id, resident.clone());
        Ok(resident)
    }

    /// The bytes of meshes since it was last asked.
    pub fn take_uploaded(&mut self) -> u64 {
        std::mem::take(&mut self.uploaded)
    }

    /// Whether every texture is uploaded.
    pub fn is_complete(&self) -> bool {
        self.pending.is_empty()
    }

    pub fn upload_textures(&mut self, gpu: &Gpu) -> Result<()> {
        while !self.pending.is_empty() {
            let ready = self.pending.iter().position(|(model, texture)| model.textures[*texture].is_ready());
            let (model, texture) = self.pending.remove(ready.unwrap_or(0));
            let (resident, texels) = (&self.models[&model.id], model.textures[texture].take_texels()?);
            let (array, layer) = resident.places[texture];
            gpu.write(&resident.arrays[array], layer, bytemuck::cast_slice(&texels))?;
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Samplers(RefCell<HashMap<(Sampling, bool), wgpu::Sampler>>);

impl Samplers {
    /// Without `trilinear`, a tap reads the nearest level alone, at half the cost.
    pub fn get(&self, gpu: &Gpu, sampling: Sampling, trilinear: bool) -> wgpu::Sampler {
        let [address_mode_u, address_mode_v] = sampling.wrap.map(|wrap| match wrap {
            Wrap::Repeat => AddressMode::Repeat,
            Wrap::Mirror => AddressMode::MirrorRepeat,
            Wrap::Clamp => AddressMode::ClampToEdge,
        });
        let descriptor = wgpu::SamplerDescriptor {
            address_mode_u,
            address_mode_v,
            address_mode_w: address_mode_u,
            mag_filter: if sampling.nearest { FilterMode::Nearest } else { FilterMode::Linear },
            min_filter: FilterMode::Linear,
            mipmap_filter: if trilinear { MipmapFilterMode::Linear } else { MipmapFilterMode::Nearest },
            ..Default::default()
        };
        self.0.borrow_mut().entry((sampling, trilinear)).or_insert_with(|| gpu.sampler(&descriptor)).clone()
    }
}
