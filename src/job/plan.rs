//! Every frame of a run, evaluated and checked before anything is rendered or written.

use super::inputs::Inputs;
use super::journal::History;
use super::past::Chronicle;
use super::project::Project;
use super::schedule::{self, Evaluated, Slot};
use super::spool::{Spool, Ticket};
use super::{Job, formats};
use crate::assets::SlideSource;
use crate::error::{Error, Origin, Result};
use crate::imaging::Supplies;
use crate::output::{self, FrameEntry, Naming, Report, Subject, digest};
use crate::scene::{self, Aov, Edit, Fault, Format, KeyPath, Scene};
use crate::script::Capture;
use crate::world::Tour;
use indexmap::{IndexMap, IndexSet};
use serde_json::json;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub struct PlannedFrame {
    pub capture: usize,
    pub frame: u64,
    pub time: f64,
    pub still: bool,
    pub changes: Ticket,
    /// The colour image or the points first.
    pub files: Vec<(Aov, PathBuf, Format)>,
    /// What the weather has left behind, for each cell of its sheet. Empty if there is no weather.
    pub pasts: Vec<crate::weather::History>,
    /// A digest of all that its files depend on.
    pub inputs: String,
    /// With `--resume`: its entry from a run whose files still stand.
    pub done: Option<Box<FrameEntry>>,
}

/// What the frames that are still to render need.
#[derive(Default)]
pub struct Needs {
    /// Each file, and a setting that names it.
    pub models: IndexMap<scene::ModelSource, KeyPath>,
    pub environments: IndexSet<PathBuf>,
    pub slides: IndexSet<SlideSource>,
    pub studio: bool,
    pub supplies: Supplies,
}

pub struct Plan {
    pub project: Project,
    pub frames: Vec<PlannedFrame>,
    /// None when frames go to stdout and no report is asked for.
    pub report: Option<PathBuf>,
    /// The frames of each capture in all shards together.
    pub selected: IndexMap<String, String>,
    /// A digest of the scene, the scripts and the flags, the same in every shard and on every machine.
    pub job: String,
    /// With `--resume`, an earlier report without its frames.
    pub earlier: Option<Report>,
    pub timeline: Evaluated,
    pub needs: Needs,
    pub inputs: Inputs,
    pub spool: Spool,
    tour_digests: HashMap<usize, String>,
    /// Of the frames that others read, by capture and cell.
    scene_digests: HashMap<(usize, usize, Ticket), String>,
    chronicle: Chronicle,
    naming: Naming,
    /// Its frames come one at a time, and none is resumed.
    pub is_live: bool,
}

impl Plan {
    /// With no frames yet.
    fn empty(job: &Job, project: Project, timeline: Evaluated, spool: Spool) -> Result<Self> {
        let place = job.output.as_deref().unwrap_or("out/".as_ref());
        let naming = if job.literal_output { Naming::images_in(place) } else { Naming::parse(place)? };
        let stem = job.shard.map_or("report".into(), |shard| format!("report.{}-of-{}", shard.index, shard.count));
        let report = job.report.clone().or_else(|| naming.report(&stem));
        let (frames, needs, tour_digests, scene_digests, chronicle, selected, job, earlier, inputs) =
            Default::default();
        let is_live = false;
        Ok(Self {
            project,
            frames,
            report,
            selected,
            job,
            earlier,
            timeline,
            chronicle,
            needs,
            inputs,
            spool,
            tour_digests,
            scene_digests,
            naming,
            is_live,
        })
    }

    /// Of a timeline that has no end. See [`Self::advance`].
    pub fn live(job: &Job) -> Result<Self> {
        let mut project = Project::load(job)?;
        project.description.varies_weather = true;
        schedule::chosen_captures(&job.captures, &project.description.captures)?;
        let timeline = Evaluated::new(&project, 0);
        Ok(Self { is_live: true, ..Self::empty(job, project, timeline, Spool::recent())? })
    }

    /// Makes it the plan of the next frame alone, for the captures that match the globs, or else the job's.
    pub fn advance(&mut self, job: &Job, frame: u64, globs: Option<Vec<String>>) -> Result<()> {
        let chosen =
            schedule::chosen_captures(globs.as_ref().unwrap_or(&job.captures), &self.project.description.captures)?;
        self.timeline.advance(&self.project, &self.spool, frame)?;
        (self.frames, self.needs.models, self.needs.environments, self.needs.slides) = Default::default();
        let (time, none) = (frame as f64 / self.project.fps, globs.is_some_and(|globs| globs.is_empty()));
        for capture in (0..chosen.len()).filter(|capture| chosen[*capture] && !none) {
            let (changes, fps) = (self.timeline.at(time), self.project.fps);
            let scene = self.scene(capture, changes, None)?;
            self.timeline.lookback = self.timeline.lookback.max(scene.lookback().min(scene::MAX_LOOKBACK));
            if scene.lidar().is_none_or(|lidar| lidar.sweeps_in(frame, fps)) {
                self.add((capture, frame, time, false), scene, &Default::default(), &mut History::default())?;
            }
        }
        self.check_outputs(job)
    }

    pub fn new(job: &Job) -> Result<Self> {
        job.output.iter().filter(|_| !job.literal_output).try_for_each(|place| Naming::parse(place).map(drop))?;
        let (project, spool) = (Project::load(job)?, Spool::new());
        let schedules =
            project.description.captures.iter().map(|capture| project.schedule(capture)).collect::<Result<Vec<_>>>()?;
        let all = schedule::select(job, &project, &schedules)?;
        let slots = job.shard.map_or(&all[..], |shard| shard.part_of(&all));
        let mut inputs = Inputs::default();
        let sources = inputs.of_files(project.files.iter().chain(&project.script.inputs()?));
        let timeline = schedule::evaluate(&project, &schedules, slots, &spool)?;
        let with_data = inputs.of_files(&project.script.inputs()?);

        let mut plan = Self { inputs, ..Self::empty(job, project, timeline, spool)? };
        let mut history = plan.report.as_deref().filter(|_| job.resume).map(History::read).unwrap_or_default();
        let flags = json!([sources, job.args, job.sets, job.size, job.quality, job.samples, job.aovs, job.debug]);
        (plan.selected, plan.earlier) = (schedule::describe(&plan.project, &all), history.report.take());
        plan.job = digest(flags.to_string().as_bytes());
        for run in slots.chunk_by(|a, b| a.0 == b.0) {
            // A stream depends on which frames it holds, and a check on the scripts.
            let check = plan.project.description.captures[run[0].0].check.map(|_| &with_data);
            let context = [json!([job.strict, check]).to_string(), digest(format!("{run:?}").as_bytes())];
            let first = plan.frames.len();
            for slot in run {
                crate::signal::check()?;
                let scene = plan.scene(slot.0, plan.timeline.at(slot.2), None)?;
                plan.add(*slot, scene, &context, &mut history)?;
            }
            plan.check_stream(first, job)?;
        }
        plan.check_outputs(job)?;
        Ok(plan)
    }

    fn add(
        &mut self,
        (capture, frame, time, still): Slot,
        scene: Scene,
        context: &[String; 2],
        history: &mut History,
    ) -> Result<()> {
        let changes = self.timeline.at(time);
        let mut planned = PlannedFrame {
            capture,
            frame,
            time,
            still,
            changes,
            files: Vec::new(),
            pasts: Vec::new(),
            inputs: String::new(),
            done: None,
        };
        let name = &self.capture(&planned).name;
        let subject =
            Subject { capture: name, frame, still, format: scene.output.format, truth: scene.output.truth_format };
        planned.files = formats::files(&scene, &self.naming, subject);
        let is_stream = planned.files[0].2.is_stream();
        let ids = formats::needs_truth(&scene).then(|| self.labels(&planned, &scene)).transpose()?;
        let ids = ids.as_ref().map(|(ids, classes)| {
            digest(format!("{:?}", classes.names).as_bytes()) + &digest(bytemuck::cast_slice(ids))
        });
        let mut parts = json!([
            env!("CAVOK_BUILD"),
            name,
            frame,
            time,
            self.file_names(&planned),
            ids,
            context[0],
            is_stream.then_some(&context[1])
        ])
        .to_string();

        let cells = self.project.cells(&scene).map_err(|fault| self.explain(fault, &planned))?;
        let scenes = match scene.output.sheet {
            Some(_) => {
                cells.iter().map(|(_, edit)| self.scene(capture, changes, edit.as_ref())).collect::<Result<_>>()?
            }
            None => vec![scene],
        };
        let has_weather = scenes.iter().any(|scene| scene.weather.is_some());
        for (cell, (scene, (_, edit))) in scenes.iter().zip(&cells).enumerate() {
            scene::check(scene)
                .and_then(|()| formats::check(scene, &planned, self.is_live))
                .map_err(|fault| self.explain(fault, &planned))?;
            if has_weather {
                let run = (capture, cell, edit.as_ref());
                let knots = (&self.timeline.knots, self.spool.get(changes)?.sampled);
                planned.pasts.push(self.chronicle.history(&self.project, knots, run, scene));
            }
            let unforeseen = [
                (
                    scene.output.has_flow() && !self.timeline.flows && !self.is_live,
                    &["output", "aovs"][..],
                    "ask for `flow`",
                ),
                (
                    scene.reads_neighbours() && !self.timeline.flows && !self.is_live,
                    &[],
                    "give the camera a shutter, an automatic exposure or `taa`",
                ),
                (
                    scene.lookback() > self.timeline.lookback,
                    &[],
                    "set `taa`, the exposure's speeds, a trail's `duration` and a lidar's `rate`",
                ),
            ];
            if let Some((_, path, advice)) = unforeseen.into_iter().find(|(is, ..)| *is) {
                let message = format!("{advice} in the scene or a capture, not in `on_frame`");
                return Err(self.explain(Fault::new(KeyPath::of(path), message), &planned));
            }
            if self.is_live {
                continue;
            }
            parts += &self.inputs.of_scene(scene);
            parts += &json!(planned.pasts.last()).to_string();
            parts += if Tour::default().missing(scene).is_empty() { "" } else { self.tour_digest(capture)? };
            // Particles hang on the first frame's emitters, and on every change since.
            let mut emitting = self.timeline.emitting.range(..=frame.max(1));
            if let Some((_, (first, chain))) = emitting.next() {
                let start =
                    self.project.resolver.emitting(self.spool.get(*first)?, self.project.edits(capture, edit.as_ref()));
                parts += emitting.next_back().map_or(chain, |(_, (_, chain))| chain);
                parts += &self.inputs.of_scene(&start);
            }
            let beside = self.neighbours(&planned, scene).into_iter().flatten();
            let earlier = self.timeline.before(frame, time, scene.lookback()).into_iter().map(|(_, ticket)| ticket);
            for other in self.motion(&planned, scene).into_iter().flatten().chain(beside).chain(earlier) {
                let key = (capture, cell, other);
                if !self.scene_digests.contains_key(&key) {
                    let own = self.inputs.of_scene(&self.scene(capture, other, edit.as_ref())?);
                    self.scene_digests.insert(key, own);
                }
                parts += &self.scene_digests[&key];
            }
        }
        planned.inputs = digest(parts.as_bytes());
        planned.done = history.find(&planned.inputs).map(Box::new);
        if planned.done.is_none() || is_stream {
            scenes.iter().try_for_each(|scene| self.note_needs(scene))?;
        }
        self.frames.push(planned);
        Ok(())
    }

    fn tour_digest(&mut self, capture: usize) -> Result<&str> {
        if !self.tour_digests.contains_key(&capture) {
            let mut parts = String::new();
            for stop in &self.timeline.tour {
                let Scene { objects, time, terrain, water, graphs, .. } = self.scene(capture, *stop, None)?;
                parts += &json!(objects.values().any(|object| object.is_animated()).then_some(time)).to_string();
                parts += &self.inputs.of_scene(&Scene { objects, terrain, water, graphs, ..Scene::default() });
            }
            self.tour_digests.insert(capture, parts);
        }
        Ok(&self.tour_digests[&capture])
    }

    pub fn capture(&self, frame: &PlannedFrame) -> &Capture {
        &self.project.description.captures[frame.capture]
    }

    pub fn scene(&self, capture: usize, changes: Ticket, cell: Option<&Edit>) -> Result<Scene> {
        Ok(self.project.resolver.scene(self.spool.get(changes)?, self.project.edits(capture, cell)))
    }

    /// The ids of a frame's objects and labels, and their classes.
    pub fn labels(&self, frame: &PlannedFrame, scene: &Scene) -> Result<(Vec<u32>, scene::Classes)> {
        let ids = self.project.resolver.object_ids(&self.spool.get(frame.changes)?, scene);
        let classes = self.project.resolver.classes(scene, &ids).map_err(|fault| self.explain(fault, frame))?;
        Ok((ids, classes))
    }

    /// The frames that tell how the camera moves, if anything falls that the motion would streak.
    pub fn motion(&self, frame: &PlannedFrame, scene: &Scene) -> Option<[Ticket; 3]> {
        self.timeline.motion(frame.frame).filter(|_| scene.weather.as_ref().is_some_and(scene::Weather::is_falling))
    }

    /// The next frame and the one before, if it reads them.
    pub fn neighbours(&self, frame: &PlannedFrame, scene: &Scene) -> [Option<Ticket>; 2] {
        if scene.reads_neighbours() { self.timeline.neighbours(frame.frame) } else { [None; 2] }
    }

    pub fn cells_of(&self, frame: &PlannedFrame) -> Result<Vec<(String, Option<Edit>)>> {
        let plain =
            self.project.resolver.outdoors(self.spool.get(frame.changes)?, self.project.edits(frame.capture, None));
        self.project.cells(&plain).map_err(|fault| self.explain(fault, frame))
    }

    pub fn explain(&self, fault: Fault, frame: &PlannedFrame) -> Error {
        let mut error = self.project.origins.explain(fault).at(self.project.files.first().cloned().map(Origin::File));
        if !frame.still || self.project.description.captures.len() > 1 {
            error.message += &format!(" (capture `{}`, frame {})", self.capture(frame).name, frame.frame);
        }
        error
    }

    /// A frame's files by output, as the report names them.
    pub fn file_names(&self, frame: &PlannedFrame) -> IndexMap<String, String> {
        let report = self.report.as_deref().filter(|_| !self.is_live).unwrap_or(Path::new("report.json"));
        frame.files.iter().map(|(aov, path, _)| (aov.name(), output::relative_to_report(path, report))).collect()
    }

    fn note_needs(&mut self, scene: &Scene) -> Result<()> {
        let needs = &mut self.needs;
        for (name, object) in &scene.objects {
            if let Some(source) = object.source().filter(|source| !needs.models.contains_key(source)) {
                needs.models.insert(source, KeyPath::of(&["objects", name, "model"]));
            }
        }
        needs.slides.extend(scene.slide_files().map(|(file, is_color)| SlideSource::File(file.0.clone(), is_color)));
        if let Some(environment) = crate::world::environment_settings(scene) {
            needs.studio |= environment.map.is_none() && environment.color.is_none();
            needs.environments.extend(environment.map.map(|file| file.0));
        }
        needs
            .supplies
            .load_for(scene)
            .map_err(|(name, error)| error.at(self.project.origins.find(&KeyPath::of(&["overlays", &name]))))
    }

    /// What `--dry-run` prints.
    pub fn summary(&self) -> serde_json::Value {
        let frame = |frame: &PlannedFrame| {
            let files: IndexMap<_, _> =
                frame.files.iter().map(|(aov, path, _)| (aov.name(), path.to_string_lossy())).collect();
            json!({ "capture": self.capture(frame).name, "frame": frame.frame, "time": frame.time, "files": files, "done": frame.done.is_some() })
        };
        let outputs: IndexSet<_> = self
            .frames
            .iter()
            .flat_map(|frame| &frame.files)
            .map(|file| &file.1)
            .chain(&self.report)
            .map(|path| path.to_string_lossy())
            .collect();
        let inputs: Vec<_> = self.inputs.paths().map(|path| path.to_string_lossy()).collect();
        json!({ "frames": self.frames.iter().map(frame).collect::<Vec<_>>(), "inputs": inputs, "outputs": outputs })
    }
}
