//! What the camera decides about instances: their range, their turn and size on the screen, and their detail.

use super::{Instance, Layout, View};
use crate::assets::{Assets, least_error, shapes};
use crate::scene::{Billboard, Object, Scene, Shape};
use glam::{DAffine3, DMat3, DVec3};
use std::collections::HashMap;

/// A mesh gets simpler versions if a frame draws this many triangles of it, in so many copies that making them pays.
const MANY_TRIANGLES: u64 = 200_000;
const MANY_COPIES: u64 = 8;

/// The numbers of an instance's object and of those that carry it.
pub fn lineage<'a>(scene: &'a Scene, instance: &Instance) -> impl Iterator<Item = usize> + use<'a> {
    std::iter::successors(instance.object, |child| scene.objects.get_index_of(scene.objects[*child].parent.as_ref()?))
}

/// Those objects, each with its origin.
fn carriers<'a>(
    scene: &'a Scene,
    placed: &'a [(DAffine3, bool)],
    instance: &Instance,
) -> impl Iterator<Item = (&'a Object, DVec3)> + use<'a> {
    lineage(scene, instance).map(|number| (&*scene.objects[number], placed[number].0.translation))
}

/// Turns a billboard's front along the third of some axes.
fn facing(object: &Object, axes: DMat3, upright: DMat3) -> DMat3 {
    let stood = if object.shape == Some(Shape::Plane) { std::f64::consts::FRAC_PI_2 } else { 0.0 };
    axes * DMat3::from_rotation_x(stood) * upright.transpose()
}

fn about(origin: DVec3, change: DMat3) -> DAffine3 {
    DAffine3::from_mat3_translation(change, origin - change * origin)
}

/// The corners of an instance as a billboard turns it all the way round. None if no billboard does.
pub fn around<'a>(layout: &'a Layout, instance: &Instance) -> impl Iterator<Item = DVec3> + use<'a> {
    let (upright, corners) = (layout.scene.up.upright(), instance.bounds);
    let board = carriers(&layout.scene, &layout.placed, instance).find(|(object, _)| object.billboard.is_some());
    let turned = move |(object, origin), step: u32| {
        let axes = upright * DMat3::from_rotation_y(f64::from(step) * std::f64::consts::FRAC_PI_4);
        corners.corners().map(|corner| about(origin, facing(object, axes, upright)).transform_point3(corner))
    };
    board.into_iter().flat_map(move |board| (0..8).flat_map(move |step| turned(board, step)))
}

/// The change that a billboard or a fixed size makes to all of an object.
fn correction(object: &Object, origin: DVec3, upright: DMat3, view: &View) -> Option<DAffine3> {
    if object.billboard.is_none() && object.screen_size.is_none() {
        return None;
    }
    let (up, depth) = (upright.y_axis, (origin - view.position).dot(view.forward()));
    let turn = object.billboard.map_or(DMat3::IDENTITY, |mode| {
        let toward = if view.orthographic { view.axes.z_axis } else { view.position - origin };
        let front = toward.reject_from_normalized(up).normalize_or(upright.z_axis);
        facing(
            object,
            if mode == Billboard::Full { view.axes } else { DMat3::from_cols(up.cross(front), up, front) },
            upright,
        )
    });
    Some(about(
        origin,
        turn * object.screen_size.map_or(1.0, |pixels| pixels.0 * view.pixel_size(depth.max(view.near))),
    ))
}

/// Of the objects that carry an instance, the nearest that turns or scales it counts, and every range does.
pub fn face_and_fade(layout: &mut Layout, view: &View) {
    let (scene, mut faded) = (layout.scene.clone(), HashMap::new());
    for index in 0..layout.instances.len() {
        let carriers = || carriers(&scene, &layout.placed, &layout.instances[index]);
        let ranges = carriers()
            .filter_map(|(object, origin)| Some(object.visible_range?.presence(origin.distance(view.position))));
        let shown = ranges.product::<f64>() as f32;
        let change = carriers().find_map(|(object, origin)| correction(object, origin, scene.up.upright(), view));
        if let Some(transform) = change.map(|change| change * layout.instances[index].transform) {
            layout.instances[index].bounds = layout.mesh(&layout.instances[index]).bounds.transformed(&transform);
            layout.instances[index].transform = transform;
        }
        let (instance, materials) = (&mut layout.instances[index], &mut layout.materials);
        // A surface fades pixel by pixel, and its shadow as its middle does.
        let glam::Vec2 { x: gone, y: whole } = materials[instance.material].factors.distance_fade;
        let cast =
            || ((instance.bounds.center().distance(view.position) as f32 - gone) / (whole - gone)).clamp(0.0, 1.0);
        let shade = if gone == whole { 1.0 } else { cast() };
        if shown * shade < 1.0 {
            instance.material =
                *faded.entry((instance.material, shown.to_bits(), shade.to_bits())).or_insert_with(|| {
                    let mut material = materials[instance.material].clone();
                    (material.factors.opacity, material.factors.shade) = (material.factors.opacity * shown, shade);
                    materials.push(material);
                    materials.len() - 1
                });
        }
    }
}

/// The most pixels that a unit of an instance's mesh spans.
fn magnification(instance: &Instance, view: &View, nearest: impl Fn(f64) -> f64) -> f64 {
    let scale = DVec3::from([0, 1, 2].map(|axis| instance.transform.matrix3.col(axis).length())).max_element();
    let distance = instance.bounds.center().distance(view.position) - instance.bounds.radius();
    scale / view.pixel_size(distance.max(nearest(scale)))
}

/// The frames of a sequence share the cost of simpler meshes, as copies do.
pub fn choose_detail(layout: &mut Layout, view: &View, in_sequence: bool, assets: &Assets) {
    let (settings, mut copies) = (layout.scene.render.lod, HashMap::<_, u64>::new());
    let stored = |instance: &&Instance| instance.finest.model == instance.source && settings.enabled;
    layout.instances.iter().filter(stored).for_each(|instance| *copies.entry(instance.finest).or_default() += 1);
    for index in 0..layout.instances.len() {
        let instance = &layout.instances[index];
        let (mesh, finest) = (layout.mesh(instance), instance.finest);
        match layout.shape(instance).filter(|_| finest.model == instance.source) {
            Some(Shape::Box | Shape::Plane) => {}
            Some(_) if instance.object.is_some_and(|object| layout.scene.objects[object].segments.is_some()) => {}
            Some(_) => {
                layout.instances[index].drawn.mesh =
                    finest.mesh + shapes::level_of_detail(magnification(instance, view, |scale| scale))
            }
            None => {
                let copies = copies.get(&finest).copied().unwrap_or(0);
                let pays =
                    copies * u64::from(mesh.triangles()) >= MANY_TRIANGLES && (in_sequence || copies >= MANY_COPIES);
                let from_file = instance.object.is_some_and(|object| layout.scene.objects[object].model.is_some());
                if !pays || !from_file || mesh.attributes.is_strokes() {
                    continue;
                }
                let allowed = settings.error.0 / magnification(instance, view, |_| view.near);
                if allowed > least_error(mesh.bounds.radius(), mesh.triangles()) {
                    let levels = assets.levels(&layout.models[finest.model], finest.mesh);
                    if let Some(mesh) = levels.errors.iter().rposition(|error| *error <= allowed) {
                        layout.instances[index].drawn =
                            super::MeshId { model: layout.model_index(&levels.model), mesh };
                    }
                }
            }
        }
    }
}
