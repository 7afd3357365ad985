//! From a world to a picture. `frame.rs` is the order of the passes.

mod beams;
mod blend;
mod blur;
mod bvh;
mod coverage;
mod culling;
mod debug;
mod develop;
mod environment;
mod film;
mod frame;
mod glow;
mod guide;
mod lights;
mod look;
mod materials;
mod mirrors;
mod occlusion;
mod pending;
mod present;
mod probes;
mod puffs;
mod raster;
mod reflections;
mod refraction;
mod residency;
mod resolve;
mod scenery;
mod shading;
mod side_views;
mod sieve;
mod sky;
mod stage;
mod taps;
mod tile;
mod trace;
mod tree;
mod truth;
#[cfg(test)]
mod variants;
mod visibility;

pub use beams::Casting;
pub use blur::Share;
pub use debug::Show;
pub use develop::{Exposed, Exposing};
pub use film::Film;
pub use frame::Phases;
pub use guide::{Elsewhen, Guidance};
pub use pending::{Counters, Pending, Rendered};
pub use present::Touches;

use crate::error::Result;
use crate::gpu::{DeviceChoice, Frame, Gpu};
use crate::world::World;

const HDR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

/// `render.samples` counts paths in a traced scene, whose renders that need none take at most so many.
const UNTRACED_RENDERS: u32 = 4;

/// Which images a frame needs beside the displayed one.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub show: Show,
    pub linear: bool,
    /// 16 bits a channel in the displayed image.
    pub deep: bool,
    /// The format has no alpha, so a transparent background shows as white.
    pub opaque: bool,
    /// It is not the finished picture, and takes no background and no effects that finish one.
    pub bare: bool,
    /// Depths and ids; and the next three with those.
    pub truth: bool,
    pub normals: bool,
    /// The point of a triangle that each pixel shows.
    pub hits: bool,
    pub albedo: bool,
    /// The id of each of the scene's objects, and then of its labels.
    pub object_ids: Vec<u32>,
}

impl Request {
    pub fn without_truth(&self) -> Self {
        Self { truth: false, ..self.clone() }
    }
}

/// Filters a film in the frame that renders it.
type Filtering<'a> = Box<dyn FnOnce(&mut film::Lab, Film) -> Result<()> + 'a>;

pub struct Renderer {
    pub gpu: Gpu,
    /// The films of recent frames as they were rendered: by capture, frame, and all else that tells them apart.
    pub raws: std::collections::HashMap<(usize, u64, String), Film>,
    tables: present::Tables,
    dirt: Option<(crate::cache::Key, crate::gpu::Texture)>,
    residency: residency::Residency,
    samplers: residency::Samplers,
    environments: environment::Environments,
    lights: lights::Lights,
    probes: probes::Probes,
    skies: sky::Skies,
    atlas: scenery::Atlas,
    trees: bvh::Trees,
    kit: trace::Kit,
}

impl Renderer {
    pub fn new(choice: DeviceChoice) -> Result<Self> {
        let gpu = Gpu::open(choice)?;
        let (environments, lights) = (environment::Environments::new(&gpu)?, lights::Lights::new(&gpu));
        Ok(Self {
            gpu,
            raws: Default::default(),
            tables: Default::default(),
            dirt: None,
            residency: Default::default(),
            samplers: Default::default(),
            environments,
            lights,
            probes: Default::default(),
            skies: Default::default(),
            atlas: Default::default(),
            trees: Default::default(),
            kit: Default::default(),
        })
    }

    /// Starts the device on a frame. The next one may start before this one is finished.
    pub fn start(&mut self, world: &World, request: &Request) -> Result<Pending> {
        self.record(world, request, Phases { total: world.scene().render.samples, ..Phases::default() }, None)
    }

    /// With `exposing`, the colour goes onto a film.
    fn record(
        &mut self,
        world: &World,
        request: &Request,
        mut phases: Phases,
        exposing: Option<(Guidance, Filtering)>,
    ) -> Result<Pending> {
        let mut frame = Frame::new(&self.gpu);
        let environment = self.environments.bindings(&mut frame, world, &self.samplers)?;
        let mut outdoors = self.skies.prepare(&mut frame, world, request.show, &self.samplers, environment)?;
        // The device filters a new environment while the host goes on with the models.
        if frame.has_passes() {
            frame.submit()?;
        }
        let scenery = self.atlas.stage(&mut frame, world, &mut self.residency, &self.samplers)?;
        // Where nothing lies under water, any picture will do.
        if let Some(any) = scenery.bindings.find("wave_map") {
            outdoors.bindings = outdoors.bindings.bind("opaque_radiance", any.clone());
        }
        let stage = stage::Stage::new(&frame, (world, scenery), request, &mut self.residency, &self.samplers)?;
        if stage.any_has(materials::Features::SHEEN) {
            outdoors.bindings = outdoors.bindings.bind("sheen_albedo", self.environments.sheen(&mut frame)?);
        }
        let mut assembly = pending::Assembly::new(world.view.size, request.deep);
        outdoors.bindings = outdoors.bindings.and(&self.lights.hold_slides(&self.gpu, world)?);
        let mut tracer = None;
        if trace::is_asked(world, request, phases) {
            self.residency.upload_textures(&self.gpu)?;
            tracer = self.kit.prepare(&mut frame, &stage, phases, &self.samplers)?;
        }
        if tracer.is_none() && world.scene().render.mode != crate::scene::Mode::Raster {
            phases.total = phases.total.min(UNTRACED_RENDERS.next_multiple_of(phases.step));
        }
        let all_traced = tracer.as_ref().is_some_and(|tracer| !tracer.is_hybrid);
        let mut rig = lights::Rig { show: request.show.flag(), effects: outdoors.effects, ..Default::default() };
        rig.lit.set(lights::Lit::ENVIRONMENT_MAP, world.environment.map.is_some() || world.sky.is_some());
        if request.show.flag().is_none() && stage.batches.iter().any(|batch| batch.look.glossy) {
            rig.effects |= sky::Effects::REFLECTIONS;
        }
        if world.scenery.waters.is_some() {
            let sharp = rig.effects.contains(sky::Effects::SKY) && !rig.effects.contains(sky::Effects::BEYOND);
            rig.effects.extend([sky::Effects::WATERS].into_iter().chain(sharp.then_some(sky::Effects::SHARP_SKY)));
            rig.effects.set(sky::Effects::UNDERWATER, world.scenery.submerged && request.show.flag().is_none());
        }
        let mut ao = world.scene().render.ao.clone();
        if all_traced {
            // Only the air and what floats in it still read maps and probes.
            let is_thick = rig.effects.intersects(sky::Effects::FOG_VOLUME | sky::Effects::SPRITES);
            (ao.enabled, rig.is_unmapped) = (false, !is_thick && world.particles.is_empty());
            rig.effects -= sky::Effects::REFLECTIONS | sky::Effects::SHARP_SKY;
        }
        let needs_probes = request.show.is_light() && !(all_traced && world.particles.is_empty());
        let mut fixtures = lights::clusters::Fixtures::new(world.view.position);
        if needs_probes || request.show == Show::View(crate::scene::Aov::Clusters) {
            let (residency, slides) = (&mut self.residency, &self.lights.slides);
            let means = probes::Means { residency, slides, bindings: &outdoors.bindings, light: outdoors.light };
            let (made, spacing) = self.probes.prepare(
                (&mut frame, &mut assembly.counters),
                &stage,
                means,
                (&mut fixtures, &mut rig.lit),
            )?;
            outdoors.bindings = outdoors.bindings.and(&made);
            // A grid has all that lies further off than its points do.
            ao.radius = ao.radius.or(spacing.map(crate::scene::Positive));
        }
        let lighting = self.lights.prepare((&mut frame, &mut assembly.counters), &stage, rig, fixtures)?;
        // The device draws their shadows while the host sieves dense meshes for the picture.
        let dense = || {
            world.layout.instances.iter().any(|instance| sieve::suits(frame.gpu, world.layout.mesh_of(instance.drawn)))
        };
        if assembly.counters.get("shadow_maps_drawn") > 0 && self.residency.is_complete() && dense() {
            frame.submit()?;
        }

        let kept_passes = frame.pass_count;
        outdoors.view(&mut frame, world, &lighting)?;
        let puffs = puffs::Puffs::new(world, &lighting, &self.lights.slides).filter(|_| request.show.flag().is_none());
        for (name, count) in world.scene().scatter.keys().zip(&world.scenery.planted) {
            assembly.counters.add(&format!("scatter.{name}"), *count);
        }
        if !world.particles.is_empty() {
            assembly.counters.add("particles", world.particles.len() as u64);
        }
        let (guidance, filtering) = exposing.unzip();
        let film = guidance.map(|guidance| {
            let guides = guide::Guides::new(&frame, &stage, &guidance);
            Film::new(film::image(&frame, world.view.size), guides, world.exposure())
        });
        let (residency, presenter) =
            (&mut self.residency, present::Presenter::new(&frame, world, request, &mut self.tables)?);
        frame::Passes {
            phases,
            presenter: &presenter,
            film: film.as_ref().zip(guidance.as_ref()),
            frame: &mut frame,
            stage: &stage,
            request,
            lighting: &lighting,
            outdoors: &outdoors,
            ao: &ao,
            puffs: puffs.as_ref(),
            residency,
            assembly: &mut assembly,
            behind: Default::default(),
            sheets: None,
            tracer: tracer.as_ref(),
            round: None,
        }
        .run()?;
        let is_whole = film.is_none() && phases != Phases::NONE;
        if let Some((filter, film)) = filtering.zip(film) {
            filter(&mut film::Lab::new(&mut frame, &self.samplers, &world.view), film)?;
        }
        assembly.culled = stage.culled.take().iter().map(|counter| frame.read(counter)).collect();
        assembly.counters.add("uploaded_mesh_bytes", self.residency.take_uploaded());
        assembly.counters.add("passes", frame.pass_count - kept_passes);
        // As late as can be, so that textures decode while shaders are built.
        self.residency.upload_textures(&self.gpu)?;
        Ok(Pending {
            truth: request.truth,
            wants_dump: request.show.texture().is_some(),
            unsaved: std::mem::take(&mut self.environments.unsaved),
            waits: vec![Box::new(frame.finish(is_whole)?)],
            ..Pending::new(assembly)
        })
    }

    pub fn finish(&self, pending: Pending) -> Result<Rendered> {
        pending.finish(&self.gpu)
    }
}
