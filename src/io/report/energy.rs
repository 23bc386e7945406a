//! Estimates the energy of a run: each counted event times its cost in the fabric's table `energy`.
//!
//! Only events cost energy here. Leakage and the clock are left out.

use crate::machine::config::Circuit;
use crate::sim::host::Observation;

/// Returns the picojoules that each part of the machine spent, with the part's name.
pub fn estimate(circuit: &Circuit, observation: &Observation) -> [(&'static str, f64); 5] {
    let costs = circuit.fabric.energy;
    let mut operators = 0;
    let mut scratchpads = 0;
    let mut cache = 0;
    for (node, data) in &circuit.graph.nodes {
        let firings = observation.nodes[node].firings;
        operators += total_fj(firings, costs.firing_fj(data.operator));
        if data.operator.accesses_scratchpad() {
            scratchpads += total_fj(firings, costs.scratchpad_fj);
        }
        if data.operator.accesses_main_memory() {
            cache += total_fj(firings, costs.cache_fj);
        }
    }
    let line_fj = u64::from(circuit.fabric.cache.line_bytes) * costs.memory_byte_fj;
    let memory = total_fj(observation.misses, line_fj);
    [
        ("operators", picojoules(operators)),
        ("network", picojoules(network_fj(circuit, observation))),
        ("scratchpads", picojoules(scratchpads)),
        ("cache", picojoules(cache)),
        ("memory", picojoules(memory)),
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

fn picojoules(femtojoules: u128) -> f64 {
    femtojoules as f64 / 1e3
}
