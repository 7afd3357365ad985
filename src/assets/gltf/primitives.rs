//! glTF primitives.

use super::document::{Document, Parsed, valid};
use crate::assets::Material;
use crate::assets::deform::Deformers;
use crate::assets::mesh_data::MeshData;
use crate::scene::Topology;
use glam::{Vec3, Vec4};
use gltf::json::mesh::{Mode, MorphTarget, Primitive, Semantic};
use gltf::json::validation::Checked;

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

    /// As a list of separate triangles, lines or points.
    fn elements(&self, vertices: usize) -> Parsed<(Topology, Vec<u32>)> {
        let indices = self.primitive.indices.map(|accessor| self.document.indices(accessor)).transpose()?;
        let indices = indices.unwrap_or_else(|| (0..vertices as u32).collect());
        let (runs, joints) = (indices.windows(3), indices.windows(2).flatten().copied());
        Ok(match valid(&self.primitive.mode, "the mode")? {
            Mode::TriangleStrip => (
                Topology::Triangles,
                runs.enumerate().flat_map(|(i, run)| [run[0], run[1 + i % 2], run[2 - i % 2]]).collect(),
            ),
            Mode::TriangleFan => (Topology::Triangles, runs.flat_map(|run| [run[1], run[2], indices[0]]).collect()),
            Mode::Triangles => (Topology::Triangles, indices),
            Mode::LineStrip => (Topology::Lines, joints.collect()),
            Mode::LineLoop => {
                (Topology::Lines, joints.chain(indices.last().copied()).chain(indices.first().copied()).collect())
            }
            Mode::Lines => (Topology::Lines, indices),
            Mode::Points => (Topology::Points, indices),
        })
    }

    fn morph(&self, target: &MorphTarget) -> Parsed<Vec<(u32, [Vec3; 3])>> {
        let shifts: [Vec<Vec3>; 3] =
            [self.read(target.positions)?, self.read(target.normals)?, self.read(target.tangents)?];
        let at = |vertex: usize| {
            (vertex as u32, shifts.each_ref().map(|shifts| shifts.get(vertex).copied().unwrap_or_default()))
        };
        Ok((0..self.count.unwrap_or(0)).map(at).filter(|(_, shifts)| *shifts != [Vec3::ZERO; 3]).collect())
    }

    fn influences(&self, joints: usize) -> Parsed<Vec<(u32, f32)>> {
        let mut sets: Vec<(Vec<Vec4>, Vec<Vec4>)> = Vec::new();
        for set in 0.. {
            let (indices, weights) = (self.attribute(Semantic::Joints(set))?, self.attribute(Semantic::Weights(set))?);
            if indices.is_empty() || weights.is_empty() {
                break;
            }
            sets.push((indices, weights));
        }
        let of_vertex = |vertex: usize| {
            sets.iter().flat_map(move |(indices, weights)| {
                (0..4).map(move |lane| (indices[vertex][lane] as u32, weights[vertex][lane]))
            })
        };
        let all: Vec<_> = (0..self.count.unwrap_or(0)).flat_map(of_vertex).collect();
        match all.iter().find(|(joint, weight)| !weight.is_finite() || *weight > 0.0 && *joint as usize >= joints) {
            Some((joint, _)) => Err(format!("joint {joint} does not exist, or its weight is not a finite number")),
            None => Ok(all),
        }
    }
}

/// None if it has nothing to draw. `joints` is the size of its skin, if it has one.
pub fn read(
    document: &Document,
    primitive: &Primitive,
    (material, uv_sets): (&Material, &[usize]),
    joints: Option<usize>,
) -> Parsed<Option<MeshData>> {
    let mut reader = Reader { document, primitive, count: None };
    let positions: Vec<Vec3> = reader.attribute(Semantic::Positions)?;
    reader.count = Some(positions.len());
    if positions.is_empty() {
        return Ok(None);
    }
    let (topology, indices) = reader.elements(positions.len())?;
    let normals: Vec<Vec3> = reader.attribute(Semantic::Normals)?;
    let tangent_set = material.tangent_set().filter(|_| topology == Topology::Triangles);
    let tangents: Vec<Vec4> = match tangent_set {
        Some(_) if !normals.is_empty() => reader.attribute(Semantic::Tangents)?,
        _ => Vec::new(),
    };
    let mut mesh = MeshData {
        topology,
        positions,
        normals,
        tangents_from: tangent_set.filter(|_| tangents.is_empty()),
        tangents,
        uvs: Default::default(),
        colors: reader.attribute(Semantic::Colors(0))?,
        indices,
        deformers: Deformers {
            influences: joints.map(|joints| reader.influences(joints)).transpose()?.unwrap_or_default(),
            morphs: primitive.targets.iter().flatten().map(|target| reader.morph(target)).collect::<Parsed<_>>()?,
        },
    };
    for (uvs, set) in mesh.uvs.iter_mut().zip(uv_sets) {
        *uvs = reader.attribute(Semantic::TexCoords(*set as u32))?;
    }
    mesh.checked()
}
