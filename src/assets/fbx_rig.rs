//! The nodes, skins, blend shapes and takes of an FBX file.

use super::clips::{Animated, Channel, Clip, Interpolation, Property};
use super::deform::Deformers;
use super::nodes::{Lens, Local, Node, Skin, Tree};
use glam::{DAffine3, DMat4, DQuat, DVec3, Vec3};
use ufbx::{BakedVec3, BlendChannel, Matrix, Mesh, Scene};

/// The heaviest joints that a vertex keeps.
const MAX_INFLUENCES: usize = 8;

pub fn vector(ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> DVec3 {
    DVec3::new(x, y, z)
}

pub fn affine(m: &Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23])
}

fn blend_channels(mesh: &Mesh) -> impl Iterator<Item = &BlendChannel> {
    mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels)
}

pub fn tree(scene: &Scene) -> Result<Tree, String> {
    let node = |given: &ufbx::Node| {
        let (ufbx::Transform { translation, rotation: turn, scale }, mesh) =
            (given.local_transform, given.mesh.as_deref());
        let channels = || mesh.into_iter().flat_map(blend_channels);
        Node {
            name: Some(given.element.name.to_string()).filter(|name| !name.is_empty()),
            rest: Local {
                translation: vector(translation),
                rotation: DQuat::from_xyzw(turn.x, turn.y, turn.z, turn.w),
                scale: vector(scale),
                weights: channels().map(|channel| channel.weight as f32).collect(),
                visible: true,
            },
            morphs: channels().map(|channel| channel.element.name.to_string()).collect(),
            camera: given.camera.as_ref().map(|camera| camera.element.typed_id as usize),
            ..Node::default()
        }
    };
    let children =
        |node: usize| scene.nodes[node].children.iter().map(|child| child.element.typed_id as usize).collect();
    let tree = Tree::new(
        scene.nodes.iter().map(|given| node(given)).collect(),
        vec![scene.root_node.element.typed_id as usize],
        children,
    );
    tree.map_err(|node| format!("node {node} is in a cycle"))
}

pub fn lens(camera: &ufbx::Camera) -> Lens {
    let orthographic = camera.projection_mode == ufbx::ProjectionMode::Orthographic;
    let span = if orthographic { camera.orthographic_size.y } else { camera.field_of_view_deg.y };
    Lens { orthographic, span, near: 0.0, far: None }
}

pub fn skin(given: &ufbx::SkinDeformer) -> Skin {
    let joint = |cluster: &ufbx::SkinCluster| {
        let node = cluster.bone_node.as_ref().map_or(0, |node| node.element.typed_id as usize);
        (node, DMat4::from(affine(&cluster.geometry_to_bone)).as_mat4())
    };
    Skin(given.clusters.iter().map(|cluster| joint(cluster)).collect())
}

/// For vertices that are these corners of a mesh.
pub fn deformers(mesh: &Mesh, corners: &[usize]) -> Deformers {
    if mesh.all_deformers.is_empty() {
        return Deformers::default();
    }
    let of_skin = |skin: &ufbx::SkinDeformer| {
        let each = skin.max_weights_per_vertex.min(MAX_INFLUENCES);
        let of_vertex = |vertex: usize| {
            let own = skin
                .vertices
                .get(vertex)
                .map_or(&[][..], |it| &skin.weights.as_ref()[it.weight_begin as usize..][..it.num_weights as usize]);
            own.iter().map(|it| (it.cluster_index, it.weight as f32)).chain(std::iter::repeat((0, 0.0))).take(each)
        };
        (0..mesh.num_vertices).flat_map(of_vertex).collect()
    };
    let morph = |channel: &BlendChannel| {
        let shifts = channel.target_shape.iter().flat_map(|shape| {
            let bend =
                |index: usize| shape.normal_offsets.get(index).map_or(Vec3::ZERO, |bend| vector(*bend).as_vec3());
            let moves = shape.offset_vertices.iter().zip(shape.position_offsets.iter()).enumerate();
            moves.map(move |(index, (vertex, shift))| (*vertex, [vector(*shift).as_vec3(), bend(index), Vec3::ZERO]))
        });
        shifts.filter(|(vertex, _)| (*vertex as usize) < mesh.num_vertices).collect()
    };
    let influences = mesh.skin_deformers.iter().next().map(|skin| of_skin(skin)).unwrap_or_default();
    let origins: Vec<_> = corners.iter().map(|corner| mesh.vertex_indices[*corner]).collect();
    Deformers { influences, morphs: blend_channels(mesh).map(morph).collect() }
        .reordered(mesh.num_vertices.max(1), &origins)
}

pub fn clip(scene: &Scene, take: &ufbx::AnimStack) -> Result<Clip, String> {
    let name = take.element.name.to_string();
    let baked = ufbx::bake_anim(scene, &take.anim, ufbx::BakeOpts { trim_start_time: true, ..Default::default() });
    let baked = baked.map_err(|error| format!("animation `{name}`: {}", error.description))?;
    let mut channels = Vec::new();
    let mut add = |node: u32, property, keys: Vec<(f64, Vec<f64>)>| {
        let (times, values): (Vec<_>, Vec<_>) = keys.into_iter().map(|(time, value)| (time as f32, value)).unzip();
        let (target, values) =
            (Animated::Node(node as usize, property), values.concat().iter().map(|value| *value as f32).collect());
        channels.extend((!times.is_empty()).then_some(Channel {
            target,
            interpolation: Interpolation::Linear,
            times,
            values,
        }));
    };
    let vectors = |keys: &[BakedVec3]| keys.iter().map(|key| (key.time, vector(key.value).to_array().into())).collect();
    for node in baked.nodes.iter() {
        add(node.typed_id, Property::Translation, vectors(&node.translation_keys));
        add(node.typed_id, Property::Scale, vectors(&node.scale_keys));
        let turns =
            node.rotation_keys.iter().map(|key| (key.time, vec![key.value.x, key.value.y, key.value.z, key.value.w]));
        add(node.typed_id, Property::Rotation, turns.collect());
    }
    for (node, mesh) in scene.nodes.iter().filter_map(|node| Some((node, node.mesh.as_ref()?))) {
        let keys = |channel: &BlendChannel| {
            let element = baked.elements.iter().find(|element| element.element_id == channel.element.element_id)?;
            element
                .props
                .iter()
                .find(|property| &*property.name == "DeformPercent")
                .map(|property| property.keys.as_ref())
        };
        let curves: Vec<(f64, Option<&[BakedVec3]>)> =
            blend_channels(mesh).map(|channel| (channel.weight, keys(channel))).collect();
        let mut times: Vec<_> =
            curves.iter().flat_map(|(_, keys)| keys.unwrap_or_default()).map(|key| key.time).collect();
        times.sort_by(f64::total_cmp);
        times.dedup();
        let weights = |time: f64| {
            let weight = |(rest, keys): &(f64, Option<&[BakedVec3]>)| {
                keys.map_or(*rest, |keys| ufbx::evaluate_baked_vec3(keys, time).x / 100.0)
            };
            (time, curves.iter().map(weight).collect())
        };
        add(node.element.typed_id, Property::Weights, times.into_iter().map(weights).collect());
    }
    Ok(Clip { name, channels })
}
