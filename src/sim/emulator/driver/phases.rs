//! Changes the circuit of an emulator, and keeps the old one for its next turn.
//!
//! The memory, the network between the tiles, the clock and the counters pass from one phase to the
//! next. All else of a phase is *parked*: its live circuit, and the engines that were made for
//! it. A change back to it then only has to restart it.

use std::mem::swap;

use rustc_hash::FxHashMap;

use super::emulator::Emulator;
use super::specialised::Specialised;
use crate::machine::config::Circuit;
use crate::machine::graph::Phase;
use crate::machine::operator::Operator;
use crate::sim::emulator::interpreter;
use crate::sim::emulator::live::{LiveCircuit, Slot};
use crate::sim::emulator::memory::{HostIsFull, Memory, StorageRanges};
use crate::sim::emulator::state::{Load, State};

/// When the parked phases take more of the host's memory than this, all are dropped. Those that are
/// still in use come back, at the cost of one load each.
const MAX_PARKED_BYTES: usize = 128 << 20;
/// Roughly what a unit takes with its port and its part of the engines.
const BYTES_PER_UNIT: usize = 2048;
/// Roughly what a tile's router takes.
const BYTES_PER_TILE: usize = 4096;

/// The phases that are not on the fabric.
#[derive(Default)]
pub(super) struct Parked {
    phases: FxHashMap<Phase, Box<ParkedPhase>>,
    bytes: usize,
}

/// The fields of an [`Emulator`] that belong to one phase.
struct ParkedPhase {
    live: LiveCircuit,
    specialised: Specialised,
}

impl Parked {
    fn take(&mut self, phase: Phase, circuit: &Circuit) -> Option<Box<ParkedPhase>> {
        let parked = self.phases.remove(&phase)?;
        self.bytes -= host_bytes(&parked.live, circuit);
        Some(parked)
    }

    fn add(&mut self, phase: Phase, parked: Box<ParkedPhase>, circuit: &Circuit) {
        if self.bytes > MAX_PARKED_BYTES {
            *self = Parked::default();
        }
        self.bytes += host_bytes(&parked.live, circuit);
        self.phases.insert(phase, parked);
    }
}

/// `circuit` may be any phase of the program, since it only gives the fabric.
fn host_bytes(live: &LiveCircuit, circuit: &Circuit) -> usize {
    live.units.len() * BYTES_PER_UNIT
        + live.slot_count() * size_of::<Slot>()
        + circuit.fabric.tile_count() as usize * BYTES_PER_TILE
}

impl Emulator {
    /// Returns the cycle from which the current configuration streams in, or did.
    pub fn loaded_at(&self) -> u64 {
        self.live.loaded_at
    }

    /// Returns whether the circuit has done all its work. [`Emulator::run`] must have said that the
    /// run is over.
    pub fn has_drained(&self, circuit: &Circuit) -> bool {
        self.faults().is_empty() && self.live.has_drained(circuit)
    }

    /// Returns each `result`, `keep` and `next`, with its word if it has one.
    pub fn latches(&self) -> impl Iterator<Item = (Operator, Option<u64>)> {
        let units = self.live.units.iter();
        units.filter(|unit| unit.operator.is_latch()).map(|unit| {
            let word = unit.active.get().then(|| unit.registers.next.get());
            (unit.operator, word)
        })
    }

    /// Replaces the phase `from`, which has drained, with the phase `to`, whose storages lie in
    /// `storages`. If that fails, only the scratchpads have changed.
    pub fn change_phase(
        &mut self,
        from: Phase,
        to: Phase,
        load: Load,
        storages: &StorageRanges,
    ) -> Result<(), HostIsFull> {
        let memory = &mut self.live.shared.memory;
        memory.start_phase(&load.circuit.graph, storages)?;
        if from == to {
            self.live.restart(load);
        } else {
            let mut other = match self.parked.take(to, load.circuit) {
                Some(mut parked) => {
                    parked.live.restart(load);
                    self.hand_over_to(&mut parked.live);
                    parked
                }
                None => self.build_phase(load),
            };
            self.swap_with(&mut other);
            self.parked.add(from, other, load.circuit);
        }
        self.visit_all_next();
        Ok(())
    }

    /// Builds the live circuit of a phase, and hands over to it.
    fn build_phase(&mut self, load: Load) -> Box<ParkedPhase> {
        // Building a port needs the memory, which then goes back to be handed over with the rest.
        let memory: Memory = std::mem::take(&mut self.live.shared.memory);
        let state = State {
            cycle: self.live.cycle,
            ..State::at_start_of(load, memory)
        };
        let mut live = LiveCircuit::load(load.circuit, state, interpreter::select_kernel);
        swap(&mut self.live.shared.memory, &mut live.shared.memory);
        self.hand_over_to(&mut live);
        Box::new(ParkedPhase {
            live,
            specialised: Specialised::default(),
        })
    }

    /// Moves all that outlasts a phase to `next`.
    fn hand_over_to(&mut self, next: &mut LiveCircuit) {
        let live = &mut self.live;
        swap(&mut live.shared.memory, &mut next.shared.memory);
        if let (Some(ours), Some(theirs)) = (&mut live.interfaces, &mut next.interfaces) {
            ours.swap_networks(theirs);
        }
        next.cycle = live.cycle;
        next.firings = live.firings;
        next.jitter = live.jitter;
        next.shared.busy_until = live.cycle;
    }

    /// Puts a parked phase on the fabric, and leaves the current one in its place.
    fn swap_with(&mut self, other: &mut ParkedPhase) {
        swap(&mut self.live, &mut other.live);
        swap(&mut self.specialised, &mut other.specialised);
    }
}
