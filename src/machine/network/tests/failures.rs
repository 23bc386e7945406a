//! Networks with failed links keep their other routes and most of their speed, and still drain.

use super::*;
use crate::machine::network::Fallback;
use crate::machine::network::wiring::Wiring;

fn without(topology: &str, failed_links: &[Edge]) -> Settings {
    Settings {
        failed_links: failed_links.to_vec(),
        ..standard(topology)
    }
}

/// Lists each pair of routers that a link joins, once.
fn all_edges(topology: &str) -> Vec<Edge> {
    let wiring = Wiring::new(&standard(topology).topology.shape);
    let edges_of = |a| wiring.neighbours(a).map(move |b| Edge::new(a, b));
    let both_ways = (0..wiring.routers).flat_map(edges_of);
    both_ways.filter(|edge| edge.a < edge.b).collect()
}

fn passes(routers: &[u32], edge: Edge) -> bool {
    let mut hops = routers.windows(2);
    hops.any(|hop| edge.opposite(hop[0]) == Some(hop[1]))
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
        ("edges:0-1,1-2,2-3,3-4,4-0,1-3", edges(&[(1, 2)])),
        ("mesh:2x2/mesh:2x2", edges(&[(0, 1), (16, 18)])),
    ];
    for (topology, failed_links) in cases {
        for settings in all_variations(topology) {
            // One virtual channel allows no detour, and eight allow them all.
            for vcs in [1, 4, 8] {
                overload(&Settings {
                    failed_links: failed_links.clone(),
                    vcs,
                    ..settings.clone()
                });
            }
        }
    }
}

#[test]
fn a_three_cube_survives_any_two_failures_but_not_every_three() {
    let links = all_edges("hypercube:3");
    for (index, &first) in links.iter().enumerate() {
        for &second in &links[..index] {
            for vcs in 1..=3 {
                overload(&Settings {
                    failed_links: vec![first, second],
                    vcs,
                    ..minimal("hypercube:3", Switching::Wormhole)
                });
            }
        }
    }
    let node_cut_off = without("hypercube:3", &edges(&[(7, 6), (7, 5), (7, 3)]));
    assert_eq!(
        node_cut_off.validate().unwrap_err(),
        "without the failed links, no path joins nodes 0 and 7"
    );
}

#[test]
fn a_five_cube_survives_four_failures_that_lie_close_together() {
    let mut near_corner = all_edges("hypercube:5");
    near_corner.retain(|edge| edge.a < 2);
    let mut random = Random(3);
    for _ in 0..20 {
        let any_edge = |_| near_corner[random.below(near_corner.len() as u32) as usize];
        let failed_links: Vec<Edge> = (0..4).map(any_edge).collect();
        for routing in [Routing::Oblivious, Routing::Adaptive] {
            overload(&Settings {
                routing,
                buffer: 2,
                ..without("hypercube:5", &failed_links)
            });
        }
    }
}

#[test]
fn only_the_routes_that_used_a_failed_link_change() {
    let topologies = [
        "torus:4x4",
        "mesh:3x3",
        "hypercube:3",
        "fat-tree:2^3",
        "edges:0-1,1-2,2-3,3-4,4-0,1-3",
    ];
    for topology in topologies {
        let intact = standard(topology);
        let nodes = intact.topology.nodes();
        for failed in all_edges(topology) {
            let damaged = without(topology, &[failed]);
            for pair in 0..nodes * nodes {
                let route = |settings| Route::between(settings, pair / nodes, pair % nodes);
                let before = route(&intact).unwrap().routers;
                let after = route(&damaged).unwrap().routers;
                assert!(!passes(&after, failed), "{topology} {after:?}");
                assert_eq!(before.last(), after.last());
                assert_eq!(before == after, !passes(&before, failed), "{topology}");
            }
        }
    }
}

#[test]
fn a_detour_has_no_loop() {
    let route = |topology, failed: (u32, u32), from, to| {
        let settings = without(topology, &edges(&[failed]));
        Route::between(&settings, from, to).unwrap().routers
    };
    assert_eq!(route("hypercube:2", (1, 3), 0, 3), [0, 2, 3]);
    assert_eq!(route("ring:6", (1, 2), 0, 2), [0, 5, 4, 3, 2]);
    assert_eq!(route("mesh:4x2", (1, 2), 0, 3), [0, 1, 5, 6, 2, 3]);
}

#[test]
fn one_failed_link_leaves_most_of_the_throughput() {
    // BookSim accepts these loads on the intact networks.
    let cases = [
        ("hypercube:6", 0.917, (0, 1)),
        ("torus:8x8", 0.514, (0, 7)),
        ("torus:8x8", 0.514, (27, 35)),
    ];
    for (topology, intact, failed) in cases {
        let point = measure(&without(topology, &edges(&[failed])), Traffic::Uniform, 1.0);
        assert!(
            point.accepted > 0.8 * intact,
            "{topology}: {}",
            point.accepted
        );
    }
}

#[test]
fn too_few_virtual_channels_for_a_detour_are_reported() {
    let fallbacks = |vcs| {
        let settings = without("torus:4x4", &edges(&[(0, 1)]));
        Settings { vcs, ..settings }.fallbacks().unwrap()
    };
    assert_eq!(fallbacks(3), [Fallback::UpDownRoutes]);
    assert_eq!(fallbacks(4), []);
}

#[test]
fn a_broken_ring_is_a_line() {
    let broken = without("ring:16", &edges(&[(15, 0)]));
    assert_eq!(broken.fallbacks().unwrap(), []);
    let accepted = |settings| measure(&settings, Traffic::Uniform, 1.0).accepted;
    assert_eq!(accepted(broken), accepted(standard("line:16")));
}
