//! Moves the terrain's depths from its triangles onto the function that they follow.

use crate::world::World;
use glam::{DVec3, Vec3Swizzles};
use rayon::prelude::*;

const STEPS: usize = 10;
const BATCH: usize = 1024;
/// A ray that would go more pixels than this to one side has slipped past an outline, and keeps its triangle.
const FARTHEST: f64 = 60.0;

/// A ray, and the last two depths that were tried, each with its height over the ground.
struct Search {
    pixel: usize,
    start: DVec3,
    way: DVec3,
    tried: [[f64; 2]; 2],
}

impl World {
    /// `surfaces` has each pixel's normal and depth along its ray, and `objects` its id, of which `id` is the terrain's.
    pub fn refine_terrain(
        &self,
        surfaces: &mut [[f32; 4]],
        (objects, id): (&[u32], u32),
        ray: impl Fn(usize) -> Option<[DVec3; 2]> + Sync,
    ) {
        let Some(land) = &self.layout.land else { return };
        let (view, upright) = (&self.view, self.scene().up.upright());
        surfaces.par_chunks_mut(BATCH).zip(objects.par_chunks(BATCH)).enumerate().for_each(
            |(batch, (surfaces, objects))| {
                let search = |pixel: usize| {
                    let [start, way] = ray(batch * BATCH + pixel)?.map(|vector| upright.transpose() * vector);
                    Some(Search { pixel, start, way, tried: [[surfaces[pixel][3].into(), f64::NAN]; 2] })
                };
                let mut open: Vec<_> =
                    (0..objects.len()).filter(|pixel| objects[*pixel] == id).filter_map(search).collect();
                for step in 0..STEPS {
                    let points: Vec<_> = open.iter().map(|it| it.start + it.way * it.tried[1][0]).collect();
                    let mut gaps = points
                        .iter()
                        .zip(land.heights(&Vec::from_iter(points.iter().map(|it| it.xz()))))
                        .map(|(it, ground)| it.y - ground);
                    open.retain_mut(|Search { pixel, way, tried: [before, now], .. }| {
                        now[1] = gaps.next().expect("one for each");
                        let drawn = f64::from(surfaces[*pixel][3]);
                        if now[1].abs() < 1e-3 * view.pixel_size(drawn).min(1.0) {
                            surfaces[*pixel][3] = now[0] as f32;
                            return false;
                        }
                        // The first step follows the plane of the drawn normal, and later ones the secant.
                        let normal = upright.transpose() * glam::Vec3::from_slice(&surfaces[*pixel]).as_dvec3();
                        let rate = if step == 0 {
                            (way.dot(normal) / normal.y).min(-0.02)
                        } else {
                            (now[1] - before[1]) / (now[0] - before[0])
                        };
                        (*before, now[0]) = (*now, now[0] - now[1] / rate);
                        (now[0] - drawn).abs() * way.xz().length() <= FARTHEST * view.pixel_size(drawn)
                    });
                }
            },
        );
    }
}
