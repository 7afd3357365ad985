//! Checks the names that a scene gives for things within a model.

use super::pose::clips_of;
use crate::assets::Model;
use crate::error::suggestion;
use crate::scene::{EVERY, Fault, KeyPath, Object, PartName};
use indexmap::IndexSet;

/// Finds a name that the model lacks.
pub fn check_names(name: &str, object: &Object, model: &Model) -> Result<(), Fault> {
    let fault = |path: &[&str], message: String| {
        let inside = path.iter().copied().filter(|key| !key.is_empty());
        Err(Fault::new(KeyPath::of(&Vec::from_iter(["objects", name].into_iter().chain(inside))), message))
    };
    let need = |path: &[&str], kind: &str, typed: &str, known: &IndexSet<&str>| match known.contains(typed) {
        true => Ok(()),
        false => {
            fault(path, format!("the model shows no {kind} `{typed}`{}", suggestion(typed, known.iter().copied())))
        }
    };
    let (materials, nodes) = (model.contents.material_names.iter().map(String::as_str).collect(), model.node_names());
    for typed in object.materials.keys() {
        need(&["materials", typed], "material", typed, &materials)?;
    }
    for typed in object.material_overlays.keys().filter(|typed| *typed != EVERY) {
        need(&["material_overlays", typed], "material", typed, &materials)?;
    }
    for (path, material) in object.named_materials() {
        material
            .base
            .iter()
            .try_for_each(|typed| need(&[&path[..], &["base"]].concat(), "material", typed, &materials))?;
    }
    for (typed, edit) in &object.parts {
        need(&["parts", typed], "node", typed, &nodes)?;
        if edit.reach.is_some() && model.tree.find(typed).is_some_and(|node| model.tree.lineage(node).count() < 3) {
            return fault(&["parts", typed, "reach"], "the node needs two joints above it".into());
        }
    }
    for (key, typed) in [("joints", &object.joints), ("joints_si", &object.joints_si)]
        .into_iter()
        .flat_map(|(key, all)| all.keys().map(move |it| (key, it)))
    {
        if !model.tree.joints().any(|joint| joint.name.eq_ignore_ascii_case(typed)) {
            let hint = suggestion(typed, model.tree.joints().map(|joint| joint.name.as_str()));
            return fault(&[key, typed], format!("the model has no joint `{typed}` that moves{hint}"));
        }
    }
    let targets = model.tree.nodes.iter().map(|node| node.morphs.len()).max().unwrap_or(0);
    for typed in object.morphs.keys().filter(|typed| !typed.parse().is_ok_and(|number: usize| number < targets)) {
        need(&["morphs", typed], "morph target", typed, &model.morph_names())?;
    }
    for (key, playback) in object.playbacks() {
        let path = key.map_or(["animation", ""], |key| ["animations", key]);
        if clips_of(model, key, playback).is_none() {
            let typed = match &playback.clip {
                Some(PartName::Number(number)) => number.to_string(),
                Some(PartName::Node(typed)) => typed.clone(),
                None => key.map_or(EVERY.into(), String::clone),
            };
            let hint = suggestion(&typed, model.clips.iter().map(|clip| clip.name.as_str()));
            return fault(&path, format!("the model has no clip `{typed}`{hint}"));
        }
        playback.under.iter().try_for_each(|typed| need(&[path[0], path[1], "under"], "node", typed, &nodes))?;
    }
    Ok(())
}
