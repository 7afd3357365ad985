//! The frame loop. While the device renders one frame, the next is evaluated and the last is encoded.

use super::develop::{Take, develop};
use super::journal::Journal;
use super::plan::Plan;
use super::worlds::Worlds;
use super::{Job, Outcome, shoot};
use crate::error::{Error, Kind, Result, Warning, shown};
use crate::gpu::{Gpu, PassTime};
use crate::imaging::{Histogram, Picture, Supplies};
use crate::output::{self, FrameEntry, Lane, OutdoorsEntry, Stream, StreamFrame, StreamSettings, Trace};
use crate::render::{Pending, Rendered, Renderer};
use crate::scene::{Aov, Format, KeyPath, Scene};
use crate::terminal::{self, Progress};
use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::Instant;

/// Pixels that may wait for an encoder.
const QUEUED_PIXELS: usize = 32 << 20;

/// Mesa ends a thread's loops after 65,535 turns, and a lamp takes up to nine of them.
const CROWDED_LAMPS: u64 = 4096;

/// Waits for passes that were started ahead of the first frame, and gives their times.
pub type Ahead = Box<dyn FnOnce(&Gpu) -> Result<Vec<PassTime>>>;

/// A frame that the device is working on.
struct Started {
    index: usize,
    entry: FrameEntry,
    takes: Vec<Take<Pending>>,
}

/// A frame whose images are written.
struct Written {
    entry: FrameEntry,
    scene: Arc<Scene>,
    picture: Picture,
    streamed: Option<StreamFrame>,
    warnings: Vec<Warning>,
    span: (Lane, Instant, Instant),
}

pub struct Run<'a> {
    pub job: &'a Job,
    pub plan: &'a Plan,
    pub outcome: Outcome,
    pub progress: Progress,
    pub journal: Option<Journal>,
    pub trace: Option<Trace>,
    pub ahead: Option<Ahead>,
    encoding: VecDeque<(usize, Receiver<Result<Written>>)>,
    /// With the place in the report of its first frame.
    stream: Option<(Stream, usize)>,
}

impl<'a> Run<'a> {
    pub fn new(job: &'a Job, plan: &'a Plan, outcome: Outcome, started: Instant) -> Self {
        let progress = Progress::new(
            job.progress,
            plan.frames.len(),
            plan.frames.iter().filter(|frame| frame.done.is_some()).count(),
        );
        let (journal, trace) =
            (plan.report.as_deref().and_then(Journal::beside), job.trace.as_ref().map(|_| Trace::new(started)));
        Self { job, plan, outcome, progress, journal, trace, ahead: None, encoding: VecDeque::new(), stream: None }
    }

    /// Each message is given once. With `--strict`, a warning is an error.
    fn warn(&mut self, warning: Warning) -> Result<()> {
        if self.job.strict {
            return Err(Error::input(format!("{} (an error with --strict)", warning.message)));
        }
        if !self.outcome.report.warnings.contains(&warning) {
            terminal::warn(&warning);
            self.outcome.report.warnings.push(warning);
        }
        Ok(())
    }

    pub fn span(&mut self, name: &str, from: Instant) {
        self.trace.iter_mut().for_each(|trace| trace.span(Lane::Host, name, from, Instant::now()));
    }

    /// Whatever stops the loop, the frames that were rendered are written and reported.
    pub fn all(&mut self, worlds: &mut Worlds, renderer: &mut Renderer) -> Result<()> {
        worlds.warnings().try_for_each(|warning| self.warn(warning.clone()))?;
        let resumed = self.plan.earlier.as_ref().filter(|_| self.plan.frames.iter().any(|frame| frame.done.is_some()));
        if let Some(other) = resumed.map(|earlier| &earlier.adapter).filter(|other| **other != renderer.gpu.adapter) {
            self.warn(Warning::new(
                "mixed-drivers",
                format!("the frames that are kept were rendered by {}, {}", other.name, other.driver),
            ))?;
        }
        let mut result = self.render_all(worlds, renderer);
        while !self.encoding.is_empty() {
            result = result.and(self.collect());
        }
        match &result {
            // A stream that a fault cut short does not replace a whole one.
            Err(error) if !matches!(error.kind, Kind::Signal(_)) => result,
            _ => self.close_stream(result.is_ok()).and(result),
        }
    }

    fn render_all(&mut self, worlds: &mut Worlds, renderer: &mut Renderer) -> Result<()> {
        let mut previous = None;
        for index in (0..self.plan.frames.len()).filter(|index| self.plan.frames[*index].done.is_none()) {
            let started = crate::signal::check().and_then(|()| self.start(worlds, renderer, index));
            previous.take().map_or_else(|| worlds.verify_textures(), |previous| self.finish(renderer, previous))?;
            previous = Some(started?);
        }
        previous.map_or(Ok(()), |last| self.finish(renderer, last))
    }

    fn start(&mut self, worlds: &mut Worlds, renderer: &mut Renderer, index: usize) -> Result<Started> {
        let (plan, began) = (self.plan, Instant::now());
        let frame = &plan.frames[index];
        let mut entry = FrameEntry {
            capture: plan.capture(frame).name.clone(),
            frame: frame.frame,
            time: frame.time,
            files: plan.file_names(frame),
            ..FrameEntry::default()
        };
        let mut takes = Vec::new();
        for (label, world) in worlds.worlds(plan, frame)? {
            let (scene, report) = (world.scene(), &mut self.outcome.report);
            let request = shoot::request(plan, frame, scene)?;
            if takes.is_empty() {
                let names = scene.objects.keys().cloned().chain(scene.labels()).enumerate();
                let shown = request
                    .object_ids
                    .iter()
                    .zip(names)
                    .filter(|(_, (index, _))| scene.ground.enabled || *index != scene.objects.len());
                let ids = shown.map(|(id, (_, name))| (id.to_string(), name));
                entry.ids = (!request.object_ids.is_empty()).then(|| ids.collect());
                (entry.camera, entry.exposure) = ((&world.view).into(), world.exposure);
                entry.outdoors = world.sky.as_ref().map(|sky| OutdoorsEntry::new(sky, &world)).unwrap_or_default();
                entry.counters.add("texture_bytes", world.texture_bytes());
            }
            report.scene = report.scene.max(world.counts());
            world.sky.iter().flat_map(|sky| sky.warnings(world.scene())).try_for_each(|warning| self.warn(warning))?;
            if world.lights_left_out > 0 {
                let message =
                    format!("the faintest {} of the models' own lights are past the limits", world.lights_left_out);
                self.warn(Warning::new("too-many-lights", message))?;
            }
            takes.push(shoot::start(renderer, &request, label, world)?);
        }
        self.span(&format!("prepare {} {}", entry.capture, entry.frame), began);
        Ok(Started { index, entry, takes })
    }

    fn finish(&mut self, renderer: &Renderer, Started { index, mut entry, takes }: Started) -> Result<()> {
        let (began, mut pictures) = (Instant::now(), Vec::new());
        if let Some(wait) = self.ahead.take() {
            entry.add_passes(wait(&renderer.gpu)?, false);
        }
        for take in takes {
            let mut is_color = true;
            pictures.push(take.try_map(|pending| {
                let Rendered { picture, passes, counters } = renderer.finish(pending)?;
                entry.add_passes(passes, !is_color);
                counters.0.iter().filter(|_| is_color).for_each(|(name, count)| entry.counters.add(name, *count));
                is_color = false;
                Ok(picture)
            })?);
        }
        self.span("wait for the device", began);
        self.trace.iter_mut().for_each(|trace| trace.passes(&entry, Instant::now()));

        let scene = pictures[0].world.scene();
        let shows_map = scene.shows_environment() && (scene.environment.is_some() || scene.weather.is_some());
        let has_point = pictures[0].world.layout.instances.is_empty() && (shows_map || !scene.overlays.is_empty())
            || shows_map && scene.weather.is_some()
            || !scene.emitters.is_empty();
        if !has_point && entry.counters.get("shaded_surfaces") + entry.counters.get("blend_passes") == 0 {
            self.warn(Warning::new(
                "empty-view",
                format!("capture `{}` has frames in which the camera sees no object", entry.capture),
            ))?;
        }
        if entry.counters.get("lamps_over_shadow_budget") > 0 {
            let message =
                "more lamps in view ask for shadows than `render.shadows.lamps` allows; the least important have none";
            self.warn(Warning::new("shadow-budget", message.to_string()))?;
        }
        if entry.counters.get("most_lamps_in_a_cluster") > CROWDED_LAMPS {
            let message = format!(
                "over {CROWDED_LAMPS} lamps overlap, which is slow, and Mesa's CPU driver may skip some; shorten their `range`"
            );
            self.warn(Warning::new("crowded-lamps", message))?;
        }
        while self.encoding.len() >= rayon::current_num_threads().min(QUEUED_PIXELS / pictures[0].color.area()).max(1) {
            self.collect()?;
        }
        let (files, supplies, (sender, receiver)) =
            (self.plan.frames[index].files.clone(), self.plan.needs.supplies.clone(), mpsc::channel());
        rayon::spawn_fifo(move || drop(sender.send(write(entry, pictures, &files, &supplies))));
        self.encoding.push_back((index, receiver));
        Ok(())
    }

    /// Waits for the oldest frame that is being encoded, then checks and reports it.
    fn collect(&mut self) -> Result<()> {
        let (index, receiver) = self.encoding.pop_front().expect("a frame is being encoded");
        let Written { mut entry, scene, picture, streamed, warnings, span } =
            receiver.recv().map_err(Error::system)??;
        let frame = &self.plan.frames[index];
        self.trace
            .iter_mut()
            .for_each(|trace| trace.span(span.0, &format!("encode {} {}", entry.capture, entry.frame), span.1, span.2));
        if self.stream.as_ref().is_some_and(|(stream, _)| stream.path != frame.files[0].1) {
            self.close_stream(true)?;
        }
        if let (Some(streamed), (_, path, format)) = (streamed, &frame.files[0]) {
            let (quality, alpha) = (scene.output.video_quality, scene.is_transparent() && format.has_alpha());
            if self.stream.is_none() {
                let settings = StreamSettings { format: *format, size: picture.size, fps: scene.fps, quality, alpha };
                self.stream = Some((Stream::open(path, settings)?, self.outcome.report.frames.len()));
            }
            self.stream.iter_mut().zip([streamed]).try_for_each(|((stream, _), frame)| stream.push(frame))?;
        }

        let failures = self.failures(index, &entry, &scene, picture)?;
        let warned = warnings.into_iter().try_for_each(|warning| self.warn(warning));
        // A frame that failed is not done, so `--resume` judges it again.
        if failures.is_empty() && warned.is_ok() {
            entry.inputs = frame.inputs.clone();
            self.journal.as_mut().map_or(Ok(()), |journal| journal.record(&entry))?;
        }
        self.outcome.failed_checks.extend(failures.into_iter().map(|failure| (entry.capture.clone(), failure)));
        self.progress.advance(&entry, &shown(&frame.files[0].1));
        self.outcome.report.frames.push(entry);
        warned
    }

    /// Only a stream with all its frames is recorded as done.
    fn close_stream(&mut self, is_whole: bool) -> Result<()> {
        let Some((stream, first)) = self.stream.take() else { return Ok(()) };
        let Some(digest) = stream.finish()?.filter(|_| is_whole) else { return Ok(()) };
        for entry in &mut self.outcome.report.frames[first..] {
            entry.digests.insert(Aov::Color.name(), digest.clone());
            self.journal.as_mut().map_or(Ok(()), |journal| journal.record(entry))?;
        }
        Ok(())
    }

    /// The budgets that a frame exceeds, and what its capture's `check` objects to.
    fn failures(&self, index: usize, entry: &FrameEntry, scene: &Scene, picture: Picture) -> Result<Vec<Error>> {
        let (plan, budgets, count) = (self.plan, scene.budgets, |name| entry.counters.get(name) as f64);
        let uses = [
            ("triangles", budgets.triangles, count("visible_triangles")),
            ("instances", budgets.instances, count("visible_instances")),
            ("batches", budgets.batches, count("batches")),
            ("passes", budgets.passes, count("passes")),
            ("texture_mb", budgets.texture_mb, output::mebibytes(count("texture_bytes"))),
            ("memory_mb", budgets.memory_mb, budgets.memory_mb.and_then(|_| output::peak_memory_mb()).unwrap_or(0.0)),
        ];
        let exceeded = |(name, budget, used): (&str, Option<crate::scene::Positive>, f64)| {
            let message =
                format!("{name} is {used}, over the budget of {}", budget.filter(|budget| used > budget.0)?.0);
            Some(Error::new(Kind::Check, message).at(plan.project.origins.find(&KeyPath::of(&["budgets", name]))))
        };
        let mut failures: Vec<_> = uses.into_iter().filter_map(exceeded).collect();
        let frame = &plan.frames[index];
        if let Some(check) = plan.capture(frame).check {
            let mut settings = plan.project.description.settings.with_changes(plan.spool.get(frame.changes)?);
            settings.apply_all(&plan.capture(frame).edits);
            failures.extend(plan.project.script.check(check, serde_json::json!(entry), picture, settings).err());
        }
        let place = format!("capture `{}` failed a check at frame {}", entry.capture, entry.frame);
        Ok(failures
            .into_iter()
            .map(|failure| Error { message: format!("{place}: {}", failure.message), ..failure })
            .collect())
    }
}

/// Develops a frame and writes its images, on an encoder's thread.
fn write(
    mut entry: FrameEntry,
    takes: Vec<Take<Picture>>,
    files: &[(Aov, PathBuf, Format)],
    supplies: &Supplies,
) -> Result<Written> {
    let (began, scene) = (Instant::now(), takes[0].world.scene().clone());
    let (mut developed, mut streamed) = (develop(takes, supplies), None);
    let save = || {
        for (aov, path, format) in files {
            let picture = developed.views.get(aov).unwrap_or(&developed.color);
            if format.is_stream() {
                streamed = Some(StreamFrame::new(picture, *format));
                continue;
            }
            let alpha = scene.is_transparent() && *aov == Aov::Color;
            let bytes = output::encode(picture, *aov, *format, &scene.output, alpha)
                .map_err(|cause| Error::writing(path, cause))?;
            output::write(path, &bytes)?;
            entry.digests.insert(aov.name(), output::digest(&bytes));
        }
        Result::Ok(())
    };
    let (saved, histogram) = rayon::join(save, || Histogram::of(&developed.color.display));
    saved?;
    (entry.size, entry.luminance) = (developed.color.size, histogram.luminance());
    if let Some(rect) = developed.crop {
        entry.crop = Some(rect.to_region());
        entry.camera.intrinsics.cx -= f64::from(rect.min[0]);
        entry.camera.intrinsics.cy -= f64::from(rect.min[1]);
    }
    if histogram.percentile(1.0) == 0.0 && entry.counters.get("shaded_surfaces") > 0 {
        let message =
            format!("capture `{}` has frames that are all black; check the lights and the exposure", entry.capture);
        developed.warnings.push(Warning::new("black-picture", message));
    }
    let span = (Lane::Encoder(rayon::current_thread_index().unwrap_or(0)), began, Instant::now());
    Ok(Written { entry, scene, picture: developed.color, streamed, warnings: developed.warnings, span })
}
