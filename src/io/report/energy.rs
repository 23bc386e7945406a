//! Estimates the energy of a run: each counted event times its cost in the fabric's table `energy`.
//!
//! Only events cost energy here. Leakage and the clock are left out.

use crate::machine::config::Circuit;
use crate::sim::host::Observation;

/// The energy that one part of the machine spent.
pub struct EnergyPart {
    pub name: &'static str,
    pub picojoules: f64,
}

/// Returns the energy of each part of the machine. The sums are exact, in femtojoules (`_fj`).
pub fn estimate(circuit: &Circuit, observation: &Observation) -> Vec<EnergyPart> {
    let costs = circuit.fabric.energy;
    let mut operators = 0;
    let mut scratchpads = 0;
    let mut cache = 0;
    for (node, data) in &circuit.graph.nodes {
        let usage = &observation.nodes[node];
        operators += total_fj(usage.firings, costs.firing_fj(data.operator));
        if data.operator.accesses_scratchpad() {
            scratchpads += total_fj(usage.accesses, costs.scratchpad_fj);
        }
        if data.operator.accesses_main_memory() {
            cache += total_fj(usage.accesses, costs.cache_fj);
        }
    }
    let line_fj = u64::from(circuit.fabric.cache.line_bytes) * costs.memory_byte_fj;
    let memory = total_fj(observation.misses + observation.write_backs, line_fj);
    let part = |name, femtojoules: u128| EnergyPart {
        name,
        picojoules: femtojoules as f64 / 1e3,
    };
    vec![
        part("operators", operators),
        part("network", network_fj(circuit, observation)),
        part("scratchpads", scratchpads),
        part("cache", cache),
        part("memory", memory),
    ]
}

/// Returns the energy of the tokens on all channels and of the flits between tiles.
fn network_fj(circuit: &Circuit, observation: &Observation) -> u128 {
    let costs = circuit.fabric.energy;
    let token_fj = |hops: u32| costs.token_fj + u64::from(hops) * costs.hop_fj;
    let mut total = 0;
    for (from, sink) in circuit.graph.channels() {
        let tokens = observation.nodes[from.node].sent[usize::from(from.port)];
        total += total_fj(tokens, token_fj(circuit.link(sink).hops));
    }
    // A flit's hop to the next tile costs as much as a token's trip across a tile.
    let flit_fj = token_fj(circuit.fabric.tile_size().columns);
    total + total_fj(observation.flit_hops, flit_fj)
}

fn total_fj(events: u64, each_fj: u64) -> u128 {
    u128::from(events) * u128::from(each_fj)
}
