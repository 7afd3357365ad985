//! Meshes, packed as the device reads them (see `shaders/lib/geometry.wesl`).

use super::Bounds;
use super::deform::Deformers;
use super::mesh_data::MeshData;
use crate::scene::Topology;
use glam::{Vec2, Vec3, Vec4};
use half::f16;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Attributes {
    pub topology: Topology,
    pub normals: bool,
    pub tangents: bool,
    pub uv_sets: usize,
    pub colors: bool,
    pub vertex_alpha: bool,
}

impl Attributes {
    /// The texels of a vertex.
    pub fn stride(self) -> usize {
        (1 + self.uv_sets.min(3)).max(if self.uv_sets > 0 && self.colors {
            3
        } else {
            1 + usize::from(self.tangents || self.colors)
        })
    }

    pub fn is_strokes(self) -> bool {
        self.topology != Topology::Triangles
    }

    /// The triangles that are drawn for each record.
    pub fn triangles_each(self) -> u32 {
        if self.topology == Topology::Lines { 2 } else { 1 }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Mesh {
    /// Empty for lines and points.
    pub indices: Range<u32>,
    /// Its vertices, and then its records.
    pub texels: Range<u32>,
    /// The address of the first triangle's, line's or point's record.
    pub first_record: u32,
    pub attributes: Attributes,
    pub bounds: Bounds,
    pub deformers: Deformers,
    #[serde(skip)]
    pub(super) derived: super::extent::Derived,
}

impl Mesh {
    /// Its triangles, which lines and points are not.
    pub fn faces(&self) -> u32 {
        self.indices.len() as u32 / 3
    }

    /// Its triangles, lines or points.
    pub fn elements(&self) -> u32 {
        if self.attributes.is_strokes() { self.texels.end - self.first_record } else { self.faces() }
    }

    /// As it is drawn.
    pub fn triangles(&self) -> u32 {
        self.elements() * self.attributes.triangles_each()
    }

    /// How shaders name its first triangle.
    pub fn first_triangle(&self) -> u32 {
        self.first_record * self.attributes.triangles_each()
    }

    pub fn vertices(&self) -> usize {
        (self.first_record - self.texels.start) as usize / self.attributes.stride()
    }

    /// With no deformers, and nothing derived.
    fn new(indices: Range<u32>, texels: Range<u32>, first_record: u32, attributes: Attributes, bounds: Bounds) -> Self {
        let (deformers, derived) = Default::default();
        Self { indices, texels, first_record, attributes, bounds, deformers, derived }
    }
}

/// Vertices take one to four texels. A record is one texel: the addresses of a triangle's corners, and its
/// patch (the smooth, connected piece that it is part of). Indices name records, and the first index of each
/// triangle is its own, so a flat vertex output identifies the triangle. A line's record has its two ends, and a
/// point is a line of no length.
#[derive(Default, Serialize, Deserialize)]
pub struct Geometry {
    #[serde(with = "crate::cache::plain")]
    pub texels: Vec<[u32; 4]>,
    #[serde(with = "crate::cache::plain")]
    pub indices: Vec<u32>,
    pub meshes: Vec<Mesh>,
}

/// Ordering more indices than this for the vertex cache takes longer than a few frames gain.
const MAX_REORDERED: usize = 300_000;

impl Geometry {
    /// Packs one mesh, which must have something to draw.
    pub fn pack(data: MeshData) -> Self {
        let attributes = Attributes {
            topology: data.topology,
            normals: !data.normals.is_empty(),
            tangents: !data.tangents.is_empty() || data.tangents_from.is_some(),
            uv_sets: data.uvs.iter().rposition(|set| !set.is_empty()).map_or(0, |last| last + 1),
            colors: data.colors.iter().any(|color| *color != Vec4::ONE),
            vertex_alpha: data.colors.iter().any(|color| color.w < 1.0),
        };
        let attributes = Attributes { uv_sets: attributes.uv_sets.max(attributes.tangents.into()), ..attributes };
        match attributes.stride() {
            1 => Self::pack_with::<1>(data, attributes),
            2 => Self::pack_with::<2>(data, attributes),
            3 => Self::pack_with::<3>(data, attributes),
            _ => Self::pack_with::<4>(data, attributes),
        }
    }

    fn pack_with<const STRIDE: usize>(mut data: MeshData, attributes: Attributes) -> Self {
        let (count, deformers) = (data.positions.len(), std::mem::take(&mut data.deformers));
        let pack = |index| std::array::from_fn(|texel| vertex_texel(&data, index, texel, attributes));
        let mut vertices: Vec<[[u32; 4]; STRIDE]> =
            (0..count).into_par_iter().with_min_len(1 << 14).map(pack).collect();
        let corner_tangents = data.tangents_from.map(|set| data.corner_tangents(set));
        let faces = data.indices.par_chunks(3).with_min_len(1 << 14);
        let face_keys = (!attributes.normals && !attributes.is_strokes())
            .then(|| faces.map(|face| face_key(&data, face)).collect());
        let mut indices = std::mem::take(&mut data.indices);
        drop(data);
        // Vertices that are alike at rest may move apart, so they stay apart.
        let mut origins: Vec<u32> = (0..count as u32).take_while(|_| !deformers.is_empty()).collect();
        if let Some(tangents) = corner_tangents {
            vertices = indices.iter().map(|index| vertices[*index as usize]).collect();
            vertices
                .iter_mut()
                .zip(tangents)
                .for_each(|(vertex, tangent)| vertex[1 % STRIDE][2] = pack_tangent(tangent));
            let corners = std::mem::replace(&mut indices, (0..vertices.len() as u32).collect());
            origins = if deformers.is_empty() { origins } else { corners };
        }
        let mut used = vec![false; vertices.len()];
        indices.iter().for_each(|index| used[*index as usize] = true);
        if vertices.len() == indices.len() && attributes.topology != Topology::Points || used.contains(&false) {
            let streams = [meshopt::VertexStream::new(vertices.as_ptr()), meshopt::VertexStream::new(origins.as_ptr())];
            let (unique, remap) = match origins.is_empty() {
                true => meshopt::generate_vertex_remap(&vertices, Some(&indices)),
                false => meshopt::generate_vertex_remap_multi(vertices.len(), &streams, Some(&indices)),
            };
            indices.iter_mut().for_each(|index| *index = remap[*index as usize]);
            (vertices, origins) = (remapped(&vertices, unique, &remap), remapped(&origins, unique, &remap));
        }
        let positions = vertices.iter().map(|vertex| glam::Vec3A::from_slice(bytemuck::cast_slice(&vertex[0])));
        let (min, max) =
            positions.fold((glam::Vec3A::MAX, glam::Vec3A::MIN), |(min, max), at| (min.min(at), max.max(at)));
        let (bounds, deformers) =
            (Bounds { min: min.as_dvec3(), max: max.as_dvec3() }, deformers.reordered(count, &origins));
        let whole = |indices: Vec<u32>, texels: Vec<[u32; 4]>, first_record: usize, deformers| {
            let mesh =
                Mesh::new(0..indices.len() as u32, 0..texels.len() as u32, first_record as u32, attributes, bounds);
            Self { texels, indices, meshes: vec![Mesh { deformers, ..mesh }] }
        };
        if attributes.is_strokes() {
            let ends =
                |stroke: &[u32]| [stroke[0], stroke[stroke.len() - 1], stroke[0], 0].map(|end| end * STRIDE as u32);
            let (first_record, mut texels) = (vertices.len() * STRIDE, vertices.into_flattened());
            texels.extend(indices.chunks(attributes.topology.corners()).map(ends));
            return whole(Vec::new(), texels, first_record, deformers);
        }
        if attributes.normals && indices.len() <= MAX_REORDERED {
            meshopt::optimize_vertex_cache_in_place(&mut indices, vertices.len());
        }
        let patches = face_keys.unwrap_or_else(|| connected_patches(&indices, vertices.len()));

        let (mut indices, vertex_of) =
            meshopt::generate_provoking_indices(&std::mem::take(&mut indices), vertices.len());
        let mut texels = vertices.into_flattened();
        let first_record = texels.len();
        texels.reserve_exact(vertex_of.len());
        let address = |index: u32| vertex_of[index as usize] * STRIDE as u32;
        let faces = indices.chunks(3).zip(patches);
        texels.extend(faces.map(|(face, patch)| [address(face[0]), address(face[1]), address(face[2]), patch]));
        // Vertices that come first in no triangle still need a record to be drawn from.
        texels.extend((indices.len() / 3..vertex_of.len()).map(|index| [address(index as u32), 0, 0, 0]));
        indices.iter_mut().for_each(|index| *index += first_record as u32);
        whole(indices, texels, first_record, deformers)
    }

    /// Adds a copy of another geometry's mesh, without its deformers.
    fn append(&mut self, other: &Self, mesh: &Mesh) {
        let (start, first_index) = (self.texels.len() as u32, self.indices.len() as u32);
        let moved = |address: u32| address.wrapping_add(start).wrapping_sub(mesh.texels.start);
        self.texels.extend_from_slice(&other.texels[mesh.texels.start as usize..mesh.texels.end as usize]);
        for record in &mut self.texels[moved(mesh.first_record) as usize..] {
            record[..3].iter_mut().for_each(|address| *address = moved(*address));
        }
        self.indices
            .extend(other.indices[mesh.indices.start as usize..mesh.indices.end as usize].iter().copied().map(moved));
        let (indices, texels) = (first_index..self.indices.len() as u32, start..self.texels.len() as u32);
        self.meshes.push(Mesh::new(indices, texels, moved(mesh.first_record), mesh.attributes, mesh.bounds));
    }

    /// A square mesh of quads for each list of positions, which go row by row. Each quad's diagonal runs from its first
    /// corner to its last, and it faces up if its columns run east and its rows south.
    pub fn grids(quads: usize, positions: &[Vec<Vec3>]) -> Self {
        let (side, mut whole) = (quads as u32 + 1, Self::default());
        let corners = (0..side * (side - 1)).filter(|corner| corner % side < side - 1);
        let indices =
            corners.flat_map(|corner| [0, side, side + 1, 0, side + 1, 1].map(|step| corner + step)).collect();
        let numbered =
            (0..side * side).map(|vertex| Vec3::new((vertex % side) as f32, 0.0, (vertex / side) as f32)).collect();
        let model = Self::pack(MeshData { positions: numbered, indices, ..MeshData::default() });
        whole.texels.reserve_exact(model.texels.len() * positions.len());
        whole.indices.reserve_exact(model.indices.len() * positions.len());
        for positions in positions {
            whole.append(&model, &model.meshes[0]);
            let mesh = whole.meshes.last_mut().expect("just added");
            for (texel, position) in whole.texels[mesh.texels.start as usize..].iter_mut().zip(positions) {
                texel[..3].copy_from_slice(bytemuck::cast_slice(position.as_ref()));
            }
            let [min, max] =
                [Vec3::min, Vec3::max].map(|pick| positions.iter().copied().fold(positions[0], pick).as_dvec3());
            mesh.bounds = Bounds { min, max };
        }
        whole
    }

    pub fn extract(&self, mesh: usize) -> Self {
        let mut alone = Self::default();
        alone.append(self, &self.meshes[mesh]);
        alone
    }

    /// Joins geometries of one mesh each.
    pub fn join(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut parts = parts.into_iter();
        let mut whole = parts.next().unwrap_or_default();
        for mut part in parts {
            whole.append(&part, &part.meshes[0]);
            whole.meshes.last_mut().expect("just added").deformers = part.meshes.remove(0).deformers;
        }
        whole
    }

    /// The addresses of the corners of each triangle, or of each line's ends.
    pub(super) fn records(&self, mesh: usize) -> impl IndexedParallelIterator<Item = [usize; 3]> {
        let mesh = &self.meshes[mesh];
        let records = self.texels[mesh.first_record as usize..][..mesh.elements() as usize].par_iter();
        records.with_min_len(1 << 14).map(|&[a, b, c, _]| [a, b, c].map(|at| at as usize))
    }

    pub(super) fn position(&self, address: usize) -> Vec3 {
        Vec3::from_slice(bytemuck::cast_slice(&self.texels[address]))
    }

    /// Of each vertex, all of which are in use.
    pub fn positions(&self, mesh: usize) -> impl IndexedParallelIterator<Item = Vec3> {
        let mesh = &self.meshes[mesh];
        let addresses =
            (mesh.texels.start as usize..mesh.first_record as usize).into_par_iter().step_by(mesh.attributes.stride());
        addresses.with_min_len(1 << 14).map(|address| self.position(address))
    }

    /// Of one triangle as shaders draw it, but for the width of a line.
    pub fn corners(&self, mesh: usize, triangle: u32) -> [Vec3; 3] {
        let Mesh { attributes, first_record, .. } = self.meshes[mesh];
        let [a, b, c, _] = self.texels[(first_record + triangle / attributes.triangles_each()) as usize];
        let corners = if attributes.is_strokes() { [[a, a, b], [b, a, b]][triangle as usize % 2] } else { [a, b, c] };
        corners.map(|address| self.position(address as usize))
    }

    /// One set of texture coordinates at a triangle's corners, and the alphas of their colours.
    pub fn corner_uvs(&self, mesh: usize, triangle: u32, set: usize) -> ([Vec2; 3], [f32; 3]) {
        let Mesh { attributes, first_record, .. } = self.meshes[mesh];
        let [a, b, c, _] = self.texels[(first_record + triangle) as usize];
        let vertices = [a, b, c].map(|address| &self.texels[address as usize..]);
        (
            vertices.map(|vertex| if set < attributes.uv_sets { unpack_uv(vertex, set) } else { Vec2::ZERO }),
            vertices.map(|vertex| if attributes.colors { unpack_color(vertex, attributes).w } else { 1.0 }),
        )
    }

    /// A mesh of triangles as it was before packing, without its deformers.
    pub fn unpack(&self, index: usize) -> MeshData {
        let mesh = &self.meshes[index];
        let (attributes, start) = (mesh.attributes, mesh.texels.start as usize);
        let vertices = self.texels[start..mesh.first_record as usize].chunks(attributes.stride());
        let given = |present: bool| vertices.clone().take_while(move |_| present);
        MeshData {
            positions: given(true).map(|vertex| Vec3::from_slice(bytemuck::cast_slice(&vertex[0]))).collect(),
            normals: given(attributes.normals).map(|vertex| unpack_direction(vertex[0][3])).collect(),
            tangents: given(attributes.tangents).map(|vertex| unpack_tangent(vertex[1][2])).collect(),
            uvs: std::array::from_fn(|set| {
                given(set < attributes.uv_sets).map(|vertex| unpack_uv(vertex, set)).collect()
            }),
            colors: given(attributes.colors).map(|vertex| unpack_color(vertex, attributes)).collect(),
            indices: self
                .records(index)
                .flatten_iter()
                .map(|address| ((address - start) / attributes.stride()) as u32)
                .collect(),
            ..MeshData::default()
        }
    }
}

/// Keeps the first of the items that `remap` sends to each place.
fn remapped<T: Copy>(items: &[T], unique: usize, remap: &[u32]) -> Vec<T> {
    let mut kept: Vec<_> = items.first().into_iter().flat_map(|first| std::iter::repeat_n(*first, unique)).collect();
    items
        .iter()
        .zip(remap)
        .filter(|(_, place)| **place != u32::MAX)
        .for_each(|(item, place)| kept[*place as usize] = *item);
    kept
}

/// Cigolle et al. 2014, "A Survey of Efficient Representations for Independent Unit Vectors".
pub(super) fn octahedral(direction: Vec3) -> Vec2 {
    let folded = direction.truncate() / direction.abs().element_sum();
    match direction.z < 0.0 {
        _ if !folded.is_finite() => Vec2::ZERO,
        true => (1.0 - Vec2::new(folded.y, folded.x).abs()) * folded.signum(),
        false => folded,
    }
}

pub(super) fn pack_direction(direction: Vec3) -> u32 {
    bytemuck::cast((octahedral(direction) * 32767.0).round().as_i16vec2())
}

/// The lowest bit holds the bitangent's sign.
pub(super) fn pack_tangent(tangent: Vec4) -> u32 {
    pack_direction(tangent.truncate()) & !1 | u32::from(tangent.w < 0.0)
}

pub(super) fn unpack_direction(bits: u32) -> Vec3 {
    let folded = bytemuck::cast::<_, glam::I16Vec2>(bits).as_vec2() / 32767.0;
    let z = 1.0 - folded.abs().element_sum();
    (folded + folded.signum() * z.min(0.0)).extend(z).normalize()
}

fn unpack_uv(vertex: &[[u32; 4]], set: usize) -> Vec2 {
    Vec2::from_slice(bytemuck::cast_slice(&vertex[1 + set.min(2)][set / 3 * 2..]))
}

fn unpack_color(vertex: &[[u32; 4]], attributes: Attributes) -> Vec4 {
    let halves: &[f16] = bytemuck::cast_slice(&vertex[1 + attributes.uv_sets.min(1)][2..]);
    Vec4::from(std::array::from_fn(|channel| halves[channel].to_f32()))
}

pub(super) fn unpack_tangent(bits: u32) -> Vec4 {
    unpack_direction(bits & !1).extend(if bits & 1 == 0 { 1.0 } else { -1.0 })
}

/// Position and normal; the first UVs and the tangent, if there are UVs; the second UVs and the colour; two more UVs.
fn vertex_texel(data: &MeshData, index: usize, texel: usize, attributes: Attributes) -> [u32; 4] {
    let uv = |set: usize| data.uvs[set].get(index).map_or([0; 2], |uv| uv.to_array().map(f32::to_bits));
    let halves = match texel {
        0 => {
            let [x, y, z] = data.positions[index].to_array().map(f32::to_bits);
            [[x, y], [z, data.normals.get(index).map_or(0, |normal| pack_direction(*normal))]]
        }
        1 if attributes.uv_sets > 0 => {
            [uv(0), [data.tangents.get(index).map_or(0, |tangent| pack_tangent(*tangent)), 0]]
        }
        3 => [uv(2), uv(3)],
        _ => {
            [uv(1), data.colors.get(index).map_or([0; 2], |color| bytemuck::cast(color.to_array().map(f16::from_f32)))]
        }
    };
    bytemuck::cast(halves)
}

/// Flat-shaded faces that point nearly the same way count as one patch.
fn face_key(data: &MeshData, face: &[u32]) -> u32 {
    let area = data.face_area(face);
    let cell = ((octahedral((area / area.abs().max_element()).as_vec3()) + 1.0) * 15.0 + 0.5).as_uvec2();
    cell.y * 31 + cell.x
}

/// Numbers the sets of triangles that shared vertices join. Every attribute is continuous across one.
pub(super) fn connected_patches(indices: &[u32], vertex_count: usize) -> Vec<u32> {
    fn root(parents: &mut [u32], mut vertex: u32) -> u32 {
        while parents[vertex as usize] != vertex {
            parents[vertex as usize] = parents[parents[vertex as usize] as usize];
            vertex = parents[vertex as usize];
        }
        vertex
    }
    let mut parents: Vec<u32> = (0..vertex_count as u32).collect();
    for face in indices.chunks(3) {
        let roots = [0, 1, 2].map(|corner| root(&mut parents, face[corner]));
        let least = roots[0].min(roots[1]).min(roots[2]);
        roots.iter().for_each(|root| parents[*root as usize] = least);
    }
    let (mut numbers, mut unused) = (vec![None; vertex_count], 0..);
    let number = |face: &[u32]| {
        let number = &mut numbers[root(&mut parents, face[0]) as usize];
        *number.get_or_insert_with(|| unused.next().unwrap_or_default())
    };
    indices.chunks(3).map(number).collect()
}
