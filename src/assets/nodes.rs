//! The tree of nodes within a model, and the cameras and lights that they carry.

use crate::scene::LightType;
use glam::{DAffine3, DQuat, DVec3, Mat4, Vec3};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Node {
    pub name: Option<String>,
    pub parent: Option<usize>,
    pub rest: Local,
    /// In place of `rest`'s move, for a node that no clip moves.
    pub matrix: Option<DAffine3>,
    /// The names of its mesh's morph targets.
    pub morphs: Vec<String>,
    pub camera: Option<usize>,
    pub light: Option<usize>,
    pub joint: Option<Joint>,
}

/// How a robot's link moves from its rest.
#[derive(Clone, Serialize, Deserialize)]
pub struct Joint {
    pub name: String,
    /// Along its axis; or else it turns about that.
    pub slides: bool,
    pub axis: DVec3,
    /// The joint that it follows, a factor and an offset.
    pub mimic: Option<(String, f64, f64)>,
}

/// What a clip may change of a node.
#[derive(Clone, Serialize, Deserialize)]
pub struct Local {
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
    pub weights: Vec<f32>,
    pub visible: bool,
}

impl Default for Local {
    fn default() -> Self {
        Self {
            translation: DVec3::ZERO,
            rotation: DQuat::IDENTITY,
            scale: DVec3::ONE,
            weights: Vec::new(),
            visible: true,
        }
    }
}

impl Local {
    pub fn transform(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Tree {
    pub nodes: Vec<Node>,
    /// The nodes of the scene, each after its parent.
    pub order: Vec<usize>,
}

impl Tree {
    /// Takes the nodes at and under `roots`. Fails with one that is reached twice.
    pub fn new(mut nodes: Vec<Node>, roots: Vec<usize>, children: impl Fn(usize) -> Vec<usize>) -> Result<Self, usize> {
        let (mut order, mut seen) = (Vec::new(), vec![false; nodes.len()]);
        let mut pending: Vec<_> = roots.into_iter().rev().map(|root| (root, None)).collect();
        while let Some((index, parent)) = pending.pop() {
            if std::mem::replace(&mut seen[index], true) {
                return Err(index);
            }
            nodes[index].parent = parent;
            order.push(index);
            pending.extend(children(index).into_iter().rev().map(|child| (child, Some(index))));
        }
        Ok(Self { nodes, order })
    }

    /// The node itself, then its parent, and so on.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |node| self.nodes[*node].parent)
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.order.iter().copied().find(|node| self.nodes[*node].name.as_deref() == Some(name))
    }

    pub fn joints(&self) -> impl Iterator<Item = &Joint> {
        self.nodes.iter().filter_map(|node| node.joint.as_ref())
    }

    pub fn joint(&self, name: &str) -> Option<&Joint> {
        self.joints().find(|joint| joint.name == name)
    }

    pub fn rest(&self) -> Vec<Local> {
        self.nodes.iter().map(|node| node.rest.clone()).collect()
    }

    /// From each node's space to the model's.
    pub fn place(&self, locals: &[Local]) -> Vec<DAffine3> {
        let own = |(node, local): (&Node, &Local)| node.matrix.unwrap_or_else(|| local.transform());
        let mut placed: Vec<_> = self.nodes.iter().zip(locals).map(own).collect();
        for (node, parent) in self.order.iter().filter_map(|node| Some((*node, self.nodes[*node].parent?))) {
            placed[node] = placed[parent] * placed[node];
        }
        placed
    }
}

/// Each joint's node, and the transform from the mesh's space to that node's.
#[derive(Serialize, Deserialize)]
pub struct Skin(pub Vec<(usize, Mat4)>);

/// A camera, which looks along its node's -Z.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Lens {
    pub orthographic: bool,
    /// Degrees from top to bottom, or metres if orthographic.
    pub span: f64,
    pub near: f64,
    pub far: Option<f64>,
}

/// A light, which shines along its node's -Z.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Lamp {
    pub kind: LightType,
    /// Lux or candela.
    pub intensity: Vec3,
    pub range: f64,
    /// The inner and outer half angles, in radians.
    pub cone: (f64, f64),
}
