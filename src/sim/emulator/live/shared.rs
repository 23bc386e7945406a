//! What a firing may change besides its own unit and channels.
//!
//! It is all in one struct so that a firing rule reaches it with one pointer.

use super::reply_rings::{ReplyEnds, ReplyRings};
use super::wheel::{Scheduled, Wheel};
use crate::base::value::{ExceptionKind, Request};
use crate::machine::graph::{Node, Sink};
use crate::sim::emulator::jitter::Jitter;
use crate::sim::emulator::memory::Memory;
use crate::sim::emulator::ports::{FailedAccess, Ports};
use crate::sim::emulator::state::Fault;

pub struct Shared<U> {
    pub wheel: Wheel<U>,
    pub ports: Ports,
    /// In port order.
    pub reply_ends: Vec<ReplyEnds<U>>,
    pub memory: Memory,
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
    /// A cycle before which the run cannot end, such as the one after the last firing or fault.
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
    pub fn new(
        ports: Ports,
        reply_ends: Vec<ReplyEnds<U>>,
        memory: Memory,
        drain_cycles: u64,
        cycle: u64,
    ) -> Shared<U> {
        Shared {
            wheel: Wheel::EMPTY,
            ports,
            reply_ends,
            memory,
            faults: Vec::new(),
            calls: Vec::new(),
            drain_cycles,
            deadline: u64::MAX,
            stop_at: 0,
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

    /// Answers a port's oldest access in the cycle `earliest`, or as soon after as it can.
    pub fn answer(&mut self, port_number: usize, word: u64, earliest: u64) {
        let mut rings = ReplyRings::new(&self.reply_ends, &mut self.wheel);
        self.ports
            .get(port_number)
            .answer(word, earliest, &mut rings);
    }

    /// Grants this cycle's accesses. It comes after all the visits of the cycle.
    #[inline(always)]
    pub fn grant(&mut self, cycle: u64, jitter: Option<Jitter>) {
        match jitter {
            Some(_) => self.grant_as::<true>(cycle, jitter),
            None => self.grant_as::<false>(cycle, None),
        }
    }

    #[inline(never)]
    fn grant_as<const JITTER: bool>(&mut self, cycle: u64, jitter: Option<Jitter>) {
        // This lets the compiler remove the tests for stalls from the copy without jitter.
        let jitter = jitter.filter(|_| JITTER);
        let mut rings = ReplyRings::new(&self.reply_ends, &mut self.wheel);
        let granted = self
            .ports
            .grant(&mut self.memory, &mut rings, cycle, jitter);
        if let Err(access) = granted {
            self.run_out_of_memory(access, cycle);
        }
    }
}
