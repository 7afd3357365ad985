//! Blended surfaces, sorted triangle by triangle and drawn over the depth of the solid ones.

use super::materials::Coverage;
use super::stage::Stage;
use super::visibility::{BatchData, DrawList};
use crate::error::Result;
use crate::gpu::{Bindings, Cull, Draw, Frame, Targets, Texture, TextureDesc, Variant};
use crate::world::View;
use rayon::slice::ParallelSliceMut;
use std::collections::HashMap;

/// Triangles in one storage binding.
const CHUNK: usize = 1 << 22;

/// Premultiplied layers for each sample, or None if the view has no blended surface.
pub fn draw(
    frame: &mut Frame,
    stage: &Stage,
    list: &DrawList,
    view: &View,
    depth: &Texture,
    lit: &Variant,
    bindings: &Bindings,
) -> Result<Option<Texture>> {
    let mut triangles: Vec<(f32, [u32; 2])> = Vec::new();
    for (item, index) in list.items.iter().zip(0..).filter(|(item, _)| item.coverage == Coverage::Blended) {
        let (instance, mesh) = item.resolve(stage);
        let geometry = &stage.world.layout.models[instance.model].geometry;
        let (linear, offset) = (instance.transform.matrix3, instance.transform.translation - view.position);
        for record in mesh.first_record..mesh.first_record + mesh.triangles() {
            let center = linear * (geometry.corners(record).iter().sum::<glam::Vec3>() / 3.0).as_dvec3() + offset;
            triangles.push((center.dot(view.forward()) as f32, [index, record]));
        }
    }
    if triangles.is_empty() {
        return Ok(None);
    }
    triangles.par_sort_by(|a, b| b.0.total_cmp(&a.0));

    let state = |triangle: &(f32, [u32; 2])| -> (usize, Cull) {
        let item = &list.items[triangle.1[0] as usize];
        (item.batch, item.cull)
    };
    let (mut draws, mut uniforms) = (Vec::new(), HashMap::new());
    for chunk in triangles.chunks(CHUNK) {
        let sorted = frame.upload(&chunk.iter().map(|(_, triangle)| *triangle).collect::<Vec<_>>());
        let mut next = 0;
        for run in chunk.chunk_by(|a, b| state(a) == state(b)) {
            let ((index, cull), vertices) = (state(&run[0]), next..next + 3 * run.len() as u32);
            let batch = &stage.batches[index];
            let uniform = uniforms.entry(index).or_insert_with(|| {
                let mut data = BatchData::default();
                data.row_bits = batch.model.row_bits;
                frame.upload(&[data])
            });
            let bindings = bindings
                .clone()
                .and(&list.bindings)
                .and(&batch.bindings)
                .bind("batch", &*uniform)
                .bind("triangles", &sorted);
            next = vertices.end;
            draws.push(Draw {
                variant: batch.features.specialise(lit.clone()),
                cull,
                bindings,
                indices: None,
                calls: vec![(vertices, 0..1)],
            });
        }
    }
    let layers = frame.texture(TextureDesc::target(view.size, super::HDR, depth.desc.samples));
    frame.raster("blend", Targets { color: Some(&layers), depth, blend: true }, draws)?;
    Ok(Some(layers))
}
