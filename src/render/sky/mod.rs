//! The passes of the sky and the weather, and the switches that they set in other shaders.

mod data;
pub mod fog;
pub mod light;
pub mod sprites;

use super::environment::EnvironmentData;
use super::film::image;
use super::lights::Lighting;
use super::residency::Samplers;
use super::stage::{ViewExtras, upload_view};
use super::{HDR, Show};
use crate::assets::Sampling;
use crate::error::Result;
use crate::gpu::{Bindings, Frame, Gpu, TextureDesc, Variant, Work};
use crate::scene::Wrap;
use crate::scene::{CloudMode, FogMode};
use crate::world::sky::{Layer, noise};
use crate::world::{Sky, View, World};
use data::AirData;
use half::{f16, slice::HalfFloatSliceExt};
use wgpu::TextureFormat;

/// The most rays that the picture of the sky takes.
const MOST_RAYS: u32 = 2560 * 1600;

bitflags::bitflags! {
    /// Each name is a flag in the shaders.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Effects: u32 {
        /// There is a sky, whose beam fog may dim.
        const OUTDOORS = 1;
        const CLOUD_SHADE = 1 << 1;
        const SHELTER = 1 << 2;
        const WET = 1 << 3;
        const RIPPLES = 1 << 4;
        const SNOW = 1 << 5;
        /// Surfaces are seen through the air.
        const HAZE = 1 << 6;
        const FOG_VOLUME = 1 << 7;
        /// And may be behind cloud.
        const VEIL = 1 << 8;
        const REFLECTIONS = 1 << 9;
        const DEEP_CLOUDS = 1 << 10;
        const FLAT_CLOUDS = 1 << 11;
        /// An environment stands in for the clear sky.
        const BEYOND = 1 << 12;
        const BEYOND_MAP = 1 << 13;
        const SKY = 1 << 14;
        const SUN_DISC = 1 << 15;
        const MOON_DISC = 1 << 16;
        const STARS = 1 << 17;
        const SPRITES = 1 << 18;
        const LENS_DROPS = 1 << 19;
        /// No beam reaches any cloud that can be seen.
        const SUNLESS = 1 << 20;
        /// Particles or glare lie over the picture.
        const PUFFS = 1 << 21;
        /// Occluders light what they occlude.
        const BOUNCE = 1 << 22;
        const WATERS = 1 << 23;
        const UNDERWATER = 1 << 24;
        /// Water mirrors the picture of the sky.
        const SHARP_SKY = 1 << 25;
    }
}

impl Effects {
    const fn all_of(effects: &[Self]) -> Self {
        match effects {
            [] => Self::empty(),
            [first, rest @ ..] => first.union(Self::all_of(rest)),
        }
    }

    pub const OF_THE_AIR: Self = Self::all_of(&[Self::CLOUD_SHADE, Self::FOG_VOLUME, Self::VEIL]);
    pub const OF_SURFACES: Self = Self::all_of(&[
        Self::OF_THE_AIR,
        Self::OUTDOORS,
        Self::SHELTER,
        Self::WET,
        Self::RIPPLES,
        Self::SNOW,
        Self::HAZE,
        Self::BOUNCE,
        Self::REFLECTIONS,
    ]);
    pub const OF_WATER: Self = Self::all_of(&[Self::WATERS, Self::UNDERWATER, Self::SHARP_SKY]);
    pub const OF_THE_SKY: Self = Self::all_of(&[
        Self::CLOUD_SHADE,
        Self::DEEP_CLOUDS,
        Self::FLAT_CLOUDS,
        Self::SUNLESS,
        Self::BEYOND,
        Self::BEYOND_MAP,
    ]);
    pub const OF_THE_PICTURE: Self = Self::all_of(&[
        Self::SKY,
        Self::SUN_DISC,
        Self::MOON_DISC,
        Self::STARS,
        Self::SPRITES,
        Self::LENS_DROPS,
        Self::PUFFS,
        Self::BOUNCE,
        Self::REFLECTIONS,
    ]);

    /// What lies over all surfaces.
    pub const IN_FRONT: Self = Self::all_of(&[Self::SPRITES, Self::LENS_DROPS, Self::PUFFS]);

    pub fn specialise(self, variant: Variant) -> Variant {
        self.iter_names().fold(variant, |variant, (name, _)| variant.flag(name, true))
    }

    fn switched(switches: impl IntoIterator<Item = (Self, bool)>) -> Self {
        switches.into_iter().filter(|(_, on)| *on).map(|(effect, _)| effect).collect()
    }
}

/// A frame's sky, ready for its other passes.
#[derive(Default)]
pub struct Outdoors {
    pub effects: Effects,
    pub bindings: Bindings,
    pub sprites: sprites::Lists,
    /// A hash of the light from all around.
    pub light: u128,
    data: Option<AirData>,
}

#[derive(Default)]
pub struct Skies {
    noise: Option<Bindings>,
    light: light::Skylight,
}

fn upload_noise(gpu: &Gpu) -> Result<Bindings> {
    let mut halves = vec![f16::ZERO; 4 * noise::MAP.len()];
    halves.convert_from_f32_slice(bytemuck::cast_slice(&noise::MAP));
    let map = gpu.texture(TextureDesc::uploaded([noise::MAP_SIDE as u32; 2], HDR, 1));
    gpu.write(&map, 0, bytemuck::cast_slice(&halves))?;
    let side = noise::BILLOW_SIDE as u32;
    let billows = gpu.texture(TextureDesc::uploaded([side; 2], TextureFormat::R16Float, 1).volume(side));
    gpu.write_volume(&billows, bytemuck::cast_slice(&noise::BILLOWS));
    Ok(Bindings::default().bind("noise_map", &map).bind("noise_billows", &billows))
}

/// Whether a disc, with the glare around it, reaches into the picture.
fn in_view(view: &View, disc: glam::Vec4) -> bool {
    let margin = 20.0 * f64::from(disc.w) * view.focal.max_element() + 2.0;
    let pixel = view.pixel_of(view.position + disc.truncate().as_dvec3() * 1e9).filter(|_| !view.orthographic);
    pixel.is_some_and(|pixel| pixel.min_element() > -margin && (pixel - margin).cmplt(view.extent()).all())
}

fn effects(world: &World, sky: &Sky, layers: &[Layer], data: &AirData, show: Show) -> Effects {
    let (scene, view, weather) = (world.scene(), &world.view, &sky.weather);
    let shaded = !layers.is_empty() && world.lights.iter().any(|light| light.from_sky);
    let (wet, snow) = (data.surface.x.max(data.surface.y) > 1e-3, data.surface.z > 1e-3);
    let lighting = Effects::switched([
        (Effects::OUTDOORS, true),
        (Effects::CLOUD_SHADE, shaded),
        (Effects::SHELTER, wet || snow || weather.is_falling()),
        (Effects::WET, wet),
        (Effects::RIPPLES, wet && data.surface.w > 0.0),
        (Effects::SNOW, snow),
        (Effects::DEEP_CLOUDS, data.layers[0] > 0),
        (Effects::FLAT_CLOUDS, data.layers[1] > data.layers[0]),
        (Effects::SUNLESS, sky.daylight.level(sky.height() + 300.0).through_clouds < 1e-4),
        (Effects::BEYOND, sky.bodies.is_none()),
        (Effects::BEYOND_MAP, world.environment.map.is_some()),
    ]);
    if show.flag().is_some() || show == Show::Matte || world.scenery.submerged {
        return lighting;
    }
    let has_lamps = world.lights.iter().any(|light| light.is_lamp());
    let varies =
        data.noise > 0.0 || data.shafts > 0.0 && (has_lamps || world.lights.iter().any(|light| light.from_sky));
    let volume = scene.render.fog.mode == FogMode::Volume && (varies || shaded) || !weather.fog.volumes.is_empty();
    let highest = world.layout.highest().max(sky.height());
    let backdrop = scene.shows_environment();
    lighting
        | Effects::switched([
            (Effects::HAZE, true),
            (Effects::FOG_VOLUME, volume),
            (Effects::VEIL, layers.iter().any(|layer| highest > layer.base - 2.0 * layer.relief)),
            (Effects::REFLECTIONS, wet && scene.render.reflections.enabled),
            (Effects::SKY, backdrop),
            (Effects::SUN_DISC, backdrop && data.disc_radiances[0].x > 0.0 && in_view(view, data.discs[0])),
            (Effects::MOON_DISC, backdrop && data.disc_radiances[1].x > 0.0 && in_view(view, data.discs[1])),
            (Effects::LENS_DROPS, data.lens_drops > 0.0),
        ])
}

impl Skies {
    /// Lights the scene by its sky, in place of what `bindings` has of its environment.
    pub fn prepare(
        &mut self,
        frame: &mut Frame,
        world: &World,
        show: Show,
        samplers: &Samplers,
        (mut bindings, environment): (Bindings, EnvironmentData),
    ) -> Result<Outdoors> {
        let Some(sky) = &world.sky else {
            let map = world.environment.map.as_ref().map_or(0, |map| map.id);
            let light = twox_hash::XxHash3_128::oneshot(&[environment.of_light(), &map.to_le_bytes()].concat());
            return Ok(Outdoors { bindings, light, ..Outdoors::default() });
        };
        let render = &world.scene().render;
        let mut layers = sky.layers(if render.clouds.mode == CloudMode::Flat { 0 } else { render.clouds.steps });
        layers.sort_by_key(|layer| layer.steps == 0.0);
        let mut of_light = AirData::of_light(world, sky);
        of_light.layers = [layers.iter().filter(|layer| layer.steps > 0.0).count() as u32, layers.len() as u32];
        let mut data = of_light.seen_in(world, sky);
        let effects = effects(world, sky, &layers, &data, show);

        let noisy = Effects::WET | Effects::SNOW | Effects::MOON_DISC | Effects::DEEP_CLOUDS | Effects::FLAT_CLOUDS;
        if self.noise.is_none() && (effects.intersects(noisy) || data.noise > 0.0) {
            self.noise = Some(upload_noise(frame.gpu)?);
        }
        let sampler = |wrap, trilinear| samplers.get(frame.gpu, Sampling { wrap, nearest: false }, trilinear);
        let (tables, tint) = self.light.tables(frame, sky, render.fog.slices, effects.contains(Effects::FOG_VOLUME))?;
        (of_light.lobe_tint, data.lobe_tint) = (tint, tint);
        bindings = self
            .noise
            .iter()
            .fold(bindings.and(&tables), Bindings::and)
            .bind("air_sampler", &sampler([Wrap::Clamp; 2], false))
            .bind("noise_sampler", &sampler([Wrap::Repeat; 2], false))
            .bind("cloud_layers", &frame.table(&layers)?);
        let for_probe = bindings.clone().bind("equirect_sampler", &sampler([Wrap::Repeat, Wrap::Clamp], true));
        let (probe, last_level) =
            self.light.probe(frame, (world, sky), (of_light, &layers, &environment), effects, &for_probe)?;
        bindings = bindings
            .and(&probe)
            .bind("environment", &frame.upload(&[environment.with_probe(last_level)]))
            .bind("air_data", &frame.upload(&[data]));
        let sprites =
            if effects.contains(Effects::HAZE) { sprites::Lists::new(frame, world, sky)? } else { Default::default() };
        Ok(Outdoors {
            effects: effects | sprites.effects(),
            bindings,
            sprites,
            light: self.light.hash(),
            data: Some(data),
        })
    }
}

impl Outdoors {
    /// The fog volume and the picture of the sky, which serve every tile and sample of the frame.
    pub fn view(&mut self, frame: &mut Frame, world: &World, lighting: &Lighting) -> Result<()> {
        let (Some(mut data), Some(sky)) = (self.data, &world.sky) else { return Ok(()) };
        let whole = Bindings::default().bind("view", &upload_view(frame, &world.view, ViewExtras::default()));
        if self.effects.contains(Effects::FOG_VOLUME) {
            let volume = fog::compute(frame, (world, sky), data, lighting, &self.bindings.clone().and(&whole))?;
            self.bindings = self.bindings.clone().bind("fog_volume", &volume);
        }
        if !self.effects.intersects(Effects::SKY | Effects::VEIL) {
            return Ok(());
        }
        // A sky with no clouds is smooth.
        let cloudy = self.effects.intersects(Effects::DEEP_CLOUDS | Effects::FLAT_CLOUDS | Effects::FOG_VOLUME);
        let least = world.scene().render.clouds.scale * if cloudy { 1 } else { 2 };
        let area = |scale: u32| world.view.reduced(scale).size.iter().product::<u32>();
        let scale = (least..).find(|scale| area(*scale) <= MOST_RAYS).expect("some scale fits");
        let size = world.view.reduced(scale).size;
        data.pixel_angle = if world.view.orthographic { 1e-3 } else { scale as f32 / world.view.focal.y as f32 };
        let mut bindings = self.bindings.clone().and(&whole).bind("air_data", &frame.upload(&[data]));
        let images = [("sky_out", "sky_image"), ("veil_color_out", "veil_color"), ("veil_depths_out", "veil_depths")];
        for (written, read) in images.into_iter().take(if self.effects.contains(Effects::VEIL) { 3 } else { 1 }) {
            let image = image(frame, size);
            (bindings, self.bindings) = (bindings.bind(written, &image), self.bindings.clone().bind(read, &image));
        }
        let variant = light::pass("VIEW", self.effects & (Effects::OF_THE_SKY | Effects::OF_THE_AIR));
        frame.compute(if cloudy { "clouds" } else { "sky" }, &variant, &bindings, Work::Over(size))
    }
}
