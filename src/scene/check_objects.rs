//! Checks of one object: keys that do not apply to it, or that need others.

use super::check::fault;
use super::{EVERY, Fault, Material, MeshArrays, Object, Shape, Slot, SlotKind};
use crate::error::suggestion;

pub fn check_object(name: &str, object: &Object) -> Result<(), Fault> {
    let keys: &[&str] = match object.shape {
        Some(Shape::Sphere) => &["radius", "segments"],
        Some(Shape::Cylinder | Shape::Capsule | Shape::Cone) => &["radius", "height", "segments"],
        Some(Shape::Box | Shape::Plane) => &["size"],
        None => &[],
    };
    let given = [
        ("radius", object.radius.is_some()),
        ("height", object.height.is_some()),
        ("size", object.size.is_some()),
        ("segments", object.segments.is_some()),
    ];
    if let Some((key, _)) = given.iter().find(|(key, given)| *given && !keys.contains(key)) {
        let message = match keys {
            [] => "applies only to an object with a `shape`".into(),
            _ => format!("does not apply to this shape, which takes `{}`", keys.join("` and `")),
        };
        return fault(&["objects", name, key], message);
    }
    let of_models = [
        ("scene", object.scene.is_some()),
        ("variant", object.variant.is_some()),
        ("materials", !object.materials.is_empty()),
        ("parts", !object.parts.is_empty()),
        ("animation", object.animation.is_some()),
        ("animations", !object.animations.is_empty()),
        ("morphs", !object.morphs.is_empty()),
        ("lights", object.lights.is_some()),
        ("joints", !object.joints.is_empty()),
        ("joints_si", !object.joints_si.is_empty()),
    ];
    if let Some((key, _)) = of_models.iter().find(|(_, given)| *given && object.model.is_none()) {
        return fault(&["objects", name, key], "applies only to an object with a `model`");
    }
    let sides = if object.shape == Some(Shape::Box) { 3 } else { 2 };
    if object.size.as_ref().is_some_and(|size| size.len() != sides) {
        return fault(&["objects", name, "size"], format!("this shape has {sides} sides"));
    }
    let diameter = 2.0 * object.radius.map_or(0.5, |radius| radius.0);
    if object.shape == Some(Shape::Capsule) && object.height.is_some_and(|height| height.0 < diameter) {
        return fault(&["objects", name, "height"], "a capsule's height includes its caps: give at least two radii");
    }
    if object.orientation == Some([0.0; 4]) {
        return fault(&["objects", name, "orientation"], "a quaternion cannot be all zeros");
    }
    if object.visible_range.and_then(|range| range.near.zip(range.far)).is_some_and(|(near, far)| near.0 >= far.0) {
        return fault(&["objects", name, "visible_range", "far"], "must be greater than `near`");
    }
    if let Some(key) = object.material_overlays.keys().find(|key| object.model.is_none() && *key != EVERY) {
        return fault(&["objects", name, "material_overlays", key], "only a model has named materials; use `*`");
    }
    for (path, material) in object.named_materials() {
        if let Some((keys, message)) = material_fault(material, object.model.is_some()) {
            let inside = path.into_iter().filter(|key| !key.is_empty()).chain(keys);
            return fault(&Vec::from_iter(["objects", name].into_iter().chain(inside)), message);
        }
    }
    if let Some((key, message)) = object.mesh.as_ref().and_then(mesh_fault) {
        return fault(&["objects", name, "mesh", key], message);
    }
    object.heightfield.iter().try_for_each(|field| super::check_sensors::check_field(name, field))?;
    for (node, part) in &object.parts {
        let looks = part.look_at.iter().map(|look| ("look_at", &look.target));
        let mut aims = looks.chain(part.reach.iter().map(|reach| ("reach", &reach.target)));
        if let Some((key, _)) = aims.find(|(_, target)| target.is_none()) {
            return fault(&["objects", name, "parts", node, key], "needs a `target`");
        }
    }
    match object.playbacks().find(|(_, playback)| playback.range.is_some_and(|[first, last]| last < first)) {
        Some((Some(key), _)) => fault(&["objects", name, "animations", key, "range"], "ends before it starts"),
        Some((None, _)) => fault(&["objects", name, "animation", "range"], "ends before it starts"),
        None => Ok(()),
    }
}

pub(super) fn material_fault(material: &Material, of_model: bool) -> Option<(Vec<&str>, String)> {
    for (name, texture) in &material.textures {
        let (key, message) = match Slot::named(name).map(Slot::kind) {
            None => {
                (None, format!("no map has this name{}", suggestion(name, Slot::ALL.iter().map(|slot| slot.name()))))
            }
            _ if texture.file.is_none() => (None, "needs a `file`".into()),
            Some(kind) if texture.channel.is_some() && kind != SlotKind::Number => {
                (Some("channel"), "applies only to a map of one number".into())
            }
            Some(kind) if texture.green.is_some() && kind != SlotKind::Normal => {
                (Some("green"), "applies only to a normal map".into())
            }
            _ => continue,
        };
        return Some((["textures", name].into_iter().chain(key).collect(), message));
    }
    let has = |slot: Slot| material.textures.contains_key(slot.name());
    let (raised, detailed) =
        (material.parallax.or(material.displacement), has(Slot::DetailColor) || has(Slot::DetailNormal));
    let mapping = material.textures.get(Slot::Height.name()).and_then(|texture| texture.mapping).or(material.mapping);
    let on_planes = mapping.is_some_and(|mapping| mapping.source > Some(super::Coordinates::Uv3));
    let lacks = [
        (
            "sprite",
            material.sprite.is_some_and(|it| it.count > Some(it.grid[0] * it.grid[1])),
            "a `count` within its `grid`",
        ),
        ("base", material.base.is_some() && !of_model, "a `model`"),
        ("parameters", material.parameters.is_some() && material.shader.is_none(), "a `shader`"),
        ("parallax", material.parallax.is_some() && !has(Slot::Height), "a `height` texture"),
        ("displacement", material.displacement.is_some() && !has(Slot::Height), "a `height` texture"),
        ("displacement", material.displacement.is_some() && on_planes, "a `height` texture that lies on UVs"),
        ("textures", has(Slot::Height) && raised.is_none(), "`parallax` or `displacement` for its `height`"),
        ("textures", has(Slot::Custom) && material.shader.is_none(), "a `shader` to read its `custom`"),
        ("light_intensity", material.light_intensity.is_some() && !has(Slot::Light), "a `light` texture"),
        ("detail_strength", material.detail_strength.is_some() && !detailed, "a detail texture"),
        ("sdf", material.sdf.is_some_and(|sdf| sdf.enabled) && !has(Slot::Opacity), "an `opacity` texture"),
        ("distance_fade", material.distance_fade.is_some_and(|[gone, whole]| gone == whole), "two different distances"),
    ];
    lacks.into_iter().find(|(_, lacks, _)| *lacks).map(|(key, _, what)| (vec![key], format!("needs {what}")))
}

fn mesh_fault(mesh: &MeshArrays) -> Option<(&'static str, String)> {
    let (count, corners) = (mesh.positions.len(), mesh.mode.corners());
    let lists = [("normals", mesh.normals.len()), ("uvs", mesh.uvs.len()), ("colors", mesh.colors.len())];
    if let Some((key, given)) = lists.into_iter().find(|(_, given)| ![0, count].contains(given)) {
        return Some((key, format!("has {given} values for {count} positions")));
    }
    if let Some(index) = mesh.indices.iter().flatten().find(|index| **index as usize >= count) {
        return Some(("indices", format!("{index} is out of range for {count} positions, which count from 0")));
    }
    let (key, given) = mesh.indices.as_ref().map_or(("positions", count), |indices| ("indices", indices.len()));
    (given % corners != 0).then(|| (key, format!("has {given} values, which is not a multiple of {corners}")))
}
