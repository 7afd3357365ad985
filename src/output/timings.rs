//! Where the time went: advice, a table and a trace.

use super::FrameEntry;
use crate::scene::{CloudMode, FogMode};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::time::Instant;

/// A costly pass, and the settings that would cut it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Advice {
    pub pass: String,
    /// The mean over the frames.
    pub ms: f64,
    pub share: f64,
    pub settings: Vec<String>,
}

/// Every pass with its time in each frame that has it, costliest first.
fn by_pass(frames: &[FrameEntry]) -> Vec<(&str, f64, Vec<f64>)> {
    let mut times = IndexMap::<&str, Vec<f64>>::new();
    frames.iter().flat_map(|frame| &frame.passes).for_each(|pass| times.entry(&pass.name).or_default().push(pass.ms));
    let mut passes: Vec<_> = times.into_iter().map(|(name, times)| (name, times.iter().sum::<f64>(), times)).collect();
    passes.sort_by(|a, b| b.1.total_cmp(&a.1));
    passes
}

/// The three costliest passes.
pub fn advice(frames: &[FrameEntry], scene: &crate::scene::Scene) -> Vec<Advice> {
    let (render, passes) = (&scene.render, by_pass(frames));
    let (shadows, [width, height]) = (&render.shadows, scene.size.0);
    let has = |name: &str| passes.iter().any(|pass| pass.0 == name);
    let is_soft = scene.weather.is_some()
        || scene.lights.values().any(|light| light.casts_shadows(render.mode) && light.has_size());
    let per_sample = "visibility classify shading blend occlusion bounce reflections resolve";
    // The passes that a change cuts, whether it would be a change, and the change.
    let remedies = [
        ("rays paths shading", has("rays") && render.samples > 1, format!("render.samples={}", render.samples / 2)),
        ("denoise", has("denoise") && render.trace.denoise, "render.trace.denoise=false".into()),
        (per_sample, render.samples > 1 && !has("rays"), "render.samples=1".into()),
        ("shadows", shadows.resolution > 512, format!("render.shadows.resolution={}", shadows.resolution / 2)),
        ("shadows", shadows.cascades > 1, "render.shadows.cascades=1".into()),
        ("shading blend", has("shadows") && shadows.filter > 3, "render.shadows.filter=3".into()),
        ("shading blend", has("shadows") && shadows.soft && is_soft, "render.shadows.soft=false".into()),
        ("shadows shading blend", has("shadows"), "render.shadows=false".into()),
        ("occlusion", render.ao.directions > 1, format!("render.ao.directions={}", render.ao.directions / 2)),
        ("bounce resolve", has("bounce"), "render.ao.bounce=false".into()),
        ("bake probes", render.bake.points > 16, format!("render.bake.points={}", render.bake.points / 2)),
        ("occlusion shading", render.ao.enabled, "render.ao=false".into()),
        ("visibility classify blend resolve", render.antialias, "render.antialias=false".into()),
        ("clouds", render.clouds.scale < 4, format!("render.clouds.scale={}", render.clouds.scale + 1)),
        ("clouds environment", has("clouds") && render.clouds.mode == CloudMode::Volume, "render.clouds=flat".into()),
        ("fog", render.fog.mode == FogMode::Volume, "render.fog=analytic".into()),
        ("fog", render.fog.resolution > 30, format!("render.fog.resolution={}", render.fog.resolution / 2)),
        ("defocus guides", scene.camera.aperture.is_some(), "camera.aperture=null".into()),
        ("motion_blur guides", scene.shutter().is_some(), "camera.shutter=0".into()),
        ("taa guides", render.taa.enabled, "render.taa=false".into()),
        ("glow", render.starburst.enabled, "render.starburst=false".into()),
        ("metering", true, "render.exposure=null".into()),
        ("reflections", true, "render.reflections=false".into()),
        ("environment", scene.weather.is_none(), "environment.color=[1,1,1]".into()),
        ("truth debug", true, "output.aovs=[]".into()),
        (per_sample, width.min(height) > 64, format!("size=[{},{}]", width / 2, height / 2)),
    ];
    let total: f64 = passes.iter().map(|pass| pass.1).sum();
    let advise = |(name, sum, _): &(&str, f64, Vec<f64>)| {
        let helps = remedies.iter().filter(|(cuts, applies, _)| *applies && cuts.split(' ').any(|cut| cut == *name));
        let settings = helps.map(|(.., setting): &(_, _, String)| setting.clone()).collect();
        Advice { pass: name.to_string(), ms: sum / frames.len() as f64, share: sum / total.max(1e-9), settings }
    };
    passes.iter().take(3).map(advise).collect()
}

pub fn timing_table(frames: &[FrameEntry], advice: &[Advice]) -> String {
    let passes = by_pass(frames);
    let total: f64 = passes.iter().map(|pass| pass.1).sum();
    let mut table = format!(
        "{:<12}{:>8}{:>11}{:>11}{:>11}{:>7}  to cut it",
        "pass", "frames", "least ms", "mean ms", "most ms", "share"
    );
    for (name, sum, times) in &passes {
        let (least, most) = times.iter().fold((f64::MAX, 0.0_f64), |(least, most), ms| (least.min(*ms), most.max(*ms)));
        let settings = advice
            .iter()
            .find(|advice| advice.pass == *name)
            .map(|advice| advice.settings.join(" "))
            .unwrap_or_default();
        let (mean, share) = (sum / times.len() as f64, 100.0 * sum / total.max(1e-9));
        table +=
            format!("\n{name:<12}{:>8}{least:>11.2}{mean:>11.2}{most:>11.2}{share:>6.0}%  {settings}", times.len())
                .trim_end();
    }
    table
}

#[derive(Clone, Copy)]
pub enum Lane {
    Host,
    Device,
    Encoder(usize),
}

/// Spans in Chrome's trace event format, which Perfetto opens.
pub struct Trace {
    origin: Instant,
    events: Vec<Value>,
    /// When the device ends the work traced so far, in microseconds.
    device_free: f64,
}

impl Trace {
    pub fn new(origin: Instant) -> Self {
        Self { origin, events: Vec::new(), device_free: 0.0 }
    }

    fn microseconds(&self, time: Instant) -> f64 {
        time.duration_since(self.origin).as_micros() as f64
    }

    fn add(&mut self, lane: Lane, name: &str, start: f64, length: f64) {
        let (thread, title) = match lane {
            Lane::Host => (1, "host".into()),
            Lane::Device => (2, "device".into()),
            Lane::Encoder(index) => (3 + index, format!("encoder {index}")),
        };
        if !self.events.iter().take(64).any(|event| event["tid"] == thread) {
            self.events.insert(
                0,
                json!({ "ph": "M", "name": "thread_name", "pid": 1, "tid": thread, "args": { "name": title } }),
            );
        }
        self.events.push(json!({ "ph": "X", "name": name, "pid": 1, "tid": thread, "ts": start, "dur": length }));
    }

    pub fn span(&mut self, lane: Lane, name: &str, from: Instant, to: Instant) {
        self.add(lane, name, self.microseconds(from), self.microseconds(to) - self.microseconds(from));
    }

    /// The device has its own clock, so a frame is placed to end when the host saw it end.
    pub fn passes(&mut self, frame: &FrameEntry, finished: Instant) {
        let lengths: Vec<f64> = frame.passes.iter().map(|pass| (pass.ms * 1e3).round()).collect();
        let mut at = (self.microseconds(finished) - lengths.iter().sum::<f64>()).max(self.device_free);
        self.add(Lane::Device, &format!("{} {}", frame.capture, frame.frame), at, lengths.iter().sum());
        for (pass, length) in frame.passes.iter().zip(lengths) {
            self.add(Lane::Device, &pass.name, at, length);
            at += length;
        }
        self.device_free = at;
    }

    pub fn into_json(self) -> Value {
        json!({ "traceEvents": self.events, "displayTimeUnit": "ms" })
    }
}
