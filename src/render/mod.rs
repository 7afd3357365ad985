//! From a world to a picture. `frame.rs` is the order of the passes.

mod blend;
mod cascades;
mod coverage;
mod debug;
mod environment;
mod frame;
mod lights;
mod look;
mod materials;
mod occlusion;
mod pending;
mod refraction;
mod residency;
mod resolve;
mod shading;
mod shadows;
mod sieve;
mod sky;
mod stage;
mod taps;
#[cfg(test)]
mod variants;
mod visibility;

pub use debug::Show;
pub use pending::{Counters, Pending, Rendered};

use crate::error::Result;
use crate::gpu::{DeviceChoice, Frame, Gpu};
use crate::world::World;

const HDR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

/// Which images a frame needs beside the displayed one.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub show: Show,
    pub linear: bool,
    /// 16 bits a channel in the displayed image.
    pub deep: bool,
    /// The format has no alpha, so a transparent background shows as white.
    pub opaque: bool,
    /// Depth, normals and ids.
    pub truth: bool,
    /// With those, the point of a triangle that each pixel shows.
    pub hits: bool,
    /// The id of each of the scene's objects, and last the ground's.
    pub object_ids: Vec<u32>,
}

pub struct Renderer {
    pub gpu: Gpu,
    residency: residency::Residency,
    samplers: residency::Samplers,
    environments: environment::Environments,
    lights: lights::Lights,
    skies: sky::Skies,
}

impl Renderer {
    pub fn new(choice: DeviceChoice) -> Result<Self> {
        let gpu = Gpu::open(choice)?;
        let (environments, lights) = (environment::Environments::new(&gpu)?, lights::Lights::new(&gpu));
        Ok(Self {
            gpu,
            residency: Default::default(),
            samplers: Default::default(),
            environments,
            lights,
            skies: Default::default(),
        })
    }

    /// Starts the device on a frame. The next one may start before this one is finished.
    pub fn start(&mut self, world: &World, request: &Request) -> Result<Pending> {
        let mut frame = Frame::new(&self.gpu);
        let environment = self.environments.bindings(&mut frame, world, &self.samplers)?;
        let mut outdoors = self.skies.prepare(&mut frame, world, request.show, &self.samplers, environment)?;
        // The device filters a new environment while the host goes on with the models.
        if frame.has_passes() {
            frame.submit()?;
        }
        let stage = stage::Stage::new(&frame, world, request, &mut self.residency, &self.samplers)?;
        if stage.any_has(materials::Features::SHEEN) {
            outdoors.bindings = outdoors.bindings.bind("sheen_albedo", self.environments.sheen(&mut frame)?);
        }
        let lighting = self.lights.prepare(&mut frame, &stage, request.show.flag(), outdoors.effects)?;
        // The device draws their shadows while the host sieves dense meshes for the picture.
        let dense = || {
            world.layout.instances.iter().any(|instance| sieve::suits(frame.gpu, world.layout.mesh_of(instance.drawn)))
        };
        if lighting.maps_drawn > 0 && self.residency.is_complete() && dense() {
            frame.submit()?;
        }

        let (mut assembly, kept_passes) = (pending::Assembly::new(world.view.size, request.deep), frame.pass_count);
        outdoors.view(&mut frame, world, &lighting)?;
        let residency = &mut self.residency;
        frame::Passes {
            frame: &mut frame,
            stage: &stage,
            request,
            lighting: &lighting,
            outdoors: &outdoors,
            residency,
            assembly: &mut assembly,
            behind: Default::default(),
        }
        .run()?;
        assembly.counters.add("passes", frame.pass_count - kept_passes);
        assembly.counters.add("shadow_maps_drawn", lighting.maps_drawn);
        // As late as can be, so that textures decode while shaders are built.
        self.residency.upload_textures(&self.gpu)?;
        Ok(Pending {
            assembly,
            truth: request.truth,
            wants_dump: request.show.texture().is_some(),
            unsaved: std::mem::take(&mut self.environments.unsaved),
            wait: Box::new(frame.finish()?),
        })
    }

    pub fn finish(&self, pending: Pending) -> Result<Rendered> {
        pending.finish(&self.gpu)
    }
}
