//! The geometry of USD prims.

use super::{Any, Builder, Parsed, materials, said};
use crate::assets::mesh_data::MeshData;
use crate::assets::{Material, shapes};
use crate::scene::{Shape, Topology};
use glam::{Quat, Vec2, Vec3};
use openusd::usd::SchemaBase;

/// A face, one of the mesh's corners, and that corner's point.
type Corner = [usize; 3];

/// Values over a mesh: one in all, or one for each face, corner or point.
struct Primvar {
    values: Vec<f32>,
    indices: Vec<usize>,
    /// Which of a corner's numbers picks its value.
    by: Option<usize>,
}

impl Primvar {
    fn read(prim: &Any, name: &str, usual: &str) -> Parsed<Self> {
        let given: Option<openusd::sdf::Value> = said(prim.0.attribute(name).get_metadata("interpolation"))?;
        let by = match given.and_then(|given| given.cast::<String>().ok()).as_deref().unwrap_or(usual) {
            "constant" => None,
            "uniform" => Some(0),
            "faceVarying" => Some(1),
            _ => Some(2),
        };
        Ok(Self { values: prim.numbers(name)?, indices: prim.indices(&format!("{name}:indices"))?, by })
    }

    fn at<const N: usize, T>(&self, corners: &[Corner], convert: impl Fn([f32; N]) -> T) -> Parsed<Vec<T>> {
        let value = |corner: &Corner| {
            let element = self.by.map_or(0, |by| corner[by]);
            let index = if self.indices.is_empty() { Some(&element) } else { self.indices.get(element) };
            let value = index.and_then(|index| self.values.as_chunks::<N>().0.get(*index));
            value
                .map(|value| convert(*value))
                .ok_or_else(|| format!("an index is out of range for {} values", self.values.len() / N))
        };
        corners.iter().take_while(|_| !self.values.is_empty()).map(value).collect()
    }
}

/// Triangles of the faces that pass a test.
fn triangles(prim: &Any, chosen: impl Fn(usize) -> bool) -> Parsed<Vec<Corner>> {
    let (points, reversed) = (prim.indices("faceVertexIndices")?, prim.word("orientation")? == "leftHanded");
    let (mut corners, mut first) = (Vec::new(), 0);
    for (face, count) in prim.indices("faceVertexCounts")?.into_iter().enumerate() {
        if first + count > points.len() {
            return Err(format!("face {face} runs past the end of its indices"));
        }
        for step in (2..count).take_while(|_| chosen(face)) {
            let fan = if reversed { [0, step, step - 1] } else { [0, step - 1, step] };
            corners.extend(fan.map(|corner| [face, first + corner, points[first + corner]]));
        }
        first += count;
    }
    Ok(corners)
}

fn mesh_of(prim: &Any, corners: &[Corner], topology: Topology, uv_names: &[String], colored: bool) -> Parsed<MeshData> {
    let points = Primvar { values: prim.numbers("points")?, indices: Vec::new(), by: Some(2) };
    let mut normals = Primvar::read(prim, "primvars:normals", "constant")?;
    if normals.values.is_empty() {
        normals = Primvar::read(prim, "normals", "vertex")?;
    }
    let mut mesh = MeshData {
        topology,
        positions: points.at(corners, Vec3::from)?,
        normals: normals.at(corners, Vec3::from)?,
        indices: (0..corners.len() as u32).collect(),
        ..MeshData::default()
    };
    for (uvs, name) in mesh.uvs.iter_mut().zip(uv_names) {
        *uvs =
            Primvar::read(prim, &format!("primvars:{name}"), "vertex")?.at(corners, |[u, v]| Vec2::new(u, 1.0 - v))?;
    }
    if colored {
        mesh.colors =
            Primvar::read(prim, "primvars:displayColor", "constant")?.at(corners, |rgb| Vec3::from(rgb).extend(1.0))?;
    }
    // A subdivision surface, which a mesh is by default, shows as its cage with smooth normals.
    let smooth =
        topology == Topology::Triangles && !["none", "bilinear"].contains(&prim.word("subdivisionScheme")?.as_str());
    if smooth && mesh.normals.is_empty() && !mesh.positions.is_empty() {
        let mut firsts = vec![0; points.values.len() / 3];
        corners.iter().enumerate().for_each(|(vertex, corner)| firsts[corner[2]] = vertex);
        mesh.normals = mesh.smooth_normals(|vertex| firsts[corners[vertex][2]]);
    }
    Ok(mesh)
}

fn solid(prim: &Any, kind: &str, colored: bool) -> Parsed<MeshData> {
    let (radius, height) = (prim.read("radius", 1.0)?, prim.read("height", 2.0)?);
    let (shape, size) = match kind {
        "Cube" => (Shape::Box, Vec3::splat(prim.read("size", 2.0)?)),
        "Sphere" => (Shape::Sphere, Vec3::splat(radius)),
        _ => (if kind == "Cone" { Shape::Cone } else { Shape::Cylinder }, Vec3::new(radius, height, radius)),
    };
    let axis = ["X", "Y"].iter().position(|axis| prim.word("axis").is_ok_and(|own| own == *axis)).unwrap_or(2);
    let (mut mesh, turn) = (shapes::geometry(shape, 0.0).unpack(0), Quat::from_rotation_arc(Vec3::Y, Vec3::AXES[axis]));
    mesh.positions.iter_mut().for_each(|position| *position = turn * (*position * size));
    mesh.normals.iter_mut().for_each(|normal| *normal = turn * (*normal / size));
    let color = prim
        .numbers("primvars:displayColor")?
        .first_chunk()
        .filter(|_| colored)
        .map(|rgb| Vec3::from(*rgb).extend(1.0));
    let colors = color.map_or(Vec::new(), |color| vec![color; mesh.positions.len()]);
    Ok(MeshData { colors, tangents: Vec::new(), ..mesh })
}

impl Builder<'_> {
    /// One for each of a mesh's subsets that has a material, and one for the rest.
    pub(super) fn read_pieces(&mut self, prim: &Any, kind: &str) -> Parsed<Vec<(usize, usize)>> {
        let (mut owners, mut holders) = (std::collections::HashMap::new(), vec![prim.clone()]);
        for subset in prim.children()? {
            if subset.kind()? == "GeomSubset"
                && subset.0.relationship("material:binding").targets().is_ok_and(|all| !all.is_empty())
            {
                owners.extend(subset.indices("indices")?.into_iter().map(|face| (face, holders.len())));
                holders.push(subset);
            }
        }
        let mut pieces = Vec::new();
        for (number, holder) in holders.iter().enumerate() {
            let (topology, corners) = match kind {
                "Mesh" => {
                    (Topology::Triangles, triangles(prim, |face| owners.get(&face).copied().unwrap_or(0) == number)?)
                }
                _ => (Topology::Points, (0..prim.numbers("points")?.len() / 3).map(|point| [point; 3]).collect()),
            };
            if corners.is_empty() && holders.len() > 1 {
                continue;
            }
            let bound = materials::bound(holder)?;
            let colored = bound.is_none() && prim.value("primvars:displayColor")?.is_some();
            let key = (
                bound.as_ref().map_or("default".into(), |it| it.path().to_string()),
                prim.read("doubleSided", false)?,
                colored,
            );
            if !self.materials.contains_key(&key) {
                let converted = bound.map(|bound| materials::convert(&bound, self.maps)).transpose()?;
                let (material, uv_names) = converted.unwrap_or((Material::of_bare_mesh(colored), vec!["st".into()]));
                self.materials.insert(
                    key.clone(),
                    (Material { double_sided: material.double_sided || key.1, ..material }, uv_names),
                );
            }
            let (index, _, (material, uv_names)) = self.materials.get_full(&key).expect("just added");
            let mesh = if matches!(kind, "Mesh" | "Points") {
                mesh_of(prim, &corners, topology, uv_names, colored)?
            } else {
                solid(prim, kind, colored)?
            };
            let tangents_from = material.tangent_set().filter(|_| mesh.topology == Topology::Triangles);
            pieces.push((self.meshes.len(), index));
            self.meshes.push((prim.path().to_string(), MeshData { tangents_from, ..mesh }));
        }
        Ok(pieces)
    }
}
