//! What a firing may change besides its own unit and channels.
//!
//! It is all in one struct so that a firing rule, or generated code, reaches it with one pointer.

use super::ports::{FailedAccess, Ports};
use super::wheel::{Scheduled, Wheel};
use crate::base::value::{ExceptionKind, Request};
use crate::machine::graph::{Node, Sink};
use crate::sim::emulator::jitter::Jitter;
use crate::sim::emulator::memory::Memory;
use crate::sim::emulator::state::Fault;

pub struct Shared<U> {
    pub wheel: Wheel<U>,
    pub ports: Ports<U>,
    pub memory: Memory,
    /// A copy of `Pages::frames_address` for generated code. It is valid only while that runs.
    pub frames_address: usize,
    /// Sorted by cycle and then by node.
    pub faults: Vec<Fault>,
    /// The calls that the host has not yet taken.
    pub calls: Vec<ClusterCall>,
    /// How long the rest of the circuit runs on after a fault.
    pub drain_cycles: u64,
    /// The cycle at which the drain after the first fault ends, or `u64::MAX` without a fault.
    pub deadline: u64,
    /// The cycle at which the running span ends. A fault may bring it forward.
    pub stop_at: u64,
    /// Generated code visits the units of outer loops only before this cycle.
    pub outer_active_until: u64,
    /// The cycle after the last firing or fault, or the last cycle that the host skipped to.
    pub busy_until: u64,
    /// Where a probe leaves its answer.
    pub readiness: Readiness,
}

/// One firing of a cluster operator.
pub struct ClusterCall {
    pub cycle: u64,
    pub node: Node,
    pub request: Request,
}

/// Whether a unit can fire, and if not, the first thing that it lacks.
#[derive(Clone, Copy, PartialEq)]
pub enum Readiness {
    Ready,
    /// This input of the unit has no token.
    NeedsToken(Sink),
    /// The channel into this input of a consumer is full.
    NeedsFreeSlot(Sink),
    /// No channel is the cause. The unit is halted, has given its result, or is still busy with
    /// its earlier firings.
    Unable,
}

impl<U: Scheduled> Shared<U> {
    pub fn new(ports: Ports<U>, memory: Memory, drain_cycles: u64, cycle: u64) -> Shared<U> {
        Shared {
            wheel: Wheel::EMPTY,
            ports,
            memory,
            frames_address: 0,
            faults: Vec::new(),
            calls: Vec::new(),
            drain_cycles,
            deadline: u64::MAX,
            stop_at: 0,
            outer_active_until: 0,
            busy_until: cycle,
            readiness: Readiness::Ready,
        }
    }

    /// Records a fault, and starts the drain if it is the first.
    #[cold]
    pub fn raise(&mut self, node: Node, cycle: u64, kind: ExceptionKind, operands: &[u64]) {
        let position = self
            .faults
            .partition_point(|fault| (fault.cycle, fault.node) < (cycle, node));
        let fault = Fault {
            node,
            cycle,
            kind,
            operands: operands.to_vec(),
        };
        self.faults.insert(position, fault);
        self.busy_until = self.busy_until.max(cycle + 1);
        self.end_run_by(cycle + 1 + self.drain_cycles);
    }

    /// Raises `out-of-memory`, which ends the run after this cycle, without a drain.
    #[cold]
    pub fn run_out_of_memory(&mut self, access: FailedAccess, cycle: u64) {
        let kind = ExceptionKind::OutOfMemory;
        self.raise(access.node, cycle, kind, &[access.address]);
        self.end_run_by(cycle + 1);
    }

    fn end_run_by(&mut self, cycle: u64) {
        self.deadline = self.deadline.min(cycle);
        self.stop_at = self.stop_at.min(cycle);
    }

    /// Grants this cycle's accesses. It comes after all the visits of the cycle.
    #[inline(always)]
    pub fn grant(&mut self, cycle: u64, jitter: Option<Jitter>) {
        if jitter.is_some() || self.ports.need_general_grant() {
            self.grant_as::<GENERAL_CASE>(cycle, jitter);
        } else {
            self.grant_as::<COMMON_CASE>(cycle, None);
        }
    }

    #[inline(never)]
    fn grant_as<const GENERAL: bool>(&mut self, cycle: u64, jitter: Option<Jitter>) {
        // This tells the compiler that the common case has no jitter.
        let jitter = jitter.filter(|_| GENERAL);
        let granted = self
            .ports
            .grant::<GENERAL>(&mut self.memory, &mut self.wheel, cycle, jitter);
        if let Err(access) = granted {
            self.run_out_of_memory(access, cycle);
        }
    }

    /// Arbitrates without serving, and returns the bits of the ports that are granted. There must
    /// be no jitter, and each port must have a bit of its own.
    #[inline(always)]
    pub fn arbitrate(&mut self, cycle: u64) -> u64 {
        self.ports
            .arbitrate::<COMMON_CASE>(&mut self.memory, cycle, None)
    }

    /// Serves the oldest access of a port that has been granted, and moves its bank's turn on.
    /// Returns whether the run can go on.
    #[inline(always)]
    pub fn serve(&mut self, port_number: usize, cycle: u64) -> bool {
        let port = self.ports.get(port_number);
        if let Some(turn) = self.memory.turns.get_mut(port.bank()) {
            *turn = port.number + 1;
        }
        let served = port.serve(&mut self.memory, &mut self.wheel, cycle);
        if served.is_err() {
            self.run_out_of_memory(FailedAccess::oldest_of(port), cycle);
        }
        served.is_ok()
    }

    /// Must be called before generated code runs, and whenever a page may have been added since.
    #[inline(always)]
    pub fn refresh_frames_address(&mut self) {
        self.frames_address = self.memory.pages.frames_address();
    }
}

/// The code for granting is compiled twice. The common case has no jitter, a bit for each port, and
/// no load-store queue that is awake.
const COMMON_CASE: bool = false;
const GENERAL_CASE: bool = true;
