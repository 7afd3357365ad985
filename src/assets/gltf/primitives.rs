//! glTF primitives, in their rest pose.

use super::document::{Document, Parsed, valid};
use crate::assets::mesh::MeshData;
use crate::assets::{Material, Slot};
use glam::{Mat3, Mat4, Vec3, Vec4};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;

/// How one node shapes a mesh.
pub struct Pose<'a> {
    pub weights: &'a [f32],
    /// From the mesh's space to the model's, for each joint.
    pub joints: &'a [Mat4],
}

struct Reader<'a> {
    document: &'a Document,
    primitive: &'a Primitive,
    count: Option<usize>,
}

impl Reader<'_> {
    fn read<const N: usize, T: From<[f32; N]>>(
        &self,
        accessor: Option<gltf::json::Index<gltf::json::Accessor>>,
    ) -> Parsed<Vec<T>> {
        let Some(accessor) = accessor else { return Ok(Vec::new()) };
        let values = self.document.floats::<N>(accessor)?;
        match self.count {
            Some(count) if count != values.len() => {
                Err(format!("accessor {accessor} has {} values for {count} vertices", values.len()))
            }
            _ => Ok(values.into_iter().map(T::from).collect()),
        }
    }

    fn attribute<const N: usize, T: From<[f32; N]>>(&self, semantic: Semantic) -> Parsed<Vec<T>> {
        self.read(self.primitive.attributes.get(&Checked::Valid(semantic)).copied())
    }

    fn triangles(&self, vertices: usize) -> Parsed<Vec<u32>> {
        let indices = self.primitive.indices.map(|accessor| self.document.indices(accessor)).transpose()?;
        let mut indices = indices.unwrap_or_else(|| (0..vertices as u32).collect());
        let runs = indices.windows(3);
        Ok(match valid(&self.primitive.mode, "the mode")? {
            Mode::TriangleStrip => {
                runs.enumerate().flat_map(|(i, run)| [run[0], run[1 + i % 2], run[2 - i % 2]]).collect()
            }
            Mode::TriangleFan => runs.flat_map(|run| [run[1], run[2], indices[0]]).collect(),
            Mode::Triangles => {
                indices.truncate(indices.len() / 3 * 3);
                indices
            }
            _ => Vec::new(),
        })
    }

    fn morph(&self, mesh: &mut MeshData, weights: &[f32]) -> Parsed<()> {
        for (target, weight) in
            self.primitive.targets.iter().flatten().zip(weights).filter(|(_, weight)| **weight != 0.0)
        {
            for (values, accessor) in [(&mut mesh.positions, target.positions), (&mut mesh.normals, target.normals)] {
                values
                    .iter_mut()
                    .zip(self.read::<3, Vec3>(accessor)?)
                    .for_each(|(value, shift)| *value += shift * *weight);
            }
        }
        Ok(())
    }

    fn skin(&self, mesh: &mut MeshData, joints: &[Mat4]) -> Parsed<()> {
        let mut blends = vec![Mat4::ZERO; mesh.positions.len()];
        for set in 0..2 {
            let indices = self.attribute::<4, [f32; 4]>(Semantic::Joints(set))?;
            let weights = self.attribute::<4, [f32; 4]>(Semantic::Weights(set))?;
            for ((blend, indices), weights) in blends.iter_mut().zip(indices).zip(weights) {
                for (joint, weight) in indices.into_iter().zip(weights).filter(|(_, weight)| *weight > 0.0) {
                    *blend += *joints.get(joint as usize).ok_or(format!("joint {joint} does not exist"))? * weight;
                }
            }
        }
        for (vertex, blend) in blends.into_iter().enumerate().filter(|(_, blend)| blend.w_axis.w > 0.0) {
            mesh.positions[vertex] = blend.project_point3(mesh.positions[vertex]);
            if let Some(normal) = mesh.normals.get_mut(vertex) {
                *normal = Mat3::from_mat4(blend).inverse().transpose() * *normal;
            }
            if let Some(tangent) = mesh.tangents.get_mut(vertex) {
                *tangent = (Mat3::from_mat4(blend) * tangent.truncate()).extend(tangent.w);
            }
        }
        Ok(())
    }
}

/// The primitive's triangles, or None if it has none.
pub fn read(document: &Document, primitive: &Primitive, material: &Material, pose: &Pose) -> Parsed<Option<MeshData>> {
    let mut reader = Reader { document, primitive, count: None };
    let positions: Vec<Vec3> = reader.attribute(Semantic::Positions)?;
    reader.count = Some(positions.len());
    let indices = if positions.is_empty() { Vec::new() } else { reader.triangles(positions.len())? };
    if indices.is_empty() {
        return Ok(None);
    }
    let normal_map = material.map(Slot::Normal);
    let normals: Vec<Vec3> = reader.attribute(Semantic::Normals)?;
    let tangents: Vec<Vec4> = match normal_map {
        Some(_) if !normals.is_empty() => reader.attribute(Semantic::Tangents)?,
        _ => Vec::new(),
    };
    let uses_second_set = material.maps.iter().flatten().any(|map| map.placement.uv_set == 1);
    let mut mesh = MeshData {
        positions,
        normals,
        tangents_from: normal_map.filter(|_| tangents.is_empty()).map(|map| map.placement.uv_set),
        tangents,
        uvs: [
            reader.attribute(Semantic::TexCoords(0))?,
            if uses_second_set { reader.attribute(Semantic::TexCoords(1))? } else { Vec::new() },
        ],
        colors: reader.attribute(Semantic::Colors(0))?,
        indices,
    };
    reader.morph(&mut mesh, pose.weights)?;
    if !pose.joints.is_empty() {
        reader.skin(&mut mesh, pose.joints)?;
    }
    mesh.checked()
}
