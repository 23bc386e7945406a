//! Up*/down* routes, for networks with no regular shape: edge lists, and whatever has lost a link.
//!
//! The routers are put in order, and a link goes up if it leads to an earlier one. No route goes up after going
//! down, so no cycle of links can wait for itself. Within that rule, routes are as short as can be.

use super::routes::Ways;
use super::topology::Shape;
use super::wiring::{End, Wiring};

/// The table grows with the square of the network.
pub const MOST_NODES: u32 = 4096;
const MOST_WORK: u64 = 1 << 28;
const NO_WAY: u16 = u16::MAX;

pub struct UpDown {
    /// Each router's place in the order.
    ranks: Vec<u32>,
    /// For each router with a node, the links to it from every router: by any route, and going only down.
    distances: Vec<Vec<[u16; 2]>>,
}

impl UpDown {
    pub fn new(shape: &Shape, wiring: &Wiring) -> Result<UpDown, String> {
        if matches!(shape, Shape::Multistage { .. }) {
            return Err(
                "an omega or butterfly network has one path between two nodes, so no link may fail"
                    .to_owned(),
            );
        }
        let targets = wiring.first_router(wiring.nodes - 1) + 1;
        if wiring.nodes > MOST_NODES || u64::from(targets) * wiring.links.len() as u64 > MOST_WORK {
            return Err(format!(
                "this network is too large for up*/down* routes: the limits are {MOST_NODES} nodes, and \
                 {MOST_WORK} for the routers with nodes times the links"
            ));
        }
        let depths = wiring.distances(0);
        if let Some(node) =
            (0..wiring.nodes).find(|&node| depths[wiring.first_router(node) as usize].is_none())
        {
            return Err(format!(
                "without the failed links, no path joins nodes 0 and {node}"
            ));
        }
        let mut order: Vec<u32> = (0..wiring.routers).rev().collect();
        // A fat tree's own levels keep all of its roots in use, if they still join every pair.
        if matches!(shape, Shape::Tree { .. }) {
            let by_level = UpDown::in_order(&order, targets, wiring);
            if by_level
                .distances
                .iter()
                .all(|to| to[..targets as usize].iter().all(|[any, _]| *any != NO_WAY))
            {
                return Ok(by_level);
            }
        }
        order.sort_by_key(|&router| (depths[router as usize], router));
        Ok(UpDown::in_order(&order, targets, wiring))
    }

    fn in_order(order: &[u32], targets: u32, wiring: &Wiring) -> UpDown {
        let mut ranks = vec![0; order.len()];
        for (rank, &router) in order.iter().enumerate() {
            ranks[router as usize] = rank as u32;
        }
        let split = |router: u32| -> (Vec<u32>, Vec<u32>) {
            wiring
                .neighbours(router)
                .partition(|&next| ranks[next as usize] < ranks[router as usize])
        };
        let (above, below): (Vec<_>, Vec<_>) = (0..wiring.routers).map(split).unzip();
        let distances_to = |target: u32| {
            let mut distances = vec![[NO_WAY; 2]; order.len()];
            let through = |distances: &[[u16; 2]], routers: &[u32], phase: usize| {
                routers
                    .iter()
                    .map(|&next| distances[next as usize][phase].saturating_add(1))
                    .fold(NO_WAY, u16::min)
            };
            for &router in order.iter().rev() {
                let down = if router == target {
                    0
                } else {
                    through(&distances, &below[router as usize], 1)
                };
                distances[router as usize][1] = down;
            }
            for router in order.iter().map(|&router| router as usize) {
                distances[router][0] =
                    distances[router][1].min(through(&distances, &above[router], 0));
            }
            distances
        };
        UpDown {
            distances: (0..targets).map(distances_to).collect(),
            ranks,
        }
    }

    fn goes_down(&self, wiring: &Wiring, link: u32) -> bool {
        let ends = wiring.router_before(link).zip(wiring.router_after(link));
        ends.is_some_and(|(from, to)| self.ranks[to as usize] > self.ranks[from as usize])
    }

    /// The links between routers that a packet for node `to` has still to cross after `link`.
    pub fn remaining(&self, wiring: &Wiring, link: u32, to: u32) -> Option<u16> {
        let distances =
            self.distances[wiring.first_router(to) as usize][wiring.router_after(link)? as usize];
        Some(distances[usize::from(self.goes_down(wiring, link))])
            .filter(|&distance| distance != NO_WAY)
    }

    /// For a packet that `link` has brought to `router`.
    pub fn ways(&self, wiring: &Wiring, link: u32, router: u32, to: u32) -> Ways {
        let (remaining, may_climb) = (
            self.remaining(wiring, link, to),
            !self.goes_down(wiring, link),
        );
        let is_nearer = |next: u32| {
            (may_climb || self.goes_down(wiring, next))
                && self
                    .remaining(wiring, next, to)
                    .is_some_and(|then| Some(then + 1) == remaining)
        };
        let ways = wiring
            .outputs(router)
            .filter(|&(next, end)| end == End::Node(to) || is_nearer(next));
        ways.map(|(next, _)| next).collect()
    }
}
