//! A tree of boxes with up to eight children in a node, as `lib/bvh.wesl` walks it (after Ylitie et al. 2017).
//!
//! Every record has four texels, and a node's children lie in a row. A node has a byte for each side of each child's
//! box, in three texels. The fourth has the corner that those count from, with the exponent of their step in each
//! float's last byte; and the first child's place, above the children less 1 and the count of those to walk into.

use glam::{DVec3, Vec3};
use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::cwbvh::{CwBvh, builder::build_cwbvh};

pub type Texel = [u32; 4];
pub type Record = [Texel; 4];

/// That a node can name.
pub const MOST_RECORDS: usize = 1 << 24;

/// The largest float at or under a value whose last byte is an exponent, such that 255 steps of that reach `most`.
fn corner_and_step(least: f32, most: f32) -> (f32, f64) {
    let under = least - (least.abs() * 4e-5).max(1e-30);
    let exponent = (((f64::from(most) - f64::from(under)) + f64::from(under.abs()) * 4e-5) / 255.0).log2().ceil();
    let exponent = exponent.clamp(-100.0, 100.0);
    (f32::from_bits(under.to_bits() & !255 | (exponent + 127.0) as u32), exponent.exp2())
}

fn node(children: &[Child], first: usize, walked: usize) -> Record {
    let whole = around(children);
    let axes = [0, 1, 2].map(|axis| corner_and_step(whole.min[axis], whole.max[axis]));
    let (corner, step) = (Vec3::from(axes.map(|axis| axis.0)), DVec3::from(axes.map(|axis| axis.1)));
    let mut bytes = [[[0_u8; 8]; 2]; 3];
    for (index, (_, child)) in children.iter().enumerate() {
        let [least, most] = [child.min, child.max].map(|side| (side.as_dvec3() - corner.as_dvec3()) / step);
        for (axis, [low, high]) in bytes.iter_mut().enumerate() {
            (low[index], high[index]) = (least[axis].floor() as u8, most[axis].ceil() as u8);
        }
    }
    let ([x, y, z], link) = (bytemuck::cast(bytes), first << 8 | (children.len() - 1) << 4 | walked);
    [x, y, z, [corner.x.to_bits(), corner.y.to_bits(), corner.z.to_bits(), link as u32]]
}

#[derive(Clone)]
enum Branch {
    /// Of the tree that was built.
    Node(usize),
    Leaf(usize),
    Group(Vec<Child>),
}

type Child = (Branch, Aabb);

fn around(children: &[Child]) -> Aabb {
    children.iter().fold(Aabb::INVALID, |all, (_, own)| all.union(own))
}

/// Beside a vast child, such as the ground, the bytes of small ones would say nothing. They get a node of their own.
fn with_small_grouped(children: Vec<Child>) -> Vec<Child> {
    let longest = |own: &Aabb| own.diagonal().max_element();
    let whole = longest(&around(&children));
    let is_small = |(_, own): &Child| longest(own) < whole / 24.0;
    if children.iter().filter(|child| is_small(child)).count() < 2 {
        return children;
    }
    let (small, mut rest): (Vec<_>, Vec<_>) = children.into_iter().partition(is_small);
    let together = around(&small);
    match longest(&together) < whole / 6.0 {
        true => rest.push((Branch::Group(small), together)),
        false => rest.extend(small),
    }
    rest
}

struct Writer<'a, F> {
    built: &'a CwBvh,
    boxes: &'a [Aabb],
    /// Of the nodes that were built, whose own are rounded.
    exact: Vec<Aabb>,
    record: F,
    walks_leaves: bool,
    records: Vec<Record>,
}

impl<F: Fn(usize) -> Record> Writer<'_, F> {
    fn children(&self, index: usize) -> Vec<Child> {
        let own = &self.built.nodes[index];
        let child = |slot: usize| match own.is_leaf(slot) {
            true => {
                let leaf = self.built.primitive_indices[own.child_primitives(slot).0 as usize] as usize;
                (Branch::Leaf(leaf), self.boxes[leaf])
            }
            false => {
                let node = own.child_node_index(slot) as usize;
                (Branch::Node(node), self.exact[node])
            }
        };
        (0..8).filter(|slot| !own.is_child_empty(*slot)).map(child).collect()
    }

    /// Writes a branch into a place, and all that is under it after the rest.
    fn write(&mut self, branch: Branch, place: usize) {
        let mut children = with_small_grouped(match branch {
            Branch::Leaf(leaf) => return self.records[place] = (self.record)(leaf),
            Branch::Node(index) => self.children(index),
            Branch::Group(children) => children,
        });
        let is_tested = |(branch, _): &Child| matches!(branch, Branch::Leaf(_)) && !self.walks_leaves;
        children.sort_by_key(is_tested);
        let first = self.records.len();
        self.records[place] = node(&children, first, children.partition_point(|child| !is_tested(child)));
        self.records.resize(first + children.len(), Record::default());
        children.into_iter().zip(first..).for_each(|((branch, _), place)| self.write(branch, place));
    }
}

/// The root comes first. With `walks_leaves`, the boxes' records are walked into as nodes are.
pub fn tree(boxes: &[Aabb], walks_leaves: bool, record: impl Fn(usize) -> Record) -> Vec<Record> {
    if boxes.len() == 1 && walks_leaves {
        return vec![record(0)];
    }
    let parameters = BvhBuildParams { max_prims_per_leaf: 1, ..BvhBuildParams::fastest_build() };
    let built = &build_cwbvh(boxes, parameters, &mut Default::default());
    let mut records = Vec::with_capacity(built.nodes.len() + boxes.len());
    records.push(Record::default());
    let mut writer =
        Writer { built, boxes, exact: vec![Aabb::INVALID; built.nodes.len()], record, walks_leaves, records };
    // Children come after their parents.
    for index in (0..built.nodes.len()).rev() {
        writer.exact[index] = around(&writer.children(index));
    }
    writer.write(Branch::Node(0), 0);
    writer.records
}
