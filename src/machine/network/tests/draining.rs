//! An overloaded network drains, and delivers each packet once and whole.

use super::*;

const TOPOLOGIES: [&str; 25] = [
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
    "mesh:2x2/crossbar:4",
    "ring:4/mesh:2x2",
    "line:2/torus:4x2",
    "bus:3/bus:3",
    "omega:2^2/butterfly:2^2",
    "fat-tree:2^2/tree:2^2",
    "hypercube:2/line:2/fat-tree:2^2",
    "edges:0-1,1-2,2-0/edges:0-1,1-2,2-3,3-0",
];

#[test]
fn every_topology_drains_under_every_switching_method() {
    for settings in TOPOLOGIES.into_iter().flat_map(all_variations) {
        overload(&settings);
    }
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
