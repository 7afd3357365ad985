//! Culls and orders instances for a view, and rasterises their ids and depth.

use super::materials::{Coverage, Features};
use super::stage::Stage;
use crate::assets::Mesh;
use crate::error::{Error, Result};
use crate::gpu::{Bindings, Buffer, Cull, Draw, Frame, Targets, Texture, Variant};
use crate::world::{Instance, Rect, View};
use bytemuck::{Pod, Zeroable};
use glam::Vec4;

/// A sample's tag has six bits, and two of its values are taken. Further batches share bins.
pub const MAX_BINS: usize = 62;
/// The pixels that one thread of `gather.wesl` takes.
const GATHER_BLOCK: [u32; 2] = [4, 2];

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Color,
    /// Depth, normals and ids: full detail, and no blending.
    Truth,
    /// No blending, and both sides of every triangle.
    Shadow,
}

/// An instance that a view may see.
pub struct Item {
    pub instance: usize,
    pub mesh: usize,
    pub batch: usize,
    pub coverage: Coverage,
    pub cull: Cull,
    depth: f64,
    rect: Rect,
}

/// Frustum-culls `candidates`. Solid surfaces come first, so that the alpha test runs only in front of them.
pub fn cull(stage: &Stage, view: &View, purpose: Purpose, candidates: impl Iterator<Item = usize>) -> Vec<Item> {
    let (layout, clip) = (&stage.world.layout, view.clip_from_relative());
    let item = |index: usize| {
        let (instance, role) = (&layout.instances[index], &stage.roles[index]);
        let coverage = if purpose == Purpose::Color { role.in_color } else { role.in_depth };
        let rect =
            view.project(instance.bounds, &clip).filter(|rect| coverage != Coverage::Absent && !rect.is_empty())?;
        let cull = match instance.transform.matrix3.determinant() < 0.0 {
            _ if purpose == Purpose::Shadow || layout.materials[instance.material].double_sided => Cull::None,
            true => Cull::Anticlockwise,
            false => Cull::Clockwise,
        };
        let mesh = if purpose == Purpose::Truth { instance.finest_mesh } else { instance.mesh };
        let depth = (instance.bounds.center() - view.position).dot(view.forward());
        Some(Item { instance: index, mesh, batch: role.batch, coverage, cull, depth, rect })
    };
    let mut items: Vec<_> = candidates.filter_map(item).collect();
    let run = |item: &Item| (item.coverage == Coverage::Blended, item.batch, item.coverage, item.cull, item.mesh);
    items.sort_by(|a, b| run(a).cmp(&run(b)).then(a.depth.total_cmp(&b.depth)));
    items
}

impl Item {
    pub fn resolve<'a>(&self, stage: &'a Stage) -> (&'a Instance, &'a Mesh) {
        let instance = &stage.world.layout.instances[self.instance];
        (instance, &stage.world.layout.models[instance.model].geometry.meshes[self.mesh])
    }
}

/// `Instance` in `lib/geometry.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct InstanceData {
    rows: [Vec4; 3],
    number_offset: u32,
    material: u32,
    object: u32,
    key: u32,
}

/// `Batch` in `lib/geometry.wesl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct BatchData {
    key_bits: u32,
    bin_bits: u32,
    block_bits: u32,
    bin: u32,
    first_instance: u32,
    first_material: u32,
    numbers: [u32; 2],
    covered: [u32; 4],
    counter: u32,
    pub row_bits: u32,
    padding: [u32; 2],
}

/// The visible part of one of the stage's batches.
pub struct Bin {
    pub batch: usize,
    pub covered: Rect,
    pub uniform: Buffer,
    items: std::ops::Range<usize>,
}

pub struct DrawList {
    /// In the order of the instance buffer. Blended ones come last.
    pub items: Vec<Item>,
    pub bins: Vec<Bin>,
    /// The pixels that any item may cover, in whole blocks.
    pub covered: Rect,
    pub triangles: u64,
    /// `instances` and `owners`.
    pub bindings: Bindings,
}

impl DrawList {
    pub fn new(frame: &Frame, stage: &Stage, view: &View, items: Vec<Item>) -> Result<Self> {
        let triangles: u64 = items.iter().map(|item| u64::from(item.resolve(stage).1.triangles())).sum();
        let rastered = &items[..items.partition_point(|item| item.coverage != Coverage::Blended)];
        let runs: Vec<_> = rastered.chunk_by(|a, b| a.batch == b.batch).collect();
        // Each instance's numbers start on a block, so that a small table leads from a number to its instance.
        let block_bits = (triangles / (4 * items.len().max(1) as u64)).max(1).ilog2();
        let blocks = |item: &Item| item.resolve(stage).1.triangles().div_ceil(1 << block_bits) as usize;
        let numbers = (1 + rastered.iter().map(blocks).sum::<usize>() as u64) << block_bits;
        let spare_bits = 32_u32.saturating_sub(numbers.next_power_of_two().ilog2());
        let bin_bits = runs.len().min(MAX_BINS).next_power_of_two().ilog2();
        if spare_bits < bin_bits.max(1)
            || items.len() * size_of::<InstanceData>() > frame.gpu.limits().max_storage_buffer_binding_size as usize
        {
            return Err(Error::input(format!(
                "{triangles} triangles in {} instances are too many for one view",
                items.len()
            )));
        }
        let shared = BatchData { key_bits: spare_bits, bin_bits, block_bits, ..BatchData::default() };

        let place = |item: &Item, first_number: u32, bin: u32| {
            let (instance, mesh) = item.resolve(stage);
            let (linear, offset) =
                (instance.transform.matrix3.transpose(), instance.transform.translation - view.position);
            InstanceData {
                rows: [0, 1, 2].map(|row| linear.col(row).extend(offset[row]).as_vec4()),
                number_offset: first_number.wrapping_sub(mesh.first_record),
                material: instance.material as u32,
                object: instance
                    .object
                    .map_or(stage.object_ids.last(), |index| stage.object_ids.get(index))
                    .copied()
                    .unwrap_or(0),
                // An odd multiplier sends neighbouring instances far apart among the keys.
                key: (item.instance as u32).wrapping_mul(0x9e37_79b1) << bin_bits | bin,
            }
        };
        // Block 0 is the background's.
        let (mut data, mut owners, mut bins) = (Vec::with_capacity(items.len()), vec![0_u32], Vec::new());
        for (counter, run) in runs.into_iter().enumerate() {
            let (batch, bin, first) = (&stage.batches[run[0].batch], (counter % MAX_BINS) as u32, data.len());
            let first_number = (owners.len() as u32) << block_bits;
            for item in run {
                data.push(place(item, (owners.len() as u32) << block_bits, bin));
                owners.resize(owners.len() + blocks(item), data.len() as u32 - 1);
            }
            let covered = run.iter().fold(Rect::EMPTY, |rect, item| rect.union(item.rect)).aligned(GATHER_BLOCK);
            let uniform = frame.upload(&[BatchData {
                bin,
                first_instance: first as u32,
                first_material: batch.first_material as u32,
                numbers: [first_number, (owners.len() as u32) << block_bits],
                covered: covered.to_array(),
                counter: counter as u32,
                row_bits: batch.model.row_bits,
                ..shared
            }]);
            bins.push(Bin { batch: run[0].batch, covered, uniform, items: first..data.len() });
        }
        data.extend(items[data.len()..].iter().map(|item| place(item, 0, 0)));
        let covered = items.iter().fold(Rect::EMPTY, |rect, item| rect.union(item.rect)).aligned(GATHER_BLOCK);
        let bindings =
            Bindings::default().bind("instances", &frame.upload(&data)).bind("owners", &frame.upload(&owners));
        Ok(Self { items, bins, covered, triangles, bindings })
    }

    /// Draws ids and depth, or depth alone. `view` binds the view's uniform.
    pub fn rasterise(
        &self,
        frame: &mut Frame,
        name: &'static str,
        stage: &Stage,
        view: &Bindings,
        ids: Option<&Texture>,
        depth: &Texture,
    ) -> Result<()> {
        let mut draws = Vec::new();
        for bin in &self.bins {
            let (batch, mut next) = (&stage.batches[bin.batch], bin.items.start as u32);
            for run in self.items[bin.items.clone()].chunk_by(|a, b| (a.coverage, a.cull) == (b.coverage, b.cull)) {
                let call = |copies: &[Item]| {
                    next += copies.len() as u32;
                    (copies[0].depth, (copies[0].resolve(stage).1.indices.clone(), next - copies.len() as u32..next))
                };
                let mut calls: Vec<_> = run.chunk_by(|a, b| a.mesh == b.mesh).map(call).collect();
                calls.sort_by(|a, b| a.0.total_cmp(&b.0));
                let cutout = (run[0].coverage == Coverage::Cutout).then_some(batch.features);
                let draw = Draw {
                    variant: variant(cutout, ids.is_none(), depth.desc.samples > 1),
                    cull: run[0].cull,
                    bindings: batch.cutout_bindings.clone().and(view).and(&self.bindings).bind("batch", &bin.uniform),
                    indices: Some(&batch.model.indices),
                    calls: calls.iter().map(|(_, call)| call.clone()).collect(),
                };
                draws.push((run[0].coverage, calls[0].0, draw));
            }
        }
        draws.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        frame.raster(name, Targets { color: ids, depth, blend: false }, draws.into_iter().map(|(.., draw)| draw))
    }
}

pub fn variant(cutout: Option<Features>, depth_only: bool, multisampled: bool) -> Variant {
    let variant = Variant::new("visibility").flag("DEPTH_ONLY", depth_only);
    match cutout {
        Some(features) => (features & Features::OF_CUTOUTS)
            .specialise(variant.flag("MASKED", true).flag("MULTISAMPLED", multisampled)),
        None => variant,
    }
}
