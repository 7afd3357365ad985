//! glTF 2.0 models.

mod document;
mod materials;
mod primitives;

pub use document::dependencies;

use super::{Clip, Contents, Geometry, Model, Part};
use crate::error::{Error, Result, Warning, shown};
use document::{Document, EXTENSIONS, Parsed, item};
use glam::{DAffine3, DMat4, DVec3, Mat4, Quat, Vec3};
use gltf::json::{Index, Node, Root, Skin};
use indexmap::IndexSet;
use materials::Materials;
use rayon::prelude::*;
use std::path::Path;

/// Device textures hold 2^28 texels, and the geometry of a model lives in one.
const MAX_TEXELS: usize = 1 << 28;

pub fn load(path: &Path) -> Result<Model> {
    let document = Document::parse(path, &crate::text::read_bytes(path, 8 << 30)?);
    document.and_then(|document| convert(document, path)).map_err(|cause| Error::in_file(path, cause))
}

fn local_transform(node: &Node) -> DAffine3 {
    if let Some(matrix) = node.matrix {
        return DAffine3::from_mat4(Mat4::from_cols_array(&matrix).as_dmat4());
    }
    let rotation = node.rotation.and_then(|turn| glam::Vec4::from(turn.0).as_dvec4().try_normalize());
    DAffine3::from_scale_rotation_translation(
        node.scale.map_or(DVec3::ONE, |scale| Vec3::from(scale).as_dvec3()),
        rotation.map_or(Quat::IDENTITY.as_dquat(), glam::DQuat::from_vec4),
        Vec3::from(node.translation.unwrap_or_default()).as_dvec3(),
    )
}

/// The transform of every node of the default scene; None for the nodes outside it.
fn place_nodes(root: &Root) -> Parsed<Vec<Option<DAffine3>>> {
    let scene = root.scene.map(|index| item(&root.scenes, index, "scene")).transpose()?.or(root.scenes.first());
    let roots = scene.map(|scene| scene.nodes.clone()).unwrap_or_else(|| {
        let children: IndexSet<_> = root.nodes.iter().flat_map(|node| node.children.iter().flatten()).collect();
        (0..root.nodes.len() as u32).map(Index::new).filter(|index| !children.contains(index)).collect()
    });
    let mut placed = vec![None; root.nodes.len()];
    let mut pending: Vec<_> = roots.into_iter().map(|index| (index, DAffine3::IDENTITY)).collect();
    while let Some((index, parent)) = pending.pop() {
        let node = item(&root.nodes, index, "node")?;
        let transform = parent * local_transform(node);
        if !transform.is_finite() {
            return Err(format!("the transform of node {index} is not finite"));
        }
        if placed[index.value()].replace(transform).is_some() {
            return Err(format!("node {index} is in a cycle, or has two parents"));
        }
        pending.extend(node.children.iter().flatten().map(|child| (*child, transform)));
    }
    Ok(placed)
}

fn joint_matrices(document: &Document, skin: Index<Skin>, placed: &[Option<DAffine3>]) -> Parsed<Vec<Mat4>> {
    let skin = item(&document.root.skins, skin, "skin")?;
    let binds =
        skin.inverse_bind_matrices.map(|accessor| document.floats::<16>(accessor)).transpose()?.unwrap_or_default();
    let matrix = |(joint, node): (usize, &Index<Node>)| {
        let own = local_transform(item(&document.root.nodes, *node, "node")?);
        let bind = binds.get(joint).map_or(Mat4::IDENTITY, Mat4::from_cols_array);
        Ok(DMat4::from(placed[node.value()].unwrap_or(own)).as_mat4() * bind)
    };
    skin.joints.iter().enumerate().map(matrix).collect()
}

fn contents(document: &Document, material_names: Vec<String>) -> Contents {
    let clip = |(index, animation): (usize, &serde_json::Value)| {
        let end = |sampler: &serde_json::Value| {
            document.root.accessors.get(sampler["input"].as_u64()? as usize)?.max.as_ref()?[0].as_f64()
        };
        Clip {
            name: animation["name"].as_str().map_or(index.to_string(), String::from),
            duration: animation["samplers"].as_array().into_iter().flatten().filter_map(end).fold(0.0, f64::max),
            channels: animation["channels"].as_array().map_or(0, Vec::len),
        }
    };
    let ignored = document.root.extensions_used.iter().filter(|name| !EXTENSIONS.contains(&name.as_str()));
    Contents {
        material_names,
        animations: document.animations.as_array().into_iter().flatten().enumerate().map(clip).collect(),
        cameras: document.root.cameras.len(),
        ignored_extensions: ignored.cloned().collect(),
    }
}

fn convert(document: Document, path: &Path) -> Parsed<Model> {
    let root = &document.root;
    let placed = place_nodes(root)?;

    // A primitive is packed once, unless a node gives it a pose of its own.
    let (mut wanted, mut used_materials, mut parts) = (IndexSet::new(), IndexSet::new(), Vec::new());
    for (index, (node, transform)) in root.nodes.iter().zip(&placed).enumerate() {
        let (Some(mesh), Some(transform)) = (node.mesh, transform) else { continue };
        let posed_by = (node.skin.is_some() || node.weights.is_some()).then_some(index);
        for (number, primitive) in item(&root.meshes, mesh, "mesh")?.primitives.iter().enumerate() {
            let material = used_materials.insert_full(primitive.material).0;
            let mesh = wanted.insert_full((mesh.value(), number, material, posed_by)).0;
            parts.push(Part {
                mesh,
                material,
                transform: if node.skin.is_some() { DAffine3::IDENTITY } else { *transform },
                name: node.name.clone(),
            });
        }
    }

    let (mut converter, mut materials, mut names) = (Materials::new(&document, path), Vec::new(), Vec::new());
    for index in used_materials {
        let default = gltf::json::Material::default();
        let given = index.map_or(Ok(&default), |index| item(&root.materials, index, "material"))?;
        let name = given.name.clone().or(index.map(|index| index.to_string())).unwrap_or("default".into());
        materials.push(converter.convert(given).map_err(|cause| format!("material `{name}`: {cause}"))?);
        names.push(name);
    }
    let mut warnings = std::mem::take(&mut converter.warnings);

    let pack = |&(mesh, number, material, posed_by): &(usize, usize, usize, Option<usize>)| {
        let (node, given) = (posed_by.map(|index| &root.nodes[index]), &root.meshes[mesh]);
        let joints =
            node.and_then(|node| node.skin).map(|skin| joint_matrices(&document, skin, &placed)).transpose()?;
        let weights = node.and_then(|node| node.weights.as_deref()).or(given.weights.as_deref()).unwrap_or_default();
        let pose = primitives::Pose { weights, joints: &joints.unwrap_or_default() };
        let data = primitives::read(&document, &given.primitives[number], &materials[material], &pose);
        Ok(data.map_err(|cause| format!("mesh {mesh}, primitive {number}: {cause}"))?.map(Geometry::pack))
    };
    let packed: Vec<Parsed<Option<Geometry>>> = Vec::from_iter(wanted).par_iter().map(pack).collect();
    let packed = packed.into_iter().collect::<Parsed<Vec<_>>>()?;
    if packed.iter().flatten().map(|geometry| geometry.texels.len()).sum::<usize>() > MAX_TEXELS {
        return Err("its meshes exceed the limit of 4 GiB".into());
    }

    let mut numbers = 0..;
    let renumbered: Vec<_> = packed.iter().map(|geometry| geometry.as_ref().and_then(|_| numbers.next())).collect();
    let parts = parts.into_iter().filter_map(|part| Some(Part { mesh: renumbered[part.mesh]?, ..part })).collect();
    if renumbered.contains(&None) {
        let message = format!("{}: points, lines and empty primitives are not drawn", shown(path));
        warnings.push(Warning::new("ignored-primitive", message));
    }
    let contents = contents(&document, names);
    let ignored = |name| Warning::new("ignored-extension", format!("{}: the extension {name} is ignored", shown(path)));
    warnings.extend(contents.ignored_extensions.iter().map(ignored));
    let textures = converter.cook();
    let geometry = Geometry::join(packed.into_iter().flatten());
    Ok(Model { id: super::unique_id(), geometry, parts, materials, textures, contents, warnings })
}
