//! Every frame of a run, evaluated and checked before anything is rendered or written.

use super::Job;
use super::project::{Project, Schedule};
use super::spool::{Spool, Ticket};
use crate::error::{Error, Origin, Result, shown, suggestion};
use crate::output::{Naming, Subject};
use crate::scene::{self, Aov, Fault, Format, KeyPath, Scene};
use crate::script::{Capture, Moment};
use indexmap::{IndexMap, IndexSet};
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

/// Times along the timeline that automatic framing looks at.
const TOUR_STOPS: u64 = 33;

pub struct PlannedFrame {
    pub capture: usize,
    pub frame: u64,
    pub time: f64,
    pub still: bool,
    pub changes: Ticket,
    /// The colour image first.
    pub files: Vec<(Aov, PathBuf, Format)>,
}

pub struct Plan {
    pub project: Project,
    pub frames: Vec<PlannedFrame>,
    pub report: PathBuf,
    /// The changes at each stop of the tour; see `world::Tour`.
    pub tour: Vec<Ticket>,
    /// Each file, and a setting that names it.
    pub models: IndexMap<PathBuf, KeyPath>,
    pub environments: IndexSet<PathBuf>,
    pub uses_studio: bool,
    pub spool: Spool,
}

/// A capture, a frame, its time, and whether it is a still.
type Slot = (usize, u64, f64, bool);

fn chosen_captures(job: &Job, captures: &[Capture]) -> Result<Vec<bool>> {
    let mut chosen = vec![job.captures.is_empty(); captures.len()];
    for pattern in &job.captures {
        let glob = globset::Glob::new(pattern).map(|glob| glob.compile_matcher()).ok();
        let matches = |capture: &Capture| {
            capture.name == *pattern || glob.as_ref().is_some_and(|glob| glob.is_match(&capture.name))
        };
        if !captures.iter().any(matches) {
            let hint = suggestion(pattern, captures.iter().map(|capture| capture.name.as_str()));
            return Err(Error::input(format!("no capture has this name{hint}"))
                .at(Origin::Flag(format!("--capture {pattern}"))));
        }
        chosen.iter_mut().zip(captures).for_each(|(chosen, capture)| *chosen |= matches(capture));
    }
    Ok(chosen)
}

fn select(job: &Job, project: &Project, schedules: &[Schedule]) -> Result<Vec<Slot>> {
    let chosen = chosen_captures(job, &project.description.captures)?;
    let mut slots = Vec::new();
    for (capture, schedule) in schedules.iter().enumerate().filter(|(index, _)| chosen[*index]) {
        match schedule {
            Schedule::Still { frame, time } => slots.push((capture, *frame, *time, true)),
            Schedule::Sequence(frames) => {
                slots.extend(frames.clone().map(|frame| (capture, frame, frame as f64 / project.fps, false)))
            }
        }
    }
    let (first, last) = slots.iter().fold((u64::MAX, 0), |(first, last), slot| (first.min(slot.1), last.max(slot.1)));
    slots.retain(|slot| job.frames.as_ref().is_none_or(|frames| frames.contains(slot.1)));
    match slots.is_empty() {
        true => Err(Error::input(format!("selects nothing; the frames run from {first} to {last}"))
            .at(Origin::Flag("--frames".into()))),
        false => Ok(slots),
    }
}

/// Runs the timeline as far as it is needed. Returns the changes by time, and those of the tour.
fn evaluate(
    project: &Project,
    schedules: &[Schedule],
    slots: &[Slot],
    spool: &Spool,
) -> Result<(HashMap<u64, Ticket>, Vec<Ticket>)> {
    let on_grid = |frame: u64| frame as f64 / project.fps;
    let last_frame = |schedule: &Schedule| match schedule {
        Schedule::Still { frame, .. } => *frame,
        Schedule::Sequence(frames) => frames.end - 1,
    };
    let end = schedules.iter().map(last_frame).max().unwrap_or(0);
    let stops: IndexSet<u64> = (0..TOUR_STOPS)
        .filter(|_| project.description.moves_objects)
        .map(|stop| end * stop / (TOUR_STOPS - 1))
        .collect();

    // Keyed by frame and then by the time of a still that falls after that frame's own.
    let mut moments = BTreeMap::<(u64, Option<u64>), Moment>::new();
    let mut add = |frame: u64, time: f64, wanted: bool| {
        let between = time != on_grid(frame);
        let moment = Moment { time, frame: (!between).then_some(frame), wanted };
        moments.entry((frame, between.then_some(time.to_bits()))).or_insert(moment).wanted |= wanted;
    };
    slots.iter().for_each(|slot| add(slot.1, slot.2, true));
    stops.iter().for_each(|frame| add(*frame, on_grid(*frame), true));
    if project.description.stateful {
        // Lua makes the same calls in the same order, whichever frames are selected.
        let last = slots.iter().map(|slot| slot.1).chain(stops.last().copied()).max().unwrap_or(0);
        (0..=last).for_each(|frame| add(frame, on_grid(frame), false));
        for schedule in schedules {
            if let &Schedule::Still { frame, time } = schedule
                && frame <= last
            {
                add(frame, time, false);
            }
        }
    }
    let mut tickets = HashMap::new();
    let keep = |moment: Moment, changes| {
        tickets.insert(moment.time.to_bits(), spool.put(&changes)?);
        Ok(())
    };
    project.script.evaluate(moments.into_values().collect(), keep)?;
    let tour = stops.iter().map(|frame| tickets[&on_grid(*frame).to_bits()]).collect();
    Ok((tickets, tour))
}

impl Plan {
    pub fn new(job: &Job) -> Result<Self> {
        let naming = Naming::parse(job.output.as_deref().unwrap_or("out/".as_ref()))?;
        let (project, spool) = (Project::load(job)?, Spool::new());
        let schedules =
            project.description.captures.iter().map(|capture| project.schedule(capture)).collect::<Result<Vec<_>>>()?;
        let slots = select(job, &project, &schedules)?;
        let (tickets, tour) = evaluate(&project, &schedules, &slots, &spool)?;

        let report = job.report.clone().unwrap_or_else(|| naming.report("report"));
        let (frames, models, environments) = Default::default();
        let mut plan = Self { project, frames, report, tour, models, environments, uses_studio: false, spool };
        for (capture, frame, time, still) in slots {
            crate::signal::check()?;
            let mut planned =
                PlannedFrame { capture, frame, time, still, changes: tickets[&time.to_bits()], files: Vec::new() };
            let scene = plan.scene(capture, planned.changes)?;
            let subject = Subject { capture: &plan.capture(&planned).name, frame, still, format: scene.output.format };
            let aovs: IndexSet<Aov> = [Aov::Color].into_iter().chain(scene.output.aovs.iter().copied()).collect();
            planned.files = aovs
                .into_iter()
                .map(|aov| (aov, naming.file(subject, aov)))
                .map(|(aov, (path, format))| (aov, path, format))
                .collect();
            scene::check(&scene)
                .and_then(|()| check_formats(&scene, &planned))
                .map_err(|fault| plan.explain(fault, &planned))?;
            plan.note_assets(&scene);
            plan.frames.push(planned);
        }
        Ok(plan)
    }

    pub fn capture(&self, frame: &PlannedFrame) -> &Capture {
        &self.project.description.captures[frame.capture]
    }

    pub fn scene(&self, capture: usize, changes: Ticket) -> Result<Scene> {
        let edits = self.project.description.captures[capture].edits.iter().chain(&self.project.overrides);
        Ok(self.project.resolver.scene(self.spool.get(changes)?, edits))
    }

    pub fn explain(&self, fault: Fault, frame: &PlannedFrame) -> Error {
        let mut error = self.project.origins.explain(fault).at(self.project.files.first().cloned().map(Origin::File));
        if !frame.still || self.project.description.captures.len() > 1 {
            error.message += &format!(" (capture `{}`, frame {})", self.capture(frame).name, frame.frame);
        }
        error
    }

    fn note_assets(&mut self, scene: &Scene) {
        for (name, object) in &scene.objects {
            if let Some(file) = object.model.as_ref().filter(|file| !self.models.contains_key(&file.0)) {
                self.models.insert(file.0.clone(), KeyPath::of(&["objects", name, "model"]));
            }
        }
        if let Some(environment) = crate::world::environment_settings(scene) {
            self.uses_studio |= environment.map.is_none() && environment.color.is_none();
            self.environments.extend(environment.map.map(|file| file.0));
        }
    }

    /// Refuses two outputs with one name, and an output that is one of `inputs`.
    pub fn check_outputs(&self, inputs: &IndexSet<PathBuf>) -> Result<()> {
        let inputs: IndexSet<_> = inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
        let mut names = std::collections::HashSet::new();
        for path in self.frames.iter().flat_map(|frame| &frame.files).map(|(_, path, _)| path).chain([&self.report]) {
            if !names.insert(std::path::absolute(path).map_err(|cause| Error::in_file(path, cause))?) {
                let advice = "name a folder, or use {capture} and {frame:04} in the name";
                return Err(Error::input(format!("two outputs would be written to {}; {advice}", shown(path))));
            }
            if path.exists() && path.canonicalize().is_ok_and(|path| inputs.contains(&path)) {
                return Err(Error::input(format!("the output {} would overwrite an input", shown(path))));
            }
        }
        Ok(())
    }
}

fn check_formats(scene: &Scene, frame: &PlannedFrame) -> Result<(), Fault> {
    let (name, depths): (_, &[u8]) = match frame.files[0].2 {
        Format::Png => ("PNG has 8 or 16", &[8, 16]),
        Format::Exr => ("EXR has 16 or 32", &[16, 32]),
        Format::Jpeg => ("JPEG has 8", &[8]),
    };
    if scene.output.bit_depth.is_some_and(|bits| !depths.contains(&bits)) {
        return Err(Fault::new(KeyPath::of(&["output", "bit_depth"]), format!("{name} bits a channel")));
    }
    let png_ids = frame.files.iter().any(|(aov, _, format)| (*aov, *format) == (Aov::Id, Format::Png));
    if png_ids && scene.objects.len() + usize::from(scene.ground.enabled) > 65_535 {
        return Err(Fault::new(
            KeyPath::of(&["output", "aovs"]),
            "PNG holds ids up to 65,535; write EXR, with -o '{aov}/####.exr'",
        ));
    }
    Ok(())
}
