//! The settings of the pipeline, and the quality presets.

use super::effects::*;
use super::{Baking, Exposure, Fraction, Mode, Positive, Tracing};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Quality {
    Fast,
    #[default]
    Balanced,
    High,
    Ultra,
}

impl Quality {
    /// The lowest layer of `render`.
    pub fn preset(self) -> Value {
        match self {
            Self::Fast => json!({
                "antialias": false,
                "texture_taps": 1,
                "ao": { "enabled": false },
                "shadows": { "resolution": 1024, "cascades": 2, "filter": 3, "soft": false, "atlas": 2048, "lamps": 16 },
                "bake": { "points": 256, "rays": 256, "resolution": 32 },
                "clouds": { "mode": "flat" },
                "fog": { "mode": "analytic" },
                "reflections": { "enabled": false },
            }),
            Self::Balanced => json!({}),
            Self::High => json!({
                "samples": 4,
                "ao": { "directions": 3, "steps": 7 },
                "shadows": { "resolution": 3072, "filter": 7, "contact": true, "lamps": 64 },
                "reflections": { "everywhere": true },
                "bake": { "points": 1728, "bounces": 8, "resolution": 128 },
                "clouds": { "steps": 96, "scale": 1 },
                "fog": { "resolution": 160, "slices": 64 },
            }),
            Self::Ultra => json!({
                "samples": 16,
                "ao": { "directions": 4, "steps": 8 },
                "shadows": { "resolution": 4096, "filter": 7, "contact": true, "atlas": 8192, "lamps": 128 },
                "reflections": { "everywhere": true, "steps": 48 },
                "bake": { "points": 4096, "rays": 4096, "bounces": 10, "resolution": 256 },
                "clouds": { "steps": 192, "scale": 1 },
                "fog": { "resolution": 270, "slices": 96 },
            }),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Render {
    pub tonemap: Tonemap,
    /// Default: 1, or under a sky whatever suits its light.
    #[schemars(extend("default" = 1))]
    pub exposure: Option<Exposure>,
    /// Finds edges with four samples a pixel.
    pub antialias: bool,
    /// Whole renders, each shifted within the pixel, that are averaged into a frame. Where paths are traced, the most of
    /// those in a pixel.
    #[schemars(range(min = 1, max = 65536))]
    pub samples: u32,
    /// Adds noise of one output step, which hides banding. Tone map `none` turns it off.
    pub dither: bool,
    /// The most taps along a slanted colour map.
    #[schemars(range(min = 1, max = 16))]
    pub texture_taps: u32,
    pub lod: Detail,
    pub culling: Culling,
    pub shadows: Shadows,
    pub ao: Occlusion,
    pub clouds: CloudRender,
    pub fog: FogRender,
    pub lights: Lamps,
    pub reflections: ScreenReflections,
    pub bake: Baking,
    /// The size at which the colour is rendered, as a share of the picture's.
    #[schemars(range(min = 0.1, max = 2))]
    pub scale: f64,
    /// Smooths the edges that it finds in the picture.
    pub fxaa: bool,
    pub taa: Temporal,
    pub bloom: Bloom,
    pub flare: Flare,
    pub starburst: Starburst,
    pub shafts: Shafts,
    pub grade: Grade,
    pub vignette: Vignette,
    pub aberration: Aberration,
    pub distortion: Distortion,
    pub grain: Grain,
    pub sharpen: Sharpen,
    pub letterbox: Letterbox,
    pub pixelate: Pixelate,
    pub posterize: Posterize,
    pub night_vision: NightVision,
    pub thermal: Thermal,
    pub scanlines: Scanlines,
    pub heat_haze: HeatHaze,
    pub zoom_blur: ZoomBlur,
    /// Functions of your own over the picture, in order.
    pub passes: IndexMap<String, PostPass>,
    pub mode: Mode,
    pub trace: Tracing,
}

impl Default for Render {
    fn default() -> Self {
        Self {
            tonemap: Tonemap::Neutral,
            exposure: None,
            antialias: true,
            samples: 1,
            dither: true,
            texture_taps: 6,
            lod: Detail::default(),
            culling: Culling::default(),
            shadows: Shadows::default(),
            ao: Occlusion::default(),
            clouds: CloudRender::default(),
            fog: FogRender::default(),
            lights: Lamps::default(),
            reflections: ScreenReflections::default(),
            bake: Baking::default(),
            scale: 1.0,
            fxaa: false,
            taa: Temporal::default(),
            bloom: Bloom::default(),
            flare: Flare::default(),
            starburst: Starburst::default(),
            shafts: Shafts::default(),
            grade: Grade::default(),
            vignette: Vignette::default(),
            aberration: Aberration::default(),
            distortion: Distortion::default(),
            grain: Grain::default(),
            sharpen: Sharpen::default(),
            letterbox: Letterbox::default(),
            pixelate: Pixelate::default(),
            posterize: Posterize::default(),
            night_vision: NightVision::default(),
            thermal: Thermal::default(),
            scanlines: Scanlines::default(),
            heat_haze: HeatHaze::default(),
            zoom_blur: ZoomBlur::default(),
            passes: IndexMap::new(),
            mode: Mode::Raster,
            trace: Tracing::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tonemap {
    /// Clips at white.
    None,
    /// Khronos PBR Neutral, which keeps base colours.
    Neutral,
    Aces,
    Agx,
    Filmic,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "enabled"))]
pub struct Shadows {
    pub enabled: bool,
    /// Texels along a directional light's map. A lamp's maps get at most half.
    #[schemars(range(min = 128, max = 8192))]
    pub resolution: u32,
    /// The most maps that one directional light uses.
    #[schemars(range(min = 1, max = 5))]
    pub cascades: u32,
    /// Metres from the camera at which directional shadows end. Default: past the last shadow.
    pub distance: Option<Positive>,
    /// Width of the softening filter, in texels.
    #[schemars(extend("enum" = [3, 5, 7]))]
    pub filter: u32,
    /// Shadows of lights that have a size soften with distance from the caster.
    pub soft: bool,
    /// Adds the shadows that are too fine for the maps, from the depth buffer.
    pub contact: bool,
    /// The most texels along the atlas that the maps of lamps share.
    #[schemars(extend("enum" = [1024, 2048, 4096, 8192]))]
    pub atlas: u32,
    /// The most lamps that have shadows at once.
    #[schemars(range(max = 256))]
    pub lamps: u32,
}

impl Shadows {
    /// Bilinear taps along each side of the filter.
    pub fn taps(&self) -> u32 {
        self.filter.div_ceil(2)
    }
}

impl Default for Shadows {
    fn default() -> Self {
        Self {
            enabled: true,
            resolution: 2048,
            cascades: 5,
            distance: None,
            filter: 5,
            soft: true,
            contact: false,
            atlas: 4096,
            lamps: 32,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Lamps {
    /// False tries every lamp at every point, which is slow and gives the same picture.
    pub clustered: bool,
    /// Among more than 16 lamps, one with no `range` ends where it adds this much to white, after exposure. 0 is never.
    #[schemars(range(min = 0, max = 1))]
    pub cutoff: f64,
}

impl Default for Lamps {
    fn default() -> Self {
        Self { clustered: true, cutoff: 0.002 }
    }
}

/// Reflections of what is in the picture.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "enabled"))]
pub struct ScreenReflections {
    pub enabled: bool,
    /// On all glossy surfaces, and not only on wet ones and those that ask.
    pub everywhere: bool,
    /// At which they have given way to probes.
    pub roughness: Fraction,
    #[schemars(range(min = 8, max = 128))]
    pub steps: u32,
}

impl Default for ScreenReflections {
    fn default() -> Self {
        Self { enabled: true, everywhere: false, roughness: Fraction(0.5), steps: 24 }
    }
}

/// Simpler meshes in place of those that are drawn much.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "enabled"))]
pub struct Detail {
    pub enabled: bool,
    /// The most pixels by which they may stray. Less also refines terrain and scatter.
    pub error: Positive,
}

impl Default for Detail {
    fn default() -> Self {
        Self { enabled: true, error: Positive(0.25) }
    }
}

/// Leaves out what cannot show. The picture is the same without it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Culling {
    /// What lies outside a view.
    pub frustum: bool,
    /// Scatter that lies behind nearer things.
    pub occlusion: bool,
}

impl Default for Culling {
    fn default() -> Self {
        Self { frustum: true, occlusion: true }
    }
}

/// Ambient occlusion. It dims indirect light only.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "enabled"))]
pub struct Occlusion {
    pub enabled: bool,
    /// How far to look for occluders, in metres. Default, and at most: 40% of the picture's longer side.
    pub radius: Option<Positive>,
    /// The power to which visibility is raised; 1 is physical.
    #[schemars(range(min = 0, max = 8))]
    pub intensity: f32,
    /// What occludes a surface also lights it.
    pub bounce: bool,
    /// Directions searched from each pixel.
    #[schemars(range(min = 1, max = 8))]
    pub directions: u32,
    /// Taps each way along a direction.
    #[schemars(range(min = 2, max = 16))]
    pub steps: u32,
}

impl Default for Occlusion {
    fn default() -> Self {
        Self { enabled: true, radius: None, intensity: 1.0, bounce: true, directions: 2, steps: 6 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "mode"))]
pub struct CloudRender {
    pub mode: CloudMode,
    /// The most steps of a ray through a deep layer.
    #[schemars(range(min = 8, max = 512))]
    pub steps: u32,
    /// Pixels across one ray.
    #[schemars(range(min = 1, max = 8))]
    pub scale: u32,
}

impl Default for CloudRender {
    fn default() -> Self {
        Self { mode: CloudMode::Volume, steps: 56, scale: 2 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CloudMode {
    Volume,
    /// Each layer is a sheet.
    Flat,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "mode"))]
pub struct FogRender {
    pub mode: FogMode,
    /// Cells along the shorter side of the picture.
    #[schemars(range(min = 8, max = 360))]
    pub resolution: u32,
    /// Cells in depth.
    #[schemars(range(min = 16, max = 128))]
    pub slices: u32,
}

impl Default for FogRender {
    fn default() -> Self {
        Self { mode: FogMode::Volume, resolution: 90, slices: 40 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FogMode {
    Volume,
    /// With no shafts, noise or glow around lamps.
    Analytic,
}
