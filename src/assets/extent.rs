//! What follows from a mesh's shape, found when it is first needed.

use super::mesh::{connected_patches, octahedral, unpack_direction};
use super::{Bounds, Geometry};
use glam::{DVec3, Vec3, Vec3A};
use rayon::prelude::*;
use std::sync::OnceLock;

#[derive(Debug, Default)]
pub struct Derived {
    outline: OnceLock<Vec<DVec3>>,
    cells: OnceLock<Vec<Bounds>>,
    curved: OnceLock<f32>,
    closed: OnceLock<bool>,
    outward: OnceLock<bool>,
}

fn scrambled(word: u64) -> u64 {
    let product = word.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 29
}

impl Geometry {
    fn corners_at(&self, addresses: [usize; 3]) -> [Vec3; 3] {
        addresses.map(|address| self.position(address))
    }

    /// Boxes that together hold every triangle, one for each occupied cell of a coarse grid.
    pub fn cells(&self, mesh: usize) -> &[Bounds] {
        const SIDE: usize = 6;
        self.meshes[mesh].derived.cells.get_or_init(|| {
            let Bounds { min, max } = self.meshes[mesh].bounds;
            let (least, density) =
                (min.as_vec3a(), SIDE as f32 * 0.999 / (max - min).as_vec3a().max(Vec3A::splat(1e-30)));
            let empty = || vec![(Vec3A::INFINITY, Vec3A::NEG_INFINITY); SIDE * SIDE * SIDE];
            let grids = self.records(mesh).fold(empty, |mut cells, record| {
                let [a, b, c] = self.corners_at(record).map(Vec3A::from);
                let at = ((a - least) * density).as_ivec3().as_usizevec3();
                let (min, max) = &mut cells[((at.z * SIDE + at.y) * SIDE + at.x).min(SIDE * SIDE * SIDE - 1)];
                (*min, *max) = (min.min(a.min(b).min(c)), max.max(a.max(b).max(c)));
                cells
            });
            let cells =
                grids.reduce(empty, |a, b| a.iter().zip(b).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))).collect());
            let boxes = cells.into_iter().map(|(min, max)| Bounds { min: min.as_dvec3(), max: max.as_dvec3() });
            boxes.filter(|cell| !cell.is_empty()).collect()
        })
    }

    /// See [`outermost`].
    pub fn outline(&self, mesh: usize) -> &[DVec3] {
        self.meshes[mesh].derived.outline.get_or_init(|| {
            let bounds = self.meshes[mesh].bounds;
            let pieces = self
                .positions(mesh)
                .chunks(1 << 15)
                .map(|piece| outermost(piece.into_iter().map(Vec3::as_dvec3), bounds));
            outermost(pieces.collect::<Vec<_>>().into_iter().flatten(), bounds)
        })
    }

    /// The share of a mesh's area whose normals bend.
    pub fn curved_share(&self, mesh: usize) -> f32 {
        *self.meshes[mesh].derived.curved.get_or_init(|| {
            let measure = |record: [usize; 3]| {
                let ([first, second, third], [a, b, c]) =
                    (record.map(|at| unpack_direction(self.texels[at][3])), self.corners_at(record));
                glam::dvec2(f64::from(first.dot(second).min(first.dot(third)) < 0.9999), 1.0)
                    * f64::from((b - a).cross(c - a).length())
            };
            // Summed in order, so that the result is the same on any number of threads.
            let sums: glam::DVec2 = self.records(mesh).map(measure).collect::<Vec<_>>().into_iter().sum();
            (sums.x / sums.y.max(f64::MIN_POSITIVE)) as f32
        })
    }

    /// Whether each edge is run as often one way as the other, and the whole faces outward. Its front faces alone then
    /// cast its shadow.
    pub fn is_closed(&self, mesh: usize) -> bool {
        *self.meshes[mesh].derived.closed.get_or_init(|| {
            let bounds = self.meshes[mesh].bounds;
            let (center, scale) = (bounds.center().as_vec3(), (1.0 / bounds.radius()) as f32);
            let measure = |record: [usize; 3]| {
                let corners = self.corners_at(record);
                let [a, b, c] = corners.map(|corner| {
                    let bits = (corner + 0.0).to_array().map(|part| u64::from(part.to_bits()));
                    let first = bits.into_iter().fold(0, |hash, word| scrambled(hash ^ word));
                    (first, scrambled(first))
                });
                // An edge and its reverse cancel.
                let edge = |from: (u64, u64), to: (u64, u64)| {
                    from.0.wrapping_mul(to.1).wrapping_sub(to.0.wrapping_mul(from.1))
                };
                let [x, y, z] = corners.map(|corner| (corner - center) * scale);
                (
                    edge(a, b).wrapping_add(edge(b, c)).wrapping_add(edge(c, a)),
                    (x.dot((y - x).cross(z - x)) * 1e11) as i64,
                )
            };
            let sum = |a: (u64, i64), b: (u64, i64)| (a.0.wrapping_add(b.0), a.1.wrapping_add(b.1));
            let (edges, volume) = self.records(mesh).map(measure).reduce(|| (0, 0), sum);
            edges == 0 && volume > 0
        })
    }

    /// Whether it is closed, and each piece of it faces outward too. From outside, no back face can then be seen.
    pub fn is_solid(&self, mesh: usize) -> bool {
        self.is_closed(mesh)
            && *self.meshes[mesh].derived.outward.get_or_init(|| {
                let (start, end) = (self.meshes[mesh].texels.start as usize, self.meshes[mesh].first_record as usize);
                let faces: Vec<_> =
                    self.records(mesh).map(|record| record.map(|address| (address - start) as u32)).collect();
                let mut pieces = Vec::<(DVec3, f64)>::new();
                for (face, piece) in faces.iter().zip(connected_patches(faces.as_flattened(), end - start)) {
                    let [a, b, c] = face.map(|vertex| self.position(start + vertex as usize).as_dvec3());
                    pieces.resize(pieces.len().max(piece as usize + 1), (a, 0.0));
                    let (apex, volume) = &mut pieces[piece as usize];
                    *volume += (a - *apex).dot((b - a).cross(c - a));
                }
                pieces.iter().all(|(_, volume)| *volume > 0.0)
            })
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
        let mut offer = |slot: usize, reach: f32| {
            if reach > kept[slot].0 {
                kept[slot] = (reach, point);
            }
        };
        offer(cell.y * CELLS + cell.x, offset.length_squared());
        if offset.abs().max_element() > 0.999 {
            (0..6).for_each(|side| offer(CELLS * CELLS + side, offset[side / 2] * [1.0, -1.0][side % 2]));
        }
    }
    kept.iter().filter(|(reach, _)| *reach > f32::MIN).map(|(_, point)| *point).collect()
}
