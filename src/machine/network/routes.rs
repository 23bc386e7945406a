//! Decides which link a packet takes next, and which of that link's virtual channels it may use.
//!
//! Invariant: the virtual channels can be put in one order that every route follows. Packets then
//! cannot wait for each other in a cycle, so the network cannot deadlock.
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

use serde::{Deserialize, Serialize};
use smallvec::smallvec;

use super::random::Random;
use super::shape::{Edge, Grid, Hypercube, Multistage, Shape};
use super::up_down::UpDown;
use super::wiring::{Candidates, End, TreeSwitch, Wiring};

const MAX_FAILED_LINKS: usize = 1024;

/// The part of a packet's header that routers read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Address {
    pub from: u32,
    /// The range has more than one node only for a broadcast that the switches copy.
    pub to: Range<u32>,
    /// Random bits, drawn at the source, that settle every choice between equally good links. They
    /// stand for the link tags of a source-routed header.
    pub route_seed: u64,
}

impl Address {
    pub fn unicast(from: u32, to: u32, route_seed: u64) -> Address {
        Address {
            from,
            to: to..to + 1,
            route_seed,
        }
    }

    /// Picks one of the links. The same packet always picks the same one. Mixing in the first
    /// link's number makes its picks at different routers independent.
    pub fn pick(&self, candidates: &[u32]) -> u32 {
        if let [only] = *candidates {
            return only;
        }
        let mut random = Random(self.route_seed ^ u64::from(candidates[0]));
        candidates[random.below(candidates.len() as u32) as usize]
    }
}

pub struct Routes {
    pub wiring: Wiring,
    shape: Shape,
    /// If the network is irregular, these routes replace those of its shape.
    up_down: Option<UpDown>,
    has_dateline: bool,
    vcs: u32,
}

impl Routes {
    pub fn new(shape: &Shape, failed_links: &[Edge], vcs: u32) -> Result<Routes, String> {
        if failed_links.len() > MAX_FAILED_LINKS {
            return Err(format!("at most {MAX_FAILED_LINKS} links may fail"));
        }
        let wiring = Wiring::new(shape, failed_links)?;
        let is_regular = failed_links.is_empty() && !matches!(shape, Shape::Edges { .. });
        let up_down = if is_regular {
            None
        } else {
            Some(UpDown::new(shape, &wiring)?)
        };
        Ok(Routes {
            wiring,
            shape: shape.clone(),
            up_down,
            has_dateline: is_regular && shape.needs_dateline(),
            vcs,
        })
    }

    /// Returns the links that a packet may take after `link`, which must enter a router.
    pub fn candidates(&self, link: u32, address: &Address) -> Candidates {
        let router = self.wiring.router_after(link).expect("only routers route");
        let to = address.to.start;
        if let Some(up_down) = &self.up_down {
            return up_down.candidates(&self.wiring, link, router, to);
        }
        let port = match &self.shape {
            Shape::Grid(grid) => grid_port(grid, router, address),
            Shape::Hypercube(cube) => hypercube_port(*cube, router, to),
            Shape::Tree(tree) => {
                let Some(switch) = self.as_ancestor_of(router, &address.to) else {
                    let to_parents = self.wiring.outputs(router).skip(tree.arity as usize);
                    return to_parents.collect();
                };
                (to - switch.first_node) / switch.nodes_per_child
            }
            Shape::Multistage(network) => multistage_port(*network, router, to),
            Shape::Crossbar { .. } => to,
            Shape::Edges { .. } => unreachable!("an edge list has up*/down* routes"),
        };
        smallvec![self.wiring.output(router, port)]
    }

    /// Returns the router's position, if it is a switch of a tree and all of `nodes` are below it.
    fn as_ancestor_of(&self, router: u32, nodes: &Range<u32>) -> Option<TreeSwitch> {
        let Shape::Tree(tree) = self.shape else {
            return None;
        };
        let switch = TreeSwitch::locate(tree, router);
        let end = switch.first_node + switch.nodes_per_child * tree.arity;
        (switch.first_node <= nodes.start && nodes.end <= end).then_some(switch)
    }

    /// If the switch after `link` must copy a broadcast to several of its children, returns the
    /// destinations of each copy.
    pub fn split_broadcast(&self, link: u32, to: &Range<u32>) -> Option<Vec<Range<u32>>> {
        if to.len() == 1 {
            return None;
        }
        let router = self.wiring.router_after(link)?;
        let size = self.as_ancestor_of(router, to)?.nodes_per_child;
        let subtrees = to.start / size..to.end.div_ceil(size);
        let part_in = |subtree: u32| to.start.max(subtree * size)..to.end.min((subtree + 1) * size);
        (subtrees.len() > 1).then(|| subtrees.map(part_in).collect())
    }

    /// Returns a mask of the virtual channels of `link` that the packet may take.
    pub fn allowed_vcs(&self, link: u32, address: &Address) -> u32 {
        let all = u32::MAX >> (u32::BITS - self.vcs);
        let sizes = match &self.shape {
            Shape::Grid(grid) if self.has_dateline => &grid.sizes,
            _ => return all,
        };
        let dimension = self.wiring.links[link as usize].port as usize / 2;
        let is_ejection_link = dimension == sizes.len();
        if self.wiring.is_injection_link(link) || is_ejection_link {
            return all;
        }
        // Going forwards, a packet crosses the dateline if it starts at a higher coordinate than it
        // ends. Going backwards it is the other way round. So in either direction, one comparison
        // separates the two classes.
        let stride: u32 = sizes[..dimension].iter().product();
        let coordinate = |node: u32| node / stride % sizes[dimension];
        let lower_half = (1 << (self.vcs / 2)) - 1;
        if coordinate(address.from) > coordinate(address.to.start) {
            all & !lower_half
        } else {
            lower_half
        }
    }

    /// Returns the links of a packet's oblivious route, from injection to ejection.
    pub fn path(&self, address: Address) -> impl Iterator<Item = u32> {
        let injection_link = address.from;
        std::iter::successors(Some(injection_link), move |&link| {
            if self.wiring.is_ejection_link(link) {
                return None;
            }
            Some(address.pick(&self.candidates(link, &address)))
        })
    }

    /// Whether a packet on `link` can go on to its destination without breaking the invariant. This
    /// judges the packets of a restored network.
    pub fn may_carry(&self, link: u32, address: &Address) -> bool {
        let ends = self.wiring.links[link as usize];
        let (from, to) = match (ends.from, ends.to) {
            (End::Node(node), _) => return node == address.from,
            (_, End::Node(node)) => return address.to == (node..node + 1),
            (End::Router(from), End::Router(to)) => (from, to),
        };
        if let Some(up_down) = &self.up_down {
            let hops = up_down.remaining_hops(&self.wiring, link, address.to.start);
            hops.is_some()
        } else if matches!(self.shape, Shape::Tree(_)) {
            let goes_up = to > from;
            goes_up || self.as_ancestor_of(to, &address.to).is_some()
        } else {
            self.path(address.clone()).any(|taken| taken == link)
        }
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
