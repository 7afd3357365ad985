//! Planar mirrors: their planes, and the views that they show. See `lib/mirrors.wesl`.

use crate::gpu::Bindings;
use crate::world::{Instance, World};
use glam::{DVec3, DVec4, Vec4Swizzles};
use std::cell::OnceCell;

pub struct Mirror {
    /// Above zero on the camera's side.
    pub plane: DVec4,
    pub instances: Vec<usize>,
    /// It shows what the camera sees, and ripples hide its faults, so it takes less care.
    pub of_water: bool,
    /// Once it is rendered, which it is only if the camera sees it.
    pub picture: OnceCell<Bindings>,
}

/// The face toward the camera of the thinnest side of an instance's own box.
fn plane_of(world: &World, instance: &Instance) -> DVec4 {
    let (bounds, axes) = (world.layout.mesh(instance).bounds, instance.transform.matrix3);
    let axis = (bounds.half_size() * DVec3::from([0, 1, 2].map(|axis| axes.col(axis).length()))).min_position();
    let normal = axes.col((axis + 1) % 3).cross(axes.col((axis + 2) % 3)).normalize_or(DVec3::Y);
    let middle = instance.transform.transform_point3(bounds.center());
    let toward = if world.view.orthographic { -world.view.forward() } else { world.view.position - middle };
    let normal = normal * normal.dot(toward).signum();
    normal.extend(-normal.dot(middle) - (normal.dot(axes.col(axis)) * bounds.half_size()[axis]).abs())
}

/// Adds an instance to the mirror that it lies in, and gives that one's number.
pub fn join(mirrors: &mut Vec<Mirror>, world: &World, index: usize) -> usize {
    let instance = &world.layout.instances[index];
    let (plane, middle) = (plane_of(world, instance), instance.bounds.center().extend(1.0));
    let slack = 1e-3 * instance.bounds.radius().min(1.0);
    let same = |other: &Mirror| {
        other.plane.xyz().dot(plane.xyz()) > 0.999_999 && (other.plane - plane).dot(middle).abs() < slack
    };
    let number = mirrors.iter().position(same).unwrap_or_else(|| {
        mirrors.push(Mirror { plane, instances: Vec::new(), of_water: true, picture: OnceCell::new() });
        mirrors.len() - 1
    });
    mirrors[number].instances.push(index);
    mirrors[number].of_water &= instance.feature.is_some();
    number
}
