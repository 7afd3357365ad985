//! Each object's boxes, mask and visible share. Rays find the pixels in which it lies behind something else.

use crate::assets::Bounds;
use crate::error::Result;
use crate::gpu::PassTime;
use crate::imaging::Picture;
use crate::output::{Annotation, Boxes, Cuboid};
use crate::render::{Casting, Renderer};
use crate::scene::Classes;
use crate::world::{Beam, Instance, Rays, Rect, World, unscaled};
use indexmap::IndexMap;
use rayon::prelude::*;

/// The pixels of one object.
#[derive(Clone)]
struct Extent {
    rect: Rect,
    count: usize,
}

impl Extent {
    const NONE: Self = Self { rect: Rect::EMPTY, count: 0 };

    fn add(&mut self, [x, y]: [u32; 2]) {
        (self.rect, self.count) = (self.rect.union(Rect { min: [x, y], max: [x + 1, y + 1] }), self.count + 1);
    }
}

/// Tight around the vertices, along the axes of the object of this number.
fn cuboid(world: &World, object: usize, instances: &[&Instance]) -> Cuboid {
    let (layout, name) = (&world.layout, world.scene().objects.get_index(object).expect("one of them").0);
    let frame = unscaled(layout.transform(name));
    let around = |instance: &&Instance| {
        let (own, geometry) = (frame.inverse() * instance.transform, &layout.models[instance.finest.model].geometry);
        let point = |position: glam::Vec3| Bounds::of([own.transform_point3(position.as_dvec3())]);
        geometry.positions(instance.finest.mesh).map(point).reduce(|| Bounds::EMPTY, Bounds::union)
    };
    let bounds: Bounds = instances.iter().map(around).collect();
    let shown = |corner| world.view.pixel_of(frame.transform_point3(corner)).map(|pixel| (pixel - 0.5).into());
    Cuboid {
        center: frame.transform_point3(bounds.center()).into(),
        size: (bounds.max - bounds.min).into(),
        orientation: glam::DQuat::from_mat3(&frame.matrix3).into(),
        corners: bounds.corners().map(shown),
    }
}

/// COCO's run lengths.
fn mask(picture: &Picture, rect: Rect, is_own: impl Fn(usize) -> bool) -> Vec<u32> {
    let (mut runs, mut reached) = (Vec::new(), 0);
    for (x, y) in (rect.min[0]..rect.max[0]).flat_map(|x| (rect.min[1]..rect.max[1]).map(move |y| (x, y))) {
        let place = x * picture.size[1] + y;
        if is_own(picture.index(x, y)) {
            match runs.last_mut().filter(|_| place == reached) {
                Some(run) => *run += 1,
                None => runs.extend([place - reached, 1]),
            }
            reached = place + 1;
        }
    }
    runs.extend(Some(picture.area() as u32 - reached).filter(|rest| *rest > 0));
    runs
}

/// The picture's depths must still be along its rays.
pub fn annotate(
    renderer: &mut Renderer,
    world: &World,
    picture: &Picture,
    (ids, classes): (&[u32], &Classes),
) -> Result<(Boxes, Vec<PassTime>)> {
    let (layout, view, rays) = (&world.layout, &world.view, Rays::new(&world.view));
    let owner = |instance: &Instance| {
        instance.object.filter(|_| !layout.materials[instance.material].helper).map(|it| world.scene().classed(it))
    };
    let mut groups = IndexMap::<usize, Vec<&Instance>>::new();
    layout
        .instances
        .iter()
        .for_each(|it| owner(it).into_iter().for_each(|owner| groups.entry(owner).or_default().push(it)));
    // Groups count from 1.
    let group_of = |instance: &Instance| Some(groups.get_index_of(&owner(instance)?)? as u32 + 1);
    let mut by_id = vec![0; classes.by_id.len()];
    for instance in groups.values().flatten() {
        by_id[ids[instance.object.expect("it has an owner")] as usize] = group_of(instance).unwrap_or(0);
    }
    let group_at = |index: usize| by_id[picture.objects[index] as usize];
    let place = |index: usize| [index as u32 % view.size[0], index as u32 / view.size[0]];
    let mut shown = vec![Extent::NONE; groups.len() + 1];
    (0..picture.area()).for_each(|index| shown[group_at(index) as usize].add(place(index)));

    let clip = view.clip_from_relative();
    let doubtful = |(group, instances): (usize, &Vec<&Instance>)| {
        let (bounds, group): (Bounds, _) =
            (instances.iter().map(|instance| instance.bounds).collect(), group as u32 + 1);
        let rect = if view.has_lens() { Some(Rect::whole(view.size)) } else { view.project(bounds, &clip) };
        let others = picture
            .indices(rect.unwrap_or(Rect::EMPTY))
            .filter(move |index| picture.objects[*index] > 0 && group_at(*index) != group);
        let rays = &rays;
        others.filter_map(move |index| {
            let ([origin, way], depth) = (rays.at(index)?, f64::from(picture.surfaces[index][3]));
            let end =
                bounds.grown(1e-6 * depth).crossing(origin, way).filter(|[_, end]| *end >= depth)?[1].min(view.far);
            let span = [0.999 * depth, 1.001 * end].map(|along| along * way.length());
            Some((index, Beam { origin, direction: way.normalize(), span, group }))
        })
    };
    let listed: Vec<_> = groups.values().collect();
    let (pixels, beams): (Vec<_>, Vec<_>) = listed.into_par_iter().enumerate().flat_map_iter(doubtful).unzip();
    let casting = Casting { beams: &beams, group_of: &group_of, fronts: true, object_ids: &[], pass: "boxes" };
    let (found, passes) = renderer.cast(world, &casting)?;
    let mut whole = shown.clone();
    for ((pixel, beam), _) in pixels.iter().zip(&beams).zip(found).filter(|(_, struck)| struck.hit[0] > 0) {
        whole[beam.group as usize].add(place(*pixel));
    }

    let annotation = |(index, (object, instances)): (usize, (&usize, &Vec<&Instance>))| {
        let (shown, whole) = (&shown[index + 1], &whole[index + 1]);
        let own: std::collections::BTreeSet<_> = instances.iter().filter_map(|it| Some(ids[it.object?])).collect();
        (whole.count > 0).then(|| Annotation {
            name: world.scene().objects.get_index(*object).expect("one of them").0.clone(),
            ids: own.into_iter().collect(),
            class: classes.by_id[ids[*object] as usize],
            pixels: shown.count,
            full_pixels: whole.count,
            visible: shown.count as f64 / whole.count as f64,
            r#box: (shown.count > 0).then(|| shown.rect.to_region()),
            full_box: whole.rect.to_region(),
            truncated: (0..2).any(|axis| whole.rect.min[axis] == 0 || whole.rect.max[axis] == view.size[axis]),
            box_3d: cuboid(world, *object, instances),
            mask: mask(picture, shown.rect, |pixel| group_at(pixel) as usize == index + 1),
        })
    };
    let objects = groups.iter().enumerate().filter_map(annotation).collect();
    let names = (1..).zip(classes.names.iter().cloned()).collect();
    Ok((Boxes { size: view.size, classes: names, objects }, passes))
}
