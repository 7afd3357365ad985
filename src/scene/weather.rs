//! The settings of the weather. Their defaults are the preset `clear`.

use super::{Color, Ease, Positive};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A preset or a METAR, under any fields that are given beside it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "preset"))]
pub struct Weather {
    #[schemars(extend("x-excludes" = ["metar", "blended"]))]
    pub preset: Option<Preset>,
    /// A report, or several with times, which play back as the clock runs.
    #[schemars(extend("x-excludes" = ["blended"]))]
    pub metar: Option<Metars>,
    #[schemars(length(max = 256))]
    pub transitions: Vec<Transition>,
    /// Metres at which contrast falls to 5%, 2 m above the ground.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub visibility: f64,
    pub wind: Wind,
    /// Degrees Celsius. Snow melts above 0.
    #[schemars(range(min = -100, max = 70))]
    pub temperature: f64,
    /// Relative. Surfaces dry more slowly in damp air.
    #[schemars(range(min = 0, max = 1))]
    pub humidity: f64,
    /// Millimetres an hour.
    #[schemars(range(min = 0, max = 10))]
    pub drizzle: f64,
    /// Millimetres an hour.
    #[schemars(range(min = 0, max = 300))]
    pub rain: f64,
    /// Millimetres of water an hour.
    #[schemars(range(min = 0, max = 50))]
    pub snow: f64,
    /// Millimetres of water an hour.
    #[schemars(range(min = 0, max = 100))]
    pub hail: f64,
    /// Layers by name.
    #[schemars(extend("x-keeps-null" = true))]
    pub clouds: IndexMap<String, CloudLayer>,
    pub fog: Fog,
    pub lightning: Lightning,
    /// Holds surfaces this wet. Default: it follows the rain.
    #[schemars(range(min = 0, max = 1))]
    pub wetness: Option<f64>,
    /// Holds puddles this full. Default: it follows the rain.
    #[schemars(range(min = 0, max = 1))]
    pub puddles: Option<f64>,
    /// Holds this much snow on the ground. Default: it follows the snowfall and the temperature.
    #[schemars(range(min = 0, max = 1))]
    pub snow_cover: Option<f64>,
    /// Seconds in which moderate rain wets most of a surface. Puddles and snow take four times as long.
    pub soak_time: Positive,
    /// Seconds in which most of it dries at 50% humidity.
    pub dry_time: Positive,
    /// How much of the rain lands on the lens.
    #[schemars(range(min = 0, max = 1))]
    pub lens_drops: f64,
    /// Takes the sun from afternoon (0) to night (1), where the sky gives neither a time nor a sun.
    #[schemars(range(min = 0, max = 1))]
    pub night: f64,
    /// Lux that the lights of towns send up to the clouds.
    #[schemars(range(min = 0, max = 1000))]
    pub glow: f64,
    #[schemars(skip)]
    pub derived: Derived,
}

/// What resolving a weather finds out, and no user gives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Derived {
    /// How far `wetness`, `puddles` and `snow_cover` hold, which is between 0 and 1 during a transition.
    pub held: [f64; 3],
    /// How quickly transitions are changing it, per second.
    pub pace: f64,
    /// It follows the clock through several reports.
    pub timed: bool,
    /// Its METAR tells of no weather.
    pub blank: bool,
    pub station: Option<String>,
    /// The METAR groups that were not understood.
    pub skipped: Vec<String>,
}

impl Weather {
    /// Leaves the clouds, the wind and the ground as they are.
    pub fn clear_the_air(&mut self) {
        (self.visibility, self.fog) = (self.visibility.max(Self::default().visibility), Fog::default());
        (self.drizzle, self.rain, self.snow, self.hail, self.lens_drops) = Default::default();
    }
}

impl Default for Weather {
    fn default() -> Self {
        Self {
            preset: None,
            metar: None,
            transitions: Vec::new(),
            visibility: 60_000.0,
            wind: Wind::default(),
            temperature: 18.0,
            humidity: 0.5,
            drizzle: 0.0,
            rain: 0.0,
            snow: 0.0,
            hail: 0.0,
            clouds: IndexMap::new(),
            fog: Fog::default(),
            lightning: Lightning::default(),
            wetness: None,
            puddles: None,
            snow_cover: None,
            soak_time: Positive(2.5),
            dry_time: Positive(30.0),
            lens_drops: 0.0,
            night: 0.0,
            glow: 0.004,
            derived: Derived::default(),
        }
    }
}

impl Weather {
    /// The share of the sky that all layers together hide.
    pub fn cloud_cover(&self) -> f64 {
        1.0 - self.clouds.values().map(|layer| 1.0 - layer.cover).product::<f64>()
    }

    pub fn is_falling(&self) -> bool {
        self.drizzle + self.rain + self.snow + self.hail > 0.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Preset {
    Clear,
    Hazy,
    Overcast,
    Fog,
    Rain,
    HeavyRain,
    Snow,
    Storm,
    NightClear,
    NightRain,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Metars {
    One(MetarText),
    Many(#[schemars(length(min = 1))] Vec<MetarText>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("format" = "metar"))]
pub struct MetarText(pub String);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Transition {
    /// A weather. With neither a preset nor a METAR, only the fields that it gives change.
    #[schemars(extend("format" = "weather"))]
    pub to: super::AnyValue,
    #[serde(default)]
    #[schemars(range(min = 0))]
    pub start: f64,
    #[schemars(range(min = 0))]
    pub duration: f64,
    #[serde(default)]
    pub ease: Option<Ease>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "speed"))]
pub struct Wind {
    /// The mean, in metres a second.
    #[schemars(range(min = 0, max = 150))]
    pub speed: f64,
    /// Where it blows from, in degrees clockwise from north.
    pub direction: f64,
    /// The speed of the strongest gusts. There are none while it is under `speed`.
    #[schemars(range(min = 0, max = 150))]
    pub gust: f64,
}

impl Default for Wind {
    fn default() -> Self {
        Self { speed: 2.0, direction: 260.0, gust: 0.0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Genus {
    Cumulus,
    ToweringCumulus,
    Cumulonimbus,
    Stratus,
    Stratocumulus,
    Nimbostratus,
    Altocumulus,
    Altostratus,
    Cirrus,
}

/// What is left out is typical of the genus.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "cover"))]
pub struct CloudLayer {
    /// Default: the layer's name.
    pub genus: Option<Genus>,
    /// The share of the sky that it hides.
    #[schemars(range(min = 0, max = 1))]
    pub cover: f64,
    /// Metres above the ground.
    #[schemars(range(min = 0, max = 31_000))]
    pub base: Option<f64>,
    /// Metres from its base to its highest tops.
    #[schemars(range(min = 20, max = 15_000))]
    pub depth: Option<f64>,
    /// Extinction inside it, per metre.
    #[schemars(range(min = 0.00001, max = 0.5))]
    pub density: Option<f64>,
    /// Metres from one cloud to the next.
    #[schemars(range(min = 50, max = 100_000))]
    pub size: Option<f64>,
}

impl Default for CloudLayer {
    fn default() -> Self {
        Self { genus: None, cover: 0.4, base: None, depth: None, density: None, size: None }
    }
}

/// How the fog lies. `visibility` says how much there is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Fog {
    /// Metres over which it thins by a factor of e.
    #[schemars(range(min = 1, max = 10_000))]
    pub height: f64,
    /// White for water; tan for dust.
    pub color: Color,
    /// How patchy it is. The patches drift with the wind.
    #[schemars(range(min = 0, max = 1))]
    pub noise: f64,
    /// Metres across a patch.
    #[schemars(range(min = 0.1, max = 10_000))]
    pub noise_size: f64,
    pub ground: GroundFog,
    pub volumes: IndexMap<String, FogVolume>,
}

impl Default for Fog {
    fn default() -> Self {
        Self {
            height: 600.0,
            color: Color::WHITE,
            noise: 0.0,
            noise_size: 12.0,
            ground: GroundFog::default(),
            volumes: IndexMap::new(),
        }
    }
}

/// A second, shallow layer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "density"))]
pub struct GroundFog {
    /// Extinction at the ground, per metre: 3 over the visibility there.
    #[schemars(range(min = 0, max = 10))]
    pub density: f64,
    /// Metres over which it thins by a factor of e.
    #[schemars(range(min = 0.05, max = 1000))]
    pub height: f64,
}

impl Default for GroundFog {
    fn default() -> Self {
        Self { density: 0.0, height: 1.5 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FogVolume {
    pub shape: VolumeShape,
    /// Of its middle.
    pub position: [f64; 3],
    /// Metres across, along each of its axes.
    pub size: [Positive; 3],
    /// Degrees about the fixed X, then Y, then Z axis.
    pub rotation: [f64; 3],
    /// Extinction per metre. Below zero, it takes fog away.
    #[schemars(range(min = -10, max = 10))]
    pub density: f64,
    /// The share of its radius over which it fades.
    #[schemars(range(min = 0, max = 1))]
    pub softness: f64,
    pub color: Color,
}

impl Default for FogVolume {
    fn default() -> Self {
        Self {
            shape: VolumeShape::Sphere,
            position: [0.0; 3],
            size: [Positive(10.0); 3],
            rotation: [0.0; 3],
            density: 0.2,
            softness: 0.5,
            color: Color::WHITE,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum VolumeShape {
    Sphere,
    Box,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "rate"))]
pub struct Lightning {
    /// Strikes a minute, on average.
    #[schemars(range(min = 0, max = 600))]
    pub rate: f64,
    /// The middle of the sector that they fall in, in degrees clockwise from north of the origin.
    pub azimuth: f64,
    /// Degrees to each side of `azimuth`.
    #[schemars(range(min = 0, max = 180))]
    pub spread: f64,
    /// Their mean distance from the origin, in metres.
    #[schemars(range(min = 10, max = 100_000))]
    pub distance: f64,
    /// Further strikes, at given times and places.
    #[schemars(length(max = 1000))]
    pub strikes: Vec<GivenStrike>,
}

impl Default for Lightning {
    fn default() -> Self {
        Self { rate: 0.0, azimuth: 0.0, spread: 180.0, distance: 2000.0, strikes: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GivenStrike {
    #[schemars(range(min = 0))]
    pub time: f64,
    /// Where it lands. Default: at random, like the others.
    pub position: Option<[f64; 3]>,
}
