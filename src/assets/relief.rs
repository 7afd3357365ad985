//! Displacement: a mesh cut finer, and raised by a height map.

use super::Placement;
use super::mesh_data::MeshData;
use crate::scene::Wrap;
use glam::{IVec2, IVec3, Vec2, Vec3};
use std::collections::HashMap;
use std::ops::{Add, Mul};

/// From 0 to 1, row by row.
pub struct Heights {
    pub size: [u32; 2],
    pub values: Vec<f32>,
}

impl Heights {
    fn at(&self, uv: Vec2, wrap: [Wrap; 2]) -> f32 {
        let place = uv * glam::UVec2::from(self.size).as_vec2() - 0.5;
        let texel = |step: IVec2| {
            let [x, y] = [0, 1].map(|axis| {
                let (index, side) =
                    (place[axis].floor() as i64 % (1 << 40) + i64::from(step[axis]), i64::from(self.size[axis]));
                match wrap[axis] {
                    Wrap::Repeat => index.rem_euclid(side),
                    Wrap::Mirror => index.rem_euclid(2 * side).min((-1 - index).rem_euclid(2 * side)),
                    Wrap::Clamp => index.clamp(0, side - 1),
                }
            });
            let share = (place.fract_gl() - 1.0 + step.as_vec2()).abs();
            self.values[(y * i64::from(self.size[0]) + x) as usize] * share.x * share.y
        };
        [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE].into_iter().map(texel).sum()
    }
}

#[derive(Debug)]
pub struct Relief {
    pub placement: Placement,
    pub metres: f32,
    pub triangles: usize,
    /// Metres in a unit of the mesh, along each axis.
    pub scale: Vec3,
}

impl MeshData {
    fn add_midpoint(&mut self, a: usize, b: usize) -> u32 {
        fn between<T: Copy + Add<Output = T> + Mul<f32, Output = T>>(values: &mut Vec<T>, a: usize, b: usize) {
            values.extend(values.get(a).zip(values.get(b)).map(|(a, b)| (*a + *b) * 0.5));
        }
        between(&mut self.positions, a, b);
        between(&mut self.normals, a, b);
        between(&mut self.tangents, a, b);
        between(&mut self.colors, a, b);
        self.uvs.iter_mut().for_each(|set| between(set, a, b));
        self.positions.len() as u32 - 1
    }

    /// Halves each triangle across its longest side until none is too long. Neighbours halve the side that they share
    /// alike, so no crack opens.
    fn subdivide(&mut self, triangles: usize) {
        let area: f64 = self.indices.chunks(3).map(|face| self.face_area(face).length()).sum();
        let mut limit = (2.0 * area / triangles as f64) as f32;
        let coarse = (std::mem::take(&mut self.indices), self.positions.len());
        loop {
            let (mut pending, mut midpoints) = (coarse.0.as_chunks::<3>().0.to_vec(), HashMap::new());
            while self.indices.len() <= 12 * triangles + coarse.0.len()
                && let Some(face) = pending.pop()
            {
                let length = |side: usize| {
                    self.positions[face[side] as usize].distance_squared(self.positions[face[(side + 1) % 3] as usize])
                };
                let side = (0..3).max_by(|a, b| length(*a).total_cmp(&length(*b))).unwrap_or(0);
                if length(side) <= limit || limit <= 0.0 {
                    self.indices.extend(face);
                    continue;
                }
                let [a, b, c] = [0, 1, 2].map(|step| face[(side + step) % 3]);
                let middle =
                    *midpoints.entry((a.min(b), a.max(b))).or_insert_with(|| self.add_midpoint(a as usize, b as usize));
                pending.extend([[a, middle, c], [middle, b, c]]);
            }
            if pending.is_empty() {
                return;
            }
            // Slivers make far more triangles than their area says.
            limit *= 4.0;
            self.indices.clear();
            [&mut self.positions, &mut self.normals].into_iter().for_each(|values| values.truncate(coarse.1));
            self.uvs.iter_mut().for_each(|set| set.truncate(coarse.1));
            [&mut self.colors, &mut self.tangents].into_iter().for_each(|values| values.truncate(coarse.1));
        }
    }

    /// For each vertex, the first that has the same key.
    fn leaders<K: Eq + std::hash::Hash>(&self, key: impl Fn(usize) -> K) -> Vec<usize> {
        let mut firsts = HashMap::with_capacity(self.positions.len());
        (0..self.positions.len()).map(|vertex| *firsts.entry(key(vertex)).or_insert(vertex)).collect()
    }

    pub fn displaced(mut self, heights: &Heights, relief: &Relief) -> Self {
        let Relief { placement, metres, triangles, scale } = *relief;
        self.positions.iter_mut().for_each(|position| *position *= scale);
        self.normals.iter_mut().for_each(|normal| *normal = (*normal / scale).normalize_or_zero());
        if self.normals.is_empty() {
            self.normals = self.smooth_normals(|vertex| vertex);
        }
        self.subdivide(triangles);

        // Vertices at one place move together, so that seams stay closed.
        let reach =
            self.positions.iter().fold(f32::MIN_POSITIVE, |reach, position| reach.max(position.abs().max_element()));
        let place = |vertex: usize| -> IVec3 { (self.positions[vertex] / reach * 131_071.0).round().as_ivec3() };
        let welded = self.leaders(place);
        let smooth = self.leaders(|vertex| (welded[vertex], (self.normals[vertex] * 3.1).round().as_ivec3()));
        let mut shifts = vec![glam::Vec4::ZERO; welded.len()];
        for (vertex, leader) in welded.iter().enumerate() {
            let uv =
                self.uvs.get(placement.source as usize).and_then(|set| set.get(vertex)).copied().unwrap_or_default();
            let height = heights.at(placement.transform.transform_point2(uv), placement.sampling.wrap);
            shifts[*leader] += (self.normals[vertex].normalize_or_zero() * height * metres).extend(1.0);
        }
        let before = self.smooth_normals(|vertex| smooth[vertex]);
        self.positions
            .iter_mut()
            .zip(welded)
            .for_each(|(position, leader)| *position += shifts[leader].truncate() / shifts[leader].w);
        // Only the change is taken from the faces, so the coarse mesh's facets do not show.
        let after = self.smooth_normals(|vertex| smooth[vertex]);
        for (normal, (before, after)) in self.normals.iter_mut().zip(before.into_iter().zip(after)) {
            *normal = (normal.normalize_or_zero() + after - before) * scale;
        }
        self.positions.iter_mut().for_each(|position| *position /= scale);
        self
    }
}
