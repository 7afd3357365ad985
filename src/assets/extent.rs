//! Where a mesh reaches, more closely than its box says.

use super::mesh::octahedral;
use super::{Bounds, Geometry};
use glam::{DVec3, Vec3};

impl Geometry {
    /// Boxes that together hold every triangle, one for each occupied cell of a coarse grid.
    pub fn cells(&self, mesh: usize) -> &[Bounds] {
        const SIDE: usize = 6;
        let (triangles, mesh) = (self.triangles(mesh), &self.meshes[mesh]);
        mesh.cells.get_or_init(|| {
            let (least, size) =
                (mesh.bounds.min.as_vec3(), (mesh.bounds.max - mesh.bounds.min).as_vec3().max(Vec3::splat(1e-30)));
            let mut cells = [(Vec3::INFINITY, Vec3::NEG_INFINITY); SIDE * SIDE * SIDE];
            for [a, b, c] in triangles {
                let at = ((a - least) / size * SIDE as f32).as_usizevec3().min(glam::USizeVec3::splat(SIDE - 1));
                let (min, max) = &mut cells[(at.z * SIDE + at.y) * SIDE + at.x];
                (*min, *max) = (min.min(a.min(b).min(c)), max.max(a.max(b).max(c)));
            }
            let boxes = cells.into_iter().map(|(min, max)| Bounds { min: min.as_dvec3(), max: max.as_dvec3() });
            boxes.filter(|cell| !cell.is_empty()).collect()
        })
    }

    /// See [`outermost`].
    pub fn outline(&self, mesh: usize) -> &[DVec3] {
        let (corners, mesh) = (self.triangles(mesh).flatten(), &self.meshes[mesh]);
        mesh.outline.get_or_init(|| outermost(corners.map(Vec3::as_dvec3), mesh.bounds))
    }
}

/// A few hundred of the points, whose hull is close to that of them all: the outermost in each direction,
/// and those that touch the box.
pub fn outermost(points: impl Iterator<Item = DVec3>, bounds: Bounds) -> Vec<DVec3> {
    const CELLS: usize = 24;
    let (center, scale) = (bounds.center(), bounds.half_size().max(DVec3::splat(1e-30)).recip());
    let mut kept = [(f32::MIN, center); CELLS * CELLS + 6];
    for point in points {
        let offset = ((point - center) * scale).as_vec3();
        let cell = ((octahedral(offset) + 1.0) * (CELLS as f32 * 0.499)).as_usizevec2();
        let sides = (0..6).map(|side| (CELLS * CELLS + side, offset[side / 2] * [1.0, -1.0][side % 2]));
        for (slot, reach) in sides.chain([(cell.y * CELLS + cell.x, offset.length_squared())]) {
            if reach > kept[slot].0 {
                kept[slot] = (reach, point);
            }
        }
    }
    kept.iter().filter(|(reach, _)| *reach > f32::MIN).map(|(_, point)| *point).collect()
}
