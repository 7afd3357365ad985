//! glTF 2.0 models.

mod choices;
mod compression;
mod document;
mod materials;
mod primitives;

pub use document::dependencies;

use super::maps::Maps;
use super::{Clip, Contents, Model, Part, nodes};
use crate::scene::ModelSource;
use document::{Document, EXTENSIONS, Parsed, item};
use glam::{DAffine3, DMat4, DVec3, Mat4, Quat, Vec3};
use gltf::json::{Index, Node, Root, Scene, Skin};
use indexmap::IndexSet;

/// Of all nodes together, with their instances.
const MAX_PARTS: usize = 8 << 20;

pub fn load(source: &ModelSource, bytes: Vec<u8>) -> Parsed<Model> {
    let document = Document::parse(&source.file.0, &bytes)?;
    drop(bytes);
    convert(&document, source)
}

/// Where a node's copies stand within it (`EXT_mesh_gpu_instancing`); or else its one.
fn copies(document: &Document, node: &Node) -> Parsed<Vec<DAffine3>> {
    let given = serde_json::json!(node.extensions)["EXT_mesh_gpu_instancing"]["attributes"].take();
    let read =
        |name: &str| given[name].as_u64().map(|index| document.floats::<4>(Index::new(index as u32))).transpose();
    let columns = [read("TRANSLATION")?, read("ROTATION")?, read("SCALE")?];
    let copy = |index: usize| {
        let [shift, turn, scale] = [0, 1, 2].map(|part| columns[part].as_ref().map(|values| values[index]));
        let [translation, scale] = [shift, scale].map(|value| value.map(|[x, y, z, _]| [x, y, z]));
        let transform = local_transform(&Node {
            translation,
            rotation: turn.map(gltf::json::scene::UnitQuaternion),
            scale,
            ..Node::default()
        });
        if transform.is_finite() {
            Ok(transform)
        } else {
            Err(format!("the transform of instance {index} is not finite"))
        }
    };
    (0..columns.iter().flatten().map(Vec::len).min().unwrap_or(1)).map(copy).collect()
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

/// The transform of every node of a scene; None for the nodes outside it.
fn place_nodes(root: &Root, scene: Option<&Scene>) -> Parsed<Vec<Option<DAffine3>>> {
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

fn tree(root: &Root, placed: &[Option<DAffine3>]) -> Vec<nodes::Node> {
    let mut tree = vec![nodes::Node::default(); placed.len()];
    for (index, (node, transform)) in root.nodes.iter().zip(placed).enumerate() {
        let Some(transform) = transform else { continue };
        (tree[index].name, tree[index].origin) = (node.name.clone(), transform.translation);
        node.children.iter().flatten().for_each(|child| tree[child.value()].parent = Some(index));
    }
    tree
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
        scenes: choices::scenes(&document.root),
        variants: choices::variants(&document.root),
        ignored_extensions: ignored.cloned().collect(),
    }
}

fn convert(document: &Document, source: &ModelSource) -> Parsed<Model> {
    let root = &document.root;
    let placed = place_nodes(root, choices::scene(root, source.scene.as_ref())?)?;
    let variant = source.variant.as_ref().map(|name| choices::variant(root, name)).transpose()?;

    // A primitive is packed once, unless a node gives it a pose of its own.
    let (mut wanted, mut used_materials, mut parts) = (IndexSet::new(), IndexSet::new(), Vec::new());
    for (index, (node, transform)) in root.nodes.iter().zip(&placed).enumerate() {
        let (Some(mesh), Some(transform)) = (node.mesh, transform) else { continue };
        let copies = copies(document, node).map_err(|cause| format!("node {index}: {cause}"))?;
        let posed_by = (node.skin.is_some() || node.weights.is_some()).then_some(index);
        for (number, primitive) in item(&root.meshes, mesh, "mesh")?.primitives.iter().enumerate() {
            let material = used_materials.insert_full(choices::material(primitive, variant)).0;
            let mesh = wanted.insert_full((mesh.value(), number, material, posed_by)).0;
            let transform = if node.skin.is_some() { DAffine3::IDENTITY } else { *transform };
            if parts.len() + copies.len() > MAX_PARTS {
                return Err(format!("it has more than {MAX_PARTS} instances"));
            }
            parts.extend(copies.iter().map(|copy| Part {
                mesh,
                material,
                transform: transform * *copy,
                node: Some(index),
            }));
        }
    }

    let (mut maps, mut materials, mut names) = (Maps::new(&source.file.0), Vec::new(), Vec::new());
    for index in used_materials {
        let default = gltf::json::Material::default();
        let given = index.map_or(Ok(&default), |index| item(&root.materials, index, "material"))?;
        let name = given.name.clone().or(index.map(|index| index.to_string())).unwrap_or("default".into());
        materials.push(
            materials::convert(document, &mut maps, given).map_err(|cause| format!("material `{name}`: {cause}"))?,
        );
        names.push(name);
    }

    let read = |(mesh, number, material, posed_by): (usize, usize, usize, Option<usize>)| {
        let (node, given) = (posed_by.map(|index| &root.nodes[index]), &root.meshes[mesh]);
        let joints = node.and_then(|node| node.skin).map(|skin| joint_matrices(document, skin, &placed)).transpose()?;
        let weights = node.and_then(|node| node.weights.as_deref()).or(given.weights.as_deref()).unwrap_or_default();
        let pose = primitives::Pose { weights, joints: &joints.unwrap_or_default() };
        let data = primitives::read(document, &given.primitives[number], &materials[material], &pose);
        data.map_err(|cause| format!("mesh {mesh}, primitive {number}: {cause}"))
    };
    Model::assemble(Vec::from_iter(wanted), read, parts, materials.clone(), maps, contents(document, names))
        .map(|model| Model { nodes: tree(root, &placed), ..model })
}
