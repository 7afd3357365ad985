//! The JSON report of a run.

use super::Luminance;
use crate::error::Warning;
use crate::gpu::{AdapterInfo, PassTime};
use crate::render::Counters;
use crate::world::{Counts, View};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::time::Duration;

pub const REPORT_SCHEMA: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub schema: u32,
    pub cavok: String,
    pub adapter: AdapterInfo,
    pub startup_ms: Startup,
    pub total_ms: f64,
    /// Null where the system does not say.
    pub peak_memory_mb: Option<f64>,
    /// The most in any frame.
    pub scene: Counts,
    pub warnings: Vec<Warning>,
    pub frames: Vec<FrameEntry>,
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
    pub size: [u32; 2],
    pub camera: CameraEntry,
    pub exposure: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ids: Option<IndexMap<String, String>>,
    pub luminance: Luminance,
    pub device_ms: f64,
    pub passes: Vec<PassTime>,
    pub counters: Counters,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CameraEntry {
    pub position: [f64; 3],
    pub orientation: [f64; 4],
    pub projection: String,
    pub intrinsics: IntrinsicsEntry,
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
            projection: if view.orthographic { "orthographic" } else { "perspective" }.into(),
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
