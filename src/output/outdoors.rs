//! The sky and the weather of a frame, as the report gives them.

use crate::scene::{Genus, Weather};
use crate::weather::{StrikeEntry, to_metar};
use crate::world::{Sky, World};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OutdoorsEntry {
    /// In UTC.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    clock: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sun: Option<BodyEntry>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    moon: Option<BodyEntry>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    weather: Option<WeatherEntry>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    lightning: Option<Vec<StrikeEntry>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct BodyEntry {
    azimuth: f64,
    elevation: f64,
    /// With refraction.
    apparent_elevation: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    illuminated: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct WeatherEntry {
    visibility: f64,
    wind_speed: f64,
    wind_direction: f64,
    wind_gust: f64,
    cloud_cover: f64,
    layers: Vec<LayerEntry>,
    precipitation: f64,
    temperature: f64,
    humidity: f64,
    wetness: f64,
    puddles: f64,
    snow_cover: f64,
    illuminance: f64,
    metar: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct LayerEntry {
    genus: Option<Genus>,
    cover: f64,
    base: Option<f64>,
    depth: Option<f64>,
}

impl OutdoorsEntry {
    pub fn new(sky: &Sky, world: &World) -> Self {
        let (weather, [wetness, puddles, snow_cover]) = (&sky.weather, sky.surface);
        let body = |bearing: crate::scene::Bearing, toward: glam::Vec3A, illuminated| BodyEntry {
            azimuth: bearing.azimuth.rem_euclid(360.0),
            elevation: bearing.elevation,
            apparent_elevation: (f64::from(toward.y.atan2(toward.x.hypot(toward.z))).to_degrees() * 1e4).round() / 1e4,
            illuminated,
        };
        let layers = weather.clouds.values().filter(|layer| layer.cover > 0.0);
        let (bodies, clock) = (sky.bodies.as_ref(), sky.settings.clock(sky.time));
        let new_strikes = sky.strikes.iter().filter(|strike| strike.is_new(sky.time, world.scene().fps));
        Self {
            clock: clock
                .and_then(|seconds| jiff::Timestamp::from_millisecond((seconds * 1e3).round() as i64).ok())
                .map(|at| at.to_string()),
            sun: bodies.map(|bodies| body(bodies.sun, bodies.toward_sun, None)),
            moon: bodies.map(|bodies| body(bodies.moon, bodies.toward_moon, Some(bodies.illuminated))),
            weather: Some(WeatherEntry {
                visibility: sky.daylight.air.visibility,
                wind_speed: weather.wind.speed,
                wind_direction: weather.wind.direction.rem_euclid(360.0),
                wind_gust: weather.wind.gust.max(weather.wind.speed),
                cloud_cover: weather.cloud_cover(),
                layers: layers
                    .map(|it| LayerEntry { genus: it.genus, cover: it.cover, base: it.base, depth: it.depth })
                    .collect(),
                precipitation: weather.drizzle + weather.rain + weather.snow + weather.hail,
                temperature: weather.temperature,
                humidity: weather.humidity,
                wetness,
                puddles,
                snow_cover,
                illuminance: sky.illuminance().into(),
                metar: to_metar(&Weather { visibility: sky.daylight.air.visibility, ..weather.clone() }, clock),
            }),
            lightning: Some(new_strikes.map(|strike| strike.heard_from(world.view.position, weather)).collect()),
        }
    }
}
