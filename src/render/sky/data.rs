//! The sky and the air as shaders read them.

use crate::color::LUMINANCE;
use crate::math::{rows, smoothstep};
use crate::scene::{FogVolume, UpAxis, VolumeShape};
use crate::world::sky::slice_scale;
use crate::world::{Sky, View, World};
use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DVec3, Vec2, Vec3, Vec3A, Vec3Swizzles, Vec4, vec3};
use std::f32::consts::PI;

/// Metres, as in `lib/weathering.wesl`.
const GROUND_PERIOD: f64 = 64.0;
/// Seconds after which ripples and drops on the lens repeat, which keeps their time precise.
const TIME_PERIOD: f64 = 1024.0;
/// The most exposed radiance of the moon. Its true one would clip to a blank disc.
const BRIGHTEST_MOON: f32 = 1.25;

/// `Air` in `lib/air.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct AirData {
    frame_rows: [Vec4; 3],
    inverse_heights: Vec4,
    densities: Vec4,
    high: Vec3,
    height: f32,
    low: Vec3,
    z_up: f32,
    fogs: Vec2,
    sun_heading: Vec2,
    toward_key: Vec3,
    slice_scale: f32,
    key_right: Vec3,
    slices: f32,
    key_up: Vec3,
    slant: f32,
    pub lobe_tint: Vec3,
    pub shafts: f32,
    key: Vec3,
    time: f32,
    ambient: Vec3,
    orthographic: f32,
    land: Vec3,
    pub pixel_angle: f32,
    land_beam: Vec3,
    pub lens_drops: f32,
    forward: Vec3,
    pub lamp_reach: f32,
    pub surface: Vec4,
    ground_offset: Vec2,
    pub layers: [u32; 2],
    flash_position: Vec3,
    pub noise: f32,
    flash_color: Vec3,
    noise_scale: f32,
    noise_offset: Vec3,
    volumes: u32,
    fog_color: Vec3,
    sunshine: f32,
    dust: Vec3,
    shade_core: f32,
    deepest: f32,
    padding: Vec3,
    pub discs: [Vec4; 2],
    pub disc_radiances: [Vec4; 2],
}

impl AirData {
    /// All that the light of the sky depends on, and nothing of the view.
    pub fn of_light(world: &World, sky: &Sky) -> Self {
        let (daylight, height, flash) = (&sky.daylight, sky.height(), sky.flash());
        let (air, level, ground) = (&daylight.air, daylight.level(height), daylight.level(0.0));
        let (gases, toward_key, slices) =
            (air.atmosphere.gases, Vec3::from(daylight.key().toward), world.scene().render.fog.slices);
        let exposed = |light: Vec3A| Vec3::from(light * sky.exposure);
        let lowest = 1.0 / daylight.slant();
        let heading = |toward: Vec3| toward.xz().normalize_or(Vec2::X);
        let beam = (heading(toward_key) * (1.0 - lowest * lowest).max(0.0).sqrt()).extend(lowest).xzy();
        let key_right = heading(toward_key).perp().extend(0.0).xzy();
        let land_beam = daylight.key_lux(0.0) * toward_key.y.max(0.0) * gases.ground_albedo / PI;
        let rises = daylight.sources.map(|source| source.toward.y);
        Self {
            inverse_heights: air.scale_heights.recip(),
            densities: (-height.max(0.0) / air.scale_heights).exp(),
            high: (gases.rayleigh + gases.haze).into(),
            height,
            low: gases.aerosol.into(),
            z_up: f32::from(world.scene().up == UpAxis::Z),
            fogs: air.fogs,
            sun_heading: heading(daylight.sources[0].toward.into()),
            toward_key,
            slice_scale: slice_scale(slices),
            key_right,
            slices: slices as f32,
            key_up: beam.cross(key_right),
            slant: daylight.slant(),
            key: exposed(daylight.key_lux(height)),
            ambient: exposed(daylight.diffuse(&level, height.max(0.0), rises, 0.2)) + sky.flash_in_air(),
            land: exposed(
                (daylight.ground_radiance() - land_beam * ground.through_clouds * ground.through_fog).max(Vec3A::ZERO),
            ),
            land_beam: exposed(land_beam),
            flash_position: if flash.color == Vec3::ZERO {
                Vec3::ZERO
            } else {
                (flash.position - sky.eye.with_y(0.0)).as_vec3()
            },
            flash_color: flash.color,
            fog_color: air.fog_color.into(),
            dust: gases.haze.into(),
            shade_core: 1500.0
                + 1.5 * height.max(0.0)
                + (world.view.pixel_size(0.0) * world.view.extent().y / 2.0) as f32,
            sunshine: level.through_clouds,
            ..Self::zeroed()
        }
    }

    pub fn seen_in(self, world: &World, sky: &Sky) -> Self {
        let (view, weather) = (&world.view, &sky.weather);
        let clip = view.clip_from_relative();
        let [x, y, w] = [0, 1, 3].map(|row| clip.row(row));
        let lamps = world.lights.iter().filter(|light| light.is_lamp());
        let reach = |light: &crate::world::Light| {
            let distance = light.position.distance(view.position);
            distance + if light.range.is_finite() { light.range } else { distance + 60.0 }
        };
        let rain = ((weather.rain + 0.5 * weather.drizzle + weather.hail) / 12.0).sqrt().min(1.0) as f32;
        let (drift, noise_period) = (sky.past.history.drift, 4.0 * weather.fog.noise_size);
        let in_wind = (sky.eye - DVec3::new(drift.x, 0.05 * sky.time, drift.y)) * DVec3::new(1.0, 2.0, 1.0);
        let local_fog =
            weather.fog.ground.density + weather.fog.volumes.values().map(|volume| volume.density.abs()).sum::<f64>();
        let mut seen = Self {
            frame_rows: [(w + x) / 2.0, (w - y) / 2.0, w].map(|row| row.as_vec4()),
            // In clearer air they would not show.
            shafts: smoothstep(1.5e-4, 3e-4, (3.0 / weather.visibility + local_fog) as f32),
            time: (sky.time % TIME_PERIOD) as f32,
            orthographic: f32::from(view.orthographic),
            lens_drops: weather.lens_drops as f32 * (2.0 * rain).min(1.0),
            deepest: Some(world.layout.bounds())
                .filter(|all| !all.is_empty())
                .map_or(0.0, |all| (sky.eye.y + sky.datum + all.support(-sky.upright.y_axis)) as f32),
            forward: view.forward().as_vec3(),
            lamp_reach: lamps.map(reach).fold(0.0, f64::max) as f32,
            surface: DVec3::from(sky.surface).as_vec3().extend(rain),
            ground_offset: sky.eye.xz().rem_euclid(glam::DVec2::splat(GROUND_PERIOD)).as_vec2(),
            noise: weather.fog.noise as f32,
            noise_scale: noise_period.recip() as f32,
            noise_offset: (in_wind / noise_period).fract_gl().as_vec3(),
            volumes: weather.fog.volumes.len() as u32,
            ..self
        };
        if let Some(bodies) = &sky.bodies {
            let [(toward_sun, sunlight), (toward_moon, moonlight)] = sky.daylight.beams(sky.height());
            let disc = |toward: Vec3A, radius| (sky.upright.as_mat3() * Vec3::from(toward)).extend(radius);
            seen.discs = [disc(toward_sun, bodies.radii[0]), disc(toward_moon, bodies.radii[1])];
            // The limb's darkening takes a fifth.
            let sun = Vec3::from(sunlight) * sky.exposure * 1.25 / (PI * bodies.radii[0].powi(2));
            let through = Vec3::from(moonlight / sky.daylight.sources[1].lux.max(Vec3A::splat(1e-12)));
            let moon = through
                * vec3(1.0, 0.99, 1.0)
                * (0.3 + 0.7 * bodies.illuminated.powi(2) as f32)
                * 4500.0
                * sky.exposure;
            let dimming = 1.0 / (1.0 + moon.dot(LUMINANCE) / BRIGHTEST_MOON);
            let earthshine = (1e-4 * (1.0 - bodies.illuminated) as f32 / dimming).min(0.02);
            seen.disc_radiances = [sun.extend(0.0), (moon * dimming).extend(earthshine)];
        }
        seen
    }
}

/// What `volume_depth` reads in `fog.wesl`.
pub fn fog_shape(volume: &FogVolume, view: &View) -> [Vec4; 5] {
    let [first, second, third] =
        rows(crate::world::sky::volume_space(volume) * DAffine3::from_translation(view.position));
    let form = Vec4::new(volume.softness as f32, f32::from(volume.shape == VolumeShape::Box), 0.0, 0.0);
    [first, second, third, volume.color.rgb().min(Vec3::ONE).extend(volume.density as f32), form]
}
