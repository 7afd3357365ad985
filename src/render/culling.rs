//! Occlusion culling in two phases. The terrain, the objects and the nearest clumps are drawn first. The device then
//! builds a pyramid of their farthest depths, and empties the draws of the clumps that lie behind it.

use crate::assets::{Bounds, mipmaps};
use crate::error::Result;
use crate::gpu::{Bindings, Buffer, Call, Frame, Targets, TextureDesc, Variant, Work};
use crate::world::View;

/// Pixels along a texel of the pyramid's first level.
const BLOCK: u32 = 8;
const LEVELS: u32 = 5;

pub fn variants(multisampled: bool) -> [Variant; 3] {
    ["FIRST", "NEXT", "TEST"]
        .map(|pass| Variant::new("culling").flag(pass, true).flag("MULTISAMPLED", multisampled && pass == "FIRST"))
}

/// The arguments of indexed calls, each with the box that it draws; and a count of those that were emptied.
pub fn sift(frame: &mut Frame, view: &View, targets: &Targets, calls: &[(Call, Bounds)]) -> Result<[Buffer; 2]> {
    let (clip, (scale, offset), [x, y, width, height]) =
        (view.clip_from_relative(), view.depth_terms(), targets.scissor);
    let drawn = crate::world::Rect { min: [x, y], max: [x + width, y + height] };
    let query = |(_, bounds): &(Call, Bounds)| {
        let rect = view
            .project(*bounds, &clip)
            .map(|rect| rect.moved_by(targets.corner).within(drawn))
            .filter(|rect| !rect.is_empty());
        let nearest = view.depth_range(*bounds).0.max(view.near);
        let stored = scale * if view.orthographic { nearest } else { nearest.recip() } + offset;
        // What the host has let through stays, even if it is out of view.
        let [min, max] = rect.map_or([[0; 2]; 2], |rect| {
            [rect.relative_to(drawn.min).min, rect.relative_to(drawn.min).max.map(|end| end - 1)]
        });
        [min[0] | min[1] << 16, max[0] | max[1] << 16, rect.map_or(2.0, |_| stored as f32 * 1.0001).to_bits(), 0]
    };
    let arguments = |((_, indices, copies), _): &(Call, Bounds)| {
        [indices.len() as u32, copies.len() as u32, indices.start, 0, copies.start]
    };
    let (arguments, culled) = (frame.upload(&Vec::from_iter(calls.iter().map(arguments))), frame.upload(&[[0_u32; 4]]));
    let size = [width, height].map(|side| side.div_ceil(BLOCK).next_multiple_of(1 << (LEVELS - 1)));
    let pyramid = frame
        .texture(TextureDesc { levels: LEVELS, ..TextureDesc::storage(size, wgpu::TextureFormat::R32Float).exact() });
    let bindings = Bindings::default()
        .bind("region", &frame.upload(&[[x, y, x + width - 1, y + height - 1]]))
        .bind("depths", targets.depth)
        .bind("queries", &frame.upload(&Vec::from_iter(calls.iter().map(query))))
        .bind("arguments", &arguments)
        .bind("culled", &culled);
    let [first, next, test] = variants(targets.depth.desc.samples > 1);
    for (level, size) in (0..LEVELS).zip(mipmaps::sizes(size)) {
        let bindings = bindings
            .clone()
            .bind("pyramid", &pyramid.mip(level.saturating_sub(1)))
            .bind("level_out", &pyramid.mip(level));
        frame.compute("culling", if level == 0 { &first } else { &next }, &bindings, Work::Over(size))?;
    }
    frame.compute("culling", &test, &bindings.bind("pyramid", &pyramid), Work::Over([calls.len() as u32, 1]))?;
    Ok([arguments, culled])
}
