//! Textures, and the canvas that foliage is painted on.

use glam::{Vec2, Vec3, vec2};
use tiny_skia::{FillRule, Paint, PathBuilder, Pixmap, Transform};

const CANVAS_SIDE: u32 = 512;
const TILE_SIDE: u32 = 256;

/// sRGB with straight alpha, v down. Transparent texels have the mean colour of the rest.
pub struct Picture {
    pub size: [u32; 2],
    pub pixels: Vec<[u8; 4]>,
}

impl Picture {
    /// An opaque picture of an sRGB colour (0 to 255) over the unit square.
    pub(super) fn tile(color: impl Fn(Vec2) -> Vec3) -> Self {
        let uv = |at| vec2((at % TILE_SIDE) as f32, (at / TILE_SIDE) as f32) / TILE_SIDE as f32;
        let pixels = (0..TILE_SIDE * TILE_SIDE).map(|at| opaque(color(uv(at)))).collect();
        Self { size: [TILE_SIDE; 2], pixels }
    }
}

/// The part of a texture that a card shows: the points with |x| + |y| under 1, from base at -Y to tip at +Y.
#[derive(Clone, Copy)]
pub struct Cell {
    pub centre: Vec2,
    pub x: Vec2,
    pub y: Vec2,
}

impl Cell {
    pub fn uv(self, at: Vec2) -> Vec2 {
        self.centre + self.x * at.x + self.y * at.y
    }
}

pub struct Canvas(Pixmap);

impl Canvas {
    pub fn new() -> Self {
        Self(Pixmap::new(CANVAS_SIDE, CANVAS_SIDE).expect("the side is not zero"))
    }

    /// Fills polygons, given in a cell's coordinates, with an sRGB colour (0 to 255).
    pub fn fill<const N: usize>(&mut self, cell: Cell, color: Vec3, polygons: impl IntoIterator<Item = [Vec2; N]>) {
        let mut path = PathBuilder::new();
        for polygon in polygons {
            let [first, rest @ ..] = &polygon.map(|at| cell.uv(at) * CANVAS_SIDE as f32)[..] else { continue };
            path.move_to(first.x, first.y);
            rest.iter().for_each(|point| path.line_to(point.x, point.y));
            path.close();
        }
        let (mut paint, [red, green, blue, alpha]) = (Paint { anti_alias: false, ..Paint::default() }, opaque(color));
        paint.set_color_rgba8(red, green, blue, alpha);
        if let Some(path) = path.finish() {
            self.0.fill_path(&path, &paint, FillRule::Winding, Transform::identity(), None);
        }
    }

    /// A line that narrows to half of its first radius.
    pub fn line(&mut self, cell: Cell, color: Vec3, from: Vec2, to: Vec2, radius: f32) {
        let side = (to - from).normalize().perp() * radius;
        self.fill(cell, color, [[from - side, from + side, to + side / 2.0, to - side / 2.0]]);
    }

    pub fn finish(self) -> Picture {
        let pixels: &[[u8; 4]] = self.0.data().as_chunks().0;
        let sum = |channel: usize| pixels.iter().map(|pixel| u64::from(pixel[channel])).sum::<u64>();
        let [red, green, blue] = [0, 1, 2].map(|channel| (sum(channel) * 255 / sum(3)) as u8);
        let pixels = pixels.iter().map(|pixel| if pixel[3] == 0 { [red, green, blue, 0] } else { *pixel }).collect();
        Picture { size: [CANVAS_SIDE; 2], pixels }
    }
}

fn opaque(color: Vec3) -> [u8; 4] {
    [color.x as u8, color.y as u8, color.z as u8, 255]
}
