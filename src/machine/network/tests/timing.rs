//! Cycles and throughputs, against BookSim's rules and the results of queueing theory.

use super::*;
use crate::machine::network::{Experiment, LoadPoint, Traffic};

fn latency(settings: &Settings, from: u32, to: u32, flits: u32) -> u64 {
    let mut network = Network::new(settings).unwrap();
    network.send(from, to, flits, ());
    drain(&mut network)[0]
}

fn loaded(settings: &Settings, traffic: Traffic, load: f64) -> LoadPoint {
    Experiment {
        traffic,
        warmup_cycles: 500,
        window_cycles: 3000,
    }
    .run(settings, load)
    .unwrap()
}

#[test]
fn a_hop_takes_five_cycles_or_three() {
    for (to, routers, flits) in [(0, 1, 4), (1, 2, 1), (63, 15, 4)] {
        let mesh = standard("mesh:8x8");
        let fast = Settings {
            router: Router::Fast,
            ..mesh.clone()
        };
        let body = u64::from(flits - 1);
        assert_eq!(latency(&mesh, 0, to, flits), 5 * routers + 2 + body);
        assert_eq!(latency(&fast, 0, to, flits), 3 * routers + 2 + body);
    }
}

#[test]
fn the_estimate_is_exact_on_an_idle_network() {
    for switching in SWITCHING {
        for (topology, hop_cycles, flit_cycles) in
            [("torus:4x4", None, 1), ("fat-tree:4^2", Some(7), 3)]
        {
            let settings = Settings {
                switching,
                hop_cycles,
                flit_cycles,
                ..standard(topology)
            };
            let network = Network::<()>::new(&settings).unwrap();
            for (to, flits) in [(0, 1), (1, 3), (10, 1), (10, 4)] {
                assert_eq!(
                    u64::from(network.idle_latency(0, to, flits)),
                    latency(&settings, 0, to, flits),
                    "{settings:?}"
                );
            }
        }
    }
}

#[test]
fn the_credit_loop_is_five_cycles() {
    for buffer in [1, 2, 4, 5] {
        let settings = Settings {
            vcs: 1,
            buffer,
            longest_packet: 2000,
            ..standard("line:3")
        };
        let cycles = latency(&settings, 0, 2, 2000) - latency(&settings, 0, 2, 1000);
        assert_eq!(cycles, 1000 * 5 / u64::from(buffer));
    }
}

#[test]
fn one_virtual_channel_carries_four_flits_in_six_cycles() {
    let mut network = Network::new(&Settings {
        vcs: 1,
        ..standard("crossbar:2")
    })
    .unwrap();
    for _ in 0..10 {
        network.send(0, 1, 4, ());
    }
    let cycles = drain(&mut network);
    assert!(cycles.windows(2).all(|pair| pair[1] - pair[0] == 6));
}

fn single_queue(topology: &str) -> Settings {
    Settings {
        router: Router::Fast,
        vcs: 1,
        longest_packet: 1,
        ..standard(topology)
    }
}

/// Karol, Hluchyj and Morgan's limits: 0.75 with two ports, 0.618 with eight, and 2 - √2 with many.
#[test]
fn head_of_line_blocking_saturates_a_crossbar_near_0_59() {
    for (topology, limit) in [
        ("crossbar:64", 0.59),
        ("crossbar:8", 0.618),
        ("crossbar:2", 0.75),
    ] {
        let point = loaded(&single_queue(topology), Traffic::Uniform, 1.0);
        assert!(
            point.is_saturated() && (point.accepted - limit).abs() < 0.012,
            "{topology}: {}",
            point.accepted
        );
    }
    let is_saturated =
        |load| loaded(&single_queue("crossbar:64"), Traffic::Uniform, load).is_saturated();
    assert_eq!([0.56, 0.62].map(is_saturated), [false, true]);
}

/// With queues at the outputs, a packet waits (n - 1) / n × p / 2(1 - p) cycles.
#[test]
fn a_central_queue_behaves_as_queues_at_the_outputs() {
    let point = loaded(
        &Settings {
            central_queue: 512,
            ..single_queue("crossbar:16")
        },
        Traffic::Uniform,
        0.8,
    );
    let idle_latency = 5.0;
    let waited = point.latency.unwrap() - idle_latency;
    let expected = 15.0 / 16.0 * 0.8 / 0.4;
    assert!(
        !point.is_saturated() && (waited / expected - 1.0).abs() < 0.1,
        "{waited}"
    );
}

#[test]
fn a_bus_carries_one_flit_a_cycle() {
    let point = loaded(&standard("bus:8"), Traffic::Uniform, 0.5);
    assert!(
        (point.accepted - 1.0 / 8.0).abs() < 0.002,
        "{}",
        point.accepted
    );
    assert_eq!(point.growing_queues, 8);
}

#[test]
fn adaptive_routing_shortens_the_way_through_a_busy_fat_tree() {
    let latency = |routing| {
        loaded(
            &Settings {
                routing,
                ..standard("fat-tree:4^3")
            },
            Traffic::Complement,
            0.6,
        )
        .latency
    };
    assert!(latency(Routing::Adaptive).unwrap() < 0.9 * latency(Routing::Oblivious).unwrap());
}
