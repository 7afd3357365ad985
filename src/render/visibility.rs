//! Culls and orders instances for a view, and rasterises their ids and depth.

use super::materials::{Coverage, Features};
use super::stage::Stage;
use crate::assets::Mesh;
use crate::error::{Error, Result};
use crate::gpu::{Bindings, Buffer, Call, Cull, Draw, Frame, Targets, Variant};
use crate::world::{Instance, Layout, Rect, View};
use bytemuck::{Pod, Zeroable};
use glam::{DMat4, Vec4};

/// A sample's tag has six bits, and two of its values are taken. Further batches share bins.
pub const MAX_BINS: usize = 62;
/// What a table holds.
const MAX_INSTANCES: usize = 8 << 20;
/// The pixels that one thread of `gather.wesl` takes.
pub const GATHER_BLOCK: [u32; 2] = [4, 2];

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Color,
    /// Depth, normals and ids: full detail, and no blending.
    Truth,
    /// No blending, and both sides of every triangle.
    Shadow,
    /// The same, but glass keeps the rain off too.
    Shelter,
}

/// An instance that a view may see.
pub struct Item {
    pub instance: usize,
    pub mesh: usize,
    pub batch: usize,
    pub coverage: Coverage,
    pub cull: Cull,
    depth: f64,
    pub rect: Rect,
}

/// Frustum-culls `candidates`. Solid surfaces come first, so that the alpha test runs only in front of them.
pub fn cull(stage: &Stage, view: &View, purpose: Purpose, candidates: impl Iterator<Item = usize>) -> Vec<Item> {
    let (layout, clip) = (&stage.world.layout, view.clip_from_relative());
    let item = |index: usize| {
        let (instance, role) = (&layout.instances[index], &stage.roles[index]);
        let (coverage, casts) = (role.coverage(purpose), matches!(purpose, Purpose::Shadow | Purpose::Shelter));
        let rect =
            view.project(instance.bounds, &clip).filter(|rect| coverage != Coverage::Absent && !rect.is_empty())?;
        let rect = if casts { rect } else { tightened(layout, instance, view, &clip, rect) };
        let cull = match instance.transform.matrix3.determinant() < 0.0 {
            _ if casts || layout.materials[instance.material].double_sided => Cull::None,
            true => Cull::Anticlockwise,
            false => Cull::Clockwise,
        };
        let mesh = if purpose == Purpose::Truth { instance.finest_mesh } else { instance.mesh };
        let depth = (instance.bounds.center() - view.position).dot(view.forward());
        (!rect.is_empty()).then_some(Item { instance: index, mesh, batch: role.batch, coverage, cull, depth, rect })
    };
    let mut items: Vec<_> = candidates.filter_map(item).collect();
    let run = |item: &Item| (item.coverage == Coverage::Blended, item.batch, item.coverage, item.cull, item.mesh);
    items.sort_by(|a, b| run(a).cmp(&run(b)).then(a.depth.total_cmp(&b.depth)));
    items
}

/// For an instance that is large in the view, the pixels that its cells may cover. A box is far too generous.
fn tightened(layout: &Layout, instance: &Instance, view: &View, clip: &DMat4, rect: Rect) -> Rect {
    if rect.size().iter().zip(view.size).any(|(side, whole)| side * 4 < whole) {
        return rect;
    }
    let cells = layout.models[instance.model].geometry.cells(instance.finest_mesh);
    let rects = cells.iter().filter_map(|cell| view.project(cell.transformed(&instance.transform), clip));
    rects.fold(Rect::EMPTY, Rect::union).within(rect)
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
    covered: [u32; 4],
    numbers: [u32; 2],
    pub row_bits: u32,
    padding: u32,
    single: [[u32; 4]; 9],
}

/// The visible part of one of the stage's batches.
pub struct Bin {
    pub batch: usize,
    /// Within the list's own `covered`, in whole blocks.
    pub covered: Rect,
    pub uniform: Buffer,
    items: std::ops::Range<usize>,
}

pub struct DrawList {
    /// In the order of the instance buffer. Blended ones come last.
    pub items: Vec<Item>,
    pub bins: Vec<Bin>,
    /// The pixels that any item may cover. Passes over samples take only this part of the view.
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
        if spare_bits < bin_bits.max(1) || items.len() > MAX_INSTANCES {
            return Err(Error::input(format!(
                "{triangles} triangles in {} instances are too many for one view",
                items.len()
            )));
        }
        let shared = BatchData { key_bits: spare_bits, bin_bits, block_bits, ..BatchData::default() };

        let union = |items: &[Item]| items.iter().fold(Rect::EMPTY, |rect, item| rect.union(item.rect));
        // The occlusion pattern repeats every eight pixels, and must not slide with the corner.
        let covered = union(&items).aligned([8, 8]).within(Rect::whole(view.size));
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
        for (number, run) in runs.into_iter().enumerate() {
            let (batch, bin, first) = (&stage.batches[run[0].batch], (number % MAX_BINS) as u32, data.len());
            let first_number = (owners.len() as u32) << block_bits;
            for item in run {
                data.push(place(item, (owners.len() as u32) << block_bits, bin));
                owners.resize(owners.len() + blocks(item), data.len() as u32 - 1);
            }
            let covered = union(run).relative_to(covered.min).aligned(GATHER_BLOCK);
            let material = bytemuck::bytes_of(&stage.materials[data[first].material as usize]);
            let uniform = frame.upload(&[BatchData {
                single: bytemuck::pod_read_unaligned(&[bytemuck::bytes_of(&data[first]), &material[..80]].concat()),
                bin,
                numbers: [first_number, (owners.len() as u32) << block_bits],
                covered: covered.to_array(),
                row_bits: batch.model.row_bits,
                ..shared
            }]);
            bins.push(Bin { batch: run[0].batch, covered, uniform, items: first..data.len() });
        }
        data.extend(items[data.len()..].iter().map(|item| place(item, 0, 0)));
        let bindings =
            Bindings::default().bind("instances", &frame.table(&data)?).bind("owners", &frame.table(&owners)?);
        Ok(Self { items, bins, covered, triangles, bindings })
    }

    /// Draws ids and depth, or depth alone. `view` binds the view's uniform.
    pub fn rasterise(
        &self,
        frame: &mut Frame,
        name: &'static str,
        stage: &Stage,
        view: &Bindings,
        targets: Targets,
    ) -> Result<()> {
        let (mut draws, mut calls) = (Vec::new(), Vec::new());
        for bin in &self.bins {
            let (batch, mut next) = (&stage.batches[bin.batch], bin.items.start as u32);
            for run in self.items[bin.items.clone()].chunk_by(|a, b| (a.coverage, a.cull) == (b.coverage, b.cull)) {
                let nearest = run.iter().map(|item| item.depth).fold(f64::INFINITY, f64::min);
                for copies in run.chunk_by(|a, b| a.mesh == b.mesh) {
                    let call: Call =
                        (draws.len(), copies[0].resolve(stage).1.indices.clone(), next..next + copies.len() as u32);
                    next = call.2.end;
                    calls.push(((run[0].coverage, nearest, draws.len(), copies[0].depth), call));
                }
                let cutout = (run[0].coverage == Coverage::Cutout).then_some(batch.features);
                draws.push(Draw {
                    variant: variant(cutout, targets.color.is_none(), targets.depth.desc.samples > 1),
                    cull: run[0].cull,
                    bindings: batch.cutout_bindings.clone().and(view).and(&self.bindings).bind("batch", &bin.uniform),
                    indices: Some(&batch.model.indices),
                });
            }
        }
        calls.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
        frame.raster(name, targets, &draws, &calls.into_iter().map(|(_, call)| call).collect::<Vec<_>>())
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
