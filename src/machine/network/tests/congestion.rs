//! Congestion control frees the traffic that a hot node blocks, and a slowed flow recovers.

use super::*;

fn controlled(topology: &str) -> Settings {
    Settings {
        congestion_control: true,
        ..standard(topology)
    }
}

#[test]
fn the_other_traffic_gets_past_a_hot_node() {
    let others = |settings| {
        measure(&settings, Traffic::Hotspot, 0.5)
            .accepted_others
            .unwrap()
    };
    // The hot node takes one flit a cycle, and is sent 0.114 of all traffic. If the rest waits
    // behind that, each of the 64 nodes gets (1 - 0.114) / 0.114 / 64 = 0.121 through.
    assert!((others(standard("fat-tree:4^3")) - 0.121).abs() < 0.01);
    // It offers 0.5 * (1 - 0.114) = 0.443.
    assert!(others(controlled("fat-tree:4^3")) > 0.4);
}

/// Nearly all of the hot node's packets come over one link, so only one input of its router fills.
#[test]
fn a_hot_node_in_the_corner_of_a_mesh_is_found_too() {
    let point = measure(&controlled("mesh:8x8"), Traffic::Hotspot, 0.25);
    assert!(
        point.accepted_others.unwrap() > 1.5 * 0.121,
        "{:?}",
        point.accepted_others
    );
}

#[test]
fn traffic_that_the_network_can_carry_is_not_slowed() {
    for (topology, load) in [
        ("mesh:4x4", 0.4),
        ("fat-tree:4^3", 0.5),
        ("crossbar:64", 0.5),
    ] {
        let latency = |settings| measure(&settings, Traffic::Uniform, load).latency.unwrap();
        let ratio = latency(controlled(topology)) / latency(standard(topology));
        assert!(ratio < 1.02, "{topology}: {ratio}");
    }
}

/// Returns the cycle by which each of the `sources` has sent 500 packets to node 0.
fn cycles_of_flows(settings: &Settings, sources: &[u32]) -> u64 {
    let mut network = Network::new(settings).unwrap();
    for &from in sources.iter().cycle().take(500 * sources.len()) {
        network.send(from, 0, 4, ());
    }
    drain(&mut network).pop().unwrap()
}

#[test]
fn a_lone_flow_is_not_slowed() {
    for mut settings in all_variations("line:3") {
        let cycles = [false, true].map(|congestion_control| {
            settings.congestion_control = congestion_control;
            cycles_of_flows(&settings, &[2])
        });
        assert_eq!(cycles[0], cycles[1], "{settings:?}");
    }
}

#[test]
fn two_flows_keep_their_link_busy_however_large_the_network_is() {
    for topology in ["crossbar:4", "crossbar:256"] {
        // The link into node 0 needs 4,000 cycles for their flits.
        let cycles = cycles_of_flows(&controlled(topology), &[1, 2]);
        assert!(cycles < 5000, "{topology}: {cycles}");
    }
}

#[test]
fn a_slowed_flow_recovers_over_time() {
    let cycles_after_a_rest = |rest| {
        let mut network = Network::new(&controlled("crossbar:16")).unwrap();
        for number in 0..800 {
            network.send(number % 16, 0, 4, ());
        }
        assert_eq!(drain(&mut network).len(), 800);
        assert_eq!(network.usage().packets, 800);
        network.skip_idle_cycles(rest);
        let start = network.now();
        for _ in 0..10 {
            network.send(1, 0, 4, ());
        }
        drain(&mut network).pop().unwrap() - start
    };
    // Forty flits, one after another, through one router.
    let at_full_rate = 5 + 2 + 39;
    assert!(cycles_after_a_rest(0) > 2 * at_full_rate);
    assert_eq!(cycles_after_a_rest(10_000), at_full_rate);
}
