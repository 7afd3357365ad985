//! The ground truth that follows from each pixel's ray, depth and id.

use crate::imaging::Picture;
use crate::scene::{Aov, Classes};
use crate::world::{Rays, World};
use rayon::prelude::*;

pub struct Labels {
    /// Of each object, and then of each label.
    pub ids: Vec<u32>,
    pub classes: Classes,
    /// A check may pick from the picture.
    pub picked: bool,
}

fn trace_flows(world: &World, rays: &Rays, picture: &mut Picture) {
    picture.flows.resize(picture.area(), [0.0; 4]);
    let ways = world.neighbours.each_ref().map(|other| other.as_ref().map(|other| world.flow(other, rays)));
    picture.flows.par_iter_mut().zip(&picture.surfaces).enumerate().with_min_len(4096).for_each(
        |(index, (pixel, [.., depth]))| {
            let hit = bytemuck::cast(*pixel);
            *pixel = bytemuck::cast(
                ways.each_ref().map(|way| way.as_ref().map_or([0.0; 2], |flow| flow(index, hit, *depth))),
            );
        },
    );
}

/// A picture comes with depths along its rays, which for a lens have length 1. It leaves with planar ones.
pub fn complete(world: &World, picture: &mut Picture, Labels { ids, classes, picked }: &Labels) {
    let (scene, rays) = (world.scene(), Rays::new(&world.view));
    if picture.surfaces.is_empty() {
        return;
    }
    if let Some(id) = scene.terrain_id(ids) {
        world.refine_terrain(&mut picture.surfaces, (&picture.objects, id), |index| rays.at(index));
    }
    world.refine_flats(&mut picture.surfaces, (&picture.objects, ids), &rays);
    if scene.output.has_flow() {
        trace_flows(world, &rays, picture);
    }
    if *picked || scene.output.wants(Aov::Position) || scene.output.wants(Aov::Distance) {
        let position = |(index, [.., depth]): (usize, &[f32; 4])| {
            let ray = rays.at(index).filter(|_| *depth > 0.0).map(|[start, way]| (start, way * f64::from(*depth)));
            ray.map_or([0.0; 4], |(start, way)| (start + way).extend(way.length()).as_vec4().into())
        };
        picture.positions = picture.surfaces.iter().enumerate().map(position).collect();
    }
    for ([.., depth], direction) in
        picture.surfaces.iter_mut().zip(rays.directions.iter()).filter(|(it, _)| it[3] > 0.0)
    {
        *depth *= world.view.optics.depth_share(*direction) as f32;
    }
    if *picked || scene.output.wants(Aov::Class) {
        picture.classes = picture.objects.iter().map(|id| classes.by_id[*id as usize]).collect();
    }
    if scene.output.wants(Aov::SensedDepth) {
        let (noise, chance) = (scene.camera.noise, scene.chance().fork(u64::MAX));
        let sensed = |(index, [.., depth]): (usize, &[f32; 4])| {
            let mut chance = chance.fork(index as u64);
            let measured = (depth + noise.depth * depth * depth * chance.normal() as f32).max(0.0);
            [if chance.uniform() < noise.dropout.into() { 0.0 } else { measured }, 0.0, 0.0, 0.0]
        };
        picture.sensed = picture.surfaces.iter().enumerate().map(sensed).collect();
    }
}
