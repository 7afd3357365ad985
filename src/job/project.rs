//! A scene, its scripts and the command line, merged into one timeline.

use super::Job;
use crate::assets::{MODEL_EXTENSIONS, conversion_advice};
use crate::error::{Error, Origin, Result};
use crate::scene::{self, Edit, Fault, FilePaths, KeyPath, Origins, Resolver, Settings};
use crate::script::{Capture, Description, Request, Script, Span};
use serde_json::{Map, Value, json};
use std::ops::Range;
use std::path::{Path, PathBuf};

pub const MAX_FRAMES: f64 = 1e6;

pub struct Project {
    pub script: Script,
    pub description: Description,
    pub resolver: Resolver,
    pub overrides: Vec<Edit>,
    pub origins: Origins,
    /// Scene files.
    pub files: Vec<PathBuf>,
    /// Of the file that was named first.
    pub folder: PathBuf,
    pub fps: f64,
    pub duration: f64,
}

/// When a capture happens.
pub enum Schedule {
    Still { frame: u64, time: f64 },
    Sequence(Range<u64>),
}

/// JSON, or else a plain string. Text that starts like JSON is taken to be a mistake in it.
fn loose_value(text: &str) -> Result<Value, String> {
    match scene::parse_json(text) {
        Some(value) => Ok(value),
        None if text.trim_start().starts_with(['[', '{']) => Err("the value is not valid JSON".into()),
        None => Ok(text.into()),
    }
}

fn overrides(job: &Job) -> Result<Vec<(KeyPath, Origin, Edit)>> {
    let here = std::env::current_dir().map_err(Error::input)?;
    let setting = |text: &String| {
        let parsed = KeyPath::parse_start(text).and_then(|(path, rest)| {
            Ok((path, loose_value(rest.strip_prefix('=').ok_or("expected PATH=VALUE")?.trim())?))
        });
        (format!("--set {text}"), parsed)
    };
    let aovs: Vec<&str> = job.aovs.iter().map(|name| name.trim()).chain(job.debug.then_some("debug")).collect();
    let flags = [
        ("--size", "size", json!(job.size)),
        ("--quality", "quality", json!(job.quality)),
        ("--samples", "render.samples", json!(job.samples)),
        ("--aov", "output.aovs", json!(Some(aovs).filter(|aovs| !aovs.is_empty()))),
    ];
    let flags = flags.into_iter().filter(|(.., value)| !value.is_null());
    let flags = flags.map(|(flag, path, value)| (flag.to_string(), KeyPath::parse(path).map(|path| (path, value))));
    let edit = |(flag, parsed): (String, Result<(KeyPath, Value), String>)| {
        let origin = Origin::Flag(flag);
        let (path, value) = parsed.map_err(|message| Error::input(message).at(origin.clone()))?;
        let edit =
            Edit::new(&path, value, &here).and_then(|edit| edit.forbid(&["include"], "only a scene file can include"));
        Ok((path, origin.clone(), edit.map_err(|fault| Error::input(fault).at(origin))?))
    };
    job.sets.iter().map(setting).chain(flags).map(edit).collect()
}

fn arguments(job: &Job) -> Result<Map<String, Value>> {
    let argument = |text: &String| match text.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.into(), scene::parse_json(value).unwrap_or(value.into()))),
        _ => Err(Error::input("expected NAME=VALUE").at(Origin::Flag(format!("--arg {text}")))),
    };
    job.args.iter().map(argument).collect()
}

fn folder_of(file: &Path) -> PathBuf {
    file.parent().unwrap_or(file).into()
}

impl Project {
    pub fn load(job: &Job) -> Result<Self> {
        let absolute = |path: &PathBuf| std::path::absolute(path).map_err(|cause| Error::in_file(path, cause));
        let (input, overrides) = (absolute(&job.input)?, overrides(job)?);
        let (mut settings, origins, mut files, mut scripts) =
            (Settings::default(), Origins::default(), Vec::new(), Vec::new());
        match input.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "lua" => scripts.push(input.clone()),
            "json" | "jsonc" => files = scene::load(&input, &mut settings, &origins)?,
            extension if MODEL_EXTENSIONS.contains(&extension) => {
                let path = KeyPath::of(&["objects", &input.file_stem().unwrap_or_default().to_string_lossy(), "model"]);
                settings.apply(&Edit::new(&path, json!(input.to_string_lossy()), Path::new("")).map_err(Error::input)?);
            }
            _ => {
                let expected =
                    format!("expected a scene (.json), a script (.lua) or a model (.{})", MODEL_EXTENSIONS.join(", ."));
                return Err(Error::in_file(&input, conversion_advice(&input).unwrap_or(expected)));
            }
        }
        settings.apply_all(overrides.iter().map(|(.., edit)| edit));
        settings.freeze();
        scripts.extend(settings.read::<Option<FilePaths>>("script").iter().flat_map(FilePaths::paths));
        if let Some(missing) =
            scripts.iter().inspect(|script| crate::text::note_input(script)).find(|script| !script.exists())
        {
            return Err(Error::in_file(missing, "there is no such script").at(origins.find(&KeyPath::of(&["script"]))));
        }
        scripts.extend(job.scripts.iter().map(absolute).collect::<Result<Vec<_>>>()?);

        let roots = [&input].into_iter().chain(&scripts).map(|file| folder_of(file)).collect();
        let edits: Vec<_> = overrides.iter().map(|(.., edit)| edit.clone()).collect();
        let request = Request {
            settings,
            overrides: edits.clone(),
            origins: origins.clone(),
            scripts,
            roots,
            args: arguments(job)?,
        };
        let (script, mut description) = Script::run(request)?;
        overrides.iter().for_each(|(path, origin, _)| origins.record(path, origin));
        let unnamed = description.captures.is_empty();
        if unnamed {
            description.captures.push(Capture {
                name: "main".into(),
                span: Span::Whole,
                edits: Vec::new(),
                check: None,
                origin: None,
            });
        }
        let (fps, resolver) = (description.settings.read("fps"), Resolver::new(&description.settings));
        let transitions = description.settings.transitions();
        description.varies_weather |= !transitions.is_empty();
        let end = transitions.iter().map(|each| each.start + each.duration).fold(description.end, f64::max);
        let duration = description.settings.read::<Option<f64>>("duration").unwrap_or(end);
        let mut project = Self {
            script,
            description,
            resolver,
            overrides: edits,
            origins,
            files,
            folder: folder_of(&input),
            fps,
            duration,
        };
        project.split_by_sensor(unnamed).map(|()| project)
    }

    /// What lies over the timeline in a capture. `cell` is the edit of one cell of a contact sheet, which wins.
    pub fn edits<'a>(&'a self, capture: usize, cell: Option<&'a Edit>) -> impl Iterator<Item = &'a Edit> {
        self.description.captures[capture].edits.iter().chain(&self.overrides).chain(cell)
    }

    /// A capture's scene before the timeline changes it.
    pub fn base(&self, capture: usize) -> scene::Scene {
        self.resolver.scene(Default::default(), self.edits(capture, None))
    }

    /// The label and the edit of each cell of a scene's contact sheet; with no sheet, one cell with neither.
    pub fn cells(&self, scene: &scene::Scene) -> Result<Vec<(String, Option<Edit>)>, Fault> {
        let Some(sheet) = &scene.output.sheet else { return Ok(vec![(String::new(), None)]) };
        let fault = |message: String| Fault::new(KeyPath::of(&["output", "sheet"]), message);
        let path =
            KeyPath::parse(&sheet.setting).map_err(|_| fault("needs a `setting`: the dotted path to vary".into()))?;
        if sheet.values.is_empty() || !sheet.labels.is_empty() && sheet.labels.len() != sheet.values.len() {
            return Err(fault("needs `values`, and as many `labels` if any".into()));
        }
        let cell = |(index, value): (usize, &scene::AnyValue)| {
            let fixed = ["include", "script", "fps", "duration", "size", "output", "weather.transitions"];
            let edit = Edit::new(&path, value.0.clone(), &self.folder)
                .and_then(|edit| edit.forbid(&fixed, "cannot vary across a sheet"));
            let shown = value.0.as_str().map_or(value.0.to_string(), String::from);
            let label = sheet.labels.get(index).cloned().unwrap_or(format!("{} {shown}", path.0[path.0.len() - 1]));
            Ok((label, Some(edit.map_err(|inner| fault(inner.to_string()))?)))
        };
        sheet.values.iter().enumerate().map(cell).collect()
    }

    /// The same for each cell of its sheet. A sheet that is wrong is refused later.
    pub fn bases(&self, capture: usize) -> Vec<scene::Scene> {
        let plain = self.resolver.outdoors(Default::default(), self.edits(capture, None));
        let cells = self.cells(&plain).unwrap_or(vec![Default::default()]);
        cells
            .iter()
            .map(|(_, edit)| self.resolver.scene(Default::default(), self.edits(capture, edit.as_ref())))
            .collect()
    }

    pub fn schedule(&self, capture: &Capture) -> Result<Schedule> {
        let fault = |message: String| {
            Error::input(format!("capture `{}` {message}", capture.name))
                .at(capture.origin.clone())
                .at(self.origins.find(&KeyPath::of(&["duration"])))
        };
        // The slack keeps 0.1 + 0.2 s from gaining a frame.
        let frames = |time: f64, slack: f64| match time * self.fps + slack {
            frames if frames <= MAX_FRAMES => Ok(frames),
            _ => Err(fault(format!("goes past the limit of {MAX_FRAMES} frames"))),
        };
        let (start, end) = match capture.span {
            Span::Still { time } => return Ok(Schedule::Still { frame: frames(time, 1e-6)? as u64, time }),
            Span::Whole if self.duration == 0.0 => return Ok(Schedule::Still { frame: 0, time: 0.0 }),
            Span::Whole => (0.0, self.duration),
            Span::Sequence { start, duration } => (start, duration.map_or(self.duration, |duration| start + duration)),
        };
        match frames(start, -1e-6)?.ceil() as u64..frames(end, -1e-6)?.ceil() as u64 {
            range if range.is_empty() => {
                Err(fault(format!("has no frame from {start} s to {end} s at {} fps", self.fps)))
            }
            range => Ok(Schedule::Sequence(range)),
        }
    }
}
