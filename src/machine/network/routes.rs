//! Which link a packet takes next, and which of its virtual channels.
//!
//! Invariant: the virtual channels can be put in an order in which every route takes them, so no packets can wait for
//! each other in a cycle. Grids and cubes take dimensions in order, trees go up and then down, and multistage networks
//! go one way. On a ring, packets that will cross the dateline have virtual channels of their own: the others never
//! use that link, and these, taking the shorter way, never use the one opposite.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::Settings;
use super::random::Random;
use super::topology::Shape;
use super::up_down::UpDown;
use super::wiring::{Branch, End, Wiring};

const MOST_FAILED_LINKS: usize = 1024;

/// Links that are equally good.
pub type Ways = SmallVec<[u32; 4]>;

/// What routers read of a packet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Address {
    pub from: u32,
    /// More than one node only for a broadcast that switches copy.
    pub to: Range<u32>,
    /// Drawn at the source. It stands for the header's link tags: with it, every oblivious choice is fixed.
    pub tags: u64,
}

impl Address {
    pub fn unicast(from: u32, to: u32, tags: u64) -> Address {
        Address {
            from,
            to: to..to + 1,
            tags,
        }
    }
}

pub struct Routes {
    pub wiring: Wiring,
    shape: Shape,
    up_down: Option<UpDown>,
    has_dateline: bool,
    vcs: u32,
}

impl Routes {
    pub fn new(settings: &Settings) -> Result<Routes, String> {
        if settings.failed_links.len() > MOST_FAILED_LINKS {
            return Err(format!("at most {MOST_FAILED_LINKS} links may fail"));
        }
        let shape = settings.topology.shape.clone();
        let wiring = Wiring::new(&shape, &settings.failed_links)?;
        let is_regular = settings.failed_links.is_empty() && !matches!(shape, Shape::Edges { .. });
        Ok(Routes {
            up_down: if is_regular {
                None
            } else {
                Some(UpDown::new(&shape, &wiring)?)
            },
            has_dateline: is_regular && shape.needs_dateline(),
            vcs: settings.vcs,
            wiring,
            shape,
        })
    }

    /// Where a packet may go after `link`, which must lead to a router.
    pub fn ways(&self, link: u32, address: &Address) -> Ways {
        let (router, to) = (
            self.wiring.router_after(link).expect("only routers route"),
            address.to.start,
        );
        if let Some(up_down) = &self.up_down {
            return up_down.ways(&self.wiring, link, router, to);
        }
        let port = match self.shape {
            Shape::Grid { ref sizes, wraps } => grid_port(sizes, wraps, router, address),
            Shape::Hypercube {
                dimensions,
                nodes_per_router,
            } => match router ^ (to / nodes_per_router) {
                0 => dimensions + to % nodes_per_router,
                differing => differing.trailing_zeros(),
            },
            Shape::Tree { arity, .. } => match self.branch_above(router, &address.to) {
                Some(branch) => (to - branch.first) / branch.span,
                None => {
                    return self
                        .wiring
                        .outputs(router)
                        .skip(arity as usize)
                        .map(|(up, _)| up)
                        .collect();
                }
            },
            Shape::Multistage { radix, stages, .. } => {
                let stage = router / radix.pow(stages - 1);
                to / radix.pow(stages - 1 - stage) % radix
            }
            Shape::Crossbar { .. } => to,
            Shape::Edges { .. } => unreachable!("an edge list has up*/down* routes"),
        };
        smallvec![self.wiring.output(router, port)]
    }

    /// The one of `ways` that the packet's tags name.
    pub fn tagged(ways: &[u32], address: &Address) -> u32 {
        match *ways {
            [only] => only,
            _ => ways[Random(address.tags ^ u64::from(ways[0])).below(ways.len() as u32) as usize],
        }
    }

    /// A tree's switch, if all of `nodes` are below it.
    fn branch_above(&self, router: u32, nodes: &Range<u32>) -> Option<Branch> {
        let Shape::Tree {
            arity,
            levels,
            is_fat,
        } = self.shape
        else {
            return None;
        };
        let branch = Branch::of(router, arity, levels, is_fat);
        (branch.first <= nodes.start && nodes.end <= branch.first + branch.span * arity)
            .then_some(branch)
    }

    /// If a broadcast parts ways after `link`, the nodes down each of them.
    pub fn fork(&self, link: u32, to: &Range<u32>) -> Option<Vec<Range<u32>>> {
        if to.len() == 1 {
            return None;
        }
        let span = self.branch_above(self.wiring.router_after(link)?, to)?.span;
        let children = to.start / span..to.end.div_ceil(span);
        let part = |child: u32| to.start.max(child * span)..to.end.min((child + 1) * span);
        (children.len() > 1).then(|| children.map(part).collect())
    }

    /// The virtual channels of `link` that the packet may take, a bit each.
    pub fn allowed_vcs(&self, link: u32, address: &Address) -> u32 {
        let all = u32::MAX >> (32 - self.vcs);
        let (Shape::Grid { sizes, .. }, true) = (&self.shape, self.has_dateline) else {
            return all;
        };
        let dimension = self.wiring.links[link as usize].port as usize / 2;
        if link < self.wiring.nodes || dimension == sizes.len() {
            return all;
        }
        let stride: u32 = sizes[..dimension].iter().product();
        let coordinate = |node: u32| node / stride % sizes[dimension];
        let lower = (1 << (self.vcs / 2)) - 1;
        if coordinate(address.from) > coordinate(address.to.start) {
            all & !lower
        } else {
            lower
        }
    }

    /// The links of the oblivious route, from the source's own to the destination's.
    pub fn links(&self, address: Address) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(address.from), move |&link| {
            self.wiring
                .router_after(link)
                .map(|_| Routes::tagged(&self.ways(link, &address), &address))
        })
    }

    /// Whether a packet on `link` has a way on that keeps to the invariant.
    pub fn may_carry(&self, link: u32, address: &Address) -> bool {
        let ends = self.wiring.links[link as usize];
        match (ends.from, ends.to, &self.up_down, &self.shape) {
            (End::Node(node), ..) => node == address.from,
            (_, End::Node(node), ..) => address.to == (node..node + 1),
            (_, _, Some(up_down), _) => up_down
                .remaining(&self.wiring, link, address.to.start)
                .is_some(),
            (End::Router(from), End::Router(to), _, Shape::Tree { .. }) => {
                to > from || self.branch_above(to, &address.to).is_some()
            }
            _ => self.links(address.clone()).any(|taken| taken == link),
        }
    }
}

/// Each dimension has a port forwards and a port backwards, and the node's port comes last.
fn grid_port(sizes: &[u32], wraps: bool, router: u32, address: &Address) -> u32 {
    let (mut router, mut target) = (router, address.to.start);
    for (dimension, &size) in sizes.iter().enumerate() {
        let (here, there) = (router % size, target % size);
        if here != there {
            let backwards = if wraps && size > 2 {
                let twice_forwards = 2 * ((there + size - here) % size);
                twice_forwards > size
                    || (twice_forwards == size && address.tags >> dimension & 1 == 1)
            } else {
                there < here
            };
            return 2 * dimension as u32 + u32::from(backwards);
        }
        (router, target) = (router / size, target / size);
    }
    2 * sizes.len() as u32
}
