//! The terrain's mesh for one camera. Each chunk eases into its parent's surface before it gives way to that
//! (after Strugar 2009), so that nothing pops and no crack opens.

use super::{Builder, Feature};
use crate::assets::{Bounds, Kind, Material};
use crate::cache::Key;
use crate::error::{Error, Result};
use crate::land::{Cell, Chunk, Land, Look, QUADS, Tile, soil_maps};
use crate::scene::ShadowMode;
use glam::{DAffine3, DVec2, DVec3, IVec2, Vec3, Vec3Swizzles, Vec4};
use std::collections::HashMap;
use std::sync::Arc;

/// A cell splits before it spans more pixels than this.
const WIDEST_CELL: f64 = 190.0;
/// Nearer than so many of its sides, it splits anyway. With fewer, neighbours could be two levels apart.
const LEAST_REACH: f64 = 4.0;
/// The share of its range from which a chunk eases.
const EASES_FROM: f64 = 0.7;

/// What shading needs of a chunk that shows.
pub struct Patch {
    /// Its own, and its parent's.
    pub tiles: [Arc<Tile>; 2],
    /// Where it lies in its parent's tile, and the share of that which it spans.
    pub within: Vec3,
    /// Its corner from the camera, and one over its sides.
    pub frame: Vec4,
    /// From the distance to how far it has eased: a scale and an offset; and the lift.
    pub easing: Vec3,
}

struct Leaf {
    cell: Cell,
    /// Its own, and its parent's.
    chunks: [Arc<Chunk>; 2],
    bounds: Bounds,
}

/// The heights of the triangles that a frame has.
#[derive(Default)]
pub struct Drawn {
    vertices: HashMap<Cell, Vec<(DVec3, bool)>>,
}

fn grid() -> impl Iterator<Item = IVec2> {
    (0..=QUADS as i32).flat_map(|y| (0..=QUADS as i32).map(move |x| IVec2::new(x, y)))
}

fn vertex_at(at: IVec2) -> usize {
    at.y as usize * (QUADS + 1) + at.x as usize
}

impl Drawn {
    /// A function that is quickest for places near one another.
    pub fn heights<'a>(&'a self, land: &'a Land) -> impl FnMut(DVec2) -> Option<f64> + 'a {
        let mut last: Option<&[(DVec3, bool)]> = None;
        move |place| {
            let within = |vertices: &[(DVec3, bool)]| {
                let [first, last] = [0, vertices.len() - 1].map(|end| vertices[end].0.xz());
                Some((place - first) / (last - first))
                    .filter(|share| share.min_element() >= 0.0 && share.max_element() < 1.0)
            };
            if last.and_then(within).is_none() {
                let cell = |level| Cell { level, at: ((place + land.half()) / land.sides(level)).as_uvec2() };
                last = (0..=land.last_level()).find_map(|level| self.vertices.get(&cell(level))).map(Vec::as_slice);
            }
            let (vertices, at) = (last?, within(last?)? * QUADS as f64);
            let (corner, share) = (at.as_ivec2(), at - at.as_ivec2().as_dvec2());
            let [first, beside, last] = [IVec2::ZERO, if share.x > share.y { IVec2::X } else { IVec2::Y }, IVec2::ONE]
                .map(|step| vertices[vertex_at(corner + step)].0.y);
            Some(first + (beside - first) * share.max_element() + (last - beside) * share.min_element())
        }
    }

    /// From the camera.
    fn positions(&self, cell: Cell, eye: DVec3) -> Vec<Vec3> {
        let vertices = &self.vertices[&cell];
        // On the edge toward a coarser chunk, a vertex joins its neighbour: one within an edge would leave pinholes.
        let joins =
            |at: IVec2| (at.min_element() == 0 || at.max_element() == QUADS as i32) && vertices[vertex_at(at)].1;
        grid().map(|at| (vertices[vertex_at(if joins(at) { at & !1 } else { at })].0 - eye).as_vec3()).collect()
    }
}

impl Builder<'_> {
    /// Detail follows the distance on the map, and this one height for all of it: that of the nearest ground.
    fn lift(&self) -> f64 {
        let (eye, half) = (self.sight.eye, self.land.half());
        let under = eye.xz().clamp(-half, half);
        let height = (eye.y - self.land.height(under)).abs();
        let around = (0..64).map(|step| {
            (under + DVec2::from_angle(2.4 * f64::from(step)) * height * f64::from(step) / 64.0).clamp(-half, half)
        });
        let places: Vec<_> = around.collect();
        places
            .iter()
            .zip(self.land.heights(&places))
            .map(|(place, ground)| place.distance(under).hypot(eye.y - ground))
            .fold(height, f64::min)
    }

    /// How far the children of a level's cells have eased at a distance, as a scale and an offset. They end at 1.
    fn easing(&self, level: u32) -> DVec2 {
        let (side, [near, growth]) = (self.land.sides(level).max_element(), self.sight.pixel);
        let reach = (side / WIDEST_CELL / growth).max(LEAST_REACH * side);
        let (scale, offset) = if growth > 0.0 { (reach.recip(), 0.0) } else { (0.0, near * WIDEST_CELL / side) };
        DVec2::new(scale, offset - EASES_FROM) / (1.0 - EASES_FROM)
    }

    fn leaves(&self, lift: f64) -> Vec<Leaf> {
        let (land, mut leaves) = (self.land, Vec::new());
        let mut open: Vec<_> = land.roots().into_iter().map(|cell| (cell, None)).collect();
        while !open.is_empty() {
            let chunks = land.chunks(&Vec::from_iter(open.iter().map(|(cell, _)| *cell)));
            for ((cell, parent), chunk) in std::mem::take(&mut open).into_iter().zip(chunks) {
                let parent: Arc<Chunk> = parent.unwrap_or_else(|| chunk.clone());
                let corners = [0, 1].map(|end| land.place_in(cell, IVec2::splat(end), 1));
                let [min, max] = [0, 1].map(|end| corners[end].extend(chunk.range[end]).xzy());
                // Finer chunks find peaks between its samples.
                let slack = DVec3::Y * (0.03 * (max.x - min.x) + 0.3 * (max.y - min.y));
                let bounds = Bounds { min: min - slack, max: max + slack };
                if !self.sight.matters(bounds, max.y - land.bounds.min.y) {
                    continue;
                }
                let eased =
                    self.easing(cell.level).dot(DVec2::new(self.sight.level_distance(corners).hypot(lift), 1.0));
                match eased < 1.0 && cell.level < land.last_level() {
                    true => open.extend(cell.children().map(|child| (child, Some(chunk.clone())))),
                    false => leaves.push(Leaf { cell, chunks: [chunk, parent], bounds }),
                }
            }
        }
        leaves
    }

    fn eased_by(&self, cell: Cell) -> DVec2 {
        cell.level.checked_sub(1).map_or(DVec2::ZERO, |level| self.easing(level))
    }

    /// Each vertex, and whether it has eased all the way.
    fn vertices(&self, Leaf { cell, chunks: [own, parent], .. }: &Leaf, lift: f64) -> Vec<(DVec3, bool)> {
        let (side, easing, eye) = (QUADS as i32, self.eased_by(*cell), self.sight.eye);
        let height = |chunk: &Chunk, at: IVec2| chunk.heights[vertex_at(at)];
        let vertex = |at: IVec2| {
            let (place, in_parent) = (self.land.place_in(*cell, at, QUADS), (cell.at & 1).as_ivec2() * side + at);
            let share = (easing.x * (place.distance_squared(eye.xz()) + lift * lift).sqrt() + easing.y).clamp(0.0, 1.0);
            let coarse = (height(parent, in_parent / 2) + height(parent, (in_parent + 1) / 2)) / 2.0;
            (place.extend(height(own, at) * (1.0 - share) + coarse * share).xzy(), share == 1.0)
        };
        grid().map(vertex).collect()
    }

    pub(super) fn add_terrain(&mut self) -> Result<()> {
        let (scene, land) = (self.layout.scene.clone(), self.land);
        let Some(terrain) = &scene.terrain else { return Ok(()) };
        let (lift, looks, eye) = (self.lift(), Look::all(terrain), self.sight.eye);
        let leaves = self.leaves(lift);
        if leaves.is_empty() {
            return Ok(());
        }
        let cells: Vec<_> = leaves.iter().map(|leaf| leaf.cell.at.extend(leaf.cell.level)).collect();
        let key = land.key.and(Key::new(&format!("{:?}", (eye, self.sight.pixel)))).with(bytemuck::cast_slice(&cells));
        self.drawn = Drawn { vertices: leaves.iter().map(|leaf| (leaf.cell, self.vertices(leaf, lift))).collect() };
        let model =
            self.assets.grids(key, QUADS, || leaves.iter().map(|leaf| self.drawn.positions(leaf.cell, eye)).collect());

        let mut material = Material { kind: Kind::Terrain, ..Material::default() };
        material.extras.images.push(("soil_maps", self.layout.model_index(&soil_maps(&looks)?), 0));
        self.layout.attach(&mut material, land.shader(&scene).map_err(Error::input)?);
        let first = self.layout.materials.len();
        self.layout.materials.extend([Material { shadow: ShadowMode::Only, ..material.clone() }, material]);
        let texels = |look: &Look| {
            [look.color.extend(look.roughness).into(), [look.size, look.far, look.soaks[0], look.soaks[1]]]
        };
        self.scenery.soils = looks.iter().flat_map(texels).collect();

        let shown: Vec<_> = leaves.iter().map(|leaf| self.sight.shows(leaf.bounds)).collect();
        let wanted = leaves
            .iter()
            .zip(&shown)
            .filter(|(_, shows)| **shows)
            .flat_map(|(leaf, _)| [leaf.cell, leaf.cell.parent()]);
        let wanted: indexmap::IndexSet<_> = wanted.collect();
        let tiles = land.tiles(&Vec::from_iter(wanted.iter().copied()));
        let placed = DAffine3::from_mat3_translation(self.sight.upright, self.view.position);
        for (mesh, (Leaf { cell, .. }, shows)) in leaves.iter().zip(shown).enumerate() {
            let instance = self.layout.instance(&model, mesh, first + usize::from(shows), placed);
            let bounds = model.geometry.meshes[mesh].bounds.transformed(&DAffine3::from_translation(eye));
            self.push(instance, Feature::Patch(if shows { self.scenery.patches.len() } else { usize::MAX }), 1, bounds);
            if shows {
                let corner = land.place_in(*cell, IVec2::ZERO, 1) - eye.xz();
                self.scenery.patches.push(Patch {
                    tiles: [*cell, cell.parent()]
                        .map(|cell| tiles[wanted.get_index_of(&cell).expect("just listed")].clone()),
                    within: if cell.level > 0 { (cell.at & 1).as_vec2().extend(1.0) / 2.0 } else { Vec3::Z },
                    frame: (corner.as_vec2(), land.sides(cell.level).recip().as_vec2()).into(),
                    easing: self.eased_by(*cell).extend(lift).as_vec3(),
                });
            }
        }
        Ok(())
    }
}
