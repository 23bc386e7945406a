//! The network's promises, checked from outside: through sending, stepping, saving and restoring.

mod draining;
mod saving;
mod shapes;
mod timing;

use serde::{Deserialize, Serialize};

use super::random::Random;
use super::{Network, Router, Routing, Settings, Switching};

const SWITCHING: [Switching; 4] = [
    Switching::Wormhole,
    Switching::CutThrough,
    Switching::StoreAndForward,
    Switching::Circuit,
];

fn standard(topology: &str) -> Settings {
    Settings::new(topology.parse().unwrap())
}

/// Returns the fewest and smallest buffers that are accepted, since those would deadlock soonest.
fn minimal(topology: &str, switching: Switching) -> Settings {
    let settings = Settings {
        switching,
        ..standard(topology)
    };
    let vcs = if settings.topology.shape.needs_dateline() {
        2
    } else {
        1
    };
    Settings {
        vcs,
        buffer: if settings.buffers_whole_packets() {
            4
        } else {
            1
        },
        ..settings
    }
}

/// Settings that between them use every part of the router.
fn variations(topology: &str, switching: Switching) -> [Settings; 4] {
    let minimal = minimal(topology, switching);
    let central_queue = if switching == Switching::Circuit {
        0
    } else {
        10
    };
    [
        Settings {
            switching,
            routing: Routing::Adaptive,
            vcs: 3,
            ..standard(topology)
        },
        Settings {
            central_queue,
            buffer: 4,
            router: Router::Fast,
            ..minimal.clone()
        },
        Settings {
            central_queue,
            buffer: 5,
            hop_cycles: Some(2),
            flit_cycles: 2,
            ..minimal.clone()
        },
        minimal,
    ]
}

/// Every variation of a topology, under every switching method.
fn all_variations(topology: &str) -> impl Iterator<Item = Settings> {
    SWITCHING
        .into_iter()
        .flat_map(move |switching| variations(topology, switching))
}

/// The payload of a test's packets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Label {
    number: u32,
    flits: u32,
}

/// A packet at one of its destinations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Delivery {
    node: u32,
    label: Label,
}

/// Has every node send `each` packets at once, some of them broadcasts. Returns the deliveries that
/// must follow, sorted.
fn flood(network: &mut Network<Label>, each: u32, random: &mut Random) -> Vec<Delivery> {
    let nodes = network.settings().topology.nodes();
    let mut expected = Vec::new();
    for number in 0..each * nodes {
        let from = number % nodes;
        let to = random.below(nodes);
        let flits = 1 + random.below(4);
        let label = Label { number, flits };
        if random.below(12) == 0 {
            let range = to..to + 1 + random.below(nodes - to);
            expected.extend(range.clone().map(|node| Delivery { node, label }));
            network.broadcast(from, range, flits, label);
        } else {
            expected.push(Delivery { node: to, label });
            network.send(from, to, flits, label);
        }
    }
    expected.sort_unstable();
    expected
}

/// Steps the network until it is idle, and calls `deliver` with each packet's node and payload.
/// Returns the cycle of each delivery.
fn drain_with<P: Clone>(network: &mut Network<P>, mut deliver: impl FnMut(u32, P)) -> Vec<u64> {
    let deadline = network.now() + 200_000;
    let mut cycles = Vec::new();
    while !network.is_idle() {
        let now = network.now();
        assert!(now < deadline, "deadlock under {:?}", network.settings());
        network.step(|node, payload| {
            cycles.push(now);
            deliver(node, payload);
        });
    }
    cycles
}

/// Steps the network until it is idle, and returns the cycle of each delivery.
fn drain<P: Clone>(network: &mut Network<P>) -> Vec<u64> {
    drain_with(network, |_, _| {})
}
