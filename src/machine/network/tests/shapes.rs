//! Topologies: their names, their wiring, their routes and their measures.

use super::*;
use crate::machine::network::measures::{searched_bisection, searched_distances};
use crate::machine::network::wiring::Wiring;
use crate::machine::network::{LinkStandard, Machine, Measures, Route, Topology, Traffic};

#[test]
fn closed_forms_agree_with_a_search_of_the_wiring() {
    let grids = [
        "1", "2", "7", "3x2", "3x3", "4x3", "5x2", "5x3", "2x2x2", "3x3x2", "4x1x4", "3x2x2",
    ];
    let grids = grids
        .iter()
        .flat_map(|size| [format!("mesh:{size}"), format!("torus:{size}")]);
    let others = [
        "hypercube:4",
        "bristled-cube:3",
        "tree:3^3",
        "fat-tree:3^3",
        "fat-tree:2^5",
        "crossbar:5",
    ];
    for name in grids.chain(others.map(str::to_owned)) {
        let settings = standard(&name);
        let shape = &settings.topology.shape;
        let measures = Measures::of(&settings).unwrap();
        let wiring = Wiring::new(shape);
        let searched = searched_distances(shape, &wiring);
        let pairs = f64::from(wiring.nodes * (wiring.nodes - 1)).max(1.0);
        assert_eq!(measures.diameter, searched.longest, "{name}");
        let mean = searched.sum as f64 / pairs;
        assert_eq!(measures.mean_distance, mean, "{name}");
        if let Some(bisection) = searched_bisection(shape, &wiring) {
            assert_eq!(measures.bisection, Some(bisection), "{name}");
        }
    }
}

#[test]
fn the_petersen_graph_has_its_known_measures() {
    let petersen = standard("edges:0-1,1-2,2-3,3-4,4-0,0-5,1-6,2-7,3-8,4-9,5-7,7-9,9-6,6-8,8-5");
    let expected = Measures {
        nodes: 10,
        switches: 10,
        diameter: 2,
        mean_distance: 15.0 / 9.0,
        bisection: Some(5),
    };
    assert_eq!(Measures::of(&petersen), Ok(expected));
}

#[test]
fn an_eight_port_omega_passes_4096_permutations_without_conflict() {
    let mut network = Network::new(&standard("omega:2^3")).unwrap();
    let mut passed = 0;
    for mut number in 0..40_320 {
        let mut unused: Vec<u32> = (0..8).collect();
        for from in 0..8 {
            let choices = unused.len();
            network.send(from, unused.remove(number % choices), 1, ());
            number /= choices;
        }
        // Where two packets want one link, one of them arrives late.
        let cycles = drain(&mut network);
        passed += usize::from(cycles[0] == cycles[7]);
    }
    assert_eq!(passed, 4096);
}

#[test]
fn an_omega_and_a_butterfly_differ_in_their_busiest_links() {
    let most_flows = |topology: &str, traffic: Traffic| {
        let settings = standard(topology);
        let mut network = Network::new(&settings).unwrap();
        for from in 0..64 {
            let to = traffic.destinations(from, &settings.topology, &mut Random(0));
            network.broadcast(from, to, 1, ());
        }
        drain(&mut network);
        network
            .usage()
            .links
            .iter()
            .map(|link| link.flits)
            .max()
            .unwrap()
    };
    let flows = |topology| {
        [Traffic::Transpose, Traffic::Complement].map(|traffic| most_flows(topology, traffic))
    };
    assert_eq!(flows("omega:2^6"), [8, 1]);
    assert_eq!(flows("butterfly:2^6"), [4, 2]);
}

#[test]
fn patterns_send_where_their_names_say() {
    let mesh = "mesh:8x8".parse().unwrap();
    let to = |name: &str| {
        name.parse::<Traffic>()
            .unwrap()
            .destinations(0b100_111, &mesh, &mut Random(0))
            .start
    };
    let patterns = [
        "transpose",
        "bitcomp",
        "bitrev",
        "shuffle",
        "tornado",
        "neighbor",
    ];
    assert_eq!(
        patterns.map(to),
        [
            0b111_100, 0b011_000, 0b111_001, 0b001_111, 0b111_010, 0b101_000
        ]
    );
}

#[test]
fn up_down_routes_never_climb_after_descending() {
    // Node 3 is the lowest, so the short way from 2 to 4 would go down and then up.
    let ring = standard("edges:0-1,1-2,2-3,3-4,4-5,5-0");
    assert_eq!(
        Route::between(&ring, 2, 4).unwrap().routers,
        [2, 1, 0, 5, 4]
    );
    assert_eq!(Route::between(&ring, 1, 3).unwrap().routers, [1, 2, 3]);
}

#[test]
fn an_edge_list_is_read_as_people_write_it_and_prints_as_itself() {
    for text in [
        "0 1\n1 2",
        "from,to\r\n0,1\r\n\r\n2,1\r\n1,0",
        "# two\n0 -- 1;\n1 -> 2 % last",
        "0 1 {}\n1-2",
        "0.0 1.0e+00\n1.0 2.0",
    ] {
        let topology = Topology::from_edge_list(text).unwrap();
        assert_eq!(topology.to_string(), "edges:0-1,1-2");
        assert_eq!("edges:0-1,1-2".parse(), Ok(topology));
    }
    for (text, words) in [
        ("", "no links"),
        ("1 2", "node 0 has no link"),
        ("0 1\n2 3", "no path joins"),
        ("0 1\n1 1", "line 2 (`1 1`) joins a node to itself"),
        ("0 1 2 3", "is not a link"),
        (",source,target\n0,1,2\n1,2,0", "line 2"),
        ("0 1 2\n1 0 2\n2 0 1", "neighbours"),
        ("0 -1", "is not a link"),
        ("#DIV/0!,1\n0,1", "line 1"),
        ("0 99999999999", "limit"),
    ] {
        assert!(
            Topology::from_edge_list(text).unwrap_err().contains(words),
            "{text}"
        );
    }
}

#[test]
fn sizes_past_the_limits_are_refused() {
    for name in [
        "mesh:99999x99999x99999",
        "hypercube:4000000000",
        "fat-tree:2^17",
        "crossbar:5000",
        "tree:9^99",
    ] {
        assert!(
            name.parse::<Topology>().unwrap_err().contains("too large"),
            "{name}"
        );
    }
    for name in [
        "mesh",
        "mesh:0x4",
        "ring:-3",
        "tree:1^3",
        "omega:2^0",
        "fat-tree:64",
    ] {
        assert!(
            name.parse::<Topology>()
                .unwrap_err()
                .contains("write it like"),
            "{name}"
        );
    }
}

#[test]
fn machines_and_links_are_found_by_name() {
    let shape = |name: &str, nodes| {
        Machine::named(name)
            .unwrap()
            .topology(nodes)
            .map(|topology| topology.to_string())
    };
    assert_eq!(shape("t3d", 128).unwrap(), "torus:8x4x4");
    assert_eq!(shape("paragon", 12).unwrap(), "mesh:4x3");
    assert_eq!(shape("origin", 64).unwrap(), "bristled-cube:5");
    assert_eq!(
        shape("cm5", 100).unwrap_err(),
        "this machine cannot have 100 nodes; the next size is 256"
    );
    let rate = |name| LinkStandard::named(name).map(|link| link.gbit_per_s);
    assert_eq!(rate("infiniband-qdr-4x"), Ok(32.0));
    assert_eq!(rate("Ethernet-10G"), Ok(10.0));
    assert!(rate("qsnet3").unwrap_err().contains("did you mean"));
    assert_eq!(LinkStandard::named("QsNet").unwrap().vcs, Some(2));
}
