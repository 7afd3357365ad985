//! Where an object, or a node of its model, is in a scene that is not laid out.

use super::layout::placement;
use super::pose::Pose;
use crate::assets::{Assets, Lens, Model};
use crate::error::{Error, Result, suggestion};
use crate::scene::{Mount, Scene};
use glam::{DAffine3, DMat3, DVec3};
use std::sync::Arc;

/// `read` gets an object's model as it is posed, and the transform of that in the world.
fn with_pose<T>(
    scene: &Scene,
    name: &str,
    assets: &Assets,
    read: impl FnOnce(&Arc<Model>, &Pose, DAffine3) -> T,
) -> Result<T> {
    let object = &scene.objects[name];
    let source = object.source().ok_or_else(|| Error::input(format!("`{name}` has no model")))?;
    let (model, upright) = (assets.model(&source)?, scene.up.upright());
    let transform = placement(scene, Some(&name.into())).0 * DAffine3::from_mat3(upright);
    Ok(read(&model, &Pose::new(&model, scene, object, transform, upright).map_err(Error::input)?, transform))
}

/// An object's model, and the transform of each of its nodes in the world.
pub fn posed(scene: &Scene, name: &str, assets: &Assets) -> Result<(Arc<Model>, Vec<DAffine3>)> {
    with_pose(scene, name, assets, |model, pose, whole| {
        (model.clone(), pose.nodes.iter().map(|node| whole * node.placed).collect())
    })
}

/// Those of an object's model.
pub fn cameras(scene: &Scene, name: &str, assets: &Assets) -> Result<Vec<(String, Lens, DAffine3)>> {
    with_pose(scene, name, assets, |model, pose, whole| {
        let camera = |(name, node): (String, usize)| {
            Some((name, pose.looks.lenses[model.tree.nodes[node].camera?], whole * pose.nodes[node].placed))
        };
        model.cameras().into_iter().filter_map(camera).collect()
    })
}

/// Without its scale, so that offsets from it are in metres.
pub fn anchor(scene: &Scene, mount: &Mount, assets: &Assets) -> Result<DAffine3> {
    let scaled = match &mount.part {
        None => placement(scene, Some(&mount.object)).0,
        Some(part) => {
            let (model, nodes) = posed(scene, &mount.object, assets)?;
            // A joint's frame is that of the link that it moves.
            let of_joint =
                || model.tree.nodes.iter().position(|node| node.joint.as_ref().is_some_and(|it| it.name == *part));
            let unknown = || format!("`{}` has no part `{part}`{}", mount.object, suggestion(part, model.node_names()));
            nodes[model.tree.find(part).or_else(of_joint).ok_or_else(|| Error::input(unknown()))?]
        }
    };
    Ok(unscaled(scaled))
}

pub fn unscaled(scaled: DAffine3) -> DAffine3 {
    let x = scaled.matrix3.x_axis.normalize_or(DVec3::X);
    let z = x.cross(scaled.matrix3.y_axis).try_normalize().unwrap_or(x.any_orthonormal_vector());
    DAffine3::from_mat3_translation(DMat3::from_cols(x, z.cross(x), z), scaled.translation)
}
