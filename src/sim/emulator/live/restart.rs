//! Readies a circuit that has drained for another load, without building it again.
//!
//! The engines hold the addresses of a circuit's units, so reusing those keeps their tables and
//! their code valid. A ring has no preferred slot, so its ends stay wherever the last run left
//! them.
//!
//! Invariant: a restarted circuit goes on exactly as one that is loaded from `State::at_start_of`.
//! `tests/runtime/phases.rs` checks that, because a resumed run has no old circuits to reuse.

use super::circuit::{LiveCircuit, UnopenedChannel};
use super::fanout::Fanout;
use super::ring::End;
use super::unit::Unit;
use crate::machine::config::Circuit;
use crate::machine::graph::{Input, Sink};
use crate::sim::emulator::state::Load;

impl LiveCircuit {
    /// Returns whether every latch has its word, every other operator is at rest with no call left
    /// to be answered, and no token is left over. Nothing may be able to fire.
    pub fn has_drained(&self, circuit: &Circuit) -> bool {
        let is_done = |unit: &Unit| {
            let mut inputs = circuit.graph.nodes[unit.node]
                .inputs
                .iter()
                .zip(&unit.inputs);
            unit.active.get() == unit.operator.is_latch()
                && inputs.all(|(input, end)| {
                    !input.is_channel() || end.token_count() <= input.resting_tokens()
                })
        };
        let is_waiting = self.shared.ports.all().iter().any(|port| port.is_waiting());
        !is_waiting && self.units.iter().all(is_done)
    }

    /// The circuit must have drained, no later than in the cycle of the load. No unit is scheduled
    /// afterwards.
    pub fn restart(&mut self, load: Load) {
        // These steps count the tokens that the last run has left, so they come first.
        for unit in self.units.iter() {
            self.move_producer_ends(unit, load.circuit);
        }
        if let Some(interfaces) = &mut self.interfaces {
            interfaces.restart(load);
        }
        self.unopened.clear();
        for unit in self.units.iter() {
            unit.active.set(false);
            refill_inputs(unit, load, &mut self.unopened);
        }
        for port in self.shared.ports.all() {
            port.restart();
        }
        self.loaded_at = load.at;
        self.configured_at = load.at + load.circuit.configured_at;
    }

    /// A channel may end with fewer tokens than it starts with. This moves the producer's ends past
    /// the slots that the missing tokens will take.
    fn move_producer_ends(&self, unit: &Unit, circuit: &Circuit) {
        let move_past_first_tokens = |end: &End<Unit>| {
            let sink = Sink {
                node: end.peer.node,
                port: end.input,
            };
            let first_tokens = circuit.graph.input(sink).first_tokens().len();
            if first_tokens > 0 && !circuit.crosses(sink) {
                let present = end.peer.inputs[usize::from(sink.port)].token_count();
                (present..first_tokens).for_each(|_| end.skip());
            }
        };
        for output in 0..unit.outputs.len() {
            unit.connected_ends(output).for_each(move_past_first_tokens);
        }
        if unit.has_port() {
            let reply_ends = self.shared.reply_ends[unit.port].iter().flatten();
            let reply_ends = reply_ends.flat_map(Fanout::ends);
            reply_ends.for_each(move_past_first_tokens);
        }
    }
}

/// Writes the immediates and the first tokens of a unit, and closes its channels until they are
/// configured.
fn refill_inputs(unit: &Unit, load: Load, unopened: &mut Vec<UnopenedChannel>) {
    let inputs = &load.circuit.graph.nodes[unit.node].inputs;
    let links = &load.circuit.elements[unit.node].links;
    let arrives = load.configured_at(unit.node);
    for (port, end) in unit.inputs.iter().enumerate() {
        match inputs.get(port) {
            None | Some(Input::Unused) => end.slot().replace_token(0, arrives),
            Some(&Input::Immediate(word)) => {
                end.slot().replace_token((load.value_of)(word), arrives)
            }
            Some(Input::Channel { from, first }) => {
                let opens = load.at + links[port].open_at;
                let mut slots = end.slots();
                for (&word, slot) in first.iter().zip(&mut slots) {
                    slot.replace_token((load.value_of)(word), arrives);
                }
                let mut is_full = true;
                for slot in slots {
                    slot.free_from(opens.max(arrives));
                    is_full = false;
                }
                if is_full && from.is_some() {
                    let first_slot = end.slot_id();
                    unopened.push(UnopenedChannel { first_slot, opens });
                }
            }
        }
    }
}
