//! What a script describes: tracks, shots, frame callbacks and captures.

use super::curve::Curve;
use super::shots::Shot;
use crate::error::{Error, Origin, Result};
use crate::land::Land;
use crate::scene::{Edit, KeyPath, Origins, Scene, Settings, UpAxis, check_land, typed};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

/// Settings that only a scene file or the command line can give, since they are read before any script runs.
pub const BEFORE_SCRIPTS: [&str; 2] = ["include", "script"];
/// Settings that lay out the timeline, and so cannot vary along it.
pub const OF_THE_TIMELINE: [&str; 6] = ["include", "script", "fps", "duration", "playback", "weather.transitions"];

/// The line of a script that made a call.
#[derive(Clone)]
pub struct Caller {
    pub origin: Origin,
    pub folder: PathBuf,
}

impl Caller {
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::input(message).at(self.origin.clone())
    }

    pub fn edit(&self, path: &KeyPath, value: Value, fixed: &[&str]) -> Result<Edit> {
        let edit = Edit::new(path, value, Path::new(&self.folder));
        edit.and_then(|edit| edit.forbid(fixed, "cannot be changed from here")).map_err(|fault| self.error(fault))
    }
}

pub type ShotPlan = Box<dyn FnOnce(&Settings) -> Result<Shot, String>>;

pub enum Source {
    Keys(Curve),
    Function(mlua::Function),
}

pub struct Track {
    pub path: KeyPath,
    pub start: f64,
    pub source: Source,
    pub caller: Caller,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Span {
    Still {
        time: f64,
    },
    /// Without a duration, it runs to the end of the timeline.
    Sequence {
        start: f64,
        duration: Option<f64>,
    },
    /// The whole timeline; a still if that has no duration.
    Whole,
}

#[derive(Clone, Debug)]
pub struct Capture {
    pub name: String,
    pub span: Span,
    pub edits: Vec<Edit>,
    /// The index of its `check` function.
    pub check: Option<usize>,
    pub origin: Option<Origin>,
}

/// A frame whose functions are running.
pub struct Stepping {
    /// The frame's settings so far.
    pub settings: Settings,
    /// What `on_frame` has set in this frame.
    pub edits: Vec<Edit>,
    /// A randomiser is running, whose settings last for this frame alone.
    pub sampling: bool,
}

#[derive(Default)]
pub struct Timeline {
    /// What `set` has made of the scene. Tracks and shots lie over it.
    pub settings: Settings,
    /// The command line's edits, which lie over everything.
    pub overrides: Vec<Edit>,
    pub origins: Origins,
    pub tracks: Vec<Rc<Track>>,
    /// Shots take their defaults from the scene as the whole script leaves it.
    pub planned_shots: Vec<(ShotPlan, Caller)>,
    pub shots: Vec<(Shot, Caller)>,
    pub callbacks: Vec<mlua::Function>,
    pub randomisers: Vec<mlua::Function>,
    pub on_lightning: Vec<mlua::Function>,
    pub captures: Vec<Capture>,
    pub checks: Vec<mlua::Function>,
    /// The picture that a `check` is looking at.
    pub checked: Option<Rc<crate::imaging::Picture>>,
    /// None while the script itself runs.
    pub stepping: Option<Stepping>,
    /// The last that was asked about, with its settings and its time.
    pub land: Option<((Value, f64), Arc<Land>, UpAxis)>,
}

impl Timeline {
    pub fn set(&mut self, edit: Edit) {
        if !self.stepping.as_ref().is_some_and(|frame| frame.sampling) {
            self.settings.apply(&edit);
        }
        if let Some(frame) = &mut self.stepping {
            frame.settings.apply(&edit);
            frame.edits.push(edit);
        }
    }

    /// The settings that `get` sees.
    pub fn current(&mut self) -> &Settings {
        let settings = self.stepping.as_mut().map_or(&mut self.settings, |frame| &mut frame.settings);
        settings.apply_all(&self.overrides);
        settings
    }

    /// As the settings have it now.
    pub fn land(&mut self) -> Result<(Arc<Land>, UpAxis), String> {
        let now = (self.current().of_land(), self.current().time());
        if let Some((_, land, up)) = self.land.as_ref().filter(|(then, ..)| *then == now) {
            return Ok((land.clone(), *up));
        }
        let scene = Scene { time: now.1, ..typed(now.0.clone()) };
        let land = check_land(&scene).and_then(|()| Land::of(&scene)).map_err(|fault| fault.to_string())?;
        let land = land.filter(|_| scene.terrain.is_some()).ok_or("the scene has no `terrain` yet")?;
        self.land = Some((now, land.clone(), scene.up));
        Ok((land, scene.up))
    }

    /// The time of the last key.
    pub fn end(&self) -> f64 {
        let keyed = self.tracks.iter().filter_map(|track| match &track.source {
            Source::Keys(curve) => Some(curve.end()),
            Source::Function(_) => None,
        });
        keyed.chain(self.shots.iter().map(|(shot, _)| shot.end)).fold(0.0, f64::max)
    }

    /// Ends the script's body. Of two tracks or shots that start together, the later in the script wins.
    pub fn seal(&mut self) -> Result<()> {
        self.current();
        self.settings.freeze();
        for (plan, caller) in std::mem::take(&mut self.planned_shots) {
            let shot = plan(&self.settings).map_err(|message| caller.error(message))?;
            caller.edit(&KeyPath::of(&["camera"]), (shot.camera)(shot.start), &[])?;
            self.shots.push((shot, caller));
        }
        let recorded = super::playback::tracks(&self.settings)
            .map_err(|error| error.at(self.origins.find(&KeyPath::of(&["playback"]))))?;
        recorded.iter().for_each(|track| self.origins.record(&track.path, &track.caller.origin));
        self.tracks.splice(..0, recorded.into_iter().map(Rc::new));
        self.tracks.sort_by(|a, b| a.start.total_cmp(&b.start));
        self.shots.sort_by(|a, b| a.0.start.total_cmp(&b.0.start));
        Ok(())
    }

    /// The last shot that has started, or else a first one that waits in place.
    pub fn shot_at(&self, time: f64) -> Option<&(Shot, Caller)> {
        self.shots
            .iter()
            .rfind(|(shot, _)| shot.start <= time)
            .or(self.shots.first().filter(|(shot, _)| shot.waits_in_place))
    }

    /// The tracks that have started, and the first of each setting even if it has not.
    pub fn tracks_at(&self, time: f64) -> Vec<Rc<Track>> {
        let mut seen = std::collections::HashSet::new();
        self.tracks.iter().filter(|track| seen.insert(&track.path) || track.start <= time).cloned().collect()
    }
}
