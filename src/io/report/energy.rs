//! Estimates the energy of a run: each counted event times its cost in the fabric's table `energy`.
//!
//! Only events cost energy here. Leakage, the clock and the first configuration are left out.

use crate::machine::config::{Circuit, Executable};
use crate::machine::fabric::Fabric;
use crate::sim::host::{Observation, PhaseObservation};

/// The energy that one part of the machine spent.
pub struct EnergyPart {
    pub name: &'static str,
    pub picojoules: f64,
}

/// A configuration is read and carried in words of so many bits.
const CONFIGURATION_WORD_BITS: u128 = 64;

/// Returns the energy of each part of the machine. The sums are exact, in femtojoules (`_fj`).
pub fn estimate(executable: &Executable, observation: &Observation) -> Vec<EnergyPart> {
    let fabric = &executable.first().fabric;
    let costs = fabric.energy;
    let mut operators = 0;
    let mut scratchpads = 0;
    let mut cache = 0;
    // A flit's hop to the next tile costs as much as a token's trip across a tile.
    let across_tile_fj = token_fj(fabric, fabric.tile_size().columns);
    let mut network = total_fj(observation.flit_hops, across_tile_fj);
    for (circuit, observed) in executable.circuits().zip(observation.phases.values()) {
        network += channels_fj(circuit, observed);
        for (node, data) in &circuit.graph.nodes {
            let usage = &observed.nodes[node];
            operators += total_fj(usage.firings, costs.firing_fj(data.operator));
            if data.operator.accesses_scratchpad() {
                scratchpads += total_fj(usage.accesses, costs.scratchpad_fj);
            }
            if data.operator.accesses_main_memory() {
                cache += total_fj(usage.accesses, costs.cache_fj);
            }
        }
    }
    let line_fj = u64::from(fabric.cache.line_bytes) * costs.memory_byte_fj;
    let memory = total_fj(observation.misses + observation.write_backs, line_fj);
    let part = |name, femtojoules: u128| EnergyPart {
        name,
        picojoules: femtojoules as f64 / 1e3,
    };
    let mut parts = vec![
        part("operators", operators),
        part("network", network),
        part("scratchpads", scratchpads),
        part("cache", cache),
        part("memory", memory),
    ];
    if executable.is_phased() {
        // Each word is read as from the cache, and then crosses a tile.
        let word_fj = total_fj(observation.reconfiguring, costs.cache_fj + across_tile_fj);
        let bits_per_cycle = u128::from(fabric.configuration.bits_per_cycle);
        let reconfiguration = word_fj * bits_per_cycle / CONFIGURATION_WORD_BITS;
        parts.push(part("reconfiguration", reconfiguration));
    }
    parts
}

/// Returns the energy of the tokens on all channels of a phase.
fn channels_fj(circuit: &Circuit, observed: &PhaseObservation) -> u128 {
    let mut total = 0;
    for (from, sink) in circuit.graph.channels() {
        let tokens = observed.nodes[from.node].sent[usize::from(from.port)];
        total += total_fj(tokens, token_fj(&circuit.fabric, circuit.link(sink).hops));
    }
    total
}

fn token_fj(fabric: &Fabric, hops: u32) -> u64 {
    fabric.energy.token_fj + u64::from(hops) * fabric.energy.hop_fj
}

fn total_fj(events: u64, each_fj: u64) -> u128 {
    u128::from(events) * u128::from(each_fj)
}
