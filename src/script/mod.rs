//! Lua scripts and the timeline that they describe. Only this module knows Lua.

mod api;
mod convert;
mod curve;
mod playback;
mod runtime;
mod sandbox;
mod shots;
mod timeline;

pub use api::name_fault;
pub use timeline::{Capture, OF_THE_TIMELINE, Span};

use crate::error::{Error, Origin, Result};
use crate::scene::{Changes, Edit, Origins, Settings};
use runtime::Runtime;
use serde_json::{Map, Value};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

/// Editor annotations for the API, in the Lua language server's format.
pub const ANNOTATIONS: &str = include_str!("../../scripts/cavok.lua");

pub struct Request {
    pub settings: Settings,
    pub overrides: Vec<Edit>,
    pub origins: Origins,
    pub scripts: Vec<PathBuf>,
    /// The folders that scripts may read, the scene's first.
    pub roots: Vec<PathBuf>,
    pub args: Map<String, Value>,
}

/// What the scripts made of a scene.
pub struct Description {
    /// Frozen; a frame is these with its changes.
    pub settings: Settings,
    pub captures: Vec<Capture>,
    /// The time of the last key.
    pub end: f64,
    /// Whether Lua runs in every frame, so that frames must be evaluated in order from 0.
    pub stateful: bool,
    pub moves_objects: bool,
    pub moves_camera: bool,
    /// Whether `sensor` changes along the timeline.
    pub switches_sensor: bool,
    pub animates_emitters: bool,
    pub opens_shutter: bool,
    /// Whether a track may change how far the exposure or `taa` looks back.
    pub varies_memory: bool,
    /// Whether each frame is a sample of its own.
    pub is_randomised: bool,
    /// Whether a script may change the weather or the sky along the timeline.
    pub varies_weather: bool,
}

type Task = Box<dyn FnOnce(&mut Runtime) + Send>;

/// The scripts of a scene, on a thread of their own: a pattern match or a finaliser can outlast
/// Lua's instruction hook, and only another thread can give up on it.
pub struct Script {
    tasks: Sender<Task>,
    /// The first script or recording. With none, there is no thread either.
    origin: Option<Origin>,
    /// These two stand for a runtime's, if there is no thread.
    settings: Settings,
    moved: std::collections::BTreeSet<String>,
}

impl Script {
    pub fn run(request: Request) -> Result<(Self, Description)> {
        let (tasks, inbox) = mpsc::channel::<Task>();
        let (reply, description) = mpsc::channel();
        let recorded =
            request.settings.recordings().into_values().next().map(|it| it.file.map(|file| file.0).unwrap_or_default());
        let script = Self {
            tasks,
            origin: request.scripts.first().cloned().or(recorded).map(Origin::File),
            settings: request.settings.clone(),
            moved: Default::default(),
        };
        if script.origin.is_none() {
            let still = Description {
                settings: request.settings,
                captures: Vec::new(),
                end: 0.0,
                stateful: false,
                moves_objects: false,
                moves_camera: false,
                switches_sensor: false,
                animates_emitters: false,
                opens_shutter: false,
                varies_memory: false,
                is_randomised: false,
                varies_weather: false,
            };
            return Ok((script, still));
        }
        let serve = move || match Runtime::start(request) {
            Ok((mut runtime, description)) => {
                let _ = reply.send(Ok(description));
                inbox.into_iter().for_each(|task| task(&mut runtime));
            }
            Err(error) => drop(reply.send(Err(error))),
        };
        std::thread::Builder::new().name("lua".into()).stack_size(16 << 20).spawn(serve).map_err(Error::system)?;
        let description = script.wait(&description)?;
        Ok((script, description))
    }

    fn wait<T>(&self, reply: &Receiver<Result<T>>) -> Result<T> {
        // The hook gets a head start, since it knows the line.
        let result = reply.recv_timeout(sandbox::TIME_LIMIT + Duration::from_millis(500));
        let result = result.unwrap_or_else(|failure| match failure {
            RecvTimeoutError::Timeout => Err(Error::input(sandbox::TOO_SLOW)),
            RecvTimeoutError::Disconnected => Err(Error::system("the script's thread ended")),
        });
        result.map_err(|error| error.at(self.origin.clone()))
    }

    /// Evaluates each `(time, frame)` in turn, and hands `receive` the changes of those that are wanted.
    /// A moment with no frame lies between frames, and runs no callbacks.
    pub fn evaluate(&self, moments: Vec<Moment>, mut receive: impl FnMut(Moment, Changes) -> Result<()>) -> Result<()> {
        if self.origin.is_none() {
            return moments.into_iter().try_for_each(|moment| {
                let mut settings = self.settings.clone();
                settings.begin(moment.time);
                receive(moment, settings.into_changes(self.moved.clone()))
            });
        }
        let (reply, replies) = mpsc::sync_channel(256);
        let schedule = moments.clone();
        self.send(move |runtime| {
            for moment in schedule {
                let changes = runtime.evaluate(moment);
                let failed = changes.is_err();
                if reply.send(changes.map(|changes| moment.wanted.then_some(changes))).is_err() || failed {
                    break;
                }
            }
        });
        for moment in moments {
            crate::signal::check()?;
            let at_time =
                |error: Error| Error { message: format!("{} (at {} s)", error.message, moment.time), ..error };
            self.wait(&replies).map_err(at_time)?.map_or(Ok(()), |changes| receive(moment, changes))?;
        }
        Ok(())
    }

    pub fn check(
        &self,
        index: usize,
        entry: Value,
        picture: crate::imaging::Picture,
        settings: Settings,
    ) -> Result<()> {
        self.call(move |runtime| runtime.check(index, &entry, picture, settings))
    }

    /// Changes the settings under the timeline from now on. Gives them as they were.
    pub fn amend(&mut self, edits: Vec<Edit>) -> Result<Settings> {
        let amend = move |settings: &mut Settings| {
            let before = settings.clone();
            settings.apply_all(&edits);
            (before, edits)
        };
        if self.origin.is_none() {
            let (before, edits) = amend(&mut self.settings);
            self.moved.extend(edits.iter().flat_map(Edit::moved).cloned());
            return Ok(before);
        }
        self.call(move |runtime| Ok(runtime.amend(amend)))
    }

    pub fn restore(&mut self, before: Settings) {
        match self.origin {
            None => self.settings = before,
            Some(_) => {
                self.send(|runtime| _ = runtime.amend(|settings| (std::mem::replace(settings, before), Vec::new())))
            }
        }
    }

    /// Every file that the scripts have read.
    pub fn inputs(&self) -> Result<Vec<PathBuf>> {
        if self.origin.is_none() { Ok(Vec::new()) } else { self.call(|runtime| Ok(runtime.inputs())) }
    }

    fn send(&self, task: impl FnOnce(&mut Runtime) + Send + 'static) {
        // A thread that has ended shows as a closed reply channel.
        let _ = self.tasks.send(Box::new(task));
    }

    fn call<T: Send + 'static>(&self, task: impl FnOnce(&mut Runtime) -> Result<T> + Send + 'static) -> Result<T> {
        let (reply, result) = mpsc::channel();
        self.send(move |runtime| drop(reply.send(task(runtime))));
        self.wait(&result)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub time: f64,
    pub frame: Option<u64>,
    pub wanted: bool,
}
