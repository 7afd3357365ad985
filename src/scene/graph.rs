//! Function graphs as settings: the nodes and their keys. `graph/nodes.rs` has what they compute.

use super::{Fault, FilePath, KeyPath, Rule, Scene};
use crate::error::suggestion;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use serde_with_macros::skip_serializing_none;
use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

pub const INPUTS: [&str; 14] = [
    "x",
    "y",
    "z",
    "position",
    "time",
    "altitude",
    "slope",
    "aspect",
    "hollow",
    "shore",
    "base",
    "aerial",
    "color",
    "roughness",
];
/// Of named graphs within one another.
const MAX_NESTING: usize = 16;

/// The names of nodes, and their keys with defaults. Null marks a key that must be given.
static NODES: LazyLock<Vec<(&str, Value)>> = LazyLock::new(|| {
    let summed = |octaves: u32, more: Value| {
        let mut keys = json!({ "size": null, "seed": 0, "octaves": octaves, "gain": 0.5, "lacunarity": 2 });
        keys.as_object_mut().into_iter().for_each(|keys| keys.extend(more.as_object().cloned().unwrap_or_default()));
        keys
    };
    let picture = json!({ "file": null, "size": null, "center": [0, 0], "repeat": false });
    let groups = [
        ("noise", json!({ "size": null, "seed": 0, "type": "gradient" })),
        ("fbm ridged multifractal", summed(8, json!({ "type": "gradient" }))),
        ("erode", summed(6, json!({ "input": null, "depth": 0.12 }))),
        ("warp", summed(3, json!({ "input": null, "amount": null }))),
        ("shift", json!({ "input": null, "by": null })),
        ("add subtract multiply divide power min max", json!({ "a": null, "b": null })),
        ("abs floor sqrt sin cos", json!({ "input": null })),
        ("clamp smoothstep mix", json!({ "input": null, "from": 0, "to": 1 })),
        ("curve gradient", json!({ "input": null, "points": null, "smooth": false })),
        ("channel", json!({ "input": null, "index": null })),
        ("distance", json!({ "center": [0, 0] })),
        ("image", json!({ "file": null, "size": null, "center": [0, 0], "repeat": false, "channel": "color" })),
        ("heightmap", picture),
        ("use", json!({ "name": null, "set": {} })),
        ("region", json!({ "input": null, "center": [0, 0], "radius": null, "edge": null, "set": null })),
    ];
    groups.iter().flat_map(|(names, keys)| names.split(' ').map(|name| (name, keys.clone()))).collect()
});

static BUILT_IN: LazyLock<Map<String, Value>> = LazyLock::new(|| {
    let all = super::parse_json(include_str!("../../data/landforms.jsonc")).and_then(|all| all.as_object().cloned());
    let checked = |(name, graph)| (name, normalize(graph, Path::new("")).expect("the landforms are graphs"));
    all.expect("the landforms are a map").into_iter().map(checked).collect()
});

/// A number, a colour, the name of an input or of one of `graphs`, or a map with a `node`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Graph(pub Value);

impl JsonSchema for Graph {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Graph".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["number", "string", "array", "object"], "format": "graph" })
    }
}

/// Graphs that take the place of a material's values. They can read its `color` and `roughness`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MaterialGraphs {
    pub color: Option<Graph>,
    pub roughness: Option<Graph>,
    pub metallic: Option<Graph>,
}

impl MaterialGraphs {
    pub fn all(&self) -> impl Iterator<Item = (&'static str, &Graph)> {
        let all = [("color", &self.color), ("roughness", &self.roughness), ("metallic", &self.metallic)];
        all.into_iter().filter_map(|(key, graph)| Some((key, graph.as_ref()?)))
    }
}

pub fn node_names() -> impl Iterator<Item = &'static str> {
    NODES.iter().map(|(name, _)| *name)
}

pub fn named_graph<'a>(scene: &'a Scene, name: &str) -> Option<&'a Value> {
    scene.graphs.get(name).map(|graph| &graph.0).or_else(|| BUILT_IN.get(name))
}

fn normalize_key(node: &str, key: &str, value: Value, folder: &Path) -> Result<Value, String> {
    let plain = |schema: Value| {
        let rule: Rule = serde_json::from_value(schema).expect("a schema");
        rule.normalize(value.clone(), folder).map_err(|fault| fault.message)
    };
    let pair = |items: Value| plain(json!({ "type": "array", "minItems": 2, "maxItems": 2, "items": items }));
    match key {
        "file" => plain(json!({ "type": "string", "format": "path" })),
        "name" => plain(json!({ "type": "string" })),
        "repeat" | "smooth" => plain(json!({ "type": "boolean" })),
        "type" => plain(json!({ "enum": ["gradient", "value", "cellular", "cracks", "cells"] })),
        "channel" => plain(json!({ "enum": ["color", "red", "green", "blue", "alpha"] })),
        "center" => pair(json!({ "type": "number" })),
        "size" if matches!(node, "image" | "heightmap") => pair(json!({ "type": "number", "exclusiveMinimum": 0 })),
        "set" => plain(json!({ "type": "object", "additionalProperties": { "format": "graph" } })),
        "points" => {
            let point = json!({ "type": "array", "minItems": 2, "maxItems": 2, "items": { "format": "graph" } });
            let points = plain(json!({ "type": "array", "minItems": 1, "maxItems": 256, "items": point }))?;
            let places: Option<Vec<_>> =
                points.as_array().into_iter().flatten().map(|point| point[0].as_f64()).collect();
            let rising = places.is_some_and(|places| places.is_sorted_by(|a, b| a < b));
            rising.then_some(points).ok_or("each point is [number, value], and the numbers must rise".into())
        }
        _ => normalize(value, folder),
    }
}

/// Checks a graph's form, and fills in its defaults.
pub fn normalize(graph: Value, folder: &Path) -> Result<Value, String> {
    let mut given = match graph {
        Value::Number(_) => return Ok(graph),
        Value::String(text) if text.starts_with('#') => {
            return crate::color::parse_hex(&text).map(|rgb| json!(rgb)).ok_or(format!("`{text}` is not a colour"));
        }
        Value::String(_) => return Ok(graph),
        Value::Array(parts) if parts.len() == 3 => {
            return parts.into_iter().map(|part| normalize(part, folder)).collect();
        }
        Value::Object(given) => given,
        other => return Err(format!("expected a number, a colour, a name or a map with a `node`, found {other}")),
    };
    let name = given.shift_remove("node").and_then(|name| name.as_str().map(String::from));
    let name = name.ok_or("a map in a graph needs a `node`, such as \"fbm\"")?;
    let Some((_, Value::Object(keys))) = NODES.iter().find(|(own, _)| *own == name) else {
        return Err(format!("there is no node `{name}`{}", suggestion(&name, node_names())));
    };
    if let Some(key) = given.keys().find(|key| !keys.contains_key(*key)) {
        return Err(format!(
            "the node `{name}` has no key `{key}`{}",
            suggestion(key, keys.keys().map(String::as_str))
        ));
    }
    let mut checked = json!({ "node": name });
    for (key, default) in keys {
        let value = given.shift_remove(key).filter(|value| !value.is_null()).unwrap_or_else(|| default.clone());
        if value.is_null() {
            return Err(format!("the node `{name}` needs `{key}`"));
        }
        let blame = |cause: String| {
            if cause.contains("node `") { cause } else { format!("`{key}` of the node `{name}`: {cause}") }
        };
        checked[key] = normalize_key(&name, key, value, folder).map_err(blame)?;
    }
    Ok(checked)
}

/// Gives each name that a graph holds, and whether it is a file's.
fn visit<'a>(graph: &'a Value, found: &mut impl FnMut(&'a str, bool)) {
    match graph {
        Value::String(name) => found(name, false),
        Value::Array(parts) => parts.iter().for_each(|part| visit(part, found)),
        Value::Object(keys) => keys.iter().for_each(|(key, value)| match (key.as_str(), value) {
            ("node" | "type" | "channel", _) => {}
            ("file", Value::String(file)) => found(file, true),
            ("set", Value::Object(set)) => set.iter().for_each(|(name, value)| {
                found(name, false);
                visit(value, found);
            }),
            _ => visit(value, found),
        }),
        _ => {}
    }
}

impl Scene {
    /// Every graph, with its setting.
    fn all_graphs(&self) -> Vec<(Vec<&str>, &Graph)> {
        let mut all: Vec<_> = self.graphs.iter().map(|(name, graph)| (vec!["graphs", name], &**graph)).collect();
        for (name, object) in &self.objects {
            for (path, graphs) in object.named_materials().filter_map(|(path, it)| Some((path, it.graphs.as_ref()?))) {
                let path = ["objects", name].into_iter().chain(path.into_iter().filter(|key| !key.is_empty()));
                all.extend(graphs.all().map(|(key, graph)| (path.clone().chain(["graphs", key]).collect(), graph)));
            }
        }
        for (name, scatter) in &self.scatter {
            all.extend(scatter.rules.mask.iter().map(|mask| (vec!["scatter", name, "mask"], mask)));
            let graphs = scatter.material.graphs.iter().flat_map(MaterialGraphs::all);
            all.extend(graphs.map(|(key, graph)| (vec!["scatter", name, "material", "graphs", key], graph)));
        }
        if let Some(terrain) = &self.terrain {
            all.extend(terrain.shape.iter().map(|shape| (vec!["terrain", "shape"], shape)));
            all.extend(terrain.graphs.all().map(|(key, graph)| (vec!["terrain", "graphs", key], graph)));
            let layers = terrain.layers.iter();
            all.extend(
                layers
                    .filter_map(|(name, it)| Some((vec!["terrain", "layers", name, "mask"], it.rules.mask.as_ref()?))),
            );
        }
        all
    }

    pub fn graph_files(&self) -> Vec<FilePath> {
        let mut files = Vec::new();
        for (_, graph) in self.all_graphs() {
            visit(&graph.0, &mut |name, is_file| files.extend(is_file.then(|| FilePath(name.into()))));
        }
        files
    }

    /// The named graphs, the files and the time that some graphs depend on.
    pub fn reached_from<'a>(&'a self, graphs: impl Iterator<Item = &'a Graph>) -> Map<String, Value> {
        let (mut open, mut reached) = (Vec::from_iter(graphs.map(|graph| &graph.0)), Map::new());
        while let Some(graph) = open.pop() {
            visit(graph, &mut |name, is_file| {
                let inner = named_graph(self, name).filter(|_| !is_file);
                let value = match name {
                    _ if is_file => json!(crate::text::stamp(name.as_ref())),
                    "time" => json!(self.time),
                    _ => json!(inner),
                };
                let is_new = reached.insert(name.into(), value).is_none();
                open.extend(inner.filter(|_| is_new));
            });
        }
        reached
    }

    pub fn has_graphs(&self) -> bool {
        !self.all_graphs().is_empty()
    }
}

/// How deeply named graphs nest within one. `chain` has those that led here.
fn nesting<'a>(
    scene: &'a Scene,
    graph: &'a Value,
    chain: &mut Vec<&'a str>,
    known: &mut HashMap<&'a str, usize>,
) -> Result<usize, String> {
    let (mut names, mut deepest) = (Vec::new(), 0);
    visit(graph, &mut |name, is_file| names.extend((!is_file && !INPUTS.contains(&name)).then_some(name)));
    for name in names {
        if let Some(start) = chain.iter().position(|own| *own == name) {
            return Err(format!("graphs form a cycle: {} -> {name}", chain[start..].join(" -> ")));
        }
        let all = scene.graphs.keys().chain(BUILT_IN.keys()).map(String::as_str).chain(INPUTS);
        let inner = named_graph(scene, name)
            .ok_or_else(|| format!("there is no graph or input `{name}`{}", suggestion(name, all)))?;
        if !known.contains_key(name) && chain.len() <= MAX_NESTING {
            chain.push(name);
            let depth = nesting(scene, inner, chain, known)?;
            known.extend(chain.pop().map(|name| (name, depth + 1)));
        }
        deepest = deepest.max(known.get(name).copied().unwrap_or(usize::MAX));
        if deepest > MAX_NESTING {
            return Err(format!("named graphs nest more than {MAX_NESTING} deep"));
        }
    }
    Ok(deepest)
}

pub fn check_graphs(scene: &Scene) -> Result<(), Fault> {
    if let Some(name) = scene.graphs.keys().find(|name| INPUTS.contains(&name.as_str()) || name.starts_with('#')) {
        return Err(Fault::new(
            KeyPath::of(&["graphs", name]),
            "this name stands for an input or a colour; choose another",
        ));
    }
    let mut known = HashMap::new();
    for (path, graph) in scene.all_graphs() {
        nesting(scene, &graph.0, &mut Vec::new(), &mut known).map_err(|cause| Fault::new(KeyPath::of(&path), cause))?;
    }
    Ok(())
}
