//! The frame loop. While the device renders one frame, the next is evaluated and the last is encoded.

use super::worlds::Worlds;
use super::{Job, Outcome};
use crate::error::{Error, Result, Warning, shown};
use crate::output::{self, FrameEntry, Histogram, Report};
use crate::render::{Pending, Picture, Renderer};
use crate::scene::{Aov, Backdrop, Background, Format, Scene};
use crate::terminal::{self, Progress};
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

/// Pixels that may wait for an encoder.
const QUEUED_PIXELS: usize = 32 << 20;

/// A frame that the device is working on.
struct Started {
    index: usize,
    scene: Arc<Scene>,
    entry: FrameEntry,
    /// Whether an empty picture would be a surprise.
    expects_objects: bool,
    pending: Pending,
}

pub struct Run<'a> {
    job: &'a Job,
    worlds: &'a mut Worlds,
    renderer: &'a mut Renderer,
    pub outcome: Outcome,
    pub progress: Progress,
    encoding: VecDeque<(usize, Receiver<Result<(FrameEntry, Histogram)>>)>,
}

impl<'a> Run<'a> {
    pub fn new(job: &'a Job, worlds: &'a mut Worlds, renderer: &'a mut Renderer, report: Report) -> Self {
        let progress = Progress::new(job.progress, worlds.plan.frames.len());
        Self {
            job,
            worlds,
            renderer,
            outcome: Outcome { report, failed_checks: Vec::new() },
            progress,
            encoding: VecDeque::new(),
        }
    }

    /// Warns once for each code and capture. With `--strict`, a warning is an error.
    pub fn warn(&mut self, warning: Warning) -> Result<()> {
        if self.job.strict {
            return Err(Error::input(format!("{} (an error with --strict)", warning.message)));
        }
        if !self.outcome.report.warnings.contains(&warning) {
            terminal::warn(&warning);
            self.outcome.report.warnings.push(warning);
        }
        Ok(())
    }

    /// Whatever stops the loop, the frames that were rendered are written and reported.
    pub fn all(&mut self) -> Result<()> {
        let rendered = self.render_all();
        let mut written = Ok(());
        while !self.encoding.is_empty() {
            written = written.and(self.collect());
        }
        rendered.and(written)
    }

    fn render_all(&mut self) -> Result<()> {
        let mut previous = None;
        for index in 0..self.worlds.plan.frames.len() {
            let started = crate::signal::check().and_then(|()| self.start(index));
            if index == 0 {
                self.worlds.verify_textures()?;
            }
            previous.take().map_or(Ok(()), |previous| self.finish(previous))?;
            previous = Some(started?);
        }
        previous.map_or(Ok(()), |last| self.finish(last))
    }

    fn start(&mut self, index: usize) -> Result<Started> {
        let world = self.worlds.world(index)?;
        let (plan, scene) = (&self.worlds.plan, world.scene().clone());
        let frame = &plan.frames[index];
        let request = self.worlds.request(frame, &scene)?;
        let names = scene.objects.keys().map(String::as_str).chain(scene.ground.enabled.then_some("ground"));
        let ids = request.object_ids.iter().zip(names).map(|(id, name)| (id.to_string(), name.to_string()));
        let entry = FrameEntry {
            capture: plan.capture(frame).name.clone(),
            frame: frame.frame,
            time: frame.time,
            files: frame.files.iter().map(|(aov, path, _)| (aov.name().into(), relative(path, &plan.report))).collect(),
            size: scene.size.0,
            camera: (&world.view).into(),
            exposure: scene.render.exposure.multiplier(),
            ids: (!request.object_ids.is_empty()).then(|| ids.collect()),
            ..FrameEntry::default()
        };
        self.outcome.report.scene = self.outcome.report.scene.max(world.counts());
        let shows_map = scene.background == Background::Named(Backdrop::Environment) && scene.environment.is_some();
        let expects_objects = !world.layout.instances.is_empty() || !shows_map;
        Ok(Started { index, scene, entry, expects_objects, pending: self.renderer.start(&world, &request)? })
    }

    fn finish(&mut self, started: Started) -> Result<()> {
        let Started { index, scene, mut entry, expects_objects, pending } = started;
        let mut picture = self.renderer.finish(pending)?;
        (entry.passes, entry.counters) = (std::mem::take(&mut picture.passes), std::mem::take(&mut picture.counters));
        entry.device_ms = (entry.passes.iter().map(|pass| pass.ms).sum::<f64>() * 1e3).round() / 1e3;
        if expects_objects && entry.counters.get("shaded_surfaces") + entry.counters.get("blend_passes") == 0 {
            self.warn(Warning::new(
                "empty-view",
                format!("capture `{}` has frames in which the camera sees no object", entry.capture),
            ))?;
        }

        let pixels = scene.size.0[0] as usize * scene.size.0[1] as usize;
        while self.encoding.len() >= rayon::current_num_threads().min(QUEUED_PIXELS / pixels).max(1) {
            self.collect()?;
        }
        let (files, (sender, receiver)) = (self.worlds.plan.frames[index].files.clone(), mpsc::channel());
        rayon::spawn_fifo(move || {
            drop(sender.send(write(&picture, &scene, &files).map(|histogram| (entry, histogram))))
        });
        self.encoding.push_back((index, receiver));
        Ok(())
    }

    /// Waits for the oldest frame that is being encoded, and reports it.
    fn collect(&mut self) -> Result<()> {
        let (index, receiver) = self.encoding.pop_front().expect("a frame is being encoded");
        let (mut entry, histogram) = receiver.recv().map_err(Error::system)??;
        entry.luminance = histogram.luminance();
        let (plan, frame) = (&self.worlds.plan, &self.worlds.plan.frames[index]);
        if let Some(check) = plan.capture(frame).check {
            let mut settings = plan.project.description.settings.with_changes(plan.spool.get(frame.changes)?);
            settings.apply_all(&plan.capture(frame).edits);
            if let Err(mut failure) = plan.project.script.check(check, serde_json::json!(entry), settings) {
                failure.message = format!(
                    "the check of capture `{}` failed at frame {}: {}",
                    entry.capture, entry.frame, failure.message
                );
                self.outcome.failed_checks.push(failure);
            }
        }
        self.progress.advance(&shown(&frame.files[0].1));
        let black = histogram.percentile(1.0) == 0.0 && entry.counters.get("shaded_surfaces") > 0;
        let warning = Warning::new(
            "black-picture",
            format!("capture `{}` has frames that are all black; check the lights and the exposure", entry.capture),
        );
        self.outcome.report.frames.push(entry);
        if black { self.warn(warning) } else { Ok(()) }
    }
}

fn write(picture: &Picture, scene: &Scene, files: &[(Aov, PathBuf, Format)]) -> Result<Histogram> {
    let alpha = scene.background == Background::Named(Backdrop::Transparent);
    for (aov, path, format) in files {
        let bytes = output::encode(picture, *aov, *format, &scene.output, alpha)
            .map_err(|cause| Error::writing(path, cause))?;
        output::write(path, &bytes)?;
    }
    Ok(Histogram::of(&picture.display))
}

/// A file as the report names it.
fn relative(file: &Path, report: &Path) -> String {
    let absolute = |path: &Path| std::path::absolute(path).unwrap_or(path.into());
    let file =
        pathdiff::diff_paths(absolute(file), absolute(report).parent().unwrap_or(report)).unwrap_or(absolute(file));
    file.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
