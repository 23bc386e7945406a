//! Finishes a collective that a snapshot holds in the *flat* protocol, which has no tree.
//!
//! In that protocol every node sent `Control::Arrive` to node 0, which noted it in
//! `Interface::arrived_call`. Node 0 then sent `Control::Release` to all, and the root of a
//! broadcast sent its bytes to all. No run starts a collective in this way, so there are two cases:
//!
//! - Node 0 has not released the nodes. Then each arrival enters the tree at its own node.
//! - It has. Then the collective ends as it began, and the next one uses the tree.

use super::interconnect::Interconnect;
use super::messages::Call;
use crate::base::value::Exchange;

impl Interconnect {
    /// Moves the arrivals that node 0 has noted into the tree.
    pub(super) fn migrate_noted_arrivals(&mut self, now: u64) {
        for node in 0..self.model.shape.nodes {
            if let Some(call) = self.state.interfaces[node as usize].arrived_call.take() {
                self.enter_collective(node, now, call);
            }
        }
    }

    /// Moves an arrival that was still on its way to node 0 into the tree.
    pub(super) fn receive_flat_arrival(&mut self, time: u64, caller: u32, call: Call) {
        self.enter_collective(caller, time, call);
    }

    /// Lets a node go on from its collective, whose result is `word`.
    pub(super) fn receive_flat_release(&mut self, node: u32, time: u64, word: u64) {
        let Some(call) = self.collective_of(node) else {
            return;
        };
        if call.exchange() != Exchange::Broadcast {
            self.finish_blocking_call(node, time, call, word);
        } else if call.request.peer() == u64::from(node) {
            // This is the root. The other nodes finish when its bytes have been written to them.
            let reusable = self.start_message(node, time, node, call);
            self.finish_blocking_call(node, reusable, call, word);
        }
    }
}
