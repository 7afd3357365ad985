//! The solid glass that the camera is inside.

use super::{Instance, Layout};
use glam::DVec3;

/// Whether a mesh winds around a point (van Oosterom and Strackee 1983). Small holes do not matter.
fn encloses(layout: &Layout, instance: &Instance, point: DVec3) -> bool {
    let (geometry, local) =
        (&layout.models[instance.drawn.model].geometry, instance.transform.inverse().transform_point3(point));
    let half_angle = |triangle: u32| {
        let [a, b, c] = geometry.corners(instance.drawn.mesh, triangle).map(|at| (at.as_dvec3() - local).normalize());
        a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
    };
    (0..layout.mesh_of(instance.drawn).faces()).map(half_angle).sum::<f64>() > 1.5 * std::f64::consts::PI
}

/// The instances around a point, the smallest first. Their backs are made to show.
pub fn immerse(layout: &mut Layout, eye: DVec3) -> Vec<usize> {
    let is_around = |index: &usize| {
        let instance = &layout.instances[*index];
        let material = &layout.materials[instance.material];
        let is_solid = material.factors.transmission > 0.0 && material.factors.thickness > 0.0 && !material.unlit;
        is_solid && instance.feature.is_none() && instance.bounds.contains(eye) && encloses(layout, instance, eye)
    };
    let mut around: Vec<_> = (0..layout.instances.len()).filter(is_around).collect();
    around.sort_by_key(|index| layout.instances[*index].bounds.radius().to_bits());
    for index in &around {
        let own = layout.materials[layout.instances[*index].material].clone();
        layout.instances[*index].material = layout.materials.len();
        layout.materials.push(crate::assets::Material { double_sided: true, ..own });
    }
    around
}
