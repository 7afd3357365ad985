//! Culls and orders instances for a view, and numbers their triangles.

use super::coverage::{Coverage, Purpose};
use super::materials::{EARLY_TEXELS, Features};
use super::sieve::DENSE;
use super::stage::Stage;
use crate::assets::Mesh;
use crate::error::{Error, Result};
use crate::gpu::{Bindings, Buffer, Cull, Frame};
use crate::scene::ShadowMode;
use crate::world::{Feature, Instance, Layout, MeshId, Rect, View};
use bytemuck::{Pod, Zeroable};
use glam::{DMat4, Vec4};

/// A sample's tag has six bits, and two of its values are taken. Further batches share bins.
pub const MAX_BINS: usize = 62;
/// With fewer, samples of different surfaces would too often merge.
const LEAST_HASH_BITS: u32 = 2;
/// What a table holds.
const MAX_INSTANCES: usize = 8 << 20;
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
    pub clipped: bool,
    pub depth: f64,
    pub rect: Rect,
    /// It is out of view, and only drawn because culling is off.
    pub unseen: bool,
}

/// Those of `candidates` that a view may see.
pub fn cull(stage: &Stage, view: &View, purpose: Purpose, candidates: impl Iterator<Item = usize>) -> Vec<Item> {
    items(stage, view, purpose, candidates, false)
}

/// Those to draw. With culling off, the rest are drawn too, and change nothing of how the frame is laid out.
pub fn choose(stage: &Stage, view: &View, purpose: Purpose, candidates: impl Iterator<Item = usize>) -> Vec<Item> {
    let mut all = items(stage, view, purpose, candidates, !stage.world.scene().render.culling.frustum);
    let is_blended = |item: &Item| item.coverage == Coverage::Blended;
    let seen =
        [false, true].map(|blended| all.iter().find(|it| !it.unseen && is_blended(it) == blended).map(|it| it.rect));
    all.retain_mut(|item| {
        !item.unseen || seen[usize::from(is_blended(item))].inspect(|rect| item.rect = *rect).is_some()
    });
    all
}

/// Solid surfaces come first, so that the alpha test runs only in front of them.
fn items(
    stage: &Stage,
    view: &View,
    purpose: Purpose,
    candidates: impl Iterator<Item = usize>,
    unseen: bool,
) -> Vec<Item> {
    let (layout, clip) = (&stage.world.layout, view.clip_from_relative());
    let item = |index: usize| {
        let (instance, dressed) = (&layout.instances[index], &stage.dressed[index]);
        let (coverage, casts) = (dressed.role.coverage(purpose), matches!(purpose, Purpose::Shadow | Purpose::Shelter));
        if coverage == Coverage::Absent {
            return None;
        }
        let fading = matches!(instance.feature, Some(Feature::Clump { fading: true, .. }));
        let coverage = if fading { coverage.max(Coverage::Cutout) } else { coverage };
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
                view.project(instance.bounds.grown(reach), &clip)
            }
            false => view.project(instance.bounds, &clip),
        };
        let rect = rect.filter(|rect| !rect.is_empty()).or(unseen.then_some(Rect::EMPTY))?;
        let rect = if casts || strokes || instance.feature.is_some() {
            rect
        } else {
            tightened(layout, instance, view, &clip, rect)
        };
        let both_sides = if casts {
            purpose == Purpose::Shelter || material.shadow != ShadowMode::Front
        } else {
            material.double_sided
        };
        let whole = coverage == Coverage::Solid
            && purpose != Purpose::Behind
            && instance.feature.is_none()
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
        (unseen || !rect.is_empty()).then_some(Item {
            instance: index,
            mesh,
            batch,
            coverage,
            cull,
            clipped: lowest < -1e-3 * view.near,
            depth,
            rect,
            unseen: rect.is_empty(),
        })
    };
    let mut items: Vec<_> = candidates.filter_map(item).collect();
    let run = |item: &Item| {
        (item.coverage == Coverage::Blended, item.batch, item.coverage, item.cull, item.clipped, item.mesh.mesh)
    };
    items.sort_by(|a, b| run(a).cmp(&run(b)).then(a.depth.total_cmp(&b.depth)));
    items
}

/// For rays, which may meet any of these instances from any pixel. Unless `exact`, they are as detailed as they are drawn.
pub fn everywhere(stage: &Stage, size: [u32; 2], instances: &[usize], exact: bool) -> Vec<Item> {
    let all = &stage.world.layout.instances;
    let item = |&instance: &usize| Item {
        instance,
        mesh: if exact { all[instance].finest } else { all[instance].drawn },
        batch: stage.dressed[instance].batches[usize::from(exact)],
        coverage: Coverage::Solid,
        cull: Cull::None,
        clipped: false,
        depth: 0.0,
        rect: Rect::whole(size),
        unseen: false,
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
    /// Of all its copies.
    pub fn triangles(&self, stage: &Stage) -> u32 {
        self.mesh(stage).triangles() * stage.world.layout.instances[self.instance].copies()
    }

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
        let triangles: u64 = items.iter().map(|item| u64::from(item.triangles(stage))).sum();
        let is_blended = |item: &Item| item.coverage == Coverage::Blended;
        let runs: Vec<_> = items.chunk_by(|a, b| (a.batch, is_blended(a)) == (b.batch, is_blended(b))).collect();
        let solid_runs = runs.partition_point(|run| !is_blended(&run[0]));
        // Each instance's numbers start on a block, so that a small table leads from a number to its instance.
        let block_bits = (triangles / (4 * items.len().max(1) as u64)).max(1).ilog2();
        let blocks = |item: &Item| item.triangles(stage).div_ceil(1 << block_bits) as usize;
        let numbers = (1 + items.iter().map(blocks).sum::<usize>() as u64) << block_bits;
        let bits = |numbers: u64, bins: usize| {
            (32_u32.saturating_sub(numbers.next_power_of_two().ilog2()), bins.min(MAX_BINS).next_power_of_two().ilog2())
        };
        // The bits that the whole scene would leave make a pixel's groups the same, whatever is culled.
        let (own, steady) = (bits(numbers, solid_runs), bits(stage.triangles * 3 / 2 + 2, stage.batches.len()));
        let (spare_bits, bin_bits) =
            if (steady.1 + LEAST_HASH_BITS..=own.0).contains(&steady.0) { steady } else { own };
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
            // A clump's mesh is placed within each of its copies.
            let origin =
                if let Some(Feature::Clump { .. }) = instance.feature { glam::DVec3::ZERO } else { view.position };
            let (linear, offset) = (instance.transform.matrix3.transpose(), instance.transform.translation - origin);
            InstanceData {
                rows: [0, 1, 2].map(|row| linear.col(row).extend(offset[row]).as_vec4()),
                number_offset: first_number.wrapping_sub(mesh.first_triangle()),
                material: (stage.dressed[item.instance].record.start * 32
                    + usize::from(instance.bulb) * 16
                    + item.instance % 16) as u32,
                object: stage
                    .object_ids
                    .get(instance.object.unwrap_or(stage.world.scene().objects.len() + instance.label))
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
        let mut bindings =
            Bindings::default().bind("instances", &frame.table(&data)?).bind("owners", &frame.table(&owners)?);
        let instance_of = |item: &Item| &stage.world.layout.instances[item.instance];
        if items.iter().any(|item| instance_of(item).feature.is_some()) {
            let features: Vec<_> =
                items.iter().map(|item| stage.scenery.describe(stage.world, instance_of(item), view)).collect();
            bindings = bindings.bind("features", &frame.table(&features)?);
        }
        Ok(Self { items, blended: bins.split_off(solid_runs), bins, purpose, covered, triangles, bindings })
    }
}
