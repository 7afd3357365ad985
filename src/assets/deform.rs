//! Skins and morph targets. Meshes are posed on the host, once for all the passes and pixels that read them.

use super::mesh::{pack_direction, pack_tangent, unpack_direction, unpack_tangent};
use super::{Bounds, Geometry};
use glam::{Mat3A, Mat4, Vec3, Vec3A};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// What moves a mesh's vertices.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Deformers {
    /// Joints and their weights, the same number for each vertex.
    pub influences: Vec<(u32, f32)>,
    /// For each target, the vertices that it moves, with the shifts of their position, normal and tangent.
    pub morphs: Vec<Vec<(u32, [Vec3; 3])>>,
}

impl Deformers {
    pub fn is_empty(&self) -> bool {
        self.influences.is_empty() && self.morphs.is_empty()
    }

    /// For new vertices, each a copy of one of `count` old ones.
    pub fn reordered(&self, count: usize, origins: &[u32]) -> Self {
        let each = self.influences.len() / count;
        let influences = origins.iter().flat_map(|origin| &self.influences[*origin as usize * each..][..each]);
        let morph = |shifts: &Vec<(u32, [Vec3; 3])>| {
            let mut dense = vec![None; count];
            shifts.iter().for_each(|(vertex, shift)| dense[*vertex as usize] = Some(shift));
            origins.iter().zip(0..).filter_map(|(origin, vertex)| Some((vertex, *dense[*origin as usize]?))).collect()
        };
        Self { influences: influences.copied().collect(), morphs: self.morphs.iter().map(morph).collect() }
    }
}

/// How one node shapes a mesh.
pub struct Shaping {
    pub mesh: usize,
    pub weights: Vec<f32>,
    /// From the mesh's space to the model's, for each joint.
    pub joints: Vec<Mat4>,
}

impl Geometry {
    /// One mesh, morphed and then skinned.
    pub fn shaped(&self, Shaping { mesh, weights, joints }: &Shaping) -> Self {
        let (source, mut shaped) = (&self.meshes[*mesh], self.extract(*mesh));
        let (stride, count) = (source.attributes.stride(), source.vertices());
        let mut shifts = vec![[Vec3::ZERO; 3]; if weights.iter().any(|weight| *weight != 0.0) { count } else { 0 }];
        for (target, weight) in source.deformers.morphs.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
            for (vertex, shift) in target {
                shifts[*vertex as usize].iter_mut().zip(shift).for_each(|(sum, shift)| *sum += *shift * *weight);
            }
        }
        let each = if joints.is_empty() { 0 } else { source.deformers.influences.len() / count };
        let pose = |(index, vertex): (usize, &mut [[u32; 4]])| {
            let influences =
                source.deformers.influences[index * each..][..each].iter().filter(|(_, weight)| *weight > 0.0);
            let sum = influences.fold(Mat4::ZERO, |sum, (joint, weight)| sum + joints[*joint as usize] * *weight);
            let blend = if sum.w_axis.w > 0.0 { sum / sum.w_axis.w } else { Mat4::IDENTITY };
            let ([moved, bent, turned], axes) =
                (shifts.get(index).copied().unwrap_or_default(), Mat3A::from_mat4(blend));
            let position = blend.transform_point3(Vec3::from_slice(bytemuck::cast_slice(&vertex[0])) + moved);
            let [x, y, z] = [axes.x_axis, axes.y_axis, axes.z_axis];
            let normal = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y)) * (unpack_direction(vertex[0][3]) + bent);
            let [x, y, z] = position.to_array().map(f32::to_bits);
            vertex[0] = [x, y, z, pack_direction(normal)];
            if source.attributes.tangents {
                let tangent = unpack_tangent(vertex[1][2]);
                vertex[1][2] = pack_tangent((axes * (tangent.truncate() + turned)).extend(tangent.w));
            }
            (Vec3A::from(position), Vec3A::from(position))
        };
        let vertices = shaped.texels[..count * stride].par_chunks_mut(stride).with_min_len(4096).enumerate();
        let (min, max) =
            vertices.map(pose).reduce(|| (Vec3A::INFINITY, Vec3A::NEG_INFINITY), |a, b| (a.0.min(b.0), a.1.max(b.1)));
        shaped.meshes[0].bounds = Bounds { min: min.as_dvec3(), max: max.as_dvec3() };
        shaped
    }
}
