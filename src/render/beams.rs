//! Exact rays, for lidars, for lenses and for what objects hide. The passes that shade a picture describe their hits.

use super::bvh::{Leaf, Marks, placements};
use super::coverage::{Coverage, Purpose};
use super::lights::{Lit, Rig};
use super::shading::{self, Visibility};
use super::stage::{Stage, ViewExtras, upload_view};
use super::visibility::{self, DrawList};
use super::{Renderer, Request};
use crate::error::Result;
use crate::gpu::{Bindings, Frame, PassTime, TextureDesc, Variant, Work};
use crate::world::{Beam, Instance, Struck, World};
use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// As in `lib/beams.wesl`.
const COLUMNS: u32 = 1024;
const MOST_AT_ONCE: usize = 1 << 20;
/// Holes in cut-outs that a ray may pass. The next surface then stops it.
const MOST_HOLES: u32 = 96;

/// `Beam` in `lib/beams.wesl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct BeamData {
    origin: Vec3,
    reach: f32,
    direction: Vec3,
    group: u32,
}

pub struct Casting<'a> {
    pub beams: &'a [Beam],
    /// The group of each instance that rays meet.
    pub group_of: &'a dyn Fn(&Instance) -> Option<u32>,
    /// Whether they pass through the backs of one-sided surfaces, as a camera's do.
    pub fronts: bool,
    pub object_ids: &'a [u32],
    pub pass: &'static str,
}

pub fn variants(fronts: bool, decals: Lit) -> [Variant; 2] {
    let describing = Rig { lit: decals, ..Rig::default() }.specialise(false);
    let flags = ["RAYS", "BEAMS", "TRUTH", "NORMALS", "HITS", "ALBEDO"];
    [
        Variant::new("beams").flag("BEAMS", true).flag("FRONTS", fronts),
        flags.into_iter().fold(describing, |variant, name| variant.flag(name, true)),
    ]
}

/// One for each copy of each item.
fn leaves(stage: &Stage, list: &DrawList, casting: &Casting) -> Vec<Leaf> {
    let (world, mut leaves) = (stage.world, Vec::new());
    for (index, item) in list.items.iter().enumerate() {
        let (instance, mesh) = (&world.layout.instances[item.instance], item.mesh(stage));
        let (group, two_sided) =
            ((casting.group_of)(instance).unwrap_or(0), world.layout.materials[instance.material].double_sided);
        let leaf = |(transform, copy): (_, u32)| Leaf {
            mesh: item.mesh,
            uv_set: None,
            transform,
            words: [index as u32, copy * mesh.triangles(), Marks::of_sides(two_sided).in_group(group)],
        };
        leaves.extend(placements(world, instance).zip(0..).map(leaf));
    }
    leaves
}

struct Round<'a, 'g> {
    frame: &'a mut Frame<'g>,
    stage: &'a Stage<'a>,
    list: &'a DrawList,
    variants: &'a [Variant; 2],
    bindings: &'a Bindings,
    pass: &'static str,
}

impl Round<'_, '_> {
    /// Each hit's distance is from its beam's origin, and its alpha 0 in a hole.
    fn cast(&mut self, beams: &[BeamData]) -> Result<Vec<Struck>> {
        let (frame, size) = (&mut *self.frame, [COLUMNS, (beams.len() as u32).div_ceil(COLUMNS)]);
        let (area, ids) =
            (u64::from(size[0] * size[1]), frame.texture(TextureDesc::storage(size, wgpu::TextureFormat::R32Uint)));
        let outputs = [16, 16, 16, 8].map(|bytes| frame.zeroed_buffer(area * bytes));
        let view = crate::world::View { size, ..self.stage.world.view };
        let time = self.stage.world.scene().time as f32;
        // Textures are filtered over half the gap between rays.
        let extras = ViewExtras { footprint: 0.5, time, ..ViewExtras::default() };
        let named = ["normals", "albedos", "hits", "depths_and_objects"].into_iter().zip(&outputs);
        let bindings = (named.fold(self.bindings.clone(), |all, (name, buffer)| all.bind(name, buffer)))
            .bind("beams", &frame.table(beams)?)
            .bind("view", &upload_view(frame, &view, extras))
            .bind("extent", &frame.upload(&[[size[0], size[1], beams.len() as u32, 0]]))
            .bind("ids_out", &ids);
        frame.compute(self.pass, &self.variants[0], &bindings, Work::Over(size))?;
        let visibility = Visibility { size, depth: ids.clone(), ids, grouped: false };
        shading::shade(frame, (self.pass, None), self.stage, self.list, &visibility, &self.variants[1], &bindings)?;
        let [surfaces, albedos, hits, objects] = outputs.map(|buffer| frame.read(&buffer));
        frame.wait()?;
        let [surfaces, albedos]: [Vec<[f32; 4]>; 2] =
            [surfaces.with(bytemuck::pod_collect_to_vec)?, albedos.with(bytemuck::pod_collect_to_vec)?];
        let (hits, objects): (Vec<[u32; 4]>, Vec<[u32; 2]>) =
            (hits.with(bytemuck::pod_collect_to_vec)?, objects.with(bytemuck::pod_collect_to_vec)?);
        let struck = |index: usize| {
            let mut hit = hits[index];
            hit[0] = hit[0].checked_sub(1).map_or(0, |item| self.list.items[item as usize].instance as u32 + 1);
            Struck { surface: surfaces[index], albedo: albedos[index], hit, id: objects[index][1] }
        };
        Ok((0..beams.len()).map(struck).collect())
    }

    /// Casts again from beyond each hole, until every beam has met something or nothing.
    fn follow(&mut self, beams: &[Beam], found: &mut Vec<Struck>) -> Result<()> {
        let (first, eye) = (found.len(), self.stage.world.view.position);
        found.resize(first + beams.len(), Struck::default());
        let mut open: Vec<_> = beams.iter().map(|beam| beam.span[0]).enumerate().collect();
        for holes in 0..=MOST_HOLES {
            crate::signal::check()?;
            let data = |(index, gone): &(usize, f64)| {
                let Beam { origin, direction, span, group } = beams[*index];
                let origin = (origin - eye + direction * gone).as_vec3();
                BeamData { origin, reach: (span[1] - gone).min(1e30) as f32, direction: direction.as_vec3(), group }
            };
            let mut results = self.cast(&Vec::from_iter(open.iter().map(data)))?.into_iter();
            open.retain_mut(|(index, gone)| {
                let mut struck = results.next().expect("one for each");
                *gone += f64::from(struck.surface[3]);
                let passes = struck.hit[0] > 0 && struck.albedo[3] < 0.5 && holes < MOST_HOLES;
                if struck.hit[0] > 0 && !passes {
                    (struck.surface[3], struck.albedo[3]) = (*gone as f32, 1.0);
                    found[first + *index] = struck;
                }
                *gone += 2e-5 * (*gone + 1e-3);
                passes
            });
            if open.is_empty() {
                break;
            }
        }
        Ok(())
    }
}

impl Renderer {
    /// Waits for the result: one for each beam. Lines and points have nothing to hit.
    pub fn cast(&mut self, world: &World, casting: &Casting) -> Result<(Vec<Struck>, Vec<PassTime>)> {
        let (layout, mut frame) = (&world.layout, Frame::new(&self.gpu));
        let request = Request { object_ids: casting.object_ids.into(), ..Request::default() };
        let scenery = self.atlas.stage(&mut frame, world, &mut self.residency, &self.samplers)?;
        let stage = Stage::new(&frame, (world, scenery), &request, &mut self.residency, &self.samplers)?;
        let is_met = |index: &usize| {
            let instance = &layout.instances[*index];
            (casting.group_of)(instance).is_some() && layout.mesh(instance).faces() > 0
        };
        let met: Vec<_> =
            stage.having(|role| role.coverage(Purpose::Truth) != Coverage::Absent).filter(is_met).collect();
        if met.is_empty() || casting.beams.is_empty() {
            return Ok((vec![Struck::default(); casting.beams.len()], Vec::new()));
        }
        let size = [COLUMNS, casting.beams.len().min(MOST_AT_ONCE).div_ceil(COLUMNS as usize) as u32];
        let view = crate::world::View { size, ..world.view };
        let list =
            DrawList::new(&frame, &stage, &view, Purpose::Truth, visibility::everywhere(&stage, size, &met, true))?;
        let tree = self.trees.upload(&frame, layout, &leaves(&stage, &list, casting), world.view.position)?;
        let (decals, bindings) = self.lights.decals(&frame, world, &self.samplers)?;
        let bindings = bindings.and(&list.bindings).bind("batch", &list.bins[0].uniform).bind("bvh", &tree);
        self.residency.upload_textures(&self.gpu)?;
        let (variants, mut found) = (variants(casting.fronts, decals), Vec::new());
        let mut round = Round {
            frame: &mut frame,
            stage: &stage,
            list: &list,
            variants: &variants,
            bindings: &bindings,
            pass: casting.pass,
        };
        casting.beams.chunks(MOST_AT_ONCE).try_for_each(|beams| round.follow(beams, &mut found))?;
        Ok((found, frame.finish(true)?(&self.gpu)?))
    }
}
