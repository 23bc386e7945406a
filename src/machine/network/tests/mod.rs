//! The network's promises, checked from outside: through sending, stepping, saving and restoring.

mod congestion;
mod draining;
mod failures;
mod nesting;
mod routing;
mod saving;
mod shapes;
mod timing;

use serde::{Deserialize, Serialize};

use super::far_ends::End;
use super::random::Random;
use super::{
    Edge, Experiment, LoadPoint, Network, Route, Router, Routing, Settings, Switching, Traffic,
};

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
    let mut settings = Settings {
        switching,
        vcs: 1,
        ..standard(topology)
    };
    settings.buffer = if settings.buffers_whole_packets() {
        4
    } else {
        1
    };
    while settings.validate().is_err() {
        settings.vcs += 1;
        assert!(settings.vcs <= 4, "{topology} is refused");
    }
    settings
}

fn edges(pairs: &[(u32, u32)]) -> Vec<Edge> {
    pairs.iter().map(|&(a, b)| Edge::new(a, b)).collect()
}

fn measure(settings: &Settings, traffic: Traffic, offered: f64) -> LoadPoint {
    let experiment = Experiment {
        traffic,
        warmup_cycles: 2500,
        window_cycles: 2500,
    };
    experiment.run(settings, offered).unwrap()
}

/// Settings that between them use every part of the router.
fn variations(topology: &str, switching: Switching) -> [Settings; 7] {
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
            vcs: minimal.vcs.max(3),
            ..standard(topology)
        },
        // There is just one adaptive channel, and it is shorter than a packet where it may be.
        Settings {
            routing: Routing::Adaptive,
            vcs: minimal.vcs + 1,
            buffer: minimal.buffer.max(2),
            ..minimal.clone()
        },
        Settings {
            routing: Routing::Adaptive,
            separates_replies: true,
            vcs: 2 * (minimal.vcs + 1),
            central_queue,
            buffer: 4,
            ..minimal.clone()
        },
        Settings {
            congestion_control: true,
            ..minimal.clone()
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

/// Has every node send `each` packets at once, some of them broadcasts or replies. Returns the
/// deliveries that must follow, sorted.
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
            if random.below(3) == 0 {
                network.send_reply(from, to, flits, label);
            } else {
                network.send(from, to, flits, label);
            }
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

/// Floods a network, and checks that it drains and delivers each packet once and whole.
fn overload(settings: &Settings) {
    let mut network =
        Network::new(settings).unwrap_or_else(|problem| panic!("{problem}: {settings:?}"));
    let expected = flood(&mut network, 30, &mut Random(7));
    let mut delivered = Vec::new();
    drain_with(&mut network, |node, label| {
        delivered.push(Delivery { node, label });
    });
    delivered.sort_unstable();
    assert!(delivered == expected, "{settings:?}");

    // The packets came whole if the link into each node carried exactly their flits.
    for (link, ends) in (0..).zip(&network.wiring().links) {
        if let End::Node(node) = ends.to {
            let flits: u32 = expected
                .iter()
                .filter(|delivery| delivery.node == node)
                .map(|delivery| delivery.label.flits + settings.probe_flits())
                .sum();
            let carried = network.flits_carried(link);
            // The notifications of congestion control come on top.
            let is_right = carried == u64::from(flits)
                || (settings.congestion_control && carried > u64::from(flits));
            assert!(is_right, "{settings:?}");
        }
    }
    assert!(network.has_all_slots_free(), "{settings:?}");
}
