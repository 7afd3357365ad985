//! Culls and orders instances for a view, and rasterises their ids and depth.

use super::coverage::{Coverage, Purpose};
use super::materials::{EARLY_TEXELS, Features};
use super::sieve::{self, DENSE, sieve};
use super::stage::Stage;
use crate::assets::Mesh;
use crate::error::{Error, Result};
use crate::gpu::{Bindings, Buffer, Call, Cull, Draw, Frame, Targets};
use crate::scene::ShadowMode;
use crate::world::{Instance, Layout, MeshId, Rect, View};
use bytemuck::{Pod, Zeroable};
use glam::{DMat4, Vec4};

/// A sample's tag has six bits, and two of its values are taken. Further batches share bins.
pub const MAX_BINS: usize = 62;
/// What a table holds.
const MAX_INSTANCES: usize = 8 << 20;
/// Past this many bytes of indices in one pass, dense meshes are drawn whole.
const MAX_SIEVED_BYTES: usize = 128 << 20;
/// The pixels that one thread of `gather.wesl` takes.
pub const GATHER_BLOCK: [u32; 2] = [4, 2];

/// An instance that a view may see.
#[derive(Clone)]
pub struct Item {
    pub instance: usize,
    pub mesh: MeshId,
    pub batch: usize,
    pub coverage: Coverage,
    pub cull: Cull,
    /// It crosses the view's floor.
    clipped: bool,
    depth: f64,
    pub rect: Rect,
}

/// Frustum-culls `candidates`. Solid surfaces come first, so that the alpha test runs only in front of them.
pub fn cull(stage: &Stage, view: &View, purpose: Purpose, candidates: impl Iterator<Item = usize>) -> Vec<Item> {
    let (layout, clip) = (&stage.world.layout, view.clip_from_relative());
    let item = |index: usize| {
        let (instance, dressed) = (&layout.instances[index], &stage.dressed[index]);
        let (coverage, casts) = (dressed.role.coverage(purpose), matches!(purpose, Purpose::Shadow | Purpose::Shelter));
        if coverage == Coverage::Absent {
            return None;
        }
        let (material, exact) = (&layout.materials[instance.material], purpose == Purpose::Truth);
        let heights = |floor: glam::DVec4| {
            [-1.0, 1.0].map(|side| side * instance.bounds.support(floor.truncate() * side) + floor.w)
        };
        let [lowest, highest] = view.floor.map_or([1.0; 2], heights);
        // What lies in the floor is the mirror itself. A tilted one's box stands out of it.
        if highest < 1e-6 * view.near
            || stage.batches[dressed.batches[0]]
                .look
                .mirror
                .is_some_and(|own| Some(stage.mirrors[own].plane) == view.floor)
        {
            return None;
        }
        let (mesh, batch) = (if exact { instance.finest } else { instance.drawn }, dressed.batches[usize::from(exact)]);
        let strokes = stage.batches[batch].look.features.contains(Features::STROKES);
        let rect = match strokes {
            true => {
                let reach = f64::from(material.factors.stroke_width)
                    * view.pixel_size(view.depth_range(instance.bounds).1.abs());
                view.project(instance.bounds.grown(reach), &clip)?
            }
            false => view.project(instance.bounds, &clip).filter(|rect| !rect.is_empty())?,
        };
        let rect = if casts || strokes { rect } else { tightened(layout, instance, view, &clip, rect) };
        let both_sides = if casts {
            purpose == Purpose::Shelter || material.shadow != ShadowMode::Front
        } else {
            material.double_sided
        };
        let whole = coverage == Coverage::Solid
            && purpose != Purpose::Behind
            && lowest >= 0.0
            && material.stencil.is_none()
            && !dressed.role.refracts;
        let both_sides = both_sides && !(whole && hides_its_back(layout, instance, view, casts));
        let cull = match instance.transform.matrix3.determinant() < 0.0 {
            _ if both_sides || strokes => Cull::None,
            true => Cull::Anticlockwise,
            false => Cull::Clockwise,
        };
        let depth = (instance.bounds.center() - view.position).dot(view.forward());
        (!rect.is_empty()).then_some(Item {
            instance: index,
            mesh,
            batch,
            coverage,
            cull,
            clipped: lowest < -1e-3 * view.near,
            depth,
            rect,
        })
    };
    let mut items: Vec<_> = candidates.filter_map(item).collect();
    let run = |item: &Item| {
        (item.coverage == Coverage::Blended, item.batch, item.coverage, item.cull, item.clipped, item.mesh.mesh)
    };
    items.sort_by(|a, b| run(a).cmp(&run(b)).then(a.depth.total_cmp(&b.depth)));
    items
}

/// For rays, which may meet any of these instances from any pixel.
pub fn everywhere(stage: &Stage, size: [u32; 2], instances: &[usize]) -> Vec<Item> {
    let item = |&instance: &usize| Item {
        instance,
        mesh: stage.world.layout.instances[instance].finest,
        batch: stage.dressed[instance].batches[1],
        coverage: Coverage::Solid,
        cull: Cull::None,
        clipped: false,
        depth: 0.0,
        rect: Rect::whole(size),
    };
    let mut items: Vec<_> = instances.iter().map(item).collect();
    // In the order in which these alone use the batches, whatever else the scene holds.
    let batches: indexmap::IndexSet<_> = items.iter().map(|item| item.batch).collect();
    items.sort_by_key(|item| batches.get_index_of(&item.batch));
    items
}

/// Whether its front faces alone give the same picture or shadow. Only for a dense mesh does finding that pay.
fn hides_its_back(layout: &Layout, instance: &Instance, view: &View, casts: bool) -> bool {
    let (geometry, mesh) = (&layout.models[instance.finest.model].geometry, instance.finest.mesh);
    layout.mesh(instance).faces() >= DENSE
        && view.depth_range(instance.bounds).0 > view.near
        && if casts { geometry.is_closed(mesh) } else { geometry.is_solid(mesh) }
}

/// For an instance that is large in the view, the pixels that its cells may cover. A box is far too generous.
fn tightened(layout: &Layout, instance: &Instance, view: &View, clip: &DMat4, rect: Rect) -> Rect {
    if rect.size().iter().zip(view.size).any(|(side, whole)| side * 4 < whole) {
        return rect;
    }
    let cells = layout.models[instance.finest.model].geometry.cells(instance.finest.mesh);
    let rects = cells.iter().filter_map(|cell| view.project(cell.transformed(&instance.transform), clip));
    rects.fold(Rect::EMPTY, Rect::union).within(rect)
}

impl Item {
    pub fn mesh<'a>(&self, stage: &'a Stage) -> &'a Mesh {
        stage.world.layout.mesh_of(self.mesh)
    }
}

/// `Instance` in `lib/geometry.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct InstanceData {
    rows: [Vec4; 3],
    number_offset: u32,
    /// Its record's address, above whether it is a bulb, and four bits of seed.
    material: u32,
    object: u32,
    key: u32,
}

/// `Batch` in `lib/geometry.wesl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct BatchData {
    key_bits: u32,
    bin_bits: u32,
    block_bits: u32,
    bin: u32,
    covered: [u32; 4],
    numbers: [u32; 2],
    row_bits: u32,
    padding: u32,
    single: [[u32; 4]; 4 + EARLY_TEXELS],
}

/// The visible part of one of the stage's batches.
pub struct Bin {
    pub batch: usize,
    /// Within the list's own `covered`, in whole blocks.
    pub covered: Rect,
    pub uniform: Buffer,
    pub items: std::ops::Range<usize>,
}

pub struct DrawList {
    /// In the order of the instance buffer. Blended ones come last.
    pub items: Vec<Item>,
    pub bins: Vec<Bin>,
    pub blended: Vec<Bin>,
    pub purpose: Purpose,
    /// The pixels that any item may cover. Passes over samples take only this part of the view.
    pub covered: Rect,
    pub triangles: u64,
    /// `instances` and `owners`.
    pub bindings: Bindings,
}

impl DrawList {
    pub fn new(frame: &Frame, stage: &Stage, view: &View, purpose: Purpose, items: Vec<Item>) -> Result<Self> {
        let triangles: u64 = items.iter().map(|item| u64::from(item.mesh(stage).triangles())).sum();
        let is_blended = |item: &Item| item.coverage == Coverage::Blended;
        let runs: Vec<_> = items.chunk_by(|a, b| (a.batch, is_blended(a)) == (b.batch, is_blended(b))).collect();
        let solid_runs = runs.partition_point(|run| !is_blended(&run[0]));
        // Each instance's numbers start on a block, so that a small table leads from a number to its instance.
        let block_bits = (triangles / (4 * items.len().max(1) as u64)).max(1).ilog2();
        let blocks = |item: &Item| item.mesh(stage).triangles().div_ceil(1 << block_bits) as usize;
        let numbers = (1 + items.iter().map(blocks).sum::<usize>() as u64) << block_bits;
        let spare_bits = 32_u32.saturating_sub(numbers.next_power_of_two().ilog2());
        let bin_bits = solid_runs.min(MAX_BINS).next_power_of_two().ilog2();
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
            let (instance, mesh) = (&stage.world.layout.instances[item.instance], item.mesh(stage));
            let (linear, offset) =
                (instance.transform.matrix3.transpose(), instance.transform.translation - view.position);
            InstanceData {
                rows: [0, 1, 2].map(|row| linear.col(row).extend(offset[row]).as_vec4()),
                number_offset: first_number.wrapping_sub(mesh.first_triangle()),
                material: (stage.dressed[item.instance].record.start * 32
                    + usize::from(instance.bulb) * 16
                    + item.instance % 16) as u32,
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
            let (batch, bin, first) =
                (&stage.batches[run[0].batch], (number % MAX_BINS % (1 << bin_bits)) as u32, data.len());
            let first_number = (owners.len() as u32) << block_bits;
            for item in run {
                data.push(place(item, (owners.len() as u32) << block_bits, bin));
                owners.resize(owners.len() + blocks(item), data.len() as u32 - 1);
            }
            let covered = union(run).relative_to(covered.min).aligned(GATHER_BLOCK);
            let record =
                bytemuck::cast_slice(&stage.records[stage.dressed[run[0].instance].record.start..][..EARLY_TEXELS]);
            let uniform = frame.upload(&[BatchData {
                single: bytemuck::pod_read_unaligned(&[bytemuck::bytes_of(&data[first]), record].concat()),
                bin,
                numbers: [first_number, (owners.len() as u32) << block_bits],
                covered: covered.to_array(),
                row_bits: batch.model.row_bits,
                ..shared
            }]);
            bins.push(Bin { batch: run[0].batch, covered, uniform, items: first..data.len() });
        }
        let bindings =
            Bindings::default().bind("instances", &frame.table(&data)?).bind("owners", &frame.table(&owners)?);
        Ok(Self { items, blended: bins.split_off(solid_runs), bins, purpose, covered, triangles, bindings })
    }

    /// Draws ids and depth, or depth alone, of all that is not blended. The view comes with its uniform.
    pub fn rasterise(
        &self,
        frame: &mut Frame,
        name: &'static str,
        stage: &Stage,
        (view, uniform): (&View, &Bindings),
        targets: Targets,
    ) -> Result<()> {
        self.draw(frame, name, stage, view, self.bins.iter().map(|bin| (bin, uniform.clone())).collect(), targets)
    }

    /// Draws some bins, each with bindings of its own.
    pub fn draw(
        &self,
        frame: &mut Frame,
        name: &'static str,
        stage: &Stage,
        view: &View,
        bins: Vec<(&Bin, Bindings)>,
        targets: Targets,
    ) -> Result<()> {
        let (layout, multisampled) = (&stage.world.layout, targets.depth.desc.samples > 1);
        let is_sieved = |item: &Item| sieve::suits(frame.gpu, item.mesh(stage));
        let (mut draws, mut calls, mut sieved_bytes) = (Vec::new(), Vec::new(), 0);
        for (bin, own) in bins {
            let (batch, mut next) = (&stage.batches[bin.batch], bin.items.start as u32);
            let strokes = batch.look.features.contains(Features::STROKES);
            for run in self.items[bin.items.clone()]
                .chunk_by(|a, b| (a.coverage, a.cull, a.clipped) == (b.coverage, b.cull, b.clipped))
            {
                let (coverage, cull, first_call) = (run[0].coverage, run[0].cull, calls.len());
                let nearest = run.iter().map(|item| item.depth).fold(f64::INFINITY, f64::min);
                let maps = if coverage == Coverage::Blended { &batch.bindings } else { &batch.cutout_bindings };
                let draw = |indices| Draw {
                    variant: batch.look.raster(
                        (coverage, run[0].clipped),
                        self.purpose,
                        targets.color.is_none(),
                        multisampled,
                    ),
                    cull,
                    bindings: maps.clone().and(&own).and(&self.bindings).bind("batch", &bin.uniform),
                    indices,
                };
                let mut shared = None;
                for copies in run.chunk_by(|a, b| a.mesh == b.mesh && !is_sieved(a)) {
                    let (item, mesh) = (&copies[0], copies[0].mesh(stage));
                    let (number, elements) = if is_sieved(item) && sieved_bytes < MAX_SIEVED_BYTES {
                        let (geometry, instance) =
                            (&layout.models[item.mesh.model].geometry, &layout.instances[item.instance]);
                        let indices = sieve(geometry, item.mesh.mesh, instance, view, cull, multisampled);
                        sieved_bytes += size_of_val(&indices[..]);
                        draws.push(draw(Some(frame.upload(&indices))));
                        (draws.len() - 1, 0..indices.len() as u32)
                    } else {
                        let number = *shared.get_or_insert_with(|| {
                            draws.push(draw((!strokes).then(|| batch.model.indices(frame.gpu))));
                            draws.len() - 1
                        });
                        let corners = 3 * mesh.first_triangle()..3 * (mesh.first_triangle() + mesh.triangles());
                        (number, if strokes { corners } else { mesh.indices.clone() })
                    };
                    let call: Call = (number, elements, next..next + copies.len() as u32);
                    next = call.2.end;
                    calls.push(((coverage, nearest, first_call, item.depth), call));
                }
            }
        }
        calls.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
        frame.raster(name, targets, &draws, &calls.into_iter().map(|(_, call)| call).collect::<Vec<_>>())
    }
}
