//! Triangle meshes, packed as the device reads them (see `shaders/lib/geometry.wesl`).

use super::Bounds;
use glam::{DVec3, Vec2, Vec3, Vec4};
use half::f16;
use std::ops::Range;
use std::sync::OnceLock;

/// A mesh as its source gives it. Attributes are empty or have one value for each position.
#[derive(Default)]
pub struct MeshData {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub tangents: Vec<Vec4>,
    pub uvs: [Vec<Vec2>; 2],
    pub colors: Vec<Vec4>,
    pub indices: Vec<u32>,
    /// The UV set to generate tangents from, if a normal map needs them.
    pub tangents_from: Option<usize>,
}

impl MeshData {
    /// Ready to pack, or None if it has no triangle.
    pub fn checked(mut self) -> Result<Option<Self>, String> {
        if let Some(index) = self.indices.iter().find(|index| **index as usize >= self.positions.len()) {
            return Err(format!("index {index} is out of range for {} vertices", self.positions.len()));
        }
        if let Some(vertex) = self.positions.iter().position(|position| !position.is_finite()) {
            return Err(format!("the position of vertex {vertex} is not a finite number"));
        }
        // Some exporters write zeros where they have no normals.
        if self.normals.iter().all(|normal| *normal == Vec3::ZERO) {
            self.normals.clear();
        }
        self.uvs.iter_mut().flatten().filter(|uv| !uv.is_finite()).for_each(|uv| *uv = Vec2::ZERO);
        Ok((!self.indices.is_empty()).then_some(self))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes {
    pub normals: bool,
    pub uvs: bool,
    pub second_uvs: bool,
    pub colors: bool,
    pub vertex_alpha: bool,
}

#[derive(Debug)]
pub struct Mesh {
    pub indices: Range<u32>,
    /// The address of the first triangle's record.
    pub first_record: u32,
    pub attributes: Attributes,
    pub bounds: Bounds,
    outline: OnceLock<Vec<DVec3>>,
    cells: OnceLock<Vec<Bounds>>,
}

impl Mesh {
    pub fn triangles(&self) -> u32 {
        self.indices.len() as u32 / 3
    }
}

/// Vertices take one to three texels. A record is one texel: the addresses of a triangle's corners, and its
/// patch (the smooth, connected piece that it is part of). Indices name records, and the first index of each
/// triangle is its own, so a flat vertex output identifies the triangle.
#[derive(Default)]
pub struct Geometry {
    pub texels: Vec<[u32; 4]>,
    pub indices: Vec<u32>,
    pub meshes: Vec<Mesh>,
}

/// Ordering more indices than this for the vertex cache takes longer than a few frames gain.
const MAX_REORDERED: usize = 300_000;

type Vertex = [[u32; 4]; 3];

impl Geometry {
    /// Packs one mesh, which must have a triangle.
    pub fn pack(mut data: MeshData) -> Self {
        let attributes = Attributes {
            normals: !data.normals.is_empty(),
            uvs: data.uvs.iter().any(|set| !set.is_empty()),
            second_uvs: !data.uvs[1].is_empty(),
            colors: data.colors.iter().any(|color| *color != Vec4::ONE),
            vertex_alpha: data.colors.iter().any(|color| color.w < 1.0),
        };
        let bounds = Bounds::of(data.indices.iter().map(|index| data.positions[*index as usize].as_dvec3()));
        let mut vertices: Vec<Vertex> = (0..data.positions.len()).map(|index| pack_vertex(&data, index)).collect();
        let corner_tangents = data.tangents_from.map(|set| generate_tangents(&data, set));
        let mut indices = std::mem::take(&mut data.indices);
        let face_keys = (!attributes.normals).then(|| indices.chunks(3).map(|face| face_key(&data, face)).collect());
        drop(data);

        if let Some(tangents) = corner_tangents {
            vertices = indices.iter().map(|index| vertices[*index as usize]).collect();
            vertices.iter_mut().zip(tangents).for_each(|(vertex, tangent)| vertex[1][2] = pack_tangent(tangent));
            indices = (0..vertices.len() as u32).collect();
        }
        if vertices.len() == indices.len() {
            let (count, remap) = meshopt::generate_vertex_remap(&vertices, Some(&indices));
            indices = meshopt::remap_index_buffer(Some(&indices), count, &remap);
            vertices = meshopt::remap_vertex_buffer(&vertices, count, &remap);
        }
        if attributes.normals && indices.len() <= MAX_REORDERED {
            meshopt::optimize_vertex_cache_in_place(&mut indices, vertices.len());
        }
        let patches = face_keys.unwrap_or_else(|| connected_patches(&indices, vertices.len()));

        let stride = if attributes.colors || attributes.second_uvs { 3 } else { 1 + usize::from(attributes.uvs) };
        let (mut indices, vertex_of) = meshopt::generate_provoking_indices(&indices, vertices.len());
        let mut texels = Vec::with_capacity(vertices.len() * stride + vertex_of.len());
        vertices.iter().for_each(|vertex| texels.extend_from_slice(&vertex[..stride]));
        let first_record = texels.len() as u32;
        let address = |index: u32| vertex_of[index as usize] * stride as u32;
        let faces = indices.chunks(3).zip(patches);
        texels.extend(faces.map(|(face, patch)| [address(face[0]), address(face[1]), address(face[2]), patch]));
        // Vertices that come first in no triangle still need a record to be drawn from.
        texels.extend((indices.len() / 3..vertex_of.len()).map(|index| [address(index as u32), 0, 0, 0]));
        indices.iter_mut().for_each(|index| *index += first_record);

        let mesh = Mesh {
            indices: 0..indices.len() as u32,
            first_record,
            attributes,
            bounds,
            outline: OnceLock::new(),
            cells: OnceLock::new(),
        };
        Self { texels, indices, meshes: vec![mesh] }
    }

    /// Joins geometries of one mesh each.
    pub fn join(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut parts = parts.into_iter();
        let mut whole = parts.next().unwrap_or_default();
        for mut part in parts {
            let (offset, first_index) = (whole.texels.len() as u32, whole.indices.len() as u32);
            let mut mesh = part.meshes.remove(0);
            for record in &mut part.texels[mesh.first_record as usize..] {
                record[..3].iter_mut().for_each(|address| *address += offset);
            }
            whole.texels.append(&mut part.texels);
            whole.indices.extend(part.indices.iter().map(|index| index + offset));
            (mesh.indices, mesh.first_record) = (first_index..whole.indices.len() as u32, mesh.first_record + offset);
            whole.meshes.push(mesh);
        }
        whole
    }

    pub fn corners(&self, record: u32) -> [Vec3; 3] {
        let position = |address: u32| Vec3::from_slice(bytemuck::cast_slice(&self.texels[address as usize]));
        let [a, b, c, _] = self.texels[record as usize];
        [a, b, c].map(position)
    }

    /// Boxes that together hold every triangle, one for each occupied cell of a coarse grid.
    pub fn cells(&self, mesh: usize) -> &[Bounds] {
        const SIDE: usize = 6;
        let mesh = &self.meshes[mesh];
        mesh.cells.get_or_init(|| {
            let (least, size) =
                (mesh.bounds.min.as_vec3(), (mesh.bounds.max - mesh.bounds.min).as_vec3().max(Vec3::splat(1e-30)));
            let mut cells = [(Vec3::INFINITY, Vec3::NEG_INFINITY); SIDE * SIDE * SIDE];
            for [a, b, c] in (0..mesh.triangles()).map(|triangle| self.corners(mesh.first_record + triangle)) {
                let at = ((a - least) / size * SIDE as f32).as_usizevec3().min(glam::USizeVec3::splat(SIDE - 1));
                let (min, max) = &mut cells[(at.z * SIDE + at.y) * SIDE + at.x];
                (*min, *max) = (min.min(a.min(b).min(c)), max.max(a.max(b).max(c)));
            }
            let boxes = cells.into_iter().map(|(min, max)| Bounds { min: min.as_dvec3(), max: max.as_dvec3() });
            boxes.filter(|cell| !cell.is_empty()).collect()
        })
    }

    /// See [`outermost`].
    pub fn outline(&self, mesh: usize) -> &[DVec3] {
        let mesh = &self.meshes[mesh];
        let corners = (0..mesh.triangles()).flat_map(|triangle| self.corners(mesh.first_record + triangle));
        mesh.outline.get_or_init(|| outermost(corners.map(Vec3::as_dvec3), mesh.bounds))
    }
}

/// A few hundred of the points, whose hull is close to that of them all: the outermost in each direction,
/// and those that touch the box.
pub fn outermost(points: impl Iterator<Item = DVec3>, bounds: Bounds) -> Vec<DVec3> {
    const CELLS: usize = 24;
    let (center, scale) = (bounds.center(), bounds.half_size().max(DVec3::splat(1e-30)).recip());
    let mut kept = [(f32::MIN, center); CELLS * CELLS + 6];
    for point in points {
        let offset = ((point - center) * scale).as_vec3();
        let cell = ((octahedral(offset) + 1.0) * (CELLS as f32 * 0.499)).as_usizevec2();
        let sides = (0..6).map(|side| (CELLS * CELLS + side, offset[side / 2] * [1.0, -1.0][side % 2]));
        for (slot, reach) in sides.chain([(cell.y * CELLS + cell.x, offset.length_squared())]) {
            if reach > kept[slot].0 {
                kept[slot] = (reach, point);
            }
        }
    }
    kept.iter().filter(|(reach, _)| *reach > f32::MIN).map(|(_, point)| *point).collect()
}

/// Cigolle et al. 2014, "A Survey of Efficient Representations for Independent Unit Vectors".
fn octahedral(direction: Vec3) -> Vec2 {
    let folded = direction.truncate() / direction.abs().element_sum();
    match direction.z < 0.0 {
        _ if !folded.is_finite() => Vec2::ZERO,
        true => (1.0 - Vec2::new(folded.y, folded.x).abs()) * folded.signum(),
        false => folded,
    }
}

fn pack_direction(direction: Vec3) -> u32 {
    bytemuck::cast((octahedral(direction) * 32767.0).round().as_i16vec2())
}

/// The lowest bit holds the bitangent's sign.
fn pack_tangent(tangent: Vec4) -> u32 {
    pack_direction(tangent.truncate()) & !1 | u32::from(tangent.w < 0.0)
}

fn pack_vertex(data: &MeshData, index: usize) -> Vertex {
    let [x, y, z] = data.positions[index].to_array().map(f32::to_bits);
    let uv = |set: usize| data.uvs[set].get(index).map_or([0; 2], |uv| uv.to_array().map(f32::to_bits));
    let normal = data.normals.get(index).map_or(0, |normal| pack_direction(*normal));
    let tangent = data.tangents.get(index).map_or(0, |tangent| pack_tangent(*tangent));
    let color: [u32; 2] =
        data.colors.get(index).map_or([0; 2], |color| bytemuck::cast(color.to_array().map(f16::from_f32)));
    [[x, y, z, normal], [uv(0)[0], uv(0)[1], tangent, 0], [uv(1)[0], uv(1)[1], color[0], color[1]]]
}

fn face_normal(data: &MeshData, face: &[u32]) -> Vec3 {
    let [a, b, c] = [0, 1, 2].map(|corner| data.positions[face[corner] as usize].as_dvec3());
    (b - a).cross(c - a).normalize_or(DVec3::Y).as_vec3()
}

/// Flat-shaded faces that point nearly the same way count as one patch.
fn face_key(data: &MeshData, face: &[u32]) -> u32 {
    let cell = ((octahedral(face_normal(data, face)) + 1.0) * 15.0).round().as_uvec2();
    cell.y * 31 + cell.x
}

/// Numbers the sets of triangles that shared vertices join. Every attribute is continuous across one.
fn connected_patches(indices: &[u32], vertex_count: usize) -> Vec<u32> {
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

/// One MikkTSpace tangent for each index.
fn generate_tangents(data: &MeshData, set: usize) -> Vec<Vec4> {
    struct Corners<'a>(&'a MeshData, usize, Vec<Vec4>);
    impl Corners<'_> {
        fn vertex(&self, face: usize, corner: usize) -> usize {
            self.0.indices[face * 3 + corner] as usize
        }
    }
    impl bevy_mikktspace::Geometry for Corners<'_> {
        fn num_faces(&self) -> usize {
            self.0.indices.len() / 3
        }
        fn num_vertices_of_face(&self, _: usize) -> usize {
            3
        }
        fn position(&self, face: usize, corner: usize) -> [f32; 3] {
            self.0.positions[self.vertex(face, corner)].into()
        }
        fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
            let stored = self.0.normals.get(self.vertex(face, corner)).copied();
            stored.unwrap_or_else(|| face_normal(self.0, &self.0.indices[face * 3..])).into()
        }
        // glTF's v runs down the image, and a normal map's green points up it.
        fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
            self.0.uvs[self.1].get(self.vertex(face, corner)).map_or([0.0; 2], |uv| [uv.x, -uv.y])
        }
        fn set_tangent(&mut self, space: Option<bevy_mikktspace::TangentSpace>, face: usize, corner: usize) {
            self.2[face * 3 + corner] = space.unwrap_or_default().tangent_encoded().into();
        }
    }
    let mut corners = Corners(data, set, vec![Vec4::new(1.0, 0.0, 0.0, 1.0); data.indices.len()]);
    // It fails only on a mesh with no usable triangle, for which the defaults serve.
    let _ = bevy_mikktspace::generate_tangents(&mut corners);
    corners.2
}
