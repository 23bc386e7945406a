//! What the interconnect of a cluster does to an engine, between two cycles.
//!
//! A cluster operator's call waits at its port as an access does, with room for its reply, until it is answered.

use super::Emulator;
use crate::base::value::Request;
use crate::machine::graph::Node;
use crate::sim::emulator::HostIsFull;

/// The cycle of a firing, its operator, and what that asks for.
pub type Call = (u64, Node, Request);

impl Emulator {
    /// Those since it was last asked. They are no part of its state, so the host must take them before it extracts.
    pub fn take_calls(&mut self) -> Vec<Call> {
        std::mem::take(&mut self.core.calls)
    }

    /// Replies to the oldest call of a cluster operator, in `cycle` or as soon after as it can.
    pub fn answer(&mut self, node: Node, word: u64, cycle: u64) {
        let unit = self
            .units
            .iter()
            .find(|unit| unit.node == node)
            .expect("every node has a unit");
        let port = self.core.ports.get(unit.port);
        if port.is_waiting() {
            port.answer(word, cycle.max(self.cycle), &mut self.core.wheel);
        }
    }

    /// Passes over idle cycles, and gives their number. Nothing may be able to happen before `cycle`.
    pub fn skip_to(&mut self, cycle: u64) -> u64 {
        let skipped = cycle.saturating_sub(self.cycle);
        if skipped > 0 {
            (self.cycle, self.core.busy_until, self.is_dense) = (cycle, cycle, false);
            self.wake_all();
        }
        skipped
    }

    /// DMA goes past the cache's tags, and takes none of its banks.
    pub fn write_bytes(&mut self, address: u64, bytes: &[u8]) -> Result<(), HostIsFull> {
        self.core.memory.pages.write_bytes(address, bytes)
    }
}
