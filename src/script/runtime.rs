//! Runs scripts, and then evaluates their timeline frame by frame.

use super::convert::{to_json, to_lua};
use super::sandbox::Sandbox;
use super::timeline::{OF_THE_TIMELINE, Source, Stepping, Timeline};
use super::{Description, Moment, Request};
use crate::error::{Error, Kind, Origin, Result};
use crate::imaging::{Histogram, Picture};
use crate::scene::{Camera, Changes, Edit, KeyPath, Settings};
use crate::weather::{Strikes, frames_between_knots};
use mlua::{Function, Lua, Table};
use serde_json::{Value, json};
use std::cell::RefCell;
use std::rc::Rc;

pub struct Runtime {
    lua: Lua,
    sandbox: Rc<Sandbox>,
    timeline: Rc<RefCell<Timeline>>,
    /// What `on_frame` set in the latest frame.
    frame_edits: Vec<Edit>,
    /// Up to the next knot; only kept for `weather.on_lightning`.
    strikes: Strikes,
    /// The objects that tracks and callbacks have placed so far.
    moved: std::collections::BTreeSet<String>,
}

/// Each stream is its own sequence, so a frame's numbers do not depend on how many were drawn before.
pub fn seed_random(lua: &Lua, settings: &Settings, stream: u64) -> mlua::Result<()> {
    lua.named_registry_value::<Function>("cavok.seed")?.call((settings.read::<u32>("seed"), stream as i64))
}

impl Runtime {
    pub fn start(request: Request) -> Result<(Self, Description)> {
        let Request { settings, overrides, origins, scripts, roots, args } = request;
        let timeline = Rc::new(RefCell::new(Timeline { settings, overrides, origins, ..Timeline::default() }));
        let prepare = || {
            let (lua, sandbox) = Sandbox::new(roots)?;
            super::api::install(&lua, &sandbox, &timeline)?;
            lua.globals().set("args", to_lua(&lua, &Value::Object(args))?)?;
            let reseed: Function = lua.globals().get::<Table>("math")?.get("randomseed")?;
            lua.set_named_registry_value("cavok.seed", reseed)?;
            seed_random(&lua, timeline.borrow_mut().current(), 0)?;
            mlua::Result::Ok((lua, sandbox))
        };
        let (lua, sandbox) = prepare().map_err(Error::system)?;
        let (frame_edits, strikes, moved) = Default::default();
        let runtime = Self { lua, sandbox, timeline, frame_edits, strikes, moved };

        runtime.sandbox.rearm();
        for script in scripts {
            let ran = runtime.sandbox.compile(&runtime.lua, &script)?.call::<()>(());
            ran.map_err(|error| runtime.explain(&error).at(Origin::File(script)))?;
        }
        runtime.timeline.borrow_mut().seal()?;
        let description = runtime.describe();
        Ok((runtime, description))
    }

    fn describe(&self) -> Description {
        let timeline = self.timeline.borrow();
        let has_functions = timeline.tracks.iter().any(|track| matches!(track.source, Source::Function(_)));
        let has_callbacks = !timeline.callbacks.is_empty() || !timeline.on_lightning.is_empty();
        let tracks = |key: &str| timeline.tracks.iter().any(|track| track.path.0[0] == key);
        let animates = |key: &str| has_callbacks || tracks(key);
        let tracks_under = |keys: &[&str]| {
            timeline.tracks.iter().flat_map(|track| &track.path.0).any(|key| keys.contains(&key.as_str()))
        };
        let shot_opens = |(shot, _): &(super::shots::Shot, _)| {
            ["shutter", "shutter_angle"].into_iter().any(|key| (shot.camera)(shot.start).get(key).is_some())
        };
        Description {
            settings: timeline.settings.clone(),
            captures: timeline.captures.clone(),
            end: timeline.end(),
            stateful: has_functions || has_callbacks,
            moves_objects: animates("objects") || !timeline.randomisers.is_empty(),
            moves_camera: !timeline.shots.is_empty() || tracks("camera"),
            switches_sensor: tracks("sensor"),
            animates_emitters: animates("emitters"),
            opens_shutter: tracks_under(&["shutter", "shutter_angle"]) || timeline.shots.iter().any(shot_opens),
            varies_memory: tracks_under(&["exposure", "taa"]),
            is_randomised: !timeline.randomisers.is_empty(),
            varies_weather: animates("weather") || animates("sky"),
        }
    }

    pub fn inputs(&self) -> Vec<std::path::PathBuf> {
        let recorded = self.timeline.borrow().settings.recordings().into_values().filter_map(|it| Some(it.file?.0));
        self.sandbox.inputs.borrow().iter().cloned().chain(recorded).collect()
    }

    /// `change` gives what to return, and the edits that it made.
    pub fn amend(&mut self, change: impl FnOnce(&mut Settings) -> (Settings, Vec<Edit>)) -> Settings {
        let (before, edits) = change(&mut self.timeline.borrow_mut().settings);
        self.moved.extend(edits.iter().flat_map(Edit::moved).cloned());
        before
    }

    fn explain(&self, error: &mlua::Error) -> Error {
        self.sandbox.explain(&self.lua, error)
    }

    fn with_frame<T>(&self, act: impl FnOnce(&mut Stepping) -> T) -> T {
        act(self.timeline.borrow_mut().stepping.as_mut().expect("a frame is being evaluated"))
    }

    /// The changes at `time`. With a `frame`, its callbacks run; without, the latest frame's results hold.
    pub fn evaluate(&mut self, Moment { time, frame, wanted }: Moment) -> Result<Changes> {
        self.sandbox.rearm();
        let mut timeline = self.timeline.borrow_mut();
        let (tracks, callbacks) = (timeline.tracks_at(time), timeline.callbacks.clone());
        let mut settings = timeline.settings.clone();
        settings.begin(time);
        if let Some((shot, caller)) = timeline.shot_at(time) {
            settings.apply(&caller.edit(&KeyPath::of(&["camera"]), (shot.camera)(time), &[])?);
        }
        seed_random(&self.lua, &settings, !time.to_bits()).map_err(|error| self.explain(&error))?;
        timeline.stepping = Some(Stepping { settings, edits: Vec::new(), sampling: false });
        drop(timeline);

        for track in tracks {
            let value = match &track.source {
                Source::Keys(curve) => curve.at(time),
                Source::Function(function) => {
                    let explain = |error| self.explain(&error).at(track.caller.origin.clone());
                    let value: mlua::Value = function.call(time).map_err(explain)?;
                    let value = match value {
                        mlua::Value::Nil => Err("the function returned nothing".into()),
                        value => to_json(&value, &mut self.sandbox.budget.get()),
                    };
                    value.map_err(|message| track.caller.error(format!("`{}`: {message}", track.path)))?
                }
            };
            // The setting is the clock at time 0, but a track gives the clock now.
            let now = value.as_str().filter(|_| track.path.0 == ["sky", "time"]);
            let lapse = || time * self.timeline.borrow_mut().current().sky().rate;
            let value = now.and_then(|now| crate::scene::rewind_time(now, lapse())).map_or(value, Value::from);
            let edit = track.caller.edit(&track.path, value, &OF_THE_TIMELINE)?;
            self.moved.extend(edit.moved().cloned());
            self.with_frame(|frame| frame.settings.apply(&edit));
        }
        match frame {
            Some(frame) => {
                self.announce_strikes(time).map_err(|error| self.explain(&error))?;
                let call = |callback: &Function| callback.call::<()>((frame, time));
                callbacks.iter().try_for_each(call).map_err(|error| self.explain(&error))?;
                self.foresee_strikes(frame);
                self.frame_edits = self.with_frame(|frame| std::mem::take(&mut frame.edits));
                self.moved.extend(self.frame_edits.iter().flat_map(Edit::moved).cloned());
            }
            None => self.with_frame(|frame| frame.settings.apply_all(&self.frame_edits)),
        }
        let sampled = wanted && self.randomise(time).map_err(|error| self.explain(&error))?;
        let settings = self.with_frame(|frame| std::mem::take(&mut frame.settings));
        Ok(Changes { sampled, ..settings.into_changes(self.moved.clone()) })
    }

    /// Each randomiser draws from a sequence of its own. Tells whether any set the weather.
    fn randomise(&self, time: f64) -> mlua::Result<bool> {
        let randomisers = self.timeline.borrow().randomisers.clone();
        for (randomiser, number) in randomisers.iter().zip(1_u64..) {
            let settings = self.with_frame(|frame| {
                frame.sampling = true;
                frame.settings.clone()
            });
            let frame = (time * settings.read::<f64>("fps") + 1e-6) as u64;
            seed_random(&self.lua, &settings, number << 32 | frame)?;
            randomiser.call::<()>((frame, time))?;
        }
        Ok(self.with_frame(|frame| frame.edits.iter().any(|edit| edit.touches("weather"))))
    }

    /// Calls `weather.on_lightning` for the strikes that this frame is the first to show.
    fn announce_strikes(&self, time: f64) -> mlua::Result<()> {
        let mut timeline = self.timeline.borrow_mut();
        let listeners = timeline.on_lightning.clone();
        if listeners.is_empty() {
            return Ok(());
        }
        let settings = timeline.current();
        let (weather, up, fps) = (settings.weather().0, settings.read("up"), settings.read("fps"));
        let camera = settings.read::<Camera>("camera").known_position(up).unwrap_or_default();
        let strikes = self.strikes.until(time, &weather.lightning, settings.read("seed"), up);
        drop(timeline);
        for strike in strikes.iter().filter(|strike| strike.is_new(time, fps)) {
            let entry = to_lua(&self.lua, &json!(strike.heard_from(camera, &weather)))?;
            listeners.iter().try_for_each(|listener| listener.call::<()>(&entry))?;
        }
        Ok(())
    }

    /// At a knot, finds the strikes up to the next, as `weather::History` will.
    fn foresee_strikes(&mut self, frame: u64) {
        let mut timeline = self.timeline.borrow_mut();
        if timeline.on_lightning.is_empty() {
            return;
        }
        let settings = timeline.current();
        let fps: f64 = settings.read("fps");
        if frame.is_multiple_of(frames_between_knots(fps)) {
            let span = (frame as f64 / fps, (frame + frames_between_knots(fps)) as f64 / fps);
            self.strikes.advance(&settings.weather().0.lightning, span, settings.read("seed"), settings.read("up"));
        }
    }

    /// A report entry with its histogram, and the methods that the prelude builds on `probe`.
    fn frame_object(&self, entry: &Value, picture: Rc<Picture>) -> mlua::Result<mlua::Value> {
        let mut entry = entry.clone();
        entry["histogram"] = json!(Histogram::of(&picture.display).counts.to_vec());
        (entry["width"], entry["height"]) = (json!(picture.size[0]), json!(picture.size[1]));
        // Lua frees the function when it likes, and must not keep the picture until then.
        let picture = Rc::downgrade(&picture);
        let probe = self.lua.create_function(move |lua, (x, y): (f64, f64)| {
            let picture = picture.upgrade().ok_or(Error::input("a frame's pixels last only as long as its check"))?;
            let [width, height] = picture.size;
            if !(0.0..f64::from(width)).contains(&x) || !(0.0..f64::from(height)).contains(&y) {
                return Err(Error::input(format!("the pixel {x}, {y} is outside the {width}x{height} picture")).into());
            }
            let index = picture.index(x as u32, y as u32);
            let (shown, surface) = (picture.shown(index), picture.surfaces.get(index));
            let pixel = json!({
                "r": shown.x, "g": shown.y, "b": shown.z, "a": shown.w, "luminance": shown.truncate().dot(crate::color::LUMINANCE),
                "depth": surface.map(|surface| surface[3]), "normal": surface.map(|surface| &surface[..3]), "id": picture.objects.get(index),
"position": picture.positions.get(index).map(|position| &position[..3]), "distance": picture.positions.get(index).map(|position| position[3]),
"class": picture.classes.get(index), "albedo": picture.albedos.get(index).map(|albedo| &albedo[..3]),
            });
            to_lua(lua, &pixel)
        })?;
        self.lua.named_registry_value::<Function>(super::sandbox::FRAME)?.call((to_lua(&self.lua, &entry)?, probe))
    }

    /// Runs a capture's `check` on a frame's report entry, while `get` sees that frame's settings.
    pub fn check(&mut self, index: usize, entry: &Value, picture: Picture, settings: Settings) -> Result<()> {
        self.sandbox.rearm();
        self.with_frame(|frame| frame.settings = settings);
        let check = self.timeline.borrow().checks[index].clone();
        let picture = self.timeline.borrow_mut().checked.insert(Rc::new(picture)).clone();
        let verdict =
            self.frame_object(entry, picture).and_then(|frame| check.call::<(mlua::Value, Option<String>)>(frame));
        self.timeline.borrow_mut().checked = None;
        match verdict {
            Ok((mlua::Value::Boolean(false), why)) => {
                Err(Error::new(Kind::Check, why.unwrap_or("returned false".into())))
            }
            Ok(_) => Ok(()),
            Err(error) => Err(Error { kind: Kind::Check, ..self.explain(&error) }),
        }
    }
}
