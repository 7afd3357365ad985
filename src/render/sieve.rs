//! Drops the triangles of a dense or a far mesh that cannot cover a sample. Mesa's CPU driver sets up triangles on one thread,
//! at ten times the cost of this test. It errs toward keeping, so the picture is the same.

use crate::assets::{Geometry, Mesh};
use crate::gpu::{Cull, Gpu};
use crate::world::{Instance, View};
use glam::{DMat4, Vec2, Vec4};
use rayon::prelude::*;

/// From this many triangles, a mesh is always sieved. One with the fewer is if they are small.
pub const DENSE: u32 = 30_000;
const FEWEST: u32 = 100;
/// Pixels by which the rasteriser's rounding may move a corner.
const SLACK: f32 = 1.0 / 128.0;
/// Pixels past which single precision cannot promise that.
const FARTHEST: f32 = 16_384.0;
/// As in `lib/view.wesl`, but from the pixel's corner.
const SAMPLES: [Vec4; 2] = [Vec4::new(0.375, 0.875, 0.125, 0.625), Vec4::new(0.125, 0.375, 0.625, 0.875)];

pub fn suits(gpu: &Gpu, mesh: &Mesh) -> bool {
    mesh.faces() >= DENSE && gpu.adapter.r#type == "cpu"
}

/// The same for a mesh whose box covers so many samples.
pub fn suits_within(gpu: &Gpu, mesh: &Mesh, samples: u32) -> bool {
    suits(gpu, mesh) || mesh.faces() >= FEWEST.max(samples / 2) && gpu.adapter.r#type == "cpu"
}

/// The indices of the rest, in their order.
pub fn sieve(
    geometry: &Geometry,
    mesh: usize,
    instance: &Instance,
    view: &View,
    cull: Cull,
    multisampled: bool,
) -> Vec<u32> {
    let relative = DMat4::from_translation(-view.position) * DMat4::from(instance.transform);
    let (clip, extent) = ((view.clip_from_relative() * relative).as_mat4(), view.extent().as_vec2());
    // Single precision loses what is far from the origin of its mesh or of the view.
    let stored = &geometry.meshes[mesh];
    let reach = relative.w_axis.truncate().length()
        + (instance.transform.matrix3.abs() * stored.bounds.min.abs().max(stored.bounds.max.abs())).length();
    let blur = (4e-7 * reach * view.focal.max_element()) as f32;
    let project = |position: glam::Vec3| {
        let point = clip * position.extend(1.0);
        let pixel = (Vec2::new(point.x, -point.y) / point.w + 1.0) * 0.5 * extent;
        if point.z <= point.w && blur < 0.5 * SLACK * point.w && pixel.abs().max_element() < FARTHEST {
            pixel
        } else {
            Vec2::NAN
        }
    };
    let vertices = geometry.texels[stored.texels.start as usize..stored.first_record as usize]
        .par_chunks(stored.attributes.stride());
    let pixels: Vec<Vec2> = vertices
        .with_min_len(1 << 14)
        .map(|vertex| project(glam::Vec3::from_slice(bytemuck::cast_slice(&vertex[0]))))
        .collect();
    let [across, down] = if multisampled { SAMPLES } else { [Vec4::splat(0.5); 2] };
    let facing = match cull {
        Cull::None => 0.0,
        Cull::Clockwise => 1.0,
        Cull::Anticlockwise => -1.0,
    };
    let shows = |[a, b, c]: [Vec2; 3]| {
        let (area, least, most) = ((b - a).perp_dot(c - a), a.min(b).min(c) - SLACK, a.max(b).max(c) + SLACK);
        if area.is_nan() || area * facing > 2.0 * SLACK * (most - least).element_sum() {
            return area.is_nan();
        }
        // How many of each sample lie within its box, and where the last does. The offset makes truncation round down.
        let [(columns, x), (rows, y)] = [(0, across), (1, down)].map(|(axis, samples)| {
            let [low, high] =
                [least[axis].max(0.0), most[axis].min(extent[axis])].map(|end| (end + 1.0 - samples).as_ivec4());
            ((high - low).as_vec4().max(Vec4::ZERO), high.as_vec4() - 1.0 + samples)
        });
        let sides =
            [(a, b), (b, c), (c, a)].map(|(from, to)| (y - from.y) * (to.x - from.x) - (x - from.x) * (to.y - from.y));
        let margin = Vec4::splat(3.0 * SLACK * (most - least).element_sum());
        let inside =
            sides[0].min(sides[1]).min(sides[2]).cmpge(-margin) | sides[0].max(sides[1]).max(sides[2]).cmple(margin);
        ((columns * rows).cmpgt(Vec4::ONE) | (columns * rows).cmpeq(Vec4::ONE) & inside).any()
    };
    let indices = geometry.indices[stored.indices.start as usize..stored.indices.end as usize].as_chunks::<3>().0;
    let records = &geometry.texels[stored.first_record as usize..][..indices.len()];
    let stride = std::num::NonZero::new(stored.attributes.stride() as u32).expect("a vertex has a texel");
    let kept = |(indices, records): (&[[u32; 3]], &[[u32; 4]])| {
        let corners = |&[a, b, c, _]: &[u32; 4]| {
            [a, b, c].map(|address| pixels[((address - stored.texels.start) / stride) as usize])
        };
        indices
            .iter()
            .zip(records)
            .filter(|(_, record)| shows(corners(record)))
            .map(|(face, _)| *face)
            .collect::<Vec<_>>()
    };
    let pieces: Vec<_> = indices.par_chunks(1 << 14).zip(records.par_chunks(1 << 14)).map(kept).collect();
    pieces.concat().into_flattened()
}
