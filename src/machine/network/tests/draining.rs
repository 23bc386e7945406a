//! An overloaded network drains, and delivers each packet once and whole.

use super::*;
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
    let mut delivered: Vec<_> = drain(&mut network)
        .into_iter()
        .map(|(_, to, label)| (to, label))
        .collect();
    delivered.sort_unstable();
    assert!(delivered == expected, "{settings:?}");
    // Whole: the link into each node carried just the flits of that node's packets.
    for (link, ends) in (0..).zip(&network.routes.wiring.links) {
        if let End::Node(node) = ends.to {
            let own = expected.iter().filter(|&&(to, _)| to == node);
            let flits: u32 = own.map(|(_, (_, flits))| flits + settings.probes()).sum();
            assert_eq!(
                network.channels[link].carried,
                u64::from(flits),
                "{settings:?}"
            );
        }
    }
    assert!(
        network
            .credits
            .0
            .iter()
            .all(|&credits| credits == network.timing.depth)
    );
    assert!(network.lanes.0.iter().all(|lane| lane.flits == 0));
    assert!(network.central_flits.0.iter().all(|&flits| flits == 0));
}

#[test]
fn every_topology_drains_under_every_switching_method() {
    for topology in TOPOLOGIES {
        SWITCHING
            .iter()
            .flat_map(|&switching| variations(topology, switching))
            .for_each(|settings| overload(&settings));
    }
}

#[test]
fn networks_with_failed_links_drain() {
    let cases: [(&str, &[(u32, u32)]); 6] = [
        ("ring:8", &[(3, 4)]),
        ("mesh:4x4", &[(5, 6), (9, 5), (0, 1)]),
        ("torus:4x4", &[(0, 3), (6, 10)]),
        ("hypercube:4", &[(0, 1), (0, 2), (0, 4)]),
        ("fat-tree:4^2", &[(0, 4), (1, 5)]),
        // Switches 0 and 1 are left with no root in common.
        ("fat-tree:4^2", &[(0, 4), (0, 5), (1, 6), (1, 7)]),
    ];
    for (topology, failed) in cases {
        for settings in SWITCHING
            .iter()
            .flat_map(|&switching| variations(topology, switching))
        {
            overload(&Settings {
                failed_links: failed.to_vec(),
                vcs: 1,
                ..settings
            });
        }
    }
}

#[test]
fn a_three_cube_survives_any_two_failures_but_not_every_three() {
    let links: Vec<(u32, u32)> = (0..8)
        .flat_map(|a| [1, 2, 4].map(|bit| (a, a ^ bit)))
        .filter(|(a, b)| a < b)
        .collect();
    let without = |failed: &[(u32, u32)]| Settings {
        failed_links: failed.to_vec(),
        ..cramped("hypercube:3", Switching::Wormhole)
    };
    for (at, &first) in links.iter().enumerate() {
        links[..at]
            .iter()
            .for_each(|&second| overload(&without(&[first, second])));
    }
    let refusal = without(&[(7, 6), (7, 5), (7, 3)]).validate().unwrap_err();
    assert_eq!(
        refusal,
        "without the failed links, no path joins nodes 0 and 7"
    );
}

#[test]
fn what_could_deadlock_is_refused() {
    for switching in SWITCHING {
        assert!(
            Settings {
                vcs: 1,
                switching,
                ..standard("torus:4x4")
            }
            .validate()
            .unwrap_err()
            .contains("dateline")
        );
    }
    for switching in [Switching::CutThrough, Switching::StoreAndForward] {
        assert!(
            Settings {
                buffer: 3,
                switching,
                ..standard("line:2")
            }
            .validate()
            .unwrap_err()
            .contains("deadlock")
        );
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
