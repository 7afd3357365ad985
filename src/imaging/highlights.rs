//! Outlines and X-ray views, from a render of the chosen instances alone.

use super::Picture;
use super::canvas::Ink;
use crate::scene::{Color, Overlay, OverlayType};
use crate::world::Rect;
use glam::Vec4;

/// `alone` has the instances' coverage in its alpha. Both pictures have depth.
pub fn highlight(picture: &mut Picture, alone: &Picture, overlay: &Overlay) {
    let is_outline = overlay.r#type == Some(OverlayType::Outline);
    let color = overlay.color.unwrap_or(if is_outline { Color([1.0, 0.38, 0.01]) } else { Color([0.05, 0.6, 1.0]) });
    let ink = Ink::new(color, overlay.opacity.map_or(1.0, |opacity| opacity.0)).0;
    let width = overlay.width.unwrap_or(if is_outline { 3.0 } else { 0.0 });
    let reach = width.ceil() as u32 + 1;
    let mut rect = alone.extent(|index| alone.shown(index).w > 0.0);
    if rect.is_empty() {
        return;
    }
    rect = rect.grown(reach).within(Rect::whole(picture.size));
    let [columns, rows] = rect.size().map(|side| side as usize);
    let indices: Vec<usize> = alone.indices(rect).collect();

    // A pixel whose centre misses the instances takes the nearest of their depths around it.
    let hidden = |index: usize| {
        let row = picture.size[0] as isize;
        let around = [0, -1, 1, -row, row]
            .map(|step| alone.surfaces.get(index.wrapping_add_signed(step)).map_or(0.0, |surface| surface[3]));
        let own = around.into_iter().find(|depth| *depth > 0.0).unwrap_or(0.0);
        let slack = if around[0] > 0.0 { 0.9999 } else { 0.98 };
        (f32::MIN_POSITIVE..own * slack).contains(&picture.surfaces[index][3])
    };
    let hidden: Vec<bool> = indices.iter().map(|index| hidden(*index)).collect();
    let seen = |(index, hidden): (&usize, &bool)| if *hidden && is_outline { 0.0 } else { alone.shown(*index).w };
    let coverage: Vec<f32> = indices.iter().zip(&hidden).map(seen).collect();

    // Each pixel on the edge stamps a disc, which reaches as much further as the pixel is covered.
    let mut grown = vec![0.0_f32; coverage.len()];
    for (at, own) in coverage.iter().enumerate().filter(|(_, own)| **own > 0.0 && width > 0.0) {
        let (x, y, reach) = (at % columns, at / columns, reach as usize);
        if [-1, 1, -(columns as isize), columns as isize]
            .iter()
            .all(|step| coverage.get(at.wrapping_add_signed(*step)).is_none_or(|other| *other >= 1.0))
        {
            continue;
        }
        for row in y.saturating_sub(reach)..(y + reach + 1).min(rows) {
            for column in x.saturating_sub(reach)..(x + reach + 1).min(columns) {
                let distance = (column.abs_diff(x) as f32).hypot(row.abs_diff(y) as f32);
                grown[row * columns + column] = grown[row * columns + column].max((width + own - distance).min(1.0));
            }
        }
    }
    let clipped = |index: usize| {
        let at = [index % alone.size[0] as usize, index / alone.size[0] as usize].map(|at| at as f32 + 0.5);
        overlay
            .clip
            .is_some_and(|clip| (0..2).any(|axis| !(clip[axis]..clip[axis] + clip[axis + 2]).contains(&at[axis])))
    };
    for (at, index) in indices.into_iter().enumerate().filter(|(_, index)| !clipped(*index)) {
        // The render's red is how squarely the surface faces the camera; rims glow, as in a radiograph.
        let glow = if hidden[at] && !is_outline { coverage[at] * (0.9 - 0.6 * alone.shown(index).x) } else { 0.0 };
        let alpha = ((grown[at] - coverage[at]).max(0.0) + glow).min(1.0) * ink.w;
        if alpha > 0.0 {
            picture.blend(index, Vec4::from((ink.truncate(), 1.0)) * alpha);
        }
    }
}
