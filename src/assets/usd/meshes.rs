//! The geometry of USD prims.

use super::{Any, Builder, Parsed, materials, said};
use crate::assets::mesh_data::MeshData;
use crate::assets::polygons::mend_fan;
use crate::assets::{Material, shapes};
use crate::scene::{AlphaMode, Shape, Topology};
use glam::{Quat, Vec2, Vec3};
use openusd::usd::SchemaBase;

const COLOR: &str = "primvars:displayColor";
const OPACITY: &str = "primvars:displayOpacity";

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
    let (mut faces, mut first, positions) = (Vec::new(), 0, prim.numbers("points")?);
    for (face, count) in prim.indices("faceVertexCounts")?.into_iter().enumerate() {
        if first + count > points.len() {
            return Err(format!("face {face} runs past the end of its indices"));
        }
        let start = faces.len();
        for step in (2..count).take_while(|_| chosen(face)) {
            faces.push([0, step - 1, step].map(|corner| [face, first + corner, points[first + corner]]));
        }
        if count > 3 {
            mend_fan(&mut faces[start..], |corner| {
                positions.as_chunks::<3>().0.get(corner[2]).copied().map(Vec3::from)
            });
        }
        first += count;
    }
    faces.iter_mut().filter(|_| reversed).for_each(|face| face.swap(1, 2));
    Ok(faces.into_flattened())
}

/// Of a prim with no material. They may come from a prim above it.
fn display_colors(prim: &Any, corners: &[Corner]) -> Parsed<Vec<glam::Vec4>> {
    let read = |name: &str| prim.having(name).map(|owner| Primvar::read(&owner, name, "constant")).transpose();
    let colors = read(COLOR)?.map(|colors| colors.at(corners, Vec3::from)).transpose()?.unwrap_or_default();
    let alphas = read(OPACITY)?.map(|alphas| alphas.at(corners, |[alpha]| alpha)).transpose()?.unwrap_or_default();
    let at =
        |corner: usize| colors.get(corner).unwrap_or(&Vec3::splat(0.8)).extend(*alphas.get(corner).unwrap_or(&1.0));
    Ok((0..corners.len()).map(at).collect())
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
        mesh.colors = display_colors(prim, corners)?;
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
    let (mut mesh, turn) =
        (shapes::geometry(shape, 0.0, None).unpack(0), Quat::from_rotation_arc(Vec3::Y, Vec3::AXES[axis]));
    mesh.positions.iter_mut().for_each(|position| *position = turn * (*position * size));
    mesh.normals.iter_mut().for_each(|normal| *normal = turn * (*normal / size));
    let colors = if colored { display_colors(prim, &[[0; 3]])?.repeat(mesh.positions.len()) } else { Vec::new() };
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
            let colored = bound.is_none() && prim.having(COLOR).or(prim.having(OPACITY)).is_some();
            let key = (
                bound.as_ref().map_or("default".into(), |it| it.path().to_string()),
                prim.read("doubleSided", false)?,
                colored,
            );
            if !self.materials.contains_key(&key) {
                let converted = bound.map(|bound| materials::convert(&bound, self.maps)).transpose()?;
                let (material, uv_names) = converted.unwrap_or((
                    Material { alpha: AlphaMode::Blend, ..Material::of_bare_mesh(colored) },
                    vec!["st".into()],
                ));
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
