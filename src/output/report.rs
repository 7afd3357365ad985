//! The JSON report of a run.

use super::Advice;
use crate::error::{Error, Result, Warning};
use crate::gpu::{AdapterInfo, PassTime};
use crate::imaging::Luminance;
use crate::render::Counters;
use crate::world::{Counts, FLIP, Optics, View, World};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::time::Duration;

const REPORT_SCHEMA: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub schema: u32,
    pub cavok: String,
    pub adapter: AdapterInfo,
    #[serde(default)]
    pub processor: String,
    /// A digest of the scene, the scripts and the flags, which shards share.
    #[serde(default)]
    pub job: String,
    /// The digest of each file that was read, by its path from the scene's folder.
    #[serde(default)]
    pub inputs: IndexMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<crate::job::Shard>,
    /// The frames of each capture in all shards together, in the syntax of `--frames`.
    #[serde(default)]
    pub selected: IndexMap<String, String>,
    pub startup_ms: Startup,
    pub total_ms: f64,
    /// Null where the system does not say.
    pub peak_memory_mb: Option<f64>,
    /// The most in any frame.
    pub scene: Counts,
    #[serde(default)]
    pub texture_memory: TextureMemory,
    #[serde(default)]
    pub advice: Vec<Advice>,
    pub warnings: Vec<Warning>,
    pub frames: Vec<FrameEntry>,
}

impl Report {
    pub fn new(adapter: AdapterInfo) -> Self {
        Self {
            schema: REPORT_SCHEMA,
            cavok: env!("CARGO_PKG_VERSION").into(),
            adapter,
            processor: processor(),
            ..Self::default()
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let report: Self = serde_json::from_slice(&std::fs::read(path).map_err(|cause| Error::in_file(path, cause))?)
            .map_err(|cause| Error::in_file(path, format!("not a report: {cause}")))?;
        if report.schema > REPORT_SCHEMA {
            Err(Error::in_file(path, "this report needs a newer cavok"))
        } else {
            Ok(report)
        }
    }
}

/// The most in any frame, in MiB.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct TextureMemory {
    pub mb: f64,
    pub budget_mb: f64,
    pub over_budget: bool,
}

/// These overlap.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Startup {
    pub device: f64,
    pub assets: f64,
    pub shaders: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FrameEntry {
    pub capture: String,
    pub frame: u64,
    pub time: f64,
    /// By output, relative to the report.
    pub files: IndexMap<String, String>,
    /// Of each file's bytes.
    #[serde(default)]
    pub digests: IndexMap<String, String>,
    /// A digest of all that the files depend on. Empty if the frame failed a check.
    #[serde(default)]
    pub inputs: String,
    /// Whether `--resume` kept it from an earlier run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub resumed: bool,
    pub size: [u32; 2],
    /// x, y, width and height within the rendered picture.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub crop: Option<[u32; 4]>,
    pub camera: CameraEntry,
    pub exposure: f64,
    #[serde(flatten)]
    pub outdoors: super::OutdoorsEntry,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ids: Option<IndexMap<String, String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub classes: Option<IndexMap<String, String>>,
    /// Whether its boxes are in the COCO file.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub coco: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sensor: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lidar: Option<super::LidarEntry>,
    pub luminance: Luminance,
    pub device_ms: f64,
    pub passes: Vec<PassTime>,
    pub counters: Counters,
}

impl FrameEntry {
    /// `ids` are those of its objects and labels, if they are rendered.
    pub fn describe(&mut self, world: &World, ids: &[u32]) {
        let scene = world.scene();
        let names = scene.objects.keys().cloned().chain(scene.labels()).enumerate();
        let shown =
            ids.iter().zip(names).filter(|(_, (index, _))| scene.ground.enabled || *index != scene.objects.len());
        self.ids = (!ids.is_empty()).then(|| shown.map(|(id, (_, name))| (id.to_string(), name)).collect());
        (self.camera, self.exposure, self.sensor) = ((&world.view).into(), world.exposure, scene.sensor.clone());
        (self.camera.distortion, self.coco) = (scene.camera.distortion.clone(), scene.output.coco);
        self.camera.baseline = scene.camera.stereo.map(|stereo| stereo.baseline.0);
        self.outdoors = world.sky.as_ref().map(|sky| super::OutdoorsEntry::new(sky, world)).unwrap_or_default();
    }

    /// Renders beside that of the colour count as one pass, `debug`.
    pub fn add_passes(&mut self, passes: Vec<PassTime>, is_extra: bool) {
        for PassTime { name, ms } in passes {
            let name = if is_extra { "debug".into() } else { name };
            match self.passes.iter_mut().find(|pass| pass.name == name) {
                Some(pass) => pass.ms += ms,
                None => self.passes.push(PassTime { name, ms }),
            }
        }
        self.device_ms = (self.passes.iter().map(|pass| pass.ms).sum::<f64>() * 1e3).round() / 1e3;
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CameraEntry {
    pub position: [f64; 3],
    pub orientation: [f64; 4],
    pub projection: String,
    pub intrinsics: IntrinsicsEntry,
    /// Row by row, with OpenCV's axes.
    #[serde(default)]
    pub camera_from_world: [[f64; 4]; 4],
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub distortion: Vec<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<f64>,
}

pub(super) fn rows_of(transform: glam::DAffine3) -> [[f64; 4]; 4] {
    glam::DMat4::from(transform).transpose().to_cols_array_2d()
}

/// With OpenCV's pixel centres. An orthographic camera's focal lengths are in pixels per metre.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct IntrinsicsEntry {
    pub fx: f64,
    pub fy: f64,
    pub cx: f64,
    pub cy: f64,
}

impl From<&View> for CameraEntry {
    fn from(view: &View) -> Self {
        Self {
            position: view.position.into(),
            orientation: glam::DQuat::from_mat3(&view.axes).into(),
            projection: match view.optics {
                _ if view.orthographic => "orthographic",
                Optics::Pinhole | Optics::Distorted(..) => "perspective",
                Optics::Fisheye(..) => "fisheye",
                Optics::Equirectangular => "equirectangular",
                Optics::Cube(_) => "cube",
            }
            .into(),
            camera_from_world: rows_of(
                glam::DAffine3::from_mat3_translation(view.axes * FLIP, view.position).inverse(),
            ),
            distortion: Vec::new(),
            baseline: None,
            intrinsics: IntrinsicsEntry {
                fx: view.focal.x,
                fy: view.focal.y,
                cx: view.principal.x - 0.5,
                cy: view.principal.y - 0.5,
            },
        }
    }
}

pub fn milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1e3
}

pub fn peak_memory_mb() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes: f64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some((kibibytes / 102.4).round() / 10.0)
}

pub fn mebibytes(bytes: f64) -> f64 {
    (bytes / 1048.576).ceil() / 1e3
}

/// The CPU driver compiles for the processor that it runs on, so the last bits of a picture depend on it.
fn processor() -> String {
    let lines = std::fs::File::open("/proc/cpuinfo").map(|file| std::io::BufRead::lines(std::io::BufReader::new(file)));
    let first = lines.into_iter().flatten().map_while(Result::ok).take_while(|line| !line.is_empty());
    let named = |line: String| {
        let (key, value) = line.split_once(':')?;
        ["model name", "cpu family", "model", "CPU part"]
            .contains(&key.trim())
            .then(|| format!(", {} {}", key.trim(), value.trim()))
    };
    std::env::consts::ARCH.to_string() + &first.filter_map(named).collect::<String>().replace("model name ", "")
}

/// What the names of a report and of its shards' reports share: `a.report` for `a.report.2-of-8.json`.
pub fn report_family(name: &str) -> &str {
    let stem = name.strip_suffix(".json").unwrap_or(name);
    let is_shard = |part: &str| {
        part.split_once("-of-")
            .is_some_and(|(index, count)| index.parse::<u32>().is_ok() && count.parse::<u32>().is_ok())
    };
    stem.rsplit_once('.').filter(|(_, last)| is_shard(last)).map_or(stem, |(family, _)| family)
}

/// An absolute path with each `a/..` dropped, which is right unless `a` is a link.
pub fn tidy(path: &Path) -> std::path::PathBuf {
    let mut tidy = std::path::PathBuf::new();
    for part in std::path::absolute(path).unwrap_or(path.into()).components() {
        match part {
            std::path::Component::ParentDir => _ = tidy.pop(),
            part => tidy.push(part),
        }
    }
    tidy
}

/// A file as a report names it.
pub fn relative_to_report(file: &Path, report: &Path) -> String {
    let file = pathdiff::diff_paths(tidy(file), tidy(report).parent().unwrap_or(report)).unwrap_or(tidy(file));
    file.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Whether a file has the name of a report, or of a shard's.
pub fn is_report_name(name: &str) -> bool {
    report_family(name).rsplit('.').next() == Some("report")
}
