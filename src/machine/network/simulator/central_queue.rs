//! The central queue of a switch, as in the IBM SP: a buffer that all inputs share.
//!
//! A packet that has lost VC allocation moves there if it is whole and fits. That frees its input
//! for the packets behind it, which removes head-of-line blocking. A packet that does not fit goes
//! on asking for its output from where it is. So no packet ever waits for the central queue, and a
//! full one cannot cause a deadlock.

use std::mem::take;

use super::network::Network;
use super::state::Stage;

impl<P: Clone> Network<P> {
    /// Moves the packets that still wait for a virtual channel, oldest first, while they fit.
    pub(super) fn divert_to_central_queues(&mut self) {
        let mut blocked = take(&mut self.work.allocating);
        blocked.sort_unstable_by_key(|&lane| (self.first_header(lane).departed, lane));
        for lane in blocked {
            let state = &self.lanes[lane];
            let router = self.routes.wiring.router_with_output(state.target);
            let fits = self.central_flits[router] + state.length <= self.settings.central_queue;
            let is_whole = state.flits >= state.length;
            // A packet in a central queue cannot change its mind, so it must wait for a channel
            // that is sure to drain.
            let may_go = !self.numbering.is_central(lane) && !self.asks_for_adaptive_vc(lane);
            if fits && is_whole && may_go {
                self.divert(lane, router);
            } else {
                self.work.allocating.push(lane);
            }
        }
    }

    /// Moves the lane's first packet to the central queue of its router, all in one cycle.
    fn divert(&mut self, lane: u32, router: u32) {
        let credits = self.returning_credits.due_at(self.credit_due());
        let state = &mut self.lanes[lane];
        let packet = state.packets[0];
        let output = state.target;
        let length = state.length;
        // An output has a list for each class of virtual channels. With one list, a packet on one
        // side of a dateline could wait behind one on the other, which would close the ring.
        let allowed_vcs = state.allowed_vcs;
        let class = allowed_vcs.trailing_zeros();
        for _ in 0..length {
            state.release_flit(lane, credits);
        }
        self.start_next_packet(lane);

        let list = self.numbering.central_lane(output, class);
        self.central_flits[router] += length;
        self.lanes[list].flits += length;
        self.lanes[list].packets.push_back(packet);
        if self.lanes[list].stage == Stage::Unrouted {
            self.wait_for_output(list, output, allowed_vcs);
        }
    }
}
