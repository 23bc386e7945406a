//! The shapes that a network can have, and how many nodes, routers and ports each one takes.
//!
//! Only [`Shape::nodes`] is safe on a shape of any size. The other counts assume a shape that
//! `topology` has checked against its limits.

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Grid(Grid),
    Hypercube(Hypercube),
    Tree(Tree),
    Multistage(Multistage),
    /// One switch. A bus lets only one flit through it at a time.
    Crossbar {
        nodes: u32,
        is_bus: bool,
    },
    /// Any connected graph, with a router for each node. The edges are sorted, and have `a < b`.
    Edges {
        nodes: u32,
        edges: Vec<Edge>,
    },
}

/// A line, a ring, a mesh or a torus. The first dimension varies fastest in a node's number.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    pub sizes: Vec<u32>,
    pub wraps: bool,
}

/// A binary cube. With two nodes on each router it is a bristled cube.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hypercube {
    pub dimensions: u32,
    pub nodes_per_router: u32,
}

/// A tree of switches with the nodes at its leaves. A switch of a plain tree has one parent, and a
/// switch of a fat tree has as many parents as children.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tree {
    pub arity: u32,
    pub levels: u32,
    pub is_fat: bool,
}

/// Stages of switches that packets cross in one direction. It is an omega network if a perfect
/// shuffle comes before each stage, and otherwise a butterfly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Multistage {
    pub radix: u32,
    pub stages: u32,
    pub shuffles: bool,
}

/// The connection between two routers, in both directions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub a: u32,
    pub b: u32,
}

impl Edge {
    pub fn new(a: u32, b: u32) -> Edge {
        Edge { a, b }
    }

    /// Returns the router that this edge joins to `router`, if it has an end there.
    pub fn opposite(self, router: u32) -> Option<u32> {
        if router == self.a {
            Some(self.b)
        } else if router == self.b {
            Some(self.a)
        } else {
            None
        }
    }
}

impl Grid {
    /// Whether a dimension of this size has a link from its last router to its first. With a size
    /// of two they are neighbours already, and get no second link.
    pub fn is_ring(&self, size: u32) -> bool {
        self.wraps && size > 2
    }
}

impl Multistage {
    pub fn switches_per_stage(self) -> u32 {
        self.radix.pow(self.stages - 1)
    }
}

impl Shape {
    /// The count saturates, so that a shape of any size can be compared with the limit.
    pub fn nodes(&self) -> u32 {
        match self {
            Shape::Grid(grid) => grid.sizes.iter().copied().fold(1, u32::saturating_mul),
            Shape::Hypercube(cube) => {
                let routers = 2u32.saturating_pow(cube.dimensions);
                routers.saturating_mul(cube.nodes_per_router)
            }
            Shape::Tree(tree) => tree.arity.saturating_pow(tree.levels),
            Shape::Multistage(network) => network.radix.saturating_pow(network.stages),
            Shape::Crossbar { nodes, .. } | Shape::Edges { nodes, .. } => *nodes,
        }
    }

    pub fn routers(&self) -> u32 {
        let nodes = self.nodes();
        match self {
            Shape::Grid(_) | Shape::Edges { .. } => nodes,
            Shape::Hypercube(cube) => nodes / cube.nodes_per_router,
            Shape::Tree(tree) if tree.is_fat => tree.levels * (nodes / tree.arity),
            Shape::Tree(tree) => (nodes - 1) / (tree.arity - 1),
            Shape::Multistage(network) => network.stages * network.switches_per_stage(),
            Shape::Crossbar { .. } => 1,
        }
    }

    /// Returns the number of output ports on the largest router, those to nodes included.
    pub fn radix(&self) -> u32 {
        match self {
            Shape::Grid(grid) => 2 * grid.sizes.len() as u32 + 1,
            Shape::Hypercube(cube) => cube.dimensions + cube.nodes_per_router,
            Shape::Tree(tree) if tree.is_fat => 2 * tree.arity,
            Shape::Tree(tree) => tree.arity + 1,
            Shape::Multistage(network) => network.radix,
            Shape::Crossbar { nodes, .. } => *nodes,
            Shape::Edges { nodes, edges } => {
                let mut degrees = vec![0; *nodes as usize];
                for edge in edges {
                    degrees[edge.a as usize] += 1;
                    degrees[edge.b as usize] += 1;
                }
                degrees.into_iter().max().unwrap_or(0) + 1
            }
        }
    }

    /// Whether this is a direct network: each node is part of a router, and is not a leaf at the
    /// end of a link of its own.
    pub fn is_direct(&self) -> bool {
        match self {
            Shape::Grid(_) | Shape::Hypercube(_) | Shape::Edges { .. } => true,
            Shape::Tree(_) | Shape::Multistage(_) | Shape::Crossbar { .. } => false,
        }
    }

    /// Whether packets could wait for each other all round a ring, which the dateline of `routes`
    /// prevents. A ring of three is safe without one, because no route takes two of its links.
    pub fn needs_dateline(&self) -> bool {
        match self {
            Shape::Grid(grid) => grid.wraps && grid.sizes.iter().any(|&size| size > 3),
            _ => false,
        }
    }
}
