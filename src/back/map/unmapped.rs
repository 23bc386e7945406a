//! Makes a circuit of a graph without placing or routing it, for `--unmapped`.
//!
//! Such a circuit shows what the graph could do on an ideal fabric, and so what mapping costs.

use rustc_hash::FxHashMap;

use crate::base::source::Sources;
use crate::machine::config::Circuit;
use crate::machine::fabric::Fabric;
use crate::machine::graph::throughput::{Accesses, Model};
use crate::machine::graph::{Graph, Input, Sink};

/// Returns a circuit with no routing delay, and with every slot that slack matching asks for.
pub fn unmapped(graph: Graph, fabric: Fabric, sources: Sources) -> Circuit {
    let missing = missing_slots(&graph, &fabric);
    let extra_slots = |sink| missing.get(&sink).copied().unwrap_or(0);
    let mut circuit = Circuit::unplaced(graph, fabric, sources, extra_slots);
    fit_first_tokens(&mut circuit);
    circuit
}

/// Returns the slots that each channel lacks for its loop's rate, whether accesses hit or miss.
fn missing_slots(graph: &Graph, fabric: &Fabric) -> FxHashMap<Sink, u32> {
    let model = Model::new(graph, fabric);
    let on_hits = model.schedule(Accesses::Hit, |_| 0).balanced();
    let on_misses = model.schedule(Accesses::Miss, |_| 0).balanced();
    let mut missing = FxHashMap::default();
    for (channel, data) in model.channels().enumerate() {
        let for_hits = on_hits.missing_slots(channel);
        let for_misses = on_misses.missing_slots(channel);
        missing.insert(data.sink, for_hits.max(for_misses));
    }
    missing
}

/// Enlarges each channel that starts with more tokens than it can hold.
fn fit_first_tokens(circuit: &mut Circuit) {
    for (node, data) in &circuit.graph.nodes {
        for (input, port) in data.inputs.iter().zip(0..) {
            if let Input::Channel { first, .. } = input {
                let capacity = circuit.capacity(Sink { node, port });
                let overflow = (first.len() as u32).saturating_sub(capacity);
                circuit.elements[node].links[usize::from(port)].extra_slots += overflow;
            }
        }
    }
}
