//! The owner of everything in a running circuit, and the way from that back to a [`State`].

use cranelift_entity::PrimaryMap;

use super::interfaces::Interfaces;
use super::pointers::{Frozen, Rings};
use super::ring::{End, Slot, SlotContents, SlotId};
use super::shared::Shared;
use super::unit::{Unit, VisitDense};
use crate::machine::config::Circuit;
use crate::machine::graph::{Input, Node};
use crate::sim::emulator::jitter::Jitter;
use crate::sim::emulator::memory::Memory;
use crate::sim::emulator::state::{InputState, OperatorState, State};
use crate::sim::emulator::tiles::TileState;

/// The fields point into each other, so none may be moved out or replaced on its own.
pub struct LiveCircuit {
    /// Sorted so that units with the same kernel lie together.
    pub units: Frozen<Unit>,
    /// Divides `units` into runs that share a kernel.
    pub groups: Vec<Group>,
    pub shared: Shared<Unit>,
    /// The next cycle to run.
    pub cycle: u64,
    pub firings: u64,
    pub jitter: Option<Jitter>,
    /// As [`State::loaded_at`].
    pub loaded_at: u64,
    /// The cycle from which the whole fabric is configured.
    pub configured_at: u64,
    /// `None` unless the circuit is tiled.
    pub interfaces: Option<Box<Interfaces>>,
    pub(super) unopened: Vec<UnopenedChannel>,
    pub(super) slots: Rings<SlotContents>,
}

/// Consecutive units that share a kernel, so that a dense cycle visits them all with one call.
pub struct Group {
    pub visit: VisitDense,
    pub unit_count: usize,
}

/// A channel that is full before its route is configured.
///
/// In other channels, the stamps of the free slots hold the producer back until then. This one has
/// no free slot yet, so its first slot must be stamped once the consumer has freed it.
pub(super) struct UnopenedChannel {
    pub first_slot: SlotId,
    pub opens: u64,
}

impl LiveCircuit {
    pub fn unit(&self, node: Node) -> &Unit {
        let unit = self.units.iter().find(|unit| unit.node == node);
        unit.expect("every node has a unit")
    }

    pub fn slot(&self, id: SlotId) -> &Slot {
        let slots = self.slots.entries();
        &slots[(id - slots.as_ptr().addr()) / size_of::<Slot>()]
    }

    pub fn slot_count(&self) -> usize {
        self.slots.entries().len()
    }

    /// While this is true, [`LiveCircuit::close_unopened_channels`] must run before every cycle.
    pub fn has_unopened_channels(&self) -> bool {
        !self.unopened.is_empty()
    }

    pub fn close_unopened_channels(&mut self) {
        self.unopened.retain(|channel| channel.opens > self.cycle);
        for channel in &self.unopened {
            self.slot(channel.first_slot).close_until(channel.opens);
        }
    }

    /// Whether an access waits for its grant, or the packet network has work to do.
    pub fn has_traffic(&mut self) -> bool {
        if self.shared.ports.any_waiting() {
            return true;
        }
        let interfaces = self.interfaces.as_mut();
        interfaces.is_some_and(|interfaces| interfaces.is_busy(&self.shared))
    }

    /// Returns the cycle in which the last token that is now in a channel arrives.
    pub fn last_arrival(&self) -> u64 {
        let stamps = self.slots.entries().iter().map(|slot| slot.stamp());
        let tokens = stamps.filter(|stamp| !stamp.is_empty());
        tokens.map(|stamp| stamp.cycle()).max().unwrap_or(0)
    }

    /// Returns the machine's state. The caller supplies the memory, by copying or by moving it.
    pub fn state(&self, circuit: &Circuit, memory: Memory) -> State {
        State {
            cycle: self.cycle,
            loaded_at: self.loaded_at,
            firings: self.firings,
            operators: self.operator_states(circuit),
            faults: self.shared.faults.clone(),
            memory,
            jitter: self.jitter,
            tiles: self.tile_state(),
        }
    }

    pub fn tile_state(&self) -> Option<TileState> {
        Some(self.interfaces.as_ref()?.state(self.cycle))
    }

    pub fn operator_states(&self, circuit: &Circuit) -> PrimaryMap<Node, OperatorState> {
        let mut states = PrimaryMap::from(vec![OperatorState::default(); self.units.len()]);
        for unit in self.units.iter() {
            states[unit.node] = self.operator_state(unit, &circuit.graph.nodes[unit.node].inputs);
        }
        states
    }

    fn operator_state(&self, unit: &Unit, inputs: &[Input]) -> OperatorState {
        let input_state = |(input, end): (&Input, &End<Unit>)| match input {
            Input::Unused => InputState::Unused,
            Input::Immediate(_) => InputState::Immediate(end.slot().value.get()),
            Input::Channel { .. } => InputState::Channel(end.tokens(self.cycle)),
        };
        let mut state = OperatorState {
            inputs: inputs.iter().zip(&unit.inputs).map(input_state).collect(),
            activity: unit.activity(),
            busy_for: unit.registers.free_at.get().saturating_sub(self.cycle),
            ..OperatorState::default()
        };
        if unit.has_port() {
            let port = self.shared.ports.get(unit.port);
            port.read_out(self.cycle, &mut state);
        }
        state
    }
}
