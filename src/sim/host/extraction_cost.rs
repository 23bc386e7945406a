//! Estimates the cycles that the hardware would need to extract (save) a context.
//!
//! The settings that have arrived so far, and the state of the elements that they configure, leave
//! through the configuration stream. Memory stays where it is. Reloading the context costs as much
//! again. `docs/runtime.md` lists the size of each kind of state.

use std::collections::BTreeSet;

use super::context::Context;
use crate::machine::graph::{Graph, Node};
use crate::machine::operator::Width;
use crate::sim::emulator::{Activity, OperatorState, PackedWord};

const WORD_BITS: u64 = 64;
/// The size of a count in `ahead`, `cursor` and `dispatch`.
const COUNT_BITS: u64 = 8;
/// An access that is not yet granted is saved as an address and a value.
const ACCESS_BITS: u64 = 2 * WORD_BITS;

impl Context {
    /// Returns the cycles needed to extract this context now. The nodes of a cluster are extracted
    /// in parallel, so the slowest one decides.
    pub fn extraction_cycles(&self) -> u64 {
        let cycles = self.nodes().map(Context::node_extraction_cycles);
        cycles.max().unwrap_or(0)
    }

    fn node_extraction_cycles(&self) -> u64 {
        let loaded_at = self.engine.loaded_at();
        if self.cycle() < loaded_at {
            // Only the latched words of the phase before are still on the fabric.
            return loaded_at - self.cycle();
        }
        // The settings take as long to leave as they have taken to arrive.
        let settings_cycles = (self.cycle() - loaded_at).min(self.circuit.configured_at);
        let bits_per_cycle = self.circuit.fabric.configuration.bits_per_cycle;
        settings_cycles + self.state_bits().div_ceil(bits_per_cycle.into())
    }

    /// Returns the size of the configured elements' state, and of the tokens between tiles.
    fn state_bits(&self) -> u64 {
        let circuit = self.circuit();
        let mut bits = 0;
        // Several operators may share a scratchpad, which is saved only once.
        let mut scratchpads = BTreeSet::new();
        for (node, state) in &self.engine.operators(circuit) {
            if self.engine.loaded_at() + circuit.elements[node].configured_at < self.cycle() {
                bits += operator_bits(&circuit.graph, node, state);
                if let Some(storage) = circuit.graph.nodes[node].scratchpad {
                    scratchpads.insert(storage);
                }
            }
        }
        for storage in scratchpads {
            let range = &self.engine.memory().storages[storage];
            bits += u64::from(u8::BITS) * (range.end - range.start);
        }
        if let Some(tiles) = self.engine.tiles() {
            for crossing in &tiles.crossings {
                bits += WORD_BITS * crossing.tokens_on_their_way();
            }
        }
        bits
    }
}

/// Returns the size of an operator's registers, its waiting accesses and the tokens at its inputs.
fn operator_bits(graph: &Graph, node: Node, state: &OperatorState) -> u64 {
    let mut bits = register_bits(state.activity) + state.waiting.len() as u64 * ACCESS_BITS;
    if state.packed != PackedWord::default() {
        bits += WORD_BITS;
    }
    if graph.nodes[node].operator.queue_place().is_some() {
        // The count of the entries that have left.
        bits += WORD_BITS;
    }
    for (input, input_state) in graph.nodes[node].inputs.iter().zip(&state.inputs) {
        let token_bits = match input.producer() {
            Some(from) if graph.width(from) == Width::Bit => 1,
            _ => WORD_BITS,
        };
        bits += input_state.tokens().len() as u64 * token_bits;
    }
    bits
}

/// Returns the size of the activity's fields, with the flags that tell a `cursor`'s three apart.
/// `Looping` has no field, and is one flag.
fn register_bits(activity: Activity) -> u64 {
    match activity {
        Activity::AtRest => 0,
        Activity::Looping => 1,
        Activity::Reducing { .. } | Activity::Given(_) => WORD_BITS,
        Activity::Striding { .. } => 2 * WORD_BITS,
        Activity::Counting { .. } => 3 * WORD_BITS,
        Activity::Streaming { .. } => 5 * WORD_BITS,
        Activity::Leading { .. } => 2 * COUNT_BITS + 1,
        Activity::Fetching { .. } | Activity::Dropping { .. } => COUNT_BITS + 2,
        Activity::Reading { .. } => WORD_BITS + 2,
        Activity::Dispatching { .. } => COUNT_BITS + 1,
    }
}
