//! The functions that scripts call. `scripts/cavok.lua` describes them for editors.

use super::convert::{LIST_PART, to_json, to_lua};
use super::curve::{Curve, Key, Outside};
use super::sandbox::Sandbox;
use super::shots::{self, Shot};
use super::timeline::{BEFORE_SCRIPTS, Caller, Capture, OF_THE_TIMELINE, Source, Span, Timeline, Track};
use crate::error::Result;
use crate::imaging::{Picture, analysis};
use crate::land::Land;
use crate::scene::{AnyValue, Camera, Ease, KeyPath, Positive, RULES, Rule, Settings, Spot, UpAxis};
use mlua::{Lua, MultiValue};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use std::any::TypeId;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

const MAX_NAME_BYTES: usize = 200;

/// One call from a script.
struct Call<'a> {
    lua: &'a Lua,
    name: &'static str,
    arguments: MultiValue,
    caller: Caller,
    sandbox: &'a Sandbox,
    timeline: &'a mut Timeline,
}

type Handler = fn(&mut Call) -> Result<Value>;

/// Functions that only the script's body may call, since they lay out the timeline.
const DECLARATIONS: [(&str, Handler); 10] = [
    ("animate", animate),
    ("on_frame", on_frame),
    ("randomize", randomize),
    ("capture", capture),
    ("camera.orbit", |call| shot(call, shots::Orbit::shot)),
    ("camera.follow", |call| shot(call, shots::Follow::shot)),
    ("camera.path", |call| shot(call, shots::Path::shot)),
    ("camera.cut", |call| shot(call, |camera: Value, _| shots::cut(camera))),
    ("weather.transition", transition),
    ("weather.on_lightning", on_lightning),
];

pub fn install(lua: &Lua, sandbox: &Rc<Sandbox>, timeline: &Rc<RefCell<Timeline>>) -> mlua::Result<()> {
    ["camera", "weather", "terrain"].into_iter().try_for_each(|table| lua.globals().set(table, lua.create_table()?))?;
    let anytime: [(&str, Handler); 6] = [
        ("set", set),
        ("get", get),
        ("analyze", analyze),
        ("weather.metar", metar),
        ("terrain.height", |call| on_terrain(call, |land, place, _| json!(land.height(place)))),
        ("terrain.normal", |call| on_terrain(call, |land, place, up| json!(up.upright() * land.normal(place, 0.0)))),
    ];
    for (name, handler) in DECLARATIONS.into_iter().chain(anytime) {
        let (sandbox, timeline) = (sandbox.clone(), timeline.clone());
        let function = lua.create_function(move |lua, arguments| {
            let timeline = &mut *timeline.try_borrow_mut().map_err(mlua::Error::external)?;
            let mut call = Call { lua, name, arguments, caller: sandbox.caller(lua), sandbox: &sandbox, timeline };
            if call.timeline.stepping.is_some() && DECLARATIONS.iter().any(|(declared, _)| *declared == name) {
                return Err(call.error("lays out the timeline, so it cannot be called during a frame").into());
            }
            to_lua(call.lua, &handler(&mut call)?)
        })?;
        match name.split_once('.') {
            Some((table, method)) => lua.globals().get::<mlua::Table>(table)?.set(method, function)?,
            None => lua.globals().set(name, function)?,
        }
    }
    Ok(())
}

impl Call<'_> {
    fn error(&self, message: impl std::fmt::Display) -> crate::Error {
        self.caller.error(format!("{}: {message}", self.name))
    }

    fn convert(&self, value: &mlua::Value) -> Result<Value> {
        let mut budget = self.sandbox.budget.get().saturating_sub(8);
        let converted = to_json(value, &mut budget);
        self.sandbox.budget.set(budget);
        converted.map_err(|message| self.error(message))
    }

    fn json(&self, index: usize) -> Result<Value> {
        self.convert(self.arguments.get(index).unwrap_or(&mlua::Value::Nil))
    }

    fn function(&self, index: usize) -> Option<mlua::Function> {
        self.arguments.get(index)?.as_function().cloned()
    }

    fn path(&self) -> Result<KeyPath> {
        let Value::String(text) = self.json(0)? else {
            return Err(self.error("the first argument must be a dotted path, such as \"camera.fov\""));
        };
        let path = KeyPath::parse(&text).map_err(|message| self.error(message))?;
        RULES.find(&path).map_err(|fault| self.caller.error(fault))?;
        Ok(path)
    }

    /// Reads a table of options with the checks and hints that settings get.
    fn options<T: JsonSchema + DeserializeOwned + 'static>(&self, value: Value) -> Result<T> {
        thread_local!(static RULES_BY_TYPE: RefCell<HashMap<TypeId, Rule>> = RefCell::default());
        if TypeId::of::<T>() == TypeId::of::<Value>() {
            return serde_json::from_value(value).map_err(|error| self.error(error));
        }
        let value = match value {
            Value::Null => json!({}),
            Value::Array(list) => json!({ LIST_PART: list }),
            other => other,
        };
        let checked = RULES_BY_TYPE.with_borrow_mut(|rules| {
            rules.entry(TypeId::of::<T>()).or_insert_with(Rule::of::<T>).normalize(value, &self.caller.folder)
        });
        serde_json::from_value(checked.map_err(|fault| self.error(fault))?).map_err(|error| self.error(error))
    }
}

fn set(call: &mut Call) -> Result<Value> {
    let path = call.path()?;
    if call.arguments.get(1).is_none_or(mlua::Value::is_nil) {
        return Err(call.error(format!("the value for `{path}` is nil; to remove a setting, pass `null`")));
    }
    let fixed: &[&str] = if call.timeline.stepping.is_some() { &OF_THE_TIMELINE } else { &BEFORE_SCRIPTS };
    let edit = call.caller.edit(&path, call.json(1)?, fixed)?;
    call.timeline.origins.record(&path, &call.caller.origin);
    call.timeline.set(edit);
    if path.0 == ["seed"] {
        super::runtime::seed_random(call.lua, call.timeline.current(), 0).map_err(|error| call.error(error))?;
    }
    Ok(Value::Null)
}

fn get(call: &mut Call) -> Result<Value> {
    let path = call.path()?;
    let settings = call.timeline.current();
    if path == KeyPath::of(&["camera", "position"]) {
        return Ok(json!(settings.read::<Camera>("camera").known_position(settings.read("up"))));
    }
    settings.get(&path).map_err(|fault| call.caller.error(fault))
}

/// Of a file, or of the frame that a `check` was given.
fn analyze(call: &mut Call) -> Result<Value> {
    let options = call.options(call.json(1)?)?;
    let picture = match call.arguments.front() {
        Some(mlua::Value::String(name)) => {
            Rc::new(Picture::open(&call.sandbox.locate(call.lua, &name.to_string_lossy())?)?)
        }
        Some(mlua::Value::Table(_)) if call.timeline.checked.is_some() => {
            call.timeline.checked.clone().expect("just seen")
        }
        _ => return Err(call.error("expected a file name, or the frame of a `check`")),
    };
    analysis::analyze(&picture, &options).map_err(|message| call.error(message))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct CurveOptions {
    ease: Ease,
    outside: Outside,
}

/// `{time, value}` or `{time = , value = }`, either with an `ease` of its own.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct KeyOptions {
    keys: Vec<AnyValue>,
    time: Option<f64>,
    value: Option<AnyValue>,
    ease: Option<Ease>,
}

fn key(call: &Call, path: &KeyPath, given: Value, ease: Ease) -> Result<Key> {
    let options: KeyOptions = call.options(given)?;
    let (time, value) = match (options.time, options.value, &options.keys[..]) {
        (Some(time), Some(value), []) => (Some(time), value.0),
        (None, None, [time, value]) => (time.0.as_f64(), value.0.clone()),
        _ => (None, Value::Null),
    };
    let time = time.ok_or_else(|| call.error("a key is {time, value}"))?;
    let value = call.caller.edit(path, value, &OF_THE_TIMELINE)?.get(path).cloned().unwrap_or_default();
    Ok(Key { time, value, ease: options.ease.unwrap_or(ease) })
}

fn animate(call: &mut Call) -> Result<Value> {
    let path = call.path()?;
    let (start, source) = match (call.function(1), call.arguments.len()) {
        (Some(function), 2) => (f64::NEG_INFINITY, Source::Function(function)),
        (Some(_), _) => return Err(call.error("a function of time takes no options")),
        (None, _) => {
            let options: CurveOptions = call.options(call.json(2)?)?;
            let Value::Array(keys) = call.json(1)? else {
                return Err(call.error("the second argument must be a list of {time, value} keys, or a function"));
            };
            let keys = keys.into_iter().map(|given| key(call, &path, given, options.ease)).collect::<Result<_>>()?;
            let rule = RULES.find(&path).expect("checked above");
            let curve = Curve::new(keys, options.outside, rule, path.0.ends_with(&["orientation".into()]));
            let curve = curve.map_err(|message| call.error(message))?;
            (curve.start(), Source::Keys(curve))
        }
    };
    call.timeline.origins.record(&path, &call.caller.origin);
    call.timeline.tracks.push(Rc::new(Track { path, start, source, caller: call.caller.clone() }));
    Ok(Value::Null)
}

fn on_frame(call: &mut Call) -> Result<Value> {
    let function = call.function(0).ok_or_else(|| call.error("expected a function of (frame, time)"))?;
    call.timeline.callbacks.push(function);
    Ok(Value::Null)
}

fn randomize(call: &mut Call) -> Result<Value> {
    let function = call.function(0).ok_or_else(|| call.error("expected a function of (frame, time)"))?;
    call.timeline.randomisers.push(function);
    Ok(Value::Null)
}

fn transition(call: &mut Call) -> Result<Value> {
    let added: crate::scene::Transition = call.options(call.json(0)?)?;
    let (path, mut all) = (KeyPath::of(&["weather", "transitions"]), call.timeline.settings.transitions());
    all.push(added);
    call.timeline.origins.record(&path, &call.caller.origin);
    call.timeline.set(call.caller.edit(&path, json!(all), &[])?);
    Ok(Value::Null)
}

fn on_lightning(call: &mut Call) -> Result<Value> {
    let function = call.function(0).ok_or_else(|| call.error("expected a function of a strike"))?;
    call.timeline.on_lightning.push(function);
    Ok(Value::Null)
}

fn metar(call: &mut Call) -> Result<Value> {
    if !call.arguments.is_empty() {
        return Err(call.error("takes nothing, and returns a report; to use one, call set(\"weather.metar\", text)"));
    }
    let (weather, clock) = call.timeline.current().weather();
    Ok(crate::weather::to_metar(&weather, clock).into())
}

/// Takes a place on the map, as two numbers or a list of them; or a point.
fn on_terrain(call: &mut Call, read: fn(&Land, glam::DVec2, UpAxis) -> Value) -> Result<Value> {
    let given = if call.arguments.len() == 2 { json!([call.json(0)?, call.json(1)?]) } else { call.json(0)? };
    let spot = serde_json::from_value(given).ok().filter(|spot: &Spot| (2..=3).contains(&spot.0.len()));
    let spot = spot.ok_or_else(|| call.error("expected two numbers, or a point"))?;
    let (land, up) = call.timeline.land().map_err(|message| call.error(message))?;
    Ok(read(&land, glam::Vec3Swizzles::xz(crate::land::point_of(&spot, up)), up))
}

fn shot<T>(call: &mut Call, build: fn(T, &Settings) -> Result<Shot, String>) -> Result<Value>
where
    T: JsonSchema + DeserializeOwned + 'static,
{
    let mut options = call.json(0)?;
    if let (Value::Array(keys), Value::Object(mut more)) = (&options, call.json(1)?) {
        more.insert(LIST_PART.into(), keys.clone().into());
        options = more.into();
    }
    for key in ["position", "target", "up", "follow"] {
        call.timeline.origins.record(&KeyPath::of(&["camera", key]), &call.caller.origin);
    }
    let (options, name) = (call.options(options)?, call.name);
    let plan = move |settings: &Settings| build(options, settings).map_err(|message| format!("{name}: {message}"));
    call.timeline.planned_shots.push((Box::new(plan), call.caller.clone()));
    Ok(Value::Null)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CaptureOptions {
    name: String,
    #[schemars(range(min = 0), extend("x-excludes" = ["start", "duration"]))]
    time: Option<f64>,
    #[schemars(range(min = 0))]
    start: Option<f64>,
    duration: Option<Positive>,
    size: Option<AnyValue>,
    aovs: Option<AnyValue>,
    sensor: Option<AnyValue>,
    set: Option<Map<String, Value>>,
    /// Stands for the function, which JSON cannot hold.
    check: Option<bool>,
}

/// Why a name cannot be part of a file's name inside the output folder, if it cannot.
pub fn name_fault(name: &str) -> Option<&'static str> {
    if name.split('/').any(|part| part.is_empty() || part.chars().all(|c| c == '.')) || name.contains(['\\', ':']) {
        return Some("would leave the output folder, or is empty");
    }
    (name.len() > MAX_NAME_BYTES || name.contains(char::is_control)).then_some("is too long or has control characters")
}

fn capture(call: &mut Call) -> Result<Value> {
    let table = call.arguments.front().and_then(mlua::Value::as_table);
    let table = table.ok_or_else(|| call.error("expected a table, as in capture { name = \"hero\", time = 0 }"))?;
    let (mut fields, mut check) = (Map::new(), None);
    for (key, value) in
        table.pairs::<String, mlua::Value>().collect::<mlua::Result<Vec<_>>>().map_err(|e| call.error(e))?
    {
        let field = match value {
            mlua::Value::Function(function) => {
                check = Some(function);
                json!(true)
            }
            _ if key == "check" => return Err(call.error("`check` must be a function")),
            value => call.convert(&value)?,
        };
        fields.insert(key, field);
    }
    fields.sort_keys();
    let options: CaptureOptions = call.options(fields.into())?;
    let name = options.name;
    if let Some(fault) = name_fault(&name) {
        return Err(call.error(format!("the name `{name}` {fault}")));
    }
    if call.timeline.captures.iter().any(|capture| capture.name == name) {
        return Err(call.error(format!("two captures are named `{name}`")));
    }

    let own = [("size", options.size), ("output.aovs", options.aovs), ("sensor", options.sensor)];
    let own = own.into_iter().filter_map(|(path, value)| Some((path.to_string(), value?.0)));
    let mut edits = Vec::new();
    for (path, value) in options.set.into_iter().flatten().chain(own) {
        let path = KeyPath::parse(&path).map_err(|message| call.error(message))?;
        edits.push(call.caller.edit(&path, value, &OF_THE_TIMELINE)?);
        call.timeline.origins.record(&path, &call.caller.origin);
    }
    let span = match (options.time, options.start, options.duration) {
        (Some(time), ..) => Span::Still { time },
        (None, None, None) => Span::Whole,
        (None, start, duration) => {
            Span::Sequence { start: start.unwrap_or(0.0), duration: duration.map(|span| span.0) }
        }
    };
    let index = options.check.map(|_| call.timeline.checks.len());
    call.timeline.checks.extend(check);
    call.timeline.captures.push(Capture { name, span, edits, check: index, origin: Some(call.caller.origin.clone()) });
    Ok(Value::Null)
}
