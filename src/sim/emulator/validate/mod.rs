//! Judges a state that came from a file, before any engine sees it.
//!
//! A state that passes has the shape of its circuit, no channel or port beyond its room, no address outside its
//! pages, and no time or count that a run could make overflow.

use super::state::Access;
use super::tiles::Plan;
use super::{Activity, InputState, OperatorState, State};
use crate::machine::config::Circuit;
use crate::machine::graph::{Input, Node, NodeData};
use crate::machine::operator::{MAX_INPUTS, Operator};

/// No cycle and no count of a real run is greater.
pub(super) const MOST_EVENTS: u64 = 1 << 58;
/// Nothing on its way takes more cycles, on the slowest fabric.
pub(super) const HORIZON: u64 = 1 << 40;

pub(super) fn require(holds: bool, problem: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(problem) }
}

impl State {
    /// The pages must reach over the context's memory and every storage.
    pub fn validate(&self, circuit: &Circuit) -> Result<(), String> {
        self.validate_whole(circuit)?;
        for (node, data) in &circuit.graph.nodes {
            let valid = self.validate_operator(circuit, node, data);
            valid.map_err(|problem| format!("`{}` ({node}) {problem}", data.operator))?;
        }
        for sink in circuit.channels() {
            let reserved = self.reserved_in(circuit, sink);
            if self.input(sink).tokens().len() + reserved > circuit.capacity(sink) as usize {
                return Err(format!(
                    "a channel into {} has more tokens than room",
                    sink.node
                ));
            }
        }
        match (&self.tiles, Plan::of(circuit)) {
            (Some(tiles), Some(plan)) => tiles.validate(&plan, circuit, self),
            (None, None) => Ok(()),
            _ => Err("its network does not suit its fabric".to_owned()),
        }
    }

    fn validate_whole(&self, circuit: &Circuit) -> Result<(), &'static str> {
        let (memory, graph) = (&self.memory, &circuit.graph);
        let counts = [self.cycle, self.firings, memory.accesses, memory.conflicts];
        require(
            counts.iter().all(|&count| count <= MOST_EVENTS),
            "a counter is beyond the reach of any run",
        )?;
        require(
            self.operators.len() == graph.nodes.len(),
            "its state is of another number of operators",
        )?;
        require(
            memory.storages.len() == graph.storages.len(),
            "its memory has another number of storages",
        )?;
        let is_sound = |range: &std::ops::Range<u64>| {
            range.start <= range.end && range.start.is_multiple_of(8)
        };
        require(
            memory.storages.values().all(is_sound),
            "a storage lies where none can",
        )?;
        let arbiters = circuit.fabric.memory.banks as usize + graph.storages.len();
        require(
            memory.turns.len() == arbiters,
            "its memory has another number of banks",
        )?;
        let oldest = self
            .cycle
            .saturating_sub(1 + u64::from(circuit.fabric.exception.drain_cycles));
        for fault in &self.faults {
            require(
                graph.nodes.is_valid(fault.node) && fault.operands.len() <= MAX_INPUTS,
                "a fault has no operator",
            )?;
            require(
                (oldest..=self.cycle).contains(&fault.cycle),
                "a fault is out of its time",
            )?;
        }
        Ok(())
    }

    fn validate_operator(
        &self,
        circuit: &Circuit,
        node: Node,
        data: &NodeData,
    ) -> Result<(), &'static str> {
        let OperatorState {
            inputs,
            activity,
            busy_for,
            waiting,
            replies,
        } = &self.operators[node];
        let is_to_come = |cycle: u64| (self.cycle..self.cycle + HORIZON).contains(&cycle);
        let suits = |(input, state): (&Input, &InputState)| {
            matches!(
                (input, state),
                (Input::Unused, InputState::Unused)
                    | (Input::Immediate(_), InputState::Immediate(_))
                    | (Input::Channel { .. }, InputState::Channel(_))
            )
        };
        require(
            inputs.len() == data.inputs.len() && data.inputs.iter().zip(inputs).all(suits),
            "has other inputs",
        )?;
        let mut tokens = inputs.iter().flat_map(InputState::tokens);
        require(
            tokens.all(|token| is_to_come(token.arrives)),
            "has a token that is out of its time",
        )?;
        require(
            can_be(data.operator, *activity),
            "has the registers of another operator",
        )?;
        require(
            *busy_for <= circuit.fabric.latency(data.operator).into(),
            "is busy for longer than its latency",
        )?;

        let Some(operator) = data.operator.request() else {
            return require(
                waiting.is_empty() && replies.is_empty(),
                "has accesses, but is no memory operator",
            );
        };
        let in_flight = waiting.len() + replies.len();
        require(
            in_flight <= circuit.fabric.memory.in_flight as usize,
            "has too many accesses in flight",
        )?;
        require(
            replies.is_sorted() && replies.iter().all(|&reply| is_to_come(reply)),
            "has a reply out of its time",
        )?;
        let space = data.scratchpad.map_or(0..self.memory.bytes, |storage| {
            self.memory.storages[storage].clone()
        });
        let bytes = operator.element.bytes() as u64;
        let is_inside = |access: &Access| match access.address {
            _ if matches!(data.operator, Operator::Cluster(_)) => *access == Access::CALL,
            Some(address) => {
                space.contains(&address)
                    && space.end - address >= bytes
                    && address.is_multiple_of(bytes)
            }
            None => operator.kind.is_stream(),
        };
        require(
            waiting.iter().all(is_inside),
            "has an access outside its memory",
        )
    }
}

fn can_be(operator: Operator, activity: Activity) -> bool {
    match activity {
        Activity::AtRest => true,
        Activity::Looping => matches!(operator, Operator::Carry(_) | Operator::Hold(_)),
        Activity::Counting { .. } => matches!(operator, Operator::Seq(_)),
        Activity::Striding { .. } => matches!(operator, Operator::Stride(_)),
        Activity::Reducing { .. } => matches!(operator, Operator::Reduce(_)),
        Activity::Streaming { left, .. } => {
            left > 0 && matches!(operator, Operator::Memory(it) if it.kind.is_stream())
        }
        Activity::Given(_) => matches!(operator, Operator::Result(_)),
    }
}
