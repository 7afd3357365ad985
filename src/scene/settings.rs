//! The tree of settings, and the edits that every source makes to it.

use super::{Classes, Fault, KeyPath, Quality, Rule, Scene, Sky};
use crate::error::{Error, Origin, Result};
use indexmap::{IndexMap, IndexSet};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex};

pub static RULES: LazyLock<Rule> = LazyLock::new(Rule::of::<Scene>);

/// A checked and normalised part of a scene, to be merged over what came before.
#[derive(Clone, Debug)]
pub struct Edit(Map<String, Value>);

impl Edit {
    /// An edit of one setting. Relative file names start from `folder`.
    pub fn new(path: &KeyPath, value: Value, folder: &Path) -> Result<Self, Fault> {
        RULES.find(path)?;
        match RULES.normalize(path.wrap(value), folder)? {
            Value::Object(tree) => Ok(Self(tree)),
            _ => unreachable!("a scene normalises to a map"),
        }
    }

    pub fn get(&self, path: &KeyPath) -> Option<&Value> {
        let (first, rest) = path.0.split_first()?;
        KeyPath(rest.to_vec()).find(self.0.get(first)?)
    }

    /// The objects whose place or pose it sets.
    pub fn moved(&self) -> impl Iterator<Item = &String> {
        let keys =
            ["position", "rotation", "orientation", "scale", "parent", "morphs", "on_terrain", "joints", "joints_si"];
        let objects = self.0.get("objects").and_then(Value::as_object).into_iter().flatten();
        objects.filter(move |(_, edit)| keys.iter().any(|key| edit.get(key).is_some())).map(|(name, _)| name)
    }

    pub fn touches(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.0.shift_remove(key)
    }

    /// Refuses an edit of any of these dotted paths.
    pub fn forbid(self, paths: &[&str], reason: &str) -> Result<Self, Fault> {
        let touched = paths.iter().filter(|path| self.0.keys().any(|key| path.starts_with(key.as_str())));
        match touched.filter_map(|path| KeyPath::parse(path).ok()).find(|path| self.get(path).is_some()) {
            Some(path) => Err(Fault::new(path, reason)),
            None => Ok(self),
        }
    }
}

/// How one moment differs from a base.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Changes {
    pub time: f64,
    /// Whole copies of the top-level settings and collection entries that differ; null where removed.
    pub settings: Map<String, Value>,
    /// See [`Scene::moved`].
    pub moved: BTreeSet<String>,
    /// A randomiser has set the weather, which then has no past.
    pub sampled: bool,
}

impl Changes {
    pub fn only(&self, keys: &[&str]) -> Self {
        let kept = self.settings.iter().filter(|(key, _)| keys.contains(&key.as_str()));
        let settings = kept.map(|(key, value)| (key.clone(), value.clone())).collect();
        Self { time: self.time, settings, moved: BTreeSet::new(), sampled: self.sampled }
    }
}

/// Cheap to copy, so that a frame costs in proportion to what moves, not to the scene.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    base: Arc<Value>,
    changes: Map<String, Value>,
    time: f64,
}

impl Settings {
    pub fn apply(&mut self, edit: &Edit) {
        for (key, layer) in &edit.0 {
            let (rule, base) = (RULES.child(key).expect("edits are checked"), &self.base[key]);
            let Some(entry_rule) = rule.entries() else {
                self.changes
                    .extend(RULES.rivals(key).filter(|_| !layer.is_null()).map(|rival| (rival.clone(), Value::Null)));
                rule.merge(self.changes.entry(key).or_insert_with(|| base.clone()), layer);
                continue;
            };
            let entries = self.changes.entry(key).or_insert(json!({})).as_object_mut().expect("collections are maps");
            match layer.as_object() {
                Some(layers) => layers.iter().for_each(|(name, layer)| {
                    entry_rule.merge(entries.entry(name).or_insert_with(|| base[name].clone()), layer);
                }),
                None => {
                    entries.values_mut().for_each(|entry| *entry = Value::Null);
                    entries.extend(base.as_object().into_iter().flat_map(Map::keys).map(|n| (n.clone(), Value::Null)));
                }
            }
        }
    }

    pub fn apply_all<'a>(&mut self, edits: impl IntoIterator<Item = &'a Edit>) {
        edits.into_iter().for_each(|edit| self.apply(edit));
    }

    /// Makes the present state the base that later changes are measured from.
    pub fn freeze(&mut self) {
        let mut base = self.base.as_object().cloned().unwrap_or_default();
        base.extend(self.changes.keys().map(|key| (key.clone(), self.given(key))));
        base.retain(|_, value| !value.is_null());
        *self = Self { base: Arc::new(Value::Object(base)), changes: Map::new(), time: 0.0 };
    }

    /// Goes to a time of the timeline, taking the weather through its transitions. Later edits lie over those.
    pub fn begin(&mut self, time: f64) {
        self.time = time;
        if self.base["weather"].get("transitions").is_some() {
            let folded = crate::weather::folded(&self.base["weather"], self.changes.get("weather"), &self.sky(), time);
            self.changes.extend(folded.map(|weather| ("weather".into(), weather)));
        }
    }

    pub fn transitions(&self) -> Vec<super::Transition> {
        crate::weather::transitions(self.changes.get("weather").unwrap_or(&self.base["weather"]))
    }

    pub fn recordings(&self) -> IndexMap<String, super::Recording> {
        typed::<Option<_>>(self.given("playback")).unwrap_or_default()
    }

    /// Of a collection's entries.
    pub fn names(&self, key: &str) -> Vec<String> {
        self.given(key).as_object().into_iter().flat_map(Map::keys).cloned().collect()
    }

    pub fn sky(&self) -> Sky {
        typed::<Option<Sky>>(self.given("sky")).unwrap_or_default()
    }

    /// The weather, and the clock in seconds since 1970.
    pub fn weather(&self) -> (super::Weather, Option<f64>) {
        let sky = self.sky();
        (crate::weather::resolve(&self.given("weather"), &sky, self.time), sky.clock(self.time))
    }

    /// A scene with only what its land is made from.
    pub fn of_land(&self) -> Value {
        let keys =
            ["terrain", "water", "graphs", "seed", "up"].into_iter().map(|key| (key.to_string(), self.given(key)));
        keys.filter(|(_, value)| !value.is_null()).collect()
    }

    pub fn time(&self) -> f64 {
        self.time
    }

    pub fn into_changes(self, moved: BTreeSet<String>) -> Changes {
        Changes { time: self.time, settings: self.changes, moved, sampled: false }
    }

    /// These settings' base, with other changes.
    pub fn with_changes(&self, changes: Changes) -> Self {
        Self { base: self.base.clone(), changes: changes.settings, time: changes.time }
    }

    /// A top-level setting as users gave it.
    fn given(&self, key: &str) -> Value {
        match self.changes.get(key) {
            Some(Value::Object(changed)) if is_collection(key) => {
                let mut entries = self.base[key].as_object().cloned().unwrap_or_default();
                entries.extend(changed.clone());
                entries.retain(|_, entry| !entry.is_null());
                Value::Object(entries)
            }
            changed => changed.unwrap_or(&self.base[key]).clone(),
        }
    }

    fn with_preset(&self, key: &str) -> Value {
        let given = self.given(key);
        if key == "weather" && !(given.is_null() && self.given("sky").is_null()) {
            return json!(self.weather().0);
        }
        if key != "render" {
            return given;
        }
        let quality = serde_json::from_value::<Quality>(self.given("quality")).unwrap_or_default();
        let mut render = quality.preset();
        if serde_json::from_value(given["mode"].clone()).is_ok_and(|mode: super::Mode| mode != super::Mode::Raster) {
            render["samples"] = quality.paths().into();
        }
        if !given.is_null() {
            RULES.child(key).expect("a scene has `render`").merge(&mut render, &given);
        }
        render
    }

    /// The value that a setting has, defaults included; null if it has none.
    pub fn get(&self, path: &KeyPath) -> Result<Value, Fault> {
        RULES.find(path)?;
        let (depth, value) = match &path.0[..] {
            [key, name, ..] if is_collection(key) => {
                let changed = self.changes.get(key).and_then(|entries| entries.get(name));
                (2, changed.unwrap_or(&self.base[key][name]).clone())
            }
            keys => (1, self.with_preset(&keys[0])),
        };
        let (unit, inside) = path.0.split_at(depth);
        let value = RULES.find(&KeyPath(unit.to_vec()))?.with_defaults(value);
        Ok(KeyPath(inside.to_vec()).find(&value).cloned().unwrap_or_default())
    }

    /// Reads a setting whose path and type are known to be right.
    pub fn read<T: DeserializeOwned>(&self, key: &str) -> T {
        typed(self.get(&KeyPath::of(&[key])).expect("a known setting"))
    }
}

fn is_collection(key: &str) -> bool {
    RULES.child(key).is_some_and(|rule| rule.entries().is_some())
}

/// Reads a value that the rules have passed.
pub fn typed<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).expect("the rules accept only what the types can read")
}

/// Turns settings into a [`Scene`], reading the collections of their base only once.
pub struct Resolver {
    settings: Settings,
    base: Scene,
    labels: Vec<String>,
    classes: IndexSet<String>,
}

impl Resolver {
    pub fn new(frozen: &Settings) -> Self {
        let collections = frozen.base.as_object().into_iter().flatten().filter(|(key, _)| is_collection(key));
        let base: Scene = typed(collections.map(|(key, entries)| (key.clone(), entries.clone())).collect());
        let labels = Scene { scatter: base.scatter.clone(), ..typed(frozen.of_land()) }.labels();
        let has_ground = frozen.read::<super::Ground>("ground").enabled;
        let classes = base.class_names(&labels[usize::from(!has_ground)..]);
        Self { settings: frozen.clone(), base, labels, classes }
    }

    fn without_collections<'a>(
        &self,
        mut changes: Changes,
        edits: impl IntoIterator<Item = &'a Edit>,
    ) -> (Scene, Settings) {
        let moved = std::mem::take(&mut changes.moved);
        let mut settings = self.settings.with_changes(changes);
        settings.apply_all(edits);
        let keys = settings.base.as_object().into_iter().flat_map(Map::keys).chain(settings.changes.keys());
        let keys: IndexSet<_> = keys.map(String::as_str).chain(["render", "weather"]).collect();
        let plain =
            keys.into_iter().filter(|key| !is_collection(key)).map(|key| (key.to_string(), settings.with_preset(key)));
        (Scene { time: settings.time, moved, ..typed(plain.filter(|(_, value)| !value.is_null()).collect()) }, settings)
    }

    /// As [`Self::scene`], but with empty collections.
    pub fn outdoors<'a>(&self, changes: Changes, edits: impl IntoIterator<Item = &'a Edit>) -> Scene {
        self.without_collections(changes, edits).0
    }

    /// The scene that `changes` and then `edits` make of the base.
    pub fn scene<'a>(&self, changes: Changes, edits: impl IntoIterator<Item = &'a Edit>) -> Scene {
        let (plain, mut settings) = self.without_collections(changes, edits);
        Scene {
            objects: patched(&self.base.objects, settings.changes.remove("objects")),
            lights: patched(&self.base.lights, settings.changes.remove("lights")),
            probes: patched(&self.base.probes, settings.changes.remove("probes")),
            decals: patched(&self.base.decals, settings.changes.remove("decals")),
            emitters: patched(&self.base.emitters, settings.changes.remove("emitters")),
            water: patched(&self.base.water, settings.changes.remove("water")),
            scatter: patched(&self.base.scatter, settings.changes.remove("scatter")),
            graphs: patched(&self.base.graphs, settings.changes.remove("graphs")),
            overlays: patched(&self.base.overlays, settings.changes.remove("overlays")),
            cameras: patched(&self.base.cameras, settings.changes.remove("cameras")),
            lidars: patched(&self.base.lidars, settings.changes.remove("lidars")),
            ..plain
        }
        .through_sensor()
    }

    /// As [`Self::outdoors`], but with the emitters and the objects that carry them.
    pub fn emitting<'a>(&self, changes: Changes, edits: impl IntoIterator<Item = &'a Edit>) -> Scene {
        let (mut scene, mut settings) = self.without_collections(changes, edits);
        scene.emitters = patched(&self.base.emitters, settings.changes.remove("emitters"));
        scene.water = patched(&self.base.water, settings.changes.remove("water"));
        scene.graphs = patched(&self.base.graphs, settings.changes.remove("graphs"));
        let mut wanted: Vec<_> = scene.emitters.values().filter_map(|emitter| emitter.parent.clone()).collect();
        while let Some(name) = wanted.pop() {
            let changed = settings.changes.get("objects").and_then(|objects| objects.get(&name));
            let object = changed.map_or_else(|| self.base.objects.get(&name).cloned(), |entry| typed(entry.clone()));
            if let Some(object) = object.filter(|_| !scene.objects.contains_key(&name)) {
                wanted.extend(object.parent.clone());
                scene.objects.insert(name, object);
            }
        }
        scene
    }

    /// The id of each of the scene's objects, and then of its [`Scene::labels`]. Objects of the base count from 1, then
    /// come its labels, then what was added later. A removed object keeps its number, so ids hold across frames.
    pub fn object_ids(&self, changes: &Changes, scene: &Scene) -> Vec<u32> {
        let changed = changes.settings.get("objects").and_then(Value::as_object).into_iter().flat_map(Map::keys);
        let (labels, later) = (scene.labels(), changed.chain(scene.objects.keys()).map(Ok));
        let first = self.base.objects.keys().map(Ok).chain(self.labels.iter().map(Err));
        let order: IndexSet<_> = first.chain(later).chain(labels.iter().map(Err)).collect();
        let id = |name| order.get_index_of(&name).map_or(0, |index| index as u32 + 1);
        scene.objects.keys().map(Ok).chain(labels.iter().map(Err)).map(id).collect()
    }

    /// `ids` are its [`Self::object_ids`].
    pub fn classes(&self, scene: &Scene, ids: &[u32]) -> Result<Classes, Fault> {
        Classes::new(scene, &self.classes, ids)
    }
}

fn patched<T: DeserializeOwned>(base: &IndexMap<String, Arc<T>>, changed: Option<Value>) -> IndexMap<String, Arc<T>> {
    let mut entries = base.clone();
    if let Some(Value::Object(changed)) = changed {
        entries.retain(|name, _| changed.get(name).is_none_or(|entry| !entry.is_null()));
        entries.extend(changed.into_iter().filter(|(_, entry)| !entry.is_null()).map(|(n, entry)| (n, typed(entry))));
    }
    entries
}

/// Where each setting was last written, for faults that show only once all layers are merged.
#[derive(Clone, Default)]
pub struct Origins(Arc<Mutex<HashMap<KeyPath, Origin>>>);

impl Origins {
    pub fn record(&self, path: &KeyPath, origin: &Origin) {
        let mut origins = self.0.lock().expect("no holder panics");
        origins.insert(path.clone(), origin.clone());
        for depth in 1..path.0.len() {
            origins.entry(KeyPath(path.0[..depth].to_vec())).or_insert_with(|| origin.clone());
        }
    }

    pub fn find(&self, path: &KeyPath) -> Option<Origin> {
        let origins = self.0.lock().expect("no holder panics");
        (1..=path.0.len()).rev().find_map(|depth| origins.get(&KeyPath(path.0[..depth].to_vec())).cloned())
    }

    pub fn explain(&self, fault: Fault) -> Error {
        Error::input(&fault).at(self.find(&fault.path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::Color;

    fn settings(edits: &[(&str, Value)]) -> Settings {
        let mut settings = Settings::default();
        for (path, value) in edits {
            settings.apply(&Edit::new(&KeyPath::parse(path).unwrap(), value.clone(), Path::new("/base")).unwrap());
            settings.freeze();
        }
        settings
    }

    fn scene(edits: &[(&str, Value)]) -> Scene {
        Resolver::new(&settings(edits)).scene(Changes::default(), [])
    }

    fn refusal(path: &str, value: Value) -> String {
        Edit::new(&KeyPath::parse(path).unwrap(), value, Path::new("")).unwrap_err().to_string()
    }

    #[test]
    fn maps_merge_deeply_and_null_removes() {
        let scene = scene(&[
            ("objects", json!({ "a": { "shape": "box", "material": { "color": "#fff" } }, "b": { "shape": "cone" } })),
            ("objects.a.material.roughness", json!(0.25)),
            ("objects.b", Value::Null),
        ]);
        assert_eq!(scene.objects.keys().collect::<Vec<_>>(), ["a"]);
        assert_eq!(scene.objects["a"].material.color, Some(Color::WHITE));
        assert_eq!(scene.objects["a"].material.roughness.unwrap().0, 0.25);
    }

    #[test]
    fn shorthands_expand_before_merging() {
        let environment = scene(&[("environment", json!("sky.hdr")), ("environment.rotation", json!(9))]).environment;
        assert_eq!(environment.unwrap().map.unwrap().0, Path::new("/base/sky.hdr"));
        let ao = scene(&[("render.ao", json!({ "steps": 9 })), ("render.ao", json!(false))]).render.ao;
        assert_eq!((ao.enabled, ao.steps), (false, 9));
    }

    #[test]
    fn the_preset_lies_under_every_other_layer() {
        let render = scene(&[("render.ao.radius", json!(2)), ("quality", json!("fast"))]).render;
        assert!(render.ao.enabled && !render.antialias);
        assert_eq!(render.shadows.resolution, 1024);
    }

    #[test]
    fn a_key_replaces_its_rivals() {
        let environment = scene(&[("environment.map", json!("a.hdr")), ("environment.color", json!([1, 1, 1]))]);
        assert_eq!(environment.environment.unwrap().map, None);
        assert!(refusal("environment", json!({ "map": "a.hdr", "color": "#fff" })).contains("together with `map`"));
    }

    #[test]
    fn get_sees_defaults_and_presets() {
        let settings = settings(&[("quality", json!("high")), ("objects.a.shape", json!("box"))]);
        let get = |path| settings.get(&KeyPath::parse(path).unwrap()).unwrap();
        assert_eq!([get("camera.fov"), get("render.samples")], [json!(40.0), json!(4)]);
        assert_eq!([get("objects.a.material.roughness"), get("objects.b.scale")], [json!(0.5), Value::Null]);
    }

    #[test]
    fn refusals_name_the_cause_and_the_nearest_name() {
        assert!(refusal("render.tonmap", json!("aces")).contains("did you mean `tonemap`"));
        assert!(refusal("render.tonemap", json!("acse")).contains("did you mean `aces`"));
        assert!(refusal("background", json!("transparant")).contains("did you mean `transparent`"));
        assert!(refusal("objects.a.material.roughness", json!(2)).contains("at most 1"));
        assert!(refusal("size", json!([64.5, 64])).contains("whole number"));
        assert!(refusal("render.exposure", json!({ "ev": 3 })).contains("`ev100`"));
        assert!(refusal("camera.position.x", json!(1)).contains("set it whole"));
    }
}
