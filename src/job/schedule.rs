//! Which moments of the timeline a run needs, and their evaluation.

use super::past::{Knots, motion_frames};
use super::project::{MAX_FRAMES, Project, Schedule};
use super::spool::{Spool, Ticket};
use super::{FrameSet, Job};
use crate::error::{Error, Origin, Result, suggestion};
use crate::scene::{Changes, Scene};
use crate::script::{Capture, Moment};
use crate::weather::frames_between_knots;
use indexmap::{IndexMap, IndexSet};
use std::collections::{BTreeMap, HashMap};

/// Times along the timeline that automatic framing looks at.
const TOUR_STOPS: u64 = 33;

/// A capture, a frame, its time, and whether it is a still.
pub type Slot = (usize, u64, f64, bool);

pub fn chosen_captures(globs: &[String], captures: &[Capture]) -> Result<Vec<bool>> {
    let mut chosen = vec![globs.is_empty(); captures.len()];
    for pattern in globs {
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

pub fn select(job: &Job, project: &Project, schedules: &[Schedule]) -> Result<Vec<Slot>> {
    let chosen = chosen_captures(&job.captures, &project.description.captures)?;
    let mut slots = Vec::new();
    for (capture, schedule) in schedules.iter().enumerate().filter(|(index, _)| chosen[*index]) {
        match schedule {
            Schedule::Still { frame, time } => slots.push((capture, *frame, *time, true)),
            Schedule::Sequence(frames) => {
                let lidar = project.base(capture).lidar().cloned();
                let frames = frames.clone().filter(|frame| {
                    *frame == frames.start || lidar.as_ref().is_none_or(|it| it.sweeps_in(*frame, project.fps))
                });
                slots.extend(frames.map(|frame| (capture, frame, frame as f64 / project.fps, false)))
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

/// The timeline, as far as it is needed.
pub struct Evaluated {
    /// By the bits of their time.
    tickets: HashMap<u64, Ticket>,
    /// The changes at each stop of the tour; see `world::Tour`.
    pub tour: Vec<Ticket>,
    pub knots: Knots,
    /// The changes of each frame that may have emitters, with a digest of all such up to it.
    pub emitting: BTreeMap<u64, (Ticket, String)>,
    fps: f64,
    last_frame: u64,
    /// Whether a capture reads the frames beside its own.
    pub flows: bool,
    /// The earlier frames that sweeps and trails may read.
    pub lookback: u64,
    /// Whether a capture has emitters from the start.
    always_emits: bool,
    is_endless: bool,
}

/// The next frame and the one before, where the timeline has them.
fn neighbours(frame: u64, last: u64) -> [Option<u64>; 2] {
    [(frame < last).then_some(frame + 1), frame.checked_sub(1)]
}

impl Evaluated {
    /// With no moment yet.
    pub fn new(project: &Project, last_frame: u64) -> Self {
        let bases: Vec<_> =
            (0..project.description.captures.len()).flat_map(|capture| project.bases(capture)).collect();
        let longest = if project.description.varies_memory { crate::scene::longest_lookback(project.fps) } else { 0 };
        let (tickets, tour, knots, emitting) = Default::default();
        Self {
            tickets,
            tour,
            knots,
            emitting,
            fps: project.fps,
            last_frame,
            is_endless: false,
            flows: bases.iter().any(Scene::reads_neighbours) || project.description.opens_shutter || longest > 0,
            lookback: bases.iter().map(Scene::lookback).fold(longest, u64::max),
            always_emits: bases.iter().any(|scene| !scene.emitters.is_empty()),
        }
    }

    /// Frames must come in order. The changes are kept whole only if they are `shown`.
    fn note(
        &mut self,
        (project, spool): (&Project, &Spool),
        moment: Moment,
        changes: Changes,
        shown: bool,
    ) -> Result<()> {
        if let Some(frame) = moment.frame.filter(|_| self.always_emits || changes.settings.contains_key("emitters")) {
            let kept = changes.only(&["emitters", "objects", "weather", "sky", "up"]);
            let chain = serde_json::json!([self.emitting.last_key_value().map(|(_, (_, chain))| chain), kept]);
            self.emitting.insert(frame, (spool.put(kept)?, crate::output::digest(chain.to_string().as_bytes())));
        }
        let is_knot =
            |frame: &u64| project.description.varies_weather && frame.is_multiple_of(frames_between_knots(self.fps));
        moment.frame.filter(is_knot).inspect(|frame| self.knots.note(*frame, &changes));
        if shown && let Some(replaced) = self.tickets.insert(moment.time.to_bits(), spool.put(changes)?) {
            spool.forget(replaced);
        }
        Ok(())
    }

    /// Makes a frame the last of a timeline that has no end, and forgets what no later one reads.
    pub fn advance(&mut self, project: &Project, spool: &Spool, frame: u64) -> Result<()> {
        let moment = Moment { time: frame as f64 / self.fps, frame: Some(frame), wanted: true };
        project.script.evaluate(vec![moment], |moment, changes| self.note((project, spool), moment, changes, true))?;
        (self.last_frame, self.is_endless) = (frame, true);
        let oldest = frame.saturating_sub(self.lookback.max(2)) as f64 / self.fps;
        let past = self.tickets.extract_if(|time, _| f64::from_bits(*time) < oldest).map(|(_, ticket)| ticket);
        let living = frame.saturating_sub((crate::scene::LONGEST_LIFE * self.fps).ceil() as u64);
        past.chain(self.emitting.extract_if(..living, |_, _| true).map(|(_, (ticket, _))| ticket))
            .for_each(|ticket| spool.forget(ticket));
        Ok(())
    }

    /// The times and the changes of the frames up to so many before a moment, oldest first, as far as they are kept.
    pub fn before(&self, frame: u64, now: f64, count: u64) -> Vec<(f64, Ticket)> {
        let times = (frame.saturating_sub(count)..=frame)
            .map(|frame| frame as f64 / self.fps)
            .filter(|time| count > 0 && *time < now);
        times.filter_map(|time| Some((time, *self.tickets.get(&time.to_bits())?))).collect()
    }

    pub fn at(&self, time: f64) -> Ticket {
        self.tickets[&time.to_bits()]
    }

    /// If it is kept.
    pub fn of_frame(&self, frame: u64) -> Option<Ticket> {
        self.tickets.get(&(frame as f64 / self.fps).to_bits()).copied()
    }

    /// Whether the next frame was known when this one was rendered.
    pub fn goes_on_after(&self, frame: u64) -> bool {
        frame < self.last_frame && !self.is_endless
    }

    /// Only if [`Self::flows`].
    pub fn neighbours(&self, frame: u64) -> [Option<Ticket>; 2] {
        neighbours(frame, self.last_frame).map(|frame| frame.map(|frame| self.at(frame as f64 / self.fps)))
    }

    /// The frames that tell how the camera moves in a frame.
    pub fn motion(&self, frame: u64) -> Option<[Ticket; 3]> {
        let [first, second, third] = motion_frames(frame, self.last_frame)?.map(|frame| self.of_frame(frame));
        Some([first?, second?, third?])
    }
}

pub fn evaluate(project: &Project, schedules: &[Schedule], slots: &[Slot], spool: &Spool) -> Result<Evaluated> {
    let on_grid = |frame: u64| frame as f64 / project.fps;
    let last_frame = |schedule: &Schedule| match schedule {
        Schedule::Still { frame, .. } => *frame,
        Schedule::Sequence(frames) => frames.end - 1,
    };
    // A timeline with a duration is toured whole, so that one capture's framing does not depend on the others.
    let end = match project.duration > 0.0 {
        true => ((project.duration * project.fps - 1e-6).ceil().min(MAX_FRAMES) as u64).saturating_sub(1),
        false => schedules.iter().map(last_frame).max().unwrap_or(0),
    };
    let mut evaluated = Evaluated::new(project, end);
    let plays = || {
        (0..schedules.len()).any(|capture| project.base(capture).objects.values().any(|object| object.is_animated()))
    };
    let (moves, flows) = (project.description.moves_objects || end > 0 && plays(), evaluated.flows);
    let stops: IndexSet<u64> = (0..TOUR_STOPS).filter(|_| moves).map(|stop| end * stop / (TOUR_STOPS - 1)).collect();

    // Keyed by frame and then by the time of a still that falls after that frame's own.
    let mut moments = BTreeMap::<(u64, Option<u64>), Moment>::new();
    let mut add = |frame: u64, time: f64, wanted: bool| {
        let between = time != on_grid(frame);
        let moment = Moment { time, frame: (!between).then_some(frame), wanted };
        moments.entry((frame, between.then_some(time.to_bits()))).or_insert(moment).wanted |= wanted;
    };
    slots.iter().for_each(|slot| add(slot.1, slot.2, true));
    let around = slots.iter().filter_map(|slot| motion_frames(slot.1, end)).flatten();
    let beside = slots.iter().filter(|_| flows).flat_map(|slot| neighbours(slot.1, end)).flatten();
    let mut reached = 0;
    let mut frames: Vec<_> = slots.iter().map(|slot| slot.1).take_while(|_| evaluated.lookback > 0).collect();
    frames.sort_unstable();
    let earlier = frames
        .into_iter()
        .flat_map(|frame| frame.saturating_sub(evaluated.lookback).max(std::mem::replace(&mut reached, frame))..=frame);
    let around = around.chain(beside).chain(earlier);
    let whole: std::collections::BTreeSet<u64> = around.chain(stops.iter().copied()).collect();
    whole.iter().for_each(|frame| add(*frame, on_grid(*frame), true));
    let last = slots.iter().map(|slot| slot.1).chain(whole.last().copied()).max().unwrap_or(0);
    let stride = frames_between_knots(project.fps);
    if project.description.varies_weather {
        (0..=last).step_by(stride as usize).for_each(|frame| add(frame, on_grid(frame), true));
    }
    let emits = evaluated.always_emits || project.description.animates_emitters;
    if emits || project.description.stateful {
        // Lua makes the same calls in the same order, whichever frames are selected.
        (0..=last.max(end.min(1))).for_each(|frame| add(frame, on_grid(frame), emits));
        for schedule in schedules {
            if let &Schedule::Still { frame, time } = schedule
                && frame <= last
            {
                add(frame, time, false);
            }
        }
    }
    let shown: std::collections::HashSet<u64> = slots.iter().map(|slot| slot.2.to_bits()).collect();
    project.script.evaluate(moments.into_values().collect(), |moment, changes| {
        let is_shown =
            shown.contains(&moment.time.to_bits()) || moment.frame.is_some_and(|frame| whole.contains(&frame));
        evaluated.note((project, spool), moment, changes, is_shown)
    })?;
    evaluated.tour = stops.iter().map(|frame| evaluated.at(on_grid(*frame))).collect();
    Ok(evaluated)
}

/// The frames of each capture, in the syntax of `--frames`.
pub fn describe(project: &Project, slots: &[Slot]) -> IndexMap<String, String> {
    let entry = |run: &[Slot]| {
        (
            project.description.captures[run[0].0].name.clone(),
            run.iter().map(|slot| slot.1).collect::<FrameSet>().to_string(),
        )
    };
    slots.chunk_by(|a, b| a.0 == b.0).map(entry).collect()
}
