//! The sky, the air and the weather of one frame. Directions here have +Y up and north along -Z.

mod air;
mod airlight;
mod atmosphere;
mod bodies;
mod bolt;
mod clouds;
mod daylight;
mod ephemeris;
pub mod noise;
mod particles;
mod sprites;
mod stars;

pub use air::Air;
pub use airlight::{slice_scale, slices_within};
pub use bodies::Bodies;
pub use clouds::Layer;
pub use daylight::Daylight;
pub use particles::Motion;
pub use sprites::Sprite;

use super::{Environment, Light, View};
use crate::color::LUMINANCE;
use crate::error::Warning;
use crate::math::smoothstep;
use crate::scene::{self, Scene, Weather};
use crate::weather::{History, Strike};
use daylight::Source;
use glam::{DMat3, DVec3, Vec3, Vec3A, vec3};
use std::f32::consts::PI;

/// Lux in the sun above the air, balanced so that it is white at noon.
const SUNLIGHT: Vec3 = vec3(121_500.0, 124_000.0, 137_000.0);
/// The eye sees dim light as bluish (the Purkinje shift). Its luminance is 1.
const MOONLIGHT_TINT: Vec3 = vec3(0.97, 0.995, 1.14);
/// Nits that starlight, airglow and far towns give any lit air.
const AIRGLOW: Vec3 = vec3(0.005, 0.0056, 0.0068);
/// Degrees of the sun. Under this it lights no cloud, and the moon takes over as the key light.
const LAST_SUNLIGHT: f32 = -5.0;
const SNOW_ALBEDO: f32 = 0.78;
const FLASH_COLOR: Vec3 = vec3(0.86, 0.92, 1.25);

fn luminance(color: Vec3A) -> f32 {
    color.dot(LUMINANCE.into())
}

/// From the world to a volume's own space, in which it reaches from -1 to 1.
pub fn volume_space(volume: &scene::FogVolume) -> glam::DAffine3 {
    let radii = DVec3::from(volume.size.map(|side| side.0.max(1e-3) / 2.0));
    glam::DAffine3::from_scale_rotation_translation(radii, super::turn_of(volume.rotation), volume.position.into())
        .inverse()
}

/// What a frame needs to know of the time before it.
#[derive(Clone, Default)]
pub struct Past {
    pub history: History,
    pub motion: Motion,
    pub emitting: Vec<std::sync::Arc<super::Emitting>>,
}

pub struct Sky {
    pub weather: Weather,
    pub settings: scene::Sky,
    pub past: Past,
    pub time: f64,
    pub seed: u32,
    /// From these axes to the scene's.
    pub upright: DMat3,
    /// Where the camera is, with its height from the lowest ground.
    pub eye: DVec3,
    /// The altitude of that ground.
    pub datum: f64,
    /// None where an environment stands in for the clear sky.
    pub bodies: Option<Bodies>,
    pub daylight: Daylight,
    /// Wetness, puddles and snow cover.
    pub surface: [f64; 3],
    pub strikes: Vec<Strike>,
    pub exposure: f32,
}

/// A light in the clouds.
#[derive(Clone, Copy, Default)]
pub struct Flash {
    pub position: DVec3,
    /// Exposed: lightning is as bright in the picture by day as by night.
    pub color: Vec3,
}

impl Sky {
    /// None if the scene has no weather.
    pub fn new(scene: &Scene, (view, datum): (&View, f64), environment: &Environment, past: Past) -> Option<Self> {
        let (weather, settings) = (scene.weather.clone()?, scene.sky.clone().unwrap_or_default());
        let (upright, surface) = (scene.up.upright(), past.history.surface(&weather));
        let eye = upright.transpose() * view.position - DVec3::Y * datum;
        let bodies = scene.environment.is_none().then(|| Bodies::new(&settings, weather.night, scene.time));
        let wet_land = settings.ground_albedo.rgb().min(Vec3::splat(0.95)) * (1.0 - 0.35 * surface[0] as f32);
        let albedo = wet_land.lerp(Vec3::splat(SNOW_ALBEDO), surface[2] as f32).into();
        let air = Air::new(&weather, bodies.is_some().then_some(&settings), albedo);
        let daylight = match &bodies {
            Some(bodies) => {
                let sun = Source { toward: bodies.toward_sun, lux: (SUNLIGHT * bodies.sun_strength).into() };
                let moon = Source { toward: bodies.toward_moon, lux: (MOONLIGHT_TINT * bodies.moon_lux).into() };
                let depression = LAST_SUNLIGHT - sun.toward.y.asin().to_degrees();
                let key = if depression > 0.0 { (1, smoothstep(0.0, 3.0, depression)) } else { (0, 1.0) };
                Daylight::new(air, &weather, [sun, moon], key, AIRGLOW.into(), Vec3A::ZERO)
            }
            None => {
                // A closed sky draws on far more than the one sunset that the map shows.
                let closed = 0.93 * weather.cloud_cover().powi(3) as f32;
                let greyed = |color: Vec3| Vec3A::from(color).lerp(Vec3A::splat(color.dot(LUMINANCE)), closed);
                let (toward, lux) = environment.sun.unwrap_or((upright.y_axis, Vec3::ZERO));
                let sun = Source { toward: (upright.transpose() * toward).as_vec3().into(), lux: greyed(lux) };
                let [around, above, _] = environment.means().map(greyed);
                Daylight::new(air, &weather, [sun, Source { lux: Vec3A::ZERO, ..sun }], (0, 1.0), around, above * PI)
            }
        };
        let strikes = past.history.strikes.until(scene.time, &weather.lightning, scene.seed, scene.up);
        let (time, seed) = (scene.time, scene.seed);
        let mut sky = Self {
            weather,
            settings,
            past,
            time,
            seed,
            upright,
            eye,
            datum,
            bodies,
            daylight,
            surface,
            strikes,
            exposure: 1.0,
        };
        let natural = || if sky.bodies.is_some() { sky.natural_exposure() } else { 1.0 };
        sky.exposure =
            scene.render.exposure.and_then(|given| given.multiplier()).map_or_else(natural, |given| given as f32);
        Some(sky)
    }

    /// Of the camera, in metres.
    pub fn height(&self) -> f32 {
        self.eye.y.clamp(-1e4, 5e4) as f32
    }

    /// An incident meter that gives way as light fails, so that storms, dusk and night stay darker than noon.
    fn natural_exposure(&self) -> f32 {
        let (daylight, height) = (&self.daylight, self.height());
        let level = daylight.level(height);
        // A low sun lights the clouds and the sky, and through any gap the ground, far more than its mean would say.
        let beams =
            daylight.beams(height + 600.0).map(|(toward, lux)| luminance(lux) * (0.9 - 0.1 * toward.y.max(0.0)));
        let sunshine = level.through_clouds * level.through_fog;
        let direct = beams.iter().sum::<f32>() * sunshine / (0.25 + 0.75 * sunshine);
        let sun_rise = daylight.sources[0].toward.y;
        // At twilight, the sky toward the sun is many times brighter than its mean.
        let twilight = smoothstep(0.12, -0.03, sun_rise) * smoothstep(-0.3, -0.17, sun_rise);
        let diffuse = 2.2 * luminance(level.down) + (2.2 + 4.0 * twilight) * luminance(daylight.sky) * level.open;
        // A clear sky with no moon should not pass for dusk.
        let floor = 2.0 * self.weather.glow as f32 + 0.14 * level.open + 1e-4;
        let lux = direct + diffuse + 0.9 * luminance(level.rising) + floor;
        let gloom = luminance(level.arriving) / luminance(daylight.level(5e4).arriving).max(1e-9) / 0.3;
        // Night is dark enough as it is.
        let gloom = gloom.clamp(0.05, 1.0).max(0.6 * smoothstep(-0.05, -0.2, sun_rise));
        2.25 * PI / lux * (lux.max(0.3) / 1.2e5).powf(0.105) * gloom.powf(0.38)
    }

    /// The sun or the moon, before fog and cloud. None if too little of it can reach anything.
    pub fn key_light(&self, shadows: bool, highest: f32) -> Option<Light> {
        let (Source { toward, .. }, lux) = (self.daylight.key(), self.daylight.key_lux(self.height()));
        let level = self.daylight.level(highest.max(self.height()));
        (luminance(lux) * level.through_clouds * level.through_fog * self.exposure > 1e-4).then(|| Light {
            from_sky: true,
            ..Light::sun(-(self.upright * toward.as_dvec3()).normalize(), lux.into(), shadows)
        })
    }

    /// The brightest strike, where it leaves the cloud.
    pub fn flash(&self) -> Flash {
        let lit = self
            .strikes
            .iter()
            .map(|strike| (strike.brightness(self.time), strike))
            .filter(|(light, _)| *light > 0.004);
        let flash = |(light, strike): (f64, &Strike)| Flash {
            position: self.bolt_top(strike),
            color: FLASH_COLOR * light as f32,
        };
        lit.max_by(|a, b| a.0.total_cmp(&b.0)).map(flash).unwrap_or_default()
    }

    /// The exposed radiance that a flash gives the air around the camera.
    pub fn flash_in_air(&self) -> Vec3 {
        let Flash { position, color } = self.flash();
        color * 0.17 / (1.0 + (position.distance(self.eye) / 2500.0).powi(2)) as f32
    }

    /// What the even fog lets through, from an offset from the camera in the scene's axes.
    pub fn through_fog(&self, offset: DVec3) -> f64 {
        let (air, distance) = (&self.daylight.air, offset.length());
        let columns = air.columns(self.height(), (offset.dot(self.upright.y_axis) / distance) as f32, distance as f32);
        (-f64::from(air.depths(columns.as_vec4())[2].y)).exp()
    }

    /// All that `airlight` depends on.
    pub fn signature(&self) -> String {
        format!("{:?}", (&self.daylight, self.height(), self.exposure, self.flash_in_air()))
    }

    /// Lux on open, level ground, on average.
    pub fn illuminance(&self) -> f32 {
        luminance(self.daylight.on_ground())
    }

    pub fn warnings(&self, scene: &Scene) -> Vec<Warning> {
        let (derived, skipped) = (&self.weather.derived, self.weather.derived.skipped.join(" "));
        let by_day = self.weather.night >= 1.0 && self.bodies.as_ref().is_none_or(|bodies| bodies.sun.elevation > 0.0);
        let setting =
            if scene.environment.is_some() { "`environment` lights the scene" } else { "`sky` has the sun up" };
        let all = [
            (!skipped.is_empty(), "unknown-metar-group", format!("these METAR groups were skipped: {skipped}")),
            (derived.blank, "blank-metar", "the METAR reports no wind, visibility, weather or cloud".into()),
            (by_day, "night-by-day", format!("the weather is of the night, but {setting}")),
        ];
        all.into_iter().filter(|(applies, ..)| *applies).map(|(_, code, message)| Warning::new(code, message)).collect()
    }
}
