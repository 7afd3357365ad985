//! Height fields, as tiles that are kept by content, so that an edit uploads only those that it touches.

use crate::assets::{Assets, Model};
use crate::cache::Key;
use crate::scene::{HeightField, MeshArrays};
use glam::{Vec2, Vec3, vec3};
use std::sync::Arc;

/// Each tile is shaded in a dispatch of its own.
const MOST_TILES_ACROSS: usize = 6;
const LEAST_QUADS: usize = 32;

/// With +Y up.
pub fn tiles(field: &HeightField, assets: &Assets) -> Vec<Arc<Model>> {
    let [columns, rows] = field.counts();
    let mut heights = field.heights.concat();
    heights.resize(columns * rows, 0.0);
    for edit in field.edits.values() {
        for (row, values) in (edit.row as usize..).zip(&edit.heights) {
            heights[row * columns + edit.column as usize..][..values.len()].copy_from_slice(values);
        }
    }
    let size = field.size.map_or(Vec2::ONE, |size| size.map(|side| side.0 as f32).into());
    let uv = |x: usize, y: usize| Vec2::new(x as f32 / (columns - 1) as f32, y as f32 / (rows - 1) as f32);
    let point = |x: usize, y: usize| {
        let place = (uv(x, y) - 0.5) * size;
        vec3(place.x, heights[y * columns + x], place.y)
    };
    let normal = |x: usize, y: usize| {
        let east = point((x + 1).min(columns - 1), y) - point(x.saturating_sub(1), y);
        (point(x, (y + 1).min(rows - 1)) - point(x, y.saturating_sub(1))).cross(east).normalize_or(Vec3::Y)
    };
    let spans = |count: usize| {
        let quads = (count - 1).div_ceil(MOST_TILES_ACROSS).max(LEAST_QUADS);
        (0..count - 1).step_by(quads).map(move |first| first..(first + quads + 1).min(count))
    };
    let tile = |(across, down): (std::ops::Range<usize>, std::ops::Range<usize>)| {
        let grid = || down.clone().flat_map(|y| across.clone().map(move |x| (x, y)));
        let (side, count) = (across.len() as u32, (across.len() * (down.len() - 1)) as u32);
        let corners = (0..count).filter(|corner| corner % side < side - 1);
        // Its normals read one more sample all around.
        let [wide, high] = [(&across, columns), (&down, rows)]
            .map(|(span, all)| span.start.saturating_sub(1)..(span.end + 1).min(all));
        let form = Key::new(&format!("{:?}", ("field", size, columns, rows, &across, &down)));
        let key = high.fold(form, |key, y| key.with(bytemuck::cast_slice(&heights[y * columns..][wide.clone()])));
        assets.mesh_for(key, || MeshArrays {
            positions: grid().map(|(x, y)| point(x, y).into()).collect(),
            normals: grid().map(|(x, y)| normal(x, y).into()).collect(),
            uvs: grid().map(|(x, y)| uv(x, y).into()).collect(),
            indices: Some(corners.flat_map(|at| [0, side, side + 1, 0, side + 1, 1].map(|step| at + step)).collect()),
            ..MeshArrays::default()
        })
    };
    spans(rows).flat_map(|down| spans(columns).map(move |across| (across, down.clone()))).map(tile).collect()
}
