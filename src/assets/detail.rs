//! Simpler versions of a mesh, for when it is small in the picture.

use super::mesh_data::MeshData;
use super::{Geometry, Model};
use crate::cache::{self, Key};
use meshopt::SimplifyOptions;
use std::sync::Arc;

const FEWEST_TRIANGLES: usize = 64;
/// However flat a surface is, triangles longer than this many times the error allowed change its shading.
const EDGE_PER_ERROR: f64 = 20.0;
/// What a difference in the normal, the first UVs and the colour counts for.
const WEIGHTS: [f32; 8] = [1.0, 1.0, 1.0, 10.0, 10.0, 1.0, 1.0, 1.0];

pub struct Levels {
    /// A mesh for each level, ever coarser.
    pub model: Arc<Model>,
    /// How far each strays from the original, in its units.
    pub errors: Vec<f64>,
}

/// The error of any level of a mesh of this size and count is at least about this.
pub fn least_error(radius: f64, triangles: u32) -> f64 {
    radius * (6.0 / f64::from(triangles)).sqrt() / EDGE_PER_ERROR
}

impl Levels {
    pub fn new(geometry: &Geometry, mesh: usize) -> Self {
        let alone = geometry.extract(mesh);
        let key = Key::new("levels").with(bytemuck::cast_slice(&alone.texels));
        let key = key.with(format!("{:?}", alone.meshes[0].attributes).as_bytes());
        let (geometry, errors) = cache::read(key).unwrap_or_else(|| {
            let made = simplify(alone.unpack(0));
            cache::write(key, &made);
            made
        });
        Self { model: Arc::new(Model::of_geometry(geometry)), errors }
    }
}

fn simplify(mut mesh: MeshData) -> (Geometry, Vec<f64>) {
    let (mut levels, mut errors, mut strayed) = (Vec::new(), Vec::new(), 0.0);
    while mesh.indices.len() > 3 * FEWEST_TRIANGLES {
        let attributes = |vertex: usize| {
            let (normal, color) = (mesh.normals.get(vertex).copied().unwrap_or_default(), mesh.colors.get(vertex));
            let (uv, color) =
                (mesh.uvs[0].get(vertex).copied().unwrap_or_default(), color.copied().unwrap_or_default());
            [normal.x, normal.y, normal.z, uv.x, uv.y, color.x, color.y, color.z]
        };
        let attributes: Vec<_> = (0..mesh.positions.len()).flat_map(attributes).collect();
        let positions =
            meshopt::VertexDataAdapter::new(bytemuck::cast_slice(&mesh.positions), 12, 0).expect("whole vectors");
        let (unlocked, mut error) = (vec![false; mesh.positions.len()], 0.0);
        // Borders stay, so that no crack opens toward the mesh of another material.
        let indices = meshopt::simplify_with_attributes_and_locks(
            &mesh.indices,
            &positions,
            &attributes,
            &WEIGHTS,
            size_of_val(&WEIGHTS),
            &unlocked,
            mesh.indices.len() / 3,
            f32::MAX,
            SimplifyOptions::ErrorAbsolute | SimplifyOptions::LockBorder,
            Some(&mut error),
        );
        if indices.is_empty() || indices.len() * 4 > mesh.indices.len() * 3 {
            break;
        }
        mesh = mesh.keeping(indices);
        let doubled_area: f64 = mesh.indices.chunks(3).map(|face| mesh.face_area(face).length()).sum();
        strayed += f64::from(error);
        errors.push(strayed.max((doubled_area * 3.0 / mesh.indices.len() as f64).sqrt() / EDGE_PER_ERROR));
        levels.push(Geometry::pack(mesh.keeping(mesh.indices.clone())));
    }
    (Geometry::join(levels), errors)
}

impl MeshData {
    /// Other triangles over the same vertices, without the vertices that they leave out.
    fn keeping(&self, mut indices: Vec<u32>) -> Self {
        fn picked<T: Copy>(values: &[T], kept: &[usize]) -> Vec<T> {
            kept.iter().filter_map(|vertex| values.get(*vertex).copied()).collect()
        }
        let (mut numbers, mut kept) = (vec![None; self.positions.len()], Vec::new());
        for index in &mut indices {
            let old = *index as usize;
            *index = *numbers[old].get_or_insert_with(|| {
                kept.push(old);
                kept.len() as u32 - 1
            });
        }
        Self {
            positions: picked(&self.positions, &kept),
            normals: picked(&self.normals, &kept),
            tangents: picked(&self.tangents, &kept),
            uvs: self.uvs.each_ref().map(|set| picked(set, &kept)),
            colors: picked(&self.colors, &kept),
            indices,
            ..Self::default()
        }
    }
}
