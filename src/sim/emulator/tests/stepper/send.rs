//! Puts a token into the channels of an output.

use cranelift_entity::SecondaryMap;

use crate::machine::config::Circuit;
use crate::machine::graph::{Node, Sink};
use crate::machine::operator::MAX_OUTPUTS;
use crate::sim::emulator::state::State;
use crate::sim::emulator::token::Token;

/// The inputs that each output of each node feeds.
pub type Consumers = SecondaryMap<Node, [Vec<Sink>; MAX_OUTPUTS]>;

/// The token leaves its producer in the cycle `leaves`, and each stage of a route adds a cycle.
pub fn send(circuit: &Circuit, state: &mut State, sinks: &[Sink], value: u64, leaves: u64) {
    for &sink in sinks {
        let arrives = leaves + u64::from(circuit.link(sink).stages);
        let tokens = state.channel_mut(sink).expect("a sink is a channel");
        tokens.push(Token { value, arrives });
    }
}
