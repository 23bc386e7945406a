//! What the interconnect of a cluster does to an emulator between two cycles.
//!
//! The call of a cluster operator waits at its port as an access does, with slots reserved for its
//! reply, until the interconnect answers it.

use super::emulator::Emulator;
use super::engine::Schedule;
use crate::machine::graph::Node;
use crate::sim::emulator::interpreter;
use crate::sim::emulator::live::ClusterCall;
use crate::sim::emulator::memory::HostIsFull;

impl Emulator {
    /// Returns the calls that were made since it was last asked. They are no part of the machine's
    /// state, so the host must take them before it extracts that.
    pub fn take_calls(&mut self) -> Vec<ClusterCall> {
        std::mem::take(&mut self.live.shared.calls)
    }

    /// Replies to the oldest call of a cluster operator, in `cycle` or as soon after as it can.
    pub fn answer(&mut self, node: Node, word: u64, cycle: u64) {
        let live = &mut self.live;
        let port = live.shared.ports.get(live.unit(node).port);
        if port.is_waiting() {
            port.answer(word, cycle.max(live.cycle), &mut live.shared.wheel);
        }
    }

    /// Skips the cycles before `cycle`, and returns their number. Nothing may be able to happen in
    /// them.
    pub fn skip_to(&mut self, cycle: u64) -> u64 {
        let skipped = cycle.saturating_sub(self.live.cycle);
        if skipped > 0 {
            self.live.cycle = cycle;
            self.live.shared.busy_until = cycle;
            self.schedule = Schedule::Sparse;
            interpreter::wake_all(&mut self.live);
        }
        skipped
    }

    /// Writes memory by DMA, which bypasses the cache's tags and takes none of its banks.
    pub fn write_bytes(&mut self, address: u64, bytes: &[u8]) -> Result<(), HostIsFull> {
        self.live.shared.memory.pages.write_bytes(address, bytes)
    }
}
