//! The frame loop. While the device renders one frame, the next is evaluated and the last is encoded.

use super::journal::Journal;
use super::plan::Plan;
use super::setup::Scope;
use super::shoot::{self, Shoot, Shot};
use super::truth::Labels;
use super::worlds::Worlds;
use super::write::{Exposed, Written, write};
use super::{Job, Outcome, annotate, lens, sweep};
use crate::error::{Error, Kind, Result, Warning, shown};
use crate::gpu::{Gpu, PassTime};
use crate::imaging::Picture;
use crate::output::{self, FrameEntry, Lane, Stream, StreamSettings, Trace};
use crate::render::{Pending, Rendered, Renderer, Request};
use crate::scene::{Aov, Classes, KeyPath, Scene};
use crate::terminal::{self, Progress};
use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver};
use std::time::Instant;

/// Pixels that may wait for an encoder.
const QUEUED_PIXELS: usize = 32 << 20;

/// Small frames go to the device together, up to so many pixels, frames, and instances in each.
const BATCH_PIXELS: usize = 1 << 18;
const MOST_AT_ONCE: usize = 16;
const LIGHT_INSTANCES: usize = 4096;

/// Mesa ends a thread's loops after 65,535 turns, and a lamp takes up to nine of them.
const CROWDED_LAMPS: u64 = 4096;

/// Waits for passes that were started ahead of the first frame, and gives their times.
pub type Ahead = Box<dyn FnOnce(&Gpu) -> Result<Vec<PassTime>>>;

/// A frame that the device is working on.
struct Started {
    index: usize,
    entry: FrameEntry,
    shots: Vec<Shot<Pending>>,
    request: Request,
    classes: Classes,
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
        let mut started = VecDeque::new();
        for index in (0..self.plan.frames.len()).filter(|index| self.plan.frames[*index].done.is_none()) {
            let is_lidar = self.plan.frames[index].files[0].0 == Aov::Points;
            let mut result = crate::signal::check();
            if !is_lidar {
                result =
                    result.and_then(|()| self.start(worlds, renderer, index)).map(|frame| started.push_back(frame));
            }
            if started.len() <= 1 {
                worlds.verify_textures()?;
            }
            // The device works on one submission while the host fills the next.
            let ahead = if is_lidar || result.is_err() { 0 } else { 2 * renderer.gpu.frames_at_once.get().max(1) - 1 };
            while started.len() > ahead {
                self.finish(renderer, started.pop_front().expect("there is one"))?;
            }
            result?;
            if is_lidar {
                self.sweep(worlds, renderer, index)?;
            }
        }
        started.into_iter().try_for_each(|frame| self.finish(renderer, frame))
    }

    fn entry(&self, index: usize) -> FrameEntry {
        let (plan, frame) = (self.plan, &self.plan.frames[index]);
        let capture = plan.capture(frame).name.clone();
        FrameEntry {
            capture,
            frame: frame.frame,
            time: frame.time,
            files: plan.file_names(frame),
            ..FrameEntry::default()
        }
    }

    /// Hands a frame of so many pixels to an encoder, once one is free.
    fn encode(
        &mut self,
        index: usize,
        pixels: usize,
        work: impl FnOnce() -> Result<Written> + Send + 'static,
    ) -> Result<()> {
        while self.encoding.len()
            >= rayon::current_num_threads()
                .max(BATCH_PIXELS / pixels.max(1))
                .min(4 * MOST_AT_ONCE)
                .min(QUEUED_PIXELS / pixels.max(1))
                .max(1)
        {
            self.collect()?;
        }
        let (sender, receiver) = mpsc::channel();
        rayon::spawn_fifo(move || drop(sender.send(work())));
        self.encoding.push_back((index, receiver));
        Ok(())
    }

    fn sweep(&mut self, worlds: &mut Worlds, renderer: &mut Renderer, index: usize) -> Result<()> {
        let (frame, mut entry, began) = (&self.plan.frames[index], self.entry(index), Instant::now());
        let (swept, files) = (sweep::take(self.plan, frame, (worlds, renderer), &mut entry)?, frame.files.clone());
        self.outcome.report.scene = self.outcome.report.scene.max(swept.world.counts());
        self.span(&format!("sweep {} {}", entry.capture, entry.frame), began);
        self.encode(index, swept.points.len(), move || sweep::write(&swept, &files, entry))
    }

    fn start(&mut self, worlds: &mut Worlds, renderer: &mut Renderer, index: usize) -> Result<Started> {
        let (plan, began, mut entry) = (self.plan, Instant::now(), self.entry(index));
        let (frame, mut shots, mut first) = (&plan.frames[index], Vec::new(), None);
        let mut shoot = Shoot::new(worlds, renderer);
        for (cell, (label, edit)) in plan.cells_of(frame)?.into_iter().enumerate() {
            let scope = Scope { plan, frame, cell, edit: edit.as_ref() };
            let built = shoot.world(scope)?;
            let (world, report) = (&built.0, &mut self.outcome.report);
            let (scene, (request, classes)) = (world.scene(), shoot::request(plan, frame, world.scene())?);
            if shots.is_empty() {
                let picked = request.truth && plan.capture(frame).check.is_some();
                let named = picked || [Aov::Id, Aov::Boxes].into_iter().any(|aov| scene.output.wants(aov));
                entry.describe(world, if named { &request.object_ids } else { &[] });
                entry.classes = (picked || scene.output.wants(Aov::Class)).then(|| classes.named());
                entry.counters.add("texture_bytes", world.texture_bytes());
            }
            report.scene = report.scene.max(world.counts());
            world.sky.iter().flat_map(|sky| sky.warnings(world.scene())).try_for_each(|warning| self.warn(warning))?;
            if world.lights_left_out > 0 {
                let message =
                    format!("the faintest {} of the models' own lights are past the limits", world.lights_left_out);
                self.warn(Warning::new("too-many-lights", message))?;
            }
            // The land and its plants are too large to keep for many frames.
            let is_light = world.layout.instances.len() < LIGHT_INSTANCES
                && !scene.has_land()
                && world.faces.is_empty()
                && !scene.needs_film();
            let at_once = if is_light { (BATCH_PIXELS / world.view.area()).clamp(1, MOST_AT_ONCE) } else { 1 };
            shoot.renderer.gpu.frames_at_once.set(at_once);
            shots.push(shoot.start(scope, &request, label, built)?);
            first.get_or_insert((request, classes));
        }
        entry.add_passes(shoot.finish()?, false);
        self.span(&format!("prepare {} {}", entry.capture, entry.frame), began);
        let (request, classes) = first.expect("a frame has a cell");
        Ok(Started { index, entry, shots, request, classes })
    }

    fn finish(
        &mut self,
        renderer: &mut Renderer,
        Started { index, mut entry, shots, request, classes }: Started,
    ) -> Result<()> {
        let (began, mut pictures) = (Instant::now(), Vec::new());
        if let Some(wait) = self.ahead.take() {
            entry.add_passes(wait(&renderer.gpu)?, false);
        }
        for Shot { whole, takes } in shots {
            let mut finished = Vec::new();
            for take in takes {
                let mut is_color = true;
                finished.push(take.try_map(|pending| {
                    let Rendered { picture, passes, counters } = renderer.finish(pending)?;
                    entry.add_passes(passes, !is_color);
                    counters.0.iter().filter(|_| is_color).for_each(|(name, count)| entry.counters.add(name, *count));
                    is_color = false;
                    Ok(picture)
                })?);
            }
            let (take, passes) = match whole {
                Some(whole) => lens::join(renderer, whole, finished, &request)?,
                None => (finished.remove(0), Vec::new()),
            };
            entry.add_passes(passes, false);
            pictures.push(take);
        }
        let (first, mut boxes) = (&pictures[0], None);
        if first.world.scene().output.wants(Aov::Boxes) {
            let (found, passes) =
                annotate::annotate(renderer, &first.world, &first.color, (&request.object_ids, &classes))?;
            entry.add_passes(passes, false);
            boxes = Some(found);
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
        let (frame, pixels) = (&self.plan.frames[index], pictures[0].color.area());
        let labels = Labels { ids: request.object_ids, classes, picked: self.plan.capture(frame).check.is_some() };
        let (files, supplies) = (frame.files.clone(), self.plan.needs.supplies.clone());
        self.encode(index, pixels, move || write(entry, Exposed { takes: pictures, labels, boxes }, &files, &supplies))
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
                let settings = StreamSettings { format: *format, size: entry.size, fps: scene.fps, quality, alpha };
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
    fn failures(
        &self,
        index: usize,
        entry: &FrameEntry,
        scene: &Scene,
        picture: Option<Picture>,
    ) -> Result<Vec<Error>> {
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
        if let Some((check, picture)) = plan.capture(frame).check.zip(picture) {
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
