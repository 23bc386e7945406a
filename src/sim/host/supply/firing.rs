//! The firings that the host makes for a halted operator, by editing the machine's state.
//!
//! Each follows the operator's firing rule in `docs/fabric.md`, except for the value that it sends.
//! Each assumes that the operator has its input tokens and a free slot for each result.

use crate::machine::config::Circuit;
use crate::machine::graph::{Node, Output};
use crate::machine::operator::{MAX_INPUTS, arithmetic_port, check_port, memory_port};
use crate::sim::emulator::{Access, Activity, InputState, State};

/// Fires an arithmetic operator with `value` as its result, and clears its fault.
pub fn fire_arithmetic(circuit: &Circuit, state: &mut State, node: Node, value: u64) {
    take_inputs(state, node);
    let port = arithmetic_port::VALUE;
    send_result(circuit, state, Output { node, port }, value);
}

/// Fires a `check` as if its test had held, and clears its fault.
pub fn fire_check(circuit: &Circuit, state: &mut State, node: Node) {
    let value = take_inputs(state, node)[check_port::VALUE];
    let port = check_port::OUT;
    send_result(circuit, state, Output { node, port }, value);
}

fn send_result(circuit: &Circuit, state: &mut State, output: Output, value: u64) {
    let leaves = state.cycle + latency(circuit, output.node);
    state.send(circuit, output, value, leaves);
    state.faults.retain(|fault| fault.node != output.node);
    state.firings += 1;
}

/// Fires a load, or a stream of loads for one element. It replies with `value`, as fast as for a
/// cache hit.
pub fn fire_load(circuit: &Circuit, state: &mut State, load: Node, value: u64) {
    if !matches!(state.operators[load].activity, Activity::Streaming { .. }) {
        start_stream(state, load);
    }
    let own = &mut state.operators[load];
    if let Activity::Streaming {
        next, step, left, ..
    } = &mut own.activity
    {
        *next = next.wrapping_add(*step);
        *left -= 1;
    }
    let is_last = matches!(own.activity, Activity::Streaming { left: 0, .. });
    if is_last {
        own.activity = Activity::AtRest;
    }

    // Replies leave in order, and at most one in a cycle.
    let after_last_reply = own.replies.last().map_or(0, |last| last + 1);
    let leaves = after_last_reply.max(state.cycle + latency(circuit, load));
    own.replies.push(leaves);
    let output = |port| Output { node: load, port };
    state.send(circuit, output(memory_port::VALUE), value, leaves);
    if is_last {
        state.send(circuit, output(memory_port::DONE), 0, leaves);
    }
    state.firings += 1;
}

/// Fires a queued load. Its entry is given up, and replies with `value` in its turn.
pub fn fire_queued_load(state: &mut State, load: Node, value: u64) {
    take_inputs(state, load);
    state.operators[load].waiting.push(Access {
        address: Some(Access::SKIPPED),
        value,
        expected: 0,
        sends_done: true,
    });
    state.firings += 1;
}

/// Takes a load's inputs into its registers. A plain load has no count, and is treated as a stream
/// of one element.
fn start_stream(state: &mut State, load: Node) {
    let inputs = take_inputs(state, load);
    state.operators[load].activity = Activity::Streaming {
        next: inputs[memory_port::INDEX],
        step: inputs[memory_port::STEP],
        left: inputs[memory_port::COUNT].max(1),
        base: inputs[memory_port::BASE],
        length: inputs[memory_port::LENGTH],
    };
}

/// Takes one token from each input of `node`, and returns the words. An absent input gives 0.
fn take_inputs(state: &mut State, node: Node) -> [u64; MAX_INPUTS] {
    std::array::from_fn(|port| match state.operators[node].inputs.get_mut(port) {
        Some(InputState::Immediate(value)) => *value,
        Some(InputState::Channel(tokens)) if !tokens.is_empty() => tokens.remove(0).value,
        _ => 0,
    })
}

fn latency(circuit: &Circuit, node: Node) -> u64 {
    let operator = circuit.graph.nodes[node].operator;
    circuit.fabric.latency(operator).into()
}
