//! A model's pose: its clips at one time, then the scene's changes to its nodes, then their aims.

use crate::assets::{Animated, Clip, Joint, Looks, Mix, Model, Part, Shaping, Tree};
use crate::scene::{EVERY, LookAt, Object, PartEdit, PartName, Playback, Reach, Scene, Target};
use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3, EulerRot};
use std::borrow::Cow;

/// Degrees about the fixed X, then Y, then Z axis.
pub fn turn_of(rotation: [f64; 3]) -> DQuat {
    let [x, y, z] = rotation.map(f64::to_radians);
    DQuat::from_euler(EulerRot::XYZEx, x, y, z)
}

/// None if the model has no such clip. `key` is the playback's in `animations`.
pub fn clips_of<'a>(model: &'a Model, key: Option<&String>, playback: &Playback) -> Option<&'a [Clip]> {
    let index = match playback.clip.clone().or(key.cloned().map(PartName::Node)) {
        Some(PartName::Number(number)) => number as usize,
        Some(PartName::Node(name)) if name != EVERY => {
            model.clips.iter().position(|clip| clip.name == name).or(name.parse().ok())?
        }
        _ => return Some(&model.clips[..]).filter(|all| !all.is_empty()),
    };
    model.clips.get(index).map(std::slice::from_ref)
}

fn mix<'a>(model: &'a Model, object: &Object, time: f64) -> Mix<'a> {
    let mut mix = Mix::default();
    for (key, playback) in object.playbacks().filter(|(_, playback)| playback.weight > 0.0) {
        let clips = clips_of(model, key, playback).unwrap_or_default();
        let moment = playback.moment(time, clips.iter().map(Clip::duration).fold(0.0, f64::max));
        let under = playback.under.as_ref().and_then(|name| model.tree.find(name));
        let moves = |target: &Animated| match (under, target) {
            (Some(root), Animated::Node(node, _)) => model.tree.lineage(*node).any(|above| above == root),
            _ => under.is_none(),
        };
        for channel in clips.iter().flat_map(|clip| &clip.channels).filter(|channel| moves(&channel.target)) {
            mix.play(channel, moment, playback.weight, playback.additive);
        }
    }
    mix
}

/// Joints that follow one another in a row.
const MOST_MIMICS: u32 = 16;

/// In radians or metres. A joint that is given a value does not mimic.
fn joint_value(tree: &Tree, object: &Object, joint: &Joint, mimics: u32) -> f64 {
    let given = |values: &indexmap::IndexMap<String, f64>| {
        let in_any_case =
            || values.iter().find(|(name, _)| name.eq_ignore_ascii_case(&joint.name) && tree.joint(name).is_none());
        values.get(&joint.name).or_else(|| in_any_case().map(|(_, value)| value)).copied()
    };
    let plain = || given(&object.joints).map(|value| if joint.slides { value } else { value.to_radians() });
    let mimicked = || {
        let (leader, factor, offset) = joint.mimic.as_ref().filter(|_| mimics > 0)?;
        Some(joint_value(tree, object, tree.joint(leader)?, mimics - 1) * factor + offset)
    };
    given(&object.joints_si).or_else(plain).or_else(mimicked).unwrap_or(0.0)
}

#[derive(Clone)]
pub struct PosedNode {
    /// From its space to the model's.
    pub placed: DAffine3,
    /// What the edits of it and of the nodes above it have added to that.
    moved: DAffine3,
    pub visible: bool,
    /// The nearest edit that gives a material, as an index into the object's `parts`.
    pub painted_by: Option<usize>,
    weights: Vec<f32>,
}

pub struct Pose<'a> {
    model: &'a Model,
    pub nodes: Vec<PosedNode>,
    pub looks: Cow<'a, Looks>,
}

fn change_of(edit: &PartEdit, placed: DAffine3, upright: DMat3) -> DAffine3 {
    let change =
        DAffine3::from_scale_rotation_translation(edit.scale.vector(), turn_of(edit.rotation), edit.position.into());
    let own = DMat3::from_cols_array_2d(
        &[0, 1, 2].map(|axis| placed.matrix3.col(axis).normalize_or(DVec3::AXES[axis]).into()),
    );
    let axes = if edit.local && own.determinant() != 0.0 { own } else { upright.transpose() };
    let frame = DAffine3::from_mat3_translation(axes, placed.translation);
    frame * change * frame.inverse()
}

fn turn_between(from: DVec3, to: DVec3) -> DQuat {
    from.try_normalize()
        .zip(to.try_normalize())
        .map_or(DQuat::IDENTITY, |(from, to)| DQuat::from_rotation_arc(from, to))
}

impl<'a> Pose<'a> {
    /// `upright` takes the model's axes to the object's, and `transform` takes them to the world.
    pub fn new(
        model: &'a Model,
        scene: &Scene,
        object: &Object,
        transform: DAffine3,
        upright: DMat3,
    ) -> Result<Self, String> {
        let locate = &|target: &Target| {
            transform.inverse().transform_point3(match target {
                Target::Point(point) => (*point).into(),
                Target::Object(name) => super::layout::placement(scene, Some(name)).0.translation,
            })
        };
        let (tree, mix, mut looks) = (&model.tree, mix(model, object, scene.time), Cow::Borrowed(&model.looks));
        if let Some(pointed) = model.pointed.as_ref().filter(|_| !mix.0.is_empty()) {
            pointed.pose(&mix, looks.to_mut()).map_err(|cause| format!("an animation does not suit {cause}"))?;
        }
        let mut locals = tree.rest();
        mix.pose(&mut locals);
        for (local, joint) in
            locals.iter_mut().zip(&tree.nodes).filter_map(|(local, node)| Some((local, node.joint.as_ref()?)))
        {
            match (joint.slides, joint_value(tree, object, joint, MOST_MIMICS)) {
                (true, metres) => local.translation += local.rotation * joint.axis * metres,
                (false, radians) => local.rotation *= DQuat::from_axis_angle(joint.axis, radians),
            }
        }
        let node = |(placed, local): (DAffine3, crate::assets::Local)| PosedNode {
            placed,
            moved: DAffine3::IDENTITY,
            visible: local.visible,
            painted_by: None,
            weights: local.weights,
        };
        let mut pose = Self { model, nodes: tree.place(&locals).into_iter().zip(locals).map(node).collect(), looks };
        let edit_of = |node: usize| object.parts.get_full(tree.nodes[node].name.as_ref()?);
        for index in tree.order.iter().copied() {
            let above = tree.nodes[index].parent.map(|parent| &pose.nodes[parent]);
            let above = above.map_or((DAffine3::IDENTITY, true, None), |it| (it.moved, it.visible, it.painted_by));
            let node = &mut pose.nodes[index];
            (node.moved, node.visible, node.painted_by) = (above.0, above.1 && node.visible, above.2);
            if let Some((number, _, edit)) = edit_of(index) {
                node.moved *= change_of(edit, node.placed, upright);
                node.visible &= edit.visible;
                node.painted_by = edit.material.is_some().then_some(number).or(node.painted_by);
            }
            node.placed = node.moved * node.placed;
            for (target, (weight, name)) in node.weights.iter_mut().zip(&tree.nodes[index].morphs).enumerate() {
                let given = object.morphs.get(name).or_else(|| object.morphs.get(&target.to_string()));
                *weight = given.map_or(*weight, |given| *given as f32);
            }
        }
        for (node, (.., edit)) in tree.order.iter().filter_map(|node| Some((*node, edit_of(*node)?))) {
            edit.reach.iter().for_each(|reach| pose.reach(node, reach, locate));
            edit.look_at.iter().for_each(|look| pose.look_at(node, look, locate));
        }
        Ok(pose)
    }

    fn tree(&self) -> &'a Tree {
        &self.model.tree
    }

    fn origin(&self, node: usize) -> DVec3 {
        self.nodes[node].placed.translation
    }

    /// Turns a node about its origin, with all that is under it.
    fn turn(&mut self, root: usize, turn: DQuat) {
        let (tree, origin) = (self.tree(), self.origin(root));
        let change = DAffine3::from_rotation_translation(turn, origin - turn * origin);
        for node in tree.order.iter().filter(|node| tree.lineage(**node).any(|above| above == root)) {
            let node = &mut self.nodes[*node];
            (node.placed, node.moved) = (change * node.placed, change * node.moved);
        }
    }

    fn look_at(&mut self, node: usize, look: &LookAt, locate: &dyn Fn(&Target) -> DVec3) {
        let Some(target) = look.target.as_ref().map(locate) else { return };
        let front = || self.tree().place(&self.tree().rest())[node].matrix3.inverse() * DVec3::Z;
        let (from, to) =
            (self.nodes[node].placed.matrix3 * look.axis.map_or_else(front, DVec3::from), target - self.origin(node));
        // It swivels before it nods, so that a head does not lean.
        let swivel = turn_between(from.with_y(0.0), to.with_y(0.0));
        let swivel = if (swivel * DVec3::Y).y < 0.0 { DQuat::from_rotation_y(std::f64::consts::PI) } else { swivel };
        let whole = turn_between(swivel * from, to) * swivel;
        let limited = DQuat::IDENTITY.rotate_towards(whole, look.limit.to_radians());
        self.turn(node, DQuat::IDENTITY.slerp(limited, look.weight.0.into()));
    }

    fn reach(&mut self, end: usize, reach: &Reach, locate: &dyn Fn(&Target) -> DVec3) {
        let chain: Vec<_> = self.tree().lineage(end).take(3).collect();
        let (&[_, middle, root], Some(target)) = (&chain[..], reach.target.as_ref().map(locate)) else { return };
        let [start, bend, tip] = [root, middle, end].map(|node| self.origin(node));
        let (upper, lower, weight) = (start.distance(bend), bend.distance(tip), f64::from(reach.weight.0));
        let wanted = tip.lerp(target, weight) - start;
        let (Some(along), true) = (wanted.try_normalize(), upper > 0.0 && lower > 0.0) else { return };
        let distance = wanted.length().clamp((upper - lower).abs().max(1e-9 * upper), upper + lower);
        let bent = turn_between(tip - start, along) * (bend - start);
        let side =
            |toward: DVec3| Some(toward.reject_from_normalized(along)).filter(|side| side.length() > 1e-6 * upper);
        let pole = reach.pole.as_ref().and_then(|pole| side(locate(pole) - start));
        let own = side(bent).or(pole).or(side(DVec3::Z * upper)).unwrap_or(DVec3::Y).normalize();
        let side = pole.map_or(own, |pole| own.lerp(pole.normalize(), weight).normalize_or(own));
        // The law of cosines places the middle joint.
        let ahead = (upper * upper - lower * lower + distance * distance) / (2.0 * distance);
        let elbow = along * ahead + side * (upper * upper - ahead * ahead).max(0.0).sqrt();
        let aimed = DQuat::from_axis_angle(along, own.cross(side).dot(along).atan2(own.dot(side)))
            * turn_between(tip - start, along);
        self.turn(root, turn_between(aimed * (bend - start), elbow) * aimed);
        self.turn(middle, turn_between(self.origin(end) - self.origin(middle), along * distance - elbow));
    }

    /// From a part's mesh, once it is shaped, to the model.
    pub fn transform(&self, part: &Part) -> DAffine3 {
        let node = &self.nodes[part.node];
        let Some(skin) = part.skin else { return node.placed * part.transform };
        // Its joints carry the edits of the nodes that are above them too.
        let joints = || self.model.skins[skin].0.iter().take_while(|_| node.moved != DAffine3::IDENTITY);
        let above_joints =
            |node: &usize| joints().flat_map(|(joint, _)| self.tree().lineage(*joint)).any(|above| above == *node);
        let shared =
            self.tree().lineage(part.node).find(above_joints).map_or(DAffine3::IDENTITY, |node| self.nodes[node].moved);
        Some(node.moved * shared.inverse()).filter(DAffine3::is_finite).unwrap_or_default() * part.transform
    }

    /// None if the part's mesh shows as it is stored.
    pub fn shaping(&self, part: &Part) -> Option<Shaping> {
        let weights = &self.nodes[part.node].weights;
        let joint =
            |(node, bind): &(usize, glam::Mat4)| (DMat4::from(self.nodes[*node].placed) * bind.as_dmat4()).as_mat4();
        let joints = part.skin.iter().flat_map(|skin| &self.model.skins[*skin].0).map(joint);
        (part.skin.is_some() || weights.iter().any(|weight| *weight != 0.0)).then(|| Shaping {
            mesh: part.mesh,
            weights: weights.clone(),
            joints: joints.collect(),
        })
    }
}
