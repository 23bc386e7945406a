//! What the host remembers of a run's phases.
//!
//! `.csas` files hold these types, so the order and the types of their fields must not change.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::machine::config::Executable;
use crate::machine::graph::{Phase, Phases};
use crate::machine::operator::{MAX_INPUTS, Operator};
use crate::sim::emulator::{Fault, MAX_COUNT};

/// A *turn* is one run of a phase. It lasts from the drain of the phase before to its own, so it
/// includes the whole change of phase that leads to it.
#[derive(Clone, Serialize, Deserialize)]
pub struct PhaseState {
    pub current: Phase,
    /// The cycle in which the current turn began.
    pub turn_began: u64,
    /// The word that each `keep.N` latched last, in the turns before this one.
    pub kept: BTreeMap<u32, u64>,
    /// The same for each word of the result.
    pub results: Vec<Option<u64>>,
    /// The turns before this one.
    pub turns: Phases<Turns>,
    pub late_fault: Option<LateFault>,
}

/// How many turns a phase has had, and the cycles of all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Turns {
    pub count: u64,
    pub cycles: u64,
}

/// The failure of a `put` whose phase has left the fabric. There is no operator left to halt, so
/// the host stops the node at once.
#[derive(Clone, Serialize, Deserialize)]
pub struct LateFault {
    pub phase: Phase,
    pub fault: Fault,
}

impl PhaseState {
    /// Returns the state at the launch.
    pub fn new(executable: &Executable) -> PhaseState {
        PhaseState {
            current: Phase::FIRST,
            turn_began: 0,
            kept: BTreeMap::new(),
            results: vec![None; executable.first().graph.signature.result.words()],
            turns: vec![Turns::default(); executable.phases.len()].into(),
            late_fault: None,
        }
    }

    /// Takes the word of a latch.
    pub fn record(&mut self, latch: Operator, word: u64) {
        match latch {
            Operator::Keep(slot) => _ = self.kept.insert(slot, word),
            Operator::Result(position) => self.results[position as usize] = Some(word),
            _ => {}
        }
    }

    /// Ends the current turn in `cycle`, and begins one of `next`.
    pub fn begin_turn(&mut self, next: Phase, cycle: u64) {
        let turns = &mut self.turns[self.current];
        turns.count += 1;
        turns.cycles += cycle.saturating_sub(self.turn_began);
        self.current = next;
        self.turn_began = cycle;
    }

    /// Returns whether a state from a file can belong to a run of `executable` in `cycle`.
    pub fn is_possible(&self, executable: &Executable, cycle: u64) -> bool {
        let cycles = self.turns.values().map(|turns| turns.cycles);
        let has_operator = |LateFault { phase, fault }: &LateFault| {
            let circuit = executable.phases.get(*phase);
            circuit.is_some_and(|circuit| circuit.graph.nodes.is_valid(fault.node))
                && fault.operands.len() <= MAX_INPUTS
        };
        executable.phases.is_valid(self.current)
            && self.results.len() == executable.first().graph.signature.result.words()
            && self.turns.len() == executable.phases.len()
            && self.turns.values().all(|turns| turns.count <= MAX_COUNT)
            && cycles.fold(0, u64::saturating_add) == self.turn_began
            && self.turn_began <= cycle
            && self.late_fault.as_ref().is_none_or(has_operator)
    }
}
