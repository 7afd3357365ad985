//! Recordings of a simulation, as tracks of the timeline.

mod columns;
mod table;

use super::curve::{Curve, Key, Outside};
use super::timeline::{Caller, OF_THE_TIMELINE, Source, Track};
use crate::error::{Error, Origin, Result, suggestion};
use crate::scene::{AngleUnit, Ease, KeyPath, RULES, Recording, Settings, TimeOrigin};
use columns::{Field, Meaning, RADIANS, Unit};
use indexmap::IndexMap;
use serde_json::{Value, json};
use std::path::Path;
use table::Table;

/// A first time past this is a clock's, and not the timeline's.
const LATEST_START: f64 = 1e5;
const NO_ANGLES: &str = "may hold degrees or radians; say which with the recording's `angles`";

struct Reader<'a> {
    path: &'a Path,
    recording: &'a Recording,
    settings: &'a Settings,
    objects: Vec<String>,
    /// What a row moves if it names nothing.
    subject: &'a str,
    keys: IndexMap<KeyPath, Vec<(f64, Value)>>,
}

/// The numbers of a row's vectors that its cells give, by object and setting.
type Vectors = IndexMap<(String, &'static str), [Option<f64>; 4]>;

fn scaled(value: Value, factor: f64) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(|item| scaled(item, factor)).collect(),
        other => other.as_f64().map_or(other, |number| json!(number * factor)),
    }
}

impl Reader<'_> {
    /// In any letter case, if only one matches so.
    fn object(&self, name: &str) -> Option<String> {
        let alike =
            || match Vec::from_iter(self.objects.iter().filter(|own| own.to_lowercase() == name.to_lowercase()))[..] {
                [only] => Some(only),
                _ => None,
            };
        self.objects.iter().find(|own| *own == name).or_else(alike).cloned()
    }

    fn known(&self, name: &str) -> Result<String, String> {
        let hint = || suggestion(name, self.objects.iter().map(String::as_str));
        self.object(name)
            .ok_or_else(|| format!("there is no object `{name}` to move; name one with `object`{}", hint()))
    }

    fn angles(&self, unit: Option<Unit>) -> Result<Unit, String> {
        let given =
            self.recording.angles.map(|unit| if unit == AngleUnit::Radians { RADIANS } else { Unit::Angle(1.0) });
        unit.or(given).ok_or_else(|| NO_ANGLES.into())
    }

    /// Adds one cell to the keys, or to the row's vectors.
    fn cell(
        &mut self,
        (time, vectors): (f64, &mut Vectors),
        object: String,
        (field, unit): (&Field, Option<Unit>),
        value: Value,
    ) -> Result<(), String> {
        let number = || value.as_f64().ok_or_else(|| format!("has {value} in place of a number"));
        let key = match field {
            Field::Axis(key, _) => key,
            Field::Own(keys) => keys[0].as_str(),
            Field::Joint(_) => "joints",
        };
        let unit = if matches!(key, "rotation" | "joints") { Some(self.angles(unit)?) } else { unit };
        let factor = match (key, unit) {
            (_, None) | ("joints", Some(RADIANS)) => 1.0,
            ("rotation" | "joints", Some(Unit::Angle(factor)))
            | ("position" | "joints", Some(Unit::Length(factor))) => factor,
            _ => return Err("has a unit that does not suit it".into()),
        };
        let (inside, value) = match field {
            Field::Axis(key, axis) => {
                vectors.entry((object, key)).or_default()[*axis] = Some(number()? * factor);
                return Ok(());
            }
            Field::Joint(name) => (
                vec![if unit == Some(RADIANS) { "joints_si" } else { "joints" }.into(), name.clone()],
                json!(number()? * factor),
            ),
            Field::Own(keys) if keys == &["visible"] => {
                let flag = ["0", "false", "no", "1", "true", "yes"]
                    .iter()
                    .position(|word| value.to_string().trim_matches('"').eq_ignore_ascii_case(word));
                (keys.clone(), flag.map_or(value, |index| json!(index > 2)))
            }
            Field::Own(keys) => (keys.clone(), scaled(value, factor)),
        };
        self.add(KeyPath([vec!["objects".into(), object], inside].concat()), time, value)
    }

    fn add(&mut self, mut path: KeyPath, time: f64, mut value: Value) -> Result<(), String> {
        if !value.is_number() || !self.keys.contains_key(&path) {
            let rule = RULES.find(&path).map_err(|fault| fault.message)?;
            value =
                rule.normalize(value, self.path.parent().unwrap_or(self.path)).map_err(|fault| fault.to_string())?;
        }
        // Angles wrap, and turns must take the short way round.
        if path.0.len() == 3 && path.0[0] == "objects" && path.0[2] == "rotation" {
            (path.0[2], value) =
                ("orientation".into(), json!(crate::world::turn_of(crate::scene::typed(value)).to_array()));
        }
        self.keys.entry(path).or_default().push((time, value));
        Ok(())
    }

    /// A number that no column gives is the scene's.
    fn finish_row(&mut self, time: f64, vectors: Vectors, given: &[(Meaning, Option<Unit>)]) -> Result<(), String> {
        for ((object, key), parts) in vectors {
            let (path, count) = (KeyPath::of(&["objects", &object, key]), if key == "orientation" { 4 } else { 3 });
            let has_column = |axis: usize| {
                given.iter().any(|(meaning, _)| {
                matches!(meaning, Meaning::Field(own, field) if *field == Field::Axis(key, axis) && own.as_ref().is_none_or(|own| *own == object))
            })
            };
            let of_scene =
                |axis: usize| self.settings.get(&path).ok()?[axis].as_f64().filter(|_| count == 3 && !has_column(axis));
            let all: Option<Vec<_>> = (0..count).map(|axis| parts[axis].or_else(|| of_scene(axis))).collect();
            let all = all.ok_or_else(|| format!("the {key} of `{object}` lacks one of its {count} numbers"))?;
            if count == 4 && (all.iter().map(|part| part * part).sum::<f64>() - 1.0).abs() > 0.1 {
                return Err(format!("the quaternion of `{object}` is not of length 1"));
            }
            self.add(path, time, json!(all))?;
        }
        Ok(())
    }

    fn read(&mut self) -> Result<()> {
        let (Table { columns, rows }, path, recording) =
            (Table::read(self.path, columns::is_time_column)?, self.path, self.recording);
        let glob = |pattern: &String| {
            globset::GlobBuilder::new(pattern).case_insensitive(true).build().map(|it| it.compile_matcher())
        };
        let ignored = recording.ignore.iter().map(glob).collect::<Result<Vec<_>, _>>().map_err(Error::input)?;
        let is_ignored =
            |name: &String| ignored.iter().any(|glob| glob.is_match(name)) || recording.ignore.contains(name);
        let meaning = |name: &String| {
            let (bare, unit) = if is_ignored(name) { ("-", None) } else { columns::without_unit(name)? };
            Result::<_, String>::Ok((columns::meaning(bare, |name| self.object(name)), unit))
        };
        let meanings =
            columns.iter().map(meaning).collect::<Result<Vec<_>, _>>().map_err(|cause| Error::in_file(path, cause))?;
        // A column of notes is no joint.
        let mut skipped: Vec<_> =
            meanings.iter().map(|(meaning, _)| matches!(meaning, Meaning::Field(_, Field::Joint(_)))).collect();
        let has_digits =
            |value: &Value| value.as_str().is_none_or(|text| text.starts_with(|c: char| c.is_numeric() || c == '-'));
        rows.iter()
            .flat_map(|(_, cells)| cells)
            .filter(|(_, value)| has_digits(value))
            .for_each(|(column, _)| skipped[*column] = false);
        skipped.iter_mut().zip(&columns).for_each(|(skipped, name)| *skipped |= is_ignored(name));
        let (mut first, mut earliest) = (None, f64::INFINITY);
        for (line, cells) in rows {
            let fault = |message: String| Error::input(message).at(Origin::Line(path.into(), line));
            let find = |wanted: Meaning| cells.iter().find(|(column, _)| meanings[*column].0 == wanted);
            let (column, stamp) = find(Meaning::Time).ok_or_else(|| fault("the row has no time".into()))?;
            let seconds = match (meanings[*column].1, recording.time_unit) {
                (Some(Unit::Time(seconds)), _) => seconds,
                (_, unit) => unit.map_or(1.0, |unit| 1e-3_f64.powi(unit as i32)),
            };
            let given = stamp.as_f64().or_else(|| stamp.as_str()?.trim().parse().ok()).filter(|time| time.is_finite());
            let given = given.ok_or_else(|| fault(format!("the time is {stamp}, which is not a number")))?;
            // From the first row, so that long stamps keep their last digits.
            let (whole, start) = *first.get_or_insert((stamp.as_i64(), given));
            let time = stamp.as_i64().zip(whole).map_or(given - start, |(own, whole)| own.saturating_sub(whole) as f64)
                * seconds;
            let (time, origin) = match recording.origin {
                Some(TimeOrigin::Row(_)) => (time, 0.0),
                Some(TimeOrigin::Second(origin)) => (time, origin - start * seconds),
                None if start * seconds > LATEST_START => {
                    return Err(fault(format!(
                        "the times start at {start}; give the recording an `origin`, such as \"first\", and a `time_unit` unless they are seconds"
                    )));
                }
                None => (given * seconds, 0.0),
            };
            earliest = earliest.min(time);
            let named = find(Meaning::Name).map(|(_, name)| name.as_str().map_or(name.to_string(), String::from));
            let (time, mut vectors) = (time - origin, Vectors::new());
            for (column, value) in cells.into_iter().filter(|(column, _)| !skipped[*column]) {
                let added = match &meanings[column] {
                    (Meaning::Field(own, field), unit) => {
                        let object = own
                            .clone()
                            .map_or_else(|| self.known(named.as_deref().unwrap_or(self.subject)), Ok)
                            .map_err(fault)?;
                        self.cell((time, &mut vectors), object, (field, *unit), value)
                    }
                    (Meaning::Setting(path), _) => self.add(path.clone(), time, value),
                    _ => Ok(()),
                };
                added.map_err(|cause| {
                    fault(format!("the column `{}` {cause}; or list it in `ignore`", columns[column]))
                })?;
            }
            self.finish_row(time, vectors, &meanings).map_err(fault)?;
        }
        let shift = if let Some(TimeOrigin::Row(_)) = recording.origin { earliest } else { 0.0 };
        for (time, _) in self.keys.values_mut().flatten() {
            *time = recording.start + (*time - shift) / recording.speed.map_or(1.0, |speed| speed.0);
        }
        if self.keys.is_empty() { Err(Error::in_file(path, "it has no row that moves anything")) } else { Ok(()) }
    }
}

/// Of every recording in the settings.
pub fn tracks(settings: &Settings) -> Result<Vec<Track>> {
    let mut tracks = Vec::new();
    for (name, recording) in settings.recordings() {
        let path = &recording.file.as_ref().ok_or_else(|| Error::input(format!("`playback.{name}` needs a `file`")))?.0;
        let (subject, objects) = (recording.object.as_ref().unwrap_or(&name), settings.names("objects"));
        let mut reader = Reader { path, recording: &recording, settings, objects, subject, keys: IndexMap::new() };
        reader.read()?;
        let caller = Caller { origin: Origin::File(path.clone()), folder: path.parent().unwrap_or(path).into() };
        let ease = if recording.step { Ease::Step } else { Ease::Linear };
        for (path, mut keys) in reader.keys {
            caller.edit(&path, keys[0].1.clone(), &OF_THE_TIMELINE)?;
            keys.sort_by(|a, b| a.0.total_cmp(&b.0));
            let keys = keys.into_iter().map(|(time, value)| Key { time, value, ease }).collect();
            let (rule, is_turn) = (RULES.find(&path).expect("just checked"), path.0.ends_with(&["orientation".into()]));
            let curve = Curve::new(keys, Outside::Clamp, rule, is_turn).map_err(|message| caller.error(message))?;
            tracks.push(Track { path, start: curve.start(), source: Source::Keys(curve), caller: caller.clone() });
        }
    }
    Ok(tracks)
}
