//! Path tracing. The rasteriser finds what the camera sees, and paths start from there in place of the lighting.

mod course;
mod emitters;
mod paths;
mod surround;
mod swatches;
mod tally;
mod veils;

pub use paths::{Round, Seeds};
pub use tally::Tally;
#[cfg(test)]
pub use tally::variants as tally_variants;

use super::bvh::Trees;
use super::frame::Phases;
use super::lights::{Lit, Rig};
use super::look::Look;
use super::materials::Features;
use super::residency::Samplers;
use super::sky::Effects;
use super::stage::Stage;
use super::visibility::DrawList;
use super::{Request, Show};
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Variant};
use crate::scene::{Background, Mode};
use crate::world::{Light, World};
use bytemuck::{Pod, Zeroable};
use glam::{DVec2, Vec4};

/// With more glowing triangles than this, a shadow ray is the pick of several.
const FEW_EMITTERS: u32 = 16;

bitflags::bitflags! {
    /// What paths can meet. Each name is a flag in the shaders.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u32 {
        const SUNS = 1;
        /// Some sun or lamp is not a point.
        const SIZED_LIGHTS = 1 << 1;
        const SURROUND_SAMPLES = 1 << 2;
        /// Glass shows another map than the one that gives the light.
        const OWN_BACKDROP = 1 << 3;
        const EMITTERS = 1 << 4;
        const MANY_EMITTERS = 1 << 5;
        const MEDIA = 1 << 6;
        const DISPERSES = 1 << 7;
        const VEILS = 1 << 8;
        const TINTS = 1 << 9;
        const SWATCHES = 1 << 10;
        const CATCHERS = 1 << 11;
/// Shadow rays also start in the air.
const AIR = 1 << 12;
    }
}

impl Traits {
    pub fn specialise(self, variant: Variant, lit: Lit) -> Variant {
        let variant = variant
            .flag("TRACED", true)
            .flag("LIGHTS", self.contains(Self::SUNS) || lit.intersects(Lit::LAMPS))
            .flag("GLOWS", self.intersects(Self::SURROUND_SAMPLES | Self::EMITTERS | Self::AIR));
        self.iter_names().fold(variant, |variant, (name, _)| variant.flag(name, true))
    }

    /// Gives `trace/cast.wesl`, `trace/follow.wesl`, and `trace/bounce.wesl` with its lights chosen.
    pub fn variants(self, rig: Rig) -> [Variant; 3] {
        let of_the_camera = Effects::FOG_VOLUME | Effects::VEIL | Effects::BOUNCE | Effects::REFLECTIONS;
        let effects = rig.effects & ((Effects::OF_SURFACES | Effects::WATERS) - of_the_camera);
        let lit = rig.lit & ((Lit::OF_MOTES | Lit::OF_DECALS | Lit::ENVIRONMENT_MAP) - Lit::KEY_SHADOWS);
        [
            Variant::new("trace/cast"),
            (lit & Lit::ENVIRONMENT_MAP).specialise(Variant::new("trace/follow")),
            effects.specialise(lit.specialise(Variant::new("trace/bounce").flag("PATHS", true))),
        ]
        .map(|variant| self.specialise(variant, lit))
    }
}

/// `Tracing` in `trace/path.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct TracingData {
    background: Vec4,
    media: [u32; 4],
    seed: u32,
    sample_bits: u32,
    first_sample: u32,
    paths: u32,
    bounces: u32,
    suns: u32,
    emitters: u32,
    ceiling: f32,
    density_size: [u32; 2],
    padding: [u32; 2],
}

/// What outlasts a frame.
#[derive(Default)]
pub struct Kit {
    trees: Trees,
    surrounds: surround::Surrounds,
    swatches: swatches::Swatches,
}

/// A world made ready for paths.
pub struct Tracer {
    /// It traces only glass.
    pub is_hybrid: bool,
    /// The renders to make, among those of all the worlds that share the picture; and the count of those worlds.
    renders: std::ops::Range<u32>,
    shares: u32,
    splits_pixels: bool,
    list: DrawList,
    traits: Traits,
    data: TracingData,
    bindings: Bindings,
}

/// What `suns` holds in `trace/lights.wesl`.
fn sun_texels(light: &Light, exposure: f32) -> [Vec4; 2] {
    let manner = f32::from(light.shadows) + 2.0 * f32::from(light.from_sky);
    [(-light.direction).extend(light.half_size.x).as_vec4(), (light.intensity * exposure).extend(manner)]
}

/// Whether a render of a world is for the tracer at all.
pub fn is_asked(world: &World, request: &Request, phases: Phases) -> bool {
    world.scene().render.mode != Mode::Raster && request.show == Show::Color && phases != Phases::NONE
}

impl Kit {
    /// None if there is nothing to trace. The textures must have been uploaded.
    pub fn prepare(
        &mut self,
        frame: &mut Frame,
        stage: &Stage,
        phases: Phases,
        samplers: &Samplers,
    ) -> Result<Option<Tracer>> {
        let (world, scene) = (stage.world, stage.world.scene());
        let (render, is_hybrid) = (&scene.render, scene.render.mode == Mode::Hybrid);
        let members = course::members(stage);
        if members.is_empty() || is_hybrid && !stage.batches.iter().any(|batch| batch.look.refracts) {
            return Ok(None);
        }
        let course::Course { list, mut traits, bindings, emitters } =
            course::lay_out(frame, stage, &members, (&mut self.trees, &mut self.swatches), samplers)?;
        let suns = world.lights.iter().filter(|light| !light.is_lamp());
        let suns: Vec<_> = suns.flat_map(|light| sun_texels(light, world.exposure())).collect();
        // A sky is smooth once its sun is a light, and needs no tables.
        let map = world.environment.map.as_ref().filter(|_| world.sky.is_none());
        let surround = map.map(|map| self.surrounds.tables(frame.gpu, map)).transpose()?.flatten();
        let backdrop = world.environment.backdrop.as_ref().filter(|_| world.environment.sun.is_none());
        let is_solid = |look: &Look| look.features.contains(Features::TRANSMISSION | Features::VOLUME);
        let switches = [
            (Traits::SUNS, !suns.is_empty()),
            (Traits::AIR, world.sky.is_some()),
            (Traits::SIZED_LIGHTS, world.lights.iter().any(|light| light.half_size.x > 0.0)),
            (Traits::SURROUND_SAMPLES, surround.is_some()),
            (Traits::OWN_BACKDROP, backdrop.zip(map).is_some_and(|(backdrop, map)| backdrop.id != map.id)),
            (Traits::EMITTERS, emitters > 0),
            (Traits::MANY_EMITTERS, emitters > FEW_EMITTERS),
            (Traits::MEDIA, stage.batches.iter().any(|batch| is_solid(&batch.look))),
            (Traits::DISPERSES, stage.any_has(Features::DISPERSION)),
            (Traits::CATCHERS, stage.any_has(Features::SHADOW_CATCHER)),
        ];
        traits.extend(switches.into_iter().filter_map(|(each, on)| on.then_some(each)));

        // Two renders are the fewest that tell the noise.
        let count = render.traced_renders().div_ceil(phases.step).max(render.traced_renders().min(2));
        let paths = render.samples.div_ceil(count * phases.step).next_multiple_of(render.least_paths());
        let data = TracingData {
            background: match scene.background {
                Background::Color(color) => color.rgb().extend(1.0),
                Background::Named(_) => Vec4::ZERO,
            },
            media: course::media_of_the_camera(stage),
            seed: scene.seed,
            sample_bits: (paths * count * phases.step).next_power_of_two().ilog2(),
            paths,
            bounces: render.trace.bounces,
            suns: suns.len() as u32 / 2,
            emitters,
            ceiling: render.trace.clamp.map_or(1e9, |most| most.0 as f32),
            density_size: surround.as_ref().map_or([0; 2], |(size, _)| *size),
            ..TracingData::zeroed()
        };
        let bindings = surround.iter().fold(bindings, |all, (_, tables)| all.and(tables));
        let (bindings, renders) =
            (bindings.bind("suns", &frame.table(&suns)?), phases.first * count..(phases.first + 1) * count);
        Ok(Some(Tracer {
            is_hybrid,
            renders,
            shares: phases.step,
            splits_pixels: render.least_paths() > 1,
            list,
            traits,
            data,
            bindings,
        }))
    }
}

impl Tracer {
    /// Each render's number, and its shift in pixels. They come in opposite pairs, so that a pixel which stops early
    /// is still centred. `width` is the pixels that they spread over.
    pub fn shifts(&self, width: f64) -> Vec<(u32, DVec2)> {
        let shift = |number: u32| {
            // Roberts 2018.
            let point = DVec2::new(0.754_877_666_2, 0.569_840_291) * f64::from(number / 2) + DVec2::new(0.7, 0.2);
            let side = if self.renders.len() == 1 { 0.0 } else { 1.0 - 2.0 * f64::from(number % 2) };
            (point.fract() - 0.5) * width * side
        };
        self.renders.clone().map(|number| (number, shift(number))).collect()
    }

    fn traces(&self, look: &Look) -> bool {
        let is_lit = !look.features.contains(Features::UNLIT) || look.features.contains(Features::SHADOW_CATCHER);
        if self.is_hybrid { look.refracts } else { is_lit }
    }
}
