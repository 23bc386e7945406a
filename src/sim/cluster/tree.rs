//! The tree of nodes that a collective goes up and down.
//!
//! The nodes are numbered in preorder, so a subtree is a range of ranks that starts with its top.
//! The rest of the range is split evenly among at most four children. For 16 nodes:
//!
//! ```text
//!                   0
//!     1         5         9          13
//!   2 3 4     6 7 8    10 11 12    14 15
//! ```
//!
//! A tree with another root is the same tree with every rank rotated.

use std::ops::Range;

/// The most children that a node has.
pub const ARITY: u32 = 4;

#[derive(Clone, Copy)]
pub struct Tree {
    nodes: u32,
    root: u32,
}

/// A node's place in the tree whose root is 0.
struct Place {
    parent: Option<u32>,
    subtree: Range<u32>,
}

impl Tree {
    pub fn new(nodes: u32, root: u32) -> Tree {
        Tree {
            nodes,
            root: root % nodes,
        }
    }

    /// Returns `None` for the root.
    pub fn parent(self, node: u32) -> Option<u32> {
        let parent = self.place_of(node).parent?;
        Some(self.rank_at(parent))
    }

    pub fn children(self, node: u32) -> impl Iterator<Item = u32> {
        let subtrees = split_among_children(self.place_of(node).subtree);
        subtrees.map(move |subtree| self.rank_at(subtree.start))
    }

    fn rank_at(self, position: u32) -> u32 {
        (position + self.root) % self.nodes
    }

    /// Walks down from the root to the node.
    fn place_of(self, node: u32) -> Place {
        let position = (node + self.nodes - self.root) % self.nodes;
        let mut parent = None;
        let mut subtree = 0..self.nodes;
        while subtree.start != position {
            parent = Some(subtree.start);
            subtree = split_among_children(subtree)
                .find(|below| below.contains(&position))
                .expect("the children's subtrees cover the rest");
        }
        Place { parent, subtree }
    }
}

/// Returns the subtrees of the children of the node at the top of `subtree`.
fn split_among_children(subtree: Range<u32>) -> impl Iterator<Item = Range<u32>> {
    let first = subtree.start + 1;
    let descendants = subtree.end - first;
    let boundary = move |child: u32| first + (descendants * child).div_ceil(ARITY);
    let shares = (0..ARITY).map(move |child| boundary(child)..boundary(child + 1));
    shares.filter(|share| !share.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn preorder(tree: Tree, node: u32, visited: &mut Vec<u32>) {
        visited.push(node);
        for child in tree.children(node) {
            assert_eq!(tree.parent(child), Some(node));
            preorder(tree, child, visited);
        }
    }

    #[test]
    fn sixteen_nodes_make_the_tree_of_the_picture() {
        let children = |node| Tree::new(16, 0).children(node).collect::<Vec<u32>>();
        assert_eq!(children(0), [1, 5, 9, 13]);
        assert_eq!(children(9), [10, 11, 12]);
        assert_eq!(children(13), [14, 15]);
    }

    #[test]
    fn a_walk_in_preorder_meets_every_rank_in_order_from_the_root() {
        for nodes in (1..90).chain([1023, 1024]) {
            for root in [0, nodes / 3, nodes - 1] {
                let tree = Tree::new(nodes, root);
                let mut visited = Vec::new();
                preorder(tree, root, &mut visited);
                assert_eq!(tree.parent(root), None);
                assert!(visited.into_iter().eq((root..nodes).chain(0..root)));
            }
        }
    }
}
