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
    /// Bits a channel: 8 or 16 for PNG, 16 or 32 for EXR, and any of them for NumPy. Default: 8; for EXR, 16 unless a value needs 32.
    #[schemars(extend("enum" = [8, 16, 32]))]
    pub bit_depth: Option<u8>,
    #[schemars(range(min = 1, max = 100))]
    pub jpeg_quality: u8,
    /// Of WebP, MP4 and WebM. WebP is lossless at 100.
    #[schemars(range(min = 1, max = 100))]
    pub video_quality: u8,
    /// Images to write beside the colour.
    pub aovs: Vec<Aov>,
    /// The format of the ground truth. Default: NumPy beside NumPy; or else EXR, and PNG for ids, classes and albedo.
    pub truth_format: Option<TruthFormat>,
    /// Steps in a metre, for depths in PNG.
    pub depth_scale: Positive,
    /// Puts the ground truth into the colour's EXR, as layers.
    pub layers: bool,
    /// Gathers the boxes and masks of all frames into one COCO file.
    pub coco: bool,
    /// They are numbered from 1 in this order. Default: as the scene first names them.
    pub classes: Vec<String>,
    pub crop: Crop,
    pub sheet: Option<Sheet>,
}

impl Output {
    /// The debug sheet has depths, normals, ids and every view.
    pub fn wants(&self, aov: Aov) -> bool {
        self.aovs.contains(&aov)
            || self.aovs.contains(&Aov::Debug) && (aov.is_view() || [Aov::Depth, Aov::Normal, Aov::Id].contains(&aov))
    }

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
            truth_format: None,
            depth_scale: Positive(1000.0),
            layers: false,
            coco: false,
            classes: Vec::new(),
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
    Npy,
    /// RGBA bytes on stdout, from `-o -`.
    #[schemars(skip)]
    Raw,
    #[schemars(skip)]
    Json,
    #[schemars(skip)]
    Ply,
    #[schemars(skip)]
    Pcd,
    #[schemars(skip)]
    Kitti,
    #[schemars(skip)]
    Label,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TruthFormat {
    Exr,
    Png,
    Npy,
}

impl Format {
    /// Whether one file takes a whole sequence.
    pub fn is_stream(self) -> bool {
        matches!(self, Self::Gif | Self::Apng | Self::Webp | Self::Mp4 | Self::Webm | Self::Raw)
    }

    pub fn holds_points(self) -> bool {
        matches!(self, Self::Ply | Self::Pcd | Self::Kitti)
    }

    pub fn has_alpha(self) -> bool {
        !matches!(self, Self::Jpeg | Self::Mp4)
    }

    pub fn extension(self) -> &'static str {
        ["png", "exr", "jpg", "gif", "apng", "webp", "mp4", "webm", "npy", "raw", "json", "ply", "pcd", "bin", "label"]
            [self as usize]
    }
}

/// An output. Those after `id` are for debugging, and each costs a render of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Aov {
    Color,
    #[schemars(skip)]
    Points,
    #[schemars(skip)]
    Labels,
    Depth,
    Distance,
    SensedDepth,
    Normal,
    Position,
    Albedo,
    Flow,
    FlowBack,
    Boxes,
    Class,
    Id,
    BaseColor,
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

    pub fn is_truth(self) -> bool {
        Self::Depth <= self && self <= Self::Id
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
