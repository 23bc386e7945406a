//! The shapes that a network can have, and how many nodes, routers and ports each one takes.
//!
//! Only [`Shape::nodes`] is safe on a shape of any size. The other counts assume a shape that
//! `topology` has checked against its limits.

use std::ops::Range;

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
    Nested(Nest),
}

/// Networks within networks. Each level is a number of *groups* that have one shape. The nodes of
/// that shape are the group's *children*: groups of the next level in, or in the end real nodes.
///
/// A group meets the level outside it at its *gateway*, which is a link each way beside those of
/// its child 0. A group's nodes have consecutive numbers, and so have its routers.
#[derive(Clone, Debug, PartialEq)]
pub struct Nest {
    /// From the outside in. A level's index here is its *depth*.
    pub levels: Vec<Level>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Level {
    /// It is not nested.
    pub shape: Shape,
    pub children_per_group: u32,
    pub nodes_per_child: u32,
    routers_per_group: u32,
    /// The routers are numbered from the innermost level outwards.
    routers: Range<u32>,
    /// The port after all those of the shape.
    pub gateway_port: u32,
}

/// The position of a router in a nest.
#[derive(Clone, Copy)]
pub struct NestedRouter {
    pub depth: usize,
    pub group: u32,
    /// Its number within the group.
    pub router: u32,
}

impl Nest {
    /// The shapes are from the outside in. The product of their nodes must be within the limits.
    pub fn new(shapes: Vec<Shape>) -> Nest {
        let nodes: u32 = shapes.iter().map(Shape::nodes).product();
        let mut levels = Vec::new();
        let mut nodes_per_child = 1;
        let mut first_router = 0;
        for shape in shapes.into_iter().rev() {
            let nodes_per_group = nodes_per_child * shape.nodes();
            let routers = nodes / nodes_per_group * shape.routers();
            levels.push(Level {
                children_per_group: shape.nodes(),
                nodes_per_child,
                routers_per_group: shape.routers(),
                routers: first_router..first_router + routers,
                gateway_port: shape.radix(),
                shape,
            });
            nodes_per_child = nodes_per_group;
            first_router += routers;
        }
        levels.reverse();
        Nest { levels }
    }

    pub fn locate(&self, router: u32) -> NestedRouter {
        let has_router = |level: &Level| level.routers.contains(&router);
        let depth = self.levels.iter().position(has_router);
        let depth = depth.expect("the router exists");
        let level = &self.levels[depth];
        let index_in_level = router - level.routers.start;
        NestedRouter {
            depth,
            group: index_in_level / level.routers_per_group,
            router: index_in_level % level.routers_per_group,
        }
    }

    pub fn innermost(&self) -> &Level {
        self.levels.last().expect("a nest has levels")
    }
}

impl Level {
    /// Returns the number, in the whole network, of one of a group's routers.
    pub fn router(&self, group: u32, router: u32) -> u32 {
        self.routers.start + group * self.routers_per_group + router
    }

    /// Returns the child of the group that holds this node, if one does.
    pub fn child_with(&self, group: u32, node: u32) -> Option<u32> {
        let child = node / self.nodes_per_child;
        (child / self.children_per_group == group).then_some(child % self.children_per_group)
    }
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
            Shape::Nested(nest) => {
                let outermost = &nest.levels[0];
                outermost.children_per_group * outermost.nodes_per_child
            }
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
            Shape::Nested(nest) => nest.levels[0].routers.end,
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
            Shape::Nested(nest) => {
                let ports = nest.levels.iter().map(|level| level.gateway_port + 1);
                ports.max().unwrap_or(0)
            }
        }
    }

    /// Whether this is a direct network: each node is part of a router, and is not a leaf at the
    /// end of a link of its own.
    pub fn is_direct(&self) -> bool {
        match self {
            Shape::Grid(_) | Shape::Hypercube(_) | Shape::Edges { .. } => true,
            Shape::Tree(_) | Shape::Multistage(_) | Shape::Crossbar { .. } => false,
            Shape::Nested(nest) => nest.innermost().shape.is_direct(),
        }
    }

    /// Returns the shape of each level, from the outside in. Only a nest has more than one.
    pub fn levels(&self) -> Vec<&Shape> {
        match self {
            Shape::Nested(nest) => nest.levels.iter().map(|level| &level.shape).collect(),
            _ => vec![self],
        }
    }

    /// Returns the depth of the level that a router belongs to.
    pub fn depth_of(&self, router: u32) -> usize {
        match self {
            Shape::Nested(nest) => nest.locate(router).depth,
            _ => 0,
        }
    }

    pub fn is_bus(&self) -> bool {
        matches!(self, Shape::Crossbar { is_bus: true, .. })
    }

    pub fn has_level(&self, is_wanted: impl Fn(&Shape) -> bool) -> bool {
        self.levels().into_iter().any(is_wanted)
    }

    /// Whether this is a fat tree or an edge list, where a source chooses among a packet's routes.
    pub fn is_source_routed(&self) -> bool {
        match self {
            Shape::Tree(tree) => tree.is_fat && tree.levels > 1,
            Shape::Edges { .. } => true,
            _ => false,
        }
    }

    /// Whether this is a grid or a cube in which a packet could take the dimensions in any order.
    pub fn has_several_dimensions(&self) -> bool {
        match self {
            Shape::Grid(grid) => grid.sizes.iter().filter(|&&size| size > 1).count() > 1,
            Shape::Hypercube(cube) => cube.dimensions > 1,
            _ => false,
        }
    }

    /// Whether packets could wait for each other all round a ring, which the dateline of `routing`
    /// prevents. A ring of three is safe without one, because no route takes two of its links.
    pub fn needs_dateline(&self) -> bool {
        match self {
            Shape::Grid(grid) => grid.wraps && grid.sizes.iter().any(|&size| size > 3),
            _ => false,
        }
    }
}
