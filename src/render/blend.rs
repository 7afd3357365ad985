//! Blended surfaces, sorted triangle by triangle and drawn over the depth of the solid ones.

use super::materials::Coverage;
use super::stage::Stage;
use super::visibility::{BatchData, DrawList, Item};
use crate::error::{Error, Result};
use crate::gpu::{Bindings, Cull, Draw, Frame, Targets, Texture, TextureDesc, Variant};
use crate::world::View;
use indexmap::IndexSet;
use rayon::slice::ParallelSliceMut;

/// What one table holds.
const MAX_TRIANGLES: usize = 1 << 25;

/// A depth to sort by, an index among the list's items, and a record.
type Triangle = (f32, [u32; 2]);

fn facing_triangles<'a>(
    stage: &'a Stage,
    view: &'a View,
    item: &'a Item,
    index: u32,
) -> impl Iterator<Item = Triangle> + 'a {
    let (layout, (instance, mesh)) = (&stage.world.layout, item.resolve(stage));
    let (geometry, is_shape) = (&layout.models[instance.model].geometry, layout.shape(instance).is_some());
    let (linear, offset) = (instance.transform.matrix3, instance.transform.translation - view.position);
    (mesh.first_record..mesh.first_record + mesh.triangles()).filter_map(move |record| {
        let [a, b, c] = geometry.corners(record).map(|corner| linear * corner.as_dvec3() + offset);
        let sight = if view.orthographic { view.forward() } else { a };
        let clockwise = (b - a).cross(c - a).dot(sight) > 0.0;
        let culled = item.cull == if clockwise { Cull::Clockwise } else { Cull::Anticlockwise };
        // The faces of a convex shape that look one way never overlap, so they sort as one and draw in one call.
        let depth = match is_shape {
            true => {
                offset.dot(view.forward()) * if clockwise != (linear.determinant() < 0.0) { 1.000_001 } else { 1.0 }
            }
            false => (a + b + c).dot(view.forward()) / 3.0,
        };
        (!culled).then_some((depth as f32, [index, record]))
    })
}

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
    let blended = list.items.iter().zip(0..).filter(|(item, _)| item.coverage == Coverage::Blended);
    let mut triangles: Vec<Triangle> =
        blended.flat_map(|(item, index)| facing_triangles(stage, view, item, index)).collect();
    if triangles.is_empty() {
        return Ok(None);
    }
    if triangles.len() > MAX_TRIANGLES {
        return Err(Error::input(format!("more than {MAX_TRIANGLES} blended triangles are in view")));
    }
    triangles.par_sort_by(|a, b| b.0.total_cmp(&a.0));

    let state = |triangle: &Triangle| {
        let item = &list.items[triangle.1[0] as usize];
        (item.batch, item.cull)
    };
    let (mut states, mut calls, mut next) = (IndexSet::new(), Vec::new(), 0);
    for run in triangles.chunk_by(|a, b| state(a) == state(b)) {
        calls.push((states.insert_full(state(&run[0])).0, next..next + 3 * run.len() as u32, 0..1));
        next += 3 * run.len() as u32;
    }
    let sorted = frame.table(&triangles.iter().map(|(_, triangle)| *triangle).collect::<Vec<_>>())?;
    let draw = |(index, cull): (usize, Cull)| {
        let (batch, mut data) = (&stage.batches[index], BatchData::default());
        data.row_bits = batch.model.row_bits;
        let bindings = bindings.clone().and(&list.bindings).and(&batch.bindings).bind("batch", &frame.upload(&[data]));
        Draw {
            variant: batch.features.specialise(lit.clone()),
            cull,
            bindings: bindings.bind("triangles", &sorted),
            indices: None,
        }
    };
    let draws: Vec<_> = states.into_iter().map(draw).collect();
    let layers = frame.texture(TextureDesc::target(depth.desc.size, super::HDR, depth.desc.samples).exact());
    frame.raster("blend", Targets { blend: true, ..Targets::new(Some(&layers), depth, view.size) }, &draws, &calls)?;
    Ok(Some(layers))
}
