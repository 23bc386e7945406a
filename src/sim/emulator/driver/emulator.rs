//! The owner of a running circuit and of its engines: loading a state, and reading it back.

use cranelift_entity::PrimaryMap;

use super::engine::{Engine, Schedule};
use super::phases::Parked;
use super::specialised::Specialised;
use crate::machine::config::Circuit;
use crate::machine::graph::{Node, Sink};
use crate::machine::network::{Recorder, Usage};
use crate::sim::emulator::interpreter;
use crate::sim::emulator::jitter::Jitter;
use crate::sim::emulator::live::{LiveCircuit, SlotId};
use crate::sim::emulator::memory::{LogEntry, Memory};
use crate::sim::emulator::state::{Fault, OperatorState, State};
use crate::sim::emulator::tiles::TileState;
use crate::sim::emulator::token::Token;

/// Invariant: `specialised` points into `live`, so `live` is replaced only together with it.
pub struct Emulator {
    pub(super) live: LiveCircuit,
    pub(super) specialised: Specialised,
    /// The user's choice.
    engine: Engine,
    /// The choice that is in force, which may be a more cautious one.
    pub(super) policy: Engine,
    /// The schedule of the next span.
    pub(super) schedule: Schedule,
    pub(super) parked: Parked,
}

// SAFETY: every pointer in an emulator leads to its own slots, units or generated code, and
// no method lets one out. So they all move to another thread together.
#[allow(unsafe_code)]
unsafe impl Send for Emulator {}

/// The consumer's end of a channel.
pub struct Front {
    /// From one cycle to the next, this changes exactly if a token is taken.
    pub slot_id: SlotId,
    /// The oldest token, which may still be on its way.
    pub token: Option<Token>,
}

impl Emulator {
    /// `state` must belong to `circuit`: it was read from an emulator, or `State::validate` accepts
    /// it.
    pub fn load(circuit: &Circuit, state: State) -> Emulator {
        let mut live = LiveCircuit::load(circuit, state, interpreter::select_kernel);
        interpreter::wake_all(&mut live);
        Emulator {
            specialised: Specialised::default(),
            engine: Engine::Auto,
            policy: Engine::Auto,
            parked: Parked::default(),
            schedule: Schedule::Sparse,
            live,
        }
    }

    /// Takes another state of the same program.
    ///
    /// The engines' tables and code are dropped. Even under [`Engine::Jit`] they are made again
    /// only once that pays, so a host that changes the state often does not wait each time.
    pub fn reload(&mut self, circuit: &Circuit, state: State) {
        let mut reloaded = Emulator::load(circuit, state);
        reloaded.live.shared.calls = std::mem::take(&mut self.live.shared.calls);
        reloaded.engine = self.engine;
        if self.engine == Engine::Interpreter {
            reloaded.policy = Engine::Interpreter;
        }
        *self = reloaded;
    }

    /// Lets the host change the machine's state between two cycles. The memory is not copied.
    pub fn amend<T>(&mut self, circuit: &Circuit, change: impl FnOnce(&mut State) -> T) -> T {
        let memory = std::mem::take(&mut self.live.shared.memory);
        let mut state = self.live.state(circuit, memory);
        let outcome = change(&mut state);
        self.reload(circuit, state);
        outcome
    }

    pub fn set_engine(&mut self, engine: Engine) {
        if self.engine == engine {
            return;
        }
        self.engine = engine;
        self.policy = engine;
    }

    /// Readies the interpreter after something else has changed the live circuit.
    pub(super) fn visit_all_next(&mut self) {
        self.schedule = Schedule::Sparse;
        interpreter::wake_all(&mut self.live);
    }

    /// Returns a copy of the machine's state.
    pub fn state(&self, circuit: &Circuit) -> State {
        self.live.state(circuit, self.memory().clone())
    }

    /// Returns the operators' part of the machine's state.
    pub fn operators(&self, circuit: &Circuit) -> PrimaryMap<Node, OperatorState> {
        self.live.operator_states(circuit)
    }

    /// Returns the tiles' part of the machine's state.
    pub fn tiles(&self) -> Option<TileState> {
        self.live.tile_state()
    }

    /// Returns the next cycle to run.
    pub fn cycle(&self) -> u64 {
        self.live.cycle
    }

    pub fn firings(&self) -> u64 {
        self.live.firings
    }

    pub fn memory(&self) -> &Memory {
        &self.live.shared.memory
    }

    /// Empties the log. The host must do so before it saves the state or changes the phase.
    pub fn take_log(&mut self) -> Vec<LogEntry> {
        std::mem::take(&mut self.live.shared.memory.log)
    }

    pub fn jitter(&self) -> Option<Jitter> {
        self.live.jitter
    }

    /// Returns the faults, sorted by cycle and then by node.
    pub fn faults(&self) -> &[Fault] {
        &self.live.shared.faults
    }

    pub fn network_usage(&self) -> Option<Usage> {
        Some(self.live.interfaces.as_ref()?.usage())
    }

    /// Returns the recorder of the packets between tiles. A new state or phase has another.
    pub fn packet_recorder(&mut self) -> Option<&mut Recorder> {
        Some(&mut self.live.interfaces.as_mut()?.recorder)
    }

    /// `sink` must be a channel.
    pub fn front(&self, sink: Sink) -> Front {
        let end = &self.live.unit(sink.node).inputs[usize::from(sink.port)];
        let slot = end.slot();
        let token = (!slot.stamp().is_empty()).then(|| Token {
            value: slot.value.get(),
            arrives: slot.stamp().cycle(),
        });
        Front {
            slot_id: end.slot_id(),
            token,
        }
    }
}
