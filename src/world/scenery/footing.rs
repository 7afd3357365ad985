//! Objects that stand on the terrain.

use crate::error::{Error, Result};
use crate::land::Land;
use crate::scene::{Footing, Object, Scene};
use crate::world::turn_of;
use glam::{DQuat, DVec3, Vec3Swizzles};
use std::sync::Arc;

/// Metres each way over which a tilted object feels the slope.
const STANCE: f64 = 0.75;

/// Gives the objects that stand on the terrain their places in the world. Returns the scene's land.
pub fn settle(scene: &mut Arc<Scene>) -> Result<Option<Arc<Land>>> {
    let Some(land) = Land::of(scene).map_err(Error::input)? else { return Ok(None) };
    let stands = |object: &Arc<Object>| object.on_terrain != Footing::Upright(false);
    let standing: Vec<_> = (0..scene.objects.len()).filter(|index| stands(&scene.objects[*index])).collect();
    let (upright, up) = (scene.up.upright(), scene.up.vector());
    let places: Vec<_> =
        standing.iter().map(|index| (upright.transpose() * DVec3::from(scene.objects[*index].position)).xz()).collect();
    for ((index, place), height) in standing.into_iter().zip(&places).zip(land.heights(&places)) {
        let object = Arc::make_mut(&mut Arc::make_mut(scene).objects[index]);
        object.position = (DVec3::from(object.position) + up * height).into();
        if std::mem::replace(&mut object.on_terrain, Footing::Upright(false)) != Footing::Upright(true) {
            let own = object.orientation.and_then(|turn| glam::DVec4::from(turn).try_normalize());
            let lean = DQuat::from_rotation_arc(up, upright * land.normal(*place, STANCE));
            object.orientation = Some((lean * own.map_or(turn_of(object.rotation), DQuat::from_vec4)).into());
        }
    }
    Ok(Some(land))
}
