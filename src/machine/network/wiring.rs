//! Numbers the one-way links of a shape, and looks them up.
//!
//! Link `n` is the injection link of node `n`: it leads from that node into the network. The other
//! links follow in the order of the router and the port that they leave. Snapshots name links by
//! these numbers, so the order must not change.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::far_ends::{End, far_ends, first_router};
use super::shape::{Edge, Shape};

/// The links out of a router that are equally good for a packet.
pub type Candidates = SmallVec<[u32; 4]>;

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
