//! An overloaded network drains, and delivers each packet once and whole.

use super::*;
use crate::machine::network::Edge;
use crate::machine::network::wiring::End;

const TOPOLOGIES: [&str; 17] = [
    "line:6",
    "ring:3",
    "ring:8",
    "ring:7",
    "mesh:4x3",
    "torus:4x5",
    "torus:4x2x3",
    "hypercube:4",
    "bristled-cube:2",
    "tree:2^3",
    "fat-tree:4^2",
    "fat-tree:2^4",
    "omega:2^4",
    "butterfly:3^2",
    "crossbar:9",
    "bus:5",
    "edges:0-1,1-2,2-3,3-4,4-5,5-6,6-0,1-7,7-8,8-4,8-9",
];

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
            assert_eq!(carried, u64::from(flits), "{settings:?}");
        }
    }
    assert!(network.has_all_slots_free(), "{settings:?}");
}

fn edges(pairs: &[(u32, u32)]) -> Vec<Edge> {
    pairs.iter().map(|&(a, b)| Edge::new(a, b)).collect()
}

#[test]
fn every_topology_drains_under_every_switching_method() {
    for settings in TOPOLOGIES.into_iter().flat_map(all_variations) {
        overload(&settings);
    }
}

#[test]
fn networks_with_failed_links_drain() {
    let cases = [
        ("ring:8", edges(&[(3, 4)])),
        ("mesh:4x4", edges(&[(5, 6), (9, 5), (0, 1)])),
        ("torus:4x4", edges(&[(0, 3), (6, 10)])),
        ("hypercube:4", edges(&[(0, 1), (0, 2), (0, 4)])),
        ("fat-tree:4^2", edges(&[(0, 4), (1, 5)])),
        // Switches 0 and 1 are left with no root in common.
        ("fat-tree:4^2", edges(&[(0, 4), (0, 5), (1, 6), (1, 7)])),
    ];
    for (topology, failed_links) in cases {
        for settings in all_variations(topology) {
            overload(&Settings {
                failed_links: failed_links.clone(),
                vcs: 1,
                ..settings
            });
        }
    }
}

#[test]
fn a_three_cube_survives_any_two_failures_but_not_every_three() {
    let links: Vec<Edge> = (0..8)
        .flat_map(|a| [1, 2, 4].map(|bit| Edge::new(a, a ^ bit)))
        .filter(|edge| edge.a < edge.b)
        .collect();
    let without = |failed_links| Settings {
        failed_links,
        ..minimal("hypercube:3", Switching::Wormhole)
    };
    for (index, &first) in links.iter().enumerate() {
        for &second in &links[..index] {
            overload(&without(vec![first, second]));
        }
    }
    let node_cut_off = without(edges(&[(7, 6), (7, 5), (7, 3)]));
    assert_eq!(
        node_cut_off.validate().unwrap_err(),
        "without the failed links, no path joins nodes 0 and 7"
    );
}

#[test]
fn what_could_deadlock_is_refused() {
    for switching in SWITCHING {
        let one_vc = Settings {
            vcs: 1,
            switching,
            ..standard("torus:4x4")
        };
        assert!(one_vc.validate().unwrap_err().contains("dateline"));
    }
    for switching in [Switching::CutThrough, Switching::StoreAndForward] {
        let short_buffers = Settings {
            buffer: 3,
            switching,
            ..standard("line:2")
        };
        assert!(short_buffers.validate().unwrap_err().contains("deadlock"));
    }
}

#[test]
fn a_tree_carries_a_broadcast_once_on_each_link() {
    let mut network = Network::new(&standard("fat-tree:4^3")).unwrap();
    network.broadcast(5, 0..64, 4, ());
    assert_eq!(drain(&mut network).len(), 64);
    // Three links up to a root, and 4, 16 and 64 down.
    let used: Vec<u64> = network
        .usage()
        .links
        .iter()
        .map(|link| link.flits)
        .filter(|&flits| flits > 0)
        .collect();
    assert_eq!(used, [4; 3 + 4 + 16 + 64]);
}
