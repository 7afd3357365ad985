//! The tree of named nodes within a model.

use glam::DVec3;

#[derive(Clone, Default)]
pub struct Node {
    pub name: Option<String>,
    pub parent: Option<usize>,
    /// In the model's axes.
    pub origin: DVec3,
}

/// The nodes that are among `leaves` or above one, each once and after its parent.
pub fn holding(nodes: &[Node], leaves: impl Iterator<Item = usize>) -> Vec<usize> {
    let (mut seen, mut order) = (vec![false; nodes.len()], Vec::new());
    for leaf in leaves {
        let first = order.len();
        let chain = std::iter::successors(Some(leaf), |node| nodes[*node].parent);
        order.extend(chain.take_while(|node| !std::mem::replace(&mut seen[*node], true)));
        order[first..].reverse();
    }
    order
}
