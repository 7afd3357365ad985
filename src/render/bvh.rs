//! A tree of instances over a tree of each mesh's triangles, in one table. See `lib/bvh.wesl`.

use super::coverage::{self, Coverage, Purpose};
use super::materials::Features;
use super::stage::Stage;
use super::visibility::Item;
use crate::assets::Geometry;
use crate::error::{Error, Result};
use crate::gpu::{Frame, Texture, table_size};
use crate::math::rows;
use crate::scene::Slot;
use crate::world::{Instance, World, lineage};
use glam::{DAffine3, DVec3, Vec3};
use indexmap::IndexSet;
use obvhs::aabb::Aabb;
use obvhs::{BvhBuildParams, bvh2::builder::build_bvh2};
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};

type Texel = [u32; 4];

const INSTANCE_LINK: u32 = 13;
const NODE_TEXELS: u32 = 4;

fn texel(vector: Vec3, word: u32) -> Texel {
    [vector.x.to_bits(), vector.y.to_bits(), vector.z.to_bits(), word]
}

/// Nodes, the first of which is the root, and then the record of each box. A node holds both of its children's boxes.
/// With a `tag`, a leaf has one box and its link has that tag.
fn tree<const TEXELS: usize>(
    boxes: &[Aabb],
    tag: Option<u32>,
    record: impl Fn(usize) -> [Texel; TEXELS],
) -> Vec<Texel> {
    let parameters =
        BvhBuildParams { max_prims_per_leaf: if tag.is_some() { 1 } else { 4 }, ..BvhBuildParams::fast_build() };
    let built = build_bvh2(boxes, parameters, &mut Default::default());
    // Siblings lie side by side after the root. A root that is a leaf is paired with a box that nothing enters.
    let first_record = (built.nodes.len() as u32 / 2 + 1) * NODE_TEXELS;
    let half = |node: &obvhs::bvh2::node::Bvh2Node| {
        let link = match node.is_leaf() {
            true => tag.unwrap_or(node.prim_count) << 28 | (first_record + node.first_index * TEXELS as u32),
            false => node.first_index.div_ceil(2) * NODE_TEXELS,
        };
        [texel(node.aabb().min.into(), link), texel(node.aabb().max.into(), 0)]
    };
    let nodes =
        half(&built.nodes[0]).into_iter().chain([texel(Vec3::MAX, 0); 2]).chain(built.nodes[1..].iter().flat_map(half));
    nodes.chain(built.primitive_indices.iter().flat_map(|index| record(*index as usize))).collect()
}

fn mesh_tree(geometry: &Geometry, mesh: usize) -> Vec<Texel> {
    let corners = |triangle: usize| geometry.corners(mesh, triangle as u32);
    let around = |[a, b, c]: [Vec3; 3]| Aabb::new(a.min(b).min(c).into(), a.max(b).max(c).into());
    let boxes: Vec<_> = (0..geometry.meshes[mesh].faces() as usize).map(corners).map(around).collect();
    tree(&boxes, None, |triangle| {
        let [a, b, c] = corners(triangle);
        [texel(a, geometry.meshes[mesh].first_triangle() + triangle as u32), texel(b - a, 0), texel(c - a, 0)]
    })
}

/// The share of rays that an instance stops. Its maps are not read, and are taken to stop half.
fn opacity(stage: &Stage, item: &Item) -> f32 {
    let (layout, features) = (&stage.world.layout, stage.batches[item.batch].look.features);
    let material = &layout.materials[layout.instances[item.instance].material];
    let own = match features.contains(Features::OWN_ALPHA) {
        true if material.has(Slot::Opacity) => 0.5 * material.factors.alpha,
        true => material.factors.alpha,
        false => 1.0,
    };
    match stage.dressed[item.instance].role.coverage(Purpose::Shadow) {
        Coverage::Solid => 1.0,
        _ => own * material.factors.opacity * coverage::shade(material, features),
    }
}

/// Tells whether an instance is part of any light's housing.
pub fn housings(world: &World) -> impl Fn(&Instance) -> bool {
    let objects: HashSet<_> = world.lights.iter().filter_map(|light| light.housing).collect();
    move |instance| lineage(&world.layout.scene, instance).any(|object| objects.contains(&object))
}

/// The trees of meshes, by model and mesh.
#[derive(Default)]
pub struct Trees(HashMap<(u64, usize), Vec<Texel>>);

impl Trees {
    /// Over some items, which must be triangles and at least one, placed relative to an origin.
    pub fn upload(&mut self, frame: &Frame, stage: &Stage, items: &[Item], origin: DVec3) -> Result<Texture> {
        let (world, layout) = (stage.world, &stage.world.layout);
        let key = |item: &Item| (layout.models[item.mesh.model].id, item.mesh.mesh);
        let meshes: IndexSet<_> = items.iter().map(key).collect();
        self.0.retain(|key, _| meshes.contains(key));
        let missing: Vec<_> = meshes
            .iter()
            .filter(|key| !self.0.contains_key(key))
            .map(|key| (*key, &layout.models[&key.0].geometry))
            .collect();
        self.0.par_extend(missing.into_par_iter().map(|(key, geometry)| (key, mesh_tree(geometry, key.1))));

        let around = |item: &Item| {
            let bounds = layout.instances[item.instance].bounds;
            let bounds = bounds.grown(1e-6 * (bounds.center().distance(origin) + bounds.radius()));
            Aabb::new((bounds.min - origin).as_vec3a(), (bounds.max - origin).as_vec3a())
        };
        let is_housing = housings(world);
        let record = |index: usize| {
            let (item, instance) = (&items[index], &layout.instances[items[index].instance]);
            let [a, b, c] =
                rows((DAffine3::from_translation(-origin) * instance.transform).inverse()).map(bytemuck::cast);
            let houses = instance.bulb || is_housing(instance);
            let flags = u32::from(houses) | u32::from(layout.materials[instance.material].double_sided) << 1;
            let tree = meshes.get_index_of(&key(item)).expect("all are listed") as u32;
            [a, b, c, [tree, index as u32, opacity(stage, item).to_bits(), flags]]
        };
        let mut table = tree(&items.iter().map(around).collect::<Vec<_>>(), Some(INSTANCE_LINK), record);
        let records = table.len() - 4 * items.len()..table.len();
        let append = |key| {
            table.extend(&self.0[key]);
            (table.len() - self.0[key].len()) as u32
        };
        let addresses: Vec<_> = meshes.iter().map(append).collect();
        table[records].chunks_mut(4).for_each(|record| record[3][0] = addresses[record[3][0] as usize]);
        if table_size(table.len())[1] > frame.gpu.limits().max_texture_dimension_2d {
            return Err(Error::input("the scene has too many distinct triangles for this device to cast rays at"));
        }
        frame.table(&table)
    }
}
