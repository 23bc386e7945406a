//! What can be said of a network without simulating it: its distances, its bisection and its
//! routes.
//!
//! Regular shapes have closed forms. Other networks are searched, and the tests check the closed
//! forms against that search.

use super::masks::set_bits;
use super::random::Random;
use super::routing::{Address, Routes};
use super::settings::Settings;
use super::shape::{Grid, Shape, Tree};
use super::wiring::Wiring;

/// The search for a bisection tries every subset of the nodes, which is quick up to this many.
const MAX_NODES_TO_BISECT: u32 = 24;

/// The size of a network, its distances and its bisection.
///
/// A distance counts the links of a shortest path. The link between a node and its router counts
/// only on an indirect network, where nodes are leaves.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measures {
    /// The number of nodes, which send and receive packets.
    pub nodes: u32,
    /// The number of switches, which are also called routers.
    pub switches: u32,
    /// The longest distance between two nodes.
    pub diameter: u32,
    /// The mean distance over all pairs of distinct nodes.
    pub mean_distance: f64,
    /// The fewest links whose removal splits the nodes into halves. It is not known for a large
    /// irregular network, for a nested one, or for a tree or a bristled cube with failed links.
    pub bisection: Option<u32>,
}

/// The distances between all ordered pairs of distinct nodes.
#[derive(Clone, Copy)]
pub(super) struct Distances {
    pub longest: u32,
    pub sum: u64,
}

impl Measures {
    pub(crate) fn of(settings: &Settings) -> Result<Measures, String> {
        let shape = &settings.topology.shape;
        let routes = Routes::new(settings)?;
        let wiring = routes.survivors();
        let mut distances = None;
        let mut bisection = None;
        if settings.failed_links.is_empty() {
            distances = closed_form_distances(shape);
            bisection = closed_form_bisection(shape);
        }
        let distances = distances.unwrap_or_else(|| searched_distances(shape, wiring));
        let bisection = bisection.or_else(|| searched_bisection(shape, wiring));
        let pairs = u64::from(wiring.nodes) * u64::from(wiring.nodes - 1);
        Ok(Measures {
            nodes: wiring.nodes,
            switches: wiring.routers,
            diameter: if pairs == 0 { 0 } else { distances.longest },
            mean_distance: distances.sum as f64 / pairs.max(1) as f64,
            bisection,
        })
    }
}

fn closed_form_distances(shape: &Shape) -> Option<Distances> {
    let nodes = u64::from(shape.nodes());
    let all_equal_to = |distance: u32| Distances {
        longest: distance,
        sum: u64::from(distance) * nodes * (nodes - 1),
    };
    match shape {
        Shape::Grid(grid) => Some(grid_distances(grid, nodes)),
        // In each dimension, half of all ordered pairs differ.
        Shape::Hypercube(cube) => Some(Distances {
            longest: cube.dimensions,
            sum: u64::from(cube.dimensions) * nodes * nodes / 2,
        }),
        Shape::Tree(tree) => Some(tree_distances(*tree, nodes)),
        Shape::Multistage(network) => Some(all_equal_to(network.stages + 1)),
        Shape::Crossbar { .. } => Some(all_equal_to(2)),
        Shape::Edges { .. } | Shape::Nested(_) => None,
    }
}

/// A distance on a grid is the sum of the distances along each dimension, so each dimension can be
/// summed by itself.
fn grid_distances(grid: &Grid, nodes: u64) -> Distances {
    let mut distances = Distances { longest: 0, sum: 0 };
    for &size in &grid.sizes {
        distances.longest += if grid.wraps { size / 2 } else { size - 1 };
        let size = u64::from(size);
        let sum_over_coordinate_pairs = if grid.wraps {
            size * (size * size / 4)
        } else {
            (size * size * size - size) / 3
        };
        let nodes_per_coordinate = nodes / size;
        distances.sum += sum_over_coordinate_pairs * nodes_per_coordinate.pow(2);
    }
    distances
}

/// Two nodes whose lowest common ancestor is `height` links above them are twice that far apart.
fn tree_distances(tree: Tree, nodes: u64) -> Distances {
    let mut sum_from_one_node = 0;
    for height in 1..=tree.levels {
        let partners = (tree.arity - 1) * tree.arity.pow(height - 1);
        sum_from_one_node += u64::from(2 * height * partners);
    }
    Distances {
        longest: 2 * tree.levels,
        sum: nodes * sum_from_one_node,
    }
}

fn closed_form_bisection(shape: &Shape) -> Option<u32> {
    let half = shape.nodes() / 2;
    match shape {
        Shape::Grid(grid) => Some(grid_bisection(grid)),
        Shape::Hypercube(_) => Some(shape.routers() / 2),
        Shape::Tree(tree) if tree.is_fat => Some(half),
        // The cut takes half of the root's children. With an odd arity, the child in the middle
        // must be halved too, and so on at every level.
        Shape::Tree(tree) if tree.arity % 2 == 0 => Some(tree.arity / 2),
        Shape::Tree(tree) => Some(tree.arity / 2 * tree.levels),
        Shape::Crossbar { is_bus: true, .. } => Some(half.min(1)),
        Shape::Crossbar { .. } | Shape::Multistage(_) => Some(half),
        Shape::Edges { .. } | Shape::Nested(_) => None,
    }
}

/// Cuts across the longest dimension. If its size is odd, the slice in the middle must be halved
/// too, and that slice is a grid of one dimension fewer.
fn grid_bisection(grid: &Grid) -> u32 {
    let mut sizes = grid.sizes.clone();
    sizes.retain(|&size| size > 1);
    sizes.sort_unstable();
    let has_dimension_of_two = sizes.contains(&2);
    let Some(longest) = sizes.pop() else {
        return 0;
    };
    let slice_nodes: u32 = sizes.iter().product();
    let mut cut = slice_nodes;
    if grid.is_ring(longest) {
        cut *= 2;
    }
    if longest % 2 == 1 {
        cut += grid_bisection(&Grid { sizes, ..*grid });
    }
    // A dimension of two has no wrap-around link, which can make it the cheaper one to cut.
    if has_dimension_of_two {
        cut = cut.min(slice_nodes * longest / 2);
    }
    cut
}

pub(super) fn searched_distances(shape: &Shape, wiring: &Wiring) -> Distances {
    let node_links = if shape.is_direct() { 0 } else { 2 };
    let mut distances = Distances { longest: 0, sum: 0 };
    for from in 0..wiring.nodes {
        let to_routers = wiring.distances(wiring.first_router(from));
        for to in (0..wiring.nodes).filter(|&to| to != from) {
            if let Some(between_routers) = to_routers[wiring.first_router(to) as usize] {
                let distance = between_routers + node_links;
                distances.longest = distances.longest.max(distance);
                distances.sum += u64::from(distance);
            }
        }
    }
    distances
}

/// Tries every half of the nodes, each as a mask. It needs a router for each node, so that a split
/// of the nodes is also a split of the routers.
pub(super) fn searched_bisection(shape: &Shape, wiring: &Wiring) -> Option<u32> {
    let nodes = wiring.nodes;
    if !shape.is_direct() || wiring.routers != nodes || nodes > MAX_NODES_TO_BISECT {
        return None;
    }
    let neighbour_masks: Vec<u32> = (0..nodes)
        .map(|node| wiring.neighbours(node).map(|next| 1 << next).sum())
        .collect();
    let links_leaving = |half: u32| {
        set_bits(half)
            .map(|node| (neighbour_masks[node as usize] & !half).count_ones())
            .sum()
    };
    (0..1u32 << nodes)
        .filter(|subset| subset.count_ones() == nodes / 2)
        .map(links_leaving)
        .min()
}

/// The route that the first packet on an idle network takes under oblivious routing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Route {
    /// The routers that the packet visits, in order.
    pub routers: Vec<u32>,
    /// The port by which the packet leaves each router. On a source-routed network, these are the
    /// link tags of its header.
    pub ports: Vec<u32>,
}

impl Route {
    /// Both nodes must exist.
    pub(crate) fn between(settings: &Settings, from: u32, to: u32) -> Result<Route, String> {
        let routes = Routes::new(settings)?;
        // The simulator draws the same number for its first packet.
        let route_seed = Random(settings.seed).next();
        let mut route = Route {
            routers: Vec::new(),
            ports: Vec::new(),
        };
        let injection_link = from;
        for hop in routes.hops_after(injection_link, &Address::unicast(from, to, route_seed)) {
            route
                .routers
                .push(routes.wiring.router_with_output(hop.link));
            route
                .ports
                .push(routes.wiring.links[hop.link as usize].port);
        }
        Ok(route)
    }
}
