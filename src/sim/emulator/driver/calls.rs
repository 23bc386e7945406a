//! What the interconnect of a cluster does to an emulator between two cycles.
//!
//! A cluster operator, such as `put` or `barrier`, asks for something that one node cannot do
//! alone. Each of its firings is a *call*. A call waits at the operator's port as a load would,
//! until the interconnect answers it. Slots are reserved for the reply, so the answer always fits.

use super::emulator::Emulator;
use crate::machine::graph::Node;
use crate::sim::emulator::live::ClusterCall;
use crate::sim::emulator::memory::HostIsFull;

impl Emulator {
    /// Returns the calls that were made since it was last asked. A snapshot of the emulator does
    /// not hold them, so the host must take them before it makes one.
    pub fn take_calls(&mut self) -> Vec<ClusterCall> {
        std::mem::take(&mut self.live.shared.calls)
    }

    /// Replies to the oldest call of a cluster operator, in `cycle` or as soon after as it can.
    ///
    /// If no call waits, the interconnect came from a damaged snapshot, and the reply is dropped.
    pub fn answer(&mut self, node: Node, word: u64, cycle: u64) {
        let live = &mut self.live;
        let port_number = live.unit(node).port;
        if live.shared.ports.get(port_number).is_waiting() {
            live.shared.answer(port_number, word, cycle.max(live.cycle));
        }
    }

    /// Skips the cycles before `cycle`, and returns their number. The caller must ensure that
    /// nothing can happen in them.
    pub fn skip_to(&mut self, cycle: u64) -> u64 {
        let skipped = cycle.saturating_sub(self.live.cycle);
        if skipped > 0 {
            self.live.cycle = cycle;
            // The run cannot end at a cycle that it has skipped.
            self.live.shared.busy_until = cycle;
            // The timing wheel is out of date, so it is filled again. The node is idle, and the
            // sparse schedule is the one that visits no idle operators.
            self.visit_all_next();
        }
        skipped
    }

    /// Writes memory by DMA, which bypasses the cache and takes none of its banks. No load can
    /// see stale data, because the emulated cache holds only tags.
    pub fn write_bytes(&mut self, address: u64, bytes: &[u8]) -> Result<(), HostIsFull> {
        self.live.shared.memory.pages.write_bytes(address, bytes)
    }
}
