//! A tree of instances over a tree of each mesh's triangles, in one table. See `lib/bvh.wesl`.

use super::coverage::{self, Coverage, Purpose};
use super::materials::Features;
use super::stage::Stage;
use super::tree::{MOST_RECORDS, Texel, tree};
use super::visibility::Item;
use crate::assets::Geometry;
use crate::error::{Error, Result};
use crate::gpu::{Frame, Gpu, Texture, TextureDesc, table_size};
use crate::math::rows;
use crate::scene::Slot;
use crate::world::{Feature, Instance, Layout, MeshId, World, lineage};
use glam::{DAffine3, DVec3, Vec2, Vec3};
use indexmap::IndexSet;
use obvhs::aabb::Aabb;
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};

/// A model, its mesh, and the texture coordinates that go with it.
type TreeKey = (u64, usize, Option<usize>);

bitflags::bitflags! {
    /// Of an instance, as in `lib/bvh.wesl`.
    #[derive(Clone, Copy, Default)]
    pub struct Marks: u32 {
        const HOUSES_A_LAMP = 1;
        const TWO_SIDED = 1 << 1;
        const NO_SHADOW = 1 << 2;
        const ONLY_SHADOW = 1 << 3;
        const FRONT_SHADOW = 1 << 4;
        const CUT_OUT = 1 << 5;
        const SHADES = 1 << 6;
        /// Tells its record from a node.
        const INSTANCE = 1 << 7;
        const TOP_ONLY = 1 << 8;
    }
}

impl Marks {
    pub fn of_sides(double_sided: bool) -> Self {
        if double_sided { Self::TWO_SIDED } else { Self::empty() }
    }

    pub fn in_group(self, group: u32) -> u32 {
        self.bits() | group << Self::all().bits().count_ones()
    }
}

/// What `corner_uv` reads in `trace/veils.wesl`.
pub fn packed_uvs([a, b, c]: [Vec2; 3]) -> Texel {
    let halves = |way: Vec2| bytemuck::cast(way.to_array().map(half::f16::from_f32));
    [a.x.to_bits(), a.y.to_bits(), halves(b - a), halves(c - a)]
}

/// The place of each of an instance's copies, in still air.
pub fn placements<'a>(world: &'a World, instance: &'a Instance) -> impl Iterator<Item = DAffine3> {
    (0..instance.copies()).map(|number| match instance.feature {
        Some(Feature::Clump { first, .. }) => {
            world.scenery.copies[(first + number) as usize].transform(&world.view) * instance.transform
        }
        _ => instance.transform,
    })
}

fn texel(vector: Vec3, word: u32) -> Texel {
    [vector.x.to_bits(), vector.y.to_bits(), vector.z.to_bits(), word]
}

fn mesh_tree(geometry: &Geometry, mesh: usize, uv_set: Option<usize>) -> Vec<Texel> {
    let corners = |triangle: usize| geometry.corners(mesh, triangle as u32);
    let around = |[a, b, c]: [Vec3; 3]| Aabb::new(a.min(b).min(c).into(), a.max(b).max(c).into());
    let boxes: Vec<_> = (0..geometry.meshes[mesh].faces() as usize).map(corners).map(around).collect();
    let record = |triangle: usize| {
        let ([a, b, c], number) = (corners(triangle), geometry.meshes[mesh].first_triangle() + triangle as u32);
        let (uvs, alphas) =
            uv_set.map_or((Default::default(), [1.0; 3]), |set| geometry.corner_uvs(mesh, triangle as u32, set));
        let bytes = alphas.into_iter().rfold(0, |word, alpha| word << 8 | u32::from((alpha * 255.0 + 0.5) as u8));
        [texel(a, number), texel(b - a, bytes), texel(c - a, 0), packed_uvs(uvs)]
    };
    tree(&boxes, false, record).into_flattened()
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

/// A mesh in its place.
pub struct Leaf {
    pub mesh: MeshId,
    /// That its triangles carry.
    pub uv_set: Option<usize>,
    pub transform: DAffine3,
    /// Its place in the draw list; for a bake its opacity, for beams what it adds to its triangles' numbers, and for
    /// paths its copy; and its marks.
    pub words: [u32; 3],
}

/// For a bake.
pub fn leaves(stage: &Stage, items: &[Item]) -> Vec<Leaf> {
    let (layout, is_housing) = (&stage.world.layout, housings(stage.world));
    let leaf = |(item, index): (&Item, u32)| {
        let instance = &layout.instances[item.instance];
        let mut marks = Marks::of_sides(layout.materials[instance.material].double_sided);
        marks.set(Marks::HOUSES_A_LAMP, instance.bulb || is_housing(instance));
        let words = [index, opacity(stage, item).to_bits(), marks.bits()];
        Leaf { mesh: item.mesh, uv_set: None, transform: instance.transform, words }
    };
    items.iter().zip(0..).map(leaf).collect()
}

/// The table starts with the tree of leaves. Those of meshes stay after it, until it is full.
#[derive(Default)]
pub struct Trees {
    /// Each with its address if it is in the table.
    meshes: HashMap<TreeKey, (Vec<Texel>, Option<u32>)>,
    table: Option<Texture>,
    /// In rows: those kept for the leaves, and those in use.
    top: u32,
    end: u32,
}

impl Trees {
    fn write(&self, gpu: &Gpu, first_row: u32, texels: &[Texel]) -> Result<()> {
        let (table, width) = (self.table.as_ref().expect("it is made"), table_size(0)[0] as usize);
        let (whole, rest) = texels.split_at(texels.len() / width * width);
        let mut y = first_row;
        for band in whole.chunks(32 * width).chain(Some(rest).filter(|rest| !rest.is_empty())) {
            let size = [band.len().min(width), band.len().div_ceil(width)].map(|side| side as u32);
            gpu.write_rows(table, 0, wgpu::Origin3d { x: 0, y, z: 0 }, size, bytemuck::cast_slice(band))?;
            y += size[1];
        }
        Ok(())
    }

    /// Puts the trees that are not in the table there, with room before them for so many rows.
    fn place(&mut self, gpu: &Gpu, wanted: &IndexSet<TreeKey>, top: u32) -> Result<()> {
        let rows =
            |trees: &Self| table_size(trees.meshes.values().filter(|it| it.1.is_none()).map(|it| it.0.len()).sum())[1];
        let fits = |table: &Texture| top <= self.top && self.end + rows(self) <= table.desc.size[1];
        if !self.table.as_ref().is_some_and(fits) {
            self.meshes.retain(|key, _| wanted.contains(key));
            self.meshes.values_mut().for_each(|(_, address)| *address = None);
            let (needed, most) =
                (top + rows(self), gpu.limits().max_texture_dimension_2d.min(table_size(4 * MOST_RECORDS)[1]));
            if needed > most {
                return Err(Error::input("the scene has too many distinct triangles for this device to cast rays at"));
            }
            self.top = top + (top / 4).min(most - needed);
            let size = [table_size(0)[0], (self.top + rows(self) * 9 / 8 + 64).min(most)];
            (self.end, self.table) =
                (self.top, Some(gpu.texture(TextureDesc::uploaded(size, wgpu::TextureFormat::Rgba32Uint, 1))));
        }
        let (first, mut added) = (self.end * table_size(0)[0], Vec::new());
        for (tree, address) in self.meshes.values_mut().filter(|(_, address)| address.is_none()) {
            *address = Some(first + added.len() as u32);
            added.extend_from_slice(tree);
        }
        self.write(gpu, self.end, &added)?;
        self.end += (added.len() as u32).div_ceil(table_size(0)[0]);
        Ok(())
    }

    /// Over some leaves, which must be triangles and at least one, placed relative to an origin. Passes that read the
    /// table that it last gave must have been submitted.
    pub fn upload(&mut self, frame: &Frame, layout: &Layout, leaves: &[Leaf], origin: DVec3) -> Result<Texture> {
        let key = |leaf: &Leaf| (layout.models[leaf.mesh.model].id, leaf.mesh.mesh, leaf.uv_set);
        let wanted: IndexSet<_> = leaves.iter().map(key).collect();
        let missing: Vec<_> = wanted
            .iter()
            .filter(|key| !self.meshes.contains_key(key))
            .map(|key| (*key, &layout.models[&key.0].geometry))
            .collect();
        self.meshes.par_extend(
            missing.into_par_iter().map(|(key, geometry)| (key, (mesh_tree(geometry, key.1, key.2), None))),
        );
        self.place(frame.gpu, &wanted, table_size(8 * leaves.len())[1])?;

        let around = |leaf: &Leaf| {
            let bounds = layout.mesh_of(leaf.mesh).bounds.transformed(&leaf.transform);
            // Axis by axis, so that rays which leave the ground are clear of its box.
            let margin = 5e-7 * ((bounds.center() - origin).abs() + bounds.half_size());
            Aabb::new((bounds.min - margin - origin).as_vec3a(), (bounds.max + margin - origin).as_vec3a())
        };
        let record = |index: usize| {
            let (leaf, [place, share, flags]) = (&leaves[index], leaves[index].words);
            let [a, b, c] = rows((DAffine3::from_translation(-origin) * leaf.transform).inverse()).map(bytemuck::cast);
            [a, b, c, [self.meshes[&key(leaf)].1.expect("just placed"), place, share, flags | Marks::INSTANCE.bits()]]
        };
        self.write(frame.gpu, 0, &tree(&Vec::from_iter(leaves.iter().map(around)), true, record).into_flattened())?;
        Ok(self.table.clone().expect("it is made"))
    }
}
