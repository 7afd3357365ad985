//! What a scene changes in a model: its materials by name, and its parts.

use crate::assets::Model;
use crate::error::suggestion;
use crate::scene::{Fault, KeyPath, Object, PartEdit};
use glam::{DAffine3, DMat3, DQuat, EulerRot};
use indexmap::IndexSet;

/// The sum of the edits of a node and those above it.
#[derive(Clone, Copy)]
pub struct Edited {
    /// Applied after a part's own transform.
    pub transform: DAffine3,
    pub visible: bool,
    /// The nearest edit that gives a material, as an index into the object's `parts`.
    pub painted_by: Option<usize>,
}

impl Edited {
    pub const NONE: Self = Self { transform: DAffine3::IDENTITY, visible: true, painted_by: None };
}

/// Degrees about the fixed X, then Y, then Z axis.
pub fn turn_of(rotation: [f64; 3]) -> DQuat {
    let [x, y, z] = rotation.map(f64::to_radians);
    DQuat::from_euler(EulerRot::XYZEx, x, y, z)
}

/// One for each node, or none if no part is edited. `upright` takes the model's axes to the object's.
pub fn of_nodes(model: &Model, object: &Object, upright: DMat3) -> Vec<Edited> {
    if object.parts.is_empty() {
        return Vec::new();
    }
    let (mut edited, upright) = (vec![Edited::NONE; model.nodes.len()], DAffine3::from_mat3(upright));
    for index in model.shown_nodes() {
        let node = &model.nodes[index];
        let above = node.parent.map_or(Edited::NONE, |parent| edited[parent]);
        let with = |(number, _, edit): (usize, &String, &PartEdit)| {
            let (scale, turn) = (edit.scale.vector(), turn_of(edit.rotation));
            let change = DAffine3::from_scale_rotation_translation(scale, turn, edit.position.into());
            let at_origin = DAffine3::from_translation(node.origin) * upright.inverse();
            Edited {
                transform: above.transform * at_origin * change * at_origin.inverse(),
                visible: above.visible && edit.visible,
                painted_by: edit.material.is_some().then_some(number).or(above.painted_by),
            }
        };
        edited[index] = node.name.as_ref().and_then(|name| object.parts.get_full(name)).map_or(above, with);
    }
    edited
}

/// Finds a name that the model lacks.
pub fn check_names(name: &str, object: &Object, model: &Model) -> Result<(), Fault> {
    let materials: IndexSet<_> = model.contents.material_names.iter().map(String::as_str).collect();
    let lists = [
        ("materials", "material", Vec::from_iter(object.materials.keys()), materials),
        ("parts", "node", Vec::from_iter(object.parts.keys()), model.node_names()),
    ];
    for (key, kind, given, known) in lists {
        if let Some(typed) = given.into_iter().find(|typed| !known.contains(typed.as_str())) {
            let message = format!("the model shows no {kind} `{typed}`{}", suggestion(typed, known));
            return Err(Fault::new(KeyPath::of(&["objects", name, key, typed]), message));
        }
    }
    Ok(())
}
