//! glTF 2.0 models.

mod animation;
mod choices;
mod compression;
mod document;
mod fixtures;
mod materials;
mod primitives;

pub use animation::Pointed;
pub use document::dependencies;

use super::maps::Maps;
use super::nodes::{self, Local, Skin, Tree};
use super::{Contents, Looks, Model, Part};
use crate::scene::ModelSource;
use document::{Document, EXTENSIONS, Parsed, item};
use glam::{DAffine3, DQuat, DVec3, Mat4, Vec3};
use gltf::json::{Index, Node, Root, Scene};
use indexmap::IndexSet;
use materials::field;
use serde_json::{Value, json};

/// Of all nodes together, with their instances.
const MAX_PARTS: usize = 8 << 20;

pub fn load(source: &ModelSource, bytes: Vec<u8>, maps: &mut Maps) -> Parsed<Model> {
    convert(&Document::parse(&source.file.0, bytes)?, source, maps)
}

fn local(translation: Option<[f32; 3]>, rotation: Option<[f32; 4]>, scale: Option<[f32; 3]>) -> Local {
    let rotation = rotation.and_then(|turn| glam::Vec4::from(turn).as_dvec4().try_normalize());
    Local {
        translation: Vec3::from(translation.unwrap_or_default()).as_dvec3(),
        rotation: rotation.map_or(DQuat::IDENTITY, DQuat::from_vec4),
        scale: scale.map_or(DVec3::ONE, |scale| Vec3::from(scale).as_dvec3()),
        ..Local::default()
    }
}

/// Where a node's copies stand within it (`EXT_mesh_gpu_instancing`); or else its one.
fn copies(document: &Document, node: &Node) -> Parsed<Vec<DAffine3>> {
    let given = json!(node.extensions)["EXT_mesh_gpu_instancing"]["attributes"].take();
    let read =
        |name: &str| given[name].as_u64().map(|index| document.floats::<4>(Index::new(index as u32))).transpose();
    let columns = [read("TRANSLATION")?, read("ROTATION")?, read("SCALE")?];
    let copy = |index: usize| {
        let [shift, turn, scale] = [0, 1, 2].map(|part| columns[part].as_ref().map(|values| values[index]));
        let [translation, scale] = [shift, scale].map(|value| value.map(|[x, y, z, _]| [x, y, z]));
        let transform = Some(local(translation, turn, scale).transform()).filter(DAffine3::is_finite);
        transform.ok_or_else(|| format!("the transform of instance {index} is not finite"))
    };
    (0..columns.iter().flatten().map(Vec::len).min().unwrap_or(1)).map(copy).collect()
}

fn node_of(root: &Root, given: &Node, looks: &Looks) -> Parsed<nodes::Node> {
    let (extensions, mesh) =
        (json!(given.extensions), given.mesh.map(|mesh| item(&root.meshes, mesh, "mesh")).transpose()?);
    let targets =
        mesh.iter().flat_map(|mesh| &mesh.primitives).filter_map(|each| Some(each.targets.as_ref()?.len())).max();
    let extras = mesh.filter(|_| targets.is_some()).map_or(Value::Null, |mesh| json!(mesh.extras));
    let name = |target: usize| extras["targetNames"][target].as_str().map_or(target.to_string(), String::from);
    let mut weights = given.weights.clone().or(mesh.and_then(|mesh| mesh.weights.clone())).unwrap_or_default();
    weights.resize(targets.unwrap_or(0), 0.0);
    let (camera, light) =
        (given.camera.map(|camera| camera.value()), field(&extensions["KHR_lights_punctual"], "light", None)?);
    if camera >= Some(looks.lenses.len()) || light >= Some(looks.lamps.len()) {
        return Err("its camera or light does not exist".into());
    }
    given.children.iter().flatten().try_for_each(|child| item(&root.nodes, *child, "node").map(drop))?;
    let visible = field(&extensions["KHR_node_visibility"], "visible", true)?;
    Ok(nodes::Node {
        name: given.name.clone(),
        parent: None,
        morphs: (0..weights.len()).map(name).collect(),
        rest: Local { weights, visible, ..local(given.translation, given.rotation.map(|turn| turn.0), given.scale) },
        matrix: given.matrix.map(|matrix| DAffine3::from_mat4(Mat4::from_cols_array(&matrix).as_dmat4())),
        camera,
        light,
        joint: None,
    })
}

fn tree(root: &Root, scene: Option<&Scene>, nodes: Vec<nodes::Node>) -> Parsed<Tree> {
    let children = |node: usize| root.nodes[node].children.iter().flatten().map(Index::value).collect::<Vec<_>>();
    let roots = match scene {
        Some(scene) => scene
            .nodes
            .iter()
            .map(|node| item(&root.nodes, *node, "node").map(|_| node.value()))
            .collect::<Parsed<_>>()?,
        None => {
            let held: IndexSet<_> = (0..nodes.len()).flat_map(children).collect();
            (0..nodes.len()).filter(|node| !held.contains(node)).collect()
        }
    };
    Tree::new(nodes, roots, children).map_err(|node| format!("node {node} is in a cycle, or has two parents"))
}

fn skin_of(document: &Document, skin: &gltf::json::Skin) -> Parsed<Skin> {
    let binds =
        skin.inverse_bind_matrices.map(|accessor| document.floats::<16>(accessor)).transpose()?.unwrap_or_default();
    let joint = |(joint, node): (usize, &Index<Node>)| {
        item(&document.root.nodes, *node, "node")?;
        let bind = Some(binds.get(joint).map_or(Mat4::IDENTITY, Mat4::from_cols_array)).filter(Mat4::is_finite);
        Ok((node.value(), bind.ok_or(format!("the matrix of joint {joint} is not finite"))?))
    };
    skin.joints.iter().enumerate().map(joint).collect::<Parsed<_>>().map(Skin)
}

fn numbered<T, U>(kind: &str, items: &[T], read: impl Fn(&T) -> Parsed<U>) -> Parsed<Vec<U>> {
    items
        .iter()
        .enumerate()
        .map(|(index, item)| read(item).map_err(|cause| format!("{kind} {index}: {cause}")))
        .collect()
}

fn convert(document: &Document, source: &ModelSource, maps: &mut Maps) -> Parsed<Model> {
    let (root, plain) = (&document.root, &document.plain);
    let mut looks = Looks { materials: Vec::new(), lenses: fixtures::lenses(plain)?, lamps: fixtures::lamps(plain)? };
    let mut nodes = numbered("node", &root.nodes, |node| node_of(root, node, &looks))?;
    let clips = animation::clips(document, &mut nodes, maps)?;
    let tree = tree(root, choices::scene(root, source.scene.as_ref())?, nodes)?;
    let skins = numbered("skin", &root.skins, |skin| skin_of(document, skin))?;
    let variant = source.variant.as_ref().map(|name| choices::variant(root, name)).transpose()?;

    let (mut wanted, mut used, mut parts) = (IndexSet::new(), IndexSet::new(), Vec::new());
    for index in tree.order.iter().copied().collect::<std::collections::BTreeSet<_>>() {
        let node = &root.nodes[index];
        let Some(mesh) = node.mesh else { continue };
        let copies = copies(document, node).map_err(|cause| format!("node {index}: {cause}"))?;
        let joints = node.skin.map(|skin| item(&root.skins, skin, "skin").map(|skin| skin.joints.len())).transpose()?;
        for (number, primitive) in root.meshes[mesh.value()].primitives.iter().enumerate() {
            let material = used.insert_full(choices::material(primitive, variant).map(|index| index.value())).0;
            let (mesh, skin) =
                (wanted.insert_full((mesh.value(), number, material, joints)).0, node.skin.map(|skin| skin.value()));
            if parts.len() + copies.len() > MAX_PARTS {
                return Err(format!("it has more than {MAX_PARTS} instances"));
            }
            parts.extend(copies.iter().map(|copy| Part { mesh, material, transform: *copy, node: index, skin }));
        }
    }

    let listed = plain["materials"].as_array().map_or(&[][..], Vec::as_slice);
    let name_of = |index: usize| listed[index]["name"].as_str().map_or(index.to_string(), String::from);
    used.extend((0..listed.len()).filter(|index| source.bases.contains(&name_of(*index))).map(Some));
    let (mut material_names, mut uv_sets) = (Vec::new(), Vec::new());
    let pointed_at: IndexSet<usize> = animation::pointers(&clips)
        .filter_map(|pointer| pointer.strip_prefix("/materials/")?.split('/').next()?.parse().ok())
        .collect();
    for index in &used {
        let given = index
            .map_or(Ok(&Value::Null), |index| listed.get(index).ok_or(format!("material {index} does not exist")))?;
        let name = index.map_or("default".into(), name_of);
        let material =
            materials::convert(document, maps, given, index.is_some_and(|index| pointed_at.contains(&index)));
        looks.materials.push(material.map_err(|cause| format!("material `{name}`: {cause}"))?);
        material_names.push(name);
        uv_sets.push(materials::uv_sets(given));
    }

    let read = |(mesh, number, material, joints): (usize, usize, usize, Option<usize>)| {
        let needs = (&looks.materials[material], &uv_sets[material][..]);
        let data = primitives::read(document, &root.meshes[mesh].primitives[number], needs, joints);
        data.map_err(|cause| format!("mesh {mesh}, primitive {number}: {cause}"))
    };
    let packed = Model::assemble(Vec::from_iter(wanted), read, parts, tree, maps)?;
    let pointed = animation::pointers(&clips).next().map(|_| Pointed {
        root: json!({ "materials": plain["materials"], "cameras": plain["cameras"], "extensions": plain["extensions"] }),
        materials: used.iter().map(|index| index.filter(|index| pointed_at.contains(index))).collect(),
    });
    let ignored_extensions: Vec<_> =
        root.extensions_used.iter().filter(|name| !EXTENSIONS.contains(&name.as_str())).cloned().collect();
    ignored_extensions
        .iter()
        .for_each(|name| maps.warn("ignored-extension", format!("the extension {name} is ignored")));
    let contents = Contents {
        material_names,
        scenes: choices::scenes(root),
        variants: choices::variants(root),
        ignored_extensions,
    };
    Ok(Model { looks, skins, clips, pointed, contents, ..packed })
}
