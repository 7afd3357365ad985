//! Lights and their shadows, as `lib/lighting.wesl` reads them.

use super::cascades::Cascade;
use super::coverage::Purpose;
use super::occlusion::Occlusion;
use super::shadows::{self, ShadowMaps, Wanted};
use super::sky::Effects;
use super::stage::Stage;
use crate::assets::Bounds;
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Gpu, Variant};
use crate::scene::{LightType, MAX_DIRECTIONAL_LIGHTS};
use crate::world::{Light, Rect, View};
use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

/// `Sun` in `lib/shadows.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SunData {
    right: Vec4,
    down: Vec4,
    depth: Vec4,
    toward: Vec3,
    first_layer: u32,
    illuminance: Vec3,
    last_cascade: u32,
    splits: Vec4,
    scales: Vec4,
    offsets: [Vec4; 2],
    from_sky: f32,
    padding: Vec3,
}

/// `Lamp` in `lib/lighting.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct LampData {
    position: Vec3,
    inverse_range_squared: f32,
    intensity: Vec3,
    cone_offset: f32,
    direction: Vec3,
    cone_scale: f32,
}

/// `LampView` in `lib/shadows.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct LampViewData {
    right: Vec3,
    focal: f32,
    first_layer: u32,
    faces: u32,
    near: f32,
    padding: u32,
}

/// `Lights` in `lib/lighting.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct LightsData {
    suns: [SunData; MAX_DIRECTIONAL_LIGHTS],
    shelter: SunData,
    shadowed_lamps: u32,
    lamps: u32,
    occlusion_offset: [f32; 2],
    occlusion_last: [u32; 2],
    occlusion_scale: f32,
    padding: u32,
}

/// The lights that a shader is specialised for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rig {
    pub shadowed_suns: u32,
    pub plain_suns: u32,
    pub shadowed_lamps: bool,
    pub plain_lamps: bool,
    /// Bilinear taps along each side of the shadow filter.
    pub shadow_taps: u32,
    pub environment_map: bool,
    /// A flag of `lib/debug.wesl`.
    pub show: Option<&'static str>,
    pub effects: Effects,
    /// The first sun is the sky's, and has shadow maps.
    pub key_shadows: bool,
}

impl Rig {
    /// For a shader that lights points in the air, and knows some of the effects.
    pub fn for_air(self, module: &'static str, known: Effects) -> Variant {
        (self.effects & known)
            .specialise(Variant::new(module))
            .flag("KEY_SHADOWS", self.key_shadows)
            .flag("LAMP_SHADOWS", self.shadowed_lamps)
            .flag("PLAIN_LAMPS", self.plain_lamps)
    }

    /// Gives `shade.wesl`.
    pub fn specialise(self, occlusion: bool) -> Variant {
        let suns = ["SHADOWED_SUN_0", "SHADOWED_SUN_1", "SHADOWED_SUN_2", "SHADOWED_SUN_3"];
        suns[..self.shadowed_suns as usize]
            .iter()
            .fold((self.effects & Effects::OF_SURFACES).specialise(Variant::new("shade")), |variant, name| {
                variant.flag(name, true)
            })
            .constant("SHADOWED_SUNS", self.shadowed_suns)
            .constant("PLAIN_SUNS", self.plain_suns)
            .constant("SHADOW_TAPS", self.shadow_taps)
            .flag("PLAIN_SUNS_PRESENT", self.plain_suns > 0)
            .flag("LAMP_SHADOWS", self.shadowed_lamps)
            .flag("PLAIN_LAMPS", self.plain_lamps)
            .flag("ENVIRONMENT_MAP", self.environment_map)
            .flag("SCREEN_OCCLUSION", occlusion)
            .flag("SHOW", self.show.is_some())
            .flag(self.show.unwrap_or_default(), self.show.is_some())
    }
}

pub struct Lighting {
    pub rig: Rig,
    pub maps_drawn: u64,
    /// The layers in use of the sun's and the lamps' maps.
    pub maps: [u32; 2],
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
    sun_maps: ShadowMaps,
    lamp_maps: ShadowMaps,
    comparison: wgpu::Sampler,
}

impl Lights {
    pub fn new(gpu: &Gpu) -> Self {
        let (mag_filter, min_filter) = (wgpu::FilterMode::Linear, wgpu::FilterMode::Linear);
        let compare = Some(wgpu::CompareFunction::GreaterEqual);
        let comparison =
            gpu.sampler(&wgpu::SamplerDescriptor { mag_filter, min_filter, compare, ..Default::default() });
        Self { sun_maps: ShadowMaps::default(), lamp_maps: ShadowMaps::default(), comparison }
    }

    /// Brings the shadow maps up to date, and uploads the lights.
    pub fn prepare(
        &mut self,
        frame: &mut Frame,
        stage: &Stage,
        show: Option<&'static str>,
        mut effects: Effects,
    ) -> Result<Lighting> {
        let (camera, exposure) = (&stage.world.view, stage.world.exposure());
        let clip = camera.clip_from_relative();
        let reaches_view = |light: &&Light| {
            let reach = Bounds { min: light.position - light.range, max: light.position + light.range };
            light.range.is_infinite() || camera.project(reach, &clip).is_some()
        };
        let casters_of =
            |light: &Light| if light.shadows { shadows::casters(stage, light, Purpose::Shadow) } else { Vec::new() };
        let mut lights: Vec<(&Light, Vec<usize>)> =
            stage.world.lights.iter().filter(reaches_view).map(|light| (light, casters_of(light))).collect();
        lights.sort_by_key(|(_, casters)| casters.is_empty());
        let (suns, lamps): (Vec<_>, Vec<_>) =
            lights.iter().partition(|(light, _)| light.kind == LightType::Directional);

        // What falls is stopped as light from straight above would be.
        let falling = Light::directional(-stage.world.scene().up.vector(), Vec3::ZERO, true);
        let roofs = if effects.contains(Effects::SHELTER) {
            shadows::casters(stage, &falling, Purpose::Shelter)
        } else {
            Vec::new()
        };
        effects.set(Effects::SHELTER, !roofs.is_empty());
        let (mut data, mut wanted) = (LightsData::zeroed(), Vec::<Wanted>::new());
        let shining =
            data.suns.iter_mut().zip(&suns).map(|(sun, (light, casters))| (sun, *light, casters, Purpose::Shadow));
        for (sun, light, casters, purpose) in
            [(&mut data.shelter, &falling, &roofs, Purpose::Shelter)].into_iter().chain(shining)
        {
            (sun.toward, sun.illuminance) = (-light.direction.as_vec3(), light.intensity * exposure);
            sun.from_sky = f32::from(light.from_sky);
            if !casters.is_empty() {
                let in_air = (light.from_sky || purpose == Purpose::Shelter)
                    && effects.intersects(Effects::FOG_VOLUME | Effects::SPRITES);
                let cascades = shadows::sun_cascades(stage, light, casters, in_air);
                describe_cascades(sun, &cascades, camera, wanted.len() as u32);
                wanted.extend(cascades.iter().rev().map(|&Cascade { view, used, .. }| Wanted {
                    view,
                    casters,
                    used,
                    purpose,
                }));
            }
        }
        let sun_maps = wanted.len() as u32;
        let mut maps_drawn = self.sun_maps.update(frame, stage, &wanted)?;

        let (mut lamp_views, mut wanted) = (Vec::new(), Vec::<Wanted>::new());
        for (light, casters) in lamps.iter().filter(|(_, casters)| !casters.is_empty()) {
            let views = shadows::lamp_views(stage, light);
            let (right, focal, near) = (views[0].axes.x_axis.as_vec3(), views[0].focal.x as f32, views[0].near as f32);
            lamp_views.push(LampViewData {
                right,
                focal,
                first_layer: wanted.len() as u32,
                faces: views.len() as u32,
                near,
                padding: 0,
            });
            wanted.extend(views.into_iter().map(|view| Wanted {
                view,
                casters,
                used: Rect::whole(view.size),
                purpose: Purpose::Shadow,
            }));
        }
        maps_drawn += self.lamp_maps.update(frame, stage, &wanted)?;
        (data.shadowed_lamps, data.lamps) = (lamp_views.len() as u32, lamps.len() as u32);

        let lamps: Vec<_> = lamps.iter().map(|(light, _)| describe_lamp(light, camera, exposure)).collect();
        let mut bindings = Bindings::default().bind("shadow_sampler", &self.comparison);
        bindings = bindings.bind("lamps", &frame.table(&lamps)?).bind("lamp_views", &frame.table(&lamp_views)?);
        for (name, maps) in [("sun_maps", &self.sun_maps), ("lamp_maps", &self.lamp_maps)] {
            bindings = maps.texture.iter().fold(bindings, |bindings, texture| bindings.bind(name, texture));
        }
        let shadowed_suns = suns.iter().filter(|(_, casters)| !casters.is_empty()).count() as u32;
        let rig = Rig {
            shadowed_suns,
            plain_suns: suns.len() as u32 - shadowed_suns,
            shadowed_lamps: data.shadowed_lamps > 0,
            plain_lamps: data.lamps > data.shadowed_lamps,
            shadow_taps: stage.world.scene().render.shadows.taps(),
            environment_map: stage.world.environment.map.is_some() || stage.world.sky.is_some(),
            show,
            effects,
            key_shadows: shadowed_suns > 0 && suns[0].0.from_sky,
        };
        Ok(Lighting { rig, maps_drawn, maps: [sun_maps, wanted.len() as u32], data, bindings })
    }
}

/// Layers run from the last cascade to the first, so that the last keeps its layer as others come and go.
fn describe_cascades(sun: &mut SunData, cascades: &[Cascade], camera: &View, first_layer: u32) {
    let light = &cascades[0].view;
    (sun.right, sun.down) = (light.axes.x_axis.as_vec3().extend(0.0), -light.axes.y_axis.as_vec3().extend(0.0));
    let own_depth = (camera.position - light.position).dot(light.forward());
    sun.depth = (light.axes.z_axis / light.far).extend(1.0 - own_depth / light.far).as_vec4();
    (sun.first_layer, sun.last_cascade) = (first_layer + cascades.len() as u32 - 1, cascades.len() as u32 - 1);
    sun.splits = Vec4::splat(1e30);
    for (index, Cascade { view, split, .. }) in cascades.iter().enumerate() {
        let camera = view.axes.transpose() * (camera.position - view.position);
        let texel = glam::dvec2(camera.x, -camera.y) * view.focal + view.principal;
        (sun.splits[index], sun.scales[index]) = (split.min(1e30) as f32, view.focal.x as f32);
        (sun.offsets[0][index], sun.offsets[1][index]) = (texel.x as f32, texel.y as f32);
    }
}

fn describe_lamp(light: &Light, camera: &View, exposure: f32) -> LampData {
    let cone_scale = 1.0 / (light.cone.0.cos() - light.cone.1.cos()).max(1e-6);
    let (cone_scale, cone_offset) =
        if light.kind == LightType::Spot { (cone_scale, -light.cone.1.cos() * cone_scale) } else { (0.0, 1.0) };
    LampData {
        position: (light.position - camera.position).as_vec3(),
        inverse_range_squared: light.range.powi(-2) as f32,
        intensity: light.intensity * exposure,
        cone_offset: cone_offset as f32,
        direction: light.direction.as_vec3(),
        cone_scale: cone_scale as f32,
    }
}
