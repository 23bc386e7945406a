//! Source routes, adaptive routes, the channels of replies, and the order that all routes follow.

use std::collections::{BTreeMap, BTreeSet};

use super::*;
use crate::machine::network::Fallback;
use crate::machine::network::routing::{Address, Direction, Routes, Tag};

fn adaptive(topology: &str) -> Settings {
    Settings {
        routing: Routing::Adaptive,
        ..standard(topology)
    }
}

/// Whether the oblivious routes make some virtual channels wait for each other in a cycle.
fn has_dependency_cycle(settings: &Settings) -> bool {
    let routes = Routes::new(settings).unwrap();
    let nodes = settings.topology.nodes();
    let mut waits_for: BTreeMap<(u32, u32), BTreeSet<(u32, u32)>> = BTreeMap::new();
    for trial in 0..8 * nodes * nodes {
        let seed = Random(trial.into()).next();
        let address = Address::unicast(trial % nodes, trial / nodes % nodes, seed);
        let hops = routes.hops_after(address.from, &address);
        let lowest_vc = |index: usize| {
            let hop = hops[index];
            let vcs = routes.oblivious_vcs(hop.link, hop.class, Direction::Request);
            (hop.link, vcs.trailing_zeros())
        };
        for index in 1..hops.len() {
            let waiting = waits_for.entry(lowest_vc(index - 1)).or_default();
            waiting.insert(lowest_vc(index));
        }
    }
    // Take away the channels that wait for none, until only cycles are left.
    loop {
        let waiting: BTreeSet<(u32, u32)> = waits_for.keys().copied().collect();
        waits_for.retain(|_, awaited| !awaited.is_disjoint(&waiting));
        if waits_for.len() == waiting.len() {
            return !waits_for.is_empty();
        }
    }
}

#[test]
fn no_virtual_channels_wait_for_each_other_in_a_cycle() {
    let cases = [
        ("torus:5x4", edges(&[(0, 4), (6, 7), (6, 11), (12, 13)])),
        ("mesh:4x4", edges(&[(5, 6), (5, 9), (10, 11), (0, 1)])),
        ("hypercube:4", edges(&[(0, 1), (0, 2), (0, 8), (3, 7)])),
        ("fat-tree:2^4", edges(&[(0, 8), (3, 11), (9, 17)])),
        ("ring:4/torus:4x2", edges(&[(0, 1), (32, 33)])),
        ("ring:4/line:2/mesh:2x2", edges(&[(4, 6)])),
    ];
    for (topology, failed_links) in cases {
        for count in 0..=failed_links.len() {
            let settings = Settings {
                failed_links: failed_links[..count].to_vec(),
                vcs: 16,
                ..standard(topology)
            };
            assert_eq!(settings.fallbacks().unwrap(), []);
            assert!(!has_dependency_cycle(&settings), "{settings:?}");
        }
    }
}

#[test]
fn a_switch_obeys_its_tag_whatever_the_destination() {
    let mut network = Network::new(&standard("fat-tree:4^2")).unwrap();
    network.send(0, 15, 1, ());
    network.step(|_, ()| {});
    // Up to the third root, down to the second leaf switch, and out to its last node, which is 7.
    let ports = [6, 1, 3];
    network.replace_tags(ports.map(|port| Tag::Port { port, class: 0 }));
    drain(&mut network);
    let mut used = network.usage().links;
    used.retain(|link| link.flits > 0);
    let names: Vec<String> = used.into_iter().map(|link| link.name).collect();
    assert_eq!(names, ["node 0 → 0", "0 → 6", "1 → node 7", "6 → 1"]);
}

#[test]
fn adaptive_routing_carries_twice_the_transposed_load_of_dimension_order() {
    // Under dimension order, seven sources share one link, so none can have more than 1/7 of it.
    let is_saturated = |settings, load| measure(&settings, Traffic::Transpose, load).is_saturated();
    assert!(is_saturated(standard("mesh:8x8"), 0.2));
    assert!(!is_saturated(adaptive("mesh:8x8"), 2.0 / 7.0));
}

#[test]
fn adaptive_routes_are_as_short_as_oblivious_ones() {
    for topology in ["mesh:4x4", "torus:4x4", "hypercube:4", "mesh:2x2/mesh:2x2"] {
        let flit_hops = |settings| {
            let mut network = Network::new(&settings).unwrap();
            flood(&mut network, 20, &mut Random(5));
            drain(&mut network);
            network.usage()
        };
        let oblivious = flit_hops(standard(topology));
        let adaptive = flit_hops(adaptive(topology));
        assert_eq!(adaptive.flit_hops, oblivious.flit_hops, "{topology}");
        assert_ne!(adaptive.links, oblivious.links, "{topology}");
    }
}

#[test]
fn a_reply_passes_the_requests_that_block_its_way() {
    let cycles_of_reply = |separates_replies| {
        let settings = Settings {
            separates_replies,
            vcs: 2,
            ..standard("line:4")
        };
        let mut network = Network::new(&settings).unwrap();
        for number in 0..400 {
            network.send(number % 4, 3, 4, Direction::Request);
        }
        for _ in 0..100 {
            network.step(|_, _| {});
        }
        network.send_reply(0, 3, 1, Direction::Reply);
        let mut has_arrived = false;
        while !has_arrived {
            network.step(|_, direction| has_arrived |= direction == Direction::Reply);
        }
        network.now() - 100
    };
    // On an idle network it takes 22 cycles to pass four routers.
    assert!(cycles_of_reply(true) < 30);
    assert!(cycles_of_reply(false) > 100);
}

#[test]
fn what_the_virtual_channels_do_not_allow_is_reported() {
    let fallbacks = |topology, vcs, separates_replies| {
        let settings = Settings {
            vcs,
            separates_replies,
            ..adaptive(topology)
        };
        settings.fallbacks().unwrap()
    };
    let oblivious = |needed_vcs| Fallback::ObliviousRouting { needed_vcs };
    let shared = |needed_vcs| Fallback::SharedChannels { needed_vcs };
    assert_eq!(fallbacks("mesh:4x4", 2, false), []);
    assert_eq!(fallbacks("mesh:4x4", 1, false), [oblivious(2)]);
    assert_eq!(fallbacks("torus:4x4", 2, false), [oblivious(3)]);
    assert_eq!(fallbacks("torus:4x4", 4, true), [oblivious(6)]);
    assert_eq!(fallbacks("torus:4x4", 3, true), [shared(4)]);
    assert_eq!(fallbacks("fat-tree:4^2", 1, false), []);
    for topology in [
        "ring:8",
        "omega:2^3",
        "tree:2^3",
        "crossbar:8",
        "edges:0-1,1-2",
    ] {
        assert_eq!(fallbacks(topology, 4, false), [Fallback::NoChoiceOfWay]);
    }
}
