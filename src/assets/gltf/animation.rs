//! glTF animations, and those that point into materials, cameras and lights (`KHR_animation_pointer`).

use super::document::{Document, Parsed};
use super::fixtures;
use super::materials::{self, field};
use crate::assets::Looks;
use crate::assets::clips::{Animated, Channel, Clip, Interpolation, Mix, Property};
use crate::assets::maps::Maps;
use crate::assets::nodes::Node;
use gltf::json::Index;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const POINTED: [&str; 3] = ["/materials/", "/cameras/", "/extensions/KHR_lights_punctual/lights/"];

/// None if it is nothing that cavok shows.
fn target_of(given: &Value, nodes: &[Node]) -> Parsed<Option<Animated>> {
    let pointer = match given["extensions"]["KHR_animation_pointer"]["pointer"].as_str() {
        Some(pointer) => pointer.to_string(),
        None if given["node"].is_null() => return Ok(None),
        None => format!("/nodes/{}/{}", given["node"], given["path"].as_str().unwrap_or_default()),
    };
    let Some((node, path)) = pointer.strip_prefix("/nodes/").and_then(|rest| rest.split_once('/')) else {
        return Ok(POINTED.iter().any(|start| pointer.starts_with(start)).then_some(Animated::Pointer(pointer)));
    };
    let node = node.parse().ok().filter(|node| *node < nodes.len()).ok_or(format!("node {node} does not exist"))?;
    let property = match path {
        "translation" => Property::Translation,
        "rotation" => Property::Rotation,
        "scale" => Property::Scale,
        "weights" => Property::Weights,
        "extensions/KHR_node_visibility/visible" => Property::Visible,
        _ => return Ok(None),
    };
    Ok(Some(Animated::Node(node, property)))
}

fn channel(document: &Document, sampler: &Value, target: Animated) -> Parsed<Channel> {
    let read = |key: &str| document.numbers(Index::new(field(sampler, key, u32::MAX)?));
    let (times, values) = (read("input")?, read("output")?);
    let (interpolation, parts) = match sampler["interpolation"].as_str() {
        Some("STEP") => (Interpolation::Step, 1),
        Some("CUBICSPLINE") => (Interpolation::Cubic, 3),
        _ => (Interpolation::Linear, 1),
    };
    if !times.iter().chain(&values).all(|number| number.is_finite()) || !times.is_sorted() {
        return Err("its times fall, or a key is not a finite number".into());
    }
    let width = match target {
        Animated::Node(_, Property::Translation | Property::Scale) => 3,
        Animated::Node(_, Property::Rotation) => 4,
        _ => values.len() / (parts * times.len()).max(1),
    };
    if values.is_empty() || values.len() != width * parts * times.len() {
        return Err(format!("it has {} numbers for {} keys", values.len(), times.len()));
    }
    Ok(Channel { target, interpolation, times, values })
}

pub fn clips(document: &Document, nodes: &mut [Node], maps: &mut Maps) -> Parsed<Vec<Clip>> {
    let mut clips = Vec::new();
    for (index, given) in document.plain["animations"].as_array().into_iter().flatten().enumerate() {
        let (name, mut channels) = (given["name"].as_str().map_or(index.to_string(), String::from), Vec::new());
        for (number, wiring) in given["channels"].as_array().into_iter().flatten().enumerate() {
            let fault = |cause| format!("animation `{name}`, channel {number}: {cause}");
            let Some(target) = target_of(&wiring["target"], nodes).map_err(fault)? else {
                if !wiring["target"]["extensions"].is_null() {
                    maps.warn(
                        "ignored-extension",
                        format!("the animation `{name}` moves a property that is not shown"),
                    );
                }
                continue;
            };
            if let Animated::Node(node, Property::Translation | Property::Rotation | Property::Scale) = target
                && let Some(matrix) = nodes[node].matrix.take()
            {
                let rest = &mut nodes[node].rest;
                (rest.scale, rest.rotation, rest.translation) = matrix.to_scale_rotation_translation();
            }
            let sampler = &given["samplers"][field(wiring, "sampler", usize::MAX).map_err(fault)?];
            channels.push(channel(document, sampler, target).map_err(fault)?);
        }
        clips.push(Clip { name, channels });
    }
    Ok(clips)
}

pub fn pointers(clips: &[Clip]) -> impl Iterator<Item = &String> {
    let targets = clips.iter().flat_map(|clip| &clip.channels).map(|channel| &channel.target);
    targets.filter_map(|target| if let Animated::Pointer(pointer) = target { Some(pointer) } else { None })
}

/// The parts of a file that pointers reach. A pose changes a copy, and reads it again.
#[derive(Serialize, Deserialize)]
pub struct Pointed {
    pub root: Value,
    /// Of each of the model's materials, its index in the file.
    pub materials: Vec<Option<usize>>,
}

/// The value at a pointer. Keys that are left at their defaults are made on the way.
fn reach<'a>(root: &'a mut Value, pointer: &str) -> Option<&'a mut Value> {
    pointer.split('/').skip(1).try_fold(root, |owner, key| match owner {
        Value::Array(items) => items.get_mut(key.parse::<usize>().ok()?),
        Value::Object(_) | Value::Null => Some(&mut owner[key]),
        _ => None,
    })
}

impl Pointed {
    pub fn pose(&self, mix: &Mix, looks: &mut Looks) -> Parsed<()> {
        let mut root = self.root.clone();
        for (target, votes) in &mix.0 {
            let Animated::Pointer(pointer) = target else { continue };
            let Some(value) = reach(&mut root, pointer) else { continue };
            let rest = Vec::deserialize(&*value).ok().or(value.as_f64().map(|number| vec![number]));
            let numbers = votes.settle(rest.as_deref().unwrap_or(votes.first()));
            *value = if let [number] = numbers[..] { json!(number) } else { json!(numbers) };
        }
        for (material, index) in looks.materials.iter_mut().zip(&self.materials) {
            index.map_or(Ok(()), |index| materials::read_numbers(material, &root["materials"][index]))?;
        }
        (looks.lenses, looks.lamps) = (fixtures::lenses(&root)?, fixtures::lamps(&root)?);
        Ok(())
    }
}
