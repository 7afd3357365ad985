//! A mesh, and the tubes and cards that plants are built from.

use super::picture::Cell;
use glam::{Vec2, Vec3, vec2};
use std::f32::consts::TAU;

#[derive(Default)]
pub struct Piece {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    /// Linear multipliers of the texture, with the plant's occlusion of itself.
    pub colors: Vec<Vec3>,
    pub indices: Vec<u32>,
}

impl Piece {
    pub(super) fn vertex(&mut self, position: Vec3, uv: Vec2, (normal, color): (Vec3, Vec3)) -> u32 {
        self.positions.push(position);
        self.normals.push(normal.normalize_or(Vec3::Y));
        self.uvs.push(uv);
        self.colors.push(color);
        self.positions.len() as u32 - 1
    }

    /// Joins the last vertices into a grid, leaving out triangles where a row shrinks to a point.
    pub(super) fn stitch(&mut self, rows: usize, columns: usize) {
        let first = self.positions.len() - rows * columns;
        for at in (0..(rows - 1) * columns).filter(|at| (at + 1) % columns != 0).map(|at| first + at) {
            for [a, b, c] in [[at, at + 1, at + columns], [at + columns + 1, at + columns, at + 1]] {
                if self.positions[a] != self.positions[b] {
                    self.indices.extend([a, b, c].map(|index| index as u32));
                }
            }
        }
    }

    /// A limb through (centre, radius) pairs. Bark repeats every metre along it.
    pub(super) fn tube(&mut self, path: &[(Vec3, f32)], sides: usize, color: impl Fn(Vec3) -> Vec3) {
        let wraps = (path[path.len() / 2].1 * TAU).ceil();
        let (mut across, mut travelled) = (Vec3::X, 0.0);
        for (ring, &(centre, radius)) in path.iter().enumerate() {
            let (before, after) = (path[ring.saturating_sub(1)].0, path[(ring + 1).min(path.len() - 1)].0);
            let along = (after - before).normalize();
            across = across.reject_from(along).normalize_or(Vec3::Z);
            travelled += centre.distance(before);
            for turn in (0..=sides).map(|side| side as f32 / sides as f32) {
                let normal = across.rotate_axis(along, turn.fract() * TAU);
                let position = centre + normal * radius;
                self.vertex(position, vec2(turn * wraps, travelled), (normal, color(position)));
            }
        }
        self.stitch(path.len(), sides + 1);
    }

    /// A kite that shows a cell, creased from base to tip. `shade` gives a point's normal and colour.
    pub(super) fn card(&mut self, cell: Cell, corners: [Vec3; 4], shade: impl Fn(Vec3) -> (Vec3, Vec3)) {
        for (corner, at) in corners.into_iter().zip([Vec2::NEG_X, Vec2::NEG_Y, Vec2::Y, Vec2::X]) {
            self.vertex(corner, cell.uv(at), shade(corner));
        }
        self.stitch(2, 2);
    }
}

/// The left, base, tip and right of a card, whose wings reach out by `wing` and are both moved by `fold`.
pub fn kite(base: Vec3, tip: Vec3, wing: Vec3, fold: Vec3) -> [Vec3; 4] {
    let middle = base.midpoint(tip) + fold;
    [middle - wing, base, tip, middle + wing]
}

/// `segments + 1` even steps from 0 to 1.
pub fn steps(segments: usize) -> impl Iterator<Item = f32> {
    (0..=segments).map(move |step| step as f32 / segments as f32)
}
