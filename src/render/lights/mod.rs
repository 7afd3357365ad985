//! Lights, their shadows, decals and probes, as `lib/lighting.wesl` reads them.

mod atlas;
mod cascades;
mod casters;
pub mod clusters;
mod maps;
pub mod records;
mod rig;
pub mod slides;
mod suns;

pub use rig::{Lit, Rig};
pub use suns::SunData;

use super::Counters;
use super::coverage::Purpose;
use super::occlusion::Occlusion;
use super::sky::Effects;
use super::stage::Stage;
use crate::assets::Bounds;
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Gpu};
use crate::scene::{MAX_DIRECTIONAL_LIGHTS, Mode};
use crate::world::{Light, Rect, World};
use bytemuck::{Pod, Zeroable};
use clusters::{Fixtures, GridData};
use glam::{Vec3, Vec4, vec4};
use maps::{ShadowMaps, Wanted};
use slides::Slides;

/// `Lights` in `lib/lighting.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct LightsData {
    pub suns: [SunData; MAX_DIRECTIONAL_LIGHTS],
    shelter: SunData,
    pub grid: GridData,
    up: Vec4,
    ground: Vec4,
    ground_gain: Vec3,
    glossy: f32,
    occlusion_offset: [f32; 2],
    occlusion_last: [u32; 2],
    occlusion_scale: f32,
    padding: Vec3,
}

pub struct Lighting {
    pub rig: Rig,
    /// The layers in use of the sun's and the lamps' maps.
    pub maps: [u32; 2],
    /// The lamps that glare, each by its number among the world's lights, with its record's address.
    pub glaring: Vec<(usize, u32)>,
    data: LightsData,
    bindings: Bindings,
}

impl Lighting {
    pub fn bindings(&self, frame: &Frame, occlusion: Option<&Occlusion>) -> Bindings {
        let (mut data, mut bindings) = (self.data, self.bindings.clone());
        if let Some(Occlusion { image, size, corner, scale }) = occlusion {
            (data.occlusion_scale, data.occlusion_offset) = (*scale, (-*corner).into());
            data.occlusion_last = size.map(|side| side - 1);
            bindings = bindings.bind("ambient_occlusion", image);
        }
        bindings.bind("lights", &frame.upload(&[data]))
    }
}

pub struct Lights {
    pub slides: Slides,
    sun_maps: ShadowMaps,
    lamp_maps: ShadowMaps,
    comparison: wgpu::Sampler,
}

/// The radiance of the ground, and by how much that exceeds what it hides of the environment.
fn ground_light(world: &World) -> [Vec3; 2] {
    let (up, albedo) = (world.scene().up.vector(), world.scene().ground.color.rgb().min(Vec3::ONE));
    let beams = world.lights.iter().filter(|light| !light.is_lamp() && !light.from_sky);
    let beams: Vec3 = beams.map(|light| light.intensity * (-light.direction.dot(up)).max(0.0) as f32).sum();
    let (above, hidden) = match &world.sky {
        Some(sky) => {
            (Vec3::from(sky.daylight.on_ground()) / std::f32::consts::PI, sky.daylight.ground_radiance().into())
        }
        None => {
            let [_, above, below] = world.environment.means();
            (above, below)
        }
    };
    let snow = world.sky.as_ref().map_or(0.0, |sky| sky.surface[2] as f32);
    let ground = (albedo * (above + beams / std::f32::consts::PI)).max(Vec3::ZERO).lerp(hidden, snow);
    [ground, ground - hidden].map(|light| light * world.exposure())
}

impl Lights {
    pub fn new(gpu: &Gpu) -> Self {
        let (mag_filter, min_filter) = (wgpu::FilterMode::Linear, wgpu::FilterMode::Linear);
        let compare = Some(wgpu::CompareFunction::GreaterEqual);
        let comparison =
            gpu.sampler(&wgpu::SamplerDescriptor { mag_filter, min_filter, compare, ..Default::default() });
        let (slides, sun_maps, lamp_maps) = Default::default();
        Self { slides, sun_maps, lamp_maps, comparison }
    }

    pub fn hold_slides(&mut self, gpu: &Gpu, world: &World) -> Result<Bindings> {
        let of_lights = world.lights.iter().filter_map(|light| Some(&light.slide.as_ref()?.0));
        let of_particles = world.particles.iter().filter_map(|particle| Some(&particle.picture.as_ref()?.0));
        let of_decals = world.decals.iter().flat_map(|decal| decal.maps.iter().flatten());
        self.slides.hold(gpu, of_lights.chain(of_decals).chain(of_particles))
    }

    /// Binds all the decals and nothing else, for rays.
    pub fn decals(
        &mut self,
        frame: &Frame,
        world: &World,
        samplers: &super::residency::Samplers,
    ) -> Result<(Lit, Bindings)> {
        let (mut lit, mut fixtures) = (Lit::empty(), Fixtures::new(world.view.position));
        let sampling = crate::assets::Sampling { wrap: [crate::scene::Wrap::Clamp; 2], nearest: false };
        let bindings =
            self.hold_slides(frame.gpu, world)?.bind("trilinear_sampler", &samplers.get(frame.gpu, sampling, true));
        world.decals.iter().for_each(|decal| records::add_decal((&mut fixtures, &mut lit), decal, &self.slides));
        let clusters = fixtures.upload(frame, true)?;
        let data = LightsData { grid: clusters.data, ..LightsData::zeroed() };
        Ok((lit, bindings.and(&clusters.bindings).bind("lights", &frame.upload(&[data]))))
    }

    /// Describes the directional lights, and brings their maps up to date. Returns how many those are.
    fn suns(
        &mut self,
        out: (&mut Frame, &mut Counters),
        stage: &Stage,
        data: &mut LightsData,
        rig: &mut Rig,
    ) -> Result<u32> {
        let (world, settings) = (stage.world, &stage.world.scene().render.shadows);
        let is_mapped = !rig.is_unmapped;
        let casters_of = |light: &Light| {
            if light.shadows && is_mapped { casters::casters(stage, light, Purpose::Shadow) } else { Vec::new() }
        };
        let mut suns: Vec<_> =
            world.lights.iter().filter(|light| !light.is_lamp()).map(|light| (light, casters_of(light))).collect();
        suns.sort_by_key(|(_, casters)| casters.is_empty());
        let shadowed = suns.partition_point(|(_, casters)| !casters.is_empty());
        (rig.shadowed_suns, rig.plain_suns) = (shadowed as u32, (suns.len() - shadowed) as u32);
        rig.lit.set(Lit::KEY_SHADOWS, shadowed > 0 && suns[0].0.from_sky);
        rig.lit.set(Lit::SOFT_SUNS, suns[..shadowed].iter().any(|(light, _)| light.has_soft_shadows(settings)));

        // What falls is stopped as light from straight above would be.
        let falling = Light::directional(-world.scene().up.vector(), Vec3::ZERO, true);
        let roofs = rig.effects.contains(Effects::SHELTER).then(|| casters::casters(stage, &falling, Purpose::Shelter));
        let (roofs, mut wanted) = (roofs.unwrap_or_default(), Vec::<Wanted>::new());
        rig.effects.set(Effects::SHELTER, !roofs.is_empty());
        let shining =
            data.suns.iter_mut().zip(&suns).map(|(sun, (light, casters))| (sun, *light, casters, Purpose::Shadow));
        for (sun, light, casters, purpose) in
            [(&mut data.shelter, &falling, &roofs, Purpose::Shelter)].into_iter().chain(shining)
        {
            *sun = SunData::new(light, world.exposure());
            if !casters.is_empty() {
                let in_air = (light.from_sky || purpose == Purpose::Shelter)
                    && rig.effects.intersects(Effects::FOG_VOLUME | Effects::SPRITES)
                    || !world.particles.is_empty();
                let everywhere = stage.mirrors.iter().any(|mirror| !mirror.of_water);
                let cascades = casters::sun_cascades(stage, light, casters, [in_air, everywhere]);
                suns::describe_cascades(sun, &cascades, &world.view, wanted.len() as u32);
                for (index, &cascades::Cascade { view, used, .. }) in cascades.iter().enumerate().rev() {
                    // Cascades overlap where they blend.
                    let from = index
                        .checked_sub(1)
                        .filter(|_| !everywhere)
                        .map_or(f64::MIN, |finer| 0.8 * cascades[finer].split);
                    let casters = casters::of_cascade(stage, casters, &view, from).into();
                    wanted.push(Wanted { view, casters, used, purpose, place: (wanted.len() as u32, [0; 2]) });
                }
            }
        }
        self.sun_maps.update(out, stage, &wanted, (settings.resolution, false))?;
        Ok(wanted.len() as u32)
    }

    /// Gives the lamps that deserve them their maps. Returns the last texel of each lamp's record, if it has any.
    fn lamp_shadows(
        &mut self,
        (frame, counters): (&mut Frame, &mut Counters),
        stage: &Stage,
        lamps: &[(usize, &Light)],
        fixtures: &mut Fixtures,
    ) -> Result<Vec<Option<Vec4>>> {
        let (world, radius) = (stage.world, stage.world.layout.bounds().radius());
        let asking = (0..lamps.len()).filter(|index| lamps[*index].1.shadows && radius.is_finite());
        let mut asking: Vec<_> =
            asking.map(|index| (index, atlas::importance(lamps[index].1, world, radius))).collect();
        asking.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (total, mut tried, budget) = (asking.len(), 0, world.scene().render.shadows.lamps as usize);
        let with_casters = asking.into_iter().inspect(|_| tried += 1).filter_map(|(index, pixels)| {
            let casters = casters::casters(stage, lamps[index].1, Purpose::Shadow);
            (!casters.is_empty()).then_some((index, pixels, casters))
        });
        let candidates: Vec<_> = with_casters.take(budget + 1).collect();
        let ranked: Vec<_> = candidates.iter().map(|(index, pixels, _)| (lamps[*index].1, *pixels)).collect();
        let (allotments, side) = atlas::allot(&ranked, world, radius);
        counters.add("shadowed_lamps", allotments.len() as u64);
        if world.scene().render.mode != Mode::Trace {
            counters.add("lamps_over_shadow_budget", (total - tried + candidates.len() - allotments.len()) as u64);
        }

        let (mut shadows, mut wanted) = (vec![None; lamps.len()], Vec::new());
        for atlas::Allotment { lamp, strength, faces } in allotments {
            let ((index, _, casters), first) = (&candidates[lamp], faces[0].expect("a lamp lights what is before it"));
            shadows[*index] =
                Some(vec4(fixtures.records.len() as f32, faces.len() as f32, first.0.near as f32, strength));
            fixtures.records.extend(faces.iter().map(|face| {
                let (view, [x, y]) = face.unwrap_or(first);
                vec4(x as f32, y as f32, view.size[0] as f32, view.focal.x as f32)
            }));
            wanted.extend(faces.into_iter().flatten().map(|(view, corner)| Wanted {
                view,
                casters: casters.into(),
                used: Rect::whole(view.size),
                purpose: Purpose::Shadow,
                place: (0, corner),
            }));
        }
        self.lamp_maps.update((frame, counters), stage, &wanted, (side, true))?;
        Ok(shadows)
    }

    /// Brings the shadow maps up to date, and uploads the lights. `rig` and `fixtures` come with the probes.
    pub fn prepare<'a>(
        &mut self,
        (frame, counters): (&mut Frame, &mut Counters),
        stage: &Stage<'a>,
        mut rig: Rig,
        mut fixtures: Fixtures<'a>,
    ) -> Result<Lighting> {
        let (world, scene, mut data) = (stage.world, stage.world.scene(), LightsData::zeroed());
        let (clip, settings) = (world.view.clip_from_relative(), &scene.render.shadows);
        counters.add("shadow_maps_drawn", 0);
        counters.add("static_shadow_maps_drawn", 0);
        let sun_maps = self.suns((frame, counters), stage, &mut data, &mut rig)?;

        let sees_all = !stage.mirrors.is_empty() || scene.render.mode != Mode::Raster;
        let shows = |bounds: Bounds| sees_all || world.view.project(bounds, &clip).is_some();
        let lamps = world.lights.iter().enumerate().filter(|(_, light)| light.is_lamp() && light.presence > 0.0);
        let lamps: Vec<_> = lamps.filter(|(_, light)| light.range.is_infinite() || shows(light.reach())).collect();
        let shadows = if lamps.is_empty() || rig.is_unmapped {
            vec![None; lamps.len()]
        } else {
            self.lamp_shadows((frame, counters), stage, &lamps, &mut fixtures)?
        };
        let mut glaring = Vec::new();
        for (&(number, light), shadow) in lamps.iter().zip(shadows) {
            let scale = world.exposure() * light.presence;
            let address = records::add_lamp((&mut fixtures, &mut rig.lit), light, scale, shadow, &self.slides);
            glaring.extend((light.glare > 0.0).then_some((number, address)));
            rig.lit.extend((shadow.is_some() && light.has_soft_shadows(settings)).then_some(Lit::SOFT_LAMPS));
        }
        let cube = Bounds { min: glam::DVec3::NEG_ONE, max: glam::DVec3::ONE };
        for decal in world.decals.iter().filter(|decal| shows(cube.transformed(&decal.transform))) {
            records::add_decal((&mut fixtures, &mut rig.lit), decal, &self.slides);
            counters.add("visible_decals", 1);
        }
        let clusters = fixtures.upload(frame, scene.render.lights.clustered)?;
        if !lamps.is_empty() {
            counters.add("visible_lamps", lamps.len() as u64);
            counters.add("most_lamps_in_a_cluster", clusters.most_lamps.into());
        }

        (data.grid, data.up, rig.shadow_taps) =
            (clusters.data, scene.up.vector().as_vec3().extend(0.0), settings.taps());
        rig.lit.set(Lit::CONTACT, settings.contact && (rig.shadowed_suns > 0 || rig.lit.contains(Lit::LAMP_SHADOWS)));
        if scene.ground.enabled && scene.ground.bounce && !scene.ground.shadow_catcher {
            let [radiance, gain] = ground_light(world);
            (data.ground, data.ground_gain) = (radiance.extend(0.0), gain);
            rig.lit |= Lit::GROUND_BOUNCE;
        }
        data.glossy = scene.render.reflections.roughness.0;
        let mut bindings = clusters.bindings.bind("shadow_sampler", &self.comparison);
        for (name, maps) in [("sun_maps", &self.sun_maps), ("lamp_maps", &self.lamp_maps)] {
            bindings = maps.texture.iter().fold(bindings, |bindings, texture| bindings.bind(name, texture));
        }
        Ok(Lighting { rig, maps: [sun_maps, rig.lit.contains(Lit::LAMP_SHADOWS).into()], glaring, data, bindings })
    }
}
