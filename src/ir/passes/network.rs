//! What the optimiser knows of the packet network between tiles.
//!
//! A loop's speed on a tiled fabric is nearly always set by its flits. Each access is a request and
//! a reply, and each value that passes between the tiles of a large body is a packet too. Two
//! things limit them:
//!
//! | limit | what counts against it |
//! | --- | --- |
//! | the network's throughput | the flits of all lanes |
//! | one flit a cycle at an interface | a tile's share of its lane's flits, and its replies as a home |

use std::ops::{Add, AddAssign, Mul};

use crate::base::value::ScalarType;
use crate::ir::Inst;
use crate::machine::fabric::{Distances, Fabric};
use crate::machine::network::{Measures, Settings};
use crate::machine::operator::Memory;

/// The tokens that cross in an iteration, for each tile of a loop's body after the first.
const TOKENS_PER_TILE: f64 = 5.0;
/// The share of its peak throughput at which a network saturates under uniform traffic.
const USABLE_THROUGHPUT: f64 = 0.7;
/// Queues build up before either limit is reached, so this share of the lesser one counts too.
const QUEUEING: f64 = 0.25;

/// The flits that some code puts into the network.
#[derive(Clone, Copy, Default)]
pub struct Flits {
    pub requests: f64,
    pub replies: f64,
    /// The tokens that pass between its tiles.
    pub tokens: f64,
    /// Those of them that one tile sends to all the others, to keep them in step.
    pub broadcasts: f64,
}

impl Flits {
    pub const LOAD: Flits = Flits {
        requests: 1.0,
        replies: 1.0,
        tokens: 0.0,
        broadcasts: 0.0,
    };
    /// Its request has an address and a word.
    const STORE: Flits = Flits {
        requests: 2.0,
        ..Flits::LOAD
    };

    /// Returns the flits of the accesses in an instruction, if each of them happens once.
    pub fn of_accesses(inst: &Inst) -> Flits {
        let mut flits = match inst.as_access() {
            Some(access) if access.writes() => Flits::STORE,
            Some(_) => Flits::LOAD,
            None => Flits::default(),
        };
        for inner in inst.regions.iter().flat_map(|region| &region.insts) {
            flits += Flits::of_accesses(inner);
        }
        flits
    }

    /// Estimates what passes in each iteration between the tiles that a loop's body fills.
    pub fn between(tiles: f64) -> Flits {
        let further_tiles = (tiles.ceil() - 1.0).max(0.0);
        Flits {
            tokens: TOKENS_PER_TILE * further_tiles,
            broadcasts: further_tiles,
            ..Flits::default()
        }
    }

    /// Returns the flits for each element of a stream whose index moves by `stride`. Consecutive
    /// narrow elements are packed into words.
    pub fn in_stream(self, stride: Option<i128>, element: ScalarType) -> Flits {
        match stride {
            Some(1) => self * (element.bytes() as f64 / Memory::WORD_BYTES as f64),
            _ => self,
        }
    }
}

impl Add for Flits {
    type Output = Flits;

    fn add(self, other: Flits) -> Flits {
        Flits {
            requests: self.requests + other.requests,
            replies: self.replies + other.replies,
            tokens: self.tokens + other.tokens,
            broadcasts: self.broadcasts + other.broadcasts,
        }
    }
}

impl AddAssign for Flits {
    fn add_assign(&mut self, other: Flits) {
        *self = *self + other;
    }
}

impl Mul<f64> for Flits {
    type Output = Flits;

    fn mul(self, factor: f64) -> Flits {
        Flits {
            requests: self.requests * factor,
            replies: self.replies * factor,
            tokens: self.tokens * factor,
            broadcasts: self.broadcasts * factor,
        }
    }
}

#[derive(Clone, Copy)]
pub struct NetworkCosts {
    pub tiles: f64,
    /// The mean cycles that the network adds to an access, when it is idle.
    pub round_trip: u32,
    /// The flits that it delivers in a cycle, if their destinations are evenly spread.
    throughput: f64,
}

impl NetworkCosts {
    /// Returns `None` for a fabric of one tile.
    pub fn of(fabric: &Fabric) -> Option<NetworkCosts> {
        if !fabric.is_tiled() {
            return None;
        }
        let settings = fabric.network_settings().expect("the fabric is valid");
        Some(NetworkCosts {
            tiles: fabric.tile_count().into(),
            round_trip: Distances::new(fabric).mean_round_trip(),
            throughput: USABLE_THROUGHPUT * peak_throughput(&settings),
        })
    }

    /// Returns the cycles that the network needs for `lanes` copies of some `flits`. Each copy is
    /// spread over `tiles_per_lane` tiles.
    pub fn cycles(self, flits: Flits, lanes: f64, tiles_per_lane: f64) -> f64 {
        // One access in `tiles` has its home in the port's own tile.
        let remote = 1.0 - 1.0 / self.tiles;
        let [requests, replies] = [flits.requests, flits.replies].map(|it| it * remote);
        let in_network = lanes * (requests + replies + flits.tokens) / self.throughput;

        let as_home = lanes * replies / self.tiles;
        let at_interface =
            (requests + flits.tokens) / tiles_per_lane.max(1.0) + flits.broadcasts + as_home;
        in_network.max(at_interface) + QUEUEING * in_network.min(at_interface)
    }
}

/// Returns the flits a cycle at which the first of the interfaces, the bisection and the gateways
/// is full.
fn peak_throughput(settings: &Settings) -> f64 {
    let measures = Measures::of(settings).expect("the fabric is valid");
    let nodes = f64::from(measures.nodes);
    let is_bus = measures.switches == 1 && measures.bisection == Some(1) && measures.nodes > 2;
    if is_bus {
        return 1.0;
    }
    // A quarter of all flits cross the bisection in each direction.
    let at_bisection = measures
        .bisection
        .map_or(nodes, |links| 4.0 * f64::from(links));
    // Each flit that is bound for another group leaves through its own group's gateway.
    let at_gateways = settings.topology.group_sizes().into_iter().map(|size| {
        let groups = nodes / f64::from(size);
        let leaving = (nodes - f64::from(size)) / (nodes - 1.0);
        groups / leaving
    });
    at_gateways.fold(nodes.min(at_bisection), f64::min)
}
