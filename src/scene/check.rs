//! Checks that need the whole merged scene: names that refer to others, and keys that do not apply.

use super::check_objects::check_object;
use super::{Fault, Focus, KeyPath, Scene, Target};
use crate::error::{nearest, suggestion};
use std::collections::HashSet;

const MAX_CLOUD_LAYERS: usize = 16;
const MAX_FOG_VOLUMES: usize = 64;
const MAX_PARENTS: usize = 256;

pub(super) fn fault<T>(path: &[&str], message: impl Into<String>) -> Result<T, Fault> {
    Err(Fault::new(KeyPath::of(path), message))
}

pub fn check(scene: &Scene) -> Result<(), Fault> {
    let references = references(scene);
    for (path, name) in &references {
        if !scene.objects.contains_key(*name) {
            let hint = suggestion(name, scene.objects.keys().map(String::as_str));
            return fault(path, format!("there is no object `{name}`{hint}"));
        }
    }
    let referenced: HashSet<&str> = references.iter().map(|(_, name)| *name).collect();
    for (name, object) in &scene.objects {
        if !object.has_form() && object.helper.is_none() && !referenced.contains(name.as_str()) {
            let hint = mistyped(name, scene.objects.keys());
            return fault(
                &["objects", name],
                format!("an object needs a `model`, a `shape`, a `mesh` or children{hint}"),
            );
        }
        check_object(name, object)?;
        super::check_sensors::check_helper(name, object, scene)?;
        let parents = std::iter::successors(Some(object), |child| scene.objects.get(child.parent.as_ref()?));
        if parents.take(MAX_PARENTS + 1).count() > MAX_PARENTS {
            return fault(&["objects", name, "parent"], format!("parents form a cycle, or a chain over {MAX_PARENTS}"));
        }
    }
    scene.overlays.iter().try_for_each(|(name, overlay)| overlay.check(name))?;
    super::check_lights::check(scene)?;
    super::check_land(scene)?;
    check_weather(scene)?;
    super::check_effects::check(scene)?;
    super::check_sensors::check(scene)
}

fn check_weather(scene: &Scene) -> Result<(), Fault> {
    let (Some(weather), sky) = (&scene.weather, scene.sky.clone().unwrap_or_default()) else { return Ok(()) };
    if let Some((key, message)) = sky.fault() {
        return fault(&["sky", key], message);
    }
    if let Some(Err(message)) = weather.metar.as_ref().map(|metars| crate::weather::check_playback(metars, &sky)) {
        return fault(&["weather", "metar"], message);
    }
    if let Some((name, _)) = weather.clouds.iter().find(|(_, layer)| layer.genus.is_none()) {
        let genera = schemars::schema_for!(super::Genus).to_value();
        let hint = suggestion(name, genera["enum"].as_array().into_iter().flatten().filter_map(|genus| genus.as_str()));
        return fault(&["weather", "clouds", name], format!("a layer needs a `genus`, or the name of one{hint}"));
    }
    if weather.clouds.len() > MAX_CLOUD_LAYERS {
        return fault(&["weather", "clouds"], format!("more than {MAX_CLOUD_LAYERS} layers"));
    }
    if weather.fog.volumes.len() > MAX_FOG_VOLUMES {
        return fault(&["weather", "fog", "volumes"], format!("more than {MAX_FOG_VOLUMES} volumes"));
    }
    Ok(())
}

/// A hint for an entry that a mistyped path created by accident.
pub(super) fn mistyped<'a>(name: &str, names: impl Iterator<Item = &'a String>) -> String {
    let others = names.map(String::as_str).filter(|other| *other != name);
    nearest(name, others).map(|other| format!("; did you mean `{other}`?")).unwrap_or_default()
}

/// Every setting that names an object.
fn references(scene: &Scene) -> Vec<(Vec<&str>, &str)> {
    fn aimed(target: &Option<Target>) -> Option<&String> {
        if let Some(Target::Object(name)) = target { Some(name) } else { None }
    }
    let named = scene.cameras.iter().map(|(name, camera)| (vec!["cameras", name], &**camera));
    let of_cameras = named.chain([(vec!["camera"], &scene.camera)]).flat_map(|(path, camera)| {
        let keys = [
            ("target", aimed(&camera.target)),
            ("frame", camera.frame.as_ref()),
            ("focus", if let Some(Focus::Object(name)) = &camera.focus { Some(name) } else { None }),
            ("follow", camera.follow.as_ref().map(|follow| &follow.object)),
            ("from", camera.from.as_ref().map(|from| &from.object)),
            ("mount", camera.mount.as_ref().map(|mount| &mount.object)),
        ];
        keys.into_iter()
            .filter(|(_, object)| object.is_some())
            .map(move |(key, object)| ([&path[..], &[key]].concat(), object))
    });
    let of_lidars = scene
        .lidars
        .iter()
        .map(|(name, it)| (vec!["lidars", name, "mount"], it.mount.as_ref().map(|mount| &mount.object)));
    let parented = scene.objects.iter().filter(|(_, object)| object.parent.is_some());
    let of_objects = parented.map(|(name, object)| (vec!["objects", name, "parent"], object.parent.as_ref()));
    let of_lights = scene.lights.iter().flat_map(|(name, light)| {
        let keys =
            [("parent", light.parent.as_ref()), ("target", aimed(&light.target)), ("housing", light.housing.as_ref())];
        keys.into_iter()
            .filter(|(_, object)| object.is_some())
            .map(move |(key, object)| (vec!["lights", name, key], object))
    });
    let of_decals = scene.decals.iter().map(|(name, decal)| (vec!["decals", name, "parent"], decal.parent.as_ref()));
    let of_emitters = scene.emitters.iter().map(|(name, it)| (vec!["emitters", name, "parent"], it.parent.as_ref()));
    let of_overlays = scene.overlays.iter().flat_map(|(name, overlay)| {
        overlay.references().map(move |(key, object)| (vec!["overlays", name, key], Some(object)))
    });
    let parts = scene.objects.iter().flat_map(|(name, object)| object.parts.iter().map(move |part| (name, part)));
    let of_parts = parts.flat_map(|(name, (node, part))| {
        let looks = part.look_at.iter().map(|look| ("look_at", &look.target));
        let reaches = part.reach.iter().flat_map(|reach| [("reach", &reach.target), ("reach", &reach.pole)]);
        looks.chain(reaches).map(move |(key, target)| (vec!["objects", name, "parts", node, key], aimed(target)))
    });
    let masks =
        scene.render.passes.iter().map(|(name, pass)| (vec!["render", "passes", name, "objects"], &pass.objects));
    let masks = masks.chain([(vec!["render", "thermal", "objects"], &scene.render.thermal.objects)]);
    let of_masks = masks.flat_map(|(path, names)| names.iter().map(move |name| (path.clone(), Some(name))));
    let all = of_cameras
        .chain(of_masks)
        .chain(of_lidars)
        .chain(of_objects)
        .chain(of_parts)
        .chain(of_lights)
        .chain(of_overlays);
    all.chain(of_decals).chain(of_emitters).filter_map(|(path, name)| Some((path, name?.as_str()))).collect()
}
