//! Pipelines, built on demand and kept by variant.

use super::shader::{Slot, Variant};
use super::{Bindings, Resource};
use crate::error::{Error, Result};
use wgpu::{ShaderRuntimeChecks as Checks, TextureFormat};

pub const DEPTH: TextureFormat = TextureFormat::Depth32Float;

/// Which faces a draw leaves out, by their winding on screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Cull {
    None,
    Clockwise,
    Anticlockwise,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RasterState {
    pub color: Option<TextureFormat>,
    pub samples: u32,
    pub cull: Cull,
    pub tested: bool,
    pub written: bool,
}

/// What a pass does with its depth target.
#[derive(Clone, Copy, PartialEq)]
pub enum DepthUse {
    /// Clears it to far, and then tests and writes it.
    Clear,
    /// Tests and writes it.
    Keep,
    /// Only writes it.
    Replace,
    /// Leaves it for shaders to read.
    Read,
}

pub enum Raw {
    Compute(wgpu::ComputePipeline),
    Raster(wgpu::RenderPipeline),
}

pub struct Pipeline {
    pub raw: Raw,
    pub workgroup_size: [u32; 3],
    layout: wgpu::BindGroupLayout,
    slots: Vec<Slot>,
}

impl Pipeline {
    pub fn new(device: &wgpu::Device, variant: &Variant, raster: Option<RasterState>) -> Result<Self> {
        let program = variant.link().map_err(|cause| Error::system(format!("shader {variant:?}: {cause}")))?;
        let is_sampled = |(_, variable): &(_, &naga::GlobalVariable)| matches!(program.module.types[variable.ty].inner, naga::TypeInner::Image { class, .. } if !matches!(class, naga::ImageClass::Storage { .. }));
        let (count, most) = (
            program.module.global_variables.iter().filter(is_sampled).count(),
            device.limits().max_sampled_textures_per_shader_stage,
        );
        if count > most as usize {
            return Err(Error::input(format!(
                "a material and the effects on it read {count} textures, and this device binds only {most}"
            )));
        }
        let source = wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(program.module));
        let descriptor = wgpu::ShaderModuleDescriptor { label: None, source };
        let checks = if variant.has(Variant::USER) { Checks::checked() } else { Checks::unchecked() };
        // SAFETY: the unchecked shaders are cavok's own. Their loops end, and every index comes from data that the
        // loaders have checked. Run-time checks would slow the CPU driver severalfold.
        let module = unsafe { device.create_shader_module_trusted(descriptor, checks) };
        let raw = match raster {
            Some(state) => Raw::Raster(raster_pipeline(device, &module, state, program.has_fragment)),
            None => Raw::Compute(device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: None,
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            })),
        };
        let layout = match &raw {
            Raw::Compute(pipeline) => pipeline.get_bind_group_layout(0),
            Raw::Raster(pipeline) => pipeline.get_bind_group_layout(0),
        };
        Ok(Self { raw, workgroup_size: program.workgroup_size, layout, slots: program.slots })
    }

    pub fn bind(&self, device: &wgpu::Device, bindings: &Bindings) -> Result<wgpu::BindGroup> {
        let entry = |(slot, binding): (&Slot, u32)| {
            let resource = match bindings.find(&slot.name) {
                Some(Resource::Texture(texture)) => wgpu::BindingResource::TextureView(&texture.view),
                Some(Resource::Sampler(sampler)) => wgpu::BindingResource::Sampler(sampler),
                Some(Resource::Buffer(buffer)) if slot.size.is_none_or(|size| size == buffer.size) => {
                    let size = wgpu::BufferSize::new(buffer.size);
                    wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: &buffer.raw, offset: 0, size })
                }
                _ => {
                    return Err(Error::system(format!(
                        "the shader resource `{}` is unbound, or of the wrong size",
                        slot.name
                    )));
                }
            };
            Ok(wgpu::BindGroupEntry { binding, resource })
        };
        let entries = self.slots.iter().zip(0..).map(entry).collect::<Result<Vec<_>>>()?;
        Ok(device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.layout,
            entries: &entries,
        }))
    }
}

fn raster_pipeline(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    state: RasterState,
    has_fragment: bool,
) -> wgpu::RenderPipeline {
    let target = state.color.map(|format| Some(format.into()));
    let cull_mode = match state.cull {
        Cull::None => None,
        Cull::Clockwise => Some(wgpu::Face::Back),
        Cull::Anticlockwise => Some(wgpu::Face::Front),
    };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers: &[] },
        primitive: wgpu::PrimitiveState { cull_mode, ..Default::default() },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(state.written),
            depth_compare: Some(if state.tested {
                wgpu::CompareFunction::Greater
            } else {
                wgpu::CompareFunction::Always
            }),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: wgpu::MultisampleState { count: state.samples, ..Default::default() },
        fragment: has_fragment.then(|| wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: target.as_slice(),
        }),
        multiview_mask: None,
        cache: None,
    })
}
