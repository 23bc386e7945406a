//! The reference for the engines: `docs/fabric.md`, as plainly as it can be written.
//!
//! In each cycle every operator decides on the old state, and then all the decisions are carried
//! out. So the order in which operators are visited cannot matter.
//!
//! The stepper works on a [`State`] itself, and knows nothing of tiles or of clusters. It shares
//! the pages, the cache, the adders, arithmetic, atomic updates, latencies and jitter with the
//! engines, so comparing with it does not test those.

mod decide;
mod grant;
mod queues;
mod run_ahead;
mod send;

use decide::{Decision, Firing};
use queues::{Permission, permission};
use send::{Consumers, send};

use crate::machine::config::Circuit;
use crate::machine::graph::Node;
use crate::machine::operator::Operator;
use crate::sim::emulator::state::{Fault, InputState, State};

/// Runs the cycles before `until`, and returns whether the run is over.
pub fn run(circuit: &Circuit, state: &mut State, until: u64) -> bool {
    let consumers = circuit.graph.consumers();
    let drain_cycles = u64::from(circuit.fabric.exception.drain_cycles);
    loop {
        let now = state.cycle;
        let first_fault = state.faults.first();
        if first_fault.is_some_and(|fault| now > fault.cycle + drain_cycles) {
            return true;
        }
        let mut firings = decide_all(circuit, state, &consumers);
        if firings.is_empty()
            && !is_anything_in_flight(circuit, state)
            && now >= circuit.configured_at
        {
            return true;
        }
        if now >= until {
            return false;
        }
        // Delayed operators will still fire, so they are dropped after the test for the end.
        firings.retain(|&(node, _)| !is_delayed(state, node));
        for (node, firing) in firings {
            carry_out(circuit, state, &consumers, node, firing);
        }
        grant::grant(circuit, state, &consumers);
        tick(state);
    }
}

fn decide_all(circuit: &Circuit, state: &State, consumers: &Consumers) -> Vec<(Node, Firing)> {
    let mut firings = Vec::new();
    for node in circuit.graph.nodes.keys() {
        let decision = Decision {
            circuit,
            state,
            consumers,
            node,
        };
        if let Some(firing) = decision.firing() {
            firings.push((node, firing));
        }
    }
    firings
}

/// Whether the operator is still busy, or is stalled by jitter. Jitter is random stalls, which show
/// that results do not depend on timing.
fn is_delayed(state: &State, node: Node) -> bool {
    let jitter = state.jitter;
    let is_stalled = jitter.is_some_and(|jitter| jitter.stalls_firing(node, state.cycle));
    is_stalled || state.operators[node].busy_for > 0
}

/// An access that its load-store queue holds back does not count.
fn is_anything_in_flight(circuit: &Circuit, state: &State) -> bool {
    state.operators.iter().any(|(node, operator)| {
        let mut tokens = operator.inputs.iter().flat_map(InputState::tokens);
        (!operator.waiting.is_empty() && permission(circuit, state, node) != Permission::Wait)
            || !operator.replies.is_empty()
            || tokens.any(|token| token.arrives > state.cycle)
    })
}

fn carry_out(
    circuit: &Circuit,
    state: &mut State,
    consumers: &Consumers,
    node: Node,
    firing: Firing,
) {
    if let Some((kind, operands)) = firing.raises {
        state.faults.push(Fault {
            node,
            cycle: state.cycle,
            kind,
            operands,
        });
        return;
    }
    let operator = circuit.graph.nodes[node].operator;
    let latency = u64::from(circuit.fabric.latency(operator));
    let operator_state = &mut state.operators[node];
    for input in firing.takes {
        if let InputState::Channel(tokens) = &mut operator_state.inputs[input] {
            tokens.remove(0);
        }
    }
    operator_state.activity = firing.activity;
    if !firing.keeps_element {
        operator_state.waiting.extend(firing.access);
    }
    if let Some(word) = firing.packed {
        operator_state.packed = word;
    }
    // Operators are pipelined, but a `reduce` needs its own last result before it fires again.
    operator_state.busy_for = match operator {
        Operator::Reduce(_) | Operator::Scan(_) => latency,
        _ => 0,
    };
    state.firings += 1;
    let leaves = state.cycle + latency;
    for (output, value) in firing.sends {
        let sinks = &consumers[node][usize::from(output)];
        send(circuit, state, sinks, value, leaves);
    }
}

/// Goes on to the next cycle. Times in the past become the present, as [`State`] requires, so that
/// equal runs give equal states.
fn tick(state: &mut State) {
    state.cycle += 1;
    for operator in state.operators.values_mut() {
        operator.busy_for = operator.busy_for.saturating_sub(1);
        operator.replies.retain(|&reply| reply > state.cycle);
        for input in &mut operator.inputs {
            if let InputState::Channel(tokens) = input {
                for token in tokens {
                    token.arrives = token.arrives.max(state.cycle);
                }
            }
        }
    }
}
