//! The terrain's quadtree: each cell has a chunk of heights, and a finer tile of normals and layers.

use super::Land;
use super::shaping::run_at;
use crate::graph::{Input, Program};
use crate::scene::MAX_LAYERS;
use glam::{DVec2, DVec3, IVec2, UVec2};
use std::sync::Arc;

/// Along each side of a chunk, and of a tile. Both have one more sample than that.
pub const QUADS: usize = 16;
pub const TEXELS: usize = 64;
/// Metres between the finest vertices, at most.
const FINEST: f64 = 0.25;
/// A hollow this deep, in metres, fills its byte. As in `lib/terrain.wesl`.
const DEEPEST_HOLLOW: f64 = 64.0;

/// A square of a quadtree. Level 0 has the largest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    pub level: u32,
    pub at: UVec2,
}

impl Cell {
    pub fn children(self) -> [Self; 4] {
        [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE].map(|step| Self { level: self.level + 1, at: 2 * self.at + step })
    }

    /// One of level 0 is its own.
    pub fn parent(self) -> Self {
        self.level.checked_sub(1).map_or(self, |level| Self { level, at: self.at / 2 })
    }
}

pub struct Chunk {
    pub heights: Vec<f64>,
    pub range: [f64; 2],
}

/// See `lib/terrain.wesl`.
pub struct Tile(pub Vec<[u32; 4]>);

/// The inputs of the tapes that say what covers the ground, a column for each.
#[derive(Default)]
pub struct Samples([Vec<f64>; Input::Color as usize]);

impl Samples {
    /// Takes the height and the slope of the ground, and of the ground around.
    pub fn push(&mut self, place: DVec2, [(height, slope), (around, lie)]: [(f64, DVec2); 2]) {
        let normal = DVec3::new(-slope.x, 1.0, -slope.y).normalize();
        let inputs = [place.x, place.y, 0.0, height, normal.x, normal.y, normal.z, around - height, lie.length()];
        self.0.iter_mut().zip(inputs).for_each(|(column, input)| column.push(input));
    }

    pub fn normal(&self, index: usize) -> DVec3 {
        [0, 1, 2].map(|axis| self.0[Input::Normal as usize + axis][index]).into()
    }

    pub fn run(&self, program: &Program) -> Vec<Vec<f64>> {
        program.run(&self.0.each_ref().map(Vec::as_slice))
    }
}

impl Land {
    /// They are about square.
    fn root_counts(&self) -> UVec2 {
        (self.half() / self.half().min_element()).round().min(DVec2::splat(64.0)).as_uvec2()
    }

    pub fn roots(&self) -> Vec<Cell> {
        let counts = self.root_counts();
        (0..counts.element_product())
            .map(|index| Cell { level: 0, at: UVec2::new(index % counts.x, index / counts.x) })
            .collect()
    }

    /// Of a cell, in metres.
    pub fn sides(&self, level: u32) -> DVec2 {
        2.0 * self.half() / self.root_counts().as_dvec2() / f64::from(level).exp2()
    }

    pub fn last_level(&self) -> u32 {
        let finest =
            FINEST.min(self.half().max_element() / 1024.0).min(self.shaping.sources.cell().unwrap_or(f64::MAX) / 2.0);
        (self.sides(0).max_element() / QUADS as f64 / finest).log2().ceil().clamp(0.0, 24.0) as u32
    }

    pub(super) fn finest(&self) -> f64 {
        self.sides(self.last_level()).max_element() / QUADS as f64
    }

    /// A sample of a cell that has so many steps a side. Neighbours and parents find the same bits for it.
    pub fn place_in(&self, cell: Cell, sample: IVec2, steps: usize) -> DVec2 {
        (cell.at.as_dvec2() + sample.as_dvec2() / steps as f64) * self.sides(cell.level) - self.half()
    }

    fn places(&self, cell: Cell, steps: usize, border: i32) -> Vec<DVec2> {
        let side = -border..=steps as i32 + border;
        side.clone().flat_map(|y| side.clone().map(move |x| self.place_in(cell, IVec2::new(x, y), steps))).collect()
    }

    pub fn chunks(&self, cells: &[Cell]) -> Vec<Arc<Chunk>> {
        self.chunks.all(cells, |cell| {
            let program = self.program(self.sides(cell.level).max_element() / QUADS as f64 / 2.0, false, 0..1);
            let heights = run_at(&program, &self.places(cell, QUADS, 0)).remove(0);
            Chunk { range: [f64::min, f64::max].map(|pick| heights.iter().copied().fold(heights[0], pick)), heights }
        })
    }

    pub fn tiles(&self, cells: &[Cell]) -> Vec<Arc<Tile>> {
        self.tiles.all(cells, |cell| self.tile(cell))
    }

    fn tile(&self, cell: Cell) -> Tile {
        let (step, places, row) = (self.sides(cell.level) / TEXELS as f64, self.places(cell, TEXELS, 1), TEXELS + 3);
        let shape = run_at(&self.program(0.75 * step.max_element(), false, 1..3), &places);
        let mut samples = Samples::default();
        for at in (1..row - 1).flat_map(|y| (1..row - 1).map(move |x| y * row + x)) {
            let slope = |heights: &[f64]| {
                DVec2::new(heights[at + 1] - heights[at - 1], heights[at + row] - heights[at - row]) / (2.0 * step)
            };
            samples.push(places[at], [0, 1].map(|output| (shape[output][at], slope(&shape[output]))));
        }
        let layers = samples.run(&self.program(step.max_element(), true, 0..self.cover.outputs.len()));
        let texel = |at: usize| {
            let mut shares = [0_u8; MAX_LAYERS];
            shares.iter_mut().zip(&layers).for_each(|(byte, layer)| *byte = (layer[at] * 255.0 + 0.5) as u8);
            let ([east, _, south], hollow) =
                ((samples.normal(at) * 2047.0 + 2048.5).as_uvec3().to_array(), samples.0[Input::Hollow as usize][at]);
            let hollow = (hollow / DEEPEST_HOLLOW).abs().min(1.0).sqrt().copysign(hollow);
            let [a, b, c] = bytemuck::cast(shares);
            [east | south << 12 | ((hollow * 127.0 + 128.5) as u32) << 24, a, b, c]
        };
        Tile((0..(TEXELS + 1).pow(2)).map(texel).collect())
    }
}
