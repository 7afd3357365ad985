//! Checks, normalises and merges JSON by the schema of the type that will read it.
//!
//! Beside plain JSON Schema, a type's schema may say:
//! - `format: "path"`: a file name, made absolute against the file that holds it;
//! - `format: "color"`: `#rrggbb` becomes linear RGB;
//! - `format: "time"`, `"zone"` or `"metar"`: text that must parse as one; `"weather"`: a whole weather;
//! - `format: "graph"`: a function graph, which is set whole;
//! - `x-keeps-null`: a map that lies over a preset's, so a null must last until they merge;
//! - `x-shorthand: key`: a value that is not a map stands for `{key: value}`;
//! - `x-excludes: [keys]`: siblings that this key replaces, and that replace it.

use super::KeyPath;
use crate::error::{nearest, suggestion};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::path::Path;

/// The shorthand key of an effect. Giving any of an effect's settings switches it on.
const SWITCH: &str = "enabled";
/// Squares and cubes of anything larger overflow the arithmetic downstream.
const LARGEST_NUMBER: f64 = 1e15;

/// A bad value, and the path that leads to it.
#[derive(Clone, Debug)]
pub struct Fault {
    pub path: KeyPath,
    pub message: String,
}

impl Fault {
    pub fn new(path: KeyPath, message: impl Into<String>) -> Self {
        Self { path, message: message.into() }
    }

    fn here(message: String) -> Self {
        Self::new(KeyPath::default(), message)
    }

    fn inside(mut self, key: &str) -> Self {
        self.path.0.insert(0, key.into());
        self
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.path.0.is_empty() {
            true => write!(out, "{}", self.message),
            false => write!(out, "`{}`: {}", self.path, self.message),
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Entries {
    Rule(Box<Rule>),
    Closed(#[expect(dead_code, reason = "only its presence matters")] bool),
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Rule {
    r#type: Value,
    format: String,
    properties: IndexMap<String, Rule>,
    additional_properties: Option<Entries>,
    required: Vec<String>,
    items: Option<Box<Rule>>,
    min_items: Option<usize>,
    max_items: Option<usize>,
    #[serde(alias = "oneOf")]
    any_of: Vec<Rule>,
    r#enum: Vec<Value>,
    r#const: Option<Value>,
    minimum: Option<f64>,
    maximum: Option<f64>,
    exclusive_minimum: Option<f64>,
    exclusive_maximum: Option<f64>,
    default: Value,
    #[serde(rename = "x-shorthand")]
    shorthand: Option<String>,
    #[serde(rename = "x-excludes")]
    excludes: Vec<String>,
    #[serde(rename = "x-keeps-null")]
    keeps_null: bool,
}

pub fn schema_of<T: JsonSchema>() -> Value {
    let settings = schemars::generate::SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

impl Rule {
    pub fn of<T: JsonSchema>() -> Self {
        serde_json::from_value(schema_of::<T>()).expect("generated schemas use only known keywords")
    }

    /// The rule for every entry, if this is a map keyed by users' names.
    pub fn entries(&self) -> Option<&Rule> {
        match &self.additional_properties {
            Some(Entries::Rule(rule)) => Some(rule),
            _ => None,
        }
    }

    pub fn child(&self, key: &str) -> Option<&Rule> {
        self.properties.get(key).or(self.entries()).or_else(|| self.any_of.iter().find_map(|rule| rule.child(key)))
    }

    pub fn find(&self, path: &KeyPath) -> Result<&Rule, Fault> {
        path.0.iter().enumerate().try_fold(self, |rule, (depth, key)| {
            rule.child(key).ok_or_else(|| Fault::new(KeyPath(path.0[..=depth].to_vec()), rule.unknown_key(key)))
        })
    }

    pub fn is_integer(&self) -> bool {
        self.allows("integer") || self.items.as_ref().is_some_and(|items| items.is_integer())
    }

    pub fn is_time(&self) -> bool {
        self.format == "time"
    }

    /// Whether only listed values are allowed.
    pub fn is_choice(&self) -> bool {
        !self.r#enum.is_empty()
    }

    fn allows(&self, kind: &str) -> bool {
        self.r#type == kind || self.r#type.as_array().is_some_and(|kinds| kinds.iter().any(|each| each == kind))
    }

    fn unknown_key(&self, key: &str) -> String {
        let rules = [self].into_iter().chain(&self.any_of);
        let keys: Vec<_> = rules.flat_map(|rule| rule.properties.keys().map(String::as_str)).collect();
        match keys.is_empty() {
            _ if self.format == "graph" => "a graph is set whole; to vary a part, give that a name in `graphs`".into(),
            true => format!("this setting has no parts; set it whole, to {}", self.expectation()),
            false => format!("unknown key{}", suggestion(key, keys)),
        }
    }

    fn choices(&self) -> Vec<&Value> {
        let nested = self.any_of.iter().flat_map(Rule::choices);
        self.r#enum.iter().chain(&self.r#const).filter(|choice| !choice.is_null()).chain(nested).collect()
    }

    fn expectation(&self) -> String {
        if self.format == "color" {
            return r##"a colour ([r, g, b] or "#rrggbb")"##.into();
        }
        let alternatives: Vec<_> = match self.any_of.is_empty() {
            true => self.choices().iter().map(|choice| choice.to_string()).collect(),
            false => self.any_of.iter().filter(|rule| rule.r#type != "null").map(Rule::expectation).collect(),
        };
        if !alternatives.is_empty() {
            return alternatives.join(" or ");
        }
        match (self.min_items, self.max_items) {
            (Some(least), Some(most)) if least == most => format!("a list of {least} numbers"),
            (Some(least), Some(most)) => format!("a list of {least} to {most} values"),
            (None, Some(most)) => format!("a list of at most {most}"),
            (Some(least), None) => format!("a list of at least {least}"),
            _ if self.allows("array") => "a list".into(),
            _ if self.allows("integer") => "a whole number".into(),
            _ if self.allows("number") => "a number".into(),
            _ if self.allows("boolean") => "true or false".into(),
            _ if self.format == "path" => "a file name".into(),
            _ if self.allows("string") => "a string".into(),
            _ if self.entries().is_some() => r#"a map keyed by name, as in {"name": ...}"#.into(),
            _ => format!("a map with the keys {}", self.properties.keys().cloned().collect::<Vec<_>>().join(", ")),
        }
    }

    fn mismatch(&self, value: &Value) -> Fault {
        let found: String = value.to_string().chars().take(60).collect();
        let names = self.choices().into_iter().filter_map(Value::as_str);
        let hint = value.as_str().and_then(|typed| nearest(typed, names));
        let hint = hint.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
        Fault::here(format!("expected {}, found {found}{hint}", self.expectation()))
    }

    /// Checks `value` and returns its one canonical form. `folder` anchors relative paths.
    pub fn normalize(&self, value: Value, folder: &Path) -> Result<Value, Fault> {
        if self.format == "color"
            && let Some(rgb) = value.as_str().and_then(crate::color::parse_hex)
        {
            return Ok(json!(rgb));
        }
        if self.format == "graph" {
            return super::graph::normalize(value, folder).map_err(Fault::here);
        }
        if self.format == "weather" {
            let weather = super::RULES.child("weather").expect("a scene has `weather`").normalize(value, folder)?;
            let nested = Fault::here("a transition cannot hold transitions".into());
            return if weather["transitions"].is_null() { Ok(weather) } else { Err(nested) };
        }
        if !self.any_of.is_empty() {
            return self.normalize_alternatives(value, folder);
        }
        let choices = self.choices();
        let chosen = |choice: &&Value| **choice == value || choice.is_number() && choice.as_f64() == value.as_f64();
        if !choices.is_empty() && !choices.iter().any(chosen) {
            return Err(self.mismatch(&value));
        }
        match (value, &self.shorthand) {
            (Value::Object(map), _) if self.allows("object") => self.normalize_map(map, folder),
            (value, Some(key)) => {
                let expanded = self.normalize_map(Map::from_iter([(key.clone(), value)]), folder);
                let keys = self.properties.keys().cloned().collect::<Vec<_>>().join(", ");
                let hint = |message: &str| match message.starts_with("expected") && !message.contains("did you mean") {
                    true => format!("; or give a map with any of {keys}; or null to remove it"),
                    false => String::new(),
                };
                expanded.map_err(|fault| Fault::here(format!("{}{}", fault.message, hint(&fault.message))))
            }
            (Value::Array(items), _) if self.allows("array") => self.normalize_list(items, folder),
            // Lua writes an empty list and an empty map alike.
            (Value::Object(map), _) if map.is_empty() && self.allows("array") => self.normalize_list(vec![], folder),
            (Value::Number(number), _) if self.allows("number") || self.allows("integer") => {
                self.normalize_number(number.as_f64().unwrap_or(f64::NAN))
            }
            (Value::String(name), _) if self.format == "path" && !name.is_empty() => Ok(json!(
                folder.join(name.replace('\\', "/")).components().collect::<std::path::PathBuf>().to_string_lossy()
            )),
            (Value::String(text), _) if self.allows("string") && !["path", "color"].contains(&self.format.as_str()) => {
                self.check_text(&text).map(|()| text.into())
            }
            (value @ Value::Bool(_), _) if self.allows("boolean") => Ok(value),
            (value, _) if self.r#type.is_null() => Ok(value),
            (value, _) => Err(self.mismatch(&value)),
        }
    }

    fn check_text(&self, text: &str) -> Result<(), Fault> {
        let checked = match self.format.as_str() {
            "time" => super::parse_time(text).map(drop),
            "zone" => super::parse_zone(text).map(drop),
            "metar" => crate::metar::parse(text).map(drop),
            _ => Ok(()),
        };
        checked.map_err(Fault::here)
    }

    fn normalize_alternatives(&self, value: Value, folder: &Path) -> Result<Value, Fault> {
        let mut closest = None;
        for rule in &self.any_of {
            match rule.normalize(value.clone(), folder) {
                Ok(value) => return Ok(value),
                // An alternative of the right shape has the more telling complaint.
                Err(fault) if !fault.path.0.is_empty() || !fault.message.starts_with("expected") => {
                    closest = Some(fault)
                }
                Err(_) => {}
            }
        }
        Err(closest.unwrap_or_else(|| self.mismatch(&value)))
    }

    fn normalize_map(&self, map: Map<String, Value>, folder: &Path) -> Result<Value, Fault> {
        if self.properties.is_empty() && self.entries().is_none() {
            return Ok(Value::Object(map));
        }
        let mut checked = Map::new();
        for (key, value) in map {
            let rule = self.child(&key).ok_or_else(|| Fault::here(self.unknown_key(&key)).inside(&key))?;
            if value.is_null() {
                checked.insert(key, value);
                continue;
            }
            if let Some(rival) = self.rivals(&key).find(|rival| checked.get(*rival).is_some_and(|v| !v.is_null())) {
                return Err(Fault::here(format!("cannot be given together with `{rival}`")).inside(&key));
            }
            let value = rule.normalize(value, folder).map_err(|fault| fault.inside(&key))?;
            checked.insert(key, value);
        }
        if let Some(key) = self.required.iter().find(|key| checked.get(*key).is_none_or(Value::is_null)) {
            return Err(Fault::here(format!("`{key}` is missing")));
        }
        if self.shorthand.as_deref() == Some(SWITCH) {
            checked.entry(SWITCH).or_insert(json!(true));
        }
        Ok(Value::Object(checked))
    }

    fn normalize_list(&self, items: Vec<Value>, folder: &Path) -> Result<Value, Fault> {
        if !(self.min_items.unwrap_or(0)..=self.max_items.unwrap_or(usize::MAX)).contains(&items.len()) {
            return Err(self.mismatch(&Value::Array(items)));
        }
        let Some(rule) = &self.items else { return Ok(Value::Array(items)) };
        let check = |(index, item)| {
            let in_item = |fault: Fault| Fault::here(format!("item {}: {fault}", index + 1));
            rule.normalize(item, folder).map_err(in_item)
        };
        items.into_iter().enumerate().map(check).collect()
    }

    fn normalize_number(&self, number: f64) -> Result<Value, Fault> {
        let limits = [
            ("at least", self.minimum, number.ge(&self.minimum.unwrap_or(f64::MIN))),
            ("at most", self.maximum, number.le(&self.maximum.unwrap_or(f64::MAX))),
            ("above", self.exclusive_minimum, number.gt(&self.exclusive_minimum.unwrap_or(f64::MIN))),
            ("below", self.exclusive_maximum, number.lt(&self.exclusive_maximum.unwrap_or(f64::MAX))),
            ("of a size under", Some(LARGEST_NUMBER), number.abs() < LARGEST_NUMBER),
        ];
        if let Some((relation, Some(limit), _)) = limits.iter().find(|(_, _, holds)| !holds) {
            return Err(Fault::here(format!("must be {relation} {limit}, found {number:?}")));
        }
        match self.allows("integer") {
            true if number.fract() != 0.0 => Err(self.mismatch(&json!(number))),
            true => Ok(json!(number as i64)),
            false => Ok(json!(number)),
        }
    }

    /// Pulls numbers back inside their limits, for curves that overshoot their keys.
    pub fn clamp(&self, number: f64) -> f64 {
        match (&self.items, self.any_of.iter().find(|rule| rule.items.is_some() || rule.allows("number"))) {
            (Some(items), _) => items.clamp(number),
            (None, Some(rule)) => rule.clamp(number),
            (None, None) => {
                let least = self.minimum.or(self.exclusive_minimum.map(|limit| limit + 1e-6));
                let most = self.maximum.or(self.exclusive_maximum.map(|limit| limit - 1e-6));
                number.clamp(least.unwrap_or(f64::MIN), most.unwrap_or(f64::MAX))
            }
        }
    }

    /// Itself or the alternative that has a key.
    fn map_with(&self, key: &str) -> Option<&Self> {
        self.properties
            .contains_key(key)
            .then_some(self)
            .or_else(|| self.any_of.iter().find_map(|rule| rule.map_with(key)))
    }

    pub(super) fn rivals<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a String> {
        let map = self.map_with(key).unwrap_or(self);
        let excluded = map.properties.get(key).into_iter().flat_map(|rule| &rule.excludes);
        let excluding = map.properties.iter().filter(move |(_, rule)| rule.excludes.iter().any(|name| name == key));
        excluded.chain(excluding.map(|(name, _)| name))
    }

    /// Lays the normalised `layer` over `slot`: maps merge deeply, and null removes.
    pub fn merge(&self, slot: &mut Value, layer: &Value) {
        let Some(entries) = layer.as_object().filter(|_| self.format != "graph") else { return *slot = layer.clone() };
        if !slot.is_object() {
            *slot = json!({});
        }
        let map = slot.as_object_mut().expect("just made a map");
        for (key, value) in entries {
            match self.child(key) {
                Some(rule) if !value.is_null() => {
                    self.rivals(key).for_each(|rival| drop(map.shift_remove(rival)));
                    rule.merge(map.entry(key).or_insert(Value::Null), value);
                }
                rule if self.keeps_null || rule.is_some_and(|rule| rule.keeps_null) => {
                    drop(map.insert(key.clone(), Value::Null))
                }
                _ => drop(map.shift_remove(key)),
            }
        }
    }

    /// Fills in what the user left out.
    pub fn with_defaults(&self, value: Value) -> Value {
        match if value.is_null() { self.default.clone() } else { value } {
            Value::Object(mut map) if self.format != "graph" => {
                for key in self.properties.keys() {
                    if self.rivals(key).all(|rival| map.get(rival).is_none_or(Value::is_null)) {
                        map.entry(key).or_insert(Value::Null);
                    }
                }
                let filled = map.into_iter().filter_map(|(key, value)| {
                    let value = self.child(&key)?.with_defaults(value);
                    (!value.is_null()).then_some((key, value))
                });
                Value::Object(filled.collect())
            }
            other => other,
        }
    }
}

/// Rewrites a schema so that editors accept what [`Rule::normalize`] accepts: shorthands, and null at any key.
pub fn publish(schema: &mut Value) {
    let Some(map) = schema.as_object_mut() else { return };
    let shorthand = map.shift_remove("x-shorthand").and_then(|key| Some(map["properties"][key.as_str()?].clone()));
    map.retain(|keyword, _| !keyword.starts_with("x-"));
    if map.get("format").is_some_and(|format| format != "date-time") {
        map.shift_remove("format");
    }
    let mut nullable = |child: &mut Value| {
        publish(child);
        if let Some(inner) = child.as_object_mut() {
            let notes = ["description", "default"].map(|key| Some((key.to_string(), inner.shift_remove(key)?)));
            let alternatives = ("anyOf".to_string(), json!([inner, { "type": "null" }]));
            *inner = notes.into_iter().flatten().chain([alternatives]).collect();
        }
    };
    for (keyword, child) in map.iter_mut() {
        match (keyword.as_str(), child) {
            ("properties", Value::Object(children)) => children.values_mut().for_each(&mut nullable),
            ("additionalProperties", child) => nullable(child),
            ("anyOf" | "oneOf", Value::Array(children)) => children.iter_mut().for_each(publish),
            ("items", child) => publish(child),
            _ => {}
        }
    }
    if let Some(mut short) = shorthand {
        publish(&mut short);
        let description = map.shift_remove("description").unwrap_or(json!(""));
        *schema = json!({ "description": description, "anyOf": [schema, short] });
    }
}
