//! Checks of lights, probes, decals and emitters.

use super::check::{fault, mistyped};
use super::{Emitter, Fault, Light, LightType, Probe, ProbeType, Scene};
use std::collections::HashSet;

pub const MAX_DIRECTIONAL_LIGHTS: usize = 4;
pub const MAX_LOCAL_LIGHTS: usize = 32_768;
const MAX_PARTICLES: usize = 200_000;
const MAX_PROBES: usize = 32;
const MAX_DECALS: usize = 16_384;
const MAX_IMAGES: usize = 128;

/// `keys` says of each whether it is given, and whether it applies.
fn check_keys(path: [&str; 2], keys: &[(&str, bool, bool)], what: impl FnOnce() -> String) -> Result<(), Fault> {
    match keys.iter().find(|(_, given, applies)| *given && !applies) {
        Some((key, ..)) => fault(&[path[0], path[1], key], format!("does not apply to {}", what().to_lowercase())),
        None => Ok(()),
    }
}

fn check_direction(path: [&str; 2], direction: Option<[f64; 3]>) -> Result<(), Fault> {
    match direction == Some([0.0; 3]) {
        true => fault(&[path[0], path[1], "direction"], "a direction cannot be all zeros"),
        false => Ok(()),
    }
}

fn check_light(scene: &Scene, name: &str, light: &Light) -> Result<(), Fault> {
    use LightType::{Directional, Point, Rectangle, Sphere, Spot};
    let Some(kind) = light.r#type else {
        let hint = mistyped(name, scene.lights.keys());
        let types = "directional, point, spot, rectangle or sphere";
        return fault(&["lights", name], format!("a light needs a `type`: {types}{hint}"));
    };
    let (local, aimed) = (kind != Directional, matches!(kind, Spot | Rectangle));
    let turns = aimed || kind == Point && light.texture.is_some();
    let keys = [
        ("position", light.position.is_some(), local),
        ("range", light.range.is_some(), local),
        ("visible_range", light.visible_range.is_some(), local),
        ("glare", light.glare.is_some(), local),
        ("direction", light.direction.is_some(), turns || !local),
        ("target", light.target.is_some(), turns),
        ("roll", light.roll.is_some(), turns),
        ("inner_angle", light.inner_angle.is_some(), kind == Spot),
        ("outer_angle", light.outer_angle.is_some(), kind == Spot),
        ("beam", light.beam.is_some(), kind == Spot),
        ("texture", light.texture.is_some(), matches!(kind, Point | Spot)),
        ("luminance", light.luminance.is_some(), matches!(kind, Rectangle | Sphere)),
        ("radius", light.radius.is_some(), local && kind != Rectangle),
        ("size", light.size.is_some(), kind == Rectangle),
        ("angle", light.angle.is_some(), !local),
    ];
    check_keys(["lights", name], &keys, || format!("a {kind:?} light"))?;
    if light.inner_angle.is_some_and(|inner| inner > light.outer_degrees()) {
        return fault(&["lights", name, "inner_angle"], "must not exceed `outer_angle`");
    }
    check_direction(["lights", name], light.direction)
}

fn check_probe(scene: &Scene, name: &str, probe: &Probe) -> Result<(), Fault> {
    let Some(kind) = probe.r#type else {
        let hint = mistyped(name, scene.probes.keys());
        return fault(&["probes", name], format!("a probe needs a `type`: reflection, light, sky or ambient{hint}"));
    };
    let (mirrors, sized) = (kind == ProbeType::Reflection, probe.size.is_some());
    let keys = [
        ("spacing", probe.spacing.is_some(), matches!(kind, ProbeType::Light | ProbeType::Sky)),
        ("eye", probe.eye.is_some(), mirrors && sized),
        ("count", probe.count.is_some(), mirrors && !sized),
        ("position", probe.position.is_some(), sized),
        ("rotation", probe.rotation.is_some(), sized),
    ];
    check_keys(["probes", name], &keys, || format!("a {kind:?} probe with {} `size`", if sized { "a" } else { "no" }))
}

fn check_emitter(scene: &Scene, name: &str, emitter: &Emitter) -> Result<(), Fault> {
    if emitter.r#type.is_none() {
        let hint = mistyped(name, scene.emitters.keys());
        return fault(&["emitters", name], format!("an emitter needs a `type`: smoke, steam, dust or sparks{hint}"));
    }
    let keys = [("sprite", emitter.sprite.is_some(), emitter.texture.is_some())];
    check_keys(["emitters", name], &keys, || "an emitter with no `texture`".into())?;
    check_direction(["emitters", name], emitter.direction)
}

pub fn check(scene: &Scene) -> Result<(), Fault> {
    scene.lights.iter().try_for_each(|(name, light)| check_light(scene, name, light))?;
    scene.probes.iter().try_for_each(|(name, probe)| check_probe(scene, name, probe))?;
    scene.emitters.iter().try_for_each(|(name, emitter)| check_emitter(scene, name, emitter))?;
    if let Some((name, _)) = scene.decals.iter().find(|(_, decal)| decal.angle_fade[0] > decal.angle_fade[1]) {
        return fault(&["decals", name, "angle_fade"], "must start before it ends");
    }
    let local = scene.lights.values().filter(|light| light.r#type != Some(LightType::Directional)).count();
    let outdoors = scene.weather.is_some();
    let particles = scene.emitters.values().map(|emitter| emitter.emission()).map(|each| each.rate * each.lifetime);
    let counts = [
        (
            "lights",
            scene.lights.len() - local + usize::from(outdoors),
            MAX_DIRECTIONAL_LIGHTS,
            if outdoors { "directional lights, with the sun," } else { "directional lights" },
        ),
        ("lights", local, MAX_LOCAL_LIGHTS, "lamps"),
        ("probes", scene.probes.len(), MAX_PROBES, "probes"),
        ("decals", scene.decals.len(), MAX_DECALS, "decals"),
        (
            "decals",
            scene.slide_files().collect::<HashSet<_>>().len(),
            MAX_IMAGES,
            "images of lights, decals and emitters",
        ),
        ("emitters", particles.sum::<f64>() as usize, MAX_PARTICLES, "particles (`rate` times `lifetime`)"),
    ];
    match counts.iter().find(|(_, count, limit, _)| count > limit) {
        Some((key, count, limit, what)) => fault(&[key], format!("{count} {what} exceed the limit of {limit}")),
        None => Ok(()),
    }
}
