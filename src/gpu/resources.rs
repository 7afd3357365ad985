//! Textures, buffers and the names that bind them.

use std::rc::Rc;
use wgpu::{TextureFormat, TextureUsages};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureDesc {
    pub size: [u32; 2],
    pub format: TextureFormat,
    pub usage: TextureUsages,
    pub samples: u32,
    pub levels: u32,
    pub layers: u32,
    pub dimension: wgpu::TextureViewDimension,
    /// The pool may not stand in a larger texture.
    pub exact: bool,
}

impl TextureDesc {
    fn new(size: [u32; 2], format: TextureFormat, usage: TextureUsages) -> Self {
        let (usage, dimension) = (usage | TextureUsages::TEXTURE_BINDING, wgpu::TextureViewDimension::D2);
        Self { size, format, usage, samples: 1, levels: 1, layers: 1, dimension, exact: false }
    }

    /// Written by a compute pass.
    pub fn storage(size: [u32; 2], format: TextureFormat) -> Self {
        Self::new(size, format, TextureUsages::STORAGE_BINDING)
    }

    /// Drawn into.
    pub fn target(size: [u32; 2], format: TextureFormat, samples: u32) -> Self {
        Self { samples, ..Self::new(size, format, TextureUsages::RENDER_ATTACHMENT) }
    }

    /// Filled from the host.
    pub fn uploaded(size: [u32; 2], format: TextureFormat, levels: u32) -> Self {
        let is_table = matches!(format, TextureFormat::R32Uint | TextureFormat::Rg32Uint | TextureFormat::Rgba32Uint);
        let read = if is_table { TextureUsages::STORAGE_BINDING } else { TextureUsages::empty() };
        Self { levels, ..Self::new(size, format, TextureUsages::COPY_DST | read) }
    }

    /// The host may also fill it, and read it.
    pub fn shared(self) -> Self {
        Self { usage: self.usage | TextureUsages::COPY_SRC | TextureUsages::COPY_DST, ..self }
    }

    /// For the second attachment of a pass, which must match the first.
    pub fn exact(self) -> Self {
        Self { exact: true, ..self }
    }

    pub fn array(self, layers: u32) -> Self {
        Self { layers, dimension: wgpu::TextureViewDimension::D2Array, ..self }
    }

    /// Filtering reads its size, so it is exact.
    pub fn volume(self, depth: u32) -> Self {
        Self { layers: depth, dimension: wgpu::TextureViewDimension::D3, ..self.exact() }
    }

    pub fn cube(self, levels: u32) -> Self {
        Self { layers: 6, levels, dimension: wgpu::TextureViewDimension::Cube, ..self }
    }

    /// An array of such cubes.
    pub fn cubes(self, count: u32) -> Self {
        Self { layers: 6 * count, dimension: wgpu::TextureViewDimension::CubeArray, ..self }
    }
}

#[derive(Clone)]
pub struct Texture {
    pub desc: TextureDesc,
    /// The pool reuses a texture once nothing else holds this.
    pub(super) view: Rc<wgpu::TextureView>,
}

impl Texture {
    pub fn new(device: &wgpu::Device, desc: TextureDesc) -> Self {
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: desc.size[0], height: desc.size[1], depth_or_array_layers: desc.layers },
            mip_level_count: desc.levels,
            sample_count: desc.samples,
            dimension: desc.dimension.compatible_texture_dimension(),
            format: desc.format,
            usage: desc.usage,
            view_formats: &[desc.format.remove_srgb_suffix()],
            texture_binding_view_dimension: None,
        });
        let view =
            texture.create_view(&wgpu::TextureViewDescriptor { dimension: Some(desc.dimension), ..Default::default() });
        Self { desc, view: Rc::new(view) }
    }

    fn part(&self, view: wgpu::TextureViewDescriptor) -> Self {
        Self { desc: self.desc, view: Rc::new(self.view.texture().create_view(&view)) }
    }

    /// The same bytes with no sRGB curve, which Mesa's CPU driver filters a quarter faster.
    pub fn undecoded(&self) -> Self {
        let (format, dimension) = (Some(self.desc.format.remove_srgb_suffix()), Some(self.desc.dimension));
        self.part(wgpu::TextureViewDescriptor { format, dimension, ..Default::default() })
    }

    /// One layer, as a 2D texture.
    pub fn layer(&self, layer: u32) -> Self {
        let dimension = Some(wgpu::TextureViewDimension::D2);
        self.part(wgpu::TextureViewDescriptor {
            dimension,
            base_array_layer: layer,
            array_layer_count: Some(1),
            ..Default::default()
        })
    }

    /// One level of a 2D texture.
    pub fn mip(&self, level: u32) -> Self {
        self.part(wgpu::TextureViewDescriptor { base_mip_level: level, mip_level_count: Some(1), ..Default::default() })
    }

    /// One level of some layers, as an array.
    pub fn level(&self, level: u32, layers: std::ops::Range<u32>) -> Self {
        let dimension = Some(wgpu::TextureViewDimension::D2Array);
        self.part(wgpu::TextureViewDescriptor {
            dimension,
            base_array_layer: layers.start,
            array_layer_count: Some(layers.len() as u32),
            base_mip_level: level,
            mip_level_count: Some(1),
            ..Default::default()
        })
    }
}

#[derive(Clone)]
pub struct Buffer {
    /// The bytes in use; the allocation may be larger.
    pub size: u64,
    pub(super) raw: Rc<wgpu::Buffer>,
}

#[derive(Clone)]
pub enum Resource {
    Texture(Texture),
    Buffer(Buffer),
    Sampler(wgpu::Sampler),
}

impl From<&Texture> for Resource {
    fn from(texture: &Texture) -> Self {
        Self::Texture(texture.clone())
    }
}

impl From<&Buffer> for Resource {
    fn from(buffer: &Buffer) -> Self {
        Self::Buffer(buffer.clone())
    }
}

impl From<&wgpu::Sampler> for Resource {
    fn from(sampler: &wgpu::Sampler) -> Self {
        Self::Sampler(sampler.clone())
    }
}

/// Resources by the names that shaders declare. A pass takes those that its variant uses.
#[derive(Clone, Default)]
pub struct Bindings(Vec<(&'static str, Resource)>);

impl Bindings {
    pub fn bind(mut self, name: &'static str, resource: impl Into<Resource>) -> Self {
        self.0.push((name, resource.into()));
        self
    }

    pub fn and(mut self, more: &Self) -> Self {
        self.0.extend_from_slice(&more.0);
        self
    }

    pub fn find(&self, name: &str) -> Option<&Resource> {
        self.0.iter().rfind(|(bound, _)| *bound == name).map(|(_, resource)| resource)
    }
}
