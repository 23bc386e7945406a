//! An estimate of a run's energy: counted events times the costs in the fabric's table `energy`.

use crate::base::value::{Operation, ScalarOp};
use crate::machine::config::Circuit;
use crate::machine::fabric::Energy;
use crate::machine::operator::Operator;
use crate::sim::host::Observation;

/// Picojoules, by what they were spent on.
pub fn estimate(circuit: &Circuit, observation: &Observation) -> [(&'static str, f64); 5] {
    let (graph, costs) = (&circuit.graph, circuit.fabric.energy);
    let spent = |events: u64, cost: u64| u128::from(events) * u128::from(cost);
    let (mut operators, mut network, mut scratchpads, mut cache) = (0, 0, 0, 0);
    for (node, data) in &graph.nodes {
        let firings = observation.nodes[node].firings;
        operators += spent(firings, firing_cost(data.operator, costs));
        match data.operator {
            Operator::Memory(memory) if memory.scratchpad => {
                scratchpads += spent(firings, costs.scratchpad_fj)
            }
            Operator::Memory(_) => cache += spent(firings, costs.cache_fj),
            _ => {}
        }
    }
    for (from, sink) in graph.channels() {
        let cost = costs.token_fj + u64::from(circuit.link(sink).hops) * costs.hop_fj;
        network += spent(
            observation.nodes[from.node].sent[usize::from(from.port)],
            cost,
        );
    }
    network += spent(
        observation.flit_hops,
        costs.token_fj + u64::from(circuit.fabric.tile_size().columns) * costs.hop_fj,
    );
    let memory = spent(
        observation.misses,
        u64::from(circuit.fabric.cache.line_bytes) * costs.memory_byte_fj,
    );
    [
        ("operators", operators),
        ("network", network),
        ("scratchpads", scratchpads),
        ("cache", cache),
        ("memory", memory),
    ]
    .map(|(name, femtojoules)| (name, femtojoules as f64 / 1e3))
}

fn firing_cost(operator: Operator, costs: Energy) -> u64 {
    use Operation::*;
    let (Operator::Arithmetic(ScalarOp { operation, ty })
    | Operator::Reduce(ScalarOp { operation, ty })) = operator
    else {
        return costs.basic_fj;
    };
    // The costs are for 32 bits. An adder grows with the width, and a multiplier with its square.
    let width = if ty.bits() > 32 { 2 } else { 1 };
    match (operation, ty.is_float()) {
        (Div | Rem | Sqrt, _) => costs.divide_fj * width * width,
        (Mul, false) => costs.integer_multiply_fj * width * width,
        (Mul, true) => costs.float_multiply_fj * width * width,
        (Fma, _) => costs.float_multiply_fj * width * width + costs.float_add_fj * width,
        (Add | Sub | Floor | Ceil | Trunc | Nearest | Convert(_), true) => {
            costs.float_add_fj * width
        }
        (Convert(to), false) if to.is_float() => costs.float_add_fj * width,
        _ => costs.basic_fj * width,
    }
}
