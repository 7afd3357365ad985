//! A mesh as its source gives it, and what can be derived from that.

use super::deform::Deformers;
use crate::scene::{MeshArrays, Topology};
use glam::{Affine2, DVec3, Vec2, Vec3, Vec4};

/// Attributes are empty or have one value for each position.
#[derive(Default)]
pub struct MeshData {
    pub topology: Topology,
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub tangents: Vec<Vec4>,
    pub uvs: [Vec<Vec2>; 4],
    pub colors: Vec<Vec4>,
    pub indices: Vec<u32>,
    /// The UV set to generate tangents from, if a normal map needs them.
    pub tangents_from: Option<usize>,
    pub deformers: Deformers,
}

/// The sets of a mesh that has only one.
pub fn one_set(uvs: Vec<Vec2>) -> [Vec<Vec2>; 4] {
    [uvs, Vec::new(), Vec::new(), Vec::new()]
}

/// A transform from a format whose v runs up the image, for UVs that were flipped as they were read.
pub fn with_v_down(transform: Affine2) -> Affine2 {
    let flip = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);
    flip * transform * flip
}

impl MeshData {
    /// The arrays must have passed `scene::check`.
    pub fn of_arrays(given: &MeshArrays) -> Self {
        let vectors = |list: &[[f32; 3]]| list.iter().copied().map(Vec3::from).collect();
        let mut mesh = Self {
            topology: given.mode,
            positions: vectors(&given.positions),
            normals: vectors(&given.normals),
            uvs: one_set(given.uvs.iter().copied().map(Vec2::from).collect()),
            colors: given.colors.iter().map(|color| color.rgb().extend(1.0)).collect(),
            indices: given.indices.clone().unwrap_or_else(|| (0..given.positions.len() as u32).collect()),
            ..Self::default()
        };
        if given.smooth && given.mode == Topology::Triangles {
            mesh.normals = mesh.smooth_normals(|vertex| vertex);
        }
        mesh
    }

    /// Ready to pack, or None if it has nothing to draw.
    pub fn checked(mut self) -> Result<Option<Self>, String> {
        if let Some(index) = self.indices.iter().find(|index| **index as usize >= self.positions.len()) {
            return Err(format!("index {index} is out of range for {} vertices", self.positions.len()));
        }
        if let Some(vertex) = self.positions.iter().position(|position| !position.is_finite()) {
            return Err(format!("the position of vertex {vertex} is not a finite number"));
        }
        if self.deformers.morphs.iter().flatten().any(|(_, shifts)| !shifts[0].is_finite()) {
            return Err("a position of a morph target is not a finite number".into());
        }
        // Some exporters write zeros where they have no normals.
        if self.normals.iter().all(|normal| *normal == Vec3::ZERO) {
            self.normals.clear();
        }
        self.uvs.iter_mut().flatten().filter(|uv| !uv.is_finite()).for_each(|uv| *uv = Vec2::ZERO);
        self.indices.truncate(self.indices.len() - self.indices.len() % self.topology.corners());
        Ok((!self.indices.is_empty()).then_some(self))
    }

    /// The same, with a label before any fault.
    pub fn checked_as((label, mesh): (String, Self)) -> Result<Option<Self>, String> {
        mesh.checked().map_err(|cause| format!("{label}: {cause}"))
    }

    /// Twice a triangle's area, along its normal.
    pub fn face_area(&self, face: &[u32]) -> DVec3 {
        let [a, b, c] = [0, 1, 2].map(|corner| self.positions[face[corner] as usize].as_dvec3());
        (b - a).cross(c - a)
    }

    /// Vertices with the same `leader` get one normal.
    pub fn smooth_normals(&self, leader: impl Fn(usize) -> usize) -> Vec<Vec3> {
        let mut sums = vec![DVec3::ZERO; self.positions.len()];
        for face in self.indices.as_chunks::<3>().0 {
            let area = self.face_area(face);
            face.iter().for_each(|corner| sums[leader(*corner as usize)] += area);
        }
        (0..sums.len()).map(|vertex| sums[leader(vertex)].normalize_or(DVec3::Y).as_vec3()).collect()
    }

    /// One MikkTSpace tangent for each index.
    pub fn corner_tangents(&self, set: usize) -> Vec<Vec4> {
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
                stored
                    .unwrap_or_else(|| self.0.face_area(&self.0.indices[face * 3..]).normalize_or(DVec3::Y).as_vec3())
                    .into()
            }
            // glTF's v runs down the image, and a normal map's green points up it.
            fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
                self.0.uvs[self.1].get(self.vertex(face, corner)).map_or([0.0; 2], |uv| [uv.x, -uv.y])
            }
            fn set_tangent(&mut self, space: Option<bevy_mikktspace::TangentSpace>, face: usize, corner: usize) {
                self.2[face * 3 + corner] = space.unwrap_or_default().tangent_encoded().into();
            }
        }
        let mut corners = Corners(self, set, vec![Vec4::new(1.0, 0.0, 0.0, 1.0); self.indices.len()]);
        // It fails only on a mesh with no usable triangle, for which the defaults serve.
        let _ = bevy_mikktspace::generate_tangents(&mut corners);
        corners.2
    }
}
