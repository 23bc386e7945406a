//! The network's promises, checked from outside: through sending, stepping, saving and restoring.

mod draining;
mod saving;
mod shapes;
mod timing;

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

/// As few and as small buffers as are accepted, since those deadlock soonest.
fn cramped(topology: &str, switching: Switching) -> Settings {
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
        buffer: if settings.gathers_packets() { 4 } else { 1 },
        ..settings
    }
}

/// Settings that between them use every part of the router.
fn variations(topology: &str, switching: Switching) -> [Settings; 4] {
    let cramped = cramped(topology, switching);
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
            ..cramped.clone()
        },
        Settings {
            central_queue,
            buffer: 5,
            hop_cycles: Some(2),
            flit_cycles: 2,
            ..cramped.clone()
        },
        cramped,
    ]
}

/// A packet's number and its flits.
type Label = (u32, u32);

/// Has every node send `each` packets at once, some of them broadcasts. Gives the deliveries that must follow.
fn flood(network: &mut Network<Label>, each: u32, random: &mut Random) -> Vec<(u32, Label)> {
    let (nodes, mut expected) = (network.settings.topology.nodes(), Vec::new());
    for number in 0..each * nodes {
        let (from, to, flits) = (number % nodes, random.below(nodes), 1 + random.below(4));
        if random.below(12) == 0 {
            let range = to..to + 1 + random.below(nodes - to);
            expected.extend(range.clone().map(|to| (to, (number, flits))));
            network.broadcast(from, range, flits, (number, flits));
        } else {
            expected.push((to, (number, flits)));
            network.send(from, to, flits, (number, flits));
        }
    }
    expected.sort_unstable();
    expected
}

/// Each delivery, with its cycle.
fn drain<P: Clone>(network: &mut Network<P>) -> Vec<(u64, u32, P)> {
    let (mut deliveries, start) = (Vec::new(), network.now);
    while !network.is_idle() {
        let now = network.now;
        assert!(
            now - start < 200_000,
            "deadlock under {:?}",
            network.settings
        );
        network.step(|to, payload| deliveries.push((now, to, payload)));
    }
    deliveries
}
