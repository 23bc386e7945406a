//! Up*/down* routing, for networks with no regular shape: edge lists, and networks whose failed
//! links have no detours.
//!
//! The routers are put in an order, and a link goes *up* if it leads to an earlier router. No route
//! goes up after it has gone down. Every cycle of links has such a turn from down to up, so no
//! packets can wait for each other in a cycle. Within that rule, routes are as short as they can
//! be.
//!
//! The usual order is by distance from router 0. Every other router that router 0 can reach then
//! has a link up, so any two of them can reach each other by way of router 0.
//!
//! A *node* sends and receives packets, and is attached to a router. Some routers have no node,
//! such as the upper ones of a tree. If failures cut one of those off, no packet ever comes to it.

use crate::machine::network::far_ends::End;
use crate::machine::network::wiring::{Candidates, Wiring};

/// The table of distances grows with the square of the network, so the network's size is limited.
pub const MAX_UP_DOWN_NODES: u32 = 4096;
/// The limit on destination routers times links, which is the work of filling the table.
const MAX_WORK: u64 = 1 << 28;
const UNREACHABLE: u16 = u16::MAX;

pub struct UpDown {
    /// Each router's position in the order.
    ranks: Vec<u32>,
    /// Indexed by the destination's router, and then by the router that a packet is in.
    distances: Vec<Vec<Distance>>,
}

/// The number of links on the shortest legal route, or `UNREACHABLE`. It fits in 16 bits, because
/// such a route visits no router twice, and `MAX_UP_DOWN_NODES` nodes need fewer routers than that.
#[derive(Clone, Copy)]
struct Distance {
    /// For a packet that may still go up.
    any_route: u16,
    /// For a packet that has already gone down.
    down_only: u16,
}

/// A router's neighbours, split by the direction of the link to them.
struct Neighbours {
    above: Vec<u32>,
    below: Vec<u32>,
}

impl UpDown {
    /// Orders the routers by their distance from router 0, which must reach every node.
    pub fn by_depth(wiring: &Wiring) -> Result<UpDown, String> {
        check_size(wiring)?;
        let depths = wiring.distances(0);
        let mut order: Vec<u32> = (0..wiring.routers).collect();
        order.sort_by_key(|&router| (depths[router as usize], router));
        Ok(UpDown::with_order(&order, wiring))
    }

    /// Orders the switches of a tree by level, which keeps all of a fat tree's roots in use.
    /// Returns `None` if failures have left two nodes with no ancestor in common.
    pub fn by_level(wiring: &Wiring) -> Result<Option<UpDown>, String> {
        check_size(wiring)?;
        // A tree's routers are numbered from the leaves up.
        let roots_first: Vec<u32> = (0..wiring.routers).rev().collect();
        let routes = UpDown::with_order(&roots_first, wiring);
        Ok(routes.joins_all_nodes().then_some(routes))
    }

    fn with_order(order: &[u32], wiring: &Wiring) -> UpDown {
        let mut ranks = vec![0; order.len()];
        for (rank, &router) in order.iter().enumerate() {
            ranks[router as usize] = rank as u32;
        }
        let mut neighbours = Vec::new();
        for router in 0..wiring.routers {
            let is_above = |&next: &u32| ranks[next as usize] < ranks[router as usize];
            let (above, below) = wiring.neighbours(router).partition(is_above);
            neighbours.push(Neighbours { above, below });
        }
        let distances = (0..routers_with_nodes(wiring))
            .map(|destination| distances_to(destination, order, &neighbours))
            .collect();
        UpDown { ranks, distances }
    }

    fn joins_all_nodes(&self) -> bool {
        let routers_with_nodes = self.distances.len();
        let mut pairs = self
            .distances
            .iter()
            .flat_map(|to| &to[..routers_with_nodes]);
        pairs.all(|distance| distance.any_route != UNREACHABLE)
    }

    /// A link to or from a node goes neither up nor down.
    fn goes_down(&self, wiring: &Wiring, link: u32) -> bool {
        match (wiring.router_before(link), wiring.router_after(link)) {
            (Some(from), Some(to)) => self.ranks[to as usize] > self.ranks[from as usize],
            _ => false,
        }
    }

    /// Returns how many links between routers a packet for node `to` must still cross after `link`.
    /// It is `None` if `link` enters a node, or if no legal route goes on from there.
    fn remaining_hops(&self, wiring: &Wiring, link: u32, to: u32) -> Option<u16> {
        let router = wiring.router_after(link)?;
        let distance = self.distances[wiring.first_router(to) as usize][router as usize];
        let hops = if self.goes_down(wiring, link) {
            distance.down_only
        } else {
            distance.any_route
        };
        (hops != UNREACHABLE).then_some(hops)
    }

    /// Returns the links that start a shortest legal route to node `to`, for a packet that `link`
    /// has brought into a router.
    pub fn candidates(&self, wiring: &Wiring, link: u32, to: u32) -> Candidates {
        let router = wiring.router_after(link).expect("only routers route");
        let hops_now = self.remaining_hops(wiring, link, to);
        let may_go_up = !self.goes_down(wiring, link);
        let is_legal = |next: u32| may_go_up || self.goes_down(wiring, next);
        let is_nearer = |next: u32| {
            let hops_then = self.remaining_hops(wiring, next, to);
            hops_then.is_some_and(|hops| Some(hops + 1) == hops_now)
        };
        let arrives = |next: u32| wiring.links[next as usize].to == End::Node(to);
        wiring
            .outputs(router)
            .filter(|&next| arrives(next) || (is_legal(next) && is_nearer(next)))
            .collect()
    }
}

fn check_size(wiring: &Wiring) -> Result<(), String> {
    let work = u64::from(routers_with_nodes(wiring)) * wiring.links.len() as u64;
    if wiring.nodes > MAX_UP_DOWN_NODES || work > MAX_WORK {
        return Err(format!(
            "this network is too large for up*/down* routes: the limits are {MAX_UP_DOWN_NODES} \
             nodes, and {MAX_WORK} for the routers with nodes times the links"
        ));
    }
    Ok(())
}

/// Counts the routers up to the last one that has a node. Those with nodes are numbered early.
fn routers_with_nodes(wiring: &Wiring) -> u32 {
    wiring.first_router(wiring.nodes - 1) + 1
}

/// Returns every router's distance to `destination`, by dynamic programming.
///
/// Links down lead to later routers, so one pass from the last router settles `down_only`. Links up
/// lead to earlier routers, so one pass from the first then settles `any_route`.
fn distances_to(destination: u32, order: &[u32], neighbours: &[Neighbours]) -> Vec<Distance> {
    let unreachable = Distance {
        any_route: UNREACHABLE,
        down_only: UNREACHABLE,
    };
    let mut distances = vec![unreachable; order.len()];
    distances[destination as usize].down_only = 0;
    for &router in order.iter().rev() {
        let mut shortest = distances[router as usize].down_only;
        for &below in &neighbours[router as usize].below {
            shortest = shortest.min(distances[below as usize].down_only.saturating_add(1));
        }
        distances[router as usize].down_only = shortest;
    }
    for &router in order {
        let mut shortest = distances[router as usize].down_only;
        for &above in &neighbours[router as usize].above {
            shortest = shortest.min(distances[above as usize].any_route.saturating_add(1));
        }
        distances[router as usize].any_route = shortest;
    }
    distances
}
