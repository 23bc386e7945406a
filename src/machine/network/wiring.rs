//! Builds the routers of a shape and the one-way links between them.
//!
//! Link `n` is the injection link of node `n`: it leads from that node into the network. The other
//! links follow in the order of the router and the port that they leave. Snapshots name links by
//! these numbers, so the order must not change.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::shape::{Edge, Grid, Hypercube, Level, Multistage, Nest, Shape, Tree};

/// The links out of a router that are equally good for a packet.
pub type Candidates = SmallVec<[u32; 4]>;

/// One end of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Node(u32),
    Router(u32),
}

#[derive(Clone, Copy)]
pub struct Link {
    pub from: End,
    pub to: End,
    /// The output port of `from` by which the link leaves.
    pub port: u32,
}

#[derive(Clone)]
pub struct Wiring {
    pub links: Vec<Link>,
    pub nodes: u32,
    pub routers: u32,
    radix: u32,
    /// The link that leaves each port, at `router * radix + port`.
    outputs: Vec<Option<u32>>,
}

impl Wiring {
    pub fn new(shape: &Shape) -> Wiring {
        let injection_link = |node| Link {
            from: End::Node(node),
            to: End::Router(first_router(shape, node)),
            port: 0,
        };
        let mut wiring = Wiring {
            links: (0..shape.nodes()).map(injection_link).collect(),
            nodes: shape.nodes(),
            routers: shape.routers(),
            radix: shape.radix(),
            outputs: Vec::new(),
        };
        for router in 0..wiring.routers {
            let ends = far_ends(shape, router);
            for port in 0..wiring.radix {
                let end = ends.get(port as usize).copied().flatten();
                wiring.add_port(router, port, end);
            }
        }
        wiring
    }

    /// Returns a copy in which both directions of each `failed` edge leave no port. They keep their
    /// numbers. An edge that the network lacks is an error.
    pub fn without(&self, failed: &[Edge]) -> Result<Wiring, String> {
        let mut survivors = self.clone();
        for &Edge { a, b } in failed {
            let (Some(forwards), Some(backwards)) = (self.link_from(a, b), self.link_from(b, a))
            else {
                return Err(format!(
                    "there is no link between routers {a} and {b} that could fail"
                ));
            };
            survivors.outputs[self.port_index(forwards)] = None;
            survivors.outputs[self.port_index(backwards)] = None;
        }
        Ok(survivors)
    }

    fn link_from(&self, from: u32, to: u32) -> Option<u32> {
        if from >= self.routers {
            return None;
        }
        let mut links = self.outputs(from);
        links.find(|&link| self.router_after(link) == Some(to))
    }

    /// Returns the position in `outputs` of the port that the link leaves.
    fn port_index(&self, link: u32) -> usize {
        (self.router_with_output(link) * self.radix + self.links[link as usize].port) as usize
    }

    pub fn has_failed(&self, link: u32) -> bool {
        !self.is_injection_link(link) && self.outputs[self.port_index(link)].is_none()
    }

    /// Whether links that go both ways join the routers with none to spare, so that two routers
    /// have only one way between them.
    pub fn is_loop_free(&self) -> bool {
        let neighbours = |router| self.neighbours(router).count();
        let one_way_links: usize = (0..self.routers).map(neighbours).sum();
        one_way_links / 2 < self.routers as usize
    }

    pub fn failed_links(&self) -> impl Iterator<Item = u32> {
        (0..self.links.len() as u32).filter(|&link| self.has_failed(link))
    }

    /// Adds the next port, with a link if it has a far end.
    fn add_port(&mut self, router: u32, port: u32, far_end: Option<End>) {
        let Some(to) = far_end else {
            self.outputs.push(None);
            return;
        };
        self.outputs.push(Some(self.links.len() as u32));
        let from = End::Router(router);
        self.links.push(Link { from, to, port });
    }

    /// Returns the link that leaves this port of the router.
    pub fn output(&self, router: u32, port: u32) -> u32 {
        self.outputs[(router * self.radix + port) as usize]
            .expect("routes take only links that exist")
    }

    /// Returns the links that leave a router, in the order of their ports.
    pub fn outputs(&self, router: u32) -> impl Iterator<Item = u32> {
        let ports = &self.outputs[(router * self.radix) as usize..][..self.radix as usize];
        ports.iter().flatten().copied()
    }

    /// Returns the routers to which this router has a link.
    pub fn neighbours(&self, router: u32) -> impl Iterator<Item = u32> {
        self.outputs(router)
            .filter_map(|link| self.router_after(link))
    }

    /// Returns the router that the link enters, or `None` for an ejection link, which enters a
    /// node.
    pub fn router_after(&self, link: u32) -> Option<u32> {
        match self.links[link as usize].to {
            End::Router(router) => Some(router),
            End::Node(_) => None,
        }
    }

    /// Returns the router that the link leaves, or `None` for an injection link.
    pub fn router_before(&self, link: u32) -> Option<u32> {
        match self.links[link as usize].from {
            End::Router(router) => Some(router),
            End::Node(_) => None,
        }
    }

    /// Returns the router that the link leaves. It must not be an injection link.
    pub fn router_with_output(&self, link: u32) -> u32 {
        self.router_before(link).expect("an output leaves a router")
    }

    pub fn is_injection_link(&self, link: u32) -> bool {
        link < self.nodes
    }

    pub fn is_ejection_link(&self, link: u32) -> bool {
        self.router_after(link).is_none()
    }

    pub fn joins_routers(&self, link: u32) -> bool {
        !self.is_injection_link(link) && !self.is_ejection_link(link)
    }

    /// Returns the router that a node sends into.
    pub fn first_router(&self, node: u32) -> u32 {
        self.router_after(node).expect("a node sends into a router")
    }

    /// Returns the length of the shortest path from `start` to each router, by breadth-first
    /// search. It is `None` for a router that cannot be reached.
    pub fn distances(&self, start: u32) -> Vec<Option<u32>> {
        let mut distances = vec![None; self.routers as usize];
        distances[start as usize] = Some(0);
        let mut frontier = VecDeque::from([start]);
        while let Some(router) = frontier.pop_front() {
            let one_further = distances[router as usize].map(|distance| distance + 1);
            for next in self.neighbours(router) {
                if distances[next as usize].is_none() {
                    distances[next as usize] = one_further;
                    frontier.push_back(next);
                }
            }
        }
        distances
    }

    /// Names a link for users, as in `3 → 4` or `node 3 → 0`.
    pub fn name(&self, link: u32) -> String {
        let name = |end| match end {
            End::Node(node) => format!("node {node}"),
            End::Router(router) => router.to_string(),
        };
        let Link { from, to, .. } = self.links[link as usize];
        format!("{} → {}", name(from), name(to))
    }
}

fn first_router(shape: &Shape, node: u32) -> u32 {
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
fn far_ends(shape: &Shape, router: u32) -> Vec<Option<End>> {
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
