//! Checks a state that came from a file, before any engine sees it.
//!
//! A state that passes has the shape of its circuit, no channel or port that is over its capacity,
//! no address outside its pages, and no time or count that a run could make overflow. It need not
//! be one that the program can reach, so a run from it may still deadlock or raise.

mod require;
mod tiles;

use require::{Verdict, require};

use super::limits::{MAX_COUNT, can_be_due};
use super::state::{Access, Activity, InputState, OperatorState, PackedWord, State};
use super::tiles::Plan;
use crate::machine::config::Circuit;
use crate::machine::graph::{Input, Node};
use crate::machine::operator::{MAX_INPUTS, Memory, MemoryKind, Operator};

impl State {
    /// The pages must already reach over the context's memory and every storage.
    pub fn validate(&self, circuit: &Circuit) -> Result<(), String> {
        check_counters(self)?;
        check_shape(self, circuit)?;
        check_faults(self, circuit)?;
        for (node, data) in &circuit.graph.nodes {
            check_operator(self, circuit, node)
                .and_then(|()| check_accesses(self, circuit, node))
                .and_then(|()| check_queue_count(data.operator, &self.operators[node]))
                .and_then(|()| check_packed_word(data.operator, &self.operators[node]))
                .map_err(|problem| format!("`{}` ({node}) {problem}", data.operator))?;
        }
        for sink in circuit.channels() {
            let used_slots = self.input(sink).tokens().len() + self.reserved_in(circuit, sink);
            if used_slots > circuit.capacity(sink) as usize {
                let node = sink.node;
                return Err(format!("a channel into {node} has more tokens than room"));
            }
        }
        match (&self.tiles, Plan::of(circuit)) {
            (Some(tiles), Some(plan)) => tiles::check(tiles, &plan, circuit, self),
            (None, None) => Ok(()),
            _ => Err("its network does not suit its fabric".to_owned()),
        }
    }
}

fn check_counters(state: &State) -> Verdict {
    let memory = &state.memory;
    let counts = [
        state.cycle,
        state.loaded_at,
        state.firings,
        memory.accesses,
        memory.conflicts,
    ];
    require(
        counts.iter().all(|&count| count <= MAX_COUNT),
        "a counter is beyond the reach of any run",
    )
}

fn check_shape(state: &State, circuit: &Circuit) -> Verdict {
    let memory = &state.memory;
    let graph = &circuit.graph;
    require(
        state.operators.len() == graph.nodes.len(),
        "its state is of another number of operators",
    )?;
    require(
        memory.storages.len() == graph.storages.len(),
        "its memory has another number of storages",
    )?;
    for range in memory.storages.values() {
        require(
            range.start <= range.end && range.start.is_multiple_of(8),
            "a storage lies where none can",
        )?;
    }
    let arbiters = circuit.fabric.memory.banks as usize + graph.storages.len();
    require(
        memory.turns.len() >= arbiters,
        "its memory has another number of banks",
    )
}

fn check_faults(state: &State, circuit: &Circuit) -> Verdict {
    // A run does not go on past the drain of its first fault.
    let drain_cycles = u64::from(circuit.fabric.exception.drain_cycles);
    let oldest = state.cycle.saturating_sub(1 + drain_cycles);
    for fault in &state.faults {
        require(
            circuit.graph.nodes.is_valid(fault.node) && fault.operands.len() <= MAX_INPUTS,
            "a fault has no operator",
        )?;
        require(
            (oldest..=state.cycle).contains(&fault.cycle),
            "a fault is out of its time",
        )?;
    }
    Ok(())
}

/// Checks an operator's inputs and registers.
fn check_operator(state: &State, circuit: &Circuit, node: Node) -> Verdict {
    let data = &circuit.graph.nodes[node];
    let operator_state = &state.operators[node];
    let inputs = &operator_state.inputs;
    let mut pairs = data.inputs.iter().zip(inputs);
    require(
        inputs.len() == data.inputs.len() && pairs.all(|(input, state)| is_same_kind(input, state)),
        "has other inputs",
    )?;
    let mut tokens = inputs.iter().flat_map(InputState::tokens);
    require(
        tokens.all(|token| can_be_due(token.arrives, state.cycle)),
        "has a token that is out of its time",
    )?;
    require(
        can_have(data.operator, operator_state.activity),
        "has the registers of another operator",
    )?;
    require(
        operator_state.busy_for <= circuit.fabric.latency(data.operator).into(),
        "is busy for longer than its latency",
    )
}

/// Checks an operator's accesses in flight.
fn check_accesses(state: &State, circuit: &Circuit, node: Node) -> Verdict {
    let data = &circuit.graph.nodes[node];
    let waiting = &state.operators[node].waiting;
    let replies = &state.operators[node].replies;
    let Some(request) = data.operator.request() else {
        return require(
            waiting.is_empty() && replies.is_empty(),
            "has accesses, but is no memory operator",
        );
    };
    require(
        waiting.len() + replies.len() <= circuit.fabric.memory.in_flight as usize,
        "has too many accesses in flight",
    )?;
    require(
        replies.is_sorted() && replies.iter().all(|&reply| can_be_due(reply, state.cycle)),
        "has a reply out of its time",
    )?;
    let space = state.memory.address_space(data.scratchpad);
    let bytes = request.element.bytes() as u64;
    let is_inside = |access: &Access| match access.address {
        _ if matches!(data.operator, Operator::Cluster(_)) => *access == Access::CALL,
        Some(Access::SKIPPED) => request.kind.is_quiet() || request.kind.queue_place().is_some(),
        Some(Access::READ_AHEAD) => request.kind == MemoryKind::PackedLoadStream,
        Some(address) => {
            let elements = if request.kind.is_packed() {
                access.expected
            } else {
                1
            };
            let rest_of_word = Memory::WORD_BYTES - address % Memory::WORD_BYTES;
            space.contains(&address)
                && address.is_multiple_of(bytes)
                && (1..=rest_of_word.min(space.end - address) / bytes).contains(&elements)
        }
        None => request.kind.is_stream(),
    };
    require(
        waiting.iter().all(is_inside),
        "has an access outside its memory",
    )
}

/// The number of an entry is this count times the members of its queue, which must fit a word.
fn check_queue_count(operator: Operator, state: &OperatorState) -> Verdict {
    let most = match operator.queue_place() {
        Some(_) => MAX_COUNT >> u8::BITS,
        None => 0,
    };
    require(
        state.left_queue <= most,
        "counts more entries of a load-store queue than it can have had",
    )
}

/// Checks that the elements which a store has gathered lie just before its next one, in its word.
fn check_packed_word(operator: Operator, state: &OperatorState) -> Verdict {
    let gathered = state.packed.gathered;
    let is_possible = match (operator, state.activity) {
        (Operator::Memory(memory), _) if memory.kind == MemoryKind::PackedLoadStream => {
            gathered == 0
        }
        (
            Operator::Memory(memory),
            Activity::Streaming {
                next,
                step: 1,
                base,
                ..
            },
        ) if memory.kind.is_packed() => {
            let bytes = memory.element.bytes() as u64;
            let address = base.wrapping_add(next.wrapping_mul(bytes));
            gathered <= address % Memory::WORD_BYTES / bytes
        }
        _ => state.packed == PackedWord::default(),
    };
    require(is_possible, "keeps elements that it cannot have")
}

fn is_same_kind(input: &Input, state: &InputState) -> bool {
    matches!(
        (input, state),
        (Input::Unused, InputState::Unused)
            | (Input::Immediate(_), InputState::Immediate(_))
            | (Input::Channel { .. }, InputState::Channel(_))
    )
}

fn can_have(operator: Operator, activity: Activity) -> bool {
    match activity {
        Activity::AtRest => true,
        Activity::Looping => matches!(operator, Operator::Carry(_) | Operator::Hold(_)),
        Activity::Counting { .. } => matches!(operator, Operator::Seq(_)),
        Activity::Striding { .. } => matches!(operator, Operator::Stride(_)),
        Activity::Reducing { .. } => matches!(operator, Operator::Reduce(_) | Operator::Scan(_)),
        Activity::Leading { owed, tests } => match operator {
            Operator::Ahead { least, most } => {
                owed <= u64::from(least) && tests <= 2 * u64::from(most - least)
            }
            _ => false,
        },
        Activity::Fetching { left } => {
            matches!(operator, Operator::Cursor(_, depth) if left < u64::from(depth))
        }
        Activity::Reading { .. } => matches!(operator, Operator::Cursor(..)),
        Activity::Dropping { left } => {
            matches!(operator, Operator::Cursor(_, depth) if (1..=u64::from(depth)).contains(&left))
        }
        Activity::Dispatching { live, .. } => {
            matches!(operator, Operator::Dispatch(most) if (1..=u64::from(most)).contains(&live))
        }
        Activity::Streaming { left, .. } => {
            left > 0 && matches!(operator, Operator::Memory(memory) if memory.kind.is_stream())
        }
        Activity::Given(_) => operator.is_latch(),
    }
}
