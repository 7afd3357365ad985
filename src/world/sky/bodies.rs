//! The sun, the moon and the stars at one time.

use super::ephemeris::{self, Body, Place};
use crate::scene::{Bearing, Sky};
use glam::{DMat3, FloatExt, Vec3A};

/// Metres.
const SUN_DISTANCE: f64 = 1.495_978_7e11;
const SUN_RADIUS: f64 = 6.957e8;
const MOON_DISTANCE: f64 = 3.844e8;
const MOON_RADIUS: f64 = 1.7374e6;
/// Lux above the air, from its mean distance (Krisciunas and Schaefer 1991).
const FULL_MOON: f64 = 0.30;
/// Without a clock, the stars are those of a January evening: 2026-01-15T21:00Z.
const TIMELESS: f64 = 1_768_510_800.0;

pub struct Bodies {
    /// Without refraction.
    pub sun: Bearing,
    pub moon: Bearing,
    /// Where they are seen.
    pub toward_sun: Vec3A,
    pub toward_moon: Vec3A,
    /// Of their discs, in radians.
    pub radii: [f32; 2],
    /// Of its mean, over the year.
    pub sun_strength: f32,
    pub moon_lux: f32,
    /// The share of the moon's disc.
    pub illuminated: f64,
    pub from_catalogue: DMat3,
}

impl Bodies {
    /// `night` moves a sun that the settings leave open.
    pub fn new(settings: &Sky, night: f64, time: f64) -> Self {
        let meridian = settings.start().map_or(0.0, |(_, offset)| f64::from(offset.seconds()) / 240.0);
        let (latitude, longitude) = (settings.latitude.unwrap_or(45.0), settings.longitude.unwrap_or(meridian));
        let (place, clock) = (Place { latitude, longitude, altitude: settings.altitude }, settings.clock(time));
        // A bearing, the elevation that is seen, and a distance.
        let observed = |Body { azimuth, elevation, distance }| {
            (Bearing { azimuth, elevation }, elevation + ephemeris::refraction(elevation), distance)
        };
        let given = |bearing: Bearing, distance: f64| (bearing, bearing.elevation, distance);
        let Bearing { azimuth, elevation } = Bearing::default();
        // It slows at the horizon, where the light changes most. This is a cubic Bézier curve.
        let sinking = elevation * (1.0 - night).powi(3) + night * (1.0 - night) * (9.0 * night - 36.0 * (1.0 - night))
            - 28.0 * night.powi(3);
        let [sun, moon] = match (clock, settings.sun) {
            (Some(clock), _) => [ephemeris::sun(clock, &place), ephemeris::moon(clock, &place)].map(observed),
            (None, Some(sun)) => {
                let opposite = Bearing { azimuth: (sun.azimuth + 180.0).rem_euclid(360.0), elevation: -sun.elevation };
                [given(sun, SUN_DISTANCE), given(opposite, MOON_DISTANCE)]
            }
            (None, None) => [
                given(Bearing { azimuth: azimuth.lerp(305.0, night), elevation: sinking }, SUN_DISTANCE),
                given(Bearing { azimuth: 85.0.lerp(152.0, night), elevation: -15.0 + 51.0 * night }, MOON_DISTANCE),
            ],
        };
        let moon = settings.moon.map_or(moon, |bearing| given(bearing, MOON_DISTANCE));

        let [to_sun, to_moon] = [sun, moon].map(|(bearing, _, distance)| bearing.direction() * distance);
        let phase = (to_sun - to_moon).angle_between(-to_moon).to_degrees();
        let dimming = 10_f64.powf(-0.4 * (0.026 * phase + 4e-9 * phase.powi(4)));
        let [toward_sun, toward_moon] =
            [sun, moon].map(|(bearing, elevation, _)| Bearing { elevation, ..bearing }.direction().as_vec3().into());
        Self {
            sun: sun.0,
            moon: moon.0,
            toward_sun,
            toward_moon,
            radii: [SUN_RADIUS / sun.2, MOON_RADIUS / moon.2].map(|radius| radius as f32),
            sun_strength: (SUN_DISTANCE / sun.2).powi(2) as f32,
            moon_lux: (FULL_MOON * dimming * (MOON_DISTANCE / moon.2).powi(2)) as f32,
            illuminated: (1.0 + phase.to_radians().cos()) / 2.0,
            from_catalogue: ephemeris::horizon_from_catalogue(clock.unwrap_or(TIMELESS + settings.rate * time), &place),
        }
    }
}
