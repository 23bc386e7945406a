//! Nested networks: their names, their routes through gateways, and the traffic of each level.

use super::*;
use crate::machine::network::{Measures, Topology};

#[test]
fn a_packet_leaves_its_group_by_the_gateway() {
    let routers = |topology, from, to| Route::between(&standard(topology), from, to).unwrap();
    // The crossbars are routers 0 to 3, and the mesh is routers 4 to 7.
    assert_eq!(routers("mesh:2x2/crossbar:4", 1, 2).routers, [0]);
    assert_eq!(
        routers("mesh:2x2/crossbar:4", 1, 14).routers,
        [0, 4, 5, 7, 3]
    );
    // The gateways are beside nodes 0 and 3.
    assert_eq!(routers("bus:2/line:3", 2, 5).routers, [2, 1, 0, 6, 3, 4, 5]);
}

#[test]
fn distances_count_the_links_of_every_level() {
    let measures = Measures::of(&standard("mesh:2x2/crossbar:4")).unwrap();
    assert_eq!((measures.nodes, measures.switches), (16, 8));
    // Three nodes are 2 links away, eight are 5 away, and four are 6 away.
    assert_eq!(measures.diameter, 6);
    assert_eq!(measures.mean_distance, 70.0 / 15.0);
}

#[test]
fn each_level_counts_its_own_traffic() {
    let mut network = Network::new(&standard("mesh:2x2/crossbar:4")).unwrap();
    network.send(1, 2, 4, ());
    network.send(1, 14, 1, ());
    drain(&mut network);
    let levels = network.usage().levels;
    let counts = |depth: usize| {
        (
            &*levels[depth].name,
            levels[depth].flits,
            levels[depth].flit_hops,
        )
    };
    assert_eq!(counts(0), ("mesh:2x2", 1, 3));
    assert_eq!(counts(1), ("crossbar:4", 5, 6));
}

#[test]
fn each_bus_has_an_arbiter_of_its_own() {
    let last_arrival = |pairs: &[(u32, u32)]| {
        let mut network = Network::new(&standard("crossbar:2/bus:4")).unwrap();
        for &(from, to) in pairs {
            network.send(from, to, 4, ());
        }
        drain(&mut network).pop().unwrap()
    };
    let alone = last_arrival(&[(0, 1)]);
    assert_eq!(last_arrival(&[(0, 1), (4, 5)]), alone);
    assert_eq!(last_arrival(&[(0, 1), (2, 3)]), alone + 4);
}

#[test]
fn a_file_takes_all_the_rest_of_a_name() {
    let name = "line:2/file:links/file:3.txt";
    assert_eq!(Topology::file_in(name), Some("links/file:3.txt"));
    let topology = Topology::with_file(name, "0 1\n1 2").unwrap();
    assert_eq!(topology.to_string(), "line:2/edges:0-1,1-2");
    assert_eq!(topology.group_sizes(), [3]);
}

#[test]
fn wrong_nests_are_refused() {
    for (name, words) in [
        ("mesh:2x2/", "each side"),
        ("mesh:2x2/crosbar:4", "did you mean"),
        ("mesh:64x64/bus:2", "too large"),
        ("hypercube:16/hypercube:16/hypercube:16", "too large"),
        (&["bus:1"; 9].join("/"), "8 levels"),
    ] {
        assert!(
            name.parse::<Topology>().unwrap_err().contains(words),
            "{name}"
        );
    }
    let one_class = Settings {
        vcs: 1,
        ..standard("line:2/mesh:2x2")
    };
    assert!(one_class.validate().unwrap_err().contains("deadlock"));
}
