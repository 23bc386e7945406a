//! The routes of an intact network that has one level, and the order of links that they follow.
//!
//! - Grids and hypercubes use *dimension-order routing*: a packet finishes each dimension before it
//!   starts the next, and keeps one direction in it. The order is by dimension, and then by
//!   position along each direction.
//! - On a tree a packet climbs to a switch above its destination, by any parent, and then takes the
//!   only way down. The order is the links up, by rising level, and then the links down, by falling
//!   level. `up_down` does the same on irregular networks.
//! - Multistage networks use *destination-tag routing*, and the order is by stage. A crossbar is
//!   the case of one stage.
//! - A ring has a *dateline*: the link between its last router and its first. Packets that cross it
//!   and packets that do not use separate virtual channels. Neither class can close the ring. One
//!   never uses the dateline, and the other takes the shorter way round, so it never reaches the
//!   link opposite the dateline.

use std::ops::Range;

use smallvec::smallvec;

use super::address::Address;
use super::up_down::UpDown;
use crate::machine::network::far_ends::TreeSwitch;
use crate::machine::network::masks::set_bits;
use crate::machine::network::shape::{Grid, Hypercube, Multistage, Shape};
use crate::machine::network::wiring::{Candidates, Wiring};

/// Each method takes the wiring from which the routes were built.
pub struct FlatRoutes {
    shape: Shape,
    /// The routes of an edge list.
    up_down: Option<UpDown>,
    has_dateline: bool,
}

impl FlatRoutes {
    pub fn new(shape: &Shape, wiring: &Wiring) -> Result<FlatRoutes, String> {
        let is_irregular = matches!(shape, Shape::Edges { .. });
        Ok(FlatRoutes {
            shape: shape.clone(),
            up_down: is_irregular.then(|| UpDown::by_depth(wiring)).transpose()?,
            has_dateline: shape.needs_dateline(),
        })
    }

    /// Returns the links that a packet may take after `link`, which must enter a router.
    pub fn candidates(&self, wiring: &Wiring, link: u32, address: &Address) -> Candidates {
        let router = wiring.router_after(link).expect("only routers route");
        let to = address.to.start;
        if let Some(up_down) = &self.up_down {
            return up_down.candidates(wiring, link, to);
        }
        let port = match &self.shape {
            Shape::Grid(grid) => grid_port(grid, router, address),
            Shape::Hypercube(cube) => hypercube_port(*cube, router, to),
            Shape::Tree(_) => {
                let Some(switch) = self.as_ancestor_of(router, &address.to) else {
                    return self.links_to_parents(wiring, router);
                };
                (to - switch.first_node) / switch.nodes_per_child
            }
            Shape::Multistage(network) => multistage_port(*network, router, to),
            Shape::Crossbar { .. } => to,
            Shape::Edges { .. } => unreachable!("an edge list has up*/down* routes"),
            Shape::Nested(_) => unreachable!("a level is not nested"),
        };
        smallvec![wiring.output(router, port)]
    }

    /// Returns every link out of a router of a grid or a cube that leads nearer to the node `to`.
    /// Other shapes give none.
    pub fn nearer_links(&self, wiring: &Wiring, router: u32, to: u32) -> Candidates {
        let ports = match &self.shape {
            Shape::Grid(grid) => nearer_grid_ports(grid, router, to),
            Shape::Hypercube(cube) => router ^ (to / cube.nodes_per_router),
            _ => 0,
        };
        let link = |port| wiring.output(router, port);
        set_bits(ports).map(link).collect()
    }

    pub fn is_tree(&self) -> bool {
        matches!(self.shape, Shape::Tree(_))
    }

    /// Returns the links up from a switch of a tree. Other shapes give none.
    pub fn links_to_parents(&self, wiring: &Wiring, router: u32) -> Candidates {
        match self.shape {
            Shape::Tree(tree) => wiring.outputs(router).skip(tree.arity as usize).collect(),
            _ => Candidates::new(),
        }
    }

    /// Returns the router's position, if it is a switch of a tree and all of `nodes` are below it.
    pub fn as_ancestor_of(&self, router: u32, nodes: &Range<u32>) -> Option<TreeSwitch> {
        let Shape::Tree(tree) = self.shape else {
            return None;
        };
        let switch = TreeSwitch::locate(tree, router);
        let end = switch.first_node + switch.nodes_per_child * tree.arity;
        (switch.first_node <= nodes.start && nodes.end <= end).then_some(switch)
    }

    /// If the router must copy a broadcast to several of its children, returns the destinations of
    /// each copy.
    pub fn split_broadcast(&self, router: u32, to: &Range<u32>) -> Option<Vec<Range<u32>>> {
        let size = self.as_ancestor_of(router, to)?.nodes_per_child;
        let subtrees = to.start / size..to.end.div_ceil(size);
        let part_in = |subtree: u32| to.start.max(subtree * size)..to.end.min((subtree + 1) * size);
        (subtrees.len() > 1).then(|| subtrees.map(part_in).collect())
    }

    /// Returns how many classes of virtual channels a link between two routers needs.
    pub fn class_count(&self) -> u32 {
        if self.has_dateline { 2 } else { 1 }
    }

    /// Returns the class of a packet that leaves a router by this port.
    pub fn class_at(&self, port: u32, address: &Address) -> u32 {
        let sizes = match &self.shape {
            Shape::Grid(grid) if self.has_dateline => &grid.sizes,
            _ => return 0,
        };
        let dimension = port as usize / 2;
        let leads_to_node = dimension == sizes.len();
        if leads_to_node {
            return 0;
        }
        // Going forwards, a packet crosses the dateline if it starts at a higher coordinate than it
        // ends. Going backwards it is the other way round. So in either direction, one comparison
        // separates the two classes.
        let stride: u32 = sizes[..dimension].iter().product();
        let coordinate = |node: u32| node / stride % sizes[dimension];
        u32::from(coordinate(address.from) > coordinate(address.to.start))
    }
}

/// Dimension-order routing: moves along the lowest dimension in which the router differs from the
/// destination. Dimension `d` has port `2d` forwards and `2d + 1` backwards. The node comes last.
fn grid_port(grid: &Grid, mut router: u32, address: &Address) -> u32 {
    let mut destination = address.to.start;
    for (dimension, &size) in grid.sizes.iter().enumerate() {
        let here = router % size;
        let there = destination % size;
        if here != there {
            let goes_backwards = if grid.is_ring(size) {
                let forwards = (there + size - here) % size;
                let backwards = size - forwards;
                let coin_toss = (address.route_seed >> dimension) & 1 == 1;
                backwards < forwards || (backwards == forwards && coin_toss)
            } else {
                there < here
            };
            return 2 * dimension as u32 + u32::from(goes_backwards);
        }
        router /= size;
        destination /= size;
    }
    2 * grid.sizes.len() as u32
}

/// Returns a mask of the ports that lead nearer to the destination, in any dimension.
fn nearer_grid_ports(grid: &Grid, mut router: u32, mut destination: u32) -> u32 {
    let mut ports = 0;
    for (dimension, &size) in grid.sizes.iter().enumerate() {
        let here = router % size;
        let there = destination % size;
        let (forwards_is_nearer, backwards_is_nearer) = if grid.is_ring(size) && here != there {
            let forwards = (there + size - here) % size;
            let backwards = size - forwards;
            (forwards <= backwards, backwards <= forwards)
        } else {
            (here < there, there < here)
        };
        ports |= u32::from(forwards_is_nearer) << (2 * dimension);
        ports |= u32::from(backwards_is_nearer) << (2 * dimension + 1);
        router /= size;
        destination /= size;
    }
    ports
}

/// E-cube routing: flips the lowest bit in which the router differs from the destination's.
fn hypercube_port(cube: Hypercube, router: u32, to: u32) -> u32 {
    let differing_bits = router ^ (to / cube.nodes_per_router);
    if differing_bits == 0 {
        cube.dimensions + to % cube.nodes_per_router
    } else {
        differing_bits.trailing_zeros()
    }
}

/// Destination-tag routing: each stage takes one digit of the destination, highest first.
fn multistage_port(network: Multistage, router: u32, to: u32) -> u32 {
    let stage = router / network.switches_per_stage();
    let digit_weight = network.radix.pow(network.stages - 1 - stage);
    to / digit_weight % network.radix
}
