//! Changes phase: when one has drained, the host loads the one that its `next` names.
//!
//! ```text
//! | phase A runs | drains | A's latches are read out | B streams in, and its PEs start | ...
//!                         ^ B's turn begins          ^ `State::loaded_at`
//! ```
//!
//! The emulator makes the whole change in the cycle of the drain, and dates B's settings ahead. So
//! a change has no state of its own, and a run can be paused or extracted in any cycle of it.

use std::sync::Arc;

use cranelift_entity::EntityRef;

use super::context::Context;
use super::patching::Patcher;
use super::phase_state::Turns;
use crate::base::value::ExceptionKind;
use crate::machine::graph::{Node, Phase, Phases};
use crate::machine::operator::Operator;
use crate::sim::emulator::{Fault, HostIsFull, Load};

/// A change of phase costs the emulator about as much as so many visits to operators, beyond those
/// to the phase's own. A program may change phase in every cycle.
const VISITS_PER_CHANGE: usize = 64;

impl Context {
    /// Returns the phase that is on the fabric, or on its way there.
    pub fn phase(&self) -> Phase {
        self.phases.current
    }

    /// Returns the turns of each phase so far, the current one included. Their cycles add up to
    /// [`Context::cycle`]. In a cluster, they are those of node 0.
    pub fn turns(&self) -> Phases<Turns> {
        let mut phases = self.phases.clone();
        phases.begin_turn(Phase::END, self.cycle());
        phases.turns
    }

    /// Returns a bound on the emulator's work for one cycle of one node, in visits to operators.
    pub fn most_visits_per_cycle(&self) -> usize {
        let for_changes = usize::from(self.executable.is_phased()) * VISITS_PER_CHANGE;
        self.executable.most_nodes().max(1) + for_changes
    }

    /// If the current phase has drained and does not end the run, loads the next one or raises an
    /// exception. Returns whether it did either. The engine must be unable to go further.
    pub(super) fn go_to_next_phase(&mut self) -> bool {
        let Some(exit) = self.executable.exit(self.phases.current) else {
            return false;
        };
        if !self.engine.has_drained(&self.circuit) {
            return false;
        }
        let number = self.read_latches();
        if number == u64::from(Phase::END.as_u32()) {
            return false;
        }
        let phase_count = self.executable.phases.len() as u64;
        if number >= phase_count {
            let operands = vec![number, phase_count];
            self.halt(exit.next, ExceptionKind::InvalidArgument, operands);
        } else if self
            .load(Phase::new(number as usize), exit.read_out_cycles)
            .is_err()
        {
            self.halt(exit.next, ExceptionKind::OutOfMemory, vec![number]);
        }
        true
    }

    /// Records the words of the drained phase, and returns that of its `next`.
    fn read_latches(&mut self) -> u64 {
        let mut number = 0;
        for (latch, word) in self.engine.latches() {
            let word = word.expect("the phase has drained");
            self.phases.record(latch, word);
            if latch == Operator::Next {
                number = word;
            }
        }
        number
    }

    fn load(&mut self, phase: Phase, read_out_cycles: u64) -> Result<(), HostIsFull> {
        let now = self.engine.cycle();
        let circuit = &self.executable.phases[phase];
        let storages = &self.layout.storages[phase];
        let patcher = Patcher {
            graph: &circuit.graph,
            storages,
            layout: &self.layout,
            membership: self.membership,
            kept: &self.phases.kept,
        };
        let load = Load {
            circuit,
            at: now + read_out_cycles,
            value_of: &|word| patcher.value_of(word),
        };
        let previous = self.phases.current;
        self.engine.change_phase(previous, phase, load, storages)?;
        self.phases.begin_turn(phase, now);
        // An index that the host still follows can no longer reach its load.
        self.supplied_loads.clear();
        self.enter_current_phase();
        Ok(())
    }

    /// Follows a change of `PhaseState::current`, be it by a load or by a roll-back.
    pub(super) fn enter_current_phase(&mut self) {
        self.circuit = Arc::clone(&self.executable.phases[self.phases.current]);
    }

    /// Halts an operator of the current phase with a fault, unless it has one already.
    pub(super) fn halt(&mut self, node: Node, kind: ExceptionKind, operands: Vec<u64>) {
        self.engine.amend(&self.circuit, |state| {
            if state.faults.iter().all(|fault| fault.node != node) {
                state.faults.push(Fault {
                    node,
                    cycle: state.cycle,
                    kind,
                    operands,
                });
            }
        });
    }
}
