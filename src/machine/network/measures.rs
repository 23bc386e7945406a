//! What can be said of a network without running it: its distances, its bisection, and its routes.
//!
//! Regular shapes have closed forms, which the tests hold against a search of their wiring.

use super::Settings;
use super::random::Random;
use super::routes::{Address, Routes};
use super::topology::Shape;
use super::wiring::Wiring;

/// Every way of halving this many nodes can be tried in a moment.
const MOST_NODES_HALVED: u32 = 24;

/// In links, by the shortest ways. A node's own link counts only where nodes are leaves.
#[derive(Debug, PartialEq)]
pub struct Measures {
    pub nodes: u32,
    pub switches: u32,
    pub diameter: u32,
    /// Over distinct pairs.
    pub mean_distance: f64,
    /// Not known for a large network of no regular shape, nor for a tree or a bristled cube with failed links.
    pub bisection: Option<u32>,
}

/// The longest distance, and the sum over all ordered pairs.
type Distances = (u32, u64);

impl Measures {
    pub fn of(settings: &Settings) -> Result<Measures, String> {
        let (shape, wiring) = (&settings.topology.shape, Routes::new(settings)?.wiring);
        let known = closed_form(shape).filter(|_| settings.failed_links.is_empty());
        let (diameter, sum) = known.map_or_else(
            || searched_distances(shape, &wiring),
            |(distances, _)| distances,
        );
        let pairs = u64::from(wiring.nodes) * u64::from(wiring.nodes - 1);
        Ok(Measures {
            nodes: wiring.nodes,
            switches: wiring.routers,
            diameter: if pairs == 0 { 0 } else { diameter },
            mean_distance: sum as f64 / pairs.max(1) as f64,
            bisection: known
                .map(|(_, bisection)| bisection)
                .or_else(|| searched_bisection(shape, &wiring)),
        })
    }
}

/// The distances and the bisection.
fn closed_form(shape: &Shape) -> Option<(Distances, u32)> {
    let (half, nodes) = (shape.nodes() / 2, u64::from(shape.nodes()));
    let all_at = |distance: u32| (distance, u64::from(distance) * nodes * (nodes - 1));
    Some(match *shape {
        Shape::Grid { ref sizes, wraps } => {
            let along = |&size: &u32| {
                let side = u64::from(size);
                let sum = if wraps {
                    side * (side * side / 4)
                } else {
                    (side * side * side - side) / 3
                };
                sum * (nodes / side).pow(2)
            };
            let diameter = sizes
                .iter()
                .map(|&size| if wraps { size / 2 } else { size - 1 })
                .sum();
            (
                (diameter, sizes.iter().map(along).sum()),
                grid_bisection(sizes, wraps),
            )
        }
        Shape::Hypercube { dimensions, .. } => (
            (dimensions, u64::from(dimensions) * nodes * nodes / 2),
            shape.routers() / 2,
        ),
        Shape::Tree {
            arity,
            levels,
            is_fat,
        } => {
            let meeting_at = |level: u32| u64::from(2 * level * (arity - 1) * arity.pow(level - 1));
            // With an odd arity, one subtree at each level has to be halved in its turn.
            let thin = arity / 2 * if arity % 2 == 0 { 1 } else { levels };
            (
                (
                    2 * levels,
                    nodes * (1..=levels).map(meeting_at).sum::<u64>(),
                ),
                if is_fat { half } else { thin },
            )
        }
        Shape::Multistage { stages, .. } => (all_at(stages + 1), half),
        Shape::Crossbar { is_bus, .. } => (all_at(2), if is_bus { half.min(1) } else { half }),
        Shape::Edges { .. } => return None,
    })
}

/// A cut across the longest dimension. If that is odd, the slice in the middle is halved in the same way.
fn grid_bisection(sizes: &[u32], wraps: bool) -> u32 {
    let mut sizes: Vec<u32> = sizes.iter().copied().filter(|&size| size > 1).collect();
    sizes.sort_unstable();
    let Some((&longest, others)) = sizes.split_last() else {
        return 0;
    };
    let slice: u32 = others.iter().product();
    let across = if wraps && longest > 2 {
        2 * slice
    } else {
        slice
    };
    let cut = across
        + if longest % 2 == 1 {
            grid_bisection(others, wraps)
        } else {
            0
        };
    // A dimension of two has no second link round, which can make it the cheaper one to cut.
    if sizes[0] == 2 {
        cut.min(slice * longest / 2)
    } else {
        cut
    }
}

pub(super) fn searched_distances(shape: &Shape, wiring: &Wiring) -> Distances {
    let (own_links, mut longest, mut sum) = (if shape.is_direct() { 0 } else { 2 }, 0, 0);
    for from in 0..wiring.nodes {
        let distances = wiring.distances(wiring.first_router(from));
        let others = (0..wiring.nodes).filter(|&to| to != from);
        for between_routers in others.filter_map(|to| distances[wiring.first_router(to) as usize]) {
            longest = longest.max(between_routers + own_links);
            sum += u64::from(between_routers + own_links);
        }
    }
    (longest, sum)
}

pub(super) fn searched_bisection(shape: &Shape, wiring: &Wiring) -> Option<u32> {
    let nodes = wiring.nodes;
    if !shape.is_direct() || wiring.routers != nodes || nodes > MOST_NODES_HALVED {
        return None;
    }
    let neighbours: Vec<u32> = (0..nodes)
        .map(|node| wiring.neighbours(node).map(|next| 1 << next).sum())
        .collect();
    let cut = |side: u32| {
        super::simulator::state::bits(side)
            .map(|node| (neighbours[node as usize] & !side).count_ones())
            .sum()
    };
    (0..1u32 << nodes)
        .filter(|side| side.count_ones() == nodes / 2)
        .map(cut)
        .min()
}

/// The way that the first packet on an idle network takes.
#[derive(Debug, PartialEq)]
pub struct Route {
    pub routers: Vec<u32>,
    /// The one that it leaves each of them by. On a source-routed network, these are the header's tags.
    pub ports: Vec<u32>,
}

impl Route {
    pub fn between(settings: &Settings, from: u32, to: u32) -> Result<Route, String> {
        let routes = Routes::new(settings)?;
        let links = routes.links(Address::unicast(from, to, Random(settings.seed).next()));
        let step = |link: u32| {
            Some((
                routes.wiring.router_before(link)?,
                routes.wiring.links[link as usize].port,
            ))
        };
        let (routers, ports) = links.filter_map(step).unzip();
        Ok(Route { routers, ports })
    }
}
