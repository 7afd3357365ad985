//! What can cast a light's shadows, and the cascades that fit a directional light's.

use super::cascades::{self, Cascade};
use crate::assets::Bounds;
use crate::render::coverage::{Coverage, Purpose};
use crate::render::stage::Stage;
use crate::world::{Feature, Light, View};
use glam::DAffine3;

/// Flat casters are each compared with every instance, up to this many.
const MAX_FLAT_TESTS: usize = 16;
/// Metres from the camera within which the air needs the finer cascades.
const NEAR_AIR: f64 = 100.0;

/// The instances that can throw a shadow on something. A floor with nothing under it cannot,
/// and leaving it out lets the maps fit the objects on it.
pub fn casters(stage: &Stage, light: &Light, purpose: Purpose) -> Vec<usize> {
    let layout = &stage.world.layout;
    let mut flat_tests = 0..MAX_FLAT_TESTS;
    let (directional, reach) = (!light.is_lamp(), light.range.is_finite().then(|| light.reach()));
    let near = |index: &usize| reach.is_none_or(|reach| reach.overlaps(layout.instances[*index].bounds));
    let nearby: Vec<_> = (0..layout.instances.len()).filter(near).collect();
    let casts = |index: &usize| {
        let instance = &layout.instances[*index];
        let local = layout.mesh(instance).bounds;
        if instance.is_ground()
            || stage.dressed[*index].role.coverage(purpose) == Coverage::Absent
            || !directional && instance.bulb && instance.bulb_room().contains(light.position)
            || light.housing.is_some_and(|housing| layout.belongs_to(instance, housing))
        {
            return false;
        }
        let Some(axis) = (0..3)
            .find(|axis| local.min[*axis] == local.max[*axis])
            .filter(|_| instance.feature.is_none() && flat_tests.next().is_some())
        else {
            return true;
        };
        let (axes, point) = (instance.transform.matrix3, instance.transform.transform_point3(local.min));
        let normal = axes.col((axis + 1) % 3).cross(axes.col((axis + 2) % 3)).normalize_or_zero();
        let away = normal * normal.dot(if directional { light.direction } else { point - light.position }).signum();
        let behind = |other: &crate::world::Instance| {
            other.bounds.support(away) > point.dot(away) + 1e-4 * other.bounds.radius().min(instance.bounds.radius())
        };
        nearby.iter().any(|other| other != index && behind(&layout.instances[*other]))
    };
    nearby.iter().copied().filter(casts).collect()
}

/// `casters` must not be empty. With `in_air`, fog and rain read the maps all along the view.
/// With `everywhere`, mirrors read them outside it.
pub fn sun_cascades(stage: &Stage, light: &Light, casters: &[usize], [in_air, everywhere]: [bool; 2]) -> Vec<Cascade> {
    let (layout, camera, axes) = (&stage.world.layout, &stage.world.view, cascades::light_axes(light.direction));
    let to_light = DAffine3::from_mat3(axes.transpose());
    let around = layout.land_bounds();
    let land = around.map(|all| all.transformed(&to_light));
    let is_on_land = |instance: &crate::world::Instance| around.is_some_and(|all| all.union(instance.bounds) == all);
    let in_light = |index: &usize| {
        let instance = &layout.instances[*index];
        match instance.feature {
            // Its pieces come and go with the view, and the maps should not.
            Some(_) => land.filter(|_| is_on_land(instance)).unwrap_or_else(|| instance.bounds.transformed(&to_light)),
            None => layout.mesh(instance).bounds.transformed(&(to_light * instance.transform)),
        }
    };
    let clip = camera.clip_from_relative();
    let seen = layout.instances.iter().filter(|instance| camera.project(instance.bounds, &clip).is_some());
    let air = in_air.then(|| Bounds::of([0.0, NEAR_AIR].into_iter().flat_map(|depth| camera.corners(depth))));
    let receivers: Vec<_> = seen.map(|instance| instance.bounds).chain(air.filter(|_| !camera.orthographic)).collect();
    let [still, moving] = [false, true].map(|moves| {
        casters
            .iter()
            .filter(|index| layout.moves(layout.instances[**index].object) == moves)
            .map(in_light)
            .collect::<Bounds>()
    });
    // What moves widens the maps in steps, so that those of what stands still can be kept.
    let step = still.radius() / 4.0;
    let all = match still.is_empty() || moving.is_empty() || step == 0.0 {
        true => still.union(moving),
        false => {
            let [below, above] = [still.min - moving.min, moving.max - still.max]
                .map(|gap| ((gap / step).ceil() * step).max(glam::DVec3::splat(step)));
            Bounds { min: still.min - below, max: still.max + above }
        }
    };
    let settings = &layout.scene.render.shadows;
    let is_soft = light.has_soft_shadows(settings);
    let border = f64::from(settings.resolution) * if everywhere { 1.0 } else { 0.09 * f64::from(is_soft) };
    cascades::fit(camera, axes, all, &receivers, settings, border.max(8.0))
}

/// The casters that matter to a cascade which is read from some depth on. Scatter leaves it if it is smaller than a
/// texel, or if its shadows fall nearer than that.
pub fn of_cascade(stage: &Stage, casters: &[usize], map: &View, from: f64) -> Vec<usize> {
    let (world, up) = (stage.world, stage.world.scene().up.vector());
    let stretch = map.forward().dot(world.view.forward()).max(0.0) / (-map.forward().dot(up)).max(0.02);
    let matters = |index: &usize| {
        let instance = &world.layout.instances[*index];
        let Some(Feature::Clump { size, .. }) = instance.feature else { return true };
        let size = f64::from(size);
        size * map.focal.x > 0.7 && world.view.depth_range(instance.bounds).1 + 2.0 * size * stretch > from
    };
    casters.iter().copied().filter(matters).collect()
}
