//! Says, for each shape, where each port of each router leads.

use super::shape::{Grid, Hypercube, Level, Multistage, Nest, Shape, Tree};

/// One end of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Node(u32),
    Router(u32),
}

/// Returns the router that a node sends into.
pub fn first_router(shape: &Shape, node: u32) -> u32 {
    match shape {
        Shape::Grid(_) | Shape::Edges { .. } => node,
        Shape::Hypercube(cube) => node / cube.nodes_per_router,
        Shape::Tree(tree) => node / tree.arity,
        Shape::Multistage(network) => switch_entered(*network, 0, node),
        Shape::Crossbar { .. } => 0,
        Shape::Nested(nest) => router_entered(nest.innermost(), node),
    }
}

/// Returns the router that a child sends into. The children are numbered across the whole level.
fn router_entered(level: &Level, child: u32) -> u32 {
    let group = child / level.children_per_group;
    let child_in_group = child % level.children_per_group;
    level.router(group, first_router(&level.shape, child_in_group))
}

/// A router has the ports of its level's shape. If it leads to child 0, it also has the gateway.
fn nested_ends(nest: &Nest, router: u32) -> Vec<Option<End>> {
    let place = nest.locate(router);
    let level = &nest.levels[place.depth];
    let in_whole_network = |end| match (end, nest.levels.get(place.depth + 1)) {
        (End::Router(neighbour), _) => End::Router(level.router(place.group, neighbour)),
        (End::Node(child), None) => End::Node(place.group * level.children_per_group + child),
        (End::Node(child), Some(inner)) => {
            let inner_group = place.group * level.children_per_group + child;
            End::Router(router_entered(
                inner,
                inner_group * inner.children_per_group,
            ))
        }
    };
    let own_ends = far_ends(&level.shape, place.router);
    let mut ends: Vec<_> = own_ends
        .iter()
        .map(|end| end.map(in_whole_network))
        .collect();
    if place.depth > 0 && own_ends.contains(&Some(End::Node(0))) {
        let outer = &nest.levels[place.depth - 1];
        ends.resize(level.gateway_port as usize, None);
        ends.push(Some(End::Router(router_entered(outer, place.group))));
    }
    ends
}

/// Returns where each output port of a router leads. `None` is a port at the border of a mesh.
pub fn far_ends(shape: &Shape, router: u32) -> Vec<Option<End>> {
    let ends = match shape {
        Shape::Grid(grid) => return grid_ends(grid, router),
        Shape::Nested(nest) => return nested_ends(nest, router),
        Shape::Hypercube(cube) => hypercube_ends(*cube, router),
        Shape::Tree(tree) => tree_ends(*tree, router),
        Shape::Multistage(network) => multistage_ends(*network, router),
        Shape::Crossbar { nodes, .. } => (0..*nodes).map(End::Node).collect(),
        Shape::Edges { edges, .. } => {
            let neighbours = edges.iter().filter_map(|edge| edge.opposite(router));
            let own_node = End::Node(router);
            neighbours.map(End::Router).chain([own_node]).collect()
        }
    };
    ends.into_iter().map(Some).collect()
}

/// Each dimension has a port forwards and then a port backwards. The node's port comes last.
fn grid_ends(grid: &Grid, router: u32) -> Vec<Option<End>> {
    let mut ends = Vec::new();
    let mut stride = 1;
    for &size in &grid.sizes {
        let here = router / stride % size;
        let start_of_row = router - here * stride;
        let router_at = |coordinate: u32| End::Router(start_of_row + coordinate % size * stride);
        let has_next = grid.is_ring(size) || here + 1 < size;
        let has_previous = grid.is_ring(size) || here > 0;
        ends.push(has_next.then(|| router_at(here + 1)));
        ends.push(has_previous.then(|| router_at(here + size - 1)));
        stride *= size;
    }
    ends.push(Some(End::Node(router)));
    ends
}

/// Port `d` flips bit `d` of the router's number. The ports to the nodes come last.
fn hypercube_ends(cube: Hypercube, router: u32) -> Vec<End> {
    let neighbours = (0..cube.dimensions).map(|bit| End::Router(router ^ (1 << bit)));
    let first_node = router * cube.nodes_per_router;
    let nodes = (first_node..first_node + cube.nodes_per_router).map(End::Node);
    neighbours.chain(nodes).collect()
}

/// The position of a switch in a tree.
///
/// A fat tree has several switches where a plain tree has one: `arity ^ level` *replicas*, all
/// above the same nodes. Switches are numbered by level from the leaves, then by the nodes below
/// them, and then by replica.
pub struct TreeSwitch {
    /// Level 0 is next to the nodes.
    level: u32,
    /// The lowest node below this switch.
    pub first_node: u32,
    pub nodes_per_child: u32,
    replica: u32,
}

impl TreeSwitch {
    pub fn locate(tree: Tree, router: u32) -> TreeSwitch {
        let mut level = 0;
        let mut index_in_level = router;
        let mut level_size = switches_at(tree, 0);
        while index_in_level >= level_size {
            index_in_level -= level_size;
            level += 1;
            if !tree.is_fat {
                level_size /= tree.arity;
            }
        }
        let nodes_per_child = tree.arity.pow(level);
        let replicas = replicas_at(tree, level);
        TreeSwitch {
            level,
            first_node: index_in_level / replicas * nodes_per_child * tree.arity,
            nodes_per_child,
            replica: index_in_level % replicas,
        }
    }
}

fn replicas_at(tree: Tree, level: u32) -> u32 {
    if tree.is_fat {
        tree.arity.pow(level)
    } else {
        1
    }
}

fn switches_at(tree: Tree, level: u32) -> u32 {
    let subtrees = tree.arity.pow(tree.levels - 1 - level);
    subtrees * replicas_at(tree, level)
}

/// Returns a switch of this level above `node`. `replica` is taken modulo the level's replicas.
fn switch_above(tree: Tree, node: u32, level: u32, replica: u32) -> End {
    let in_lower_levels: u32 = (0..level).map(|lower| switches_at(tree, lower)).sum();
    let subtree = node / tree.arity.pow(level + 1);
    let replicas = replicas_at(tree, level);
    End::Router(in_lower_levels + subtree * replicas + replica % replicas)
}

/// The ports to a switch's children come first, and then those to its parents. A child and a parent
/// are joined if their replica numbers are equal modulo the child's number of replicas.
fn tree_ends(tree: Tree, router: u32) -> Vec<End> {
    let switch = TreeSwitch::locate(tree, router);
    let mut ends = Vec::new();
    for child in 0..tree.arity {
        let node = switch.first_node + child * switch.nodes_per_child;
        ends.push(match switch.level {
            0 => End::Node(node),
            level => switch_above(tree, node, level - 1, switch.replica),
        });
    }
    let parent_level = switch.level + 1;
    if parent_level < tree.levels {
        let parents = if tree.is_fat { tree.arity } else { 1 };
        for parent in 0..parents {
            let replica = switch.replica + parent * replicas_at(tree, switch.level);
            ends.push(switch_above(tree, switch.first_node, parent_level, replica));
        }
    }
    ends
}

/// A stage has one *line* for each node, and its switch `s` has the lines from `s * radix` on. The
/// lines that leave the last stage are the nodes' ejection links.
fn multistage_ends(network: Multistage, router: u32) -> Vec<End> {
    let next_stage = router / network.switches_per_stage() + 1;
    let first_line = router % network.switches_per_stage() * network.radix;
    let far_end = |line| {
        if next_stage < network.stages {
            End::Router(switch_entered(network, next_stage, line))
        } else {
            End::Node(line)
        }
    };
    let lines = first_line..first_line + network.radix;
    lines.map(far_end).collect()
}

/// Returns the switch of `stage` that a line from the stage before, or from a node, enters. On the
/// way, the wiring permutes the digits of the line's number, written in base `radix`.
fn switch_entered(network: Multistage, stage: u32, line: u32) -> u32 {
    let radix = network.radix;
    let permuted = if network.shuffles {
        // A perfect shuffle rotates the digits left by one.
        let top_weight = radix.pow(network.stages - 1);
        line % top_weight * radix + line / top_weight
    } else if stage == 0 {
        line
    } else {
        // A butterfly swaps the lowest digit with another, which is one place lower at each stage.
        let weight = radix.pow(network.stages - stage);
        let low_digit = line % radix;
        let high_digit = line / weight % radix;
        let other_digits = line - low_digit - high_digit * weight;
        other_digits + high_digit + low_digit * weight
    };
    stage * network.switches_per_stage() + permuted / radix
}
