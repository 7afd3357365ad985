//! Depths of planes and boxes in double precision. A float cannot place a face that is far wider than it is distant.

use super::{Instance, Rays, World};
use crate::scene::Shape;
use glam::{DVec3, DVec4};

/// From this ratio of its size to its distance, floats lose a tenth of the 1e-4 that is promised.
const VAST: f64 = 30.0;

impl World {
    /// The planes of a shape's faces, from the camera.
    fn planes(&self, instance: &Instance) -> Vec<DVec4> {
        let faces: &[(usize, f64)] =
            match self.layout.shape(instance).filter(|_| instance.finest.model == instance.source) {
                Some(Shape::Plane) => &[(1, 0.0)],
                Some(Shape::Box) => &[(0, -0.5), (0, 0.5), (1, -0.5), (1, 0.5), (2, -0.5), (2, 0.5)],
                _ => &[],
            };
        let (axes, middle) = (instance.transform.matrix3, instance.transform.translation - self.view.position);
        let plane = |&(axis, offset): &(usize, f64)| {
            let normal = axes.col((axis + 1) % 3).cross(axes.col((axis + 2) % 3)).normalize_or(DVec3::Y);
            normal.extend(normal.dot(middle + axes.col(axis) * offset))
        };
        faces.iter().map(plane).collect()
    }

    /// `pixels` has the id of each pixel, and `ids` that of each object.
    pub fn refine_flats(&self, surfaces: &mut [[f32; 4]], (pixels, ids): (&[u32], &[u32]), rays: &Rays) {
        for instance in self.layout.instances.iter().filter(|instance| instance.object.is_some()) {
            let radius = instance.bounds.radius();
            // Floats hold a face that lies along the axes exactly.
            let is_lost = |plane: &DVec4| radius > VAST * plane.w.abs() && plane.truncate().abs().max_element() < 1.0;
            let planes = Some(instance)
                .filter(|it| it.bounds.grown(radius / VAST).contains(self.view.position))
                .map(|it| self.planes(it));
            let Some((planes, id)) =
                planes.filter(|planes| planes.iter().any(is_lost)).zip(instance.object.and_then(|it| ids.get(it)))
            else {
                continue;
            };
            for (index, [.., depth]) in surfaces.iter_mut().enumerate().filter(|(index, _)| pixels[*index] == *id) {
                let Some([start, way]) = rays.at(index) else { continue };
                let (start, found) = (start - self.view.position, f64::from(*depth));
                let depths =
                    planes.iter().map(|plane| (plane.w - plane.truncate().dot(start)) / plane.truncate().dot(way));
                let nearest =
                    depths.filter(|along| *along > 0.0).min_by(|a, b| (a - found).abs().total_cmp(&(b - found).abs()));
                *depth = nearest.unwrap_or(found) as f32;
            }
        }
    }
}
