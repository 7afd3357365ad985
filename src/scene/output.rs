//! The settings of the files that a frame becomes, and of the checks on them.

use super::{FilePath, Fraction, Positive, Region};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Output {
    /// The format inside an output folder. An extension given to `-o` wins.
    pub format: Format,
    /// Bits a channel: 8 or 16 for PNG, 16 or 32 for EXR. Default: 8 for PNG; for EXR, 16 unless a value needs 32.
    #[schemars(extend("enum" = [8, 16, 32]))]
    pub bit_depth: Option<u8>,
    #[schemars(range(min = 1, max = 100))]
    pub jpeg_quality: u8,
    /// Of WebP, MP4 and WebM. WebP is lossless at 100.
    #[schemars(range(min = 1, max = 100))]
    pub video_quality: u8,
    /// Images to write beside the colour.
    pub aovs: Vec<Aov>,
    pub crop: Crop,
    pub sheet: Option<Sheet>,
}

impl Output {
    pub fn has_flow(&self) -> bool {
        self.aovs.iter().any(|aov| matches!(aov, Aov::Flow | Aov::FlowBack))
    }
}

impl Default for Output {
    fn default() -> Self {
        Self {
            format: Format::Png,
            bit_depth: None,
            jpeg_quality: 92,
            video_quality: 85,
            aovs: Vec::new(),
            crop: Crop::default(),
            sheet: None,
        }
    }
}

/// Trims the picture to its content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("x-shorthand" = "enabled"))]
pub struct Crop {
    pub enabled: bool,
    /// Pixels kept around the content.
    #[schemars(range(max = 32768))]
    pub padding: u32,
}

/// Renders each frame once for each value of a setting, into a labelled grid.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Sheet {
    /// A dotted path.
    pub setting: String,
    #[schemars(length(min = 1, max = 256))]
    pub values: Vec<AnyValue>,
    /// Default: the setting's name and value.
    pub labels: Vec<String>,
    #[schemars(range(min = 1, max = 256))]
    pub columns: Option<u32>,
}

/// Checked later, as the setting that it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AnyValue(pub Value);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Png,
    Exr,
    Jpeg,
    Gif,
    Apng,
    Webp,
    Mp4,
    Webm,
    /// RGBA bytes on stdout, from `-o -`.
    #[schemars(skip)]
    Raw,
}

impl Format {
    /// Whether one file takes a whole sequence.
    pub fn is_stream(self) -> bool {
        !matches!(self, Self::Png | Self::Exr | Self::Jpeg)
    }

    pub fn has_alpha(self) -> bool {
        !matches!(self, Self::Jpeg | Self::Mp4)
    }

    pub fn extension(self) -> &'static str {
        ["png", "exr", "jpg", "gif", "apng", "webp", "mp4", "webm", "raw"][self as usize]
    }
}

/// An output. Those after `id` are for debugging, and each costs a render of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Aov {
    Color,
    Depth,
    Normal,
    Flow,
    FlowBack,
    Id,
    Albedo,
    Roughness,
    Metallic,
    Emissive,
    Occlusion,
    Uv,
    Direct,
    Indirect,
    Diffuse,
    Specular,
    Shadow,
    Ao,
    Cascades,
    Clusters,
    Overdraw,
    Wireframe,
    TextureIds,
    TextureDepths,
    TextureGroups,
    TextureRadiance,
    TextureBlended,
    TextureAmbientOcclusion,
    TextureSunMaps,
    TextureLampMaps,
    TextureEquirect,
    TexturePrefiltered,
    TextureIrradiance,
    TextureSpecularAlbedo,
    TextureSkyImage,
    TextureCloudShade,
    TextureReflections,
    Debug,
}

impl Aov {
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().into()
    }

    /// Whether it takes a render of its own.
    pub fn is_view(self) -> bool {
        Self::Id < self && self < Self::Debug
    }

    /// Every output that does.
    pub fn views() -> Vec<Self> {
        let names = schemars::schema_for!(Self).to_value()["enum"].take();
        serde_json::from_value::<Vec<Self>>(names).unwrap_or_default().into_iter().filter(|aov| aov.is_view()).collect()
    }
}

/// How `cavok test` compares a picture with its baseline.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Compare {
    /// The highest score that passes.
    pub threshold: Option<Fraction>,
    /// An image that is black or transparent where differences do not count.
    pub mask: Option<FilePath>,
    /// Rectangles in which differences do not count: x, y, width and height.
    pub ignore: Vec<Region>,
}

/// A frame that exceeds one of these fails the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Budgets {
    /// In view.
    pub triangles: Option<Positive>,
    /// In view.
    pub instances: Option<Positive>,
    pub batches: Option<Positive>,
    /// Dispatches and render passes, without those whose results are kept across frames.
    pub passes: Option<Positive>,
    /// Of the scene's models and environment, in MiB.
    pub texture_mb: Option<Positive>,
    /// The process's peak, in MiB.
    pub memory_mb: Option<Positive>,
}
