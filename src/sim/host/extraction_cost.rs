//! What it would cost the machine to extract a context, and as much again to reload it.
//!
//! The settings that have arrived so far, and the state of those elements, pass through the configuration's stream.
//! Memory stays where it is.

use super::Context;
use crate::machine::operator::Width;
use crate::sim::emulator::Activity;

const WORD_BITS: u64 = 64;
/// An address and a value.
const ACCESS_BITS: u64 = 2 * WORD_BITS;

impl Context {
    /// The nodes of a cluster are extracted at the same time.
    pub fn extraction_cycles(&self) -> u64 {
        self.nodes()
            .map(Context::own_extraction_cycles)
            .max()
            .unwrap_or(0)
    }

    fn own_extraction_cycles(&self) -> u64 {
        let (circuit, cycle) = (self.circuit(), self.cycle());
        let operators = self.engine.operators(circuit);
        let mut scratchpads = Vec::new();
        let mut bits = 0;
        for (node, state) in operators
            .iter()
            .filter(|&(node, _)| circuit.elements[node].configured_at < cycle)
        {
            let data = &circuit.graph.nodes[node];
            for (input, held) in data.inputs.iter().zip(&state.inputs) {
                let is_bit = input
                    .producer()
                    .is_some_and(|from| circuit.graph.width(from) == Width::Bit);
                bits += held.tokens().len() as u64 * if is_bit { 1 } else { WORD_BITS };
            }
            bits += register_bits(state.activity) + state.waiting.len() as u64 * ACCESS_BITS;
            scratchpads.extend(data.scratchpad);
        }
        scratchpads.sort_unstable();
        scratchpads.dedup();
        let ranges = scratchpads
            .into_iter()
            .map(|storage| &self.engine.memory().storages[storage]);
        bits += ranges
            .map(|range| 8 * (range.end - range.start))
            .sum::<u64>();
        if let Some(tiles) = self.engine.tiles() {
            bits += WORD_BITS
                * tiles
                    .crossings
                    .iter()
                    .map(|crossing| crossing.tokens_on_their_way())
                    .sum::<u64>();
        }
        cycle.min(circuit.configured_at)
            + bits.div_ceil(circuit.fabric.configuration.bits_per_cycle.into())
    }
}

fn register_bits(activity: Activity) -> u64 {
    match activity {
        Activity::AtRest => 0,
        Activity::Looping => 1,
        Activity::Reducing { .. } | Activity::Given(_) => WORD_BITS,
        Activity::Striding { .. } => 2 * WORD_BITS,
        Activity::Counting { .. } => 3 * WORD_BITS,
        Activity::Streaming { .. } => 5 * WORD_BITS,
    }
}
